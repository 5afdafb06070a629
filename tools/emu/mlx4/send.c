// SPDX-License-Identifier: GPL-2.0
/*
 * Send WQEs. The doorbell carries no index: once it has rung, the card takes
 * WQEs until it meets one whose owner bit belongs to the previous pass.
 *
 * A process may post anything, and only gets an error for it. A QP that may use
 * the reserved L_Key is the kernel's, and a malformed WQE on it is a violation.
 */
#include "mlx4.h"

#define SEGMENT		16
#define MAX_WQE_SIZE	(63 * SEGMENT)
#define MAX_READ_SIZE	512
#define PREFETCH_BLOCK	64
#define STAMP		0xffffffff

enum wqe_opcode {
	WQE_NOP			= 0x00,
	WQE_SEND_INV		= 0x01,
	WQE_RDMA_WRITE		= 0x08,
	WQE_RDMA_WRITE_IMM	= 0x09,
	WQE_SEND		= 0x0a,
	WQE_SEND_IMM		= 0x0b,
	WQE_RDMA_READ		= 0x10,
	WQE_COMPARE_SWAP	= 0x11,
	WQE_FETCH_ADD		= 0x12,
	WQE_BIND		= 0x18,
	WQE_FAST_REGISTER	= 0x19,
	WQE_LOCAL_INV		= 0x1b,
};

static const struct {
	const char *name;
	enum wr_opcode action;
} operations[BIT(control_opcode_WIDTH)] = {
	[WQE_NOP] = { "NOP", WR_NOP },
	[WQE_SEND_INV] = { "SEND_INV", WR_SEND_INV },
	[WQE_RDMA_WRITE] = { "RDMA_WRITE", WR_WRITE },
	[WQE_RDMA_WRITE_IMM] = { "RDMA_WRITE_IMM", WR_WRITE_IMM },
	[WQE_SEND] = { "SEND", WR_SEND },
	[WQE_SEND_IMM] = { "SEND_IMM", WR_SEND_IMM },
	[WQE_RDMA_READ] = { "RDMA_READ", WR_READ },
	[WQE_COMPARE_SWAP] = { "COMPARE_SWAP", WR_COMPARE_SWAP },
	[WQE_FETCH_ADD] = { "FETCH_ADD", WR_FETCH_ADD },
	[WQE_BIND] = { "BIND", WR_LOCAL },
	[WQE_FAST_REGISTER] = { "FAST_REGISTER", WR_LOCAL },
	[WQE_LOCAL_INV] = { "LOCAL_INV", WR_LOCAL_INV },
};

struct parser {
	struct mlx4 *hca;
	struct mlx4_qp *qp;
	struct send_wr *wr;
	struct record *record;
	const u8 *wqe;
	size_t size;
	size_t at;
	unsigned int data_segments;
};

#define TAKE(parser, form)	take(parser, #form, form##_layout, form##_SIZE)

static bool malformed(struct parser *parser, const char *reason)
{
	if (parser->qp->qp.attr.privileged)
		card_violation(parser->hca->card, "send WQE %u of QP %#x: %s", parser->wr->index,
			       parser->qp->qp.qpn, reason);
	return false;
}

/* The next segment, or NULL if the WQE ends before it does. */
static const u8 *take(struct parser *parser, const char *name, const struct field *layout,
		      size_t size)
{
	const u8 *segment = parser->wqe + parser->at;

	if (parser->at + size > parser->size) {
		malformed(parser, "it is too short for its opcode");
		return NULL;
	}
	record_layout(parser->record, name, layout, segment, size);
	parser->at += size;
	return segment;
}

static const u8 *take_data(struct parser *parser, const struct field *layout, size_t size)
{
	char name[sizeof("data4294967295")] = "";

	if (parser->record)
		snprintf(name, sizeof(name), "data%u", parser->data_segments++);
	return take(parser, name, layout, size);
}

static bool next_is_inline(const struct parser *parser)
{
	return GET(data, parser->wqe + parser->at, is_inline);
}

