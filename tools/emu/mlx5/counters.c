// SPDX-License-Identifier: GPL-2.0
/* Counter sets, which QPs share, and the counters of a vport. */
#include "qp.h"
#include "uctx.h"

struct counter_set {
	struct object object;
	struct transport_counters counters;
};

#define COUNTER(name) \
	{ offsetof(struct transport_counters, name), { IFC_PLACE(query_q_counter_out, name) } }

static const struct {
	size_t offset;
	struct field field;
} set_counters[] = {
	COUNTER(rx_write_requests), COUNTER(rx_read_requests), COUNTER(rx_atomic_requests),
	COUNTER(out_of_buffer), COUNTER(out_of_sequence), COUNTER(duplicate_request),
	COUNTER(rnr_nak_retry_err), COUNTER(packet_seq_err), COUNTER(implied_nak_seq_err),
	COUNTER(local_ack_timeout_err), COUNTER(req_cqe_error), COUNTER(req_cqe_flush_error),
	COUNTER(req_remote_invalid_request), COUNTER(req_remote_access_errors),
	COUNTER(req_transport_retries_exceeded), COUNTER(req_rnr_retries_exceeded),
	COUNTER(resp_cqe_error), COUNTER(resp_cqe_flush_error), COUNTER(resp_local_length_error),
	COUNTER(resp_remote_access_errors),
};

struct transport_counters *mlx5_counter_set(struct object *object)
{
	return object ? &container_of(object, struct counter_set, object)->counters : NULL;
}

bool mlx5_use_counter_set(struct command *command, u32 id)
{
	if (id)
		return mlx5_use(command, ROLE_COUNTER_SET, id);
	mlx5_object_depend(command->object, ROLE_COUNTER_SET, NULL);
	return true;
}

/*
 * A QP can leave its set only in RTS, so Linux frees a shared one under any
 * other QP. What that QP counts afterwards is lost.
 */
static bool dealloc_counter_set(struct command *command)
{
	if (command->object->uid != SHARED_UID)
		return mlx5_destroy_object(command);
	mlx5_object_free(g_steal_pointer(&command->object));
	return true;
}

/* Unlike other commands, this one has the object's number at its end. */
static bool query_counter_set(struct command *command)
{
	u32 id = IFC_GET(query_q_counter_in, command->in, counter_set_id);
	struct counter_set *set = mlx5_named(command, &mlx5_counter_set_type, id);

	if (!set || !mlx5_own_function(command) ||
	    !mlx5_privileged(command, "clear a shared set", set->object.uid != command->uid &&
			     IFC_GET(query_q_counter_in, command->in, clear), 0))
		return false;

	for (size_t i = 0; i < ARRAY_SIZE(set_counters); i++)
		field_put(command->out, &set_counters[i].field,
			  G_STRUCT_MEMBER(u64, &set->counters, set_counters[i].offset));
	if (IFC_GET(query_q_counter_in, command->in, clear))
		set->counters = (struct transport_counters){ };
	return true;
}

static void put_traffic(u8 *counter, u64 packets, u64 bytes)
{
	IFC_SET(traffic_counter, counter, packets, packets);
	IFC_SET(traffic_counter, counter, octets, bytes);
}

