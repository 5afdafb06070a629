// SPDX-License-Identifier: GPL-2.0
/*
 * Bare send queues. One with no TIS sends nothing and runs only NOPs, which is
 * how Linux tests write combining. To the engine it is a QP that cannot receive.
 */
#include "command.h"
#include "qp.h"

#define LOG_WQEBB_SIZE	6
#define LOG_LARGEST_SQ	15

static bool check_shape(struct command *command, const u8 *context)
{
	return mlx5_at_most(command, "state", IFC_GET(sqc, context, state), MLX5_SQC_STATE_RST) &&
	       mlx5_at_most(command, "tis_lst_sz", IFC_GET(sqc, context, tis_lst_sz), 0) &&
	       mlx5_within(command, "wq_type", IFC_GET(sqc, context, wq.wq_type),
			   MLX5_WQ_TYPE_CYCLIC, MLX5_WQ_TYPE_CYCLIC) &&
	       mlx5_within(command, "log_wq_stride", IFC_GET(sqc, context, wq.log_wq_stride),
			   LOG_WQEBB_SIZE, LOG_WQEBB_SIZE) &&
	       mlx5_at_most(command, "log_wq_sz", IFC_GET(sqc, context, wq.log_wq_sz),
			    MIN(CAP(command->hca, log_max_wq_sz), LOG_LARGEST_SQ));
}

static bool create_sq(struct command *command)
{
	const u8 *context = IFC_AT(create_sq_in, command->in, ctx);
	struct hca_qp *sq = container_of(command->object, struct hca_qp, object);
	u32 pd = IFC_GET(sqc, context, wq.pd);

	sq->bare_sq = true;
	sq->record = IFC_GET(sqc, context, wq.dbr_addr);
	sq->sq_entries = BIT(IFC_GET(sqc, context, wq.log_wq_sz));
	if (!check_shape(command, context) || (pd && !mlx5_use(command, ROLE_PD, pd)) ||
	    !mlx5_use(command, ROLE_UAR, IFC_GET(sqc, context, wq.uar_page)) ||
	    !mlx5_use(command, ROLE_SEND_CQ, IFC_GET(sqc, context, cqn)) ||
	    !mlx5_check_record(command, sq->record) ||
	    !mlx5_ring_load(command, &sq->ring, IFC_GET(sqc, context, wq.log_wq_pg_sz),
			    IFC_GET(sqc, context, wq.page_offset), sq->sq_entries * WQEBB_SIZE))
		return false;

	IFC_SET(qpc, sq->context, st, MLX5_QPC_ST_UD);
	IFC_SET(qpc, sq->context, pd, pd);
	IFC_SET(qpc, sq->context, user_index, IFC_GET(sqc, context, user_index));
	IFC_SET(qpc, sq->context, primary_address_path.vhca_port_num, 1);
	sq->qp.qpn = sq->object.id;
	mlx5_qp_apply_context(sq);
	return qp_add(&command->hca->engine, &sq->qp);
}

static unsigned int sq_state(const struct hca_qp *sq)
{
	if (sq->qp.state == QP_RESET)
		return MLX5_SQC_STATE_RST;
	return sq->qp.state == QP_RTS ? MLX5_SQC_STATE_RDY : MLX5_SQC_STATE_ERR;
}

static bool modify_sq(struct command *command)
{
	unsigned int from = IFC_GET(modify_sq_in, command->in, sq_state);
	unsigned int to = IFC_GET(modify_sq_in, command->in, ctx.state);
	struct hca_qp *sq = mlx5_named_qp(command, true);

	if (!sq || !mlx5_port(command, 1))
		return false;
	if (from != sq_state(sq))
		return mlx5_refuse(command, BAD_RESOURCE_STATE, "sq %#x is in state %u, not %u",
				   sq->object.id, sq_state(sq), from);

	if (to == MLX5_SQC_STATE_RST) {
		qp_set_state(&sq->qp, QP_RESET);
	} else if (to == MLX5_SQC_STATE_RDY && from == MLX5_SQC_STATE_RST) {
		qp_set_state(&sq->qp, QP_INIT);
		qp_set_state(&sq->qp, QP_RTR);
		qp_set_state(&sq->qp, QP_RTS);
	} else if (to == MLX5_SQC_STATE_ERR && from == MLX5_SQC_STATE_RDY) {
		qp_set_state(&sq->qp, QP_ERROR);
	} else {
		return mlx5_refuse(command, BAD_RESOURCE_STATE, "no step leads from state %u to %u",
				   from, to);
	}
	return true;
}

static bool destroy_sq(struct command *command)
{
	return mlx5_named_qp(command, true) && mlx5_destroy_object(command);
}

const struct command_type mlx5_sq_commands[] = {
	{ COMMAND(CREATE_SQ, create_sq, create_sq), .creates = &mlx5_qp_type,
	  .needs = CAP_FIELD(log_max_sq), .log = mlx5_log_input },
	{ COMMAND(MODIFY_SQ, modify_sq, modify_sq), .acts_on = &mlx5_qp_type,
	  .log = mlx5_log_input },
	{ COMMAND(DESTROY_SQ, destroy_sq, destroy_sq), .acts_on = &mlx5_qp_type },
	{ }
};
