// SPDX-License-Identifier: GPL-2.0
/*
 * A QP's context, to and from the verbs' attributes. Each change of state is one
 * command with a whole context. Firmware takes from it what that transition
 * requires, and those optional fields that a mask in front names.
 */
#include <linux/bitfield.h>

#include "priv.h"

/* Where a field shares a member of struct mlx4_qp_path. */
#define ACK_TIMEOUT		GENMASK(7, 3)
#define PKEY_INDEX		GENMASK(6, 0)

#define LOG_ACK_INTERVAL	8	/* packets between requests for an ACK */
#define LOG_MAX_DATAGRAM	13
#define LOG_MAX_MAD_PACKET	11

static const u8 states[] = {
	[IB_QPS_RESET] = MLX4_QP_STATE_RST,
	[IB_QPS_INIT] = MLX4_QP_STATE_INIT,
	[IB_QPS_RTR] = MLX4_QP_STATE_RTR,
	[IB_QPS_RTS] = MLX4_QP_STATE_RTS,
	[IB_QPS_SQD] = MLX4_QP_STATE_SQD,
	[IB_QPS_SQE] = MLX4_QP_STATE_SQER,
	[IB_QPS_ERR] = MLX4_QP_STATE_ERR,
};

static const u8 migration_states[] = {
	[IB_MIG_MIGRATED] = MLX4_QP_PM_MIGRATED,
	[IB_MIG_REARM] = MLX4_QP_PM_REARM,
	[IB_MIG_ARMED] = MLX4_QP_PM_ARMED,
};

/* The attributes that are optional in some transition, as firmware names them. */
static const struct {
	int attribute;
	u32 optional;
} optionals[] = {
	{ IB_QP_ACCESS_FLAGS | IB_QP_MAX_DEST_RD_ATOMIC,
	  MLX4_QP_OPTPAR_RRE | MLX4_QP_OPTPAR_RWE | MLX4_QP_OPTPAR_RAE },
	{ IB_QP_AV, MLX4_QP_OPTPAR_PRIMARY_ADDR_PATH | MLX4_QP_OPTPAR_SCHED_QUEUE },
	{ IB_QP_ALT_PATH, MLX4_QP_OPTPAR_ALT_ADDR_PATH },
	{ IB_QP_PATH_MIG_STATE, MLX4_QP_OPTPAR_PM_STATE },
	{ IB_QP_PKEY_INDEX, MLX4_QP_OPTPAR_PKEY_INDEX },
	{ IB_QP_QKEY, MLX4_QP_OPTPAR_Q_KEY },
	{ IB_QP_TIMEOUT, MLX4_QP_OPTPAR_ACK_TIMEOUT },
	{ IB_QP_RETRY_CNT, MLX4_QP_OPTPAR_RETRY_COUNT },
	{ IB_QP_RNR_RETRY, MLX4_QP_OPTPAR_RNR_RETRY },
	{ IB_QP_MIN_RNR_TIMER, MLX4_QP_OPTPAR_RNR_TIMEOUT },
	{ IB_QP_MAX_QP_RD_ATOMIC, MLX4_QP_OPTPAR_SRA_MAX },
	{ IB_QP_MAX_DEST_RD_ATOMIC, MLX4_QP_OPTPAR_RRA_MAX },
};

static const struct {
	int access;
	u32 bit;
} remote_rights[] = {
	{ IB_ACCESS_REMOTE_READ, MLX4_QP_BIT_RRE },
	{ IB_ACCESS_REMOTE_WRITE, MLX4_QP_BIT_RWE },
	{ IB_ACCESS_REMOTE_ATOMIC, MLX4_QP_BIT_RAE },
};

static u8 cx_mlx4_service_type(enum ib_qp_type type)
{
	switch (type) {
	case IB_QPT_RC:
		return MLX4_QP_ST_RC;
	case IB_QPT_UC:
		return MLX4_QP_ST_UC;
	case IB_QPT_UD:
		return MLX4_QP_ST_UD;
	case IB_QPT_XRC_INI:
	case IB_QPT_XRC_TGT:
		return MLX4_QP_ST_XRC;
	default:
		return MLX4_QP_ST_MLX;
	}
}

