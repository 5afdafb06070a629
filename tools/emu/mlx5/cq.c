// SPDX-License-Identifier: GPL-2.0
/* The commands of completion queues. */
#include "command.h"
#include "qp.h"

#define CQE_STRIDE_128_PADDED	2

#define SELECT_PERIOD		BIT(0)
#define SELECT_COUNT		BIT(1)
/* A resize selects the size, the page offset and the page size. */
#define SELECT_RESIZE		(BIT(0) | BIT(1) | BIT(2))

static bool load_ring(struct command *command, struct ring *ring, const u8 *context)
{
	unsigned int log_size = IFC_GET(cqc, context, log_cq_size);
	unsigned int stride = IFC_GET(cqc, context, cqe_sz);
	const struct hca *hca = command->hca;

	return mlx5_at_most(command, "log_cq_size", log_size, CAP(hca, log_max_cq_sz)) &&
	       mlx5_at_most(command, "cqe_sz", stride, CQE_STRIDE_128_PADDED) &&
	       mlx5_supported(command, "cqe_128_always", stride == CQE_STRIDE_128_PADDED,
			      CAP(hca, cqe_128_always)) &&
	       mlx5_ring_load(command, ring, IFC_GET(cqc, context, log_page_size),
			      IFC_GET(cqc, context, page_offset),
			      (u64)CQE_SIZE << !!stride << log_size);
}

static bool check_options(struct command *command, const u8 *context)
{
	bool moderated = IFC_GET(cqc, context, cq_period) || IFC_GET(cqc, context, cq_max_count);
	const struct hca *hca = command->hca;

	return mlx5_supported(command, "cq_oi", IFC_GET(cqc, context, oi), CAP(hca, cq_oi)) &&
	       mlx5_supported(command, "cq_moderation", moderated, CAP(hca, cq_moderation)) &&
	       mlx5_supported(command, "cqe_compression", IFC_GET(cqc, context, cqe_comp_en),
			      CAP(hca, cqe_compression));
}

static void apply_context(struct hca_cq *cq)
{
	cq->cq.entries = BIT(IFC_GET(cqc, cq->context, log_cq_size));
	cq->cq.ignore_overrun = IFC_GET(cqc, cq->context, oi);
	cq->cq.moderation_count = IFC_GET(cqc, cq->context, cq_max_count);
	cq->cq.moderation_period = IFC_GET(cqc, cq->context, cq_period);
}

static bool create_cq(struct command *command)
{
	const u8 *context = IFC_AT(create_cq_in, command->in, cq_context);
	struct hca_cq *cq = container_of(command->object, struct hca_cq, object);

	cq->record = IFC_GET(cqc, context, dbr_addr);
	if (!check_options(command, context) ||
	    !mlx5_use(command, ROLE_UAR, IFC_GET(cqc, context, uar_page)) ||
	    !mlx5_use(command, ROLE_EQ, IFC_GET(cqc, context, c_eqn_or_apu_element)) ||
	    !mlx5_take_record(command, &cq->record) || !load_ring(command, &cq->ring, context))
		return false;

	memcpy(cq->context, context, sizeof(cq->context));
	apply_context(cq);
	cq->cq.cqn = cq->object.id;
	return cq_add(&command->hca->engine, &cq->cq);
}

static bool moderate(struct command *command, struct hca_cq *cq, const u8 *wanted, u32 select)
{
	if (!mlx5_supported(command, "cq_moderation", true, CAP(command->hca, cq_moderation)) ||
	    !mlx5_at_most(command, "modify_field_select", select, SELECT_PERIOD | SELECT_COUNT))
		return false;

	if (select & SELECT_PERIOD)
		IFC_SET(cqc, cq->context, cq_period, IFC_GET(cqc, wanted, cq_period));
	if (select & SELECT_COUNT)
		IFC_SET(cqc, cq->context, cq_max_count, IFC_GET(cqc, wanted, cq_max_count));
	apply_context(cq);
	return true;
}

/* Both rings must hold what software has not polled, and the entry that marks the change. */
static bool has_room_to_resize(struct command *command, struct hca_cq *cq, const u8 *wanted)
{
	u64 entries = MIN(cq->cq.entries, BIT(IFC_GET(cqc, wanted, log_cq_size)));

	if (cq->cq.overrun)
		return mlx5_decline(command, BAD_RESOURCE_STATE);
	return cq_pending(&cq->cq) < entries || mlx5_decline(command, TOO_MANY_CQES);
}

