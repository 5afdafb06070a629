// SPDX-License-Identifier: GPL-2.0
/* The netdev's send and receive queues: their contexts, WQEs and completions. */
#include <linux/if_vlan.h>

#include <connectx/mlx5/cq.h>
#include <connectx/mlx5/wq.h>

#include "priv.h"

/* The inline bytes start in the last two of the Ethernet segment. */
#define INLINE_AT	(sizeof(struct mlx5_wqe_ctrl_seg) + \
			 offsetof(struct mlx5_wqe_eth_seg, inline_hdr.start))
#define CQE_HAS_VLAN	BIT(0)

static_assert(ALIGN(INLINE_AT + CX_ETH_MAX_INLINE + VLAN_HLEN, MLX5_SEND_WQE_DS) +
	      CX_ETH_MAX_SEGS * MLX5_SEND_WQE_DS <= CX_ETH_MAX_BLOCKS * CX_ETH_BLOCK);

int cx_mlx5_eth_cq_create(struct cx_eth_queue *queue)
{
	struct cx_mlx5_dev *mdev = cx_mlx5_of(queue->port);
	struct cx_eth_cq *cq = &queue->cq;
	const struct cx_mlx5_cq_attr attr = {
		.pages = &cq->buf.pages,
		.db = &cq->db,
		.entries = queue->entries,
		.cqe_size = mdev->dev.caps.cqe_size,
		.uar = mdev->uar.number,
		.eq = cq->obj.eq,
	};

	return cx_mlx5_cq_create(mdev, &attr, &cq->obj.number);
}

void cx_mlx5_eth_cq_destroy(struct cx_eth_queue *queue)
{
	cx_mlx5_destroy(cx_mlx5_of(queue->port), CX_MLX5_CQ, 0, queue->cq.obj.number);
}

int cx_mlx5_eth_cq_moderate(struct cx_eth_queue *queue, u16 frames, u16 usecs)
{
	return cx_mlx5_cq_moderate(cx_mlx5_of(queue->port), 0, queue->cq.obj.number, frames, usecs);
}

int cx_mlx5_eth_wq_create(struct cx_eth_queue *queue)
{
	struct cx_mlx5_eth_port *port = to_cx_mlx5_port(queue->port);
	struct cx_mlx5_dev *mdev = cx_mlx5_of(queue->port);
	const struct cx_mlx5_wq_attr wq = {
		.pd = port->pd,
		.pages = &queue->buf.pages,
		.db = &queue->db,
		.entries = queue->entries,
		.shift = queue->shift,
	};
	const struct cx_mlx5_rq_attr rq = {
		.wq = wq,
		.cq = queue->cq.obj.number,
		.q_counter = port->q_counter,
		.strip_vlan = queue->set->config.strip_vlan,
		.pads_end = true,
	};
	const struct cx_mlx5_sq_attr sq = {
		.wq = wq,
		.cq = queue->cq.obj.number,
		.uar = mdev->uar.number,
		.tis = &port->tis,
		.inline_mode = port->inline_mode,
	};

	if (queue->sends)
		return cx_mlx5_sq_create(mdev, &sq, &queue->number);
	return cx_mlx5_rq_create(mdev, &rq, &queue->number);
}

void cx_mlx5_eth_wq_destroy(struct cx_eth_queue *queue)
{
	cx_mlx5_destroy(cx_mlx5_of(queue->port), queue->sends ? CX_MLX5_SQ : CX_MLX5_RQ, 0,
			queue->number);
}

/* To copy enough for any headers is cheaper than to find where they end. */
u32 cx_mlx5_eth_tx_inline(struct cx_eth_port *port, const struct sk_buff *skb)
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
		at = cx_eth_wqe_put(sq, at, skb->data, done);
		at = cx_eth_wqe_put(sq, at, tag, sizeof(tag));
	}
	at = cx_eth_wqe_put(sq, at, skb->data + done, frame->inlined - done);
	eth->inline_hdr.sz = cpu_to_be16(at - INLINE_AT);
	return at;
}

