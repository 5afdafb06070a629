// SPDX-License-Identifier: GPL-2.0
/* Queue pairs: their life and their state machine. */
#include <linux/slab.h>

#include "ib/ah.h"
#include "ib/port.h"
#include "ib/qp.h"

#define CX_MAX_QPN	0xffffff
#define CX_MAX_TIMER	31
#define CX_MAX_RETRIES	7
#define CX_REMOTE_ACCESS \
	(IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC)

void cx_ib_qp_event(struct cx_object *obj, enum cx_object_event type)
{
	/* Zero is IB_EVENT_CQ_ERR, which no QP has. */
	static const u8 events[] = {
		[CX_EV_PATH_MIGRATED] = IB_EVENT_PATH_MIG,
		[CX_EV_ESTABLISHED] = IB_EVENT_COMM_EST,
		[CX_EV_SQ_DRAINED] = IB_EVENT_SQ_DRAINED,
		[CX_EV_WQ_FATAL] = IB_EVENT_QP_FATAL,
		[CX_EV_MIGRATION_FAILED] = IB_EVENT_PATH_MIG_ERR,
		[CX_EV_INVALID_REQUEST] = IB_EVENT_QP_REQ_ERR,
		[CX_EV_ACCESS_ERROR] = IB_EVENT_QP_ACCESS_ERR,
		[CX_EV_LAST_WQE] = IB_EVENT_QP_LAST_WQE_REACHED,
	};
	struct cx_ib_qp *qp = container_of(obj, struct cx_ib_qp, obj);
	struct ib_event event = { .device = qp->ib.device, .element.qp = &qp->ib };

	if (type >= ARRAY_SIZE(events) || !events[type])
		return;
	if (type == CX_EV_PATH_MIGRATED && qp->alt_port)
		WRITE_ONCE(qp->port, qp->alt_port);
	/* For a dead card the driver raises this one, which must not come twice. */
	if (type == CX_EV_LAST_WQE && atomic_xchg(&qp->last_wqe_told, 1) && cx_dead(cx_dev_of(qp)))
		return;

	event.event = events[type];
	if (qp->ib.event_handler)
		qp->ib.event_handler(&event, qp->ib.qp_context);
}

static bool cx_ib_type_supported(struct cx_ib_dev *ibdev, const struct ib_qp_init_attr *init,
				 bool user)
{
	const struct cx_ib_port *port = cx_ib_rdma_port(ibdev, init->port_num);

	switch (init->qp_type) {
	case IB_QPT_RC:
		return cx_ib_has(ibdev, CX_F_RC);
	case IB_QPT_UC:
		return cx_ib_has(ibdev, CX_F_UC);
	case IB_QPT_UD:
		return cx_ib_has(ibdev, CX_F_UD);
	case IB_QPT_XRC_INI:
		return user && cx_ib_has(ibdev, CX_F_XRC);
	case IB_QPT_XRC_TGT:
		return cx_ib_has(ibdev, CX_F_XRC);
	case IB_QPT_RAW_PACKET:
		return user && cx_ib_has(ibdev, CX_F_RAW_PACKET);
	case IB_QPT_SMI:
		return !user && port && port->hw->type == CX_PORT_IB && !port->no_smi;
	case IB_QPT_GSI:
		return !user && port;
	default:
		return false;
	}
}

/*
 * max_qp_wr and max_send_sge are what every kind of QP can have. One with short
 * requests can have more, and programs with fixed sizes rely on that. So this
 * refuses only what no ring could hold, and the family checks the ring itself.
 */
static bool cx_ib_qp_cap_possible(const struct cx_ib_dev *ibdev, const struct ib_qp_cap *cap,
				  bool user)
{
	const struct ib_device_attr *limits = &ibdev->ib.attrs;
	const struct cx_caps *caps = &ibdev->dev->caps;

	if (cap->max_send_wr > caps->max_qp_entries || cap->max_recv_wr > caps->max_qp_entries ||
	    cap->max_recv_sge > limits->max_recv_sge)
		return false;
	/* A provider sizes its own requests. Without SGEs, libmlx5 states -4 inline bytes. */
	return user || (cap->max_send_sge <= limits->max_send_sge &&
			cap->max_inline_data <= caps->max_sq_desc);
}

