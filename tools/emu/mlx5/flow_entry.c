// SPDX-License-Identifier: GPL-2.0
/* The entries of flow tables: what each matches, and what it does with a frame. */
#include "command.h"
#include "flow.h"

#define DESTINATION_SIZE IFC_SIZE(dest_format_struct)
#define CONTEXT(command, name) IFC_GET(set_fte_in, (command)->in, flow_context.name)

void mlx5_flow_entry_free(void *value)
{
	struct flow_entry *entry = value;

	g_ptr_array_unref(entry->destinations);
	g_array_unref(entry->vports);
	if (entry->counter)
		mlx5_object_put(entry->counter);
	mlx5_object_put(&entry->group->object);
	g_free(entry);
}

static bool add_vport(struct command *command, struct flow_entry *entry, const u8 *destination)
{
	u32 id = IFC_GET(dest_format_struct, destination, destination_id);
	u16 vport = id;

	if (!mlx5_supported(command, "merged_eswitch",
			    IFC_GET(dest_format_struct, destination,
				    destination_eswitch_owner_vhca_id_valid), false) ||
	    (id != VPORT_UPLINK && !mlx5_function(command, id)))
		return false;
	g_array_append_val(entry->vports, vport);
	return true;
}

static bool add_destination(struct command *command, const struct flow_table *table,
			    struct flow_entry *entry, const u8 *destination)
{
	unsigned int type = IFC_GET(dest_format_struct, destination, destination_type);
	u32 id = IFC_GET(dest_format_struct, destination, destination_id);
	struct object *tir = mlx5_object_find(command->hca, &mlx5_tir_type, id);
	struct flow_table *next;

	if (type == MLX5_IFC_FLOW_DESTINATION_TYPE_VPORT && table->type == TABLE_FDB)
		return add_vport(command, entry, destination);
	if (type == MLX5_IFC_FLOW_DESTINATION_TYPE_TIR && table->type == TABLE_NIC_RX && tir) {
		g_ptr_array_add(entry->destinations, mlx5_object_hold(tir));
		return true;
	}
	if (type != MLX5_IFC_FLOW_DESTINATION_TYPE_FLOW_TABLE)
		return mlx5_refuse(command, BAD_RESOURCE, "there is no destination %#x of type %u",
				   id, type);

	next = mlx5_later_table(command, table, id);
	if (next)
		g_ptr_array_add(entry->destinations, mlx5_object_hold(&next->object));
	return next;
}

static bool add_counter(struct command *command, struct flow_entry *entry, const u8 *item)
{
	struct object *counter = mlx5_flow_counter(command,
						   IFC_GET(flow_counter_list, item, flow_counter_id));

	entry->counter = counter ? mlx5_object_hold(counter) : NULL;
	return counter;
}

/* An ACL only allows or drops, and the FDB cannot merely allow. */
static bool check_action(struct command *command, const struct flow_table *table)
{
	u32 count = CONTEXT(command, destination_list_size), action = CONTEXT(command, action);
	bool counts = action & MLX5_FLOW_CONTEXT_ACTION_COUNT;
	bool fits;

	switch (counts ? action & ~MLX5_FLOW_CONTEXT_ACTION_COUNT : action) {
	case MLX5_FLOW_CONTEXT_ACTION_FWD_DEST:
		fits = count && (table->type == TABLE_NIC_RX || table->type == TABLE_FDB);
		break;
	case MLX5_FLOW_CONTEXT_ACTION_ALLOW:
		fits = !count && table->type != TABLE_FDB;
		break;
	case MLX5_FLOW_CONTEXT_ACTION_DROP:
		fits = !count;
		break;
	default:
		fits = false;
	}
	if (!fits)
		return mlx5_refuse(command, BAD_PARAMETER,
				   "action %#x cannot have %u destinations in a table of type %u",
				   action, count, table->type);
	return mlx5_within(command, "flow_counter_list_size",
			   CONTEXT(command, flow_counter_list_size), counts, counts) &&
	       mlx5_input_holds(command,
				IFC_SIZE(set_fte_in) + ((u64)count + counts) * DESTINATION_SIZE);
}

