// SPDX-License-Identifier: GPL-2.0
/* Executing a connected peer's requests: sections 9.7.4 and 9.8.2, errors as in 9.9.3. */
#include "transport.h"

#define MSN_MASK 0xffffff

enum verdict {
	ACCEPTED,
	NOT_READY,		/* no receive is posted */
	STALLED,		/* until a page is present */
	INVALID_REQUEST,
	ACCESS_DENIED,
	RECEIVE_FAILED,		/* the held receive cannot take it; see the status */
};

/* One request packet, and what it acts through. */
struct execution {
	struct qp *qp;
	struct responder *responder;
	const struct packet *packet;
	struct srq *srq;
	uint32_t pd;
	enum wc_status status;
};

/* An XRC request names its SRQ, and acts in that SRQ's protection domain. */
static bool find_resources(struct execution *run)
{
	struct qp *qp = run->qp;

	if (qp->attr.type != QP_XRC) {
		run->srq = qp->transport->srq;
		run->pd = qp->attr.pd;
		return true;
	}
	run->srq = srq_find(qp->engine, run->packet->xrc_srqn);
	if (!run->srq || !run->srq->cq || run->srq->xrcd != qp->attr.xrcd)
		return false;
	run->pd = run->srq->pd;
	return true;
}

static bool fits_message(const struct execution *run)
{
	const struct responder *responder = run->responder;
	const struct packet *packet = run->packet;
	uint32_t most = packet->traits & PKT_PAYLOAD ? qp_mtu(run->qp) : 0;

	if (packet->traits & PKT_LAST ? packet->payload_length > most :
					packet->payload_length != most)
		return false;
	if (packet->traits & PKT_FIRST)
		return !responder->message;
	return packet->traits & responder->message && packet->xrc_srqn == responder->xrc_srqn;
}

static enum verdict check_target(const struct execution *run, enum access access, uint32_t length)
{
	const struct sge range = { run->packet->address, length, run->packet->rkey };

	if (!(run->qp->attr.access & access) || length > MAX_MESSAGE_BYTES)
		return INVALID_REQUEST;
	if (length && !memory_check(&(struct accessor){ run->qp, run->pd, access }, &range))
		return ACCESS_DENIED;
	return ACCEPTED;
}

static void complete_receive(const struct execution *run)
{
	receive_complete(run->qp, run->packet, run->responder->received,
			 run->qp->attr.path.pkey_index);
}

static enum verdict execute_send(struct execution *run)
{
	struct responder *responder = run->responder;
	const struct packet *packet = run->packet;

	if (!(packet->traits & PKT_FIRST) && !responder->holds_wr)
		return INVALID_REQUEST;
	if (!receive_take(run->qp, run->srq))
		return NOT_READY;

	run->status = receive_store(run->qp, responder->received, packet->payload,
				    packet->payload_length);
	if (run->status == WC_PAGE_ABSENT && stall_receive(run->qp, packet, responder->received))
		return STALLED;
	if (!run->status && packet->traits & PKT_IETH)
		run->status = key_invalidate_for_peer(run->qp, run->pd, packet->immediate);
	if (run->status)
		return RECEIVE_FAILED;

	responder->received += packet->payload_length;
	if (packet->traits & PKT_LAST)
		complete_receive(run);
	return ACCEPTED;
}

/* Only a message's first packet tells its length. */
static enum verdict target_failed(const struct execution *run, enum wr_opcode opcode,
				  const struct sge *rest)
{
	uint32_t done = run->responder->received;
	const struct page_fault fault = {
		.opcode = opcode,
		.committed = done,
		.packet_length = run->packet->payload_length,
		.target = { rest->address - done, done ? 0 : rest->length, rest->key },
	};

	if (run->status == WC_PAGE_ABSENT && stall_responder(run->qp, &fault, run->packet->psn))
		return STALLED;
	return ACCESS_DENIED;
}

static enum verdict execute_write(struct execution *run)
{
	const struct accessor who = { run->qp, run->pd, ACCESS_REMOTE_WRITE };
	struct responder *responder = run->responder;
	const struct packet *packet = run->packet;
	struct sge *target = &responder->target;
	uint32_t length = packet->payload_length;

	if (packet->traits & PKT_FIRST) {
		enum verdict verdict = check_target(run, who.access, packet->dma_length);

		if (verdict)
			return verdict;
		*target = (struct sge){ packet->address, packet->dma_length, packet->rkey };
	}
	if (packet->traits & PKT_LAST ? length != target->length : length >= target->length)
		return INVALID_REQUEST;
	if (packet->traits & PKT_IMMDT && !receive_take(run->qp, run->srq))
		return NOT_READY;
	run->status = memory_write(&who, &(struct sge){ target->address, length, target->key },
				   packet->payload);
	if (run->status)
		return target_failed(run, WR_WRITE, target);