/**
 * cx_ib_qp_check_type() - refuse a standard type or a flag that is not on offer
 * @qp: the new QP
 * @init: the request
 * @known_flags: the IB_QP_CREATE_* flags that the family implements
 * @user: whether a process asks
 *
 * A family checks a type of its own by itself, in place of this.
 *
 * Return: 0 or -EOPNOTSUPP.
 */
int cx_ib_qp_check_type(struct cx_ib_qp *qp, const struct ib_qp_init_attr *init,
			u32 known_flags, bool user)
{
	struct cx_ib_dev *ibdev = cx_ibdev_of(qp);

	if (!cx_ib_has(ibdev, CX_F_BLOCK_LOOPBACK))
		known_flags &= ~IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK;
	if (cx_ib_type_supported(ibdev, init, user) && !(init->create_flags & ~known_flags) &&
	    (!init->rwq_ind_tbl || init->qp_type == IB_QPT_RAW_PACKET))
		return 0;
	return cx_ib_refuse(&ibdev->ib, -EOPNOTSUPP, "QP type %d with flags %#x is not supported",
			    init->qp_type, init->create_flags);
}

/* Leaves in qp->cap what the request means for the queues that the QP has. */
static int cx_ib_qp_check_queues(struct cx_ib_qp *qp, const struct ib_qp_init_attr *init,
				 bool user)
{
	struct cx_ib_dev *ibdev = cx_ibdev_of(qp);
	struct ib_qp_cap *cap = &qp->cap;

	if (init->qp_type == IB_QPT_XRC_TGT)
		return init->xrcd ? 0 : -EINVAL;
	/* An RSS QP only hands frames on, to the queues of its table. */
	if (init->rwq_ind_tbl)
		return init->srq || init->cap.max_send_wr ? -EINVAL : 0;
	if (!init->send_cq || (!init->recv_cq && init->qp_type != IB_QPT_XRC_INI) ||
	    (init->srq && init->srq->srq_type != IB_SRQT_BASIC))
		return cx_ib_refuse(&ibdev->ib, -EINVAL, "a QP lacks a CQ, or names an XRC SRQ");

	*cap = init->cap;
	if (init->srq || init->qp_type == IB_QPT_XRC_INI) {
		cap->max_recv_wr = 0;
		cap->max_recv_sge = 0;
	}
	if (!cx_ib_qp_cap_possible(ibdev, cap, user))
		return cx_ib_refuse(&ibdev->ib, -EINVAL,
				    "no ring holds %u sends of %u SGEs or %u bytes, and %u receives of %u",
				    cap->max_send_wr, cap->max_send_sge, cap->max_inline_data,
				    cap->max_recv_wr, cap->max_recv_sge);
	return 0;
}

/**
 * cx_ib_qp_init() - check the queues that a request asks for, and start the object
 * @qp: the new QP
 * @init: the request
 * @user: whether a process asks
 *
 * Leaves the request in qp->cap, with zeros for a queue that the type lacks, and
 * lays out qp->rq for it. The family then lays out qp->sq, sets both offsets and
 * the send half of qp->cap, and may take qp->rq's layout from a process.
 *
 * Return: 0 or -EINVAL.
 */
int cx_ib_qp_init(struct cx_ib_qp *qp, const struct ib_qp_init_attr *init, bool user)
{
	struct cx_ib_wq *rq = &qp->rq;
	int err;

	err = cx_ib_qp_check_queues(qp, init, user);
	if (err)
		return err;

	if (init->qp_type == IB_QPT_XRC_TGT)
		qp->ib.xrcd = init->xrcd;
	if (cx_ib_is_special(qp))
		qp->port = init->port_num;
	qp->create_flags = init->create_flags;
	qp->signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	qp->obj.event = cx_ib_qp_event;
	INIT_LIST_HEAD(&qp->groups);
	mutex_init(&qp->lock);
	spin_lock_init(&qp->sq.lock);
	spin_lock_init(&rq->lock);

	if (qp->cap.max_recv_wr) {
		rq->entries = roundup_pow_of_two(qp->cap.max_recv_wr);
		rq->max_sge = roundup_pow_of_two(max(qp->cap.max_recv_sge, 1U));
		rq->shift = ilog2(rq->max_sge * sizeof(struct cx_data_seg));
	}
	return 0;
}

static size_t cx_ib_wq_end(const struct cx_ib_wq *wq)
{
	return wq->entries ? wq->offset + ((size_t)wq->entries << wq->shift) : 0;
}

