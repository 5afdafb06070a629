// SPDX-License-Identifier: GPL-2.0
/* A port's two rings and their CQs: sending, receiving, and one NAPI for both. */
#include <linux/if_vlan.h>

#include "eth/netdev.h"

#define TX_BLOCKS	2048
#define TX_FRAMES	128
#define RX_ENTRIES	256
#define RX_COPY		256		/* bytes of a frame too small to take a page */
#define TOO_LONG	0x01		/* the syndrome, in both families */
#define ARM_SN_SHIFT	28

/* A frame that the card has yet to send. Frames complete in order. */
struct cx_eth_sent {
	struct cx_eth_frame frame;
	u32 blocks;
	bool head_mapped;		/* the first segment is of skb->data */
};

/* With no more frames than this out, the ring always has room for their blocks. */
static_assert(TX_FRAMES * CX_ETH_MAX_BLOCKS <= TX_BLOCKS / 2);

/* Each counter has one writer, and a 64-bit store is whole. */
static void count(u64 *counter, u64 amount)
{
	WRITE_ONCE(*counter, *counter + amount);
}

static struct netdev_queue *txq(const struct cx_eth_port *port)
{
	return netdev_get_tx_queue(port->netdev, 0);
}

static struct cx_eth_sent *sent_at(const struct cx_eth_port *port, u32 frame)
{
	return &port->sent[frame % TX_FRAMES];
}

static bool tx_full(const struct cx_eth_port *port)
{
	/* Pairs with reap_sent(), which is then done with those frames. */
	return READ_ONCE(port->frames_posted) - smp_load_acquire(&port->frames_done) ==
	       TX_FRAMES;
}

static void unmap_frame(struct cx_eth_port *port, const struct cx_eth_sent *sent)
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

static bool add_seg(struct cx_eth_port *port, struct cx_eth_frame *frame,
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

static bool map_frame(struct cx_eth_port *port, struct cx_eth_sent *sent)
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
		mapped = add_seg(port, frame, dma_map_single(device, skb->data + frame->inlined,
							     size, DMA_TO_DEVICE), size);

	for (i = 0; mapped && i < skb_shinfo(skb)->nr_frags; i++) {
		const skb_frag_t *frag = &skb_shinfo(skb)->frags[i];

		/* To the card, a length of zero means 2 GiB. */
		size = skb_frag_size(frag);
		if (size)
			mapped = add_seg(port, frame, skb_frag_dma_map(device, frag, 0, size,
								       DMA_TO_DEVICE), size);
	}
	if (!mapped)
		unmap_frame(port, sent);
	return mapped;
}

static bool prepare_frame(struct cx_eth_port *port, struct cx_eth_sent *sent,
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
	return map_frame(port, sent);
}

static void stop_if_full(struct cx_eth_port *port)
{
	if (likely(!tx_full(port)))
		return;

	netif_tx_stop_queue(txq(port));
	/* Either reap_sent() sees the queue stopped, or this sees its progress. */
	smp_mb__after_atomic();
	if (!tx_full(port))
		netif_tx_start_queue(txq(port));
}

netdev_tx_t cx_eth_xmit(struct sk_buff *skb, struct net_device *netdev)
{
	struct cx_eth_port *port = netdev_priv(netdev);
	struct cx_eth_sent *sent = sent_at(port, port->frames_posted);
	struct cx_eth_ring *tx = &port->tx;
	bool ring;

	if (unlikely(tx_full(port)))
		return NETDEV_TX_BUSY;

	if (unlikely(!prepare_frame(port, sent, skb))) {
		dev_kfree_skb_any(skb);
		count(&tx->dropped, 1);
		/* The frames before it may have left the doorbell to this one. */
		if (port->unrung)
			port->family->tx_ring(port, port->last_wqe);
		port->unrung = false;
		return NETDEV_TX_OK;
	}

	/* The card may send it as soon as it is written, but no one reaps it yet. */
	skb_tx_timestamp(skb);
	port->last_wqe = tx->head;
	sent->blocks = port->family->tx_write(port, &sent->frame);
	tx->head += sent->blocks;

	ring = __netdev_tx_sent_queue(txq(port), skb->len, netdev_xmit_more());
	/* Pairs with reap_sent(), which may free the frame from here on. */
	smp_store_release(&port->frames_posted, port->frames_posted + 1);
	stop_if_full(port);

	port->unrung = !ring && !netif_tx_queue_stopped(txq(port));
	if (!port->unrung)
		port->family->tx_ring(port, port->last_wqe);
	return NETDEV_TX_OK;
}

