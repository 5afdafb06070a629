// SPDX-License-Identifier: GPL-2.0
/*
 * Rules whose masks are not known beforehand. A table's entries lie in groups, each
 * with one mask and a fixed run of indexes. The card looks in every group, so each
 * further group of a mask is larger than the last. Rules that match alike share an
 * entry, which has all their destinations.
 */
#include <linux/idr.h>
#include <linux/rbtree.h>
#include <linux/slab.h>

#include "priv.h"

#define LOG_MOST_ENTRIES	16
#define UNIT			16	/* groups have a multiple of this many entries */
#define MOST_UNITS		(BIT(LOG_MOST_ENTRIES) / UNIT)
#define GROWTH			4
#define MOST_SHARERS		1023	/* of an entry; with a next table, a list of 2^10 */

struct cx_mlx5_rule_table {
	u8 stage;
	u32 number;
	u32 users;			/* its entries, and those that lead to it */
	u32 units;
	DECLARE_BITMAP(taken, MOST_UNITS);
	struct list_head groups;
	struct rb_root entries;
	/* So that removing a rule needs no memory. */
	u8 command[CX_MLX5_ENTRY_BYTES(MOST_SHARERS + 1)] __aligned(8);
};

struct cx_mlx5_rule_group {
	struct list_head node;
	struct cx_mlx5_rule_table *table;
	u32 number;
	u32 first;
	u32 size;
	u32 used;
	struct ida indexes;
	struct cx_mlx5_rule_mask mask;
};

struct cx_mlx5_rule_entry {
	struct rb_node node;
	struct cx_mlx5_rule_group *group;
	struct cx_mlx5_rule_table *onward;
	struct list_head rules;
	u32 sharers;
	u32 index;
	u32 tag;
	bool delivers;			/* to the TIRs of its rules */
	u32 value[MLX5_ST_SZ_DW(fte_match_param)];
};

static_assert(sizeof_field(struct cx_mlx5_rule_table, command) >= CX_MLX5_GROUP_BYTES);

static struct cx_mlx5_rule_table *cx_mlx5_rule_table_get(struct cx_mlx5_dev *mdev, u8 stage)
{
	struct cx_mlx5_rule_table **slot = &cx_mlx5_priv_of(&mdev->dev)->chain.rules[stage];
	u32 entries = BIT(min_t(u8, mdev->caps.log_flow_table_size, LOG_MOST_ENTRIES));
	struct cx_mlx5_rule_table *table = *slot;
	int err;

	if (table) {
		table->users++;
		return table;
	}
	table = kvzalloc(sizeof(*table), GFP_KERNEL);
	if (!table)
		return ERR_PTR(-ENOMEM);
	if (stage > CX_MLX5_STAGE_MULTICAST)
		entries = UNIT;
	err = cx_mlx5_stage_open(mdev, stage, entries, &table->number);
	if (err) {
		kvfree(table);
		return ERR_PTR(err);
	}
	table->stage = stage;
	table->users = 1;
	table->units = entries / UNIT;
	INIT_LIST_HEAD(&table->groups);
	*slot = table;
	return table;
}

static void cx_mlx5_rule_table_put(struct cx_mlx5_dev *mdev, struct cx_mlx5_rule_table *table)
{
	if (!table || --table->users)
		return;
	cx_mlx5_stage_close(mdev, table->stage);
	cx_mlx5_priv_of(&mdev->dev)->chain.rules[table->stage] = NULL;
	kvfree(table);
}

/* Finds a free run of @size indexes, or failing that a shorter one. */
static int cx_mlx5_rule_group_place(struct cx_mlx5_rule_group *group, u32 size)
{
	struct cx_mlx5_rule_table *table = group->table;

	for (u32 units = size / UNIT; units; units /= 2) {
		unsigned long at = bitmap_find_next_zero_area(table->taken, table->units, 0, units, 0);

		if (at + units <= table->units) {
			group->first = at * UNIT;
			group->size = units * UNIT;
			return 0;
		}
	}
	return -ENOSPC;
}

static int cx_mlx5_rule_group_open(struct cx_mlx5_dev *mdev, struct cx_mlx5_rule_group *group,
				   u32 size)
{
	struct cx_mlx5_rule_table *table = group->table;
	void *in = memset(table->command, 0, CX_MLX5_GROUP_BYTES);
	int err;

	err = cx_mlx5_rule_group_place(group, size);
	if (err)
		return err;
	MLX5_SET(create_flow_group_in, in, match_criteria_enable, group->mask.criteria);
	memcpy(MLX5_ADDR_OF(create_flow_group_in, in, match_criteria), group->mask.bits,
	       sizeof(group->mask.bits));
	err = cx_mlx5_group_create(mdev, in, table->number, group->first, group->size,
				   &group->number);
	if (err)
		return err;
	bitmap_set(table->taken, group->first / UNIT, group->size / UNIT);
	ida_init(&group->indexes);
	list_add(&group->node, &table->groups);
	return 0;
}

