// SPDX-License-Identifier: GPL-2.0
/* From a send WQE to the engine's work request. */
#include "engine/memory.h"
#include "mkey.h"
#include "pci/pci.h"
#include "qp.h"

#define LONGEST_READ_WQE	512
#define INLINE_HEADER_SIZE	4
#define COMPACT_DATAGRAM_SIZE	OCTOWORD

/* Sets of service types. */
#define DC		BIT(MLX5_QPC_ST_DCI)
#define RELIABLE	(BIT(MLX5_QPC_ST_RC) | BIT(MLX5_QPC_ST_XRC) | DC)
#define CONNECTED	(RELIABLE | BIT(MLX5_QPC_ST_UC))
#define DATAGRAM	(BIT(MLX5_QPC_ST_UD) | BIT(MLX5_QPC_ST_QP0) | BIT(MLX5_QPC_ST_QP1))
#define ETHERNET	BIT(ST_ETHERNET)
#define UMR_ONLY	BIT(MLX5_QPC_ST_REG_UMR)

static const struct operation {
	const char *name;
	enum wr_opcode opcode;
	u32 services;
	bool remote;			/* it has a remote segment */
	bool returns_data;
	u8 masked;			/* its bit in atomic_operations, if it is a masked atomic */
} operations[] = {
	[OPCODE_NOP] = { "NOP", WR_NOP, CONNECTED | DATAGRAM | ETHERNET | UMR_ONLY },
	[OPCODE_SEND] = { "SEND", WR_SEND, CONNECTED | DATAGRAM | ETHERNET },
	[OPCODE_SEND_IMM] = { "SEND_IMM", WR_SEND_IMM, CONNECTED | DATAGRAM },
	[OPCODE_SEND_INV] = { "SEND_INV", WR_SEND_INV, RELIABLE },
	[OPCODE_WRITE] = { "WRITE", WR_WRITE, CONNECTED, true },
	[OPCODE_WRITE_IMM] = { "WRITE_IMM", WR_WRITE_IMM, CONNECTED, true },
	[OPCODE_LSO] = { "LSO", WR_SEND, ETHERNET },
	[OPCODE_READ] = { "READ", WR_READ, RELIABLE, true, true },
	[OPCODE_COMPARE_SWAP] = { "COMPARE_SWAP", WR_COMPARE_SWAP, RELIABLE, true, true },
	[OPCODE_FETCH_ADD] = { "FETCH_ADD", WR_FETCH_ADD, RELIABLE, true, true },
	[OPCODE_MASKED_COMPARE_SWAP] = { "MASKED_COMPARE_SWAP", WR_MASKED_COMPARE_SWAP, RELIABLE,
					 true, true, BIT(2) },
	[OPCODE_MASKED_FETCH_ADD] = { "MASKED_FETCH_ADD", WR_MASKED_FETCH_ADD, RELIABLE, true, true,
				      BIT(3) },
	[OPCODE_SET_PSV] = { "SET_PSV", WR_LOCAL, CONNECTED },
	[OPCODE_DUMP] = { "DUMP", WR_LOCAL, CONNECTED, false, true },
	[OPCODE_UMR] = { "UMR", WR_LOCAL, CONNECTED | UMR_ONLY },
};

/* Each step of parsing returns what is wrong with the WQE, or NULL. */
struct parser {
	struct hca_qp *qp;
	struct send_wr *wr;
	const struct operation *operation;
	const u8 *wqe;
	size_t size;
	size_t parsed;
	struct record *record;
};

static const char too_short[] = "it ends before a segment that it needs";

enum wc_status mlx5_bad_wqe(struct hca_qp *qp, enum wc_status status, const char *format, ...)
{
	g_autofree char *reason = NULL;
	va_list arguments;

	if (qp->object.uid || (!QPC(qp, rlky) && !QPC(qp, fre) && qp->sort == SORT_QP))
		return status;

	va_start(arguments, format);
	reason = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	card_violation(qp->object.hca->card, "qp %#x: %s", qp->object.id, reason);
	return status;
}

bool mlx5_read_wqebbs(struct hca_qp *qp, u32 index, u32 count, u8 *wqe)
{
	u64 start = (u64)qp->rq_entries << qp->log_rq_stride;

	for (u32 i = 0; i < count; i++) {
		u64 entry = (index + i) & (qp->sq_entries - 1);

		if (!mlx5_ring_read(qp->object.hca, &qp->ring, start + entry * WQEBB_SIZE,
				    wqe + i * WQEBB_SIZE, WQEBB_SIZE))
			return false;
	}
	return true;
}

