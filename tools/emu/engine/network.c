// SPDX-License-Identifier: GPL-2.0
/* What both links share: sending, and the header checks of section 9.6 of the specification. */
#include "network.h"

#include "core/card.h"
#include "ipoib.h"
#include "link_layer.h"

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
	case QP_DCI:
	case QP_DCT:
		return BTH_DC;
	default:
		return BTH_UD;
	}
}

static const struct link_ops *link_of(const struct engine_port *port)
{
	return port->port->link_layer == LINK_ETHERNET ? &roce_link_ops : &infiniband_link_ops;
}

struct outgoing network_begin(struct qp *qp, const struct path *path, struct packet *packet)
{
	struct outgoing outgoing = { .frame = frame_new(), .length = packet->payload_length };
	struct engine_port *port = qp_port(qp);

	packet->service = service_of(qp);
	packet->connection = qp->transport->connection;
	if (!qp_is_datagram(qp) && qp->attr.type != QP_DCI) {
		packet->dest_qpn = qp->attr.dest_qpn;
		packet->migrated = qp->attr.migration == PATH_MIGRATED;
	}
	packet->has_grh = path->has_grh;
	packet->grh.traffic_class = path->traffic_class;
	packet->grh.flow_label = path->flow_label;
	packet->grh.hop_limit = path->hop_limit;
	memcpy(packet->grh.dgid, path->dgid, GID_BYTES);

	if (port)
		outgoing.payload = link_of(port)->write_headers(port, qp, path, packet,
								outgoing.frame->data);
	outgoing.unroutable = !outgoing.payload;
	if (outgoing.unroutable)
		outgoing.payload = outgoing.frame->data;
	outgoing.multicast = packet->multicast;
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

	if (qp->attr.type == QP_SMI || qp->attr.ignores_pkey)
		return 0;
	if (port->link_layer == LINK_ETHERNET)
		return pkeys_match(PKEY_DEFAULT, arrival->packet.pkey) ? 0 : -1;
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
	const struct engine_port *port = arrival->port;

