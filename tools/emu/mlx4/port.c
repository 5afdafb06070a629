// SPDX-License-Identifier: GPL-2.0
/*
 * Ports. The profile's link_layer is what the cable leads to. The driver picks a
 * protocol by the kind of SET_PORT that it issues, and the link comes up at
 * INIT_PORT if the two agree.
 */
#include "ether.h"

#define IGNORE_MKEY		BIT(0)	/* in MAD_IFC's modifier */
#define SUBNET_CLASS		1
#define MODULE_ATTRIBUTE	0xff60
#define SPEED_CODE_OTHER	0x0f

enum port_subtype {
	SUBTYPE_DOWN		= 0x01,
	SUBTYPE_ACTIVE		= 0x04,
	SUBTYPE_GUIDS		= 0x14,
	SUBTYPE_PORT_INFO	= 0x15,
	SUBTYPE_PKEYS		= 0x16,
};

enum changed_attribute {
	CHANGED_SM_LID		= BIT(0),
	CHANGED_GID_PREFIX	= BIT(1),
	CHANGED_LID		= BIT(2),
	CHANGED_REREGISTER	= BIT(3),
	CHANGED_SM_SL		= BIT(4),
};

struct mlx4_port *mlx4_port(const struct port *port)
{
	struct mlx4 *hca = port->node->card->firmware;

	return &hca->ports[port->number - 1];
}

struct port *mlx4_find_port(struct call *call, unsigned int number)
{
	struct port *port = node_port(call->hca->card->node, number);

	if (port && number <= CAP(call->hca, num_ports))
		return port;
	refuse(call, STATUS_BAD_PARAMETER, "there is no port %u", number);
	return NULL;
}

static void reset_port(struct mlx4 *hca, struct port *port)
{
	const struct profile *profile = hca->card->profile;
	struct mlx4_port *state = mlx4_port(port);
	unsigned int types;

	mlx4_reset_ethernet(hca, port);
	memset(state, 0, sizeof(*state));
	mlx4_load_port_caps(hca, port, state->caps);
	types = GET(port_cap, state->caps, supported_types);
	if (types == LINK_INFINIBAND || types == LINK_ETHERNET)
		state->protocol = types;
	else if (types)
		state->protocol = GET(port_cap, state->caps, suggested_type) ? LINK_ETHERNET :
									       LINK_INFINIBAND;
	port_set_limits(port, profile_port_number(profile, port->number, "mtu"),
			profile_port_number(profile, port->number, "vls"));
	port_set_table_sizes(port, BIT(GET(port_cap, state->caps, log_max_gids)),
			     BIT(GET(port_cap, state->caps, log_max_pkeys)));
}

void mlx4_reset_ports(struct mlx4 *hca)
{
	struct node *node = hca->card->node;

	for (unsigned int number = 1; node_port(node, number); number++)
		reset_port(hca, node_port(node, number));
}

static void set_open(struct port *port, bool open)
{
	mlx4_port(port)->open = open;
	port_enable(port, open && mlx4_port(port)->protocol == port->link_layer);
}

/* Returns how many were open. */
unsigned int mlx4_close_ports(struct mlx4 *hca)
{
	struct node *node = hca->card->node;
	unsigned int open = 0;

	for (unsigned int number = 1; node_port(node, number); number++) {
		open += mlx4_port(node_port(node, number))->open;
		set_open(node_port(node, number), false);
	}
	return open;
}

static u8 speed_code(const struct port *port)
{
	static const struct {
		u32 megabits;
		u8 code;
	} codes[] = {
		{ 100, 0x04 }, { 1000, 0x02 }, { 10000, 0x01 }, { 20000, 0x08 }, { 40000, 0x40 },
		{ 56000, 0x20 },
	};

	if (port->link_layer != LINK_ETHERNET || port->state != PORT_ACTIVE)
		return SPEED_CODE_OTHER;
	for (size_t i = 0; i < ARRAY_SIZE(codes); i++) {
		if (codes[i].megabits == port->ethernet.active.megabits)
			return codes[i].code;
	}
	return SPEED_CODE_OTHER;
}

void mlx4_describe_port(struct mlx4 *hca, const struct port *port, u8 *page)
{
	memcpy(page, mlx4_port(port)->caps, port_cap_SIZE);
	PUT(port_status, page, link_up, port->physical_state == PORT_LINK_UP);
	PUT(port_status, page, link_speed, speed_code(port));
	PUT(port_status, page, mac, port->mac);
}

