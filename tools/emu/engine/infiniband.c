// SPDX-License-Identifier: GPL-2.0
/* Addressing on an InfiniBand port: LIDs, virtual lanes and the optional GRH. */
#include "link_layer.h"

/* The GUID at which any port's QP1 takes requests for the subnet administrator. */
#define SA_GUID 0x0200000000000002ULL

static uint16_t destination_lid(const struct port *port, const struct path *path)
{
	return path->force_loopback ? port->lid : path->dlid;
}

static uint8_t *write_headers(const struct engine_port *from, const struct qp *qp,
			      const struct path *path, struct packet *packet, uint8_t *bytes)
{
	const struct port *port = from->port;

	packet->lrh.vl = port_vl(port, path->sl);
	packet->lrh.sl = path->sl;
	packet->lrh.dlid = destination_lid(port, path);
	packet->lrh.slid = port->lid | (path->source_path_bits & (BIT(port->lmc) - 1));
	packet->multicast = lid_is_multicast(packet->lrh.dlid);
	packet->pkey = pkey_at(port, qp->attr.path.pkey_index);

	if (qp->attr.type == QP_SMI) {
		packet->lrh.vl = VL_MANAGEMENT;
		packet->pkey = PKEY_DEFAULT;
		packet->has_grh = false;
		if (path->dlid == LID_PERMISSIVE)
			packet->lrh.slid = LID_PERMISSIVE;
	}
	if (packet->has_grh && !port_get_gid(port, path->sgid_index, packet->grh.sgid))
		return NULL;
	return packet_write_headers(packet, bytes);
}

/* The port knows its own LIDs. Forced loopback works before it has one. */
static void send_packet(struct engine_port *port, struct frame *frame, const struct path *raw)
{
	bool to_itself = raw ? raw->force_loopback : !port->port->lid && !get_be16(frame->data + 2);

	if (to_itself)
		port_loop_back(port->port, frame);
	else
		port_send(port->port, frame);
}

static bool parse(const struct engine_port *port, const struct frame *frame, struct packet *packet)
{
	return packet_parse(packet, frame->data, frame->length);
}

/* The fabric has checked the LID. */
static bool is_for_port(const struct engine_port *port, const struct frame *frame,
			const struct packet *packet)
{
	if (!packet->has_grh)
		return !port->engine->grh_required;
	if (packet->dest_qpn == 1 && get_be64(packet->grh.dgid + 8) == SA_GUID)
		return true;
	return packet->multicast || port_find_gid(port->port, packet->grh.dgid) >= 0;
}

static bool is_from_peer(const struct engine_port *port, const struct path *path,
			 const struct packet *packet)
{
	return packet->lrh.slid == destination_lid(port->port, path);
}

const struct link_ops infiniband_link_ops = {
	.uncounted_bytes = VCRC_BYTES,
	.write_headers = write_headers,
	.finish = packet_finish,
	.send = send_packet,
	.parse = parse,
	.is_for_port = is_for_port,
	.is_from_peer = is_from_peer,
};
