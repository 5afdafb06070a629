// SPDX-License-Identifier: GPL-2.0
/* PortInfo, and Mellanox's extension of it for FDR10. */

#include "fabric/mad.h"

#define RESPONSE_TIME_EXPONENT	16
#define LINK_DOWN_TO_POLLING	2

enum port_info_field {
	MKEY, GID_PREFIX, LID, SM_LID, CAPABILITIES, MKEY_LEASE, LOCAL_PORT, WIDTH_ENABLED,
	WIDTH_SUPPORTED, WIDTH_ACTIVE, SPEED_SUPPORTED, STATE, PHYSICAL_STATE, DOWN_DEFAULT,
	MKEY_PROTECTION, LMC, SPEED_ACTIVE, SPEED_ENABLED, MTU, SM_SL, MAX_VLS, VL_HIGH_LIMIT,
	VL_HIGH_ENTRIES, VL_LOW_ENTRIES, INIT_TYPE_REPLY, MAX_MTU, VL_STALLS, QUEUE_LIFE, VLS,
	CHECK_INBOUND, CHECK_OUTBOUND, MKEY_VIOLATIONS, PKEY_VIOLATIONS, QKEY_VIOLATIONS,
	GUID_COUNT, REREGISTER, TRAP_SUPPRESSION, SUBNET_TIMEOUT, RESPONSE_TIME, ERROR_THRESHOLDS,
	SPEED2_ACTIVE, SPEED2_SUPPORTED, SPEED2_ENABLED, CAPABILITIES2, EXTENDED_ACTIVE,
	EXTENDED_SUPPORTED, EXTENDED_ENABLED,
};

/* A field that is "stored" keeps what a manager sets, and affects nothing here. */
static const struct {
	u16 bit;
	u8 width;
	bool stored;
} layout[] = {
	[MKEY]			= { 0, 64 },
	[GID_PREFIX]		= { 64, 64 },
	[LID]			= { 128, 16 },
	[SM_LID]		= { 144, 16 },
	[CAPABILITIES]		= { 160, 32 },
	[MKEY_LEASE]		= { 208, 16, .stored = true },
	[LOCAL_PORT]		= { 224, 8 },
	[WIDTH_ENABLED]		= { 232, 8 },
	[WIDTH_SUPPORTED]	= { 240, 8 },
	[WIDTH_ACTIVE]		= { 248, 8 },
	[SPEED_SUPPORTED]	= { 256, 4 },
	[STATE]			= { 260, 4 },
	[PHYSICAL_STATE]	= { 264, 4 },
	[DOWN_DEFAULT]		= { 268, 4 },
	[MKEY_PROTECTION]	= { 272, 2 },
	[LMC]			= { 277, 3 },
	[SPEED_ACTIVE]		= { 280, 4 },
	[SPEED_ENABLED]		= { 284, 4 },
	[MTU]			= { 288, 4 },
	[SM_SL]			= { 292, 4 },
	[MAX_VLS]		= { 296, 4 },
	[VL_HIGH_LIMIT]		= { 304, 8, .stored = true },
	[VL_HIGH_ENTRIES]	= { 312, 8 },
	[VL_LOW_ENTRIES]	= { 320, 8 },
	[INIT_TYPE_REPLY]	= { 328, 4 },
	[MAX_MTU]		= { 332, 4 },
	[VL_STALLS]		= { 336, 3, .stored = true },
	[QUEUE_LIFE]		= { 339, 5, .stored = true },
	[VLS]			= { 344, 4 },
	[CHECK_INBOUND]		= { 348, 1 },
	[CHECK_OUTBOUND]	= { 349, 1 },
	[MKEY_VIOLATIONS]	= { 352, 16 },
	[PKEY_VIOLATIONS]	= { 368, 16 },
	[QKEY_VIOLATIONS]	= { 384, 16 },
	[GUID_COUNT]		= { 400, 8 },
	[REREGISTER]		= { 408, 1 },
	[TRAP_SUPPRESSION]	= { 409, 2, .stored = true },
	[SUBNET_TIMEOUT]	= { 411, 5 },
	[RESPONSE_TIME]		= { 419, 5 },
	[ERROR_THRESHOLDS]	= { 424, 8, .stored = true },
	[SPEED2_ACTIVE]		= { 449, 2 },
	[SPEED2_SUPPORTED]	= { 451, 2 },
	[SPEED2_ENABLED]	= { 453, 3 },
	[CAPABILITIES2]		= { 480, 16 },
	[EXTENDED_ACTIVE]	= { 496, 4 },
	[EXTENDED_SUPPORTED]	= { 500, 4 },
	[EXTENDED_ENABLED]	= { 507, 5 },
};

