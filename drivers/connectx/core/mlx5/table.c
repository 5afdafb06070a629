// SPDX-License-Identifier: GPL-2.0
/* An InfiniBand vport's GIDs and P_Keys, in one command if firmware allows it. */
#include <linux/slab.h>

#include <connectx/mlx5/vport.h>

#include "priv.h"

#define WHOLE_TABLE		0xffff
#define TABLE_HEADER		MLX5_ST_SZ_BYTES(query_hca_vport_gid_out)

/* The GID and P_Key queries have one layout: a header, and then the entries. */
struct cx_mlx5_table {
	struct cx_mlx5_dev *mdev;
	const struct cx_port *port;
	u16 opcode;
	u32 entries;
	u32 entry_size;
	void *answer;		/* to a query for the whole table; the reader frees it */
};

static void *cx_mlx5_table_entry(const struct cx_mlx5_table *table, u32 index)
{
	return table->answer + TABLE_HEADER + index * table->entry_size;
}

static int cx_mlx5_table_query(const struct cx_mlx5_table *table, u16 index, void *out)
{
	u32 count = index == WHOLE_TABLE ? table->entries : 1;
	u32 in[MLX5_ST_SZ_DW(query_hca_vport_gid_in)] = {};
	const struct cx_mlx5_cmd cmd = {
		.in = in, .in_size = sizeof(in),
		.out = out, .out_size = TABLE_HEADER + count * table->entry_size,
		.quiet = index == WHOLE_TABLE,
	};

	cx_mlx5_set_opcode(in, table->opcode, 0);
	MLX5_SET(query_hca_vport_gid_in, in, gid_index, index);
	MLX5_SET(query_hca_vport_gid_in, in, port_num,
		 cx_mlx5_port_field(table->mdev, table->port->number));
	return cx_mlx5_exec(table->mdev, &cmd);
}

/* Reads one entry into its place. Returns 1 if that changed it, 0, or an errno. */
static int cx_mlx5_table_read_entry(const struct cx_mlx5_table *table, u32 index)
{
	u8 out[TABLE_HEADER + sizeof(union ib_gid)] __aligned(4);
	void *entry = cx_mlx5_table_entry(table, index);
	int err;

	err = cx_mlx5_table_query(table, index, out);
	if (err)
		return err;
	if (!memcmp(entry, out + TABLE_HEADER, table->entry_size))
		return 0;
	memcpy(entry, out + TABLE_HEADER, table->entry_size);
	return 1;
}

/* They are counted, the first is the port's own, and the @used ones share a prefix. */
static bool cx_mlx5_gids_plausible(const struct cx_mlx5_table *table, u32 used)
{
	const union ib_gid *gids = cx_mlx5_table_entry(table, 0);

	if (MLX5_GET(query_hca_vport_gid_out, table->answer, gids_num) != table->entries ||
	    be64_to_cpu(gids[0].global.interface_id) != table->port->phys_id)
		return false;
	for (u32 i = 1; i < used; i++)
		if (gids[i].global.subnet_prefix != gids[0].global.subnet_prefix)
			return false;
	return true;
}

/*
 * Linux's own driver provides for this index but never sends it, so the answer is
 * checked. A short one ends at its first empty entry, which is read again by index.
 * P_Keys have no count or form to check, so those before it are read again too.
 */
static bool cx_mlx5_table_read_whole(const struct cx_mlx5_table *table)
{
	u32 used = 0;

	if (cx_mlx5_table_query(table, WHOLE_TABLE, table->answer))
		return false;
	while (used < table->entries &&
	       memchr_inv(cx_mlx5_table_entry(table, used), 0, table->entry_size))
		used++;

	if (!used || (used < table->entries && cx_mlx5_table_read_entry(table, used)))
		return false;
	if (table->opcode == MLX5_CMD_OP_QUERY_HCA_VPORT_GID)
		return cx_mlx5_gids_plausible(table, used);
	while (used--)
		if (cx_mlx5_table_read_entry(table, used))
			return false;
	return true;
}

/* Firmware that gets one table wrong is not asked for either whole again. */
static int cx_mlx5_table_read(struct cx_mlx5_table *table)
{
	struct cx_mlx5_priv *priv = cx_mlx5_priv_of(&table->mdev->dev);

	table->answer = kvzalloc(TABLE_HEADER + table->entries * table->entry_size, GFP_KERNEL);
	if (!table->answer)
		return -ENOMEM;

	if (!READ_ONCE(priv->tables_by_index)) {
		if (cx_mlx5_table_read_whole(table))
			return 0;
		pci_dbg(table->mdev->dev.pdev, "port %u: reading GIDs and P_Keys by index\n",
			table->port->number);
		WRITE_ONCE(priv->tables_by_index, true);
	}
	for (u32 i = 0; i < table->entries; i++) {
		int ret = cx_mlx5_table_read_entry(table, i);

		if (ret < 0)
			return ret;
	}
	return 0;
}

/**
 * cx_mlx5_gids_query() - read a port's GID table
 * @mdev: the function
 * @port: the port
 * @gids: takes all its entries
 */
int cx_mlx5_gids_query(struct cx_mlx5_dev *mdev, const struct cx_port *port, union ib_gid *gids)
{
	struct cx_mlx5_table table = {
		mdev, port, MLX5_CMD_OP_QUERY_HCA_VPORT_GID, port->gids, sizeof(*gids),
	};
	int err = cx_mlx5_table_read(&table);

	if (!err)
		memcpy(gids, cx_mlx5_table_entry(&table, 0), table.entries * sizeof(*gids));
	kvfree(table.answer);
	return err;
}
EXPORT_SYMBOL_GPL(cx_mlx5_gids_query);

/**
 * cx_mlx5_pkeys_query() - read a port's P_Key table
 * @mdev: the function
 * @port: the port
 * @pkeys: takes all its entries
 */
int cx_mlx5_pkeys_query(struct cx_mlx5_dev *mdev, const struct cx_port *port, u16 *pkeys)
{
	struct cx_mlx5_table table = {
		mdev, port, MLX5_CMD_OP_QUERY_HCA_VPORT_PKEY, port->pkeys, MLX5_ST_SZ_BYTES(pkey),
	};
	int err = cx_mlx5_table_read(&table);

	for (u32 i = 0; !err && i < table.entries; i++)
		pkeys[i] = MLX5_GET(pkey, cx_mlx5_table_entry(&table, i), pkey);
	kvfree(table.answer);
	return err;
}
EXPORT_SYMBOL_GPL(cx_mlx5_pkeys_query);
