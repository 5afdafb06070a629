// SPDX-License-Identifier: GPL-2.0
/* Completion queue contexts. */
#include <connectx/mlx5/cq.h>

#include "priv.h"

/*
 * Firmware may arm a CQ from its doorbell record. This sequence number is not
 * the first, so a new record arms nothing.
 */
#define NOT_ARMED	(2 << 28)

static void cx_mlx5_cq_write_ring(void *cqc, const struct cx_mlx5_cq_attr *attr)
{
	MLX5_SET(cqc, cqc, log_cq_size, ilog2(attr->entries));
	MLX5_SET(cqc, cqc, cqe_sz, attr->cqe_size == 128 ? CQE_STRIDE_128 : CQE_STRIDE_64);
	if (attr->padded)
		MLX5_SET(cqc, cqc, cqe_sz, CQE_STRIDE_128_PAD);
	MLX5_SET(cqc, cqc, log_page_size, cx_mlx5_log_page_size(attr->pages));
}

/**
 * cx_mlx5_cq_create() - make a completion queue, not armed
 * @mdev: the function
 * @attr: what it is to be
 * @number: set to its number
 */
int cx_mlx5_cq_create(struct cx_mlx5_dev *mdev, const struct cx_mlx5_cq_attr *attr, u32 *number)
{
	u32 in[MLX5_ST_SZ_DW(create_cq_in)] = {};
	void *cqc = MLX5_ADDR_OF(create_cq_in, in, cq_context);

	if (attr->db->rec)
		attr->db->rec[1] = cpu_to_be32(NOT_ARMED);

	cx_mlx5_cq_write_ring(cqc, attr);
	MLX5_SET64(cqc, cqc, dbr_addr, attr->db->dma);
	MLX5_SET(cqc, cqc, uar_page, attr->uar);
	MLX5_SET(cqc, cqc, oi, attr->ignore_overrun);
	MLX5_SET(cqc, cqc, c_eqn_or_apu_element, attr->eq->number);
	return cx_mlx5_create(mdev, CX_MLX5_CQ, attr->uid, in, sizeof(in), attr->pages, number);
}
EXPORT_SYMBOL_GPL(cx_mlx5_cq_create);

/* Returns the context, in which only the @fields count. */
static void *cx_mlx5_cq_begin_modify(void *in, u16 op_mod, u16 uid, u32 number, u32 fields)
{
	cx_mlx5_set_header(in, MLX5_CMD_OP_MODIFY_CQ, op_mod, uid);
	MLX5_SET(modify_cq_in, in, cqn, number);
	MLX5_SET(modify_cq_in, in, modify_field_select_resize_field_select, fields);
	return MLX5_ADDR_OF(modify_cq_in, in, cq_context);
}

/**
 * cx_mlx5_cq_resize() - move a completion queue to another ring
 * @mdev: the function
 * @number: its number
 * @attr: the uid and the new ring: pages, entries, cqe_size and padded
 */
int cx_mlx5_cq_resize(struct cx_mlx5_dev *mdev, u32 number, const struct cx_mlx5_cq_attr *attr)
{
	u32 in[MLX5_ST_SZ_DW(modify_cq_in)] = {};
	u32 out[MLX5_ST_SZ_DW(modify_cq_out)];
	const struct cx_mlx5_cmd cmd = {
		.in = in, .in_size = sizeof(in), .pages = attr->pages,
		.out = out, .out_size = sizeof(out),
	};
	void *cqc;

	cqc = cx_mlx5_cq_begin_modify(in, MLX5_CQ_OPMOD_RESIZE, attr->uid, number,
				      MLX5_MODIFY_CQ_MASK_LOG_SIZE | MLX5_MODIFY_CQ_MASK_PG_SIZE |
				      MLX5_MODIFY_CQ_MASK_PG_OFFSET);
	cx_mlx5_cq_write_ring(cqc, attr);
	return cx_mlx5_exec(mdev, &cmd);
}
EXPORT_SYMBOL_GPL(cx_mlx5_cq_resize);

/**
 * cx_mlx5_cq_moderate() - delay a completion queue's events
 * @mdev: the function
 * @uid: the user context that owns it, or 0
 * @number: its number
 * @count: until this many completions wait
 * @usecs: or the first has waited this long
 */
int cx_mlx5_cq_moderate(struct cx_mlx5_dev *mdev, u16 uid, u32 number, u16 count, u16 usecs)
{
	u32 in[MLX5_ST_SZ_DW(modify_cq_in)] = {};
	void *cqc;

	cqc = cx_mlx5_cq_begin_modify(in, 0, uid, number,
				      MLX5_CQ_MODIFY_COUNT | MLX5_CQ_MODIFY_PERIOD);
	MLX5_SET(cqc, cqc, cq_max_count, count);
	MLX5_SET(cqc, cqc, cq_period, usecs);
	return cx_mlx5_command(mdev, in, sizeof(in));
}
EXPORT_SYMBOL_GPL(cx_mlx5_cq_moderate);
