// SPDX-License-Identifier: GPL-2.0
/*
 * Work that waits for an absent page.
 *
 * Each half of a QP has at most one page fault open.  A stalled requester sends
 * nothing, and asks again for any response that it had to drop.  A stalled
 * responder keeps a reliable peer waiting with RNR NAKs, and drops other packets.
 */
#include "transport.h"

static uint32_t raise_fault(struct qp *qp, const struct page_fault *fault)
{
	const struct engine_ops *ops = qp->engine->ops;

	return ops->page_fault ? ops->page_fault(qp_visible(qp), fault) : 0;
}

bool stall_requester(struct qp *qp, struct request *request, uint32_t offset)
{
	struct requester *requester = &qp->transport->requester;
	const struct page_fault fault = {
		.requester = true,
		.opcode = request->wr.opcode,
		.committed = offset,
		.index = request->wr.index,
	};

	/* This page is met again once the open fault is over. */
	if (requester->stalled)
		return true;
	requester->stall_token = raise_fault(qp, &fault);
	if (!requester->stall_token)
		return false;
	requester->stalled = request;
	engine_timer_stop(&requester->timer);
	return true;
}

bool stall_responder(struct qp *qp, const struct page_fault *fault, uint32_t psn)
{
	struct responder *responder = &qp->transport->responder;

	if (responder->stall_token)
		return true;
	responder->stall_token = raise_fault(qp, fault);
	responder->stall_psn = psn;
	responder->stalled_in_receive = fault->opcode == WR_SEND;
	return responder->stall_token;
}

bool stall_receive(struct qp *qp, const struct packet *packet, uint32_t offset)
{
	const struct responder *responder = &qp->transport->responder;
	const struct page_fault fault = {
		.opcode = WR_SEND,
		.committed = offset,
		.packet_length = packet->payload_length,
		.index = responder->wr->index,
		.srq = responder->srq,
	};

	return stall_responder(qp, &fault, packet->psn);
}

static void resume_requester(struct qp *qp, bool failed)
{
	struct requester *requester = &qp->transport->requester;
	struct request *request = g_steal_pointer(&requester->stalled);

	if (failed)
		request->wr.status = WC_LOCAL_PROTECTION_ERROR;
	if (qp_is_reliable(qp) && !requester->rnr_waiting)
		acknowledge_restart_timer(qp);
	schedule_turn(qp);
}

static void fail_responder(struct qp *qp)
{
	const struct responder *responder = &qp->transport->responder;
	bool receiving = responder->stalled_in_receive;

	if (receiving && responder->holds_wr)
		receive_fail(qp, WC_LOCAL_PROTECTION_ERROR);
	if (qp_is_reliable(qp))
		answer_refuse(qp, receiving ? NAK_REMOTE_OPERATION : NAK_REMOTE_ACCESS,
			      responder->stall_psn, receiving ? NO_EVENT : EVENT_ACCESS_ERROR);
	else if (receiving)
		qp_doom(qp, NO_EVENT);
}

void qp_resume(struct qp *qp, uint32_t token, bool failed)
{
	struct transport *transport = qp->transport;

	if (transport->requester.stalled && token == transport->requester.stall_token) {
		resume_requester(qp, failed);
	} else if (token == transport->responder.stall_token) {
		transport->responder.stall_token = 0;
		if (failed && qp_is_receiving(qp))
			fail_responder(qp);
	} else {
		dc_resume(qp, token, failed);
	}
}
