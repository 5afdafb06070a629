// SPDX-License-Identifier: GPL-2.0
/*
 * Send queues. The doorbell carries no index: once it has rung, the card takes
 * WQEs until it meets one whose owner bit belongs to the previous pass.
 */
#include "wqe.h"

#define WIDEST_STRIDE 1024

static u64 wqe_offset(const struct mlx4_qp *qp, u32 index)
{
	return qp->sq.offset + index % qp->sq.count * qp->sq.stride;
}

static bool is_posted(struct mlx4 *hca, const struct mlx4_qp *qp, u32 index)
{
	u8 word[4];
	bool read = mlx4_read_queue(hca, &qp->buffer, wqe_offset(qp, index), word, sizeof(word));

	/* Software sets the owner bit last, so the rest must be read after it. */
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return read && GET(control, word, owner) == !!(index & qp->sq.count);
}

/*
 * Linux stamps a new queue by a size field that is too narrow for the widest
 * stride, so there the blocks that no WQE has reached yet are still zero.
 */
static bool is_harmless(const struct mlx4_qp *qp, const u8 *word)
{
	return is_stamp(word) || (qp->sq.stride == WIDEST_STRIDE && !get_be32(word));
}

/*
 * A real card prefetches past the last WQE, and knows a stale 64-byte block only
 * by its stamp. Software may be writing WQE @head now, but not the one after it.
 */
static void check_stamps(struct mlx4 *hca, const struct mlx4_qp *qp, u32 head)
{
	u8 word[4];

	if (!qp->qp.attr.privileged || GET(qpc, qp->context, sq_no_prefetch))
		return;
	for (u32 at = PREFETCH_BLOCK; at < qp->sq.stride; at += PREFETCH_BLOCK) {
		if (!mlx4_read_queue(hca, &qp->buffer, wqe_offset(qp, head + 1) + at, word,
				     sizeof(word)) || is_harmless(qp, word))
			continue;
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
		if (!is_posted(hca, qp, head))
			card_violation(hca->card, "QP %#x has no stamped headroom after WQE %u",
				       qp->qp.qpn, head);
		return;
	}
}

/* A WQE may take several strides, and wrap around the end of the queue. */
static bool read_wqe(struct mlx4 *hca, const struct mlx4_qp *qp, u32 index, u8 *wqe, size_t size)
{
	for (size_t done = 0; done < size; done += qp->sq.stride) {
		if (!mlx4_read_queue(hca, &qp->buffer, wqe_offset(qp, index++), wqe + done,
				     MIN(qp->sq.stride, size - done)))
			return false;
	}
	return true;
}

static bool take_wqe(struct parser *parser, u8 *wqe)
{
	const struct mlx4_qp *qp = parser->qp;
	struct send_wr *wr = parser->wr;

	wr->slots = 1;
	if (!read_wqe(parser->hca, qp, wr->index, wqe, control_SIZE))
		return false;
	parser->wqe = wqe;
	parser->size = GET(control, wqe, size) * SEGMENT;
	wr->slots = CLAMP((parser->size + qp->sq.stride - 1) / qp->sq.stride, 1, qp->sq.count);
	/* A WQE that is only flushed is not looked at: those that drain a QP are half filled. */
	if (qp->qp.state == QP_ERROR)
		return true;
	if (parser->size > MIN(wr->slots * qp->sq.stride, CAP(parser->hca, max_desc_sz_sq)))
		return wqe_malformed(parser, "it is larger than the queue or the card's limit");
	return read_wqe(parser->hca, qp, wr->index, wqe, parser->size) && wqe_parse(parser);
}

bool mlx4_fetch_send(struct qp *engine_qp, struct send_wr *wr)
{
	struct mlx4_qp *qp = container_of(engine_qp, struct mlx4_qp, qp);
	struct parser parser = { .hca = mlx4_of(engine_qp->engine), .qp = qp, .wr = wr };
	u8 wqe[MAX_WQE_SIZE];

	if (!qp->rung)
		return false;
	if (!is_posted(parser.hca, qp, wr->index)) {
		check_stamps(parser.hca, qp, wr->index);
		qp->rung = false;
		return false;
	}
	if (!take_wqe(&parser, wqe))
		wr->status = WC_LOCAL_QP_OPERATION_ERROR;
	return true;
}

enum wc_status mlx4_run_local(struct qp *engine_qp, const struct send_wr *wr)
{
	struct mlx4_qp *qp = container_of(engine_qp, struct mlx4_qp, qp);
	u8 wqe[control_SIZE + fast_register_SIZE];

	if (!read_wqe(mlx4_of(engine_qp->engine), qp, wr->index, wqe, sizeof(wqe)))
		return WC_LOCAL_QP_OPERATION_ERROR;
	return wr->tag == WQE_BIND ? mlx4_bind_window(engine_qp, wqe + control_SIZE) :
				     mlx4_fast_register(engine_qp, wqe + control_SIZE);
}
