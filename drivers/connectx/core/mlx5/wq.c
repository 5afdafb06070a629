// SPDX-License-Identifier: GPL-2.0
/* Send and receive queues outside a QP. */
#include <linux/mlx5/vport.h>

#include <connectx/mlx5/wq.h>

#include "priv.h"

void cx_mlx5_wq_write(void *wq, const struct cx_mlx5_wq_attr *attr)
{
	MLX5_SET(wq, wq, pd, attr->pd);
	MLX5_SET(wq, wq, log_wq_sz, ilog2(attr->entries));
	MLX5_SET(wq, wq, log_wq_stride, attr->shift);
	MLX5_SET(wq, wq, log_wq_pg_sz, cx_mlx5_log_page_size(attr->pages));
	MLX5_SET(wq, wq, page_offset, attr->offset / CX_MLX5_RING_ALIGN);
	MLX5_SET64(wq, wq, dbr_addr, attr->db->dma);
}

/* Stamps count cycles, but a queue must name a clock that the card has. */
static u8 cx_mlx5_wq_ts_format(u8 offer)
{
	return offer == MLX5_TIMESTAMP_FORMAT_CAP_REAL_TIME ?
	       MLX5_TIMESTAMP_FORMAT_REAL_TIME : MLX5_TIMESTAMP_FORMAT_FREE_RUNNING;
}

CX_MLX5_SAME_FIELD(modify_sq_in, sqn, modify_rq_in, rqn);
CX_MLX5_SAME_FIELD(modify_sq_in, sq_state, modify_rq_in, rq_state);
CX_MLX5_SAME_FIELD(modify_sq_in, ctx.state, modify_rq_in, ctx.state);

static void cx_mlx5_rq_write_change(void *in, const struct cx_mlx5_wq_change *change)
{
	u64 fields = 0;

	if (change->q_counter) {
		fields |= MLX5_MODIFY_RQ_IN_MODIFY_BITMASK_RQ_COUNTER_SET_ID;
		MLX5_SET(modify_rq_in, in, ctx.counter_set_id, *change->q_counter);
	}
	if (change->strip_vlan) {
		fields |= MLX5_MODIFY_RQ_IN_MODIFY_BITMASK_VSD;
		MLX5_SET(modify_rq_in, in, ctx.vsd, !*change->strip_vlan);
	}
	MLX5_SET64(modify_rq_in, in, modify_bitmask, fields);
}

/**
 * cx_mlx5_wq_modify() - change a queue's state, or its options while it stays ready
 * @mdev: the function
 * @type: %CX_MLX5_SQ or %CX_MLX5_RQ
 * @number: its number
 * @change: firmware refuses it if the queue is not in the state that it leaves
 */
int cx_mlx5_wq_modify(struct cx_mlx5_dev *mdev, enum cx_mlx5_type type, u32 number,
		      const struct cx_mlx5_wq_change *change)
{
	u32 in[MLX5_ST_SZ_DW(modify_sq_in)] = {};

	cx_mlx5_set_header(in, type == CX_MLX5_SQ ? MLX5_CMD_OP_MODIFY_SQ : MLX5_CMD_OP_MODIFY_RQ,
			   0, change->uid);
	MLX5_SET(modify_sq_in, in, sqn, number);
	MLX5_SET(modify_sq_in, in, sq_state, change->from);
	MLX5_SET(modify_sq_in, in, ctx.state, change->to);
	if (type == CX_MLX5_RQ)
		cx_mlx5_rq_write_change(in, change);
	return cx_mlx5_command(mdev, in, sizeof(in));
}
EXPORT_SYMBOL_GPL(cx_mlx5_wq_modify);

/**
 * cx_mlx5_wq_query() - read a queue's state, which an error changes
 * @mdev: the function
 * @type: %CX_MLX5_SQ or %CX_MLX5_RQ
 * @uid: the user context that owns it, or 0
 * @number: its number
 * @state: set to that; any that is unknown reads as an error
 */
int cx_mlx5_wq_query(struct cx_mlx5_dev *mdev, enum cx_mlx5_type type, u16 uid, u32 number,
		     enum cx_mlx5_wq_state *state)
{
	u32 out[MLX5_ST_SZ_DW(query_sq_out)];
	int err;

	CX_MLX5_SAME_FIELD(query_sq_out, sq_context.state, query_rq_out, rq_context.state);
	err = cx_mlx5_run_on(mdev, type == CX_MLX5_SQ ? MLX5_CMD_OP_QUERY_SQ : MLX5_CMD_OP_QUERY_RQ,
			     uid, number, out, sizeof(out));
	if (err)
		return err;
	*state = MLX5_GET(query_sq_out, out, sq_context.state);
	if (*state > CX_MLX5_WQ_READY)
		*state = CX_MLX5_WQ_ERROR;
	return 0;
}
EXPORT_SYMBOL_GPL(cx_mlx5_wq_query);

