// SPDX-License-Identifier: GPL-2.0
/* The performance management agent. Its 32-bit and 64-bit counters show the same counts. */

#include "fabric/mad.h"

#define PORT_SELECT		1
#define COUNTER_SELECT		2
#define HAS_EXTENDED_WIDTH	BIT(9)
#define RESPONSE_TIME_EXPONENT	18

/**
 * struct counter - one counter of an attribute
 * @select: its bit in CounterSelect, by which a Set clears it
 * @bit: its place
 * @width: its size; it stops at its greatest value
 * @member: its offset in struct port_counters
 * @with_multicast: @member is a unicast count, and its multicast twin is added
 * @dwords: it counts bytes, in fours
 */
struct counter {
	u8 select;
	u16 bit;
	u8 width;
	size_t member;
	bool with_multicast;
	bool dwords;
};

#define MEMBER(name)	offsetof(struct port_counters, name)
#define MULTICAST_TWIN	offsetof(struct port_traffic, multicast_packets)

/* Those left out count faults that emulated links do not have. */
static const struct counter basic_counters[] = {
	{ 2, 56, 8, MEMBER(link_downed) },
	{ 3, 64, 16, MEMBER(receive_errors) },
	{ 5, 96, 16, MEMBER(relay_errors) },
	{ 6, 112, 16, MEMBER(send_discards) },
	{ 7, 128, 8, MEMBER(send_constraint_errors) },
	{ 8, 136, 8, MEMBER(receive_constraint_errors) },
	{ 11, 176, 16, MEMBER(vl15_dropped) },
	{ 12, 192, 32, MEMBER(sent.unicast_bytes), .with_multicast = true, .dwords = true },
	{ 13, 224, 32, MEMBER(received.unicast_bytes), .with_multicast = true, .dwords = true },
	{ 14, 256, 32, MEMBER(sent.unicast_packets), .with_multicast = true },
	{ 15, 288, 32, MEMBER(received.unicast_packets), .with_multicast = true },
	{}
};

static const struct counter extended_counters[] = {
	{ 0, 64, 64, MEMBER(sent.unicast_bytes), .with_multicast = true, .dwords = true },
	{ 1, 128, 64, MEMBER(received.unicast_bytes), .with_multicast = true, .dwords = true },
	{ 2, 192, 64, MEMBER(sent.unicast_packets), .with_multicast = true },
	{ 3, 256, 64, MEMBER(received.unicast_packets), .with_multicast = true },
	{ 4, 320, 64, MEMBER(sent.unicast_packets) },
	{ 5, 384, 64, MEMBER(received.unicast_packets) },
	{ 6, 448, 64, MEMBER(sent.multicast_packets) },
	{ 7, 512, 64, MEMBER(received.multicast_packets) },
	{}
};

static u64 take_count(struct port *port, size_t member, bool clear)
{
	u64 *count = G_STRUCT_MEMBER_P(&port->counters, member);

	if (clear)
		*count = 0;
	return *count;
}

static enum mad_status serve_table(const struct mad_call *call, const struct counter *table)
{
	struct port *port = mad_port(call, call->request[PORT_SELECT]);
	u16 cleared = call->in ? get_be16(call->in + COUNTER_SELECT) : 0;

	memcpy(call->out, call->request, COUNTER_SELECT + sizeof(cleared));
	if (!port)
		return MAD_BAD_VALUE;

	for (const struct counter *counter = table; counter->width; counter++) {
		bool clear = cleared & BIT(counter->select);
		u64 value = take_count(port, counter->member, clear);

		if (counter->with_multicast)
			value += take_count(port, counter->member + MULTICAST_TWIN, clear);
		if (counter->dwords)
			value /= 4;
		put_bits(call->out, counter->bit, counter->width,
			 MIN(value, bits_max(counter->width)));
	}
	return MAD_OK;
}

static enum mad_status serve_counters(const struct mad_call *call)
{
	return serve_table(call, basic_counters);
}

static enum mad_status serve_extended_counters(const struct mad_call *call)
{
	return serve_table(call, extended_counters);
}

static enum mad_status serve_class_info(const struct mad_call *call)
{
	call->out[0] = 1;	/* the base and class versions */
	call->out[1] = 1;
	put_be16(call->out + 2, HAS_EXTENDED_WIDTH);
	put_be32(call->out + 4, RESPONSE_TIME_EXPONENT);
	return MAD_OK;
}

const struct mad_attribute performance_attributes[] = {
	{ 0x0001, serve_class_info },
	{ 0x0012, serve_counters, .settable = true },
	{ 0x001d, serve_extended_counters, .settable = true },
	{}
};
