// SPDX-License-Identifier: GPL-2.0
/* The life of a QP. In Reset it is only a number: RST2INIT creates it, and 2RST destroys it. */
#include "opcodes.h"
#include "sriov.h"

#define NOTIFY_WHEN_DRAINED	BIT(31)
#define RECORD_SIZE		4
#define MIN_SQ_STRIDE		64

/* A block of eight begins with QP0 of each port, then QP1 of each. */
#define SPECIAL_BLOCK		8
#define SPECIAL_QPS		4

enum service {
	SERVICE_RC	= 0x0,
	SERVICE_UC	= 0x1,
	SERVICE_UD	= 0x3,
	SERVICE_XRC	= 0x6,
	SERVICE_RAW	= 0x7,
};

static u32 table_index(const struct mlx4 *hca, u32 qpn)
{
	return qpn & (hca->tables[TABLE_QPC].count - 1);
}

static u32 called_qpn(const struct call *call)
{
	return call->in_modifier & INDEX_MASK;
}

static struct mlx4_qp *find_qp(struct mlx4 *hca, u32 qpn)
{
	struct qp *qp = qp_find(&hca->engine, qpn);

	return qp ? container_of(qp, struct mlx4_qp, qp) : NULL;
}

/* The QP's place in the special block; SPECIAL_BLOCK or more if it has none. */
static u32 special_slot(const struct call *call)
{
	const struct mlx4 *hca = call->hca;

	return hca->special_qps ? table_index(hca, called_qpn(call)) - hca->special_qps :
				  SPECIAL_BLOCK;
}

const char *mlx4_qp_kind(const struct mlx4_qp *qp)
{
	static const char *const names[] = {
		[QP_RC] = "rc", [QP_UC] = "uc", [QP_UD] = "ud", [QP_XRC] = "xrc",
		[QP_SMI] = "qp0", [QP_GSI] = "qp1", [QP_ETHERNET] = "ethernet",
	};

	if (qp->rss)
		return "rss";
	return qp->raw && qp->qp.attr.type == QP_UD ? "qp1v2" : names[qp->qp.attr.type];
}

const char *mlx4_qp_variant(const struct call *call)
{
	const struct mlx4_qp *qp = find_qp(call->hca, called_qpn(call));

	return qp ? mlx4_qp_kind(qp) : "reset";
}

static bool choose_special_type(struct call *call, struct qp_attr *attr, u32 slot)
{
	if (GET(qpc, call->in, service) != SERVICE_RAW || slot >= SPECIAL_QPS)
		return refuse(call, STATUS_BAD_PARAMETER,
			      "the number is set aside for special QPs, and this is none");
	attr->type = slot < 2 ? QP_SMI : QP_GSI;
	attr->path.port = slot % 2 + 1;
	return true;
}

static bool choose_type(struct call *call, struct qp_attr *attr)
{
	const struct mlx4 *hca = call->hca;
	u32 slot = special_slot(call);

	if (slot < SPECIAL_BLOCK)
		return choose_special_type(call, attr, slot);

	switch (GET(qpc, call->in, service)) {
	case SERVICE_RC:
		attr->type = QP_RC;
		return require_feature(call, "RC", true, CAP(hca, rc));
	case SERVICE_UC:
		attr->type = QP_UC;
		return require_feature(call, "UC", true, CAP(hca, uc));
	case SERVICE_UD:
		attr->type = QP_UD;
		return require_feature(call, "UD", true, CAP(hca, ud));
	case SERVICE_XRC:
		attr->type = QP_XRC;
		return require_feature(call, "XRC", true, CAP(hca, xrc));
	case SERVICE_RAW:
		/*
		 * Without the link type it is a second QP1, which sends MADs as
		 * RoCE v2, or an end of the tunnel between a function and QP0.
		 */
		attr->type = GET(qpc, call->in, primary_link_type) == LINK_TYPE_ETHERNET ?
			     QP_ETHERNET : QP_UD;
		return require_feature(call, "service 7 on such a QP", attr->type == QP_UD,
				       CAP(hca, roce_v2) || hca->has_virtuals);
	}
	return refuse(call, STATUS_BAD_PARAMETER, "service %u is not modelled",
		      (u32)GET(qpc, call->in, service));
}

