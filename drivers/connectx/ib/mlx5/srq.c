// SPDX-License-Identifier: GPL-2.0
/*
 * Shared receive queues. At interface step 0 firmware has one object for both
 * kinds. Step 1 has an XRC SRQ, with the same context under other opcodes, and
 * for the plain kind a receive memory cache (RMP), with a context of its own.
 */
#include "priv.h"

static bool cx_mlx5_is_xrc(const struct cx_ib_srq *srq)
{
	return srq->ib.srq_type == IB_SRQT_XRC;
}

static int cx_mlx5_make_rmp(struct cx_mlx5_dev *mdev, const struct cx_mlx5_srq_attr *attr,
			    u32 *number)
{
	u32 in[MLX5_ST_SZ_DW(create_rmp_in)] = {};
	void *wq = MLX5_ADDR_OF(create_rmp_in, in, ctx.wq);

	cx_mlx5_set_opcode(in, MLX5_CMD_OP_CREATE_RMP, 0);
	MLX5_SET(create_rmp_in, in, ctx.state, MLX5_RMPC_STATE_RDY);
	MLX5_SET(wq, wq, pd, attr->pd);
	MLX5_SET(wq, wq, log_wq_sz, ilog2(attr->entries));
	MLX5_SET(wq, wq, log_wq_stride, attr->shift);
	MLX5_SET(wq, wq, wq_signature, attr->signed_wqes);
	MLX5_SET(wq, wq, log_wq_pg_sz, cx_mlx5_log_page_size(attr->mem->pages));
	MLX5_SET64(wq, wq, dbr_addr, attr->mem->db.dma);
	return cx_mlx5_create(mdev, in, sizeof(in), attr->mem->pages, number);
}

int cx_mlx5_srq_make(struct cx_mlx5_dev *mdev, const struct cx_mlx5_srq_attr *attr, u32 *number)
{
	u32 in[MLX5_ST_SZ_DW(create_srq_in)] = {};
	void *srqc = MLX5_ADDR_OF(create_srq_in, in, srq_context_entry);

	if (cx_mlx5_srq_is_rmp(mdev, attr->xrc))
		return cx_mlx5_make_rmp(mdev, attr, number);

	cx_mlx5_set_opcode(in, mdev->issi ? MLX5_CMD_OP_CREATE_XRC_SRQ : MLX5_CMD_OP_CREATE_SRQ, 0);
	MLX5_SET(srqc, srqc, pd, attr->pd);
	MLX5_SET(srqc, srqc, xrcd, attr->xrcd);
	MLX5_SET(srqc, srqc, cqn, attr->cq);
	MLX5_SET(srqc, srqc, log_srq_size, ilog2(attr->entries));
	MLX5_SET(srqc, srqc, log_rq_stride, attr->shift - ilog2(MLX5_SEND_WQE_DS));
	MLX5_SET(srqc, srqc, wq_signature, attr->signed_wqes);
	MLX5_SET(srqc, srqc, log_page_size, cx_mlx5_log_page_size(attr->mem->pages));
	MLX5_SET64(srqc, srqc, dbr_addr, attr->mem->db.dma);
	if (mdev->issi && mdev->caps.cqe_version)
		MLX5_SET(xrc_srqc, srqc, user_index, attr->user_index);
	return cx_mlx5_create(mdev, in, sizeof(in), attr->mem->pages, number);
}

void cx_mlx5_srq_unmake(struct cx_mlx5_dev *mdev, bool xrc, u32 number)
{
	u16 opcode = xrc ? MLX5_CMD_OP_DESTROY_XRC_SRQ : MLX5_CMD_OP_DESTROY_RMP;

	cx_mlx5_destroy_or_reset(mdev, mdev->issi ? opcode : MLX5_CMD_OP_DESTROY_SRQ, number);
}

int cx_mlx5_srq_layout(struct cx_ib_srq *base, struct ib_udata *udata)
{
	struct cx_mlx5_ib_srq *srq = to_cx_mlx5_srq(base);
	struct mlx5_ib_create_srq req;
	int err;

	if (!udata)
		return 0;
	err = cx_ib_request(udata, &req, sizeof(req), offsetofend(typeof(req), flags));
	if (err)
		return err;
	if (req.flags & ~MLX5_SRQ_FLAG_SIGNATURE || req.reserved0 || req.reserved1)
		return -EOPNOTSUPP;
	srq->signed_wqes = req.flags;
	return cx_mlx5_is_xrc(base) ? cx_mlx5_user_index(udata, req.uidx, &srq->user_index) : 0;
}

