// SPDX-License-Identifier: GPL-2.0
/* Receive WQEs. There is no doorbell: a record in host memory counts those posted. */
#include "mlx4.h"

#define MAX_STRIDE	(data_SIZE << 7)
static void read_scatter_list(const u8 *list, size_t size, struct recv_wr *wr)
{
	for (size_t at = 0; at < size && wr->sge_count < WR_MAX_SGES; at += data_SIZE) {
		struct sge sge = mlx4_data_segment(list + at);

		if (sge.key == END_OF_LIST)
			return;
		wr->sges[wr->sge_count++] = sge;
	}
}

static bool read_wqe(struct mlx4 *hca, const struct mtt_buffer *buffer, u64 offset, u8 *wqe,
		     size_t size, struct recv_wr *wr)
{
	bool read = mlx4_read_queue(hca, buffer, offset, wqe, size);

	wr->sge_count = 0;
	wr->status = read ? WC_SUCCESS : WC_LOCAL_QP_OPERATION_ERROR;
	return read;
}

bool mlx4_fetch_recv(struct qp *engine_qp, struct recv_wr *wr)
{
	struct mlx4_qp *qp = container_of(engine_qp, struct mlx4_qp, qp);
	struct mlx4 *hca = mlx4_of(engine_qp->engine);
	u8 wqe[MAX_STRIDE];

	if (!qp->rq.count ||
	    (u16)mlx4_read_doorbell_record(qp->buffer.function, qp->doorbell_record) ==
	    (u16)engine_qp->rq_index)
		return false;
	wr->index = engine_qp->rq_index;
	if (read_wqe(hca, &qp->buffer, qp->rq.offset + wr->index % qp->rq.count * qp->rq.stride,
		     wqe, qp->rq.stride, wr))
		read_scatter_list(wqe, qp->rq.stride, wr);
	return true;
}

/* An SRQ is a linked list, because its WQEs complete in any order. */
void mlx4_fetch_srq(struct srq *engine_srq, struct recv_wr *wr)
{
	struct mlx4_srq *srq = container_of(engine_srq, struct mlx4_srq, srq);
	u8 wqe[MAX_STRIDE];

	wr->index = srq->head;
	if (!read_wqe(mlx4_of(engine_srq->engine), &srq->buffer, srq->head * srq->stride, wqe,
		      srq->stride, wr))
		return;
	read_scatter_list(wqe + srq_link_SIZE, srq->stride - srq_link_SIZE, wr);
	srq->head = GET(srq_link, wqe, next) % srq->count;
}
