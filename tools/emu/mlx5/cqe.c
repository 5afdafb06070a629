// SPDX-License-Identifier: GPL-2.0
/* The entries of a completion queue. */
#include <netinet/in.h>

#include "pci/dma.h"
#include "qp.h"
#include "signature.h"

/* In the manner of mlx5_ifc.h. Scattered data covers the first 32 bytes. */
struct mlx5_ifc_completion_bits {
	u8 reserved_at_0[96], hash[32], hash_type[8], path_bits[8], reserved_at_90[16];
	u8 checksum[16], slid[16];
	u8 reserved_at_c0[2], grh[2], sl[4], source_qpn[24];
	u8 reserved_at_e0[5], transport_ok[1], ip_ok[1], ethernet_ok[1];
	u8 reserved_at_e8[1], transport_type[3], ip_type[2], reserved_at_ee[1], tagged[1], tag[16];
	u8 reserved_at_100[8], srqn_or_user_index[24];
	u8 immediate[32], reserved_at_140[32], byte_count[32];
	u8 timestamp[64];		/* in an error, the syndrome is its last byte */
	u8 wqe_opcode[8], qpn[24];	/* for a frame, its flow tag */
	u8 wqe_counter[16], signature[8], opcode[4], format[2], solicited[1], owner[1];
};

enum cqe_opcode {
	CQE_REQUESTER		= 0x0,
	CQE_WRITE_IMM		= 0x1,
	CQE_SEND		= 0x2,
	CQE_SEND_IMM		= 0x3,
	CQE_SEND_INV		= 0x4,
	CQE_RESIZE		= 0x5,
	CQE_SIGNATURE_ERROR	= 0xc,
	CQE_REQUESTER_ERROR	= 0xd,
	CQE_RESPONDER_ERROR	= 0xe,
};

enum cqe_format {
	CQE_DATA_32 = 1,
	CQE_DATA_64 = 2,
};

/* For a frame, and in place of the SL for RoCE, where 0 is version 1. */
enum cqe_ip_type {
	CQE_IPV6 = 1,
	CQE_IPV4 = 2,
};

enum cqe_transport_type {
	CQE_TCP = 1,
	CQE_UDP = 2,
};

#define GRH_IN_BUFFER 2
/* Before the syndrome. By it UCX knows a message that its DCI gave up, and carries on. */
#define VENDOR_SYNDROME_PSN 0x9900

u32 mlx5_cq_consumer(struct cq *engine_cq)
{
	struct hca_cq *cq = to_hca_cq(engine_cq);
	u32 consumer = engine_cq->producer;

	mlx5_read_record(cq->object.hca, cq->record, RECORD_CONSUMER, &consumer);
	return consumer;
}

/* @cqe is the second half of 128 bytes, and the first half is written only if it holds data. */
static void publish(struct hca_cq *cq, u8 *cqe)
{
	/* A collapsed CQ writes each entry over the first. */
	u64 entry = IFC_GET(cqc, cq->context, cc) ? 0 : cq->cq.producer & (cq->cq.entries - 1);
	u64 address = mlx5_ring_address(&cq->ring, (entry + 1) * cq_stride(cq) - CQE_SIZE);
	struct card *card = cq->object.hca->card;

	if (IFC_GET(completion, cqe, format) == CQE_DATA_64)
		dma_write(card, mlx5_ring_address(&cq->ring, entry * cq_stride(cq)), cqe - CQE_SIZE,
			  CQE_SIZE, "a completion queue");
	IFC_SET(completion, cqe, owner, !!(cq->cq.producer & cq->cq.entries));
	dma_publish(card, address, cqe, CQE_SIZE, CQE_SIZE - 1, "a completion queue");
}

void mlx5_write_resize_cqe(struct hca_cq *cq)
{
	u8 cqe[CQE_SIZE] = { };

	IFC_SET(completion, cqe, opcode, CQE_RESIZE);
	publish(cq, cqe);
}

static u32 srqn_or_user_index(const struct completion *completion)
{
	const struct hca_qp *qp = to_hca_qp(completion->qp);
	const struct srq *srq = completion->srq;
	u32 index = QPC(qp, user_index);

	if (srq && qp->qp.attr.type == QP_XRC)
		index = to_hca_srq(srq)->user_index;
	if (CAP(qp->object.hca, cqe_version) && index != NO_USER_INDEX)
		return index;
	return srq ? srq->srqn : 0;
}

/* A short message goes into the entry, from where software copies it. */
static void scatter(const struct hca_cq *cq, const struct completion *completion, u8 *cqe)
{
	unsigned int mode = QPC(to_hca_qp(completion->qp), cs_res);
	const struct packet *packet = completion->packet;
	u32 length = completion->byte_count;

	if (!mode || completion->opcode == WR_WRITE_IMM || !length ||
	    length != packet->payload_length)
		return;

	if (length <= CQE_SIZE / 2) {
		memcpy(cqe, packet->payload, length);
		IFC_SET(completion, cqe, format, CQE_DATA_32);
	} else if (length <= CQE_SIZE && mode == MLX5_QPC_CS_RES_UP_TO_64B &&
		   cq_stride(cq) > CQE_SIZE) {
		memcpy(cqe - CQE_SIZE, packet->payload, length);
		IFC_SET(completion, cqe, format, CQE_DATA_64);
	}
}

