// SPDX-License-Identifier: GPL-2.0
/*
 * The card makes the packets itself, so they are requests and answers of every
 * kind, each for a QP that expects it. The linker sends them through here.
 */
#include <sanitizer/asan_interface.h>

#include "engine/packet.h"
#include "engine/roce_packet.h"
#include "ethernet/ethernet.h"
#include "wire.h"

/* The last byte of an input's first patch says which packet, and how much of it. */
#define VICTIM_MASK	0x03
#define CUT_MASK	0x1c

#define LRH_LENGTH_BIT	37
#define LRH_LENGTH_BITS	11

typedef void send_fn(struct port *port, struct frame *frame);
send_fn __real_port_send, __real_port_loop_back, __wrap_port_send, __wrap_port_loop_back;

static void (*engine_receive)(struct port *port, const struct frame *frame);
static struct patches pending;
static unsigned int to_spare;

static void guarded_receive(struct port *port, const struct frame *frame)
{
	size_t rest = FRAME_CAPACITY - frame->length;

	ASAN_POISON_MEMORY_REGION(frame->data + frame->length, rest);
	engine_receive(port, frame);
	ASAN_UNPOISON_MEMORY_REGION(frame->data + frame->length, rest);
}

void wire_guard(struct node *node)
{
	struct port *port;

	for (unsigned int number = 1; (port = node_port(node, number)); number++) {
		if (port->receive && port->receive != guarded_receive) {
			engine_receive = port->receive;
			port->receive = guarded_receive;
		}
	}
}

void wire_spoil(struct patches patches)
{
	pending = patches;
	to_spare = patches.first < patches.end ? patches.first[3] & VICTIM_MASK : 0;
}

/* A wrong length in the LRH, or a wrong ICRC, would hide every other check. */
static void spoil(const struct port *port, struct frame *frame)
{
	bool ethernet = port->link_layer == LINK_ETHERNET;
	struct packet packet;
	bool roce;

	if (pending.first == pending.end || !frame->length || to_spare--)
		return;

	roce = ethernet && roce_parse(&packet, frame->data, frame->length, 4791);
	if (!(~pending.first[3] & CUT_MASK))
		frame->length -= pending.first[2] % (frame->length / 4) * 4;
	if (!ethernet)
		put_bits(frame->data, LRH_LENGTH_BIT, LRH_LENGTH_BITS, frame->length / 4);

	/* Only management reads beyond the headers. */
	apply_patches(pending, frame->data, frame->length, 0, MIN(frame->length, 160));
	if (roce && frame->length > ICRC_BYTES)
		roce_finish(frame->data, frame->data + frame->length - ICRC_BYTES);
	pending.first = pending.end;
}

/* The card is alone on its switch, so it also gets each Ethernet frame back. */
void __wrap_port_send(struct port *port, struct frame *frame)
{
	spoil(port, frame);
	if (port->link_layer == LINK_ETHERNET && frame->length >= ETH_HLEN)
		__real_port_loop_back(port, frame_copy(frame));
	__real_port_send(port, frame);
}

void __wrap_port_loop_back(struct port *port, struct frame *frame)
{
	spoil(port, frame);
	__real_port_loop_back(port, frame);
}
