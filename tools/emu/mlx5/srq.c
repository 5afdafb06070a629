// SPDX-License-Identifier: GPL-2.0
/*
 * Shared receive queues. With ISSI 0 one command makes them all. With ISSI 1 a
 * plain one is an RMP and XRC has a command of its own. All share one set of
 * numbers, and an XRC SRQ's context begins like the old one.
 */
#include "command.h"
#include "qp.h"

#define LOG_LARGEST_SRQ 16

/* What the three contexts agree on. */
struct srq_shape {
	u32 pd;
	u64 record;
	u16 limit;
	u8 log_size;
	u8 log_stride;
	u8 log_page_size;
	u8 page_offset;
};

static struct hca_srq *srq_of(const struct command *command)
{
	return container_of(command->object, struct hca_srq, object);
}

static bool set_limit(struct command *command, u32 limit)
{
	struct hca_srq *srq = srq_of(command);

	if (!mlx5_at_most(command, "lwm", limit, BIT(srq->log_size) - 1))
		return false;
	srq->srq.limit = limit;
	return true;
}

static bool create(struct command *command, const struct srq_shape *shape, u16 issi)
{
	struct hca_srq *srq = srq_of(command);
	struct hca *hca = command->hca;

	if (hca->issi != issi)
		return mlx5_refuse(command, BAD_OPCODE, "it belongs to ISSI %u", issi);

	srq->log_size = shape->log_size;
	srq->record = shape->record;
	if (!mlx5_at_most(command, "the log of the size", shape->log_size,
			  MIN(CAP(hca, log_max_srq_sz), LOG_LARGEST_SRQ)) ||
	    !mlx5_within(command, "the stride", BIT(shape->log_stride), (srq->bare ? 1 : 2) * OCTOWORD,
			 MIN(CAP(hca, max_wqe_sz_rq), WQE_MAX_SIZE)) ||
	    !set_limit(command, shape->limit) || !mlx5_use(command, ROLE_PD, shape->pd) ||
	    !mlx5_take_record(command, &srq->record) ||
	    !mlx5_ring_load(command, &srq->ring, shape->log_page_size, shape->page_offset,
			    BIT_ULL(shape->log_size + shape->log_stride)))
		return false;

	srq->created_by = command->type->opcode;
	srq->log_stride = shape->log_stride;
	srq->srq.srqn = srq->object.id;
	srq->srq.pd = shape->pd;
	return srq_add(&hca->engine, &srq->srq);
}

static bool use_xrc_objects(struct command *command, const u8 *context)
{
	struct hca_srq *srq = srq_of(command);

	if (!mlx5_use(command, ROLE_XRCD, IFC_GET(srqc, context, xrcd)) ||
	    !mlx5_use(command, ROLE_RECV_CQ, IFC_GET(srqc, context, cqn)))
		return false;
	srq->srq.xrcd = IFC_GET(srqc, context, xrcd);
	srq->srq.cq = &cq_in_role(&srq->object, ROLE_RECV_CQ)->cq;
	return true;
}

/* CREATE_SRQ and CREATE_XRC_SRQ. */
static bool create_srq(struct command *command)
{
	const u8 *context = IFC_AT(create_srq_in, command->in, srq_context_entry);
	bool issi_1 = command->type->opcode == MLX5_CMD_OP_CREATE_XRC_SRQ;
	const struct srq_shape shape = {
		.pd = IFC_GET(srqc, context, pd),
		.record = IFC_GET(srqc, context, dbr_addr),
		.limit = IFC_GET(srqc, context, lwm),
		.log_size = IFC_GET(srqc, context, log_srq_size),
		.log_stride = IFC_GET(srqc, context, log_rq_stride) + 4,
		.log_page_size = IFC_GET(srqc, context, log_page_size),
		.page_offset = IFC_GET(srqc, context, page_offset),
	};
	struct hca_srq *srq = srq_of(command);

	memcpy(srq->context, context, IFC_SIZE(srqc));
	srq->user_index = issi_1 ? IFC_GET(xrc_srqc, context, user_index) : NO_USER_INDEX;
	if (CAP(command->hca, xrc) && !use_xrc_objects(command, context))
		return false;
	return create(command, &shape, issi_1);
}

static bool create_rmp(struct command *command)
{
	const u8 *context = IFC_AT(create_rmp_in, command->in, ctx);
	const struct srq_shape shape = {
		.pd = IFC_GET(rmpc, context, wq.pd),
		.record = IFC_GET(rmpc, context, wq.dbr_addr),
		.limit = IFC_GET(rmpc, context, wq.lwm),
		.log_size = IFC_GET(rmpc, context, wq.log_wq_sz),
		.log_stride = IFC_GET(rmpc, context, wq.log_wq_stride),
		.log_page_size = IFC_GET(rmpc, context, wq.log_wq_pg_sz),
		.page_offset = IFC_GET(rmpc, context, wq.page_offset),
	};
	struct hca_srq *srq = srq_of(command);

	memcpy(srq->context, context, IFC_SIZE(rmpc));
	srq->cyclic = IFC_GET(rmpc, context, wq.wq_type) == MLX5_WQ_TYPE_CYCLIC;
	srq->bare = srq->cyclic && IFC_GET(rmpc, context, basic_cyclic_rcv_wqe);
	return mlx5_within(command, "state", IFC_GET(rmpc, context, state), MLX5_RMPC_STATE_RDY,
			   MLX5_RMPC_STATE_RDY) &&
	       mlx5_at_most(command, "wq_type", IFC_GET(rmpc, context, wq.wq_type),
			    MLX5_WQ_TYPE_CYCLIC) &&
	       mlx5_supported(command, "basic_cyclic_rcv_wqe", srq->bare,
			      CAP(command->hca, basic_cyclic_rcv_wqe)) &&
	       create(command, &shape, 1);
}

