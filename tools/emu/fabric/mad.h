/* SPDX-License-Identifier: GPL-2.0 */
/* Management datagrams: chapters 13, 14 and 16 of the InfiniBand specification. */
#ifndef CXEMU_FABRIC_MAD_H
#define CXEMU_FABRIC_MAD_H

#include "fabric/internal.h"

#define SMP_DATA_SIZE	64
#define SMP_MAX_HOPS	63

/* Byte offsets. */
enum {
	MAD_BASE_VERSION = 0,
	MAD_CLASS = 1,
	MAD_CLASS_VERSION = 2,
	MAD_METHOD = 3,
	MAD_STATUS = 4,
	SMP_HOP_POINTER = 6,
	SMP_HOP_COUNT = 7,
	MAD_TRANSACTION = 8,
	MAD_ATTRIBUTE = 16,
	MAD_MODIFIER = 20,
	SMP_MKEY = 24,
	SMP_ROUTE_SLID = 32,
	SMP_ROUTE_DLID = 34,
	MAD_DATA = 64,
	SMP_INITIAL_PATH = 128,
	SMP_RETURN_PATH = 192,
};

/* In the first byte of a directed route's status. */
#define SMP_RETURNING 0x80

enum mad_class {
	CLASS_SUBNET = 0x01,
	CLASS_PERFORMANCE = 0x04,
	CLASS_DIRECTED_ROUTE = 0x81,
};

enum mad_method {
	METHOD_GET = 0x01,
	METHOD_SET = 0x02,
	METHOD_TRAP = 0x05,
	METHOD_TRAP_REPRESS = 0x07,
	METHOD_RESPONSE = 0x81,
};

enum mad_status {
	MAD_OK = 0,
	MAD_BAD_VERSION = 0x04,
	MAD_BAD_METHOD = 0x08,
	MAD_BAD_ATTRIBUTE = 0x0c,
	MAD_BAD_VALUE = 0x1c,
};

/**
 * struct mad_call - one Get or Set of an attribute
 * @port: where it arrived
 * @modifier: the attribute modifier
 * @request: the data that came with it
 * @in: the same for a Set, and NULL for a Get
 * @out: zeroed room for the value, as it is after any change
 * @authentic: the M_Key was right, or was not to be checked
 */
struct mad_call {
	struct port *port;
	u32 modifier;
	const u8 *request;
	const u8 *in;
	u8 *out;
	bool authentic;
};

/* A row with no @serve ends a table. */
struct mad_attribute {
	u16 id;
	enum mad_status (*serve)(const struct mad_call *call);
	bool settable;
};

extern const struct mad_attribute subnet_attributes[];
extern const struct mad_attribute switch_attributes[];
extern const struct mad_attribute performance_attributes[];

enum mad_status serve_port_info(const struct mad_call *call);
enum mad_status serve_extended_port_info(const struct mad_call *call);

/* PortInfo's counters stop at their greatest value. */
static inline void count_violation(u16 *counter)
{
	*counter += *counter < UINT16_MAX;
}

/* The port that @number means in @call, or NULL. On a card, 0 is the port of arrival. */
struct port *mad_port(const struct mad_call *call, unsigned int number);
/* Serves an attribute that is a plain table. */
enum mad_status mad_exchange(const struct mad_call *call, u8 *table, size_t size);

/* False unless @frame is one whole MAD. */
bool mad_parse(struct packet *packet, const struct frame *frame);
/* A frame with @headers, whose opcode and length need not be set, around @mad. */
struct frame *mad_frame(const struct packet *headers, const u8 *mad);
/* Does what a driver would for a request that ends at @port: NULL, or the frame that answers. */
struct frame *mad_answer(struct port *port, const struct packet *request);
/* Answers @frame if it is for the agents in a card's firmware; false if it is for a QP. */
bool mad_intercept(struct port *port, const struct frame *frame);

/* trap.c: each tells the subnet manager, if there is one. */
void trap_link_changed(struct port *port);
void trap_local_change(struct port *port, bool description);

/* switch.c: takes @frame, which the switch itself sends to a LID. */
void switch_send(struct frame *frame);
/* Serves @frame, which came in by @port and is for the switch's own agents. */
void switch_receive(struct port *port, const struct frame *frame);

#endif
