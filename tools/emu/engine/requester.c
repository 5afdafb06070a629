// SPDX-License-Identifier: GPL-2.0
/* The send queue: fetching work, starting it in order, and cutting it into packets. */
#include "network.h"

/* Packets that may be unacknowledged, and how often one of them asks. */
#define SEND_WINDOW	96
#define ACK_INTERVAL	16

#define LOCAL_OPCODES	(BIT(WR_NOP) | BIT(WR_LOCAL) | BIT(WR_LOCAL_INV))
#define MASKED_OPCODES	(BIT(WR_MASKED_COMPARE_SWAP) | BIT(WR_MASKED_FETCH_ADD))
#define UD_OPCODES	(LOCAL_OPCODES | BIT(WR_SEND) | BIT(WR_SEND_IMM))
#define UC_OPCODES	(UD_OPCODES | BIT(WR_WRITE) | BIT(WR_WRITE_IMM))
#define RC_OPCODES	(UC_OPCODES | BIT(WR_SEND_INV) | BIT(WR_READ) | BIT(WR_COMPARE_SWAP) | \
			 BIT(WR_FETCH_ADD) | MASKED_OPCODES)

static const unsigned int opcodes_of_type[] = {
	[QP_RC]		= RC_OPCODES,
	[QP_XRC]	= RC_OPCODES,
	[QP_DCI]	= RC_OPCODES,
	[QP_UC]		= UC_OPCODES,
	[QP_UD]		= UD_OPCODES | BIT(WR_RAW),
	[QP_ETHERNET]	= LOCAL_OPCODES | BIT(WR_SEND),
	[QP_SMI]	= UD_OPCODES | BIT(WR_RAW),
	[QP_GSI]	= UD_OPCODES | BIT(WR_RAW),
};

