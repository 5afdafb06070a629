// SPDX-License-Identifier: GPL-2.0
/* Completion queues, and the format of their entries. */
#include "engine/ipoib.h"
#include "sriov.h"
#include "wqe.h"

#define CLEARED_BY_SOFTWARE	1	/* SW2HW_CQ's modifier */
#define RECORD_SIZE		8	/* the consumer index, then a copy of the last arming */
#define ARM_SOLICITED		1
#define ARM_ANY			2
#define STATUS_OVERRUN		0x9
#define SYNDROME_OVERRUN	1

enum cqe_opcode {
	CQE_WRITE_IMM	= 0x00,
	CQE_SEND	= 0x01,
	CQE_SEND_IMM	= 0x02,
	CQE_SEND_INV	= 0x03,
	CQE_RESIZE	= 0x16,
	CQE_ERROR	= 0x1e,
};

struct mlx4_cq {
	struct cq cq;
	struct ring ring;
	struct mlx4_eq *eq;
	u8 context[cqc_SIZE];
};

static struct mlx4_cq *to_mlx4_cq(struct cq *cq)
{
	return container_of(cq, struct mlx4_cq, cq);
}

static struct mlx4_cq *find_cq(struct call *call)
{
	struct cq *cq = mlx4_find_object(call, &call->hca->engine.cqs, call->in_modifier);

	return cq ? to_mlx4_cq(cq) : NULL;
}

const struct function *mlx4_cq_owner(const void *cq)
{
	return container_of((struct cq *)cq, struct mlx4_cq, cq)->ring.buffer.function;
}

/* For a QP or an SRQ. */
struct cq *mlx4_find_own_cq(struct call *call, u32 cqn)
{
	struct cq *cq = cq_find(&call->hca->engine, cqn);

	return cq && mlx4_cq_owner(cq) == call->function ? cq : NULL;
}

static bool hold_ring(struct call *call, struct ring *ring)
{
	const struct mlx4 *hca = call->hca;
	const u8 *context = call->in;

	ring->buffer = (struct mtt_buffer) {
		.mtt_offset = GET(cqc, context, mtt_offset),
		.page_shift = ICM_PAGE_SHIFT + GET(cqc, context, log_page_size),
		.first_byte = GET(cqc, context, page_offset) * RING_ENTRY_SIZE,
	};
	return require_range(call, "log_size", GET(cqc, context, log_size), 0,
			     MIN(CAP(hca, log_max_cq_sz), 23)) &&
	       mlx4_hold_ring(call, ring, GET(cqc, context, log_size),
			      GET(init_hca, hca->setup, cqe_64),
			      GET(init_hca, hca->setup, log_cqe_stride));
}

static bool check_cq(struct call *call)
{
	const struct mlx4 *hca = call->hca;
	const u8 *context = call->in;

	if (!table_find(&call->function->eqs, GET(cqc, context, eqn)))
		return refuse(call, STATUS_BAD_RESOURCE, "there is no EQ %#x",
			      (u32)GET(cqc, context, eqn));
	return mlx4_check_unused(call, &hca->engine.cqs, call->in_modifier) &&
	       mlx4_check_uar(call, GET(cqc, context, uar)) &&
	       mlx4_check_doorbell_record(call, GET(cqc, context, doorbell_record), RECORD_SIZE) &&
	       require_feature(call, "sw_cq_init", call->op_modifier, CAP(hca, sw_cq_init)) &&
	       require_feature(call, "timestamps", GET(cqc, context, timestamps),
			       CAP(hca, timestamps)) &&
	       require_feature(call, "collapsed CQs", GET(cqc, context, collapsed), false);
}

static bool set_up_ring(struct call *call, struct ring *ring)
{
	if (!hold_ring(call, ring))
		return false;
	if (call->op_modifier != CLEARED_BY_SOFTWARE) {
		mlx4_clear_ring(call->hca, ring, 0);
	} else if (!mlx4_ring_is_clear(call->hca, ring)) {
		mlx4_drop_mtts(call->hca, &ring->buffer);
		return refuse(call, STATUS_BAD_PARAMETER, "software has not filled the ring");
	}
	return true;
}

static void set_moderation(struct mlx4_cq *cq, const u8 *context)
{
	cq->cq.moderation_count = GET(cqc, context, max_count);
	cq->cq.moderation_period = GET(cqc, context, period);
}

bool mlx4_sw2hw_cq(struct call *call)
{
	g_autofree struct mlx4_cq *cq = g_new0(struct mlx4_cq, 1);
	struct mlx4 *hca = call->hca;

	if (!check_cq(call) || !mlx4_hold_context(call, CONTEXT_CQ, call->in_modifier))
		return false;
	if (!set_up_ring(call, &cq->ring)) {
		mlx4_drop_context(hca, CONTEXT_CQ, call->in_modifier);
		return false;
	}
	memcpy(cq->context, call->in, cqc_SIZE);
	cq->eq = table_find(&call->function->eqs, GET(cqc, cq->context, eqn));
	cq->eq->cqs++;
	cq->cq.cqn = call->in_modifier;
	cq->cq.entries = cq->ring.count;
	cq->cq.ignore_overrun = GET(cqc, cq->context, ignore_overrun);
	set_moderation(cq, cq->context);
	cq_add(&hca->engine, &g_steal_pointer(&cq)->cq);
	return true;
}

