// SPDX-License-Identifier: GPL-2.0
/* Completion queues, the work queues of each, and taking out a QP's completions. */
#include "ib/datapath.h"

static void cx_ib_cq_event(struct cx_object *obj, enum cx_object_event type)
{
	struct cx_ib_cq *cq = container_of(obj, struct cx_ib_cq, obj);

	if (likely(type == CX_EV_COMPLETION)) {
		/* The card ignores a request that repeats the last event's number. */
		WRITE_ONCE(cq->arm_sn, cq->arm_sn + 1);
		WRITE_ONCE(cq->armed, false);
		if (cq->ib.comp_handler)
			cq->ib.comp_handler(&cq->ib, cq->ib.cq_context);
	} else if (type == CX_EV_CQ_ERROR && cq->ib.event_handler) {
		struct ib_event event = {
			.device = cq->ib.device,
			.element.cq = &cq->ib,
			.event = IB_EVENT_CQ_ERR,
		};

		cq->ib.event_handler(&event, cq->ib.cq_context);
	}
}

/* The ring for @cqe completions, or 0 if there can be none of that size. */
static u32 cx_ib_ring_entries(const struct ib_device *ib, u32 cqe)
{
	return cqe && cqe <= ib->attrs.max_cqe ? roundup_pow_of_two(cqe + 1) : 0;
}

/* Checks a request and starts the object. The family may then change cq->cqe_size. */
int cx_ib_cq_init(struct cx_ib_cq *cq, const struct ib_cq_init_attr *init, u32 known_flags)
{
	struct cx_ib_dev *ibdev = cx_ibdev_of(cq);

	if (!ibdev->dev->caps.clock_khz)
		known_flags &= ~IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION;
	if (init->flags & ~known_flags)
		return cx_ib_refuse(&ibdev->ib, -EOPNOTSUPP, "CQ flags %#x are not supported",
				    init->flags);
	cq->entries = cx_ib_ring_entries(&ibdev->ib, init->cqe);
	if (!cq->entries)
		return cx_ib_refuse(&ibdev->ib, -EINVAL, "no CQ holds %u completions", init->cqe);

	cq->ib.cqe = cq->entries - 1;
	cq->create_flags = init->flags;
	cq->cqe_size = ibdev->dev->caps.cqe_size;
	cq->cqe_pad = ibdev->dev->caps.entry_pad;
	cq->owner_mask = ibdev->family->cq->owner_mask;
	cq->obj.event = cx_ib_cq_event;
	mutex_init(&cq->resize_lock);
	spin_lock_init(&cq->lock);
	return 0;
}

/* Gets the ring, the doorbell record and the EQ. @udata is NULL for the kernel. */
int cx_ib_cq_get_ring(struct cx_ib_cq *cq, u32 vector, struct ib_udata *udata)
{
	struct cx_ib_dev *ibdev = cx_ibdev_of(cq);
	u32 last = cq->cqe_size - cq->cqe_pad - 1;
	int err;

	err = cx_ib_mem_get(ibdev, &cq->mem, (size_t)cq->entries * cq->cqe_size, CX_DB_TWO, udata);
	if (err)
		return err;
	for (u32 i = 0; !udata && i < cq->entries; i++)
		((u8 *)cx_ib_cqe_at(cq, i))[last] = ibdev->family->cq->initial;

	cq->eq = cx_comp_eq_get(ibdev->dev, vector, udata);
	if (IS_ERR(cq->eq)) {
		cx_ib_mem_put(ibdev, &cq->mem);
		return PTR_ERR(cq->eq);
	}
	cq->obj.eq = cq->eq;
	return 0;
}

void cx_ib_cq_put_ring(struct cx_ib_cq *cq)
{
	cx_comp_eq_put(cq->eq);
	cx_ib_mem_put(cx_ibdev_of(cq), &cq->mem);
}

/* Answers with obj.number, and lets events reach the CQ. */
int cx_ib_cq_publish(struct cx_ib_cq *cq, struct ib_udata *udata)
{
	struct cx_ib_dev *ibdev = cx_ibdev_of(cq);
	int err;

	err = cx_ib_respond_number(udata, cq->obj.number);
	if (err)
		return err;
	err = cx_object_publish(ibdev->dev, CX_OBJECT_CQ, &cq->obj);
	if (err || udata)
		return err;

	guard(mutex)(&ibdev->cqs_lock);
	list_add(&cq->node, &ibdev->kernel_cqs);
	return 0;
}