/* By whether the packet is its message's first, then by whether it is the last. */
static const enum bth_operation operations[][2][2] = {
#define SEGMENTED(kind, suffix) { \
	{ BTH_##kind##_MIDDLE, BTH_##kind##_LAST##suffix }, \
	{ BTH_##kind##_FIRST, BTH_##kind##_ONLY##suffix } }
	[WR_SEND]	= SEGMENTED(SEND, /* plain */),
	[WR_SEND_IMM]	= SEGMENTED(SEND, _IMM),
	[WR_SEND_INV]	= SEGMENTED(SEND, _INV),
	[WR_WRITE]	= SEGMENTED(WRITE, /* plain */),
	[WR_WRITE_IMM]	= SEGMENTED(WRITE, _IMM),
#undef SEGMENTED
};

static const enum bth_operation fetching_operations[] = {
	[WR_READ]			= BTH_READ_REQUEST,
	[WR_COMPARE_SWAP]		= BTH_COMPARE_SWAP,
	[WR_FETCH_ADD]			= BTH_FETCH_ADD,
	[WR_MASKED_COMPARE_SWAP]	= BTH_MASKED_COMPARE_SWAP,
	[WR_MASKED_FETCH_ADD]		= BTH_MASKED_FETCH_ADD,
};

/* Completed requests of all QPs, for reuse. */
static GQueue spare_requests;

static bool is_local(const struct send_wr *wr)
{
	return LOCAL_OPCODES & BIT(wr->opcode);
}

static uint32_t longest_message(const struct qp *qp, const struct send_wr *wr)
{
	if (wr->opcode == WR_RAW)
		return PACKET_MAX_PAYLOAD;
	if (qp->attr.type == QP_ETHERNET)
		return WR_MAX_FRAME;
	if (qp_is_datagram(qp))
		return qp_mtu(qp);
	return qp->attr.max_message ?: MAX_MESSAGE_BYTES;
}

static enum wc_status check_request(const struct qp *qp, struct request *request)
{
	const struct send_wr *wr = &request->wr;
	uint64_t length = wr->inline_length + sges_length(wr->sges, wr->sge_count);

	if (!(opcodes_of_type[qp->attr.type] & BIT(wr->opcode)))
		return WC_LOCAL_QP_OPERATION_ERROR;
	if (is_local(wr))
		return WC_SUCCESS;
	if (wr_fetches(wr) && wr->inline_length)
		return WC_LOCAL_QP_OPERATION_ERROR;
	if (length > longest_message(qp, wr) ||
	    (wr_is_atomic(wr) && !is_operand_size(length, MASKED_OPCODES & BIT(wr->opcode))))
		return WC_LOCAL_LENGTH_ERROR;
	request->length = length;
	return WC_SUCCESS;
}

/* Appends the ring's next WQE to the QP's requests. */
static struct request *fetch(struct qp *qp)
{
	struct requester *requester = &qp->transport->requester;
	struct request *request;
	GList *spare;

	if (!requester->rung)
		return NULL;
	spare = g_queue_pop_head_link(&spare_requests);
	request = spare ? spare->data : g_new(struct request, 1);
	memset(request, 0, offsetof(struct request, wr.inline_data));
	request->link.data = request;
	request->wr.index = qp->sq_index;

	if (!qp->engine->ops->fetch_send(qp, &request->wr)) {
		requester->rung = false;
		g_queue_push_head_link(&spare_requests, &request->link);
		return NULL;
	}
	qp->sq_index += MAX(request->wr.slots, 1);
	if (!request->wr.status)
		request->wr.status = check_request(qp, request);
	g_queue_push_tail_link(&requester->requests, &request->link);
	requester->cursor = &request->link;
	return request;
}

struct request *requester_oldest(const struct qp *qp)
{
	return g_queue_peek_head(&qp->transport->requester.requests);
}

static void retire_oldest(struct requester *requester)
{
	GList *link = requester->requests.head;
	struct request *request = link->data;

	if (requester->cursor == link)
		requester->cursor = link->next;
	if (requester->stalled == request)
		requester->stalled = NULL;
	if (request->started && wr_fetches(&request->wr))
		requester->reads_out--;
	g_queue_unlink(&requester->requests, link);
	g_queue_push_head_link(&spare_requests, link);
}

void requester_complete_oldest(struct qp *qp, enum wc_status status)
{
	const struct request *request = requester_oldest(qp);
	const struct completion completion = {
		.qp = qp,
		.is_send = true,
		.status = status,
		.index = request->wr.index,
		.tag = request->wr.tag,
		.opcode = request->wr.opcode,
		.byte_count = request->length,
	};

	if (status || request->wr.signaled)
		cq_complete(qp->transport->send_cq, &completion);
	retire_oldest(&qp->transport->requester);
	if (!status)
		qp_check_drained(qp);
}

void requester_fail(struct qp *qp, enum wc_status status)
{
	requester_complete_oldest(qp, status);
	qp_set_state(qp, qp_is_reliable(qp) ? QP_ERROR : QP_SQE);
}

void requester_flush(struct qp *qp)
{
	engine_timer_stop(&qp->transport->requester.timer);
	for (unsigned int i = 0; i < MAX_FLUSH_BURST && (requester_oldest(qp) || fetch(qp)); i++)
		requester_complete_oldest(qp, WC_FLUSHED);
}

void requester_reset(struct qp *qp)
{
	engine_timer_stop(&qp->transport->requester.timer);
	while (requester_oldest(qp))
		retire_oldest(&qp->transport->requester);
}

static bool may_start(const struct qp *qp, const struct request *request)
{
	const struct requester *requester = &qp->transport->requester;
	const struct send_wr *wr = &request->wr;

	if (qp->state != QP_RTS)
		return false;
	/* Local work changes keys, which a retry of earlier work might still need. */
	if (is_local(wr) || wr->strong_fence)
		return request == requester_oldest(qp);
	if ((wr->fence && requester->reads_out) || (qp_is_dc(qp) && !dc_may_start(request)))
		return false;
	return !wr_fetches(wr) || requester->reads_out < MAX(qp->attr.max_reads_out, 1);
}

/* A message with a bad key must not begin.  Those of a read are met when its data comes. */
static enum wc_status check_keys(struct qp *qp, const struct send_wr *wr)
{
	for (const struct sge *sge = wr->sges; sge < wr->sges + wr->sge_count; sge++)
		if (sge->length && !key_allows(qp, sge, ACCESS_LOCAL_READ))
			return WC_LOCAL_PROTECTION_ERROR;
	return WC_SUCCESS;
}

static void start(struct qp *qp, struct request *request)
{
	struct requester *requester = &qp->transport->requester;
	struct send_wr *wr = &request->wr;

	request->started = true;
	request->first_psn = requester->send_psn;
	request->packets = qp_is_datagram(qp) ? 1 : qp_packets_for(qp, request->length);
	if (qp_is_dc(qp))
		dc_start(qp, request);
	if (wr_fetches(wr))
		requester->reads_out++;
	else if (!is_local(wr))
		wr->status = check_keys(qp, wr);
}

static enum wc_status run_local(struct qp *qp, const struct send_wr *wr)
{
	if (wr->opcode == WR_LOCAL)
		return qp->engine->ops->run_local(qp, wr);
	return wr->opcode == WR_LOCAL_INV ? key_invalidate(qp, wr->immediate) : WC_SUCCESS;
}

/* Sends packet number @index of a connected QP's request.  A read asks for all from there on. */
static enum wc_status send_packet(struct qp *qp, const struct request *request, uint32_t index)
{
	const struct send_wr *wr = &request->wr;
	uint32_t offset = index * qp_mtu(qp);
	bool last = wr_fetches(wr) || index == request->packets - 1;
	struct packet packet = {
		.psn = request->first_psn + index,
		.ack_request = qp_is_reliable(qp) && (last || (index + 1) % ACK_INTERVAL == 0),
		.dest_qpn = wr->dest_qpn,
		.dc_key = wr->dc_key,
		.source_qpn = qp->qpn,
		.xrc_srqn = wr->xrc_srqn,
		.address = wr->remote_address + offset,
		.rkey = wr->rkey,
		.dma_length = request->length - offset,
		.swap_add = wr->swap_add,
		.compare = wr->opcode == WR_FETCH_ADD ? 0 : wr->compare,
		.swap_mask = wr->swap_mask,
		.compare_mask = wr->compare_mask,
		.operand_bytes = request->length,
		.immediate = wr->immediate,
	};

	if (wr_fetches(wr)) {
		packet.operation = fetching_operations[wr->opcode];
	} else {
		packet.operation = operations[wr->opcode][index == 0][last];
		packet.solicited = last && wr->solicited && wr->opcode != WR_WRITE;
		packet.payload_length = MIN(request->length - offset, qp_mtu(qp));
	}
	return network_send_from(qp, qp_is_dc(qp) ? &wr->path : &qp->attr.path, &packet, wr, offset);
}

static void transmit_next(struct qp *qp, struct request *request)
{
	struct requester *requester = &qp->transport->requester;
	uint64_t end = request->first_psn + request->packets;
	uint32_t index = requester->send_psn - request->first_psn;
	struct send_wr *wr = &request->wr;

	if (qp->attr.type == QP_ETHERNET)
		wr->status = frame_send(qp, request);
	else if (qp_is_datagram(qp))
		wr->status = datagram_send(qp, request);
	else
		wr->status = send_packet(qp, request, index);
	if (wr->status == WC_PAGE_ABSENT) {
		wr->status = stall_requester(qp, request, index * qp_mtu(qp)) ?
			     WC_SUCCESS : WC_LOCAL_PROTECTION_ERROR;
		return;
	}
	if (wr->status)
		return;

	requester->send_psn = wr_fetches(wr) ? end : requester->send_psn + 1;
	requester->fresh_psn = MAX(requester->fresh_psn, requester->send_psn);
	if (requester->send_psn == end)
		requester->cursor = request->link.next;

	if (qp_is_reliable(qp))
		acknowledge_restart_timer(qp);
	else if (requester->send_psn == end)
		requester_complete_oldest(qp, WC_SUCCESS);
}

static bool window_is_open(const struct qp *qp)
{
	const struct requester *requester = &qp->transport->requester;

	return !qp_is_reliable(qp) || (!requester->rnr_waiting &&
				       requester->send_psn - requester->unacked_psn < SEND_WINDOW);
}

/* Does one packet's worth of work; false if there is none to do now. */
static bool step(struct qp *qp)
{
	struct requester *requester = &qp->transport->requester;
	struct request *request;

	if (qp->transport->doomed || requester->stalled || !window_is_open(qp))
		return false;
	if (requester->cursor)
		request = requester->cursor->data;
	else
		request = qp->state == QP_RTS ? fetch(qp) : NULL;
	if (!request)
		return false;

	if (request->wr.status) {
		/* Completions come in order, so a failure waits for the work before it. */
		if (request == requester_oldest(qp))
			requester_fail(qp, request->wr.status);
		return false;
	}
	if (!request->started) {
		if (!may_start(qp, request))
			return false;
		start(qp, request);
	}

	if (is_local(&request->wr)) {
		request->wr.status = run_local(qp, &request->wr);
		if (!request->wr.status)
			requester_complete_oldest(qp, WC_SUCCESS);
	} else if (!request->wr.status) {
		transmit_next(qp, request);
	}
	return true;
}

unsigned int requester_run(struct qp *qp, unsigned int budget)
{
	unsigned int used = 0;

	while (used < budget && step(qp))
		used++;
	return used;
}