/* A target QP's memory is the kernel's, but a process asked for it. */
static bool cx_mlx4_is_privileged(const struct cx_ib_qp *qp)
{
	return !qp->mem.ctx && qp->ib.qp_type != IB_QPT_XRC_TGT;
}

/* What was settled when the QP was made. */
static void cx_mlx4_write_identity(struct cx_ib_qp *qp, struct cx_mlx4_qp_attr *qpc)
{
	struct ib_cq *send_cq = qp->ib.send_cq, *recv_cq = qp->ib.recv_cq;
	struct ib_pd *pd = qp->ib.pd;

	if (qp->ib.qp_type == IB_QPT_XRC_TGT) {
		pd = to_cx_mlx4_xrcd(to_cx_xrcd(qp->ib.xrcd))->pd;
		send_cq = to_cx_mlx4_xrcd(to_cx_xrcd(qp->ib.xrcd))->cq;
	}
	if (qp->ib.rwq_ind_tbl)
		send_cq = qp->ib.rwq_ind_tbl->ind_tbl[0]->cq;
	if (cx_mlx4_service_type(qp->ib.qp_type) == MLX4_QP_ST_XRC || qp->ib.rwq_ind_tbl)
		recv_cq = send_cq;

	qpc->service = cx_mlx4_service_type(to_cx_mlx4_qp(qp)->proxy ? IB_QPT_UD : qp->ib.qp_type);
	qpc->pd = to_cx_pd(pd)->number;
	qpc->cqn_send = to_cx_cq(send_cq)->obj.number;
	qpc->cqn_recv = to_cx_cq(recv_cq)->obj.number;
	qpc->uar = cx_mlx4_uar_of(cx_mlx4_of(qp), &qp->mem);
	qpc->sq = (struct cx_mlx4_wq_size){ qp->sq.entries, qp->sq.shift };
	qpc->rq = (struct cx_mlx4_wq_size){ qp->rq.entries, qp->rq.shift };
	qpc->log_ack_req_freq = LOG_ACK_INTERVAL;
	qpc->fast_register = cx_mlx4_is_privileged(qp);
	if (cx_ib_is_datagram(qp)) {
		qpc->mtu = IB_MTU_4096;
		qpc->log_msg_max = cx_ib_is_special(qp) ? LOG_MAX_MAD_PACKET : LOG_MAX_DATAGRAM;
	}
	qpc->has_srq = qp->ib.srq;
	if (qp->ib.srq)
		qpc->srq = to_cx_srq(qp->ib.srq)->obj.number;
}

/* What firmware takes once, on the way out of RESET. */
static void cx_mlx4_write_memory(struct cx_ib_qp *qp, struct cx_mlx4_qp_attr *qpc)
{
	qpc->mtt = &to_cx_mlx4_qp(qp)->mtt;
	qpc->no_prefetch = to_cx_mlx4_qp(qp)->no_prefetch;
	qpc->reserved_lkey = cx_mlx4_is_privileged(qp);
	if (qp->rq.entries)
		qpc->db = qp->mem.db.dma;
	if (qp->ib.qp_type == IB_QPT_XRC_TGT)
		qpc->xrcd = to_cx_xrcd(qp->ib.xrcd)->number;
}

static void cx_mlx4_write_transport(struct cx_ib_qp *qp, struct cx_mlx4_qp_attr *qpc,
				    const struct ib_qp_attr *attr, int mask)
{
#define GIVEN(flag, field, value)	(qpc->field = mask & IB_QP_##flag ? (value) : 0)
	GIVEN(QKEY, qkey, attr->qkey);
	GIVEN(DEST_QPN, remote_qpn, attr->dest_qp_num);
	GIVEN(SQ_PSN, next_send_psn, attr->sq_psn);
	GIVEN(RQ_PSN, next_recv_psn, attr->rq_psn);
	GIVEN(RETRY_CNT, retry_count, attr->retry_cnt);
	GIVEN(RNR_RETRY, rnr_retry, attr->rnr_retry);
	GIVEN(MIN_RNR_TIMER, min_rnr_nak, attr->min_rnr_timer);
	GIVEN(MAX_QP_RD_ATOMIC, log_sra_max, order_base_2(attr->max_rd_atomic));
	GIVEN(MAX_DEST_RD_ATOMIC, log_rra_max, order_base_2(attr->max_dest_rd_atomic));
	GIVEN(EN_SQD_ASYNC_NOTIFY, tell_when_drained, attr->en_sqd_async_notify);
#undef GIVEN
	if (!(mask & (IB_QP_ACCESS_FLAGS | IB_QP_MAX_DEST_RD_ATOMIC)))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(remote_rights); i++)
		if (cx_ib_qp_access(qp, attr, mask) & remote_rights[i].access)
			qpc->rights |= remote_rights[i].bit;
}

