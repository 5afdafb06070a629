/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Two engines with the simplest possible family, on a wire that a test can
 * watch and cut.  It reaches the corners that programs in guests cannot steer to.
 */
#ifndef RIG_H
#define RIG_H

#include "core/card.h"
#include "engine/engine.h"
#include "fabric/port.h"

#define MEMORY_BYTES	(4 << 20)
#define MTU		256
#define PD		7
#define QKEY		0x1234
#define ALL_ACCESS	0x3f
/* Each side's first key covers all of its memory, from this address. */
#define KEY		0x100
#define BASE		0x7000000

struct rig_qp {
	struct qp qp;
	GQueue sends, receives;
};

struct rig_srq {
	struct srq srq;
	GQueue receives;
};

struct side {
	struct card card;
	struct node node;
	struct port ports[2];
	struct engine engine;
	struct cq cq;
	uint8_t *memory;
	GQueue completions;
	uint32_t consumed;
	unsigned int other_frames;
	unsigned int events[EVENT_SRQ_LIMIT + 1];
};

struct wire {
	/* Sees each packet that is sent, and returns whether to lose it. */
	bool (*loses)(const struct port *from, const struct packet *packet);
	GQueue frames;
	GArray *log;		/* struct packet, without its pointers */
	unsigned int violations;
};

extern struct side *left, *right;
extern struct wire wire;

void rig_test(const char *path, void (*test)(void));
void add_connected_tests(void);
void add_datagram_tests(void);
void add_error_tests(void);
void add_key_tests(void);
void add_packet_tests(void);
void add_queue_tests(void);
void add_roce_tests(void);

/* In Init; qp_start() takes it on to RTS. */
struct qp *qp_new(struct side *side, enum qp_type type, struct srq *srq);
void qp_aim(struct qp *qp, const struct qp *peer);
void qp_start(struct qp *qp);
/* One QP on each side, connected and in RTS. */
void pair_new(enum qp_type type, struct qp **a, struct qp **b);
struct srq *srq_new(struct side *side, bool xrc);
struct mkey *key_new(struct side *side, const struct mkey *model);

static inline struct sge at(uint32_t offset, uint32_t length)
{
	return (struct sge){ BASE + offset, length, KEY };
}

/* A signaled request whose remote side is @remote_offset under KEY; post() copies it. */
struct send_wr *work(enum wr_opcode opcode, struct sge local, uint32_t remote_offset);
void post(struct qp *qp, const struct send_wr *wr);
void post_receive(struct qp *qp, struct sge buffer);
void post_shared(struct srq *srq, struct sge buffer);

/* Runs the loop until nothing is left but timers. */
void settle(void);
/* Runs the loop until the side has a completion, which must have this status. */
struct completion expect(struct side *side, enum wc_status status);
void expect_nothing(struct side *side);
unsigned int count_packets(enum bth_operation operation);

void assert_copied(uint32_t left_offset, uint32_t right_offset, uint32_t length);

#endif
