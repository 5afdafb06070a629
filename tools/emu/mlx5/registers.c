// SPDX-License-Identifier: GPL-2.0
/* ACCESS_REG, and the registers that describe the card as a whole. */
#include "pci/pci.h"
#include "registers.h"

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

static bool write_pcap(const struct access_request *access)
{
	mlx5_port_set_capabilities(access->hca, access->port, UINT32_MAX,
				   IFC_GET(pcap_reg, access->in, port_capability_mask[0]));
	return true;
}

#define OFFER_REGISTER(name, offered) \
	IFC_SET(pcam_reg, access->out, port_access_reg_cap_mask.regs_5000_to_507f.name, offered)
#define OFFER_FEATURE(name, offered) \
	IFC_SET(pcam_reg, access->out, feature_cap_mask.enhanced_features.name, offered)

static bool read_pcam(const struct access_request *access)
{
	bool extended = hca_setting(access->hca, "firmware.extended_ethernet_modes");
	bool owner = hca_is_ethernet(access->hca) && !pci_is_virtual(access->hca->card);

	OFFER_REGISTER(ppcnt, 1);
	OFFER_REGISTER(pplm, owner);
	OFFER_REGISTER(pbmc, owner);
	OFFER_REGISTER(pptb, owner);
	OFFER_FEATURE(rx_icrc_encapsulated_counter, 1);
	OFFER_FEATURE(ppcnt_statistical_group, owner);
	OFFER_FEATURE(per_lane_error_counters, owner);
	OFFER_FEATURE(ptys_extended_ethernet, extended);
	OFFER_FEATURE(ptys_connector_type, extended);
	OFFER_FEATURE(fec_50G_per_lane_in_pplm, extended);
	OFFER_FEATURE(fec_100G_per_lane_in_pplm, extended);
	return true;
}

static bool read_mcam(const struct access_request *access)
{
	/* MGIR is register 32 of group 0. */
	IFC_SET(mcam_reg, access->out, mng_access_reg_cap_mask.access_regs.regs_39_to_32,
		!IFC_GET(mcam_reg, access->in, access_reg_group));
	IFC_SET(mcam_reg, access->out, mng_access_reg_cap_mask.access_regs.mtmp,
		!IFC_GET(mcam_reg, access->in, access_reg_group) && mlx5_has_sensors(access->hca));
	return true;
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
	return true;
}

static const struct hca_register card_registers[] = {
	{ 0x5001, "PCAP", IFC_SIZE(pcap_reg), NULL, write_pcap, OF_PORT },
	{ 0x507f, "PCAM", IFC_SIZE(pcam_reg), read_pcam, .needs = CAP_FIELD(pcam_reg) },
	{ 0x6001, "NODE_DESC", IFC_SIZE(node_description), read_node_description,
	  write_node_description },
	{ 0x7004, "HOST_ENDIANNESS", IFC_SIZE(host_endianness), NULL, write_host_endianness,
	  PHYSICAL_WRITE },
	{ 0x9020, "MGIR", IFC_SIZE(general_information), read_mgir },
	{ 0x907f, "MCAM", IFC_SIZE(mcam_reg), read_mcam, .needs = CAP_FIELD(mcam_reg) },
	{ 0xc00e, "DTOR", IFC_SIZE(dtor_reg), read_dtor, .needs = CAP_FIELD(dtor) },
	{ }
};

u16 mlx5_register_id(const struct command *command)
{
	if (IFC_GET(access_register_in, command->in, opcode) != MLX5_CMD_OP_ACCESS_REG)
		return 0;
	return IFC_GET(access_register_in, command->in, register_id);
}

static const struct hca_register *named_register(const struct command *command)
{
	static const struct hca_register *const tables[] = {
		mlx5_link_registers, mlx5_counter_registers, mlx5_qos_registers, card_registers,
		mlx5_mode_registers, mlx5_buffer_registers, mlx5_sensor_registers,
	};
	u16 id = mlx5_register_id(command);

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		for (const struct hca_register *reg = tables[i]; reg->name; reg++) {
			if (reg->id == id)
				return reg;
		}
	}
	return NULL;
}

static bool is_write(const struct command *command)
{
	return command->op_mod == MLX5_ACCESS_REGISTER_IN_OP_MOD_WRITE;
}

static bool may_access(struct command *command, const struct hca_register *reg)
{
	bool barred = reg->traits & PHYSICAL_WRITE && pci_is_virtual(command->hca->card);

	if (is_write(command) ? !reg->write || barred : !reg->read)
		return mlx5_refuse(command, BAD_PARAMETER, "this function cannot %s %s",
				   is_write(command) ? "write" : "read", reg->name);
	if (reg->traits & OF_PORT && !command->hca->running)
		return mlx5_refuse(command, BAD_SYSTEM_STATE, "%s needs INIT_HCA", reg->name);
	if (reg->traits & ETHERNET_ONLY && !hca_is_ethernet(command->hca))
		return mlx5_refuse(command, BAD_PARAMETER, "%s is for Ethernet", reg->name);
	if (!hca_announces(command->hca, &reg->needs))
		return mlx5_refuse(command, BAD_PARAMETER, "%s needs %s", reg->name,
				   reg->needs.name);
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
	if (reg->traits & OF_PORT) {
		unsigned int number = IFC_GET(pmtu_reg, access.in, local_port);

		access.port = mlx5_port(command, number ?: !!(reg->traits & PORT_OPTIONAL));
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