static u64 get(const u8 *info, enum port_info_field field)
{
	return get_bits(info, layout[field].bit, layout[field].width);
}

static void put(u8 *info, enum port_info_field field, u64 value)
{
	put_bits(info, layout[field].bit, layout[field].width, value);
}

/* Speeds come in three ranges, each with a bit for each speed; a faster range overrides. */
static const struct speed_range {
	enum port_speed first, last;
	enum port_info_field active, supported, enabled;
} speed_ranges[] = {
	{ SPEED_SDR, SPEED_QDR, SPEED_ACTIVE, SPEED_SUPPORTED, SPEED_ENABLED },
	{ SPEED_FDR, SPEED_NDR, EXTENDED_ACTIVE, EXTENDED_SUPPORTED, EXTENDED_ENABLED },
	{ SPEED_XDR, 2 * SPEED_XDR, SPEED2_ACTIVE, SPEED2_SUPPORTED, SPEED2_ENABLED },
};

/* Links always train to the profile's speed and width, so all that is supported is enabled. */
static void put_rates(u8 *info, const struct port *port)
{
	enum port_speed active = port->state == PORT_DOWN ? MIN(port->speed, SPEED_SDR) : port->speed;
	u8 widths = port->width ? port->width | WIDTH_1X : 0;

	for (unsigned int i = 0; i < ARRAY_SIZE(speed_ranges); i++) {
		const struct speed_range *range = &speed_ranges[i];
		unsigned int best = MIN(port->speed, range->last) / range->first;

		put(info, range->active, MIN(active, range->last) / range->first);
		put(info, range->supported, best ? 2 * best - 1 : 0);
		put(info, range->enabled, get(info, range->supported));
	}
	put(info, WIDTH_ACTIVE, port->width);
	put(info, WIDTH_SUPPORTED, widths);
	put(info, WIDTH_ENABLED, widths);
}

static void put_link(u8 *info, const struct port *port)
{
	put_rates(info, port);
	put(info, STATE, port->state);
	put(info, PHYSICAL_STATE, port->physical_state);
	put(info, DOWN_DEFAULT, LINK_DOWN_TO_POLLING);
	put(info, MTU, port->mtu);
	put(info, MAX_MTU, port->max_mtu);
	put(info, VLS, port->vls);
	put(info, MAX_VLS, port->max_vls);
	put(info, VL_HIGH_ENTRIES, VL_ARBITRATION_ENTRIES);
	put(info, VL_LOW_ENTRIES, VL_ARBITRATION_ENTRIES);
	put(info, CHECK_INBOUND, port->management->check_inbound);
	put(info, CHECK_OUTBOUND, port->management->check_outbound);
}

static void put_end_port(u8 *info, const struct port *port, bool authentic)
{
	const struct port_management *management = port->management;

	put(info, MKEY, authentic || !management->mkey_protection ? management->mkey : 0);
	put(info, MKEY_PROTECTION, management->mkey_protection);
	put(info, MKEY_VIOLATIONS, management->mkey_violations);
	put(info, PKEY_VIOLATIONS, port->pkey_violations);
	put(info, QKEY_VIOLATIONS, port->qkey_violations);
	put(info, GID_PREFIX, port->gid_prefix);
	put(info, LID, port->lid);
	put(info, LMC, port->lmc);
	put(info, SM_LID, port->sm_lid);
	put(info, SM_SL, port->sm_sl);
	put(info, CAPABILITIES, port->capabilities);
	put(info, CAPABILITIES2, port->capabilities2);
	put(info, INIT_TYPE_REPLY, port->init_type_reply);
	put(info, GUID_COUNT, MIN(port->guid_count, UINT8_MAX));
	put(info, SUBNET_TIMEOUT, port->subnet_timeout);
	put(info, RESPONSE_TIME, RESPONSE_TIME_EXPONENT);
}

/* In a Set, 0 leaves the states, the MTU and the lanes as they are. */
static bool is_acceptable(struct port *port, const u8 *info)
{
	unsigned int state = get(info, STATE), physical = get(info, PHYSICAL_STATE);

	if (port == end_port(port) &&
	    (get(info, LID) >= LID_MULTICAST_BASE || get(info, SM_LID) >= LID_MULTICAST_BASE))
		return false;
	if (physical && physical != PORT_POLLING && physical != PORT_DISABLED)
		return false;
	if (get(info, MTU) > port->max_mtu || get(info, VLS) > port->max_vls)
		return false;

	/* Only the link itself goes to Init; a manager steps on from there. */
	return state <= PORT_DOWN || state == port->state ||
	       (state == port->state + 1 && state > PORT_INIT && state <= PORT_ACTIVE);
}

