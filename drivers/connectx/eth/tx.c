// SPDX-License-Identifier: GPL-2.0
/* Sending: a send queue, the frames that it holds, and their completions. */
#include "eth/netdev.h"

#define TX_BLOCKS	2048
#define TX_FRAMES	128

/* A frame that the card has yet to send. Frames complete in order. */
struct cx_eth_sent {
	struct cx_eth_frame frame;
	u32 blocks;
	bool head_mapped;		/* the first segment is of skb->data */
};

/* With no more frames than this out, the ring always has room for their blocks. */
static_assert(TX_FRAMES * CX_ETH_MAX_BLOCKS <= TX_BLOCKS / 2);

static struct netdev_queue *cx_eth_txq(const struct cx_eth_queue *sq)
{
	return netdev_get_tx_queue(sq->port->netdev, 0);
}

static struct cx_eth_sent *cx_eth_sent_at(const struct cx_eth_queue *sq, u32 frame)
{
	return &sq->tx.sent[frame % TX_FRAMES];
}

static bool cx_eth_sq_full(const struct cx_eth_queue *sq)
{
	/* Pairs with cx_eth_sq_poll(), which is then done with those frames. */
	return READ_ONCE(sq->tx.frames_posted) - smp_load_acquire(&sq->tx.frames_done) ==
	       TX_FRAMES;
}

static void cx_eth_unmap_frame(struct cx_eth_port *port, const struct cx_eth_sent *sent)
{
	struct device *device = &port->dev->pdev->dev;
	u32 i;

	for (i = 0; i < sent->frame.num_segs; i++) {
		dma_addr_t dma = be64_to_cpu(sent->frame.segs[i].addr);
		u32 size = be32_to_cpu(sent->frame.segs[i].byte_count);

		if (!i && sent->head_mapped)
			dma_unmap_single(device, dma, size, DMA_TO_DEVICE);
		else
			dma_unmap_page(device, dma, size, DMA_TO_DEVICE);
	}
}

static bool cx_eth_add_seg(struct cx_eth_port *port, struct cx_eth_frame *frame,
			   dma_addr_t dma, u32 size)
{
	if (dma_mapping_error(&port->dev->pdev->dev, dma))
		return false;

	frame->segs[frame->num_segs++] = (struct cx_data_seg){
		.byte_count = cpu_to_be32(size),
		.lkey = cpu_to_be32(port->lkey),
		.addr = cpu_to_be64(dma),
	};
	return true;
}

static bool cx_eth_map_frame(struct cx_eth_port *port, struct cx_eth_sent *sent)
{
	struct device *device = &port->dev->pdev->dev;
	struct cx_eth_frame *frame = &sent->frame;
	struct sk_buff *skb = frame->skb;
	u32 size = skb_headlen(skb) - frame->inlined;
	bool mapped = true;
	int i;

	frame->num_segs = 0;
	sent->head_mapped = size;
	if (size)
		mapped = cx_eth_add_seg(port, frame,
					dma_map_single(device, skb->data + frame->inlined, size,
						       DMA_TO_DEVICE),
					size);

	for (i = 0; mapped && i < skb_shinfo(skb)->nr_frags; i++) {
		const skb_frag_t *frag = &skb_shinfo(skb)->frags[i];

		/* To the card, a length of zero means 2 GiB. */
		size = skb_frag_size(frag);
		if (size)
			mapped = cx_eth_add_seg(port, frame, skb_frag_dma_map(device, frag, 0, size,
									      DMA_TO_DEVICE), size);
	}
	if (!mapped)
		cx_eth_unmap_frame(port, sent);
	return mapped;
}

static bool cx_eth_prepare_frame(struct cx_eth_port *port, struct cx_eth_sent *sent,
				 struct sk_buff *skb)
{
	u32 inlined = 0;

	if (__skb_put_padto(skb, ETH_ZLEN, false) ||
	    (skb_shinfo(skb)->nr_frags >= CX_ETH_MAX_SEGS && skb_linearize(skb)))
		return false;

	if (port->family->tx_inline)
		inlined = min3(port->family->tx_inline(port, skb), skb->len,
			       (u32)CX_ETH_MAX_INLINE);
	if (!pskb_may_pull(skb, inlined))
		return false;

	sent->frame.skb = skb;
	sent->frame.inlined = inlined;
	sent->frame.checksum = skb->ip_summed == CHECKSUM_PARTIAL;
	return cx_eth_map_frame(port, sent);
}

static void cx_eth_stop_if_full(struct cx_eth_queue *sq)
{
	if (likely(!cx_eth_sq_full(sq)))
		return;

	netif_tx_stop_queue(cx_eth_txq(sq));
	/* Either cx_eth_sq_poll() sees the queue stopped, or this sees its progress. */
	smp_mb__after_atomic();
	if (!cx_eth_sq_full(sq))
		netif_tx_start_queue(cx_eth_txq(sq));
}

