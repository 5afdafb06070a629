// SPDX-License-Identifier: GPL-2.0
/* Receiving: a receive queue, its pages, and the frames that land in them. */
#include "eth/netdev.h"

#define RX_ENTRIES	256
#define RX_COPY		256		/* bytes of a frame too small to take a page */
#define TOO_LONG	0x01		/* the syndrome, in both families */

static struct page **cx_eth_pages_at(const struct cx_eth_queue *rq, u32 index)
{
	return &rq->rx.pages[index % RX_ENTRIES * rq->rx.frags];
}

/* An entry keeps the pages that its last frame did not reach. */
static bool cx_eth_fill_entry(struct cx_eth_queue *rq, u32 index, gfp_t gfp)
{
	struct cx_data_seg *seg = cx_eth_entry(rq, index);
	struct page **pages = cx_eth_pages_at(rq, index);
	u32 i;

	for (i = 0; i < rq->rx.frags; i++) {
		if (!pages[i])
			pages[i] = page_pool_alloc_pages(rq->rx.pool, gfp);
		if (!pages[i])
			return false;
		seg[i] = (struct cx_data_seg){
			.byte_count = cpu_to_be32(PAGE_SIZE),
			.lkey = cpu_to_be32(rq->port->lkey),
			.addr = cpu_to_be64(page_pool_get_dma_addr(pages[i])),
		};
	}
	if (i * sizeof(*seg) < BIT(rq->shift))
		seg[i] = (struct cx_data_seg){ .lkey = cpu_to_be32(rq->port->end_lkey) };
	return true;
}

/* Returns false if memory ran short. */
bool cx_eth_rq_refill(struct cx_eth_queue *rq, gfp_t gfp)
{
	u32 first = rq->head;

	while (rq->head - rq->tail < rq->entries && cx_eth_fill_entry(rq, rq->head, gfp))
		rq->head++;
	if (rq->head != first)
		cx_publish(&rq->db.rec[0], (u16)rq->head);
	return rq->head - rq->tail == rq->entries;
}

/* A socket is charged for the whole page, so a small frame leaves it in the ring. */
static struct sk_buff *cx_eth_copy_frame(struct cx_eth_port *port, struct page *page, u32 length)
{
	struct sk_buff *skb = napi_alloc_skb(&port->napi, length);
	struct device *device = &port->dev->pdev->dev;
	dma_addr_t dma = page_pool_get_dma_addr(page);

	if (unlikely(!skb))
		return NULL;
	dma_sync_single_for_cpu(device, dma, length, DMA_FROM_DEVICE);
	skb_put_data(skb, page_address(page), length);
	dma_sync_single_for_device(device, dma, length, DMA_FROM_DEVICE);
	skb->protocol = eth_type_trans(skb, port->netdev);
	return skb;
}

static struct sk_buff *cx_eth_take_frame(struct cx_eth_port *port, struct page **pages, u32 length)
{
	struct sk_buff *skb = napi_get_frags(&port->napi);
	u32 size;
	int i;

	if (unlikely(!skb))
		return NULL;
	for (i = 0; length; i++, length -= size) {
		size = min_t(u32, length, PAGE_SIZE);
		dma_sync_single_for_cpu(&port->dev->pdev->dev, page_pool_get_dma_addr(pages[i]),
					size, DMA_FROM_DEVICE);
		skb_add_rx_frag(skb, i, pages[i], 0, size, PAGE_SIZE);
		pages[i] = NULL;
	}
	skb_mark_for_recycle(skb);
	return skb;
}

static void cx_eth_deliver(struct cx_eth_port *port, struct page **pages,
			   const struct cx_eth_done *done)
{
	bool small = done->length <= RX_COPY;
	struct sk_buff *skb = small ? cx_eth_copy_frame(port, pages[0], done->length) :
				      cx_eth_take_frame(port, pages, done->length);

	if (unlikely(!skb)) {
		cx_eth_count(&port->rx_stats.dropped, 1);
		return;
	}
	skb->ip_summed = done->checksum_ok && port->netdev->features & NETIF_F_RXCSUM ?
			 CHECKSUM_UNNECESSARY : CHECKSUM_NONE;
	cx_eth_count(&port->rx_stats.packets, 1);
	cx_eth_count(&port->rx_stats.bytes, done->length);
	if (small)
		napi_gro_receive(&port->napi, skb);
	else
		napi_gro_frags(&port->napi);
}

int cx_eth_rq_poll(struct cx_eth_queue *rq, int budget)
{
	struct cx_eth_done done;
	int n;

	for (n = 0; n < budget && rq->tail != rq->head && cx_eth_next_cqe(rq, &done); n++) {
		/* Whoever shares the port may have given it a larger MTU than ours. */
		if (unlikely(done.failed && done.syndrome != TOO_LONG))
			cx_eth_queue_failed(rq, done.syndrome);
		else if (unlikely(done.failed || done.bad_frame || done.length < ETH_HLEN ||
				  done.length > rq->rx.frags * PAGE_SIZE))
			cx_eth_count(&rq->port->rx_stats.errors, 1);
		else
			cx_eth_deliver(rq->port, cx_eth_pages_at(rq, rq->tail), &done);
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
	for (u32 i = 0; rq->rx.pages && i < RX_ENTRIES * rq->rx.frags; i++)
		if (rq->rx.pages[i])
			page_pool_put_full_page(rq->rx.pool, rq->rx.pages[i], false);
	kvfree(rq->rx.pages);
	page_pool_destroy(rq->rx.pool);
	cx_eth_queue_free(rq);
}

static int cx_eth_rq_fill(struct cx_eth_queue *rq)
{
	struct page_pool_params params = {
		.flags = PP_FLAG_DMA_MAP | PP_FLAG_DMA_SYNC_DEV,
		.pool_size = RX_ENTRIES * rq->rx.frags,
		.nid = NUMA_NO_NODE,
		.dev = &rq->port->dev->pdev->dev,
		.dma_dir = DMA_FROM_DEVICE,
		.max_len = PAGE_SIZE,
	};
	struct page_pool *pool = page_pool_create(&params);

	if (IS_ERR(pool))
		return PTR_ERR(pool);
	rq->rx.pool = pool;
	rq->rx.pages = kvcalloc(params.pool_size, sizeof(*rq->rx.pages), GFP_KERNEL);
	return rq->rx.pages && cx_eth_rq_refill(rq, GFP_KERNEL) ? 0 : -ENOMEM;
}

struct cx_eth_queue *cx_eth_rq_open(struct cx_eth_port *port, u32 mtu)
{
	u32 frags = cx_eth_rx_frags(mtu);
	struct cx_eth_queue *rq;
	int err;

	rq = cx_eth_queue_alloc(port, RX_ENTRIES, order_base_2(frags * sizeof(struct cx_data_seg)),
				port->family->rx_offset);
	if (!rq)
		return ERR_PTR(-ENOMEM);
	rq->rx.frags = frags;

	err = cx_eth_rq_fill(rq);
	if (!err)
		err = cx_eth_queue_create(rq, RX_ENTRIES);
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