static bool parse_inline(struct parser *parser)
{
	const u8 *header = take_data(parser, inline_data_layout, inline_data_SIZE);
	size_t length = GET(inline_data, header, length);
	struct send_wr *wr = parser->wr;

	if (parser->at + length > parser->size ||
	    (parser->at - inline_data_SIZE) % PREFETCH_BLOCK + inline_data_SIZE + length >
	    PREFETCH_BLOCK)
		return malformed(parser, "inline data crosses its end or a 64-byte boundary");
	if (length && wr->sge_count)
		return malformed(parser, "inline data after a pointer is not modelled");
	memcpy(wr->inline_data + wr->inline_length, header + inline_data_SIZE, length);
	wr->inline_length += length;
	parser->at = (parser->at + length + SEGMENT - 1) / SEGMENT * SEGMENT;
	return true;
}

static bool parse_data(struct parser *parser, size_t end)
{
	struct send_wr *wr = parser->wr;

	while (parser->at < end) {
		if (get_be32(parser->wqe + parser->at) == STAMP)
			return malformed(parser, "a data segment is still stamped");
		if (!next_is_inline(parser))
			wr->sges[wr->sge_count++] =
				mlx4_data_segment(take_data(parser, data_layout, data_SIZE));
		else if (!parse_inline(parser))
			return false;
	}
	return true;
}

static bool parse_datagram(struct parser *parser)
{
	const struct qp_attr *attr = &parser->qp->qp.attr;
	const u8 *segment = TAKE(parser, datagram);
	struct send_wr *wr = parser->wr;

	if (!segment)
		return false;
	if (GET(datagram, segment, pd) != attr->pd)
		return malformed(parser, "its address vector belongs to another PD");
	if (GET(init_hca, parser->hca->setup, av_port_check) &&
	    GET(datagram, segment, port) != attr->path.port)
		return malformed(parser, "its address vector names another port");

	wr->path = (struct path) {
		.port = attr->path.port,
		.dlid = GET(datagram, segment, dlid),
		.source_path_bits = GET(datagram, segment, path_bits),
		.sl = GET(datagram, segment, sl),
		.force_loopback = GET(datagram, segment, force_loopback),
		.has_grh = GET(datagram, segment, has_grh),
		.sgid_index = GET(datagram, segment, gid_index),
		.traffic_class = GET(datagram, segment, traffic_class),
		.hop_limit = GET(datagram, segment, hop_limit),
		.flow_label = GET(datagram, segment, flow_label),
	};
	memcpy(wr->path.dgid, AT(datagram, segment, dgid), GID_BYTES);
	wr->dest_qpn = GET(datagram, segment, qpn);
	wr->qkey = GET(datagram, segment, qkey);
	return true;
}

static bool parse_remote(struct parser *parser)
{
	const u8 *segment = TAKE(parser, remote);

	if (!segment)
		return false;
	parser->wr->remote_address = GET(remote, segment, address);
	parser->wr->rkey = GET(remote, segment, key);
	return true;
}

static bool parse_atomic(struct parser *parser)
{
	const u8 *segment = TAKE(parser, atomic);

	if (!segment)
		return false;
	parser->wr->swap_add = GET(atomic, segment, swap_add);
	parser->wr->compare = GET(atomic, segment, compare);
	return CAP(parser->hca, atomic) || malformed(parser, "the card has no atomics");
}

static bool parse_invalidate(struct parser *parser)
{
	const u8 *segment = TAKE(parser, invalidate);

	if (segment)
		parser->wr->immediate = GET(invalidate, segment, key);
	return segment;
}

static bool parse_operation(struct parser *parser, enum wqe_opcode opcode)
{
	switch (opcode) {
	case WQE_NOP:
		return true;
	case WQE_BIND:
		return TAKE(parser, bind);
	case WQE_FAST_REGISTER:
		return TAKE(parser, fast_register);
	case WQE_LOCAL_INV:
		return parse_invalidate(parser);
	case WQE_COMPARE_SWAP:
	case WQE_FETCH_ADD:
		return parse_remote(parser) && parse_atomic(parser) &&
		       parse_data(parser, parser->size);
	case WQE_RDMA_READ:
		if (parser->size > MAX_READ_SIZE)
			return malformed(parser, "a read must fit 512 bytes");
		return parse_remote(parser) && parse_data(parser, parser->size);
	case WQE_RDMA_WRITE:
	case WQE_RDMA_WRITE_IMM:
		return parse_remote(parser) && parse_data(parser, parser->size);
	default:
		return (parser->qp->qp.attr.type != QP_UD || parse_datagram(parser)) &&
		       parse_data(parser, parser->size);
	}
}

