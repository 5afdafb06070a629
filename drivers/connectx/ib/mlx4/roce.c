// SPDX-License-Identifier: GPL-2.0
/*
 * A RoCE port's GID table and traffic counter. The card's indexes are the RDMA
 * core's own, because libmlx4 puts those straight into its address vectors.
 */
#include <linux/slab.h>

#include "priv.h"

int cx_mlx4_set_gid(struct cx_ib_port *port, const struct ib_gid_attr *attr, bool add)
{
	struct cx_mlx4_gid *table = to_cx_mlx4_ibdev(port->ibdev)->gids[port->hw->number - 1];
	struct cx_mlx4_gid *entry = &table[attr->index];
	int err;

	*entry = (struct cx_mlx4_gid){};
	if (add)
		*entry = (struct cx_mlx4_gid){ attr->gid, cx_mlx4_is_roce_v2(attr) };
	err = cx_mlx4_gids_set(to_cx_mlx4(port->ibdev->dev), port->hw->number, table);
	/* Either way the RDMA core has no entry here, and the next write says so. */
	if (err)
		*entry = (struct cx_mlx4_gid){};
	/* A new MAC address brings a new default GID. */
	if (add)
		cx_mlx4_proxy_follow_netdev(port);
	return err;
}

/* On InfiniBand, firmware's own agent answers, unless for a virtual function. */
int cx_mlx4_read_traffic(struct cx_ib_port *port, struct ib_pma_portcounters_ext *to)
{
	struct cx_mlx4_dev *mdev = to_cx_mlx4(port->ibdev->dev);
	bool roce = port->hw->type == CX_PORT_ETH;
	u8 counter = cx_mlx4_port_counter(mdev, port->hw->number, roce);
	struct cx_mlx4_traffic traffic = {};
	int err = 0;

	if (!mdev->dev.id->vf && (!roce || !mdev->caps.counters))
		return -EOPNOTSUPP;
	if (!to)
		return 0;

	if (counter != cx_mlx4_sink_counter(mdev))
		err = cx_mlx4_traffic_query(mdev, counter, &traffic);
	if (err)
		return err;

	/* The specification counts data in words of four bytes. */
	to->port_xmit_data = cpu_to_be64(traffic.tx_bytes / 4);
	to->port_rcv_data = cpu_to_be64(traffic.rx_bytes / 4);
	to->port_xmit_packets = cpu_to_be64(traffic.tx_packets);
	to->port_rcv_packets = cpu_to_be64(traffic.rx_packets);
	return 0;
}

static int cx_mlx4_roce_port_start(struct cx_ib_port *port)
{
	struct cx_mlx4_gid **table = &to_cx_mlx4_ibdev(port->ibdev)->gids[port->hw->number - 1];
	struct cx_mlx4_dev *mdev = to_cx_mlx4(port->ibdev->dev);

	port->roce_v1 = true;
	port->roce_v2 = mdev->caps.roce_v2;
	*table = kcalloc(MLX4_MAX_PORT_GIDS, sizeof(**table), GFP_KERNEL);
	if (!*table)
		return -ENOMEM;
	return port->roce_v2 ? cx_mlx4_roce_v2_enable(mdev) : 0;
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