static bool resize(struct command *command, struct hca_cq *cq, const u8 *wanted, u32 select)
{
	static const struct field geometry[] = {
		{ IFC_PLACE(cqc, log_cq_size) }, { IFC_PLACE(cqc, cqe_sz) },
		{ IFC_PLACE(cqc, log_page_size) }, { IFC_PLACE(cqc, page_offset) },
	};
	struct ring ring = { };

	if (!mlx5_supported(command, "cq_resize", true, CAP(command->hca, cq_resize)) ||
	    !mlx5_within(command, "resize_field_select", select, SELECT_RESIZE, SELECT_RESIZE) ||
	    !load_ring(command, &ring, wanted) || !has_room_to_resize(command, cq, wanted)) {
		mlx5_ring_free(&ring);
		return false;
	}

	mlx5_write_resize_cqe(cq);
	cq->cq.producer++;
	mlx5_ring_free(&cq->ring);
	cq->ring = ring;
	for (size_t i = 0; i < ARRAY_SIZE(geometry); i++)
		mlx5_field_copy(cq->context, wanted, &geometry[i]);
	apply_context(cq);
	return true;
}

static bool modify_cq(struct command *command)
{
	u32 select = IFC_GET(modify_cq_in, command->in, modify_field_select_resize_field_select);
	const u8 *wanted = IFC_AT(modify_cq_in, command->in, cq_context);
	struct hca_cq *cq = container_of(command->object, struct hca_cq, object);

	if (command->op_mod == MLX5_MODIFY_CQ_IN_OP_MOD_RESIZE_CQ)
		return resize(command, cq, wanted, select);
	return moderate(command, cq, wanted, select);
}

static bool query_cq(struct command *command)
{
	static const u8 states[] = {
		[CQ_DISARMED] = MLX5_CQC_ST_FIRED,
		[CQ_ARMED_SOLICITED] = MLX5_CQC_ST_SOLICITED_NOTIFICATION_REQUEST_ARMED,
		[CQ_ARMED] = MLX5_CQC_ST_NOTIFICATION_REQUEST_ARMED,
	};
	struct hca_cq *cq = container_of(command->object, struct hca_cq, object);
	u8 *context = IFC_AT(query_cq_out, command->out, cq_context);

	memcpy(context, cq->context, sizeof(cq->context));
	IFC_SET(cqc, context, status, cq->cq.overrun ? MLX5_CQC_STATUS_CQ_OVERFLOW : 0);
	IFC_SET(cqc, context, st, states[cq->cq.arming]);
	IFC_SET(cqc, context, last_solicit_index, cq->cq.solicited_end - 1);
	IFC_SET(cqc, context, consumer_counter, mlx5_cq_consumer(&cq->cq));
	IFC_SET(cqc, context, producer_counter, cq->cq.producer);
	return true;
}

static u64 cq_limit(const struct hca *hca)
{
	return CAP_POWER(hca, log_max_cq);
}

static void release_cq(struct object *object)
{
	struct hca_cq *cq = container_of(object, struct hca_cq, object);

	if (object->published)
		cq_remove(&cq->cq);
	mlx5_ring_free(&cq->ring);
}

const struct object_type mlx5_cq_type = {
	"cq", OBJECT_CQ, sizeof(struct hca_cq), .context_size = 256, .first = 0x400,
	.end = BIT(24), .limit = cq_limit, .release = release_cq,
};

const struct command_type mlx5_cq_commands[] = {
	{ COMMAND(CREATE_CQ, create_cq, create_cq), .creates = &mlx5_cq_type,
	  .log = mlx5_log_input },
	{ COMMAND(DESTROY_CQ, destroy_cq, mlx5_destroy_object), .acts_on = &mlx5_cq_type },
	{ COMMAND(MODIFY_CQ, modify_cq, modify_cq), .acts_on = &mlx5_cq_type, .max_op_mod = 1,
	  .log = mlx5_log_input },
	{ COMMAND(QUERY_CQ, query_cq, query_cq), .acts_on = &mlx5_cq_type },
	{ }
};
