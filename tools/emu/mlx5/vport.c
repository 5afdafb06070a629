// SPDX-License-Identifier: GPL-2.0
/*
 * What a function knows of its ports. An InfiniBand card answers management
 * datagrams (MAD_IFC) and commands for its virtual port, of which some need ib_virt.
 */
#include "command.h"
#include "pci/pci.h"

#define WHOLE_TABLE		0xffff
#define IGNORE_MKEY		BIT(0)

/* What field_select can name. */
#define SELECT_PORT_GUID	BIT(0)
#define SELECT_NODE_GUID	BIT(1)
#define SELECT_POLICY		BIT(2)

#define MAD_CLASS		1
#define CLASS_LID_ROUTED	0x01
#define CLASS_DIRECTED_ROUTE	0x81

/* The bits of the capability mask that are software's to set. */
#define PORT_IS_SM		BIT(1)
#define PORT_SERVICES		(BIT(16) | BIT(17) | BIT(18) | BIT(19) | BIT(20) | BIT(23))

static u32 software_capabilities(const struct hca *hca)
{
	return PORT_SERVICES | (pci_is_virtual(hca->card) ? 0 : PORT_IS_SM);
}

void mlx5_port_set_capabilities(struct hca *hca, struct port *port, u32 select, u32 value)
{
	select &= software_capabilities(hca);
	port_set_capabilities(port, (port->capabilities & ~select) | (value & select));
}

static struct port *ib_port(struct command *command, struct port *port)
{
	if (!port || !hca_is_ethernet(command->hca))
		return port;
	mlx5_refuse(command, BAD_PARAMETER, "port %u is not InfiniBand", port->number);
	return NULL;
}

/* The commands for an HCA vport all name it alike. Only its P_Keys exist on Ethernet too. */
static struct port *hca_vport(struct command *command)
{
	return mlx5_vport(command, IFC_GET(query_hca_vport_context_in, command->in, port_num));
}

static struct port *ib_vport(struct command *command)
{
	return ib_port(command, hca_vport(command));
}

static bool mad_ifc(struct command *command)
{
	unsigned int number = IFC_GET(mad_ifc_in, command->in, port);
	struct port *port = ib_port(command, mlx5_port(command, number));
	const u8 *mad = IFC_AT(mad_ifc_in, command->in, mad);

	if (!port)
		return false;
	if (pci_is_virtual(command->hca->card) &&
	    (mad[MAD_CLASS] == CLASS_LID_ROUTED || mad[MAD_CLASS] == CLASS_DIRECTED_ROUTE))
		return mlx5_refuse(command, BAD_OPCODE,
				   "a virtual function has no subnet management");

	return port_process_mad(port, mad, IFC_AT(mad_ifc_out, command->out, response_mad_packet),
				!(command->op_mod & IGNORE_MKEY)) ||
	       mlx5_decline(command, BAD_PACKET);
}

void mlx5_describe_ib_vport(const struct hca *hca, const struct port *port, u8 *context)
{
	bool virtual = pci_is_virtual(hca->card);

	IFC_SET(hca_vport_context, context, has_smi, !virtual);
	IFC_SET(hca_vport_context, context, grh_required, virtual);
	IFC_SET(hca_vport_context, context, port_physical_state, port->physical_state);
	IFC_SET(hca_vport_context, context, vport_state_policy,
		port->physical ? port->policy : POLICY_FOLLOW);
	IFC_SET(hca_vport_context, context, port_state, (port->physical ?: port)->state);
	IFC_SET(hca_vport_context, context, vport_state, port->state);
	IFC_SET(hca_vport_context, context, system_image_guid, port->node->system_guid);
	IFC_SET(hca_vport_context, context, port_guid, port->guid);
	IFC_SET(hca_vport_context, context, node_guid, port->node->guid);
	IFC_SET(hca_vport_context, context, cap_mask1, port->capabilities);
	IFC_SET(hca_vport_context, context, cap_mask1_field_select, software_capabilities(hca));
	IFC_SET(hca_vport_context, context, cap_mask2, port->capabilities2);
	IFC_SET(hca_vport_context, context, num_port_plane,
		hca_setting(hca, "firmware.num_port_plane"));
	IFC_SET(hca_vport_context, context, lid, port->lid);
	IFC_SET(hca_vport_context, context, init_type_reply, port->init_type_reply);
	IFC_SET(hca_vport_context, context, lmc, port->lmc);
	IFC_SET(hca_vport_context, context, subnet_timeout, port->subnet_timeout);
	IFC_SET(hca_vport_context, context, sm_lid, port->sm_lid);
	IFC_SET(hca_vport_context, context, sm_sl, port->sm_sl);
	IFC_SET(hca_vport_context, context, qkey_violation_counter, port->qkey_violations);
	IFC_SET(hca_vport_context, context, pkey_violation_counter, port->pkey_violations);
}

static bool query_ib_vport(struct command *command)
{
	const struct port *port = ib_vport(command);

	if (port)
		mlx5_describe_ib_vport(hca_of_port(port), port,
				       IFC_AT(query_hca_vport_context_out, command->out,
					      hca_vport_context));
	return port;
}

