// SPDX-License-Identifier: GPL-2.0
/*
 * Shared receive queues. At interface step 0 firmware has one object for both
 * kinds. Step 1 has an XRC SRQ, with the same context under other opcodes, and
 * for the plain kind a receive memory pool (RMP), with a context of its own.
 */
#include "verbs.h"

static bool is_xrc(const struct cx_ib_srq *srq)
{
	return srq->ib.srq_type == IB_SRQT_XRC;
}

static int make_rmp(struct cx5_dev *hw, const struct cx5_srq_spec *spec, u32 *number)
{
	u32 in[MLX5_ST_SZ_DW(create_rmp_in)] = {};
	void *wq = MLX5_ADDR_OF(create_rmp_in, in, ctx.wq);

	cx5_header(in, MLX5_CMD_OP_CREATE_RMP, 0);
	MLX5_SET(create_rmp_in, in, ctx.state, MLX5_RMPC_STATE_RDY);
	MLX5_SET(wq, wq, pd, spec->pd);
	MLX5_SET(wq, wq, log_wq_sz, ilog2(spec->entries));
	MLX5_SET(wq, wq, log_wq_stride, spec->shift);
	MLX5_SET(wq, wq, wq_signature, spec->signed_wqes);
	MLX5_SET(wq, wq, log_wq_pg_sz, cx5_log_page_size(spec->mem->pages));
	MLX5_SET64(wq, wq, dbr_addr, spec->mem->db.dma);
	return cx5_create(hw, in, sizeof(in), spec->mem->pages, number);
}

int cx5_srq_make(struct cx5_dev *hw, const struct cx5_srq_spec *spec, u32 *number)
{
	u32 in[MLX5_ST_SZ_DW(create_srq_in)] = {};
	void *srqc = MLX5_ADDR_OF(create_srq_in, in, srq_context_entry);

	if (cx5_srq_is_rmp(hw, spec->xrc))
		return make_rmp(hw, spec, number);

	cx5_header(in, hw->issi ? MLX5_CMD_OP_CREATE_XRC_SRQ : MLX5_CMD_OP_CREATE_SRQ, 0);
	MLX5_SET(srqc, srqc, pd, spec->pd);
	MLX5_SET(srqc, srqc, xrcd, spec->xrcd);
	MLX5_SET(srqc, srqc, cqn, spec->cq);
	MLX5_SET(srqc, srqc, log_srq_size, ilog2(spec->entries));
	MLX5_SET(srqc, srqc, log_rq_stride, spec->shift - ilog2(MLX5_SEND_WQE_DS));
	MLX5_SET(srqc, srqc, wq_signature, spec->signed_wqes);
	MLX5_SET(srqc, srqc, log_page_size, cx5_log_page_size(spec->mem->pages));
	MLX5_SET64(srqc, srqc, dbr_addr, spec->mem->db.dma);
	if (hw->issi && hw->caps.cqe_version)
		MLX5_SET(xrc_srqc, srqc, user_index, spec->user_index);
	return cx5_create(hw, in, sizeof(in), spec->mem->pages, number);
}

void cx5_srq_unmake(struct cx5_dev *hw, bool xrc, u32 number)
{
	u16 opcode = xrc ? MLX5_CMD_OP_DESTROY_XRC_SRQ : MLX5_CMD_OP_DESTROY_RMP;

	cx5_destroy(hw, hw->issi ? opcode : MLX5_CMD_OP_DESTROY_SRQ, number);
}

int cx5_srq_layout(struct cx_ib_srq *base, struct ib_udata *udata)
{
	struct cx5_ib_srq *srq = to_cx5_srq(base);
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
	return is_xrc(base) ? cx5_user_index(udata, req.uidx, &srq->user_index) : 0;
}

