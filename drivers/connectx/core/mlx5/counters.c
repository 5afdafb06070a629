// SPDX-License-Identifier: GPL-2.0
/* The counters of a vport, of a physical port, of QPs and of congestion control. */
#include <connectx/mlx5/counters.h>

#include "priv.h"

#define HOST_PORT	2		/* as PPCNT's kind of port number */

#define COUNT(field)	MLX5_GET64(query_vport_counter_out, out, field)
#define TRAFFIC(kind)	((struct cx_mlx5_traffic) {				\
	COUNT(received_##kind.packets), COUNT(received_##kind.octets),		\
	COUNT(transmitted_##kind.packets), COUNT(transmitted_##kind.octets) })

static int cx_mlx5_vport_traffic(struct cx_mlx5_dev *mdev, u16 vport, u8 port,
				 struct cx_mlx5_traffic traffic[CX_MLX5_TRAFFIC_KINDS])
{
	u32 in[MLX5_ST_SZ_DW(query_vport_counter_in)] = {};
	u64 out[MLX5_ST_SZ_QW(query_vport_counter_out)];
	int err;

	cx_mlx5_vport_header(in, MLX5_CMD_OP_QUERY_VPORT_COUNTER, 0, vport);
	MLX5_SET(query_vport_counter_in, in, port_num, cx_mlx5_port_field(mdev, port));
	err = cx_mlx5_run(mdev, in, sizeof(in), out, sizeof(out));
	if (err)
		return err;

	traffic[CX_MLX5_ETH_UNICAST] = TRAFFIC(eth_unicast);
	traffic[CX_MLX5_ETH_MULTICAST] = TRAFFIC(eth_multicast);
	traffic[CX_MLX5_ETH_BROADCAST] = TRAFFIC(eth_broadcast);
	traffic[CX_MLX5_RDMA_UNICAST] = TRAFFIC(ib_unicast);
	traffic[CX_MLX5_RDMA_MULTICAST] = TRAFFIC(ib_multicast);
	return 0;
}

/**
 * cx_mlx5_traffic_query() - read what the function has sent and received on a port
 * @mdev: the function
 * @port: the port
 * @traffic: takes the counts of each kind
 */
int cx_mlx5_traffic_query(struct cx_mlx5_dev *mdev, const struct cx_port *port,
			  struct cx_mlx5_traffic traffic[CX_MLX5_TRAFFIC_KINDS])
{
	return cx_mlx5_vport_traffic(mdev, 0, port->number, traffic);
}
EXPORT_SYMBOL_GPL(cx_mlx5_traffic_query);

/* What was lost because the vport's link was down. The other counts can do without it. */
static void cx_mlx5_vport_add_discards(struct cx_mlx5_dev *mdev, u16 vport, struct ifla_vf_stats *stats)
{
	bool received = MLX5_CAP_GEN(mdev, receive_discard_vport_down);
	bool sent = MLX5_CAP_GEN(mdev, transmit_discard_vport_down);
	u32 in[MLX5_ST_SZ_DW(query_vnic_env_in)] = {};
	u64 out[MLX5_ST_SZ_QW(query_vnic_env_out)];

	cx_mlx5_vport_header(in, MLX5_CMD_OP_QUERY_VNIC_ENV, 0, vport);
	if (!cx_mlx5_manages_eswitch(mdev) || (!received && !sent) ||
	    cx_mlx5_run(mdev, in, sizeof(in), out, sizeof(out)))
		return;
	if (received)
		stats->rx_dropped += MLX5_GET64(query_vnic_env_out, out,
						vport_env.receive_discard_vport_down);
	if (sent)
		stats->tx_dropped += MLX5_GET64(query_vnic_env_out, out,
						vport_env.transmit_discard_vport_down);
}

int cx_mlx5_vport_add_stats(struct cx_mlx5_dev *mdev, u16 vport, struct ifla_vf_stats *stats)
{
	struct cx_mlx5_traffic traffic[CX_MLX5_TRAFFIC_KINDS];
	int err = cx_mlx5_vport_traffic(mdev, vport, 1, traffic);

	if (err)
		return err;
	for (int kind = 0; kind < CX_MLX5_TRAFFIC_KINDS; kind++) {
		stats->rx_packets += traffic[kind].rx_packets;
		stats->rx_bytes += traffic[kind].rx_bytes;
		stats->tx_packets += traffic[kind].tx_packets;
		stats->tx_bytes += traffic[kind].tx_bytes;
	}
	stats->multicast += traffic[CX_MLX5_ETH_MULTICAST].rx_packets +
			    traffic[CX_MLX5_RDMA_MULTICAST].rx_packets;
	stats->broadcast += traffic[CX_MLX5_ETH_BROADCAST].rx_packets;
	cx_mlx5_vport_add_discards(mdev, vport, stats);
	return 0;
}

/**
 * cx_mlx5_port_counters_query() - read one group of a physical port's counters
 * @mdev: the function
 * @port: the port
 * @group: such as %MLX5_IEEE_802_3_COUNTERS_GROUP
 * @priority: for the groups that count by priority or by traffic class
 * @counters: takes them
 */
int cx_mlx5_port_counters_query(struct cx_mlx5_dev *mdev, const struct cx_port *port, u8 group,
				u8 priority, struct cx_mlx5_port_counters *counters)
{
	CX_MLX5_PORT_REG(ppcnt_reg, ppcnt, port);
	int err;

	/* These two count where frames leave the card for the host. */
	if (group == MLX5_PER_TRAFFIC_CLASS_COUNTERS_GROUP ||
	    group == MLX5_PER_TRAFFIC_CLASS_CONGESTION_GROUP) {
		MLX5_SET(ppcnt_reg, ppcnt, pnat, HOST_PORT);
		MLX5_SET(ppcnt_reg, ppcnt, local_port, 0);
	}
	MLX5_SET(ppcnt_reg, ppcnt, grp, group);
	MLX5_SET(ppcnt_reg, ppcnt, prio_tc, priority);
	err = cx_mlx5_read(mdev, PPCNT, ppcnt);
	memcpy(counters, MLX5_ADDR_OF(ppcnt_reg, ppcnt, counter_set), sizeof(*counters));
	return err;
}
EXPORT_SYMBOL_GPL(cx_mlx5_port_counters_query);

/**
 * cx_mlx5_counts_icrc_errors() - ask whether the port has rx_icrc_encapsulated
 * @mdev: the function
 *
 * Return: false also if firmware will not say.
 */
bool cx_mlx5_counts_icrc_errors(struct cx_mlx5_dev *mdev)
{
	u32 pcam[MLX5_ST_SZ_DW(pcam_reg)] = {};

	if (!MLX5_CAP_GEN(mdev, pcam_reg) || cx_mlx5_read(mdev, PCAM, pcam))
		return false;
	return MLX5_GET(pcam_reg, pcam,
			feature_cap_mask.enhanced_features.rx_icrc_encapsulated_counter);
}
EXPORT_SYMBOL_GPL(cx_mlx5_counts_icrc_errors);

/**
 * cx_mlx5_q_counters_query() - read a set of transport counters
 * @mdev: the function
 * @uid: the user context that owns it, or 0
 * @number: its number
 * @counters: takes them
 */
int cx_mlx5_q_counters_query(struct cx_mlx5_dev *mdev, u16 uid, u32 number,
			     struct cx_mlx5_q_counters *counters)
{
	u32 in[MLX5_ST_SZ_DW(query_q_counter_in)] = {};

	cx_mlx5_set_header(in, MLX5_CMD_OP_QUERY_Q_COUNTER, 0, uid);
	MLX5_SET(query_q_counter_in, in, counter_set_id, number);
	return cx_mlx5_run(mdev, in, sizeof(in), counters, sizeof(*counters));
}
EXPORT_SYMBOL_GPL(cx_mlx5_q_counters_query);

/**
 * cx_mlx5_congestion_query() - read the counters of congestion control
 * @mdev: the function
 * @counters: takes them
 */
int cx_mlx5_congestion_query(struct cx_mlx5_dev *mdev,
			     struct cx_mlx5_congestion_counters *counters)
{
	return cx_mlx5_query(mdev, MLX5_CMD_OP_QUERY_CONG_STATISTICS, counters, sizeof(*counters));
}
EXPORT_SYMBOL_GPL(cx_mlx5_congestion_query);