	target->address += length;
	target->length -= length;
	responder->received += length;
	qp_count_by(run->qp, rx_write_requests, !!(packet->traits & PKT_FIRST));
	if (packet->traits & PKT_IMMDT)
		complete_receive(run);
	return ACCEPTED;
}

static enum verdict execute_read(struct execution *run)
{
	enum verdict verdict = check_target(run, ACCESS_REMOTE_READ, run->packet->dma_length);

	if (!verdict)
		qp_count(run->qp, rx_read_requests);
	return verdict;
}

/* False if a comparison fails, so that memory stays as it is. */
static bool apply_atomic(const struct packet *packet, uint64_t *value)
{
	uint64_t operand = packet->swap_add, boundaries = packet->compare, old = *value;

	switch (packet->operation) {
	case BTH_FETCH_ADD:
		*value = old + operand;
		return true;
	case BTH_MASKED_FETCH_ADD:
		*value = ((old & ~boundaries) + (operand & ~boundaries)) ^ ((old ^ operand) & boundaries);
		return true;
	case BTH_MASKED_COMPARE_SWAP:
		*value = (old & ~packet->swap_mask) | (operand & packet->swap_mask);
		return !((old ^ packet->compare) & packet->compare_mask);
	default:
		*value = operand;
		return old == packet->compare;
	}
}

/* Atomic among the card's own operations only, which is all that the cards advertise. */
static enum verdict execute_atomic(struct execution *run, uint64_t *original)
{
	const struct accessor who = { run->qp, run->pd, ACCESS_ATOMIC };
	const struct packet *packet = run->packet;
	bool masked = packet->traits & PKT_MASKS;
	uint32_t bytes = masked ? packet->operand_bytes : ATOMIC_BYTES;
	const struct sge range = { packet->address, bytes, packet->rkey };
	enum verdict verdict = check_target(run, who.access, bytes);
	uint64_t value = 0;

	if (!is_operand_size(bytes, masked) || packet->address % bytes ||
	    (masked && !(run->qp->attr.access & ACCESS_MASKED_ATOMIC)))
		return INVALID_REQUEST;
	if (verdict)
		return verdict;
	run->status = memory_read(&who, &range, &value);
	if (run->status)
		return target_failed(run, WR_FETCH_ADD, &range);
	/* Memory is little-endian, as packet.c demands of the host. */
	*original = value;
	if (apply_atomic(packet, &value) && memory_write(&who, &range, &value))
		return ACCESS_DENIED;
	qp_count(run->qp, rx_atomic_requests);
	return ACCEPTED;
}

static void advance(const struct execution *run)
{
	struct responder *responder = run->responder;
	const struct packet *packet = run->packet;
	uint32_t psns = packet->traits & PKT_READ ? qp_packets_for(run->qp, packet->dma_length) : 1;

	responder->expected_psn = (packet->psn + psns) & PSN_MASK;
	responder->xrc_srqn = packet->xrc_srqn;
	responder->message = packet->traits & (PKT_SEND | PKT_WRITE);
	if (packet->traits & PKT_LAST) {
		responder->message = 0;
		responder->msn = (responder->msn + 1) & MSN_MASK;
	}
}

static enum verdict execute(struct execution *run)
{
	const struct packet *packet = run->packet;
	uint64_t original = 0;
	enum verdict verdict;

	if (!find_resources(run) || !fits_message(run))
		return INVALID_REQUEST;
	if (packet->traits & PKT_FIRST)
		run->responder->received = 0;

	if (packet->traits & PKT_SEND)
		verdict = execute_send(run);
	else if (packet->traits & PKT_WRITE)
		verdict = execute_write(run);
	else if (!answer_has_room(run->qp))
		verdict = INVALID_REQUEST;
	else if (packet->traits & PKT_READ)
		verdict = execute_read(run);
	else
		verdict = execute_atomic(run, &original);
	if (verdict)
		return verdict;

	advance(run);
	if (packet->traits & PKT_READ)
		answer_read(run->qp, packet, run->pd);
	else if (packet->traits & PKT_ATOMIC)
		answer_atomic(run->qp, packet->psn, original);
	else if (qp_is_reliable(run->qp) && (packet->ack_request || run->responder->ack_due))
		answer_acknowledge(run->qp, ACK_WITHOUT_CREDITS, packet->psn);
	return ACCEPTED;
}

