// SPDX-License-Identifier: GPL-2.0
/* What both families check of work queues and their tables. */
#include "compat/raw_cap.h"
#include "ib/wq.h"

/* The RDMA core checks this right for raw-packet QPs and flows, but not here. */
int cx_ib_wq_init(struct ib_wq *wq, struct ib_pd *pd, const struct ib_wq_init_attr *init,
		  u32 known_flags, struct ib_udata *udata)
{
	struct ib_device *ib = pd->device;

	if (!udata || init->wq_type != IB_WQT_RQ || init->create_flags & ~known_flags)
		return cx_ib_refuse(ib, -EOPNOTSUPP, "WQ type %d with flags %#x is not supported",
				    init->wq_type, init->create_flags);
	if (!rdma_dev_has_raw_cap(ib))
		return cx_ib_refuse(ib, -EPERM, "a WQ needs CAP_NET_RAW");
	if (!init->cq || !init->max_wr ||
	    init->max_wr > to_cx_ibdev(ib)->dev->caps.max_qp_entries ||
	    init->max_sge > ib->attrs.max_recv_sge)
		return cx_ib_refuse(ib, -EINVAL, "a WQ needs a CQ, and cannot hold %u receives of %u",
				    init->max_wr, init->max_sge);

	/* The RDMA core sets the first three only afterwards. */
	wq->device = ib;
	wq->pd = pd;
	wq->cq = init->cq;
	wq->event_handler = init->event_handler;
	wq->state = IB_WQS_RESET;
	return 0;
}

/* The caller holds a lock that keeps wq->state. */
int cx_ib_wq_check_change(struct ib_wq *wq, const struct ib_wq_attr *attr, int mask,
			  u32 known_flags, struct ib_udata *udata)
{
	enum ib_wq_state from = attr->curr_wq_state, to = attr->wq_state;

	if (!cx_ib_request_is_empty(udata) || (mask & IB_WQ_FLAGS && attr->flags_mask & ~known_flags))
		return cx_ib_refuse(wq->device, -EOPNOTSUPP, "WQ flags %#x cannot change",
				    attr->flags_mask);
	/* Only the card's own step, into error, can have gone unseen. */
	if ((from != wq->state && (from != IB_WQS_ERR || wq->state != IB_WQS_RDY)) ||
	    (from == IB_WQS_ERR && to == IB_WQS_RDY) || (from == IB_WQS_RESET && to == IB_WQS_ERR))
		return cx_ib_refuse(wq->device, -EINVAL, "a WQ in state %d cannot go from %d to %d",
				    wq->state, from, to);
	return 0;
}

/* Events may come before the RDMA core has made the WQ a process's. */
void cx_ib_wq_event(struct ib_wq *wq, enum cx_object_event type)
{
	struct ib_event event = { .device = wq->device, .element.wq = wq, .event = IB_EVENT_WQ_FATAL };

	if (type == CX_EV_WQ_FATAL && wq->event_handler && READ_ONCE(wq->uobject))
		wq->event_handler(&event, wq->wq_context);
}

int cx_ib_rwq_table_check(struct ib_rwq_ind_table *table, struct ib_udata *udata)
{
	struct ib_device *ib = table->device;

	if (!cx_ib_request_is_empty(udata))
		return cx_ib_refuse(ib, -EOPNOTSUPP, "a table of WQs has an unknown request");
	if (BIT(table->log_ind_tbl_size) > ib->attrs.rss_caps.max_rwq_indirection_table_size)
		return cx_ib_refuse(ib, -EINVAL, "no table holds 2^%u WQs", table->log_ind_tbl_size);
	return cx_ib_respond(udata, NULL, 0);
}
