// SPDX-License-Identifier: GPL-2.0
/*
 * The NIC vport, and which frames are a function's.
 *
 * The functions of a card share its port. One that manages the embedded switch
 * claims each unicast address in the port's L2 table, and gets all multicast.
 * Any other lists its addresses in its vport, for the manager to act on. Where
 * that manager is emulated too, its embedded switch decides instead (eswitch.c).
 */
#include "command.h"
#include "pci/pci.h"

#define DEFAULT_MTU	1522
#define LIST_ENTRY_SIZE	IFC_SIZE(mac_address_layout)
#define MAC_MASK	MAC_BROADCAST

void mlx5_nic_reset(struct hca *hca)
{
	struct nic *nic = &hca->nic;

	for (enum address_list list = 0; list < ADDRESS_LISTS; list++)
		g_bytes_unref(nic->lists[list]);
	g_clear_pointer(&nic->l2_table, g_hash_table_unref);
	*nic = (struct nic){ .vport_mtu = DEFAULT_MTU, .port_mtu = DEFAULT_MTU };
	mlx5_qos_reset(hca);
	mlx5_buffers_reset(&nic->buffers);
	mlx5_vport_changed(hca, CHANGED_UNICAST | CHANGED_MULTICAST | CHANGED_PROMISCUITY);
}

void mlx5_nic_apply_mtu(struct hca *hca)
{
	struct port *port = node_port(hca->card->node, 1);
	u16 mtu = hca->nic.vport_mtu;

	if (!pci_is_virtual(hca->card))
		mtu = MIN(mtu, hca->nic.port_mtu);
	if (port && hca_is_ethernet(hca))
		port_set_longest_frame(port, mtu - FCS_BYTES);
}

static bool is_listed(const struct nic *nic, enum address_list list, u64 mac)
{
	gsize size = 0;
	const u8 *entries = nic->lists[list] ? g_bytes_get_data(nic->lists[list], &size) : NULL;

	for (gsize offset = 0; offset < size; offset += LIST_ENTRY_SIZE) {
		if ((get_be64(entries + offset) & MAC_MASK) == mac)
			return true;
	}
	return false;
}

static gboolean is_entry_for(void *index, void *entry, void *mac)
{
	return entry == mac;
}

static bool is_manager(const struct hca *hca)
{
	return CAP(hca, eswitch_manager) && CAP(hca, log_max_l2_table);
}

bool mlx5_nic_claims(const struct hca *hca, u64 mac)
{
	const struct nic *nic = &hca->nic;

	return nic->l2_table &&
	       g_hash_table_find(nic->l2_table, is_entry_for, GSIZE_TO_POINTER(mac));
}

static bool in_vport(const struct hca *hca, u64 mac)
{
	return mac == node_port(hca->card->node, 1)->mac || is_listed(&hca->nic, LIST_UNICAST, mac);
}

bool mlx5_nic_admits(const struct hca *hca, u64 mac)
{
	bool manager = is_manager(hca);
	const struct nic *nic = &hca->nic;

	if (hca->card->physical || hca->fdb || nic->promiscuous || mac == MAC_BROADCAST)
		return true;
	if (mac_is_multicast(mac))
		return manager || nic->promiscuous_multicast || is_listed(nic, LIST_MULTICAST, mac);
	if (nic->promiscuous_unicast)
		return true;
	return manager ? mlx5_nic_claims(hca, mac) : in_vport(hca, mac);
}

/*
 * Linux enters an address in both places, and which of them a card goes by is
 * not known. disable_uc_local_lb is for plain frames: Linux leaves it set under
 * the kernel's own RDMA users.
 */
bool mlx5_loops_back(struct engine *engine, struct port *port, u64 mac)
{
	const struct hca *hca = container_of(engine, struct hca, engine);

	return in_vport(hca, mac) && (!is_manager(hca) || mlx5_nic_claims(hca, mac));
}

static bool set_l2_entry(struct command *command)
{
	u64 mac = IFC_GET(set_l2_table_entry_in, command->in, mac_address) & MAC_MASK;
	u32 index = IFC_GET(set_l2_table_entry_in, command->in, table_index);
	struct nic *nic = &command->hca->nic;

	if (!mlx5_at_most(command, "table_index", index,
			  CAP_POWER(command->hca, log_max_l2_table) - 1) ||
	    !mlx5_supported(command, "L2 entries with a VLAN",
			    IFC_GET(set_l2_table_entry_in, command->in, vlan_valid), false))
		return false;
	if (!mac || mac_is_multicast(mac))
		return mlx5_refuse(command, BAD_PARAMETER, "%012lx is no unicast address", mac);

	if (!nic->l2_table)
		nic->l2_table = g_hash_table_new(NULL, NULL);
	g_hash_table_insert(nic->l2_table, GUINT_TO_POINTER(index), GSIZE_TO_POINTER(mac));
	return true;
}

