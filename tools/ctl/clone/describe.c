// SPDX-License-Identifier: GPL-2.0
/* What a report shows directly: the chip, its firmware and its ports. */
#include <inttypes.h>

#include "clone/draft.h"
#include "host/system.h"

#define MLX4_PORTS	2

/* By their codes in verbs. */
static const struct {
	u16 code;
	const char *name;
	u32 lane_mbps;	/* on Ethernet, where nothing has the slowest code's own rate */
} speeds[] = {
	{ 1, "SDR", 1000 },	{ 2, "DDR", 5000 },	{ 4, "QDR", 10000 },
	{ 8, "FDR10", 10000 },	{ 16, "FDR", 14000 },	{ 32, "EDR", 25000 },
	{ 64, "HDR", 50000 },	{ 128, "NDR", 100000 },	{ 256, "XDR", 200000 },
};

static const u8 lanes_of_width[] = { [1] = 1, [2] = 4, [4] = 8, [8] = 12, [16] = 2 };

static void describe_identity(struct draft *draft, const struct report *report)
{
	g_auto(GStrv) board_id = match_groups("^[a-z\\d_.-]{1,16}$", report->board_id);
	const unsigned int *known = report->line[0];
	const u64 *value = report->value[0];

	observe(draft, "pci.device", "%#" PRIx64, value[VENDOR_PART_ID]);
	if (known[HW_VER] && value[HW_VER] <= UINT8_MAX)
		observe(draft, "pci.revision", "%#" PRIx64, value[HW_VER]);
	if (known[FW_VER])
		observe(draft, "firmware.version", "%u.%u.%u", (u16)(value[FW_VER] >> 32),
			(u16)(value[FW_VER] >> 16), (u16)value[FW_VER]);
	if (board_id && g_str_is_ascii(report->board_id))
		observe(draft, "firmware.board_id", "%s", report->board_id);
	else
		draft_note(draft, "board_id is %s, so it is that of %s",
			   *report->board_id ? "not a PSID" : "not known", draft->base);
	if (known[VENDOR_ID])
		observe(draft, "firmware.vendor_id", "%#" PRIx64, value[VENDOR_ID]);
	if (known[HW_VER] && draft->chip->family == MLX4)
		observe(draft, "firmware.node_revision", "%#" PRIx64, value[HW_VER]);
	assume(draft, "firmware.hardware_id", "%#x", draft->chip->hardware_id);
}

/* Old programs print no link layer. Only Ethernet has no room for a second P_Key. */
static void guess_link_layer(struct draft *draft, struct report *report, unsigned int port)
{
	bool shown = report->line[port][PKEY_TBL_LEN];
	bool ethernet = shown ? report->value[port][PKEY_TBL_LEN] == 1 : draft->chip->only_ethernet;

	report_set(report, port, LINK_LAYER,
		   ethernet ? IBV_LINK_LAYER_ETHERNET : IBV_LINK_LAYER_INFINIBAND);
	if (!shown)
		draft_note(draft, "port %u is taken to be %s", port,
			   ethernet ? "Ethernet" : "InfiniBand");
}

/* A report may show one port in full, and the other briefly or not at all. */
static void copy_from_twin(struct draft *draft, struct report *report, unsigned int port,
			   unsigned int twin)
{
	bool copied = false;

	if (report->line[port][LINK_LAYER] && report->line[twin][LINK_LAYER] &&
	    report_is_ethernet(report, port) != report_is_ethernet(report, twin))
		return;

	for (enum attribute i = FIRST_OF_PORT; i < ATTRIBUTES; i++) {
		bool of_link = i == STATE || i == ACTIVE_WIDTH || i == ACTIVE_SPEED;

		if (report->line[port][i] || !report->line[twin][i] ||
		    (of_link && report->value[twin][STATE] == IBV_PORT_DOWN))
			continue;
		report->value[port][i] = report->value[twin][i];
		report->line[port][i] = report->line[twin][i];
		copied = true;
	}
	if (copied)
		draft_note(draft, "what is not shown of port %u is taken from port %u", port, twin);
}

static bool is_shown(const struct report *report, unsigned int port)
{
	for (enum attribute i = FIRST_OF_PORT; i < ATTRIBUTES; i++)
		if (report->line[port][i])
			return true;
	return false;
}

static bool count_ports(struct draft *draft, struct report *report, GError **error)
{
	unsigned int most = draft->chip->family == MLX4 ? MLX4_PORTS : MAX_PORTS;
	unsigned int last = MAX_PORTS;

	while (last > 1 && !is_shown(report, last))
		last--;
	if (!report->line[0][PHYS_PORT_CNT])
		report->value[0][PHYS_PORT_CNT] = last;

	if (last > report->value[0][PHYS_PORT_CNT])
		return fail(error, "it shows port %u, but phys_port_cnt is %" PRIu64, last,
			    report->value[0][PHYS_PORT_CNT]);
	return report->value[0][PHYS_PORT_CNT] <= most ||
	       fail(error, "it has %" PRIu64 " ports, and a %s has at most %u",
		    report->value[0][PHYS_PORT_CNT], draft->chip->name, most);
}