/* Reads the entry at the CQ's head, if the card has written it. */
static bool next_cqe(struct cx_eth_port *port, struct cx_eth_cq *cq, struct cx_eth_done *done)
{
	u32 size = port->dev->caps.cqe_size;
	const u8 *cqe = cx_buf_at(&cq->buf, (cq->head & (cq->entries - 1)) * size);

	if (!cx_entry_ready(&cqe[size - 1], port->family->cqe_owner_mask, cq->head,
			    cq->entries))
		return false;

	*done = (struct cx_eth_done){};
	port->family->cqe_read(port, cqe, done);
	return true;
}

/* A queue that has failed flushes all that it holds, and must be made anew. */
static void queue_failed(struct cx_eth_port *port, struct cx_eth_ring *ring, u8 syndrome)
{
	count(&ring->errors, 1);
	if (test_bit(CX_ETH_RESTART, &port->chores) || !READ_ONCE(port->running))
		return;
	cx_warn_limited(port->dev, "%s: its %s queue failed with syndrome %#x; restarting it\n",
			netdev_name(port->netdev), ring == &port->tx ? "send" : "receive",
			syndrome);
	cx_eth_schedule(port, CX_ETH_RESTART);
}

/* Returns the frame's length. */
static u32 release_sent(struct cx_eth_port *port, u32 frame, int budget)
{
	struct cx_eth_sent *sent = sent_at(port, frame);
	u32 length = sent->frame.skb->len;

	unmap_frame(port, sent);
	napi_consume_skb(sent->frame.skb, budget);
	if (port->family->tx_done)
		port->family->tx_done(port, port->tx.tail, sent->blocks);
	port->tx.tail += sent->blocks;
	return length;
}

static void reap_sent(struct cx_eth_port *port, int budget)
{
	/* Pairs with cx_eth_xmit(). A CQE that is ahead of it stays for later. */
	u32 posted = smp_load_acquire(&port->frames_posted);
	u32 frame = port->frames_done, bytes = 0;
	struct cx_eth_ring *tx = &port->tx;
	struct cx_eth_done done;

	for (; frame != posted && next_cqe(port, &tx->cq, &done); frame++, tx->cq.head++) {
		u32 length = release_sent(port, frame, budget);

		bytes += length;
		if (unlikely(done.failed)) {
			queue_failed(port, tx, done.syndrome);
		} else {
			count(&tx->packets, 1);
			count(&tx->bytes, length);
		}
	}
	if (frame == port->frames_done)
		return;

	cx_consume(&tx->cq.db.rec[0], tx->cq.head & CX_CQ_INDEX_MASK);
	netdev_tx_completed_queue(txq(port), frame - port->frames_done, bytes);
	/* Pairs with tx_full(). */
	smp_store_release(&port->frames_done, frame);
	/* Pairs with stop_if_full(). */
	smp_mb();
	if (netif_tx_queue_stopped(txq(port)) && READ_ONCE(port->running) && !tx_full(port))
		netif_tx_wake_queue(txq(port));
}

static struct page **rx_pages_at(const struct cx_eth_port *port, u32 index)
{
	return &port->rx_pages[index % RX_ENTRIES * port->rx_frags];
}

