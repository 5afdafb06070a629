// SPDX-License-Identifier: GPL-2.0
/*
 * Ethernet's send and receive queues (SQs and RQs). Each is half a QP, and takes
 * a QP's number. An SQ with no TIS sends nothing and runs only NOPs, by which
 * Linux raises an interrupt, or tests write combining on any card.
 */
#include "qp.h"
#include "uctx.h"

#define LOG_WQEBB_SIZE	6
#define LOG_OCTOWORD	4
#define LOG_LARGEST_WQ	15

/* SQs and RQs agree on these. */
enum wq_state {
	WQ_RESET = MLX5_SQC_STATE_RST,
	WQ_READY = MLX5_SQC_STATE_RDY,
	WQ_ERROR = MLX5_SQC_STATE_ERR,
};

static struct hca_qp *queue_of(const struct command *command)
{
	return container_of(command->object, struct hca_qp, object);
}

/* A queue that will never touch a buffer may go without a PD. */
static bool create_queue(struct command *command, const u8 *wq)
{
	unsigned int log_size = IFC_GET(wq, wq, log_wq_sz);
	struct hca_qp *queue = queue_of(command);
	u32 pd = IFC_GET(wq, wq, pd);

	queue->record = IFC_GET(wq, wq, dbr_addr);
	if (!mlx5_within(command, "wq_type", IFC_GET(wq, wq, wq_type), MLX5_WQ_TYPE_CYCLIC,
			 MLX5_WQ_TYPE_CYCLIC) ||
	    !mlx5_at_most(command, "log_wq_sz", log_size,
			  MIN(CAP(command->hca, log_max_wq_sz), LOG_LARGEST_WQ)) ||
	    !mlx5_privileged(command, "rlky", QPC(queue, rlky), 0) ||
	    (pd && !mlx5_use(command, ROLE_PD, pd)) || !mlx5_take_record(command, &queue->record) ||
	    !mlx5_ring_load(command, &queue->ring, IFC_GET(wq, wq, log_wq_pg_sz),
			    IFC_GET(wq, wq, page_offset),
			    BIT_ULL(log_size + IFC_GET(wq, wq, log_wq_stride))))
		return false;

	IFC_SET(qpc, queue->context, st, ST_ETHERNET);
	IFC_SET(qpc, queue->context, pd, pd);
	IFC_SET(qpc, queue->context, primary_address_path.vhca_port_num, 1);
	IFC_SET(qpc, queue->context, log_msg_max, 31);
	queue->qp.qpn = queue->object.id;
	mlx5_qp_apply_context(queue);
	return qp_add(&command->hca->engine, &queue->qp);
}

/* The vport's inline mode holds for an SQ that names less, as Linux's raw-packet ones do. */
static bool use_tis(struct command *command, const u8 *context)
{
	enum inline_mode promised = IFC_GET(sqc, context, min_wqe_inline_mode);
	enum inline_mode least = mlx5_min_inline_mode(command->hca);

	if (!IFC_GET(sqc, context, tis_lst_sz))
		return true;
	queue_of(command)->inline_mode = MAX(promised, least);
	return mlx5_privileged(command, "send frames", true, UCTX_RAW_TX) &&
	       mlx5_use(command, ROLE_TIS, IFC_GET(sqc, context, tis_num_0)) &&
	       mlx5_at_most(command, "min_wqe_inline_mode", promised, INLINE_IP);
}

static bool create_sq(struct command *command)
{
	const u8 *context = IFC_AT(create_sq_in, command->in, ctx);
	struct hca_qp *sq = queue_of(command);

	sq->sort = SORT_SQ;
	sq->sq_entries = BIT(IFC_GET(sqc, context, wq.log_wq_sz));
	IFC_SET(qpc, sq->context, user_index, IFC_GET(sqc, context, user_index));
	IFC_SET(qpc, sq->context, rlky, IFC_GET(sqc, context, rlky));
	return mlx5_at_most(command, "state", IFC_GET(sqc, context, state), WQ_RESET) &&
	       mlx5_at_most(command, "tis_lst_sz", IFC_GET(sqc, context, tis_lst_sz), 1) &&
	       mlx5_within(command, "log_wq_stride", IFC_GET(sqc, context, wq.log_wq_stride),
			   LOG_WQEBB_SIZE, LOG_WQEBB_SIZE) &&
	       use_tis(command, context) &&
	       mlx5_use(command, ROLE_UAR, IFC_GET(sqc, context, wq.uar_page)) &&
	       mlx5_use(command, ROLE_SEND_CQ, IFC_GET(sqc, context, cqn)) &&
	       create_queue(command, IFC_AT(sqc, context, wq));
}

static bool create_rq(struct command *command)
{
	const u8 *context = IFC_AT(create_rq_in, command->in, ctx);
	struct hca_qp *rq = queue_of(command);

	rq->sort = SORT_RQ;
	rq->rq_entries = BIT(IFC_GET(rqc, context, wq.log_wq_sz));
	rq->log_rq_stride = IFC_GET(rqc, context, wq.log_wq_stride);
	rq->keeps_tags = IFC_GET(rqc, context, vsd);
	IFC_SET(qpc, rq->context, user_index, IFC_GET(rqc, context, user_index));
	IFC_SET(qpc, rq->context, rlky, IFC_GET(rqc, context, rlky));
	return mlx5_at_most(command, "state", IFC_GET(rqc, context, state), WQ_RESET) &&
	       mlx5_at_most(command, "mem_rq_type", IFC_GET(rqc, context, mem_rq_type), 0) &&
	       mlx5_supported(command, "scatter_fcs", IFC_GET(rqc, context, scatter_fcs),
			      ETHERNET_CAP(command->hca, scatter_fcs)) &&
	       mlx5_within(command, "the stride", BIT(rq->log_rq_stride), BIT(LOG_OCTOWORD),
			   MIN(CAP(command->hca, max_wqe_sz_rq), WQE_MAX_SIZE)) &&
	       mlx5_use_counter_set(command, IFC_GET(rqc, context, counter_set_id)) &&
	       mlx5_use(command, ROLE_RECV_CQ, IFC_GET(rqc, context, cqn)) &&
	       create_queue(command, IFC_AT(rqc, context, wq));
}

