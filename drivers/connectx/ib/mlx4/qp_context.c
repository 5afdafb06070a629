// SPDX-License-Identifier: GPL-2.0
/*
 * A QP's context, to and from the verbs' attributes. Each change of state is one
 * command with a whole context. Firmware takes from it what that transition
 * requires, and those optional fields that a mask in front names.
 */
#include <linux/bitfield.h>

#include "priv.h"

/* Where a field shares a member of struct mlx4_qp_context. */
#define FLAGS_MIGRATION		GENMASK(12, 11)
#define MTU			GENMASK(7, 5)
#define QUEUE_NO_PREFETCH	BIT(7)
#define RESERVED_LKEY		BIT(4)
#define ACK_TIMEOUT		GENMASK(7, 3)
#define PKEY_INDEX		GENMASK(6, 0)
#define PARAMS_ACK_EVERY	GENMASK(31, 28)	/* log2, in packets */
#define PARAMS_LOG_READS	GENMASK(23, 21)
#define PARAMS_RETRIES		GENMASK(18, 16)
#define PARAMS_RNR_RETRIES	GENMASK(15, 13)
#define PARAMS_FAST_REGISTER	BIT(11)
#define RNR_TIMER		GENMASK(28, 24)
#define PSN			GENMASK(23, 0)
#define HAS_SRQ			BIT(24)

#define BE32(field, value)	cpu_to_be32(FIELD_PREP(field, value))
#define GET(field, word)	FIELD_GET(field, be32_to_cpu(word))

#define LOG_ACK_EVERY		8
#define LOG_MAX_DATAGRAM	13
#define LOG_MAX_MAD_PACKET	11
/* A QP with no receive queue is known to work with this in place of its size. */
#define NO_RECEIVE_QUEUE	0xfc

#define TELL_WHEN_DRAINED	BIT(31)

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

/* Of a transition that the verbs allow, other than to RESET. */
static u16 cx_mlx4_transition_opcode(enum ib_qp_state from, enum ib_qp_state to)
{
	static const u16 to_rts[IB_QPS_ERR + 1] = {
		[IB_QPS_RTR] = MLX4_CMD_RTR2RTS_QP,
		[IB_QPS_RTS] = MLX4_CMD_RTS2RTS_QP,
		[IB_QPS_SQD] = MLX4_CMD_SQD2RTS_QP,
		[IB_QPS_SQE] = MLX4_CMD_SQERR2RTS_QP,
	};

	switch (to) {
	case IB_QPS_INIT:
		return from == to ? MLX4_CMD_INIT2INIT_QP : MLX4_CMD_RST2INIT_QP;
	case IB_QPS_RTR:
		return MLX4_CMD_INIT2RTR_QP;
	case IB_QPS_RTS:
		return to_rts[from];
	case IB_QPS_SQD:
		return from == to ? MLX4_CMD_SQD2SQD_QP : MLX4_CMD_RTS2SQD_QP;
	default:
		return MLX4_CMD_2ERR_QP;
	}
}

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
static void cx_mlx4_write_identity(struct cx_ib_qp *qp, struct mlx4_qp_context *c)
{
	struct ib_cq *send_cq = qp->ib.send_cq, *recv_cq = qp->ib.recv_cq;
	struct ib_pd *pd = qp->ib.pd;

	if (qp->ib.qp_type == IB_QPT_XRC_TGT) {
		pd = to_cx_mlx4_xrcd(to_cx_xrcd(qp->ib.xrcd))->pd;
		send_cq = to_cx_mlx4_xrcd(to_cx_xrcd(qp->ib.xrcd))->cq;
	}
	if (cx_mlx4_service_type(qp->ib.qp_type) == MLX4_QP_ST_XRC)
		recv_cq = send_cq;

	c->flags = BE32(CX_MLX4_QP_SERVICE, cx_mlx4_service_type(qp->ib.qp_type));
	c->local_qpn = cpu_to_be32(qp->obj.number);
	c->pd = cpu_to_be32(to_cx_pd(pd)->number);
	c->cqn_send = cpu_to_be32(to_cx_cq(send_cq)->obj.number);
	c->cqn_recv = cpu_to_be32(to_cx_cq(recv_cq)->obj.number);
	c->usr_page = cpu_to_be32(cx_mlx4_uar_id(cx_mlx4_uar_of(cx_mlx4_of(qp), &qp->mem)));
	c->sq_size_stride = cx_mlx4_queue_size(qp->sq.entries, qp->sq.shift);
	c->rq_size_stride = qp->rq.entries ? cx_mlx4_queue_size(qp->rq.entries, qp->rq.shift) :
					     NO_RECEIVE_QUEUE;

	c->params1 = BE32(PARAMS_ACK_EVERY, LOG_ACK_EVERY);
	if (cx_mlx4_is_privileged(qp))
		c->params1 |= cpu_to_be32(PARAMS_FAST_REGISTER);
	if (cx_ib_is_datagram(qp))
		c->mtu_msgmax = FIELD_PREP(MTU, IB_MTU_4096) |
				(cx_ib_is_special(qp) ? LOG_MAX_MAD_PACKET : LOG_MAX_DATAGRAM);
	if (qp->ib.srq) {
		c->srqn = cpu_to_be32(HAS_SRQ | to_cx_srq(qp->ib.srq)->obj.number);
		c->params2 = cpu_to_be32(MLX4_QP_BIT_RIC);
	}
}

