// SPDX-License-Identifier: GPL-2.0
/*
 * A reliable responder's packets, in the order of the requests: reads and atomics
 * wait in a list, and behind them one acknowledgment stands for all the rest.
 */
#include "network.h"

struct answer {
	bool atomic;
	bool begun;
	uint32_t psn;		/* of its next packet */
	uint32_t msn;
	uint32_t pd;
	struct sge unread;
	uint64_t original;
};

/* By whether the packet is the first, then by whether it is the last. */
static const enum bth_operation read_responses[2][2] = {
	{ BTH_READ_RESPONSE_MIDDLE, BTH_READ_RESPONSE_LAST },
	{ BTH_READ_RESPONSE_FIRST, BTH_READ_RESPONSE_ONLY },
};

static unsigned int count_of(const GArray *answers)
{
	return answers ? answers->len : 0;
}

static struct answer *answer_at(GArray *answers, unsigned int index)
{
	return &g_array_index(answers, struct answer, index);
}

static void append(GArray **answers, const struct answer *answer)
{
	if (!*answers)
		*answers = g_array_new(false, false, sizeof(*answer));
	g_array_append_vals(*answers, answer, 1);
}

static uint32_t depth(const struct qp *qp)
{
	return MAX(qp->attr.max_reads_in, 1);
}

bool answer_has_room(const struct qp *qp)
{
	return count_of(qp->transport->responder.answers) < depth(qp);
}

bool answer_is_due(const struct qp *qp)
{
	return qp->transport->responder.ack_due || count_of(qp->transport->responder.answers);
}

void answer_acknowledge(struct qp *qp, uint8_t syndrome, uint32_t psn)
{
	struct responder *responder = &qp->transport->responder;

	responder->ack_due = true;
	responder->ack_syndrome = syndrome;
	responder->ack_psn = psn;
	schedule_turn(qp);
}

void answer_not_ready(struct qp *qp, uint32_t psn)
{
	qp->transport->responder.nak_outstanding = true;
	answer_acknowledge(qp, AETH_RNR_NAK | (qp->attr.min_rnr_timer & AETH_VALUE_MASK), psn);
}

void answer_refuse(struct qp *qp, uint8_t syndrome, uint32_t psn, enum engine_event event)
{
	qp_count_by(qp, resp_remote_access_errors, syndrome == NAK_REMOTE_ACCESS);
	answer_acknowledge(qp, syndrome, psn);
	qp_doom(qp, event);
}

static bool ends_after(const struct qp *qp, const struct answer *answer, uint32_t psn)
{
	return psn_diff(answer->psn + qp_packets_for(qp, answer->unread.length), psn) > 0;
}

/*
 * A requester that repeats a request will repeat all after it too, so what was
 * due for those is dropped.  What was due for earlier ones, this acknowledges.
 */
static void enqueue(struct qp *qp, const struct answer *answer)
{
	struct responder *responder = &qp->transport->responder;
	GArray *answers = responder->answers;

	while (count_of(answers) &&
	       ends_after(qp, answer_at(answers, answers->len - 1), answer->psn))
		g_array_set_size(answers, answers->len - 1);
	responder->ack_due = false;
	responder->nak_outstanding = false;
	if (answer_has_room(qp))
		append(&responder->answers, answer);
	schedule_turn(qp);
}

void answer_read(struct qp *qp, const struct packet *request, uint32_t pd)
{
	const struct answer answer = {
		.psn = request->psn,
		.msn = qp->transport->responder.msn,
		.pd = pd,
		.unread = { request->address, request->dma_length, request->rkey },
	};

	enqueue(qp, &answer);
}

void answer_atomic(struct qp *qp, uint32_t psn, uint64_t original)
{
	struct responder *responder = &qp->transport->responder;
	const struct answer answer = {
		.atomic = true,
		.psn = psn,
		.msn = responder->msn,
		.original = original,
	};

	if (count_of(responder->atomics) >= depth(qp))
		g_array_remove_index(responder->atomics, 0);
	append(&responder->atomics, &answer);
	enqueue(qp, &answer);
}

void answer_atomic_again(struct qp *qp, uint32_t psn)
{
	GArray *atomics = qp->transport->responder.atomics;

	for (unsigned int i = count_of(atomics); i--;) {
		if (answer_at(atomics, i)->psn == psn) {
			enqueue(qp, answer_at(atomics, i));
			return;
		}
	}
}

static void send_bare(struct qp *qp, struct packet *packet)
{
	struct outgoing outgoing = network_begin(qp, &qp->attr.path, packet);

	network_send(qp, &outgoing);
}

static void send_acknowledgment(struct qp *qp)
{
	struct responder *responder = &qp->transport->responder;
	struct packet packet = {
		.operation = BTH_ACK,
		.psn = responder->ack_psn,
		.syndrome = responder->ack_syndrome,
		.msn = responder->msn,
	};

	responder->ack_due = false;
	send_bare(qp, &packet);
}

/* The key is checked again for each packet: it may have gone since the request. */
static enum wc_status send_read_data(struct qp *qp, struct answer *answer, struct packet *packet)
{
	const struct accessor who = { qp, answer->pd, ACCESS_REMOTE_READ };
	struct sge part = answer->unread;
	struct outgoing outgoing;
	enum wc_status status;

	part.length = MIN(part.length, qp_mtu(qp));
	packet->operation = read_responses[!answer->begun][part.length == answer->unread.length];
	packet->payload_length = part.length;
	outgoing = network_begin(qp, &qp->attr.path, packet);
	status = memory_read(&who, &part, outgoing.payload);
	if (status) {
		network_abandon(&outgoing);
		return status;
	}
	network_send(qp, &outgoing);

	answer->begun = true;
	answer->psn++;
	answer->unread.address += part.length;
	answer->unread.length -= part.length;
	return WC_SUCCESS;
}

/* A peer that is told to wait repeats this read and all after it, so no answer is kept. */
static void interrupt_read(struct qp *qp, const struct answer *answer, enum wc_status status)
{
	const struct page_fault fault = { .opcode = WR_READ, .target = answer->unread };

	if (status == WC_PAGE_ABSENT && stall_responder(qp, &fault, answer->psn))
		answer_not_ready(qp, answer->psn);
	else
		answer_refuse(qp, NAK_REMOTE_ACCESS, answer->psn, EVENT_ACCESS_ERROR);
	g_array_set_size(qp->transport->responder.answers, 0);
}

static void send_answer(struct qp *qp)
{
	GArray *answers = qp->transport->responder.answers;
	struct answer *answer = answer_at(answers, 0);
	struct packet packet = {
		.operation = BTH_ATOMIC_ACK,
		.psn = answer->psn,
		.syndrome = ACK_WITHOUT_CREDITS,
		.msn = answer->msn,
		.original = answer->original,
	};
	enum wc_status status = WC_SUCCESS;

	if (answer->atomic)
		send_bare(qp, &packet);
	else
		status = send_read_data(qp, answer, &packet);

	if (status)
		interrupt_read(qp, answer, status);
	else if (!answer->unread.length)
		g_array_remove_index(answers, 0);
}

unsigned int answer_run(struct qp *qp, unsigned int budget)
{
	unsigned int used;

	for (used = 0; used < budget && answer_is_due(qp); used++) {
		if (count_of(qp->transport->responder.answers))
			send_answer(qp);
		else
			send_acknowledgment(qp);
	}
	return used;
}
