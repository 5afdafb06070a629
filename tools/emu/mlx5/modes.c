// SPDX-License-Identifier: GPL-2.0
/* An Ethernet port's speeds and FEC. A change takes effect when the link next comes up. */
#include "registers.h"

#define CONNECTOR_DIRECT_ATTACH	7
#define NEGOTIATED		1

/* In PPLM. RS has one bit for lanes of up to 25 Gb/s, and another for faster ones. */
enum { NO_FEC = BIT(0), FIRECODE = BIT(1), RS_528 = BIT(2), RS_544 = BIT(7), LLRS = BIT(9) };

enum fec_slot { SLOT_NONE, SLOT_10G, SLOT_25G, SLOT_50G, SLOT_100G, SLOT_100G_2X, SLOT_200G_4X,
		SLOT_400G_4X, SLOT_800G_8X, SLOTS };

G_STATIC_ASSERT(SLOTS <= FEC_SLOTS);

#define SLOT(name, offered) { offered, { IFC_PLACE(pplm_reg, fec_override_cap_##name) }, \
				       { IFC_PLACE(pplm_reg, fec_override_admin_##name) } }

static const struct {
	u16 offered;
	struct field capability, choice;
} slots[SLOTS] = {
	[SLOT_10G] = SLOT(10g_40g, NO_FEC | FIRECODE),
	[SLOT_25G] = SLOT(25g, NO_FEC | FIRECODE | RS_528),
	[SLOT_50G] = SLOT(50g, NO_FEC | FIRECODE | RS_528),
	[SLOT_100G] = SLOT(100g, NO_FEC | RS_528),
	[SLOT_100G_2X] = SLOT(100g_2x, RS_544 | LLRS),
	[SLOT_200G_4X] = SLOT(200g_4x, RS_544 | LLRS),
	[SLOT_400G_4X] = SLOT(400g_4x, RS_544),
	[SLOT_800G_8X] = SLOT(800g_8x, RS_544),
};

/* Each speed in the first list of link modes, if it is there, and in the extended. */
static const struct speed {
	u32 megabits;
	u32 mode[2];
	enum fec_slot slot[2];
} speeds[] = {
	{ 1000, { BIT(1), BIT(1) } },
	{ 10000, { BIT(12), BIT(4) }, { SLOT_10G, SLOT_10G } },
	{ 25000, { BIT(27), BIT(6) }, { SLOT_25G, SLOT_25G } },
	{ 40000, { BIT(6), BIT(5) }, { SLOT_10G, SLOT_10G } },
	{ 50000, { BIT(30), BIT(7) }, { SLOT_50G, SLOT_50G } },
	{ 100000, { BIT(20), BIT(10) }, { SLOT_100G, SLOT_100G_2X } },
	{ 200000, { 0, BIT(12) }, { SLOT_NONE, SLOT_200G_4X } },
	{ 400000, { 0, BIT(16) }, { SLOT_NONE, SLOT_400G_4X } },
	{ 800000, { 0, BIT(19) }, { SLOT_NONE, SLOT_800G_8X } },
};

#define for_each_speed(speed) \
	for (const struct speed *speed = speeds; speed < speeds + ARRAY_SIZE(speeds); speed++)

/* A speed with no row is shown as a bit that no list assigns. */
#define UNKNOWN_MODE BIT(17)

static bool is_extended(const struct hca *hca)
{
	return hca_setting(hca, "firmware.extended_ethernet_modes");
}

/* Firmware with the extended list still takes a choice from the first. */
static bool uses_extended(const struct hca *hca)
{
	return is_extended(hca) && !hca->nic.modes.from_first_list;
}

static u32 mode_of(u32 megabits, bool extended)
{
	for_each_speed(speed) {
		if (speed->megabits == megabits && speed->mode[extended])
			return speed->mode[extended];
	}
	return UNKNOWN_MODE;
}

static u32 supported_modes(const struct hca *hca, const struct port *port, bool extended)
{
	u32 modes = extended == is_extended(hca) ? mode_of(port->ethernet_speed, extended) : 0;

	for_each_speed(speed) {
		if (speed->megabits <= port->ethernet_speed)
			modes |= speed->mode[extended];
	}
	return modes;
}

static u32 chosen_modes(const struct hca *hca, const struct port *port)
{
	return hca->nic.modes.chosen ?: supported_modes(hca, port, uses_extended(hca));
}

void mlx5_describe_ethernet_speeds(const struct hca *hca, const struct port *port, u8 *ptys)
{
	bool up = port->physical_state == PORT_LINK_UP, extended = uses_extended(hca);
	u32 megabits = port->ethernet.active.megabits, chosen = chosen_modes(hca, port);

	IFC_SET(ptys_reg, ptys, local_port, port->number);
	IFC_SET(ptys_reg, ptys, proto_mask, PROTOCOL_ETHERNET);
	IFC_SET(ptys_reg, ptys, an_disable_cap, 1);
	IFC_SET(ptys_reg, ptys, an_disable_admin, port->ethernet.set.forced);
	IFC_SET(ptys_reg, ptys, an_status, up && !port->ethernet.set.forced ? NEGOTIATED : 0);
	IFC_SET(ptys_reg, ptys, eth_proto_capability, supported_modes(hca, port, false));
	IFC_SET(ptys_reg, ptys, eth_proto_admin, extended ? 0 : chosen);
	IFC_SET(ptys_reg, ptys, eth_proto_oper, up && !extended ? mode_of(megabits, false) : 0);
	if (!is_extended(hca))
		return;
	IFC_SET(ptys_reg, ptys, connector_type, CONNECTOR_DIRECT_ATTACH);
	IFC_SET(ptys_reg, ptys, ext_eth_proto_capability, supported_modes(hca, port, true));
	IFC_SET(ptys_reg, ptys, ext_eth_proto_admin, extended ? chosen : 0);
	IFC_SET(ptys_reg, ptys, ext_eth_proto_oper, up ? mode_of(megabits, true) : 0);
}

static enum fec fec_of(u16 choice, u32 megabits)
{
	if (!choice)
		return usual_fec(megabits);
	return choice == NO_FEC ? FEC_OFF : choice == FIRECODE ? FEC_BASE_R :
	       choice == LLRS ? FEC_LOW_LATENCY_RS : FEC_RS;
}

static void make_offer(const struct hca *hca, struct port *port)
{
	struct link_mode *offer = port->ethernet.set.offer;
	bool extended = uses_extended(hca);

	memset(offer, 0, sizeof(port->ethernet.set.offer));
	for_each_speed(speed) {
		u16 choice = hca->nic.modes.fec[speed->slot[extended]];

		if (chosen_modes(hca, port) & speed->mode[extended])
			*offer++ = (struct link_mode){ speed->megabits, fec_of(choice, speed->megabits) };
	}
}

bool mlx5_write_ptys(const struct access_request *access)
{
	u32 first = IFC_GET(ptys_reg, access->in, eth_proto_admin);
	u32 extended = IFC_GET(ptys_reg, access->in, ext_eth_proto_admin);
	struct hca *hca = access->hca;

	if (!mlx5_supported(access->command, "setting InfiniBand's speed", true, hca_is_ethernet(hca)) ||
	    !mlx5_within(access->command, "proto_mask", IFC_GET(ptys_reg, access->in, proto_mask),
			 PROTOCOL_ETHERNET, PROTOCOL_ETHERNET) ||
	    !mlx5_supported(access->command, "ext_eth_proto_admin", extended, is_extended(hca)))
		return false;
	if (!first == !extended || (first | extended) & ~supported_modes(hca, access->port, extended))
		return mlx5_refuse(access->command, BAD_PARAMETER,
				   "PTYS needs supported modes from one list, not %#x and %#x", first,
				   extended);

	hca->nic.modes.chosen = first | extended;
	hca->nic.modes.from_first_list = first;
	access->port->ethernet.set.forced = IFC_GET(ptys_reg, access->in, an_disable_admin);
	make_offer(hca, access->port);
	return true;
}

static u16 fec_offered(const struct access_request *access, enum fec_slot slot)
{
	for_each_speed(speed) {
		if (speed->megabits <= access->port->ethernet_speed &&
		    (speed->slot[false] == slot || speed->slot[is_extended(access->hca)] == slot))
			return slots[slot].offered;
	}
	return 0;
}

/* The register has grown, and an older driver's ends before the fastest lanes. */
static bool has_slot(u32 length, enum fec_slot slot)
{
	return IFC_SIZE(access_register_in) + (slots[slot].choice.bit + slots[slot].choice.width) / 8 <=
	       length;
}

static u16 active_fec(const struct access_request *access)
{
	static const u16 bits[FECS] = { 0, NO_FEC, FIRECODE, RS_528, LLRS };
	const struct link_mode *active = &access->port->ethernet.active;

	if (access->port->physical_state != PORT_LINK_UP)
		return 0;
	if (active->fec == FEC_RS && active->megabits >= 100000 && uses_extended(access->hca))
		return RS_544;
	return bits[active->fec];
}

static bool read_pplm(const struct access_request *access)
{
	IFC_SET(pplm_reg, access->out, local_port, access->port->number);
	IFC_SET(pplm_reg, access->out, fec_mode_active, active_fec(access));
	for (enum fec_slot slot = SLOT_10G; slot < SLOTS; slot++) {
		if (!has_slot(access->command->out_length, slot))
			continue;
		field_put(access->out, &slots[slot].capability, fec_offered(access, slot));
		field_put(access->out, &slots[slot].choice, access->hca->nic.modes.fec[slot]);
	}
	return true;
}

static bool write_pplm(const struct access_request *access)
{
	struct port_modes wanted = access->hca->nic.modes;

	for (enum fec_slot slot = SLOT_10G; slot < SLOTS; slot++) {
		u16 choice;

		if (!has_slot(access->command->in_length, slot))
			continue;
		choice = field_get(access->in, &slots[slot].choice);
		if (choice & (choice - 1) || choice & ~fec_offered(access, slot))
			return mlx5_refuse(access->command, BAD_PARAMETER, "%s cannot be %#x",
					   slots[slot].choice.name, choice);
		wanted.fec[slot] = choice;
	}
	access->hca->nic.modes = wanted;
	make_offer(access->hca, access->port);
	return true;
}

#define SHORTEST_PPLM (IFC_BIT(pplm_reg, fec_override_cap_800g_8x) / 8)

const struct hca_register mlx5_mode_registers[] = {
	{ 0x5023, "PPLM", SHORTEST_PPLM, read_pplm, write_pplm, PORT_SETTING, CAP_FIELD(pcam_reg) },
	{ }
};