void mlx4_free_cq(void *object, void *hca)
{
	struct mlx4_cq *cq = to_mlx4_cq(object);

	cq_remove(&cq->cq);
	cq->eq->cqs--;
	mlx4_drop_mtts(hca, &cq->ring.buffer);
	mlx4_drop_context(hca, CONTEXT_CQ, cq->cq.cqn);
	g_free(cq);
}

static void describe_cq(const struct mlx4_cq *cq, u8 *context)
{
	static const u8 states[] = { [CQ_ARMED_SOLICITED] = 0x6, [CQ_ARMED] = 0x9 };

	memcpy(context, cq->context, cqc_SIZE);
	PUT(cqc, context, status, cq->cq.overrun ? STATUS_OVERRUN : 0);
	PUT(cqc, context, state, states[cq->cq.arming]);
	PUT(cqc, context, log_size, g_bit_nth_lsf(cq->ring.count, -1));
	PUT(cqc, context, log_page_size, cq->ring.buffer.page_shift - ICM_PAGE_SHIFT);
	PUT(cqc, context, mtt_offset, cq->ring.buffer.mtt_offset);
	PUT(cqc, context, max_count, cq->cq.moderation_count);
	PUT(cqc, context, period, cq->cq.moderation_period);
	PUT(cqc, context, producer, cq->cq.producer);
}

bool mlx4_query_cq(struct call *call)
{
	struct mlx4_cq *cq = find_cq(call);

	if (!cq)
		return false;
	describe_cq(cq, call->out);
	PUT(cqc, call->out, consumer, mlx4_cq_consumer(&cq->cq));
	return true;
}

bool mlx4_hw2sw_cq(struct call *call)
{
	struct mlx4_cq *cq = find_cq(call);

	if (!cq)
		return false;
	if (cq->cq.users)
		return refuse(call, STATUS_BAD_OBJECT_STATE, "QPs or SRQs still use the CQ");
	describe_cq(cq, call->out);
	mlx4_free_cq(&cq->cq, call->hca);
	return true;
}

bool mlx4_moderate_cq(struct call *call)
{
	struct mlx4_cq *cq = find_cq(call);

	if (cq)
		set_moderation(cq, call->in);
	return cq;
}

/* The old ring ends with a marker; software moves the entries before it to the new one. */
bool mlx4_resize_cq(struct call *call)
{
	struct mlx4_cq *cq = find_cq(call);
	struct mlx4 *hca = call->hca;
	u8 marker[cqe_SIZE] = {};
	struct ring ring;

	if (!cq)
		return false;
	call->function = cq->ring.buffer.function;
	if (!mlx4_require_present(call, call->function) || !hold_ring(call, &ring))
		return false;
	if (cq->cq.overrun || cq_pending(&cq->cq) >= MIN(ring.count, cq->ring.count)) {
		mlx4_drop_mtts(hca, &ring.buffer);
		return decline(call, STATUS_BAD_SIZE);
	}
	mlx4_clear_ring(hca, &ring, cq->cq.producer + 1);
	PUT(cqe, marker, opcode, CQE_RESIZE);
	mlx4_write_ring(hca, &cq->ring, cq->cq.producer++, marker);
	mlx4_drop_mtts(hca, &cq->ring.buffer);
	cq->ring = ring;
	cq->cq.entries = ring.count;
	return true;
}

/*
 * A card that has dropped the CQ from its cache learns of the arming from the
 * record. Only its presence is checked: software may have armed again since.
 */
static void check_arm_record(struct function *function, const struct mlx4_cq *cq)
{
	if (!mlx4_read_doorbell_record(function, GET(cqc, cq->context, doorbell_record) + 4))
		card_violation(function->card, "CQ %#x was armed, but not in its doorbell record",
			       cq->cq.cqn);
}

bool mlx4_cq_doorbell(struct function *function, u32 uar, const u8 *doorbell)
{
	struct cq *cq = cq_find(&function->hca->engine, GET(cq_doorbell, doorbell, cqn));
	unsigned int command = GET(cq_doorbell, doorbell, command);

	if (!cq || mlx4_cq_owner(cq) != function || GET(cqc, to_mlx4_cq(cq)->context, uar) != uar ||
	    (command != ARM_SOLICITED && command != ARM_ANY))
		return false;
	check_arm_record(function, to_mlx4_cq(cq));
	cq_arm(cq, command == ARM_SOLICITED, GET(cq_doorbell, doorbell, consumer),
	       GET(cq_doorbell, doorbell, sequence));
	return true;
}