void cx_ib_cq_unpublish(struct cx_ib_cq *cq)
{
	struct cx_ib_dev *ibdev = cx_ibdev_of(cq);

	if (!cq->mem.ctx) {
		mutex_lock(&ibdev->cqs_lock);
		list_del(&cq->node);
		mutex_unlock(&ibdev->cqs_lock);
	}
	cx_object_unpublish(ibdev->dev, CX_OBJECT_CQ, &cq->obj);
}

/* The provider moves the completions that are still in the old ring. */
static int cx_ib_replace_ring(struct cx_ib_cq *cq, u32 entries, struct ib_udata *udata)
{
	struct cx_ib_umem ring;
	u64 address;
	int err;

	if (udata->inlen < sizeof(address))
		return cx_ib_refuse(cq->ib.device, -EINVAL, "a resize names no ring");
	err = ib_copy_from_udata(&address, udata, sizeof(address));
	if (err)
		return err;
	err = cx_ib_ring_pin(cq->ib.device, &ring, address, (size_t)entries * cq->cqe_size,
			     PAGE_SIZE);
	if (err)
		return err;

	err = cx_ibdev_of(cq)->family->cq->resize(cq, entries, &ring.pages, udata);
	if (!err) {
		swap(ring, cq->mem.user);
		cq->entries = entries;
		cq->ib.cqe = entries - 1;
	}
	ib_umem_release(ring.umem);
	return err;
}

int cx_ib_resize_cq(struct ib_cq *ibcq, u32 cqe, struct ib_udata *udata)
{
	u32 entries = cx_ib_ring_entries(ibcq->device, cqe);
	struct cx_ib_cq *cq = to_cx_cq(ibcq);
	int err;

	/* No kernel consumer resizes a CQ, so polling need not allow for it. */
	if (!udata)
		return -EOPNOTSUPP;
	if (!entries)
		return cx_ib_refuse(ibcq->device, -EINVAL, "no CQ has the new size");

	mutex_lock(&cq->resize_lock);
	err = entries == cq->entries ? 0 : cx_ib_replace_ring(cq, entries, udata);
	mutex_unlock(&cq->resize_lock);
	return err;
}

int cx_ib_modify_cq(struct ib_cq *ibcq, u16 count, u16 usecs)
{
	struct cx_ib_cq *cq = to_cx_cq(ibcq);
	int err;

	if (usecs > ibcq->device->attrs.cq_caps.max_cq_moderation_period)
		return cx_ib_refuse(ibcq->device, -EINVAL, "a CQ cannot wait %u us", usecs);

	mutex_lock(&cq->resize_lock);
	err = cx_ibdev_of(cq)->family->cq->moderate(cq, count, usecs);
	mutex_unlock(&cq->resize_lock);
	return err;
}

enum ib_wc_status cx_ib_wc_status(u8 syndrome)
{
	static const u8 statuses[] = {
		[0x01] = IB_WC_LOC_LEN_ERR,
		[0x02] = IB_WC_LOC_QP_OP_ERR,
		[0x04] = IB_WC_LOC_PROT_ERR,
		[0x05] = IB_WC_WR_FLUSH_ERR,
		[0x06] = IB_WC_MW_BIND_ERR,
		[0x10] = IB_WC_BAD_RESP_ERR,
		[0x11] = IB_WC_LOC_ACCESS_ERR,
		[0x12] = IB_WC_REM_INV_REQ_ERR,
		[0x13] = IB_WC_REM_ACCESS_ERR,
		[0x14] = IB_WC_REM_OP_ERR,
		[0x15] = IB_WC_RETRY_EXC_ERR,
		[0x16] = IB_WC_RNR_RETRY_EXC_ERR,
		[0x22] = IB_WC_REM_ABORT_ERR,
	};

	if (syndrome < ARRAY_SIZE(statuses) && statuses[syndrome])
		return statuses[syndrome];
	return IB_WC_GENERAL_ERR;
}