/* What firmware takes once, on the way out of RESET. */
static void cx_mlx4_write_memory(struct cx_ib_qp *qp, struct mlx4_qp_context *c)
{
	cx_mlx4_qp_set_ring(c, &to_cx_mlx4_qp(qp)->mtt);
	if (qp->rq.entries)
		c->db_rec_addr = cpu_to_be64(qp->mem.db.dma);
	if (to_cx_mlx4_qp(qp)->no_prefetch)
		c->sq_size_stride |= QUEUE_NO_PREFETCH;
	if (qp->ib.qp_type == IB_QPT_XRC_TGT)
		c->xrcd = cpu_to_be32(to_cx_xrcd(qp->ib.xrcd)->number);
	if (cx_mlx4_is_privileged(qp))
		c->rlkey_roce_mode = RESERVED_LKEY;
}

static void cx_mlx4_write_requester(struct mlx4_qp_context *c, const struct ib_qp_attr *attr,
				    int mask)
{
	if (mask & IB_QP_DEST_QPN)
		c->remote_qpn = cpu_to_be32(attr->dest_qp_num & CX_MLX4_NUMBER_MASK);
	if (mask & IB_QP_SQ_PSN)
		c->next_send_psn = BE32(PSN, attr->sq_psn);
	if (mask & IB_QP_RETRY_CNT)
		c->params1 |= BE32(PARAMS_RETRIES, attr->retry_cnt);
	if (mask & IB_QP_RNR_RETRY)
		c->params1 |= BE32(PARAMS_RNR_RETRIES, attr->rnr_retry);
	if (mask & IB_QP_MAX_QP_RD_ATOMIC)
		c->params1 |= BE32(PARAMS_LOG_READS, order_base_2(attr->max_rd_atomic));
}

