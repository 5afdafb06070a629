// SPDX-License-Identifier: GPL-2.0
/* A port's channel: a send queue, a receive queue, and one NAPI for both. */
#include "eth/netdev.h"

#define ARM_SN_SHIFT	28

static void cx_eth_arm(struct cx_eth_port *port, struct cx_eth_cq *cq)
{
	port->family->cq_arm(port, cq, (READ_ONCE(cq->arm_sn) & 3) << ARM_SN_SHIFT,
			     cq->head & CX_CQ_INDEX_MASK);
}

int cx_eth_poll(struct napi_struct *napi, int budget)
{
	struct cx_eth_port *port = container_of(napi, struct cx_eth_port, napi);
	struct cx_eth_queue *sq = port->sq, *rq = port->rq;
	int received;

	cx_eth_sq_poll(sq, budget);
	if (!budget)
		return 0;

	received = cx_eth_rq_poll(rq, budget);
	/* With no buffers there would be no interrupt to try again on. */
	if (!cx_eth_rq_refill(rq, GFP_ATOMIC | __GFP_NOWARN) || received == budget)
		return budget;

	/* The card raises an event at once for entries beyond the index. */
	if (napi_complete_done(napi, received)) {
		cx_eth_arm(port, &sq->cq);
		cx_eth_arm(port, &rq->cq);
	}
	return received;
}

/* The first poll arms both CQs. */
static void cx_eth_start_polling(struct cx_eth_port *port)
{
	napi_enable(&port->napi);
	local_bh_disable();
	napi_schedule(&port->napi);
	local_bh_enable();
}

static void cx_eth_stop_polling(struct cx_eth_port *port)
{
	napi_disable(&port->napi);
	/* A poll arms the CQs after it has let go of the NAPI. */
	synchronize_net();
}

int cx_eth_channel_open(struct cx_eth_port *port, u32 mtu)
{
	int err;

	lockdep_assert_held(&port->lock);
	port->sq = cx_eth_sq_open(port);
	if (IS_ERR(port->sq))
		return PTR_ERR(port->sq);
	port->rq = cx_eth_rq_open(port, mtu);
	err = PTR_ERR_OR_ZERO(port->rq);
	if (err)
		goto close_sq;
	err = port->family->steering_open(port);
	if (err)
		goto close_rq;

	WRITE_ONCE(port->running, true);
	cx_eth_start_polling(port);
	netif_tx_wake_all_queues(port->netdev);
	return 0;

close_rq:
	cx_eth_rq_close(port->rq);
close_sq:
	cx_eth_sq_close(port->sq);
	return err;
}

void cx_eth_channel_close(struct cx_eth_port *port)
{
	lockdep_assert_held(&port->lock);
	if (!port->running)
		return;

	/* In this order, so that a last poll cannot wake the queue again. */
	WRITE_ONCE(port->running, false);
	cx_eth_stop_polling(port);
	/* To the watchdog, an idle queue that stops would look long stuck. */
	netif_trans_update(port->netdev);
	netif_tx_disable(port->netdev);

	port->family->steering_close(port);
	cx_eth_rq_close(port->rq);
	cx_eth_sq_close(port->sq);
}

/* Exchanges the channel's receive queue with *@rq. The filter must then be set again. */
int cx_eth_channel_swap_rq(struct cx_eth_port *port, struct cx_eth_queue **rq)
{
	int err;

	lockdep_assert_held(&port->lock);
	err = port->family->steering_move(port, *rq);
	if (err)
		return err;
	cx_eth_stop_polling(port);
	swap(port->rq, *rq);
	cx_eth_start_polling(port);
	return 0;
}