/* Each set of commands has consecutive opcodes, starting with the one that creates. */
static bool is_of_this_set(struct command *command)
{
	u16 distance = command->type->opcode - srq_of(command)->created_by;

	if (distance <= 3)
		return true;
	return mlx5_refuse(command, BAD_RESOURCE, "srq %#x is of another kind",
			   command->object->id);
}

static bool destroy_srq(struct command *command)
{
	return is_of_this_set(command) && mlx5_destroy_object(command);
}

/* ARM_RQ and ARM_XRC_SRQ. */
static bool arm_srq(struct command *command)
{
	return is_of_this_set(command) &&
	       mlx5_within(command, "op_mod", command->op_mod, MLX5_ARM_RQ_IN_OP_MOD_SRQ,
			   MLX5_ARM_RQ_IN_OP_MOD_SRQ) &&
	       set_limit(command, IFC_GET(arm_rq_in, command->in, lwm));
}

static bool modify_rmp(struct command *command)
{
	const u8 *in = command->in;

	if (!is_of_this_set(command))
		return false;
	if (IFC_GET(modify_rmp_in, in, rmp_state) != MLX5_RMPC_STATE_RDY ||
	    IFC_GET(modify_rmp_in, in, ctx.state) != MLX5_RMPC_STATE_RDY)
		return mlx5_refuse(command, BAD_RESOURCE_STATE, "both states must be ready");
	return !IFC_GET(modify_rmp_in, in, bitmask.lwm) ||
	       set_limit(command, IFC_GET(modify_rmp_in, in, ctx.wq.lwm));
}

/* QUERY_SRQ and QUERY_XRC_SRQ. */
static bool query_srq(struct command *command)
{
	u8 *context = IFC_AT(query_srq_out, command->out, srq_context_entry);
	struct hca_srq *srq = srq_of(command);

	if (!is_of_this_set(command))
		return false;
	memcpy(context, srq->context, IFC_SIZE(srqc));
	IFC_SET(srqc, context, lwm, srq->srq.limit);
	IFC_SET(srqc, context, wqe_cnt, mlx5_srq_available(&srq->srq));
	return true;
}

static bool query_rmp(struct command *command)
{
	u8 *context = IFC_AT(query_rmp_out, command->out, rmp_context);
	const struct hca_srq *srq = srq_of(command);

	if (!is_of_this_set(command))
		return false;
	memcpy(context, srq->context, IFC_SIZE(rmpc));
	IFC_SET(rmpc, context, wq.lwm, srq->srq.limit);
	return true;
}

static u64 srq_limit(const struct hca *hca)
{
	return CAP_POWER(hca, log_max_srq);
}

static void release_srq(struct object *object)
{
	struct hca_srq *srq = container_of(object, struct hca_srq, object);

	if (object->published)
		srq_remove(&srq->srq);
	mlx5_ring_free(&srq->ring);
}

const struct object_type mlx5_srq_type = {
	"srq", OBJECT_SRQ, sizeof(struct hca_srq), .context_size = 256, .first = 0x40,
	.end = BIT(24), .limit = srq_limit, .release = release_srq,
};

#define CREATES		.creates = &mlx5_srq_type, .log = mlx5_log_input
#define CHANGES		.acts_on = &mlx5_srq_type, .log = mlx5_log_input

const struct command_type mlx5_srq_commands[] = {
	{ COMMAND(CREATE_SRQ, create_srq, create_srq), CREATES },
	{ COMMAND(DESTROY_SRQ, destroy_srq, destroy_srq), .acts_on = &mlx5_srq_type },
	{ COMMAND(QUERY_SRQ, query_srq, query_srq), .acts_on = &mlx5_srq_type },
	{ COMMAND(ARM_RQ, arm_rq, arm_srq), CHANGES, .max_op_mod = 1 },
	{ COMMAND(CREATE_XRC_SRQ, create_xrc_srq, create_srq), CREATES, .needs = CAP_FIELD(xrc) },
	{ COMMAND(DESTROY_XRC_SRQ, destroy_xrc_srq, destroy_srq), .acts_on = &mlx5_srq_type },
	{ COMMAND(QUERY_XRC_SRQ, query_xrc_srq, query_srq), .acts_on = &mlx5_srq_type },
	{ COMMAND(ARM_XRC_SRQ, arm_xrc_srq, arm_srq), CHANGES, .max_op_mod = 1 },
	{ COMMAND(CREATE_RMP, create_rmp, create_rmp), CREATES },
	{ COMMAND(MODIFY_RMP, modify_rmp, modify_rmp), CHANGES },
	{ COMMAND(DESTROY_RMP, destroy_rmp, destroy_srq), .acts_on = &mlx5_srq_type },
	{ COMMAND(QUERY_RMP, query_rmp, query_rmp), .acts_on = &mlx5_srq_type },
	{ }
};
