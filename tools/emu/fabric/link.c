// SPDX-License-Identifier: GPL-2.0
/*
 * Moves frames. A frame crosses its links and the switch at once, and then
 * waits in one queue for the main loop, so that no sender is re-entered.
 */

#include "fabric/mad.h"
#include "fault/fault.h"

/* Answers to a turn's frames are delivered in the same turn, up to this many. */
#define EXTRA_DELIVERIES 256

static struct {
	GSource *source;
	struct frame *first;
	struct frame **end;
	size_t length;
	struct frame *spare;
} queue;

struct frame *frame_new(void)
{
	struct frame *frame = queue.spare;

	if (!frame)
		return g_new(struct frame, 1);

	queue.spare = frame->next;
	return frame;
}

void frame_free(struct frame *frame)
{
	frame->next = queue.spare;
	queue.spare = frame;
}

struct frame *frame_copy(const struct frame *frame)
{
	struct frame *copy = frame_new();

	copy->length = frame->length;
	memcpy(copy->data, frame->data, frame->length);
	return copy;
}

void link_deliver(struct port *port, struct frame *frame)
{
	frame->destination = port;
	frame->link_layer = port->link_layer;
	frame->next = NULL;
	*queue.end = frame;
	queue.end = &frame->next;
	queue.length++;
}

static struct frame *dequeue(void)
{
	struct frame *frame = queue.first;

	queue.first = frame->next;
	if (!--queue.length)
		queue.end = &queue.first;
	return frame;
}

static void hand_over(struct port *port, const struct frame *frame)
{
	/* The port may have changed its type while the frame waited. */
	if (frame->link_layer != port->link_layer)
		return;

	if (node_is_switch(port->node))
		switch_receive(port, frame);
	else if (port->node->card->condition == CARD_HEALTHY && !mad_intercept(port, frame) &&
		 port->receive)
		port->receive(port, frame);
}

static gboolean queue_check(GSource *source)
{
	return queue.length > 0;
}

static gboolean queue_prepare(GSource *source, int *timeout)
{
	return queue_check(source);
}

static gboolean queue_dispatch(GSource *source, GSourceFunc callback, void *data)
{
	for (size_t budget = queue.length + EXTRA_DELIVERIES; budget && queue.length; budget--) {
		struct frame *frame = dequeue();

		hand_over(frame->destination, frame);
		frame_free(frame);
	}
	return G_SOURCE_CONTINUE;
}

void links_start(void)
{
	static GSourceFuncs functions = { queue_prepare, queue_check, queue_dispatch };

	queue.end = &queue.first;
	queue.source = g_source_new(&functions, sizeof(GSource));
	g_source_attach(queue.source, NULL);
}

void links_stop(void)
{
	g_source_destroy(queue.source);
	g_source_unref(queue.source);
	while (queue.length)
		g_free(dequeue());
	while (queue.spare)
		g_free(frame_new());
}

void link_count(struct port_traffic *traffic, const struct frame *frame)
{
	traffic_count(traffic, lid_is_multicast(frame_dlid(frame)), frame->length - VCRC_BYTES);
}

/* Subnet management passes as soon as the link is up; data needs @state. */
static bool passes(const struct port *port, const struct frame *frame, enum port_state state)
{
	return port->state >= (frame_vl(frame) == VL_MANAGEMENT ? PORT_INIT : state);
}

static void arrive(struct port *port, struct frame *frame)
{
	u16 dlid = frame_dlid(frame);

	if (!passes(port, frame, PORT_ARMED)) {
		frame_free(frame);
		return;
	}

	link_count(&port->counters.received, frame);
	if (node_is_switch(port->node)) {
		switch_forward(port, frame);
	} else if (dlid < LID_MULTICAST_BASE && !port_has_lid(port, dlid)) {
		port->counters.receive_errors++;
		frame_free(frame);
	} else if (port->virtuals) {
		shared_port_receive(port, frame);
	} else {
		link_deliver(port, frame);
	}
}

void link_transmit(struct port *port, struct frame *frame)
{
	bool from_card = !node_is_switch(port->node);

	if (!port->peer || !passes(port, frame, PORT_ACTIVE)) {
		port->counters.send_discards++;
		frame_free(frame);
		return;
	}

	link_count(&port->counters.sent, frame);
	if (from_card)
		capture_frame(frame);

	/* Once for each packet, and after the capture, which so shows what was lost. */
	if (from_card && frame_vl(frame) != VL_MANAGEMENT &&
	    fault_drops_packet(port->node->card))
		frame_free(frame);
	else
		arrive(port->peer, frame);
}

static bool is_well_formed(const struct frame *frame)
{
	return frame->length >= LRH_BYTES + BTH_BYTES + ICRC_BYTES + VCRC_BYTES &&
	       frame->length == 4 * get_bits(frame->data, 37, 11) + VCRC_BYTES &&
	       frame->length >= frame_bth_offset(frame) + BTH_BYTES + ICRC_BYTES + VCRC_BYTES;
}

void port_loop_back(struct port *port, struct frame *frame)
{
	if (port->link_layer == LINK_ETHERNET)
		capture_ethernet(frame);
	else
		capture_frame(frame);
	link_deliver(port, frame);
}

void port_send(struct port *port, struct frame *frame)
{
	if (port->link_layer == LINK_INFINIBAND && !is_well_formed(frame)) {
		port->counters.send_discards++;
		frame_free(frame);
	} else if (port->physical || port->virtuals) {
		shared_port_send(port, frame);
	} else if (port->link_layer == LINK_ETHERNET) {
		ethernet_link_send(port, frame);
	} else if (port_has_lid(port, frame_dlid(frame))) {
		port_loop_back(port, frame);
	} else {
		link_transmit(port, frame);
	}
}