static bool complete_ports(struct draft *draft, struct report *report, GError **error)
{
	unsigned int count = report->value[0][PHYS_PORT_CNT];

	for (unsigned int port = 1; port <= count; port++) {
		for (unsigned int twin = 1; twin <= count; twin++)
			copy_from_twin(draft, report, port, twin);
		if (!report->line[port][LINK_LAYER])
			guess_link_layer(draft, report, port);
		if (draft->chip->family == MLX5 &&
		    report_is_ethernet(report, port) != report_is_ethernet(report, 1))
			return fail(error, "ports 1 and %u differ in link_layer, as those of no %s do",
				    port, draft->chip->name);
	}
	return true;
}

static void describe_ethernet_rate(struct draft *draft, unsigned int port, u32 lane_mbps,
				   unsigned int lanes)
{
	observe_number(draft, port_key(port, "ethernet_speed"), lane_mbps * lanes);
	/* The first list of link modes has no lane faster than this. */
	if (draft->chip->family == MLX5 && lanes * lane_mbps >= 100000)
		assume(draft, "firmware.extended_ethernet_modes", lane_mbps > 25000 ? "yes" : "no");
}

static void describe_link(struct draft *draft, const struct report *report, unsigned int port)
{
	const u64 *value = report->value[port];
	unsigned int lanes = value[ACTIVE_WIDTH] < ARRAY_SIZE(lanes_of_width) ?
			     lanes_of_width[value[ACTIVE_WIDTH]] : 0;

	if (report->line[port][STATE])
		observe_flag(draft, port_key(port, "plugged"), value[STATE] != IBV_PORT_DOWN);
	/* The rate of a link that is down is whatever it last tried. */
	if (value[STATE] == IBV_PORT_DOWN || !lanes)
		return;

	for (size_t i = 0; i < ARRAY_SIZE(speeds); i++) {
		if (speeds[i].code != value[ACTIVE_SPEED])
			continue;
		if (report_is_ethernet(report, port)) {
			describe_ethernet_rate(draft, port, speeds[i].lane_mbps, lanes);
		} else {
			observe(draft, port_key(port, "speed"), "%s", speeds[i].name);
			observe(draft, port_key(port, "width"), "%ux", lanes);
		}
		return;
	}
	draft_note(draft, "port %u runs at an unknown speed, so it has that of %s", port,
		   draft->base);
}

static void describe_infiniband(struct draft *draft, const struct report *report,
				unsigned int port)
{
	static const u8 lanes[] = { 0, 1, 2, 4, 8, 15 };
	const u64 *value = report->value[port];

	if (value[MAX_MTU])
		observe_number(draft, port_key(port, "mtu"), 128 << value[MAX_MTU]);
	if (value[MAX_VL_NUM] && value[MAX_VL_NUM] < ARRAY_SIZE(lanes))
		observe_number(draft, port_key(port, "vls"), lanes[value[MAX_VL_NUM]]);
	if (report->line[port][PORT_CAP_FLAGS])
		observe(draft, port_key(port, "capability_mask"), "0x%08" PRIx64,
			value[PORT_CAP_FLAGS]);
	if (report->line[port][PORT_CAP_FLAGS2])
		observe(draft, port_key(port, "capability_mask2"), "0x%04" PRIx64,
			value[PORT_CAP_FLAGS2]);
	/* The MTU and the lanes are as a driver left them, and the next is to find them so. */
	if (draft->chip->family == MLX4)
		assume(draft, port_key(port, "adjustable_limits"), "no");
}

static bool choose_chip(struct draft *draft, const struct report *report, GError **error)
{
	u64 part = report->value[0][VENDOR_PART_ID];

	draft->chip = chip_find(part, report->value[0][HW_VER]);
	if (!draft->chip)
		return fail(error, "vendor_part_id %" PRIu64 " is not a ConnectX", part);
	return draft->chip->infiniband_base ||
	       fail(error, "the emulator has no %s", draft->chip->name);
}

bool describe_card(struct draft *draft, struct report *report, GError **error)
{
	if (!choose_chip(draft, report, error) || !count_ports(draft, report, error) ||
	    !complete_ports(draft, report, error))
		return false;

	draft->base = report_is_ethernet(report, 1) ? draft->chip->ethernet_base :
						      draft->chip->infiniband_base;
	describe_identity(draft, report);
	for (unsigned int port = 1; port <= report->value[0][PHYS_PORT_CNT]; port++) {
		bool ethernet = report_is_ethernet(report, port);

		observe(draft, port_key(port, "link_layer"), ethernet ? "eth" : "ib");
		describe_link(draft, report, port);
		if (!ethernet)
			describe_infiniband(draft, report, port);
	}
	return true;
}
