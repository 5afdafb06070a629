// SPDX-License-Identifier: GPL-2.0
/* Shared receive queues. */
#include "priv.h"

/* The card knows an entry that was never posted by the key in its scatter list. */
static void cx_mlx4_srq_blank(struct cx_ib_srq *srq)
{
	size_t stride = BIT(srq->shift);

	for (size_t at = 0; at < srq->entries * stride; at += CX_MLX4_SEG_SIZE) {
		struct cx_data_seg *seg = cx_buf_at(&srq->mem.buf, at);

		/* An entry's first segment is the link to the next. */
		if (!IS_ALIGNED(at, stride))
			seg->lkey = cpu_to_be32(MLX4_INVALID_LKEY);
	}
}

static int cx_mlx4_ib_srq_create(struct cx_ib_srq *srq)
{
	struct cx_mlx4_srq *hw = &to_cx_mlx4_srq(srq)->hw;
	struct cx_mlx4_srq_attr attr = {
		.pages = srq->mem.pages,
		.entries = srq->entries,
		.shift = srq->shift,
		.db = srq->mem.db.dma,
		.pd = to_cx_pd(srq->ib.pd)->number,
		.xrc = srq->ib.srq_type == IB_SRQT_XRC,
	};
	int err;

	if (attr.xrc) {
		attr.xrcd = to_cx_xrcd(srq->ib.ext.xrc.xrcd)->number;
		attr.cq = to_cx_cq(srq->ib.ext.cq)->obj.number;
	}
	if (!srq->mem.ctx)
		cx_mlx4_srq_blank(srq);
	err = cx_mlx4_srq_create(cx_mlx4_of(srq), hw, &attr);
	srq->obj.number = hw->number;
	return err;
}

static void cx_mlx4_ib_srq_destroy(struct cx_ib_srq *srq)
{
	cx_mlx4_srq_destroy(cx_mlx4_of(srq), &to_cx_mlx4_srq(srq)->hw);
}

int cx_mlx4_ib_srq_arm(struct cx_ib_srq *srq, u32 limit)
{
	return cx_mlx4_srq_arm(cx_mlx4_of(srq), &to_cx_mlx4_srq(srq)->hw, limit);
}

int cx_mlx4_ib_srq_query(struct cx_ib_srq *srq, u32 *limit)
{
	return cx_mlx4_srq_query(cx_mlx4_of(srq), &to_cx_mlx4_srq(srq)->hw, limit);
}

int cx_mlx4_ib_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init,
			  struct ib_udata *udata)
{
	struct cx_ib_srq *srq = to_cx_srq(ibsrq);
	int err;

	err = cx_ib_srq_init(srq, init, udata);
	if (err)
		return err;
	err = cx_ib_srq_get_ring(srq, CX_DB_ONE, udata);
	if (err)
		return err;
	err = cx_mlx4_ib_srq_create(srq);
	if (err)
		goto put_ring;
	err = cx_ib_srq_publish(srq, &init->attr, udata);
	if (err)
		goto destroy;
	return 0;

destroy:
	cx_mlx4_ib_srq_destroy(srq);
put_ring:
	cx_ib_srq_put_ring(srq);
	return err;
}

int cx_mlx4_ib_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	struct cx_ib_srq *srq = to_cx_srq(ibsrq);

	cx_ib_srq_unpublish(srq);
	cx_mlx4_ib_srq_destroy(srq);
	cx_ib_srq_put_ring(srq);
	return 0;
}