u32 cx_mlx5_eth_tx_write(struct cx_eth_queue *sq, const struct cx_eth_frame *frame)
{
	struct mlx5_wqe_ctrl_seg *ctrl = cx_eth_wqe_at(sq, 0);
	struct mlx5_wqe_eth_seg *eth = cx_eth_wqe_at(sq, sizeof(*ctrl));
	u8 opcode = frame->mss ? MLX5_OPCODE_LSO : MLX5_OPCODE_SEND;
	u32 at;

	*eth = (struct mlx5_wqe_eth_seg) {
		.cs_flags = frame->checksum ? MLX5_ETH_WQE_L3_CSUM | MLX5_ETH_WQE_L4_CSUM : 0,
		.mss = cpu_to_be16(frame->mss),
	};
	at = ALIGN(cx_mlx5_eth_put_headers(sq, eth, frame), MLX5_SEND_WQE_DS);
	for (u32 i = 0; i < frame->num_segs; i++, at += sizeof(struct cx_data_seg))
		*(struct cx_data_seg *)cx_eth_wqe_at(sq, at) = cx_eth_seg(sq, i);

	*ctrl = (struct mlx5_wqe_ctrl_seg) {
		.opmod_idx_opcode = cpu_to_be32((u16)sq->head << 8 | opcode),
		.qpn_ds = cpu_to_be32(sq->number << 8 | at / MLX5_SEND_WQE_DS),
		.fm_ce_se = MLX5_WQE_CTRL_CQ_UPDATE,
	};
	return DIV_ROUND_UP(at, CX_ETH_BLOCK);
}

void cx_mlx5_eth_tx_ring(struct cx_eth_queue *sq, u32 last)
{
	cx_mlx5_ring_send(cx_mlx5_of(sq->port), &sq->db, sq->head, cx_eth_entry(sq, last),
			  &to_cx_mlx5_queue(sq)->register_offset);
}

void cx_mlx5_eth_cqe_read(struct cx_eth_port *port, const void *entry,
			  struct cx_eth_done *done)
{
	const struct mlx5_cqe64 *cqe = cx_mlx5_cqe(entry, port->dev->caps.cqe_size);
	u8 kind = cx_mlx5_cqe_kind(cqe), both = CQE_L3_OK | CQE_L4_OK;

	if (unlikely(kind != MLX5_CQE_REQ && kind != MLX5_CQE_RESP_SEND)) {
		done->failed = true;
		done->syndrome = ((const struct mlx5_err_cqe *)cqe)->syndrome;
		return;
	}
	if (kind == MLX5_CQE_REQ)
		return;

	done->length = be32_to_cpu(cqe->byte_cnt);
	done->checksum_ok = (cqe->hds_ip_ext & both) == both;
	done->tagged = cqe->l4_l3_hdr_type & CQE_HAS_VLAN;
	done->tag = be16_to_cpu(cqe->vlan_info);
	done->hash = be32_to_cpu(cqe->rss_hash_result);
	if (cqe->rss_hash_type & CQE_RSS_HTYPE_IP)
		done->hash_type = cqe->rss_hash_type & CQE_RSS_HTYPE_L4 ? PKT_HASH_TYPE_L4 :
									  PKT_HASH_TYPE_L3;
}

u64 cx_mlx5_eth_cqe_stamp(struct cx_eth_port *port, const void *entry)
{
	const struct mlx5_cqe64 *cqe = cx_mlx5_cqe(entry, port->dev->caps.cqe_size);

	return (u64)be32_to_cpu(cqe->timestamp_h) << 32 | be32_to_cpu(cqe->timestamp_l);
}

void cx_mlx5_eth_cq_arm(struct cx_eth_port *port, struct cx_eth_cq *cq, u32 sn, u32 index)
{
	u32 word = sn | MLX5_CQ_DB_REQ_NOT | index;

	cx_publish(&cq->db.rec[1], word);
	cx_mlx5_ring_cq(cx_mlx5_of(port), word, cq->obj.number);
}
