// SPDX-License-Identifier: GPL-2.0
/*
 * QP state changes. Each transition is a command that carries a whole context.
 * Firmware takes from it the fields that the transition requires, and those
 * optional ones that a mask selects.
 */
#include "priv.h"

#define OPT(name)	MLX5_QP_OPTPAR_##name
#define OPT_ACCESS	(OPT(RWE) | OPT(RRE) | OPT(RAE))
#define OPT_RUNNING	(OPT_ACCESS | OPT(Q_KEY) | OPT(RNR_TIMEOUT))
#define OPT_MIGRATION	(OPT(ALT_ADDR_PATH) | OPT(PM_STATE))

#define LOG_ACK_INTERVAL	8	/* packets between requests for an ACK */

/* Beside these, any state may go to RESET or ERR. Firmware cannot enter SQD. */
static const struct transition {
	u8 from;
	u8 to;
	u16 opcode;
	u32 optional;
} transitions[] = {
	{ IB_QPS_RESET, IB_QPS_INIT, MLX5_CMD_OP_RST2INIT_QP },
	{ IB_QPS_INIT, IB_QPS_INIT, MLX5_CMD_OP_INIT2INIT_QP,
	  OPT_ACCESS | OPT(Q_KEY) | OPT(PKEY_INDEX) | OPT(PRI_PORT) },
	{ IB_QPS_INIT, IB_QPS_RTR, MLX5_CMD_OP_INIT2RTR_QP,
	  OPT_ACCESS | OPT(Q_KEY) | OPT(PKEY_INDEX) | OPT(ALT_ADDR_PATH) },
	{ IB_QPS_RTR, IB_QPS_RTS, MLX5_CMD_OP_RTR2RTS_QP, OPT_RUNNING | OPT_MIGRATION },
	{ IB_QPS_RTS, IB_QPS_RTS, MLX5_CMD_OP_RTS2RTS_QP, OPT_RUNNING | OPT_MIGRATION },
	{ IB_QPS_SQE, IB_QPS_RTS, MLX5_CMD_OP_SQERR2RTS_QP, OPT_RUNNING },
};

static const struct {
	int mask;
	u32 optional;
} options[] = {
	{ IB_QP_ACCESS_FLAGS | IB_QP_MAX_DEST_RD_ATOMIC, OPT_ACCESS },
	{ IB_QP_PKEY_INDEX, OPT(PKEY_INDEX) },
	{ IB_QP_PORT, OPT(PRI_PORT) },
	{ IB_QP_QKEY, OPT(Q_KEY) },
	{ IB_QP_MIN_RNR_TIMER, OPT(RNR_TIMEOUT) },
	{ IB_QP_ALT_PATH, OPT(ALT_ADDR_PATH) },
	{ IB_QP_PATH_MIG_STATE, OPT(PM_STATE) },
};

static const u8 migration_codes[] = {
	[IB_MIG_MIGRATED] = MLX5_QP_PM_MIGRATED,
	[IB_MIG_REARM] = MLX5_QP_PM_REARM,
	[IB_MIG_ARMED] = MLX5_QP_PM_ARMED,
};

static u32 cx_mlx5_chosen_options(const struct cx_ib_qp *qp, int mask)
{
	u32 chosen = 0;

	if (cx_ib_is_special(qp))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		if (mask & options[i].mask)
			chosen |= options[i].optional;
	/* An initiator responds to nothing. */
	if (qp->ib.qp_type == IB_QPT_DRIVER)
		return chosen & ~OPT(RNR_TIMEOUT);
	return qp->ib.qp_type == IB_QPT_UC ? chosen & ~(OPT(RRE) | OPT(RAE)) : chosen;
}

static void cx_mlx5_write_sizes(struct cx_ib_qp *qp, struct cx_mlx5_qp_attr *qpc,
				const struct ib_qp_attr *attr, int mask)
{
	enum ib_mtu mtu = cx_ib_is_special(qp) ? IB_MTU_256 : IB_MTU_4096;

	if (cx_ib_is_datagram(qp)) {
		/* A datagram is one packet. */
		qpc->mtu = mtu;
		qpc->log_msg_max = ilog2(ib_mtu_enum_to_int(mtu));
	} else if (mask & IB_QP_PATH_MTU) {
		qpc->mtu = attr->path_mtu;
		qpc->log_msg_max = ilog2(cx_dev_of(qp)->caps.max_msg_size);
	}
}