static int cx_ib_wq_prepare(struct cx_ib_qp *qp, struct cx_ib_wq *wq, struct ib_cq *ibcq)
{
	if (!ibcq || qp->mem.ctx)
		return 0;

	wq->qp = qp;
	wq->cq = to_cx_cq(ibcq);
	if (!wq->entries)
		return 0;
	wq->slots = kvmalloc_array(wq->entries, sizeof(*wq->slots), GFP_KERNEL);
	if (!wq->slots)
		return -ENOMEM;
	cx_ib_wq_index(wq, &qp->mem.buf);
	return 0;
}

void cx_ib_qp_put_rings(struct cx_ib_qp *qp)
{
	kvfree(qp->sq.slots);
	kvfree(qp->rq.slots);
	cx_ib_mem_put(cx_ibdev_of(qp), &qp->mem);
}

/**
 * cx_ib_qp_get_rings() - pin or allocate the queues that the family has laid out
 * @qp: the new QP
 * @init: the request
 * @db_size: of a process's doorbell record, or 0 if it has none
 * @udata: NULL for the kernel
 *
 * Return: 0, or an error with nothing to undo.
 */
int cx_ib_qp_get_rings(struct cx_ib_qp *qp, const struct ib_qp_init_attr *init, size_t db_size,
		       struct ib_udata *udata)
{
	size_t size = max(cx_ib_wq_end(&qp->sq), cx_ib_wq_end(&qp->rq));
	struct cx_ib_dev *ibdev = cx_ibdev_of(qp);
	int err;

	/*
	 * A provider takes these for the shape of its ring. A kernel consumer may
	 * ask for them again, so it is told no more than the limits.
	 */
	qp->cap.max_recv_wr = qp->rq.entries;
	qp->cap.max_recv_sge = min_t(u32, qp->rq.max_sge,
				     udata ? U32_MAX : ibdev->ib.attrs.max_recv_sge);

	err = cx_ib_mem_get(ibdev, &qp->mem, size, db_size, udata);
	if (err)
		return err;

	err = cx_ib_wq_prepare(qp, &qp->sq, init->send_cq);
	if (!err)
		err = cx_ib_wq_prepare(qp, &qp->rq, init->recv_cq);
	if (err)
		cx_ib_qp_put_rings(qp);
	return err;
}

/* Lets events and completions reach a QP whose obj.number is set. */
int cx_ib_qp_publish(struct cx_ib_qp *qp, struct ib_qp_cap *granted)
{
	int err;

	qp->ib.qp_num = cx_ib_is_special(qp) ? qp->ib.qp_type == IB_QPT_GSI : qp->obj.number;
	err = cx_object_publish(cx_dev_of(qp), CX_OBJECT_QP, &qp->obj);
	if (err)
		return err;
	err = cx_ib_connection_add(qp);
	if (err) {
		cx_object_unpublish(cx_dev_of(qp), CX_OBJECT_QP, &qp->obj);
		return err;
	}

	cx_ib_cq_add(&qp->sq);
	cx_ib_cq_add(&qp->rq);
	*granted = qp->cap;
	return 0;
}

/* Moves @qp to RESET or ERR, through the family's verb. */
int cx_ib_qp_stop(struct cx_ib_qp *qp, enum ib_qp_state state)
{
	struct ib_qp_attr attr = { .qp_state = state };

	return qp->ib.device->ops.modify_qp(&qp->ib, &attr, IB_QP_STATE, NULL);
}

/* Leaves @qp in RESET, or else resets the card. */
void cx_ib_qp_unpublish(struct cx_ib_qp *qp)
{
	cx_ib_connection_remove(qp);
	if (READ_ONCE(qp->state) != IB_QPS_RESET)
		cx_reset_on_error(cx_dev_of(qp), cx_ib_qp_stop(qp, IB_QPS_RESET), "resetting a QP");
	cx_ib_cq_remove(&qp->sq);
	cx_ib_cq_remove(&qp->rq);
	cx_object_unpublish(cx_dev_of(qp), CX_OBJECT_QP, &qp->obj);
}

/* What the RDMA core does for a QP that it knows of. */
void cx_ib_qp_name_objects(struct cx_ib_qp *qp, struct ib_pd *pd, const struct ib_qp_init_attr *init)
{
	qp->ib.device = pd->device;
	qp->ib.pd = pd;
	qp->ib.qp_type = init->qp_type;
	qp->ib.send_cq = init->send_cq;
	qp->ib.recv_cq = init->recv_cq;
}

