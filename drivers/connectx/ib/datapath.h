/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The frame of the kernel fast path. A family writes one request or reads one
 * completion; the loops, locks and ring bookkeeping around that are here, and
 * are inlined so that no indirect call remains.
 */
#ifndef CX_IB_DATAPATH_H
#define CX_IB_DATAPATH_H

#include "ib/qp.h"
#include "ib/srq.h"

/**
 * DOC: Flushing a dead card
 *
 * A dead card completes nothing, but kernel consumers wait for every request.
 * So a work item calls the handler of each armed CQ that has requests
 * outstanding, and polling completes those as flushed. New sends fail, unless
 * the QP is in the error state; such a QP, if on an SRQ, also gets its last-WQE
 * event. The RDMA core's own way to drain a QP then needs no help. Removal lets
 * consumers take in the flush first, for up to two seconds.
 */

static inline void cx_ib_set_data_seg(struct cx_data_seg *seg,
				      const struct ib_sge *sge)
{
	*seg = (struct cx_data_seg) {
		cpu_to_be32(sge->length), cpu_to_be32(sge->lkey), cpu_to_be64(sge->addr)
	};
}

static inline struct cx_ib_slot *cx_ib_slot(const struct cx_ib_wq *wq, u32 index)
{
	return &wq->slots[index & wq->mask];
}

static inline void *cx_ib_wqe(const struct cx_ib_wq *wq, u32 index)
{
	return cx_ib_slot(wq, index)->entry;
}

/* Whether the ring can be filled up to the counter @end. */
static inline bool cx_ib_wq_reaches(const struct cx_ib_wq *wq, u32 end)
{
	/* Pairs with cx_ib_wq_retire(): the poller is done with these slots. */
	return end - smp_load_acquire(&wq->tail) <= wq->room;
}

static inline bool cx_ib_wq_has_room(const struct cx_ib_wq *wq, u32 entries)
{
	return cx_ib_wq_reaches(wq, wq->head + entries);
}

/* Why a request did not fit. */
static inline int cx_ib_wq_full(const struct cx_ib_wq *wq)
{
	return wq->slots ? -ENOMEM : -EINVAL;
}

/* Books a request that has been written at wq->head. */
static inline struct cx_ib_slot *cx_ib_wq_push(struct cx_ib_wq *wq, u64 wr_id,
					       u32 entries)
{
	u32 head = wq->head;
	struct cx_ib_slot *slot = cx_ib_slot(wq, head);

	slot->wr_id = wr_id;
	slot->at = head;
	slot->entries = entries;
	WRITE_ONCE(wq->head, head + entries);
	return slot;
}

/*
 * Retires the request at ring counter @index, and the unsignalled ones before
 * it; a receive is always at wq->tail. Sets wc->wr_id, wc->qp, and the opcode
 * and length in the slot. False if the card named no outstanding request.
 */
static inline bool cx_ib_wq_retire(struct cx_ib_wq *wq, u16 index,
				   struct ib_wc *wc)
{
	u32 at = wq->tail + (u16)(index - wq->tail);
	const struct cx_ib_slot *slot;

	if (unlikely(at - wq->tail >= READ_ONCE(wq->head) - wq->tail))
		return false;
	slot = cx_ib_slot(wq, at);
	/* Only a request's first entry has a slot; the others hold stale ones. */
	if (unlikely(slot->at != index))
		return false;

	wc->wr_id = slot->wr_id;
	wc->opcode = slot->opcode;
	wc->byte_len = slot->byte_len;
	wc->qp = wq->consumer;
	/* Pairs with cx_ib_wq_reaches(). */
	smp_store_release(&wq->tail, at + slot->entries);
	return true;
}

/* Frees entry @index and sets wc->wr_id, if @wc. False if it was not posted. */
bool cx_ib_srq_complete(struct cx_ib_srq *srq, u16 index, struct ib_wc *wc);

/* What a CQ knows each of its queues by. */
static inline u32 cx_ib_wq_name(u32 qp_number, bool send)
{
	return qp_number << 1 | send;
}

struct cx_ib_wq *cx_ib_cq_find(struct cx_ib_cq *cq, u32 name);

/*
 * Retires the request that a CQE of @cq completes: a @send or a receive of QP
 * @number, at the CQE's WQE counter. Returns the QP, or NULL if there is no such
 * request. Only the CQ's own queues are searched, and its lock holds those, so
 * whatever the card says leads to no other QP.
 */
static __always_inline struct cx_ib_qp *
cx_ib_retire(struct cx_ib_cq *cq, u32 number, bool send, u16 index, struct ib_wc *wc)
{
	struct cx_ib_wq *wq = cq->recent[send];
	struct ib_srq *srq;

	if (unlikely(!wq || wq->name != cx_ib_wq_name(number, send))) {
		wq = cx_ib_cq_find(cq, cx_ib_wq_name(number, send));
		if (!wq)
			return NULL;
		cq->recent[send] = wq;
	}
	srq = send ? NULL : wq->qp->ib.srq;
	if (!srq)
		return cx_ib_wq_retire(wq, send ? index : wq->tail, wc) ? wq->qp : NULL;

	wc->qp = wq->consumer;
	wc->opcode = IB_WC_RECV;
	return cx_ib_srq_complete(to_cx_srq(srq), index, wc) ? wq->qp : NULL;
}

