// SPDX-License-Identifier: GPL-2.0
/* The send WQEs of QPs whose packets the card builds. */
#include "sriov.h"
#include "wqe.h"

#define MAX_READ_SIZE	512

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
	[WQE_LSO] = { "LSO", WR_SEND },
	[WQE_RDMA_READ] = { "RDMA_READ", WR_READ },
	[WQE_COMPARE_SWAP] = { "COMPARE_SWAP", WR_COMPARE_SWAP },
	[WQE_FETCH_ADD] = { "FETCH_ADD", WR_FETCH_ADD },
	[WQE_BIND] = { "BIND", WR_LOCAL },
	[WQE_FAST_REGISTER] = { "FAST_REGISTER", WR_LOCAL },
	[WQE_LOCAL_INV] = { "LOCAL_INV", WR_LOCAL_INV },
};

bool wqe_malformed(struct parser *parser, const char *reason)
{
	if (parser->qp->qp.attr.privileged)
		card_violation(parser->hca->card, "send WQE %u of QP %#x: %s", parser->wr->index,
			       parser->qp->qp.qpn, reason);
	return false;
}

/* The next segment, or NULL if the WQE ends before it does. */
const u8 *wqe_take(struct parser *parser, const char *name, const struct field *layout,
		   size_t size)
{
	const u8 *segment = parser->wqe + parser->at;

	if (parser->at + size > parser->size) {
		wqe_malformed(parser, "it is too short for its opcode");
		return NULL;
	}
	record_layout(parser->record, name, layout, segment, size);
	parser->at += size;
	return segment;
}

const u8 *wqe_take_data(struct parser *parser, const struct field *layout, size_t size)
{
	char name[sizeof("data4294967295")] = "";

	if (parser->record)
		snprintf(name, sizeof(name), "data%u", parser->data_segments++);
	return wqe_take(parser, name, layout, size);
}

static bool next_is_inline(const struct parser *parser)
{
	return GET(data, parser->wqe + parser->at, is_inline);
}

static bool parse_inline(struct parser *parser)
{
	const u8 *header = wqe_take_data(parser, inline_data_layout, inline_data_SIZE);
	size_t length = GET(inline_data, header, length);
	struct send_wr *wr = parser->wr;

	if (parser->at + length > parser->size ||
	    (parser->at - inline_data_SIZE) % PREFETCH_BLOCK + inline_data_SIZE + length >
	    PREFETCH_BLOCK)
		return wqe_malformed(parser, "inline data crosses its end or a 64-byte boundary");
	if (length && wr->sge_count)
		return wqe_malformed(parser, "inline data after a pointer is not modelled");
	memcpy(wr->inline_data + wr->inline_length, header + inline_data_SIZE, length);
	wr->inline_length += length;
	parser->at = (parser->at + length + SEGMENT - 1) / SEGMENT * SEGMENT;
	return true;
}

bool wqe_parse_data(struct parser *parser, size_t end)
{
	struct send_wr *wr = parser->wr;

	while (parser->at < end) {
		if (is_stamp(parser->wqe + parser->at))
			return wqe_malformed(parser, "a data segment is still stamped");
		if (!next_is_inline(parser))
			wr->sges[wr->sge_count++] =
				mlx4_data_segment(wqe_take_data(parser, data_layout, data_SIZE));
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
	if (GET(datagram, segment, pd) != GET(qpc, parser->qp->context, pd))
		return wqe_malformed(parser, "its address vector belongs to another PD");
	/* A virtual function that has only the second port knows it as port 1. */
	if (GET(init_hca, parser->hca->setup, av_port_check) &&
	    !is_virtual(parser->qp->buffer.function) &&
	    GET(datagram, segment, port) != attr->path.port)
		return wqe_malformed(parser, "its address vector names another port");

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
	/* The source MAC is the QP's, and the version that of the GID. */
	wr->path.roce = (struct roce_link) {
		.smac = attr->path.roce.smac,
		.dmac = GET(datagram, segment, dmac),
		.tagged = GET(datagram, segment, tagged),
		.tag = GET(datagram, segment, tag),
	};
	mlx4_police_datagram(parser->qp, &wr->path);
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
	return CAP(parser->hca, atomic) || wqe_malformed(parser, "the card has no atomics");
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
	case WQE_LSO:
		return wqe_malformed(parser, "the card segments only Ethernet frames");
	case WQE_BIND:
		return TAKE(parser, bind);
	case WQE_FAST_REGISTER:
		return TAKE(parser, fast_register);
	case WQE_LOCAL_INV:
		return parse_invalidate(parser);
	case WQE_COMPARE_SWAP:
	case WQE_FETCH_ADD:
		return parse_remote(parser) && parse_atomic(parser) &&
		       wqe_parse_data(parser, parser->size);
	case WQE_RDMA_READ:
		if (parser->size > MAX_READ_SIZE)
			return wqe_malformed(parser, "a read must fit 512 bytes");
		return parse_remote(parser) && wqe_parse_data(parser, parser->size);
	case WQE_RDMA_WRITE:
	case WQE_RDMA_WRITE_IMM:
		return parse_remote(parser) && wqe_parse_data(parser, parser->size);
	default:
		return (parser->qp->qp.attr.type != QP_UD || parse_datagram(parser)) &&
		       wqe_parse_data(parser, parser->size);
	}
}

/* The immediate of a send with invalidation is a key, and has to be recorded as one. */
static const u8 *take_control(struct parser *parser)
{
	static const struct field key = { "control.key", .handle = "mkey" };
	const u8 *control;

	if (parser->wr->tag != WQE_SEND_INV || parser->size < control_SIZE)
		return TAKE(parser, control);
	control = wqe_take(parser, "control", control_layout, control_immediate_BIT / 8);
	record_value(parser->record, &key, GET(control, control, immediate));
	parser->at = control_SIZE;
	return control;
}

bool mlx4_checksums_ipoib(const struct mlx4 *hca, const struct qp *qp)
{
	return qp->attr.type == QP_UD && GET(init_hca, hca->setup, ipoib_checksum);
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
	wr->ip_checksum = GET(control, control, checksums) & OFFLOAD_IP_CHECKSUM;
	wr->transport_checksum = GET(control, control, checksums) & OFFLOAD_TRANSPORT_CHECKSUM;
	if (GET(control, control, checksums) && !mlx4_checksums_ipoib(parser->hca, &parser->qp->qp))
		return wqe_malformed(parser, "checksums take a UD QP and ipoib_checksum");
	return parse_operation(parser, wr->tag);
}

bool wqe_parse(struct parser *parser)
{
	struct send_wr *wr = parser->wr;
	char name[sizeof("ethernet/RDMA_WRITE_IMM")];
	bool parsed;

	wr->tag = GET(control, parser->wqe, opcode);
	wr->signaled = GET(control, parser->wqe, signal);
	if (!operations[wr->tag].name)
		return wqe_malformed(parser, "its opcode is not modelled");

	snprintf(name, sizeof(name), "%s/%s", mlx4_qp_kind(parser->qp), operations[wr->tag].name);
	parser->record = record_begin(parser->hca->card, "wqe", name, "qp", parser->qp->qp.qpn);
	parsed = parser->qp->raw && wr->tag != WQE_NOP ? wqe_parse_raw(parser) :
							 parse_ordinary(parser);
	record_end(parser->record);
	return parsed;
}
