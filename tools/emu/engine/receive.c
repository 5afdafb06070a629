// SPDX-License-Identifier: GPL-2.0
/* The receive WQE that a QP holds, from taking it to completing it. */
#include "fabric/port.h"
#include "transport.h"

bool receive_take(struct qp *qp, struct srq *srq)
{
	struct responder *responder = &qp->transport->responder;

	if (responder->holds_wr)
		return true;
	if (!responder->wr)
		responder->wr = g_new(struct recv_wr, 1);
	memset(responder->wr, 0, offsetof(struct recv_wr, sges));

	if (srq) {
		if (!srq_take(srq, responder->wr))
			return false;
		srq->wqes_held++;
	} else {
		if (!qp->transport->recv_cq || !qp->engine->ops->fetch_recv(qp, responder->wr))
			return false;
		qp->rq_index++;
	}
	responder->srq = srq;
	responder->holds_wr = true;
	return true;
}

enum wc_status receive_store(struct qp *qp, uint64_t offset, const void *bytes, uint32_t length)
{
	const struct responder *responder = &qp->transport->responder;
	const struct recv_wr *wr = responder->wr;
	const struct accessor who = {
		.qp = qp,
		.pd = responder->srq ? responder->srq->pd : qp->attr.pd,
		.access = ACCESS_LOCAL_WRITE,
	};

	if (wr->status)
		return wr->status;
	if (offset + length > sges_length(wr->sges, wr->sge_count))
		return WC_LOCAL_LENGTH_ERROR;
	return memory_scatter(&who, wr->sges, wr->sge_count, offset, bytes, length);
}

void receive_release(struct qp *qp)
{
	struct responder *responder = &qp->transport->responder;

	if (responder->holds_wr && responder->srq)
		responder->srq->wqes_held--;
	responder->holds_wr = false;
}

static void complete(struct qp *qp, struct completion *completion)
{
	struct responder *responder = &qp->transport->responder;
	struct cq *cq = qp->attr.type == QP_XRC ? responder->srq->cq : qp->transport->recv_cq;

	completion->qp = qp;
	completion->srq = responder->srq;
	completion->index = responder->wr->index;
	receive_release(qp);
	if (cq)
		cq_complete(cq, completion);
}

static enum wr_opcode opcode_of(const struct packet *last)
{
	if (last->traits & PKT_WRITE)
		return WR_WRITE_IMM;
	if (last->traits & PKT_IMMDT)
		return WR_SEND_IMM;
	return last->traits & PKT_IETH ? WR_SEND_INV : WR_SEND;
}

void receive_complete(struct qp *qp, const struct packet *last, uint32_t length,
		      uint16_t pkey_index)
{
	struct completion completion = {
		.opcode = opcode_of(last),
		.byte_count = length,
		.solicited = last->solicited,
		.immediate = last->immediate,
		.source_qpn = last->traits & PKT_DETH ? last->source_qpn : qp->attr.dest_qpn,
		.slid = last->lrh.slid,
		.sl = last->lrh.sl,
		.dest_path_bits = last->lrh.dlid & (BIT(qp_port(qp)->port->lmc) - 1),
		.pkey_index = pkey_index,
		.has_grh = last->has_grh,
		.packet = last,
	};

	complete(qp, &completion);
}

void receive_complete_frame(struct qp *qp, uint32_t length, const void *details)
{
	struct completion completion = {
		.opcode = WR_SEND,
		.byte_count = length,
		.frame_details = details,
	};

	complete(qp, &completion);
}

void receive_fail(struct qp *qp, enum wc_status status)
{
	if (status == WC_PAGE_ABSENT)
		status = WC_LOCAL_PROTECTION_ERROR;
	qp_count_by(qp, resp_local_length_error, status == WC_LOCAL_LENGTH_ERROR);
	complete(qp, &(struct completion){ .status = status, .opcode = WR_SEND });
}

bool receive_has_own_ring(const struct qp *qp)
{
	return qp->transport->recv_cq && !qp->transport->srq && qp->attr.type != QP_XRC;
}

void receive_flush(struct qp *qp)
{
	if (qp->transport->responder.holds_wr)
		receive_fail(qp, qp->target ? WC_REMOTE_ABORTED : WC_FLUSHED);
	if (!receive_has_own_ring(qp))
		return;
	for (unsigned int i = 0; i < MAX_FLUSH_BURST && receive_take(qp, NULL); i++)
		receive_fail(qp, WC_FLUSHED);
}
