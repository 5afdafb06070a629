// SPDX-License-Identifier: GPL-2.0
/* The registers behind ACCESS_REG. */
#include "command.h"
#include "pci.h"

#define PROTOCOL_IB		BIT(0)
#define PROTOCOL_ETHERNET	BIT(2)
#define STATUS_UP		1
#define STATUS_DOWN		2
#define GROUP_IB_COUNTERS	0x20
#define LARGEST_ETHERNET_MTU	10000
#define SMALLEST_ETHERNET_MTU	68
#define MULTIPLIER_SECONDS	1

/* In the manner of mlx5_ifc.h, which lacks them. */
struct mlx5_ifc_node_description_bits {
	u8 text[NODE_DESCRIPTION_SIZE][8];
};

struct mlx5_ifc_host_endianness_bits {
	u8 big_endian[1], reserved_at_1[127];
};

struct mlx5_ifc_general_information_bits {
	u8 revision[16], device_id[16], reserved_at_20[48], hardware_id[16], reserved_at_60[160];
	u8 reserved_at_100[8], major[8], minor[8], subminor[8], reserved_at_120[992];
};

/* An access to one register, whose answer starts as zeros or, for a write, as the request. */
struct access_request {
	struct command *command;
	struct hca *hca;
	struct port *port;
	const u8 *in;
	u8 *out;
};

/* The bit of each speed in the first list of link modes, if it has one, and in the extended. */
static const struct {
	u32 megabits;
	u32 mode;
	u32 extended_mode;
} ethernet_modes[] = {
	{ 1000, BIT(1), BIT(1) },
	{ 10000, BIT(12), BIT(4) },
	{ 25000, BIT(27), BIT(6) },
	{ 40000, BIT(6), BIT(5) },
	{ 50000, BIT(30), BIT(7) },
	{ 100000, BIT(20), BIT(10) },
	{ 200000, 0, BIT(12) },
	{ 400000, 0, BIT(16) },
	{ 800000, 0, BIT(19) },
};

/* A speed with no row is shown as a bit that no list assigns. */
#define UNKNOWN_MODE BIT(17)

static bool link_is_up(const struct port *port)
{
	return port->physical_state == PORT_LINK_UP;
}

void mlx5_describe_ethernet_speeds(const struct hca *hca, const struct port *port, u8 *ptys)
{
	bool extended = hca_setting(hca, "firmware.extended_ethernet_modes");
	u32 supported = 0, active = UNKNOWN_MODE;

	for (size_t i = 0; i < ARRAY_SIZE(ethernet_modes); i++) {
		u32 mode = extended ? ethernet_modes[i].extended_mode : ethernet_modes[i].mode;

		if (ethernet_modes[i].megabits <= port->ethernet_speed)
			supported |= mode;
		if (ethernet_modes[i].megabits == port->ethernet_speed && mode)
			active = mode;
	}
	supported |= active;
	if (!link_is_up(port))
		active = 0;

	IFC_SET(ptys_reg, ptys, local_port, port->number);
	IFC_SET(ptys_reg, ptys, proto_mask, PROTOCOL_ETHERNET);
	if (extended) {
		IFC_SET(ptys_reg, ptys, ext_eth_proto_capability, supported);
		IFC_SET(ptys_reg, ptys, ext_eth_proto_admin, supported);
		IFC_SET(ptys_reg, ptys, ext_eth_proto_oper, active);
	} else {
		IFC_SET(ptys_reg, ptys, eth_proto_capability, supported);
		IFC_SET(ptys_reg, ptys, eth_proto_admin, supported);
		IFC_SET(ptys_reg, ptys, eth_proto_oper, active);
	}
}

void mlx5_describe_ib_speeds(const struct port *port, u8 *ptys)
{
	/* Unlike PortInfo, this register has the widths in order. */
	static const u8 widths[] = {
		[WIDTH_1X] = BIT(0), [WIDTH_2X] = BIT(1), [WIDTH_4X] = BIT(2),
		[WIDTH_8X] = BIT(3), [WIDTH_12X] = BIT(4),
	};
	u16 width = widths[port->width], speeds = 2 * port->speed - 1;

	IFC_SET(ptys_reg, ptys, local_port, port->number);
	IFC_SET(ptys_reg, ptys, proto_mask, PROTOCOL_IB);
	IFC_SET(ptys_reg, ptys, ib_link_width_capability, width | widths[WIDTH_1X]);
	IFC_SET(ptys_reg, ptys, ib_link_width_admin, width | widths[WIDTH_1X]);
	IFC_SET(ptys_reg, ptys, ib_proto_capability, speeds);
	IFC_SET(ptys_reg, ptys, ib_proto_admin, speeds);
	IFC_SET(ptys_reg, ptys, ib_link_width_oper, link_is_up(port) ? width : 0);
	IFC_SET(ptys_reg, ptys, ib_proto_oper, link_is_up(port) ? port->speed : 0);
}

