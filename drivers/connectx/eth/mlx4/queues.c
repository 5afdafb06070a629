// SPDX-License-Identifier: GPL-2.0
/* The netdev's QPs and their CQs, as firmware knows them. */
#include "priv.h"

int cx_mlx4_eth_cq_create(struct cx_eth_queue *queue)
{
	struct cx_mlx4_cq *hw = &to_cx_mlx4_queue(queue)->cq;
	struct cx_mlx4_dev *mdev = cx_mlx4_of(queue->port);
	struct cx_eth_cq *cq = &queue->cq;
	struct cx_mlx4_cq_attr attr = {
		.pages = &cq->buf.pages,
		.entries = queue->entries,
		.db = cq->db.dma,
		.uar = mdev->kernel_uar,
		.eq = cq->obj.eq,
		.filled = mdev->caps.host_fills_cq,
		.stamps = queue->set->config.stamps[queue->sends],
	};
	int err = cx_mlx4_cq_create(mdev, hw, &attr);

	cq->obj.number = hw->number;
	cq->arm_sn = CX_MLX4_FIRST_ARM_SN;
	return err;
}

void cx_mlx4_eth_cq_destroy(struct cx_eth_queue *queue)
{
	cx_mlx4_cq_destroy(cx_mlx4_of(queue->port), &to_cx_mlx4_queue(queue)->cq);
}

int cx_mlx4_eth_cq_moderate(struct cx_eth_queue *queue, u16 frames, u16 usecs)
{
	return cx_mlx4_cq_moderate(cx_mlx4_of(queue->port), &to_cx_mlx4_queue(queue)->cq, frames,
				   usecs);
}

/* The half of a QP that is not used has a single entry. This leaves both so. */
static struct cx_mlx4_qp_attr cx_mlx4_eth_describe(struct cx_eth_queue *ring)
{
	struct cx_mlx4_eth_queue *queue = to_cx_mlx4_queue(ring);
	struct cx_mlx4_dev *mdev = cx_mlx4_of(ring->port);
	u32 port = ring->port->hw->number;

	return (struct cx_mlx4_qp_attr) {
		.service = MLX4_QP_ST_MLX,
		.pd = to_cx_mlx4_port(ring->port)->pd,
		.cqn_send = queue->cq.number,
		.cqn_recv = queue->cq.number,
		.uar = mdev->kernel_uar,
		.mtt = &queue->mtt,
		.db = ring->db.dma,
		.sq = { 1, ilog2(CX_ETH_BLOCK) },
		.rq = { 1, ilog2(CX_MLX4_SEG_SIZE) },
		.mtu = CX_MLX4_ANY_MTU,
		.log_msg_max = CX_MLX4_ANY_LOG_MSG,
		.keep_vlan = !ring->set->config.strip_vlan,
		.primary = {
			.ackto = CX_MLX4_QP_ON_ETHERNET,
			.sched_queue = CX_MLX4_SCHEDULE_DATA |
				       (port > 1 ? CX_MLX4_SCHEDULE_PORT : 0),
			.counter_index = cx_mlx4_port_counter(mdev, port, false),
		},
	};
}

static void cx_mlx4_eth_qp_stop(struct cx_mlx4_dev *mdev, u32 number)
{
	cx_reset_on_error(&mdev->dev, cx_mlx4_qp_reset(mdev, number), "2RST_QP");
}

static int cx_mlx4_eth_qp_start(struct cx_mlx4_dev *mdev, u32 number, struct cx_mlx4_qp_attr *qpc)
{
	int err = 0;

	for (qpc->state = MLX4_QP_STATE_INIT; qpc->state <= MLX4_QP_STATE_RTS && !err; qpc->state++)
		err = cx_mlx4_qp_modify(mdev, number, qpc->state - 1, qpc);
	/* A physical function refuses to reset a QP that has never left RESET. */
	if (err && qpc->state > MLX4_QP_STATE_RTR)
		cx_mlx4_eth_qp_stop(mdev, number);
	return err;
}

static int cx_mlx4_eth_make_ready(struct cx_eth_queue *ring)
{
	struct cx_mlx4_qp_attr qpc = cx_mlx4_eth_describe(ring);
	struct cx_mlx4_dev *mdev = cx_mlx4_of(ring->port);

	*(ring->sends ? &qpc.sq : &qpc.rq) = (struct cx_mlx4_wq_size){ ring->entries, ring->shift };
	if (cx_mlx4_eth_checks_source(ring->port)) {
		qpc.primary.fl = MLX4_FL_ETH_SRC_CHECK_MC_LB;
		qpc.primary.control = MLX4_CTRL_ETH_SRC_CHECK_IF_COUNTER;
	}
	return cx_mlx4_eth_qp_start(mdev, ring->number, &qpc);
}

