// SPDX-License-Identifier: GPL-2.0
/* What send and receive queues share: their memory, their CQ and their life on the card. */
#include "eth/netdev.h"

/* A queue that has failed flushes all that it holds, and must be made anew. */
void cx_eth_queue_failed(struct cx_eth_queue *queue, u8 syndrome)
{
	struct cx_eth_port *port = queue->port;

	u64_stats_inc(&cx_eth_stats_of(queue)->errors);
	if (test_bit(CX_ETH_RESTART, &port->tasks) || !READ_ONCE(port->running))
		return;
	cx_warn_limited(port->dev, "%s: its %s queue failed with syndrome %#x; restarting it\n",
			netdev_name(port->netdev), queue->sends ? "send" : "receive", syndrome);
	cx_eth_schedule(port, CX_ETH_RESTART);
}

static void cx_eth_cq_event(struct cx_object *obj, enum cx_object_event event)
{
	struct cx_eth_queue *queue = container_of(obj, struct cx_eth_queue, cq.obj);

	if (unlikely(event != CX_EV_COMPLETION)) {
		cx_eth_schedule(queue->port, CX_ETH_RESTART);
		return;
	}
	WRITE_ONCE(queue->cq.arm_sn, queue->cq.arm_sn + 1);
	napi_schedule(&queue->channel->napi);
}

static int cx_eth_memory_alloc(struct cx_dev *dev, struct cx_buf *buf, struct cx_db *db,
			       size_t size)
{
	int err = cx_buf_alloc(dev, buf, size);

	if (err)
		return err;
	err = cx_db_alloc(dev, db);
	if (err)
		cx_buf_free(dev, buf);
	return err;
}

static void cx_eth_memory_free(struct cx_dev *dev, struct cx_buf *buf, struct cx_db *db)
{
	cx_db_free(dev, db);
	cx_buf_free(dev, buf);
}

void cx_eth_cq_seek(struct cx_eth_queue *queue)
{
	struct cx_eth_cq *cq = &queue->cq;

	cq->next = cx_buf_at(&cq->buf, (cq->head & queue->mask) * cq->size) + cq->size -
		   queue->port->dev->caps.entry_pad;
}

static int cx_eth_cq_open(struct cx_eth_queue *queue)
{
	struct cx_eth_port *port = queue->port;
	struct cx_eth_cq *cq = &queue->cq;
	struct cx_dev *dev = port->dev;
	int err;

	cq->obj.event = cx_eth_cq_event;
	cq->size = dev->caps.cqe_size;
	cq->run_mask = min_t(u32, queue->entries, PAGE_SIZE / cq->size) - 1;
	err = cx_eth_memory_alloc(dev, &cq->buf, &cq->db, queue->entries * cq->size);
	if (err)
		return err;
	for (size_t page = 0; page < cq->buf.pages.count; page++)
		memset(cq->buf.page[page].cpu, port->family->cqe_fill, PAGE_SIZE);
	cx_eth_cq_seek(queue);

	cq->obj.eq = cx_comp_eq_get(dev, queue->channel->index, false);
	err = PTR_ERR_OR_ZERO(cq->obj.eq);
	if (err)
		goto free;
	err = port->family->cq_create(queue);
	if (err)
		goto put_eq;
	err = cx_object_publish(dev, CX_OBJECT_CQ, &cq->obj);
	if (!err)
		return 0;

	port->family->cq_destroy(queue);
put_eq:
	cx_comp_eq_put(cq->obj.eq);
free:
	cx_eth_memory_free(dev, &cq->buf, &cq->db);
	return err;
}

static void cx_eth_cq_close(struct cx_eth_queue *queue)
{
	struct cx_eth_port *port = queue->port;

	cx_object_unpublish(port->dev, CX_OBJECT_CQ, &queue->cq.obj);
	port->family->cq_destroy(queue);
	cx_comp_eq_put(queue->cq.obj.eq);
	cx_eth_memory_free(port->dev, &queue->cq.buf, &queue->cq.db);
}

/* A CQ must always have one entry free, so the ring must never be quite full. */
int cx_eth_queue_create(struct cx_eth_queue *queue)
{
	int err = cx_eth_cq_open(queue);

	if (err)
		return err;
	err = queue->port->family->wq_create(queue);
	if (err)
		cx_eth_cq_close(queue);
	else
		cx_eth_moderation_start(queue);
	return err;
}

/* Afterwards the card reaches neither the ring nor its buffers. */
void cx_eth_queue_destroy(struct cx_eth_queue *queue)
{
	cx_eth_moderation_stop(queue);
	queue->port->family->wq_destroy(queue);
	cx_eth_cq_close(queue);
}

struct cx_eth_queue *cx_eth_queue_alloc(struct cx_eth_queues *set, struct cx_eth_channel *channel,
					enum cx_eth_way way, u8 shift)
{
	struct cx_eth_port *port = netdev_priv(channel->napi.dev);
	struct cx_eth_queue *queue = kzalloc(port->family->queue_size, GFP_KERNEL);

	if (!queue)
		return NULL;
	queue->port = port;
	queue->set = set;
	queue->channel = channel;
	queue->device = &port->dev->pdev->dev;
	queue->sends = way == CX_ETH_TX;
	queue->entries = set->config.entries[way];
	queue->mask = queue->entries - 1;
	queue->shift = shift;
	queue->offset = queue->sends ? 0 : port->family->rx_offset;
	if (!cx_eth_memory_alloc(port->dev, &queue->buf, &queue->db,
				 queue->offset + (queue->entries << shift)))
		return queue;
	kfree(queue);
	return NULL;
}

void cx_eth_queue_free(struct cx_eth_queue *queue)
{
	cx_eth_memory_free(queue->port->dev, &queue->buf, &queue->db);
	kfree(queue);
}
