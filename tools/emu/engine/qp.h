/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Queue pairs.  A family embeds a zeroed struct qp in its own object and adds
 * it.  To modify it, the family checks the command, writes the attributes that
 * the transition sets, and calls qp_set_state(), also when the state stays.
 */
#ifndef CXEMU_ENGINE_QP_H
#define CXEMU_ENGINE_QP_H

#include "cq.h"

enum qp_type {
	QP_RC,
	QP_UC,
	QP_UD,
	QP_XRC,		/* initiator and target alike */
	QP_DCI,		/* each work request names its DCT */
	QP_DCT,		/* goes from Reset straight to RTR, and stays there */
	QP_SMI,		/* QP0 of the port in its path, whatever its own number */
	QP_GSI,		/* QP1, likewise */
	QP_ETHERNET,	/* whole frames, by ops->send_frame and qp_receive_frame() */
};

enum qp_state {
	QP_RESET,
	QP_INIT,
	QP_RTR,
	QP_RTS,
	QP_SQD,
	QP_SQE,
	QP_ERROR,
};

enum dct_state {
	DCT_ACTIVE,
	DCT_DRAINING,
	DCT_DRAINED,
};

enum migration_state {
	PATH_MIGRATED,
	PATH_REARM,
	PATH_ARMED,
};

/* 64-bit counts of what a QP, or all those of a port, have seen. */
struct transport_counters {
	uint64_t tx_unicast_packets, tx_unicast_bytes;
	uint64_t tx_multicast_packets, tx_multicast_bytes;
	uint64_t rx_unicast_packets, rx_unicast_bytes;
	uint64_t rx_multicast_packets, rx_multicast_bytes;
	uint64_t rx_write_requests, rx_read_requests, rx_atomic_requests;
	uint64_t out_of_buffer, out_of_sequence, duplicate_request;
	uint64_t rnr_nak_retry_err, packet_seq_err, implied_nak_seq_err, local_ack_timeout_err;
	uint64_t req_cqe_error, req_cqe_flush_error;
	uint64_t req_remote_invalid_request, req_remote_access_errors;
	uint64_t req_transport_retries_exceeded, req_rnr_retries_exceeded;
	uint64_t resp_cqe_error, resp_cqe_flush_error;
	uint64_t resp_local_length_error, resp_remote_access_errors;
};

struct qp_attr {
	/* Taken on leaving Reset, and fixed until the QP is back there. */
	enum qp_type type;
	uint32_t pd;
	uint32_t xrcd;
	struct cq *send_cq;		/* NULL: no send queue */
	struct cq *recv_cq;		/* NULL: no receives, but through XRC */
	struct srq *srq;
	bool privileged;		/* may use the reserved L_Key */
	bool fast_register;		/* may call key_fast_register() */

	bool ignores_pkey;
	bool block_multicast_loopback;
	bool block_counter_loopback;	/* likewise for any QP with the same counters */
	uint32_t source_qpn;		/* if not 0, what its datagrams claim to be from */
	uint32_t qkey;
	uint64_t dc_key;		/* what a DCT asks of initiators */
	unsigned int access;		/* ACCESS_REMOTE_* and ACCESS_*ATOMIC */
	uint32_t mtu;			/* bytes: 256 to 4096 */
	uint32_t max_message;		/* bytes; 0 is 2^31 */
	uint32_t dest_qpn;
	uint32_t recv_psn;		/* taken at Init to RTR */
	uint32_t send_psn;		/* taken at RTR to RTS */
	uint32_t max_reads_out;		/* reads and atomics in flight as requester */
	uint32_t max_reads_in;		/* and as responder */
	uint8_t min_rnr_timer;
	uint8_t retry_count;
	uint8_t rnr_retry;		/* 7 is for ever */
	bool notify_drained;		/* raise EVENT_SQ_DRAINED in SQD */
	struct path path;		/* all types: port and pkey_index */
	struct path alternate;
	/* The engine changes this too, and on migration copies alternate to path. */
	enum migration_state migration;
	struct transport_counters *counters;	/* a counter set, or NULL */
};

struct qp {
	uint32_t qpn;
	struct qp_attr attr;
	struct card *function;		/* whose memory it reaches; by default, the engine's card */

	/* The engine's; families read them. */
	struct engine *engine;
	enum qp_state state;
	uint32_t sq_index;		/* next send ring position; 0 after Reset */
	uint32_t rq_index;		/* receives taken from its own ring; 0 after Reset */
	struct transport *transport;
	struct qp *target;		/* set in a DCT's responders, which families never see */
};

/* False if the number is taken.  Removal is allowed in any state, and is silent. */
bool qp_add(struct engine *engine, struct qp *qp);
void qp_remove(struct qp *qp);
struct qp *qp_find(struct engine *engine, uint32_t qpn);

/* Whether software may ask for this; ask before touching the attributes. */
bool qp_transition_allowed(const struct qp *qp, enum qp_state to);
void qp_set_state(struct qp *qp, enum qp_state to);

/* Software's own migration: an armed QP moves to its alternate path. */
void qp_migrate(struct qp *qp);

/* The send doorbell.  Work is done later, from the loop; see engine_flush_doorbells(). */
void qp_doorbell(struct qp *qp);

/*
 * Puts a frame in the next receive of a QP_ETHERNET, and completes that.  False if
 * it is dropped: the QP is not ready, or has no receive.  Ops may call this.
 */
bool qp_receive_frame(struct qp *qp, const void *bytes, uint32_t length, const void *details);

/* Adds an entry of the family's own to the QP's send CQ, or else to its other.  Ops may call this. */
void qp_notify(struct qp *qp, const void *notice);

/* Lets the work that waits for a page try again, or fail.  It may have ended meanwhile. */
void qp_resume(struct qp *qp, uint32_t token, bool failed);

/* Takes no more connections, and raises EVENT_DCT_DRAINED when the last has closed. */
void dct_drain(struct qp *dct);

/* For queries. */
enum dct_state dct_state(const struct qp *dct);
bool qp_is_draining(const struct qp *qp);
uint32_t qp_next_send_psn(const struct qp *qp);
uint32_t qp_next_recv_psn(const struct qp *qp);

#endif