/* An entry keeps the pages that its last frame did not reach. */
static bool fill_entry(struct cx_eth_port *port, u32 index)
{
	struct cx_data_seg *seg = cx_eth_entry(&port->rx, index);
	struct page **pages = rx_pages_at(port, index);
	u32 i;

	for (i = 0; i < port->rx_frags; i++) {
		pages[i] = pages[i] ?: page_pool_dev_alloc_pages(port->pool);
		if (!pages[i])
			return false;
		seg[i] = (struct cx_data_seg){
			.byte_count = cpu_to_be32(PAGE_SIZE),
			.lkey = cpu_to_be32(port->lkey),
			.addr = cpu_to_be64(page_pool_get_dma_addr(pages[i])),
		};
	}
	if (i * sizeof(*seg) < BIT(port->rx.shift))
		seg[i] = (struct cx_data_seg){ .lkey = cpu_to_be32(port->end_lkey) };
	return true;
}

/* Returns false if memory ran short. */
static bool refill(struct cx_eth_port *port)
{
	struct cx_eth_ring *rx = &port->rx;
	u32 first = rx->head;

	while (rx->head - rx->tail < rx->entries && fill_entry(port, rx->head))
		rx->head++;
	if (rx->head != first)
		cx_publish(&rx->db.rec[0], (u16)rx->head);
	return rx->head - rx->tail == rx->entries;
}

/* A socket is charged for the whole page, so a small frame leaves it in the ring. */
static struct sk_buff *copy_frame(struct cx_eth_port *port, struct page *page, u32 length)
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

static struct sk_buff *take_frame(struct cx_eth_port *port, struct page **pages, u32 length)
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

static void deliver(struct cx_eth_port *port, struct page **pages,
		    const struct cx_eth_done *done)
{
	bool small = done->length <= RX_COPY;
	struct sk_buff *skb = small ? copy_frame(port, pages[0], done->length) :
				      take_frame(port, pages, done->length);

	if (unlikely(!skb)) {
		count(&port->rx.dropped, 1);
		return;
	}
	skb->ip_summed = done->checksum_ok && port->netdev->features & NETIF_F_RXCSUM ?
			 CHECKSUM_UNNECESSARY : CHECKSUM_NONE;
	count(&port->rx.packets, 1);
	count(&port->rx.bytes, done->length);
	if (small)
		napi_gro_receive(&port->napi, skb);
	else
		napi_gro_frags(&port->napi);
}

static int reap_received(struct cx_eth_port *port, int budget)
{
	struct cx_eth_ring *rx = &port->rx;
	struct cx_eth_done done;
	int n;

	for (n = 0; n < budget && rx->tail != rx->head && next_cqe(port, &rx->cq, &done); n++) {
		/* Whoever shares the port may have given it a larger MTU than ours. */
		if (unlikely(done.failed && done.syndrome != TOO_LONG))
			queue_failed(port, rx, done.syndrome);
		else if (unlikely(done.failed || done.bad_frame || done.length < ETH_HLEN ||
				  done.length > port->rx_frags * PAGE_SIZE))
			count(&rx->errors, 1);
		else
			deliver(port, rx_pages_at(port, rx->tail), &done);
		rx->tail++;
		rx->cq.head++;
	}
	/* Before the refill, so that the CQ has room for every buffer. */
	if (n)
		cx_consume(&rx->cq.db.rec[0], rx->cq.head & CX_CQ_INDEX_MASK);
	return n;
}

static void arm(struct cx_eth_port *port, struct cx_eth_cq *cq)
{
	port->family->cq_arm(port, cq, (READ_ONCE(cq->arm_sn) & 3) << ARM_SN_SHIFT,
			     cq->head & CX_CQ_INDEX_MASK);
}