/* Receive queues have numbers in a run, which the first of them holds for all. */
static int cx_mlx4_eth_take_number(struct cx_eth_queue *queue)
{
	struct cx_mlx4_dev *mdev = cx_mlx4_of(queue->port);

	if (queue->sends)
		return cx_mlx4_res_alloc(mdev, CX_MLX4_QP, &queue->number);
	if (!queue->channel->index)
		return cx_mlx4_qp_range_alloc(mdev, queue->set->config.channels, &queue->number);
	queue->number = queue->set->queue[0][CX_ETH_RX]->number + queue->channel->index;
	return 0;
}

static void cx_mlx4_eth_free_number(struct cx_eth_queue *queue)
{
	struct cx_mlx4_dev *mdev = cx_mlx4_of(queue->port);

	if (queue->sends)
		cx_mlx4_res_free(mdev, CX_MLX4_QP, queue->number);
	else if (!queue->channel->index)
		cx_mlx4_qp_range_free(mdev, queue->number, queue->set->config.channels);
}

int cx_mlx4_eth_wq_create(struct cx_eth_queue *queue)
{
	struct cx_mlx4_mtt *mtt = &to_cx_mlx4_queue(queue)->mtt;
	struct cx_mlx4_dev *mdev = cx_mlx4_of(queue->port);
	int err;

	/* As if the card had finished a lap before the first. */
	if (queue->sends)
		cx_mlx4_eth_formats.tx_done(queue, queue->entries, queue->entries);
	else
		*(__be32 *)cx_buf_at(&queue->buf, 0) = cpu_to_be32(CX_MLX4_WQE_OWNER);

	err = cx_mlx4_mtt_create(mdev, mtt, &queue->buf.pages);
	if (err)
		return err;
	err = cx_mlx4_eth_take_number(queue);
	if (err)
		goto destroy_mtt;
	err = cx_mlx4_eth_make_ready(queue);
	if (!err)
		return 0;

	cx_mlx4_eth_free_number(queue);
destroy_mtt:
	cx_mlx4_mtt_destroy(mdev, mtt);
	return err;
}

void cx_mlx4_eth_wq_destroy(struct cx_eth_queue *queue)
{
	struct cx_mlx4_dev *mdev = cx_mlx4_of(queue->port);

	cx_mlx4_eth_qp_stop(mdev, queue->number);
	cx_mlx4_eth_free_number(queue);
	cx_mlx4_mtt_destroy(mdev, &to_cx_mlx4_queue(queue)->mtt);
}

/* It must name a ring and a CQ, though it uses neither, and borrows the @first queue's. */
static int cx_mlx4_eth_rss_qp_create(struct cx_eth_queue *first, u32 queues, u32 *number)
{
	struct cx_mlx4_qp_attr qpc = cx_mlx4_eth_describe(first);
	struct cx_mlx4_dev *mdev = cx_mlx4_of(first->port);
	const struct cx_mlx4_rss_attr rss = {
		first->number, queues, first->set->config.rss_key,
		MLX4_RSS_IPV4 | MLX4_RSS_TCP_IPV4 | MLX4_RSS_IPV6 | MLX4_RSS_TCP_IPV6 |
		(mdev->caps.rss_udp ? CX_MLX4_RSS_UDP : 0),
	};
	int err;

	err = cx_mlx4_res_alloc(mdev, CX_MLX4_QP, number);
	if (err)
		return err;
	qpc.rss = &rss;
	err = cx_mlx4_eth_qp_start(mdev, *number, &qpc);
	if (err)
		cx_mlx4_res_free(mdev, CX_MLX4_QP, *number);
	return err;
}

void cx_mlx4_eth_steering_close(struct cx_eth_port *base)
{
	struct cx_mlx4_eth_port *port = to_cx_mlx4_port(base);

	cx_mlx4_eth_close_filter(base);
	if (!port->has_rss_qp)
		return;
	cx_mlx4_eth_qp_stop(cx_mlx4_of(base), port->rx_qpn);
	cx_mlx4_res_free(cx_mlx4_of(base), CX_MLX4_QP, port->rx_qpn);
	port->has_rss_qp = false;
}

/* The filter's rules lead to one QP: the only receive queue that RSS uses, or an RSS QP. */
static int cx_mlx4_eth_lead_to(struct cx_eth_port *base, const struct cx_eth_queues *set,
			       bool was_open)
{
	u32 queues = set->config.rss_table[CX_ETH_RSS_ENTRIES - 1] + 1;
	struct cx_eth_queue *first = set->queue[0][CX_ETH_RX];
	u32 qpn = first->number;
	int err;

	err = queues > 1 ? cx_mlx4_eth_rss_qp_create(first, queues, &qpn) : 0;
	if (err)
		return err;
	if (was_open)
		cx_mlx4_eth_steering_close(base);
	to_cx_mlx4_port(base)->rx_qpn = qpn;
	to_cx_mlx4_port(base)->has_rss_qp = queues > 1;
	return 0;
}

int cx_mlx4_eth_steering_open(struct cx_eth_port *port)
{
	return cx_mlx4_eth_lead_to(port, port->queues, false);
}

int cx_mlx4_eth_steering_move(struct cx_eth_port *port, const struct cx_eth_queues *to)
{
	return cx_mlx4_eth_lead_to(port, to, true);
}