u32 mlx4_cq_consumer(struct cq *cq)
{
	u64 record = GET(cqc, to_mlx4_cq(cq)->context, doorbell_record);

	return mlx4_read_doorbell_record(to_mlx4_cq(cq)->ring.buffer.function, record) & INDEX_MASK;
}

/* An IPoIB datagram has the status bits of a frame. The rest is overwritten afterwards. */
static void describe_ipoib(const struct packet *packet, u8 *cqe)
{
	struct ethernet_headers headers;
	static struct frame frame;

	if (ipoib_to_frame(&frame, packet->payload, packet->payload_length) &&
	    ethernet_parse(&headers, frame.data, frame.length) && headers.ip_version &&
	    !headers.tagged)
		mlx4_describe_frame(&(struct frame_details) { &frame, &headers }, cqe);
}

static void describe_receive(struct mlx4 *hca, const struct completion *completion, u8 *cqe)
{
	static const u8 opcodes[] = {
		[WR_SEND] = CQE_SEND,
		[WR_SEND_IMM] = CQE_SEND_IMM,
		[WR_SEND_INV] = CQE_SEND_INV,
		[WR_WRITE_IMM] = CQE_WRITE_IMM,
	};

	if (mlx4_checksums_ipoib(hca, completion->qp) && !completion->packet->roce.version)
		describe_ipoib(completion->packet, cqe);
	PUT(cqe, cqe, opcode, opcodes[completion->opcode]);
	PUT(cqe, cqe, immediate,
	    completion->opcode == WR_SEND ? completion->pkey_index : completion->immediate);
	PUT(cqe, cqe, has_grh, completion->has_grh);
	PUT(cqe, cqe, path_bits, completion->dest_path_bits);
	PUT(cqe, cqe, remote_number, completion->source_qpn);
	PUT(cqe, cqe, sl, completion->sl);
	PUT(cqe, cqe, slid, completion->slid);
	if (completion->packet->roce.version)
		mlx4_describe_roce(&completion->packet->roce, cqe);
}

static void describe_frame(const struct frame_details *details, u8 *cqe)
{
	PUT(cqe, cqe, opcode, CQE_SEND);
	mlx4_describe_frame(details, cqe);
}

static void describe_failure(struct mlx4 *hca, const struct completion *completion, u8 *cqe)
{
	struct mlx4_port *port = &hca->ports[completion->qp->attr.path.port - 1];

	port->failures[completion->is_send][completion->status]++;
	PUT(cqe, cqe, opcode, CQE_ERROR);
	PUT(cqe, cqe, syndrome, completion->status);
	/* Real cards leave no valid length here. */
	PUT(cqe, cqe, byte_count, UINT32_MAX);
}

void mlx4_write_cqe(struct cq *engine_cq, const struct completion *completion)
{
	struct mlx4 *hca = mlx4_of(engine_cq->engine);
	struct mlx4_cq *cq = to_mlx4_cq(engine_cq);
	u8 cqe[cqe_SIZE] = {};

	PUT(cqe, cqe, qpn, completion->qp->qpn);
	PUT(cqe, cqe, wqe_index, completion->index);
	PUT(cqe, cqe, is_send, completion->is_send);
	PUT(cqe, cqe, byte_count, completion->byte_count);
	if (completion->status)
		describe_failure(hca, completion, cqe);
	else if (completion->is_send)
		PUT(cqe, cqe, opcode, completion->tag);
	else if (completion->packet)
		describe_receive(hca, completion, cqe);
	else
		describe_frame(completion->frame_details, cqe);

	if (!completion->status && !completion->is_send)
		mlx4_hide_tag(container_of(completion->qp, struct mlx4_qp, qp), cqe);
	if (completion->srq && completion->qp->attr.type == QP_XRC)
		PUT(cqe, cqe, remote_number, completion->srq->srqn);
	/* The time takes the place of the sender's LID and SL. */
	if (GET(cqc, cq->context, timestamps)) {
		u64 now = mlx4_clock(hca);

		PUT(cqe, cqe, timestamp_high, now >> 16);
		PUT(cqe, cqe, timestamp_low, now);
	}
	mlx4_write_ring(hca, &cq->ring, engine_cq->producer, cqe);
}

void mlx4_cq_event(struct cq *cq, enum engine_event event)
{
	struct mlx4 *hca = mlx4_of(cq->engine);
	u8 eqe[eqe_SIZE] = {};

	PUT(eqe, eqe, number, cq->cqn);
	if (event == EVENT_COMPLETION) {
		mlx4_post_event(hca, to_mlx4_cq(cq)->eq, eqe);
		return;
	}
	hca->cq_overruns++;
	PUT(eqe, eqe, cq_syndrome, SYNDROME_OVERRUN);
	mlx4_raise_event(hca, event, eqe);
}
