// SPDX-License-Identifier: GPL-2.0
/* What the manager of the embedded switch sets for a vport, and how it hears of the vport's wishes. */
#include "command.h"
#include "eq.h"

#define INSERT_IF_UNTAGGED 1

/*
 * Linux reads a vport and then arms its event, so a change that falls between
 * the two must raise the event at once.
 */
void mlx5_vport_changed(struct hca *hca, unsigned int changes)
{
	struct managed *managed = &hca->managed;

	managed->changes |= changes;
	if (!(managed->changes & managed->watched))
		return;
	managed->changes = 0;
	managed->watched = 0;
	mlx5_vport_change_event(hca);
}

static void arm(struct hca *hca, const u8 *in)
{
	hca->managed.watched = !GIVEN(in, arm_change_event) ? 0 :
		GIVEN(in, event_on_uc_address_change) * CHANGED_UNICAST |
		GIVEN(in, event_on_mc_address_change) * CHANGED_MULTICAST |
		GIVEN(in, event_on_vlan_change) * CHANGED_VLANS |
		GIVEN(in, event_on_promisc_change) * CHANGED_PROMISCUITY |
		GIVEN(in, event_on_mtu) * CHANGED_MTU;
	mlx5_vport_changed(hca, 0);
}

bool mlx5_manage_nic_vport(struct command *command, struct port *port)
{
	const u8 *in = command->in;
	u32 select = IFC_GET(modify_nic_vport_context_in, in, field_select);
	u64 mac = GIVEN(in, permanent_address) & MAC_BROADCAST;
	unsigned int known = SELECTS(in, change_event);

	if (!mlx5_needs_eswitch(command))
		return false;
	if (port->physical)
		known += SELECTS(in, permanent_address) + SELECTS(in, node_guid);
	if (__builtin_popcount(select) != known)
		return mlx5_refuse(command, BAD_PARAMETER,
				   "field_select %#x is not the manager's to set on that vport", select);
	if (SELECTS(in, permanent_address) && mac_is_multicast(mac))
		return mlx5_refuse(command, BAD_PARAMETER, "%012lx is no unicast address", mac);
	if (!mlx5_supported(command, "nic_vport_change_event", SELECTS(in, change_event),
			    CAP(command->hca, nic_vport_change_event)))
		return false;

	if (SELECTS(in, permanent_address))
		port->mac = mac;
	if (SELECTS(in, node_guid))
		port->node->guid = GIVEN(in, node_guid);
	if (SELECTS(in, change_event))
		arm(hca_of_port(port), in);
	return true;
}

static struct port *virtual_vport(struct command *command)
{
	struct port *port = mlx5_needs_eswitch(command) ? mlx5_vport(command, 1) : NULL;

	if (!port || port->physical)
		return port;
	mlx5_refuse(command, BAD_PARAMETER, "it names no virtual function's vport");
	return NULL;
}

static bool modify_vport_state(struct command *command)
{
	unsigned int state = IFC_GET(modify_vport_state_in, command->in, admin_state);
	struct port *port = virtual_vport(command);

	if (!port ||
	    !mlx5_within(command, "op_mod", command->op_mod, MLX5_VPORT_STATE_OP_MOD_ESW_VPORT,
			 MLX5_VPORT_STATE_OP_MOD_ESW_VPORT) ||
	    !mlx5_at_most(command, "admin_state", state, POLICY_FOLLOW))
		return false;
	port_set_policy(port, state);
	return true;
}

#define ESW(in, name) IFC_GET(modify_esw_vport_context_in, in, name)

static bool modify_esw_vport(struct command *command)
{
	const struct port *port = virtual_vport(command);
	const u8 *in = command->in;
	bool sets_strip = ESW(in, field_select.vport_cvlan_strip);
	bool sets_insert = ESW(in, field_select.vport_cvlan_insert);
	unsigned int insert = ESW(in, esw_vport_context.vport_cvlan_insert);
	struct managed *managed;

	if (!port ||
	    !mlx5_supported(command, "changes but to the C-VLAN",
			    __builtin_popcount(ESW(in, field_select)) != sets_strip + sets_insert,
			    false) ||
	    (sets_insert && !mlx5_at_most(command, "vport_cvlan_insert", insert, INSERT_IF_UNTAGGED)))
		return false;

	managed = &hca_of_port(port)->managed;
	if (sets_strip)
		managed->strips = ESW(in, esw_vport_context.vport_cvlan_strip);
	if (sets_insert) {
		managed->inserts = insert;
		managed->tag = ESW(in, esw_vport_context.cvlan_pcp) << VLAN_PRIORITY_SHIFT |
			       ESW(in, esw_vport_context.cvlan_id);
	}
	return true;
}

const struct command_type mlx5_eswitch_commands[] = {
	{ COMMAND(MODIFY_VPORT_STATE, modify_vport_state, modify_vport_state), MANAGES_ESWITCH,
	  .max_op_mod = MLX5_VPORT_STATE_OP_MOD_UPLINK, .log = mlx5_log_input },
	{ COMMAND(MODIFY_ESW_VPORT_CONTEXT, modify_esw_vport_context, modify_esw_vport),
	  MANAGES_ESWITCH, .log = mlx5_log_input },
	/* libmlx5's steering asks about the manager's own vport, which has nothing set. */
	{ COMMAND(QUERY_ESW_VPORT_CONTEXT, query_esw_vport_context, mlx5_own_function),
	  MANAGES_ESWITCH },
	{ }
};