static void cx_mlx4_write_responder(struct cx_ib_qp *qp, struct mlx4_qp_context *c,
				    const struct ib_qp_attr *attr, int mask)
{
	unsigned int i;

	if (mask & IB_QP_QKEY)
		c->qkey = cpu_to_be32(attr->qkey);
	if (mask & IB_QP_RQ_PSN)
		c->rnr_nextrecvpsn |= BE32(PSN, attr->rq_psn);
	if (mask & IB_QP_MIN_RNR_TIMER)
		c->rnr_nextrecvpsn |= BE32(RNR_TIMER, attr->min_rnr_timer);
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC)
		c->params2 |= BE32(PARAMS_LOG_READS, order_base_2(attr->max_dest_rd_atomic));
	if (!(mask & (IB_QP_ACCESS_FLAGS | IB_QP_MAX_DEST_RD_ATOMIC)))
		return;
	for (i = 0; i < ARRAY_SIZE(remote_rights); i++)
		if (cx_ib_qp_access(qp, attr, mask) & remote_rights[i].access)
			c->params2 |= cpu_to_be32(remote_rights[i].bit);
}

static int cx_mlx4_write_paths(struct cx_ib_qp *qp, struct mlx4_qp_context *c,
			       const struct ib_qp_attr *attr, int mask)
{
	u32 port = mask & IB_QP_PORT ? attr->port_num : qp->port;
	struct cx_mlx4_dev *mdev = cx_mlx4_of(qp);
	int err = 0;

	if (mask & IB_QP_PATH_MTU)
		c->mtu_msgmax = FIELD_PREP(MTU, attr->path_mtu) |
				ilog2(mdev->dev.caps.max_msg_size);
	if (mask & IB_QP_PKEY_INDEX)
		c->pri_path.pkey_index = attr->pkey_index;
	if (mask & IB_QP_TIMEOUT)
		c->pri_path.ackto = FIELD_PREP(ACK_TIMEOUT, attr->timeout);
	if (mask & IB_QP_AV)
		err = cx_mlx4_path_write(mdev, &c->pri_path, &attr->ah_attr, port);
	if (err || !(mask & IB_QP_ALT_PATH))
		return err;

	c->alt_path.pkey_index = attr->alt_pkey_index;
	c->alt_path.ackto = FIELD_PREP(ACK_TIMEOUT, attr->alt_timeout);
	return cx_mlx4_path_write(mdev, &c->alt_path, &attr->alt_ah_attr, attr->alt_port_num);
}

/* The port first matters to the card on the way to RTR, or when it changes. */
static u32 cx_mlx4_write_port(struct cx_ib_qp *qp, struct mlx4_qp_path *path,
			      const struct ib_qp_attr *attr, int mask, u16 opcode)
{
	struct cx_mlx4_dev *mdev = cx_mlx4_of(qp);

	if (opcode == MLX4_CMD_SQD2SQD_QP && (mask & IB_QP_PORT) && !(mask & IB_QP_AV)) {
		path->sched_queue = cx_mlx4_path_schedule(qp->ib.qp_type, attr->port_num);
		return MLX4_QP_OPTPAR_SCHED_QUEUE;
	}
	if (opcode != MLX4_CMD_INIT2RTR_QP)
		return 0;

	if (cx_ib_is_datagram(qp))
		path->sched_queue = cx_mlx4_path_schedule(qp->ib.qp_type, qp->port);
	path->counter_index = cx_mlx4_port_counter(mdev, qp->port, to_cx_mlx4_qp(qp)->on_ethernet);
	return mdev->caps.counters ? MLX4_QP_OPTPAR_COUNTER_INDEX : 0;
}

/* A QP on Ethernet holds table entries, which change hands only on success. */
static int cx_mlx4_qp_submit(struct cx_ib_qp *qp, struct cx_mlx4_cmd *cmd,
			     struct cx_mlx4_qp_mailbox *box, const struct ib_qp_attr *attr,
			     int mask)
{
	struct cx_mlx4_ib_qp *own = to_cx_mlx4_qp(qp);
	struct cx_mlx4_source source = {};
	int err = 0;

	if (own->on_ethernet)
		err = cx_mlx4_roce_context(qp, box, attr, mask, cmd->opcode, &source);
	err = err ?: cx_mlx4_exec(cx_mlx4_of(qp), cmd);
	if (!err && source.port)
		swap(source, own->source);
	cx_mlx4_source_put(cx_mlx4_of(qp), &source);
	return err;
}

