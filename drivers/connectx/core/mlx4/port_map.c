// SPDX-License-Identifier: GPL-2.0
/*
 * Which ports each virtual function has, and what that leaves to the physical one.
 * Firmware knows nothing of this: it is all in how commands are translated. No I/O.
 */
#include "priv.h"

#define MOST_VFS_OF_OLD_CARDS	63

static u32 cx_mlx4_vfs_on(const struct cx_vf_counts *counts, u32 port)
{
	return counts->all - counts->only_on[MLX4_MAX_PORTS - port];
}

static int cx_mlx4_check_port_vfs(struct cx_dev *dev, const struct cx_vf_counts *counts, u32 number)
{
	const struct cx_port *port = cx_port(dev, number);
	u32 vfs = cx_mlx4_vfs_on(counts, number);

	if (!port && counts->only_on[number - 1])
		return cx_refuse(dev, "it has no port %u", number);
	if (!port || !vfs)
		return 0;
	if (port->type != CX_PORT_ETH)
		return cx_refuse(dev, "port %u is %s, and this driver makes virtual functions on Ethernet ports only",
				 number, port->type == CX_PORT_IB ? "InfiniBand" : "unused");
	if (vfs > MLX4_MAX_NUM_VF_P_PORT)
		return cx_refuse(dev, "port %u would have %u, and at most %u are allowed", number, vfs,
				 MLX4_MAX_NUM_VF_P_PORT);
	if (port->phys_gids < MLX4_MAX_PORT_GIDS)
		return cx_refuse(dev, "port %u has %u GIDs, and sharing it needs %u", number,
				 port->phys_gids, MLX4_MAX_PORT_GIDS);
	return 0;
}

int cx_mlx4_check_vfs(struct cx_dev *dev, const struct cx_vf_counts *counts)
{
	const struct cx_mlx4_fw *fw = &cx_mlx4_priv_of(dev)->fw;
	u32 most = fw->many_vfs ? MLX4_MAX_NUM_VF : MOST_VFS_OF_OLD_CARDS;
	int err = 0;

	/* Older firmware divides its event queues once, as it comes out of reset. */
	if (!fw->system_eqs || !to_cx_mlx4(dev)->caps.steers_by_group)
		return cx_refuse(dev, "its firmware is too old for that; update it");
	if (counts->all > most)
		return cx_refuse(dev, "its firmware serves at most %u", most);
	for (u32 number = 1; number <= MLX4_MAX_PORTS && !err; number++)
		err = cx_mlx4_check_port_vfs(dev, counts, number);
	return err;
}
EXPORT_SYMBOL_IF_KUNIT(cx_mlx4_check_vfs);

/* Follows decoding. The virtual functions get half of each table. */
void cx_mlx4_share_card(struct cx_dev *dev, const struct cx_vf_counts *counts)
{
	struct cx_caps *caps = &dev->caps;
	u32 *const shared[] = {
		&caps->max_qps, &caps->max_cqs, &caps->max_srqs, &caps->max_keys, &caps->max_xrcds,
		&caps->max_mcast_groups,
	};
	struct cx_port *port;

	for (size_t i = 0; i < ARRAY_SIZE(shared); i++)
		*shared[i] -= *shared[i] / 2;
	to_cx_mlx4(dev)->caps.switched = true;
	/* No driver is known to use it beside virtual functions. */
	to_cx_mlx4(dev)->caps.roce_v2 = false;

	for (u32 number = 1; (port = cx_port(dev, number)); number++) {
		port->vfs = cx_mlx4_vfs_on(counts, number);
		port->single_port_vfs = counts->only_on[number - 1];
		if (port->vfs)
			port->gids = min_t(u32, port->gids, CX_MLX4_PF_GIDS);
	}
}

/* The first few get one more, so that none is left over. */
static struct cx_mlx4_range cx_mlx4_gids_of(const struct cx_port *port, u32 rank)
{
	u32 each = (MLX4_MAX_PORT_GIDS - CX_MLX4_PF_GIDS) / port->vfs;
	u32 rest = (MLX4_MAX_PORT_GIDS - CX_MLX4_PF_GIDS) % port->vfs;
	u32 first = CX_MLX4_PF_GIDS + rank * each + min(rank, rest);

	return (struct cx_mlx4_range){ first, first + each + (rank < rest) };
}

/* For @counts that have passed the check, on a card that has been shared by them. */
struct cx_mlx4_port_map cx_mlx4_map_ports(const struct cx_dev *dev,
					  const struct cx_vf_counts *counts, u16 vf)
{
	u32 only = cx_vf_only_port(counts, vf);
	struct cx_mlx4_port_map map = {};
	const struct cx_port *port;

	for (u32 number = 1; (port = cx_port(dev, number)); number++) {
		u32 other = MLX4_MAX_PORTS + 1 - number;
		/* Those that have just the other port come before it, unless it is of the first. */
		u32 rank = only == 1 ? vf : vf - counts->only_on[other - 1];

		if (only == other)
			continue;
		map.physical[map.ports] = number;
		map.gids[map.ports++] = cx_mlx4_gids_of(port, rank);
	}
	return map;
}
EXPORT_SYMBOL_IF_KUNIT(cx_mlx4_map_ports);
