// SPDX-License-Identifier: GPL-2.0
/* An Ethernet port's end of its link to the switch. */

#include "ethernet/ethernet.h"
#include "fabric/internal.h"
#include "fault/fault.h"

static void count(struct port_traffic *traffic, const struct frame *frame)
{
	u64 destination = get_mac(frame->data);

	if (destination != MAC_BROADCAST) {
		traffic_count(traffic, mac_is_multicast(destination), frame->length);
	} else {
		traffic->broadcast_packets++;
		traffic->broadcast_bytes += frame->length;
	}
}

static void arrive(struct station *station, const struct frame *frame)
{
	struct port *port = container_of(station, struct port_management, station)->port;

	if (frame->length > port->longest_frame) {
		port->counters.received_too_long++;
		return;
	}

	count(&port->counters.received, frame);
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
		count(&port->counters.sent, frame);
		capture_ethernet(frame);
		if (!fault_drops_packet(port->node->card))
			bridge_forward(&port->management->station, frame);
	}
	frame_free(frame);
}
