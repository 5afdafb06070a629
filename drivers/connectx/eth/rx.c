// SPDX-License-Identifier: GPL-2.0
/*
 * Receiving: a receive queue, its buffers, and the frames that land in them. An
 * entry's first buffer becomes the head of an skb, and a frame of the usual size
 * takes half a page. No buffer is above 4 KiB, so jumbo frames need no large pages.
 */
#include "eth/netdev.h"

#define HEADROOM	(NET_SKB_PAD + NET_IP_ALIGN)
#define TAILROOM	SKB_DATA_ALIGN(sizeof(struct skb_shared_info))
#define TOO_LONG	0x01		/* the syndrome, in both families */

struct cx_eth_buffer {
	struct page *page;
	u32 offset;
};

static u32 cx_eth_entry_bytes(u32 mtu)
{
	u32 bytes = HEADROOM + mtu + CX_ETH_OVERHEAD + TAILROOM;

	return bytes <= SZ_2K ? SZ_2K : ALIGN(bytes, SZ_4K);
}

bool cx_eth_same_buffers(u32 mtu, u32 other)
{
	return cx_eth_entry_bytes(mtu) == cx_eth_entry_bytes(other);
}

/* Where the card writes in an entry's buffer @i, and how much. */
static u32 cx_eth_room_offset(u32 i)
{
	return i ? 0 : HEADROOM;
}

static u32 cx_eth_room(const struct cx_eth_queue *rq, u32 i)
{
	return rq->rx.buffer_size - (i ? 0 : HEADROOM + TAILROOM);
}

static struct cx_eth_buffer *cx_eth_buffers_at(const struct cx_eth_queue *rq, u32 index)
{
	return &rq->rx.buffers[(index & (rq->entries - 1)) * rq->rx.frags];
}

/* An entry keeps the buffers that its last frame did not reach. */
static bool cx_eth_fill_entry(struct cx_eth_queue *rq, u32 index, gfp_t gfp)
{
	struct cx_eth_buffer *buffer = cx_eth_buffers_at(rq, index);
	struct cx_data_seg *seg = cx_eth_entry(rq, index);

	for (u32 i = 0; i < rq->rx.frags; i++, buffer++) {
		if (buffer->page)
			continue;
		buffer->page = page_pool_alloc_frag(rq->rx.pool, &buffer->offset,
						    rq->rx.buffer_size, gfp);
		if (unlikely(!buffer->page))
			return false;
		seg[i].addr = cpu_to_be64(page_pool_get_dma_addr(buffer->page) + buffer->offset +
					  cx_eth_room_offset(i));
	}
	return true;
}

/* Returns false if memory ran short. */
bool cx_eth_rq_refill(struct cx_eth_queue *rq, gfp_t gfp)
{
	u32 first = rq->head, full = rq->tail + rq->entries - 1;

	while (rq->head != full && cx_eth_fill_entry(rq, rq->head, gfp))
		rq->head++;
	if (rq->head != first)
		cx_publish(&rq->db.rec[0], (u16)rq->head);
	return rq->head == full;
}

/* Takes the buffers that @length bytes have reached, or on failure none. */
static struct sk_buff *cx_eth_take_frame(struct cx_eth_queue *rq, u32 length)
{
	struct cx_eth_buffer *buffer = cx_eth_buffers_at(rq, rq->tail);
	struct device *device = &rq->port->dev->pdev->dev;
	void *head = page_address(buffer->page) + buffer->offset;
	struct sk_buff *skb = napi_build_skb(head, rq->rx.buffer_size);

	if (unlikely(!skb))
		return NULL;
	skb_mark_for_recycle(skb);
	skb_reserve(skb, HEADROOM);
	for (u32 i = 0, size; length; i++, buffer++, length -= size) {
		size = min(length, cx_eth_room(rq, i));
		dma_sync_single_range_for_cpu(device, page_pool_get_dma_addr(buffer->page),
					      buffer->offset + cx_eth_room_offset(i), size,
					      DMA_FROM_DEVICE);
		if (i)
			skb_add_rx_frag(skb, i - 1, buffer->page, buffer->offset, size,
					rq->rx.buffer_size);
		else
			__skb_put(skb, size);
		buffer->page = NULL;
	}
	return skb;
}

static void cx_eth_deliver(struct cx_eth_queue *rq, const struct cx_eth_done *done)
{
	struct sk_buff *skb = cx_eth_take_frame(rq, done->length);
	struct cx_eth_stats *stats = cx_eth_stats_of(rq);
	struct net_device *netdev = rq->port->netdev;

	if (unlikely(!skb)) {
		u64_stats_inc(&stats->dropped);
		return;
	}
	if (done->checksum_ok && netdev->features & NETIF_F_RXCSUM)
		skb->ip_summed = CHECKSUM_UNNECESSARY;
	if (done->hash_type && netdev->features & NETIF_F_RXHASH)
		skb_set_hash(skb, done->hash, done->hash_type);
	if (done->tagged && rq->set->config.strip_vlan)
		__vlan_hwaccel_put_tag(skb, htons(ETH_P_8021Q), done->tag);
	if (unlikely(READ_ONCE(rq->port->config.stamps[CX_ETH_RX])))
		cx_eth_stamp_received(rq->port, skb, done->cqe);
	skb_record_rx_queue(skb, rq->channel->index);
	skb->protocol = eth_type_trans(skb, netdev);

	u64_stats_inc(&stats->packets);
	u64_stats_add(&stats->bytes, done->length);
	napi_gro_receive(&rq->channel->napi, skb);
}

