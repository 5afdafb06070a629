/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the engine's own files share.  A QP has two halves:
 *
 *   requester.c    send queue -> request packets
 *   acknowledge.c  responses, or their absence -> completions and retries
 *
 *   responder.c    request packets -> memory, through receive.c for sends
 *   answer.c       acknowledgments, read data and atomic results -> packets
 *
 * Datagrams take the short way through datagram.c.  Packets are only ever sent
 * in a QP's turn (schedule.c), and network.c hides what lies below the BTH: InfiniBand
 * or RoCE.  Plain Ethernet frames need no transport, and pass through frame.c.
 * Either half can wait for a page while the other goes on: see stall.c.
 * DC uses both as they are, and dc.c makes its connections.
 */
#ifndef CXEMU_ENGINE_TRANSPORT_H
#define CXEMU_ENGINE_TRANSPORT_H

#include "lib/bits.h"
#include "memory.h"

#define ATOMIC_BYTES		8
#define MAX_MESSAGE_BYTES	(1U << 31)

/* More than any ring holds: a guest that keeps posting cannot keep us here. */
#define MAX_FLUSH_BURST 65536

/* The AETH syndrome: a kind, and five bits whose meaning depends on it. */
#define AETH_KIND_MASK		0x60
#define AETH_VALUE_MASK		0x1f
#define AETH_ACK		0x00
#define AETH_RNR_NAK		0x20
#define AETH_NAK		0x60
#define ACK_WITHOUT_CREDITS	(AETH_ACK | 0x1f)
#define NAK_SEQUENCE		(AETH_NAK | 0)
#define NAK_INVALID_REQUEST	(AETH_NAK | 1)
#define NAK_REMOTE_ACCESS	(AETH_NAK | 2)
#define NAK_REMOTE_OPERATION	(AETH_NAK | 3)

/* A send WQE from its fetching to its completion. */
struct request {
	GList link;
	bool started;
	uint64_t first_psn;
	uint32_t packets;		/* for a read, those of its response */
	uint32_t length;
	struct send_wr wr;
};

/* The requester's PSNs run on without wrapping; packets carry their low 24 bits. */
struct requester {
	GQueue requests;		/* oldest first; only the last may be unstarted */
	GList *cursor;			/* the one to send from; NULL when all are sent */
	bool rung;			/* the ring may hold more */
	uint64_t unacked_psn;
	uint64_t send_psn;		/* goes back to unacked_psn for a retry */
	uint64_t fresh_psn;		/* the first that was never sent */
	uint32_t reads_out;
	unsigned int retries;		/* since the last progress */
	unsigned int rnr_retries;
	bool recovering;		/* has gone back, and seen no progress since */
	bool rnr_waiting;
	struct request *stalled;	/* waits for a page, and nothing is sent meanwhile */
	uint32_t stall_token;
	struct engine_timer timer;
};

struct responder {
	uint32_t expected_psn;
	uint32_t msn;
	bool established;
	bool nak_outstanding;		/* silent until the expected PSN comes */

	unsigned int message;		/* PKT_SEND or PKT_WRITE while one is arriving */
	uint64_t received;		/* its bytes so far */
	struct sge target;		/* what is left of a write */
	uint32_t xrc_srqn;

	struct recv_wr *wr;		/* kept for reuse */
	bool holds_wr;
	struct srq *srq;		/* where the held one came from */

	GArray *answers;		/* reads and atomics still to answer */
	GArray *atomics;		/* the latest results, for duplicates */
	bool ack_due;			/* once those are answered */
	uint8_t ack_syndrome;
	uint32_t ack_psn;

	uint32_t stall_token;		/* not 0 while it waits for a page */
	uint32_t stall_psn;		/* of the packet that needs it */
	bool stalled_in_receive;	/* the held WQE names the page */
};

struct dc_target {
	GHashTable *responders;		/* by initiator */
	enum dct_state state;
	struct engine_timer drain_timer;
	unsigned int drain_polls;
};

struct transport {
	struct qp *qp;
	GList turn;			/* in the run queue while its data is set */
	struct requester requester;
	struct responder responder;
	struct dc_connection connection;
	struct dc_target target;

	/* Takes no more packets, and enters the error state in its next turn. */
	bool doomed;
	enum engine_event doom_event;	/* or NO_EVENT, when a completion tells the cause */
	bool draining;

	struct engine_timer flush_timer;
	unsigned int flush_polls;

	/* What it holds while out of Reset. */
	struct cq *send_cq, *recv_cq;
	struct srq *srq;
	struct qp **special;
};

#define NO_EVENT EVENT_COMPLETION

/* Positive if @a comes after @b. */
static inline int32_t psn_diff(uint32_t a, uint32_t b)
{
	return (int32_t)((a - b) << 8) >> 8;
}

/* The QP that software knows. */
static inline struct qp *qp_visible(struct qp *qp)
{
	return qp->target ?: qp;
}

static inline bool qp_is_dc(const struct qp *qp)
{
	return qp->attr.type == QP_DCI || qp->attr.type == QP_DCT;
}

static inline bool qp_is_reliable(const struct qp *qp)
{
	return qp->attr.type == QP_RC || qp->attr.type == QP_XRC || qp_is_dc(qp);
}

static inline bool qp_is_datagram(const struct qp *qp)
{
	return !qp_is_reliable(qp) && qp->attr.type != QP_UC;
}

static inline bool qp_is_receiving(const struct qp *qp)
{
	return qp->state >= QP_RTR && qp->state != QP_ERROR && !qp->transport->doomed;
}