/* The next @size bytes, or NULL if the WQE is too short. */
static const u8 *take(struct parser *parser, enum segment segment, size_t size)
{
	const u8 *bytes = parser->wqe + parser->parsed;

	if (size > parser->size - parser->parsed)
		return NULL;
	parser->parsed += size;
	if (parser->record)
		mlx5_log_segment(parser->record, segment, parser->wr->sge_count, bytes, size);
	return bytes;
}

static const char *parse_xrc(struct parser *parser)
{
	const u8 *segment;

	if (QPC(parser->qp, st) != MLX5_QPC_ST_XRC)
		return NULL;
	segment = take(parser, SEGMENT_XRC, IFC_SIZE(xrc_segment));
	if (!segment)
		return too_short;
	parser->wr->xrc_srqn = IFC_GET(xrc_segment, segment, srqn);
	return NULL;
}

static void read_address_vector(const struct hca *hca, struct send_wr *wr, const u8 *vector)
{
	wr->qkey = IFC_GET(datagram_segment, vector, qkey);
	wr->dc_key = get_be64(vector);
	wr->dest_qpn = IFC_GET(datagram_segment, vector, qpn);
	wr->path.sl = IFC_GET(datagram_segment, vector, sl);
	wr->path.force_loopback = IFC_GET(datagram_segment, vector, force_loopback);
	wr->path.source_path_bits = IFC_GET(datagram_segment, vector, mlid);
	wr->path.dlid = IFC_GET(datagram_segment, vector, rlid);
	if (!IFC_GET(datagram_segment, vector, extended))
		return;

	wr->path.has_grh = IFC_GET(datagram_segment, vector, grh);
	wr->path.traffic_class = IFC_GET(datagram_segment, vector, tclass);
	wr->path.hop_limit = IFC_GET(datagram_segment, vector, hop_limit);
	wr->path.sgid_index = IFC_GET(datagram_segment, vector, sgid_index);
	wr->path.flow_label = IFC_GET(datagram_segment, vector, flow_label);
	memcpy(wr->path.dgid, IFC_AT(datagram_segment, vector, rgid), GID_BYTES);
	if (!hca_is_ethernet(hca))
		return;

	/* RoCE has the UDP port in place of the LID, and the priority in the top of the SL. */
	wr->path.roce.udp_source_port = wr->path.dlid;
	wr->path.roce.dmac = IFC_GET(datagram_segment, vector, rmac);
	mlx5_roce_complete_path(hca, &wr->path, wr->path.sl >> 1);
}

static const char *parse_datagram(struct parser *parser)
{
	const struct hca *hca = parser->qp->object.hca;
	const u8 *vector = parser->wqe + parser->parsed;
	u32 service = BIT(QPC(parser->qp, st));
	bool extended;

	if (!(service & (DATAGRAM | DC)))
		return NULL;

	extended = IFC_GET(datagram_segment, vector, extended);
	if (!take(parser, service & DC ? SEGMENT_DC : SEGMENT_DATAGRAM,
		  extended ? IFC_SIZE(datagram_segment) : COMPACT_DATAGRAM_SIZE))
		return too_short;
	if (!extended && !CAP(hca, compact_address_vector))
		return "the card does not offer compact_address_vector";

	read_address_vector(hca, parser->wr, vector);
	if (pci_is_virtual(hca->card) && QPC(parser->qp, st) == MLX5_QPC_ST_QP0)
		return "a virtual function cannot send on QP0";
	if (pci_is_virtual(hca->card) && !hca_is_ethernet(hca) && !parser->wr->path.has_grh)
		return "this port requires a GRH";
	return NULL;
}