/* Nothing is done twice but a read; the rest is only answered again. */
static void repeat(struct execution *run)
{
	const struct responder *responder = run->responder;
	const struct packet *packet = run->packet;

	qp_count(run->qp, duplicate_request);
	if (packet->traits & PKT_READ) {
		uint32_t end = packet->psn + qp_packets_for(run->qp, packet->dma_length);

		if (psn_diff(end, responder->expected_psn) <= 0 && find_resources(run) &&
		    run->qp->attr.access & ACCESS_REMOTE_READ)
			answer_read(run->qp, packet, run->pd);
	} else if (packet->traits & PKT_ATOMIC) {
		answer_atomic_again(run->qp, packet->psn);
	} else if (packet->ack_request && !responder->ack_due) {
		answer_acknowledge(run->qp, ACK_WITHOUT_CREDITS, responder->expected_psn - 1);
	}
}

static uint8_t nak_for_receive(enum wc_status status)
{
	if (status == WC_LOCAL_LENGTH_ERROR)
		return NAK_INVALID_REQUEST;
	return status == WC_WINDOW_BIND_ERROR ? NAK_REMOTE_ACCESS : NAK_REMOTE_OPERATION;
}

static void execute_reliably(struct execution *run)
{
	uint32_t psn = run->packet->psn;
	struct qp *qp = run->qp;

	switch (execute(run)) {
	case ACCEPTED:
		break;
	case NOT_READY:
		qp_count(qp, out_of_buffer);
		answer_not_ready(qp, psn);
		break;
	case STALLED:
		answer_not_ready(qp, psn);
		break;
	case INVALID_REQUEST:
		answer_refuse(qp, NAK_INVALID_REQUEST, psn, EVENT_INVALID_REQUEST);
		break;
	case ACCESS_DENIED:
		answer_refuse(qp, NAK_REMOTE_ACCESS, psn, EVENT_ACCESS_ERROR);
		break;
	case RECEIVE_FAILED:
		receive_fail(qp, run->status);
		answer_refuse(qp, nak_for_receive(run->status), psn, NO_EVENT);
		break;
	}
}

static void receive_reliably(struct execution *run)
{
	struct responder *responder = run->responder;
	int32_t ahead = psn_diff(run->packet->psn, responder->expected_psn);

	if (responder->stall_token && psn_diff(run->packet->psn, responder->stall_psn) >= 0) {
		if (run->packet->psn == (responder->stall_psn & PSN_MASK))
			answer_not_ready(run->qp, responder->stall_psn);
	} else if (ahead < 0) {
		repeat(run);
	} else if (!ahead) {
		responder->nak_outstanding = false;
		execute_reliably(run);
	} else if (!responder->nak_outstanding) {
		qp_count(run->qp, out_of_sequence);
		responder->nak_outstanding = true;
		answer_acknowledge(run->qp, NAK_SEQUENCE, responder->expected_psn);
	}
}

/* A damaged or refused message is dropped, and its receive WQE serves the next. */
static void receive_unreliably(struct execution *run)
{
	struct responder *responder = run->responder;
	bool in_sequence = run->packet->psn == responder->expected_psn;
	enum verdict verdict;

	qp_count_by(run->qp, out_of_sequence, !in_sequence);
	if (!in_sequence || run->packet->traits & PKT_FIRST)
		responder->message = 0;

	verdict = responder->stall_token ? STALLED : execute(run);
	if (verdict == ACCEPTED)
		return;
	responder->message = 0;
	responder->expected_psn = (run->packet->psn + 1) & PSN_MASK;
	qp_count_by(run->qp, out_of_buffer, verdict == NOT_READY);
	if (verdict == RECEIVE_FAILED) {
		receive_fail(run->qp, run->status);
		qp_doom(run->qp, NO_EVENT);
	}
}

void responder_receive(struct qp *qp, const struct packet *packet)
{
	struct execution run = { qp, &qp->transport->responder, packet };

	if (qp->state == QP_RTR && !run.responder->established) {
		run.responder->established = true;
		qp->engine->ops->qp_event(qp, EVENT_ESTABLISHED);
	}
	if (qp_is_reliable(qp))
		receive_reliably(&run);
	else
		receive_unreliably(&run);
}

void responder_reset(struct qp *qp)
{
	struct responder *responder = &qp->transport->responder;

	receive_release(qp);
	g_free(responder->wr);
	g_clear_pointer(&responder->answers, g_array_unref);
	g_clear_pointer(&responder->atomics, g_array_unref);
}
