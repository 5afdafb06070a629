// SPDX-License-Identifier: GPL-2.0
/*
 * Counters. Each port has a set of transport counters that all its QPs feed,
 * shown as hw_counters beside those of congestion control. The port's traffic
 * counters come from its vport, so that a function sees its own share.
 */
#include <rdma/ib_pma.h>

#include "priv.h"

enum counter_kind {
	BASIC, SEQUENCE, RETRANSMISSION, ERRORS, ACCELERATION,	/* in the counter set */
	CONGESTION,
	ICRC,
};

/* Linux 6.1 has no name for this word. */
#define RNR_RETRIES_EXCEEDED	0x70

#define COUNTER(kind, field)	{ #field, kind, MLX5_BYTE_OFF(query_q_counter_out, field) }
#define CONGESTION(field) \
	{ #field, CONGESTION, MLX5_BYTE_OFF(query_cong_statistics_out, field##_high) }

static const struct counter {
	const char *name;
	u8 kind;
	u8 offset;		/* in firmware's answer */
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

static bool cx_mlx5_counts_icrc_errors(struct cx_mlx5_dev *mdev)
{
	u32 pcam[MLX5_ST_SZ_DW(pcam_reg)] = {};

	if (!MLX5_CAP_GEN(mdev, pcam_reg))
		return false;
	if (cx_mlx5_reg_read(mdev, MLX5_REG_PCAM, pcam, sizeof(pcam)))
		return false;
	return MLX5_GET(pcam_reg, pcam,
			feature_cap_mask.enhanced_features.rx_icrc_encapsulated_counter);
}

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
			!cx_mlx5_alloc(mdev, MLX5_CMD_OP_ALLOC_Q_COUNTER, &port->counter_set);
		if (!port->has_counters)
			ibdev->num_counters = 0;
	}
}

void cx_mlx5_counters_stop(struct cx_ib_dev *ibdev)
{
	struct cx_port *at;

	cx_for_each_active_port(ibdev->dev, at) {
		struct cx_mlx5_ib_port *port = cx_mlx5_ib_port(ibdev, at->number);

		if (port->has_counters)
			cx_mlx5_run_on(to_cx_mlx5(ibdev->dev), MLX5_CMD_OP_DEALLOC_Q_COUNTER,
				       port->counter_set);
	}
}

static int cx_mlx5_read_ppcnt(struct cx_mlx5_dev *mdev, u8 port, u8 group, void *ppcnt)
{
	memset(ppcnt, 0, MLX5_ST_SZ_BYTES(ppcnt_reg));
	MLX5_SET(ppcnt_reg, ppcnt, local_port, port);
	MLX5_SET(ppcnt_reg, ppcnt, grp, group);
	return cx_mlx5_reg_read(mdev, MLX5_REG_PPCNT, ppcnt, MLX5_ST_SZ_BYTES(ppcnt_reg));
}

/* Out of line, since its caller has two more answers on its stack. */
static noinline_for_stack int cx_mlx5_read_icrc_errors(struct cx_mlx5_dev *mdev, u8 port,
						       u64 *value)
{
	u32 ppcnt[MLX5_ST_SZ_DW(ppcnt_reg)];
	void *set = MLX5_ADDR_OF(ppcnt_reg, ppcnt, counter_set);
	int err;

	err = cx_mlx5_read_ppcnt(mdev, port, MLX5_ETHERNET_EXTENDED_COUNTERS_GROUP, ppcnt);
	if (err)
		return err;
	*value = get_unaligned_be64(MLX5_ADDR_OF(eth_extended_cntrs_grp_data_layout, set,
						 rx_icrc_encapsulated_high));
	return 0;
}

