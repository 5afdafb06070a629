// SPDX-License-Identifier: GPL-2.0
/*
 * Flow tables and their groups.
 *
 * A table belongs to one domain: the function's receiving side or, on a function
 * with an embedded switch, the FDB or one ACL of one vport. It leads only to
 * tables of its own domain.
 */
#include "command.h"
#include "flow.h"

#define MATCH_OUTER_HEADERS	BIT(0)
#define MATCH_MISC		BIT(1)

/* All these commands have the table's type in one place, and all but the first its number. */
static enum table_type named_type(const struct command *command)
{
	return IFC_GET(set_fte_in, command->in, table_type);
}

/* A domain is known by where its root is kept. */
static struct object **named_domain(struct command *command)
{
	enum table_type type = named_type(command);
	struct hca *hca = command->hca, *vport;

	if (mlx5_has_eswitch(hca) && (type == TABLE_INGRESS_ACL || type == TABLE_EGRESS_ACL)) {
		vport = mlx5_named_function(command);
		if (!vport)
			return NULL;
		return type == TABLE_INGRESS_ACL ? &vport->managed.ingress_acl :
						   &vport->managed.egress_acl;
	}
	if (!mlx5_own_function(command))
		return NULL;
	if (mlx5_has_eswitch(hca) && type == TABLE_FDB)
		return &hca->fdb;
	return mlx5_at_most(command, "table_type", type, TABLE_NIC_RX) ? &hca->nic.root_table : NULL;
}

static struct flow_table *find_table(struct command *command, struct object **domain, u32 id)
{
	struct flow_table *table = mlx5_object_find(command->hca, &mlx5_flow_table_type, id);

	if (table && table->domain == domain)
		return table;
	mlx5_refuse(command, BAD_RESOURCE, "there is no flow_table %#x%s", id,
		    table ? " of that type and vport" : "");
	return NULL;
}

struct flow_table *mlx5_named_table(struct command *command)
{
	struct object **domain = named_domain(command);

	return domain ? find_table(command, domain, IFC_GET(set_fte_in, command->in, table_id)) : NULL;
}

struct flow_table *mlx5_later_table(struct command *command, const struct flow_table *from, u32 id)
{
	struct flow_table *table = find_table(command, from->domain, id);

	if (!table || table->level > from->level)
		return table;
	mlx5_refuse(command, BAD_PARAMETER, "a table of level %u cannot lead to one of level %u",
		    from->level, table->level);
	return NULL;
}

static bool set_miss(struct command *command, struct flow_table *table, const u8 *context)
{
	unsigned int action = IFC_GET(flow_table_context, context, table_miss_action);
	u32 id = IFC_GET(flow_table_context, context, table_miss_id);
	struct flow_table *next = NULL;

	if (!mlx5_at_most(command, "table_miss_action", action, MLX5_FLOW_TABLE_MISS_ACTION_FWD))
		return false;
	if (action == MLX5_FLOW_TABLE_MISS_ACTION_FWD) {
		next = mlx5_later_table(command, table, id);
		if (!next)
			return false;
	}
	mlx5_object_depend(&table->object, ROLE_FLOW_TABLE, next ? &next->object : NULL);
	return true;
}

static int compare_indexes(const void *a, const void *b, void *unused)
{
	return (a > b) - (a < b);
}

static bool create_table(struct command *command)
{
	const u8 *context = IFC_AT(create_flow_table_in, command->in, flow_table_context);
	struct flow_table *table = container_of(command->object, struct flow_table, object);
	const struct hca *hca = command->hca;
	bool own = named_type(command) == TABLE_NIC_RX;

	table->type = named_type(command);
	table->domain = named_domain(command);
	table->level = IFC_GET(flow_table_context, context, level);
	table->log_size = IFC_GET(flow_table_context, context, log_size);
	table->entries = g_tree_new_full(compare_indexes, NULL, NULL, mlx5_flow_entry_free);
	return table->domain &&
	       mlx5_at_most(command, "level", table->level,
			    own ? FLOW_CAP(hca, max_ft_level) : ESWITCH_MAX_LEVEL) &&
	       mlx5_at_most(command, "log_size", table->log_size,
			    own ? MIN(FLOW_CAP(hca, log_max_ft_size), 31) : ESWITCH_LOG_TABLE_SIZE) &&
	       set_miss(command, table, context);
}

static bool modify_table(struct command *command)
{
	const u8 *context = IFC_AT(modify_flow_table_in, command->in, flow_table_context);
	u16 select = IFC_GET(modify_flow_table_in, command->in, modify_field_select);
	struct flow_table *table = mlx5_named_table(command);

	return table &&
	       mlx5_supported(command, "flow_table_modify", true,
			      FLOW_CAP(command->hca, flow_table_modify)) &&
	       mlx5_within(command, "modify_field_select", select,
			   MLX5_MODIFY_FLOW_TABLE_MISS_TABLE_ID,
			   MLX5_MODIFY_FLOW_TABLE_MISS_TABLE_ID) &&
	       set_miss(command, table, context);
}

static bool destroy_table(struct command *command)
{
	struct flow_table *table = mlx5_named_table(command);

	if (!table)
		return false;
	command->object = &table->object;
	return mlx5_destroy_object(command);
}

/* The modifier 1 disconnects. */
static bool set_root(struct command *command)
{
	struct object **domain = named_domain(command);
	struct flow_table *table = domain && !command->op_mod ? mlx5_named_table(command) : NULL;

	if (!domain || (!command->op_mod && !table))
		return false;
	*domain = table ? &table->object : NULL;
	return true;
}

