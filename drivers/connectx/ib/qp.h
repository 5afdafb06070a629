/* SPDX-License-Identifier: GPL-2.0 */
/* Queue pairs. */
#ifndef CX_IB_QP_H
#define CX_IB_QP_H

#include "ib/cq.h"

/* One entry of a kernel queue's ring, and what is remembered of a request that starts there. */
struct cx_ib_slot {
	void *entry;
	u64 wr_id;
	u32 byte_len;			/* for the family's use */
	u16 at;				/* the ring counter when it was posted */
	u8 entries;			/* that the request takes */
	u8 opcode;			/* enum ib_wc_opcode */
};

/* A send or receive queue. @head and @tail count ring entries. */
struct cx_ib_wq {
	u32 entries;			/* a power of two, or 0 */
	u32 spare;			/* entries that are never filled */
	u32 offset;			/* in the QP's buffer */
	u32 max_sge;
	u8 shift;			/* log2 of an entry's bytes */

	/* Kernel QPs only. */
	spinlock_t lock;		/* protects @head; nests in a CQ's lock */
	u32 head;
	u32 tail;
	u32 mask;			/* of a ring counter, for @slots */
	u32 room;			/* entries that may be in use; 0 without a ring */
	u32 name;			/* cx_ib_wq_name() */
	struct cx_ib_slot *slots;
	struct cx_ib_qp *qp;
	struct ib_qp *consumer;		/* the QP that its completions name */
	struct cx_ib_cq *cq;
	struct rb_node cq_node;
};

struct cx_ib_qp {
	struct ib_qp ib;
	struct cx_object obj;		/* its number differs on QP0 and QP1 */
	struct cx_ib_mem mem;
	struct cx_ib_wq sq;
	struct cx_ib_wq rq;
	struct ib_qp_cap cap;		/* as granted */
	u32 create_flags;		/* IB_QP_CREATE_* */
	bool signal_all;
	atomic_t last_wqe_told;

	/* These change only after a transition has succeeded. */
	struct mutex lock;
	enum ib_qp_state state;
	int given;			/* the IB_QP_* attributes set since RESET */
	u32 qkey;
	u16 pkey_index;
	u8 port;			/* set at creation on QP0 and QP1 */
	u8 alt_port;
	u8 access;			/* IB_ACCESS_REMOTE_* */
	u8 max_dest_rd_atomic;

	struct list_head connection;	/* in ibdev->consumers.qps */
	struct list_head groups;	/* see multicast.c; also under @lock */
};

#define to_cx_qp(p)		container_of(p, struct cx_ib_qp, ib)

/**
 * struct cx_ib_qp_change - one call of modify_qp
 * @type: the standard type whose rules apply, or IB_QPT_DRIVER if the transition checks the mask
 * @max_rd_atomic: the type's own limit, or 0 for the device's
 * @attr: the new attributes; all zeros on the way to RESET
 * @mask: which of them count
 * @from: the state that it leaves; set by cx_ib_qp_modify()
 * @to: the state that it enters; likewise
 *
 * A family whose request says more puts this into a struct of its own.
 */
struct cx_ib_qp_change {
	enum ib_qp_type type;
	u32 max_rd_atomic;
	const struct ib_qp_attr *attr;
	int mask;
	enum ib_qp_state from;
	enum ib_qp_state to;
};

/**
 * struct cx_ib_qp_ops - a family's QPs, once they are made
 * @query: fills qp_state and what else the context holds. Never in RESET.
 * @attach_mcast: joins a group that the QP is not in
 * @detach_mcast: leaves it; -EINVAL says that the QP was not a member
 */
struct cx_ib_qp_ops {
	int (*query)(struct cx_ib_qp *qp, struct ib_qp_attr *attr);
	int (*attach_mcast)(struct cx_ib_qp *qp, const union ib_gid *gid);
	int (*detach_mcast)(struct cx_ib_qp *qp, const union ib_gid *gid);
};

static inline void *cx_ib_wq_entry(const struct cx_ib_wq *wq, const struct cx_buf *buf, size_t i)
{
	return cx_buf_at(buf, wq->offset + (i << wq->shift));
}

/* Works out once what each request would otherwise have to. @wq has its slots. */
static inline void cx_ib_wq_index(struct cx_ib_wq *wq, const struct cx_buf *buf)
{
	wq->mask = wq->entries - 1;
	wq->room = wq->entries - wq->spare;
	/* A send sets the last two again, and a receive leaves them. */
	for (size_t i = 0; i < wq->entries; i++)
		wq->slots[i] = (struct cx_ib_slot) {
			.entry = cx_ib_wq_entry(wq, buf, i),
			.entries = 1,
			.opcode = IB_WC_RECV,
		};
}

/* QP0 or QP1. */
static inline bool cx_ib_is_special(const struct cx_ib_qp *qp)
{
	return qp->ib.qp_type == IB_QPT_SMI || qp->ib.qp_type == IB_QPT_GSI;
}

static inline bool cx_ib_is_datagram(const struct cx_ib_qp *qp)
{
	return qp->ib.qp_type == IB_QPT_UD || cx_ib_is_special(qp);
}

/* The remote access to grant after a modify. No read depth means no reads. */
static inline int cx_ib_qp_access(const struct cx_ib_qp *qp,
				  const struct ib_qp_attr *attr, int mask)
{
	int access = mask & IB_QP_ACCESS_FLAGS ? attr->qp_access_flags : qp->access;
	u8 depth = mask & IB_QP_MAX_DEST_RD_ATOMIC ? attr->max_dest_rd_atomic :
						     qp->max_dest_rd_atomic;

	return depth ? access : access & IB_ACCESS_REMOTE_WRITE;
}

/* A family's create_qp takes these steps, and its destroy_qp undoes the last two. */
int cx_ib_qp_check_type(struct cx_ib_qp *qp, const struct ib_qp_init_attr *init,
			u32 known_flags, bool user);
int cx_ib_qp_init(struct cx_ib_qp *qp, const struct ib_qp_init_attr *init, bool user);
int cx_ib_qp_get_rings(struct cx_ib_qp *qp, const struct ib_qp_init_attr *init, size_t db_size,
		       struct ib_udata *udata);
int cx_ib_qp_publish(struct cx_ib_qp *qp, struct ib_qp_cap *granted);
void cx_ib_qp_unpublish(struct cx_ib_qp *qp);
void cx_ib_qp_put_rings(struct cx_ib_qp *qp);

void cx_ib_qp_event(struct cx_object *obj, enum cx_object_event type);
void cx_ib_qp_name_objects(struct cx_ib_qp *qp, struct ib_pd *pd, const struct ib_qp_init_attr *init);
int cx_ib_qp_create_internal(struct cx_ib_qp *qp, struct ib_pd *pd, struct ib_qp_init_attr *init,
			     struct ib_qp *consumer);
int cx_ib_qp_modify(struct cx_ib_qp *qp, struct cx_ib_qp_change *change,
		    int (*transition)(struct cx_ib_qp *qp, const struct cx_ib_qp_change *change));
int cx_ib_qp_stop(struct cx_ib_qp *qp, enum ib_qp_state state);
int cx_ib_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		   struct ib_qp_init_attr *init);

/* multicast.c */
bool cx_ib_groups_allow_port(struct cx_ib_qp *qp, u32 port);
int cx_ib_attach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid);
int cx_ib_detach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid);

/* recv.c */
int cx_ib_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		    const struct ib_recv_wr **bad_wr);

/* quiesce.c */
int cx_ib_connection_add(struct cx_ib_qp *qp);
void cx_ib_connection_remove(struct cx_ib_qp *qp);

#endif