static bool modify_virtual_port(struct command *command, struct port *port, const u8 *context)
{
	u32 select = IFC_GET(hca_vport_context, context, field_select);
	unsigned int policy = IFC_GET(hca_vport_context, context, vport_state_policy);

	if (!mlx5_at_most(command, "field_select", select,
			  SELECT_PORT_GUID | SELECT_NODE_GUID | SELECT_POLICY) ||
	    !mlx5_at_most(command, "another vport's cap_mask1_field_select",
			  IFC_GET(hca_vport_context, context, cap_mask1_field_select), 0) ||
	    (select & SELECT_POLICY &&
	     !mlx5_at_most(command, "vport_state_policy", policy, POLICY_FOLLOW)))
		return false;

	if (select & SELECT_NODE_GUID)
		port->node->guid = IFC_GET(hca_vport_context, context, node_guid);
	if (select & SELECT_PORT_GUID)
		port_set_guid(port, IFC_GET(hca_vport_context, context, port_guid));
	if (select & SELECT_POLICY)
		port_set_policy(port, policy);
	return true;
}

static bool modify_ib_vport(struct command *command)
{
	const u8 *context = IFC_AT(modify_hca_vport_context_in, command->in, hca_vport_context);
	u32 select = IFC_GET(hca_vport_context, context, cap_mask1_field_select);
	u32 fixed = select & ~software_capabilities(command->hca);
	struct port *port = ib_vport(command);

	if (port && hca_of_port(port) != command->hca)
		return modify_virtual_port(command, port, context);
	if (!port || !mlx5_at_most(command, "field_select",
				   IFC_GET(hca_vport_context, context, field_select), 0))
		return false;
	if (fixed)
		return mlx5_refuse(command, BAD_PARAMETER, "capability bits %#x are not software's",
				   fixed);
	mlx5_port_set_capabilities(command->hca, port, select,
				   IFC_GET(hca_vport_context, context, cap_mask1));
	return true;
}

/*
 * Turns the index of a GID or P_Key query into a range of the table. No known
 * driver asks for a whole one, so the profile's key @habit says what comes of it.
 */
static bool select_entries(struct command *command, const char *habit, u32 table_size,
			   size_t entry_size, u32 *first, u32 *count)
{
	const u32 counts[] = { [WHOLE_TABLE_GIVEN] = table_size, [WHOLE_TABLE_FIRST_ONLY] = 1,
			       [WHOLE_TABLE_EMPTY] = 0 };
	u32 index = IFC_GET(query_hca_vport_gid_in, command->in, gid_index);
	enum whole_table whole = hca_setting(command->hca, habit);

	*first = index == WHOLE_TABLE ? 0 : index;
	*count = index == WHOLE_TABLE ? counts[whole] : 1;
	if (index == WHOLE_TABLE && whole == WHOLE_TABLE_REFUSED)
		return mlx5_decline(command, BAD_PARAMETER);
	return mlx5_at_most(command, "the index", *first, table_size - 1) &&
	       mlx5_output_holds(command, command->type->out_size + *count * entry_size);
}

static bool query_gids(struct command *command)
{
	u8 *gids = IFC_AT(query_hca_vport_gid_out, command->out, gid);
	const struct port *port = ib_vport(command);
	u32 first, count;

	if (!port || !select_entries(command, "firmware.whole_gid_table", port->guid_count,
				     GID_BYTES, &first, &count))
		return false;

	IFC_SET(query_hca_vport_gid_out, command->out, gids_num, count);
	for (u32 i = 0; i < count; i++) {
		put_be64(gids + i * GID_BYTES, port->gid_prefix);
		put_be64(gids + i * GID_BYTES + sizeof(u64), port->guids[first + i]);
	}
	return true;
}

static bool query_pkeys(struct command *command)
{
	u8 *pkeys = IFC_AT(query_hca_vport_pkey_out, command->out, pkey);
	const struct port *port = hca_vport(command);
	u32 first, count;

	if (!port || !select_entries(command, "firmware.whole_pkey_table", port->pkey_count,
				     IFC_SIZE(pkey), &first, &count))
		return false;

	for (u32 i = 0; i < count; i++)
		IFC_SET(pkey, pkeys + i * IFC_SIZE(pkey), pkey, port->pkeys[first + i]);
	return true;
}

const struct command_type mlx5_vport_commands[] = {
	{ COMMAND(MAD_IFC, mad_ifc, mad_ifc), .max_op_mod = 3 },
	{ COMMAND(QUERY_HCA_VPORT_CONTEXT, query_hca_vport_context, query_ib_vport) },
	{ COMMAND(MODIFY_HCA_VPORT_CONTEXT, modify_hca_vport_context, modify_ib_vport),
	  .needs = CAP_FIELD(ib_virt), .log = mlx5_log_input },
	{ COMMAND(QUERY_HCA_VPORT_GID, query_hca_vport_gid, query_gids),
	  .needs = CAP_FIELD(ib_virt) },
	{ COMMAND(QUERY_HCA_VPORT_PKEY, query_hca_vport_pkey, query_pkeys) },
	{ }
};