static void set_end_port(struct port *port, const u8 *info)
{
	struct port_management *management = port->management;
	bool new_lid = port->lid != get(info, LID) || port->lmc != get(info, LMC);
	bool new_sm = port->sm_lid != get(info, SM_LID) || port->sm_sl != get(info, SM_SL);
	bool new_prefix = port->gid_prefix != get(info, GID_PREFIX);

	management->mkey = get(info, MKEY);
	management->mkey_protection = get(info, MKEY_PROTECTION);
	port->gid_prefix = get(info, GID_PREFIX);
	port->lid = get(info, LID);
	port->lmc = get(info, LMC);
	port->sm_lid = get(info, SM_LID);
	port->sm_sl = get(info, SM_SL);
	port->init_type_reply = get(info, INIT_TYPE_REPLY);
	port->subnet_timeout = get(info, SUBNET_TIMEOUT);

	/* A counter can only be cleared. */
	if (!get(info, MKEY_VIOLATIONS))
		management->mkey_violations = 0;
	if (!get(info, PKEY_VIOLATIONS))
		port->pkey_violations = 0;
	if (!get(info, QKEY_VIOLATIONS))
		port->qkey_violations = 0;

	if (new_lid)
		port_announce(port, PORT_LID_CHANGED, 0);
	if (new_sm)
		port_announce(port, PORT_SM_CHANGED, 0);
	if (new_prefix)
		port_announce(port, PORT_PREFIX_CHANGED, 0);
	if (get(info, REREGISTER))
		port_announce(port, PORT_REREGISTER, 0);
}

static void set_link(struct port *port, const u8 *info)
{
	struct port_management *management = port->management;
	unsigned int state = get(info, STATE), physical = get(info, PHYSICAL_STATE);

	port->mtu = get(info, MTU) ?: port->mtu;
	port->vls = get(info, VLS) ?: port->vls;
	if (node_is_switch(port->node)) {
		management->check_inbound = get(info, CHECK_INBOUND);
		management->check_outbound = get(info, CHECK_OUTBOUND);
	}

	if (physical)
		management->disabled = physical == PORT_DISABLED;
	if (physical || state == PORT_DOWN)
		port_retrain(port);
	else if (state)
		port_set_state(port, state);
}

static void set_port_info(struct port *port, const u8 *info)
{
	port->management->managed = true;
	for (unsigned int field = 0; field < ARRAY_SIZE(layout); field++)
		if (layout[field].stored)
			put(port->management->settings, field, get(info, field));

	if (port == end_port(port))
		set_end_port(port, info);
	/* A switch's port 0 has no link. */
	if (port->number)
		set_link(port, info);
}

enum mad_status serve_port_info(const struct mad_call *call)
{
	/* The modifier's top bit only says that the manager knows of extended speeds. */
	struct port *port = mad_port(call, call->modifier & 0xffff);
	bool acceptable;

	if (!port)
		return MAD_BAD_VALUE;

	acceptable = !call->in || is_acceptable(port, call->in);
	if (call->in && acceptable)
		set_port_info(port, call->in);

	memcpy(call->out, port->management->settings, PORT_INFO_SIZE);
	put(call->out, LOCAL_PORT, call->port->number);
	put_link(call->out, port);
	if (port == end_port(port))
		put_end_port(call->out, port, call->authentic);
	return acceptable ? MAD_OK : MAD_BAD_VALUE;
}

enum mad_status serve_extended_port_info(const struct mad_call *call)
{
	enum { FDR10_SUPPORTED = 7, FDR10_ENABLED = 11, FDR10_ACTIVE = 15 };
	struct port *port = mad_port(call, call->modifier & 0xffff);
	bool supported;

	if (!port)
		return MAD_BAD_VALUE;

	supported = port->speed == SPEED_FDR10 || port->speed == SPEED_FDR;
	if (call->in)
		port->management->fdr10_enabled = call->in[FDR10_ENABLED] & 1;
	call->out[FDR10_SUPPORTED] = supported;
	call->out[FDR10_ENABLED] = supported && port->management->fdr10_enabled;
	call->out[FDR10_ACTIVE] = port->speed == SPEED_FDR10 && port->state != PORT_DOWN;
	return MAD_OK;
}
