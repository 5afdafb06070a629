// SPDX-License-Identifier: GPL-2.0
/*
 * The driver's own send-only QPs, which the RDMA core does not know of. They
 * are UD QPs to the common half. Their owners serialize changes of state.
 */
#include "priv.h"

int cx_mlx5_internal_qp_move(struct cx_mlx5_ib_qp *qp, enum ib_qp_state to,
			     const struct ib_qp_attr *attr, int mask)
{
	const struct cx_mlx5_qp_change change = {
		.base = { .attr = attr, .mask = mask, .from = qp->base.state, .to = to },
	};
	int err = cx_mlx5_qp_change(&qp->base, &change.base);

	if (!err)
		qp->base.state = to;
	return err;
}

void cx_mlx5_internal_qp_close(struct cx_mlx5_ib_qp *qp)
{
	cx_mlx5_ib_destroy_qp(&qp->base.ib, NULL);
	kfree(qp);
}

static struct cx_mlx5_ib_qp *cx_mlx5_internal_qp_create(struct ib_pd *pd,
							struct ib_qp_init_attr *init,
							struct cx_mlx5_ib_qp *sends_for)
{
	struct cx_mlx5_ib_qp *qp = kzalloc(sizeof(*qp), GFP_KERNEL);
	int err;

	if (!qp)
		return ERR_PTR(-ENOMEM);
	init->qp_type = IB_QPT_UD;
	qp->is_sender = sends_for;
	qp->is_umr = !sends_for;

	err = cx_ib_qp_create_internal(&qp->base, pd, init, sends_for ? &sends_for->base.ib : NULL);
	if (!err)
		return qp;
	kfree(qp);
	return ERR_PTR(err);
}

/* A sender for the QP1 @sends_for, or without one a UMR queue; ready to send. */
struct cx_mlx5_ib_qp *cx_mlx5_internal_qp_open(struct ib_pd *pd, struct ib_qp_init_attr *init,
					       const struct ib_qp_attr *attr,
					       struct cx_mlx5_ib_qp *sends_for)
{
	struct cx_mlx5_ib_qp *qp = cx_mlx5_internal_qp_create(pd, init, sends_for);
	int err;

	if (IS_ERR(qp))
		return qp;
	err = cx_mlx5_internal_qp_move(qp, IB_QPS_INIT, attr,
				       IB_QP_PORT | IB_QP_PKEY_INDEX | IB_QP_QKEY);
	if (!err)
		err = cx_mlx5_internal_qp_move(qp, IB_QPS_RTR, attr, 0);
	if (!err)
		err = cx_mlx5_internal_qp_move(qp, IB_QPS_RTS, attr, 0);
	if (!err)
		return qp;
	cx_mlx5_internal_qp_close(qp);
	return ERR_PTR(err);
}