void cx_ib_cq_stray(struct cx_ib_cq *cq, const void *cqe)
{
	const struct cx_ib_cq_ops *ops = cx_ibdev_of(cq)->family->cq;

	if (ops->note && ops->note(cq, cqe))
		return;
	cx_warn_limited(cx_dev_of(cq), "CQ %#x: dropped a completion that matches no request\n",
			cq->obj.number);
}

static int cx_ib_compare_name(const void *name, const struct rb_node *node)
{
	return *(const u32 *)name - rb_entry(node, struct cx_ib_wq, cq_node)->name;
}

static bool cx_ib_name_is_less(struct rb_node *node, const struct rb_node *other)
{
	return cx_ib_compare_name(&rb_entry(node, struct cx_ib_wq, cq_node)->name, other) < 0;
}

struct cx_ib_wq *cx_ib_cq_find(struct cx_ib_cq *cq, u32 name)
{
	return rb_entry_safe(rb_find(&name, &cq->queues, cx_ib_compare_name), struct cx_ib_wq,
			     cq_node);
}
EXPORT_SYMBOL_IF_KUNIT(cx_ib_cq_find);

/* Lets the CQ of a kernel queue complete its requests. The QP has its number. */
void cx_ib_cq_add(struct cx_ib_wq *wq)
{
	struct cx_ib_cq *cq = wq->cq;
	struct cx_ib_qp *qp = wq->qp;

	if (!cq)
		return;
	wq->name = cx_ib_wq_name(qp->obj.number, wq == &qp->sq);
	if (!wq->consumer)
		wq->consumer = &qp->ib;

	mutex_lock(&cx_ibdev_of(cq)->cqs_lock);
	spin_lock_irq(&cq->lock);
	rb_add(&wq->cq_node, &cq->queues, cx_ib_name_is_less);
	spin_unlock_irq(&cq->lock);
	mutex_unlock(&cx_ibdev_of(cq)->cqs_lock);
}
EXPORT_SYMBOL_IF_KUNIT(cx_ib_cq_add);

/* Taking the locks also waits out any poll or flush that has found the queue. */
void cx_ib_cq_remove(struct cx_ib_wq *wq)
{
	struct cx_ib_cq *cq = wq->cq;

	if (!cq)
		return;
	mutex_lock(&cx_ibdev_of(cq)->cqs_lock);
	spin_lock_irq(&cq->lock);
	rb_erase(&wq->cq_node, &cq->queues);
	memset(cq->recent, 0, sizeof(cq->recent));
	spin_unlock_irq(&cq->lock);
	mutex_unlock(&cx_ibdev_of(cq)->cqs_lock);
}
EXPORT_SYMBOL_IF_KUNIT(cx_ib_cq_remove);

/* The owner bit belongs to the place, not to the completion. */
static void cx_ib_move_cqe(struct cx_ib_cq *cq, u32 to, const u8 *cqe)
{
	u32 last = cq->cqe_size - cq->cqe_pad - 1;
	u8 *place = cx_ib_cqe_at(cq, to);

	memcpy(place, cqe, last);
	place[last] = (cqe[last] & ~cq->owner_mask) | (place[last] & cq->owner_mask);
}

/*
 * Takes out the completions of @qp, which the card has stopped. The others keep
 * their order, and close up towards the newest, where the card goes on writing.
 */
void cx_ib_cq_discard(struct cx_ib_cq *cq, struct cx_ib_qp *qp)
{
	const struct cx_ib_family *family = cx_ibdev_of(cq)->family;
	u32 from = cq->head, to;

	lockdep_assert_held(&cq->lock);
	while (from - cq->head < cq->entries && cx_ib_cqe(cq, from))
		from++;

	for (to = from; from != cq->head;) {
		const u8 *cqe = cx_ib_cqe_at(cq, --from);

		if (!family->cq->discard(qp, cqe) && --to != from)
			cx_ib_move_cqe(cq, to, cqe);
	}
	if (to != cq->head) {
		cq->head = to;
		cx_consume(&cq->mem.db.rec[0], to & CX_CQ_INDEX_MASK);
	}
}
EXPORT_SYMBOL_IF_KUNIT(cx_ib_cq_discard);
