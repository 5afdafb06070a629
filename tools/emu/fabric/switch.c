// SPDX-License-Identifier: GPL-2.0
/* The switch: it has as many ports as there are cables, and forwards by its tables. */

#include "core/card.h"
#include "fabric/mad.h"

#define MAX_PORTS		254
#define NO_ROUTE		255
#define MULTICAST_LIDS		1024
#define ROUTES_PER_BLOCK	64
#define GROUPS_PER_BLOCK	32
#define PORTS_PER_MASK		16
#define SWITCH_PKEYS		32

#define SWITCH_GUID		0x0002c90300f00000
#define SWITCH_DEVICE_ID	0xd2f2	/* Quantum-2, of which tools expect every speed */
#define SWITCH_DEFAULT_LID	0x100

static struct {
	struct node node;
	bool wait_for_sm;
	bool link_changed;
	u8 lifetime;
	u16 top_lid;
	u8 routes[LID_MULTICAST_BASE];
	u16 groups[MULTICAST_LIDS][(MAX_PORTS + PORTS_PER_MASK) / PORTS_PER_MASK];
} *the_switch;

static struct port *own_port(void)
{
	return &the_switch->node.ports[0];
}

bool fabric_waits_for_sm(void)
{
	return the_switch->wait_for_sm;
}

static void init_port(struct port *port, unsigned int number)
{
	port_init(port, &the_switch->node, number);
	port->guid = SWITCH_GUID;
	port->guids[0] = SWITCH_GUID;
	port->plugged = true;
	port->enabled = true;
	port->speed = SPEED_SDR;
	port->width = WIDTH_4X;
	port_set_limits(port, 5, 4);
	port_set_table_sizes(port, 1, SWITCH_PKEYS);
}

static void add_route(u16 lid, unsigned int port)
{
	the_switch->routes[lid] = port;
	the_switch->top_lid = MAX(the_switch->top_lid, lid);
}

void fabric_start(bool wait_for_sm)
{
	struct port *port;

	the_switch = g_malloc0(sizeof(*the_switch));
	the_switch->wait_for_sm = wait_for_sm;
	the_switch->node = (struct node){
		.guid = SWITCH_GUID,
		.system_guid = SWITCH_GUID,
		.vendor_id = VENDOR_MELLANOX,
		.device_id = SWITCH_DEVICE_ID,
		.description = "cxemu switch",
		.ports = g_new0(struct port, MAX_PORTS + 1),
	};
	memset(the_switch->routes, NO_ROUTE, sizeof(the_switch->routes));

	port = own_port();
	init_port(port, 0);
	port->state = PORT_ACTIVE;
	port->physical_state = PORT_LINK_UP;
	port->capabilities = CAN_TRAP | CAN_MAP_SL | CAN_SYSTEM_GUID;
	port_allow(port, SPEED_XDR, WIDTH_2X);

	if (!wait_for_sm) {
		port->lid = SWITCH_DEFAULT_LID;
		add_route(port->lid, 0);
	}
	links_start();
	bridge_start();
}

void fabric_stop(void)
{
	bridge_stop();
	links_stop();
	for (unsigned int number = 0; number <= the_switch->node.config.port_count; number++)
		g_free(the_switch->node.ports[number].management);
	g_free(the_switch->node.ports);
	g_clear_pointer(&the_switch, g_free);
}

void switch_connect(struct port *port)
{
	struct node *node = &the_switch->node;
	unsigned int number = node->config.port_count + 1;

	if (number > MAX_PORTS)
		return;

	node->config.port_count = number;
	port->peer = node_port(node, number);
	init_port(port->peer, number);
	port->peer->peer = port;
	port->peer->speed = port->speed;
	port->peer->width = port->width;
}

void switch_disconnect(struct port *port)
{
	if (port->peer)
		port->peer->peer = NULL;
}

void switch_configure(struct port *port)
{
	if (port->management->managed)
		return;

	port->lid = port->node->card->index << 8 | port->number;
	port->sm_lid = SWITCH_DEFAULT_LID;
	port->subnet_timeout = 18;	/* OpenSM's default */
	add_route(port->lid, port->peer->number);
}

void switch_link_changed(void)
{
	the_switch->link_changed = true;
	trap_link_changed(own_port());
}

static bool is_in_partition(const struct port *port, const struct frame *frame)
{
	/* A switch port lets limited members pass; the end port judges them. */
	return frame_vl(frame) == VL_MANAGEMENT ||
	       port_find_pkey(port, frame_pkey(frame) | PKEY_FULL_MEMBER) >= 0;
}

static void send_out(struct port *port, struct frame *frame)
{
	if (port->management->check_outbound && !is_in_partition(port, frame)) {
		port->counters.send_constraint_errors++;
		frame_free(frame);
	} else {
		link_transmit(port, frame);
	}
}

static bool is_member(const struct port *port, u16 lid)
{
	unsigned int group = lid - LID_MULTICAST_BASE;

	/* With no manager to build groups, multicast reaches every port. */
	if (!the_switch->wait_for_sm && !own_port()->management->managed)
		return true;
	return group < MULTICAST_LIDS &&
	       the_switch->groups[group][port->number / PORTS_PER_MASK] &
	       BIT(port->number % PORTS_PER_MASK);
}

static void replicate(const struct port *in, struct frame *frame)
{
	for (unsigned int number = 1; number <= the_switch->node.config.port_count; number++) {
		struct port *out = node_port(&the_switch->node, number);

		if (out != in && out->state == PORT_ACTIVE && is_member(out, frame_dlid(frame)))
			send_out(out, frame_copy(frame));
	}
	frame_free(frame);
}

