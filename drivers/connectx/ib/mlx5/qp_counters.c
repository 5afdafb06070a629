// SPDX-License-Identifier: GPL-2.0
/*
 * Counter sets for chosen QPs, as "rdma statistic qp" binds them.
 *
 * A QP takes its set on leaving RESET, and can change it only in RTS. So the
 * set that it is bound to and the one that the card has for it may differ for
 * a while, and a set stays until neither its counter nor a context names it.
 * Here, set 0 stands for the port's.
 */
#include "compat/counter.h"
#include "priv.h"

static void cx_mlx5_counter_set_put(struct cx_ib_dev *ibdev, u8 set)
{
	if (set && refcount_dec_and_test(&to_cx_mlx5_ibdev(ibdev)->set_users[set]))
		cx_mlx5_destroy(to_cx_mlx5(ibdev->dev), CX_MLX5_Q_COUNTER, 0, set);
}

static int cx_mlx5_counter_set_alloc(struct rdma_counter *counter)
{
	struct cx_ib_dev *ibdev = to_cx_ibdev(counter->device);
	struct cx_mlx5_dev *mdev = to_cx_mlx5(ibdev->dev);
	refcount_t *users = to_cx_mlx5_ibdev(ibdev)->set_users;
	u32 set;
	int err;

	err = cx_mlx5_alloc(mdev, CX_MLX5_Q_COUNTER, cx_mlx5_shared_uid(mdev), &set);
	if (err)
		return err;
	/* The RDMA core takes 0 for a counter that has no set yet. */
	if (!set || set >= CX_MLX5_COUNTER_SETS) {
		cx_mlx5_destroy(mdev, CX_MLX5_Q_COUNTER, 0, set);
		return cx_ib_refuse(counter->device, -EIO, "firmware gave counter set %u", set);
	}
	refcount_set(&users[set], 1);
	counter->id = set;
	return 0;
}

/* Notes that the QP's context now names @set. */
static void cx_mlx5_qp_hold_set(struct cx_ib_qp *qp, u8 set)
{
	struct cx_mlx5_ib_qp *own = to_cx_mlx5_qp(qp);

	if (set)
		refcount_inc(&cx_mlx5_ibdev_of(qp)->set_users[set]);
	cx_mlx5_counter_set_put(cx_ibdev_of(qp), own->held_set);
	own->held_set = set;
}

/* Whether firmware's @set is a port's, or one that QPs are bound to. */
bool cx_mlx5_counter_set_is_shared(struct cx_ib_dev *ibdev, u8 set)
{
	struct cx_port *at;

	cx_for_each_active_port(ibdev->dev, at)
		if (cx_mlx5_ib_port(ibdev, at->number)->counter_set == set)
			return true;
	return refcount_read(&to_cx_mlx5_ibdev(ibdev)->set_users[set]);
}

/* Firmware's number for @set, for a QP on @port. */
u32 cx_mlx5_qp_counter_set(struct cx_ib_qp *qp, u8 set, u8 port)
{
	return set ?: cx_mlx5_ib_port(cx_ibdev_of(qp), port)->counter_set;
}

static int cx_mlx5_qp_change_set(struct cx_ib_qp *qp, u8 set)
{
	const struct cx_mlx5_qp_attr qpc = {
		.uid = cx_mlx5_qp_uid(qp),
		.counter_set_id = cx_mlx5_qp_counter_set(qp, set, READ_ONCE(qp->port)),
	};
	int err;

	err = cx_mlx5_qp_modify(cx_mlx5_of(qp), qp->obj.number, MLX5_CMD_OP_RTS2RTS_QP,
				MLX5_QP_OPTPAR_COUNTER_SET_ID, &qpc);
	if (!err)
		cx_mlx5_qp_hold_set(qp, set);
	return err;
}

