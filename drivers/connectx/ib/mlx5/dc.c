// SPDX-License-Identifier: GPL-2.0
/**
 * DOC: mlx5 dynamic connections
 *
 * A DC initiator (DCI) is a QP without a receive queue, and each of its requests
 * names a target and that target's access key. A target (DCT) has no queues at all:
 * it serves any initiator that knows the key, and receives into an SRQ. libmlx5
 * presents both as QPs of the type ``IB_QPT_DRIVER``.
 *
 * Firmware makes a target whole and never changes it. So the driver gathers its
 * attributes, and it gets its number only on the way to RTR.
 */
#include <rdma/restrack.h>

#include <connectx/mlx5/dct.h>

#include "priv.h"

#define KIND_FLAGS	(MLX5_QP_FLAG_TYPE_DCI | MLX5_QP_FLAG_TYPE_DCT)
#define DCT_FLAGS	(MLX5_QP_FLAG_TYPE_DCT | MLX5_QP_FLAG_SCATTER_CQE | \
			 MLX5_QP_FLAG_ALLOW_SCATTER_CQE)
/* The only code for data in a CQE that a target has. */
#define SCATTER_64_BYTES	0x02

#define PLACE		(IB_QP_PKEY_INDEX | IB_QP_PORT)

struct cx_mlx5_dct {
	struct cx_mlx5_dct_attr attr;
	bool made;
};

/* The attributes of a transition, beside the state. */
struct cx_mlx5_dc_step {
	u8 from;
	u8 to;
	int required;
	int optional;
};

/* Beside these, an initiator may go from any state to RESET, and from any other to ERR. */
static const struct cx_mlx5_dc_step cx_mlx5_dci_steps[] = {
	{ IB_QPS_RESET, IB_QPS_INIT, PLACE },
	{ IB_QPS_INIT, IB_QPS_INIT, 0, PLACE },
	{ IB_QPS_INIT, IB_QPS_RTR, IB_QP_PATH_MTU, IB_QP_PKEY_INDEX | IB_QP_AV },
	{ IB_QPS_RTR, IB_QPS_RTS,
	  IB_QP_SQ_PSN | IB_QP_MAX_QP_RD_ATOMIC | IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY,
	  IB_QP_MIN_RNR_TIMER },
	{ IB_QPS_RTS, IB_QPS_RTS, 0, IB_QP_MIN_RNR_TIMER },
	{}
};

static const struct cx_mlx5_dc_step cx_mlx5_dct_steps[] = {
	{ IB_QPS_RESET, IB_QPS_INIT, PLACE | IB_QP_ACCESS_FLAGS },
	{ IB_QPS_INIT, IB_QPS_RTR, IB_QP_AV | IB_QP_PATH_MTU | IB_QP_MIN_RNR_TIMER },
	{}
};

static int cx_mlx5_dc_check_step(struct cx_ib_qp *qp, const struct cx_mlx5_dc_step *step,
				 const struct cx_ib_qp_change *change)
{
	for (; step->to; step++)
		if (step->from == change->from && step->to == change->to &&
		    (change->mask & ~step->optional) == (step->required | IB_QP_STATE))
			return 0;
	return cx_ib_refuse(qp->ib.device, -EINVAL, "DC takes no attributes %#x from state %d to %d",
			    change->mask, change->from, change->to);
}

static int cx_mlx5_dc_request(struct ib_udata *udata, struct mlx5_ib_create_qp *req)
{
	return cx_ib_request(udata, req, sizeof(*req), offsetofend(typeof(*req), flags));
}

/* In place of cx_ib_qp_check_type(). Says whether the request is for a @target. */
int cx_mlx5_dc_check(struct cx_ib_qp *qp, const struct ib_qp_init_attr *init, u32 known_flags,
		     struct ib_udata *udata, bool *target)
{
	struct mlx5_ib_create_qp req;
	int err;