static bool delete_l2_entry(struct command *command)
{
	u32 index = IFC_GET(delete_l2_table_entry_in, command->in, table_index);
	GHashTable *table = command->hca->nic.l2_table;

	if (table && g_hash_table_remove(table, GUINT_TO_POINTER(index)))
		return true;
	return mlx5_refuse(command, BAD_RESOURCE, "L2 entry %u is not set", index);
}

enum inline_mode mlx5_min_inline_mode(const struct hca *hca)
{
	switch (ETHERNET_CAP(hca, wqe_inline_mode)) {
	case INLINE_RULE_NONE:
		return INLINE_NONE;
	case INLINE_RULE_VPORT:
		return hca_setting(hca, "firmware.min_inline_mode");
	default:
		return INLINE_L2;
	}
}

#define PUT(context, name, value) IFC_SET(nic_vport_context, context, name, value)

void mlx5_describe_nic_vport(const struct hca *hca, const struct port *port, u8 *context)
{
	const struct nic *nic = &hca->nic;

	PUT(context, min_wqe_inline_mode, hca_setting(hca, "firmware.min_inline_mode"));
	PUT(context, disable_mc_local_lb, nic->no_multicast_loopback);
	PUT(context, disable_uc_local_lb, nic->no_unicast_loopback);
	PUT(context, roce_en, nic->roce);
	PUT(context, mtu, nic->vport_mtu);
	PUT(context, system_image_guid, port->node->system_guid);
	PUT(context, port_guid, port->guid);
	PUT(context, node_guid, port->node->guid);
	PUT(context, qkey_violation_counter, port->qkey_violations);
	PUT(context, promisc_uc, nic->promiscuous_unicast);
	PUT(context, promisc_mc, nic->promiscuous_multicast);
	PUT(context, promisc_all, nic->promiscuous);
	PUT(context, permanent_address, port->mac);
}

/* As many entries as the output has room for. */
static void put_list(struct command *command, u8 *context, GBytes *list)
{
	gsize size, room = command->out_length - command->type->out_size;
	const u8 *entries = g_bytes_get_data(list, &size);
	size_t count = MIN(size, room) / LIST_ENTRY_SIZE;

	PUT(context, allowed_list_size, count);
	if (count)
		memcpy(command->out + command->type->out_size, entries, count * LIST_ENTRY_SIZE);
}

/* These commands name no port: an Ethernet function has one. */
static bool query_vport(struct command *command)
{
	unsigned int list = IFC_GET(query_nic_vport_context_in, command->in, allowed_list_type);
	u8 *context = IFC_AT(query_nic_vport_context_out, command->out, nic_vport_context);
	const struct port *port = mlx5_vport(command, 1);
	const struct hca *owner;

	if (!port || !mlx5_at_most(command, "allowed_list_type", list, LIST_VLAN))
		return false;

	owner = hca_of_port(port);
	mlx5_describe_nic_vport(owner, port, context);
	PUT(context, allowed_list_type, list);
	if (owner->nic.lists[list])
		put_list(command, context, owner->nic.lists[list]);
	return true;
}

static bool check_list(struct command *command)
{
	const struct hca *hca = command->hca;
	const u64 limits[ADDRESS_LISTS] = {
		[LIST_UNICAST] = CAP_POWER(hca, log_max_current_uc_list),
		[LIST_MULTICAST] = CAP_POWER(hca, log_max_current_mc_list),
		[LIST_VLAN] = CAP_POWER(hca, log_max_vlan_list),
	};
	u64 list = GIVEN(command->in, allowed_list_type);
	u64 count = GIVEN(command->in, allowed_list_size);

	return mlx5_at_most(command, "allowed_list_type", list, LIST_VLAN) &&
	       mlx5_at_most(command, "allowed_list_size", count, limits[list]) &&
	       mlx5_input_holds(command, command->type->in_size + count * LIST_ENTRY_SIZE);
}

