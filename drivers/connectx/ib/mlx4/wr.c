// SPDX-License-Identifier: GPL-2.0
/* The kernel's send path: one work request as one WQE. */
#include <rdma/ib_pack.h>

#include "priv.h"

/**
 * DOC: mlx4 send queues
 *
 * The card reads a send queue ahead of the doorbell, 64 bytes at a time and in
 * no fixed order. It trusts the first piece of a WQE by its owner bit, and each
 * later piece by its first word not being a stamp. So the later pieces of an
 * entry are stamped well before it is reused, a WQE is written back to front,
 * and the first word of each piece is written last, behind a barrier.
 */

#define STAMP		cpu_to_be32(U32_MAX)
#define SIZE_MASK	0x3f		/* of a WQE, in segments */

#define RELIABLE	BIT(IB_QPT_RC)
#define CONNECTED	(RELIABLE | BIT(IB_QPT_UC))
#define ANY		(CONNECTED | BIT(IB_QPT_UD) | BIT(IB_QPT_SMI) | BIT(IB_QPT_GSI))

static const struct operation {
	u8 opcode;
	u8 completion;
	u16 qp_types;
} operations[] = {
	[IB_WR_SEND] = { MLX4_OPCODE_SEND, IB_WC_SEND, ANY },
	[IB_WR_SEND_WITH_IMM] = { MLX4_OPCODE_SEND_IMM, IB_WC_SEND, ANY },
	[IB_WR_SEND_WITH_INV] = { MLX4_OPCODE_SEND_INVAL, IB_WC_SEND, RELIABLE },
	[IB_WR_RDMA_WRITE] = { MLX4_OPCODE_RDMA_WRITE, IB_WC_RDMA_WRITE, ANY },
	[IB_WR_RDMA_WRITE_WITH_IMM] = {
		MLX4_OPCODE_RDMA_WRITE_IMM, IB_WC_RDMA_WRITE, CONNECTED },
	[IB_WR_RDMA_READ] = { MLX4_OPCODE_RDMA_READ, IB_WC_RDMA_READ, RELIABLE },
	[IB_WR_ATOMIC_CMP_AND_SWP] = { MLX4_OPCODE_ATOMIC_CS, IB_WC_COMP_SWAP, RELIABLE },
	[IB_WR_ATOMIC_FETCH_AND_ADD] = { MLX4_OPCODE_ATOMIC_FA, IB_WC_FETCH_ADD, RELIABLE },
	[IB_WR_MASKED_ATOMIC_CMP_AND_SWP] = {
		MLX4_OPCODE_MASKED_ATOMIC_CS, IB_WC_MASKED_COMP_SWAP, RELIABLE },
	[IB_WR_MASKED_ATOMIC_FETCH_AND_ADD] = {
		MLX4_OPCODE_MASKED_ATOMIC_FA, IB_WC_MASKED_FETCH_ADD, RELIABLE },
	[IB_WR_LOCAL_INV] = { MLX4_OPCODE_LOCAL_INVAL, IB_WC_LOCAL_INV, CONNECTED },
	[IB_WR_REG_MR] = { MLX4_OPCODE_FMR, IB_WC_REG_MR, CONNECTED },
};

/* What the segments after the control segment have decided about it. */
struct control {
	u32 flags;
	__be32 immediate;
	u16 priority;			/* of QP1 on Ethernet */
	u32 byte_len;			/* for the completion */
};

static void cx_mlx4_wr_stamp(void *wqe, size_t size)
{
	size_t piece;

	for (piece = CX_MLX4_FETCH_SIZE; piece < size; piece += CX_MLX4_FETCH_SIZE)
		*(__be32 *)(wqe + piece) = STAMP;
}

/* Makes every entry look unposted, for the first lap. An XRC target's have no slots. */
void cx_mlx4_sq_clear(struct cx_ib_qp *qp)
{
	for (size_t i = 0; i < qp->sq.entries; i++) {
		struct mlx4_wqe_ctrl_seg *ctrl = cx_ib_wq_entry(&qp->sq, &qp->mem.buf, i);

		memset(ctrl, 0, sizeof(*ctrl));
		ctrl->owner_opcode = cpu_to_be32(CX_MLX4_WQE_OWNER);
		cx_mlx4_wr_stamp(ctrl, 1 << qp->sq.shift);
	}
}