int cx_mlx5_read_counters(struct cx_ib_dev *ibdev, u32 port, struct rdma_hw_stats *stats)
{
	u64 congestion[MLX5_ST_SZ_QW(query_cong_statistics_out)];
	u32 in[MLX5_ST_SZ_DW(query_q_counter_in)] = {};
	u32 set[MLX5_ST_SZ_DW(query_q_counter_out)];
	struct cx_mlx5_dev *mdev = to_cx_mlx5(ibdev->dev);
	u64 *values = stats->value;
	int err;

	cx_mlx5_set_opcode(in, MLX5_CMD_OP_QUERY_Q_COUNTER, 0);
	MLX5_SET(query_q_counter_in, in, counter_set_id, cx_mlx5_ib_port(ibdev, port)->counter_set);
	err = cx_mlx5_run(mdev, in, sizeof(in), set, sizeof(set));
	if (!err && MLX5_CAP_GEN(mdev, cc_query_allowed))
		err = cx_mlx5_query(mdev, MLX5_CMD_OP_QUERY_CONG_STATISTICS, 0, congestion,
				    sizeof(congestion));

	for (int i = 0; !err && i < stats->num_counters; i++) {
		const struct counter *counter = stats->descs[i].priv;

		if (counter->kind == ICRC)
			err = cx_mlx5_read_icrc_errors(mdev, port, &values[i]);
		else if (counter->kind == CONGESTION)
			values[i] = get_unaligned_be64((void *)congestion + counter->offset);
		else
			values[i] = be32_to_cpup((void *)set + counter->offset);
	}
	return err;
}

int cx_mlx5_read_traffic(struct cx_ib_port *port, struct ib_pma_portcounters_ext *to)
{
	u32 in[MLX5_ST_SZ_DW(query_vport_counter_in)] = {};
	u64 out[MLX5_ST_SZ_QW(query_vport_counter_out)];
	struct cx_mlx5_dev *mdev = to_cx_mlx5(port->ibdev->dev);
	int err;

	if (!MLX5_CAP_GEN(mdev, vport_counters))
		return -EOPNOTSUPP;
	if (!to)
		return 0;

	cx_mlx5_set_opcode(in, MLX5_CMD_OP_QUERY_VPORT_COUNTER, 0);
	MLX5_SET(query_vport_counter_in, in, port_num,
		 cx_mlx5_port_field(mdev, port->hw->number));
	err = cx_mlx5_run(mdev, in, sizeof(in), out, sizeof(out));
	if (err)
		return err;

#define ONE(way, cast, unit) \
	MLX5_GET64(query_vport_counter_out, out, way##_ib_##cast.unit)
#define ALL(way, unit)	(ONE(way, unicast, unit) + ONE(way, multicast, unit))
	/* The specification counts data in words of four bytes. */
	to->port_xmit_data = cpu_to_be64(ALL(transmitted, octets) / 4);
	to->port_rcv_data = cpu_to_be64(ALL(received, octets) / 4);
	to->port_xmit_packets = cpu_to_be64(ALL(transmitted, packets));
	to->port_rcv_packets = cpu_to_be64(ALL(received, packets));
	to->port_unicast_xmit_packets = cpu_to_be64(ONE(transmitted, unicast, packets));
	to->port_unicast_rcv_packets = cpu_to_be64(ONE(received, unicast, packets));
	to->port_multicast_xmit_packets = cpu_to_be64(ONE(transmitted, multicast, packets));
	to->port_multicast_rcv_packets = cpu_to_be64(ONE(received, multicast, packets));
#undef ALL
#undef ONE
	return 0;
}

/* The register has the attribute's layout, from its first counter on. */
int cx_mlx5_read_errors(struct cx_ib_port *port, struct ib_pma_portcounters *to)
{
	size_t first = offsetof(struct ib_pma_portcounters, symbol_error_counter);
	u32 ppcnt[MLX5_ST_SZ_DW(ppcnt_reg)];
	int err;

	err = cx_mlx5_read_ppcnt(to_cx_mlx5(port->ibdev->dev), port->hw->number,
				 MLX5_INFINIBAND_PORT_COUNTERS_GROUP, ppcnt);
	if (!err)
		memcpy((void *)to + first, MLX5_ADDR_OF(ppcnt_reg, ppcnt, counter_set),
		       sizeof(*to) - first);
	return err;
}