/* A group of that mask, with room for one more entry. */
static struct cx_mlx5_rule_group *cx_mlx5_rule_group_get(struct cx_mlx5_dev *mdev,
							 struct cx_mlx5_rule_table *table,
							 const struct cx_mlx5_rule_mask *mask)
{
	struct cx_mlx5_rule_group *group;
	u32 size = UNIT;
	int err;

	list_for_each_entry(group, &table->groups, node) {
		if (memcmp(&group->mask, mask, sizeof(*mask)))
			continue;
		if (group->used < group->size) {
			group->used++;
			return group;
		}
		size = max(size, GROWTH * group->size);
	}

	group = kzalloc(sizeof(*group), GFP_KERNEL_ACCOUNT);
	if (!group)
		return ERR_PTR(-ENOMEM);
	group->table = table;
	group->mask = *mask;
	group->used = 1;
	err = cx_mlx5_rule_group_open(mdev, group, size);
	if (!err)
		return group;
	kfree(group);
	return ERR_PTR(err);
}

static void cx_mlx5_rule_group_put(struct cx_mlx5_dev *mdev, struct cx_mlx5_rule_group *group)
{
	if (--group->used)
		return;
	cx_mlx5_group_destroy(mdev, group->table->number, group->number);
	bitmap_clear(group->table->taken, group->first / UNIT, group->size / UNIT);
	list_del(&group->node);
	kfree(group);
}

static bool cx_mlx5_rule_is_first_to_its_tir(const struct cx_mlx5_rule *rule)
{
	const struct cx_mlx5_rule *other = rule;

	list_for_each_entry_continue_reverse(other, &rule->entry->rules, node)
		if (other->tir == rule->tir)
			return false;
	return true;
}

static int cx_mlx5_rule_entry_write(struct cx_mlx5_dev *mdev, struct cx_mlx5_rule_entry *entry,
				    bool exists)
{
	struct cx_mlx5_rule_table *table = entry->group->table;
	void *in = memset(table->command, 0, CX_MLX5_ENTRY_BYTES(0));
	const struct cx_mlx5_rule *rule;

	memcpy(MLX5_ADDR_OF(set_fte_in, in, flow_context.match_value), entry->value,
	       sizeof(entry->value));
	MLX5_SET(set_fte_in, in, flow_context.flow_tag, entry->tag);
	list_for_each_entry(rule, &entry->rules, node)
		if (entry->delivers && cx_mlx5_rule_is_first_to_its_tir(rule))
			cx_mlx5_entry_lead(in, CX_MLX5_TO_TIR, rule->tir);
	if (entry->onward)
		cx_mlx5_entry_lead(in, CX_MLX5_TO_TABLE, entry->onward->number);
	return cx_mlx5_entry_set(mdev, in, table->number, entry->group->number, entry->index, exists);
}

static int cx_mlx5_rule_compare(const struct cx_mlx5_rule_mask *mask, const u32 *value,
				const struct rb_node *node)
{
	const struct cx_mlx5_rule_entry *entry = rb_entry(node, struct cx_mlx5_rule_entry, node);

	return memcmp(value, entry->value, sizeof(entry->value)) ?:
	       memcmp(mask, &entry->group->mask, sizeof(*mask));
}

static int cx_mlx5_rule_compare_attr(const void *key, const struct rb_node *node)
{
	const struct cx_mlx5_rule_attr *attr = key;

	return cx_mlx5_rule_compare(&attr->mask, attr->value, node);
}

static bool cx_mlx5_rule_entry_is_less(struct rb_node *node, const struct rb_node *other)
{
	const struct cx_mlx5_rule_entry *entry = rb_entry(node, struct cx_mlx5_rule_entry, node);

	return cx_mlx5_rule_compare(&entry->group->mask, entry->value, other) < 0;
}

/* Gives the entry its place, and the table that it leads to. */
static int cx_mlx5_rule_entry_place(struct cx_mlx5_dev *mdev, struct cx_mlx5_rule_table *table,
				    struct cx_mlx5_rule_entry *entry,
				    const struct cx_mlx5_rule_attr *attr)
{
	struct cx_mlx5_rule_group *group = cx_mlx5_rule_group_get(mdev, table, &attr->mask);
	int ret;

	if (IS_ERR(group))
		return PTR_ERR(group);
	ret = ida_alloc(&group->indexes, GFP_KERNEL);
	if (ret < 0)
		goto put_group;
	entry->group = group;
	entry->index = group->first + ret;

	entry->onward = attr->onward ? cx_mlx5_rule_table_get(mdev, attr->onward) : NULL;
	if (!IS_ERR(entry->onward)) {
		rb_add(&entry->node, &table->entries, cx_mlx5_rule_entry_is_less);
		table->users++;
		return 0;
	}
	ida_free(&group->indexes, ret);
	ret = PTR_ERR(entry->onward);
put_group:
	cx_mlx5_rule_group_put(mdev, group);
	return ret;
}