	if (!udata || !MLX5_CAP_GEN(cx_mlx5_of(qp), dct) || init->create_flags & ~known_flags ||
	    init->rwq_ind_tbl)
		return cx_ib_refuse(qp->ib.device, -EOPNOTSUPP, "DC with flags %#x is not supported",
				    init->create_flags);
	err = cx_mlx5_dc_request(udata, &req);
	if (err)
		return err;
	if (!is_power_of_2(req.flags & KIND_FLAGS))
		return cx_ib_refuse(qp->ib.device, -EINVAL, "a DC QP is an initiator or a target");
	*target = req.flags & MLX5_QP_FLAG_TYPE_DCT;
	if (*target ? !init->srq : init->cap.max_recv_wr || init->cap.max_recv_sge)
		return cx_ib_refuse(qp->ib.device, -EINVAL, "DC receives into a target's SRQ alone");
	return 0;
}

static int cx_mlx5_dci_change(struct cx_ib_qp *qp, const struct cx_ib_qp_change *change)
{
	bool stops = change->to == IB_QPS_RESET ||
		     (change->to == IB_QPS_ERR && change->from != IB_QPS_RESET);
	int err = 0;

	if (!stops || change->mask != IB_QP_STATE)
		err = cx_mlx5_dc_check_step(qp, cx_mlx5_dci_steps, change);
	return err ?: cx_mlx5_qp_change(qp, change);
}

/* The rest of create_qp, for a target that cx_ib_qp_init() has started. */
int cx_mlx5_dct_open(struct cx_ib_qp *qp, struct ib_udata *udata)
{
	struct cx_mlx5_ib_qp *own = to_cx_mlx5_qp(qp);
	struct cx_ib_cq *cq = to_cx_cq(qp->ib.recv_cq);
	struct cx_mlx5_dev *mdev = cx_mlx5_of(qp);
	struct mlx5_ib_create_qp req;
	int err;

	err = cx_mlx5_dc_request(udata, &req);
	if (err)
		return err;
	if (req.flags & ~DCT_FLAGS || req.reserved)
		return cx_ib_refuse(qp->ib.device, -EOPNOTSUPP, "a target cannot have flags %#x",
				    req.flags);
	err = cx_mlx5_user_index(udata, req.uidx, &own->user_index);
	if (err)
		return err;
	err = cx_ib_respond(udata, NULL, 0);
	if (err)
		return err;
	own->dct = kzalloc(sizeof(*own->dct), GFP_KERNEL_ACCOUNT);
	if (!own->dct)
		return -ENOMEM;

	qp->mem.ctx = cx_mlx5_pd_context(qp->ib.pd);
	own->dct->attr = (struct cx_mlx5_dct_attr) {
		.uid = cx_mlx5_qp_uid(qp),
		.pd = to_cx_pd(qp->ib.pd)->number,
		.cqn = cq->obj.number,
		.srqn_xrqn = to_cx_srq(qp->ib.srq)->obj.number,
		.user_index = own->user_index,
		.dc_access_key = req.access_key,
		.ece = MLX5_CAP_GEN(mdev, ece_support) ? req.ece_options : 0,
	};
	if (req.flags & MLX5_QP_FLAG_SCATTER_CQE && MLX5_CAP_GEN(mdev, sctr_data_cqe) &&
	    cq->cqe_size == 128)
		own->dct->attr.cs_res = SCATTER_64_BYTES;
	/* The RDMA core lists QPs by their numbers. */
	rdma_restrack_no_track(&qp->ib.res);
	return 0;
}

void cx_mlx5_dct_close(struct cx_ib_qp *qp)
{
	struct cx_mlx5_dct *dct = to_cx_mlx5_qp(qp)->dct;

	if (dct->made) {
		cx_mlx5_dct_drain(cx_mlx5_of(qp), dct->attr.uid, qp->obj.number);
		cx_mlx5_destroy(cx_mlx5_of(qp), CX_MLX5_DCT, dct->attr.uid, qp->obj.number);
	}
	kfree(dct);
}

