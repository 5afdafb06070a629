/* SPDX-License-Identifier: GPL-2.0 */
/* Completion queues and shared receive queues.  Zero, fill the top part, add. */
#ifndef CXEMU_ENGINE_CQ_H
#define CXEMU_ENGINE_CQ_H

#include "timer.h"
#include "work.h"

enum cq_arming {
	CQ_DISARMED,
	CQ_ARMED_SOLICITED,
	CQ_ARMED,
};

struct cq {
	uint32_t cqn;
	uint32_t entries;		/* the family changes it to resize */
	bool ignore_overrun;
	uint16_t moderation_count;	/* an event waits for this many entries, */
	uint16_t moderation_period;	/* but no longer than this many microseconds */

	/* The engine's; families read them. */
	struct engine *engine;
	uint32_t producer;		/* free-running; a resize's own CQE adds one to it */
	uint32_t users;			/* QPs and SRQs; firmware refuses to destroy it */
	bool overrun;
	enum cq_arming arming;
	uint32_t solicited_end;		/* the producer after the last solicited entry */
	uint32_t reported_end;		/* and after the last that was reported */
	uint8_t arm_sequence;
	bool has_fired;
	struct engine_timer moderation;
};

/* False if the number is taken. */
bool cq_add(struct engine *engine, struct cq *cq);
void cq_remove(struct cq *cq);
struct cq *cq_find(struct engine *engine, uint32_t cqn);

/* The arm doorbell, with its 24-bit consumer index and 2-bit sequence number. */
void cq_arm(struct cq *cq, bool solicited_only, uint32_t consumer, uint8_t sequence);

/* Entries written and not yet consumed. */
uint32_t cq_pending(struct cq *cq);

struct srq {
	uint32_t srqn;
	uint32_t pd;
	struct cq *cq;			/* XRC only */
	uint32_t xrcd;
	uint32_t limit;			/* set it to arm the event; zeroed when that fires */

	/* The engine's; families read them. */
	struct engine *engine;
	uint32_t consumed;		/* free-running */
	uint32_t wqes_held;		/* by messages that are still arriving */
	uint32_t users;			/* QPs; firmware refuses to destroy it */
};

bool srq_add(struct engine *engine, struct srq *srq);
void srq_remove(struct srq *srq);
struct srq *srq_find(struct engine *engine, uint32_t srqn);

#endif
