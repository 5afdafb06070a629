// SPDX-License-Identifier: GPL-2.0
/* Queue pair contexts. Each change of state is one command with a whole context. */
#include <linux/bitfield.h>

#include "priv.h"

/* Where a field shares a member of struct mlx4_qp_context. */
#define MTU			GENMASK(7, 5)
#define LOG_MSG_MAX		GENMASK(4, 0)
#define QUEUE_NO_PREFETCH	BIT(7)
#define MODE_ROCE_V2		(2 << 6)
#define PARAMS_LOG_ACK_FREQ	GENMASK(31, 28)
#define PARAMS_LOG_READS	GENMASK(23, 21)
#define PARAMS_RETRIES		GENMASK(18, 16)
#define PARAMS_RNR_RETRIES	GENMASK(15, 13)
#define PARAMS_FAST_REGISTER	BIT(11)
#define PARAMS_RIGHTS		(MLX4_QP_BIT_RRE | MLX4_QP_BIT_RWE | MLX4_QP_BIT_RAE)
#define RNR_TIMER		GENMASK(28, 24)
#define PSN			GENMASK(23, 0)

#define GET(field, word)	FIELD_GET(field, be32_to_cpu(word))

/* A QP with no receive queue is known to work with this in place of its size. */
#define NO_RECEIVE_QUEUE	0xfc

static u16 cx_mlx4_qp_opcode(enum mlx4_qp_state from, enum mlx4_qp_state to)
{
	static const u16 to_rts[MLX4_QP_NUM_STATE] = {
		[MLX4_QP_STATE_RTR] = MLX4_CMD_RTR2RTS_QP,
		[MLX4_QP_STATE_RTS] = MLX4_CMD_RTS2RTS_QP,
		[MLX4_QP_STATE_SQD] = MLX4_CMD_SQD2RTS_QP,
		[MLX4_QP_STATE_SQER] = MLX4_CMD_SQERR2RTS_QP,
	};

	switch (to) {
	case MLX4_QP_STATE_INIT:
		return from == to ? MLX4_CMD_INIT2INIT_QP : MLX4_CMD_RST2INIT_QP;
	case MLX4_QP_STATE_RTR:
		return MLX4_CMD_INIT2RTR_QP;
	case MLX4_QP_STATE_RTS:
		return to_rts[from];
	case MLX4_QP_STATE_SQD:
		return from == to ? MLX4_CMD_SQD2SQD_QP : MLX4_CMD_RTS2SQD_QP;
	default:
		return MLX4_CMD_2ERR_QP;
	}
}

static u8 cx_mlx4_qp_size_stride(const struct cx_mlx4_wq_size *wq)
{
	if (!wq->entries)
		return NO_RECEIVE_QUEUE;
	return ilog2(wq->entries) << 3 | (wq->shift - ilog2(CX_MLX4_SEG_SIZE));
}

static void cx_mlx4_qp_write_objects(struct mlx4_qp_context *c, const struct cx_mlx4_qp_attr *attr)
{
	c->pd = cpu_to_be32(attr->pd);
	c->cqn_send = cpu_to_be32(attr->cqn_send);
	c->cqn_recv = cpu_to_be32(attr->cqn_recv);
	c->xrcd = cpu_to_be32(attr->xrcd);
	if (attr->has_srq)
		c->srqn = cpu_to_be32(CX_MLX4_QP_HAS_SRQ | attr->srq);

	c->sq_size_stride = cx_mlx4_qp_size_stride(&attr->sq) |
			    (attr->no_prefetch ? QUEUE_NO_PREFETCH : 0);
	c->rq_size_stride = cx_mlx4_qp_size_stride(&attr->rq);
	c->db_rec_addr = cpu_to_be64(attr->db);
	if (attr->mtt)
		*(__be64 *)&c->log_page_size = cx_mlx4_mtt_word(attr->mtt);
}

