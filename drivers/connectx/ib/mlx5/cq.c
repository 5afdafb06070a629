// SPDX-License-Identifier: GPL-2.0
/* Completion queue contexts. Their entries are read in poll.c. */
#include "priv.h"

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
		return -EOPNOTSUPP;
	if (req.reserved0 || req.reserved1 || (req.cqe_size != 64 && req.cqe_size != 128))
		return -EINVAL;

	to_cx_mlx5_cq(cq)->padded = req.flags & MLX5_IB_CREATE_CQ_FLAGS_CQE_128B_PAD;
	if (to_cx_mlx5_cq(cq)->padded &&
	    (req.cqe_size != 128 || !MLX5_CAP_GEN(cx_mlx5_of(cq), cqe_128_always))) {
		ibdev_dbg(cq->ib.device, "the card cannot pad CQEs of %u bytes\n", req.cqe_size);
		return -EOPNOTSUPP;
	}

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
		.pages = cq->mem.pages,
		.db = &cq->mem.db,
		.entries = cq->entries,
		.cqe_size = cq->cqe_size,
		.padded = to_cx_mlx5_cq(cq)->padded,
		.eq = cq->eq,
		.ignore_overrun = cq->create_flags & IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN,
	};
	int err;

	if (attr.ignore_overrun && !MLX5_CAP_GEN(mdev, cq_oi)) {
		ibdev_dbg(cq->ib.device, "the card cannot ignore a CQ's overrun\n");
		return -EOPNOTSUPP;
	}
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
	cx_mlx5_destroy_or_reset(cx_mlx5_of(cq), MLX5_CMD_OP_DESTROY_CQ, cq->obj.number);
	cx_mlx5_doorbell_put(&to_cx_mlx5_cq(cq)->doorbell);
}

int cx_mlx5_ib_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *init,
			 CX_CREATE_CQ_ARG *arg)
{
	struct ib_udata *udata = cx_udata(arg);
	struct cx_ib_cq *cq = to_cx_cq(ibcq);
	int err;

	err = cx_ib_cq_init(cq, init, udata ? IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN : 0);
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

	cx_ib_cq_unpublish(cq);
	cx_mlx5_ib_cq_destroy(cq);
	cx_ib_cq_put_ring(cq);
	return 0;
}

/* Returns the context, in which only the @fields count. */
static void *cx_mlx5_begin_modify(void *in, struct cx_ib_cq *cq, u16 how, u32 fields)
{
	cx_mlx5_set_opcode(in, MLX5_CMD_OP_MODIFY_CQ, how);
	MLX5_SET(modify_cq_in, in, cqn, cq->obj.number);
	MLX5_SET(modify_cq_in, in, modify_field_select_resize_field_select, fields);
	return MLX5_ADDR_OF(modify_cq_in, in, cq_context);
}

int cx_mlx5_ib_cq_resize(struct cx_ib_cq *cq, u32 entries, struct cx_pages *pages,
			 struct ib_udata *udata)
{
	struct cx_mlx5_cq_attr attr = {
		.pages = pages,
		.entries = entries,
		.cqe_size = cq->cqe_size,
		.padded = to_cx_mlx5_cq(cq)->padded,
	};
	u32 in[MLX5_ST_SZ_DW(modify_cq_in)] = {};
	struct mlx5_ib_resize_cq req;
	void *cqc;
	int err;

	err = cx_ib_request(udata, &req, sizeof(req), sizeof(req));
	if (err)
		return err;
	if (req.cqe_size != cq->cqe_size || req.reserved0 || req.reserved1)
		return -EINVAL;

	cqc = cx_mlx5_begin_modify(in, cq, MLX5_CQ_OPMOD_RESIZE,
				   MLX5_MODIFY_CQ_MASK_LOG_SIZE | MLX5_MODIFY_CQ_MASK_PG_SIZE |
				   MLX5_MODIFY_CQ_MASK_PG_OFFSET);
	cx_mlx5_cq_describe(cqc, &attr);
	return cx_mlx5_create(cx_mlx5_of(cq), in, sizeof(in), pages, NULL);
}

int cx_mlx5_ib_cq_moderate(struct cx_ib_cq *cq, u16 count, u16 usecs)
{
	u32 in[MLX5_ST_SZ_DW(modify_cq_in)] = {};
	void *cqc = cx_mlx5_begin_modify(in, cq, 0, MLX5_CQ_MODIFY_COUNT | MLX5_CQ_MODIFY_PERIOD);

	MLX5_SET(cqc, cqc, cq_max_count, count);
	MLX5_SET(cqc, cqc, cq_period, usecs);
	return cx_mlx5_command(cx_mlx5_of(cq), in, sizeof(in));
}
