// SPDX-License-Identifier: GPL-2.0
/*
 * Raw-packet QPs. The card has no such thing: one is an SQ behind a TIS, an RQ
 * behind a TIR, or both. An RSS QP is only a TIR, in front of a table of WQs.
 */
#include "raw.h"

#define LOOPBACK_FLAGS	(MLX5_QP_FLAG_TIR_ALLOW_SELF_LB_UC | MLX5_QP_FLAG_TIR_ALLOW_SELF_LB_MC)
/* libmlx5 asks every QP to scatter into its CQEs, which these queues ignore. */
#define USER_FLAGS	(LOOPBACK_FLAGS | MLX5_QP_FLAG_UAR_PAGE_INDEX | MLX5_QP_FLAG_SIGNATURE | \
			 MLX5_QP_FLAG_SCATTER_CQE | MLX5_QP_FLAG_ALLOW_SCATTER_CQE)

#define GIVES(name)	MLX5_IB_CREATE_QP_RESP_MASK_##name

#define IPV4		(MLX5_RX_HASH_SRC_IPV4 | MLX5_RX_HASH_DST_IPV4)
#define IPV6		(MLX5_RX_HASH_SRC_IPV6 | MLX5_RX_HASH_DST_IPV6)
#define TCP		(MLX5_RX_HASH_SRC_PORT_TCP | MLX5_RX_HASH_DST_PORT_TCP)
#define UDP		(MLX5_RX_HASH_SRC_PORT_UDP | MLX5_RX_HASH_DST_PORT_UDP)

struct cx_mlx5_raw_qp {
	struct cx_ib_qp *qp;
	struct cx_mlx5_raw_queue sq;
	struct cx_mlx5_raw_queue rq;
	u32 domain;
	u32 tis;			/* with @sq */
	u32 tir;
	bool has_tir;
};

static void cx_mlx5_raw_sq_event(struct cx_object *obj, enum cx_object_event type)
{
	cx_ib_qp_event(&container_of(obj, struct cx_mlx5_raw_qp, sq.obj)->qp->obj, type);
}

static void cx_mlx5_raw_rq_event(struct cx_object *obj, enum cx_object_event type)
{
	cx_ib_qp_event(&container_of(obj, struct cx_mlx5_raw_qp, rq.obj)->qp->obj, type);
}

static int cx_mlx5_raw_open_sender(struct cx_mlx5_raw_qp *raw, const struct mlx5_ib_create_qp *req)
{
	struct cx_ib_qp *qp = raw->qp;
	struct cx_mlx5_ib_qp *own = to_cx_mlx5_qp(qp);
	struct cx_mlx5_sq_attr attr = {
		.wq = { .pd = to_cx_pd(qp->ib.pd)->number, .entries = qp->sq.entries,
			.shift = ilog2(MLX5_SEND_WQE_BB) },
		.cq = to_cx_cq(qp->ib.send_cq)->obj.number,
		.user_index = own->user_index,
		.tis = &raw->tis,
	};
	int err;

	err = cx_mlx5_doorbell_get(cx_mlx5_of(qp), qp->mem.ctx, &own->doorbell);
	if (err)
		return err;
	attr.uar = own->doorbell.uar;
	err = cx_mlx5_tis_create(cx_mlx5_of(qp), cx_mlx5_qp_uid(qp), raw->domain, &raw->tis);
	if (err)
		return err;
	raw->sq.obj.event = cx_mlx5_raw_sq_event;
	err = cx_mlx5_raw_sq_open(&raw->sq, qp->mem.ctx, &attr, req->sq_buf_addr, req->db_addr);
	if (err)
		cx_mlx5_destroy(cx_mlx5_of(qp), CX_MLX5_TIS, cx_mlx5_qp_uid(qp), raw->tis);
	return err;
}

static int cx_mlx5_raw_open_tir(struct cx_mlx5_raw_qp *raw, struct cx_mlx5_tir_attr *attr, u32 flags)
{
	int err;

	attr->uid = cx_mlx5_qp_uid(raw->qp);
	attr->transport_domain = raw->domain;
	if (flags & MLX5_QP_FLAG_TIR_ALLOW_SELF_LB_UC)
		attr->lets_own_in |= MLX5_TIRC_SELF_LB_BLOCK_BLOCK_UNICAST;
	if (flags & MLX5_QP_FLAG_TIR_ALLOW_SELF_LB_MC)
		attr->lets_own_in |= MLX5_TIRC_SELF_LB_BLOCK_BLOCK_MULTICAST;
	err = cx_mlx5_tir_create(cx_mlx5_of(raw->qp), attr, &raw->tir);
	raw->has_tir = !err;
	return err;
}