	return port->port->number == path->port &&
	       link_of(port)->is_from_peer(port, path, &arrival->packet);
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

/* A DCT takes anybody's requests, and a DCI the responses of its connection. */
static bool suits_dc(const struct qp *qp, const struct packet *packet)
{
	if (qp->attr.type == QP_DCT)
		return packet->traits & PKT_DCETH;
	return packet->traits & PKT_RESPONSE &&
	       packet->connection.number == qp->transport->connection.number;
}

static bool is_listening(struct qp *qp, const struct arrival *arrival)
{
	const struct packet *packet = &arrival->packet;

	if (!qp_is_receiving(qp))
		return false;
	if (qp->attr.type == QP_ETHERNET || packet->service != service_of(qp))
		return false;
	if ((packet->lrh.vl == VL_MANAGEMENT) != (qp->attr.type == QP_SMI))
		return false;
	if (qp->engine->ops->takes_packet && !qp->engine->ops->takes_packet(qp, packet))
		return false;
	if (qp_is_datagram(qp))
		return packet->traits && qp_port(qp) == arrival->port;
	if (qp_is_dc(qp))
		return suits_dc(qp, packet) && qp_port(qp) == arrival->port;
	return follow_peer(qp, arrival);
}

static void deliver(struct qp *qp, void *data)
{
	const struct arrival *arrival = data;
	const struct packet *packet = &arrival->packet;
	size_t bytes = arrival->frame->length - link_of(arrival->port)->uncounted_bytes;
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

	if (packet->multicast) {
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
	else if (qp->attr.type == QP_DCT)
		dc_receive(qp, packet);
	else
		responder_receive(qp, packet);
}

static void deliver_unicast(struct arrival *arrival)
{
	const struct packet *packet = &arrival->packet;
	struct engine_port *port = arrival->port;
	struct qp *qp;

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

/*
 * @sender is the local QP whose multicast this is, or QPN_MULTICAST.
 * False if the frame is none of the transport's business.
 */
static bool arrive(struct engine_port *port, const struct frame *frame, uint32_t sender)
{
	struct arrival arrival = { .port = port, .frame = frame };
	struct packet *packet = &arrival.packet;
	const struct link_ops *link = link_of(port);

	if (!link->parse(port, frame, packet) || !link->is_for_port(port, frame, packet))
		return false;
	if (!packet->multicast)
		deliver_unicast(&arrival);
	else if (packet->has_grh && packet->service == BTH_UD && packet->dest_qpn == QPN_MULTICAST)
		mcast_deliver(port->engine, packet->grh.dgid, sender, deliver, &arrival);
	return true;
}

void network_receive(struct port *port, const struct frame *frame)
{
	struct engine_port *receiver = port->receiver;

	if (!arrive(receiver, frame, QPN_MULTICAST) && port->link_layer == LINK_ETHERNET)
		frame_receive(receiver, frame);
}

static void transmit(struct qp *qp, struct frame *frame, bool multicast, const struct path *raw)
{
	struct engine_port *port = qp_port(qp);
	size_t bytes = frame->length - link_of(port)->uncounted_bytes;

	if (multicast) {
		qp_count(qp, tx_multicast_packets);
		qp_count_by(qp, tx_multicast_bytes, bytes);
		/* A switch never sends a multicast back by the port that it came from. */
		if (port->port->state == PORT_ACTIVE)
			arrive(port, frame, qp->qpn);
	} else {
		qp_count(qp, tx_unicast_packets);
		qp_count_by(qp, tx_unicast_bytes, bytes);
	}
	link_of(port)->send(port, frame, raw);
}

void network_send(struct qp *qp, struct outgoing *outgoing)
{
	struct frame *frame = outgoing->frame;

	if (outgoing->unroutable) {
		network_abandon(outgoing);
		return;
	}
	frame->length = link_of(qp_port(qp))->finish(frame->data,
						     outgoing->payload + outgoing->length);
	transmit(qp, frame, outgoing->multicast, NULL);
}

enum wc_status network_send_from(struct qp *qp, const struct path *path, struct packet *packet,
				 const struct send_wr *wr, uint32_t offset)
{
	struct outgoing outgoing = network_begin(qp, path, packet);
	enum wc_status status = memory_gather(qp, wr, offset, outgoing.payload, outgoing.length);

	if (status) {
		network_abandon(&outgoing);
		return status;
	}
	if (wr->ip_checksum || wr->transport_checksum)
		ipoib_fill_checksums(outgoing.payload, outgoing.length, wr->ip_checksum,
				     wr->transport_checksum);
	network_send(qp, &outgoing);
	return WC_SUCCESS;
}

static enum wc_status build_raw(struct qp *qp, const struct send_wr *wr, uint32_t length,
				struct frame *frame, struct packet *packet)
{
	enum wc_status status = memory_gather(qp, wr, 0, frame->data, length);
	const struct engine_port *port = qp_port(qp);

	if (status)
		return status;
	if (!port)
		return WC_LOCAL_QP_OPERATION_ERROR;
	frame->length = link_of(port)->finish(frame->data, frame->data + length);
	if (link_of(port)->parse(port, frame, packet) && packet->traits & PKT_DETH)
		return WC_SUCCESS;
	card_violation(qp->engine->card,
		       "QP %#x: software's headers are not those of a %u-byte datagram",
		       qp->qpn, length);
	return WC_LOCAL_QP_OPERATION_ERROR;
}

enum wc_status network_send_raw(struct qp *qp, const struct send_wr *wr, uint32_t length)
{
	struct frame *frame = frame_new();
	struct packet packet;
	enum wc_status status = build_raw(qp, wr, length, frame, &packet);

	if (status)
		frame_free(frame);
	else
		transmit(qp, frame, packet.multicast, &wr->path);
	return status;
}