int cx_mlx5_srq_create(struct cx_ib_srq *srq)
{
	struct cx_mlx5_ib_dev *mibdev = cx_mlx5_ibdev_of(srq);
	struct cx_mlx5_dev *mdev = cx_mlx5_of(srq);
	struct cx_mlx5_srq_attr attr = {
		.mem = &srq->mem,
		.entries = srq->entries,
		.shift = srq->shift,
		.xrc = cx_mlx5_is_xrc(srq),
		.signed_wqes = to_cx_mlx5_srq(srq)->signed_wqes,
		.user_index = to_cx_mlx5_srq(srq)->user_index,
		.pd = to_cx_pd(srq->ib.pd)->number,
	};
	int err = 0;

	if (attr.xrc) {
		attr.xrcd = to_cx_xrcd(srq->ib.ext.xrc.xrcd)->number;
		attr.cq = to_cx_cq(srq->ib.ext.cq)->obj.number;
	} else if (!cx_mlx5_srq_is_rmp(mdev, false)) {
		err = cx_mlx5_spare(mibdev, CX_MLX5_SPARE_SRQ_XRCD, &attr.xrcd) ?:
		      cx_mlx5_spare(mibdev, CX_MLX5_SPARE_CQ, &attr.cq);
	}
	return err ?: cx_mlx5_srq_make(mdev, &attr, &srq->obj.number);
}

void cx_mlx5_srq_destroy(struct cx_ib_srq *srq)
{
	cx_mlx5_srq_unmake(cx_mlx5_of(srq), cx_mlx5_is_xrc(srq), srq->obj.number);
}

static int cx_mlx5_arm_rmp(struct cx_mlx5_dev *mdev, u32 number, u32 limit)
{
	u32 in[MLX5_ST_SZ_DW(modify_rmp_in)] = {};

	cx_mlx5_set_opcode(in, MLX5_CMD_OP_MODIFY_RMP, 0);
	MLX5_SET(modify_rmp_in, in, rmpn, number);
	MLX5_SET(modify_rmp_in, in, rmp_state, MLX5_RMPC_STATE_RDY);
	MLX5_SET(modify_rmp_in, in, ctx.state, MLX5_RMPC_STATE_RDY);
	MLX5_SET(modify_rmp_in, in, bitmask.lwm, 1);
	MLX5_SET(modify_rmp_in, in, ctx.wq.lwm, limit);
	return cx_mlx5_command(mdev, in, sizeof(in));
}

int cx_mlx5_srq_arm(struct cx_ib_srq *srq, u32 limit)
{
	u32 in[MLX5_ST_SZ_DW(arm_rq_in)] = {};
	struct cx_mlx5_dev *mdev = cx_mlx5_of(srq);

	if (cx_mlx5_srq_is_rmp(mdev, cx_mlx5_is_xrc(srq)))
		return cx_mlx5_arm_rmp(mdev, srq->obj.number, limit);

	if (mdev->issi)
		cx_mlx5_set_opcode(in, MLX5_CMD_OP_ARM_XRC_SRQ, MLX5_ARM_XRC_SRQ_IN_OP_MOD_XRC_SRQ);
	else
		cx_mlx5_set_opcode(in, MLX5_CMD_OP_ARM_RQ, MLX5_ARM_RQ_IN_OP_MOD_SRQ);
	MLX5_SET(arm_rq_in, in, srq_number, srq->obj.number);
	MLX5_SET(arm_rq_in, in, lwm, limit);
	return cx_mlx5_command(mdev, in, sizeof(in));
}

int cx_mlx5_srq_query(struct cx_ib_srq *srq, u32 *limit)
{
	u32 out[MLX5_ST_SZ_DW(query_srq_out)];
	struct cx_mlx5_dev *mdev = cx_mlx5_of(srq);
	bool rmp = cx_mlx5_srq_is_rmp(mdev, cx_mlx5_is_xrc(srq));
	u16 opcode = rmp ? MLX5_CMD_OP_QUERY_RMP : MLX5_CMD_OP_QUERY_XRC_SRQ;
	int err;

	static_assert(MLX5_ST_SZ_BYTES(query_rmp_out) == sizeof(out));
	err = cx_mlx5_query(mdev, mdev->issi ? opcode : MLX5_CMD_OP_QUERY_SRQ,
			    srq->obj.number, out, sizeof(out));
	if (err)
		return err;
	*limit = rmp ? MLX5_GET(query_rmp_out, out, rmp_context.wq.lwm) :
		       MLX5_GET(query_srq_out, out, srq_context_entry.lwm);
	return 0;
}