static bool read_ptys(const struct access_request *access)
{
	bool ethernet = hca_is_ethernet(access->hca);
	unsigned int protocol = ethernet ? PROTOCOL_ETHERNET : PROTOCOL_IB;

	if (!mlx5_within(access->command, "proto_mask", IFC_GET(ptys_reg, access->in, proto_mask),
			 protocol, protocol))
		return false;
	if (ethernet)
		mlx5_describe_ethernet_speeds(access->hca, access->port, access->out);
	else
		mlx5_describe_ib_speeds(access->port, access->out);
	return true;
}

void mlx5_describe_mtu(const struct hca *hca, const struct port *port, u8 *pmtu)
{
	bool ethernet = hca_is_ethernet(hca);
	u16 mtu = ethernet ? hca->vport.port_mtu : 128 << port->mtu;

	IFC_SET(pmtu_reg, pmtu, local_port, port->number);
	IFC_SET(pmtu_reg, pmtu, max_mtu, ethernet ? LARGEST_ETHERNET_MTU : 128 << port->max_mtu);
	IFC_SET(pmtu_reg, pmtu, admin_mtu, mtu);
	IFC_SET(pmtu_reg, pmtu, oper_mtu, mtu);
}

static bool read_pmtu(const struct access_request *access)
{
	mlx5_describe_mtu(access->hca, access->port, access->out);
	return true;
}

static bool is_ethernet(const struct access_request *access)
{
	return mlx5_supported(access->command, "this on an InfiniBand port", true,
			      hca_is_ethernet(access->hca));
}

static bool write_pmtu(const struct access_request *access)
{
	u16 mtu = IFC_GET(pmtu_reg, access->in, admin_mtu);

	if (!is_ethernet(access) || !mlx5_within(access->command, "admin_mtu", mtu,
						 SMALLEST_ETHERNET_MTU, LARGEST_ETHERNET_MTU))
		return false;
	access->hca->vport.port_mtu = mtu;
	return true;
}

static bool read_paos(const struct access_request *access)
{
	const struct port *port = access->port;

	IFC_SET(paos_reg, access->out, local_port, port->number);
	IFC_SET(paos_reg, access->out, admin_status, port->enabled ? STATUS_UP : STATUS_DOWN);
	IFC_SET(paos_reg, access->out, oper_status, link_is_up(port) ? STATUS_UP : STATUS_DOWN);
	return true;
}

static bool write_paos(const struct access_request *access)
{
	unsigned int status = IFC_GET(paos_reg, access->in, admin_status);

	if (!IFC_GET(paos_reg, access->in, ase))
		return true;
	if (!mlx5_within(access->command, "admin_status", status, STATUS_UP, STATUS_DOWN))
		return false;
	port_enable(access->port, status == STATUS_UP);
	return true;
}

void mlx5_describe_lanes(const struct port *port, u8 *pvlc)
{
	/* PortInfo has a code where this register has the count. */
	u8 most = MIN(BIT(port->max_vls) / 2, 15);

	IFC_SET(pvlc_reg, pvlc, local_port, port->number);
	IFC_SET(pvlc_reg, pvlc, vl_hw_cap, most);
	IFC_SET(pvlc_reg, pvlc, vl_admin, most);
	IFC_SET(pvlc_reg, pvlc, vl_operational, MIN(BIT(port->vls) / 2, 15));
}

static bool read_pvlc(const struct access_request *access)
{
	mlx5_describe_lanes(access->port, access->out);
	return true;
}

static bool write_pcap(const struct access_request *access)
{
	mlx5_port_set_capabilities(access->hca, access->port, UINT32_MAX,
				   IFC_GET(pcap_reg, access->in, port_capability_mask[0]));
	return true;
}

/* Like those of the performance agent, these counters stop at their greatest value. */
#define PUT_COUNTER(set, name, value)						\
	IFC_SET(ib_port_cntrs_grp_data_layout, set, name,			\
		MIN(value, bits_max(IFC_WIDTH(ib_port_cntrs_grp_data_layout, name))))