/**
 * cx_ib_qp_create_internal() - make a QP that the RDMA core does not know of
 * @qp: zeroed, but for the family's own fields
 * @pd: its protection domain
 * @init: the request
 * @consumer: the QP that its completions name, or NULL for itself
 *
 * It may be changed and destroyed under the lock of @consumer.
 *
 * Return: what the family's create_qp returns.
 */
int cx_ib_qp_create_internal(struct cx_ib_qp *qp, struct ib_pd *pd, struct ib_qp_init_attr *init,
			     struct ib_qp *consumer)
{
	int err;

	cx_ib_qp_name_objects(qp, pd, init);
	qp->sq.consumer = consumer;
	qp->rq.consumer = consumer;

	err = pd->device->ops.create_qp(&qp->ib, init, NULL);
	if (!err)
		lockdep_set_subclass(&qp->lock, SINGLE_DEPTH_NESTING);
	return err;
}

static void cx_ib_wq_reset(struct cx_ib_wq *wq)
{
	if (!wq->cq)
		return;

	spin_lock_irq(&wq->cq->lock);
	cx_ib_cq_discard(wq->cq, wq->qp);
	spin_lock(&wq->lock);
	wq->head = 0;
	wq->tail = 0;
	spin_unlock(&wq->lock);
	spin_unlock_irq(&wq->cq->lock);
}

/* A provider does the same for a process's QP. */
static void cx_ib_rings_reset(struct cx_ib_qp *qp)
{
	cx_ib_wq_reset(&qp->sq);
	cx_ib_wq_reset(&qp->rq);
	atomic_set(&qp->last_wqe_told, 0);
	if (qp->mem.db.rec)
		memset(qp->mem.db.rec, 0, CX_DB_TWO);
}

static void cx_ib_qp_remember(struct cx_ib_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	qp->given |= mask;
	if (mask & IB_QP_QKEY)
		qp->qkey = attr->qkey;
	if (mask & IB_QP_PKEY_INDEX)
		qp->pkey_index = attr->pkey_index;
	if (mask & IB_QP_PORT)
		qp->port = attr->port_num;
	if (mask & IB_QP_ALT_PATH)
		qp->alt_port = attr->alt_port_num;
	if (mask & IB_QP_ACCESS_FLAGS)
		qp->access = attr->qp_access_flags & CX_REMOTE_ACCESS;
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC)
		qp->max_dest_rd_atomic = attr->max_dest_rd_atomic;
}

/* The port stays: QP0 and QP1 keep theirs, and any other QP must name one again. */
static void cx_ib_qp_forget_attrs(struct cx_ib_qp *qp)
{
	qp->given = 0;
	qp->qkey = 0;
	qp->pkey_index = 0;
	qp->alt_port = 0;
	qp->access = 0;
	qp->max_dest_rd_atomic = 0;
}

/* Takes what firmware said to a transition, and returns what the caller is to hear. */
static int cx_ib_qp_finish_change(struct cx_ib_qp *qp, const struct cx_ib_qp_change *change,
				  int err)
{
	bool stops = change->to == IB_QPS_RESET || change->to == IB_QPS_ERR;
	struct cx_dev *dev = cx_dev_of(qp);

	lockdep_assert_held(&qp->lock);
	/* A consumer that drains a QP goes on to free its buffers, whatever we say. */
	if (stops && qp->sq.cq)
		cx_reset_on_error(dev, err, "stopping a QP");
	/* A dead card has stopped all its QPs. */
	if (err && !(stops && cx_dead(dev)))
		return err;

	cx_ib_qp_remember(qp, change->attr, change->mask);
	/* Either the flush after a death sees this state, or we see the death. */
	smp_store_mb(qp->state, change->to);
	if (change->to == IB_QPS_ERR && qp->ib.srq && cx_dead(dev))
		cx_ib_qp_event(&qp->obj, CX_EV_LAST_WQE);
	if (change->to == IB_QPS_RESET) {
		cx_ib_qp_forget_attrs(qp);
		cx_ib_rings_reset(qp);
	}
	return 0;
}

static bool cx_ib_pkey_index_ok(struct cx_ib_dev *ibdev, u32 number, u16 index)
{
	const struct cx_ib_port *port = cx_ib_rdma_port(ibdev, number);

	return port && index < (port->hw->type == CX_PORT_IB ? port->hw->pkeys : 1);
}