static bool find_queues(struct call *call, struct qp_attr *attr)
{
	struct engine *engine = &call->hca->engine;
	const u8 *context = call->in;

	attr->send_cq = mlx4_find_own_cq(call, GET(qpc, context, send_cqn));
	attr->recv_cq = mlx4_find_own_cq(call, GET(qpc, context, receive_cqn));
	if (!attr->send_cq || !attr->recv_cq)
		return refuse(call, STATUS_BAD_RESOURCE, "its send or receive CQ does not exist");
	if (!GET(qpc, context, has_srq))
		return true;
	attr->srq = srq_find(engine, GET(qpc, context, srqn));
	if (!attr->srq ||
	    container_of(attr->srq, struct mlx4_srq, srq)->buffer.function != call->function)
		return refuse(call, STATUS_BAD_RESOURCE, "its SRQ does not exist");
	/* Only now is it known that the kernel, and no process, made the ring. */
	if (attr->privileged && !container_of(attr->srq, struct mlx4_srq, srq)->was_blank)
		return refuse(call, STATUS_BAD_PARAMETER,
			      "its SRQ's new entries were not marked with the invalid key");
	return true;
}

/* Linux leaves those fields unset on a QP that only sends frames, and its record is junk. */
static bool has_receive_queue(const struct qp_attr *attr, const u8 *context)
{
	if (attr->type == QP_ETHERNET)
		return GET(qpc, context, log_rq_size);
	return !attr->srq && attr->type != QP_XRC;
}

/*
 * Linux gives a stride that nothing could use to an XRC target, and to the tunnel
 * for a virtual function's QP0. Neither sends.
 */
static u32 least_send_stride(const struct qp_attr *attr)
{
	return attr->type == QP_XRC || attr->ignores_pkey ? data_SIZE : MIN_SQ_STRIDE;
}

/* One buffer holds both queues, that with the larger stride first. */
static bool lay_out_queues(struct call *call, struct mlx4_qp *qp)
{
	const struct mlx4 *hca = call->hca;
	u64 max_count = power_of_two(CAP(hca, log_max_qp_sz));
	const u8 *context = call->in;

	qp->sq.count = BIT(GET(qpc, context, log_sq_size));
	qp->sq.stride = data_SIZE << GET(qpc, context, log_sq_stride);
	if (has_receive_queue(&qp->qp.attr, context)) {
		qp->rq.count = BIT(GET(qpc, context, log_rq_size));
		qp->rq.stride = data_SIZE << GET(qpc, context, log_rq_stride);
	}
	if (qp->rq.stride > qp->sq.stride)
		qp->sq.offset = qp->rq.count * qp->rq.stride;
	else
		qp->rq.offset = qp->sq.count * qp->sq.stride;

	return require_range(call, "the send stride", qp->sq.stride, least_send_stride(&qp->qp.attr),
			     BIT_ULL(g_bit_storage(CAP(hca, max_desc_sz_sq)))) &&
	       require_range(call, "the receive stride", qp->rq.stride, 0,
			     CAP(hca, max_desc_sz_rq)) &&
	       require_range(call, "the send queue's size", qp->sq.count, 0, max_count) &&
	       require_range(call, "the receive queue's size", qp->rq.count, 0, max_count);
}

