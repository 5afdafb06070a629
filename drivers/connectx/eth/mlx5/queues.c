// SPDX-License-Identifier: GPL-2.0
/* The netdev's send and receive queues: their contexts, WQEs and completions. */
#include "priv.h"

/* The inline bytes start in the last two of the Ethernet segment. */
#define INLINE_AT	(sizeof(struct mlx5_wqe_ctrl_seg) + \
			 offsetof(struct mlx5_wqe_eth_seg, inline_hdr.start))

static_assert(ALIGN(INLINE_AT + CX_ETH_MAX_INLINE, MLX5_SEND_WQE_DS) +
	      CX_ETH_MAX_SEGS * MLX5_SEND_WQE_DS <= CX_ETH_MAX_BLOCKS * CX_ETH_BLOCK);

int cx_mlx5_eth_cq_create(struct cx_eth_queue *queue)
{
	struct cx_mlx5_dev *mdev = cx_mlx5_of(queue->port);
	struct cx_eth_cq *cq = &queue->cq;
	const struct cx_mlx5_cq_attr attr = {
		.pages = &cq->buf.pages,
		.db = &cq->db,
		.entries = cq->entries,
		.cqe_size = mdev->dev.caps.cqe_size,
		.uar = mdev->uar.number,
		.eq = cq->obj.eq,
	};

	return cx_mlx5_cq_create(mdev, &attr, &cq->obj.number);
}

void cx_mlx5_eth_cq_destroy(struct cx_eth_queue *queue)
{
	cx_mlx5_destroy_or_reset(cx_mlx5_of(queue->port), MLX5_CMD_OP_DESTROY_CQ,
				 queue->cq.obj.number);
}

static void cx_mlx5_eth_describe_ring(const struct cx_mlx5_eth_port *port, void *wq,
				      const struct cx_eth_queue *ring)
{
	MLX5_SET(wq, wq, wq_type, MLX5_WQ_TYPE_CYCLIC);
	MLX5_SET(wq, wq, pd, port->pd);
	MLX5_SET(wq, wq, log_wq_sz, ilog2(ring->entries));
	MLX5_SET(wq, wq, log_wq_stride, ring->shift);
	MLX5_SET(wq, wq, log_wq_pg_sz, cx_mlx5_log_page_size(&ring->buf.pages));
	MLX5_SET64(wq, wq, dbr_addr, ring->db.dma);
}

/* A new queue is in reset. Both kinds leave it by commands of one layout. */
static int cx_mlx5_eth_make_ready(struct cx_mlx5_dev *mdev, u32 number, u16 modify, u16 destroy)
{
	u32 in[MLX5_ST_SZ_DW(modify_sq_in)] = {};
	int err;

	cx_mlx5_set_opcode(in, modify, 0);
	MLX5_SET(modify_sq_in, in, sqn, number);
	MLX5_SET(modify_sq_in, in, sq_state, MLX5_SQC_STATE_RST);
	MLX5_SET(modify_sq_in, in, ctx.state, MLX5_SQC_STATE_RDY);
	err = cx_mlx5_command(mdev, in, sizeof(in));
	if (err)
		cx_mlx5_destroy_or_reset(mdev, destroy, number);
	return err;
}

/* Nobody reads time stamps, but a queue must name a clock that the card has. */
static u8 cx_mlx5_eth_ts_format(u8 offer)
{
	return offer == MLX5_TIMESTAMP_FORMAT_CAP_FREE_RUNNING ?
	       MLX5_TIMESTAMP_FORMAT_FREE_RUNNING : MLX5_TIMESTAMP_FORMAT_REAL_TIME;
}