static int cx_mlx4_qp_transition(struct cx_ib_qp *qp, const struct ib_qp_attr *attr, int mask,
				 enum ib_qp_state from, enum ib_qp_state to)
{
	u32 migration = mask & IB_QP_PATH_MIG_STATE ? attr->path_mig_state : IB_MIG_MIGRATED;
	struct cx_mlx4_qp_mailbox box = {};
	struct mlx4_qp_context *c = &box.context;
	struct cx_mlx4_cmd cmd = {
		.opcode = cx_mlx4_transition_opcode(from, to),
		.in_modifier = qp->obj.number,
		CX_MLX4_IN(&box),
	};
	unsigned int i;
	u32 optional;
	int err;

	cx_mlx4_write_identity(qp, c);
	c->flags |= BE32(CX_MLX4_QP_STATE, states[to]) |
		    BE32(FLAGS_MIGRATION, migration_states[migration]);
	if (from == IB_QPS_RESET)
		cx_mlx4_write_memory(qp, c);
	cx_mlx4_write_requester(c, attr, mask);
	cx_mlx4_write_responder(qp, c, attr, mask);
	err = cx_mlx4_write_paths(qp, c, attr, mask);
	if (err)
		return err;

	optional = cx_mlx4_write_port(qp, &c->pri_path, attr, mask, cmd.opcode);
	for (i = 0; i < ARRAY_SIZE(optionals); i++)
		if (mask & optionals[i].attribute)
			optional |= optionals[i].optional;
	box.optional = cpu_to_be32(optional);

	if ((mask & IB_QP_EN_SQD_ASYNC_NOTIFY) && attr->en_sqd_async_notify)
		cmd.in_modifier |= TELL_WHEN_DRAINED;
	return cx_mlx4_qp_submit(qp, &cmd, &box, attr, mask);
}

/*
 * The link is up for as long as QP0 can receive the subnet manager's packets. A
 * refusal is logged, and QP0's next change of state tries again.
 */
static void cx_mlx4_follow_qp0(struct cx_ib_qp *qp, enum ib_qp_state state)
{
	bool wanted = state != IB_QPS_RESET && state != IB_QPS_INIT && state != IB_QPS_ERR;
	bool *open = &to_cx_mlx4_qp(qp)->port_open;
	int err;

	if (wanted == *open)
		return;
	err = wanted ? cx_mlx4_run(cx_mlx4_of(qp), INIT_PORT, qp->port) :
		       cx_mlx4_run(cx_mlx4_of(qp), CLOSE_PORT, qp->port);
	if (!err)
		*open = wanted;
}

static int cx_mlx4_qp_move(struct cx_ib_qp *qp, const struct ib_qp_attr *attr, int mask,
			   enum ib_qp_state from, enum ib_qp_state to)
{
	int err;

	if (to != IB_QPS_RESET)
		return cx_mlx4_qp_transition(qp, attr, mask, from, to);
	err = cx_mlx4_qp_reset(cx_mlx4_of(qp), qp->obj.number);
	if (!err)
		cx_mlx4_roce_forget(qp);
	return err;
}

/* The twin goes first, so that a failure leaves QP1 in the state that we know. */
static int cx_mlx4_move_both(struct cx_ib_qp *qp, const struct ib_qp_attr *attr, int mask,
			     enum ib_qp_state from, enum ib_qp_state to)
{
	int twin_err = cx_mlx4_twin_modify(qp, attr, mask);
	int err;

	if (from != IB_QPS_SQE || to != IB_QPS_RTS)
		return twin_err ?: cx_mlx4_qp_move(qp, attr, mask, from, to);
	/* A failed send has stopped only one of the two, and we are not told which. */
	err = cx_mlx4_qp_move(qp, attr, mask, from, to);
	return twin_err ? err : 0;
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
		return -EINVAL;

