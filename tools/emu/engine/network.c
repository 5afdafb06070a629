// SPDX-License-Identifier: GPL-2.0
/* The InfiniBand network layer, and the header checks of section 9.6 of its specification. */
#include "network.h"

#include "card.h"

#define PKEY_DEFAULT	0xffff
/* The GUID at which any port's QP1 takes requests for the subnet administrator. */
#define SA_GUID		0x0200000000000002ULL

/* A packet on its way to the QPs of one port. */
struct arrival {
	struct engine_port *port;
	const struct frame *frame;
	struct packet packet;
};

static enum bth_service service_of(const struct qp *qp)
{
	switch (qp->attr.type) {
	case QP_RC:
		return BTH_RC;
	case QP_UC:
		return BTH_UC;
	case QP_XRC:
		return BTH_XRC;
	default:
		return BTH_UD;
	}
}

/* An index past the table gives the invalid P_Key, which nobody accepts. */
static uint16_t pkey_at(const struct port *port, unsigned int index)
{
	return index < port->pkey_count ? port->pkeys[index] : 0;
}

static uint16_t source_lid(const struct port *port, const struct path *path)
{
	return port->lid | (path->source_path_bits & (BIT(port->lmc) - 1));
}

static uint16_t destination_lid(const struct port *port, const struct path *path)
{
	return path->force_loopback ? port->lid : path->dlid;
}

static void address(const struct qp *qp, const struct port *port, const struct path *path,
		    struct packet *packet)
{
	packet->lrh.vl = port_vl(port, path->sl);
	packet->lrh.sl = path->sl;
	packet->lrh.dlid = destination_lid(port, path);
	packet->lrh.slid = source_lid(port, path);
	packet->pkey = pkey_at(port, qp->attr.path.pkey_index);

	if (qp->attr.type == QP_SMI) {
		packet->lrh.vl = VL_MANAGEMENT;
		packet->pkey = PKEY_DEFAULT;
		if (path->dlid == LID_PERMISSIVE)
			packet->lrh.slid = LID_PERMISSIVE;
	} else if (path->has_grh) {
		packet->has_grh = true;
		packet->grh.traffic_class = path->traffic_class;
		packet->grh.flow_label = path->flow_label;
		packet->grh.hop_limit = path->hop_limit;
		port_get_gid(port, path->sgid_index, packet->grh.sgid);
		memcpy(packet->grh.dgid, path->dgid, GID_BYTES);
	}
}

struct outgoing network_begin(struct qp *qp, const struct path *path, struct packet *packet)
{
	struct outgoing outgoing = { .frame = frame_new(), .length = packet->payload_length };
	struct engine_port *port = qp_port(qp);

	packet->service = service_of(qp);
	if (!qp_is_datagram(qp)) {
		packet->dest_qpn = qp->attr.dest_qpn;
		packet->migrated = qp->attr.migration == PATH_MIGRATED;
	}
	if (port)
		address(qp, port->port, path, packet);
	outgoing.payload = packet_write_headers(packet, outgoing.frame->data);
	return outgoing;
}

void network_abandon(struct outgoing *outgoing)
{
	frame_free(outgoing->frame);
}

static bool pkeys_match(uint16_t a, uint16_t b)
{
	uint16_t partition = a & ~PKEY_FULL_MEMBER;

	return partition && partition == (b & ~PKEY_FULL_MEMBER) && (a | b) & PKEY_FULL_MEMBER;
}

/* The index by which @qp is a member of the packet's partition, or -1. */
static int admitting_pkey(const struct qp *qp, const struct arrival *arrival)
{
	const struct port *port = arrival->port->port;
	uint16_t index = qp->attr.path.pkey_index;

	if (qp->attr.type == QP_SMI)
		return 0;
	if (qp->attr.type == QP_GSI)
		return port_find_pkey(port, arrival->packet.pkey);
	return pkeys_match(pkey_at(port, index), arrival->packet.pkey) ? index : -1;
}

static bool qkey_admits(const struct qp *qp, const struct packet *packet)
{
	if (qp->attr.type == QP_GSI)
		return packet->qkey == QKEY_GSI;
	return qp->attr.type != QP_UD || packet->qkey == qp->attr.qkey;
}

static bool came_along(const struct path *path, const struct arrival *arrival)
{
	const struct port *port = arrival->port->port;

	return port->number == path->port &&
	       arrival->packet.lrh.slid == destination_lid(port, path);
}

/* Automatic path migration, section 17.2.8.  False if the packet is off the QP's path. */
static bool follow_peer(struct qp *qp, const struct arrival *arrival)
{
	if (qp->attr.migration == PATH_ARMED && arrival->packet.migrated) {
		if (!came_along(&qp->attr.alternate, arrival)) {
			qp->engine->ops->qp_event(qp, EVENT_MIGRATION_FAILED);
			return false;
		}
		qp_migrate(qp);
	}
	if (!came_along(&qp->attr.path, arrival))
		return false;
	if (qp->attr.migration == PATH_REARM && !arrival->packet.migrated)
		qp->attr.migration = PATH_ARMED;
	return true;
}

static bool is_listening(struct qp *qp, const struct arrival *arrival)
{
	const struct packet *packet = &arrival->packet;

	if (qp->state < QP_RTR || qp->state == QP_ERROR || qp->transport->doomed)
		return false;
	if (packet->service != service_of(qp))
		return false;
	if ((packet->lrh.vl == VL_MANAGEMENT) != (qp->attr.type == QP_SMI))
		return false;
	if (qp_is_datagram(qp))
		return packet->traits && qp_port(qp) == arrival->port;
	return follow_peer(qp, arrival);
}