static int cx_mlx5_eth_open_sq(struct cx_mlx5_eth_port *port, struct cx_eth_queue *ring)
{
	u32 in[MLX5_ST_SZ_DW(create_sq_in)] = {};
	void *sqc = MLX5_ADDR_OF(create_sq_in, in, ctx);
	struct cx_mlx5_dev *mdev = cx_mlx5_of(&port->base);

	cx_mlx5_set_opcode(in, MLX5_CMD_OP_CREATE_SQ, 0);
	cx_mlx5_eth_describe_ring(port, MLX5_ADDR_OF(sqc, sqc, wq), ring);
	MLX5_SET(sqc, sqc, wq.uar_page, mdev->uar.number);
	MLX5_SET(sqc, sqc, cqn, ring->cq.obj.number);
	MLX5_SET(sqc, sqc, tis_lst_sz, 1);
	MLX5_SET(sqc, sqc, tis_num_0, port->tis);
	MLX5_SET(sqc, sqc, flush_in_error_en, 1);
	MLX5_SET(sqc, sqc, ts_format, cx_mlx5_eth_ts_format(MLX5_CAP_GEN(mdev, sq_ts_format)));
	if (MLX5_CAP_ETH(mdev, wqe_inline_mode) == MLX5_CAP_INLINE_MODE_VPORT_CONTEXT)
		MLX5_SET(sqc, sqc, min_wqe_inline_mode, port->inline_mode);

	return cx_mlx5_create(mdev, in, sizeof(in), &ring->buf.pages, &ring->number) ?:
		       cx_mlx5_eth_make_ready(mdev, ring->number, MLX5_CMD_OP_MODIFY_SQ,
					      MLX5_CMD_OP_DESTROY_SQ);
}

static int cx_mlx5_eth_open_rq(struct cx_mlx5_eth_port *port, struct cx_eth_queue *ring)
{
	u32 in[MLX5_ST_SZ_DW(create_rq_in)] = {};
	void *rqc = MLX5_ADDR_OF(create_rq_in, in, ctx);
	struct cx_mlx5_dev *mdev = cx_mlx5_of(&port->base);

	cx_mlx5_set_opcode(in, MLX5_CMD_OP_CREATE_RQ, 0);
	cx_mlx5_eth_describe_ring(port, MLX5_ADDR_OF(rqc, rqc, wq), ring);
	MLX5_SET(rqc, rqc, wq.end_padding_mode, MLX5_WQ_END_PAD_MODE_ALIGN);
	MLX5_SET(rqc, rqc, cqn, ring->cq.obj.number);
	MLX5_SET(rqc, rqc, vsd, 1);	/* VLAN tags stay in the frame */
	MLX5_SET(rqc, rqc, ts_format, cx_mlx5_eth_ts_format(MLX5_CAP_GEN(mdev, rq_ts_format)));

	return cx_mlx5_create(mdev, in, sizeof(in), &ring->buf.pages, &ring->number) ?:
		       cx_mlx5_eth_make_ready(mdev, ring->number, MLX5_CMD_OP_MODIFY_RQ,
					      MLX5_CMD_OP_DESTROY_RQ);
}

int cx_mlx5_eth_wq_create(struct cx_eth_queue *queue)
{
	struct cx_mlx5_eth_port *port = to_cx_mlx5_port(queue->port);

	return queue->sends ? cx_mlx5_eth_open_sq(port, queue) : cx_mlx5_eth_open_rq(port, queue);
}

void cx_mlx5_eth_wq_destroy(struct cx_eth_queue *queue)
{
	cx_mlx5_destroy_or_reset(cx_mlx5_of(queue->port),
				 queue->sends ? MLX5_CMD_OP_DESTROY_SQ : MLX5_CMD_OP_DESTROY_RQ,
				 queue->number);
}

