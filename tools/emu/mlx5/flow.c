// SPDX-License-Identifier: GPL-2.0
/*
 * The flow tables that steer received frames.
 *
 * A table's entries are tried in order. Each lies in a group, whose mask says
 * which header bits count. An entry forwards to TIRs or to tables of a higher
 * level, and so may a table that has no entry for a frame, so a walk must end.
 */
#include <netinet/in.h>

#include "command.h"

#define TABLE_TYPE_NIC_RX	0
#define MATCH_OUTER_HEADERS	BIT(0)
#define MATCH_SIZE		IFC_SIZE(fte_match_set_lyr_2_4)
#define DESTINATION_SIZE	IFC_SIZE(dest_format_struct)
#define ETH_P_SERVICE_VLAN	0x88a8

struct flow_table {
	struct object object;		/* uses its miss table as ROLE_FLOW_TABLE */
	u8 level;
	u8 log_size;
	GTree *entries;			/* by index */
	GSList *groups;
};

struct flow_group {
	struct object object;		/* uses its table; its entries use it */
	u32 first, last;
	u8 mask[MATCH_SIZE];
};

struct flow_entry {
	struct flow_group *group;
	u8 value[MATCH_SIZE];
	u32 flow_tag;
	GPtrArray *destinations;	/* of objects, each held */
};

struct search {
	u8 headers[MATCH_SIZE];
	const struct flow_entry *found;
};

#define PUT(match, name, value) IFC_SET(fte_match_set_lyr_2_4, match, name, value)

static void describe_ip(u8 *match, const struct ethernet_headers *headers)
{
	size_t size = headers->ip_version == 4 ? 4 : 16;

	PUT(match, ip_version, headers->ip_version);
	PUT(match, ip_protocol, headers->protocol);
	PUT(match, ip_dscp, headers->traffic_class >> 2);
	PUT(match, ip_ecn, headers->traffic_class);
	PUT(match, frag, headers->fragment);
	memcpy(IFC_AT(fte_match_set_lyr_2_4, match, src_ipv4_src_ipv6) + 16 - size,
	       headers->source_ip, size);
	memcpy(IFC_AT(fte_match_set_lyr_2_4, match, dst_ipv4_dst_ipv6) + 16 - size,
	       headers->destination_ip, size);

	if (headers->protocol == IPPROTO_TCP) {
		PUT(match, tcp_sport, headers->source_port);
		PUT(match, tcp_dport, headers->destination_port);
	} else if (headers->protocol == IPPROTO_UDP) {
		PUT(match, udp_sport, headers->source_port);
		PUT(match, udp_dport, headers->destination_port);
	}
}

static void describe(u8 *match, const struct ethernet_headers *headers)
{
	put_mac(IFC_AT(fte_match_set_lyr_2_4, match, smac_47_16), headers->source);
	put_mac(IFC_AT(fte_match_set_lyr_2_4, match, dmac_47_16), headers->destination);
	PUT(match, ethertype, headers->type);
	PUT(match, cvlan_tag, headers->tagged);
	PUT(match, svlan_tag, headers->type == ETH_P_SERVICE_VLAN);
	PUT(match, first_prio, headers->tag >> VLAN_PRIORITY_SHIFT);
	PUT(match, first_vid, headers->tag);
	if (headers->ip_version)
		describe_ip(match, headers);
}

static gboolean try_entry(void *index, void *value, void *data)
{
	const struct flow_entry *entry = value;
	struct search *search = data;

	for (size_t i = 0; i < MATCH_SIZE; i++) {
		if ((search->headers[i] & entry->group->mask[i]) != entry->value[i])
			return false;
	}
	search->found = entry;
	return true;
}

static void walk(struct object *object, struct search *search, struct arrival *arrival)
{
	const struct flow_entry *entry;

	for (search->found = NULL; object && !search->found; object = object->uses[ROLE_FLOW_TABLE])
		g_tree_foreach(container_of(object, struct flow_table, object)->entries, try_entry,
			       search);
	entry = search->found;
	if (!entry)
		return;

	arrival->flow_tag = entry->flow_tag;
	for (guint i = 0; i < entry->destinations->len; i++) {
		struct object *destination = entry->destinations->pdata[i];

		if (destination->type == &mlx5_tir_type)
			mlx5_tir_receive(destination, arrival);
		else
			walk(destination, search, arrival);
	}
}