/* A new queue is in reset. One of the kernel's that cannot leave it is destroyed. */
static int cx_mlx5_wq_create(struct cx_mlx5_dev *mdev, enum cx_mlx5_type type, void *in,
			     size_t size, const struct cx_mlx5_wq_attr *wq, u32 *number)
{
	const struct cx_mlx5_wq_change ready = { wq->uid, CX_MLX5_WQ_RESET, CX_MLX5_WQ_READY };
	int err;

	err = cx_mlx5_create(mdev, type, wq->uid, in, size, wq->pages, number);
	if (err || wq->for_process)
		return err;
	err = cx_mlx5_wq_modify(mdev, type, *number, &ready);
	if (err)
		cx_mlx5_destroy(mdev, type, wq->uid, *number);
	return err;
}

/**
 * cx_mlx5_sq_create() - make a send queue; the kernel's is then ready to send
 * @mdev: the function
 * @attr: what it is to be
 * @number: set to its number
 */
int cx_mlx5_sq_create(struct cx_mlx5_dev *mdev, const struct cx_mlx5_sq_attr *attr, u32 *number)
{
	u32 in[MLX5_ST_SZ_DW(create_sq_in)] = {};
	void *sqc = MLX5_ADDR_OF(create_sq_in, in, ctx);
	const struct cx_mlx5_wq_attr *wq = &attr->wq;

	cx_mlx5_wq_write(MLX5_ADDR_OF(sqc, sqc, wq), wq);
	MLX5_SET(sqc, sqc, wq.wq_type, MLX5_WQ_TYPE_CYCLIC);
	MLX5_SET(sqc, sqc, wq.uar_page, attr->uar);
	MLX5_SET(sqc, sqc, cqn, attr->cq);
	MLX5_SET(sqc, sqc, user_index, attr->user_index);
	MLX5_SET(sqc, sqc, flush_in_error_en, 1);
	MLX5_SET(sqc, sqc, ts_format, cx_mlx5_wq_ts_format(MLX5_CAP_GEN(mdev, sq_ts_format)));
	if (MLX5_CAP_ETH(mdev, wqe_inline_mode) == MLX5_CAP_INLINE_MODE_VPORT_CONTEXT)
		MLX5_SET(sqc, sqc, min_wqe_inline_mode, attr->inline_mode);
	if (attr->tis) {
		MLX5_SET(sqc, sqc, tis_lst_sz, 1);
		MLX5_SET(sqc, sqc, tis_num_0, *attr->tis);
	}
	return cx_mlx5_wq_create(mdev, CX_MLX5_SQ, in, sizeof(in), wq, number);
}
EXPORT_SYMBOL_GPL(cx_mlx5_sq_create);

/**
 * cx_mlx5_rq_create() - make a receive queue; the kernel's is then ready to receive
 * @mdev: the function
 * @attr: what it is to be
 * @number: set to its number
 */
int cx_mlx5_rq_create(struct cx_mlx5_dev *mdev, const struct cx_mlx5_rq_attr *attr, u32 *number)
{
	u32 in[MLX5_ST_SZ_DW(create_rq_in)] = {};
	void *rqc = MLX5_ADDR_OF(create_rq_in, in, ctx);
	const struct cx_mlx5_wq_attr *wq = &attr->wq;

	cx_mlx5_wq_write(MLX5_ADDR_OF(rqc, rqc, wq), wq);
	MLX5_SET(rqc, rqc, wq.wq_type, MLX5_WQ_TYPE_CYCLIC);
	if (attr->pads_end)
		MLX5_SET(rqc, rqc, wq.end_padding_mode, MLX5_WQ_END_PAD_MODE_ALIGN);
	MLX5_SET(rqc, rqc, wq.wq_signature, attr->signed_wqes);
	MLX5_SET(rqc, rqc, flush_in_error_en, wq->for_process);
	MLX5_SET(rqc, rqc, counter_set_id, attr->q_counter);
	MLX5_SET(rqc, rqc, cqn, attr->cq);
	MLX5_SET(rqc, rqc, user_index, attr->user_index);
	MLX5_SET(rqc, rqc, vsd, !attr->strip_vlan);
	MLX5_SET(rqc, rqc, ts_format, cx_mlx5_wq_ts_format(MLX5_CAP_GEN(mdev, rq_ts_format)));
	return cx_mlx5_wq_create(mdev, CX_MLX5_RQ, in, sizeof(in), wq, number);
}
EXPORT_SYMBOL_GPL(cx_mlx5_rq_create);
