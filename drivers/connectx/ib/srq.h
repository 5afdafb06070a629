/* SPDX-License-Identifier: GPL-2.0 */
/* Shared receive queues. */
#ifndef CX_IB_SRQ_H
#define CX_IB_SRQ_H

#include "ib/mem.h"

struct cx_ib_srq {
	struct ib_srq ib;
	struct cx_object obj;
	struct cx_ib_mem mem;
	u32 entries;			/* a power of two, above max_wr */
	u32 max_sge;
	u8 shift;

	/* Kernel SRQs only. Free entries form a list from @first to @last. */
	spinlock_t lock;
	u16 first;
	u16 last;
	u16 posted;
	struct cx_ib_srq_slot {
		u64 wr_id;
		bool posted;
	} *slots;
};

#define to_cx_srq(p)		container_of(p, struct cx_ib_srq, ib)

/**
 * struct cx_ib_srq_ops - a family's SRQs, once they are made
 * @arm: asks for an event when fewer than so many receives are left
 * @query: reads that limit
 */
struct cx_ib_srq_ops {
	int (*arm)(struct cx_ib_srq *srq, u32 limit);
	int (*query)(struct cx_ib_srq *srq, u32 *limit);
};

/* A family's create_srq takes these steps, and its destroy_srq undoes the last two. */
int cx_ib_srq_init(struct cx_ib_srq *srq, const struct ib_srq_init_attr *init, bool user);
int cx_ib_srq_get_ring(struct cx_ib_srq *srq, size_t db_size, struct ib_udata *udata);
int cx_ib_srq_publish(struct cx_ib_srq *srq, struct ib_srq_attr *granted, struct ib_udata *udata);
void cx_ib_srq_unpublish(struct cx_ib_srq *srq);
void cx_ib_srq_put_ring(struct cx_ib_srq *srq);

int cx_ib_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr,
		     enum ib_srq_attr_mask mask, struct ib_udata *udata);
int cx_ib_query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr);

/* recv.c */
void cx_ib_srq_link(struct cx_ib_srq *srq);
int cx_ib_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			const struct ib_recv_wr **bad_wr);

#endif