static int cx_mlx4_write_paths(struct cx_ib_qp *qp, struct cx_mlx4_qp_attr *qpc,
			       const struct ib_qp_attr *attr, int mask)
{
	u32 port = mask & IB_QP_PORT ? attr->port_num : qp->port;
	struct cx_mlx4_dev *mdev = cx_mlx4_of(qp);
	int err = 0;

	qpc->pm_state = migration_states[mask & IB_QP_PATH_MIG_STATE ? attr->path_mig_state :
								       IB_MIG_MIGRATED];
	if (mask & IB_QP_PATH_MTU) {
		qpc->mtu = attr->path_mtu;
		qpc->log_msg_max = ilog2(mdev->dev.caps.max_msg_size);
	}
	if (mask & IB_QP_PKEY_INDEX)
		qpc->primary.pkey_index = attr->pkey_index;
	if (mask & IB_QP_TIMEOUT)
		qpc->primary.ackto = FIELD_PREP(ACK_TIMEOUT, attr->timeout);
	if (mask & IB_QP_AV)
		err = cx_mlx4_path_write(mdev, &qpc->primary, &attr->ah_attr, port);
	if (err || !(mask & IB_QP_ALT_PATH))
		return err;

	qpc->alternate.pkey_index = attr->alt_pkey_index;
	qpc->alternate.ackto = FIELD_PREP(ACK_TIMEOUT, attr->alt_timeout);
	return cx_mlx4_path_write(mdev, &qpc->alternate, &attr->alt_ah_attr, attr->alt_port_num);
}

/* The port first matters to the card on the way to RTR, or when it changes. */
static void cx_mlx4_write_port(struct cx_ib_qp *qp, struct cx_mlx4_qp_attr *qpc,
			       const struct cx_ib_qp_change *change)
{
	struct mlx4_qp_path *path = &qpc->primary;
	struct cx_mlx4_dev *mdev = cx_mlx4_of(qp);

	if (change->to == IB_QPS_SQD && (change->mask & (IB_QP_PORT | IB_QP_AV)) == IB_QP_PORT) {
		path->sched_queue = cx_mlx4_path_schedule(qp->ib.qp_type, change->attr->port_num);
		qpc->optional |= MLX4_QP_OPTPAR_SCHED_QUEUE;
	}
	if (change->to != IB_QPS_RTR)
		return;

	if (cx_ib_is_datagram(qp) || qp->ib.qp_type == IB_QPT_RAW_PACKET)
		path->sched_queue = cx_mlx4_path_schedule(qp->ib.qp_type, qp->port);
	path->counter_index = cx_mlx4_port_counter(mdev, qp->port, to_cx_mlx4_qp(qp)->on_ethernet);
	if (mdev->caps.counters)
		qpc->optional |= MLX4_QP_OPTPAR_COUNTER_INDEX;
}

/* Either end of a tunnel sends by loopback, and its MADs are of any partition. */
static void cx_mlx4_write_tunnel(struct cx_mlx4_qp_attr *qpc, const struct cx_ib_qp_change *change)
{
	if (change->mask & IB_QP_PKEY_INDEX)
		qpc->primary.disable_pkey_check = CX_MLX4_PATH_ANY_PKEY;
	if (change->to == IB_QPS_RTR)
		qpc->primary.fl = CX_MLX4_PATH_LOOPBACK;
}

