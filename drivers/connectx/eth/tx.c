// SPDX-License-Identifier: GPL-2.0
/* Sending: a send queue, the frames that it holds, and their completions. */
#include <linux/tcp.h>

#include "eth/netdev.h"

/* A frame that the card has yet to send. Frames complete in order. */
struct cx_eth_sent {
	struct sk_buff *skb;
	u32 bytes;			/* on the wire, where TSO repeats the headers */
	u16 packets;
	u8 blocks;
	u8 num_segs;
};

static struct cx_eth_sent *cx_eth_sent_at(const struct cx_eth_queue *sq, u32 block)
{
	return &sq->tx.sent[block & (sq->entries - 1)];
}

/* Whether the largest frame would leave no block free. */
static bool cx_eth_sq_full(const struct cx_eth_queue *sq)
{
	/* Pairs with cx_eth_sq_poll(), which is then done with those blocks. */
	u32 used = READ_ONCE(sq->head) - smp_load_acquire(&sq->tail);

	return used + CX_ETH_MAX_BLOCKS + sq->port->family->tx_spare >= sq->entries;
}

static void cx_eth_unmap(struct cx_eth_queue *sq, u32 first, u32 count)
{
	struct device *device = &sq->port->dev->pdev->dev;

	for (u32 i = 0; i < count; i++) {
		const struct cx_eth_mapping *mapping = cx_eth_mapping(sq, first + i);

		dma_unmap_page(device, mapping->dma, mapping->size, DMA_TO_DEVICE);
	}
}

static bool cx_eth_map_piece(struct cx_eth_queue *sq, struct cx_eth_frame *frame,
			     struct page *page, u32 offset, u32 size)
{
	struct device *device = &sq->port->dev->pdev->dev;
	dma_addr_t dma;

	/* To the card, a length of zero means 2 GiB. */
	if (!size)
		return true;
	dma = dma_map_page(device, page, offset, size, DMA_TO_DEVICE);
	if (unlikely(dma_mapping_error(device, dma)))
		return false;
	*cx_eth_mapping(sq, sq->tx.mapped + frame->num_segs++) =
		(struct cx_eth_mapping) { dma, size };
	return true;
}

static bool cx_eth_map_frame(struct cx_eth_queue *sq, struct cx_eth_frame *frame)
{
	struct sk_buff *skb = frame->skb;
	void *rest = skb->data + frame->inlined;
	bool mapped;

	mapped = cx_eth_map_piece(sq, frame, virt_to_page(rest), offset_in_page(rest),
				  skb_headlen(skb) - frame->inlined);
	for (int i = 0; mapped && i < skb_shinfo(skb)->nr_frags; i++) {
		const skb_frag_t *frag = &skb_shinfo(skb)->frags[i];

		mapped = cx_eth_map_piece(sq, frame, skb_frag_page(frag), skb_frag_off(frag),
					  skb_frag_size(frag));
	}
	if (unlikely(!mapped))
		cx_eth_unmap(sq, sq->tx.mapped, frame->num_segs);
	return mapped;
}

