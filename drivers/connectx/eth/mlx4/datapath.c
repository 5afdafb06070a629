// SPDX-License-Identifier: GPL-2.0
/*
 * The netdev's WQEs, CQEs and doorbells. Unlike those of the verbs, these
 * WQEs differ in length, so any block may come to start one. A block that the
 * card has done with is therefore stamped in a way that also reads as "not
 * posted" in the next lap.
 */
#include "eth/datapath.h"
#include "priv.h"

/* On this kind of QP, the bit says that a packet gets no ICRC. */
#define CTRL_NO_ICRC	MLX4_WQE_CTRL_SOLICITED
/* Beside the LSO opcode: the headers may run past the first block. */
#define LSO_BIG_HEADER	BIT(6)
#define LSO_HEADERS_AT	(sizeof(struct mlx4_wqe_ctrl_seg) + sizeof(struct mlx4_wqe_lso_seg))
#define STAMP		(U32_MAX & ~CX_MLX4_WQE_OWNER)

static u32 cx_mlx4_eth_owner_bit(const struct cx_eth_queue *ring, u32 block)
{
	return block & ring->entries ? CX_MLX4_WQE_OWNER : 0;
}

/* These headers are not split at the blocks' ends, as other inline data would be. */
static void cx_mlx4_eth_put_lso(struct cx_eth_queue *sq, const struct cx_eth_frame *frame)
{
	struct mlx4_wqe_lso_seg *lso = frame->wqe + sizeof(struct mlx4_wqe_ctrl_seg);

	/* Their copy takes the stamp from the block in which the gather list starts. */
	dma_wmb();
	lso->mss_hdr_size = cpu_to_be32(frame->mss << 16 | frame->inlined);
	cx_eth_wqe_put(sq, frame, LSO_HEADERS_AT, frame->skb->data, frame->inlined);
}

static __always_inline u32 cx_mlx4_eth_tx_write(struct cx_eth_queue *sq,
						const struct cx_eth_frame *frame)
{
	struct mlx4_wqe_ctrl_seg *ctrl = frame->wqe;
	u32 list = frame->mss ? ALIGN(LSO_HEADERS_AT + frame->inlined, CX_MLX4_SEG_SIZE) :
				sizeof(*ctrl);
	u32 opcode = frame->mss ? MLX4_OPCODE_LSO | LSO_BIG_HEADER : MLX4_OPCODE_SEND;
	u32 size = list + frame->num_segs * CX_MLX4_SEG_SIZE;
	u32 flags = MLX4_WQE_CTRL_CQ_UPDATE | CTRL_NO_ICRC;

	/* Back to front, so that no block looks ready before it is. */
	for (u32 i = frame->num_segs; i--;) {
		struct cx_data_seg *to = cx_eth_wqe_at(sq, frame, list + i * CX_MLX4_SEG_SIZE);
		struct cx_data_seg seg = cx_eth_seg(sq, frame, i);

		to->lkey = seg.lkey;
		to->addr = seg.addr;
		cx_mlx4_finish_segment(&to->byte_count, be32_to_cpu(seg.byte_count));
	}
	if (frame->mss)
		cx_mlx4_eth_put_lso(sq, frame);

	if (frame->checksum)
		flags |= MLX4_WQE_CTRL_IP_CSUM | MLX4_WQE_CTRL_TCP_UDP_CSUM;
	ctrl->qpn_vlan = (union mlx4_wqe_qpn_vlan){ .fence_size = size / CX_MLX4_SEG_SIZE };
	if (skb_vlan_tag_present(frame->skb)) {
		ctrl->qpn_vlan.vlan_tag = cpu_to_be16(skb_vlan_tag_get(frame->skb));
		ctrl->qpn_vlan.ins_vlan = MLX4_WQE_CTRL_INS_CVLAN;
	}
	ctrl->imm = 0;
	/* The switch between functions looks for the destination here, and not in the frame. */
	if (cx_mlx4_of(sq->port)->caps.switched) {
		flags |= (u32)get_unaligned_be16(frame->skb->data) << 16;
		memcpy(&ctrl->imm, frame->skb->data + sizeof(__be16), sizeof(ctrl->imm));
	}
	ctrl->srcrb_flags = cpu_to_be32(flags);
	cx_publish(&ctrl->owner_opcode, cx_mlx4_eth_owner_bit(sq, sq->head) | opcode);
	return DIV_ROUND_UP(size, CX_ETH_BLOCK);
}

