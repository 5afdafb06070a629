// SPDX-License-Identifier: GPL-2.0
/*
 * What a function may send and receive. The card has no such setting for a
 * function: the physical function's driver writes it into each QP's context.
 */
#include "io/report.h"
#include "sriov.h"

/* No driver can fill this entry of the engine's table, so what is sent from it is lost. */
#define NO_GID		(ROCE_MAX_GIDS - 1)

#define UPDATE_STRIPPING	BIT_ULL(33)

/* By their bits in the upper half of UPDATE_QP's mask for the path. */
static const struct field path_updates[32] = {
	[0] = PLACE(qpc, primary_pkey_index),
	[1] = PLACE(vport, force_mac),
	[2] = PLACE(qpc, primary_path_bits),
	[3] = PLACE(vport, force_vlan),
	[4] = PLACE(qpc, primary_tagged),
	[5] = PLACE(qpc, primary_vlan_index),
	[6] = PLACE(vport, hide_tag),
	[7] = PLACE(vport, tx_block_untagged),
	[8] = PLACE(vport, tx_block_priority),
	[9] = PLACE(vport, tx_block_tagged),
	[10] = PLACE(vport, rx_block_untagged),
	[11] = PLACE(vport, rx_block_priority),
	[12] = PLACE(vport, rx_block_tagged),
	[13] = PLACE(vport, force_priority),
	[14] = PLACE(vport, schedule),
	[15] = PLACE(qpc, primary_counter_index),
	[16] = PLACE(vport, force_rx_vlan),
	[18] = PLACE(vport, check_unicast_source),
	[19] = PLACE(vport, check_multicast_source),
	[22] = PLACE(vport, service_tag),
};

bool mlx4_take_updates(struct call *call, u8 *context)
{
	const u8 *given = AT(update_qp, call->in, transition);
	u64 context_mask = GET(update_qp, call->in, context_mask);
	u64 path_mask = GET(update_qp, call->in, path_mask);

	for (unsigned int i = 0; i < ARRAY_SIZE(path_updates); i++) {
		const struct field *field = &path_updates[i];

		if (!field->width || !(path_mask & BIT_ULL(32 + i)))
			continue;
		field_put(context, field, field_get(given, field));
		path_mask &= ~BIT_ULL(32 + i);
	}
	if (context_mask & UPDATE_STRIPPING)
		PUT(qpc, context, keep_vlan_tags, GET(qpc, given, keep_vlan_tags));
	return require_feature(call, "those updates",
			       path_mask || context_mask & ~UPDATE_STRIPPING ||
			       GET(update_qp, call->in, alternate_mask), false);
}

static struct mlx4 *hca_of(const struct mlx4_qp *qp)
{
	return qp->buffer.function->hca;
}

/* @blocks has a bit each for no tag, a tag with only a priority, and any other. */
static bool is_blocked(u64 blocks, bool tagged, u16 tag)
{
	return blocks & BIT(!tagged ? 0 : !(tag & VLAN_ID_MASK) ? 1 : 2);
}

static bool drop(const struct mlx4_qp *qp)
{
	qp->buffer.function->blocked_frames++;
	return false;
}

static bool forces_tag(const struct mlx4_qp *qp)
{
	return GET(vport, qp->context, force_vlan) && GET(qpc, qp->context, primary_tagged);
}

/* The blocks are for what software asks, and a connected QP's software asks for no tag. */
void mlx4_police_path(const struct mlx4_qp *qp, struct path *path)
{
	if (is_blocked(GET(vport, qp->context, tx_blocks), false, 0))
		path->sgid_index = NO_GID;
}

/* Such a packet is delivered by its QP number alone. The engine wants one of the port's GIDs. */
static void address_to_itself(const struct mlx4_qp *qp, struct path *path)
{
	const struct roce_gid *gids = hca_of(qp)->engine.ports[path->port - 1].gids;

	path->sgid_index = 0;
	while (path->sgid_index < NO_GID && !gids[path->sgid_index].version)
		path->sgid_index++;
	memcpy(path->dgid, gids[path->sgid_index].gid, GID_BYTES);
}

