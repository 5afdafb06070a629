/* SPDX-License-Identifier: GPL-2.0 */
/* Completion queues. */
#ifndef CX_IB_CQ_H
#define CX_IB_CQ_H

#include <linux/rbtree.h>

#include "ib/mem.h"

struct cx_ib_qp;

struct cx_ib_cq {
	struct ib_cq ib;
	struct cx_object obj;
	struct cx_ib_mem mem;
	struct cx_eq *eq;
	u32 entries;			/* a power of two, above ib.cqe */
	u32 cqe_size;
	u32 create_flags;		/* IB_UVERBS_CQ_FLAGS_* */
	struct mutex resize_lock;	/* one resize or modify at a time */

	/* Kernel CQs only. */
	spinlock_t lock;		/* @head, its queues and their tails */
	u32 head;			/* the consumer index */
	u32 arm_sn;			/* the events so far */
	u8 owner_mask;
	u8 cqe_pad;			/* unused bytes after the owner's */
	bool armed;
	struct cx_ib_wq *recent[2];	/* the last to complete a receive, and a send */
	struct rb_root queues;		/* all that complete here, by name */
	struct list_head node;
};

#define to_cx_cq(p)		container_of(p, struct cx_ib_cq, ib)

/**
 * struct cx_ib_cq_ops - a family's CQs, once they are made
 * @owner_mask: the owner bit, in a CQE's last byte
 * @initial: that byte in a new ring, with the owner bit set
 * @max_period: of moderation, in microseconds
 * @resize: moves a process's CQ to the ring whose address starts the request
 * @moderate: sets the count and period
 * @note: optional; whether a CQE that completes nothing has told the family something
 * @discard: says whether a CQE of a kernel CQ is that QP's. If so, and it used
 *	an entry of an SRQ, gives that back with cx_ib_srq_complete().
 */
struct cx_ib_cq_ops {
	u8 owner_mask;
	u8 initial;
	u16 max_period;

	int (*resize)(struct cx_ib_cq *cq, u32 entries, struct cx_pages *pages,
		      struct ib_udata *udata);
	int (*moderate)(struct cx_ib_cq *cq, u16 count, u16 usecs);
	bool (*note)(struct cx_ib_cq *cq, const void *cqe);
	bool (*discard)(struct cx_ib_qp *qp, const void *cqe);
};

/* A family's create_cq takes these steps, and its destroy_cq undoes the last two. */
int cx_ib_cq_init(struct cx_ib_cq *cq, const struct ib_cq_init_attr *init, u32 known_flags);
int cx_ib_cq_get_ring(struct cx_ib_cq *cq, u32 vector, struct ib_udata *udata);
int cx_ib_cq_publish(struct cx_ib_cq *cq, struct ib_udata *udata);
void cx_ib_cq_unpublish(struct cx_ib_cq *cq);
void cx_ib_cq_put_ring(struct cx_ib_cq *cq);

int cx_ib_resize_cq(struct ib_cq *ibcq, u32 cqe, struct ib_udata *udata);
int cx_ib_modify_cq(struct ib_cq *ibcq, u16 count, u16 usecs);
void cx_ib_cq_add(struct cx_ib_wq *wq);
void cx_ib_cq_remove(struct cx_ib_wq *wq);
void cx_ib_cq_discard(struct cx_ib_cq *cq, struct cx_ib_qp *qp);

#endif
