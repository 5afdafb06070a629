// SPDX-License-Identifier: GPL-2.0
/* Leading an Ethernet port's frames to a QP. */
#include <linux/etherdevice.h>
#include <linux/if_vlan.h>

#include "priv.h"

/* The input of MLX4_SET_PORT_RQP_CALC. No bit of an index picks the QP. */
struct fixed_steering {
	__be32 qp;
	u8 reserved0[9];
	u8 untagged_index;
	u8 reserved1;
	u8 unknown_vlan_index;
	u8 reserved2[4];
	__be32 unicast_default;
	__be32 multicast_default;
};

#define UNICAST_ALL	BIT(31)
#define MULTICAST_ALL	BIT(31)
#define MCAST_FILTER_OFF	1

/**
 * cx_mlx4_filters_open() - let every VLAN and all multicast through to steering
 * @mdev: the function
 * @port: its number; it must be open
 *
 * A refusal is only logged: the port then works with the filters that it has.
 */
void cx_mlx4_filters_open(struct cx_mlx4_dev *mdev, u32 port)
{
	u8 vlans[VLAN_N_VID / BITS_PER_BYTE];

	memset(vlans, 0xff, sizeof(vlans));
	cx_mlx4_run(mdev, SET_VLAN_FLTR, port, CX_MLX4_IN(&vlans));
	cx_mlx4_run(mdev, SET_MCAST_FLTR, port, .op_modifier = MCAST_FILTER_OFF);
}
EXPORT_SYMBOL_GPL(cx_mlx4_filters_open);

/**
 * cx_mlx4_steer_address() - lead one address's frames to a QP, on a card that steers by group
 * @mdev: the function
 * @port: its number
 * @address: a MAC address
 * @qpn: the QP
 * @on: false to stop
 */
int cx_mlx4_steer_address(struct cx_mlx4_dev *mdev, u32 port, const u8 *address, u32 qpn, bool on)
{
	u8 kind = is_multicast_ether_addr(address) ? MLX4_MC_STEER : MLX4_UC_STEER;
	u8 gid[CX_MLX4_GID_SIZE] = {
		[CX_MLX4_GID_PORT] = port,
		[CX_MLX4_GID_KIND] = kind << CX_MLX4_GID_KIND_SHIFT,
	};

	memcpy(gid + CX_MLX4_GID_ADDRESS, address, ETH_ALEN);
	return on ? cx_mlx4_mcg_attach(mdev, MLX4_PROT_ETH, gid, qpn, false) :
		    cx_mlx4_mcg_detach(mdev, MLX4_PROT_ETH, gid, qpn);
}
EXPORT_SYMBOL_GPL(cx_mlx4_steer_address);

/**
 * cx_mlx4_steer_port() - lead what the MAC table lets in to a QP, on any other card
 * @mdev: the function
 * @port: its number
 * @qpn: the QP
 * @all_unicast: also every other unicast frame
 * @all_multicast: also every multicast frame
 */
int cx_mlx4_steer_port(struct cx_mlx4_dev *mdev, u32 port, u32 qpn, bool all_unicast,
		       bool all_multicast)
{
	struct fixed_steering steering = {
		.qp = cpu_to_be32(qpn),
		.untagged_index = MLX4_NO_VLAN_IDX,
		.unknown_vlan_index = MLX4_VLAN_MISS_IDX,
		.unicast_default = cpu_to_be32(qpn | (all_unicast ? UNICAST_ALL : 0)),
		.multicast_default = cpu_to_be32(qpn | (all_multicast ? MULTICAST_ALL : 0)),
	};

	return cx_mlx4_set_eth_port(mdev, port, MLX4_SET_PORT_RQP_CALC, &steering,
				    sizeof(steering));
}
EXPORT_SYMBOL_GPL(cx_mlx4_steer_port);
