// SPDX-License-Identifier: GPL-2.0
/* Flow tables whose groups are known beforehand, as the netdev's are, and the L2 table. */
#include <linux/if_ether.h>
#include <linux/slab.h>

#include "priv.h"

static void cx_mlx5_flow_match_write(void *param, const struct cx_mlx5_flow_match *match)
{
	if (match->dmac)
		memcpy(MLX5_ADDR_OF(fte_match_param, param, outer_headers.dmac_47_16),
		       match->dmac, ETH_ALEN);
	MLX5_SET(fte_match_param, param, outer_headers.ethertype, match->ethertype);
	MLX5_SET(fte_match_param, param, outer_headers.ip_protocol, match->ip_protocol);
}

static int cx_mlx5_flow_group_create(struct cx_mlx5_dev *mdev, struct cx_mlx5_flow_table *table,
				     u8 which)
{
	void *in __free(kfree) = kzalloc(CX_MLX5_GROUP_BYTES, GFP_KERNEL);
	const struct cx_mlx5_flow_group *group = &table->layout->groups[which];
	const struct cx_mlx5_flow_match *mask = &group->mask;
	u32 first = which ? group[-1].end : 0;

	if (!in)
		return -ENOMEM;
	if (mask->dmac || mask->ethertype || mask->ip_protocol)
		MLX5_SET(create_flow_group_in, in, match_criteria_enable, MLX5_MATCH_OUTER_HEADERS);
	cx_mlx5_flow_match_write(MLX5_ADDR_OF(create_flow_group_in, in, match_criteria), mask);
	return cx_mlx5_group_create(mdev, in, table->number, first, group->end - first,
				    &table->groups[which]);
}

static void cx_mlx5_flow_table_undo(struct cx_mlx5_dev *mdev,
				    const struct cx_mlx5_flow_table *table, u8 num_groups)
{
	while (num_groups--)
		cx_mlx5_group_destroy(mdev, table->number, table->groups[num_groups]);
	cx_mlx5_stage_close(mdev, table->layout->stage);
}

/**
 * cx_mlx5_flow_table_create() - give a stage its flow table, with no entries yet
 * @mdev: the function
 * @table: takes it
 * @layout: its stage and groups; it must last as long as the table
 */
int cx_mlx5_flow_table_create(struct cx_mlx5_dev *mdev, struct cx_mlx5_flow_table *table,
			      const struct cx_mlx5_flow_layout *layout)
{
	int err;

	guard(mutex)(&cx_mlx5_priv_of(&mdev->dev)->chain.lock);
	table->layout = layout;
	err = cx_mlx5_stage_open(mdev, layout->stage, layout->groups[layout->num_groups - 1].end,
				 &table->number);
	for (u8 made = 0; made < layout->num_groups && !err; made++) {
		err = cx_mlx5_flow_group_create(mdev, table, made);
		if (err)
			cx_mlx5_flow_table_undo(mdev, table, made);
	}
	return err;
}
EXPORT_SYMBOL_GPL(cx_mlx5_flow_table_create);

/**
 * cx_mlx5_flow_table_destroy() - destroy a flow table. A refusal only leaks it.
 * @mdev: the function
 * @table: the table, which has no entries left
 */
void cx_mlx5_flow_table_destroy(struct cx_mlx5_dev *mdev, const struct cx_mlx5_flow_table *table)
{
	guard(mutex)(&cx_mlx5_priv_of(&mdev->dev)->chain.lock);
	cx_mlx5_flow_table_undo(mdev, table, table->layout->num_groups);
}
EXPORT_SYMBOL_GPL(cx_mlx5_flow_table_destroy);

/**
 * cx_mlx5_flow_entry_create() - lead the frames that match to a TIR or to another table
 * @mdev: the function
 * @table: the table
 * @index: a free entry
 * @attr: what it is to be
 */
int cx_mlx5_flow_entry_create(struct cx_mlx5_dev *mdev, const struct cx_mlx5_flow_table *table,
			      u32 index, const struct cx_mlx5_flow_entry_attr *attr)
{
	void *in __free(kfree) = kzalloc(CX_MLX5_ENTRY_BYTES(1), GFP_KERNEL);
	u8 group = 0;

	if (!in)
		return -ENOMEM;
	while (index >= table->layout->groups[group].end)
		group++;

	cx_mlx5_flow_match_write(MLX5_ADDR_OF(set_fte_in, in, flow_context.match_value), &attr->value);
	if (attr->table)
		cx_mlx5_entry_lead(in, CX_MLX5_TO_TABLE, attr->table->number);
	else
		cx_mlx5_entry_lead(in, CX_MLX5_TO_TIR, attr->tir);
	return cx_mlx5_entry_set(mdev, in, table->number, table->groups[group], index, false);
}
EXPORT_SYMBOL_GPL(cx_mlx5_flow_entry_create);

/**
 * cx_mlx5_flow_entry_destroy() - empty an entry of a flow table. A refusal only leaks it.
 * @mdev: the function
 * @table: the table
 * @index: the entry
 */
void cx_mlx5_flow_entry_destroy(struct cx_mlx5_dev *mdev, const struct cx_mlx5_flow_table *table,
				u32 index)
{
	cx_mlx5_entry_delete(mdev, table->number, index);
}
EXPORT_SYMBOL_GPL(cx_mlx5_flow_entry_destroy);

/**
 * cx_mlx5_l2_entry_set() - have the card's switch send a unicast address to this function
 * @mdev: the function
 * @index: an entry of the L2 table
 * @address: the MAC address, or NULL to empty the entry
 */
int cx_mlx5_l2_entry_set(struct cx_mlx5_dev *mdev, u32 index, const u8 *address)
{
	u32 in[MLX5_ST_SZ_DW(set_l2_table_entry_in)] = {};

	CX_MLX5_SAME_FIELD(set_l2_table_entry_in, table_index,
			   delete_l2_table_entry_in, table_index);
	cx_mlx5_set_opcode(in, address ? MLX5_CMD_OP_SET_L2_TABLE_ENTRY :
					 MLX5_CMD_OP_DELETE_L2_TABLE_ENTRY, 0);
	MLX5_SET(set_l2_table_entry_in, in, table_index, index);
	if (address)
		memcpy(MLX5_ADDR_OF(set_l2_table_entry_in, in, mac_address.mac_addr_47_32),
		       address, ETH_ALEN);
	return cx_mlx5_command(mdev, in, sizeof(in));
}
EXPORT_SYMBOL_GPL(cx_mlx5_l2_entry_set);