void mlx4_police_datagram(const struct mlx4_qp *qp, struct path *path)
{
	const struct mlx4 *hca = hca_of(qp);

	if (GET(vport, qp->context, force_gid))
		path->sgid_index = GET(qpc, qp->context, primary_gid_index);
	if (!is_ethernet(hca, path->port))
		return;

	if (path->force_loopback && hca->has_virtuals)
		address_to_itself(qp, path);
	if (is_blocked(GET(vport, qp->context, tx_blocks), path->roce.tagged, path->roce.tag)) {
		path->sgid_index = NO_GID;
		drop(qp);
	}
	if (forces_tag(qp)) {
		path->roce.tagged = true;
		path->roce.tag = qp->qp.attr.path.roce.tag;
	}
}

/* An Ethernet QP has its counter set without asking for it in a transition. */
static struct transport_counters *counters_of(const struct mlx4_qp *qp)
{
	return &hca_of(qp)->counter_sets[GET(qpc, qp->context, primary_counter_index)];
}

bool mlx4_police_sent_frame(const struct mlx4_qp *qp, struct frame *frame)
{
	const struct roce_link *own = &qp->qp.attr.path.roce;
	struct ethernet_headers headers;

	if (!hca_of(qp)->has_virtuals)
		return true;
	ethernet_parse(&headers, frame->data, frame->length);
	if ((GET(vport, qp->context, force_mac) && headers.source != own->smac) ||
	    is_blocked(GET(vport, qp->context, tx_blocks), headers.tagged, headers.tag))
		return drop(qp);

	counters_of(qp)->tx_unicast_packets++;
	counters_of(qp)->tx_unicast_bytes += frame->length;
	return !forces_tag(qp) || ethernet_insert_tag(frame, own->tag);
}

static bool takes_tag(const struct mlx4_qp *qp, bool tagged, u16 tag)
{
	if (is_blocked(GET(vport, qp->context, rx_blocks), tagged, tag) ||
	    (tagged && GET(vport, qp->context, force_rx_vlan) &&
	     (tag ^ qp->qp.attr.path.roce.tag) & VLAN_ID_MASK))
		return drop(qp);
	return true;
}

bool mlx4_police_received_frame(const struct mlx4_qp *qp, const struct mlx4_qp *sender,
				const struct frame_details *details)
{
	if (!hca_of(qp)->has_virtuals)
		return true;
	if (sender && GET(vport, qp->context, check_multicast_source) &&
	    GET(vport, qp->context, source_is_counter) && counters_of(sender) == counters_of(qp))
		return false;
	if (!takes_tag(qp, details->headers->tagged, details->headers->tag))
		return false;

	counters_of(qp)->rx_unicast_packets++;
	counters_of(qp)->rx_unicast_bytes += details->frame->length;
	return true;
}

bool mlx4_takes_packet(struct qp *qp, const struct packet *packet)
{
	return !packet->roce.version ||
	       takes_tag(container_of(qp, struct mlx4_qp, qp), packet->roce.tagged, packet->roce.tag);
}

void mlx4_hide_tag(const struct mlx4_qp *qp, u8 *cqe)
{
	if (!GET(vport, qp->context, hide_tag))
		return;
	PUT(cqe, cqe, tagged, 0);
	PUT(cqe, cqe, tag, 0);
}

/* What a function can leave behind in the ports' tables, beside GIDs. */
void mlx4_add_addresses(struct mlx4 *hca, struct json_object *status)
{
	struct json_object *addresses = json_object_new_object();
	unsigned int macs = 0, vlans = 0;

	for (unsigned int port = 0; port < hca->card->node->config.port_count; port++) {
		const struct ethernet_port *tables = &hca->ports[port].ethernet;

		for (unsigned int i = 0; i < ADDRESS_ENTRIES; i++) {
			macs += GET(mac_entry, tables->macs[i], valid);
			vlans += GET(vlan_entry, tables->vlans[i], valid);
		}
	}
	json_add_number(addresses, "macs", macs);
	json_add_number(addresses, "vlans", vlans);
	json_add_number(addresses, "steered_macs", mlx4_count_mac_groups(hca));
	json_object_object_add(status, "addresses", addresses);
}
