// SPDX-License-Identifier: GPL-2.0
/* When a completion queue takes an entry, and when it raises an event. */
#include "transport.h"

#define CQ_INDEX_MASK 0xffffff

bool cq_add(struct engine *engine, struct cq *cq)
{
	cq->engine = engine;
	return table_insert(&engine->cqs, cq->cqn, cq);
}

void cq_remove(struct cq *cq)
{
	engine_timer_stop(&cq->moderation);
	table_remove(&cq->engine->cqs, cq->cqn);
}

struct cq *cq_find(struct engine *engine, uint32_t cqn)
{
	return table_find(&engine->cqs, cqn);
}

static uint32_t entries_since(const struct cq *cq, uint32_t index)
{
	return (cq->producer - index) & CQ_INDEX_MASK;
}

uint32_t cq_pending(struct cq *cq)
{
	return entries_since(cq, cq->engine->ops->cq_consumer(cq));
}

static void fire(struct cq *cq)
{
	engine_timer_stop(&cq->moderation);
	cq->arming = CQ_DISARMED;
	cq->has_fired = true;
	cq->reported_end = cq->producer;
	cq->engine->ops->cq_event(cq, EVENT_COMPLETION);
}

static void moderation_expired(struct engine_timer *timer)
{
	fire(container_of(timer, struct cq, moderation));
}

static void notify_if_due(struct cq *cq)
{
	uint32_t unreported = cq->producer - cq->reported_end;
	bool solicited = cq->producer - cq->solicited_end < unreported;

	if (cq->arming == CQ_DISARMED || !unreported)
		return;
	if (cq->arming == CQ_ARMED_SOLICITED && !solicited)
		return;
	if (!cq->moderation_period || unreported >= cq->moderation_count)
		fire(cq);
	else if (!cq->moderation.position)
		engine_timer_start(&cq->moderation, cq->moderation_period, moderation_expired);
}

void cq_arm(struct cq *cq, bool solicited_only, uint32_t consumer, uint8_t sequence)
{
	uint32_t unconsumed = entries_since(cq, consumer);

	/* Software steps the sequence for each event it has seen: this one is on its way. */
	if (cq->has_fired && sequence == cq->arm_sequence)
		return;
	cq->has_fired = false;
	cq->arm_sequence = sequence;
	cq->arming = MAX(cq->arming, solicited_only ? CQ_ARMED_SOLICITED : CQ_ARMED);

	/* An entry that is neither consumed nor reported raises the event at once. */
	if (unconsumed < cq->producer - cq->reported_end)
		cq->reported_end = cq->producer - unconsumed;
	notify_if_due(cq);
}

static void count_error(const struct completion *completion)
{
	struct qp *qp = completion->qp;
	bool flushed = completion->status == WC_FLUSHED;

	if (completion->is_send) {
		qp_count(qp, req_cqe_error);
		qp_count_by(qp, req_cqe_flush_error, flushed);
	} else {
		qp_count(qp, resp_cqe_error);
		qp_count_by(qp, resp_cqe_flush_error, flushed);
	}
}

void cq_complete(struct cq *cq, const struct completion *completion)
{
	const struct engine_ops *ops = cq->engine->ops;
	struct completion shown = *completion;

	if (!cq->overrun && !cq->ignore_overrun && cq_pending(cq) >= cq->entries) {
		cq->overrun = true;
		ops->cq_event(cq, EVENT_CQ_OVERRUN);
	}
	if (cq->overrun) {
		qp_doom(completion->qp, EVENT_QP_FATAL);
		return;
	}

	if (completion->status)
		count_error(completion);
	shown.qp = qp_visible(shown.qp);
	ops->write_cqe(cq, &shown);
	cq->producer++;
	if (completion->solicited || completion->status)
		cq->solicited_end = cq->producer;
	notify_if_due(cq);
}

void qp_notify(struct qp *qp, const void *notice)
{
	struct cq *cq = qp->transport->send_cq ?: qp->transport->recv_cq;

	if (cq)
		cq_complete(cq, &(struct completion){ .qp = qp, .notice = notice, .solicited = true });
}