/* Of an entry that the card does not have. */
static void cx_mlx5_rule_entry_free(struct cx_mlx5_dev *mdev, struct cx_mlx5_rule_entry *entry)
{
	struct cx_mlx5_rule_group *group = entry->group;
	struct cx_mlx5_rule_table *table = group->table;

	rb_erase(&entry->node, &table->entries);
	ida_free(&group->indexes, entry->index - group->first);
	cx_mlx5_rule_group_put(mdev, group);
	cx_mlx5_rule_table_put(mdev, table);
	cx_mlx5_rule_table_put(mdev, entry->onward);
	kfree(entry);
}

/* The entry that matches as @attr does. One without sharers is new to the card. */
static struct cx_mlx5_rule_entry *cx_mlx5_rule_entry_for(struct cx_mlx5_dev *mdev,
							 struct cx_mlx5_rule_table *table,
							 const struct cx_mlx5_rule_attr *attr)
{
	struct rb_node *found = rb_find(attr, &table->entries, cx_mlx5_rule_compare_attr);
	struct cx_mlx5_rule_entry *entry;
	int err;

	if (found)
		return rb_entry(found, struct cx_mlx5_rule_entry, node);
	entry = kzalloc(sizeof(*entry), GFP_KERNEL_ACCOUNT);
	if (!entry)
		return ERR_PTR(-ENOMEM);
	INIT_LIST_HEAD(&entry->rules);
	memcpy(entry->value, attr->value, sizeof(entry->value));
	entry->tag = attr->tag;
	entry->delivers = attr->tir;
	err = cx_mlx5_rule_entry_place(mdev, table, entry, attr);
	if (!err)
		return entry;
	kfree(entry);
	return ERR_PTR(err);
}

static int cx_mlx5_rule_join(struct cx_mlx5_dev *mdev, struct cx_mlx5_rule_entry *entry,
			     struct cx_mlx5_rule *rule, const struct cx_mlx5_rule_attr *attr)
{
	u8 onward = entry->onward ? entry->onward->stage : 0;
	int err;

	if (entry->tag != attr->tag || entry->delivers != !!attr->tir || onward != attr->onward)
		return -EEXIST;
	if (entry->sharers == MOST_SHARERS)
		return -ENOSPC;

	rule->entry = entry;
	rule->tir = attr->tir ? *attr->tir : 0;
	list_add_tail(&rule->node, &entry->rules);
	err = cx_mlx5_rule_is_first_to_its_tir(rule) ?
	      cx_mlx5_rule_entry_write(mdev, entry, entry->sharers) : 0;
	if (!err) {
		entry->sharers++;
		return 0;
	}
	list_del(&rule->node);
	if (!entry->sharers)
		cx_mlx5_rule_entry_free(mdev, entry);
	return err;
}

/**
 * cx_mlx5_rule_add() - steer the frames that match
 * @mdev: a function whose caps.chains_tables is set
 * @rule: takes it
 * @attr: what it is to be; the value has no bit outside the mask
 *
 * Return: -EEXIST if a rule of that stage matches alike but acts otherwise, and
 * -ENOSPC if the stage's table is full.
 */
int cx_mlx5_rule_add(struct cx_mlx5_dev *mdev, struct cx_mlx5_rule *rule,
		     const struct cx_mlx5_rule_attr *attr)
{
	struct cx_mlx5_rule_table *table;
	struct cx_mlx5_rule_entry *entry;
	int err;

	guard(mutex)(&cx_mlx5_priv_of(&mdev->dev)->chain.lock);
	table = cx_mlx5_rule_table_get(mdev, attr->stage);
	if (IS_ERR(table))
		return PTR_ERR(table);
	entry = cx_mlx5_rule_entry_for(mdev, table, attr);
	err = IS_ERR(entry) ? PTR_ERR(entry) : cx_mlx5_rule_join(mdev, entry, rule, attr);
	cx_mlx5_rule_table_put(mdev, table);
	return err;
}
EXPORT_SYMBOL_GPL(cx_mlx5_rule_add);

/**
 * cx_mlx5_rule_remove() - stop steering by a rule
 * @mdev: the function
 * @rule: the rule
 */
void cx_mlx5_rule_remove(struct cx_mlx5_dev *mdev, struct cx_mlx5_rule *rule)
{
	struct cx_mlx5_rule_entry *entry = rule->entry;

	guard(mutex)(&cx_mlx5_priv_of(&mdev->dev)->chain.lock);
	list_del(&rule->node);
	if (!--entry->sharers) {
		cx_mlx5_entry_delete(mdev, entry->group->table->number, entry->index);
		cx_mlx5_rule_entry_free(mdev, entry);
	} else if (entry->delivers) {
		cx_mlx5_rule_entry_write(mdev, entry, true);
	}
}
EXPORT_SYMBOL_GPL(cx_mlx5_rule_remove);