static int cx_mlx5_raw_open_receiver(struct cx_mlx5_raw_qp *raw,
				     const struct mlx5_ib_create_qp *req)
{
	struct cx_ib_qp *qp = raw->qp;
	struct cx_mlx5_rq_attr attr = {
		.wq = { .pd = to_cx_pd(qp->ib.pd)->number, .entries = qp->rq.entries,
			.shift = qp->rq.shift },
		.cq = to_cx_cq(qp->ib.recv_cq)->obj.number,
		.user_index = to_cx_mlx5_qp(qp)->user_index,
		.strip_vlan = qp->create_flags & IB_QP_CREATE_CVLAN_STRIPPING,
		.pads_end = qp->create_flags & IB_QP_CREATE_PCI_WRITE_END_PADDING,
		.signed_wqes = req->flags & MLX5_QP_FLAG_SIGNATURE,
	};
	struct cx_mlx5_tir_attr tir = { .direct = true };
	int err;

	raw->rq.obj.event = cx_mlx5_raw_rq_event;
	err = cx_mlx5_raw_rq_open(&raw->rq, qp->mem.ctx, &attr, req->buf_addr, req->db_addr);
	if (err)
		return err;
	tir.queues = raw->rq.number;
	return cx_mlx5_raw_open_tir(raw, &tir, req->flags);
}

static int cx_mlx5_raw_open_queues(struct cx_mlx5_raw_qp *raw, struct ib_udata *udata)
{
	struct cx_ib_qp *qp = raw->qp;
	struct mlx5_ib_create_qp req;
	int err;

	err = cx_mlx5_qp_take_request(qp, udata, &req, USER_FLAGS);
	if (err)
		return err;
	if (qp->ib.srq || (!qp->sq.entries && !qp->rq.entries))
		return cx_ib_refuse(qp->ib.device, -EINVAL, "a raw QP needs a queue of its own");
	qp->cap.max_recv_wr = qp->rq.entries;
	qp->cap.max_recv_sge = qp->rq.max_sge;

	err = qp->sq.entries ? cx_mlx5_raw_open_sender(raw, &req) : 0;
	if (!err && qp->rq.entries)
		err = cx_mlx5_raw_open_receiver(raw, &req);
	qp->ib.qp_num = qp->sq.entries ? raw->sq.number : raw->rq.number;
	return err;
}

/* A TIR hashes frames of one IP version and one protocol. */
static int cx_mlx5_raw_choose_hash(struct cx_ib_qp *qp, u64 fields, struct cx_mlx5_tir_attr *tir)
{
	if (fields & ~(u64)CX_MLX5_RAW_HASH_FIELDS)
		return cx_ib_refuse(qp->ib.device, -EOPNOTSUPP, "fields %#llx cannot be hashed",
				    fields);
	if ((fields & IPV4 && fields & IPV6) || (fields & TCP && fields & UDP) ||
	    (!fields && qp->ib.rwq_ind_tbl->log_ind_tbl_size))
		return cx_ib_refuse(qp->ib.device, -EINVAL, "no frame has just the fields %#llx",
				    fields);

	tir->ipv6 = fields & IPV6;
	tir->udp = fields & UDP;
	if (fields & (MLX5_RX_HASH_SRC_IPV4 | MLX5_RX_HASH_SRC_IPV6))
		tir->hashed |= CX_MLX5_HASH(SRC_IP);
	if (fields & (MLX5_RX_HASH_DST_IPV4 | MLX5_RX_HASH_DST_IPV6))
		tir->hashed |= CX_MLX5_HASH(DST_IP);
	if (fields & (MLX5_RX_HASH_SRC_PORT_TCP | MLX5_RX_HASH_SRC_PORT_UDP))
		tir->hashed |= CX_MLX5_HASH(L4_SPORT);
	if (fields & (MLX5_RX_HASH_DST_PORT_TCP | MLX5_RX_HASH_DST_PORT_UDP))
		tir->hashed |= CX_MLX5_HASH(L4_DPORT);
	return 0;
}

