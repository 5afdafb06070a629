// SPDX-License-Identifier: GPL-2.0
/* The QP state machine: section 10.3 of the InfiniBand specification. */
#include "transport.h"

#define FIRST_FLUSH_POLL_US	1000
#define MAX_FLUSH_DOUBLINGS	10

static const unsigned int next_states[] = {
	[QP_RESET]	= BIT(QP_INIT),
	[QP_INIT]	= BIT(QP_INIT) | BIT(QP_RTR),
	[QP_RTR]	= BIT(QP_RTS),
	[QP_RTS]	= BIT(QP_RTS) | BIT(QP_SQD),
	[QP_SQD]	= BIT(QP_RTS) | BIT(QP_SQD),
	[QP_SQE]	= BIT(QP_RTS),
	[QP_ERROR]	= 0,
};

static void start_afresh(struct qp *qp)
{
	*qp->transport = (struct transport){
		.qp = qp,
		.requester.timer.card = qp->engine->card,
		.flush_timer.card = qp->engine->card,
	};
}

bool qp_add(struct engine *engine, struct qp *qp)
{
	if (!table_insert(&engine->qps, qp->qpn, qp))
		return false;
	qp->engine = engine;
	qp->function = qp->function ?: engine->card;
	qp->transport = g_new0(struct transport, 1);
	start_afresh(qp);
	return true;
}

void qp_remove(struct qp *qp)
{
	qp_set_state(qp, QP_RESET);
	table_remove(&qp->engine->qps, qp->qpn);
	g_clear_pointer(&qp->transport, g_free);
}

struct qp *qp_find(struct engine *engine, uint32_t qpn)
{
	return table_find(&engine->qps, qpn);
}

struct engine_port *qp_port(const struct qp *qp)
{
	unsigned int index = qp->attr.path.port - 1;

	if (index >= ENGINE_MAX_PORTS || !qp->engine->ports[index].port)
		return NULL;
	return &qp->engine->ports[index];
}

void qp_add_to_counter(struct qp *qp, size_t offset, uint64_t amount)
{
	struct engine_port *port = qp_port(qp);

	if (port)
		G_STRUCT_MEMBER(uint64_t, &port->counters, offset) += amount;
	if (qp->attr.counters)
		G_STRUCT_MEMBER(uint64_t, qp->attr.counters, offset) += amount;
}

static void adjust_users(struct transport *transport, int change)
{
	if (transport->send_cq)
		transport->send_cq->users += change;
	if (transport->recv_cq)
		transport->recv_cq->users += change;
	if (transport->srq)
		transport->srq->users += change;
}

static void leave_reset(struct qp *qp)
{
	struct transport *transport = qp->transport;

	transport->send_cq = qp->attr.send_cq;
	transport->recv_cq = qp->attr.recv_cq;
	transport->srq = qp->attr.srq;
	adjust_users(transport, 1);
}

static void release_special(struct qp *qp)
{
	struct qp **special = g_steal_pointer(&qp->transport->special);

	if (special && *special == qp)
		*special = NULL;
}

static void claim_special(struct qp *qp)
{
	struct engine_port *port = qp_port(qp);

	release_special(qp);
	if (!port || (qp->attr.type != QP_SMI && qp->attr.type != QP_GSI))
		return;
	qp->transport->special = &port->special[qp->attr.type == QP_GSI];
	*qp->transport->special = qp;
}

static void enter_reset(struct qp *qp)
{
	struct transport *transport = qp->transport;

	schedule_cancel(qp);
	engine_timer_stop(&transport->flush_timer);
	requester_reset(qp);
	responder_reset(qp);
	dc_reset(qp);
	release_special(qp);
	adjust_users(transport, -1);
	start_afresh(qp);
	qp->sq_index = 0;
	qp->rq_index = 0;
}

/* Posting a receive rings no doorbell, so a QP in error looks for them, ever less often. */
static void poll_for_receives(struct engine_timer *timer)
{
	struct transport *transport = container_of(timer, struct transport, flush_timer);
	uint32_t flushed = transport->qp->rq_index;

	receive_flush(transport->qp);
	if (!receive_has_own_ring(transport->qp))
		return;
	if (transport->qp->rq_index != flushed)
		transport->flush_polls = 0;
	engine_timer_start(timer, FIRST_FLUSH_POLL_US << transport->flush_polls, poll_for_receives);
	transport->flush_polls = MIN(transport->flush_polls + 1, MAX_FLUSH_DOUBLINGS);
}