void cx_ib_flush_soon(struct cx_ib_dev *ibdev);
bool cx_ib_flush_sends(struct cx_ib_qp *qp, u32 first);

/*
 * Call after posting or arming, before dropping the queue's lock. False if the
 * card lives; a dead one may be in reset, and is spared the doorbell.
 */
static inline bool cx_ib_flush_if_dead(struct cx_ib_dev *ibdev)
{
	if (likely(!cx_dead(ibdev->dev)))
		return false;
	cx_ib_flush_soon(ibdev);
	return true;
}

/*
 * The body of a post_send. @write checks for room, writes one request and
 * pushes it. @ring follows the last.
 */
static __always_inline int
cx_ib_post_send(struct cx_ib_qp *qp, const struct ib_send_wr *list,
		const struct ib_send_wr **bad_wr,
		int (*write)(struct cx_ib_qp *qp, const struct ib_send_wr *wr),
		void (*ring)(struct cx_ib_qp *qp))
{
	unsigned long flags;
	int err = 0;
	u32 first;

	spin_lock_irqsave(&qp->sq.lock, flags);
	first = qp->sq.head;
	for (const struct ib_send_wr *wr = list; wr; wr = wr->next) {
		err = likely((u32)wr->num_sge <= qp->sq.max_sge) ? write(qp, wr) : -EINVAL;
		if (unlikely(err)) {
			*bad_wr = wr;
			break;
		}
	}
	if (unlikely(cx_dead(cx_dev_of(qp)))) {
		if (!cx_ib_flush_sends(qp, first)) {
			*bad_wr = list;
			err = -EIO;
		}
	} else if (likely(qp->sq.head != first)) {
		ring(qp);
	}
	spin_unlock_irqrestore(&qp->sq.lock, flags);
	return err;
}

static inline void *cx_ib_cqe_at(const struct cx_ib_cq *cq, u32 index)
{
	return cx_buf_at(&cq->mem.buf,
			 (size_t)(index & (cq->entries - 1)) * cq->cqe_size);
}

/* The start of entry @index, or NULL if the card has not written it. */
static inline void *cx_ib_cqe(const struct cx_ib_cq *cq, u32 index)
{
	u8 *cqe = cx_ib_cqe_at(cq, index);

	return cx_entry_ready(&cqe[cq->cqe_size - cq->cqe_pad - 1], cq->owner_mask, index,
			      cq->entries) ? cqe : NULL;
}

/* Both families report errors with the same syndromes. */
enum ib_wc_status cx_ib_wc_status(u8 syndrome);
void cx_ib_cq_stray(struct cx_ib_cq *cq, const void *cqe);
int cx_ib_cq_flush(struct cx_ib_cq *cq, int budget, struct ib_wc *wc);

/* The body of a poll_cq. @read turns one CQE into @wc, unless it makes no sense. */
static __always_inline int
cx_ib_poll_cq(struct cx_ib_cq *cq, int budget, struct ib_wc *wc,
	      bool (*read)(struct cx_ib_cq *cq, const void *cqe, struct ib_wc *wc))
{
	unsigned long flags;
	const void *cqe;
	int done = 0;
	u32 first;

	spin_lock_irqsave(&cq->lock, flags);
	first = cq->head;
	while (done < budget && (cqe = cx_ib_cqe(cq, cq->head))) {
		if (likely(read(cq, cqe, &wc[done])))
			done++;
		else
			cx_ib_cq_stray(cq, cqe);
		cq->head++;
	}
	if (cq->head != first)
		cx_consume(&cq->mem.db.rec[0], cq->head & CX_CQ_INDEX_MASK);
	if (unlikely(cx_dead(cx_dev_of(cq))))
		done += cx_ib_cq_flush(cq, budget - done, &wc[done]);
	spin_unlock_irqrestore(&cq->lock, flags);
	return done;
}

/*
 * The body of a req_notify_cq. @command is the family's code for the request.
 * @ring gets that with the sequence number added, and the consumer index; the
 * doorbell record already holds them. The card raises an event at once if it
 * is ahead of that index, so none can be missed.
 */
static __always_inline int
cx_ib_arm_cq(struct cx_ib_cq *cq, u32 command,
	     void (*ring)(struct cx_ib_cq *cq, u32 command, u32 index))
{
	unsigned long flags;
	u32 index;

	spin_lock_irqsave(&cq->lock, flags);
	command |= (READ_ONCE(cq->arm_sn) & 3) << 28;
	index = cq->head & CX_CQ_INDEX_MASK;
	WRITE_ONCE(cq->armed, true);
	WRITE_ONCE(cq->mem.db.rec[1], cpu_to_be32(command | index));
	if (!cx_ib_flush_if_dead(cx_ibdev_of(cq)))
		ring(cq, command, index);
	spin_unlock_irqrestore(&cq->lock, flags);
	return 0;
}

#endif
