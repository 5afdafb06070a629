// SPDX-License-Identifier: GPL-2.0
/* The send WQEs that carry their own headers: those of QP0 and QP1, and Ethernet frames. */
#include "wqe.h"

#define ETHERTYPE_ROCE	0x8915

/* The card schedules and loops back by the control segment, and the fabric by the LRH. */
static bool check_headers(struct parser *parser, const u8 *control)
{
	const struct send_wr *wr = parser->wr;
	const u8 *lrh = wr->inline_data;
	/* A tunnel to QP0 is scheduled as VL15, and ends at a QP that takes no such packet. */
	bool tunnel = parser->qp->qp.attr.type == QP_UD && GET(raw_control, control, force_loopback);
	u64 length = wr->inline_length + ICRC_BYTES;

	for (u32 i = 0; i < wr->sge_count; i++)
		length += wr->sges[i].length;
	if (GET(lrh, lrh, dwords) != (length + 3) / 4)
		return wqe_malformed(parser, "the LRH gives another length than the WQE");
	if (GET(raw_control, control, dlid) != GET(lrh, lrh, dlid) ||
	    (!tunnel && (GET(raw_control, control, sl) != GET(lrh, lrh, sl) ||
			 GET(raw_control, control, vl15) != (GET(lrh, lrh, vl) == VL_MANAGEMENT))))
		return wqe_malformed(parser, "its control segment disagrees with its LRH");
	return true;
}

/* Inline headers, the payload, and four inline bytes that the card overwrites with the ICRC. */
static bool parse_packet(struct parser *parser)
{
	struct send_wr *wr = parser->wr;
	const u8 *icrc;

	wr->opcode = WR_RAW;
	if (!wqe_parse_data(parser, parser->size - SEGMENT))
		return false;
	icrc = wqe_take_data(parser, inline_data_layout, inline_data_SIZE);
	if (!icrc || get_be32(icrc) != (BIT(31) | ICRC_BYTES))
		return wqe_malformed(parser, "it does not end with room for the ICRC");
	if (wr->inline_length < LRH_BYTES + bth_SIZE)
		return wqe_malformed(parser, "it has no inline headers");
	record_layout(parser->record, "bth", bth_layout,
		      wr->inline_data + wr->inline_length - bth_SIZE, bth_SIZE);
	return true;
}

static bool parse_infiniband(struct parser *parser)
{
	const struct port *port = node_port(parser->hca->card->node, parser->qp->qp.attr.path.port);
	const u8 *control = TAKE(parser, raw_control);
	u8 *lrh = parser->wr->inline_data;

	if (!control || !parse_packet(parser) || !check_headers(parser, control))
		return false;
	record_layout(parser->record, "lrh", lrh_layout, lrh, lrh_SIZE);
	/* Software gives only the path bits, unless it asks to keep all of the source LID. */
	if (!GET(raw_control, control, keep_slid))
		PUT(lrh, lrh, slid, port->lid | (GET(lrh, lrh, slid) & (BIT(port->lmc) - 1)));
	parser->wr->path.force_loopback = GET(raw_control, control, force_loopback);
	return true;
}

static u64 loopback_mac(const u8 *control)
{
	return GET(frame_control, control, dmac_high) << 32 | GET(frame_control, control, dmac_low);
}

/* The versions mask different fields from the ICRC, and the card goes by the QP's. */
static bool parse_roce(struct parser *parser)
{
	bool qp_is_v2 = GET(qpc, parser->qp->context, roce_mode) == ROCE_MODE_V2;
	const u8 *control = TAKE(parser, frame_control);
	struct send_wr *wr = parser->wr;
	struct ethernet_headers headers;

	if (!control || !parse_packet(parser))
		return false;
	ethernet_parse(&headers, wr->inline_data, wr->inline_length);
	if (GET(frame_control, control, no_icrc) || qp_is_v2 == (headers.type == ETHERTYPE_ROCE))
		return wqe_malformed(parser, "it would leave without the ICRC of its RoCE version");
	wr->path.roce.dmac = loopback_mac(control);
	wr->path.force_loopback = GET(frame_control, control, force_loopback);
	return true;
}

/* Unlike other inline data, these headers run across 64-byte boundaries. */
static bool parse_segmentation(struct parser *parser, const u8 *control)
{
	const u8 *segment = TAKE(parser, segmentation);
	struct send_wr *wr = parser->wr;
	size_t end;

	if (!segment)
		return false;
	wr->mss = GET(segmentation, segment, mss);
	wr->inline_length = GET(segmentation, segment, header_length);
	end = parser->at + wr->inline_length;
	if (!wr->mss || end > parser->size)
		return wqe_malformed(parser, "its segment size or header length is impossible");
	if (end > control_SIZE + PREFETCH_BLOCK &&
	    !(GET(frame_control, control, big_header) && CAP(parser->hca, big_lso_header)))
		return wqe_malformed(parser, "its headers are big, and it does not say so");
	memcpy(wr->inline_data, segment + segmentation_SIZE, wr->inline_length);
	parser->at = (end + SEGMENT - 1) / SEGMENT * SEGMENT;
	return true;
}

static bool parse_frame(struct parser *parser)
{
	const u8 *control = TAKE(parser, frame_control);
	struct send_wr *wr = parser->wr;

	if (!control)
		return false;
	if (!GET(frame_control, control, no_icrc))
		return wqe_malformed(parser, "an ICRC would overwrite the end of the frame");
	/* BlueFlame puts the QP's number over these bits, so it must leave them clear. */
	if (GET(frame_control, control, insert_service_tag))
		return wqe_malformed(parser, "the card offers no service tags");
	wr->opcode = WR_SEND;
	wr->offloads = GET(frame_control, control, ip_checksum) * OFFLOAD_IP_CHECKSUM |
		       GET(frame_control, control, transport_checksum) * OFFLOAD_TRANSPORT_CHECKSUM;
	wr->path.roce.dmac = loopback_mac(control);
	wr->path.roce.tagged = GET(frame_control, control, insert_tag);
	wr->path.roce.tag = GET(frame_control, control, tag);
	wr->path.force_loopback = GET(frame_control, control, force_loopback);
	return (wr->tag != WQE_LSO || parse_segmentation(parser, control)) &&
	       wqe_parse_data(parser, parser->size);
}

bool wqe_parse_raw(struct parser *parser)
{
	const struct qp_attr *attr = &parser->qp->qp.attr;
	enum wqe_opcode opcode = parser->wr->tag;

	if (opcode != WQE_SEND && opcode != (attr->type == QP_ETHERNET ? WQE_LSO : WQE_SEND_IMM))
		return wqe_malformed(parser, "this kind of QP can only send");
	if (attr->type == QP_ETHERNET)
		return parse_frame(parser);
	return is_ethernet(parser->hca, attr->path.port) ? parse_roce(parser) :
							   parse_infiniband(parser);
}