static bool cx_eth_prepare_frame(struct cx_eth_queue *sq, struct cx_eth_frame *frame)
{
	struct cx_eth_port *port = sq->port;
	struct sk_buff *skb = frame->skb;

	if (__skb_put_padto(skb, ETH_ZLEN, false) ||
	    (skb_shinfo(skb)->nr_frags >= CX_ETH_MAX_SEGS && skb_linearize(skb)))
		return false;

	frame->checksum = skb->ip_summed == CHECKSUM_PARTIAL;
	frame->mss = skb_shinfo(skb)->gso_size;
	if (frame->mss)
		frame->inlined = skb_tcp_all_headers(skb);
	else if (port->family->tx_inline)
		frame->inlined = min3(port->family->tx_inline(port, skb), skb->len,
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

static void cx_eth_stop_if_full(struct cx_eth_queue *sq)
{
	if (likely(!cx_eth_sq_full(sq)))
		return;

	netif_tx_stop_queue(sq->tx.txq);
	/* Either cx_eth_sq_poll() sees the queue stopped, or this sees its progress. */
	smp_mb__after_atomic();
	if (!cx_eth_sq_full(sq))
		netif_tx_start_queue(sq->tx.txq);
}

static void cx_eth_note_frame(struct cx_eth_queue *sq, const struct cx_eth_frame *frame,
			      struct cx_eth_sent *sent)
{
	struct sk_buff *skb = frame->skb;

	*sent = (struct cx_eth_sent) { skb, skb->len, 1, .num_segs = frame->num_segs };
	if (!frame->mss)
		return;
	sent->packets = DIV_ROUND_UP(skb->len - frame->inlined, frame->mss);
	sent->bytes += (sent->packets - 1) * frame->inlined;
	u64_stats_inc(&cx_eth_stats_of(sq)->tso_packets);
}

static void cx_eth_drop_frame(struct cx_eth_queue *sq, struct sk_buff *skb)
{
	dev_kfree_skb_any(skb);
	u64_stats_inc(&cx_eth_stats_of(sq)->dropped);
	/* The frames before it may have left the doorbell to this one. */
	if (sq->tx.doorbell_due)
		sq->port->family->tx_ring(sq, sq->tx.last_wqe);
	sq->tx.doorbell_due = false;
}

static bool cx_eth_wants_stamp(const struct cx_eth_port *port, const struct sk_buff *skb)
{
	return unlikely(READ_ONCE(port->config.stamps[CX_ETH_TX])) &&
	       skb_shinfo(skb)->tx_flags & SKBTX_HW_TSTAMP;
}

netdev_tx_t cx_eth_xmit(struct sk_buff *skb, struct net_device *netdev)
{
	struct cx_eth_port *port = netdev_priv(netdev);
	struct cx_eth_queue *sq = port->queues->queue[skb_get_queue_mapping(skb)][CX_ETH_TX];
	struct cx_eth_sent *sent = cx_eth_sent_at(sq, sq->head);
	struct cx_eth_frame frame = { .skb = skb };
	bool ring;

	if (unlikely(cx_eth_sq_full(sq)))
		return NETDEV_TX_BUSY;
	if (unlikely(!cx_eth_prepare_frame(sq, &frame))) {
		cx_eth_drop_frame(sq, skb);
		return NETDEV_TX_OK;
	}

	if (cx_eth_wants_stamp(port, skb))
		skb_shinfo(skb)->tx_flags |= SKBTX_IN_PROGRESS;
	/* The card may send it as soon as it is written, but no one reaps it yet. */
	skb_tx_timestamp(skb);
	cx_eth_note_frame(sq, &frame, sent);
	sent->blocks = port->family->tx_write(sq, &frame);
	sq->tx.mapped += frame.num_segs;
	sq->tx.last_wqe = sq->head;

	ring = __netdev_tx_sent_queue(sq->tx.txq, sent->bytes, netdev_xmit_more());
	/* Pairs with cx_eth_sq_poll(), which may free the frame from here on. */
	smp_store_release(&sq->head, sq->head + sent->blocks);
	cx_eth_stop_if_full(sq);

	sq->tx.doorbell_due = !ring && !netif_tx_queue_stopped(sq->tx.txq);
	if (!sq->tx.doorbell_due)
		port->family->tx_ring(sq, sq->tx.last_wqe);
	return NETDEV_TX_OK;
}

/* Of the oldest frame, which starts at @block. */
static const struct cx_eth_sent *cx_eth_release_sent(struct cx_eth_queue *sq, u32 block, int budget)
{
	const struct cx_eth_sent *sent = cx_eth_sent_at(sq, block);

	cx_eth_unmap(sq, sq->tx.unmapped, sent->num_segs);
	sq->tx.unmapped += sent->num_segs;
	napi_consume_skb(sent->skb, budget);
	return sent;
}

/* Gives the blocks up to @tail, which held @frames of @bytes, back to the sender. */
static void cx_eth_sq_advance(struct cx_eth_queue *sq, u32 tail, u32 frames, u32 bytes)
{
	const struct cx_eth_family *family = sq->port->family;

	cx_consume(&sq->cq.db.rec[0], sq->cq.head & CX_CQ_INDEX_MASK);
	if (family->tx_done)
		family->tx_done(sq, sq->tail, tail - sq->tail);
	netdev_tx_completed_queue(sq->tx.txq, frames, bytes);
	/* Pairs with cx_eth_sq_full(). */
	smp_store_release(&sq->tail, tail);
	/* Pairs with cx_eth_stop_if_full(). */
	smp_mb();
	if (netif_tx_queue_stopped(sq->tx.txq) && READ_ONCE(sq->set->sending) &&
	    !cx_eth_sq_full(sq))
		netif_tx_wake_queue(sq->tx.txq);
}

void cx_eth_sq_poll(struct cx_eth_queue *sq, int budget)
{
	/* Pairs with cx_eth_xmit(). A CQE that is ahead of it stays for later. */
	u32 head = smp_load_acquire(&sq->head);
	struct cx_eth_stats *stats = cx_eth_stats_of(sq);
	u32 tail = sq->tail, frames = 0, bytes = 0;
	struct cx_eth_done done;

	for (; tail != head && cx_eth_next_cqe(sq, &done); frames++, sq->cq.head++) {
		const struct cx_eth_sent *sent = cx_eth_sent_at(sq, tail);

		if (cx_eth_wants_stamp(sq->port, sent->skb) && !done.failed)
			cx_eth_stamp_sent(sq->port, sent->skb, done.cqe);
		cx_eth_release_sent(sq, tail, budget);
		tail += sent->blocks;
		bytes += sent->bytes;
		if (unlikely(done.failed)) {
			cx_eth_queue_failed(sq, done.syndrome);
		} else {
			u64_stats_add(&stats->packets, sent->packets);
			u64_stats_add(&stats->bytes, sent->bytes);
		}
	}
	if (frames)
		cx_eth_sq_advance(sq, tail, frames, bytes);
}

static void cx_eth_sq_free(struct cx_eth_queue *sq)
{
	kvfree(sq->tx.mappings);
	kvfree(sq->tx.sent);
	cx_eth_queue_free(sq);
}

struct cx_eth_queue *cx_eth_sq_open(struct cx_eth_queues *set, struct cx_eth_channel *channel)
{
	struct cx_eth_queue *sq = cx_eth_queue_alloc(set, channel, CX_ETH_TX, ilog2(CX_ETH_BLOCK));
	int err = -ENOMEM;

	if (!sq)
		return ERR_PTR(err);
	sq->tx.txq = netdev_get_tx_queue(sq->port->netdev, channel->index);
	sq->tx.sent = kvcalloc(sq->entries, sizeof(*sq->tx.sent), GFP_KERNEL);
	sq->tx.mappings = kvcalloc(sq->entries * CX_ETH_SEGS_PER_BLOCK, sizeof(*sq->tx.mappings),
				   GFP_KERNEL);
	if (sq->tx.sent && sq->tx.mappings)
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
		sq->tail += cx_eth_release_sent(sq, sq->tail, 0)->blocks;
		dev_core_stats_tx_dropped_inc(sq->port->netdev);
	}
	cx_eth_sq_free(sq);
}
