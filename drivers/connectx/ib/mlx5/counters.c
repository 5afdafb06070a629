// SPDX-License-Identifier: GPL-2.0
/*
 * Counters. Each port has a set of transport counters that its QPs feed by default,
 * shown as hw_counters beside those of congestion control. The port's traffic
 * counters come from its vport, so that a function sees its own share.
 */
#include <rdma/ib_pma.h>

#include <connectx/mlx5/counters.h>

#include "priv.h"

enum counter_kind {
	BASIC, SEQUENCE, RETRANSMISSION, ERRORS, ACCELERATION,	/* in the counter set */
	CONGESTION,
	ICRC,
};

/* Linux 6.1 has no name for this word. */
#define RNR_RETRIES_EXCEEDED	28

#define COUNTER(kind, field)	{ #field, kind, CX_MLX5_Q_COUNTER_WORD(field) }
#define CONGESTION(field)	{ #field, CONGESTION, CX_MLX5_CONGESTION_COUNTER(field) }

static const struct counter {
	const char *name;
	u8 kind;
	u8 word;		/* in firmware's answer */
} counters[] = {
	COUNTER(BASIC, rx_write_requests),
	COUNTER(BASIC, rx_read_requests),
	COUNTER(BASIC, rx_atomic_requests),
	COUNTER(BASIC, rx_dct_connect),
	COUNTER(BASIC, out_of_buffer),
	COUNTER(SEQUENCE, out_of_sequence),
	COUNTER(RETRANSMISSION, duplicate_request),
	COUNTER(RETRANSMISSION, rnr_nak_retry_err),
	COUNTER(RETRANSMISSION, packet_seq_err),
	COUNTER(RETRANSMISSION, implied_nak_seq_err),
	COUNTER(RETRANSMISSION, local_ack_timeout_err),
	COUNTER(ERRORS, req_cqe_error),
	COUNTER(ERRORS, req_cqe_flush_error),
	COUNTER(ERRORS, req_remote_access_errors),
	COUNTER(ERRORS, req_remote_invalid_request),
	{ "req_rnr_retries_exceeded", ERRORS, RNR_RETRIES_EXCEEDED },
	COUNTER(ERRORS, req_transport_retries_exceeded),
	COUNTER(ERRORS, resp_cqe_error),
	COUNTER(ERRORS, resp_cqe_flush_error),
	COUNTER(ERRORS, resp_local_length_error),
	COUNTER(ERRORS, resp_remote_access_errors),
	COUNTER(ACCELERATION, roce_adp_retrans),
	COUNTER(ACCELERATION, roce_adp_retrans_to),
	COUNTER(ACCELERATION, roce_slow_restart),
	COUNTER(ACCELERATION, roce_slow_restart_cnps),
	COUNTER(ACCELERATION, roce_slow_restart_trans),
	CONGESTION(rp_cnp_ignored),
	CONGESTION(rp_cnp_handled),
	CONGESTION(np_ecn_marked_roce_packets),
	CONGESTION(np_cnp_sent),
	{ "rx_icrc_encapsulated", ICRC },
};

static_assert(ARRAY_SIZE(counters) == CX_MLX5_COUNTERS);

static void cx_mlx5_list_counters(struct cx_mlx5_ib_dev *mibdev)
{
	struct cx_mlx5_dev *mdev = to_cx_mlx5(mibdev->base.dev);
	const bool offered[] = {
		[BASIC] = true,
		[SEQUENCE] = MLX5_CAP_GEN(mdev, out_of_seq_cnt),
		[RETRANSMISSION] = MLX5_CAP_GEN(mdev, retransmission_q_counters),
		[ERRORS] = MLX5_CAP_GEN(mdev, enhanced_error_q_counters),
		[ACCELERATION] = MLX5_CAP_GEN(mdev, roce_accl),
		[CONGESTION] = MLX5_CAP_GEN(mdev, cc_query_allowed),
		[ICRC] = cx_mlx5_counts_icrc_errors(mdev),
	};

	mibdev->base.counters = mibdev->counters;
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
		if (offered[counters[i].kind])
			mibdev->counters[mibdev->base.num_counters++] = (struct rdma_stat_desc) {
				.name = counters[i].name,
				.priv = &counters[i],
			};
}

/* The card's functions share a few sets. One that gets none does without. */
void cx_mlx5_counters_start(struct cx_ib_dev *ibdev)
{
	struct cx_mlx5_dev *mdev = to_cx_mlx5(ibdev->dev);
	struct cx_port *at;

	if (MLX5_CAP_GEN(mdev, max_qp_cnt))
		cx_mlx5_list_counters(to_cx_mlx5_ibdev(ibdev));
	cx_for_each_active_port(&mdev->dev, at) {
		struct cx_mlx5_ib_port *port = cx_mlx5_ib_port(ibdev, at->number);

		port->has_counters = ibdev->num_counters &&
			!cx_mlx5_alloc(mdev, CX_MLX5_Q_COUNTER, cx_mlx5_shared_uid(mdev),
				       &port->counter_set);
		if (!port->has_counters)
			ibdev->num_counters = 0;
	}
	if (ibdev->num_counters)
		cx_mlx5_qp_counters_offer(ibdev);
}

