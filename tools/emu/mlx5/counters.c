// SPDX-License-Identifier: GPL-2.0
/* Counter sets, which QPs share, and the traffic counters of a port. */
#include "command.h"
#include "qp.h"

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

/* Unlike other commands, this one has the object's number at its end. */
static bool query_counter_set(struct command *command)
{
	u32 id = IFC_GET(query_q_counter_in, command->in, counter_set_id);
	struct counter_set *set = mlx5_object_find(command->hca, &mlx5_counter_set_type, id);

	if (!mlx5_own_function(command))
		return false;
	if (!set)
		return mlx5_refuse(command, BAD_RESOURCE, "there is no counter_set %#x", id);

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

static bool query_vport_counter(struct command *command)
{
	unsigned int number = IFC_GET(query_vport_counter_in, command->in, port_num);
	struct port *port = mlx5_vport(command, number);
	const struct port_traffic *sent, *received;
	u8 *out = command->out;

	if (!port || !mlx5_supported(command, "clearing these counters",
				     IFC_GET(query_vport_counter_in, command->in, clear), false))
		return false;

	sent = &port->counters.sent;
	received = &port->counters.received;
	put_traffic(IFC_AT(query_vport_counter_out, out, transmitted_ib_unicast),
		    sent->unicast_packets, sent->unicast_bytes);
	put_traffic(IFC_AT(query_vport_counter_out, out, transmitted_ib_multicast),
		    sent->multicast_packets, sent->multicast_bytes);
	put_traffic(IFC_AT(query_vport_counter_out, out, received_ib_unicast),
		    received->unicast_packets, received->unicast_bytes);
	put_traffic(IFC_AT(query_vport_counter_out, out, received_ib_multicast),
		    received->multicast_packets, received->multicast_bytes);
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
	{ COMMAND(ALLOC_Q_COUNTER, alloc_q_counter, mlx5_nothing_to_do),
	  .creates = &mlx5_counter_set_type, .needs = CAP_FIELD(max_qp_cnt),
	  .log = mlx5_log_input },
	{ COMMAND(DEALLOC_Q_COUNTER, dealloc_q_counter, mlx5_destroy_object),
	  .acts_on = &mlx5_counter_set_type },
	{ COMMAND(QUERY_Q_COUNTER, query_q_counter, query_counter_set) },
	{ COMMAND(QUERY_VPORT_COUNTER, query_vport_counter, query_vport_counter),
	  .needs = CAP_FIELD(vport_counters) },
	{ }
};