static int cx_mlx5_write_paths(struct cx_ib_qp *qp, struct cx_mlx5_qp_attr *qpc,
			       const struct ib_qp_attr *attr, int mask)
{
	u32 remote_qp = mask & IB_QP_DEST_QPN ? attr->dest_qp_num : 0;
	int err = 0;

	if (mask & (IB_QP_PORT | IB_QP_AV) || cx_ib_is_special(qp))
		qpc->primary.vhca_port_num = mask & IB_QP_PORT ? attr->port_num : qp->port;
	if (mask & IB_QP_PKEY_INDEX)
		qpc->primary.pkey_index = attr->pkey_index;
	if (mask & IB_QP_TIMEOUT)
		qpc->primary.ack_timeout = attr->timeout;
	if (mask & IB_QP_AV)
		err = cx_mlx5_path_write(qp, &qpc->primary, &attr->ah_attr, remote_qp);
	if (mask & IB_QP_PATH_MIG_STATE)
		qpc->pm_state = migration_codes[attr->path_mig_state];
	if (err || !(mask & IB_QP_ALT_PATH))
		return err;

	qpc->alternate.vhca_port_num = attr->alt_port_num;
	qpc->alternate.pkey_index = attr->alt_pkey_index;
	qpc->alternate.ack_timeout = attr->alt_timeout;
	return cx_mlx5_path_write(qp, &qpc->alternate, &attr->alt_ah_attr, remote_qp);
}

/* The widest atomics that the card can answer, of a transport's @sizes; or 0 for none. */
u8 cx_mlx5_atomic_mode(struct cx_mlx5_dev *mdev, u32 sizes)
{
	u32 plain = MLX5_ATOMIC_OPS_CMP_SWAP | MLX5_ATOMIC_OPS_FETCH_ADD;
	u32 wide = MLX5_ATOMIC_OPS_EXTENDED_CMP_SWAP | MLX5_ATOMIC_OPS_EXTENDED_FETCH_ADD;
	u32 operations = MLX5_CAP_ATOMIC(mdev, atomic_operations);

	/* From 8 bytes up, a mode is the exponent of its size. */
	sizes &= GENMASK(MLX5_ATOMIC_MODE_256B, 0);
	if (operations & wide && sizes)
		return max_t(u8, ilog2(sizes), MLX5_ATOMIC_MODE_8B);
	return (operations & plain) == plain ? MLX5_ATOMIC_MODE_IB_COMP : 0;
}

static void cx_mlx5_write_access(struct cx_ib_qp *qp, struct cx_mlx5_qp_attr *qpc, int access)
{
	struct cx_mlx5_dev *mdev = cx_mlx5_of(qp);
	u8 mode = access & IB_ACCESS_REMOTE_ATOMIC ?
		  cx_mlx5_atomic_mode(mdev, MLX5_CAP_ATOMIC(mdev, atomic_size_qp)) : 0;

	qpc->rwe = !!(access & IB_ACCESS_REMOTE_WRITE);
	qpc->rre = !!(access & IB_ACCESS_REMOTE_READ);
	qpc->rae = !!mode;
	qpc->atomic_mode = mode;
}

static void cx_mlx5_write_transport(struct cx_ib_qp *qp, struct cx_mlx5_qp_attr *qpc,
				    const struct ib_qp_attr *attr, int mask)
{
#define GIVEN(flag, field, value)	(qpc->field = mask & IB_QP_##flag ? (value) : 0)
	GIVEN(QKEY, q_key, attr->qkey);
	GIVEN(DEST_QPN, remote_qpn, attr->dest_qp_num);
	GIVEN(SQ_PSN, next_send_psn, attr->sq_psn);
	GIVEN(RQ_PSN, next_rcv_psn, attr->rq_psn);
	GIVEN(RETRY_CNT, retry_count, attr->retry_cnt);
	GIVEN(RNR_RETRY, rnr_retry, attr->rnr_retry);
	GIVEN(MIN_RNR_TIMER, min_rnr_nak, attr->min_rnr_timer);
	GIVEN(MAX_QP_RD_ATOMIC, log_sra_max, order_base_2(attr->max_rd_atomic));
	GIVEN(MAX_DEST_RD_ATOMIC, log_rra_max, order_base_2(attr->max_dest_rd_atomic));
#undef GIVEN
	qpc->log_ack_req_freq = LOG_ACK_INTERVAL;
	if (mask & (IB_QP_ACCESS_FLAGS | IB_QP_MAX_DEST_RD_ATOMIC))
		cx_mlx5_write_access(qp, qpc, cx_ib_qp_access(qp, attr, mask));
}

static void cx_mlx5_write_first_fields(struct cx_ib_qp *qp, struct cx_mlx5_qp_attr *qpc, u8 port)
{
	qpc->counter_set_id = cx_mlx5_qp_counter_set(qp, to_cx_mlx5_qp(qp)->bound_set, port);
	qpc->rlky = !qp->mem.ctx;
	if (qp->rq.entries)
		qpc->dbr_addr = qp->mem.db.dma;
}

