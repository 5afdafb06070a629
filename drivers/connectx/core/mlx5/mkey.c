// SPDX-License-Identifier: GPL-2.0
/* Memory key contexts, and the keys that firmware has made itself. */
#include <rdma/ib_verbs.h>

#include <connectx/mlx5/mkey.h>

#include "priv.h"

/* In the answer to QUERY_SPECIAL_CONTEXTS. Linux 6.1 has no name for it. */
#define END_MKEY_WORD		5

/**
 * cx_mlx5_mkey_set_access() - write a key's rights, for a command or a UMR request
 * @mdev: the function
 * @mkc: the context
 * @access: IB_ACCESS_*. Ordering is relaxed only where the card can do that.
 */
void cx_mlx5_mkey_set_access(struct cx_mlx5_dev *mdev, void *mkc, int access)
{
	MLX5_SET(mkc, mkc, lr, 1);
	MLX5_SET(mkc, mkc, lw, !!(access & IB_ACCESS_LOCAL_WRITE));
	MLX5_SET(mkc, mkc, rr, !!(access & IB_ACCESS_REMOTE_READ));
	MLX5_SET(mkc, mkc, rw, !!(access & IB_ACCESS_REMOTE_WRITE));
	MLX5_SET(mkc, mkc, a, !!(access & IB_ACCESS_REMOTE_ATOMIC));
	if (!(access & IB_ACCESS_RELAXED_ORDERING))
		return;
	MLX5_SET(mkc, mkc, relaxed_ordering_write, MLX5_CAP_GEN(mdev, relaxed_ordering_write));
	MLX5_SET(mkc, mkc, relaxed_ordering_read,
		 mdev->caps.relaxed_reads || (mdev->caps.relaxed_reads_if_pci &&
					      pcie_relaxed_ordering_enabled(mdev->dev.pdev)));
}
EXPORT_SYMBOL_GPL(cx_mlx5_mkey_set_access);

static void cx_mlx5_mkey_write(struct cx_mlx5_dev *mdev, void *mkc,
			       const struct cx_mlx5_mkey_attr *attr)
{
	cx_mlx5_mkey_set_access(mdev, mkc, attr->access);
	MLX5_SET(mkc, mkc, access_mode_1_0, attr->mode & 3);
	MLX5_SET(mkc, mkc, access_mode_4_2, attr->mode >> 2);
	MLX5_SET(mkc, mkc, mkey_7_0, attr->tag);
	MLX5_SET(mkc, mkc, pd, attr->pd);
	MLX5_SET(mkc, mkc, qpn, CX_MLX5_ANY_QP);
	MLX5_SET(mkc, mkc, umr_en, attr->umr);
	MLX5_SET(mkc, mkc, free, attr->free);
	MLX5_SET(mkc, mkc, en_rinval, attr->remote_invalidate);
	MLX5_SET(mkc, mkc, ma_translation_mode, attr->ats && MLX5_CAP_GEN(mdev, ats));

	MLX5_SET(mkc, mkc, length64, attr->mode == MLX5_MKC_ACCESS_MODE_PA);
	MLX5_SET64(mkc, mkc, start_addr, attr->start);
	MLX5_SET64(mkc, mkc, len, attr->length);
	MLX5_SET(mkc, mkc, bsf_en, !!attr->bsf_octwords);
	MLX5_SET(mkc, mkc, bsf_octword_size, attr->bsf_octwords);
	MLX5_SET(mkc, mkc, log_page_size, attr->page_shift);
	MLX5_SET(mkc, mkc, translations_octword_size,
		 attr->free ? ALIGN(attr->octwords, CX_MLX5_OCTWORD_ALIGN) : attr->octwords);
}

/**
 * cx_mlx5_mkey_create() - make a memory key
 * @mdev: the function
 * @attr: what it is to be
 * @key: set to its index and tag
 */
int cx_mlx5_mkey_create(struct cx_mlx5_dev *mdev, const struct cx_mlx5_mkey_attr *attr, u32 *key)
{
	u32 in[MLX5_ST_SZ_DW(create_mkey_in)] = {};
	const struct cx_mlx5_cmd cmd = {
		.in_size = sizeof(in),
		.pages = attr->pages,
		.page_flags = attr->page_rights ? MLX5_EN_RD | MLX5_EN_WR : 0,
		.pad = CX_MLX5_PAGES_PER_OCTWORD,
	};
	u32 index;
	int err;

	cx_mlx5_mkey_write(mdev, MLX5_ADDR_OF(create_mkey_in, in, memory_key_mkey_entry), attr);
	MLX5_SET(create_mkey_in, in, pg_access, attr->page_rights);
	if (attr->pages)
		MLX5_SET(create_mkey_in, in, translations_octword_actual_size,
			 DIV_ROUND_UP(attr->pages->count, CX_MLX5_PAGES_PER_OCTWORD));
	err = cx_mlx5_create_with(mdev, CX_MLX5_MKEY, attr->uid, in, cmd, &index);
	if (!err)
		*key = index << 8 | attr->tag;
	return err;
}
EXPORT_SYMBOL_GPL(cx_mlx5_mkey_create);

