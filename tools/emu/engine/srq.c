// SPDX-License-Identifier: GPL-2.0
/* Shared receive queues, and their limit event. */
#include "transport.h"

bool srq_add(struct engine *engine, struct srq *srq)
{
	if (!table_insert(&engine->srqs, srq->srqn, srq))
		return false;
	srq->engine = engine;
	if (srq->cq)
		srq->cq->users++;
	return true;
}

/* An XRC target takes WQEs from SRQs that it has no hold on. */
static void abandon_message(void *object, void *srq)
{
	struct qp *qp = object;
	struct responder *responder = &qp->transport->responder;

	if (responder->holds_wr && responder->srq == srq)
		responder->holds_wr = false;
}

void srq_remove(struct srq *srq)
{
	if (srq->wqes_held)
		table_for_each(&srq->engine->qps, abandon_message, srq);
	if (srq->cq)
		srq->cq->users--;
	table_remove(&srq->engine->srqs, srq->srqn);
}

struct srq *srq_find(struct engine *engine, uint32_t srqn)
{
	return table_find(&engine->srqs, srqn);
}

bool srq_take(struct srq *srq, struct recv_wr *wr)
{
	const struct engine_ops *ops = srq->engine->ops;
	uint32_t available = ops->srq_available(srq);

	if (!available)
		return false;
	ops->fetch_srq(srq, wr);
	srq->consumed++;
	if (available - 1 < srq->limit) {
		srq->limit = 0;
		ops->srq_event(srq, EVENT_SRQ_LIMIT);
	}
	return true;
}
