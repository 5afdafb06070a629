/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The work for each frame. A family instantiates cx_eth_send(), cx_eth_sq_poll() and
 * cx_eth_rq_poll() with its constant formats, so that no frame costs an indirect call
 * for each step. What is seldom needed is in tx.c and rx.c.
 */
#ifndef CX_ETH_DATAPATH_H
#define CX_ETH_DATAPATH_H

#include "eth/netdev.h"

#define CX_ETH_HEADROOM		(NET_SKB_PAD + NET_IP_ALIGN)
#define CX_ETH_TAILROOM		SKB_DATA_ALIGN(sizeof(struct skb_shared_info))

/* Whether the card has written cq.next. */
static __always_inline bool cx_eth_cqe_ready(const struct cx_eth_queue *queue,
					     const struct cx_eth_formats *formats)
{
	return cx_entry_ready(queue->cq.next - 1, formats->cqe_owner_mask, queue->cq.head,
			      queue->entries);
}

static __always_inline void cx_eth_cq_step(struct cx_eth_queue *queue)
{
	if (likely(++queue->cq.head & queue->cq.run_mask))
		queue->cq.next += queue->cq.size;
	else
		cx_eth_cq_seek(queue);
}

/* Sending. */

static __always_inline void *cx_eth_block(const struct cx_eth_queue *sq, u32 block)
{
	return cx_buf_at(&sq->buf, (block & sq->mask) * CX_ETH_BLOCK);
}

static __always_inline struct cx_eth_slot *cx_eth_slot(const struct cx_eth_queue *sq, u32 block)
{
	return &sq->tx.slots[block & sq->mask];
}

/* Piece @i of the frame that starts at @block. */
static __always_inline struct cx_eth_mapping *cx_eth_piece(const struct cx_eth_queue *sq, u32 block,
							   u32 i)
{
	return &cx_eth_slot(sq, block + i / CX_ETH_SEGS_PER_BLOCK)->pieces[i % CX_ETH_SEGS_PER_BLOCK];
}

static __always_inline struct cx_eth_mapping *cx_eth_own_piece(const struct cx_eth_queue *sq,
							       const struct cx_eth_frame *frame, u32 i)
{
	return frame->one_block ? &frame->slot->pieces[i] : cx_eth_piece(sq, sq->head, i);
}

/* Byte @at of the frame's WQE. Good to the end of its block. */
static __always_inline void *cx_eth_wqe_at(const struct cx_eth_queue *sq,
					   const struct cx_eth_frame *frame, u32 at)
{
	if (frame->one_block)
		return frame->wqe + at;
	return cx_eth_block(sq, sq->head + at / CX_ETH_BLOCK) + at % CX_ETH_BLOCK;
}

/* Copies into the frame's WQE, from its byte @at. Returns the end. */
static inline u32 cx_eth_wqe_put(const struct cx_eth_queue *sq, const struct cx_eth_frame *frame,
				 u32 at, const void *data, u32 size)
{
	for (u32 n; size; size -= n, data += n, at += n) {
		n = min(size, CX_ETH_BLOCK - at % CX_ETH_BLOCK);
		memcpy(cx_eth_wqe_at(sq, frame, at), data, n);
	}
	return at;
}

static __always_inline struct cx_data_seg cx_eth_seg(const struct cx_eth_queue *sq,
						     const struct cx_eth_frame *frame, u32 i)
{
	const struct cx_eth_mapping *piece = cx_eth_own_piece(sq, frame, i);

	return (struct cx_data_seg){ cpu_to_be32(piece->size), sq->tx.lkey, cpu_to_be64(piece->dma) };
}

/* Whether the largest frame would leave no block free. */
static __always_inline bool cx_eth_sq_full(const struct cx_eth_queue *sq)
{
	/* Pairs with cx_eth_sq_advance(), which is then done with those blocks. */
	return READ_ONCE(sq->head) - smp_load_acquire(&sq->tail) > sq->tx.limit;
}

static __always_inline bool cx_eth_wants_stamp(const struct cx_eth_queue *sq, const struct sk_buff *skb)
{
	return unlikely(skb_shinfo(skb)->tx_flags & SKBTX_HW_TSTAMP) &&
	       READ_ONCE(sq->port->config.stamps[CX_ETH_TX]);
}

/* Adds a piece to the frame's gather list. To the card, a @size of zero would mean 2 GiB. */
static __always_inline bool cx_eth_map_piece(struct cx_eth_queue *sq, struct cx_eth_frame *frame,
					     struct page *page, u32 offset, u32 size)
{
	dma_addr_t dma = dma_map_page(sq->device, page, offset, size, DMA_TO_DEVICE);