/**
 * cx_mlx5_end_mkey_query() - learn the key that ends a scatter list
 * @mdev: the function
 * @key: left as it is if firmware names none, or will not say
 */
int cx_mlx5_end_mkey_query(struct cx_mlx5_dev *mdev, u32 *key)
{
	__be32 out[MLX5_ST_SZ_DW(query_special_contexts_out)];
	int err;

	if (!mdev->caps.has_end_key)
		return 0;
	err = cx_mlx5_query(mdev, MLX5_CMD_OP_QUERY_SPECIAL_CONTEXTS, out, sizeof(out));
	if (err)
		return cx_dead(&mdev->dev) ? err : 0;
	*key = be32_to_cpu(out[END_MKEY_WORD]);
	return 0;
}
EXPORT_SYMBOL_GPL(cx_mlx5_end_mkey_query);

/**
 * cx_mlx5_dump_fill_mkey_query() - learn the key that discards writes and reads as zeros
 * @mdev: the function
 * @key: set to it
 */
int cx_mlx5_dump_fill_mkey_query(struct cx_mlx5_dev *mdev, u32 *key)
{
	u32 out[MLX5_ST_SZ_DW(query_special_contexts_out)];
	int err;

	err = cx_mlx5_query(mdev, MLX5_CMD_OP_QUERY_SPECIAL_CONTEXTS, out, sizeof(out));
	if (!err)
		*key = MLX5_GET(query_special_contexts_out, out, dump_fill_mkey);
	return err;
}
EXPORT_SYMBOL_GPL(cx_mlx5_dump_fill_mkey_query);

/**
 * cx_mlx5_null_mkey_query() - learn the key at which every access is a page fault
 * @mdev: the function
 * @key: set to it
 */
int cx_mlx5_null_mkey_query(struct cx_mlx5_dev *mdev, u32 *key)
{
	u32 out[MLX5_ST_SZ_DW(query_special_contexts_out)];
	int err;

	err = cx_mlx5_query(mdev, MLX5_CMD_OP_QUERY_SPECIAL_CONTEXTS, out, sizeof(out));
	if (!err)
		*key = MLX5_GET(query_special_contexts_out, out, null_mkey);
	return err;
}
EXPORT_SYMBOL_GPL(cx_mlx5_null_mkey_query);

/**
 * cx_mlx5_mkey_read_list() - learn which keys an indirect one leads to
 * @mdev: the function
 * @key: the indirect key, which may have gone
 * @start: set to its first address
 * @list: set to its table
 * @entries: the size of that table, at least 2
 */
int cx_mlx5_mkey_read_list(struct cx_mlx5_dev *mdev, u32 key, u64 *start, struct mlx5_klm *list,
			   u32 entries)
{
	size_t head = MLX5_BYTE_OFF(query_mkey_out, bsf0_klm0_pas_mtt0_1);
	u32 in[MLX5_ST_SZ_DW(query_mkey_in)] = {};
	struct cx_mlx5_cmd cmd = {
		.in = in, .in_size = sizeof(in), .out_size = head + entries * sizeof(*list),
		.quiet = true,
	};
	int err;

	cmd.out = kmalloc(cmd.out_size, GFP_KERNEL);
	if (!cmd.out)
		return -ENOMEM;
	cx_mlx5_set_opcode(in, MLX5_CMD_OP_QUERY_MKEY, 0);
	MLX5_SET(query_mkey_in, in, mkey_index, cx_mlx5_mkey_index(key));
	err = cx_mlx5_exec(mdev, &cmd);
	if (!err) {
		*start = MLX5_GET64(query_mkey_out, cmd.out, memory_key_mkey_entry.start_addr);
		memcpy(list, cmd.out + head, entries * sizeof(*list));
	}
	kfree(cmd.out);
	return err;
}
EXPORT_SYMBOL_GPL(cx_mlx5_mkey_read_list);

/**
 * cx_mlx5_psv_pair_create() - make the two protection signature values that a key needs
 * @mdev: the function
 * @pd: their PD
 * @psv: set to their numbers. Each is a %CX_MLX5_PSV, and is destroyed by itself.
 */
int cx_mlx5_psv_pair_create(struct cx_mlx5_dev *mdev, u32 pd, u32 psv[2])
{
	u32 in[MLX5_ST_SZ_DW(create_psv_in)] = {};
	u32 out[MLX5_ST_SZ_DW(create_psv_out)];
	int err;

	cx_mlx5_set_opcode(in, MLX5_CMD_OP_CREATE_PSV, 0);
	MLX5_SET(create_psv_in, in, num_psv, 2);
	MLX5_SET(create_psv_in, in, pd, pd);
	err = cx_mlx5_run(mdev, in, sizeof(in), out, sizeof(out));
	if (err)
		return err;
	psv[0] = MLX5_GET(create_psv_out, out, psv0_index);
	psv[1] = MLX5_GET(create_psv_out, out, psv1_index);
	return 0;
}
EXPORT_SYMBOL_GPL(cx_mlx5_psv_pair_create);
