// SPDX-License-Identifier: GPL-2.0
/* Counter sets, which QPs share, and the counters of a port. */
#include "qp.h"
#include "registers.h"

enum counter_group {
	GROUP_IEEE_802_3	= 0x00,
	GROUP_RFC_2863		= 0x01,
	GROUP_RFC_2819		= 0x02,
	GROUP_EXTENDED		= 0x05,
	GROUP_PRIORITY		= 0x10,
	GROUP_PHYSICAL		= 0x12,
	GROUP_IB		= 0x20,
};

struct counter_set {
	struct object object;
	struct transport_counters counters;
	bool shared;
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

static bool alloc_counter_set(struct command *command)
{
	container_of(command->object, struct counter_set, object)->shared =
		IFC_GET(alloc_q_counter_in, command->in, uid) == SHARED_UID;
	return true;
}

/*
 * A QP can leave its set only in RTS, so Linux frees a shared one under any
 * other QP. What that QP counts afterwards is lost.
 */
static bool dealloc_counter_set(struct command *command)
{
	if (!container_of(command->object, struct counter_set, object)->shared)
		return mlx5_destroy_object(command);
	mlx5_object_free(g_steal_pointer(&command->object));
	return true;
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

	if (hca_is_ethernet(command->hca))
		put_ethernet_traffic(command->out, command->hca);
	else
		put_rdma_traffic(command->out, &port->counters.sent, &port->counters.received);
	return true;
}

/* Nothing on the fabric marks a packet as congested, so only the time moves. */
static bool query_congestion(struct command *command)
{
	put_be64(IFC_AT(query_cong_statistics_out, command->out, time_stamp_high),
		 mlx5_clock(command->hca));
	return true;
}

/* Like those of the performance agent, these counters stop at their greatest value. */
#define PUT_COUNTER(set, name, value)						\
	IFC_SET(ib_port_cntrs_grp_data_layout, set, name,			\
		MIN(value, bits_max(IFC_WIDTH(ib_port_cntrs_grp_data_layout, name))))

static void put_ib_errors(u8 *set, const struct port_counters *counters)
{
	PUT_COUNTER(set, link_downed_counter, counters->link_downed);
	PUT_COUNTER(set, port_rcv_errors, counters->receive_errors);
	PUT_COUNTER(set, port_rcv_switch_relay_errors, counters->relay_errors);
	PUT_COUNTER(set, port_xmit_discards, counters->send_discards);
	PUT_COUNTER(set, port_xmit_constraint_errors, counters->send_constraint_errors);
	PUT_COUNTER(set, port_rcv_constraint_errors, counters->receive_constraint_errors);
	PUT_COUNTER(set, vl_15_dropped, counters->vl15_dropped);
}

/* Each of these is a high dword and a low one. */
#define PUT_WIDE(set, name, value) \
	put_be64(IFC_AT(eth_802_3_cntrs_grp_data_layout, set, name##_high), value)

static void put_ieee_802_3(u8 *set, const struct port_counters *counters)
{
	const struct port_traffic *sent = &counters->sent, *received = &counters->received;

	PUT_WIDE(set, a_frames_transmitted_ok, traffic_packets(sent));
	PUT_WIDE(set, a_frames_received_ok, traffic_packets(received));
	PUT_WIDE(set, a_octets_transmitted_ok,
		 traffic_bytes(sent) + FCS_BYTES * traffic_packets(sent));
	PUT_WIDE(set, a_octets_received_ok,
		 traffic_bytes(received) + FCS_BYTES * traffic_packets(received));
	PUT_WIDE(set, a_multicast_frames_xmitted_ok, sent->multicast_packets);
	PUT_WIDE(set, a_broadcast_frames_xmitted_ok, sent->broadcast_packets);
	PUT_WIDE(set, a_multicast_frames_received_ok, received->multicast_packets);
	PUT_WIDE(set, a_broadcast_frames_received_ok, received->broadcast_packets);
	PUT_WIDE(set, a_frame_too_long_errors, counters->received_too_long);
}

static bool read_ppcnt(const struct access_request *access)
{
	const struct port_counters *counters = &access->port->counters;
	unsigned int group = IFC_GET(ppcnt_reg, access->in, grp);
	u8 *set = IFC_AT(ppcnt_reg, access->out, counter_set);

	memcpy(access->out, access->in, set - access->out);
	switch (group) {
	case GROUP_IB:
		put_ib_errors(set, counters);
		return true;
	case GROUP_IEEE_802_3:
		put_ieee_802_3(set, counters);
		return true;
	case GROUP_PHYSICAL:
		IFC_SET(phys_layer_cntrs, set, link_down_events, counters->link_downed);
		return true;
	/* The fabric keeps no counts by frame size or priority, nor of bad ICRCs. */
	case GROUP_EXTENDED:
	case GROUP_RFC_2863:
	case GROUP_RFC_2819:
	case GROUP_PRIORITY:
		return true;
	default:
		return mlx5_refuse(access->command, BAD_PARAMETER, "no PPCNT group %#x", group);
	}
}

const struct hca_register mlx5_counter_registers[] = {
	{ 0x5008, "PPCNT", IFC_SIZE(ppcnt_reg), read_ppcnt, NULL, OF_PORT },
	{ }
};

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
	{ COMMAND(ALLOC_Q_COUNTER, alloc_q_counter, alloc_counter_set), .shareable = true,
	  .creates = &mlx5_counter_set_type, .needs = CAP_FIELD(max_qp_cnt),
	  .log = mlx5_log_input },
	{ COMMAND(DEALLOC_Q_COUNTER, dealloc_q_counter, dealloc_counter_set),
	  .acts_on = &mlx5_counter_set_type },
	{ COMMAND(QUERY_Q_COUNTER, query_q_counter, query_counter_set) },
	{ COMMAND(QUERY_VPORT_COUNTER, query_vport_counter, query_vport_counter),
	  .needs = CAP_FIELD(vport_counters) },
	{ COMMAND(QUERY_CONG_STATISTICS, query_cong_statistics, query_congestion),
	  .needs = CAP_FIELD(cc_query_allowed) },
	{ }
};