static bool read_ppcnt(const struct access_request *access)
{
	const struct port_counters *counters = &access->port->counters;
	u8 *set = IFC_AT(ppcnt_reg, access->out, counter_set);

	if (!mlx5_within(access->command, "grp", IFC_GET(ppcnt_reg, access->in, grp),
			 GROUP_IB_COUNTERS, GROUP_IB_COUNTERS))
		return false;

	memcpy(access->out, access->in, set - access->out);
	PUT_COUNTER(set, link_downed_counter, counters->link_downed);
	PUT_COUNTER(set, port_rcv_errors, counters->receive_errors);
	PUT_COUNTER(set, port_rcv_switch_relay_errors, counters->relay_errors);
	PUT_COUNTER(set, port_xmit_discards, counters->send_discards);
	PUT_COUNTER(set, port_xmit_constraint_errors, counters->send_constraint_errors);
	PUT_COUNTER(set, port_rcv_constraint_errors, counters->receive_constraint_errors);
	PUT_COUNTER(set, vl_15_dropped, counters->vl15_dropped);
	return true;
}

static bool read_pcam(const struct access_request *access)
{
	IFC_SET(pcam_reg, access->out, port_access_reg_cap_mask.regs_5000_to_507f.ppcnt, 1);
	IFC_SET(pcam_reg, access->out, feature_cap_mask.enhanced_features.ptys_extended_ethernet,
		hca_setting(access->hca, "firmware.extended_ethernet_modes"));
	return mlx5_supported(access->command, "pcam_reg", true, CAP(access->hca, pcam_reg));
}

static bool read_mcam(const struct access_request *access)
{
	/* MGIR is register 32 of group 0. */
	IFC_SET(mcam_reg, access->out, mng_access_reg_cap_mask.access_regs.regs_39_to_32,
		!IFC_GET(mcam_reg, access->in, access_reg_group));
	return mlx5_supported(access->command, "mcam_reg", true, CAP(access->hca, mcam_reg));
}

static bool read_node_description(const struct access_request *access)
{
	memcpy(access->out, access->hca->card->node->description, NODE_DESCRIPTION_SIZE);
	return true;
}

static bool write_node_description(const struct access_request *access)
{
	node_set_description(access->hca->card->node, access->in);
	return true;
}

static bool write_host_endianness(const struct access_request *access)
{
	return mlx5_supported(access->command, "a big-endian host",
			      IFC_GET(host_endianness, access->in, big_endian), false);
}

static bool read_mgir(const struct access_request *access)
{
	const struct card *card = access->hca->card;

	IFC_SET(general_information, access->out, revision, card->hardware_id >> 16);
	IFC_SET(general_information, access->out, device_id, pci_device_id(card));
	IFC_SET(general_information, access->out, hardware_id, card->hardware_id);
	IFC_SET(general_information, access->out, major, card->version.major);
	IFC_SET(general_information, access->out, minor, card->version.minor);
	IFC_SET(general_information, access->out, subminor, card->version.subminor);
	return true;
}