static bool is_zero(const u8 *bytes, size_t size)
{
	return !bytes[0] && !memcmp(bytes, bytes + 1, size - 1);
}

static bool range_is_free(struct command *command, const struct flow_table *table,
			  const struct flow_group *group)
{
	const GSList *link;

	for (link = table->groups; link; link = link->next) {
		const struct flow_group *other = link->data;

		if (group->first <= other->last && other->first <= group->last)
			return mlx5_refuse(command, BAD_PARAMETER, "it overlaps flow_group %#x",
					   other->object.id);
	}
	return true;
}

static bool load_mask(struct command *command, const struct flow_table *table, u8 *mask)
{
	u8 enabled = IFC_GET(create_flow_group_in, command->in, match_criteria_enable);
	u8 misc[MATCH_SIZE - OUTER_SIZE];

	memcpy(mask, IFC_AT(create_flow_group_in, command->in, match_criteria), match_size(table));
	memcpy(misc, mask + OUTER_SIZE, sizeof(misc));
	if (!mlx5_at_most(command, "match_criteria_enable", enabled,
			  MATCH_OUTER_HEADERS | (table->type == TABLE_FDB ? MATCH_MISC : 0)))
		return false;
	if ((!(enabled & MATCH_OUTER_HEADERS) && !is_zero(mask, OUTER_SIZE)) ||
	    (!(enabled & MATCH_MISC) && !is_zero(misc, sizeof(misc))))
		return mlx5_refuse(command, BAD_PARAMETER, "it has a mask that is not enabled");

	IFC_SET(fte_match_set_misc, misc, source_port, 0);
	return mlx5_supported(command, "misc_parameters other than source_port",
			      !is_zero(misc, sizeof(misc)), false);
}

static bool create_group(struct command *command)
{
	struct flow_group *group = container_of(command->object, struct flow_group, object);
	struct flow_table *table = mlx5_named_table(command);

	group->first = IFC_GET(create_flow_group_in, command->in, start_flow_index);
	group->last = IFC_GET(create_flow_group_in, command->in, end_flow_index);
	if (!table || !load_mask(command, table, group->mask) ||
	    !mlx5_within(command, "end_flow_index", group->last, group->first,
			 BIT(table->log_size) - 1) ||
	    !range_is_free(command, table, group))
		return false;

	mlx5_object_depend(&group->object, ROLE_FLOW_TABLE, &table->object);
	table->groups = g_slist_prepend(table->groups, group);
	return true;
}

struct flow_group *mlx5_flow_group(struct command *command, struct flow_table *table, u32 id)
{
	struct flow_group *group = mlx5_object_find(command->hca, &mlx5_flow_group_type, id);

	if (group && group->object.uses[ROLE_FLOW_TABLE] == &table->object)
		return group;
	mlx5_refuse(command, BAD_RESOURCE, "flow_table %#x has no flow_group %#x", table->object.id,
		    id);
	return NULL;
}

static bool destroy_group(struct command *command)
{
	u32 id = IFC_GET(destroy_flow_group_in, command->in, group_id);
	struct flow_table *table = mlx5_named_table(command);
	struct flow_group *group = table ? mlx5_flow_group(command, table, id) : NULL;

	if (!group)
		return false;
	command->object = &group->object;
	return mlx5_destroy_object(command);
}

static u64 table_limit(const struct hca *hca)
{
	return BIT_ULL(MIN(FLOW_CAP(hca, log_max_ft_num), 24));
}

static u64 group_limit(const struct hca *hca)
{
	return BIT_ULL(MIN(FLOW_CAP(hca, log_max_flow), 24));
}

static void release_table(struct object *object)
{
	struct flow_table *table = container_of(object, struct flow_table, object);

	if (table->domain && *table->domain == object)
		*table->domain = NULL;
	g_tree_unref(table->entries);
}

static void release_group(struct object *object)
{
	struct flow_table *table;

	if (!object->published)
		return;
	table = container_of(object->uses[ROLE_FLOW_TABLE], struct flow_table, object);
	table->groups = g_slist_remove(table->groups, object);
}

const struct object_type mlx5_flow_table_type = {
	"flow_table", OBJECT_FLOW_TABLE, sizeof(struct flow_table), .first = 0x40000,
	.end = BIT(24), .limit = table_limit, .release = release_table,
};

const struct object_type mlx5_flow_group_type = {
	"flow_group", OBJECT_FLOW_GROUP, sizeof(struct flow_group), .first = 1, .end = BIT(24),
	.limit = group_limit, .release = release_group,
};

const struct command_type mlx5_flow_commands[] = {
	{ COMMAND(CREATE_FLOW_TABLE, create_flow_table, create_table), STEERS,
	  .creates = &mlx5_flow_table_type, .log = mlx5_log_input },
	{ COMMAND(MODIFY_FLOW_TABLE, modify_flow_table, modify_table), STEERS,
	  .log = mlx5_log_input },
	{ COMMAND(DESTROY_FLOW_TABLE, destroy_flow_table, destroy_table), STEERS },
	{ COMMAND(SET_FLOW_TABLE_ROOT, set_flow_table_root, set_root), STEERS, .max_op_mod = 1,
	  .log = mlx5_log_input },
	{ COMMAND(CREATE_FLOW_GROUP, create_flow_group, create_group), STEERS,
	  .creates = &mlx5_flow_group_type, .log = mlx5_log_input },
	{ COMMAND(DESTROY_FLOW_GROUP, destroy_flow_group, destroy_group), STEERS },
	{ }
};