/* A TIR cannot change its queue, but the table that it names can. */
static int cx_mlx5_eth_create_rqt(struct cx_mlx5_eth_port *port)
{
	u32 in[MLX5_ST_SZ_DW(create_rqt_in) + MLX5_ST_SZ_DW(rq_num)] = {};
	void *rqtc = MLX5_ADDR_OF(create_rqt_in, in, rqt_context);

	cx_mlx5_set_opcode(in, MLX5_CMD_OP_CREATE_RQT, 0);
	MLX5_SET(rqtc, rqtc, rqt_max_size, 1);
	MLX5_SET(rqtc, rqtc, rqt_actual_size, 1);
	MLX5_SET(rq_num, rqtc + MLX5_ST_SZ_BYTES(rqtc), rq_num, port->base.rq->number);
	return cx_mlx5_create(cx_mlx5_of(&port->base), in, sizeof(in), NULL, &port->rqt);
}

int cx_mlx5_eth_steering_move(struct cx_eth_port *port, const struct cx_eth_queue *rq)
{
	u32 in[MLX5_ST_SZ_DW(modify_rqt_in) + MLX5_ST_SZ_DW(rq_num)] = {};
	void *rqtc = MLX5_ADDR_OF(modify_rqt_in, in, ctx);

	cx_mlx5_set_opcode(in, MLX5_CMD_OP_MODIFY_RQT, 0);
	MLX5_SET(modify_rqt_in, in, rqtn, to_cx_mlx5_port(port)->rqt);
	MLX5_SET(modify_rqt_in, in, bitmask.rqn_list, 1);
	MLX5_SET(rqtc, rqtc, rqt_actual_size, 1);
	MLX5_SET(rq_num, rqtc + MLX5_ST_SZ_BYTES(rqtc), rq_num, rq->number);
	return cx_mlx5_command(cx_mlx5_of(port), in, sizeof(in));
}

/*
 * Sharing the TIS's domain keeps our own multicast from coming back, but only
 * that of send queues which are older than the TIR.
 */
static int cx_mlx5_eth_create_tir(struct cx_mlx5_eth_port *port)
{
	u32 in[MLX5_ST_SZ_DW(create_tir_in)] = {};

	cx_mlx5_set_opcode(in, MLX5_CMD_OP_CREATE_TIR, 0);
	MLX5_SET(create_tir_in, in, ctx.disp_type, MLX5_TIRC_DISP_TYPE_INDIRECT);
	MLX5_SET(create_tir_in, in, ctx.indirect_table, port->rqt);
	MLX5_SET(create_tir_in, in, ctx.rx_hash_fn, MLX5_RX_HASH_FN_INVERTED_XOR8);
	MLX5_SET(create_tir_in, in, ctx.transport_domain, port->domain);
	return cx_mlx5_create(cx_mlx5_of(&port->base), in, sizeof(in), NULL, &port->tir);
}

int cx_mlx5_eth_steering_open(struct cx_eth_port *base)
{
	struct cx_mlx5_eth_port *port = to_cx_mlx5_port(base);
	struct cx_mlx5_dev *mdev = cx_mlx5_of(base);
	int err;

	err = cx_mlx5_eth_create_rqt(port);
	if (err)
		return err;
	err = cx_mlx5_eth_create_tir(port);
	if (err)
		goto destroy_rqt;
	err = cx_mlx5_eth_open_filter(port);
	if (!err)
		return 0;

	cx_mlx5_run_on(mdev, MLX5_CMD_OP_DESTROY_TIR, port->tir);
destroy_rqt:
	cx_mlx5_run_on(mdev, MLX5_CMD_OP_DESTROY_RQT, port->rqt);
	return err;
}

void cx_mlx5_eth_steering_close(struct cx_eth_port *base)
{
	struct cx_mlx5_eth_port *port = to_cx_mlx5_port(base);
	struct cx_mlx5_dev *mdev = cx_mlx5_of(base);

	cx_mlx5_eth_close_filter(port);
	cx_mlx5_run_on(mdev, MLX5_CMD_OP_DESTROY_TIR, port->tir);
	cx_mlx5_run_on(mdev, MLX5_CMD_OP_DESTROY_RQT, port->rqt);
}