static const char *parse_ethernet(struct parser *parser)
{
	const u8 *segment = parser->wqe + parser->parsed;
	const u8 *header = IFC_AT(ethernet_segment, segment, tag);
	size_t length = IFC_GET(ethernet_segment, segment, inline_size);
	struct send_wr *wr = parser->wr;

	if (parser->qp->sort != SORT_SQ)
		return NULL;
	if (!take(parser, SEGMENT_ETHERNET, (header - segment + length + OCTOWORD - 1) & -OCTOWORD))
		return too_short;

	memcpy(wr->inline_data, header, length);
	wr->inline_length = length;
	wr->offloads = IFC_GET(ethernet_segment, segment, checksums);
	wr->mss = wr->tag == OPCODE_LSO ? IFC_GET(ethernet_segment, segment, mss) : 0;
	if (wr->tag == OPCODE_LSO && !wr->mss)
		return "its segment size is 0";
	if (!IFC_GET(ethernet_segment, segment, insert_tag))
		return NULL;

	wr->path.roce.tagged = true;
	wr->path.roce.tag = IFC_GET(ethernet_segment, segment, tag);
	if (length)
		return "it has both inline bytes and a tag to insert";
	return ETHERNET_CAP(parser->qp->object.hca, wqe_vlan_insert) ?
	       NULL : "the card does not offer wqe_vlan_insert";
}

static const char *parse_remote(struct parser *parser)
{
	struct send_wr *wr = parser->wr;
	const u8 *segment;

	if (!parser->operation->remote)
		return NULL;
	segment = take(parser, SEGMENT_REMOTE, IFC_SIZE(remote_segment));
	if (!segment)
		return too_short;
	wr->remote_address = IFC_GET(remote_segment, segment, address);
	wr->rkey = IFC_GET(remote_segment, segment, rkey);

	if (wr->opcode == WR_READ && parser->size > LONGEST_READ_WQE)
		return "a read must fit in 512 bytes";
	if (wr->opcode != WR_COMPARE_SWAP && wr->opcode != WR_FETCH_ADD)
		return NULL;

	segment = take(parser, SEGMENT_ATOMIC, IFC_SIZE(atomic_segment));
	if (!segment)
		return too_short;
	wr->swap_add = IFC_GET(atomic_segment, segment, swap_add);
	wr->compare = IFC_GET(atomic_segment, segment, compare);
	return CAP(parser->qp->object.hca, atomic) ? NULL : "the card does not offer atomics";
}

static unsigned int operand_bytes(const u8 *wqe)
{
	unsigned int doublings = IFC_GET(control_segment, wqe, modifier) - MODIFIER_4_BYTES;

	return doublings <= 1 ? sizeof(u32) << doublings : 0;
}

/* The operands follow each other, each as wide as the operation, and fill whole octowords. */
static const char *parse_masked(struct parser *parser)
{
	unsigned int bytes = operand_bytes(parser->wqe), bits = 8 * bytes;
	const u8 *operands = parser->wqe + parser->parsed;
	const struct hca *hca = parser->qp->object.hca;
	struct send_wr *wr = parser->wr;
	bool swaps = wr->opcode == WR_MASKED_COMPARE_SWAP;

	if (!parser->operation->masked)
		return NULL;
	if (!CAP(hca, atomic) || !(ATOMIC_CAP(hca, atomic_operations) & parser->operation->masked) ||
	    !(mlx5_atomic_sizes(hca, QPC(parser->qp, st)) & bytes))
		return "the card does not offer this masked atomic, or its size is not emulated";
	if (!take(parser, SEGMENT_ATOMIC, OCTOWORD) ||
	    (swaps && 4 * bytes > OCTOWORD && !take(parser, SEGMENT_MASKS, OCTOWORD)))
		return too_short;

	wr->swap_add = get_bits(operands, 0, bits);
	wr->compare = get_bits(operands, bits, bits);
	if (swaps) {
		wr->swap_mask = get_bits(operands, 2 * bits, bits);
		wr->compare_mask = get_bits(operands, 3 * bits, bits);
	}
	return NULL;
}

static const char *check_result_size(const struct parser *parser)
{
	const struct send_wr *wr = parser->wr;

	if (!parser->operation->masked ||
	    sges_length(wr->sges, wr->sge_count) == operand_bytes(parser->wqe))
		return NULL;
	return "its buffer is not of its operands' size";
}

static const char *parse_inline(struct parser *parser, const u8 *segment)
{
	size_t length = IFC_GET(data_segment, segment, byte_count);
	struct send_wr *wr = parser->wr;

	if (parser->operation->returns_data || wr->sge_count)
		return "it has inline data where none can be";
	if (!take(parser, SEGMENT_INLINE, (INLINE_HEADER_SIZE + length + OCTOWORD - 1) & -OCTOWORD))
		return too_short;
	memcpy(wr->inline_data + wr->inline_length, segment + INLINE_HEADER_SIZE, length);
	wr->inline_length += length;
	return NULL;
}