int cx_eth_poll(struct napi_struct *napi, int budget)
{
	struct cx_eth_port *port = container_of(napi, struct cx_eth_port, napi);
	int received;

	reap_sent(port, budget);
	if (!budget)
		return 0;

	received = reap_received(port, budget);
	/* With no buffers there would be no interrupt to try again on. */
	if (!refill(port) || received == budget)
		return budget;

	/* The card raises an event at once for entries beyond the index. */
	if (napi_complete_done(napi, received)) {
		arm(port, &port->tx.cq);
		arm(port, &port->rx.cq);
	}
	return received;
}

static void cq_event(struct cx_object *obj, enum cx_object_event event)
{
	struct cx_eth_cq *cq = container_of(obj, struct cx_eth_cq, obj);

	if (unlikely(event != CX_EV_COMPLETION)) {
		cx_eth_schedule(cq->port, CX_ETH_RESTART);
		return;
	}
	WRITE_ONCE(cq->arm_sn, cq->arm_sn + 1);
	napi_schedule(&cq->port->napi);
}

static int memory_alloc(struct cx_dev *dev, struct cx_buf *buf, struct cx_db *db, size_t size)
{
	int err = cx_buf_alloc(dev, buf, size);

	if (err)
		return err;
	err = cx_db_alloc(dev, db);
	if (err)
		cx_buf_free(dev, buf);
	return err;
}

static void memory_free(struct cx_dev *dev, struct cx_buf *buf, struct cx_db *db)
{
	cx_db_free(dev, db);
	cx_buf_free(dev, buf);
}

static int cq_open(struct cx_eth_port *port, struct cx_eth_cq *cq, u32 requests)
{
	struct cx_dev *dev = port->dev;
	size_t page;
	int err;

	/* A CQ must always have one entry free. */
	*cq = (struct cx_eth_cq){ .port = port, .entries = 2 * requests, .obj.event = cq_event };
	err = memory_alloc(dev, &cq->buf, &cq->db, cq->entries * dev->caps.cqe_size);
	if (err)
		return err;
	for (page = 0; page < cq->buf.pages.count; page++)
		memset(cq->buf.page[page].cpu, port->family->cqe_fill, PAGE_SIZE);

	cq->eq = cx_comp_eq_get(dev, (port->hw->number - 1) % dev->comp_vectors, false);
	err = PTR_ERR_OR_ZERO(cq->eq);
	if (err)
		goto free;
	err = port->family->cq_create(port, cq);
	if (err)
		goto put_eq;
	err = cx_object_publish(dev, CX_OBJECT_CQ, &cq->obj);
	if (!err)
		return 0;

	port->family->cq_destroy(port, cq);
put_eq:
	cx_comp_eq_put(cq->eq);
free:
	memory_free(dev, &cq->buf, &cq->db);
	return err;
}

/* The ring's geometry is set. @requests is the most that it holds at once. */
static int ring_open(struct cx_eth_port *port, struct cx_eth_ring *ring, u32 requests)
{
	int err;

	ring->head = 0;
	ring->tail = 0;
	err = memory_alloc(port->dev, &ring->buf, &ring->db,
			   ring->offset + (ring->entries << ring->shift));
	if (err)
		return err;
	err = cq_open(port, &ring->cq, requests);
	if (err)
		memory_free(port->dev, &ring->buf, &ring->db);
	return err;
}

static void ring_close(struct cx_eth_port *port, struct cx_eth_ring *ring)
{
	cx_object_unpublish(port->dev, CX_OBJECT_CQ, &ring->cq.obj);
	port->family->cq_destroy(port, &ring->cq);
	cx_comp_eq_put(ring->cq.eq);
	memory_free(port->dev, &ring->cq.buf, &ring->cq.db);
	memory_free(port->dev, &ring->buf, &ring->db);
}

static int tx_open(struct cx_eth_port *port)
{
	int err;

	port->tx.entries = TX_BLOCKS;
	port->tx.shift = ilog2(CX_ETH_BLOCK);
	port->frames_posted = 0;
	port->frames_done = 0;
	port->unrung = false;
	port->sent = kvcalloc(TX_FRAMES, sizeof(*port->sent), GFP_KERNEL);
	if (!port->sent)
		return -ENOMEM;

	err = ring_open(port, &port->tx, TX_FRAMES);
	if (err)
		kvfree(port->sent);
	return err;
}