void mlx5_steer(struct hca *hca, struct arrival *arrival)
{
	struct ethernet_headers headers;
	struct search search = { };

	/* Cards match rdma-core's test packets, whose IPv6 length exceeds their frame. */
	ethernet_parse_oversized(&headers, arrival->frame->data, arrival->frame->length);
	describe(search.headers, &headers);
	walk(hca->nic.root_table, &search, arrival);
}

static struct flow_table *find_table(struct command *command, u32 id)
{
	struct flow_table *table = mlx5_object_find(command->hca, &mlx5_flow_table_type, id);

	if (!table)
		mlx5_refuse(command, BAD_RESOURCE, "there is no flow_table %#x", id);
	return table;
}

/* All these commands have the table's type in one place, and all but the first its number. */
static bool is_for_receiving(struct command *command)
{
	return mlx5_own_function(command) &&
	       mlx5_at_most(command, "table_type", IFC_GET(set_fte_in, command->in, table_type),
			    TABLE_TYPE_NIC_RX);
}

static struct flow_table *named_table(struct command *command)
{
	if (!is_for_receiving(command))
		return NULL;
	return find_table(command, IFC_GET(set_fte_in, command->in, table_id));
}

static struct flow_table *later_table(struct command *command, const struct flow_table *from,
				      u32 id)
{
	struct flow_table *table = find_table(command, id);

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
		next = later_table(command, table, id);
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

static void free_entry(void *value)
{
	struct flow_entry *entry = value;

	g_ptr_array_unref(entry->destinations);
	mlx5_object_put(&entry->group->object);
	g_free(entry);
}

static bool create_table(struct command *command)
{
	const u8 *context = IFC_AT(create_flow_table_in, command->in, flow_table_context);
	struct flow_table *table = container_of(command->object, struct flow_table, object);

	table->level = IFC_GET(flow_table_context, context, level);
	table->log_size = IFC_GET(flow_table_context, context, log_size);
	table->entries = g_tree_new_full(compare_indexes, NULL, NULL, free_entry);
	return is_for_receiving(command) &&
	       mlx5_at_most(command, "level", table->level, FLOW_CAP(command->hca, max_ft_level)) &&
	       mlx5_at_most(command, "log_size", table->log_size,
			    MIN(FLOW_CAP(command->hca, log_max_ft_size), 31)) &&
	       set_miss(command, table, context);
}

static bool modify_table(struct command *command)
{
	const u8 *context = IFC_AT(modify_flow_table_in, command->in, flow_table_context);
	u16 select = IFC_GET(modify_flow_table_in, command->in, modify_field_select);
	struct flow_table *table = named_table(command);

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
	struct flow_table *table = named_table(command);

	if (!table)
		return false;
	command->object = &table->object;
	return mlx5_destroy_object(command);
}

/* The modifier 1 disconnects. */
static bool set_root(struct command *command)
{
	struct flow_table *table = command->op_mod ? NULL : named_table(command);

	if (command->op_mod ? !is_for_receiving(command) : !table)
		return false;
	command->hca->nic.root_table = table ? &table->object : NULL;
	return true;
}

static bool is_zero(const u8 *bytes, size_t size)
{
	return !bytes[0] && !memcmp(bytes, bytes + 1, size - 1);
}

static bool range_is_free(struct command *command, const struct flow_table *table,
			  const struct flow_group *group)
{
	for (const GSList *link = table->groups; link; link = link->next) {
		const struct flow_group *other = link->data;

		if (group->first <= other->last && other->first <= group->last)
			return mlx5_refuse(command, BAD_PARAMETER, "it overlaps flow_group %#x",
					   other->object.id);
	}
	return true;
}

static bool create_group(struct command *command)
{
	u8 enabled = IFC_GET(create_flow_group_in, command->in, match_criteria_enable);
	const u8 *mask = IFC_AT(create_flow_group_in, command->in, match_criteria);
	struct flow_group *group = container_of(command->object, struct flow_group, object);
	struct flow_table *table = named_table(command);

	group->first = IFC_GET(create_flow_group_in, command->in, start_flow_index);
	group->last = IFC_GET(create_flow_group_in, command->in, end_flow_index);
	if (!table ||
	    !mlx5_at_most(command, "match_criteria_enable", enabled, MATCH_OUTER_HEADERS) ||
	    !mlx5_within(command, "end_flow_index", group->last, group->first,
			 BIT(table->log_size) - 1) ||
	    !range_is_free(command, table, group))
		return false;
	if (!enabled && !is_zero(mask, MATCH_SIZE))
		return mlx5_refuse(command, BAD_PARAMETER, "it has a mask that is not enabled");

	memcpy(group->mask, mask, MATCH_SIZE);
	mlx5_object_depend(&group->object, ROLE_FLOW_TABLE, &table->object);
	table->groups = g_slist_prepend(table->groups, group);
	return true;
}

static struct flow_group *find_group(struct command *command, struct flow_table *table, u32 id)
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
	struct flow_table *table = named_table(command);
	struct flow_group *group = table ? find_group(command, table, id) : NULL;

	if (!group)
		return false;
	command->object = &group->object;
	return mlx5_destroy_object(command);
}

