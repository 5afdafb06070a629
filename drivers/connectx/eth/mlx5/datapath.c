// SPDX-License-Identifier: GPL-2.0
/* The netdev's WQEs, CQEs and doorbells. */
#include <connectx/mlx5/cq.h>
#include <connectx/mlx5/wq.h>

#include "eth/datapath.h"
#include "priv.h"

/* The inline bytes start in the last two of the Ethernet segment. */
#define INLINE_AT	(sizeof(struct mlx5_wqe_ctrl_seg) + \
			 offsetof(struct mlx5_wqe_eth_seg, inline_hdr.start))
#define CQE_HAS_VLAN	BIT(0)

static_assert(ALIGN(INLINE_AT + CX_ETH_MAX_INLINE + VLAN_HLEN, MLX5_SEND_WQE_DS) +
	      CX_ETH_MAX_SEGS * MLX5_SEND_WQE_DS <= CX_ETH_MAX_BLOCKS * CX_ETH_BLOCK);

/* To copy enough for any headers is cheaper than to find where they end. */
static __always_inline u32 cx_mlx5_eth_tx_inline(struct cx_eth_port *port, const struct sk_buff *skb)
{
	if (to_cx_mlx5_port(port)->inline_mode == MLX5_INLINE_MODE_NONE &&
	    !skb_vlan_tag_present(skb))
		return 0;
	return clamp_t(u32, skb_headlen(skb), ETH_ZLEN, CX_ETH_MAX_INLINE);
}

/* A tag goes into the inline headers, which works on every card. Returns where they end. */
static u32 cx_mlx5_eth_put_headers(struct cx_eth_queue *sq, struct mlx5_wqe_eth_seg *eth,
				   const struct cx_eth_frame *frame)
{
	const struct sk_buff *skb = frame->skb;
	const __be16 tag[] = { skb->vlan_proto, htons(skb_vlan_tag_get(skb)) };
	u32 at = INLINE_AT, done = 0;

	if (skb_vlan_tag_present(skb)) {
		done = 2 * ETH_ALEN;
		at = cx_eth_wqe_put(sq, frame, at, skb->data, done);
		at = cx_eth_wqe_put(sq, frame, at, tag, sizeof(tag));
	}
	at = cx_eth_wqe_put(sq, frame, at, skb->data + done, frame->inlined - done);
	eth->inline_hdr.sz = cpu_to_be16(at - INLINE_AT);
	return at;
}

static __always_inline u32 cx_mlx5_eth_tx_write(struct cx_eth_queue *sq,
						const struct cx_eth_frame *frame)
{
	struct mlx5_wqe_ctrl_seg *ctrl = frame->wqe;
	struct mlx5_wqe_eth_seg *eth = frame->wqe + sizeof(*ctrl);
	u8 opcode = frame->mss ? MLX5_OPCODE_LSO : MLX5_OPCODE_SEND;
	u32 at = sizeof(*ctrl) + sizeof(*eth);

	*eth = (struct mlx5_wqe_eth_seg) {
		.cs_flags = frame->checksum ? MLX5_ETH_WQE_L3_CSUM | MLX5_ETH_WQE_L4_CSUM : 0,
		.mss = cpu_to_be16(frame->mss),
	};
	if (frame->inlined)
		at = ALIGN(cx_mlx5_eth_put_headers(sq, eth, frame), MLX5_SEND_WQE_DS);
	for (u32 i = 0; i < frame->num_segs; i++, at += sizeof(struct cx_data_seg))
		*(struct cx_data_seg *)cx_eth_wqe_at(sq, frame, at) = cx_eth_seg(sq, frame, i);

	*ctrl = (struct mlx5_wqe_ctrl_seg) {
		.opmod_idx_opcode = cpu_to_be32((u16)sq->head << 8 | opcode),
		.qpn_ds = cpu_to_be32(sq->number << 8 | at / MLX5_SEND_WQE_DS),
		.fm_ce_se = MLX5_WQE_CTRL_CQ_UPDATE,
	};
	return DIV_ROUND_UP(at, CX_ETH_BLOCK);
}

