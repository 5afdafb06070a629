// SPDX-License-Identifier: GPL-2.0
/* Shared receive queues. */
#include "mlx4.h"

#define RECORD_SIZE	4

static struct mlx4_srq *find_srq(struct call *call)
{
	struct srq *srq = mlx4_find_object(call, &call->hca->engine.srqs, call->in_modifier);

	return srq ? container_of(srq, struct mlx4_srq, srq) : NULL;
}

/*
 * Only an XRC SRQ names a CQ, and no CQ has the number 0. Linux hands out the
 * XRC domains that firmware reserves, and real cards let it.
 */
static bool attach_to_xrcd(struct call *call, struct srq *srq)
{
	struct mlx4 *hca = call->hca;
	u32 cqn = GET(srqc, call->in, cqn);

	if (!cqn)
		return true;
	srq->cq = mlx4_find_own_cq(call, cqn);
	srq->xrcd = GET(srqc, call->in, xrcd);
	if (!srq->cq)
		return refuse(call, STATUS_BAD_RESOURCE, "there is no CQ %#x", cqn);
	return require_feature(call, "XRC", true, CAP(hca, xrc)) &&
	       require_range(call, "the XRC domain", srq->xrcd, 0,
			     BIT_ULL(CAP(hca, log_max_xrcd)) - 1);
}

static bool check_srq(struct call *call, struct mlx4_srq *srq)
{
	const struct mlx4 *hca = call->hca;
	const u8 *context = srq->context;

	return require_feature(call, "SRQs", true, CAP(hca, srq)) &&
	       mlx4_check_unused(call, &hca->engine.srqs, call->in_modifier) &&
	       require_range(call, "the context's SRQ number", GET(srqc, context, srqn),
			     call->in_modifier, call->in_modifier) &&
	       require_range(call, "log_size", GET(srqc, context, log_size), 0,
			     CAP(hca, log_max_srq_sz)) &&
	       require_range(call, "the stride", srq->stride, srq_link_SIZE + data_SIZE,
			     CAP(hca, max_desc_sz_rq)) &&
	       mlx4_take_pd(call, &srq->srq.pd) &&
	       mlx4_check_doorbell_record(call, GET(srqc, context, doorbell_record), RECORD_SIZE);
}

static bool is_blank(struct mlx4 *hca, const struct mlx4_srq *srq)
{
	u8 first[data_SIZE];

	for (u64 entry = 0; entry < srq->count; entry++) {
		if (!mlx4_read_queue(hca, &srq->buffer, entry * srq->stride + srq_link_SIZE, first,
				     sizeof(first)) || GET(data, first, key) != END_OF_LIST)
			return false;
	}
	return true;
}

bool mlx4_sw2hw_srq(struct call *call)
{
	g_autofree struct mlx4_srq *srq = g_new0(struct mlx4_srq, 1);
	const u8 *context = call->in;

	memcpy(srq->context, context, srqc_SIZE);
	srq->srq.srqn = call->in_modifier;
	srq->srq.pd = GET(srqc, context, pd);
	srq->srq.limit = GET(srqc, context, limit);
	srq->count = BIT(GET(srqc, context, log_size));
	srq->stride = data_SIZE << GET(srqc, context, log_stride);
	srq->buffer = (struct mtt_buffer) {
		.mtt_offset = GET(srqc, context, mtt_offset),
		.page_shift = ICM_PAGE_SHIFT + GET(srqc, context, log_page_size),
		.first_byte = GET(srqc, context, page_offset) * 64,
	};
	if (!check_srq(call, srq) || !attach_to_xrcd(call, &srq->srq) ||
	    !mlx4_hold_context(call, CONTEXT_SRQ, call->in_modifier))
		return false;
	if (!mlx4_hold_queue(call, &srq->buffer, srq->count * srq->stride)) {
		mlx4_drop_context(call->hca, CONTEXT_SRQ, call->in_modifier);
		return false;
	}
	srq->was_blank = is_blank(call->hca, srq);
	srq_add(&call->hca->engine, &g_steal_pointer(&srq)->srq);
	return true;
}

void mlx4_free_srq(void *object, void *hca)
{
	struct mlx4_srq *srq = container_of(object, struct mlx4_srq, srq);

	srq_remove(&srq->srq);
	mlx4_drop_mtts(hca, &srq->buffer);
	mlx4_drop_context(hca, CONTEXT_SRQ, srq->srq.srqn);
	g_free(srq);
}

static void describe_srq(const struct mlx4_srq *srq, u8 *context)
{
	memcpy(context, srq->context, srqc_SIZE);
	PUT(srqc, context, limit, srq->srq.limit);
	PUT(srqc, context, wqe_counter, srq->srq.consumed);
}

bool mlx4_query_srq(struct call *call)
{
	struct mlx4_srq *srq = find_srq(call);

	if (!srq)
		return false;
	describe_srq(srq, call->out);
	PUT(srqc, call->out, wqe_count, mlx4_srq_available(&srq->srq));
	return true;
}

bool mlx4_hw2sw_srq(struct call *call)
{
	struct mlx4_srq *srq = find_srq(call);

	if (!srq)
		return false;
	if (srq->srq.users)
		return refuse(call, STATUS_BAD_OBJECT_STATE, "QPs still use the SRQ");
	describe_srq(srq, call->out);
	mlx4_free_srq(&srq->srq, call->hca);
	return true;
}

bool mlx4_arm_srq(struct call *call)
{
	struct mlx4_srq *srq = find_srq(call);

	if (!srq || !require_range(call, "the limit", call->in_param, 0, srq->count - 1))
		return false;
	srq->srq.limit = call->in_param;
	return true;
}

u32 mlx4_srq_available(struct srq *srq)
{
	const struct mlx4_srq *ours = container_of(srq, struct mlx4_srq, srq);
	u64 record = GET(srqc, ours->context, doorbell_record);

	return (u16)(mlx4_read_doorbell_record(ours->buffer.function, record) - srq->consumed);
}

void mlx4_srq_event(struct srq *srq, enum engine_event event)
{
	mlx4_raise_object_event(mlx4_of(srq->engine), event, srq->srqn);
}