static void tx_close(struct cx_eth_port *port)
{
	for (; port->frames_done != port->frames_posted; port->frames_done++) {
		release_sent(port, port->frames_done, 0);
		count(&port->tx.dropped, 1);
	}
	netdev_tx_reset_queue(txq(port));
	ring_close(port, &port->tx);
	kvfree(port->sent);
}

static void rx_free_pages(struct cx_eth_port *port)
{
	u32 i;

	for (i = 0; port->rx_pages && i < RX_ENTRIES * port->rx_frags; i++)
		if (port->rx_pages[i])
			page_pool_put_full_page(port->pool, port->rx_pages[i], false);
	kvfree(port->rx_pages);
	page_pool_destroy(port->pool);
}

static void rx_close(struct cx_eth_port *port)
{
	ring_close(port, &port->rx);
	rx_free_pages(port);
}

/* A frame lands in whole single pages, so a jumbo MTU needs no large ones. */
static int rx_open(struct cx_eth_port *port, u32 mtu)
{
	u32 frags = DIV_ROUND_UP(mtu + CX_ETH_OVERHEAD, PAGE_SIZE);
	struct page_pool_params params = {
		.flags = PP_FLAG_DMA_MAP | PP_FLAG_DMA_SYNC_DEV,
		.pool_size = RX_ENTRIES * frags,
		.nid = NUMA_NO_NODE,
		.dev = &port->dev->pdev->dev,
		.dma_dir = DMA_FROM_DEVICE,
		.max_len = PAGE_SIZE,
	};
	int err;

	port->rx_frags = frags;
	port->rx.entries = RX_ENTRIES;
	port->rx.offset = port->family->rx_offset;
	port->rx.shift = order_base_2(frags * sizeof(struct cx_data_seg));
	port->pool = page_pool_create(&params);
	if (IS_ERR(port->pool))
		return PTR_ERR(port->pool);

	port->rx_pages = kvcalloc(RX_ENTRIES * frags, sizeof(*port->rx_pages), GFP_KERNEL);
	err = port->rx_pages ? ring_open(port, &port->rx, RX_ENTRIES) : -ENOMEM;
	if (err) {
		rx_free_pages(port);
		return err;
	}
	if (refill(port))
		return 0;
	rx_close(port);
	return -ENOMEM;
}

int cx_eth_queues_open(struct cx_eth_port *port, u32 mtu)
{
	int err;

	lockdep_assert_held(&port->lock);
	clear_bit(CX_ETH_RESTART, &port->chores);
	err = port->family->set_mtu(port, mtu) ?: tx_open(port);
	if (err)
		return err;
	err = rx_open(port, mtu);
	if (err)
		goto close_tx;
	err = port->family->open(port);
	if (err)
		goto close_rx;

	WRITE_ONCE(port->running, true);
	napi_enable(&port->napi);
	/* Its first poll arms both CQs. */
	local_bh_disable();
	napi_schedule(&port->napi);
	local_bh_enable();
	netif_tx_wake_queue(txq(port));
	return 0;

close_rx:
	rx_close(port);
close_tx:
	tx_close(port);
	return err;
}

void cx_eth_queues_close(struct cx_eth_port *port)
{
	lockdep_assert_held(&port->lock);
	if (!port->running)
		return;

	/* In this order, so that a last poll cannot wake the queue again. */
	WRITE_ONCE(port->running, false);
	napi_disable(&port->napi);
	/* To the watchdog, an idle queue that stops would look long stuck. */
	netif_trans_update(port->netdev);
	netif_tx_disable(port->netdev);

	port->family->close(port);
	rx_close(port);
	tx_close(port);
}