static int cx_mlx5_dct_place(struct cx_ib_qp *qp, struct cx_mlx5_dct_attr *dctc,
			     const struct ib_qp_attr *attr)
{
	struct cx_mlx5_dev *mdev = cx_mlx5_of(qp);
	bool atomics = attr->qp_access_flags & IB_ACCESS_REMOTE_ATOMIC;
	u8 mode = atomics ? cx_mlx5_atomic_mode(mdev, MLX5_CAP_ATOMIC(mdev, atomic_size_dc)) : 0;

	if (atomics && !mode)
		return cx_ib_refuse(qp->ib.device, -EOPNOTSUPP, "the card has no atomics");
	dctc->rae = atomics;
	dctc->atomic_mode = mode;
	dctc->rre = !!(attr->qp_access_flags & IB_ACCESS_REMOTE_READ);
	dctc->rwe = !!(attr->qp_access_flags & IB_ACCESS_REMOTE_WRITE);
	dctc->port = attr->port_num;
	dctc->pkey_index = attr->pkey_index;
	dctc->counter_set_id = cx_mlx5_qp_counter_set(qp, 0, attr->port_num);
	return 0;
}

static int cx_mlx5_dct_make(struct cx_ib_qp *qp, struct cx_mlx5_dct *dct,
			    const struct ib_qp_attr *attr)
{
	const struct rdma_ah_attr *path = &attr->ah_attr;
	int err;

	dct->attr.mtu = attr->path_mtu;
	dct->attr.min_rnr_nak = attr->min_rnr_timer;
	dct->attr.my_addr_index = path->grh.sgid_index;
	dct->attr.tclass = path->grh.traffic_class;
	dct->attr.flow_label = path->grh.flow_label;
	dct->attr.hop_limit = path->grh.hop_limit;
	dct->attr.eth_prio = path->type == RDMA_AH_ATTR_TYPE_ROCE ? path->sl : 0;
	err = cx_mlx5_dct_create(cx_mlx5_of(qp), &dct->attr, &qp->obj.number);
	dct->made = !err;
	return err;
}

static int cx_mlx5_dct_change(struct cx_ib_qp *qp, const struct cx_ib_qp_change *change)
{
	struct cx_mlx5_dct *dct = to_cx_mlx5_qp(qp)->dct;
	u32 *ece = to_cx_mlx5_change(change)->ece;
	int err;

	err = cx_mlx5_dc_check_step(qp, cx_mlx5_dct_steps, change);
	if (err)
		return err;
	/* The last options that were given count. */
	if (ece && *ece)
		dct->attr.ece = *ece;
	err = change->to == IB_QPS_INIT ? cx_mlx5_dct_place(qp, &dct->attr, change->attr) :
					  cx_mlx5_dct_make(qp, dct, change->attr);
	if (ece)
		*ece = dct->attr.ece;
	return err;
}

int cx_mlx5_dc_modify(struct cx_ib_qp *qp, struct cx_mlx5_qp_change *change)
{
	change->base.max_rd_atomic = BIT(min(MLX5_CAP_GEN(cx_mlx5_of(qp), log_max_ra_res_dc), 7U));
	return cx_ib_qp_modify(qp, &change->base,
			       to_cx_mlx5_qp(qp)->dct ? cx_mlx5_dct_change : cx_mlx5_dci_change);
}

void cx_mlx5_dct_query(struct cx_ib_qp *qp, struct ib_qp_attr *attr)
{
	const struct cx_mlx5_dct_attr *dctc = &to_cx_mlx5_qp(qp)->dct->attr;

	attr->qp_state = qp->state;
	attr->port_num = dctc->port;
	attr->pkey_index = dctc->pkey_index;
	attr->path_mtu = dctc->mtu;
	attr->min_rnr_timer = dctc->min_rnr_nak;
	attr->ah_attr.port_num = dctc->port;
	rdma_ah_set_grh(&attr->ah_attr, NULL, dctc->flow_label, dctc->my_addr_index,
			dctc->hop_limit, dctc->tclass);
}