int cx5_srq_create(struct cx_ib_srq *srq)
{
	struct cx5_ib_dev *dev = cx5_ibdev_of(srq);
	struct cx5_dev *hw = cx5_hw_of(srq);
	struct cx5_srq_spec spec = {
		.mem = &srq->mem,
		.entries = srq->entries,
		.shift = srq->shift,
		.xrc = is_xrc(srq),
		.signed_wqes = to_cx5_srq(srq)->signed_wqes,
		.user_index = to_cx5_srq(srq)->user_index,
		.pd = to_cx_pd(srq->ib.pd)->number,
	};
	int err = 0;

	if (spec.xrc) {
		spec.xrcd = to_cx_xrcd(srq->ib.ext.xrc.xrcd)->number;
		spec.cq = to_cx_cq(srq->ib.ext.cq)->obj.number;
	} else if (!cx5_srq_is_rmp(hw, false)) {
		err = cx5_spare(dev, CX5_SPARE_SRQ_XRCD, &spec.xrcd) ?:
		      cx5_spare(dev, CX5_SPARE_CQ, &spec.cq);
	}
	return err ?: cx5_srq_make(hw, &spec, &srq->obj.number);
}

void cx5_srq_destroy(struct cx_ib_srq *srq)
{
	cx5_srq_unmake(cx5_hw_of(srq), is_xrc(srq), srq->obj.number);
}

static int arm_rmp(struct cx5_dev *hw, u32 number, u32 limit)
{
	u32 in[MLX5_ST_SZ_DW(modify_rmp_in)] = {};

	cx5_header(in, MLX5_CMD_OP_MODIFY_RMP, 0);
	MLX5_SET(modify_rmp_in, in, rmpn, number);
	MLX5_SET(modify_rmp_in, in, rmp_state, MLX5_RMPC_STATE_RDY);
	MLX5_SET(modify_rmp_in, in, ctx.state, MLX5_RMPC_STATE_RDY);
	MLX5_SET(modify_rmp_in, in, bitmask.lwm, 1);
	MLX5_SET(modify_rmp_in, in, ctx.wq.lwm, limit);
	return cx5_command(hw, in, sizeof(in));
}

int cx5_srq_arm(struct cx_ib_srq *srq, u32 limit)
{
	u32 in[MLX5_ST_SZ_DW(arm_rq_in)] = {};
	struct cx5_dev *hw = cx5_hw_of(srq);

	if (cx5_srq_is_rmp(hw, is_xrc(srq)))
		return arm_rmp(hw, srq->obj.number, limit);

	if (hw->issi)
		cx5_header(in, MLX5_CMD_OP_ARM_XRC_SRQ, MLX5_ARM_XRC_SRQ_IN_OP_MOD_XRC_SRQ);
	else
		cx5_header(in, MLX5_CMD_OP_ARM_RQ, MLX5_ARM_RQ_IN_OP_MOD_SRQ);
	MLX5_SET(arm_rq_in, in, srq_number, srq->obj.number);
	MLX5_SET(arm_rq_in, in, lwm, limit);
	return cx5_command(hw, in, sizeof(in));
}

int cx5_srq_query(struct cx_ib_srq *srq, u32 *limit)
{
	u32 out[MLX5_ST_SZ_DW(query_srq_out)];
	struct cx5_dev *hw = cx5_hw_of(srq);
	bool rmp = cx5_srq_is_rmp(hw, is_xrc(srq));
	u16 opcode = rmp ? MLX5_CMD_OP_QUERY_RMP : MLX5_CMD_OP_QUERY_XRC_SRQ;
	int err;

	static_assert(MLX5_ST_SZ_BYTES(query_rmp_out) == sizeof(out));
	err = cx5_query(hw, hw->issi ? opcode : MLX5_CMD_OP_QUERY_SRQ,
			srq->obj.number, out, sizeof(out));
	if (err)
		return err;
	*limit = rmp ? MLX5_GET(query_rmp_out, out, rmp_context.wq.lwm) :
		       MLX5_GET(query_srq_out, out, srq_context_entry.lwm);
	return 0;
}
