// SPDX-License-Identifier: GPL-2.0
/* Sending: a send queue, and the frames that need more than the shortest way. */
#include <linux/tcp.h>

#include "eth/datapath.h"

/* The first @count pieces of the frame that starts at @block. */
void cx_eth_unmap(struct cx_eth_queue *sq, u32 block, u32 count)
{
	for (u32 i = 0; i < count; i++) {
		const struct cx_eth_mapping *piece = cx_eth_piece(sq, block, i);

		dma_unmap_page(sq->device, piece->dma, piece->size, DMA_TO_DEVICE);
	}
}

static bool cx_eth_map_frame(struct cx_eth_queue *sq, struct cx_eth_frame *frame)
{
	struct sk_buff *skb = frame->skb;
	u32 size = skb_headlen(skb) - frame->inlined;
	void *rest = skb->data + frame->inlined;
	bool mapped;

	mapped = !size || cx_eth_map_piece(sq, frame, virt_to_page(rest), offset_in_page(rest), size);
	for (int i = 0; mapped && i < skb_shinfo(skb)->nr_frags; i++) {
		const skb_frag_t *frag = &skb_shinfo(skb)->frags[i];

		size = skb_frag_size(frag);
		mapped = !size ||
			 cx_eth_map_piece(sq, frame, skb_frag_page(frag), skb_frag_off(frag), size);
	}
	if (unlikely(!mapped))
		cx_eth_unmap(sq, sq->head, frame->num_segs);
	return mapped;
}

static bool cx_eth_prepare_frame(struct cx_eth_queue *sq, struct cx_eth_frame *frame)
{
	struct cx_eth_port *port = sq->port;
	struct sk_buff *skb = frame->skb;

	if (__skb_put_padto(skb, ETH_ZLEN, false) ||
	    (skb_shinfo(skb)->nr_frags >= CX_ETH_MAX_SEGS && skb_linearize(skb)))
		return false;

	frame->mss = skb_shinfo(skb)->gso_size;
	if (frame->mss)
		frame->inlined = skb_tcp_all_headers(skb);
	else if (port->family->formats->tx_inline)
		frame->inlined = min3(port->family->formats->tx_inline(port, skb), skb->len,
				      (u32)CX_ETH_MAX_INLINE);
	return pskb_may_pull(skb, frame->inlined) && cx_eth_map_frame(sq, frame);
}

/* The stack cuts a packet itself if its headers fit no WQE, or it has no payload to cut. */
netdev_features_t cx_eth_features_check(struct sk_buff *skb, struct net_device *netdev,
					netdev_features_t features)
{
	if (skb_is_gso(skb) &&
	    (!skb_is_gso_tcp(skb) || skb->len < ETH_ZLEN ||
	     skb_tcp_all_headers(skb) > min_t(u32, skb->len - 1, CX_ETH_MAX_INLINE)))
		features &= ~NETIF_F_GSO_MASK;
	return vlan_features_check(skb, features);
}

/* Of a queue that is full. */
void cx_eth_sq_stop(struct cx_eth_queue *sq)
{
	netif_tx_stop_queue(sq->tx.txq);
	/* Either cx_eth_sq_advance() sees the queue stopped, or this sees its progress. */
	smp_mb__after_atomic();
	if (!cx_eth_sq_full(sq))
		netif_tx_start_queue(sq->tx.txq);
}

static void cx_eth_count_frame(struct cx_eth_queue *sq, const struct cx_eth_frame *frame)
{
	struct cx_eth_slot *slot = frame->slot;
	u32 length = frame->skb->len;

	slot->packets = frame->mss ? DIV_ROUND_UP(length - frame->inlined, frame->mss) : 1;
	slot->bytes = length + (slot->packets - 1) * frame->inlined;
	if (frame->mss)
		u64_stats_inc(&cx_eth_stats_of(sq)->tso_packets);
}

netdev_tx_t cx_eth_drop_frame(struct cx_eth_queue *sq, struct sk_buff *skb)
{
	dev_kfree_skb_any(skb);
	u64_stats_inc(&cx_eth_stats_of(sq)->dropped);
	/* The frames before it may have left the doorbell to this one. */
	if (sq->tx.unrung)
		sq->port->family->formats->tx_ring(sq, sq->tx.unrung);
	sq->tx.unrung = NULL;
	return NETDEV_TX_OK;
}

netdev_tx_t cx_eth_xmit_any(struct cx_eth_queue *sq, struct sk_buff *skb)
{
	struct cx_eth_frame frame = { .skb = skb, .slot = cx_eth_slot(sq, sq->head) };

	if (unlikely(!cx_eth_prepare_frame(sq, &frame)))
		return cx_eth_drop_frame(sq, skb);
	cx_eth_count_frame(sq, &frame);
	return cx_eth_post(sq, &frame, sq->port->family->formats);
}

netdev_tx_t cx_eth_xmit(struct sk_buff *skb, struct net_device *netdev)
{
	struct cx_eth_port *port = netdev_priv(netdev);

	return port->family->xmit(port->queues->queue[skb_get_queue_mapping(skb)][CX_ETH_TX], skb);
}

/* Gives the blocks up to @tail, which held @frames of @bytes, back to the sender. */
void cx_eth_sq_advance(struct cx_eth_queue *sq, u32 tail, u32 frames, u32 bytes)
{
	const struct cx_eth_formats *formats = sq->port->family->formats;

	cx_consume(&sq->cq.db.rec[0], sq->cq.head & CX_CQ_INDEX_MASK);
	if (formats->tx_done)
		formats->tx_done(sq, sq->tail, tail - sq->tail);
	netdev_tx_completed_queue(sq->tx.txq, frames, bytes);
	/* Pairs with cx_eth_sq_full(). */
	smp_store_release(&sq->tail, tail);
	/* Pairs with cx_eth_sq_stop(). */
	smp_mb();
	if (netif_tx_queue_stopped(sq->tx.txq) && READ_ONCE(sq->set->sending) &&
	    !cx_eth_sq_full(sq))
		netif_tx_wake_queue(sq->tx.txq);
}

static void cx_eth_sq_free(struct cx_eth_queue *sq)
{
	kvfree(sq->tx.slots);
	cx_eth_queue_free(sq);
}

struct cx_eth_queue *cx_eth_sq_open(struct cx_eth_queues *set, struct cx_eth_channel *channel)
{
	struct cx_eth_queue *sq = cx_eth_queue_alloc(set, channel, CX_ETH_TX, ilog2(CX_ETH_BLOCK));
	int err = -ENOMEM;

	if (!sq)
		return ERR_PTR(err);
	sq->tx.txq = netdev_get_tx_queue(sq->port->netdev, channel->index);
	sq->tx.limit = sq->mask - CX_ETH_MAX_BLOCKS - sq->port->family->tx_spare;
	sq->tx.lkey = cpu_to_be32(sq->port->lkey);
	sq->tx.slots = kvcalloc(sq->entries, sizeof(*sq->tx.slots), GFP_KERNEL);
	if (sq->tx.slots)
		err = cx_eth_queue_create(sq);
	if (!err)
		return sq;
	cx_eth_sq_free(sq);
	return ERR_PTR(err);
}

void cx_eth_sq_close(struct cx_eth_queue *sq)
{
	cx_eth_queue_destroy(sq);
	while (sq->tail != sq->head) {
		const struct cx_eth_slot *slot = cx_eth_slot(sq, sq->tail);

		cx_eth_release_sent(sq, slot, sq->tail, 0);
		sq->tail += slot->blocks;
		dev_core_stats_tx_dropped_inc(sq->port->netdev);
	}
	cx_eth_sq_free(sq);
}
