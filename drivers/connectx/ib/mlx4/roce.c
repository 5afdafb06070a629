// SPDX-License-Identifier: GPL-2.0
/*
 * A RoCE port's GID table and traffic counter. The card's indexes are the RDMA
 * core's own, because libmlx4 puts those straight into its address vectors.
 */
#include <linux/slab.h>
#include <net/ipv6.h>

#include "priv.h"

/* An entry on firmware that has RoCE v2. Before that, it is the GID alone. */
struct typed_gid {
	union ib_gid gid;
	u8 reserved0[10];
	u8 is_ipv6;
	u8 version;			/* 0 for RoCE v1 */
	u8 reserved1[4];
};

/* The start of CONFIG_DEV's input. */
struct device_config {
	__be32 valid;
	u8 reserved[18];
	__be16 roce_udp_port;
};

#define VALID_ROCE_UDP_PORT	BIT(3)
#define COUNTER_MODE		GENMASK(3, 0)

static size_t cx_mlx4_gid_entry_size(const struct cx_ib_port *port)
{
	return port->roce_v2 ? sizeof(struct typed_gid) : sizeof(union ib_gid);
}

int cx_mlx4_set_gid(struct cx_ib_port *port, const struct ib_gid_attr *attr, bool add)
{
	void *table = to_cx_mlx4_ibdev(port->ibdev)->gids[port->hw->number - 1];
	size_t size = cx_mlx4_gid_entry_size(port);
	struct typed_gid entry = {};
	u8 kind = port->roce_v2 ? MLX4_SET_PORT_ROCE_ADDR : MLX4_SET_PORT_GID_TABLE;
	int err;

	if (add) {
		entry.gid = attr->gid;
		if (cx_mlx4_is_roce_v2(attr)) {
			entry.version = 2;
			entry.is_ipv6 = !ipv6_addr_v4mapped((const void *)&attr->gid);
		}
	}
	memcpy(table + attr->index * size, &entry, size);
	err = cx_mlx4_set_eth_port(to_cx_mlx4(port->ibdev->dev), port->hw->number, kind,
				   table, MLX4_MAX_PORT_GIDS * size);
	/* Either way the RDMA core has no entry here, and the next write says so. */
	if (err)
		memset(table + attr->index * size, 0, size);
	return err;
}

/* On InfiniBand, firmware's own agent answers. */
int cx_mlx4_read_traffic(struct cx_ib_port *port, struct ib_pma_portcounters_ext *to)
{
	struct cx_mlx4_dev *mdev = to_cx_mlx4(port->ibdev->dev);
	struct mlx4_counter counter;
	int err;

	if (port->hw->type != CX_PORT_ETH || !mdev->caps.counters)
		return -EOPNOTSUPP;
	if (!to)
		return 0;

	err = cx_mlx4_run(mdev, QUERY_IF_STAT, cx_mlx4_port_counter(mdev, port->hw->number, true),
			  CX_MLX4_OUT(&counter));
	if (err || (counter.counter_mode & COUNTER_MODE))
		return err ?: -EIO;

	/* The specification counts data in words of four bytes. */
	to->port_xmit_data = cpu_to_be64(be64_to_cpu(counter.tx_bytes) / 4);
	to->port_rcv_data = cpu_to_be64(be64_to_cpu(counter.rx_bytes) / 4);
	to->port_xmit_packets = counter.tx_frames;
	to->port_rcv_packets = counter.rx_frames;
	return 0;
}

static int cx_mlx4_roce_port_start(struct cx_ib_port *port)
{
	void **table = &to_cx_mlx4_ibdev(port->ibdev)->gids[port->hw->number - 1];
	struct cx_mlx4_dev *mdev = to_cx_mlx4(port->ibdev->dev);
	static const struct device_config config = {
		.valid = cpu_to_be32(VALID_ROCE_UDP_PORT),
		.roce_udp_port = cpu_to_be16(ROCE_V2_UDP_DPORT),
	};

	port->roce_v1 = true;
	port->roce_v2 = mdev->caps.roce_v2;
	*table = kcalloc(MLX4_MAX_PORT_GIDS, cx_mlx4_gid_entry_size(port), GFP_KERNEL);
	if (!*table)
		return -ENOMEM;
	return port->roce_v2 ? cx_mlx4_run(mdev, CONFIG_DEV, 0, CX_MLX4_IN(&config)) : 0;
}

int cx_mlx4_roce_start(struct cx_ib_dev *ibdev)
{
	struct cx_port *port;
	int err;

	cx_for_each_active_port(ibdev->dev, port) {
		if (port->type != CX_PORT_ETH || !cx_has(ibdev->dev, CX_F_ROCE))
			continue;
		err = cx_mlx4_roce_port_start(cx_ib_port(ibdev, port->number));
		if (err) {
			cx_mlx4_roce_stop(ibdev);
			return err;
		}
	}
	return 0;
}

void cx_mlx4_roce_stop(struct cx_ib_dev *ibdev)
{
	unsigned int i;

	for (i = 0; i < MLX4_MAX_PORTS; i++)
		kfree(to_cx_mlx4_ibdev(ibdev)->gids[i]);
}
