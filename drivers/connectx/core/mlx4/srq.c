// SPDX-License-Identifier: GPL-2.0
/* Shared receive queue contexts. */
#include <connectx/mlx4/srq.h>

#include "priv.h"

static void cx_mlx4_srq_release(struct cx_mlx4_dev *mdev, struct cx_mlx4_srq *srq)
{
	cx_mlx4_mtt_destroy(mdev, &srq->mtt);
	cx_mlx4_res_free(mdev, CX_MLX4_SRQ, srq->number);
}

static int cx_mlx4_sw2hw_srq(struct cx_mlx4_dev *mdev, const struct cx_mlx4_srq *srq,
			     const struct cx_mlx4_srq_attr *attr)
{
	struct cx_mlx4_srq_context context = {
		.size_and_number = cpu_to_be32(ilog2(attr->entries) << CX_MLX4_LOG_SIZE_SHIFT |
					       srq->number),
		.log_stride = attr->shift - ilog2(CX_MLX4_SEG_SIZE),
		.xrcd = cpu_to_be16(attr->xrc ? attr->xrcd : mdev->caps.plain_srq_domain),
		.cq = cpu_to_be32(attr->cq),
		.ring = cx_mlx4_mtt_word(&srq->mtt),
		.pd = cpu_to_be32(attr->pd),
		.db = cpu_to_be64(attr->db),
	};

	return cx_mlx4_run(mdev, SW2HW_SRQ, srq->number, CX_MLX4_IN(&context));
}

/**
 * cx_mlx4_srq_create() - make a shared receive queue
 * @mdev: the function
 * @srq: takes its number and page list
 * @attr: what it is to be
 */
int cx_mlx4_srq_create(struct cx_mlx4_dev *mdev, struct cx_mlx4_srq *srq,
		       const struct cx_mlx4_srq_attr *attr)
{
	int err;

	*srq = (struct cx_mlx4_srq){};
	err = cx_mlx4_res_alloc(mdev, CX_MLX4_SRQ, &srq->number);
	if (err)
		return err;
	err = cx_mlx4_mtt_create(mdev, &srq->mtt, attr->pages);
	if (!err)
		err = cx_mlx4_sw2hw_srq(mdev, srq, attr);
	if (err)
		cx_mlx4_srq_release(mdev, srq);
	return err;
}
EXPORT_SYMBOL_GPL(cx_mlx4_srq_create);

/**
 * cx_mlx4_srq_destroy() - destroy a shared receive queue; a refusal resets the card
 * @mdev: the function
 * @srq: the queue, whose ring may then be freed
 */
void cx_mlx4_srq_destroy(struct cx_mlx4_dev *mdev, struct cx_mlx4_srq *srq)
{
	cx_mlx4_run_or_reset(mdev, HW2SW_SRQ, srq->number, .op_modifier = CX_MLX4_DISCARD);
	cx_mlx4_srq_release(mdev, srq);
}
EXPORT_SYMBOL_GPL(cx_mlx4_srq_destroy);

/**
 * cx_mlx4_srq_arm() - ask for an event when a shared receive queue runs low
 * @mdev: the function
 * @srq: the queue
 * @limit: the event comes when fewer entries than this are posted
 */
int cx_mlx4_srq_arm(struct cx_mlx4_dev *mdev, const struct cx_mlx4_srq *srq, u32 limit)
{
	return cx_mlx4_run(mdev, ARM_SRQ, srq->number, .in_value = limit);
}
EXPORT_SYMBOL_GPL(cx_mlx4_srq_arm);

/**
 * cx_mlx4_srq_query() - read a shared receive queue's limit
 * @mdev: the function
 * @srq: the queue
 * @limit: set to it, or to 0 once its event has come
 */
int cx_mlx4_srq_query(struct cx_mlx4_dev *mdev, const struct cx_mlx4_srq *srq, u32 *limit)
{
	struct cx_mlx4_srq_context context;
	int err;

	err = cx_mlx4_run(mdev, QUERY_SRQ, srq->number, CX_MLX4_OUT(&context));
	if (!err)
		*limit = be16_to_cpu(context.limit);
	return err;
}
EXPORT_SYMBOL_GPL(cx_mlx4_srq_query);