/* After a transition. A change of set that fails is tried again at the next. */
void cx_mlx5_qp_counters_follow(struct cx_ib_qp *qp, enum ib_qp_state from, enum ib_qp_state to)
{
	const struct cx_mlx5_ib_qp *own = to_cx_mlx5_qp(qp);

	if (to == IB_QPS_RESET)
		cx_mlx5_qp_hold_set(qp, 0);
	else if (from == IB_QPS_RESET)
		cx_mlx5_qp_hold_set(qp, own->bound_set);
	else if (to == IB_QPS_RTS && own->held_set != own->bound_set)
		cx_mlx5_qp_change_set(qp, own->bound_set);
}

/* Errors take a QP out of RTS behind the driver's back. */
static noinline_for_stack bool cx_mlx5_qp_has_left_rts(struct cx_ib_qp *qp)
{
	struct cx_mlx5_qp_attr qpc;

	return !cx_mlx5_qp_query(cx_mlx5_of(qp), cx_mlx5_qp_uid(qp), qp->obj.number, &qpc) &&
	       qpc.state != MLX5_QP_STATE_RTS;
}

static int cx_mlx5_qp_bind_set(struct cx_ib_qp *qp, struct rdma_counter *counter)
{
	bool raw = to_cx_mlx5_qp(qp)->raw;
	u8 set = counter ? counter->id : 0;
	int err;

	guard(mutex)(&qp->lock);
	/* The RDMA core has looked, but under no lock of the QP's. */
	if (!counter == !qp->ib.counter)
		return cx_ib_refuse(qp->ib.device, -EINVAL, "the QP's counter has changed meanwhile");
	if (qp->state != IB_QPS_RESET && !MLX5_CAP_GEN(cx_mlx5_of(qp), rts2rts_qp_counters_set_id))
		return cx_ib_refuse(qp->ib.device, -EOPNOTSUPP,
				    "this firmware changes a QP's counters only in RESET");
	if (raw && counter && qp->state != IB_QPS_RESET)
		return cx_ib_refuse(qp->ib.device, -EOPNOTSUPP,
				    "a raw QP takes its counters only in RESET");

	if (qp->state == IB_QPS_RTS && !raw && !cx_mlx5_qp_has_left_rts(qp)) {
		err = cx_mlx5_qp_change_set(qp, set);
		if (err)
			return err;
	}
	to_cx_mlx5_qp(qp)->bound_set = set;
	qp->ib.counter = counter;
	return 0;
}

static int cx_mlx5_counter_dealloc(struct rdma_counter *counter)
{
	cx_mlx5_counter_set_put(to_cx_ibdev(counter->device), counter->id);
	counter->id = 0;
	return 0;
}

static int cx_mlx5_counter_bind_qp(struct rdma_counter *counter, CX_COUNTER_QP(ibqp))
{
	bool first = !counter->id;
	int err;

	err = first ? cx_mlx5_counter_set_alloc(counter) : 0;
	if (err)
		return err;
	err = cx_mlx5_qp_bind_set(to_cx_qp(ibqp), counter);
	if (err && first)
		cx_mlx5_counter_dealloc(counter);
	return err;
}

static int cx_mlx5_counter_unbind_qp(CX_COUNTER_QP(ibqp))
{
	return cx_mlx5_qp_bind_set(to_cx_qp(ibqp), NULL);
}

/* The RDMA core adds them to the port's, place by place. */
static struct rdma_hw_stats *cx_mlx5_counter_alloc_stats(struct rdma_counter *counter)
{
	return cx_ib_alloc_port_stats(counter->device, counter->port);
}

static int cx_mlx5_counter_update_stats(struct rdma_counter *counter)
{
	return cx_mlx5_read_counter_set(to_cx_ibdev(counter->device), counter->id, counter->stats);
}

static const struct ib_device_ops cx_mlx5_qp_counter_verbs = {
	.counter_alloc_stats = cx_mlx5_counter_alloc_stats,
	.counter_bind_qp = cx_mlx5_counter_bind_qp,
	.counter_dealloc = cx_mlx5_counter_dealloc,
	.counter_unbind_qp = cx_mlx5_counter_unbind_qp,
	.counter_update_stats = cx_mlx5_counter_update_stats,
};

void cx_mlx5_qp_counters_offer(struct cx_ib_dev *ibdev)
{
	cx_set_counter_ops(&ibdev->ib, &cx_mlx5_qp_counter_verbs);
}