/* To copy enough for any headers is cheaper than to find where they end. */
u32 cx_mlx5_eth_tx_inline(struct cx_eth_port *port, const struct sk_buff *skb)
{
	if (to_cx_mlx5_port(port)->inline_mode == MLX5_INLINE_MODE_NONE)
		return 0;
	return clamp_t(u32, skb_headlen(skb), ETH_ZLEN, CX_ETH_MAX_INLINE);
}

/* Returns where the gather list starts. */
static u32 cx_mlx5_eth_put_inline(struct cx_eth_queue *sq, const struct cx_eth_frame *frame)
{
	u32 at = INLINE_AT, n;

	for (u32 done = 0; done < frame->inlined; done += n, at += n) {
		n = min(frame->inlined - done, CX_ETH_BLOCK - at % CX_ETH_BLOCK);
		memcpy(cx_eth_wqe_at(sq, at), frame->skb->data + done, n);
	}
	return ALIGN(at, MLX5_SEND_WQE_DS);
}

u32 cx_mlx5_eth_tx_write(struct cx_eth_queue *sq, const struct cx_eth_frame *frame)
{
	struct mlx5_wqe_ctrl_seg *ctrl = cx_eth_wqe_at(sq, 0);
	struct mlx5_wqe_eth_seg *eth = cx_eth_wqe_at(sq, sizeof(*ctrl));
	u32 at;

	*eth = (struct mlx5_wqe_eth_seg) {
		.cs_flags = frame->checksum ? MLX5_ETH_WQE_L3_CSUM | MLX5_ETH_WQE_L4_CSUM : 0,
		.inline_hdr.sz = cpu_to_be16(frame->inlined),
	};
	at = cx_mlx5_eth_put_inline(sq, frame);
	for (u32 i = 0; i < frame->num_segs; i++, at += sizeof(struct cx_data_seg))
		*(struct cx_data_seg *)cx_eth_wqe_at(sq, at) = frame->segs[i];

	*ctrl = (struct mlx5_wqe_ctrl_seg) {
		.opmod_idx_opcode = cpu_to_be32((u16)sq->head << 8 | MLX5_OPCODE_SEND),
		.qpn_ds = cpu_to_be32(sq->number << 8 | at / MLX5_SEND_WQE_DS),
		.fm_ce_se = MLX5_WQE_CTRL_CQ_UPDATE,
	};
	return DIV_ROUND_UP(at, CX_ETH_BLOCK);
}

void cx_mlx5_eth_tx_ring(struct cx_eth_queue *sq, u32 last)
{
	cx_mlx5_ring_send(cx_mlx5_of(sq->port), &sq->db, sq->head, cx_eth_entry(sq, last),
			  &to_cx_mlx5_port(sq->port)->register_offset);
}

void cx_mlx5_eth_cqe_read(struct cx_eth_port *port, const void *entry,
			  struct cx_eth_done *done)
{
	const struct mlx5_cqe64 *cqe = cx_mlx5_cqe(entry, port->dev->caps.cqe_size);
	u8 kind = cx_mlx5_cqe_kind(cqe), both = CQE_L3_OK | CQE_L4_OK;

	if (unlikely(kind != MLX5_CQE_REQ && kind != MLX5_CQE_RESP_SEND)) {
		done->failed = true;
		done->syndrome = ((const struct mlx5_err_cqe *)cqe)->syndrome;
		return;
	}
	done->length = be32_to_cpu(cqe->byte_cnt);
	done->checksum_ok = (cqe->hds_ip_ext & both) == both;
}

void cx_mlx5_eth_cq_arm(struct cx_eth_port *port, struct cx_eth_cq *cq, u32 sn, u32 index)
{
	u32 word = sn | MLX5_CQ_DB_REQ_NOT | index;

	cx_publish(&cq->db.rec[1], word);
	cx_mlx5_ring_cq(cx_mlx5_of(port), word, cq->obj.number);
}
