// SPDX-License-Identifier: GPL-2.0
/* Stands in for a dead card towards the kernel's consumers. See datapath.h. */
#include "ib/datapath.h"

/* Storage waits for these completions, and may be what would free memory. */
static struct workqueue_struct *flusher;

#define SETTLE_US	(2 * USEC_PER_SEC)
#define SETTLE_STEP_US	(5 * USEC_PER_MSEC)

#define for_each_queue(wq, next, cq) \
	rbtree_postorder_for_each_entry_safe(wq, next, &(cq)->queues, cq_node)

int cx_ib_flusher_start(void)
{
	flusher = alloc_workqueue("connectx_flush", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	return flusher ? 0 : -ENOMEM;
}

void cx_ib_flusher_stop(void)
{
	destroy_workqueue(flusher);
}

void cx_ib_flush_soon(struct cx_ib_dev *ibdev)
{
	queue_work(flusher, &ibdev->flush_work);
}
EXPORT_SYMBOL_IF_KUNIT(cx_ib_flush_soon);

/*
 * Has the sends from ring counter @first on flushed, if the QP is being drained.
 * Otherwise takes them back: NVMe, while it removes a controller, ignores a
 * flushed command and waits for its timeout.
 */
bool cx_ib_flush_sends(struct cx_ib_qp *qp, u32 first)
{
	lockdep_assert_held(&qp->sq.lock);
	if (READ_ONCE(qp->state) != IB_QPS_ERR) {
		WRITE_ONCE(qp->sq.head, first);
		return false;
	}
	cx_ib_flush_soon(cx_ibdev_of(qp));
	return true;
}

/* Taking the lock means that a later post will see that the card is dead. */
static bool cx_ib_has_requests(struct cx_ib_wq *wq)
{
	bool any;

	spin_lock(&wq->lock);
	any = wq->head != wq->tail;
	spin_unlock(&wq->lock);
	return any;
}

int cx_ib_cq_flush(struct cx_ib_cq *cq, int budget, struct ib_wc *wc)
{
	struct cx_ib_wq *wq, *next;
	int done = 0;

	/* What the card did complete before it died comes first. */
	if (cx_ib_cqe(cq, cq->head))
		return 0;

	for_each_queue(wq, next, cq) {
		while (done < budget && cx_ib_has_requests(wq)) {
			wc[done] = (struct ib_wc){ .status = IB_WC_WR_FLUSH_ERR };
			cx_ib_wq_retire(wq, wq->tail, &wc[done++]);
		}
	}
	return done;
}
EXPORT_SYMBOL_IF_KUNIT(cx_ib_cq_flush);

/* Whether the card, were it alive, would now raise the event of @cq. */
static bool cx_ib_event_due(struct cx_ib_cq *cq)
{
	struct cx_ib_wq *wq, *next;
	bool due;

	spin_lock(&cq->lock);
	due = cx_ib_cqe(cq, cq->head);
	for_each_queue(wq, next, cq)
		due |= cx_ib_has_requests(wq);
	due &= READ_ONCE(cq->armed);
	spin_unlock(&cq->lock);
	return due;
}

static void cx_ib_raise_events(struct cx_ib_cq *cq)
{
	struct cx_ib_wq *wq, *next;

	/* Handlers run once at a time, and never with interrupts on. */
	spin_lock_irq(&cq->eq->lock);
	if (cx_ib_event_due(cq))
		cq->obj.event(&cq->obj, CX_EV_COMPLETION);
	spin_unlock_irq(&cq->eq->lock);

	/* The card may have died between taking a QP's command and answering it. */
	for_each_queue(wq, next, cq)
		if (wq->qp->ib.srq && READ_ONCE(wq->qp->state) == IB_QPS_ERR)
			wq->qp->obj.event(&wq->qp->obj, CX_EV_LAST_WQE);
}

void cx_ib_flush_work(struct work_struct *work)
{
	struct cx_ib_dev *ibdev = container_of(work, struct cx_ib_dev, flush_work);
	struct cx_ib_cq *cq;

	mutex_lock(&ibdev->cqs_lock);
	list_for_each_entry(cq, &ibdev->kernel_cqs, node)
		cx_ib_raise_events(cq);
	mutex_unlock(&ibdev->cqs_lock);
}
EXPORT_SYMBOL_IF_KUNIT(cx_ib_flush_work);

/* The RDMA core arms a CQ that it polls once the last completion is handled. */
static bool cx_ib_all_handled(struct cx_ib_dev *ibdev)
{
	struct cx_ib_cq *cq;
	bool handled = true;

	mutex_lock(&ibdev->cqs_lock);
	list_for_each_entry(cq, &ibdev->kernel_cqs, node) {
		if (!cq->ib.wc || cq->ib.poll_ctx == IB_POLL_DIRECT)
			continue;
		spin_lock_irq(&cq->eq->lock);
		handled &= READ_ONCE(cq->armed) && !cx_ib_event_due(cq);
		spin_unlock_irq(&cq->eq->lock);
	}
	mutex_unlock(&ibdev->cqs_lock);
	return handled;
}

/* A consumer that is removed before it has seen the errors waits for timeouts. */
void cx_ib_flush_settle(struct cx_ib_dev *ibdev)
{
	bool handled;

	cx_ib_flush_soon(ibdev);
	read_poll_timeout(cx_ib_all_handled, handled, handled, SETTLE_STEP_US, SETTLE_US, false,
			  ibdev);
}
