// SPDX-License-Identifier: GPL-2.0
/*
 * An Ethernet port's settings and filters. Emulated links have no rate, so
 * scheduling is checked and then has nothing to do.
 */
#include "ether.h"

#define CLEAR_FILTER		BIT_ULL(63)
#define DEFAULT_MTU		1526
/* Linux adds this much to the MTU, even to the largest that the card allows. */
#define FRAMING			(ETH_HLEN + 2 * VLAN_TAG_BYTES + ETH_FCS_LEN)
#define METHOD_RESPONSE		0x81
#define UNIT_100_MBPS		3
#define UNIT_1_GBPS		4
#define NO_LIMIT_MBPS		255000

enum multicast_filter_action {
	FILTER_ADD,
	FILTER_DISABLE,
	FILTER_ENABLE,
};

enum cable_error {
	CABLE_ABSENT		= 3,
	CABLE_BAD_OFFSET	= 6,
	CABLE_BAD_I2C_ADDRESS	= 7,
};

void mlx4_reset_ethernet(struct mlx4 *hca, struct port *port)
{
	struct ethernet_port *state = &mlx4_port(port)->ethernet;
	struct engine_port *served = &hca->engine.ports[port->number - 1];

	g_clear_pointer(&state->multicast_filter, g_hash_table_unref);
	for (size_t i = 0; i < ARRAY_SIZE(state->default_groups); i++)
		g_clear_pointer(&state->default_groups[i], g_free);
	memset(served->gids, 0, sizeof(served->gids));
	port_set_longest_frame(port, DEFAULT_MTU - ETH_FCS_LEN);
	port->ethernet.set = (struct ethernet_settings){};
}

static void set_pausing(const u8 *request, struct ethernet_settings *set)
{
	if (GET(set_port_general, request, set_send_pause)) {
		set->pause_tx = GET(set_port_general, request, send_pause);
		set->pfc_tx = GET(set_port_general, request, send_pfc);
	}
	if (GET(set_port_general, request, set_receive_pause)) {
		set->pause_rx = GET(set_port_general, request, receive_pause);
		set->pfc_rx = GET(set_port_general, request, receive_pfc);
	}
}

static bool set_general(struct call *call, struct port *port)
{
	const u8 *request = call->in;
	u32 mtu = GET(set_port_general, request, mtu);

	if ((GET(set_port_general, request, send_pause) &&
	     GET(set_port_general, request, send_pfc)) ||
	    (GET(set_port_general, request, receive_pause) &&
	     GET(set_port_general, request, receive_pfc)))
		return refuse(call, STATUS_BAD_PARAMETER, "pause and PFC exclude each other");
	set_pausing(request, &port->ethernet.set);
	if (GET(set_port_general, request, set_roce_mode)) {
		if (!require_feature(call, "roce_v2", true, CAP(call->hca, roce_v2)))
			return false;
		mlx4_port(port)->ethernet.roce_v2 =
			GET(set_port_general, request, roce_mode) == ROCE_MODE_V2;
	}
	if (GET(set_port_general, request, set_user_mtu))
		mlx4_port(port)->ethernet.user_mtu = GET(set_port_general, request, user_mtu);
	if (GET(set_port_general, request, set_user_mac)) {
		if (!require_feature(call, "user_mac", true, CAP(call->hca, user_mac)))
			return false;
		mlx4_port(port)->ethernet.user_mac = GET(set_port_general, request, user_mac);
	}
	if (!GET(set_port_general, request, set_mtu))
		return true;
	if (!require_range(call, "the MTU", mtu, ETH_ZLEN + ETH_FCS_LEN,
			   GET(port_cap, mlx4_port(port)->caps, eth_mtu) + FRAMING))
		return false;
	port_set_longest_frame(port, mtu - ETH_FCS_LEN);
	return true;
}

/* Paths hold indexes into these two tables, so they follow any change. */
static bool set_macs(struct call *call, struct port *port)
{
	struct ethernet_port *state = &mlx4_port(port)->ethernet;

	memcpy(state->macs, call->in, sizeof(state->macs));
	table_for_each(&call->hca->qps, mlx4_resolve_roce_path, call->hca);
	return true;
}

static bool set_vlans(struct call *call, struct port *port)
{
	struct ethernet_port *state = &mlx4_port(port)->ethernet;

	if (GET(vlan_entry, call->in, valid) || GET(vlan_entry, call->in + vlan_entry_SIZE, valid))
		return refuse(call, STATUS_BAD_PARAMETER,
			      "entries 0 and 1 stand for no VLAN and an unknown one");
	memcpy(state->vlans, call->in, sizeof(state->vlans));
	table_for_each(&call->hca->qps, mlx4_resolve_roce_path, call->hca);
	return true;
}

static bool set_classes(struct call *call, struct port *port)
{
	u32 classes = GET(port_cap, mlx4_port(port)->caps, max_traffic_classes) ?: PRIORITIES;

	for (unsigned int priority = 0; priority < PRIORITIES; priority++) {
		if (!require_range(call, "a traffic class", get_bits(call->in, 4 * priority, 4), 0,
				   classes - 1))
			return false;
	}
	return require_feature(call, "ets", true, CAP(call->hca, ets));
}