static int cx_mlx5_qp_advance(struct cx_ib_qp *qp, const struct transition *step,
			      const struct cx_ib_qp_change *change)
{
	/* The way back from a send error has no place for ECE options. */
	struct cx_mlx5_qp_attr qpc = {
		.ece = step->from == IB_QPS_SQE ? NULL : to_cx_mlx5_change(change)->ece,
	};
	const struct ib_qp_attr *attr = change->attr;
	int mask = change->mask;
	int err;

	err = cx_mlx5_qp_identify(qp, &qpc);
	if (err)
		return err;
	err = cx_mlx5_write_paths(qp, &qpc, attr, mask);
	if (err)
		return err;
	if (to_cx_mlx5_qp(qp)->is_umr)
		qpc.cqn_rcv = 0;
	/* No driver names an initiator's CQs again. */
	if (qp->ib.qp_type == IB_QPT_DRIVER) {
		qpc.cqn_snd = 0;
		qpc.cqn_rcv = 0;
	}
	cx_mlx5_write_sizes(qp, &qpc, attr, mask);
	cx_mlx5_write_transport(qp, &qpc, attr, mask);
	if (step->from == IB_QPS_RESET)
		cx_mlx5_write_first_fields(qp, &qpc, mask & IB_QP_PORT ? attr->port_num : qp->port);

	return cx_mlx5_qp_modify(cx_mlx5_of(qp), qp->obj.number, step->opcode,
				 step->optional & cx_mlx5_chosen_options(qp, mask), &qpc);
}

static int cx_mlx5_change_state(struct cx_ib_qp *qp, const struct cx_ib_qp_change *change)
{
	enum ib_qp_state from = change->from, to = change->to;
	u16 uid = cx_mlx5_qp_uid(qp);

	if (to == IB_QPS_RESET)
		return cx_mlx5_qp_stop(cx_mlx5_of(qp), uid, qp->obj.number, MLX5_QP_STATE_RST);
	if (to == IB_QPS_ERR)
		return cx_mlx5_qp_stop(cx_mlx5_of(qp), uid, qp->obj.number, MLX5_QP_STATE_ERR);
	/* Without a send queue of its own, it is a sender that has the error. */
	if (from == IB_QPS_SQE && to_cx_mlx5_qp(qp)->has_senders)
		return 0;

	for (size_t i = 0; i < ARRAY_SIZE(transitions); i++)
		if (transitions[i].from == from && transitions[i].to == to)
			return cx_mlx5_qp_advance(qp, &transitions[i], change);
	return cx_ib_refuse(qp->ib.device, -EINVAL,
			    "firmware has no transition from state %d to %d", from, to);
}

/* @change starts a struct cx_mlx5_qp_change. */
int cx_mlx5_qp_change(struct cx_ib_qp *qp, const struct cx_ib_qp_change *change)
{
	enum ib_qp_state to = change->to;
	int err = cx_mlx5_change_state(qp, change);

	if (err)
		return err;
	if (to == IB_QPS_RESET)
		to_cx_mlx5_qp(qp)->next_fence = MLX5_FENCE_MODE_NONE;
	cx_mlx5_qp_counters_follow(qp, change->from, to);
	cx_mlx5_gsi_follow(to_cx_mlx5_qp(qp), to);
	return 0;
}

/* Of all that a request can hold, only the ECE options are supported. */
static int cx_mlx5_take_change(struct cx_ib_qp *qp, struct ib_udata *udata, u32 *ece)
{
	struct mlx5_ib_modify_qp req;
	int err;

	if (!udata || !udata->inlen)
		return 0;
	err = cx_ib_request(udata, &req, sizeof(req), 0);
	if (err)
		return err;
	if (memchr_inv(&req, 0, offsetof(typeof(req), ece_options)) ||
	    (req.ece_options && !MLX5_CAP_GEN(cx_mlx5_of(qp), ece_support)))
		return cx_ib_refuse(qp->ib.device, -EOPNOTSUPP, "modify_qp has an unknown request");
	*ece = req.ece_options;
	return 0;
}

static int cx_mlx5_modify_by_type(struct cx_ib_qp *qp, struct cx_mlx5_qp_change *change)
{
	switch (qp->ib.qp_type) {
	case IB_QPT_RAW_PACKET:
		return cx_ib_qp_modify(qp, &change->base, cx_mlx5_raw_qp_change);
	case IB_QPT_DRIVER:
		return cx_mlx5_dc_modify(qp, change);
	default:
		return cx_ib_qp_modify(qp, &change->base, cx_mlx5_qp_change);
	}
}

