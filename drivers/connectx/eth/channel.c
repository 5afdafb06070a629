// SPDX-License-Identifier: GPL-2.0
/* A port's channels, and the set of queues that they poll. */
#include "eth/netdev.h"

#define ARM_SN_SHIFT	28
#define DRAIN_MS	200

static void cx_eth_arm(struct cx_eth_queue *queue)
{
	struct cx_eth_port *port = queue->port;
	struct cx_eth_cq *cq = &queue->cq;

	cx_eth_moderation_sample(queue);
	port->family->cq_arm(port, cq, (READ_ONCE(cq->arm_sn) & 3) << ARM_SN_SHIFT,
			     cq->head & CX_CQ_INDEX_MASK);
}

static int cx_eth_poll(struct napi_struct *napi, int budget)
{
	struct cx_eth_channel *channel = container_of(napi, struct cx_eth_channel, napi);
	struct cx_eth_queue *sq = channel->queue[CX_ETH_TX], *rq = channel->queue[CX_ETH_RX];
	const struct cx_eth_family *family = sq->port->family;
	int received;

	family->sq_poll(sq, budget);
	if (!budget)
		return 0;

	received = family->rq_poll(rq, budget);
	/* With no buffers there would be no interrupt to try again on. */
	if (!cx_eth_rq_refill(rq, GFP_ATOMIC | __GFP_NOWARN) || received == budget)
		return budget;

	/* The card raises an event at once for entries beyond the index. */
	if (napi_complete_done(napi, received)) {
		cx_eth_arm(sq);
		cx_eth_arm(rq);
	}
	return received;
}

/* Puts port->queues to work. The first poll arms the CQs. */
void cx_eth_channels_start(struct cx_eth_port *port)
{
	struct cx_eth_queues *set = port->queues;
	struct cx_eth_channel *channel;

	lockdep_assert_held(&port->lock);
	WRITE_ONCE(set->sending, true);
	cx_eth_for_each_channel(port, set, channel) {
		struct cx_eth_queue *sq = set->queue[channel->index][CX_ETH_TX];

		/* An earlier queue may have taken frames with it. */
		if (sq->head == sq->tail)
			netdev_tx_reset_queue(sq->tx.txq);
		memcpy(channel->queue, set->queue[channel->index], sizeof(channel->queue));
		napi_enable(&channel->napi);
		local_bh_disable();
		napi_schedule(&channel->napi);
		local_bh_enable();
	}
	netif_tx_wake_all_queues(port->netdev);
}

static bool cx_eth_all_sent(const struct cx_eth_queues *set)
{
	for (u32 i = 0; i < set->config.channels; i++)
		if (READ_ONCE(set->queue[i][CX_ETH_TX]->tail) != set->queue[i][CX_ETH_TX]->head)
			return false;
	return true;
}

/* With @drain, frames that the card already has get a moment to leave. */
void cx_eth_channels_stop(struct cx_eth_port *port, bool drain)
{
	struct cx_eth_queues *set = port->queues;
	struct net_device *netdev = port->netdev;
	struct cx_eth_channel *channel;

	lockdep_assert_held(&port->lock);
	/* In this order, so that a last poll cannot wake a queue again. */
	WRITE_ONCE(set->sending, false);
	synchronize_net();
	/* To the watchdog, an idle queue that stops would look long stuck. */
	for (unsigned int i = 0; i < netdev->num_tx_queues; i++)
		txq_trans_cond_update(netdev_get_tx_queue(netdev, i));
	netif_tx_disable(netdev);
	if (drain)
		cx_poll(port->dev, cx_eth_all_sent(set), 100, DRAIN_MS);

	cx_eth_for_each_channel(port, set, channel)
		napi_disable(&channel->napi);
	/* A poll arms the CQs after it has let go of the NAPI. */
	synchronize_net();
}

/* Of a set that no channel polls and no steering leads to. It may be partly made. */
void cx_eth_queues_close(struct cx_eth_queues *set)
{
	for (u32 i = set->config.channels; i--;) {
		if (set->queue[i][CX_ETH_RX])
			cx_eth_rq_close(set->queue[i][CX_ETH_RX]);
		if (set->queue[i][CX_ETH_TX])
			cx_eth_sq_close(set->queue[i][CX_ETH_TX]);
	}
	kfree(set);
}

struct cx_eth_queues *cx_eth_queues_open(struct cx_eth_port *port,
					 const struct cx_eth_config *config)
{
	struct cx_eth_channel *channel;
	struct cx_eth_queue *queue;
	struct cx_eth_queues *set;
	int err;

	lockdep_assert_held(&port->lock);
	err = port->family->prepare ? port->family->prepare(port) : 0;
	if (err)
		return ERR_PTR(err);
	set = kzalloc(struct_size(set, queue, config->channels), GFP_KERNEL);
	if (!set)
		return ERR_PTR(-ENOMEM);
	set->config = *config;

	cx_eth_for_each_channel(port, set, channel) {
		queue = cx_eth_sq_open(set, channel);
		if (IS_ERR(queue))
			goto close;
		set->queue[channel->index][CX_ETH_TX] = queue;
		queue = cx_eth_rq_open(set, channel);
		if (IS_ERR(queue))
			goto close;
		set->queue[channel->index][CX_ETH_RX] = queue;
	}
	return set;

close:
	cx_eth_queues_close(set);
	return ERR_CAST(queue);
}

int cx_eth_channels_alloc(struct cx_eth_port *port)
{
	struct net_device *netdev = port->netdev;

	port->channels = kvcalloc(netdev->num_tx_queues, sizeof(*port->channels), GFP_KERNEL);
	if (!port->channels)
		return -ENOMEM;
	for (u32 i = 0; i < netdev->num_tx_queues; i++) {
		port->channels[i].index = i;
		netif_napi_add(netdev, &port->channels[i].napi, cx_eth_poll);
	}
	return 0;
}

void cx_eth_channels_free(struct cx_eth_port *port)
{
	if (!port->channels)
		return;
	for (u32 i = 0; i < port->netdev->num_tx_queues; i++)
		__netif_napi_del(&port->channels[i].napi);
	/* One grace period serves for them all. */
	synchronize_net();
	kvfree(port->channels);
}
