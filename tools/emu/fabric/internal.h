/* SPDX-License-Identifier: GPL-2.0 */
/* What the fabric's files share. */
#ifndef CXEMU_FABRIC_INTERNAL_H
#define CXEMU_FABRIC_INTERNAL_H

#include "engine/packet.h"
#include "fabric/bridge.h"
#include "fabric/fabric.h"

#define PORT_INFO_SIZE		64
#define VL_ARBITRATION_ENTRIES	8
#define DEFAULT_GID_PREFIX	0xfe80000000000000
#define DEFAULT_PKEY		0xffff
#define VENDOR_MELLANOX		0x0002c9

/* PortInfo's CapabilityMask and CapabilityMask2. */
enum {
	IS_SM			= BIT(1),
	CAN_TRAP		= BIT(3),
	CAN_MAP_SL		= BIT(6),
	IS_SM_DISABLED		= BIT(10),
	CAN_SYSTEM_GUID		= BIT(11),
	CAN_EXTENDED_SPEEDS	= BIT(14),
	CAN_MASK2		= BIT(15),
	CAN_CM			= BIT(16),
	CAN_DEVICE_MANAGEMENT	= BIT(19),
	CAN_NOTICE_MASK		= BIT(22),

	CAN2_WIDTH_2X		= BIT(4),
	CAN2_HDR		= BIT(5),
	CAN2_NDR		= BIT(10),
	CAN2_EXTENDED_SPEEDS2	= BIT(11),
	CAN2_XDR		= BIT(12),
};

/**
 * struct port_management - a port's state that only the fabric sees
 * @port: whose it is
 * @station: its place on the Ethernet switch, while that link is up
 * @managed: a subnet manager has configured the port, so traps have a reader
 * @disabled: a manager has turned the link off
 * @check_inbound: a switch port checks the P_Keys that enter by it
 * @check_outbound: and those that leave by it
 * @default_capabilities: the mask before any driver changed it
 * @mkey: the key that subnet management must present, if not 0
 * @mkey_protection: 1 hides the key from reads without it; 2 and 3 refuse them
 * @mkey_violations: requests refused for their key
 * @settings: the PortInfo fields that are only stored, at their places
 * @sl_to_vl: a nibble for each service level
 * @vl_arbitration: the low and the high priority table
 * @fdr10_enabled: as Mellanox's extended port info last set it
 */
struct port_management {
	struct port *port;
	struct station station;
	bool managed;
	bool disabled;
	bool check_inbound;
	bool check_outbound;
	u32 default_capabilities;
	u64 mkey;
	u8 mkey_protection;
	u16 mkey_violations;
	u8 settings[PORT_INFO_SIZE];
	u8 sl_to_vl[8];
	u8 vl_arbitration[2][2 * VL_ARBITRATION_ENTRIES];
	bool fdr10_enabled;
};

static inline bool node_is_switch(const struct node *node)
{
	return !node->card;
}

/* As NodeInfo and notices number them. */
static inline u8 node_type(const struct node *node)
{
	return node_is_switch(node) ? 2 : 1;
}

/* The port that holds the LID and M_Key for @port: on a switch, port 0. */
static inline struct port *end_port(struct port *port)
{
	return node_is_switch(port->node) ? &port->node->ports[0] : port;
}

/* What forwarding needs of a frame, without the cost of parsing all of it. */
static inline u8 frame_vl(const struct frame *frame)
{
	return frame->data[0] >> 4;
}

static inline u16 frame_dlid(const struct frame *frame)
{
	return get_be16(frame->data + 2);
}

static inline bool frame_has_grh(const struct frame *frame)
{
	return frame->data[1] & 1;
}

static inline size_t frame_bth_offset(const struct frame *frame)
{
	return LRH_BYTES + (frame_has_grh(frame) ? GRH_BYTES : 0);
}

static inline u16 frame_pkey(const struct frame *frame)
{
	return get_be16(frame->data + frame_bth_offset(frame) + 2);
}

static inline u32 frame_qpn(const struct frame *frame)
{
	return get_be32(frame->data + frame_bth_offset(frame) + 4) & bits_max(24);
}

static inline void traffic_count(struct port_traffic *traffic, bool multicast, size_t bytes)
{
	if (multicast) {
		traffic->multicast_packets++;
		traffic->multicast_bytes += bytes;
	} else {
		traffic->unicast_packets++;
		traffic->unicast_bytes += bytes;
	}
}

/* port.c */
void port_init(struct port *port, struct node *node, unsigned int number);
void port_announce(struct port *port, enum port_change change, unsigned int block);
void port_set_state(struct port *port, enum port_state state);
/* Takes the link down, and lets it come up again. */
void port_retrain(struct port *port);
/* Adds the capability bits without which PortInfo cannot show @speed and @width. */
void port_allow(struct port *port, enum port_speed speed, enum port_width width);

/* link.c */
void links_start(void);
void links_stop(void);
/* Sends by the cable, whatever the destination. Takes @frame. */
void link_transmit(struct port *port, struct frame *frame);
/* Queues @frame for @port's own node, as if it had arrived there. */
void link_deliver(struct port *port, struct frame *frame);
void link_count(struct port_traffic *traffic, const struct frame *frame);

/* virtual_port.c. The third and the fourth take @frame, and a port that shares its cable. */
void virtual_port_attach(struct port *port, struct port *physical);
/* Takes on the physical port's attributes, and the state that follows from them. */
void virtual_port_update(struct port *port);
void shared_port_send(struct port *port, struct frame *frame);
void shared_port_receive(struct port *physical, struct frame *frame);

/* ethernet_wire.c. The first picks the link's mode, and is false if the two ends share none. */
bool ethernet_link_train(struct port *port);
bool ethernet_wire_passes(struct port *port, unsigned int priority);

/* ethernet_link.c */
void ethernet_link_set(struct port *port, bool up);
void ethernet_link_pad(struct frame *frame);
void ethernet_link_count(struct port_traffic *traffic, const struct frame *frame);
/* Takes @frame. */
void ethernet_link_send(struct port *port, struct frame *frame);

/* capture.c */
void capture_frame(const struct frame *frame);
void capture_ethernet(const struct frame *frame);

/* switch.c */
bool fabric_waits_for_sm(void);
/* Cables @port to a free port of the switch, if there is one. */
void switch_connect(struct port *port);
void switch_disconnect(struct port *port);
/* Does for a port whose link came up what a subnet manager would. */
void switch_configure(struct port *port);
void switch_link_changed(void);
/* Takes @frame, which came in by @port. */
void switch_forward(struct port *port, struct frame *frame);

#endif
