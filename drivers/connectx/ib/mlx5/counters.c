// SPDX-License-Identifier: GPL-2.0
/*
 * Counters. Each port has a set of transport counters that all its QPs feed,
 * shown as hw_counters. The port's traffic counters come from its vport, so
 * that a function sees its own share.
 */
#include <rdma/ib_pma.h>

#include "verbs.h"

/* A counter's name is its field's, and its private word the field's place. */
#define COUNTER(field) \
	{ #field, .priv = (void *)MLX5_BYTE_OFF(query_q_counter_out, field) }

/* In the order in which firmware gained them. */
const struct rdma_stat_desc cx5_counters[] = {
	COUNTER(rx_write_requests),
	COUNTER(rx_read_requests),
	COUNTER(rx_atomic_requests),
	COUNTER(out_of_buffer),
#define BASIC_COUNTERS		4
	COUNTER(out_of_sequence),
#define WITH_SEQUENCE		5
	COUNTER(duplicate_request),
	COUNTER(rnr_nak_retry_err),
	COUNTER(packet_seq_err),
	COUNTER(implied_nak_seq_err),
	COUNTER(local_ack_timeout_err),
#define WITH_RETRANSMISSION	10
	COUNTER(req_cqe_error),
	COUNTER(req_cqe_flush_error),
	COUNTER(req_remote_access_errors),
	COUNTER(req_remote_invalid_request),
	COUNTER(req_transport_retries_exceeded),
	COUNTER(resp_cqe_error),
	COUNTER(resp_cqe_flush_error),
	COUNTER(resp_local_length_error),
	COUNTER(resp_remote_access_errors),
};

static unsigned int counters_offered(const struct cx5_dev *hw)
{
	if (!MLX5_CAP_GEN(hw, max_qp_cnt))
		return 0;
	if (!MLX5_CAP_GEN(hw, out_of_seq_cnt))
		return BASIC_COUNTERS;
	if (!MLX5_CAP_GEN(hw, retransmission_q_counters))
		return WITH_SEQUENCE;
	if (!MLX5_CAP_GEN(hw, enhanced_error_q_counters))
		return WITH_RETRANSMISSION;
	return ARRAY_SIZE(cx5_counters);
}

/* The card's functions share a few sets. One that gets none does without. */
void cx5_counters_start(struct cx_ib_dev *ibdev)
{
	struct cx5_dev *hw = to_cx5(ibdev->dev);
	struct cx_port *at;

	ibdev->num_counters = counters_offered(hw);
	cx_for_each_active_port(&hw->cx, at) {
		struct cx5_ib_port *port = cx5_ib_port(ibdev, at->number);

		port->has_counters = ibdev->num_counters &&
			!cx5_alloc(hw, MLX5_CMD_OP_ALLOC_Q_COUNTER, &port->counter_set);
		if (!port->has_counters)
			ibdev->num_counters = 0;
	}
}

void cx5_counters_stop(struct cx_ib_dev *ibdev)
{
	struct cx_port *at;

	cx_for_each_active_port(ibdev->dev, at) {
		struct cx5_ib_port *port = cx5_ib_port(ibdev, at->number);

		if (port->has_counters)
			cx5_act_on(to_cx5(ibdev->dev), MLX5_CMD_OP_DEALLOC_Q_COUNTER,
				   port->counter_set);
	}
}

int cx5_read_counters(struct cx_ib_port *port, u64 *values)
{
	u32 in[MLX5_ST_SZ_DW(query_q_counter_in)] = {};
	__be32 out[MLX5_ST_SZ_DW(query_q_counter_out)];
	struct cx_ib_dev *ibdev = port->ibdev;
	int err;

	cx5_header(in, MLX5_CMD_OP_QUERY_Q_COUNTER, 0);
	MLX5_SET(query_q_counter_in, in, counter_set_id,
		 cx5_ib_port(ibdev, port->hw->number)->counter_set);
	err = cx5_exec(to_cx5(ibdev->dev), in, sizeof(in), out, sizeof(out));
	for (unsigned int i = 0; !err && i < ibdev->num_counters; i++)
		values[i] = be32_to_cpu(out[(uintptr_t)cx5_counters[i].priv / sizeof(*out)]);
	return err;
}

int cx5_read_traffic(struct cx_ib_port *port, struct ib_pma_portcounters_ext *to)
{
	u32 in[MLX5_ST_SZ_DW(query_vport_counter_in)] = {};
	u64 out[MLX5_ST_SZ_QW(query_vport_counter_out)];
	struct cx5_dev *hw = to_cx5(port->ibdev->dev);
	int err;

	if (!MLX5_CAP_GEN(hw, vport_counters))
		return -EOPNOTSUPP;
	if (!to)
		return 0;

	cx5_header(in, MLX5_CMD_OP_QUERY_VPORT_COUNTER, 0);
	MLX5_SET(query_vport_counter_in, in, port_num,
		 cx5_port_field(hw, port->hw->number));
	err = cx5_exec(hw, in, sizeof(in), out, sizeof(out));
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
int cx5_read_errors(struct cx_ib_port *port, struct ib_pma_portcounters *to)
{
	size_t first = offsetof(struct ib_pma_portcounters, symbol_error_counter);
	u32 ppcnt[MLX5_ST_SZ_DW(ppcnt_reg)] = {};
	int err;

	MLX5_SET(ppcnt_reg, ppcnt, local_port, port->hw->number);
	MLX5_SET(ppcnt_reg, ppcnt, grp, MLX5_INFINIBAND_PORT_COUNTERS_GROUP);
	err = cx5_reg_read(to_cx5(port->ibdev->dev), MLX5_REG_PPCNT, ppcnt,
			   sizeof(ppcnt));
	if (!err)
		memcpy((void *)to + first, MLX5_ADDR_OF(ppcnt_reg, ppcnt, counter_set),
		       sizeof(*to) - first);
	return err;
}
