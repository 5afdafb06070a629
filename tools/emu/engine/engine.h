/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The adapter engine: all that a ConnectX does with work once it is parsed.
 * A firmware family owns the formats and the memory of its objects, in which it
 * embeds the engine's; the engine owns the rules, and reaches formats by ops.
 *
 * Ops may be called from within any engine function.  They must not add, remove
 * or change the state of a QP, CQ or SRQ.
 */
#ifndef CXEMU_ENGINE_ENGINE_H
#define CXEMU_ENGINE_ENGINE_H

#include "cq.h"
#include "key.h"
#include "qp.h"
#include "table.h"

#define ENGINE_MAX_PORTS	8
#define ROCE_MAX_GIDS		256
#define ROCE_UDP_PORT		4791

struct accessor;
struct card;
struct copy;
struct ethernet_headers;
struct frame;
struct json_object;
struct port;

/* The values are the EQE types, on which the two families agree. */
enum engine_event {
	EVENT_COMPLETION	= 0x00,		/* of a CQ */
	EVENT_PATH_MIGRATED	= 0x01,
	EVENT_ESTABLISHED	= 0x02,
	EVENT_SQ_DRAINED	= 0x03,
	EVENT_CQ_OVERRUN	= 0x04,		/* of a CQ */
	EVENT_QP_FATAL		= 0x05,
	EVENT_MIGRATION_FAILED	= 0x07,
	EVENT_INVALID_REQUEST	= 0x10,
	EVENT_ACCESS_ERROR	= 0x11,
	EVENT_LAST_WQE		= 0x13,
	EVENT_SRQ_LIMIT		= 0x14,		/* of an SRQ */
	EVENT_DCT_DRAINED	= 0x1c,
	EVENT_KEY_VIOLATION	= 0x1d,		/* for each connection that a DCT refuses */
};

struct engine_ops {
	/*
	 * Parses the send WQE at wr->index; false if software has posted none.
	 * Succeeds once for each WQE, also for those that will only be flushed.
	 */
	bool (*fetch_send)(struct qp *qp, struct send_wr *wr);
	/* Runs a WR_LOCAL.  Its WQE is still in the ring, at wr->index. */
	enum wc_status (*run_local)(struct qp *qp, const struct send_wr *wr);

	/* Parses receive number qp->rq_index; false if software has posted none. */
	bool (*fetch_recv)(struct qp *qp, struct recv_wr *wr);
	/* WQEs posted and not taken: the doorbell record less srq->consumed. */
	uint32_t (*srq_available)(struct srq *srq);
	/* Takes the WQE at the head of the list; called only if there is one. */
	void (*fetch_srq)(struct srq *srq, struct recv_wr *wr);

	/* Writes entry number cq->producer, ownership last. */
	void (*write_cqe)(struct cq *cq, const struct completion *completion);
	/* The consumer index in the doorbell record; 24 bits count. */
	uint32_t (*cq_consumer)(struct cq *cq);

	/*
	 * The run that begins @offset bytes after mkey->start, which is within
	 * bounds: at least one byte, usually to the page's end.  False if there is none.
	 */
	bool (*translate)(struct engine *engine, struct mkey *mkey, uint64_t offset,
			  struct extent *extent);
	/* Makes a copy through an MKEY_TRANSFORMED, by way of memory_copy_translated(). */
	enum wc_status (*transform)(const struct accessor *who, struct mkey *mkey, uint64_t offset,
				    uint32_t length, struct copy *copy);
	/*
	 * Optional.  Tells software, and returns a token for qp_resume(), or 0 if the card
	 * cannot wait for a page in this kind of work.
	 */
	uint32_t (*page_fault)(struct qp *qp, const struct page_fault *fault);

	void (*qp_event)(struct qp *qp, enum engine_event event);
	void (*cq_event)(struct cq *cq, enum engine_event event);
	void (*srq_event)(struct srq *srq, enum engine_event event);

	/* The rest serve Ethernet ports. */

	/* Whether RoCE is on, and a frame of it with this destination MAC is the card's. */
	bool (*admits_roce)(struct engine *engine, struct port *port,
			    const struct ethernet_headers *headers);
	/* Optional.  Whether @qp is allowed what came with this packet's VLAN tag. */
	bool (*takes_packet)(struct qp *qp, const struct packet *packet);
	/* Whether RoCE that the port sends to @mac turns back in the card, for another of its MACs. */
	bool (*loops_back)(struct engine *engine, struct port *port, uint64_t mac);
	/* Takes every frame but admitted RoCE for one of the port's GIDs, or for a group. */
	void (*receive_frame)(struct engine *engine, struct port *port, const struct frame *frame,
			      const struct ethernet_headers *headers);
	/* Sends what a WR_SEND on a QP_ETHERNET gathered.  Its WQE is still in the ring. */
	enum wc_status (*send_frame)(struct qp *qp, const struct send_wr *wr, const uint8_t *bytes,
				     uint32_t length);
};

struct roce_gid {
	enum roce_version version;		/* 0: the entry is empty */
	uint8_t gid[GID_BYTES];
};

struct engine_port {
	struct engine *engine;
	struct port *port;
	struct qp *special[2];			/* QP0 and QP1 */
	struct transport_counters counters;
	struct roce_gid gids[ROCE_MAX_GIDS];	/* the family writes these */
};

struct engine {
	const struct engine_ops *ops;
	struct card *card;

	/* A family may change these after engine_init(). */
	uint32_t key_index_mask;		/* of key >> 8; at first all 24 bits */
	bool atomic_reply_big_endian;		/* else the requester gets it little-endian */
	bool grh_required;			/* its ports are virtual: known by GID alone */
	uint16_t roce_udp_port;			/* at first ROCE_UDP_PORT; 0 turns v2 off */
	bool paused;				/* QPs get no turns, until engine_thaw() */

	/* Families may count and walk these, and ask them for free numbers. */
	struct table qps, cqs, srqs;
	struct table keys;			/* by index */

	GHashTable *groups;
	struct engine_port ports[ENGINE_MAX_PORTS];	/* port 1 first */
};

/* Takes over the receiving side of each of the card's ports. */
void engine_init(struct engine *engine, const struct engine_ops *ops, struct card *card);
/* Forgets groups and tables.  The family has removed its QPs, SRQs and CQs, in that order. */
void engine_destroy(struct engine *engine);

/* Adds "gids", the RoCE GID table, to the status of one of a card's ports. */
void engine_port_status(const struct port *port, struct json_object *status);

/*
 * Gives each QP that has work one turn now.  Call it before running a command,
 * so that work which was rung in earlier has begun, as on a card it would have.
 */
void engine_flush_doorbells(void);
/* QPs lose their turns while their card is not healthy; this gives each a new one. */
void engine_thaw(struct engine *engine);

/*
 * Multicast groups, by MGID.  Members are QP numbers, which need not exist.
 * Attaching twice is attaching once; detaching a stranger returns false.
 */
void mcast_attach(struct engine *engine, const uint8_t *mgid, uint32_t qpn, bool block_loopback);
bool mcast_detach(struct engine *engine, const uint8_t *mgid, uint32_t qpn);
void mcast_detach_all(struct engine *engine, const uint8_t *mgid);
bool mcast_is_member(struct engine *engine, const uint8_t *mgid, uint32_t qpn);
uint32_t mcast_member_count(struct engine *engine, const uint8_t *mgid);
uint32_t mcast_group_count(struct engine *engine);

#endif