static void cx_mlx4_qp_write_transport(struct mlx4_qp_context *c,
				       const struct cx_mlx4_qp_attr *attr)
{
	c->flags = cpu_to_be32(FIELD_PREP(CX_MLX4_QP_STATE, attr->state) |
			       FIELD_PREP(CX_MLX4_QP_SERVICE, attr->service) |
			       FIELD_PREP(CX_MLX4_QP_PM_STATE, attr->pm_state));
	c->mtu_msgmax = FIELD_PREP(MTU, attr->mtu) | FIELD_PREP(LOG_MSG_MAX, attr->log_msg_max);
	c->rlkey_roce_mode = (attr->reserved_lkey ? CX_MLX4_QP_RESERVED_LKEY : 0) |
			     (attr->roce_v2 ? MODE_ROCE_V2 : 0);
	c->params1 = cpu_to_be32(FIELD_PREP(PARAMS_LOG_ACK_FREQ, attr->log_ack_req_freq) |
				 FIELD_PREP(PARAMS_LOG_READS, attr->log_sra_max) |
				 FIELD_PREP(PARAMS_RETRIES, attr->retry_count) |
				 FIELD_PREP(PARAMS_RNR_RETRIES, attr->rnr_retry) |
				 (attr->fast_register ? PARAMS_FAST_REGISTER : 0));
	c->params2 = cpu_to_be32(FIELD_PREP(PARAMS_LOG_READS, attr->log_rra_max) | attr->rights |
				 (attr->has_srq ? MLX4_QP_BIT_RIC : 0));
	/* Despite its name, this bit leaves a VLAN tag in the frame. */
	c->param3 = cpu_to_be32(attr->keep_vlan ? MLX4_STRIP_VLAN : 0);
	c->qkey = cpu_to_be32(attr->qkey);
	c->remote_qpn = cpu_to_be32(attr->remote_qpn & CX_MLX4_NUMBER_MASK);
	c->next_send_psn = cpu_to_be32(FIELD_PREP(PSN, attr->next_send_psn));
	c->rnr_nextrecvpsn = cpu_to_be32(FIELD_PREP(RNR_TIMER, attr->min_rnr_nak) |
					 FIELD_PREP(PSN, attr->next_recv_psn));
	c->roce_entropy = cpu_to_be16(attr->udp_sport);
	c->pri_path = attr->primary;
	c->alt_path = attr->alternate;
}

static void cx_mlx4_qp_write_rss(struct mlx4_qp_context *c, const struct cx_mlx4_rss_attr *attr)
{
	struct mlx4_rss_context *rss = (void *)c + offsetof(struct mlx4_qp_context, pri_path) +
				       MLX4_RSS_OFFSET_IN_QPC_PRI_PATH;

	c->flags |= cpu_to_be32(BIT(MLX4_RSS_QPC_FLAG_OFFSET));
	rss->base_qpn = cpu_to_be32(ilog2(attr->queues) << 24 | attr->first_qpn);
	rss->default_qpn = cpu_to_be32(attr->first_qpn);
	rss->hash_fn = MLX4_RSS_HASH_TOP;
	rss->flags = attr->hashed;
	memcpy(rss->rss_key, attr->key, sizeof(rss->rss_key));
	if (attr->hashed & CX_MLX4_RSS_UDP)
		rss->base_qpn_udp = rss->default_qpn;
}

/**
 * cx_mlx4_qp_modify() - take a queue pair to any state but RESET
 * @mdev: the function
 * @number: its number
 * @from: its state now, from which the verbs must allow that step
 * @attr: its new state and context
 */
int cx_mlx4_qp_modify(struct cx_mlx4_dev *mdev, u32 number, enum mlx4_qp_state from,
		      const struct cx_mlx4_qp_attr *attr)
{
	struct cx_mlx4_qp_mailbox box = {
		.optional = cpu_to_be32(attr->optional),
		.context.usr_page = cpu_to_be32(cx_mlx4_uar_id(&mdev->caps, attr->uar)),
		.context.local_qpn = cpu_to_be32(number),
	};
	struct cx_mlx4_cmd cmd = {
		.opcode = cx_mlx4_qp_opcode(from, attr->state),
		.in_modifier = number | (attr->tell_when_drained ? CX_MLX4_QP_TELL_DRAINED : 0),
		CX_MLX4_IN(&box),
	};

	cx_mlx4_qp_write_objects(&box.context, attr);
	cx_mlx4_qp_write_transport(&box.context, attr);
	if (attr->rss)
		cx_mlx4_qp_write_rss(&box.context, attr->rss);
	return cx_mlx4_exec(mdev, &cmd);
}
EXPORT_SYMBOL_GPL(cx_mlx4_qp_modify);