static bool read_fixed_attributes(struct call *call, struct mlx4_qp *qp)
{
	struct qp_attr *attr = &qp->qp.attr;
	const u8 *context = call->in;

	qp->qp.qpn = called_qpn(call);
	qp->qp.function = call->function->card;
	qp->raw = GET(qpc, context, service) == SERVICE_RAW;
	qp->uar = GET(qpc, context, uar);
	qp->doorbell_record = GET(qpc, context, doorbell_record);
	qp->buffer = (struct mtt_buffer) {
		.mtt_offset = GET(qpc, context, mtt_offset),
		.page_shift = ICM_PAGE_SHIFT + GET(qpc, context, log_page_size),
		.first_byte = GET(qpc, context, page_offset) * 64,
	};
	attr->pd = GET(qpc, context, pd);
	attr->xrcd = GET(qpc, context, xrcd);
	attr->privileged = GET(qpc, context, reserved_lkey);
	attr->fast_register = GET(qpc, context, fast_register);
	attr->ignores_pkey = GET(qpc, context, primary_disable_pkey_check);

	return choose_type(call, attr) && find_queues(call, attr) && lay_out_queues(call, qp) &&
	       mlx4_take_pd(call, &attr->pd) && mlx4_check_uar(call, qp->uar) &&
	       require_feature(call, "keep_fcs", GET(qpc, context, keep_fcs), false) &&
	       (!GET(qpc, context, rss) || mlx4_check_rss(call, attr)) &&
	       (!qp->rq.count ||
		mlx4_check_doorbell_record(call, qp->doorbell_record, RECORD_SIZE));
}

static bool check_own_number(struct call *call)
{
	return require_range(call, "local_qpn", GET(qpc, call->in, local_qpn), called_qpn(call),
			     called_qpn(call));
}

bool mlx4_create_qp(struct call *call)
{
	g_autofree struct mlx4_qp *created = g_new0(struct mlx4_qp, 1);
	struct mlx4 *hca = call->hca;
	u32 index = table_index(hca, called_qpn(call));
	struct mlx4_qp *qp = created;

	if (table_find(&hca->qps, index))
		return refuse(call, STATUS_BAD_QP_STATE, "the QP is not in Reset");
	if (!check_own_number(call) || !read_fixed_attributes(call, qp) ||
	    !mlx4_merge_context(call, qp, QP_INIT) || !mlx4_hold_context(call, CONTEXT_QP, index))
		return false;
	if (!mlx4_hold_queue(call, &qp->buffer,
			     qp->sq.count * qp->sq.stride + qp->rq.count * qp->rq.stride)) {
		mlx4_drop_context(hca, CONTEXT_QP, index);
		return false;
	}
	if (GET(qpc, call->in, rss))
		qp->rss = g_memdup2(call->in, rss_SIZE);
	table_insert(&hca->qps, index, g_steal_pointer(&created));
	qp_add(&hca->engine, &qp->qp);
	qp_set_state(&qp->qp, QP_INIT);
	return true;
}

static const struct transition {
	enum mlx4_opcode opcode;
	enum qp_state from;
	enum qp_state to;
} transitions[] = {
	{ OP_INIT2INIT_QP, QP_INIT, QP_INIT },
	{ OP_INIT2RTR_QP, QP_INIT, QP_RTR },
	{ OP_RTR2RTS_QP, QP_RTR, QP_RTS },
	{ OP_RTS2RTS_QP, QP_RTS, QP_RTS },
	{ OP_RTS2SQD_QP, QP_RTS, QP_SQD },
	{ OP_SQD2SQD_QP, QP_SQD, QP_SQD },
	{ OP_SQD2RTS_QP, QP_SQD, QP_RTS },
	{ OP_SQERR2RTS_QP, QP_SQE, QP_RTS },
};

static bool make_transition(struct call *call, struct mlx4_qp *qp, const struct transition *step)
{
	enum qp_state state = qp->qp.state;

	/* The card enters the error states by itself, so the driver cannot know. */
	if (state != step->from && state != QP_ERROR && state != QP_SQE)
		return refuse(call, STATUS_BAD_QP_STATE, "the QP is not in the state it leaves");
	if (state != step->from || !qp_transition_allowed(&qp->qp, step->to))
		return decline(call, STATUS_BAD_QP_STATE);

	if (step->opcode == OP_RTS2SQD_QP)
		qp->qp.attr.notify_drained = call->in_modifier & NOTIFY_WHEN_DRAINED;
	else if (!check_own_number(call) || !mlx4_merge_context(call, qp, step->to))
		return false;
	qp_set_state(&qp->qp, step->to);
	return true;
}