static bool read_dtor(const struct access_request *access)
{
	/* In seconds, as mlx5ctl's README shows them for a ConnectX-6 Dx. */
	static const u16 timeouts[][2] = {
		{ IFC_BIT(dtor_reg, pcie_toggle_to), 2 },
		{ IFC_BIT(dtor_reg, full_crdump_to), 60 },
		{ IFC_BIT(dtor_reg, fw_reset_to), 60 },
		{ IFC_BIT(dtor_reg, flush_on_err_to), 2 },
		{ IFC_BIT(dtor_reg, pci_sync_update_to), 2 },
		{ IFC_BIT(dtor_reg, tear_down_to), 10 },
		{ IFC_BIT(dtor_reg, fsm_reactivate_to), 5 },
		{ IFC_BIT(dtor_reg, reclaim_pages_to), 5 },
		{ IFC_BIT(dtor_reg, reclaim_vfs_pages_to), 120 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(timeouts); i++) {
		u8 *timeout = access->out + timeouts[i][0] / 8;

		IFC_SET(default_timeout, timeout, to_multiplier, MULTIPLIER_SECONDS);
		IFC_SET(default_timeout, timeout, to_value, timeouts[i][1]);
	}
	return mlx5_supported(access->command, "dtor", true, CAP(access->hca, dtor));
}

static const struct hca_register {
	u16 id;
	const char *name;
	size_t size;
	bool (*read)(const struct access_request *access);
	bool (*write)(const struct access_request *access);
	bool of_port;			/* its second byte names one; needs INIT_HCA */
	bool physical_write;		/* a virtual function may not write it */
} registers[] = {
	{ 0x5001, "PCAP", IFC_SIZE(pcap_reg), NULL, write_pcap, true },
	{ 0x5003, "PMTU", IFC_SIZE(pmtu_reg), read_pmtu, write_pmtu, true },
	{ 0x5004, "PTYS", IFC_SIZE(ptys_reg), read_ptys, NULL, true },
	{ 0x5006, "PAOS", IFC_SIZE(paos_reg), read_paos, write_paos, true, true },
	{ 0x5008, "PPCNT", IFC_SIZE(ppcnt_reg), read_ppcnt, NULL, true },
	{ 0x500f, "PVLC", IFC_SIZE(pvlc_reg), read_pvlc, NULL, true },
	{ 0x507f, "PCAM", IFC_SIZE(pcam_reg), read_pcam },
	{ 0x6001, "NODE_DESC", IFC_SIZE(node_description), read_node_description,
	  write_node_description },
	{ 0x7004, "HOST_ENDIANNESS", IFC_SIZE(host_endianness), NULL, write_host_endianness,
	  .physical_write = true },
	{ 0x9020, "MGIR", IFC_SIZE(general_information), read_mgir },
	{ 0x907f, "MCAM", IFC_SIZE(mcam_reg), read_mcam },
	{ 0xc00e, "DTOR", IFC_SIZE(dtor_reg), read_dtor },
};

static const struct hca_register *named_register(const struct command *command)
{
	for (size_t i = 0; i < ARRAY_SIZE(registers); i++) {
		if (registers[i].id == IFC_GET(access_register_in, command->in, register_id))
			return &registers[i];
	}
	return NULL;
}

static bool is_write(const struct command *command)
{
	return command->op_mod == MLX5_ACCESS_REGISTER_IN_OP_MOD_WRITE;
}

static bool may_access(struct command *command, const struct hca_register *reg)
{
	bool barred = reg->physical_write && pci_is_virtual(command->hca->card);

	if (is_write(command) ? !reg->write || barred : !reg->read)
		return mlx5_refuse(command, BAD_PARAMETER, "this function cannot %s %s",
				   is_write(command) ? "write" : "read", reg->name);
	if (reg->of_port && !command->hca->running)
		return mlx5_refuse(command, BAD_SYSTEM_STATE, "%s needs INIT_HCA", reg->name);
	return mlx5_input_holds(command, IFC_SIZE(access_register_in) + reg->size) &&
	       mlx5_output_holds(command, IFC_SIZE(access_register_out) + reg->size);
}

static bool access_register(struct command *command)
{
	const struct hca_register *reg = named_register(command);
	struct access_request access = {
		.command = command,
		.hca = command->hca,
		.in = IFC_AT(access_register_in, command->in, register_data),
		.out = IFC_AT(access_register_out, command->out, register_data),
	};

	if (!reg)
		return mlx5_refuse(command, BAD_PARAMETER, "unknown register %#lx",
				   IFC_GET(access_register_in, command->in, register_id));
	if (!may_access(command, reg))
		return false;
	if (reg->of_port) {
		access.port = mlx5_port(command, IFC_GET(pmtu_reg, access.in, local_port));
		if (!access.port)
			return false;
	}
	if (!is_write(command))
		return reg->read(&access);
	memcpy(access.out, access.in, reg->size);
	return reg->write(&access);
}

static void log_write(const struct command *command, struct record *record)
{
	const struct hca_register *reg = named_register(command);
	const struct field fields[] = { { reg->name, 0, reg->size * 8 }, { } };

	record_layout(record, NULL, mlx5_layout("access_register_in"), command->in,
		      IFC_SIZE(access_register_in));
	record_layout(record, NULL, fields, IFC_AT(access_register_in, command->in, register_data),
		      reg->size);
}

const struct command_type mlx5_register_commands[] = {
	{ COMMAND(ACCESS_REG, access_register, access_register), .max_op_mod = 1,
	  .phases = PHASE_BOOTED | PHASE_RUNNING, .log = log_write, .query_op_mod = 1 },
	{ }
};