/* Frames need an Ethernet port, and no RoCE on it. */
static bool cx_ib_port_serves(struct cx_ib_qp *qp, u32 number)
{
	const struct cx_port *port = cx_port(cx_dev_of(qp), number);

	if (qp->ib.qp_type == IB_QPT_RAW_PACKET)
		return port && port->type == CX_PORT_ETH;
	return cx_ib_rdma_port(cx_ibdev_of(qp), number);
}

static bool cx_ib_paths_ok(struct cx_ib_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	u32 port = mask & IB_QP_PORT ? attr->port_num : READ_ONCE(qp->port);
	struct cx_ib_dev *ibdev = cx_ibdev_of(qp);

	if (mask & IB_QP_PORT && !cx_ib_port_serves(qp, port))
		return false;
	if (mask & IB_QP_PORT && !cx_ib_groups_allow_port(qp, port))
		return false;
	if (mask & IB_QP_PKEY_INDEX && !cx_ib_pkey_index_ok(ibdev, port, attr->pkey_index))
		return false;
	if (mask & IB_QP_AV && !cx_ib_path_ok(ibdev, &attr->ah_attr))
		return false;
	return !(mask & IB_QP_ALT_PATH) ||
	       (cx_ib_path_ok(ibdev, &attr->alt_ah_attr) &&
		cx_ib_pkey_index_ok(ibdev, attr->alt_port_num, attr->alt_pkey_index));
}

/* Each of these goes into a bit field of the context, and must not spill. */
static bool cx_ib_numbers_ok(const struct ib_device_attr *limits,
			     const struct cx_ib_qp_change *change)
{
	const struct ib_qp_attr *attr = change->attr;
	const struct {
		int bit;
		u32 value, min, max;
	} ranges[] = {
		{ IB_QP_PATH_MTU, attr->path_mtu, IB_MTU_256, IB_MTU_4096 },
		{ IB_QP_PATH_MIG_STATE, attr->path_mig_state, IB_MIG_MIGRATED, IB_MIG_ARMED },
		{ IB_QP_DEST_QPN, attr->dest_qp_num, 0, CX_MAX_QPN },
		{ IB_QP_TIMEOUT, attr->timeout, 0, CX_MAX_TIMER },
		{ IB_QP_ALT_PATH, attr->alt_timeout, 0, CX_MAX_TIMER },
		{ IB_QP_MIN_RNR_TIMER, attr->min_rnr_timer, 0, CX_MAX_TIMER },
		{ IB_QP_RETRY_CNT, attr->retry_cnt, 0, CX_MAX_RETRIES },
		{ IB_QP_RNR_RETRY, attr->rnr_retry, 0, CX_MAX_RETRIES },
		{ IB_QP_MAX_QP_RD_ATOMIC, attr->max_rd_atomic, 0,
		  change->max_rd_atomic ?: limits->max_qp_init_rd_atom },
		{ IB_QP_MAX_DEST_RD_ATOMIC, attr->max_dest_rd_atomic, 0, limits->max_qp_rd_atom },
	};
	int i;

	for (i = 0; i < ARRAY_SIZE(ranges); i++)
		if (change->mask & ranges[i].bit &&
		    (ranges[i].value < ranges[i].min || ranges[i].value > ranges[i].max))
			return false;
	return true;
}

static bool cx_ib_change_ok(struct cx_ib_qp *qp, const struct cx_ib_qp_change *change)
{
	if (change->from > IB_QPS_ERR || change->to > IB_QPS_ERR)
		return false;
	if (qp->state == IB_QPS_RESET && change->from != IB_QPS_RESET)
		return false;
	if (change->type != IB_QPT_DRIVER &&
	    !ib_modify_qp_is_ok(change->from, change->to, change->type, change->mask))
		return false;
	return cx_ib_paths_ok(qp, change->attr, change->mask) &&
	       cx_ib_numbers_ok(&qp->ib.device->attrs, change);
}

/**
 * cx_ib_qp_modify() - the body of a family's modify_qp
 * @qp: the QP
 * @change: the request, with its type, attributes and mask
 * @transition: tells firmware, under qp->lock. Never called for RESET to RESET.
 *
 * Return: 0, or an error with the QP as it was.
 */