static __always_inline void *cx_mlx4_write_gather(struct mlx4_wqe_data_seg *first,
						  const struct ib_send_wr *wr)
{
	struct mlx4_wqe_data_seg *end = first + wr->num_sge, *seg = end;
	const struct ib_sge *sge = wr->sg_list + wr->num_sge;

	while (seg != first) {
		seg--;
		sge--;
		seg->lkey = cpu_to_be32(sge->lkey);
		seg->addr = cpu_to_be64(sge->addr);
		/* A count of zero means 2 GiB; nothing is an empty inline segment. */
		cx_mlx4_finish_segment(&seg->byte_count, sge->length ?: MLX4_INLINE_SEG);
	}
	return end;
}

static void *cx_mlx4_write_remote(struct mlx4_wqe_raddr_seg *seg, u64 address, u32 rkey)
{
	*seg = (struct mlx4_wqe_raddr_seg){
		.raddr = cpu_to_be64(address),
		.rkey = cpu_to_be32(rkey),
	};
	return seg + 1;
}

static void *cx_mlx4_write_atomic(void *seg, const struct ib_atomic_wr *wr)
{
	__be64 *operand = cx_mlx4_write_remote(seg, wr->remote_addr, wr->rkey);

	switch (wr->wr.opcode) {
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		*operand++ = cpu_to_be64(wr->compare_add);
		*operand++ = 0;
		break;
	case IB_WR_MASKED_ATOMIC_FETCH_AND_ADD:
		*operand++ = cpu_to_be64(wr->compare_add);
		*operand++ = cpu_to_be64(wr->compare_add_mask);
		break;
	default:
		*operand++ = cpu_to_be64(wr->swap);
		*operand++ = cpu_to_be64(wr->compare_add);
	}
	if (wr->wr.opcode == IB_WR_MASKED_ATOMIC_CMP_AND_SWP) {
		*operand++ = cpu_to_be64(wr->swap_mask);
		*operand++ = cpu_to_be64(wr->compare_add_mask);
	}
	return operand;
}

static void *cx_mlx4_write_registration(struct mlx4_wqe_fmr_seg *seg, const struct ib_reg_wr *wr)
{
	u32 rights = MLX4_WQE_FMR_PERM_LOCAL_READ;

	if (wr->access & IB_ACCESS_LOCAL_WRITE)
		rights |= MLX4_WQE_FMR_PERM_LOCAL_WRITE;
	if (wr->access & IB_ACCESS_REMOTE_READ)
		rights |= MLX4_WQE_FMR_AND_BIND_PERM_REMOTE_READ;
	if (wr->access & IB_ACCESS_REMOTE_WRITE)
		rights |= MLX4_WQE_FMR_AND_BIND_PERM_REMOTE_WRITE;
	if (wr->access & IB_ACCESS_REMOTE_ATOMIC)
		rights |= MLX4_WQE_FMR_AND_BIND_PERM_ATOMIC;

	*seg = (struct mlx4_wqe_fmr_seg){
		.flags = cpu_to_be32(rights),
		.mem_key = cpu_to_be32(wr->key),
		.buf_list = cpu_to_be64(to_cx_mr(wr->mr)->list.dma),
		.start_addr = cpu_to_be64(wr->mr->iova),
		.reg_len = cpu_to_be64(wr->mr->length),
		.page_size = cpu_to_be32(ilog2(wr->mr->page_size)),
	};
	return seg + 1;
}

static void *cx_mlx4_write_invalidation(struct mlx4_wqe_local_inval_seg *seg, u32 key)
{
	*seg = (struct mlx4_wqe_local_inval_seg){ .mem_key = cpu_to_be32(key) };
	return seg + 1;
}