static const char *parse_data(struct parser *parser)
{
	struct send_wr *wr = parser->wr;
	const char *fault = NULL;

	while (!fault && parser->parsed < parser->size) {
		const u8 *segment = parser->wqe + parser->parsed;

		if (IFC_GET(data_segment, segment, is_inline)) {
			fault = parse_inline(parser, segment);
			continue;
		}
		take(parser, SEGMENT_DATA, IFC_SIZE(data_segment));
		wr->sges[wr->sge_count++] = (struct sge){
			.address = IFC_GET(data_segment, segment, address),
			.length = data_segment_length(segment),
			.key = IFC_GET(data_segment, segment, lkey),
		};
	}
	return fault;
}

/* Only takes it in, for the log: umr.c reads it again when its turn comes. */
static const char *parse_umr(struct parser *parser)
{
	const u8 *umr = take(parser, SEGMENT_UMR, IFC_SIZE(umr_segment));
	size_t list;

	if (!umr || !take(parser, SEGMENT_MKC, IFC_SIZE(mkc)))
		return too_short;
	list = IFC_GET(umr_segment, umr, octowords) * OCTOWORD;
	if (!IFC_GET(umr_segment, umr, is_inline)) {
		take(parser, SEGMENT_DATA, IFC_SIZE(data_segment));
	} else if (umr_bsf_size(umr) && list <= parser->size - parser->parsed) {
		parser->parsed += list;
		take(parser, SEGMENT_BSF, IFC_SIZE(bsf));
	}
	return NULL;
}

static const char *parse_psv(struct parser *parser)
{
	if (!take(parser, SEGMENT_PSV, IFC_SIZE(psv_segment)))
		return too_short;
	return CAP(parser->qp->object.hca, sho) ? NULL : "the card does not offer sho";
}

/* A card reads the bytes and drops them, to flush earlier writes. Here those have all landed. */
static enum wc_status run_dump(struct qp *qp, const struct send_wr *wr)
{
	for (u32 i = 0; i < wr->sge_count; i++) {
		if (!key_allows(qp, &wr->sges[i], ACCESS_LOCAL_READ))
			return WC_LOCAL_PROTECTION_ERROR;
	}
	return WC_SUCCESS;
}

enum wc_status mlx5_run_local(struct qp *qp, const struct send_wr *wr)
{
	if (wr->tag == OPCODE_DUMP)
		return run_dump(qp, wr);
	return wr->tag == OPCODE_SET_PSV ? mlx5_set_psv(qp, wr) : mlx5_run_umr(qp, wr);
}

static bool waits_for_keys(enum wqe_fence fence)
{
	return fence == FENCE_SMALL || fence == FENCE_STRONG || fence == FENCE_SMALL_AND_READS;
}

/*
 * A card runs UMRs beside other work, so one that is not fenced corrupts data
 * only now and then. The engine never does, so the kernel's fences are checked.
 */
static const char *check_key_fence(struct parser *parser, enum wqe_fence fence)
{
	bool registers = parser->wr->tag == OPCODE_UMR && mlx5_umr_registers(parser->wqe);
	struct hca_qp *qp = parser->qp;
	unsigned int needed = CAP(qp->object.hca, umr_fence);
	bool follows_registration = qp->key_changing;

	qp->key_changing = registers || parser->wr->tag == OPCODE_SET_PSV;
	if (!QPC(qp, fre))
		return NULL;

	if (QPC(qp, st) == MLX5_QPC_ST_REG_UMR)
		return waits_for_keys(fence) ? NULL : "a UMR QP's work needs the small fence";
	if (!registers)
		return follows_registration && !waits_for_keys(fence) ?
		       "it follows a registration without the small fence" : NULL;
	if (needed == MLX5_CAP_UMR_FENCE_NONE || fence == FENCE_STRONG ||
	    (needed == MLX5_CAP_UMR_FENCE_SMALL && waits_for_keys(fence)))
		return NULL;
	return "the registration lacks the fence that umr_fence asks for";
}

static bool signature_holds(const u8 *wqe, size_t size)
{
	u8 sum = 0;

	while (size--)
		sum ^= *wqe++;
	return sum == 0xff;
}