static __always_inline void cx_mlx4_eth_tx_ring(struct cx_eth_queue *sq, const void *last)
{
	cx_mlx4_ring_sq(cx_mlx4_of(sq->port), sq->number);
}

static void cx_mlx4_eth_tx_done(struct cx_eth_queue *sq, u32 first, u32 blocks)
{
	for (; blocks; blocks--, first++)
		*(__be32 *)cx_eth_block(sq, first) =
			cpu_to_be32(STAMP | cx_mlx4_eth_owner_bit(sq, first));
}

static __always_inline const struct mlx4_cqe *cx_mlx4_eth_cqe(const void *end)
{
	return end - sizeof(struct mlx4_cqe);
}

static __always_inline int cx_mlx4_eth_cqe_failure(const void *end, enum cx_eth_way way)
{
	const struct mlx4_cqe *cqe = cx_mlx4_eth_cqe(end);

	if ((cqe->owner_sr_opcode & MLX4_CQE_OPCODE_MASK) != MLX4_CQE_OPCODE_ERROR)
		return -1;
	return ((const struct mlx4_err_cqe *)cqe)->syndrome;
}

static __always_inline void cx_mlx4_eth_cqe_read(const void *end, struct cx_eth_done *done)
{
	const struct mlx4_cqe *cqe = cx_mlx4_eth_cqe(end);

	done->length = be32_to_cpu(cqe->byte_cnt);
	done->bad_frame = cqe->badfcs_enc & MLX4_CQE_BAD_FCS;
	done->checksum_ok = cx_mlx4_checksums_ok(cqe);
	done->tagged = cqe->vlan_my_qpn & cpu_to_be32(MLX4_CQE_CVLAN_PRESENT_MASK);
	done->tag = be16_to_cpu(cqe->sl_vid);
	done->hash = be32_to_cpu(cqe->immed_rss_invalid);
	/* A frame that has passed no RSS QP has none. */
	if (done->hash)
		done->hash_type = done->checksum_ok ? PKT_HASH_TYPE_L4 : PKT_HASH_TYPE_L3;
}

static u64 cx_mlx4_eth_cqe_stamp(const void *end)
{
	return cx_mlx4_cqe_stamp(cx_mlx4_eth_cqe(end));
}

const struct cx_eth_formats cx_mlx4_eth_formats = {
	.cqe_owner_mask = MLX4_CQE_OWNER_MASK,
	.tx_write = cx_mlx4_eth_tx_write,
	.tx_ring = cx_mlx4_eth_tx_ring,
	.tx_done = cx_mlx4_eth_tx_done,
	.cqe_failure = cx_mlx4_eth_cqe_failure,
	.cqe_read = cx_mlx4_eth_cqe_read,
	.cqe_stamp = cx_mlx4_eth_cqe_stamp,
};

netdev_tx_t cx_mlx4_eth_xmit(struct cx_eth_queue *sq, struct sk_buff *skb)
{
	return cx_eth_send(sq, skb, &cx_mlx4_eth_formats);
}

void cx_mlx4_eth_sq_poll(struct cx_eth_queue *sq, int budget)
{
	cx_eth_sq_poll(sq, budget, &cx_mlx4_eth_formats);
}

int cx_mlx4_eth_rq_poll(struct cx_eth_queue *rq, int budget)
{
	return cx_eth_rq_poll(rq, budget, &cx_mlx4_eth_formats);
}

void cx_mlx4_eth_cq_arm(struct cx_eth_port *port, struct cx_eth_cq *cq, u32 sn, u32 index)
{
	WRITE_ONCE(cq->db.rec[1], cpu_to_be32(sn | MLX4_CQ_DB_REQ_NOT | index));
	cx_mlx4_ring_cq(cx_mlx4_of(port), cq->obj.number, sn | MLX4_CQ_DB_REQ_NOT, index);
}
