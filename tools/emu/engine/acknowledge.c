// SPDX-License-Identifier: GPL-2.0
/* What a reliable requester does with responses, and without: section 9.7.6. */
#include "transport.h"

#define RNR_RETRY_FOR_EVER	7
#define ACK_TIMEOUT_UNIT_NS	4096ULL

/*
 * The peer's software runs far slower here than beside a real card, so each
 * wait in a row lasts at least twice the one before, up to a limit.
 */
#define SHORTEST_WAIT_US	1000
#define MAX_WAIT_DOUBLINGS	6

static int64_t patient_wait(int64_t microseconds, unsigned int attempt)
{
	return MAX(microseconds, SHORTEST_WAIT_US << MIN(attempt, MAX_WAIT_DOUBLINGS));
}

/* The encoding of the RNR NAK timer: 0.01, 0.02, 0.03, 0.04, 0.06, 0.08, 0.12 ms... */
static int64_t rnr_delay_us(unsigned int code)
{
	if (code == 1)
		return 10;
	code = code ?: 32;
	return (code % 2 ? 15 : 10) << code / 2;
}

static struct qp *qp_of_timer(struct engine_timer *timer)
{
	return container_of(timer, struct transport, requester.timer)->qp;
}

static void go_back(struct qp *qp)
{
	struct requester *requester = &qp->transport->requester;

	engine_timer_stop(&requester->timer);
	requester->cursor = requester->requests.head;
	requester->send_psn = requester->unacked_psn;
	requester->recovering = true;
	requester->rnr_waiting = false;
	schedule_turn(qp);
}

static void retry(struct qp *qp)
{
	struct requester *requester = &qp->transport->requester;

	if (requester->retries < qp->attr.retry_count) {
		requester->retries++;
	} else if (qp->attr.migration == PATH_ARMED) {
		requester->retries = 0;
		qp_migrate(qp);
	} else {
		qp_count(qp, req_transport_retries_exceeded);
		requester_fail(qp, WC_RETRY_EXCEEDED);
		return;
	}
	go_back(qp);
}

static void timed_out(struct engine_timer *timer)
{
	struct qp *qp = qp_of_timer(timer);

	qp_count(qp, local_ack_timeout_err);
	retry(qp);
}

/*
 * Not every packet asks for an acknowledgment, so the time counts from the latest
 * one sent; the send window bounds how long that can put the timeout off.
 */
void acknowledge_restart_timer(struct qp *qp)
{
	struct requester *requester = &qp->transport->requester;
	unsigned int exponent = qp->attr.path.ack_timeout & 0x1f;
	int64_t timeout = (ACK_TIMEOUT_UNIT_NS << exponent) / 1000;

	if (exponent && !requester->stalled && requester->unacked_psn != requester->send_psn)
		engine_timer_start(&requester->timer, patient_wait(timeout, requester->retries),
				   timed_out);
	else
		engine_timer_stop(&requester->timer);
}

/* The responder has all before @psn, which lies within the oldest request or at its end. */
static void progress_to(struct qp *qp, uint64_t psn)
{
	struct requester *requester = &qp->transport->requester;
	const struct request *oldest = requester_oldest(qp);

	requester->unacked_psn = psn;
	requester->send_psn = MAX(requester->send_psn, psn);
	requester->retries = 0;
	requester->rnr_retries = 0;
	requester->recovering = false;
	requester->rnr_waiting = false;
	if (psn == oldest->first_psn + oldest->packets)
		requester_complete_oldest(qp, WC_SUCCESS);
	acknowledge_restart_timer(qp);
	schedule_turn(qp);
}

/* Any response acknowledges all before it.  False if that passes over data that never came. */
static bool acknowledge_before(struct qp *qp, uint64_t psn)
{
	struct requester *requester = &qp->transport->requester;

	while (requester->unacked_psn < psn) {
		const struct request *oldest = requester_oldest(qp);

		if (wr_fetches(&oldest->wr)) {
			/* What was already on its way tells of the same loss. */
			if (!requester->recovering) {
				qp_count(qp, implied_nak_seq_err);
				retry(qp);
			}
			return false;
		}
		progress_to(qp, MIN(psn, oldest->first_psn + oldest->packets));
	}
	return true;
}

static void rnr_wait_over(struct engine_timer *timer)
{
	go_back(qp_of_timer(timer));
}

