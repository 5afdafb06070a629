// SPDX-License-Identifier: GPL-2.0
/*
 * Receiving: a receive queue, its buffers, and the frames that land in them. An
 * entry's first buffer becomes the head of an skb, and a frame of the usual size
 * takes half a page. No buffer is above 4 KiB, so jumbo frames need no large pages.
 */
#include "eth/datapath.h"

#define TOO_LONG	0x01		/* the syndrome, in both families */

static u32 cx_eth_entry_bytes(u32 mtu)
{
	u32 bytes = CX_ETH_HEADROOM + mtu + CX_ETH_OVERHEAD + CX_ETH_TAILROOM;

	return bytes <= SZ_2K ? SZ_2K : ALIGN(bytes, SZ_4K);
}

bool cx_eth_same_buffers(u32 mtu, u32 other)
{
	return cx_eth_entry_bytes(mtu) == cx_eth_entry_bytes(other);
}

/* Where the card writes in an entry's buffer @i, and how much. */
static u32 cx_eth_room_offset(u32 i)
{
	return i ? 0 : CX_ETH_HEADROOM;
}

static u32 cx_eth_room(const struct cx_eth_queue *rq, u32 i)
{
	return rq->rx.buffer_size - (i ? 0 : CX_ETH_HEADROOM + CX_ETH_TAILROOM);
}

static __always_inline bool cx_eth_fill_buffer(struct cx_eth_queue *rq, struct cx_eth_buffer *buffer,
					       struct cx_data_seg *seg, u32 i, gfp_t gfp)
{
	struct page *page;

	if (buffer->page)
		return true;
	page = page_pool_alloc_frag(rq->rx.pool, &buffer->offset, rq->rx.buffer_size, gfp);
	if (unlikely(!page))
		return false;
	buffer->page = page;
	seg->addr = cpu_to_be64(page_pool_get_dma_addr(page) + buffer->offset + cx_eth_room_offset(i));
	return true;
}

/* An entry keeps the buffers that its last frame did not reach. */
static bool cx_eth_fill_entry(struct cx_eth_queue *rq, u32 index, gfp_t gfp)
{
	struct cx_eth_buffer *buffers = cx_eth_buffers_at(rq, index);
	struct cx_data_seg *segs = cx_eth_entry(rq, index);
	bool filled = cx_eth_fill_buffer(rq, buffers, segs, 0, gfp);

	for (u32 i = 1; filled && unlikely(i < rq->rx.frags); i++)
		filled = cx_eth_fill_buffer(rq, &buffers[i], &segs[i], i, gfp);
	return filled;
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

/* Adds the @length bytes that lie beyond the oldest entry's first buffer. */
void cx_eth_take_rest(struct cx_eth_queue *rq, struct sk_buff *skb, u32 length)
{
	struct cx_eth_buffer *buffer = cx_eth_buffers_at(rq, rq->tail) + 1;

	for (u32 i = 0, size; length; i++, buffer++, length -= size) {
		size = min(length, rq->rx.buffer_size);
		dma_sync_single_range_for_cpu(rq->device, page_pool_get_dma_addr(buffer->page),
					      buffer->offset, size, DMA_FROM_DEVICE);
		skb_add_rx_frag(skb, i, buffer->page, buffer->offset, size, rq->rx.buffer_size);
		buffer->page = NULL;
	}
}

/* Whoever shares the port may have given it a larger MTU than ours. */
void cx_eth_rq_failed(struct cx_eth_queue *rq, u8 syndrome)
{
	if (syndrome == TOO_LONG)
		u64_stats_inc(&cx_eth_stats_of(rq)->errors);
	else
		cx_eth_queue_failed(rq, syndrome);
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
		.dev = rq->device,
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
	rq->rx.first_room = cx_eth_room(rq, 0);
	rq->rx.room = bytes - CX_ETH_HEADROOM - CX_ETH_TAILROOM;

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