static bool check_paths(struct command *command, const struct flow_entry *entry)
{
	const u8 *caps = command->hca->caps.shown.current[PAGE_FLOW_TABLE];
	unsigned int tirs = 0;

	for (unsigned int i = 0; i < entry->destinations->len; i++)
		tirs += ((struct object *)entry->destinations->pdata[i])->type == &mlx5_tir_type;
	return mlx5_supported(command, "nic_rx_multi_path_tirs",
			      tirs && tirs < entry->destinations->len,
			      IFC_GET(flow_table_nic_cap, caps, nic_rx_multi_path_tirs));
}

static bool load_action(struct command *command, const struct flow_table *table,
			struct flow_entry *entry)
{
	const u8 *item = command->in + IFC_SIZE(set_fte_in);

	entry->drops = CONTEXT(command, action) & MLX5_FLOW_CONTEXT_ACTION_DROP;
	entry->flow_tag = CONTEXT(command, flow_tag);
	for (u32 i = 0; i < CONTEXT(command, destination_list_size); i++, item += DESTINATION_SIZE) {
		if (!add_destination(command, table, entry, item))
			return false;
	}
	return check_paths(command, entry) &&
	       (!CONTEXT(command, flow_counter_list_size) || add_counter(command, entry, item));
}

static bool check_entry(struct command *command, const struct flow_table *table,
			const struct flow_group *group, u32 index)
{
	const u8 *value = IFC_AT(set_fte_in, command->in, flow_context.match_value);
	bool exists = g_tree_lookup(table->entries, GUINT_TO_POINTER(index));

	/* The modifier 1 changes an entry. */
	if (exists != command->op_mod)
		return mlx5_refuse(command, BAD_RESOURCE_STATE, "entry %u is %s", index,
				   exists ? "already set" : "not set");
	for (size_t i = 0; i < match_size(table); i++) {
		if (value[i] & ~group->mask[i])
			return mlx5_refuse(command, BAD_PARAMETER,
					   "its value has bits outside its group's mask");
	}
	return mlx5_within(command, "flow_index", index, group->first, group->last) &&
	       mlx5_supported(command, "flow_modify_en", exists,
			      FLOW_CAP(command->hca, flow_modify_en));
}

static bool set_entry(struct command *command)
{
	u32 index = IFC_GET(set_fte_in, command->in, flow_index);
	struct flow_table *table = mlx5_named_table(command);
	struct flow_group *group = NULL;
	struct flow_entry *entry;

	if (table)
		group = mlx5_flow_group(command, table, CONTEXT(command, group_id));
	if (!group || !check_entry(command, table, group, index) || !check_action(command, table))
		return false;

	entry = g_new0(struct flow_entry, 1);
	entry->group = group;
	mlx5_object_hold(&group->object);
	entry->destinations = mlx5_object_list();
	entry->vports = g_array_new(false, false, sizeof(u16));
	memcpy(entry->value, IFC_AT(set_fte_in, command->in, flow_context.match_value),
	       match_size(table));
	if (!load_action(command, table, entry)) {
		mlx5_flow_entry_free(entry);
		return false;
	}
	g_tree_insert(table->entries, GUINT_TO_POINTER(index), entry);
	return true;
}

static bool delete_entry(struct command *command)
{
	u32 index = IFC_GET(delete_fte_in, command->in, flow_index);
	struct flow_table *table = mlx5_named_table(command);

	return table && (g_tree_remove(table->entries, GUINT_TO_POINTER(index)) ||
			 mlx5_refuse(command, BAD_RESOURCE, "entry %u is not set", index));
}

const struct command_type mlx5_flow_entry_commands[] = {
	{ COMMAND(SET_FLOW_TABLE_ENTRY, set_fte, set_entry), STEERS, .max_op_mod = 1,
	  .log = mlx5_log_fixed_input },
	{ COMMAND(DELETE_FLOW_TABLE_ENTRY, delete_fte, delete_entry), STEERS },
	{ }
};