static int cx_mlx5_raw_open_rss(struct cx_mlx5_raw_qp *raw, struct ib_udata *udata)
{
	struct cx_ib_qp *qp = raw->qp;
	struct mlx5_ib_create_qp_rss req;
	struct cx_mlx5_tir_attr tir = {
		.queues = qp->ib.rwq_ind_tbl->ind_tbl_num,
		.key = req.rx_hash_key,
	};
	int err;

	err = cx_ib_request(udata, &req, sizeof(req), sizeof(req));
	if (err)
		return err;
	if (req.comp_mask || req.flags & ~LOOPBACK_FLAGS || qp->create_flags ||
	    req.rx_hash_function != MLX5_RX_HASH_FUNC_TOEPLITZ)
		return cx_ib_refuse(qp->ib.device, -EOPNOTSUPP,
				    "RSS with flags %#x or function %u is not supported", req.flags,
				    req.rx_hash_function);
	if (req.rx_key_len != MLX5_FLD_SZ_BYTES(tirc, rx_hash_toeplitz_key))
		return cx_ib_refuse(qp->ib.device, -EINVAL, "an RSS key has 40 bytes, not %u",
				    req.rx_key_len);
	err = cx_mlx5_raw_choose_hash(qp, req.rx_hash_fields_mask, &tir);
	if (err)
		return err;
	return cx_mlx5_raw_open_tir(raw, &tir, req.flags);
}

/* Also of one that is partly made. */
void cx_mlx5_raw_qp_destroy(struct cx_ib_qp *qp)
{
	struct cx_mlx5_raw_qp *raw = to_cx_mlx5_qp(qp)->raw;
	bool sends = raw->sq.mem.pages;

	if (raw->has_tir)
		cx_mlx5_destroy(cx_mlx5_of(qp), CX_MLX5_TIR, cx_mlx5_qp_uid(qp), raw->tir);
	cx_mlx5_raw_queue_close(&raw->rq);
	cx_mlx5_raw_queue_close(&raw->sq);
	if (sends)
		cx_mlx5_destroy(cx_mlx5_of(qp), CX_MLX5_TIS, cx_mlx5_qp_uid(qp), raw->tis);
	cx_mlx5_qp_counters_follow(qp, qp->state, IB_QPS_RESET);
	cx_mlx5_doorbell_put(&to_cx_mlx5_qp(qp)->doorbell);
	kfree(raw);
}

/* A process with DEVX learns the numbers of the parts, for its own commands. */
static int cx_mlx5_raw_qp_respond(const struct cx_mlx5_raw_qp *raw, struct ib_udata *udata)
{
	const struct mlx5_ib_create_qp_resp reply = {
		.comp_mask = (raw->sq.mem.pages ? GIVES(SQN) | GIVES(TISN) : 0) |
			     (raw->rq.mem.pages ? GIVES(RQN) : 0) | (raw->has_tir ? GIVES(TIRN) : 0),
		.sqn = raw->sq.number,
		.tisn = raw->tis,
		.rqn = raw->rq.number,
		.tirn = raw->tir,
	};

	return cx_ib_respond(udata, &reply, cx_mlx5_qp_uid(raw->qp) ? sizeof(reply) : 0);
}

bool cx_mlx5_raw_qp_has_name(struct cx_ib_qp *qp, u32 name)
{
	const struct cx_mlx5_raw_qp *raw = to_cx_mlx5_qp(qp)->raw;

	if (raw->sq.mem.pages && (name == cx_mlx5_name(CX_MLX5_SQ, raw->sq.number) ||
				  name == cx_mlx5_name(CX_MLX5_TIS, raw->tis)))
		return true;
	return raw->rq.mem.pages && name == cx_mlx5_name(CX_MLX5_RQ, raw->rq.number);
}