static void receive_rnr_nak(struct qp *qp, unsigned int code)
{
	struct requester *requester = &qp->transport->requester;

	qp_count(qp, rnr_nak_retry_err);
	if (qp->attr.rnr_retry != RNR_RETRY_FOR_EVER &&
	    requester->rnr_retries >= qp->attr.rnr_retry) {
		qp_count(qp, req_rnr_retries_exceeded);
		requester_fail(qp, WC_RNR_RETRY_EXCEEDED);
		return;
	}
	requester->retries = 0;
	requester->rnr_waiting = true;
	engine_timer_start(&requester->timer,
			   patient_wait(rnr_delay_us(code), requester->rnr_retries++),
			   rnr_wait_over);
}

static void receive_nak(struct qp *qp, uint8_t syndrome)
{
	switch (syndrome) {
	case NAK_SEQUENCE:
		qp_count(qp, packet_seq_err);
		retry(qp);
		break;
	case NAK_INVALID_REQUEST:
		qp_count(qp, req_remote_invalid_request);
		requester_fail(qp, WC_REMOTE_INVALID_REQUEST);
		break;
	case NAK_REMOTE_ACCESS:
		qp_count(qp, req_remote_access_errors);
		requester_fail(qp, WC_REMOTE_ACCESS_ERROR);
		break;
	case NAK_REMOTE_OPERATION:
		requester_fail(qp, WC_REMOTE_OPERATION_ERROR);
		break;
	default:
		requester_fail(qp, WC_BAD_RESPONSE);
	}
}

/* Stores the read data or atomic result that the oldest request waits for. */
static enum wc_status store_response(struct qp *qp, const struct packet *packet, uint64_t psn)
{
	const struct accessor who = { qp, qp->attr.pd, ACCESS_LOCAL_WRITE };
	const struct request *request = requester_oldest(qp);
	const struct send_wr *wr = &request->wr;
	uint32_t index = psn - request->first_psn;
	uint32_t offset = index * qp_mtu(qp);
	bool last = index == request->packets - 1;

	if (packet->traits & PKT_ATOMIC) {
		uint64_t original = GUINT64_TO_LE(packet->original);

		/* The choice of byte order is for 8 bytes alone. */
		if (qp->engine->atomic_reply_big_endian || request->length != ATOMIC_BYTES)
			original = GUINT64_TO_BE(packet->original << 8 * (-request->length & 7));
		if (!wr_is_atomic(wr))
			return WC_BAD_RESPONSE;
		return memory_scatter(&who, wr->sges, wr->sge_count, 0, &original, request->length);
	}

	if (wr->opcode != WR_READ || last != !!(packet->traits & PKT_LAST))
		return WC_BAD_RESPONSE;
	if (packet->payload_length != MIN(request->length - offset, qp_mtu(qp)))
		return WC_LOCAL_LENGTH_ERROR;
	return memory_scatter(&who, wr->sges, wr->sge_count, offset, packet->payload,
			      packet->payload_length);
}

static void receive_data(struct qp *qp, const struct packet *packet, uint64_t psn)
{
	enum wc_status status = store_response(qp, packet, psn);
	struct request *request = requester_oldest(qp);

	if (!status)
		progress_to(qp, psn + 1);
	else if (status != WC_PAGE_ABSENT)
		requester_fail(qp, status);
	else if (stall_requester(qp, request, (psn - request->first_psn) * qp_mtu(qp)))
		go_back(qp);
	else
		requester_fail(qp, WC_LOCAL_PROTECTION_ERROR);
}

void acknowledge_receive(struct qp *qp, const struct packet *packet)
{
	const struct requester *requester = &qp->transport->requester;
	uint64_t psn = requester->unacked_psn + ((packet->psn - requester->unacked_psn) & PSN_MASK);
	uint8_t kind = packet->syndrome & AETH_KIND_MASK;

	/* A duplicate, or a response to nothing that was sent. */
	if (psn >= requester->fresh_psn)
		return;

	if (packet->operation == BTH_ACK && kind == AETH_ACK) {
		acknowledge_before(qp, psn + 1);
		return;
	}
	if (!acknowledge_before(qp, psn))
		return;

	if (kind == AETH_RNR_NAK)
		receive_rnr_nak(qp, packet->syndrome & AETH_VALUE_MASK);
	else if (kind != AETH_ACK)
		receive_nak(qp, packet->syndrome);
	else
		receive_data(qp, packet, psn);
}