static __always_inline void cx_mlx5_eth_tx_ring(struct cx_eth_queue *sq, const void *last)
{
	cx_mlx5_ring_send(cx_mlx5_of(sq->port), &sq->db, sq->head, last,
			  &to_cx_mlx5_queue(sq)->register_offset);
}

static __always_inline const struct mlx5_cqe64 *cx_mlx5_eth_cqe(const void *end)
{
	return end - sizeof(struct mlx5_cqe64);
}

static __always_inline int cx_mlx5_eth_cqe_failure(const void *end, enum cx_eth_way way)
{
	const struct mlx5_cqe64 *cqe = cx_mlx5_eth_cqe(end);

	if (cx_mlx5_cqe_kind(cqe) == (way == CX_ETH_TX ? MLX5_CQE_REQ : MLX5_CQE_RESP_SEND))
		return -1;
	return ((const struct mlx5_err_cqe *)cqe)->syndrome;
}

static __always_inline void cx_mlx5_eth_cqe_read(const void *end, struct cx_eth_done *done)
{
	const struct mlx5_cqe64 *cqe = cx_mlx5_eth_cqe(end);
	u8 both = CQE_L3_OK | CQE_L4_OK;

	done->length = be32_to_cpu(cqe->byte_cnt);
	done->checksum_ok = (cqe->hds_ip_ext & both) == both;
	done->tagged = cqe->l4_l3_hdr_type & CQE_HAS_VLAN;
	done->tag = be16_to_cpu(cqe->vlan_info);
	done->hash = be32_to_cpu(cqe->rss_hash_result);
	if (cqe->rss_hash_type & CQE_RSS_HTYPE_IP)
		done->hash_type = cqe->rss_hash_type & CQE_RSS_HTYPE_L4 ? PKT_HASH_TYPE_L4 :
									  PKT_HASH_TYPE_L3;
}

static u64 cx_mlx5_eth_cqe_stamp(const void *end)
{
	const struct mlx5_cqe64 *cqe = cx_mlx5_eth_cqe(end);

	return (u64)be32_to_cpu(cqe->timestamp_h) << 32 | be32_to_cpu(cqe->timestamp_l);
}

const struct cx_eth_formats cx_mlx5_eth_formats = {
	.cqe_owner_mask = MLX5_CQE_OWNER_MASK,
	.tx_inline = cx_mlx5_eth_tx_inline,
	.tx_write = cx_mlx5_eth_tx_write,
	.tx_ring = cx_mlx5_eth_tx_ring,
	.cqe_failure = cx_mlx5_eth_cqe_failure,
	.cqe_read = cx_mlx5_eth_cqe_read,
	.cqe_stamp = cx_mlx5_eth_cqe_stamp,
};

netdev_tx_t cx_mlx5_eth_xmit(struct cx_eth_queue *sq, struct sk_buff *skb)
{
	return cx_eth_send(sq, skb, &cx_mlx5_eth_formats);
}

void cx_mlx5_eth_sq_poll(struct cx_eth_queue *sq, int budget)
{
	cx_eth_sq_poll(sq, budget, &cx_mlx5_eth_formats);
}

int cx_mlx5_eth_rq_poll(struct cx_eth_queue *rq, int budget)
{
	return cx_eth_rq_poll(rq, budget, &cx_mlx5_eth_formats);
}

void cx_mlx5_eth_cq_arm(struct cx_eth_port *port, struct cx_eth_cq *cq, u32 sn, u32 index)
{
	u32 word = sn | MLX5_CQ_DB_REQ_NOT | index;

	cx_publish(&cq->db.rec[1], word);
	cx_mlx5_ring_cq(cx_mlx5_of(port), word, cq->obj.number);
}