netdev_tx_t cx_eth_xmit(struct sk_buff *skb, struct net_device *netdev)
{
	struct cx_eth_port *port = netdev_priv(netdev);
	struct cx_eth_queue *sq = port->sq;
	struct cx_eth_sent *sent = cx_eth_sent_at(sq, sq->tx.frames_posted);
	bool ring;

	if (unlikely(cx_eth_sq_full(sq)))
		return NETDEV_TX_BUSY;

	if (unlikely(!cx_eth_prepare_frame(port, sent, skb))) {
		dev_kfree_skb_any(skb);
		cx_eth_count(&port->tx_stats.dropped, 1);
		/* The frames before it may have left the doorbell to this one. */
		if (sq->tx.doorbell_due)
			port->family->tx_ring(sq, sq->tx.last_wqe);
		sq->tx.doorbell_due = false;
		return NETDEV_TX_OK;
	}

	/* The card may send it as soon as it is written, but no one reaps it yet. */
	skb_tx_timestamp(skb);
	sq->tx.last_wqe = sq->head;
	sent->blocks = port->family->tx_write(sq, &sent->frame);
	sq->head += sent->blocks;

	ring = __netdev_tx_sent_queue(cx_eth_txq(sq), skb->len, netdev_xmit_more());
	/* Pairs with cx_eth_sq_poll(), which may free the frame from here on. */
	smp_store_release(&sq->tx.frames_posted, sq->tx.frames_posted + 1);
	cx_eth_stop_if_full(sq);

	sq->tx.doorbell_due = !ring && !netif_tx_queue_stopped(cx_eth_txq(sq));
	if (!sq->tx.doorbell_due)
		port->family->tx_ring(sq, sq->tx.last_wqe);
	return NETDEV_TX_OK;
}

/* Returns the frame's length. */
static u32 cx_eth_release_sent(struct cx_eth_queue *sq, u32 frame, int budget)
{
	struct cx_eth_sent *sent = cx_eth_sent_at(sq, frame);
	u32 length = sent->frame.skb->len;
	struct cx_eth_port *port = sq->port;

	cx_eth_unmap_frame(port, sent);
	napi_consume_skb(sent->frame.skb, budget);
	if (port->family->tx_done)
		port->family->tx_done(sq, sq->tail, sent->blocks);
	sq->tail += sent->blocks;
	return length;
}

void cx_eth_sq_poll(struct cx_eth_queue *sq, int budget)
{
	/* Pairs with cx_eth_xmit(). A CQE that is ahead of it stays for later. */
	u32 posted = smp_load_acquire(&sq->tx.frames_posted);
	struct netdev_queue *txq = cx_eth_txq(sq);
	u32 frame = sq->tx.frames_done, bytes = 0;
	struct cx_eth_port *port = sq->port;
	struct cx_eth_done done;

	for (; frame != posted && cx_eth_next_cqe(sq, &done); frame++, sq->cq.head++) {
		u32 length = cx_eth_release_sent(sq, frame, budget);

		bytes += length;
		if (unlikely(done.failed)) {
			cx_eth_queue_failed(sq, done.syndrome);
		} else {
			cx_eth_count(&port->tx_stats.packets, 1);
			cx_eth_count(&port->tx_stats.bytes, length);
		}
	}
	if (frame == sq->tx.frames_done)
		return;

	cx_consume(&sq->cq.db.rec[0], sq->cq.head & CX_CQ_INDEX_MASK);
	netdev_tx_completed_queue(txq, frame - sq->tx.frames_done, bytes);
	/* Pairs with cx_eth_sq_full(). */
	smp_store_release(&sq->tx.frames_done, frame);
	/* Pairs with cx_eth_stop_if_full(). */
	smp_mb();
	if (netif_tx_queue_stopped(txq) && READ_ONCE(port->running) && !cx_eth_sq_full(sq))
		netif_tx_wake_queue(txq);
}

static void cx_eth_sq_free(struct cx_eth_queue *sq)
{
	kvfree(sq->tx.sent);
	cx_eth_queue_free(sq);
}

struct cx_eth_queue *cx_eth_sq_open(struct cx_eth_port *port)
{
	struct cx_eth_queue *sq = cx_eth_queue_alloc(port, TX_BLOCKS, ilog2(CX_ETH_BLOCK), 0);
	int err = -ENOMEM;

	if (!sq)
		return ERR_PTR(err);
	sq->sends = true;
	sq->tx.sent = kvcalloc(TX_FRAMES, sizeof(*sq->tx.sent), GFP_KERNEL);
	if (sq->tx.sent)
		err = cx_eth_queue_create(sq, TX_FRAMES);
	if (!err)
		return sq;
	cx_eth_sq_free(sq);
	return ERR_PTR(err);
}

void cx_eth_sq_close(struct cx_eth_queue *sq)
{
	cx_eth_queue_destroy(sq);
	for (; sq->tx.frames_done != sq->tx.frames_posted; sq->tx.frames_done++) {
		cx_eth_release_sent(sq, sq->tx.frames_done, 0);
		cx_eth_count(&sq->port->tx_stats.dropped, 1);
	}
	netdev_tx_reset_queue(cx_eth_txq(sq));
	cx_eth_sq_free(sq);
}