bool mlx4_query_port(struct call *call)
{
	const struct port *port = mlx4_find_port(call, call->in_modifier);

	if (!port)
		return false;
	mlx4_describe_port(call->hca, port, call->out);
	if (port->link_layer == LINK_ETHERNET && !port->ethernet.set.forced &&
	    CAP(call->hca, ethernet_protocol_control)) {
		PUT(port_status, call->out, negotiates, 1);
		PUT(port_status, call->out, has_negotiated, port->state == PORT_ACTIVE);
	}
	return true;
}

bool mlx4_query_port_id(struct call *call)
{
	const struct port *port = mlx4_find_port(call, call->in_modifier >> 8);

	if (!port)
		return false;
	PUT(stat_cfg, call->out, guid_high, port->guid >> 32);
	PUT(stat_cfg, call->out, guid_low, port->guid);
	return true;
}

/* ConnectX and ConnectX-2 sense without saying so, so the capability bit is not asked. */
bool mlx4_sense_port(struct call *call)
{
	const struct port *port = mlx4_find_port(call, call->in_modifier);

	if (port)
		call->out_param = port->plugged ? port->link_layer : 0;
	return port;
}

bool mlx4_choose_protocol(struct call *call, struct port *port, enum link_layer protocol)
{
	struct mlx4_port *state = mlx4_port(port);

	if (!(GET(port_cap, state->caps, supported_types) & protocol))
		return refuse(call, STATUS_BAD_PARAMETER, "the port cannot run that protocol");
	if (state->open && state->protocol != protocol)
		return refuse(call, STATUS_BAD_OBJECT_STATE, "an open port cannot change protocol");
	state->protocol = protocol;
	return true;
}

static bool set_limits(struct call *call, struct port *port)
{
	const struct profile *profile = call->hca->card->profile;
	const u8 *caps = mlx4_port(port)->caps;
	const u8 *request = call->in;
	u32 mtu = GET(set_port, request, set_mtu_cap) ? GET(set_port, request, mtu_cap) :
							port->max_mtu;
	u32 lanes = GET(set_port, request, set_vl_cap) ? GET(set_port, request, vl_cap) :
							 BIT(port->max_vls - 1);

	if (mlx4_port(port)->open)
		return refuse(call, STATUS_BAD_OBJECT_STATE, "an open port's limits cannot change");
	if (!require_range(call, "mtu_cap", mtu, 1, MTU_4096) ||
	    !require_range(call, "vl_cap", lanes, 1, 15))
		return false;
	if (!profile_port_number(profile, port->number, "adjustable_limits"))
		return true;
	/* The buffers are shared among the lanes. Drivers find what fits by trying. */
	if (mtu > GET(port_cap, caps, ib_mtu) || lanes > GET(port_cap, caps, max_vl) ||
	    (mtu == MTU_4096 && lanes > profile_port_number(profile, port->number, "max_vl_at_4k")))
		return decline(call, STATUS_BAD_SIZE);
	port_set_limits(port, mtu, g_bit_storage(lanes));
	return true;
}

/* Linux keeps the last entry invalid, for the P_Keys that a virtual function is not given. */
static bool set_pkey_count(struct call *call, struct port *port)
{
	u32 count = GET(set_port, call->in, pkey_count);

	if (!require_feature(call, "a smaller P_Key table", true, call->hca->has_virtuals) ||
	    !require_range(call, "pkey_count", count, 1,
			   BIT(GET(port_cap, mlx4_port(port)->caps, log_max_pkeys))))
		return false;
	port_set_table_sizes(port, port->guid_count, count);
	return true;
}

bool mlx4_set_ib_port(struct call *call)
{
	struct port *port = mlx4_find_port(call, call->in_modifier);
	const u8 *request = call->in;

	if (!port || !mlx4_choose_protocol(call, port, LINK_INFINIBAND) ||
	    (GET(set_port, request, set_pkey_count) && !set_pkey_count(call, port)))
		return false;
	if ((GET(set_port, request, set_mtu_cap) || GET(set_port, request, set_vl_cap)) &&
	    !set_limits(call, port))
		return false;
	if (GET(set_port, request, reset_qkey_violations))
		port_clear_qkey_violations(port);
	port_set_capabilities(port, GET(set_port, request, capability_mask));
	return true;
}

bool mlx4_init_port(struct call *call)
{
	struct port *port = mlx4_find_port(call, call->in_modifier);

	if (!port)
		return false;
	/* A ConnectX-3 Pro takes this order, and then never delivers an event. */
	if (!call->hca->event_queues[EVENT_PORT_CHANGE])
		return refuse(call, STATUS_BAD_SYSTEM_STATE, "no EQ is mapped for port events yet");
	mlx4_port(port)->was_opened = true;
	set_open(port, true);
	return true;
}

