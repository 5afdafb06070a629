// SPDX-License-Identifier: GPL-2.0
/* The netdev's send and receive queues and their CQs, as firmware knows them. */
#include <connectx/mlx5/cq.h>
#include <connectx/mlx5/wq.h>

#include "priv.h"

int cx_mlx5_eth_cq_create(struct cx_eth_queue *queue)
{
	struct cx_mlx5_dev *mdev = cx_mlx5_of(queue->port);
	struct cx_eth_cq *cq = &queue->cq;
	const struct cx_mlx5_cq_attr attr = {
		.pages = &cq->buf.pages,
		.db = &cq->db,
		.entries = queue->entries,
		.cqe_size = mdev->dev.caps.cqe_size,
		.uar = mdev->uar.number,
		.eq = cq->obj.eq,
	};

	return cx_mlx5_cq_create(mdev, &attr, &cq->obj.number);
}

void cx_mlx5_eth_cq_destroy(struct cx_eth_queue *queue)
{
	cx_mlx5_destroy(cx_mlx5_of(queue->port), CX_MLX5_CQ, 0, queue->cq.obj.number);
}

int cx_mlx5_eth_cq_moderate(struct cx_eth_queue *queue, u16 frames, u16 usecs)
{
	return cx_mlx5_cq_moderate(cx_mlx5_of(queue->port), 0, queue->cq.obj.number, frames, usecs);
}

int cx_mlx5_eth_wq_create(struct cx_eth_queue *queue)
{
	struct cx_mlx5_eth_port *port = to_cx_mlx5_port(queue->port);
	struct cx_mlx5_dev *mdev = cx_mlx5_of(queue->port);
	const struct cx_mlx5_wq_attr wq = {
		.pd = port->pd,
		.pages = &queue->buf.pages,
		.db = &queue->db,
		.entries = queue->entries,
		.shift = queue->shift,
	};
	const struct cx_mlx5_rq_attr rq = {
		.wq = wq,
		.cq = queue->cq.obj.number,
		.q_counter = port->q_counter,
		.strip_vlan = queue->set->config.strip_vlan,
		.pads_end = true,
	};
	const struct cx_mlx5_sq_attr sq = {
		.wq = wq,
		.cq = queue->cq.obj.number,
		.uar = mdev->uar.number,
		.tis = &port->tis,
		.inline_mode = port->inline_mode,
	};

	if (queue->sends)
		return cx_mlx5_sq_create(mdev, &sq, &queue->number);
	return cx_mlx5_rq_create(mdev, &rq, &queue->number);
}

void cx_mlx5_eth_wq_destroy(struct cx_eth_queue *queue)
{
	cx_mlx5_destroy(cx_mlx5_of(queue->port), queue->sends ? CX_MLX5_SQ : CX_MLX5_RQ, 0,
			queue->number);
}