static inline uint32_t qp_mtu(const struct qp *qp)
{
	return CLAMP(qp->attr.mtu, 256, PACKET_MAX_PAYLOAD);
}

/* Even an empty message takes one. */
static inline uint32_t qp_packets_for(const struct qp *qp, uint32_t length)
{
	return length ? (length - 1) / qp_mtu(qp) + 1 : 1;
}

static inline bool wr_is_atomic(const struct send_wr *wr)
{
	return wr->opcode >= WR_COMPARE_SWAP && wr->opcode <= WR_MASKED_FETCH_ADD;
}

static inline bool is_operand_size(uint64_t bytes, bool masked)
{
	return bytes == ATOMIC_BYTES || (masked && bytes == ATOMIC_BYTES / 2);
}

/* Whether the peer answers with data, so that no mere acknowledgment completes it. */
static inline bool wr_fetches(const struct send_wr *wr)
{
	return wr->opcode == WR_READ || wr_is_atomic(wr);
}

/* schedule.c */
void schedule_turn(struct qp *qp);
void schedule_cancel(struct qp *qp);

/* qp.c */
/* Sends at most @budget packets, and returns how much of it that used. */
unsigned int qp_take_turn(struct qp *qp, unsigned int budget);
void qp_doom(struct qp *qp, enum engine_event event);
void qp_check_drained(struct qp *qp);
/* NULL if its path names no port of the card. */
struct engine_port *qp_port(const struct qp *qp);
void qp_add_to_counter(struct qp *qp, size_t offset, uint64_t amount);
#define qp_count_by(qp, counter, amount) \
	qp_add_to_counter(qp, offsetof(struct transport_counters, counter), amount)
#define qp_count(qp, counter) qp_count_by(qp, counter, 1)

/* cq.c and srq.c */
void cq_complete(struct cq *cq, const struct completion *completion);
bool srq_take(struct srq *srq, struct recv_wr *wr);

/* key.c */
enum wc_status key_invalidate_for_peer(struct qp *qp, uint32_t pd, uint32_t key);

/* requester.c */
unsigned int requester_run(struct qp *qp, unsigned int budget);
struct request *requester_oldest(const struct qp *qp);
void requester_complete_oldest(struct qp *qp, enum wc_status status);
/* Completes the oldest in error, and takes the QP to the state that follows. */
void requester_fail(struct qp *qp, enum wc_status status);
void requester_flush(struct qp *qp);
void requester_reset(struct qp *qp);

/* acknowledge.c */
void acknowledge_restart_timer(struct qp *qp);
void acknowledge_receive(struct qp *qp, const struct packet *packet);

/* stall.c.  Each is false if the card cannot wait for the page, so that the work must fail. */
bool stall_requester(struct qp *qp, struct request *request, uint32_t offset);
bool stall_responder(struct qp *qp, const struct page_fault *fault, uint32_t psn);
bool stall_receive(struct qp *qp, const struct packet *packet, uint32_t offset);

/* responder.c */
void responder_receive(struct qp *qp, const struct packet *packet);
void responder_reset(struct qp *qp);

/* answer.c */
void answer_acknowledge(struct qp *qp, uint8_t syndrome, uint32_t psn);
void answer_not_ready(struct qp *qp, uint32_t psn);
/* Sends a NAK once earlier requests are answered, and dooms the QP. */
void answer_refuse(struct qp *qp, uint8_t syndrome, uint32_t psn, enum engine_event event);
bool answer_has_room(const struct qp *qp);
void answer_read(struct qp *qp, const struct packet *request, uint32_t pd);
void answer_atomic(struct qp *qp, uint32_t psn, uint64_t original);
void answer_atomic_again(struct qp *qp, uint32_t psn);
bool answer_is_due(const struct qp *qp);
unsigned int answer_run(struct qp *qp, unsigned int budget);

/* receive.c */
/* Makes the QP hold a receive WQE, from @srq unless that is NULL.  False if there is none. */
bool receive_take(struct qp *qp, struct srq *srq);
enum wc_status receive_store(struct qp *qp, uint64_t offset, const void *bytes, uint32_t length);
void receive_complete(struct qp *qp, const struct packet *last, uint32_t length,
		      uint16_t pkey_index);
void receive_complete_frame(struct qp *qp, uint32_t length, const void *details);
void receive_fail(struct qp *qp, enum wc_status status);
/* Lets go of the held WQE, if any, with no completion. */
void receive_release(struct qp *qp);
bool receive_has_own_ring(const struct qp *qp);
void receive_flush(struct qp *qp);

/* dc.c.  The first two are for a DCI's request that is about to start. */
bool dc_may_start(const struct request *request);
void dc_start(struct qp *qp, const struct request *request);
void dc_receive(struct qp *dct, const struct packet *request);
/* These do nothing to any QP but a DCT. */
void dc_thaw(struct qp *qp);
void dc_resume(struct qp *qp, uint32_t token, bool failed);
void dc_reset(struct qp *qp);

/* datagram.c */
enum wc_status datagram_send(struct qp *qp, const struct request *request);
void datagram_receive(struct qp *qp, const struct packet *packet, uint16_t pkey_index);

/* frame.c */
enum wc_status frame_send(struct qp *qp, const struct request *request);
void frame_receive(struct engine_port *port, const struct frame *frame);

/* mcast.c */
/* Spares @sender, the number of a local QP or else QPN_MULTICAST, if it blocks loopback. */
void mcast_deliver(struct engine *engine, const uint8_t *mgid, uint32_t sender,
		   void (*visit)(struct qp *qp, void *data), void *data);

#endif