static const char *check_control(struct parser *parser)
{
	const struct hca_qp *qp = parser->qp;
	const u8 *wqe = parser->wqe;

	if (!parser->size || parser->size > CAP(qp->object.hca, max_wqe_sz_sq) ||
	    parser->wr->slots > qp->sq_entries)
		return "its size is 0, or more than the card or the ring allows";
	if (IFC_GET(control_segment, wqe, index) != (u16)parser->wr->index)
		return "its index is not its place in the queue";
	if (wqe_qpn(wqe) != qp->object.id)
		return "it names another QP";
	if (QPC(qp, wq_signature) && !signature_holds(wqe, parser->size))
		return "its signature is wrong";
	if (IFC_GET(control_segment, wqe, fence) > FENCE_SMALL_AND_READS)
		return "its fence is unknown";
	if (wqe_opcode(wqe) >= ARRAY_SIZE(operations) ||
	    (IFC_GET(control_segment, wqe, modifier) && !operations[wqe_opcode(wqe)].masked) ||
	    !(operations[wqe_opcode(wqe)].services & BIT(QPC(qp, st))) ||
	    (qp->sort == SORT_SQ && !qp->object.uses[ROLE_TIS] && wqe_opcode(wqe) != OPCODE_NOP))
		return "this kind of queue has no such opcode";
	return NULL;
}

static const char *parse(struct parser *parser)
{
	enum wqe_fence fence = IFC_GET(control_segment, parser->wqe, fence);
	struct send_wr *wr = parser->wr;
	const char *fault = check_control(parser);

	if (fault)
		return fault;

	parser->operation = &operations[wqe_opcode(parser->wqe)];
	parser->record = mlx5_log_wqe(parser->qp, parser->operation->name, parser->wqe);
	parser->parsed = IFC_SIZE(control_segment);
	wr->opcode = parser->operation->opcode;
	wr->signaled = IFC_GET(control_segment, parser->wqe, signaled);
	wr->solicited = IFC_GET(control_segment, parser->wqe, solicited);
	wr->immediate = IFC_GET(control_segment, parser->wqe, immediate);
	wr->fence = fence == FENCE_READS || fence == FENCE_SMALL_AND_READS;
	wr->strong_fence = fence == FENCE_STRONG;

	if (wr->opcode == WR_NOP)
		return NULL;
	if (wr->tag == OPCODE_DUMP)
		return parse_data(parser);
	if (wr->tag == OPCODE_SET_PSV)
		return parse_psv(parser) ?: check_key_fence(parser, fence);
	if (wr->tag == OPCODE_UMR)
		return parse_umr(parser) ?: check_key_fence(parser, fence);
	return parse_xrc(parser) ?: parse_datagram(parser) ?: parse_ethernet(parser) ?:
	       parse_remote(parser) ?: parse_masked(parser) ?: parse_data(parser) ?:
	       check_result_size(parser) ?: check_key_fence(parser, fence);
}

static bool read_wqe(struct hca_qp *qp, struct send_wr *wr, u8 *wqe)
{
	u32 posted;

	if (!qp->sq_entries ||
	    !mlx5_read_record(qp->object.hca, qp->record, RECORD_SEND, &posted) ||
	    (u16)posted == (u16)wr->index)
		return false;

	if (qp->blueflame && IFC_GET(control_segment, qp->blueflame, index) == (u16)wr->index)
		memcpy(wqe, qp->blueflame, WQEBB_SIZE);
	else if (!mlx5_read_wqebbs(qp, wr->index, 1, wqe))
		return false;

	/* However wrong its size, the ring moves on, and never past what was posted. */
	wr->slots = CLAMP((wqe_size(wqe) + WQEBB_SIZE - 1) / WQEBB_SIZE, 1,
			  (u16)(posted - wr->index));
	return mlx5_read_wqebbs(qp, wr->index + 1, wr->slots - 1, wqe + WQEBB_SIZE);
}

bool mlx5_fetch_send(struct qp *qp, struct send_wr *wr)
{
	u8 wqe[WQE_MAX_SIZE];
	struct parser parser = { .qp = to_hca_qp(qp), .wr = wr, .wqe = wqe };
	const char *fault;

	if (!read_wqe(parser.qp, wr, wqe))
		return false;

	wr->tag = wqe_opcode(wqe);
	if (qp->state == QP_ERROR || qp->state == QP_SQE)
		return true;

	parser.size = wqe_size(wqe);
	fault = parser.size > wr->slots * WQEBB_SIZE ? "the doorbell record ends inside it" :
						       parse(&parser);
	record_end(parser.record);
	if (fault)
		wr->status = mlx5_bad_wqe(parser.qp, WC_LOCAL_QP_OPERATION_ERROR, "WQE %#x: %s",
					  (u16)wr->index, fault);
	return true;
}
