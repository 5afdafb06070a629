// SPDX-License-Identifier: GPL-2.0
/* Shared receive queues. */
#include "priv.h"

static bool cx_mlx5_is_xrc(const struct cx_ib_srq *srq)
{
	return srq->ib.srq_type == IB_SRQT_XRC;
}

static enum cx_mlx5_type cx_mlx5_type_of(const struct cx_ib_srq *srq)
{
	return cx_mlx5_srq_type(cx_mlx5_of(srq), cx_mlx5_is_xrc(srq));
}

/* An XRC SRQ takes other processes' messages, so it is the kernel's. */
static struct cx_ib_ucontext *cx_mlx5_srq_context(const struct cx_ib_srq *srq)
{
	return cx_mlx5_is_xrc(srq) ? NULL : srq->mem.ctx;
}

static u16 cx_mlx5_srq_uid(const struct cx_ib_srq *srq)
{
	return cx_mlx5_uid(cx_mlx5_srq_context(srq));
}

static int cx_mlx5_srq_layout(struct cx_ib_srq *base, struct ib_udata *udata)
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
		return cx_ib_refuse(base->ib.device, -EOPNOTSUPP, "SRQ flags %#x are not supported",
				    req.flags);
	srq->signed_wqes = req.flags;
	return cx_mlx5_is_xrc(base) ? cx_mlx5_user_index(udata, req.uidx, &srq->user_index) : 0;
}

static int cx_mlx5_ib_srq_create(struct cx_ib_srq *srq)
{
	struct cx_mlx5_srq_attr attr = {
		.wq = {
			.uid = cx_mlx5_srq_uid(srq),
			.pd = to_cx_pd(srq->ib.pd)->number,
			.pages = srq->mem.pages,
			.db = &srq->mem.db,
			.entries = srq->entries,
			.shift = srq->shift,
		},
		.type = cx_mlx5_type_of(srq),
		.signed_wqes = to_cx_mlx5_srq(srq)->signed_wqes,
		.user_index = to_cx_mlx5_srq(srq)->user_index,
	};
	int err;

	if (cx_mlx5_is_xrc(srq)) {
		attr.xrcd = to_cx_xrcd(srq->ib.ext.xrc.xrcd)->number;
		attr.cq = to_cx_cq(srq->ib.ext.cq)->obj.number;
	} else if (attr.type != CX_MLX5_RMP) {
		err = cx_mlx5_spare(cx_mlx5_ibdev_of(srq), CX_MLX5_SPARE_SRQ_XRCD, &attr.xrcd);
		if (err)
			return err;
		err = cx_mlx5_spare(cx_mlx5_ibdev_of(srq), CX_MLX5_SPARE_CQ, &attr.cq);
		if (err)
			return err;
	}
	return cx_mlx5_srq_create(cx_mlx5_of(srq), &attr, &srq->obj.number);
}

static void cx_mlx5_ib_srq_destroy(struct cx_ib_srq *srq)
{
	cx_mlx5_destroy(cx_mlx5_of(srq), cx_mlx5_type_of(srq), cx_mlx5_srq_uid(srq), srq->obj.number);
}

int cx_mlx5_ib_srq_arm(struct cx_ib_srq *srq, u32 limit)
{
	return cx_mlx5_srq_arm(cx_mlx5_of(srq), cx_mlx5_type_of(srq), cx_mlx5_srq_uid(srq),
			       srq->obj.number, limit);
}

int cx_mlx5_ib_srq_query(struct cx_ib_srq *srq, u32 *limit)
{
	return cx_mlx5_srq_query(cx_mlx5_of(srq), cx_mlx5_type_of(srq), cx_mlx5_srq_uid(srq),
				 srq->obj.number, limit);
}

int cx_mlx5_ib_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init,
			  struct ib_udata *udata)
{
	struct cx_ib_srq *srq = to_cx_srq(ibsrq);
	int err;

	err = cx_ib_srq_init(srq, init, udata);
	if (err)
		return err;
	err = cx_mlx5_srq_layout(srq, udata);
	if (err)
		return err;
	err = cx_ib_srq_get_ring(srq, CX_DB_TWO, udata);
	if (err)
		return err;
	err = cx_mlx5_ib_srq_create(srq);
	if (err)
		goto put_ring;
	err = cx_ib_srq_publish(srq, &init->attr, udata);
	if (err)
		goto destroy;
	cx_mlx5_claim(&to_cx_mlx5_srq(srq)->claim, cx_mlx5_owner(cx_mlx5_srq_context(srq)),
		      cx_mlx5_type_of(srq), srq->obj.number);
	return 0;

destroy:
	cx_mlx5_ib_srq_destroy(srq);
put_ring:
	cx_ib_srq_put_ring(srq);
	return err;
}

int cx_mlx5_ib_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	struct cx_ib_srq *srq = to_cx_srq(ibsrq);
	int err = cx_mlx5_unclaim(&to_cx_mlx5_srq(srq)->claim);

	if (err)
		return err;
	cx_ib_srq_unpublish(srq);
	cx_mlx5_ib_srq_destroy(srq);
	cx_ib_srq_put_ring(srq);
	return 0;
}
