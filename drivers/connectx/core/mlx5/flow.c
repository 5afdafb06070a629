// SPDX-License-Identifier: GPL-2.0
/* Flow tables, their groups and their entries. */
#include "priv.h"

/* Every command on a table names it in one place. */
void cx_mlx5_flow_header(void *in, u16 opcode, u64 table)
{
	cx_mlx5_vport_header(in, opcode, 0, FIELD_GET(CX_MLX5_TABLE_VPORT, table));
	MLX5_SET(destroy_flow_table_in, in, table_type, FIELD_GET(CX_MLX5_TABLE_TYPE, table));
	MLX5_SET(destroy_flow_table_in, in, table_id, table);
}

/* One that is to be the only table of its kind. */
int cx_mlx5_table_create(struct cx_mlx5_dev *mdev, u64 kind, u32 entries, u64 *table)
{
	u32 in[MLX5_ST_SZ_DW(create_flow_table_in)] = {};
	u32 out[MLX5_ST_SZ_DW(create_flow_table_out)];
	int err;

	cx_mlx5_flow_header(in, MLX5_CMD_OP_CREATE_FLOW_TABLE, kind);
	MLX5_SET(create_flow_table_in, in, flow_table_context.log_size, order_base_2(entries));
	err = cx_mlx5_run(mdev, in, sizeof(in), out, sizeof(out));
	if (!err)
		*table = kind | MLX5_GET(create_flow_table_out, out, table_id);
	return err;
}

int cx_mlx5_table_make_root(struct cx_mlx5_dev *mdev, u64 table)
{
	u32 in[MLX5_ST_SZ_DW(set_flow_table_root_in)] = {};

	cx_mlx5_flow_header(in, MLX5_CMD_OP_SET_FLOW_TABLE_ROOT, table);
	return cx_mlx5_command(mdev, in, sizeof(in));
}

int cx_mlx5_table_destroy(struct cx_mlx5_dev *mdev, u64 table)
{
	u32 in[MLX5_ST_SZ_DW(destroy_flow_table_in)] = {};

	cx_mlx5_flow_header(in, MLX5_CMD_OP_DESTROY_FLOW_TABLE, table);
	return cx_mlx5_command(mdev, in, sizeof(in));
}

int cx_mlx5_group_create(struct cx_mlx5_dev *mdev, void *in, u64 table, u32 first, u32 count,
			 u32 *number)
{
	u32 out[MLX5_ST_SZ_DW(create_flow_group_out)];
	int err;

	cx_mlx5_flow_header(in, MLX5_CMD_OP_CREATE_FLOW_GROUP, table);
	MLX5_SET(create_flow_group_in, in, start_flow_index, first);
	MLX5_SET(create_flow_group_in, in, end_flow_index, first + count - 1);
	err = cx_mlx5_run(mdev, in, CX_MLX5_GROUP_BYTES, out, sizeof(out));
	if (!err)
		*number = MLX5_GET(create_flow_group_out, out, group_id);
	return err;
}

int cx_mlx5_group_destroy(struct cx_mlx5_dev *mdev, u64 table, u32 number)
{
	u32 in[MLX5_ST_SZ_DW(destroy_flow_group_in)] = {};

	cx_mlx5_flow_header(in, MLX5_CMD_OP_DESTROY_FLOW_GROUP, table);
	MLX5_SET(destroy_flow_group_in, in, group_id, number);
	return cx_mlx5_command(mdev, in, sizeof(in));
}

static u32 cx_mlx5_entry_destinations(const void *in)
{
	return MLX5_GET(set_fte_in, in, flow_context.destination_list_size);
}

/* Adds a destination, for which @in has room. */
void cx_mlx5_entry_lead(void *in, enum cx_mlx5_destination type, u32 number)
{
	u32 count = cx_mlx5_entry_destinations(in);
	void *to = memset(in + CX_MLX5_ENTRY_BYTES(count), 0, MLX5_ST_SZ_BYTES(dest_format_struct));

	MLX5_SET(dest_format_struct, to, destination_type, type);
	MLX5_SET(dest_format_struct, to, destination_id, number);
	MLX5_SET(set_fte_in, in, flow_context.destination_list_size, count + 1);
}

/*
 * Unless @in has an action, it forwards, or without a destination drops. Of an entry
 * that @exists, only the destinations change.
 */
int cx_mlx5_entry_set(struct cx_mlx5_dev *mdev, void *in, u64 table, u32 group, u32 index,
		      bool exists)
{
	u32 counters = MLX5_GET(set_fte_in, in, flow_context.flow_counter_list_size);
	u32 count = cx_mlx5_entry_destinations(in);

	cx_mlx5_flow_header(in, MLX5_CMD_OP_SET_FLOW_TABLE_ENTRY, table);
	MLX5_SET(set_fte_in, in, flow_index, index);
	MLX5_SET(set_fte_in, in, flow_context.group_id, group);
	if (!MLX5_GET(set_fte_in, in, flow_context.action))
		MLX5_SET(set_fte_in, in, flow_context.action,
			 count ? MLX5_FLOW_CONTEXT_ACTION_FWD_DEST : MLX5_FLOW_CONTEXT_ACTION_DROP);
	if (exists) {
		MLX5_SET(set_fte_in, in, op_mod, 1);
		MLX5_SET(set_fte_in, in, modify_enable_mask,
			 BIT(MLX5_SET_FTE_MODIFY_ENABLE_MASK_DESTINATION_LIST));
	}
	return cx_mlx5_command(mdev, in, CX_MLX5_ENTRY_BYTES(count + counters));
}

int cx_mlx5_entry_delete(struct cx_mlx5_dev *mdev, u64 table, u32 index)
{
	u32 in[MLX5_ST_SZ_DW(delete_fte_in)] = {};

	cx_mlx5_flow_header(in, MLX5_CMD_OP_DELETE_FLOW_TABLE_ENTRY, table);
	MLX5_SET(delete_fte_in, in, flow_index, index);
	return cx_mlx5_command(mdev, in, sizeof(in));
}