static void describe_receive(const struct completion *completion, u8 *cqe)
{
	static const u8 opcodes[] = {
		[WR_SEND] = CQE_SEND,
		[WR_SEND_IMM] = CQE_SEND_IMM,
		[WR_SEND_INV] = CQE_SEND_INV,
		[WR_WRITE_IMM] = CQE_WRITE_IMM,
	};
	bool shows_pkey = completion->qp->attr.type == QP_GSI && completion->opcode == WR_SEND;

	IFC_SET(completion, cqe, opcode, opcodes[completion->opcode]);
	IFC_SET(completion, cqe, solicited, completion->solicited);
	IFC_SET(completion, cqe, immediate,
		shows_pkey ? completion->packet->pkey : completion->immediate);
	IFC_SET(completion, cqe, path_bits, completion->dest_path_bits);
	IFC_SET(completion, cqe, slid, completion->slid);
	IFC_SET(completion, cqe, grh, completion->has_grh ? GRH_IN_BUFFER : 0);
	IFC_SET(completion, cqe, sl, completion->sl);
	IFC_SET(completion, cqe, source_qpn, completion->source_qpn);
}

static void describe_roce(const struct packet *packet, u8 *cqe)
{
	enum cqe_ip_type type = packet->ipv4 ? CQE_IPV4 : CQE_IPV6;

	IFC_SET(completion, cqe, sl, packet->roce.version == ROCE_V2 ? type : 0);
	IFC_SET(completion, cqe, tagged, packet->roce.tagged);
	IFC_SET(completion, cqe, tag, packet->roce.tag);
}

static void describe_frame(const struct hca_qp *rq, const struct arrival *arrival, u8 *cqe)
{
	const struct ethernet_headers *headers = &arrival->headers;
	const u8 *bytes = arrival->frame->data;

	IFC_SET(completion, cqe, opcode, CQE_SEND);
	IFC_SET(completion, cqe, qpn, arrival->flow_tag);
	IFC_SET(completion, cqe, hash, arrival->hash);
	IFC_SET(completion, cqe, hash_type, arrival->hash_type);
	IFC_SET(completion, cqe, ethernet_ok, 1);
	if (headers->tagged && !rq->keeps_tags) {
		IFC_SET(completion, cqe, tagged, 1);
		IFC_SET(completion, cqe, tag, headers->tag);
	}
	if (!headers->ip_version)
		return;

	/* The sum is of the IP packet alone: no tag before it, and no padding after. */
	IFC_SET(completion, cqe, checksum,
		ethernet_sum(bytes + headers->network, headers->end - headers->network));
	IFC_SET(completion, cqe, ip_type, headers->ip_version == 4 ? CQE_IPV4 : CQE_IPV6);
	IFC_SET(completion, cqe, ip_ok, ethernet_ip_checksum_ok(headers, bytes));
	IFC_SET(completion, cqe, transport_ok, ethernet_transport_checksum_ok(headers, bytes));
	if (headers->payload)
		IFC_SET(completion, cqe, transport_type,
			headers->protocol == IPPROTO_TCP ? CQE_TCP : CQE_UDP);
}

static void describe_arrival(const struct hca_cq *cq, const struct completion *completion, u8 *cqe)
{
	if (!completion->packet) {
		describe_frame(to_hca_qp(completion->qp), completion->frame_details, cqe);
		return;
	}
	describe_receive(completion, cqe);
	if (completion->packet->roce.version)
		describe_roce(completion->packet, cqe);
	scatter(cq, completion, cqe);
}

void mlx5_write_cqe(struct cq *engine_cq, const struct completion *completion)
{
	struct hca_cq *cq = to_hca_cq(engine_cq);
	u8 entry[2 * CQE_SIZE] = { };
	u8 *cqe = entry + CQE_SIZE;

	IFC_SET(completion, cqe, srqn_or_user_index, srqn_or_user_index(completion));
	IFC_SET(completion, cqe, wqe_opcode, completion->is_send ? completion->tag : 0);
	IFC_SET(completion, cqe, qpn, completion->qp->qpn);
	IFC_SET(completion, cqe, wqe_counter, completion->index);

	if (completion->notice) {
		IFC_SET(completion, cqe, opcode, CQE_SIGNATURE_ERROR);
		mlx5_describe_signature_error(completion->notice, cqe);
		publish(cq, cqe);
		return;
	}
	if (completion->status) {
		IFC_SET(completion, cqe, opcode,
			completion->is_send ? CQE_REQUESTER_ERROR : CQE_RESPONDER_ERROR);
		IFC_SET(completion, cqe, timestamp, completion->status |
			(completion->status == WC_REMOTE_ABORTED ? VENDOR_SYNDROME_PSN : 0));
	} else {
		IFC_SET(completion, cqe, byte_count, completion->byte_count);
		IFC_SET(completion, cqe, timestamp, mlx5_clock(cq->object.hca));
	}
	if (!completion->status && !completion->is_send)
		describe_arrival(cq, completion, cqe);
	publish(cq, cqe);
}