/* A QP on Ethernet holds table entries, which change hands only on success. */
static int cx_mlx4_qp_submit(struct cx_ib_qp *qp, struct cx_mlx4_qp_attr *qpc,
			     const struct cx_ib_qp_change *change)
{
	struct cx_mlx4_ib_qp *own = to_cx_mlx4_qp(qp);
	struct cx_mlx4_source source = {};
	int err = 0;

	if (own->on_ethernet)
		err = cx_mlx4_roce_context(qp, qpc, change, &source);
	if (!err)
		err = cx_mlx4_qp_modify(cx_mlx4_of(qp), qp->obj.number, states[change->from], qpc);
	if (!err && source.port)
		swap(source, own->source);
	cx_mlx4_source_put(cx_mlx4_of(qp), &source);
	return err;
}

static int cx_mlx4_qp_transition(struct cx_ib_qp *qp, const struct cx_ib_qp_change *change)
{
	struct cx_mlx4_qp_attr qpc = { .state = states[change->to] };
	int err;

	cx_mlx4_write_identity(qp, &qpc);
	if (change->from == IB_QPS_RESET)
		cx_mlx4_write_memory(qp, &qpc);
	cx_mlx4_write_transport(qp, &qpc, change->attr, change->mask);
	err = cx_mlx4_write_paths(qp, &qpc, change->attr, change->mask);
	if (err)
		return err;

	cx_mlx4_write_port(qp, &qpc, change);
	if (to_cx_mlx4_qp(qp)->tunnel_end)
		cx_mlx4_write_tunnel(&qpc, change);
	for (size_t i = 0; i < ARRAY_SIZE(optionals); i++)
		if (change->mask & optionals[i].attribute)
			qpc.optional |= optionals[i].optional;
	return cx_mlx4_qp_submit(qp, &qpc, change);
}

/*
 * The link is up for as long as QP0 can receive the subnet manager's packets. A
 * refusal is logged, and QP0's next change of state tries again.
 */
static void cx_mlx4_follow_qp0(struct cx_ib_qp *qp, enum ib_qp_state state)
{
	bool wanted = state != IB_QPS_RESET && state != IB_QPS_INIT && state != IB_QPS_ERR;
	bool *open = &to_cx_mlx4_qp(qp)->port_open;

	if (wanted != *open && !cx_mlx4_link_set(cx_mlx4_of(qp), qp->port, wanted))
		*open = wanted;
}

static int cx_mlx4_qp_move(struct cx_ib_qp *qp, const struct cx_ib_qp_change *change)
{
	int err;

	if (change->to != IB_QPS_RESET)
		return cx_mlx4_qp_transition(qp, change);
	err = cx_mlx4_qp_reset(cx_mlx4_of(qp), qp->obj.number);
	if (!err)
		cx_mlx4_roce_forget(qp);
	return err;
}

/* The twin goes first, so that a failure leaves QP1 in the state that we know. */
static int cx_mlx4_move_both(struct cx_ib_qp *qp, const struct cx_ib_qp_change *change)
{
	/* A failed send has stopped only one of the two, and we are not told which. */
	bool either = change->from == IB_QPS_SQE && change->to == IB_QPS_RTS;
	int twin_err = cx_mlx4_twin_modify(qp, change->attr, change->mask);
	int err;

	if (twin_err && !either)
		return twin_err;
	err = cx_mlx4_qp_move(qp, change);
	return either && !twin_err ? 0 : err;
}

static int cx_mlx4_qp_change(struct cx_ib_qp *qp, const struct cx_ib_qp_change *change)
{
	enum ib_qp_state from = change->from, to = change->to;
	const struct ib_qp_attr *attr = change->attr;
	int mask = change->mask;
	struct cx_port *port = cx_port(cx_dev_of(qp), mask & IB_QP_PORT ? attr->port_num :
				       qp->port);
	struct cx_mlx4_ib_qp *own = to_cx_mlx4_qp(qp);
	int err;

	if (from == IB_QPS_RESET && !qp->mem.ctx)
		cx_mlx4_sq_clear(qp);
	if (to == IB_QPS_INIT)
		own->on_ethernet = port->type == CX_PORT_ETH;
	else if ((mask & IB_QP_PORT) && own->on_ethernet != (port->type == CX_PORT_ETH))
		return cx_ib_refuse(qp->ib.device, -EINVAL,
				    "a QP cannot move to another link layer");

	err = own->twin ? cx_mlx4_move_both(qp, change) : cx_mlx4_qp_move(qp, change);
	if (err)
		return err;

	if (mask & IB_QP_SQ_PSN)
		own->psn = attr->sq_psn;
	if (qp->ib.qp_type == IB_QPT_SMI)
		cx_mlx4_follow_qp0(qp, to);
	return 0;
}