static struct object *find_destination(struct command *command, const struct flow_table *table,
				       const u8 *destination)
{
	unsigned int type = IFC_GET(dest_format_struct, destination, destination_type);
	u32 id = IFC_GET(dest_format_struct, destination, destination_id);
	struct object *tir = mlx5_object_find(command->hca, &mlx5_tir_type, id);
	struct flow_table *next;

	if (type == MLX5_IFC_FLOW_DESTINATION_TYPE_FLOW_TABLE) {
		next = later_table(command, table, id);
		return next ? &next->object : NULL;
	}
	if (type == MLX5_IFC_FLOW_DESTINATION_TYPE_TIR && tir)
		return tir;
	mlx5_refuse(command, BAD_RESOURCE, "there is no destination %#x of type %u", id, type);
	return NULL;
}

static bool load_destinations(struct command *command, const struct flow_table *table,
			      GPtrArray *destinations)
{
	u32 count = IFC_GET(set_fte_in, command->in, flow_context.destination_list_size);
	u32 action = IFC_GET(set_fte_in, command->in, flow_context.action);
	const u8 *list = command->in + IFC_SIZE(set_fte_in);

	if (action != (count ? MLX5_FLOW_CONTEXT_ACTION_FWD_DEST : MLX5_FLOW_CONTEXT_ACTION_DROP) &&
	    (count || action != MLX5_FLOW_CONTEXT_ACTION_ALLOW))
		return mlx5_refuse(command, BAD_PARAMETER, "action %#x cannot have %u destinations",
				   action, count);
	if (!mlx5_input_holds(command, IFC_SIZE(set_fte_in) + (u64)count * DESTINATION_SIZE))
		return false;

	for (u32 i = 0; i < count; i++) {
		struct object *next = find_destination(command, table, list + i * DESTINATION_SIZE);

		if (!next)
			return false;
		g_ptr_array_add(destinations, mlx5_object_hold(next));
	}
	return true;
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
	for (size_t i = 0; i < MATCH_SIZE; i++) {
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
	g_autoptr(GPtrArray) destinations = mlx5_object_list();
	u32 group_id = IFC_GET(set_fte_in, command->in, flow_context.group_id);
	u32 index = IFC_GET(set_fte_in, command->in, flow_index);
	struct flow_table *table = named_table(command);
	struct flow_group *group = table ? find_group(command, table, group_id) : NULL;
	struct flow_entry *entry;

	if (!group || !check_entry(command, table, group, index) ||
	    !load_destinations(command, table, destinations))
		return false;

	entry = g_new(struct flow_entry, 1);
	entry->group = group;
	mlx5_object_hold(&group->object);
	memcpy(entry->value, IFC_AT(set_fte_in, command->in, flow_context.match_value), MATCH_SIZE);
	entry->flow_tag = IFC_GET(set_fte_in, command->in, flow_context.flow_tag);
	entry->destinations = g_steal_pointer(&destinations);
	g_tree_insert(table->entries, GUINT_TO_POINTER(index), entry);
	return true;
}

static bool delete_entry(struct command *command)
{
	u32 index = IFC_GET(delete_fte_in, command->in, flow_index);
	struct flow_table *table = named_table(command);

	return table && (g_tree_remove(table->entries, GUINT_TO_POINTER(index)) ||
			 mlx5_refuse(command, BAD_RESOURCE, "entry %u is not set", index));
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

	if (object->hca->nic.root_table == object)
		object->hca->nic.root_table = NULL;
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

#define STEERS .needs = CAP_FIELD(nic_flow_table)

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
	{ COMMAND(SET_FLOW_TABLE_ENTRY, set_fte, set_entry), STEERS, .max_op_mod = 1,
	  .log = mlx5_log_fixed_input },
	{ COMMAND(DELETE_FLOW_TABLE_ENTRY, delete_fte, delete_entry), STEERS },
	{ }
};
