// SPDX-License-Identifier: GPL-2.0
/* Interrupt moderation: fixed, or tuned to each queue's traffic by the DIM library. */
#include <linux/rtnetlink.h>

#include "eth/netdev.h"

static const struct cx_eth_moderation *cx_eth_moderation_of(const struct cx_eth_queue *queue)
{
	return &queue->port->moderation[queue->sends];
}

static int cx_eth_moderate(struct cx_eth_queue *queue)
{
	const struct cx_eth_moderation *set = cx_eth_moderation_of(queue);
	struct dim_cq_moder to = { .usec = set->usecs, .pkts = set->frames };
	struct dim *dim = &queue->dim;

	if (!cx_has(queue->port->dev, CX_F_CQ_MODERATION))
		return 0;
	if (READ_ONCE(set->adaptive))
		to = queue->sends ? net_dim_get_tx_moderation(dim->mode, dim->profile_ix) :
				    net_dim_get_rx_moderation(dim->mode, dim->profile_ix);
	return queue->port->family->cq_moderate(queue, to.pkts, to.usec);
}

static void cx_eth_moderation_work(struct work_struct *work)
{
	struct cx_eth_queue *queue = container_of(work, struct cx_eth_queue, dim.work);

	cx_eth_moderate(queue);
	queue->dim.state = DIM_START_MEASURE;
}

/* From NAPI, once for each event. */
void cx_eth_moderation_sample(struct cx_eth_queue *queue)
{
	const struct cx_eth_stats *stats = cx_eth_stats_of(queue);
	struct dim_sample sample = {};

	if (!READ_ONCE(cx_eth_moderation_of(queue)->adaptive))
		return;
	dim_update_sample(READ_ONCE(queue->cq.arm_sn), u64_stats_read(&stats->packets),
			  u64_stats_read(&stats->bytes), &sample);
	cx_net_dim(&queue->dim, &sample);
}

/* DIM's first profile is as good as none. A queue works whether or not firmware agrees. */
void cx_eth_moderation_start(struct cx_eth_queue *queue)
{
	INIT_WORK(&queue->dim.work, cx_eth_moderation_work);
	queue->dim.mode = DIM_CQ_PERIOD_MODE_START_FROM_EQE;
	if (!cx_eth_moderation_of(queue)->adaptive)
		cx_eth_moderate(queue);
}

/* No poll may take a sample from here on. */
void cx_eth_moderation_stop(struct cx_eth_queue *queue)
{
	cancel_work_sync(&queue->dim.work);
	queue->dim.state = DIM_START_MEASURE;
}

static int cx_eth_apply_moderation(struct cx_eth_port *port,
				   const struct cx_eth_moderation to[CX_ETH_WAYS])
{
	u32 channels = port->running ? port->queues->config.channels : 0;
	int err = 0;

	/* DIM rests meanwhile. */
	for (int way = 0; way < CX_ETH_WAYS; way++)
		WRITE_ONCE(port->moderation[way].adaptive, false);
	synchronize_net();

	for (int way = 0; way < CX_ETH_WAYS; way++) {
		for (u32 i = 0; i < channels; i++)
			cx_eth_moderation_stop(port->queues->queue[i][way]);
		port->moderation[way].usecs = to[way].usecs;
		port->moderation[way].frames = to[way].frames;
		WRITE_ONCE(port->moderation[way].adaptive, to[way].adaptive);
		for (u32 i = 0; i < channels && !err; i++)
			err = cx_eth_moderate(port->queues->queue[i][way]);
	}
	return err;
}

int cx_eth_set_moderation(struct cx_eth_port *port,
			  const struct cx_eth_moderation to[CX_ETH_WAYS])
{
	struct cx_eth_moderation old[CX_ETH_WAYS];
	int err;

	ASSERT_RTNL();
	guard(mutex)(&port->lock);
	memcpy(old, port->moderation, sizeof(old));
	err = cx_eth_apply_moderation(port, to);
	if (err)
		cx_eth_apply_moderation(port, old);
	return err;
}
