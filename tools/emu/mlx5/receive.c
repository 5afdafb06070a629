// SPDX-License-Identifier: GPL-2.0
/* From a receive WQE, in a QP's ring or an SRQ's list, to the engine's work request. */
#include "mkey.h"
#include "qp.h"

/* An SRQ's WQE begins with a segment that holds the index of the next. */
#define NEXT_INDEX_OFFSET 2

/* The list runs to the end of the WQE, or to a segment with the terminator's key. */
static void parse_scatter_list(const u8 *segment, const u8 *end, struct recv_wr *wr)
{
	for (; segment < end; segment += IFC_SIZE(data_segment)) {
		if (IFC_GET(data_segment, segment, lkey) == TERMINATOR_KEY)
			break;
		wr->sges[wr->sge_count++] = (struct sge){
			.address = IFC_GET(data_segment, segment, address),
			.length = data_segment_length(segment),
			.key = IFC_GET(data_segment, segment, lkey),
		};
	}
}

bool mlx5_fetch_recv(struct qp *engine_qp, struct recv_wr *wr)
{
	struct hca_qp *qp = to_hca_qp(engine_qp);
	u64 entry = engine_qp->rq_index & (qp->rq_entries - 1);
	size_t size = BIT(qp->log_rq_stride);
	struct hca *hca = qp->object.hca;
	u8 wqe[WQE_MAX_SIZE];
	u32 posted;

	if (!qp->rq_entries || !mlx5_read_record(hca, qp->record, RECORD_RECEIVE, &posted) ||
	    (u16)posted == (u16)engine_qp->rq_index ||
	    !mlx5_ring_read(hca, &qp->ring, entry * size, wqe, size))
		return false;

	wr->index = engine_qp->rq_index;
	wr->status = WC_SUCCESS;
	wr->sge_count = 0;
	parse_scatter_list(wqe + (QPC(qp, wq_signature) ? OCTOWORD : 0), wqe + size, wr);
	return true;
}

u32 mlx5_srq_available(struct srq *engine_srq)
{
	struct hca_srq *srq = to_hca_srq(engine_srq);
	u32 posted;

	if (!mlx5_read_record(srq->object.hca, srq->record, RECORD_RECEIVE, &posted))
		return 0;
	return (u16)(posted - engine_srq->consumed);
}

void mlx5_fetch_srq(struct srq *engine_srq, struct recv_wr *wr)
{
	struct hca_srq *srq = to_hca_srq(engine_srq);
	size_t size = BIT(srq->log_stride);
	u8 wqe[WQE_MAX_SIZE];
	u64 entry;

	wr->index = srq->cyclic ? engine_srq->consumed : srq->head;
	entry = wr->index & (BIT(srq->log_size) - 1);
	wr->sge_count = 0;
	if (!mlx5_ring_read(srq->object.hca, &srq->ring, entry * size, wqe, size)) {
		wr->status = WC_LOCAL_QP_OPERATION_ERROR;
		return;
	}

	wr->status = WC_SUCCESS;
	srq->head = get_be16(wqe + NEXT_INDEX_OFFSET) & (BIT(srq->log_size) - 1);
	parse_scatter_list(wqe + (srq->bare ? 0 : OCTOWORD), wqe + size, wr);
}