/* The rest of create_qp, for a QP that cx_ib_qp_init() has started. */
int cx_mlx5_raw_qp_create(struct cx_ib_qp *qp, struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	struct cx_mlx5_raw_qp *raw = kzalloc(sizeof(*raw), GFP_KERNEL_ACCOUNT);
	int err;

	if (!raw)
		return -ENOMEM;
	raw->qp = qp;
	to_cx_mlx5_qp(qp)->raw = raw;
	qp->mem.ctx = rdma_udata_to_drv_context(udata, struct cx_ib_ucontext, ib);

	err = cx_mlx5_transport_domain(qp->mem.ctx, &raw->domain);
	if (!err)
		err = init->rwq_ind_tbl ? cx_mlx5_raw_open_rss(raw, udata) :
					  cx_mlx5_raw_open_queues(raw, udata);
	if (!err)
		err = cx_mlx5_raw_qp_respond(raw, udata);
	if (err)
		cx_mlx5_raw_qp_destroy(qp);
	else
		init->cap = qp->cap;
	return err;
}

static int cx_mlx5_raw_qp_stop(struct cx_mlx5_raw_qp *raw, enum cx_mlx5_wq_state to)
{
	const struct cx_mlx5_wq_change change = { .to = to };
	int err = cx_mlx5_raw_queue_move(&raw->rq, change);

	return err ?: cx_mlx5_raw_queue_move(&raw->sq, change);
}

/* It receives from INIT on, and sends in RTS. */
static int cx_mlx5_raw_qp_move(struct cx_ib_qp *qp, const struct cx_ib_qp_change *change)
{
	struct cx_mlx5_wq_change ready = { .to = CX_MLX5_WQ_READY };
	struct cx_mlx5_ib_qp *own = to_cx_mlx5_qp(qp);
	u32 set;

	switch (change->to) {
	case IB_QPS_RESET:
		return cx_mlx5_raw_qp_stop(own->raw, CX_MLX5_WQ_RESET);
	case IB_QPS_ERR:
		return cx_mlx5_raw_qp_stop(own->raw, CX_MLX5_WQ_ERROR);
	case IB_QPS_INIT:
		if (change->from != IB_QPS_RESET)
			return 0;
		set = cx_mlx5_qp_counter_set(qp, own->bound_set, change->attr->port_num);
		ready.q_counter = &set;
		return cx_mlx5_raw_queue_move(&own->raw->rq, ready);
	case IB_QPS_RTR:
		return 0;
	case IB_QPS_RTS:
		return cx_mlx5_raw_queue_move(&own->raw->sq, ready);
	default:
		return cx_ib_refuse(qp->ib.device, -EINVAL, "a raw QP has no state %d", change->to);
	}
}

int cx_mlx5_raw_qp_change(struct cx_ib_qp *qp, const struct cx_ib_qp_change *change)
{
	int err;

	if (qp->ib.rwq_ind_tbl)
		return cx_ib_refuse(qp->ib.device, -EOPNOTSUPP, "an RSS QP has no states");
	err = cx_mlx5_raw_qp_move(qp, change);
	if (!err && (change->from == IB_QPS_RESET || change->to == IB_QPS_RESET))
		cx_mlx5_qp_counters_follow(qp, change->from, change->to);
	return err;
}

int cx_mlx5_raw_qp_query(struct cx_ib_qp *qp, struct ib_qp_attr *attr)
{
	struct cx_mlx5_raw_qp *raw = to_cx_mlx5_qp(qp)->raw;
	int err = cx_mlx5_raw_queue_refresh(&raw->rq) ?: cx_mlx5_raw_queue_refresh(&raw->sq);

	if (err)
		return err;
	attr->qp_state = qp->state;
	if (raw->rq.state == CX_MLX5_WQ_ERROR)
		attr->qp_state = IB_QPS_ERR;
	else if (raw->sq.state == CX_MLX5_WQ_ERROR && qp->state != IB_QPS_ERR)
		attr->qp_state = IB_QPS_SQE;
	return 0;
}

/* What a flow leads to, or NULL for a QP that takes no frames. */
const u32 *cx_mlx5_raw_qp_tir(struct ib_qp *ibqp)
{
	const struct cx_mlx5_raw_qp *raw;

	if (ibqp->qp_type != IB_QPT_RAW_PACKET)
		return NULL;
	raw = to_cx_mlx5_qp(to_cx_qp(ibqp))->raw;
	return raw->has_tir ? &raw->tir : NULL;
}