int cx_mlx5_ib_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			 struct ib_udata *udata)
{
	struct mlx5_ib_modify_qp_resp reply = {};
	struct cx_ib_qp *qp = to_cx_qp(ibqp);
	struct cx_mlx5_qp_change change = {
		.base = { .type = ibqp->qp_type, .attr = attr, .mask = mask },
		.ece = MLX5_CAP_GEN(cx_mlx5_of(qp), ece_support) ? &reply.ece_options : NULL,
	};
	int err;

	err = cx_mlx5_take_change(qp, udata, &reply.ece_options);
	if (err)
		return err;
	err = cx_mlx5_modify_by_type(qp, &change);
	if (err || !udata || !udata->outlen)
		return err;

	reply.response_length = min(sizeof(reply), udata->outlen);
	if (to_cx_mlx5_qp(qp)->dct)
		reply.dctn = qp->obj.number;
	return cx_ib_respond(udata, &reply, sizeof(reply));
}

static enum ib_qp_state cx_mlx5_read_state(u32 state)
{
	static const u8 states[] = {
		[MLX5_QP_STATE_RST] = IB_QPS_RESET,
		[MLX5_QP_STATE_INIT] = IB_QPS_INIT,
		[MLX5_QP_STATE_RTR] = IB_QPS_RTR,
		[MLX5_QP_STATE_RTS] = IB_QPS_RTS,
		[MLX5_QP_STATE_SQER] = IB_QPS_SQE,
		[MLX5_QP_STATE_SQD] = IB_QPS_SQD,
		[MLX5_QP_STATE_ERR] = IB_QPS_ERR,
		[MLX5_QP_STATE_SQ_DRAINING] = IB_QPS_SQD,
	};

	return state < ARRAY_SIZE(states) ? states[state] : IB_QPS_ERR;
}

static void cx_mlx5_read_paths(struct cx_ib_qp *qp, const struct cx_mlx5_qp_attr *qpc,
			       struct ib_qp_attr *attr)
{
	attr->port_num = qpc->primary.vhca_port_num;
	attr->pkey_index = qpc->primary.pkey_index;
	for (size_t i = 0; i < ARRAY_SIZE(migration_codes); i++)
		if (migration_codes[i] == qpc->pm_state)
			attr->path_mig_state = i;
	if (cx_ib_is_datagram(qp))
		return;

	attr->timeout = qpc->primary.ack_timeout;
	cx_mlx5_path_read(cx_ibdev_of(qp), &qpc->primary, &attr->ah_attr);
	attr->alt_port_num = qpc->alternate.vhca_port_num;
	attr->alt_pkey_index = qpc->alternate.pkey_index;
	attr->alt_timeout = qpc->alternate.ack_timeout;
	cx_mlx5_path_read(cx_ibdev_of(qp), &qpc->alternate, &attr->alt_ah_attr);
}

int cx_mlx5_ib_qp_query(struct cx_ib_qp *qp, struct ib_qp_attr *attr)
{
	struct cx_mlx5_qp_attr qpc;
	int err;

	if (to_cx_mlx5_qp(qp)->raw)
		return cx_mlx5_raw_qp_query(qp, attr);
	if (to_cx_mlx5_qp(qp)->dct) {
		cx_mlx5_dct_query(qp, attr);
		return 0;
	}
	err = cx_mlx5_qp_query(cx_mlx5_of(qp), cx_mlx5_qp_uid(qp), qp->obj.number, &qpc);
	if (err)
		return err;

	attr->qp_state = cx_mlx5_read_state(qpc.state);
	attr->sq_draining = qpc.state == MLX5_QP_STATE_SQ_DRAINING;
	attr->path_mtu = qpc.mtu;
	attr->qkey = qpc.q_key;
	attr->dest_qp_num = qpc.remote_qpn;
	attr->sq_psn = qpc.next_send_psn;
	attr->rq_psn = qpc.next_rcv_psn;
	attr->retry_cnt = qpc.retry_count;
	attr->rnr_retry = qpc.rnr_retry;
	attr->min_rnr_timer = qpc.min_rnr_nak;
	attr->max_rd_atomic = BIT(qpc.log_sra_max);
	attr->max_dest_rd_atomic = BIT(qpc.log_rra_max);
	attr->qp_access_flags = (qpc.rwe ? IB_ACCESS_REMOTE_WRITE : 0) |
				(qpc.rre ? IB_ACCESS_REMOTE_READ : 0) |
				(qpc.rae ? IB_ACCESS_REMOTE_ATOMIC : 0);
	cx_mlx5_read_paths(qp, &qpc, attr);
	return 0;
}