/* Each write_*() of a transport returns where the WQE ends. */
static __always_inline void *cx_mlx4_write_connected(void *seg, const struct ib_send_wr *wr,
						     enum ib_wr_opcode opcode,
						     struct control *control)
{
	switch (opcode) {
	case IB_WR_RDMA_READ:
	case IB_WR_RDMA_WRITE:
	case IB_WR_RDMA_WRITE_WITH_IMM:
		seg = cx_mlx4_write_remote(seg, rdma_wr(wr)->remote_addr, rdma_wr(wr)->rkey);
		break;
	case IB_WR_ATOMIC_CMP_AND_SWP:
	case IB_WR_ATOMIC_FETCH_AND_ADD:
	case IB_WR_MASKED_ATOMIC_CMP_AND_SWP:
	case IB_WR_MASKED_ATOMIC_FETCH_AND_ADD:
		control->byte_len = sizeof(u64);
		seg = cx_mlx4_write_atomic(seg, atomic_wr(wr));
		break;
	case IB_WR_SEND_WITH_INV:
		control->immediate = cpu_to_be32(wr->ex.invalidate_rkey);
		break;
	case IB_WR_REG_MR:
		control->flags |= MLX4_WQE_CTRL_STRONG_ORDER;
		return cx_mlx4_write_registration(seg, reg_wr(wr));
	case IB_WR_LOCAL_INV:
		control->flags |= MLX4_WQE_CTRL_STRONG_ORDER;
		return cx_mlx4_write_invalidation(seg, wr->ex.invalidate_rkey);
	default:
		break;
	}
	return cx_mlx4_write_gather(seg, wr);
}

static __always_inline void *cx_mlx4_write_datagram(struct mlx4_wqe_datagram_seg *seg,
						    const struct ib_ud_wr *wr,
						    struct control *control)
{
	const union mlx4_ext_av *av = &to_cx_mlx4_ah(to_cx_ah(wr->ah))->av;

	*seg = (struct mlx4_wqe_datagram_seg){
		.dqpn = cpu_to_be32(wr->remote_qpn),
		.qkey = cpu_to_be32(wr->remote_qkey),
		.vlan = av->eth.vlan,
	};
	memcpy(seg->av, &av->ib, sizeof(seg->av));
	memcpy(seg->mac, av->eth.mac, ETH_ALEN);
	if (wr->wr.send_flags & IB_SEND_IP_CSUM)
		control->flags |= MLX4_WQE_CTRL_IP_CSUM | MLX4_WQE_CTRL_TCP_UDP_CSUM;
	return cx_mlx4_write_gather((void *)(seg + 1), &wr->wr);
}

/* ib_drain_sq() posts a write to a QP of any type, which is only to be flushed. */
static void *cx_mlx4_write_drain(struct cx_ib_qp *qp, void *seg)
{
	return READ_ONCE(qp->state) == IB_QPS_ERR ? seg : ERR_PTR(-EINVAL);
}

/* The headers go inline, and an inline segment may not leave its piece. */
#define FIRST_INLINE	(CX_MLX4_FETCH_SIZE - CX_MLX4_SEG_SIZE - sizeof(struct mlx4_wqe_inline_seg))

static void *cx_mlx4_write_inline(struct mlx4_wqe_inline_seg *seg, const u8 *data, u32 size)
{
	memcpy(seg->data, data, size);
	cx_mlx4_finish_segment(&seg->byte_count, MLX4_INLINE_SEG | size);
	return seg->data + size;
}

/* QP0 and QP1 send whole packets: headers, payload, and room for the ICRC. */
static void *cx_mlx4_write_packet(struct cx_ib_qp *qp, void *seg, const struct ib_ud_wr *wr,
				  struct control *control)
{
	static const u8 icrc[IB_ICRC_BYTES];
	struct mlx4_wqe_data_seg *gather;
	struct cx_mlx4_packet packet;
	int err, parts;

	err = cx_mlx4_build_headers(qp, wr, &packet);
	if (err)
		return ERR_PTR(err);

