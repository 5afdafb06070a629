// SPDX-License-Identifier: GPL-2.0
/* An Ethernet port's speeds, in the PTYS register, and its beacon. */
#include "ether.h"

#define REGISTER_PTYS		0x5004
#define PTYS_ETHERNET		BIT(2)
#define OPERATION_HEADER	0x0804
#define REGISTER_HEADER		(0x3000 | ((ptys_SIZE - ptys_flags_BIT / 8) / 4 + 1))
#define CAN_FORCE		BIT(5)
#define FORCED			BIT(6)

enum { METHOD_QUERY = 1, METHOD_WRITE };

/* Those of a copper cable. */
static const struct {
	u32 megabits;
	u32 mode;
} speeds[] = { { 1000, BIT(1) }, { 10000, BIT(12) }, { 40000, BIT(6) }, { 56000, BIT(17) } };

static u32 modes_between(u32 least, u32 most)
{
	u32 modes = 0;

	for (size_t i = 0; i < ARRAY_SIZE(speeds); i++) {
		if (speeds[i].megabits >= least && speeds[i].megabits <= most)
			modes |= speeds[i].mode;
	}
	return modes;
}

/* It takes effect when the port is next opened. */
static bool choose_modes(struct call *call, struct port *port)
{
	struct ethernet_settings *set = &port->ethernet.set;
	u32 chosen = GET(ptys, call->in, chosen);
	struct link_mode *offer = set->offer;

	if (!chosen || chosen & ~modes_between(0, port->ethernet_speed))
		return refuse(call, STATUS_BAD_PARAMETER, "modes %#x are not supported", chosen);

	mlx4_port(port)->ethernet.chosen_modes = chosen;
	set->forced = GET(ptys, call->in, flags) & FORCED;
	memset(set->offer, 0, sizeof(set->offer));
	for (size_t i = 0; i < ARRAY_SIZE(speeds); i++) {
		if (chosen & speeds[i].mode)
			*offer++ = (struct link_mode){ speeds[i].megabits, FEC_OFF };
	}
	return true;
}

static void describe_modes(const struct port *port, u8 *out)
{
	u32 supported = modes_between(0, port->ethernet_speed);
	u32 megabits = port->state == PORT_ACTIVE ? port->ethernet.active.megabits : 0;

	PUT(ptys, out, flags, CAN_FORCE | (port->ethernet.set.forced ? FORCED : 0));
	PUT(ptys, out, supported, supported);
	PUT(ptys, out, chosen, mlx4_port(port)->ethernet.chosen_modes ?: supported);
	PUT(ptys, out, active, modes_between(megabits, megabits));
}

static bool require_value(struct call *call, const char *what, u64 value, u64 wanted)
{
	return require_range(call, what, value, wanted, wanted);
}

bool mlx4_access_register(struct call *call)
{
	struct port *port = mlx4_find_port(call, GET(ptys, call->in, port));
	struct record *record;

	if (!port ||
	    !require_feature(call, "PTYS", true, CAP(call->hca, ethernet_protocol_control)) ||
	    !require_value(call, "the first header", GET(ptys, call->in, operation), OPERATION_HEADER) ||
	    !require_value(call, "the class", GET(ptys, call->in, class), 1) ||
	    !require_value(call, "the register", GET(ptys, call->in, id), REGISTER_PTYS) ||
	    !require_value(call, "the second header", GET(ptys, call->in, length), REGISTER_HEADER) ||
	    !require_value(call, "the protocol", GET(ptys, call->in, protocol), PTYS_ETHERNET) ||
	    !require_range(call, "the method", GET(ptys, call->in, method), METHOD_QUERY, METHOD_WRITE))
		return false;
	if (GET(ptys, call->in, method) == METHOD_WRITE) {
		record = record_begin(call->hca->card, "command", call->name, "port", port->number);
		record_layout(record, "ptys", ptys_layout, call->in, ptys_SIZE);
		record_end(record);
		if (!choose_modes(call, port))
			return false;
	}
	memcpy(call->out, call->in, ptys_SIZE);
	describe_modes(port, call->out);
	return true;
}

bool mlx4_set_beacon(struct call *call)
{
	struct port *port = mlx4_find_port(call, call->in_modifier);

	if (!port || !require_feature(call, "a beacon", true, CAP(call->hca, port_beacon)))
		return false;
	port->ethernet.set.beacon = GET(beacon, call->in, seconds);
	return true;
}