#define PUT_TRAFFIC(out, name, traffic, sort)					\
	put_traffic(IFC_AT(query_vport_counter_out, out, name##_##sort),	\
		    (traffic)->sort##_packets, (traffic)->sort##_bytes)

static void put_rdma_traffic(u8 *out, const struct port_traffic *sent,
			     const struct port_traffic *received)
{
	PUT_TRAFFIC(out, transmitted_ib, sent, unicast);
	PUT_TRAFFIC(out, transmitted_ib, sent, multicast);
	PUT_TRAFFIC(out, received_ib, received, unicast);
	PUT_TRAFFIC(out, received_ib, received, multicast);
}

static void put_ethernet_traffic(u8 *out, const struct hca *hca)
{
	const struct transport_counters *roce = &hca->engine.ports[0].counters;
	const struct port_traffic sent = {
		roce->tx_unicast_packets, roce->tx_unicast_bytes,
		roce->tx_multicast_packets, roce->tx_multicast_bytes,
	};
	const struct port_traffic received = {
		roce->rx_unicast_packets, roce->rx_unicast_bytes,
		roce->rx_multicast_packets, roce->rx_multicast_bytes,
	};

	put_rdma_traffic(out, &sent, &received);
	PUT_TRAFFIC(out, transmitted_eth, &hca->nic.sent, unicast);
	PUT_TRAFFIC(out, transmitted_eth, &hca->nic.sent, multicast);
	PUT_TRAFFIC(out, transmitted_eth, &hca->nic.sent, broadcast);
	PUT_TRAFFIC(out, received_eth, &hca->nic.received, unicast);
	PUT_TRAFFIC(out, received_eth, &hca->nic.received, multicast);
	PUT_TRAFFIC(out, received_eth, &hca->nic.received, broadcast);
}

static bool query_vport_counter(struct command *command)
{
	unsigned int number = IFC_GET(query_vport_counter_in, command->in, port_num);
	struct port *port = mlx5_vport(command, number);

	if (!port || !mlx5_supported(command, "clearing these counters",
				     IFC_GET(query_vport_counter_in, command->in, clear), false))
		return false;

	if (!hca_is_ethernet(command->hca))
		put_rdma_traffic(command->out, &port->counters.sent, &port->counters.received);
	else if (hca_of_port(port)->running)
		put_ethernet_traffic(command->out, hca_of_port(port));
	return true;
}

static bool query_vnic_env(struct command *command)
{
	const struct port *port = mlx5_vport(command, 1);

	if (!port)
		return false;
	IFC_SET(query_vnic_env_out, command->out, vport_env.receive_discard_vport_down,
		port->counters.received_while_down);
	IFC_SET(query_vnic_env_out, command->out, vport_env.transmit_discard_vport_down,
		port->counters.sent_while_down);
	return true;
}

/* Nothing on the fabric marks a packet as congested, so only the time moves. */
static bool query_congestion(struct command *command)
{
	put_be64(IFC_AT(query_cong_statistics_out, command->out, time_stamp_high),
		 mlx5_clock(command->hca));
	return true;
}

static u64 counter_set_limit(const struct hca *hca)
{
	return CAP(hca, max_qp_cnt);
}

/* Set 0 stands for none. */
const struct object_type mlx5_counter_set_type = {
	"counter_set", OBJECT_COUNTER_SET, sizeof(struct counter_set), .first = 1, .end = BIT(8),
	.limit = counter_set_limit,
};

const struct command_type mlx5_counter_commands[] = {
	{ COMMAND(ALLOC_Q_COUNTER, alloc_q_counter, mlx5_nothing_to_do), .shareable = true,
	  .creates = &mlx5_counter_set_type, .needs = CAP_FIELD(max_qp_cnt),
	  .log = mlx5_log_input },
	{ COMMAND(DEALLOC_Q_COUNTER, dealloc_q_counter, dealloc_counter_set),
	  .acts_on = &mlx5_counter_set_type },
	{ COMMAND(QUERY_Q_COUNTER, query_q_counter, query_counter_set) },
	{ COMMAND(QUERY_VPORT_COUNTER, query_vport_counter, query_vport_counter),
	  .needs = CAP_FIELD(vport_counters) },
	{ COMMAND(QUERY_VNIC_ENV, query_vnic_env, query_vnic_env),
	  .needs = CAP_FIELD(receive_discard_vport_down) },
	{ COMMAND(QUERY_CONG_STATISTICS, query_cong_statistics, query_congestion),
	  .needs = CAP_FIELD(cc_query_allowed) },
	{ }
};
