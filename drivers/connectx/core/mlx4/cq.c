// SPDX-License-Identifier: GPL-2.0
/* Completion queue contexts. */
#include "priv.h"

static void cx_mlx4_cq_release(struct cx_mlx4_dev *mdev, struct cx_mlx4_cq *cq)
{
	cx_mlx4_mtt_destroy(mdev, &cq->mtt);
	cx_mlx4_res_free(mdev, CX_MLX4_CQ, cq->number);
}

/**
 * cx_mlx4_cq_create() - make a completion queue
 * @mdev: the function
 * @cq: takes its number and page list
 * @attr: what it is to be
 */
int cx_mlx4_cq_create(struct cx_mlx4_dev *mdev, struct cx_mlx4_cq *cq,
		      const struct cx_mlx4_cq_attr *attr)
{
	struct cx_mlx4_cq_context context = {
		.flags = cpu_to_be32(attr->stamps ? CX_MLX4_CQ_TIMESTAMPS : 0),
		.size_and_uar = cpu_to_be32(ilog2(attr->entries) << CX_MLX4_LOG_SIZE_SHIFT |
					    cx_mlx4_uar_id(&mdev->caps, attr->uar)),
		.eq = cpu_to_be32(attr->eq->number),
		.db = cpu_to_be64(attr->db),
	};
	int err;

	*cq = (struct cx_mlx4_cq){};
	err = cx_mlx4_res_alloc(mdev, CX_MLX4_CQ, &cq->number);
	if (err)
		return err;

	err = cx_mlx4_mtt_create(mdev, &cq->mtt, attr->pages);
	if (!err) {
		context.ring = cx_mlx4_mtt_word(&cq->mtt);
		err = cx_mlx4_run(mdev, SW2HW_CQ, cq->number, CX_MLX4_IN(&context),
				  .op_modifier = attr->filled ? CX_MLX4_CQ_FILLED : 0);
	}
	if (err)
		cx_mlx4_cq_release(mdev, cq);
	return err;
}
EXPORT_SYMBOL_GPL(cx_mlx4_cq_create);

/**
 * cx_mlx4_cq_destroy() - destroy a completion queue; a refusal resets the card
 * @mdev: the function
 * @cq: the queue, whose ring may then be freed
 */
void cx_mlx4_cq_destroy(struct cx_mlx4_dev *mdev, struct cx_mlx4_cq *cq)
{
	cx_mlx4_run_or_reset(mdev, HW2SW_CQ, cq->number, .op_modifier = CX_MLX4_DISCARD);
	cx_mlx4_cq_release(mdev, cq);
}
EXPORT_SYMBOL_GPL(cx_mlx4_cq_destroy);

/**
 * cx_mlx4_cq_resize() - move a completion queue to another ring
 * @mdev: the function
 * @cq: the queue
 * @entries: of the new ring
 * @pages: of the new ring
 *
 * The card ends the old ring with a RESIZE entry, and goes on in the new one.
 */
int cx_mlx4_cq_resize(struct cx_mlx4_dev *mdev, struct cx_mlx4_cq *cq, u32 entries,
		      struct cx_pages *pages)
{
	struct cx_mlx4_cq_context context = {
		.size_and_uar = cpu_to_be32(ilog2(entries) << CX_MLX4_LOG_SIZE_SHIFT),
	};
	struct cx_mlx4_mtt mtt;
	int err;

	err = cx_mlx4_mtt_create(mdev, &mtt, pages);
	if (err)
		return err;

	context.ring = cx_mlx4_mtt_word(&mtt);
	err = cx_mlx4_run(mdev, MODIFY_CQ, cq->number, .op_modifier = CX_MLX4_CQ_RESIZE,
			  CX_MLX4_IN(&context));
	if (!err)
		swap(cq->mtt, mtt);
	cx_mlx4_mtt_destroy(mdev, &mtt);
	/* The new ring is too small for the completions that are waiting. */
	return err == -ERANGE ? -EINVAL : err;
}
EXPORT_SYMBOL_GPL(cx_mlx4_cq_resize);

/**
 * cx_mlx4_cq_moderate() - delay a completion queue's events
 * @mdev: the function
 * @cq: the queue
 * @count: until this many completions wait
 * @usecs: or the first has waited this long
 */
int cx_mlx4_cq_moderate(struct cx_mlx4_dev *mdev, struct cx_mlx4_cq *cq,
			u16 count, u16 usecs)
{
	struct cx_mlx4_cq_context context = {
		.period = cpu_to_be16(usecs),
		.count = cpu_to_be16(count),
	};

	return cx_mlx4_run(mdev, MODIFY_CQ, cq->number, .op_modifier = CX_MLX4_CQ_MODERATE,
			   CX_MLX4_IN(&context));
}
EXPORT_SYMBOL_GPL(cx_mlx4_cq_moderate);