static void enter_error(struct qp *qp, enum qp_state from)
{
	struct transport *transport = qp->transport;

	transport->doomed = false;
	transport->draining = false;
	transport->flush_polls = 0;
	requester_flush(qp);
	poll_for_receives(&transport->flush_timer);
	if (transport->srq && from != QP_ERROR && qp->attr.type != QP_XRC && !qp->target)
		qp->engine->ops->qp_event(qp, EVENT_LAST_WQE);
}

static void start_sending(struct qp *qp)
{
	struct requester *requester = &qp->transport->requester;

	requester->unacked_psn = qp->attr.send_psn & PSN_MASK;
	requester->send_psn = requester->unacked_psn;
	requester->fresh_psn = requester->unacked_psn;
}

bool qp_transition_allowed(const struct qp *qp, enum qp_state to)
{
	return to == QP_RESET || to == QP_ERROR || next_states[qp->state] & BIT(to);
}

void qp_set_state(struct qp *qp, enum qp_state to)
{
	enum qp_state from = qp->state;

	qp->state = to;
	if (from == QP_RESET && to != QP_RESET)
		leave_reset(qp);

	switch (to) {
	case QP_RESET:
		enter_reset(qp);
		break;
	case QP_INIT:
		claim_special(qp);
		break;
	case QP_RTR:
		claim_special(qp);
		qp->transport->responder.expected_psn = qp->attr.recv_psn & PSN_MASK;
		break;
	case QP_RTS:
		if (from == QP_RTR)
			start_sending(qp);
		qp->transport->draining = false;
		schedule_turn(qp);
		break;
	case QP_SQD:
		qp->transport->draining |= from == QP_RTS;
		qp_check_drained(qp);
		break;
	case QP_SQE:
		qp->transport->draining = false;
		requester_flush(qp);
		break;
	case QP_ERROR:
		enter_error(qp, from);
		break;
	}
}

void qp_check_drained(struct qp *qp)
{
	struct request *oldest = requester_oldest(qp);

	if (!qp->transport->draining || (oldest && oldest->started))
		return;
	qp->transport->draining = false;
	if (qp->attr.notify_drained)
		qp->engine->ops->qp_event(qp, EVENT_SQ_DRAINED);
}

void qp_migrate(struct qp *qp)
{
	qp->attr.path = qp->attr.alternate;
	qp->attr.migration = PATH_MIGRATED;
	qp->engine->ops->qp_event(qp, EVENT_PATH_MIGRATED);
}

void qp_doom(struct qp *qp, enum engine_event event)
{
	struct transport *transport = qp->transport;

	if (transport->doomed || qp->state == QP_ERROR)
		return;
	transport->doomed = true;
	transport->doom_event = event;
	schedule_turn(qp);
}

void qp_doorbell(struct qp *qp)
{
	if (!qp->transport->send_cq)
		return;
	qp->transport->requester.rung = true;
	schedule_turn(qp);
}

unsigned int qp_take_turn(struct qp *qp, unsigned int budget)
{
	struct transport *transport = qp->transport;
	unsigned int answered = 0, requested = 0;

	if (qp->state != QP_ERROR)
		answered = answer_run(qp, budget);

	if (transport->doomed && !answer_is_due(qp)) {
		if (transport->doom_event != NO_EVENT)
			qp->engine->ops->qp_event(qp_visible(qp), transport->doom_event);
		qp_set_state(qp, QP_ERROR);
	} else if (qp->state == QP_SQE || qp->state == QP_ERROR) {
		requester_flush(qp);
	} else if (qp->state == QP_RTS || qp->state == QP_SQD) {
		requested = requester_run(qp, budget);
	}

	if (answered == budget || requested == budget)
		schedule_turn(qp);
	return answered + requested;
}

bool qp_is_draining(const struct qp *qp)
{
	return qp->transport->draining;
}

uint32_t qp_next_send_psn(const struct qp *qp)
{
	if (qp->state < QP_RTS)
		return qp->attr.send_psn;
	return qp->transport->requester.fresh_psn & PSN_MASK;
}

uint32_t qp_next_recv_psn(const struct qp *qp)
{
	return qp->state < QP_RTR ? qp->attr.recv_psn : qp->transport->responder.expected_psn;
}
