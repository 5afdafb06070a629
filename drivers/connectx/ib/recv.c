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

static void cx_ib_write_scatter(struct cx_data_seg *seg, const void *end,
				const struct ib_recv_wr *wr, u32 end_lkey)
{
	int i;

	/* To the card, a length of zero means 2 GiB. */
	for (i = 0; i < wr->num_sge; i++)
		if (likely(wr->sg_list[i].length))
			cx_ib_set_data_seg(seg++, &wr->sg_list[i]);
	if (seg != end)
		*seg = (struct cx_data_seg){ .lkey = cpu_to_be32(end_lkey) };
}

static int cx_ib_rq_write(struct cx_ib_qp *qp, const struct ib_recv_wr *wr, u32 end_lkey)
{
	struct cx_ib_wq *rq = &qp->rq;
	void *wqe;

	if (unlikely(!rq->slots || (u32)wr->num_sge > rq->max_sge))
		return -EINVAL;
	if (unlikely(!cx_ib_wq_has_room(rq, 1)))
		return -ENOMEM;

	wqe = cx_ib_wqe(qp, rq, rq->head);
	cx_ib_write_scatter(wqe, wqe + BIT(rq->shift), wr, end_lkey);
	cx_ib_wq_push(rq, wr->wr_id, 1)->opcode = IB_WC_RECV;
	return 0;
}

int cx_ib_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		    const struct ib_recv_wr **bad_wr)
{
	struct cx_ib_dev *ibdev = to_cx_ibdev(ibqp->device);
	struct cx_ib_qp *qp = to_cx_qp(ibqp);
	unsigned long flags;
	int err = 0;
	u32 first;

	spin_lock_irqsave(&qp->rq.lock, flags);
	for (first = qp->rq.head; wr; wr = wr->next) {
		err = cx_ib_rq_write(qp, wr, ibdev->end_lkey);
		if (unlikely(err)) {
			*bad_wr = wr;
			break;
		}
	}
	if (likely(qp->rq.head != first))
		cx_publish(&qp->mem.db.rec[0], (u16)qp->rq.head);
	cx_ib_flush_if_dead(ibdev);
	spin_unlock_irqrestore(&qp->rq.lock, flags);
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

static int cx_ib_srq_write(struct cx_ib_srq *srq, const struct ib_recv_wr *wr, u32 end_lkey)
{
	struct cx_ib_srq_wqe *wqe = cx_ib_recv_srq_wqe(srq, srq->first);

	if (unlikely((u32)wr->num_sge > srq->max_sge))
		return -EINVAL;
	/* The last free entry stays, so that the card's list never ends. */
	if (unlikely(srq->first == srq->last))
		return -ENOMEM;

	cx_ib_write_scatter(wqe->scatter, (void *)wqe + BIT(srq->shift), wr, end_lkey);
	srq->slots[srq->first] = (struct cx_ib_srq_slot){ wr->wr_id, true };
	srq->first = be16_to_cpu(READ_ONCE(wqe->next)) & (srq->entries - 1);
	srq->posted++;
	return 0;
}

int cx_ib_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			const struct ib_recv_wr **bad_wr)
{
	struct cx_ib_srq *srq = to_cx_srq(ibsrq);
	u32 end_lkey = cx_ibdev_of(srq)->end_lkey;
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&srq->lock, flags);
	for (; wr; wr = wr->next) {
		err = cx_ib_srq_write(srq, wr, end_lkey);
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