	parts = packet.size > FIRST_INLINE ? 2 : 1;
	gather = seg + ALIGN(packet.size + parts * sizeof(struct mlx4_wqe_inline_seg),
			     CX_MLX4_SEG_SIZE);
	cx_mlx4_write_inline((void *)(gather + wr->wr.num_sge), icrc, sizeof(icrc));
	cx_mlx4_write_gather(gather, &wr->wr);
	seg = cx_mlx4_write_inline(seg, packet.headers, min_t(u32, packet.size, FIRST_INLINE));
	if (parts > 1)
		cx_mlx4_write_inline(seg, packet.headers + FIRST_INLINE,
				     packet.size - FIRST_INLINE);

	control->flags = (control->flags & MLX4_WQE_CTRL_CQ_UPDATE) | packet.flags;
	control->immediate = packet.destination;
	control->priority = packet.priority;
	return gather + wr->wr.num_sge + 1;
}

/* A proxy's header fills the WQE's second piece. */
static void *cx_mlx4_write_tunnelled(struct cx_ib_qp *qp, struct mlx4_wqe_datagram_seg *seg,
				     const struct ib_ud_wr *wr)
{
	void *piece = seg + 1, *end = cx_mlx4_write_gather(piece + CX_MLX4_FETCH_SIZE, &wr->wr);
	struct cx_mlx4_tunnel_out header;

	cx_mlx4_proxy_address(qp, wr, seg, &header);
	cx_mlx4_write_inline(piece, (const u8 *)&header, sizeof(header));
	return end;
}

static __always_inline struct control cx_mlx4_control_for(struct cx_ib_qp *qp,
							  const struct ib_send_wr *wr,
							  enum ib_wr_opcode opcode)
{
	struct control control = {};

	if (qp->signal_all || (wr->send_flags & IB_SEND_SIGNALED))
		control.flags |= MLX4_WQE_CTRL_CQ_UPDATE;
	if (wr->send_flags & IB_SEND_SOLICITED)
		control.flags |= MLX4_WQE_CTRL_SOLICITED;
	if (opcode == IB_WR_SEND_WITH_IMM || opcode == IB_WR_RDMA_WRITE_WITH_IMM)
		control.immediate = wr->ex.imm_data;
	return control;
}

/* @special is a constant, so that only QP0 and QP1 pay for building packets. */
static __always_inline int cx_mlx4_write_wqe(struct cx_ib_qp *qp, const struct ib_send_wr *wr,
					     enum ib_wr_opcode opcode, bool special)
{
	struct control control = cx_mlx4_control_for(qp, wr, opcode);
	struct mlx4_wqe_ctrl_seg *ctrl, *ahead;
	struct cx_ib_wq *sq = &qp->sq;
	const struct operation *op;
	struct cx_ib_slot *slot;
	u32 head = sq->head;
	void *end;

	if (unlikely((u32)opcode >= ARRAY_SIZE(operations)))
		return -EINVAL;
	op = &operations[opcode];
	if (unlikely(!(op->qp_types & BIT(qp->ib.qp_type))))
		return -EINVAL;
	if (unlikely(!cx_ib_wq_has_room(sq, 1)))
		return cx_ib_wq_full(sq);

	ctrl = cx_ib_wqe(sq, head);
	if (!special && qp->ib.qp_type != IB_QPT_UD)
		end = cx_mlx4_write_connected(ctrl + 1, wr, opcode, &control);
	else if (unlikely(opcode == IB_WR_RDMA_WRITE))
		end = cx_mlx4_write_drain(qp, ctrl + 1);
	else if (!special)
		end = cx_mlx4_write_datagram((void *)(ctrl + 1), ud_wr(wr), &control);
	else if (to_cx_mlx4_qp(qp)->proxy)
		end = cx_mlx4_write_tunnelled(qp, (void *)(ctrl + 1), ud_wr(wr));
	else
		end = cx_mlx4_write_packet(qp, ctrl + 1, ud_wr(wr), &control);
	if ((special || opcode == IB_WR_RDMA_WRITE) && IS_ERR(end))
		return PTR_ERR(end);

