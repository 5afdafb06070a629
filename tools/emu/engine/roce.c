// SPDX-License-Identifier: GPL-2.0
/* Addressing on an Ethernet port: MACs, and the GID table that the driver wrote. */
#include "ethernet/ethernet.h"
#include "link_layer.h"
#include "roce_packet.h"

#define UDP_DYNAMIC_PORTS 0xc000

static uint8_t *write_headers(const struct engine_port *port, const struct qp *qp,
			      const struct path *path, struct packet *packet, uint8_t *bytes)
{
	const struct roce_gid *source = &port->gids[path->sgid_index];
	uint16_t udp_port = port->engine->roce_udp_port;
	struct roce_link *link = &packet->roce;

	*link = path->roce;
	link->version = link->version ?: source->version;
	if (!source->version || (link->version == ROCE_V2 && !udp_port))
		return NULL;
	if (path->force_loopback)
		link->dmac = link->smac;
	if (!link->udp_source_port)
		link->udp_source_port = UDP_DYNAMIC_PORTS | (qp->qpn ^ packet->dest_qpn);

	memcpy(packet->grh.sgid, source->gid, GID_BYTES);
	packet->ipv4 = link->version == ROCE_V2 && gid_is_ipv4(source->gid);
	packet->multicast = mac_is_multicast(link->dmac);
	packet->pkey = PKEY_DEFAULT;
	return roce_write_headers(packet, bytes, udp_port);
}

/* No switch sends a frame back, so the card must. It does not read headers that software built. */
static void send_or_loop_back(struct engine_port *port, struct frame *frame, const struct path *raw)
{
	uint64_t dmac = raw ? raw->roce.dmac : get_mac(frame->data);
	bool to_itself = raw ? raw->force_loopback : dmac == get_mac(frame->data + ETH_ALEN);

	if (to_itself || port->engine->ops->loops_back(port->engine, port->port, dmac))
		port_loop_back(port->port, frame);
	else
		port_send(port->port, frame);
}

static bool parse(const struct engine_port *port, const struct frame *frame, struct packet *packet)
{
	return roce_parse(packet, frame->data, frame->length, port->engine->roce_udp_port);
}

static bool has_gid(const struct engine_port *port, const struct packet *packet)
{
	for (const struct roce_gid *entry = port->gids; entry < port->gids + ROCE_MAX_GIDS; entry++)
		if (entry->version == packet->roce.version &&
		    !memcmp(entry->gid, packet->grh.dgid, GID_BYTES))
			return true;
	return false;
}

static bool is_for_port(const struct engine_port *port, const struct frame *frame,
			const struct packet *packet)
{
	const struct engine_ops *ops = port->engine->ops;
	struct ethernet_headers headers;

	if (!packet->multicast && !has_gid(port, packet))
		return false;
	ethernet_parse(&headers, frame->data, frame->length);
	return ops->admits_roce && ops->admits_roce(port->engine, port->port, &headers);
}

static bool is_from_peer(const struct engine_port *port, const struct path *path,
			 const struct packet *packet)
{
	return !memcmp(packet->grh.sgid, path->dgid, GID_BYTES);
}

const struct link_ops roce_link_ops = {
	.write_headers = write_headers,
	.finish = roce_finish,
	.send = send_or_loop_back,
	.parse = parse,
	.is_for_port = is_for_port,
	.is_from_peer = is_from_peer,
};