int cx_eth_rq_poll(struct cx_eth_queue *rq, int budget)
{
	u32 room = rq->rx.frags * rq->rx.buffer_size - HEADROOM - TAILROOM;
	struct cx_eth_done done;
	int n;

	for (n = 0; n < budget && rq->tail != rq->head && cx_eth_next_cqe(rq, &done); n++) {
		/* Whoever shares the port may have given it a larger MTU than ours. */
		if (unlikely(done.failed && done.syndrome != TOO_LONG))
			cx_eth_queue_failed(rq, done.syndrome);
		else if (unlikely(done.failed || done.bad_frame || done.length < ETH_HLEN ||
				  done.length > room))
			u64_stats_inc(&cx_eth_stats_of(rq)->errors);
		else
			cx_eth_deliver(rq, &done);
		rq->tail++;
		rq->cq.head++;
	}
	/* Before the refill, so that the CQ has room for every buffer. */
	if (n)
		cx_consume(&rq->cq.db.rec[0], rq->cq.head & CX_CQ_INDEX_MASK);
	return n;
}

static void cx_eth_rq_free(struct cx_eth_queue *rq)
{
	for (u32 i = 0; rq->rx.buffers && i < rq->entries * rq->rx.frags; i++)
		if (rq->rx.buffers[i].page)
			page_pool_put_full_page(rq->rx.pool, rq->rx.buffers[i].page, false);
	kvfree(rq->rx.buffers);
	page_pool_destroy(rq->rx.pool);
	cx_eth_queue_free(rq);
}

/* All of an entry but its addresses, which alone change. */
static void cx_eth_shape_entry(struct cx_eth_queue *rq, u32 index)
{
	struct cx_data_seg *seg = cx_eth_entry(rq, index);
	u32 i;

	for (i = 0; i < rq->rx.frags; i++) {
		seg[i].byte_count = cpu_to_be32(cx_eth_room(rq, i));
		seg[i].lkey = cpu_to_be32(rq->port->lkey);
	}
	if (i * sizeof(*seg) < BIT(rq->shift))
		seg[i].lkey = cpu_to_be32(rq->port->end_lkey);
}

static int cx_eth_rq_fill(struct cx_eth_queue *rq)
{
	u32 buffers = rq->entries * rq->rx.frags;
	struct page_pool_params params = {
		.flags = PP_FLAG_DMA_MAP | PP_FLAG_DMA_SYNC_DEV | PP_FLAG_PAGE_FRAG,
		.pool_size = min_t(u32, DIV_ROUND_UP(buffers * rq->rx.buffer_size, PAGE_SIZE),
				   SZ_16K),
		.nid = NUMA_NO_NODE,
		.dev = &rq->port->dev->pdev->dev,
		.dma_dir = DMA_FROM_DEVICE,
		.max_len = PAGE_SIZE,
	};
	struct page_pool *pool = page_pool_create(&params);

	if (IS_ERR(pool))
		return PTR_ERR(pool);
	rq->rx.pool = pool;
	rq->rx.buffers = kvcalloc(buffers, sizeof(*rq->rx.buffers), GFP_KERNEL);
	if (!rq->rx.buffers)
		return -ENOMEM;
	for (u32 index = 0; index < rq->entries; index++)
		cx_eth_shape_entry(rq, index);
	return cx_eth_rq_refill(rq, GFP_KERNEL) ? 0 : -ENOMEM;
}

struct cx_eth_queue *cx_eth_rq_open(struct cx_eth_queues *set, struct cx_eth_channel *channel)
{
	u32 bytes = cx_eth_entry_bytes(set->config.mtu), frags = DIV_ROUND_UP(bytes, SZ_4K);
	struct cx_eth_queue *rq;
	int err;

	rq = cx_eth_queue_alloc(set, channel, CX_ETH_RX,
				order_base_2(frags * sizeof(struct cx_data_seg)));
	if (!rq)
		return ERR_PTR(-ENOMEM);
	rq->rx.frags = frags;
	rq->rx.buffer_size = bytes / frags;

	err = cx_eth_rq_fill(rq);
	if (!err)
		err = cx_eth_queue_create(rq);
	if (!err)
		return rq;
	cx_eth_rq_free(rq);
	return ERR_PTR(err);
}

void cx_eth_rq_close(struct cx_eth_queue *rq)
{
	cx_eth_queue_destroy(rq);
	cx_eth_rq_free(rq);
}