void cx_mlx5_counters_stop(struct cx_ib_dev *ibdev)
{
	struct cx_port *at;

	cx_for_each_active_port(ibdev->dev, at) {
		struct cx_mlx5_ib_port *port = cx_mlx5_ib_port(ibdev, at->number);

		if (port->has_counters)
			cx_mlx5_destroy(to_cx_mlx5(ibdev->dev), CX_MLX5_Q_COUNTER, 0,
					port->counter_set);
	}
}

/* Out of line, since its caller has more answers on its stack. */
static noinline_for_stack int cx_mlx5_read_icrc_errors(struct cx_mlx5_dev *mdev, u8 port,
						       u64 *value)
{
	struct cx_mlx5_port_counters group;
	int err;

	err = cx_mlx5_port_counters_query(mdev, cx_port(&mdev->dev, port),
					  MLX5_ETHERNET_EXTENDED_COUNTERS_GROUP, 0, &group);
	if (!err)
		*value = be64_to_cpu(group.word[CX_MLX5_PORT_COUNTER(eth_extended_cntrs_grp,
								     rx_icrc_encapsulated)]);
	return err;
}

/* Fills those of @stats that a set holds. */
int cx_mlx5_read_counter_set(struct cx_ib_dev *ibdev, u32 number, struct rdma_hw_stats *stats)
{
	struct cx_mlx5_q_counters set;
	int err;

	err = cx_mlx5_q_counters_query(to_cx_mlx5(ibdev->dev), 0, number, &set);
	for (int i = 0; !err && i < stats->num_counters; i++) {
		const struct counter *counter = stats->descs[i].priv;

		if (counter->kind < CONGESTION)
			stats->value[i] = be32_to_cpu(set.word[counter->word]);
	}
	return err;
}

int cx_mlx5_read_counters(struct cx_ib_dev *ibdev, u32 port, struct rdma_hw_stats *stats)
{
	struct cx_mlx5_dev *mdev = to_cx_mlx5(ibdev->dev);
	struct cx_mlx5_congestion_counters congestion;
	u64 *values = stats->value;
	int err;

	err = cx_mlx5_read_counter_set(ibdev, cx_mlx5_ib_port(ibdev, port)->counter_set, stats);
	if (!err && MLX5_CAP_GEN(mdev, cc_query_allowed))
		err = cx_mlx5_congestion_query(mdev, &congestion);

	for (int i = 0; !err && i < stats->num_counters; i++) {
		const struct counter *counter = stats->descs[i].priv;

		if (counter->kind == ICRC)
			err = cx_mlx5_read_icrc_errors(mdev, port, &values[i]);
		else if (counter->kind == CONGESTION)
			values[i] = be64_to_cpu(congestion.word[counter->word]);
	}
	return err;
}

int cx_mlx5_read_traffic(struct cx_ib_port *port, struct ib_pma_portcounters_ext *to)
{
	struct cx_mlx5_dev *mdev = to_cx_mlx5(port->ibdev->dev);
	struct cx_mlx5_traffic traffic[CX_MLX5_TRAFFIC_KINDS];
	const struct cx_mlx5_traffic *unicast = &traffic[CX_MLX5_RDMA_UNICAST];
	const struct cx_mlx5_traffic *multicast = &traffic[CX_MLX5_RDMA_MULTICAST];
	int err;

	if (!MLX5_CAP_GEN(mdev, vport_counters))
		return -EOPNOTSUPP;
	if (!to)
		return 0;
	err = cx_mlx5_traffic_query(mdev, port->hw, traffic);
	if (err)
		return err;

	/* The specification counts data in words of four bytes. */
	to->port_xmit_data = cpu_to_be64((unicast->tx_bytes + multicast->tx_bytes) / 4);
	to->port_rcv_data = cpu_to_be64((unicast->rx_bytes + multicast->rx_bytes) / 4);
	to->port_xmit_packets = cpu_to_be64(unicast->tx_packets + multicast->tx_packets);
	to->port_rcv_packets = cpu_to_be64(unicast->rx_packets + multicast->rx_packets);
	to->port_unicast_xmit_packets = cpu_to_be64(unicast->tx_packets);
	to->port_unicast_rcv_packets = cpu_to_be64(unicast->rx_packets);
	to->port_multicast_xmit_packets = cpu_to_be64(multicast->tx_packets);
	to->port_multicast_rcv_packets = cpu_to_be64(multicast->rx_packets);
	return 0;
}

/* The group has the attribute's layout, from its first counter on. */
int cx_mlx5_read_errors(struct cx_ib_port *port, struct ib_pma_portcounters *to)
{
	size_t first = offsetof(struct ib_pma_portcounters, symbol_error_counter);
	struct cx_mlx5_port_counters group;
	int err;

	err = cx_mlx5_port_counters_query(to_cx_mlx5(port->ibdev->dev), port->hw,
					  MLX5_INFINIBAND_PORT_COUNTERS_GROUP, 0, &group);
	if (!err)
		memcpy((void *)to + first, &group, sizeof(*to) - first);
	return err;
}