static enum wq_state state_of(const struct hca_qp *queue)
{
	if (queue->qp.state == QP_RESET)
		return WQ_RESET;
	return queue->qp.state == QP_RTS ? WQ_READY : WQ_ERROR;
}

static bool change_state(struct command *command, enum wq_state from, enum wq_state to)
{
	struct hca_qp *queue = queue_of(command);

	if (from != state_of(queue))
		return mlx5_refuse(command, BAD_RESOURCE_STATE, "queue %#x is in state %u, not %u",
				   queue->object.id, state_of(queue), from);

	if (to == WQ_RESET) {
		qp_set_state(&queue->qp, QP_RESET);
	} else if (to == WQ_READY && from == WQ_RESET) {
		qp_set_state(&queue->qp, QP_INIT);
		qp_set_state(&queue->qp, QP_RTR);
		qp_set_state(&queue->qp, QP_RTS);
	} else if (to == WQ_ERROR && from == WQ_READY) {
		qp_set_state(&queue->qp, QP_ERROR);
	} else if (to != WQ_READY || from != WQ_READY) {
		return mlx5_refuse(command, BAD_RESOURCE_STATE, "no step leads from state %u to %u",
				   from, to);
	}
	return true;
}

static bool modify_sq(struct command *command)
{
	return mlx5_named_qp(command, SORT_SQ) && mlx5_port(command, 1) &&
	       mlx5_at_most(command, "modify_bitmask",
			    IFC_GET(modify_sq_in, command->in, modify_bitmask), 0) &&
	       change_state(command, IFC_GET(modify_sq_in, command->in, sq_state),
			    IFC_GET(modify_sq_in, command->in, ctx.state));
}

static bool modify_rq(struct command *command)
{
	u64 changes = IFC_GET(modify_rq_in, command->in, modify_bitmask);
	const u8 *context = IFC_AT(modify_rq_in, command->in, ctx);
	struct hca_qp *rq = mlx5_named_qp(command, SORT_RQ);

	if (!rq || !mlx5_port(command, 1))
		return false;
	if (changes & ~(MLX5_MODIFY_RQ_IN_MODIFY_BITMASK_VSD |
			MLX5_MODIFY_RQ_IN_MODIFY_BITMASK_RQ_COUNTER_SET_ID))
		return mlx5_refuse(command, BAD_PARAMETER, "unknown modify_bitmask %#lx", changes);
	if (changes & MLX5_MODIFY_RQ_IN_MODIFY_BITMASK_RQ_COUNTER_SET_ID &&
	    !mlx5_use_counter_set(command, IFC_GET(rqc, context, counter_set_id)))
		return false;

	mlx5_qp_apply_context(rq);
	if (!change_state(command, IFC_GET(modify_rq_in, command->in, rq_state),
			  IFC_GET(rqc, context, state)))
		return false;
	if (changes & MLX5_MODIFY_RQ_IN_MODIFY_BITMASK_VSD)
		rq->keeps_tags = IFC_GET(rqc, context, vsd);
	return true;
}

static bool query_sq(struct command *command)
{
	const struct hca_qp *sq = mlx5_named_qp(command, SORT_SQ);

	if (!sq)
		return false;
	IFC_SET(query_sq_out, command->out, sq_context.state, state_of(sq));
	IFC_SET(query_sq_out, command->out, sq_context.wq.hw_counter, sq->qp.sq_index);
	return true;
}

static bool query_rq(struct command *command)
{
	const struct hca_qp *rq = mlx5_named_qp(command, SORT_RQ);

	if (!rq)
		return false;
	IFC_SET(query_rq_out, command->out, rq_context.state, state_of(rq));
	IFC_SET(query_rq_out, command->out, rq_context.wq.hw_counter, rq->qp.rq_index);
	return true;
}

static bool destroy_sq(struct command *command)
{
	return mlx5_named_qp(command, SORT_SQ) && mlx5_destroy_object(command);
}

static bool destroy_rq(struct command *command)
{
	return mlx5_named_qp(command, SORT_RQ) && mlx5_destroy_object(command);
}

#define CREATES		.creates = &mlx5_qp_type, .log = mlx5_log_input
#define CHANGES		.acts_on = &mlx5_qp_type, .log = mlx5_log_input

const struct command_type mlx5_wq_commands[] = {
	{ COMMAND(CREATE_SQ, create_sq, create_sq), CREATES, .needs = CAP_FIELD(log_max_sq) },
	{ COMMAND(MODIFY_SQ, modify_sq, modify_sq), CHANGES },
	{ COMMAND(QUERY_SQ, query_sq, query_sq), .acts_on = &mlx5_qp_type },
	{ COMMAND(DESTROY_SQ, destroy_sq, destroy_sq), .acts_on = &mlx5_qp_type },
	{ COMMAND(CREATE_RQ, create_rq, create_rq), CREATES, .needs = CAP_FIELD(eth_net_offloads) },
	{ COMMAND(MODIFY_RQ, modify_rq, modify_rq), CHANGES },
	{ COMMAND(QUERY_RQ, query_rq, query_rq), .acts_on = &mlx5_qp_type },
	{ COMMAND(DESTROY_RQ, destroy_rq, destroy_rq), .acts_on = &mlx5_qp_type },
	{ }
};