	err = own->twin ? cx_mlx4_move_both(qp, attr, mask, from, to) :
			  cx_mlx4_qp_move(qp, attr, mask, from, to);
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
		return -EOPNOTSUPP;
	return cx_ib_qp_modify(to_cx_qp(ibqp), &change, cx_mlx4_qp_change);
}

/* The index of @value in a table of the card's codes, or -EIO. */
static int cx_mlx4_verbs_code(const u8 *table, size_t size, u8 value)
{
	const u8 *found = memchr(table, value, size);

	return found ? found - table : -EIO;
}

static void cx_mlx4_read_connection(struct cx_ib_qp *qp, const struct mlx4_qp_context *c,
				    struct ib_qp_attr *attr)
{
	unsigned int i;

	attr->dest_qp_num = be32_to_cpu(c->remote_qpn) & CX_MLX4_NUMBER_MASK;
	attr->timeout = FIELD_GET(ACK_TIMEOUT, c->pri_path.ackto);
	attr->retry_cnt = GET(PARAMS_RETRIES, c->params1);
	attr->rnr_retry = GET(PARAMS_RNR_RETRIES, c->params1);
	attr->min_rnr_timer = GET(RNR_TIMER, c->rnr_nextrecvpsn);
	attr->max_rd_atomic = 1 << GET(PARAMS_LOG_READS, c->params1);
	attr->max_dest_rd_atomic = 1 << GET(PARAMS_LOG_READS, c->params2);
	for (i = 0; i < ARRAY_SIZE(remote_rights); i++)
		if (be32_to_cpu(c->params2) & remote_rights[i].bit)
			attr->qp_access_flags |= remote_rights[i].access;

	cx_mlx4_path_read(qp->ib.device, &c->pri_path, &attr->ah_attr);
	cx_mlx4_path_read(qp->ib.device, &c->alt_path, &attr->alt_ah_attr);
	attr->alt_port_num = rdma_ah_get_port_num(&attr->alt_ah_attr);
	attr->alt_pkey_index = FIELD_GET(PKEY_INDEX, c->alt_path.pkey_index);
	attr->alt_timeout = FIELD_GET(ACK_TIMEOUT, c->alt_path.ackto);
}

int cx_mlx4_qp_query(struct cx_ib_qp *qp, struct ib_qp_attr *attr)
{
	struct cx_mlx4_qp_mailbox box;
	const struct mlx4_qp_context *c = &box.context;
	int err, state, migration;

	err = cx_mlx4_run(cx_mlx4_of(qp), QUERY_QP, qp->obj.number, CX_MLX4_OUT(&box));
	if (err)
		return err;

	attr->sq_draining = GET(CX_MLX4_QP_STATE, c->flags) == MLX4_QP_STATE_SQ_DRAINING;
	state = attr->sq_draining ? IB_QPS_SQD :
		cx_mlx4_verbs_code(states, sizeof(states), GET(CX_MLX4_QP_STATE, c->flags));
	migration = cx_mlx4_verbs_code(migration_states, sizeof(migration_states),
				       GET(FLAGS_MIGRATION, c->flags));
	if (state < 0 || migration < 0)
		return -EIO;

	attr->qp_state = state;
	attr->path_mig_state = migration;
	attr->path_mtu = FIELD_GET(MTU, c->mtu_msgmax);
	attr->port_num = state == IB_QPS_INIT ? qp->port : cx_mlx4_path_port(&c->pri_path);
	attr->pkey_index = FIELD_GET(PKEY_INDEX, c->pri_path.pkey_index);
	attr->qkey = be32_to_cpu(c->qkey);
	attr->sq_psn = GET(PSN, c->next_send_psn);
	attr->rq_psn = GET(PSN, c->rnr_nextrecvpsn);
	if (!cx_ib_is_datagram(qp))
		cx_mlx4_read_connection(qp, c, attr);
	return 0;
}
