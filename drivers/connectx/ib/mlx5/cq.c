// SPDX-License-Identifier: GPL-2.0
/* Completion queue contexts. Their entries are read in poll.c. */
#include "priv.h"

/* Every CQE has a stamp, whether it is asked for or not. */
#define VERBS_FLAGS	(IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN | IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION)
#define USER_FLAGS	(MLX5_IB_CREATE_CQ_FLAGS_UAR_PAGE_INDEX | \
			 MLX5_IB_CREATE_CQ_FLAGS_CQE_128B_PAD)

static int cx_mlx5_ib_cq_layout(struct cx_ib_cq *cq, struct ib_udata *udata)
{
	struct mlx5_ib_create_cq req;
	int err;

	if (!udata)
		return 0;
	err = cx_ib_request(udata, &req, sizeof(req), offsetofend(typeof(req), cqe_size));
	if (err)
		return err;
	if (req.cqe_comp_en || req.flags & ~USER_FLAGS)
		return cx_ib_refuse(cq->ib.device, -EOPNOTSUPP,
				    "CQE compression or CQ flags %#x are not supported", req.flags);
	if (req.reserved0 || req.reserved1 || (req.cqe_size != 64 && req.cqe_size != 128))
		return cx_ib_refuse(cq->ib.device, -EINVAL, "a bad request for CQEs of %u bytes",
				    req.cqe_size);

	to_cx_mlx5_cq(cq)->padded = req.flags & MLX5_IB_CREATE_CQ_FLAGS_CQE_128B_PAD;
	if (to_cx_mlx5_cq(cq)->padded &&
	    (req.cqe_size != 128 || !MLX5_CAP_GEN(cx_mlx5_of(cq), cqe_128_always)))
		return cx_ib_refuse(cq->ib.device, -EOPNOTSUPP,
				    "the card cannot pad CQEs of %u bytes", req.cqe_size);

	cq->cqe_size = req.cqe_size;
	to_cx_mlx5_cq(cq)->doorbell.named = req.flags & MLX5_IB_CREATE_CQ_FLAGS_UAR_PAGE_INDEX;
	to_cx_mlx5_cq(cq)->doorbell.uar = req.uar_page_index;
	return 0;
}

static int cx_mlx5_ib_cq_create(struct cx_ib_cq *cq)
{
	struct cx_mlx5_doorbell *doorbell = &to_cx_mlx5_cq(cq)->doorbell;
	struct cx_mlx5_dev *mdev = cx_mlx5_of(cq);
	struct cx_mlx5_cq_attr attr = {
		.uid = cx_mlx5_uid(cq->mem.ctx),
		.pages = cq->mem.pages,
		.db = &cq->mem.db,
		.entries = cq->entries,
		.cqe_size = cq->cqe_size,
		.padded = to_cx_mlx5_cq(cq)->padded,
		.eq = cq->eq,
		.ignore_overrun = cq->create_flags & IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN,
	};
	int err;

	if (attr.ignore_overrun && !MLX5_CAP_GEN(mdev, cq_oi))
		return cx_ib_refuse(cq->ib.device, -EOPNOTSUPP,
				    "the card cannot ignore a CQ's overrun");
	err = cx_mlx5_doorbell_get(mdev, cq->mem.ctx, doorbell);
	if (err)
		return err;
	attr.uar = doorbell->uar;
	err = cx_mlx5_cq_create(mdev, &attr, &cq->obj.number);
	if (err)
		cx_mlx5_doorbell_put(doorbell);
	return err;
}

static void cx_mlx5_ib_cq_destroy(struct cx_ib_cq *cq)
{
	cx_mlx5_destroy(cx_mlx5_of(cq), CX_MLX5_CQ, cx_mlx5_uid(cq->mem.ctx), cq->obj.number);
	cx_mlx5_doorbell_put(&to_cx_mlx5_cq(cq)->doorbell);
}

int cx_mlx5_ib_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *init,
			 CX_CREATE_CQ_ARG *arg)
{
	struct ib_udata *udata = cx_udata(arg);
	struct cx_ib_cq *cq = to_cx_cq(ibcq);
	int err;

	err = cx_ib_cq_init(cq, init, udata ? VERBS_FLAGS : 0);
	if (err)
		return err;
	err = cx_mlx5_ib_cq_layout(cq, udata);
	if (err)
		return err;
	err = cx_ib_cq_get_ring(cq, init->comp_vector, udata);
	if (err)
		return err;
	err = cx_mlx5_ib_cq_create(cq);
	if (err)
		goto put_ring;
	err = cx_ib_cq_publish(cq, udata);
	if (err)
		goto destroy;
	cx_mlx5_claim(&to_cx_mlx5_cq(cq)->claim, cx_mlx5_owner(cq->mem.ctx), CX_MLX5_CQ,
		      cq->obj.number);
	return 0;

destroy:
	cx_mlx5_ib_cq_destroy(cq);
put_ring:
	cx_ib_cq_put_ring(cq);
	return err;
}

int cx_mlx5_ib_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct cx_ib_cq *cq = to_cx_cq(ibcq);
	int err = cx_mlx5_unclaim(&to_cx_mlx5_cq(cq)->claim);

	if (err)
		return err;
	cx_ib_cq_unpublish(cq);
	cx_mlx5_ib_cq_destroy(cq);
	cx_ib_cq_put_ring(cq);
	return 0;
}

int cx_mlx5_ib_cq_resize(struct cx_ib_cq *cq, u32 entries, struct cx_pages *pages,
			 struct ib_udata *udata)
{
	struct cx_mlx5_cq_attr attr = {
		.uid = cx_mlx5_uid(cq->mem.ctx),
		.pages = pages,
		.entries = entries,
		.cqe_size = cq->cqe_size,
		.padded = to_cx_mlx5_cq(cq)->padded,
	};
	struct mlx5_ib_resize_cq req;
	int err;

	err = cx_ib_request(udata, &req, sizeof(req), sizeof(req));
	if (err)
		return err;
	if (req.cqe_size != cq->cqe_size || req.reserved0 || req.reserved1)
		return cx_ib_refuse(cq->ib.device, -EINVAL, "a resize cannot change the CQE size");
	return cx_mlx5_cq_resize(cx_mlx5_of(cq), cq->obj.number, &attr);
}

int cx_mlx5_ib_cq_moderate(struct cx_ib_cq *cq, u16 count, u16 usecs)
{
	return cx_mlx5_cq_moderate(cx_mlx5_of(cq), cx_mlx5_uid(cq->mem.ctx), cq->obj.number, count,
				   usecs);
}