int cx_mlx4_ib_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			 struct ib_udata *udata)
{
	struct cx_ib_qp_change change = { .type = ibqp->qp_type, .attr = attr, .mask = mask };

	if (!cx_ib_request_is_empty(udata))
		return cx_ib_refuse(ibqp->device, -EOPNOTSUPP, "modify_qp has an unknown request");
	return cx_ib_qp_modify(to_cx_qp(ibqp), &change, cx_mlx4_qp_change);
}

/* The index of @value in a table of the card's codes, or -EIO. */
static int cx_mlx4_verbs_code(const u8 *table, size_t size, u8 value)
{
	const u8 *found = memchr(table, value, size);

	return found ? found - table : -EIO;
}

static void cx_mlx4_read_connection(struct cx_ib_qp *qp, const struct cx_mlx4_qp_attr *qpc,
				    struct ib_qp_attr *attr)
{
	attr->dest_qp_num = qpc->remote_qpn;
	attr->timeout = FIELD_GET(ACK_TIMEOUT, qpc->primary.ackto);
	attr->retry_cnt = qpc->retry_count;
	attr->rnr_retry = qpc->rnr_retry;
	attr->min_rnr_timer = qpc->min_rnr_nak;
	attr->max_rd_atomic = BIT(qpc->log_sra_max);
	attr->max_dest_rd_atomic = BIT(qpc->log_rra_max);
	for (size_t i = 0; i < ARRAY_SIZE(remote_rights); i++)
		if (qpc->rights & remote_rights[i].bit)
			attr->qp_access_flags |= remote_rights[i].access;

	cx_mlx4_path_read(qp->ib.device, &qpc->primary, &attr->ah_attr);
	cx_mlx4_path_read(qp->ib.device, &qpc->alternate, &attr->alt_ah_attr);
	attr->alt_port_num = rdma_ah_get_port_num(&attr->alt_ah_attr);
	attr->alt_pkey_index = FIELD_GET(PKEY_INDEX, qpc->alternate.pkey_index);
	attr->alt_timeout = FIELD_GET(ACK_TIMEOUT, qpc->alternate.ackto);
}

int cx_mlx4_ib_qp_query(struct cx_ib_qp *qp, struct ib_qp_attr *attr)
{
	struct cx_mlx4_qp_attr qpc;
	int err, state, migration;

	err = cx_mlx4_qp_query(cx_mlx4_of(qp), qp->obj.number, &qpc);
	if (err)
		return err;

	attr->sq_draining = qpc.state == MLX4_QP_STATE_SQ_DRAINING;
	state = attr->sq_draining ? IB_QPS_SQD :
				    cx_mlx4_verbs_code(states, sizeof(states), qpc.state);
	migration = cx_mlx4_verbs_code(migration_states, sizeof(migration_states), qpc.pm_state);
	if (state < 0 || migration < 0)
		return -EIO;

	attr->qp_state = state;
	attr->path_mig_state = migration;
	attr->path_mtu = qpc.mtu;
	attr->port_num = state == IB_QPS_INIT ? qp->port : cx_mlx4_path_port(&qpc.primary);
	attr->pkey_index = FIELD_GET(PKEY_INDEX, qpc.primary.pkey_index);
	attr->qkey = qpc.qkey;
	attr->sq_psn = qpc.next_send_psn;
	attr->rq_psn = qpc.next_recv_psn;
	if (!cx_ib_is_datagram(qp) && qp->ib.qp_type != IB_QPT_RAW_PACKET)
		cx_mlx4_read_connection(qp, &qpc, attr);
	return 0;
}