	ctrl->qpn_vlan.fence_size = (end - (void *)ctrl) / CX_MLX4_SEG_SIZE |
				    (wr->send_flags & IB_SEND_FENCE ? MLX4_WQE_CTRL_FENCE : 0);
	ctrl->qpn_vlan.vlan_tag = cpu_to_be16(control.priority);
	ctrl->srcrb_flags = cpu_to_be32(control.flags);
	ctrl->imm = control.immediate;

	/* The entry that this request brings within the card's reach. */
	ahead = cx_ib_wqe(sq, head + sq->spare);
	cx_mlx4_wr_stamp(ahead, (ahead->qpn_vlan.fence_size & SIZE_MASK) * CX_MLX4_SEG_SIZE);

	/* Booked first: the card may run it as soon as it owns it. */
	slot = cx_ib_wq_push(sq, wr->wr_id, 1);
	slot->opcode = op->completion;
	slot->byte_len = control.byte_len;
	cx_publish(&ctrl->owner_opcode, (head & sq->entries ? CX_MLX4_WQE_OWNER : 0) | op->opcode);
	return 0;
}

static __always_inline void cx_mlx4_wr_ring_sq(struct cx_ib_qp *qp)
{
	cx_mlx4_ring_sq(cx_mlx4_of(qp), qp->obj.number);
}

static noinline int cx_mlx4_write_any(struct cx_ib_qp *qp, const struct ib_send_wr *wr)
{
	return cx_mlx4_write_wqe(qp, wr, wr->opcode, false);
}

/* Every protocol's commonest request gets a copy of its own, without the others' branches. */
static __always_inline int cx_mlx4_write_plain(struct cx_ib_qp *qp, const struct ib_send_wr *wr)
{
	if (wr->opcode == IB_WR_SEND)
		return cx_mlx4_write_wqe(qp, wr, IB_WR_SEND, false);
	return cx_mlx4_write_any(qp, wr);
}

static __always_inline int cx_mlx4_write_special(struct cx_ib_qp *qp, const struct ib_send_wr *wr)
{
	return cx_mlx4_write_wqe(qp, wr, wr->opcode, true);
}

static noinline int cx_mlx4_post_special(struct cx_ib_qp *qp, const struct ib_send_wr *wr,
					 const struct ib_send_wr **bad_wr)
{
	return cx_ib_post_send(qp, wr, bad_wr, cx_mlx4_write_special, cx_mlx4_wr_ring_sq);
}

/* Gives each of QP1's requests to the QP that speaks its address's version. */
static noinline int cx_mlx4_post_by_version(struct cx_mlx4_ib_qp *qp1, const struct ib_send_wr *wr,
					    const struct ib_send_wr **bad_wr)
{
	for (; wr; wr = wr->next) {
		struct ib_ud_wr one = { .wr = *wr };
		struct cx_mlx4_ib_qp *qp = qp1;
		int err;

		if (wr->opcode == IB_WR_SEND || wr->opcode == IB_WR_SEND_WITH_IMM) {
			one = *ud_wr(wr);
			if (cx_mlx4_is_roce_v2(one.ah->sgid_attr))
				qp = qp1->twin;
		}
		one.wr.next = NULL;
		err = cx_mlx4_post_special(&qp->base, &one.wr, bad_wr);
		if (err) {
			*bad_wr = wr;
			return err;
		}
	}
	return 0;
}

int cx_mlx4_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		      const struct ib_send_wr **bad_wr)
{
	struct cx_mlx4_ib_qp *qp = to_cx_mlx4_qp(to_cx_qp(ibqp));

	if (likely(!cx_ib_is_special(&qp->base)))
		return cx_ib_post_send(&qp->base, wr, bad_wr, cx_mlx4_write_plain,
				       cx_mlx4_wr_ring_sq);
	return qp->twin ? cx_mlx4_post_by_version(qp, wr, bad_wr) :
			  cx_mlx4_post_special(&qp->base, wr, bad_wr);
}