bool mlx4_modify_qp(struct call *call)
{
	struct mlx4_qp *qp = find_qp(call->hca, called_qpn(call));

	if (!qp)
		return refuse(call, STATUS_BAD_QP_STATE, "the QP is in Reset");
	/* The reset of its function has stopped it for good. */
	if (qp->qp.state == QP_RESET)
		return call->opcode == OP_2ERR_QP || decline(call, STATUS_BAD_QP_STATE);
	for (size_t i = 0; i < ARRAY_SIZE(transitions); i++) {
		if (transitions[i].opcode == call->opcode)
			return make_transition(call, qp, &transitions[i]);
	}
	/* 2ERR, which leaves any state. */
	qp_set_state(&qp->qp, QP_ERROR);
	return true;
}

bool mlx4_update_qp(struct call *call)
{
	struct mlx4_qp *qp = find_qp(call->hca, called_qpn(call));

	if (!require_feature(call, "UPDATE_QP", true, CAP(call->hca, update_qp)))
		return false;
	if (!qp)
		return refuse(call, STATUS_BAD_QP_STATE, "the QP is in Reset");
	return mlx4_patch_context(call, qp);
}

void mlx4_free_qp(void *object, void *data)
{
	struct mlx4_qp *qp = object;
	struct mlx4 *hca = data;
	u32 index = table_index(hca, qp->qp.qpn);

	qp_remove(&qp->qp);
	mlx4_drop_mtts(hca, &qp->buffer);
	mlx4_drop_context(hca, CONTEXT_QP, index);
	g_free(qp->rss);
	g_free(table_remove(&hca->qps, index));
}

/* A QP in Reset needs its context mapped all the same, and no other QP in it. */
static bool check_reset_qp(struct call *call)
{
	u32 index = table_index(call->hca, called_qpn(call));

	return mlx4_check_unused(call, &call->hca->qps, index) &&
	       mlx4_check_context(call, CONTEXT_QP, index);
}

bool mlx4_reset_qp(struct call *call)
{
	struct mlx4_qp *qp = find_qp(call->hca, called_qpn(call));

	if (!qp)
		return check_reset_qp(call);
	mlx4_free_qp(qp, call->hca);
	return true;
}

bool mlx4_query_qp(struct call *call)
{
	struct mlx4_qp *qp = find_qp(call->hca, called_qpn(call));

	if (!qp)
		return check_reset_qp(call);
	mlx4_describe_qp(qp, call->out);
	return true;
}

static bool check_block_unused(struct call *call, u32 base)
{
	for (u32 slot = 0; base && slot < SPECIAL_BLOCK; slot++) {
		if (table_find(&call->hca->qps, base + slot))
			return refuse(call, STATUS_BAD_OBJECT_STATE, "QP %#x is in use",
				      base + slot);
	}
	return true;
}

/* A base of 0 gives the special QPs back to firmware. */
bool mlx4_conf_special_qp(struct call *call)
{
	struct mlx4 *hca = call->hca;
	const struct icm_table *table = &hca->tables[TABLE_QPC];
	u32 base = call->in_modifier;

	if (base && (base % SPECIAL_BLOCK || base < table->reserved || base >= table->count))
		return refuse(call, STATUS_BAD_PARAMETER,
			      "the base is misaligned, reserved or outside the QPC table");
	if (!check_block_unused(call, hca->special_qps) || !check_block_unused(call, base))
		return false;
	hca->special_qps = base;
	return true;
}

/* A QP answers only to its own function's own UAR, which is all that keeps processes apart. */
bool mlx4_send_doorbell(struct function *function, u32 uar, u32 qpn)
{
	struct mlx4_qp *qp = find_qp(function->hca, qpn);

	if (!qp || qp->buffer.function != function || qp->uar != uar)
		return false;
	qp->rung = true;
	qp_doorbell(&qp->qp);
	return true;
}

void mlx4_qp_event(struct qp *qp, enum engine_event event)
{
	if (event == EVENT_PATH_MIGRATED)
		mlx4_take_alternate_path(container_of(qp, struct mlx4_qp, qp)->context);
	mlx4_raise_object_event(mlx4_of(qp->engine), event, qp->qpn);
}