/* The immediate of a send with invalidation is a key, and has to be recorded as one. */
static const u8 *take_control(struct parser *parser)
{
	static const struct field key = { "control.key", .handle = "mkey" };
	const u8 *control;

	if (parser->wr->tag != WQE_SEND_INV || parser->size < control_SIZE)
		return TAKE(parser, control);
	control = take(parser, "control", control_layout, control_immediate_BIT / 8);
	record_value(parser->record, &key, GET(control, control, immediate));
	parser->at = control_SIZE;
	return control;
}

static bool parse_ordinary(struct parser *parser)
{
	const u8 *control = take_control(parser);
	struct send_wr *wr = parser->wr;

	if (!control)
		return false;
	wr->opcode = operations[wr->tag].action;
	wr->solicited = GET(control, control, solicited);
	wr->fence = GET(control, control, fence);
	wr->strong_fence = GET(control, control, strong_order);
	wr->immediate = GET(control, control, immediate);
	wr->xrc_srqn = GET(control, control, xrc_srqn);
	if (GET(control, control, checksums))
		return malformed(parser, "the card offers no checksums");
	return parse_operation(parser, wr->tag);
}

/* The card schedules and loops back by the control segment, and the fabric by the LRH. */
static bool check_headers(struct parser *parser, const u8 *control)
{
	const struct send_wr *wr = parser->wr;
	const u8 *lrh = wr->inline_data;
	u64 length = wr->inline_length + ICRC_BYTES;

	for (u32 i = 0; i < wr->sge_count; i++)
		length += wr->sges[i].length;
	if (wr->inline_length < LRH_BYTES + BTH_BYTES + DETH_BYTES)
		return malformed(parser, "it has no inline headers");
	if (GET(lrh, lrh, dwords) != (length + 3) / 4)
		return malformed(parser, "the LRH gives another length than the WQE");
	if (GET(raw_control, control, dlid) != GET(lrh, lrh, dlid) ||
	    GET(raw_control, control, sl) != GET(lrh, lrh, sl) ||
	    GET(raw_control, control, vl15) != (GET(lrh, lrh, vl) == VL_MANAGEMENT))
		return malformed(parser, "its control segment disagrees with its LRH");
	return true;
}

/* Inline headers, the payload, and four inline bytes that the card overwrites with the ICRC. */
static bool parse_raw(struct parser *parser)
{
	const struct port *port = node_port(parser->hca->card->node, parser->qp->qp.attr.path.port);
	const u8 *control = TAKE(parser, raw_control);
	struct send_wr *wr = parser->wr;
	u8 *lrh = wr->inline_data;
	const u8 *icrc;

	wr->opcode = WR_RAW;
	if (port->link_layer != LINK_INFINIBAND)
		return malformed(parser, "RoCE is not modelled");
	if (!control || !parse_data(parser, parser->size - SEGMENT))
		return false;
	icrc = take_data(parser, inline_data_layout, inline_data_SIZE);
	if (!icrc || get_be32(icrc) != (BIT(31) | ICRC_BYTES))
		return malformed(parser, "it does not end with room for the ICRC");
	if (!check_headers(parser, control))
		return false;

	record_layout(parser->record, "lrh", lrh_layout, lrh, lrh_SIZE);
	record_layout(parser->record, "bth", bth_layout,
		      lrh + wr->inline_length - bth_SIZE, bth_SIZE);
	/* Software gives only the path bits, unless it asks to keep all of the source LID. */
	if (!GET(raw_control, control, keep_slid))
		PUT(lrh, lrh, slid, port->lid | (GET(lrh, lrh, slid) & (BIT(port->lmc) - 1)));
	wr->path.force_loopback = GET(raw_control, control, force_loopback);
	return true;
}

static u64 wqe_offset(const struct mlx4_qp *qp, u32 index)
{
	return qp->sq.offset + index % qp->sq.count * qp->sq.stride;
}

static bool is_posted(struct mlx4 *hca, const struct mlx4_qp *qp, u32 index)
{
	u8 word[4];
	bool read = mlx4_read_queue(hca, &qp->buffer, wqe_offset(qp, index), word, sizeof(word));

	/* Software sets the owner bit last, so the rest must be read after it. */
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return read && GET(control, word, owner) == !!(index & qp->sq.count);
}