static struct port *route(u16 lid)
{
	return lid < LID_MULTICAST_BASE && lid <= the_switch->top_lid ?
	       node_port(&the_switch->node, the_switch->routes[lid]) : NULL;
}

void switch_forward(struct port *port, struct frame *frame)
{
	u16 dlid = frame_dlid(frame);
	struct port *out = route(dlid);

	if (port->management->check_inbound && !is_in_partition(port, frame)) {
		port->counters.receive_constraint_errors++;
		frame_free(frame);
	} else if (dlid == LID_PERMISSIVE || port_has_lid(own_port(), dlid)) {
		link_deliver(port, frame);
	} else if (lid_is_multicast(dlid)) {
		replicate(port, frame);
	} else if (out && out != port) {
		send_out(out, frame);
	} else {
		port->counters.relay_errors++;
		frame_free(frame);
	}
}

void switch_send(struct frame *frame)
{
	struct port *out = route(frame_dlid(frame));

	capture_frame(frame);
	if (out)
		send_out(out, frame);
	else
		frame_free(frame);
}

/* Passes a directed route on by one hop, as section 14.2.2 of the specification has it. */
static void relay(const struct port *in, const struct packet *packet)
{
	struct packet headers = *packet;
	u8 mad[MAD_SIZE];
	struct port *out;
	u8 hop;

	memcpy(mad, packet->payload, MAD_SIZE);
	hop = mad[SMP_HOP_POINTER];
	if (mad[MAD_STATUS] & SMP_RETURNING) {
		if (!hop--)
			return;
		out = node_port(in->node, mad[SMP_RETURN_PATH + hop]);
	} else {
		mad[SMP_RETURN_PATH + hop++] = in->number;
		out = node_port(in->node, mad[SMP_INITIAL_PATH + hop]);
	}
	mad[SMP_HOP_POINTER] = hop;

	if (!hop) {
		/* The route began here, with a request that came by LID. */
		headers.lrh.dlid = get_be16(mad + SMP_ROUTE_SLID);
		headers.lrh.slid = own_port()->lid;
		switch_send(mad_frame(&headers, mad));
	} else if (out) {
		headers.lrh.dlid = LID_PERMISSIVE;
		headers.lrh.slid = LID_PERMISSIVE;
		link_transmit(out, mad_frame(&headers, mad));
	}
}

static bool is_passing_through(const u8 *mad)
{
	u8 hop = mad[SMP_HOP_POINTER], hops = mad[SMP_HOP_COUNT];

	return mad[MAD_CLASS] == CLASS_DIRECTED_ROUTE && hops <= SMP_MAX_HOPS &&
	       (mad[MAD_STATUS] & SMP_RETURNING ? hop <= hops : hop < hops);
}

void switch_receive(struct port *port, const struct frame *frame)
{
	struct packet packet;
	struct frame *answer;

	if (!mad_parse(&packet, frame))
		return;
	if (is_passing_through(packet.payload)) {
		relay(port, &packet);
		return;
	}

	answer = mad_answer(port, &packet);
	if (!answer)
		return;

	/* Back the way that it came, which also serves a manager that has no route yet. */
	capture_frame(answer);
	link_transmit(port, answer);
}

static enum mad_status serve_switch_info(const struct mad_call *call)
{
	enum { TOP_LID = 6, LIFETIME = 11, PKEY_COUNT = 14, ENFORCEMENT = 16 };
	enum { LINK_CHANGED = BIT(2), CHECKS_BOTH_WAYS = 0xc0 };
	bool acceptable = !call->in || get_be16(call->in + TOP_LID) < LID_MULTICAST_BASE;
	u8 *info = call->out;

	if (call->in && acceptable) {
		the_switch->top_lid = get_be16(call->in + TOP_LID);
		the_switch->lifetime = call->in[LIFETIME] >> 3;
		if (call->in[LIFETIME] & LINK_CHANGED)
			the_switch->link_changed = false;
	}

	put_be16(info, ARRAY_SIZE(the_switch->routes));
	put_be16(info + 4, MULTICAST_LIDS);
	put_be16(info + TOP_LID, the_switch->top_lid);
	info[LIFETIME] = the_switch->lifetime << 3 | (the_switch->link_changed ? LINK_CHANGED : 0);
	put_be16(info + PKEY_COUNT, SWITCH_PKEYS);
	info[ENFORCEMENT] = CHECKS_BOTH_WAYS;
	return acceptable ? MAD_OK : MAD_BAD_VALUE;
}

static enum mad_status serve_routes(const struct mad_call *call)
{
	if (call->modifier >= ARRAY_SIZE(the_switch->routes) / ROUTES_PER_BLOCK)
		return MAD_BAD_VALUE;
	return mad_exchange(call, the_switch->routes + call->modifier * ROUTES_PER_BLOCK,
			    ROUTES_PER_BLOCK);
}

static enum mad_status serve_groups(const struct mad_call *call)
{
	unsigned int first = (call->modifier & 0x1ff) * GROUPS_PER_BLOCK;
	unsigned int position = call->modifier >> 28;

	if (first >= MULTICAST_LIDS)
		return MAD_BAD_VALUE;

	for (unsigned int i = 0; i < GROUPS_PER_BLOCK; i++) {
		u16 *mask = &the_switch->groups[first + i][position];

		if (call->in)
			*mask = get_be16(call->in + 2 * i);
		put_be16(call->out + 2 * i, *mask);
	}
	return MAD_OK;
}

const struct mad_attribute switch_attributes[] = {
	{ 0x0012, serve_switch_info, .settable = true },
	{ 0x0019, serve_routes, .settable = true },
	{ 0x001b, serve_groups, .settable = true },
	{}
};