	if (unlikely(dma_mapping_error(sq->device, dma)))
		return false;
	*cx_eth_own_piece(sq, frame, frame->num_segs++) = (struct cx_eth_mapping){ dma, size };
	return true;
}

/* Gives the card a frame that is mapped, and whose slot has its bytes and packets. */
static __always_inline netdev_tx_t cx_eth_post(struct cx_eth_queue *sq, struct cx_eth_frame *frame,
					       const struct cx_eth_formats *formats)
{
	struct cx_eth_slot *slot = frame->slot;
	struct sk_buff *skb = frame->skb;
	u32 blocks;
	bool ring;

	if (cx_eth_wants_stamp(sq, skb))
		skb_shinfo(skb)->tx_flags |= SKBTX_IN_PROGRESS;
	/* The card may send it as soon as it is written, but no one reaps it yet. */
	skb_tx_timestamp(skb);
	frame->checksum = skb->ip_summed == CHECKSUM_PARTIAL;
	frame->wqe = cx_eth_block(sq, sq->head);
	blocks = formats->tx_write(sq, frame);
	slot->skb = skb;
	slot->blocks = blocks;
	slot->num_segs = frame->num_segs;

	ring = __netdev_tx_sent_queue(sq->tx.txq, slot->bytes, netdev_xmit_more());
	/* Pairs with cx_eth_sq_poll(), which may free the frame from here on. */
	smp_store_release(&sq->head, sq->head + blocks);
	if (unlikely(cx_eth_sq_full(sq))) {
		cx_eth_sq_stop(sq);
		ring = true;
	}
	sq->tx.unrung = ring ? NULL : frame->wqe;
	if (ring)
		formats->tx_ring(sq, frame->wqe);
	return NETDEV_TX_OK;
}

/* A frame in one piece, with nothing to cut, pad or copy, takes the shortest way. */
static __always_inline netdev_tx_t cx_eth_send(struct cx_eth_queue *sq, struct sk_buff *skb,
					       const struct cx_eth_formats *formats)
{
	struct cx_eth_frame frame = { .skb = skb, .slot = cx_eth_slot(sq, sq->head), .one_block = true };
	u32 length = skb->len;

	if (unlikely(cx_eth_sq_full(sq)))
		return NETDEV_TX_BUSY;
	if (skb_is_nonlinear(skb) || skb_is_gso(skb) || length < ETH_ZLEN ||
	    (formats->tx_inline && formats->tx_inline(sq->port, skb)))
		return cx_eth_xmit_any(sq, skb);

	frame.slot->bytes = length;
	frame.slot->packets = 1;
	if (!cx_eth_map_piece(sq, &frame, virt_to_page(skb->data), offset_in_page(skb->data), length))
		return cx_eth_drop_frame(sq, skb);
	return cx_eth_post(sq, &frame, formats);
}

/* Of the oldest frame, which starts at @block. */
static __always_inline void cx_eth_release_sent(struct cx_eth_queue *sq, const struct cx_eth_slot *slot,
						u32 block, int budget)
{
	if (slot->num_segs == 1)
		dma_unmap_page(sq->device, slot->pieces->dma, slot->pieces->size, DMA_TO_DEVICE);
	else
		cx_eth_unmap(sq, block, slot->num_segs);
	napi_consume_skb(slot->skb, budget);
}

static __always_inline void cx_eth_sq_poll(struct cx_eth_queue *sq, int budget,
					   const struct cx_eth_formats *formats)
{
	/* Pairs with cx_eth_post(). A CQE that is ahead of it stays for later. */
	u32 head = smp_load_acquire(&sq->head);
	struct cx_eth_stats *stats = &sq->channel->stats[CX_ETH_TX];
	u32 tail = sq->tail, first = sq->cq.head, bytes = 0;

	for (; tail != head && cx_eth_cqe_ready(sq, formats); cx_eth_cq_step(sq)) {
		const struct cx_eth_slot *slot = cx_eth_slot(sq, tail);
		int syndrome = formats->cqe_failure(sq->cq.next, CX_ETH_TX);

		if (unlikely(syndrome >= 0)) {
			cx_eth_queue_failed(sq, syndrome);
		} else {
			u64_stats_add(&stats->packets, slot->packets);
			u64_stats_add(&stats->bytes, slot->bytes);
			if (cx_eth_wants_stamp(sq, slot->skb))
				cx_eth_stamp_sent(sq->port, slot->skb, sq->cq.next);
		}
		cx_eth_release_sent(sq, slot, tail, budget);
		tail += slot->blocks;
		bytes += slot->bytes;
	}
	if (sq->cq.head != first)
		cx_eth_sq_advance(sq, tail, sq->cq.head - first, bytes);
}