/*
 * A real card prefetches past the last WQE, and knows a stale 64-byte block only
 * by its stamp. Software may be writing WQE @head now, but not the one after it.
 */
static void check_stamps(struct mlx4 *hca, const struct mlx4_qp *qp, u32 head)
{
	u8 word[4];

	if (!qp->qp.attr.privileged || GET(qpc, qp->context, sq_no_prefetch))
		return;
	for (u32 at = PREFETCH_BLOCK; at < qp->sq.stride; at += PREFETCH_BLOCK) {
		if (!mlx4_read_queue(hca, &qp->buffer, wqe_offset(qp, head + 1) + at, word,
				     sizeof(word)) || get_be32(word) == STAMP)
			continue;
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
		if (!is_posted(hca, qp, head))
			card_violation(hca->card, "QP %#x has no stamped headroom after send WQE %u",
				       qp->qp.qpn, head);
		return;
	}
}

static bool read_wqe(struct parser *parser, u8 *wqe)
{
	const struct mlx4_qp *qp = parser->qp;
	u64 offset = wqe_offset(qp, parser->wr->index);

	if (!mlx4_read_queue(parser->hca, &qp->buffer, offset, wqe, MIN(qp->sq.stride, MAX_WQE_SIZE)))
		return false;
	parser->wqe = wqe;
	parser->size = GET(control, wqe, size) * SEGMENT;
	if (parser->size > MIN(qp->sq.stride, CAP(parser->hca, max_desc_sz_sq)))
		return malformed(parser, "it is larger than the queue's stride or the card's limit");
	return true;
}

static bool parse(struct parser *parser)
{
	const struct qp *qp = &parser->qp->qp;
	struct send_wr *wr = parser->wr;
	char name[sizeof("qp0/RDMA_WRITE_IMM")];
	bool parsed;

	wr->tag = GET(control, parser->wqe, opcode);
	wr->signaled = GET(control, parser->wqe, signal);
	if (!operations[wr->tag].name)
		return malformed(parser, "its opcode is not modelled");

	snprintf(name, sizeof(name), "%s/%s", mlx4_qp_type_name(qp->attr.type),
		 operations[wr->tag].name);
	parser->record = record_begin(parser->hca->card, "wqe", name, "qp", qp->qpn);
	if (qp->attr.type != QP_SMI && qp->attr.type != QP_GSI)
		parsed = parse_ordinary(parser);
	else if (wr->tag == WQE_SEND || wr->tag == WQE_SEND_IMM)
		parsed = parse_raw(parser);
	else
		parsed = wr->tag == WQE_NOP || malformed(parser, "QP0 and QP1 can only send");
	record_end(parser->record);
	return parsed;
}

bool mlx4_fetch_send(struct qp *engine_qp, struct send_wr *wr)
{
	struct mlx4_qp *qp = container_of(engine_qp, struct mlx4_qp, qp);
	struct parser parser = { .hca = mlx4_of(engine_qp->engine), .qp = qp, .wr = wr };
	u8 wqe[MAX_WQE_SIZE];

	if (!qp->rung)
		return false;
	if (!is_posted(parser.hca, qp, wr->index)) {
		check_stamps(parser.hca, qp, wr->index);
		qp->rung = false;
		return false;
	}
	wr->slots = 1;
	/* A WQE that is only flushed is not looked at: those that drain a QP are half filled. */
	if (engine_qp->state == QP_ERROR)
		return true;
	if (!read_wqe(&parser, wqe) || !parse(&parser))
		wr->status = WC_LOCAL_QP_OPERATION_ERROR;
	return true;
}

enum wc_status mlx4_run_local(struct qp *engine_qp, const struct send_wr *wr)
{
	struct mlx4_qp *qp = container_of(engine_qp, struct mlx4_qp, qp);
	bool is_bind = wr->tag == WQE_BIND;
	u8 segment[fast_register_SIZE];

	if (!mlx4_read_queue(mlx4_of(engine_qp->engine), &qp->buffer,
			     wqe_offset(qp, wr->index) + control_SIZE, segment,
			     is_bind ? bind_SIZE : fast_register_SIZE))
		return WC_LOCAL_QP_OPERATION_ERROR;
	return is_bind ? mlx4_bind_window(engine_qp, segment) :
			 mlx4_fast_register(engine_qp, segment);
}
