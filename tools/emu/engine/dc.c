// SPDX-License-Identifier: GPL-2.0
/*
 * Dynamically connected transport: RC, with connections that make themselves.
 *
 * An initiator (DCI) has one connection at a time, to the target (DCT) that its
 * oldest request names, and a new one whenever it has run idle. Each request packet
 * says which, and where its PSNs began, so there is no handshake. A DCT gives each
 * initiator a responder: a QP of no table, which acts under the DCT's number.
 */
#include "transport.h"

/* How long a responder waits for an initiator that may yet repeat itself. */
#define FORGET_AFTER_US		(60 * G_USEC_PER_SEC)
#define DRAIN_POLL_US		1000
#define DRAIN_POLLS		500

/* It has no padding. */
struct initiator {
	uint8_t gid[GID_BYTES];
	uint32_t lid;
	uint32_t qpn;
};

struct dc_responder {
	struct qp qp;
	struct transport transport;
	struct initiator initiator;
	struct engine_timer idle;
};

static bool same_target(const struct send_wr *a, const struct send_wr *b)
{
	return a->dest_qpn == b->dest_qpn && a->dc_key == b->dc_key &&
	       !memcmp(&a->path, &b->path, sizeof(a->path));
}

bool dc_may_start(const struct request *request)
{
	const GList *before = request->link.prev;

	return !before || same_target(&((struct request *)before->data)->wr, &request->wr);
}

void dc_start(struct qp *qp, const struct request *request)
{
	static uint32_t connections;

	if (request == requester_oldest(qp))
		qp->transport->connection = (struct dc_connection){
			++connections, request->first_psn & PSN_MASK
		};
}

static guint hash_initiator(const void *key)
{
	const struct initiator *initiator = key;

	return initiator->qpn ^ initiator->lid << 16 ^ get_be32(initiator->gid + GID_BYTES - 4) << 8;
}

static gboolean equal_initiators(const void *a, const void *b)
{
	return !memcmp(a, b, sizeof(struct initiator));
}

static void free_responder(void *object)
{
	struct dc_responder *responder = object;

	engine_timer_stop(&responder->idle);
	qp_set_state(&responder->qp, QP_RESET);
	g_free(responder);
}

/* A message that was under way gives its receive back, in error. */
static void disconnect(struct dc_responder *responder)
{
	receive_flush(&responder->qp);
	g_hash_table_remove(responder->qp.target->transport->target.responders, &responder->initiator);
}

static void forget(struct engine_timer *timer)
{
	disconnect(container_of(timer, struct dc_responder, idle));
}

/* The DCT says where answers come from, and the request where they go. */
static void reverse_path(struct path *path, const struct packet *request)
{
	path->dlid = request->lrh.slid;
	path->source_path_bits = request->lrh.dlid;
	path->sl = request->lrh.sl;
	path->has_grh = request->has_grh;
	memcpy(path->dgid, request->grh.sgid, GID_BYTES);
	path->roce.dmac = request->roce.smac;
	path->roce.udp_source_port = request->roce.udp_source_port;
}

static struct dc_responder *accept_initiator(struct qp *dct, const struct initiator *initiator,
					     const struct packet *request)
{
	struct dc_responder *responder = g_new0(struct dc_responder, 1);
	struct qp *qp = &responder->qp;

	*qp = (struct qp){
		.qpn = dct->qpn, .attr = dct->attr, .engine = dct->engine, .target = dct,
		.function = dct->engine->card, .transport = &responder->transport,
	};
	reverse_path(&qp->attr.path, request);
	qp->attr.dest_qpn = request->source_qpn;
	qp->attr.recv_psn = request->connection.first_psn;
	responder->transport.qp = qp;
	responder->transport.connection = request->connection;
	responder->transport.responder.established = true;
	responder->initiator = *initiator;
	responder->idle.card = dct->engine->card;
	qp_set_state(qp, QP_RTR);
	g_hash_table_insert(dct->transport->target.responders, &responder->initiator, responder);

	if (request->dc_key != dct->attr.dc_key) {
		dct->engine->ops->qp_event(dct, EVENT_KEY_VIOLATION);
		answer_refuse(qp, NAK_REMOTE_ACCESS, qp->attr.recv_psn, NO_EVENT);
	}
	return responder;
}

void dc_receive(struct qp *dct, const struct packet *request)
{
	struct initiator initiator = { .lid = request->lrh.slid, .qpn = request->source_qpn };
	struct dc_target *target = &dct->transport->target;
	struct dc_responder *responder;

	memcpy(initiator.gid, request->grh.sgid, GID_BYTES);
	if (!target->responders)
		target->responders = g_hash_table_new_full(hash_initiator, equal_initiators, NULL,
							   free_responder);
	responder = g_hash_table_lookup(target->responders, &initiator);
	if (responder && responder->transport.connection.number != request->connection.number)
		disconnect(g_steal_pointer(&responder));
	if (!responder && target->state != DCT_ACTIVE)
		return;

	responder = responder ?: accept_initiator(dct, &initiator, request);
	engine_timer_start(&responder->idle, FORGET_AFTER_US, forget);
	if (qp_is_receiving(&responder->qp))
		responder_receive(&responder->qp, request);
}

static GList *responders_of(const struct dc_target *target)
{
	return target->responders ? g_hash_table_get_values(target->responders) : NULL;
}

static bool is_busy(const struct qp *qp)
{
	return qp->state != QP_ERROR && (qp->transport->responder.message || answer_is_due(qp));
}

/* A message that has begun may end, unless its initiator is too long about it. */
static void poll_drain(struct engine_timer *timer)
{
	struct transport *transport = container_of(timer, struct transport, target.drain_timer);
	struct dc_target *target = &transport->target;
	bool patient = target->drain_polls++ < DRAIN_POLLS, waiting = false;

	g_autoptr(GList) responders = responders_of(target);

	for (GList *link = responders; link; link = link->next) {
		struct dc_responder *responder = link->data;

		if (patient && is_busy(&responder->qp))
			waiting = true;
		else
			disconnect(responder);
	}
	if (waiting) {
		engine_timer_start(timer, DRAIN_POLL_US, poll_drain);
		return;
	}
	target->state = DCT_DRAINED;
	transport->qp->engine->ops->qp_event(transport->qp, EVENT_DCT_DRAINED);
}

void dct_drain(struct qp *dct)
{
	struct dc_target *target = &dct->transport->target;

	target->state = MAX(target->state, DCT_DRAINING);
	target->drain_timer.card = dct->engine->card;
	engine_timer_start(&target->drain_timer, DRAIN_POLL_US, poll_drain);
}

enum dct_state dct_state(const struct qp *dct)
{
	return dct->transport->target.state;
}

void dc_thaw(struct qp *qp)
{
	g_autoptr(GList) responders = responders_of(&qp->transport->target);

	for (GList *link = responders; link; link = link->next)
		schedule_turn(&((struct dc_responder *)link->data)->qp);
}

void dc_resume(struct qp *qp, uint32_t token, bool failed)
{
	g_autoptr(GList) responders = responders_of(&qp->transport->target);

	for (GList *link = responders; link; link = link->next)
		qp_resume(&((struct dc_responder *)link->data)->qp, token, failed);
}

void dc_reset(struct qp *qp)
{
	engine_timer_stop(&qp->transport->target.drain_timer);
	g_clear_pointer(&qp->transport->target.responders, g_hash_table_destroy);
}
