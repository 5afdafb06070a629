// SPDX-License-Identifier: GPL-2.0
/*
 * The netdev's two QPs, and their WQEs and CQEs. Unlike those of the verbs, these
 * WQEs differ in length, so any block may come to start one. A block that the
 * card has done with is therefore stamped in a way that also reads as "not
 * posted" in the next lap.
 */
#include <linux/bitfield.h>

#include "priv.h"

/* All ones, in place of an MTU and a message size. */
#define ANY_MTU		7
#define ANY_LOG_MSG	31
/* On this kind of QP, the bit says that a packet gets no ICRC. */
#define CTRL_NO_ICRC	MLX4_WQE_CTRL_SOLICITED
#define STAMP		(U32_MAX & ~CX_MLX4_WQE_OWNER)

int cx_mlx4_eth_cq_create(struct cx_eth_queue *queue)
{
	struct cx_mlx4_cq *hw = &to_cx_mlx4_queue(queue)->cq;
	struct cx_mlx4_dev *mdev = cx_mlx4_of(queue->port);
	struct cx_eth_cq *cq = &queue->cq;
	struct cx_mlx4_cq_attr attr = {
		.pages = &cq->buf.pages,
		.entries = cq->entries,
		.db = cq->db.dma,
		.uar = mdev->kernel_uar,
		.eq = cq->obj.eq,
		.filled = mdev->caps.host_fills_cq,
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

static void cx_mlx4_eth_path_describe(struct cx_eth_port *port, struct mlx4_qp_path *path)
{
	struct cx_mlx4_dev *mdev = cx_mlx4_of(port);

	path->ackto = CX_MLX4_QP_ON_ETHERNET;
	path->sched_queue = CX_MLX4_SCHEDULE_DATA |
			    FIELD_PREP(CX_MLX4_SCHEDULE_PORT, port->hw->number - 1);
	path->counter_index = cx_mlx4_port_counter(mdev, port->hw->number, false);
	if (mdev->caps.checks_loopback && mdev->caps.counters > port->hw->number) {
		path->fl = MLX4_FL_ETH_SRC_CHECK_MC_LB;
		path->control = MLX4_CTRL_ETH_SRC_CHECK_IF_COUNTER;
	}
}

static int cx_mlx4_eth_make_ready(struct cx_eth_queue *ring)
{
	struct cx_mlx4_eth_queue *queue = to_cx_mlx4_queue(ring);
	struct cx_mlx4_dev *mdev = cx_mlx4_of(ring->port);
	struct cx_mlx4_qp_attr qpc = {
		.service = MLX4_QP_ST_MLX,
		.pd = to_cx_mlx4_port(ring->port)->pd,
		.cqn_send = queue->cq.number,
		.cqn_recv = queue->cq.number,
		.uar = mdev->kernel_uar,
		.mtt = &queue->mtt,
		.db = ring->db.dma,
		/* The half that is not used has a single entry. */
		.sq = { 1, ilog2(CX_ETH_BLOCK) },
		.rq = { 1, ilog2(CX_MLX4_SEG_SIZE) },
		.mtu = ANY_MTU,
		.log_msg_max = ANY_LOG_MSG,
		.keep_vlan = true,
	};
	int err = 0;

	*(ring->sends ? &qpc.sq : &qpc.rq) = (struct cx_mlx4_wq_size){ ring->entries, ring->shift };
	cx_mlx4_eth_path_describe(ring->port, &qpc.primary);
	for (qpc.state = MLX4_QP_STATE_INIT; qpc.state <= MLX4_QP_STATE_RTS && !err; qpc.state++)
		err = cx_mlx4_qp_modify(mdev, ring->number, qpc.state - 1, &qpc);
	return err;
}

void cx_mlx4_eth_wq_destroy(struct cx_eth_queue *queue)
{
	struct cx_mlx4_dev *mdev = cx_mlx4_of(queue->port);

	cx_reset_on_error(&mdev->dev, cx_mlx4_qp_reset(mdev, queue->number), "2RST_QP");
	cx_mlx4_res_free(mdev, CX_MLX4_QP, queue->number);
	cx_mlx4_mtt_destroy(mdev, &to_cx_mlx4_queue(queue)->mtt);
}

int cx_mlx4_eth_wq_create(struct cx_eth_queue *queue)
{
	struct cx_mlx4_mtt *mtt = &to_cx_mlx4_queue(queue)->mtt;
	struct cx_mlx4_dev *mdev = cx_mlx4_of(queue->port);
	int err;

	/* As if the card had finished a lap before the first. */
	if (queue->sends)
		cx_mlx4_eth_tx_done(queue, queue->entries, queue->entries);
	else
		*(__be32 *)cx_buf_at(&queue->buf, 0) = cpu_to_be32(CX_MLX4_WQE_OWNER);

	err = cx_mlx4_mtt_create(mdev, mtt, &queue->buf.pages);
	if (err)
		return err;
	err = cx_mlx4_res_alloc(mdev, CX_MLX4_QP, &queue->number);
	if (err) {
		cx_mlx4_mtt_destroy(mdev, mtt);
		return err;
	}
	err = cx_mlx4_eth_make_ready(queue);
	if (err)
		cx_mlx4_eth_wq_destroy(queue);
	return err;
}

/* The filter's rules are all the steering there is. */
int cx_mlx4_eth_steering_open(struct cx_eth_port *port)
{
	to_cx_mlx4_port(port)->rx_qpn = port->rq->number;
	return 0;
}

int cx_mlx4_eth_steering_move(struct cx_eth_port *port, const struct cx_eth_queue *rq)
{
	cx_mlx4_eth_close_filter(port);
	to_cx_mlx4_port(port)->rx_qpn = rq->number;
	return 0;
}

static u32 cx_mlx4_eth_owner_bit(const struct cx_eth_queue *ring, u32 block)
{
	return block & ring->entries ? CX_MLX4_WQE_OWNER : 0;
}

u32 cx_mlx4_eth_tx_write(struct cx_eth_queue *sq, const struct cx_eth_frame *frame)
{
	struct mlx4_wqe_ctrl_seg *ctrl = cx_eth_wqe_at(sq, 0);
	u32 flags = MLX4_WQE_CTRL_CQ_UPDATE | CTRL_NO_ICRC;
	u32 segs = frame->num_segs + 1, i;

	/* Back to front, so that no block looks ready before it is. */
	for (i = frame->num_segs; i; i--) {
		struct cx_data_seg *seg = cx_eth_wqe_at(sq, i * CX_MLX4_SEG_SIZE);

		seg->lkey = frame->segs[i - 1].lkey;
		seg->addr = frame->segs[i - 1].addr;
		cx_mlx4_finish_segment(&seg->byte_count,
				       be32_to_cpu(frame->segs[i - 1].byte_count));
	}

	if (frame->checksum)
		flags |= MLX4_WQE_CTRL_IP_CSUM | MLX4_WQE_CTRL_TCP_UDP_CSUM;
	ctrl->qpn_vlan = (union mlx4_wqe_qpn_vlan){ .fence_size = segs };
	ctrl->srcrb_flags = cpu_to_be32(flags);
	ctrl->imm = 0;
	cx_publish(&ctrl->owner_opcode, cx_mlx4_eth_owner_bit(sq, sq->head) | MLX4_OPCODE_SEND);
	return DIV_ROUND_UP(segs * CX_MLX4_SEG_SIZE, CX_ETH_BLOCK);
}

void cx_mlx4_eth_tx_ring(struct cx_eth_queue *sq, u32 last)
{
	cx_mlx4_ring_sq(cx_mlx4_of(sq->port), sq->number);
}

void cx_mlx4_eth_tx_done(struct cx_eth_queue *sq, u32 first, u32 blocks)
{
	for (; blocks; blocks--, first++)
		*(__be32 *)cx_eth_entry(sq, first) =
			cpu_to_be32(STAMP | cx_mlx4_eth_owner_bit(sq, first));
}

void cx_mlx4_eth_cqe_read(struct cx_eth_port *port, const void *entry,
			  struct cx_eth_done *done)
{
	const struct mlx4_cqe *cqe = cx_mlx4_cqe(entry, port->dev->caps.cqe_size);

	if (unlikely((cqe->owner_sr_opcode & MLX4_CQE_OPCODE_MASK) == MLX4_CQE_OPCODE_ERROR)) {
		done->failed = true;
		done->syndrome = ((const struct mlx4_err_cqe *)cqe)->syndrome;
	} else if (!(cqe->owner_sr_opcode & MLX4_CQE_IS_SEND_MASK)) {
		done->length = be32_to_cpu(cqe->byte_cnt);
		done->bad_frame = cqe->badfcs_enc & MLX4_CQE_BAD_FCS;
		done->checksum_ok = cx_mlx4_checksums_ok(cqe);
	}
}

void cx_mlx4_eth_cq_arm(struct cx_eth_port *port, struct cx_eth_cq *cq, u32 sn, u32 index)
{
	WRITE_ONCE(cq->db.rec[1], cpu_to_be32(sn | MLX4_CQ_DB_REQ_NOT | index));
	cx_mlx4_ring_cq(cx_mlx4_of(port), cq->obj.number, sn | MLX4_CQ_DB_REQ_NOT, index);
}
