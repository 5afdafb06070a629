// SPDX-License-Identifier: GPL-2.0
/* What the engine needs of the rest of the emulator: memory, ports and a wire. */
#include "engine/roce_packet.h"
#include "pci/dma.h"
#include "rig.h"

struct wire wire;

static uint8_t *memory_at(struct card *card, u64 address, size_t size)
{
	g_assert_cmpuint(address + size, <=, MEMORY_BYTES);
	return container_of(card, struct side, card)->memory + address;
}

bool dma_read(struct card *card, u64 address, void *data, size_t size, const char *what)
{
	return memcpy(data, memory_at(card, address, size), size);
}

bool dma_write(struct card *card, u64 address, const void *data, size_t size, const char *what)
{
	return memcpy(memory_at(card, address, size), data, size);
}

void card_violation(struct card *card, const char *format, ...)
{
	wire.violations++;
}

struct port *node_port(const struct node *node, unsigned int number)
{
	return number <= ARRAY_SIZE(left->ports) ? &node->ports[number - 1] : NULL;
}

struct frame *frame_new(void)
{
	return g_new(struct frame, 1);
}

void frame_free(struct frame *frame)
{
	g_free(frame);
}

static gboolean deliver_frames(void *unused)
{
	struct frame *frame;

	while ((frame = g_queue_pop_head(&wire.frames))) {
		frame->destination->receive(frame->destination, frame);
		frame_free(frame);
	}
	return G_SOURCE_REMOVE;
}

static void enqueue(struct port *destination, struct frame *frame)
{
	frame->destination = destination;
	if (!wire.frames.length)
		g_idle_add_full(G_PRIORITY_DEFAULT, deliver_frames, NULL, NULL);
	g_queue_push_tail(&wire.frames, frame);
}

void port_loop_back(struct port *port, struct frame *frame)
{
	enqueue(port, frame);
}

/* Each port is cabled to the one with its number on the other side. */
void port_send(struct port *port, struct frame *frame)
{
	struct packet packet;

	if (port->link_layer == LINK_ETHERNET)
		g_assert_true(roce_parse(&packet, frame->data, frame->length, ROCE_UDP_PORT));
	else
		g_assert_true(packet_parse(&packet, frame->data, frame->length));
	g_array_append_val(wire.log, packet);
	if (wire.loses && wire.loses(port, &packet))
		frame_free(frame);
	else
		enqueue(packet.lrh.dlid == port->lid ? port : port->peer, frame);
}

u8 port_vl(const struct port *port, u8 sl)
{
	return 0;
}

int port_find_pkey(const struct port *port, u16 pkey)
{
	for (unsigned int i = 0; i < port->pkey_count; i++)
		if (port->pkeys[i] == pkey)
			return i;
	return -1;
}

bool port_get_gid(const struct port *port, unsigned int index, u8 *gid)
{
	memset(gid, port->lid, GID_BYTES);
	return true;
}

int port_find_gid(const struct port *port, const u8 *gid)
{
	return gid[0] == port->lid ? 0 : -1;
}

void port_bad_pkey(struct port *port, const struct frame *frame)
{
	port->pkey_violations++;
}

void port_bad_qkey(struct port *port, const struct frame *frame)
{
	port->qkey_violations++;
}
