// SPDX-License-Identifier: GPL-2.0
/* The flow tables of the NIC's receive side, which is table type 0, and the L2 table. */
#include <linux/if_ether.h>
#include <linux/slab.h>

#include <connectx/mlx5/steering.h>

#include "priv.h"

/* A destination's types. */
#define TO_TABLE	1
#define TO_TIR		2

#define GROUP_BYTES	MLX5_ST_SZ_BYTES(create_flow_group_in)
#define ENTRY_BYTES	(MLX5_ST_SZ_BYTES(set_fte_in) + MLX5_ST_SZ_BYTES(dest_format_struct))

/* Every command on a table has its number in one place. */
static void cx_mlx5_flow_header(void *in, u16 opcode, const struct cx_mlx5_flow_table *table)
{
	cx_mlx5_set_header(in, opcode, 0, table->uid);
	MLX5_SET(destroy_flow_table_in, in, table_id, table->number);
}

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
	void *in __free(kfree) = kzalloc(GROUP_BYTES, GFP_KERNEL);
	const struct cx_mlx5_flow_group *group = &table->layout->groups[which];
	const struct cx_mlx5_flow_match *mask = &group->mask;
	u32 out[MLX5_ST_SZ_DW(create_flow_group_out)];
	int err;

	if (!in)
		return -ENOMEM;
	cx_mlx5_flow_header(in, MLX5_CMD_OP_CREATE_FLOW_GROUP, table);
	MLX5_SET(create_flow_group_in, in, start_flow_index, which ? group[-1].end : 0);
	MLX5_SET(create_flow_group_in, in, end_flow_index, group->end - 1);
	if (mask->dmac || mask->ethertype || mask->ip_protocol)
		MLX5_SET(create_flow_group_in, in, match_criteria_enable, MLX5_MATCH_OUTER_HEADERS);
	cx_mlx5_flow_match_write(MLX5_ADDR_OF(create_flow_group_in, in, match_criteria), mask);
	err = cx_mlx5_run(mdev, in, GROUP_BYTES, out, sizeof(out));
	table->groups[which] = MLX5_GET(create_flow_group_out, out, group_id);
	return err;
}

static void cx_mlx5_flow_group_destroy(struct cx_mlx5_dev *mdev,
				       const struct cx_mlx5_flow_table *table, u8 which)
{
	u32 in[MLX5_ST_SZ_DW(destroy_flow_group_in)] = {};

	cx_mlx5_flow_header(in, MLX5_CMD_OP_DESTROY_FLOW_GROUP, table);
	MLX5_SET(destroy_flow_group_in, in, group_id, table->groups[which]);
	cx_mlx5_command(mdev, in, sizeof(in));
}

static void cx_mlx5_flow_table_undo(struct cx_mlx5_dev *mdev,
				    const struct cx_mlx5_flow_table *table, u8 num_groups)
{
	u32 in[MLX5_ST_SZ_DW(destroy_flow_table_in)] = {};

	while (num_groups--)
		cx_mlx5_flow_group_destroy(mdev, table, num_groups);
	cx_mlx5_flow_header(in, MLX5_CMD_OP_DESTROY_FLOW_TABLE, table);
	cx_mlx5_command(mdev, in, sizeof(in));
}

/**
 * cx_mlx5_flow_table_create() - make an empty flow table, which no frame reaches yet
 * @mdev: the function
 * @table: takes it
 * @uid: the user context that owns it, or 0
 * @layout: its level and groups; it must last as long as the table
 */
int cx_mlx5_flow_table_create(struct cx_mlx5_dev *mdev, struct cx_mlx5_flow_table *table, u16 uid,
			      const struct cx_mlx5_flow_layout *layout)
{
	u32 in[MLX5_ST_SZ_DW(create_flow_table_in)] = {};
	u32 out[MLX5_ST_SZ_DW(create_flow_table_out)];
	int err;

	cx_mlx5_set_header(in, MLX5_CMD_OP_CREATE_FLOW_TABLE, 0, uid);
	MLX5_SET(create_flow_table_in, in, flow_table_context.level, layout->level);
	MLX5_SET(create_flow_table_in, in, flow_table_context.log_size,
		 order_base_2(layout->groups[layout->num_groups - 1].end));
	err = cx_mlx5_run(mdev, in, sizeof(in), out, sizeof(out));
	if (err)
		return err;

	*table = (struct cx_mlx5_flow_table) {
		layout, uid, MLX5_GET(create_flow_table_out, out, table_id),
	};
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
	cx_mlx5_flow_table_undo(mdev, table, table->layout->num_groups);
}
EXPORT_SYMBOL_GPL(cx_mlx5_flow_table_destroy);

/**
 * cx_mlx5_flow_table_connect() - send the function's received frames to a table
 * @mdev: the function
 * @table: the table, which becomes the root
 */
int cx_mlx5_flow_table_connect(struct cx_mlx5_dev *mdev, const struct cx_mlx5_flow_table *table)
{
	u32 in[MLX5_ST_SZ_DW(set_flow_table_root_in)] = {};

	cx_mlx5_flow_header(in, MLX5_CMD_OP_SET_FLOW_TABLE_ROOT, table);
	return cx_mlx5_command(mdev, in, sizeof(in));
}
EXPORT_SYMBOL_GPL(cx_mlx5_flow_table_connect);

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
	void *in __free(kfree) = kzalloc(ENTRY_BYTES, GFP_KERNEL);
	void *flow, *to;
	u8 group = 0;

	if (!in)
		return -ENOMEM;
	flow = MLX5_ADDR_OF(set_fte_in, in, flow_context);
	to = MLX5_ADDR_OF(flow_context, flow, destination);
	while (index >= table->layout->groups[group].end)
		group++;

	cx_mlx5_flow_header(in, MLX5_CMD_OP_SET_FLOW_TABLE_ENTRY, table);
	MLX5_SET(set_fte_in, in, flow_index, index);
	MLX5_SET(flow_context, flow, group_id, table->groups[group]);
	cx_mlx5_flow_match_write(MLX5_ADDR_OF(flow_context, flow, match_value), &attr->value);
	MLX5_SET(flow_context, flow, action, MLX5_FLOW_CONTEXT_ACTION_FWD_DEST);
	MLX5_SET(flow_context, flow, destination_list_size, 1);
	MLX5_SET(dest_format_struct, to, destination_type, attr->table ? TO_TABLE : TO_TIR);
	MLX5_SET(dest_format_struct, to, destination_id, attr->table ? attr->table->number : attr->tir);
	return cx_mlx5_command(mdev, in, ENTRY_BYTES);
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
	u32 in[MLX5_ST_SZ_DW(delete_fte_in)] = {};

	cx_mlx5_flow_header(in, MLX5_CMD_OP_DELETE_FLOW_TABLE_ENTRY, table);
	MLX5_SET(delete_fte_in, in, flow_index, index);
	cx_mlx5_command(mdev, in, sizeof(in));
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
