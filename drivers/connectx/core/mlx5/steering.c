// SPDX-License-Identifier: GPL-2.0
/* The flow tables of the NIC's receive side, which is table type 0, and the L2 table. */
#include <linux/if_ether.h>
#include <linux/slab.h>

#include <connectx/mlx5/steering.h>

#include "priv.h"

#define TO_TIR		2	/* a destination's type */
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
}

/**
 * cx_mlx5_flow_table_create() - make a flow table, which no frame reaches yet
 * @mdev: the function
 * @table: gives the uid, and takes the number
 * @entries: a power of 2
 */
int cx_mlx5_flow_table_create(struct cx_mlx5_dev *mdev, struct cx_mlx5_flow_table *table,
			      u32 entries)
{
	u32 in[MLX5_ST_SZ_DW(create_flow_table_in)] = {};
	u32 out[MLX5_ST_SZ_DW(create_flow_table_out)];
	int err;

	cx_mlx5_set_header(in, MLX5_CMD_OP_CREATE_FLOW_TABLE, 0, table->uid);
	MLX5_SET(create_flow_table_in, in, flow_table_context.log_size, ilog2(entries));
	err = cx_mlx5_run(mdev, in, sizeof(in), out, sizeof(out));
	table->number = MLX5_GET(create_flow_table_out, out, table_id);
	return err;
}
EXPORT_SYMBOL_GPL(cx_mlx5_flow_table_create);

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
 * cx_mlx5_flow_table_destroy() - destroy a flow table. A refusal only leaks it.
 * @mdev: the function
 * @table: the table, which has no groups left
 */
void cx_mlx5_flow_table_destroy(struct cx_mlx5_dev *mdev, const struct cx_mlx5_flow_table *table)
{
	u32 in[MLX5_ST_SZ_DW(destroy_flow_table_in)] = {};

	cx_mlx5_flow_header(in, MLX5_CMD_OP_DESTROY_FLOW_TABLE, table);
	cx_mlx5_command(mdev, in, sizeof(in));
}
EXPORT_SYMBOL_GPL(cx_mlx5_flow_table_destroy);

/**
 * cx_mlx5_flow_group_create() - set aside entries that compare the same bits
 * @mdev: the function
 * @table: their table
 * @attr: what it is to be
 * @number: set to its number
 */
int cx_mlx5_flow_group_create(struct cx_mlx5_dev *mdev, const struct cx_mlx5_flow_table *table,
			      const struct cx_mlx5_flow_group_attr *attr, u32 *number)
{
	void *in __free(kfree) = kzalloc(GROUP_BYTES, GFP_KERNEL);
	u32 out[MLX5_ST_SZ_DW(create_flow_group_out)];
	int err;

	if (!in)
		return -ENOMEM;
	cx_mlx5_flow_header(in, MLX5_CMD_OP_CREATE_FLOW_GROUP, table);
	MLX5_SET(create_flow_group_in, in, start_flow_index, attr->first);
	MLX5_SET(create_flow_group_in, in, end_flow_index, attr->last);
	if (attr->mask.dmac)
		MLX5_SET(create_flow_group_in, in, match_criteria_enable, MLX5_MATCH_OUTER_HEADERS);
	cx_mlx5_flow_match_write(MLX5_ADDR_OF(create_flow_group_in, in, match_criteria),
				 &attr->mask);
	err = cx_mlx5_run(mdev, in, GROUP_BYTES, out, sizeof(out));
	*number = MLX5_GET(create_flow_group_out, out, group_id);
	return err;
}
EXPORT_SYMBOL_GPL(cx_mlx5_flow_group_create);

/**
 * cx_mlx5_flow_group_destroy() - destroy an empty flow group. A refusal only leaks it.
 * @mdev: the function
 * @table: its table
 * @number: its number
 */
void cx_mlx5_flow_group_destroy(struct cx_mlx5_dev *mdev, const struct cx_mlx5_flow_table *table,
				u32 number)
{
	u32 in[MLX5_ST_SZ_DW(destroy_flow_group_in)] = {};

	cx_mlx5_flow_header(in, MLX5_CMD_OP_DESTROY_FLOW_GROUP, table);
	MLX5_SET(destroy_flow_group_in, in, group_id, number);
	cx_mlx5_command(mdev, in, sizeof(in));
}
EXPORT_SYMBOL_GPL(cx_mlx5_flow_group_destroy);

/**
 * cx_mlx5_flow_entry_create() - lead the frames that match to a TIR
 * @mdev: the function
 * @table: the table
 * @index: a free entry of the group
 * @attr: what it is to be
 */
int cx_mlx5_flow_entry_create(struct cx_mlx5_dev *mdev, const struct cx_mlx5_flow_table *table,
			      u32 index, const struct cx_mlx5_flow_entry_attr *attr)
{
	void *in __free(kfree) = kzalloc(ENTRY_BYTES, GFP_KERNEL);
	void *flow, *to;

	if (!in)
		return -ENOMEM;
	flow = MLX5_ADDR_OF(set_fte_in, in, flow_context);
	to = MLX5_ADDR_OF(flow_context, flow, destination);

	cx_mlx5_flow_header(in, MLX5_CMD_OP_SET_FLOW_TABLE_ENTRY, table);
	MLX5_SET(set_fte_in, in, flow_index, index);
	MLX5_SET(flow_context, flow, group_id, attr->group);
	cx_mlx5_flow_match_write(MLX5_ADDR_OF(flow_context, flow, match_value), &attr->value);
	MLX5_SET(flow_context, flow, action, MLX5_FLOW_CONTEXT_ACTION_FWD_DEST);
	MLX5_SET(flow_context, flow, destination_list_size, 1);
	MLX5_SET(dest_format_struct, to, destination_type, TO_TIR);
	MLX5_SET(dest_format_struct, to, destination_id, attr->tir);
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
