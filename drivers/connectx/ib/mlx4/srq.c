// SPDX-License-Identifier: GPL-2.0
/* Shared receive queue contexts. */
#include "priv.h"

struct srq_context {
	__be32 size_and_number;
	u8 log_stride;			/* in segments */
	u8 reserved0;
	__be16 xrcd;
	__be32 cq;
	u8 reserved1[4];
	__be64 ring;
	__be32 pd;
	__be16 limit;
	u8 reserved2[10];
	__be64 db;
};

#define SIZE_SHIFT	24

static void cx_mlx4_srq_release(struct cx_ib_srq *srq)
{
	cx_mlx4_mtt_destroy(cx_mlx4_of(srq), &to_cx_mlx4_srq(srq)->mtt);
	cx_mlx4_res_free(cx_mlx4_of(srq), CX_MLX4_SRQ, srq->obj.number);
}

static int cx_mlx4_sw2hw_srq(struct cx_ib_srq *srq)
{
	struct srq_context context = {
		.size_and_number = cpu_to_be32(ilog2(srq->entries) << SIZE_SHIFT |
					       srq->obj.number),
		.log_stride = srq->shift - ilog2(CX_MLX4_SEG_SIZE),
		.xrcd = cpu_to_be16(cx_mlx4_of(srq)->caps.plain_srq_domain),
		.ring = cx_mlx4_mtt_word(&to_cx_mlx4_srq(srq)->mtt),
		.pd = cpu_to_be32(to_cx_pd(srq->ib.pd)->number),
		.db = cpu_to_be64(srq->mem.db.dma),
	};

	if (srq->ib.srq_type == IB_SRQT_XRC) {
		context.xrcd = cpu_to_be16(to_cx_xrcd(srq->ib.ext.xrc.xrcd)->number);
		context.cq = cpu_to_be32(to_cx_cq(srq->ib.ext.cq)->obj.number);
	}
	return cx_mlx4_run(cx_mlx4_of(srq), SW2HW_SRQ, srq->obj.number, CX_MLX4_IN(&context));
}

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
	struct cx_mlx4_dev *mdev = cx_mlx4_of(srq);
	int err;

	if (!srq->mem.ctx)
		cx_mlx4_srq_blank(srq);
	err = cx_mlx4_res_alloc(mdev, CX_MLX4_SRQ, &srq->obj.number);
	if (err)
		return err;
	err = cx_mlx4_mtt_create(mdev, &to_cx_mlx4_srq(srq)->mtt, srq->mem.pages) ?:
	      cx_mlx4_sw2hw_srq(srq);
	if (err)
		cx_mlx4_srq_release(srq);
	return err;
}

static void cx_mlx4_ib_srq_destroy(struct cx_ib_srq *srq)
{
	cx_mlx4_run_or_reset(cx_mlx4_of(srq), HW2SW_SRQ, srq->obj.number,
			     .op_modifier = CX_MLX4_DISCARD);
	cx_mlx4_srq_release(srq);
}

int cx_mlx4_srq_arm(struct cx_ib_srq *srq, u32 limit)
{
	return cx_mlx4_run(cx_mlx4_of(srq), ARM_SRQ, srq->obj.number, .in_value = limit);
}

int cx_mlx4_srq_query(struct cx_ib_srq *srq, u32 *limit)
{
	struct srq_context context;
	int err;

	err = cx_mlx4_run(cx_mlx4_of(srq), QUERY_SRQ, srq->obj.number, CX_MLX4_OUT(&context));
	if (!err)
		*limit = be16_to_cpu(context.limit);
	return err;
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
