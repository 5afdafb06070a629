// SPDX-License-Identifier: GPL-2.0
/*
 * Shared receive queue contexts. At ISSI 0 firmware has one object for both kinds.
 * ISSI 1 has an XRC SRQ, with the same context under other opcodes, and for the
 * plain kind a receive memory pool (RMP), with a context of its own.
 */
#include <connectx/mlx5/srq.h>

#include "priv.h"

CX_MLX5_SAME_FIELD(create_srq_in, srq_context_entry, create_xrc_srq_in, xrc_srq_context_entry);
CX_MLX5_SAME_FIELD(query_srq_out, srq_context_entry, query_xrc_srq_out, xrc_srq_context_entry);
CX_MLX5_SAME_FIELD(arm_rq_in, lwm, arm_xrc_srq_in, lwm);

static int cx_mlx5_rmp_create(struct cx_mlx5_dev *mdev, const struct cx_mlx5_srq_attr *attr,
			      u32 *number)
{
	u32 in[MLX5_ST_SZ_DW(create_rmp_in)] = {};

	cx_mlx5_wq_write(MLX5_ADDR_OF(create_rmp_in, in, ctx.wq), &attr->wq);
	MLX5_SET(create_rmp_in, in, ctx.wq.wq_signature, attr->signed_wqes);
	MLX5_SET(create_rmp_in, in, ctx.state, MLX5_RMPC_STATE_RDY);
	return cx_mlx5_create(mdev, CX_MLX5_RMP, attr->wq.uid, in, sizeof(in), attr->wq.pages,
			      number);
}

/**
 * cx_mlx5_srq_create() - make a shared receive queue
 * @mdev: the function
 * @attr: what it is to be
 * @number: set to its number
 */
int cx_mlx5_srq_create(struct cx_mlx5_dev *mdev, const struct cx_mlx5_srq_attr *attr, u32 *number)
{
	u32 in[MLX5_ST_SZ_DW(create_srq_in)] = {};
	void *srqc = MLX5_ADDR_OF(create_srq_in, in, srq_context_entry);
	const struct cx_mlx5_wq_attr *wq = &attr->wq;

	if (attr->type == CX_MLX5_RMP)
		return cx_mlx5_rmp_create(mdev, attr, number);

	MLX5_SET(srqc, srqc, pd, wq->pd);
	MLX5_SET(srqc, srqc, xrcd, attr->xrcd);
	MLX5_SET(srqc, srqc, cqn, attr->cq);
	MLX5_SET(srqc, srqc, log_srq_size, ilog2(wq->entries));
	MLX5_SET(srqc, srqc, log_rq_stride, wq->shift - ilog2(MLX5_SEND_WQE_DS));
	MLX5_SET(srqc, srqc, wq_signature, attr->signed_wqes);
	MLX5_SET(srqc, srqc, log_page_size, cx_mlx5_log_page_size(wq->pages));
	MLX5_SET64(srqc, srqc, dbr_addr, wq->db->dma);
	if (attr->type == CX_MLX5_XRC_SRQ && mdev->caps.cqe_version)
		MLX5_SET(xrc_srqc, srqc, user_index, attr->user_index);
	return cx_mlx5_create(mdev, attr->type, wq->uid, in, sizeof(in), wq->pages, number);
}
EXPORT_SYMBOL_GPL(cx_mlx5_srq_create);

static int cx_mlx5_rmp_arm(struct cx_mlx5_dev *mdev, u16 uid, u32 number, u32 limit)
{
	u32 in[MLX5_ST_SZ_DW(modify_rmp_in)] = {};

	cx_mlx5_set_header(in, MLX5_CMD_OP_MODIFY_RMP, 0, uid);
	MLX5_SET(modify_rmp_in, in, rmpn, number);
	MLX5_SET(modify_rmp_in, in, rmp_state, MLX5_RMPC_STATE_RDY);
	MLX5_SET(modify_rmp_in, in, ctx.state, MLX5_RMPC_STATE_RDY);
	MLX5_SET(modify_rmp_in, in, bitmask.lwm, 1);
	MLX5_SET(modify_rmp_in, in, ctx.wq.lwm, limit);
	return cx_mlx5_command(mdev, in, sizeof(in));
}

/**
 * cx_mlx5_srq_arm() - ask for an event when a shared receive queue runs low
 * @mdev: the function
 * @type: its type
 * @uid: the user context that owns it, or 0
 * @number: its number
 * @limit: the event comes when fewer entries than this are posted
 */
int cx_mlx5_srq_arm(struct cx_mlx5_dev *mdev, enum cx_mlx5_type type, u16 uid, u32 number,
		    u32 limit)
{
	u32 in[MLX5_ST_SZ_DW(arm_rq_in)] = {};

	if (type == CX_MLX5_RMP)
		return cx_mlx5_rmp_arm(mdev, uid, number, limit);

	if (type == CX_MLX5_XRC_SRQ)
		cx_mlx5_set_header(in, MLX5_CMD_OP_ARM_XRC_SRQ, MLX5_ARM_XRC_SRQ_IN_OP_MOD_XRC_SRQ,
				   uid);
	else
		cx_mlx5_set_header(in, MLX5_CMD_OP_ARM_RQ, MLX5_ARM_RQ_IN_OP_MOD_SRQ, uid);
	MLX5_SET(arm_rq_in, in, srq_number, number);
	MLX5_SET(arm_rq_in, in, lwm, limit);
	return cx_mlx5_command(mdev, in, sizeof(in));
}
EXPORT_SYMBOL_GPL(cx_mlx5_srq_arm);

/**
 * cx_mlx5_srq_query() - read a shared receive queue's limit
 * @mdev: the function
 * @type: its type
 * @uid: the user context that owns it, or 0
 * @number: its number
 * @limit: set to it, or to 0 once its event has come
 */
int cx_mlx5_srq_query(struct cx_mlx5_dev *mdev, enum cx_mlx5_type type, u16 uid, u32 number,
		      u32 *limit)
{
	static const u16 opcodes[] = {
		[CX_MLX5_SRQ] = MLX5_CMD_OP_QUERY_SRQ,
		[CX_MLX5_XRC_SRQ] = MLX5_CMD_OP_QUERY_XRC_SRQ,
		[CX_MLX5_RMP] = MLX5_CMD_OP_QUERY_RMP,
	};
	u32 out[MLX5_ST_SZ_DW(query_srq_out)];
	int err;

	static_assert(MLX5_ST_SZ_BYTES(query_rmp_out) == sizeof(out));
	err = cx_mlx5_run_on(mdev, opcodes[type], uid, number, out, sizeof(out));
	if (err)
		return err;
	*limit = type == CX_MLX5_RMP ? MLX5_GET(query_rmp_out, out, rmp_context.wq.lwm) :
				       MLX5_GET(query_srq_out, out, srq_context_entry.lwm);
	return 0;
}
EXPORT_SYMBOL_GPL(cx_mlx5_srq_query);
