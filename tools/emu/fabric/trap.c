// SPDX-License-Identifier: GPL-2.0
/* The notices that a port sends its subnet manager unasked. */

#include "fabric/mad.h"

#define ATTRIBUTE_NOTICE	0x0002
#define NOTICE_DETAILS		10
#define NOTICE_GENERIC		0x80

enum notice_type { NOTICE_URGENT = 1, NOTICE_SECURITY = 2, NOTICE_INFORMATION = 4 };

enum trap_number {
	TRAP_LINK_CHANGED = 128,
	TRAP_LOCAL_CHANGE = 144,
	TRAP_BAD_PKEY = 257,
	TRAP_BAD_QKEY = 258,
};

struct details {
	u8 bytes[SMP_DATA_SIZE - NOTICE_DETAILS];
};

static void route_trap(struct port *port, const u8 *mad)
{
	struct packet headers = {
		.lrh = { VL_MANAGEMENT, port->sm_sl, .dlid = port->sm_lid, .slid = port->lid },
		.pkey = DEFAULT_PKEY,
	};

	if (node_is_switch(port->node)) {
		switch_send(mad_frame(&headers, mad));
	} else if (port->node->config.driver_sends_traps) {
		headers.lrh.dlid = port->lid;
		headers.lrh.slid = 0;
		link_deliver(port, mad_frame(&headers, mad));
	} else {
		port_send(port, mad_frame(&headers, mad));
	}
}

static void send_trap(struct port *port, enum notice_type type, enum trap_number number,
		      const struct details *details)
{
	static u32 transaction;
	u8 mad[MAD_SIZE] = { 1, CLASS_SUBNET, 1, METHOD_TRAP };
	u8 *notice = mad + MAD_DATA;

	if (!port->management->managed || !port->sm_lid || port->state == PORT_DOWN ||
	    port->link_layer != LINK_INFINIBAND)
		return;

	put_be64(mad + MAD_TRANSACTION, ++transaction);
	put_be16(mad + MAD_ATTRIBUTE, ATTRIBUTE_NOTICE);
	put_be64(mad + SMP_MKEY, port->management->mkey);
	put_be32(notice, node_type(port->node));
	notice[0] = NOTICE_GENERIC | type;
	put_be16(notice + 4, number);
	put_be16(notice + 6, port->lid);
	memcpy(notice + NOTICE_DETAILS, details, sizeof(*details));
	route_trap(port, mad);
}

void trap_link_changed(struct port *port)
{
	struct details details = {};

	put_be16(details.bytes, port->lid);
	send_trap(port, NOTICE_URGENT, TRAP_LINK_CHANGED, &details);
}

void trap_local_change(struct port *port, bool description)
{
	struct details details = {};

	put_be16(details.bytes + 2, port->lid);
	details.bytes[5] = description;		/* OtherLocalChanges */
	put_be32(details.bytes + 6, port->capabilities);
	put_be16(details.bytes + 10, description);
	put_be16(details.bytes + 12, port->capabilities2);
	send_trap(port, NOTICE_INFORMATION, TRAP_LOCAL_CHANGE, &details);
}

static void trap_bad_key(struct port *port, const struct frame *frame, enum trap_number number)
{
	struct details details = {};
	struct packet packet;

	if (!(port->capabilities & CAN_TRAP) || !packet_parse(&packet, frame->data, frame->length))
		return;

	put_be16(details.bytes + 2, packet.lrh.slid);
	put_be16(details.bytes + 4, packet.lrh.dlid);
	put_be32(details.bytes + 6, number == TRAP_BAD_PKEY ? packet.pkey : packet.qkey);
	put_be32(details.bytes + 10,
		 (u32)packet.lrh.sl << 28 | (packet.traits & PKT_DETH ? packet.source_qpn : 0));
	put_be32(details.bytes + 14, packet.dest_qpn);
	if (packet.has_grh) {
		memcpy(details.bytes + 18, packet.grh.sgid, GID_BYTES);
		memcpy(details.bytes + 18 + GID_BYTES, packet.grh.dgid, GID_BYTES);
	}
	send_trap(port, NOTICE_SECURITY, number, &details);
}

void port_bad_pkey(struct port *port, const struct frame *frame)
{
	count_violation(&port->pkey_violations);
	trap_bad_key(port, frame, TRAP_BAD_PKEY);
}

void port_bad_qkey(struct port *port, const struct frame *frame)
{
	count_violation(&port->qkey_violations);
	trap_bad_key(port, frame, TRAP_BAD_QKEY);
}
