// SPDX-License-Identifier: GPL-2.0
/* The kernel's receive rings, whose format is the same in both families. */
#include "ib/datapath.h"

/* An SRQ completes out of order, so the card follows a list of free entries. */
struct cx_ib_srq_wqe {
	__be16 reserved0;
	__be16 next;
	__be32 reserved1[3];
	struct cx_data_seg scatter[];
};

/* @seg has room for @most entries. */
static __always_inline void cx_ib_write_scatter(struct cx_data_seg *seg, u32 most,
						const struct ib_recv_wr *wr,
						const struct ib_device *ib)
{
	const struct ib_sge *sge = wr->sg_list;

	for (u32 left = wr->num_sge; left; left--, sge++) {
		/* To the card, a length of zero means 2 GiB. */
		if (unlikely(!sge->length))
			continue;
		cx_ib_set_data_seg(seg++, sge);
		most--;
	}
	if (most)
		*seg = (struct cx_data_seg){ .lkey = cpu_to_be32(to_cx_ibdev(ib)->end_lkey) };
}

int cx_ib_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		    const struct ib_recv_wr **bad_wr)
{
	struct cx_ib_qp *qp = to_cx_qp(ibqp);
	struct cx_ib_wq *rq = &qp->rq;
	unsigned long flags;
	int err = 0;
	u32 head;

	spin_lock_irqsave(&rq->lock, flags);
	for (head = rq->head; wr; wr = wr->next, head++) {
		u32 most = rq->max_sge;
		struct cx_ib_slot *slot;

		if (unlikely((u32)wr->num_sge > most || !cx_ib_wq_reaches(rq, head + 1))) {
			err = (u32)wr->num_sge > most ? -EINVAL : cx_ib_wq_full(rq);
			*bad_wr = wr;
			break;
		}
		slot = cx_ib_slot(rq, head);
		cx_ib_write_scatter(slot->entry, most, wr, ibqp->device);
		slot->wr_id = wr->wr_id;
		slot->at = head;
	}
	if (likely(head != rq->head)) {
		WRITE_ONCE(rq->head, head);
		cx_publish(&qp->mem.db.rec[0], (u16)head);
	}
	cx_ib_flush_if_dead(to_cx_ibdev(ibqp->device));
	spin_unlock_irqrestore(&rq->lock, flags);
	return err;
}
EXPORT_SYMBOL_IF_KUNIT(cx_ib_post_recv);

static struct cx_ib_srq_wqe *cx_ib_recv_srq_wqe(const struct cx_ib_srq *srq, u32 index)
{
	return cx_buf_at(&srq->mem.buf, (size_t)index << srq->shift);
}

void cx_ib_srq_link(struct cx_ib_srq *srq)
{
	u32 i;

	for (i = 0; i < srq->entries; i++)
		cx_ib_recv_srq_wqe(srq, i)->next = cpu_to_be16((i + 1) & (srq->entries - 1));
	srq->last = srq->entries - 1;
}
EXPORT_SYMBOL_IF_KUNIT(cx_ib_srq_link);

static int cx_ib_srq_write(struct cx_ib_srq *srq, const struct ib_recv_wr *wr)
{
	struct cx_ib_srq_wqe *wqe = cx_ib_recv_srq_wqe(srq, srq->first);

	if (unlikely((u32)wr->num_sge > srq->max_sge))
		return -EINVAL;
	/* The last free entry stays, so that the card's list never ends. */
	if (unlikely(srq->first == srq->last))
		return -ENOMEM;

	cx_ib_write_scatter(wqe->scatter, BIT(srq->shift) / sizeof(struct cx_data_seg) - 1, wr,
			    srq->ib.device);
	srq->slots[srq->first] = (struct cx_ib_srq_slot){ wr->wr_id, true };
	srq->first = be16_to_cpu(READ_ONCE(wqe->next)) & (srq->entries - 1);
	srq->posted++;
	return 0;
}

int cx_ib_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			const struct ib_recv_wr **bad_wr)
{
	struct cx_ib_srq *srq = to_cx_srq(ibsrq);
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&srq->lock, flags);
	for (; wr; wr = wr->next) {
		err = cx_ib_srq_write(srq, wr);
		if (unlikely(err)) {
			*bad_wr = wr;
			break;
		}
	}
	cx_publish(&srq->mem.db.rec[0], srq->posted);
	spin_unlock_irqrestore(&srq->lock, flags);
	return err;
}
EXPORT_SYMBOL_IF_KUNIT(cx_ib_post_srq_recv);

/* The caller holds a CQ's lock, so interrupts are off. */
bool cx_ib_srq_complete(struct cx_ib_srq *srq, u16 index, struct ib_wc *wc)
{
	bool posted;

	spin_lock(&srq->lock);
	posted = index < srq->entries && srq->slots[index].posted;
	if (likely(posted)) {
		if (wc)
			wc->wr_id = srq->slots[index].wr_id;
		srq->slots[index].posted = false;
		cx_ib_recv_srq_wqe(srq, srq->last)->next = cpu_to_be16(index);
		srq->last = index;
	}
	spin_unlock(&srq->lock);
	return posted;
}
EXPORT_SYMBOL_IF_KUNIT(cx_ib_srq_complete);