static bool set_scheduler(struct call *call, struct port *port)
{
	for (unsigned int class = 0; class < PRIORITIES; class++) {
		const u8 *entry = call->in + class * scheduler_entry_SIZE;
		u32 megabits = GET(scheduler_entry, entry, rate) *
			       (GET(scheduler_entry, entry, rate_unit) == UNIT_1_GBPS ? 1000 : 100);

		if (!require_range(call, "a share", GET(scheduler_entry, entry, share), 0, 100) ||
		    !require_range(call, "a rate's unit", GET(scheduler_entry, entry, rate_unit),
				   UNIT_100_MBPS, UNIT_1_GBPS))
			return false;
		port->ethernet.set.class_megabits[class] = megabits == NO_LIMIT_MBPS ? 0 : megabits;
	}
	return require_feature(call, "ets", true, CAP(call->hca, ets));
}

#define SETTING(set, form, entries)	{ set, #form, form##_layout, form##_SIZE, entries }

/* By the second byte of SET_PORT's modifier. */
static const struct setting {
	bool (*set)(struct call *call, struct port *port);
	const char *name;
	const struct field *layout;
	size_t entry_size;
	unsigned int entries;
} settings[] = {
	[0x0] = SETTING(set_general, set_port_general, 1),
	[0x2] = SETTING(set_macs, mac_entry, ADDRESS_ENTRIES),
	[0x3] = SETTING(set_vlans, vlan_entry, ADDRESS_ENTRIES),
	[0x5] = SETTING(mlx4_set_gids, gid_entry, ADDRESS_ENTRIES),
	[0x8] = SETTING(set_classes, priority_classes, 1),
	[0x9] = SETTING(set_scheduler, scheduler_entry, PRIORITIES),
	[0xd] = SETTING(mlx4_set_roce_addresses, roce_entry, ADDRESS_ENTRIES),
};

/* Each entry is a record of its own, because drivers fill a table in any order. */
static void record_setting(const struct call *call, const struct port *port,
			   const struct setting *setting)
{
	g_autofree char *name = g_strjoin("/", call->name, setting->name, NULL);
	static const u8 empty[set_port_general_SIZE];

	for (unsigned int i = 0; i < setting->entries; i++) {
		const u8 *entry = call->in + i * setting->entry_size;
		struct record *record;

		if (!memcmp(entry, empty, setting->entry_size))
			continue;
		record = record_begin(call->hca->card, "command", name, "port", port->number);
		record_layout(record, setting->name, setting->layout, entry, setting->entry_size);
		record_end(record);
	}
}

bool mlx4_set_ethernet_port(struct call *call)
{
	struct port *port = mlx4_find_port(call, call->in_modifier & 0xff);
	u32 kind = call->in_modifier >> 8;

	if (!port || !mlx4_choose_protocol(call, port, LINK_ETHERNET))
		return false;
	if (kind >= ARRAY_SIZE(settings) || !settings[kind].set)
		return refuse(call, STATUS_BAD_PARAMETER, "setting %#x is not modelled", kind);
	record_setting(call, port, &settings[kind]);
	return settings[kind].set(call, port);
}

/* No driver that is known to work sets a filter before it has opened the port once. */
static struct port *find_filtering_port(struct call *call)
{
	struct port *port = mlx4_find_port(call, call->in_modifier);

	if (!port || mlx4_port(port)->was_opened)
		return port;
	refuse(call, STATUS_BAD_SYSTEM_STATE, "the port has had no INIT_PORT yet");
	return NULL;
}

bool mlx4_set_vlan_filter(struct call *call)
{
	struct port *port = find_filtering_port(call);

	if (!port)
		return false;
	memcpy(mlx4_port(port)->ethernet.vlan_filter, call->in, VLAN_FILTER_SIZE);
	mlx4_port(port)->ethernet.filters_vlans = true;
	return true;
}

bool mlx4_set_multicast_filter(struct call *call)
{
	struct port *port = find_filtering_port(call);
	struct ethernet_port *state;

	if (!port)
		return false;
	state = &mlx4_port(port)->ethernet;
	if (!state->multicast_filter)
		state->multicast_filter = g_hash_table_new(NULL, NULL);
	if (call->op_modifier != FILTER_ADD) {
		state->filters_multicast = call->op_modifier == FILTER_ENABLE;
		return true;
	}
	if (call->in_param & CLEAR_FILTER)
		g_hash_table_remove_all(state->multicast_filter);
	g_hash_table_add(state->multicast_filter, GSIZE_TO_POINTER(call->in_param & MAC_BROADCAST));
	return true;
}

bool mlx4_read_module(struct call *call, const struct port *port)
{
	size_t offset = GET(module_mad, call->in, offset);
	size_t length = GET(module_mad, call->in, length);
	u8 page[MODULE_PAGE_BYTES];
	u8 *response = call->out;

	memcpy(response, call->in, MAD_SIZE);
	PUT(module_mad, response, method, METHOD_RESPONSE);
	if (!module_read(port, GET(module_mad, call->in, page), page))
		PUT(module_mad, response, cable_error, CABLE_ABSENT);
	else if (GET(module_mad, call->in, i2c_address) != MODULE_I2C_ADDRESS)
		PUT(module_mad, response, cable_error, CABLE_BAD_I2C_ADDRESS);
	else if (length > module_mad_data_WIDTH / 8 || offset + length > sizeof(page))
		PUT(module_mad, response, cable_error, CABLE_BAD_OFFSET);
	else
		memcpy(AT(module_mad, response, data), page + offset, length);
	return true;
}