/**
 * cx_mlx4_qp_reset() - take a queue pair to RESET, after which the card leaves its rings alone
 * @mdev: the function
 * @number: its number
 */
int cx_mlx4_qp_reset(struct cx_mlx4_dev *mdev, u32 number)
{
	return cx_mlx4_run(mdev, 2RST_QP, number, .op_modifier = CX_MLX4_QP_FROM_ANY_STATE,
			   .insist = true);
}
EXPORT_SYMBOL_GPL(cx_mlx4_qp_reset);

/**
 * cx_mlx4_qp_query() - read a queue pair's context
 * @mdev: the function
 * @number: its number
 * @attr: takes its state, its transport's settings and its paths
 */
int cx_mlx4_qp_query(struct cx_mlx4_dev *mdev, u32 number, struct cx_mlx4_qp_attr *attr)
{
	struct cx_mlx4_qp_mailbox box;
	const struct mlx4_qp_context *c = &box.context;
	int err;

	err = cx_mlx4_run(mdev, QUERY_QP, number, CX_MLX4_OUT(&box));
	if (err)
		return err;

	attr->state = GET(CX_MLX4_QP_STATE, c->flags);
	attr->pm_state = GET(CX_MLX4_QP_PM_STATE, c->flags);
	attr->mtu = FIELD_GET(MTU, c->mtu_msgmax);
	attr->retry_count = GET(PARAMS_RETRIES, c->params1);
	attr->rnr_retry = GET(PARAMS_RNR_RETRIES, c->params1);
	attr->min_rnr_nak = GET(RNR_TIMER, c->rnr_nextrecvpsn);
	attr->log_sra_max = GET(PARAMS_LOG_READS, c->params1);
	attr->log_rra_max = GET(PARAMS_LOG_READS, c->params2);
	attr->rights = be32_to_cpu(c->params2) & PARAMS_RIGHTS;
	attr->qkey = be32_to_cpu(c->qkey);
	attr->remote_qpn = GET(CX_MLX4_NUMBER_MASK, c->remote_qpn);
	attr->next_send_psn = GET(PSN, c->next_send_psn);
	attr->next_recv_psn = GET(PSN, c->rnr_nextrecvpsn);
	attr->primary = c->pri_path;
	attr->alternate = c->alt_path;
	/* A virtual function's only port is its first, whichever it is on the card. */
	if (mdev->dev.caps.num_ports == 1) {
		attr->primary.sched_queue &= ~CX_MLX4_SCHEDULE_PORT;
		attr->alternate.sched_queue &= ~CX_MLX4_SCHEDULE_PORT;
	}
	return 0;
}
EXPORT_SYMBOL_GPL(cx_mlx4_qp_query);

/**
 * cx_mlx4_qp_set_source() - have a running queue pair send from another MAC address
 * @mdev: the function
 * @number: its number
 * @mac_index: from cx_mlx4_l2_get()
 */
int cx_mlx4_qp_set_source(struct cx_mlx4_dev *mdev, u32 number, u8 mac_index)
{
	struct cx_mlx4_qp_update update = {
		.path_mask = cpu_to_be64(BIT_ULL(MLX4_UPD_QP_PATH_MASK_MAC_INDEX)),
		.context.pri_path.grh_mylmc = mac_index,
	};

	return cx_mlx4_run(mdev, UPDATE_QP, number, CX_MLX4_IN(&update));
}
EXPORT_SYMBOL_GPL(cx_mlx4_qp_set_source);