/* Linux closes every port at unload, open or not. */
bool mlx4_close_port(struct call *call)
{
	struct port *port = mlx4_find_port(call, call->in_modifier);

	if (port)
		set_open(port, false);
	return port;
}

bool mlx4_mad_ifc(struct call *call)
{
	struct port *port = mlx4_find_port(call, call->in_modifier & 0xff);

	if (!port)
		return false;
	if (GET(module_mad, call->in, attribute) == MODULE_ATTRIBUTE)
		return mlx4_read_module(call, port);
	return port_process_mad(port, call->in, call->out, !(call->op_modifier & IGNORE_MKEY)) ||
	       decline(call, STATUS_BAD_PACKET);
}

/* This is no secure host, so firmware keeps no attribute to itself: each mask is empty. */
bool mlx4_mad_demux(struct call *call)
{
	static const u8 empty[MAILBOX_SIZE];

	return require_feature(call, "MAD_DEMUX", true, CAP(call->hca, mad_demux)) &&
	       require_range(call, "the class", call->in_modifier, SUBNET_CLASS, SUBNET_CLASS) &&
	       require_feature(call, "an SMP firewall", memcmp(call->in, empty, sizeof(empty)),
			       false);
}

bool mlx4_set_node(struct call *call)
{
	node_set_description(call->hca->card->node, call->in);
	return true;
}

static void report_link(struct mlx4 *hca, const struct port *port, enum port_subtype subtype)
{
	u8 eqe[eqe_SIZE] = {};

	PUT(eqe, eqe, subtype, subtype);
	PUT(eqe, eqe, changed_port, port->number);
	mlx4_raise_event(hca, EVENT_PORT_CHANGE, eqe);
	mlx4_bmc_follow_link(hca, port, subtype == SUBTYPE_ACTIVE);
}

/* Without this event, a driver has to watch the SMPs that it passes to MAD_IFC. */
static void report_management(struct mlx4 *hca, const struct port *port, enum port_subtype subtype,
			      u8 *eqe)
{
	PUT(eqe, eqe, subtype, subtype);
	PUT(eqe, eqe, managed_port, port->number);
	if (CAP(hca, port_management_event))
		mlx4_raise_event(hca, EVENT_PORT_MANAGEMENT, eqe);
}

static void report_port_info(struct mlx4 *hca, const struct port *port, u32 changed)
{
	u8 eqe[eqe_SIZE] = {};

	PUT(eqe, eqe, changed_attributes, changed);
	PUT(eqe, eqe, lid, port->lid);
	PUT(eqe, eqe, sm_lid, port->sm_lid);
	PUT(eqe, eqe, sm_sl, port->sm_sl);
	PUT(eqe, eqe, gid_prefix, port->gid_prefix);
	report_management(hca, port, SUBTYPE_PORT_INFO, eqe);
}

static void report_table(struct mlx4 *hca, const struct port *port, enum port_subtype subtype,
			 unsigned int block)
{
	u8 eqe[eqe_SIZE] = {};

	PUT(eqe, eqe, block, block);
	PUT(eqe, eqe, changed_entries, UINT32_MAX);
	report_management(hca, port, subtype, eqe);
}

void mlx4_port_changed(struct port *port, enum port_change change, unsigned int block)
{
	struct mlx4 *hca = port->node->card->firmware;

	switch (change) {
	case PORT_WENT_DOWN:
		return report_link(hca, port, SUBTYPE_DOWN);
	case PORT_WENT_INIT:
		/* Older firmware does not report this, so no driver can count on it. */
		return;
	case PORT_WENT_ACTIVE:
		return report_link(hca, port, SUBTYPE_ACTIVE);
	case PORT_LID_CHANGED:
		return report_port_info(hca, port, CHANGED_LID);
	case PORT_SM_CHANGED:
		return report_port_info(hca, port, CHANGED_SM_LID | CHANGED_SM_SL);
	case PORT_PREFIX_CHANGED:
		return report_port_info(hca, port, CHANGED_GID_PREFIX);
	case PORT_REREGISTER:
		return report_port_info(hca, port, CHANGED_REREGISTER);
	case PORT_GUIDS_CHANGED:
		return report_table(hca, port, SUBTYPE_GUIDS, block * GUIDS_PER_BLOCK / 32);
	case PORT_PKEYS_CHANGED:
		return report_table(hca, port, SUBTYPE_PKEYS, block);
	}
}