static bool check_changes(struct command *command)
{
	const u8 *in = command->in;
	u32 select = IFC_GET(modify_nic_vport_context_in, in, field_select);
	unsigned int known = SELECTS(in, roce_en) + SELECTS(in, mtu) + SELECTS(in, promisc) +
			     SELECTS(in, addresses_list) + SELECTS(in, disable_uc_local_lb) +
			     SELECTS(in, disable_mc_local_lb);

	if (__builtin_popcount(select) != known)
		return mlx5_refuse(command, BAD_PARAMETER, "field_select %#x is not known", select);
	return mlx5_supported(command, "roce", SELECTS(in, roce_en), CAP(command->hca, roce)) &&
	       (!SELECTS(in, mtu) || mlx5_within(command, "mtu", GIVEN(in, mtu),
						 SMALLEST_ETHERNET_MTU,
						 LARGEST_ETHERNET_MTU(command->hca))) &&
	       (!SELECTS(in, addresses_list) || check_list(command));
}

static unsigned int changes_in(const u8 *in)
{
	static const u8 of_lists[ADDRESS_LISTS] = {
		[LIST_UNICAST] = CHANGED_UNICAST,
		[LIST_MULTICAST] = CHANGED_MULTICAST,
		[LIST_VLAN] = CHANGED_VLANS,
	};

	return (SELECTS(in, addresses_list) ? of_lists[GIVEN(in, allowed_list_type)] : 0) |
	       (SELECTS(in, promisc) ? CHANGED_PROMISCUITY : 0) | (SELECTS(in, mtu) ? CHANGED_MTU : 0);
}

static bool modify_own_vport(struct command *command)
{
	struct hca *hca = command->hca;
	struct nic *nic = &hca->nic;
	const u8 *in = command->in;

	if (!check_changes(command))
		return false;

	/* After a second INIT_HCA in one enabling, a real card says yes and does nothing. */
	if (SELECTS(in, roce_en) && !hca->torn_down)
		nic->roce = GIVEN(in, roce_en);
	if (SELECTS(in, mtu))
		nic->vport_mtu = GIVEN(in, mtu);
	if (SELECTS(in, disable_uc_local_lb))
		nic->no_unicast_loopback = GIVEN(in, disable_uc_local_lb);
	if (SELECTS(in, disable_mc_local_lb))
		nic->no_multicast_loopback = GIVEN(in, disable_mc_local_lb);
	if (SELECTS(in, promisc)) {
		nic->promiscuous_unicast = GIVEN(in, promisc_uc);
		nic->promiscuous_multicast = GIVEN(in, promisc_mc);
		nic->promiscuous = GIVEN(in, promisc_all);
	}
	if (SELECTS(in, addresses_list)) {
		GBytes **list = &nic->lists[GIVEN(in, allowed_list_type)];

		g_bytes_unref(*list);
		*list = g_bytes_new(in + command->type->in_size,
				    GIVEN(in, allowed_list_size) * LIST_ENTRY_SIZE);
	}
	mlx5_nic_apply_mtu(hca);
	mlx5_vport_changed(hca, changes_in(in));
	return true;
}

static bool modify_vport(struct command *command)
{
	struct port *port = mlx5_vport(command, 1);

	if (!port)
		return false;
	if (hca_of_port(port) != command->hca ||
	    (mlx5_has_eswitch(command->hca) && SELECTS(command->in, change_event)))
		return mlx5_manage_nic_vport(command, port);
	return modify_own_vport(command);
}

static bool query_state(struct command *command)
{
	const struct port *port = mlx5_vport(command, 1);

	if (!port)
		return false;
	IFC_SET(query_vport_state_out, command->out, admin_state,
		port->physical ? port->policy : port->enabled);
	IFC_SET(query_vport_state_out, command->out, state, port->state == PORT_ACTIVE);
	return true;
}

const struct command_type mlx5_nic_commands[] = {
	{ COMMAND(QUERY_NIC_VPORT_CONTEXT, query_nic_vport_context, query_vport) },
	{ COMMAND(MODIFY_NIC_VPORT_CONTEXT, modify_nic_vport_context, modify_vport),
	  .log = mlx5_log_fixed_input },
	{ COMMAND(QUERY_VPORT_STATE, query_vport_state, query_state),
	  .max_op_mod = MLX5_VPORT_STATE_OP_MOD_ESW_VPORT },
	{ COMMAND(SET_L2_TABLE_ENTRY, set_l2_table_entry, set_l2_entry),
	  .needs = CAP_FIELD(eswitch_manager), .log = mlx5_log_input },
	{ COMMAND(DELETE_L2_TABLE_ENTRY, delete_l2_table_entry, delete_l2_entry),
	  .needs = CAP_FIELD(eswitch_manager) },
	{ }
};
