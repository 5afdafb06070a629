// SPDX-License-Identifier: GPL-2.0
/* An Ethernet port's end of its link to the switch. */

#include "ethernet/ethernet.h"
#include "fabric/internal.h"
#include "fault/fault.h"

void ethernet_link_count(struct port_traffic *traffic, const struct frame *frame)
{
	u64 destination = get_mac(frame->data);

	if (destination != MAC_BROADCAST) {
		traffic_count(traffic, mac_is_multicast(destination), frame->length);
	} else {
		traffic->broadcast_packets++;
		traffic->broadcast_bytes += frame->length;
	}
}

static unsigned int priority_of(const struct port *port, const struct frame *frame)
{
	const u8 *dscp_priority = port->ethernet.set.dscp_priority;
	struct ethernet_headers headers;

	if (dscp_priority && ethernet_parse(&headers, frame->data, frame->length) && headers.ip_version)
		return dscp_priority[headers.traffic_class >> 2];
	if (get_be16(frame->data + 2 * ETH_ALEN) != ETH_P_8021Q)
		return UNTAGGED;
	return get_be16(frame->data + ETH_HLEN) >> VLAN_PRIORITY_SHIFT;
}

static void count_priority(struct ethernet_traffic *traffic, unsigned int priority,
			   const struct frame *frame)
{
	traffic->packets[priority]++;
	traffic->bytes[priority] += frame->length + ETH_FCS_LEN;
}

static void count_size(struct ethernet_counters *counters, const struct frame *frame)
{
	static const u16 longest[FRAME_SIZES - 1] = { 64, 127, 255, 511, 1023, 1518, 2047, 4095, 8191 };
	unsigned int range = 0;

	while (range < ARRAY_SIZE(longest) && frame->length + ETH_FCS_LEN > longest[range])
		range++;
	counters->sizes[range]++;
}

static void arrive(struct station *station, const struct frame *frame)
{
	struct port *port = container_of(station, struct port_management, station)->port;
	unsigned int priority = priority_of(port, frame);

	if (frame->length > port->longest_frame) {
		port->counters.received_too_long++;
		return;
	}
	if (!ethernet_wire_passes(port, priority % PRIORITIES))
		return;

	ethernet_link_count(&port->counters.received, frame);
	count_priority(&port->ethernet.counters.received, priority, frame);
	count_size(&port->ethernet.counters, frame);
	if (port->virtuals)
		shared_port_receive(port, frame_copy(frame));
	else
		link_deliver(port, frame_copy(frame));
}

void ethernet_link_set(struct port *port, bool up)
{
	struct station *station = &port->management->station;

	station->receive = arrive;
	if (up)
		bridge_attach(station);
	else
		bridge_detach(station);
}

void ethernet_link_pad(struct frame *frame)
{
	if (frame->length < ETH_ZLEN) {
		memset(frame->data + frame->length, 0, ETH_ZLEN - frame->length);
		frame->length = ETH_ZLEN;
	}
}

void ethernet_link_send(struct port *port, struct frame *frame)
{
	if (port->state != PORT_ACTIVE || frame->length < ETH_HLEN ||
	    frame->length > port->longest_frame) {
		port->counters.send_discards++;
	} else {
		ethernet_link_pad(frame);
		ethernet_link_count(&port->counters.sent, frame);
		count_priority(&port->ethernet.counters.sent, priority_of(port, frame), frame);
		capture_ethernet(frame);
		if (!fault_drops_packet(port->node->card))
			bridge_forward(&port->management->station, frame);
	}
	frame_free(frame);
}