/* Receiving. */

static __always_inline struct cx_eth_buffer *cx_eth_buffers_at(const struct cx_eth_queue *rq, u32 index)
{
	return &rq->rx.buffers[(index & rq->mask) * rq->rx.frags];
}

/* Takes the buffers that @length bytes have reached, or on failure none. */
static __always_inline struct sk_buff *cx_eth_take_frame(struct cx_eth_queue *rq, u32 length)
{
	struct cx_eth_buffer *buffer = cx_eth_buffers_at(rq, rq->tail);
	struct sk_buff *skb;
	u32 size;

	skb = napi_build_skb(page_address(buffer->page) + buffer->offset, rq->rx.buffer_size);
	if (unlikely(!skb))
		return NULL;
	size = min(length, rq->rx.first_room);
	dma_sync_single_range_for_cpu(rq->device, page_pool_get_dma_addr(buffer->page),
				      buffer->offset + CX_ETH_HEADROOM, size, DMA_FROM_DEVICE);
	buffer->page = NULL;
	skb_mark_for_recycle(skb);
	skb_reserve(skb, CX_ETH_HEADROOM);
	__skb_put(skb, size);
	if (size < length)
		cx_eth_take_rest(rq, skb, length - size);
	return skb;
}

/* To read the CQE again is cheaper than to keep all of it across the calls before. */
static __always_inline void cx_eth_hand_up(struct cx_eth_queue *rq, struct sk_buff *skb,
					   const struct cx_eth_formats *formats)
{
	struct cx_eth_channel *channel = rq->channel;
	struct net_device *netdev = channel->napi.dev;
	netdev_features_t features = netdev->features;
	struct cx_eth_done done = {};

	formats->cqe_read(rq->cq.next, &done);
	u64_stats_inc(&channel->stats[CX_ETH_RX].packets);
	u64_stats_add(&channel->stats[CX_ETH_RX].bytes, skb->len);
	if (done.checksum_ok && features & NETIF_F_RXCSUM)
		skb->ip_summed = CHECKSUM_UNNECESSARY;
	if (done.hash_type && features & NETIF_F_RXHASH)
		skb_set_hash(skb, done.hash, done.hash_type);
	if (done.tagged && rq->set->config.strip_vlan)
		__vlan_hwaccel_put_tag(skb, htons(ETH_P_8021Q), done.tag);
	if (unlikely(READ_ONCE(rq->port->config.stamps[CX_ETH_RX])))
		cx_eth_stamp_received(rq->port, skb, rq->cq.next);
	skb_record_rx_queue(skb, channel->index);
	skb->protocol = eth_type_trans(skb, netdev);
	napi_gro_receive(&channel->napi, skb);
}

static inline bool cx_eth_is_echo(const struct cx_eth_port *port, const struct sk_buff *skb)
{
	const struct ethhdr *header = (const void *)skb->data;

	return is_multicast_ether_addr(header->h_dest) &&
	       ether_addr_equal(header->h_source, port->netdev->dev_addr);
}

static __always_inline void cx_eth_deliver(struct cx_eth_queue *rq, const struct cx_eth_formats *formats)
{
	struct cx_eth_done done = {};
	struct sk_buff *skb;

	formats->cqe_read(rq->cq.next, &done);
	if (unlikely(done.bad_frame || done.length < ETH_HLEN || done.length > rq->rx.room)) {
		u64_stats_inc(&cx_eth_stats_of(rq)->errors);
		return;
	}
	skb = cx_eth_take_frame(rq, done.length);
	if (unlikely(!skb))
		u64_stats_inc(&cx_eth_stats_of(rq)->dropped);
	else if (unlikely(rq->port->echoes) && cx_eth_is_echo(rq->port, skb))
		dev_consume_skb_any(skb);
	else
		cx_eth_hand_up(rq, skb, formats);
}

static __always_inline int cx_eth_rq_poll(struct cx_eth_queue *rq, int budget,
					  const struct cx_eth_formats *formats)
{
	u32 first = rq->tail, end = first + min_t(u32, budget, rq->head - first);

	for (; rq->tail != end && cx_eth_cqe_ready(rq, formats); rq->tail++, cx_eth_cq_step(rq)) {
		int syndrome = formats->cqe_failure(rq->cq.next, CX_ETH_RX);

		if (unlikely(syndrome >= 0))
			cx_eth_rq_failed(rq, syndrome);
		else
			cx_eth_deliver(rq, formats);
	}
	/* Before the refill, so that the CQ has room for every buffer. */
	if (rq->tail != first)
		cx_consume(&rq->cq.db.rec[0], rq->cq.head & CX_CQ_INDEX_MASK);
	return rq->tail - first;
}

#endif
