// SPDX-License-Identifier: GPL-2.0
/* Shared receive queues. Their rings are in recv.c. */
#include <linux/slab.h>

#include "ib/srq.h"

#define CX_SRQ_MIN_SHIFT	5

static void cx_ib_srq_event(struct cx_object *obj, enum cx_object_event type)
{
	struct cx_ib_srq *srq = container_of(obj, struct cx_ib_srq, obj);
	struct ib_event event = {
		.device = srq->ib.device,
		.element.srq = &srq->ib,
		.event = type == CX_EV_SRQ_LIMIT ? IB_EVENT_SRQ_LIMIT_REACHED :
						   IB_EVENT_SRQ_ERR,
	};

	if (srq->ib.event_handler)
		srq->ib.event_handler(&event, srq->ib.srq_context);
}

static int cx_ib_srq_check_request(struct cx_ib_dev *ibdev, const struct ib_srq_init_attr *init,
				   bool user)
{
	const struct ib_device_attr *limits = &ibdev->ib.attrs;

	if (!limits->max_srq)
		return cx_ib_refuse(&ibdev->ib, -EOPNOTSUPP, "the card has no SRQs");
	if (init->srq_type != IB_SRQT_BASIC &&
	    !(init->srq_type == IB_SRQT_XRC && user && cx_ib_has(ibdev, CX_F_XRC)))
		return cx_ib_refuse(&ibdev->ib, -EOPNOTSUPP, "SRQ type %d is not supported",
				    init->srq_type);
	if (init->attr.max_wr > limits->max_srq_wr || init->attr.max_sge > limits->max_srq_sge)
		return cx_ib_refuse(&ibdev->ib, -EINVAL, "no SRQ holds %u receives of %u SGEs",
				    init->attr.max_wr, init->attr.max_sge);
	return 0;
}

/* Checks a request and lays out the ring. Only a modify arms the limit. */
int cx_ib_srq_init(struct cx_ib_srq *srq, const struct ib_srq_init_attr *init, bool user)
{
	/* The link to the next free entry takes the room of one scatter entry. */
	u32 bytes = (init->attr.max_sge + 1) * sizeof(struct cx_data_seg);
	int err;

	err = cx_ib_srq_check_request(cx_ibdev_of(srq), init, user);
	if (err) {
		ibdev_dbg(srq->ib.device, "no SRQ of type %d holds %u receives of %u SGEs\n",
			  init->srq_type, init->attr.max_wr, init->attr.max_sge);
		return err;
	}

	srq->entries = roundup_pow_of_two(init->attr.max_wr + 1);
	srq->max_sge = init->attr.max_sge;
	srq->shift = max(order_base_2(bytes), CX_SRQ_MIN_SHIFT);
	srq->obj.event = cx_ib_srq_event;
	spin_lock_init(&srq->lock);
	return 0;
}

void cx_ib_srq_put_ring(struct cx_ib_srq *srq)
{
	kvfree(srq->slots);
	cx_ib_mem_put(cx_ibdev_of(srq), &srq->mem);
}

/* @db_size is that of a process's doorbell record. @udata is NULL for the kernel. */
int cx_ib_srq_get_ring(struct cx_ib_srq *srq, size_t db_size, struct ib_udata *udata)
{
	int err;

	err = cx_ib_mem_get(cx_ibdev_of(srq), &srq->mem, (size_t)srq->entries << srq->shift,
			    db_size, udata);
	if (err || udata)
		return err;

	srq->slots = kvcalloc(srq->entries, sizeof(*srq->slots), GFP_KERNEL);
	if (!srq->slots) {
		cx_ib_srq_put_ring(srq);
		return -ENOMEM;
	}
	cx_ib_srq_link(srq);
	return 0;
}

/* Answers with obj.number, and lets events reach the SRQ. */
int cx_ib_srq_publish(struct cx_ib_srq *srq, struct ib_srq_attr *granted, struct ib_udata *udata)
{
	int err;

	err = cx_ib_respond_number(udata, srq->obj.number);
	if (err)
		return err;
	err = cx_object_publish(cx_dev_of(srq), CX_OBJECT_SRQ, &srq->obj);
	if (err)
		return err;

	if (srq->ib.srq_type == IB_SRQT_XRC)
		srq->ib.ext.xrc.srq_num = srq->obj.number;
	granted->max_wr = srq->entries - 1;
	return 0;
}

void cx_ib_srq_unpublish(struct cx_ib_srq *srq)
{
	cx_object_unpublish(cx_dev_of(srq), CX_OBJECT_SRQ, &srq->obj);
}

int cx_ib_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr,
		     enum ib_srq_attr_mask mask, struct ib_udata *udata)
{
	struct cx_ib_srq *srq = to_cx_srq(ibsrq);

	/* No card can resize one, and none advertises IB_DEVICE_SRQ_RESIZE. */
	if (mask & ~IB_SRQ_LIMIT || (mask && attr->srq_limit >= srq->entries))
		return cx_ib_refuse(srq->ib.device, -EINVAL,
				    "an SRQ can change only its limit, to below its size");
	return mask ? cx_ibdev_of(srq)->family->srq->arm(srq, attr->srq_limit) : 0;
}

int cx_ib_query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr)
{
	struct cx_ib_srq *srq = to_cx_srq(ibsrq);

	attr->max_wr = srq->entries - 1;
	attr->max_sge = srq->max_sge;
	return cx_ibdev_of(srq)->family->srq->query(srq, &attr->srq_limit);
}
