// SPDX-License-Identifier: GPL-2.0
/* The send and receive queues of raw-packet QPs and WQs. Each has a ring of its own. */
#include "raw.h"

static struct cx_mlx5_dev *cx_mlx5_raw_queue_dev(const struct cx_mlx5_raw_queue *queue)
{
	return cx_mlx5_of(queue->mem.ctx);
}

static int cx_mlx5_raw_queue_pin(struct cx_mlx5_raw_queue *queue, struct cx_ib_ucontext *ctx,
				 struct cx_mlx5_wq_attr *wq, u64 ring, u64 db)
{
	u32 log_most = MLX5_CAP_GEN(cx_mlx5_of(ctx), log_max_wq_sz);
	int err;

	if (!is_power_of_2(wq->entries) || ilog2(wq->entries) > log_most ||
	    wq->entries > cx_dev_of(ctx)->caps.max_qp_entries)
		return cx_ib_refuse(ctx->ib.device, -EINVAL, "no ring has %u entries", wq->entries);

	queue->mem.ctx = ctx;
	queue->mem.align = max_t(u32, CX_MLX5_RING_ALIGN, BIT(wq->shift));
	err = cx_ib_mem_pin(&queue->mem, ring, (size_t)wq->entries << wq->shift, db, CX_DB_TWO);
	wq->uid = cx_mlx5_uid(ctx);
	wq->pages = queue->mem.pages;
	wq->offset = queue->mem.offset;
	wq->db = &queue->mem.db;
	wq->for_process = true;
	return err;
}

static void cx_mlx5_raw_queue_unpin(struct cx_mlx5_raw_queue *queue)
{
	cx_ib_mem_put(cx_ibdev_of(queue->mem.ctx), &queue->mem);
	queue->mem.pages = NULL;
}

/* Takes what firmware said to making the queue, and lets its events through. */
static int cx_mlx5_raw_queue_publish(struct cx_mlx5_raw_queue *queue, enum cx_mlx5_type type,
				     int err)
{
	u8 kind = type == CX_MLX5_SQ ? MLX5_EVENT_QUEUE_TYPE_SQ : MLX5_EVENT_QUEUE_TYPE_RQ;
	struct cx_mlx5_dev *mdev = cx_mlx5_raw_queue_dev(queue);

	if (!err) {
		queue->type = type;
		queue->obj.number = CX_MLX5_QUEUE_NAME(kind, queue->number);
		err = cx_object_publish(&mdev->dev, CX_OBJECT_QP, &queue->obj);
		if (err)
			cx_mlx5_destroy(mdev, type, cx_mlx5_uid(queue->mem.ctx), queue->number);
	}
	if (err)
		cx_mlx5_raw_queue_unpin(queue);
	return err;
}

int cx_mlx5_raw_sq_open(struct cx_mlx5_raw_queue *sq, struct cx_ib_ucontext *ctx,
			struct cx_mlx5_sq_attr *attr, u64 ring, u64 db)
{
	int err = cx_mlx5_raw_queue_pin(sq, ctx, &attr->wq, ring, db);

	if (err)
		return err;
	err = cx_mlx5_sq_create(cx_mlx5_of(ctx), attr, &sq->number);
	return cx_mlx5_raw_queue_publish(sq, CX_MLX5_SQ, err);
}

int cx_mlx5_raw_rq_open(struct cx_mlx5_raw_queue *rq, struct cx_ib_ucontext *ctx,
			struct cx_mlx5_rq_attr *attr, u64 ring, u64 db)
{
	int err = cx_mlx5_raw_queue_pin(rq, ctx, &attr->wq, ring, db);

	if (err)
		return err;
	err = cx_mlx5_rq_create(cx_mlx5_of(ctx), attr, &rq->number);
	return cx_mlx5_raw_queue_publish(rq, CX_MLX5_RQ, err);
}

/* In any state, and also one that was never opened. */
void cx_mlx5_raw_queue_close(struct cx_mlx5_raw_queue *queue)
{
	if (!queue->mem.pages)
		return;
	cx_object_unpublish(cx_dev_of(queue->mem.ctx), CX_OBJECT_QP, &queue->obj);
	cx_mlx5_destroy(cx_mlx5_raw_queue_dev(queue), queue->type, cx_mlx5_uid(queue->mem.ctx),
			queue->number);
	cx_mlx5_raw_queue_unpin(queue);
}

/* The card leaves only the ready state by itself. */
int cx_mlx5_raw_queue_refresh(struct cx_mlx5_raw_queue *queue)
{
	if (queue->state != CX_MLX5_WQ_READY)
		return 0;
	return cx_mlx5_wq_query(cx_mlx5_raw_queue_dev(queue), queue->type,
				cx_mlx5_uid(queue->mem.ctx), queue->number, &queue->state);
}

/* Takes it from whatever state it is in. One in reset has nothing to flush, and stays. */
int cx_mlx5_raw_queue_move(struct cx_mlx5_raw_queue *queue, struct cx_mlx5_wq_change change)
{
	int err;

	if (!queue->mem.pages)
		return 0;
	err = cx_mlx5_raw_queue_refresh(queue);
	if (err)
		return err;
	if (queue->state == CX_MLX5_WQ_ERROR && change.to == CX_MLX5_WQ_READY)
		return cx_ib_refuse(queue->mem.ctx->ib.device, -EINVAL,
				    "a queue that has failed must be reset first");
	if (queue->state == change.to ? !change.strip_vlan :
	    queue->state == CX_MLX5_WQ_RESET && change.to == CX_MLX5_WQ_ERROR)
		return 0;

	change.uid = cx_mlx5_uid(queue->mem.ctx);
	change.from = queue->state;
	if (change.from != CX_MLX5_WQ_RESET ||
	    !MLX5_CAP_GEN(cx_mlx5_raw_queue_dev(queue), modify_rq_counter_set_id))
		change.q_counter = NULL;
	err = cx_mlx5_wq_modify(cx_mlx5_raw_queue_dev(queue), queue->type, queue->number, &change);
	if (!err)
		queue->state = change.to;
	return err;
}
