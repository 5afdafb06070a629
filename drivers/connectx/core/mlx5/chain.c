// SPDX-License-Identifier: GPL-2.0
/* The chain of flow tables: the first is the root, and each misses into the next. */
#include "priv.h"

static struct cx_mlx5_chain *cx_mlx5_chain_of(struct cx_mlx5_dev *mdev)
{
	struct cx_mlx5_chain *chain = &cx_mlx5_priv_of(&mdev->dev)->chain;

	lockdep_assert_held(&chain->lock);
	return chain;
}

/* Has what misses a table go to the first one after @stage, if there is one. */
static void cx_mlx5_write_miss(const struct cx_mlx5_chain *chain, void *context, u8 stage)
{
	u32 next = find_next_bit(chain->linked, CX_MLX5_STAGES, stage + 1);

	if (next == CX_MLX5_STAGES)
		return;
	MLX5_SET(flow_table_context, context, table_miss_action, MLX5_FLOW_TABLE_MISS_ACTION_FWD);
	MLX5_SET(flow_table_context, context, table_miss_id, chain->tables[next]);
}

static int cx_mlx5_set_miss(struct cx_mlx5_dev *mdev, u8 stage)
{
	const struct cx_mlx5_chain *chain = cx_mlx5_chain_of(mdev);
	u32 in[MLX5_ST_SZ_DW(modify_flow_table_in)] = {};

	cx_mlx5_flow_header(in, MLX5_CMD_OP_MODIFY_FLOW_TABLE, chain->tables[stage]);
	MLX5_SET(modify_flow_table_in, in, modify_field_select, MLX5_MODIFY_FLOW_TABLE_MISS_TABLE_ID);
	cx_mlx5_write_miss(chain, MLX5_ADDR_OF(modify_flow_table_in, in, flow_table_context), stage);
	return cx_mlx5_command(mdev, in, sizeof(in));
}

/* With no table left, destroying the last root is what disconnects it. */
static int cx_mlx5_set_root(struct cx_mlx5_dev *mdev)
{
	const struct cx_mlx5_chain *chain = cx_mlx5_chain_of(mdev);
	u32 first = find_first_bit(chain->linked, CX_MLX5_STAGES);

	return first < CX_MLX5_STAGES ? cx_mlx5_table_make_root(mdev, chain->tables[first]) : 0;
}

/* Puts a stage into the chain or takes it out, by changing whatever comes before it. */
static int cx_mlx5_link(struct cx_mlx5_dev *mdev, u8 stage, bool linked)
{
	struct cx_mlx5_chain *chain = cx_mlx5_chain_of(mdev);
	u32 before = find_last_bit(chain->linked, stage);
	int err;

	if (stage == CX_MLX5_STAGE_NETDEV_RSS)
		return 0;
	__assign_bit(stage, chain->linked, linked);
	err = before < stage ? cx_mlx5_set_miss(mdev, before) : cx_mlx5_set_root(mdev);
	if (err)
		__assign_bit(stage, chain->linked, !linked);
	return err;
}

/*
 * Gives the stage an empty table, for which @entries is the same each time. Where
 * firmware has no chain, the netdev's is at level 0.
 */
int cx_mlx5_stage_open(struct cx_mlx5_dev *mdev, u8 stage, u32 entries, u32 *table)
{
	struct cx_mlx5_chain *chain = cx_mlx5_chain_of(mdev);
	u32 in[MLX5_ST_SZ_DW(create_flow_table_in)] = {};
	u32 out[MLX5_ST_SZ_DW(create_flow_table_out)];
	void *context = MLX5_ADDR_OF(create_flow_table_in, in, flow_table_context);
	int err;

	if (__test_and_clear_bit(stage, chain->stranded)) {
		*table = chain->tables[stage];
		return 0;
	}

	cx_mlx5_set_opcode(in, MLX5_CMD_OP_CREATE_FLOW_TABLE, 0);
	MLX5_SET(flow_table_context, context, level,
		 mdev->caps.chains_tables ? stage : stage - CX_MLX5_STAGE_NETDEV);
	MLX5_SET(flow_table_context, context, log_size, order_base_2(entries));
	if (stage != CX_MLX5_STAGE_NETDEV_RSS)
		cx_mlx5_write_miss(chain, context, stage);
	err = cx_mlx5_run(mdev, in, sizeof(in), out, sizeof(out));
	if (err)
		return err;

	*table = MLX5_GET(create_flow_table_out, out, table_id);
	chain->tables[stage] = *table;
	err = cx_mlx5_link(mdev, stage, true);
	if (err)
		cx_mlx5_table_destroy(mdev, *table);
	return err;
}

/*
 * Of a table that is empty. If firmware will not take it out of the chain, destroying it
 * would cut off the later ones. It then stays, and passes all on until it is wanted again.
 */
void cx_mlx5_stage_close(struct cx_mlx5_dev *mdev, u8 stage)
{
	struct cx_mlx5_chain *chain = cx_mlx5_chain_of(mdev);

	if (cx_mlx5_link(mdev, stage, false))
		__set_bit(stage, chain->stranded);
	else
		cx_mlx5_table_destroy(mdev, chain->tables[stage]);
}

int cx_mlx5_chain_start(struct cx_dev *dev)
{
	mutex_init(&cx_mlx5_priv_of(dev)->chain.lock);
	return 0;
}

/* Only stranded tables are left. Each holds on to the next, so the first goes first. */
void cx_mlx5_chain_stop(struct cx_dev *dev)
{
	struct cx_mlx5_chain *chain = &cx_mlx5_priv_of(dev)->chain;
	unsigned int stage;

	for_each_set_bit(stage, chain->stranded, CX_MLX5_STAGES)
		cx_mlx5_table_destroy(to_cx_mlx5(dev), chain->tables[stage]);
}