int cx_ib_qp_modify(struct cx_ib_qp *qp, struct cx_ib_qp_change *change,
		    int (*transition)(struct cx_ib_qp *qp, const struct cx_ib_qp_change *change))
{
	static const struct ib_qp_attr nothing;
	int mask = change->mask;
	int err;

	if (mask & ~IB_QP_ATTR_STANDARD_BITS ||
	    (mask & IB_QP_ALT_PATH && !cx_ib_has(cx_ibdev_of(qp), CX_F_PATH_MIGRATION)))
		return cx_ib_refuse(qp->ib.device, -EOPNOTSUPP,
				    "QP attributes %#x are not supported", mask);

	guard(mutex)(&qp->lock);
	change->from = mask & IB_QP_CUR_STATE ? change->attr->cur_qp_state : qp->state;
	change->to = mask & IB_QP_STATE ? change->attr->qp_state : change->from;
	if (!cx_ib_change_ok(qp, change))
		return cx_ib_refuse(qp->ib.device, -EINVAL,
				    "QP %#x: bad attributes %#x, from state %d to %d",
				    qp->obj.number, mask, change->from, change->to);

	if (change->to == IB_QPS_RESET) {
		if (qp->state == IB_QPS_RESET)
			return 0;
		change->attr = &nothing;
		change->mask = IB_QP_STATE;
	}
	err = transition(qp, change);
	return cx_ib_qp_finish_change(qp, change, err);
}

/*
 * A context has a value in every field, set or not: its zeros can decode as port
 * 1 and a read depth of 1, and firmware takes some fields only on the way to RTR.
 * The RDMA core acts on the answer, as when it lets a QP leave a multicast group.
 */
static void cx_ib_qp_correct_attrs(const struct cx_ib_qp *qp, struct ib_qp_attr *attr)
{
#define ONLY_IF(flag, field) ({						\
	if (!(qp->given & IB_QP_##flag))				\
		memset(&attr->field, 0, sizeof(attr->field));		\
})
	ONLY_IF(AV, ah_attr);
	ONLY_IF(ALT_PATH, alt_ah_attr);
	ONLY_IF(ALT_PATH, alt_port_num);
	ONLY_IF(ALT_PATH, alt_pkey_index);
	ONLY_IF(ALT_PATH, alt_timeout);
	ONLY_IF(DEST_QPN, dest_qp_num);
	ONLY_IF(RQ_PSN, rq_psn);
	ONLY_IF(SQ_PSN, sq_psn);
	ONLY_IF(TIMEOUT, timeout);
	ONLY_IF(RETRY_CNT, retry_cnt);
	ONLY_IF(RNR_RETRY, rnr_retry);
	ONLY_IF(MIN_RNR_TIMER, min_rnr_timer);
	ONLY_IF(MAX_QP_RD_ATOMIC, max_rd_atomic);
#undef ONLY_IF

	/* Once there is a path, migration can change these two in the card. */
	if (!(qp->given & IB_QP_AV)) {
		attr->port_num = qp->port;
		attr->pkey_index = qp->pkey_index;
	}
	attr->qkey = qp->qkey;
	/* For a depth of 0, the card has a depth of 1 and no right to read. */
	attr->qp_access_flags = qp->access;
	if (!qp->max_dest_rd_atomic)
		attr->max_dest_rd_atomic = 0;
}

int cx_ib_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		   struct ib_qp_init_attr *init)
{
	struct cx_ib_qp *qp = to_cx_qp(ibqp);
	int err = 0;

	memset(attr, 0, sizeof(*attr));
	mutex_lock(&qp->lock);
	if (qp->state != IB_QPS_RESET)
		err = cx_ibdev_of(qp)->family->qp->query(qp, attr);
	/* The card moves a QP on errors. Only the driver ever resets one. */
	if (!err && attr->qp_state != IB_QPS_RESET) {
		qp->state = attr->qp_state;
		cx_ib_qp_correct_attrs(qp, attr);
	}
	mutex_unlock(&qp->lock);

	attr->cur_qp_state = attr->qp_state;
	attr->cap = qp->cap;
	*init = (struct ib_qp_init_attr){
		.qp_context = ibqp->qp_context,
		.send_cq = ibqp->send_cq,
		.recv_cq = ibqp->recv_cq,
		.srq = ibqp->srq,
		.xrcd = ibqp->xrcd,
		.cap = qp->cap,
		.sq_sig_type = qp->signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR,
		.qp_type = ibqp->qp_type,
		.create_flags = qp->create_flags,
	};
	return err;
}
