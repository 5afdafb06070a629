// SPDX-License-Identifier: GPL-2.0
/* A command's line in --trace, with the fields that say what it asks for. */
#include "command.h"

#define REG_PPCNT	0x5008

#define SELECTOR(op, layout, path)	{ MLX5_CMD_OP_##op, { IFC_PLACE(layout##_in, path) } }
#define WITHIN(op, layout, path, label, offset, width) \
	{ MLX5_CMD_OP_##op, { label, IFC_BIT(layout##_in, path) + (offset), width } }

static const struct selector {
	u16 opcode;
	struct field field;
	u16 only_register;
} selectors[] = {
	SELECTOR(ACCESS_REG, access_register, register_id),
	SELECTOR(ACCESS_REG, access_register, argument),
	{ MLX5_CMD_OP_ACCESS_REG,
	  { "grp", IFC_BIT(access_register_in, register_data) + IFC_BIT(ppcnt_reg, grp),
	    IFC_WIDTH(ppcnt_reg, grp) }, REG_PPCNT },
	WITHIN(MAD_IFC, mad_ifc, mad, "class", 8, 8),
	WITHIN(MAD_IFC, mad_ifc, mad, "attribute", 128, 16),
	SELECTOR(QUERY_HCA_VPORT_GID, query_hca_vport_gid, gid_index),
	SELECTOR(QUERY_HCA_VPORT_PKEY, query_hca_vport_pkey, pkey_index),
	SELECTOR(QUERY_NIC_VPORT_CONTEXT, query_nic_vport_context, allowed_list_type),
	SELECTOR(QUERY_Q_COUNTER, query_q_counter, clear),
	SELECTOR(QUERY_VPORT_COUNTER, query_vport_counter, clear),
	SELECTOR(TEARDOWN_HCA, teardown_hca, profile),
	SELECTOR(ENABLE_HCA, enable_hca, function_id),
	SELECTOR(DISABLE_HCA, disable_hca, function_id),
	SELECTOR(MANAGE_PAGES, manage_pages, function_id),
	SELECTOR(QUERY_HCA_CAP, query_hca_cap, function_id),
	SELECTOR(QUERY_HCA_VPORT_CONTEXT, query_hca_vport_context, vport_number),
	SELECTOR(MODIFY_HCA_VPORT_CONTEXT, modify_hca_vport_context, vport_number),
	SELECTOR(QUERY_NIC_VPORT_CONTEXT, query_nic_vport_context, vport_number),
	SELECTOR(MODIFY_NIC_VPORT_CONTEXT, modify_nic_vport_context, vport_number),
	SELECTOR(MODIFY_ESW_VPORT_CONTEXT, modify_esw_vport_context, vport_number),
	SELECTOR(MODIFY_VPORT_STATE, modify_vport_state, vport_number),
	SELECTOR(QUERY_VPORT_COUNTER, query_vport_counter, vport_number),
	SELECTOR(QUERY_VNIC_ENV, query_vnic_env, vport_number),
	SELECTOR(CREATE_FLOW_TABLE, create_flow_table, table_type),
};

static bool applies(const struct selector *selector, const struct command *command)
{
	if (selector->opcode != command->type->opcode ||
	    selector->field.bit + selector->field.width > 8 * (u64)command->in_length)
		return false;
	return !selector->only_register ||
	       selector->only_register == IFC_GET(access_register_in, command->in, register_id);
}

void mlx5_trace(const struct command *command)
{
	char text[128] = "";
	size_t used = 0;

	for (const struct selector *one = selectors; one < selectors + ARRAY_SIZE(selectors); one++) {
		u64 value = applies(one, command) ? field_get(command->in, &one->field) : 0;

		if (value)
			used += snprintf(text + used, sizeof(text) - used, " %s=%#lx",
					 one->field.name, value);
	}
	card_trace(command->hca->card, command->type->name, command->status, "op_mod=%#x%s",
		   command->op_mod, text);
}