static void deliver(struct qp *qp, void *data)
{
	const struct arrival *arrival = data;
	const struct packet *packet = &arrival->packet;
	size_t bytes = arrival->frame->length - VCRC_BYTES;
	int pkey_index;

	if (!is_listening(qp, arrival))
		return;
	pkey_index = admitting_pkey(qp, arrival);
	if (pkey_index < 0) {
		port_bad_pkey(arrival->port->port, arrival->frame);
		return;
	}
	if (!qkey_admits(qp, packet)) {
		port_bad_qkey(arrival->port->port, arrival->frame);
		return;
	}

	if (lid_is_multicast(packet->lrh.dlid)) {
		qp_count(qp, rx_multicast_packets);
		qp_count_by(qp, rx_multicast_bytes, bytes);
	} else {
		qp_count(qp, rx_unicast_packets);
		qp_count_by(qp, rx_unicast_bytes, bytes);
	}

	if (qp_is_datagram(qp))
		datagram_receive(qp, packet, pkey_index);
	else if (packet->traits & PKT_RESPONSE)
		acknowledge_receive(qp, packet);
	else
		responder_receive(qp, packet);
}

static bool is_for_port(const struct engine_port *port, const struct packet *packet)
{
	if (!packet->has_grh)
		return !port->engine->grh_required;
	if (packet->dest_qpn == 1 && get_be64(packet->grh.dgid + 8) == SA_GUID)
		return true;
	return port_find_gid(port->port, packet->grh.dgid) >= 0;
}

static void deliver_unicast(struct arrival *arrival)
{
	const struct packet *packet = &arrival->packet;
	struct engine_port *port = arrival->port;
	struct qp *qp;

	if (!is_for_port(port, packet))
		return;
	if (packet->dest_qpn < ARRAY_SIZE(port->special)) {
		qp = port->special[packet->dest_qpn];
	} else {
		qp = qp_find(port->engine, packet->dest_qpn);
		if (qp && qp->transport->special)
			return;
	}
	if (qp)
		deliver(qp, arrival);
}

/* @sender is the local QP whose multicast this is, or QPN_MULTICAST. */
static void arrive(struct engine_port *port, const struct frame *frame, uint32_t sender)
{
	struct arrival arrival = { .port = port, .frame = frame };
	struct packet *packet = &arrival.packet;

	if (!packet_parse(packet, frame->data, frame->length))
		return;
	if (!lid_is_multicast(packet->lrh.dlid))
		deliver_unicast(&arrival);
	else if (packet->has_grh && packet->service == BTH_UD && packet->dest_qpn == QPN_MULTICAST)
		mcast_deliver(port->engine, packet->grh.dgid, sender, deliver, &arrival);
}

void network_receive(struct port *port, const struct frame *frame)
{
	if (port->link_layer == LINK_INFINIBAND)
		arrive(port->receiver, frame, QPN_MULTICAST);
}

static void transmit(struct qp *qp, struct frame *frame)
{
	struct engine_port *port = qp_port(qp);
	size_t bytes = frame->length - VCRC_BYTES;
	struct lrh lrh;

	if (!port || port->port->link_layer != LINK_INFINIBAND) {
		frame_free(frame);
		return;
	}

	packet_parse_lrh(&lrh, frame->data, frame->length);
	if (lid_is_multicast(lrh.dlid)) {
		qp_count(qp, tx_multicast_packets);
		qp_count_by(qp, tx_multicast_bytes, bytes);
		/* A switch never sends a multicast back by the port that it came from. */
		if (port->port->state == PORT_ACTIVE)
			arrive(port, frame, qp->qpn);
	} else {
		qp_count(qp, tx_unicast_packets);
		qp_count_by(qp, tx_unicast_bytes, bytes);
	}
	port_send(port->port, frame);
}

void network_send(struct qp *qp, struct outgoing *outgoing)
{
	struct frame *frame = outgoing->frame;

	frame->length = packet_finish(frame->data, outgoing->payload + outgoing->length);
	transmit(qp, frame);
}

enum wc_status network_send_from(struct qp *qp, const struct path *path, struct packet *packet,
				 const struct send_wr *wr, uint32_t offset)
{
	struct outgoing outgoing = network_begin(qp, path, packet);
	enum wc_status status = memory_gather(qp, wr, offset, outgoing.payload, outgoing.length);

	if (status)
		network_abandon(&outgoing);
	else
		network_send(qp, &outgoing);
	return status;
}

static enum wc_status build_raw(struct qp *qp, const struct send_wr *wr, uint32_t length,
				struct frame *frame)
{
	enum wc_status status = memory_gather(qp, wr, 0, frame->data, length);
	struct packet packet;

	if (status)
		return status;
	frame->length = packet_finish(frame->data, frame->data + length);
	if (packet_parse(&packet, frame->data, frame->length) && packet.traits & PKT_DETH)
		return WC_SUCCESS;
	card_violation(qp->engine->card,
		       "QP %#x: software's headers are not those of a %u-byte datagram",
		       qp->qpn, length);
	return WC_LOCAL_QP_OPERATION_ERROR;
}

enum wc_status network_send_raw(struct qp *qp, const struct send_wr *wr, uint32_t length)
{
	struct frame *frame = frame_new();
	enum wc_status status = build_raw(qp, wr, length, frame);

	if (status)
		frame_free(frame);
	else
		transmit(qp, frame);
	return status;
}
