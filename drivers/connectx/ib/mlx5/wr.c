// SPDX-License-Identifier: GPL-2.0
/*
 * Writing the kernel's send requests. A WQE is a control segment and then
 * others, counted in units of 16 bytes. It starts on a 64-byte block, and may
 * cross a page or the end of the ring only between blocks. No segment but
 * inline data straddles two.
 */
#include "sig.h"
#include "wr.h"

#define UNITS(type)		(sizeof(struct type) / UNIT)
#define UMR_UNITS		(UNITS(mlx5_wqe_umr_ctrl_seg) + UNITS(mlx5_mkey_seg))

#define ON_RC			BIT(IB_QPT_RC)
#define ON_CONNECTED		(ON_RC | BIT(IB_QPT_UC))
#define ON_DATAGRAM		(BIT(IB_QPT_UD) | BIT(IB_QPT_SMI) | BIT(IB_QPT_GSI))
#define ON_ALL			(ON_CONNECTED | ON_DATAGRAM)

/* What the list in a request is for. Only data that goes out can be inline. */
enum list_use { UNUSED, GATHER, SCATTER };

#define OPERATION(wr, wqe, wc, ...) \
	[IB_WR_##wr] = { MLX5_OPCODE_##wqe, IB_WC_##wc, __VA_ARGS__ }

static const struct operation {
	u8 code;
	u8 completes_as;
	u8 qp_types;
	u8 list_use;
	u8 units;		/* of operands, at most */
	u8 byte_len;		/* of its completion, if that is fixed */
} operations[] = {
	OPERATION(SEND, SEND, SEND, ON_ALL, GATHER),
	OPERATION(SEND_WITH_IMM, SEND_IMM, SEND, ON_ALL, GATHER),
	OPERATION(SEND_WITH_INV, SEND_INVAL, SEND, ON_RC, GATHER),
	OPERATION(RDMA_WRITE, RDMA_WRITE, RDMA_WRITE, ON_CONNECTED, GATHER, 1),
	OPERATION(RDMA_WRITE_WITH_IMM, RDMA_WRITE_IMM, RDMA_WRITE, ON_CONNECTED, GATHER, 1),
	OPERATION(RDMA_READ, RDMA_READ, RDMA_READ, ON_RC, SCATTER, 1),
	OPERATION(ATOMIC_CMP_AND_SWP, ATOMIC_CS, COMP_SWAP, ON_RC, SCATTER, 2, sizeof(u64)),
	OPERATION(ATOMIC_FETCH_AND_ADD, ATOMIC_FA, FETCH_ADD, ON_RC, SCATTER, 2, sizeof(u64)),
	OPERATION(LOCAL_INV, UMR, LOCAL_INV, ON_CONNECTED, UNUSED, UMR_UNITS),
	OPERATION(REG_MR, UMR, REG_MR, ON_CONNECTED, UNUSED, UMR_UNITS + BLOCK / UNIT),
};

static __always_inline void cx_mlx5_put_address(struct wqe *wqe, const struct ib_ud_wr *wr)
{
	struct mlx5_av *av = APPEND(wqe, mlx5_av);

	*av = to_cx_mlx5_ah(to_cx_ah(wr->ah))->av;
	av->key.qkey.qkey = cpu_to_be32(wr->remote_qkey);
	av->dqp_dct = cpu_to_be32(MLX5_EXTENDED_UD_AV | wr->remote_qpn);
}

static __always_inline void cx_mlx5_put_remote(struct wqe *wqe, u64 address, u32 key)
{
	*APPEND(wqe, mlx5_wqe_raddr_seg) = (struct mlx5_wqe_raddr_seg) {
		.raddr = cpu_to_be64(address),
		.rkey = cpu_to_be32(key),
	};
}

static void cx_mlx5_put_atomic(struct wqe *wqe, const struct ib_atomic_wr *wr)
{
	bool swap = wr->wr.opcode == IB_WR_ATOMIC_CMP_AND_SWP;

	cx_mlx5_put_remote(wqe, wr->remote_addr, wr->rkey);
	*APPEND(wqe, mlx5_wqe_atomic_seg) = (struct mlx5_wqe_atomic_seg) {
		.swap_add = cpu_to_be64(swap ? wr->swap : wr->compare_add),
		.compare = cpu_to_be64(swap ? wr->compare_add : 0),
	};
}

static void cx_mlx5_put_invalidation(struct wqe *wqe)
{
	*APPEND(wqe, mlx5_wqe_umr_ctrl_seg) = (struct mlx5_wqe_umr_ctrl_seg) {
		.flags = MLX5_UMR_INLINE,
		.mkey_mask = cpu_to_be64(MLX5_MKEY_MASK_FREE),
	};
	*APPEND(wqe, mlx5_mkey_seg) = (struct mlx5_mkey_seg) {
		.status = MLX5_MKEY_STATUS_FREE,
	};
}

/* A page list of one block goes in the WQE; the card fetches a longer one. */
static int cx_mlx5_put_registration(struct wqe *wqe, const struct ib_reg_wr *wr)
{
	struct cx_ib_mr *mr = to_cx_mr(wr->mr);
	u32 bytes = ALIGN(mr->list.count * sizeof(__be64), BLOCK);
	bool atomic = wr->access & IB_ACCESS_REMOTE_ATOMIC;
	struct ib_sge list = {
		.addr = mr->list.dma,
		.length = bytes,
		.lkey = wqe->qp->ib.pd->local_dma_lkey,
	};

	if (unlikely(mr->kind != CX_MR_FAST ||
		     (atomic && cx_mlx5_ibdev_of(mr)->umr_fixes_atomic)))
		return -EINVAL;

	*APPEND(wqe, mlx5_wqe_umr_ctrl_seg) = (struct mlx5_wqe_umr_ctrl_seg) {
		.flags = MLX5_UMR_CHECK_NOT_FREE | (bytes <= BLOCK ? MLX5_UMR_INLINE : 0),
		.xlt_octowords = cpu_to_be16(bytes / UNIT),
		.mkey_mask = cpu_to_be64(REGISTERED_FIELDS |
					 (atomic ? MLX5_MKEY_MASK_A : 0)),
	};
	*APPEND(wqe, mlx5_mkey_seg) = (struct mlx5_mkey_seg) {
		.flags = cx_mlx5_wr_permissions(wr->access) | MLX5_MKC_ACCESS_MODE_MTT,
		.qpn_mkey7_0 = cpu_to_be32(CX_MLX5_ANY_QP << 8 | (u8)wr->key),
		.flags_pd = cpu_to_be32(MLX5_MKEY_REMOTE_INVAL),
		.start_addr = cpu_to_be64(mr->ib.iova),
		.len = cpu_to_be64(mr->ib.length),
		.xlt_oct_size = cpu_to_be32(bytes / UNIT),
		.log2_page_size = ilog2(mr->ib.page_size),
	};
	if (bytes > BLOCK)
		cx_ib_set_data_seg(APPEND(wqe, cx_data_seg), &list);
	else if (bytes)
		memcpy(cx_mlx5_wr_append(wqe, BLOCK), mr->list.pages, BLOCK);
	return 0;
}

/* Writes what lies between the control segment and the data. */
static __always_inline int cx_mlx5_put_operands(struct wqe *wqe, const struct ib_send_wr *wr,
						enum ib_wr_opcode opcode)
{
	switch (opcode) {
	case IB_WR_SEND_WITH_IMM:
		wqe->ctrl->imm = wr->ex.imm_data;
		break;
	case IB_WR_SEND_WITH_INV:
		wqe->ctrl->imm = cpu_to_be32(wr->ex.invalidate_rkey);
		break;
	case IB_WR_RDMA_WRITE_WITH_IMM:
		wqe->ctrl->imm = wr->ex.imm_data;
		fallthrough;
	case IB_WR_RDMA_WRITE:
	case IB_WR_RDMA_READ:
		cx_mlx5_put_remote(wqe, rdma_wr(wr)->remote_addr, rdma_wr(wr)->rkey);
		break;
	case IB_WR_ATOMIC_CMP_AND_SWP:
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		cx_mlx5_put_atomic(wqe, atomic_wr(wr));
		break;
	case IB_WR_LOCAL_INV:
		wqe->ctrl->umr_mkey = cpu_to_be32(wr->ex.invalidate_rkey);
		cx_mlx5_put_invalidation(wqe);
		break;
	case IB_WR_REG_MR:
		wqe->ctrl->umr_mkey = cpu_to_be32(reg_wr(wr)->key);
		return cx_mlx5_put_registration(wqe, reg_wr(wr));
	default:
		break;
	}
	return 0;
}

static u64 cx_mlx5_payload_size(const struct ib_send_wr *wr)
{
	u64 size = 0;

	for (int i = 0; i < wr->num_sge; i++)
		size += wr->sg_list[i].length;
	return size;
}

static void cx_mlx5_put_inline(struct wqe *wqe, const struct ib_send_wr *wr)
{
	APPEND(wqe, mlx5_wqe_inline_seg)->byte_count =
		cpu_to_be32(MLX5_INLINE_SEG | cx_mlx5_payload_size(wr));

	for (int i = 0; i < wr->num_sge; i++) {
		const void *from = (void *)(uintptr_t)wr->sg_list[i].addr;
		u32 n;

		for (u32 left = wr->sg_list[i].length; left; left -= n, from += n) {
			n = min(left, BLOCK - wqe->size % BLOCK);
			memcpy(cx_mlx5_wr_append(wqe, n), from, n);
		}
	}
}

static __always_inline void cx_mlx5_put_list(struct wqe *wqe, const struct ib_send_wr *wr)
{
	const struct ib_sge *sge = wr->sg_list;

	/* To the card, a length of zero means 2 GiB. */
	for (u32 left = wr->num_sge; left; left--, sge++)
		if (likely(sge->length))
			cx_ib_set_data_seg(APPEND(wqe, cx_data_seg), sge);
}

/*
 * A registration takes the fence that the card asks for. The card would also let
 * later requests pass it, so these wait: the rest of its list, and the first
 * request of the next.
 */
static __always_inline u8 cx_mlx5_take_fence(struct cx_mlx5_ib_qp *qp, const struct ib_send_wr *wr,
					     enum ib_wr_opcode opcode)
{
	u8 fence = qp->next_fence;

	if (opcode == IB_WR_REG_MR) {
		fence = cx_mlx5_ibdev_of(&qp->base)->umr_fence;
		qp->list_fence = MLX5_FENCE_MODE_INITIATOR_SMALL;
	} else if (unlikely(wr->send_flags & IB_SEND_FENCE)) {
		fence = fence ? MLX5_FENCE_MODE_SMALL_AND_FENCE : MLX5_FENCE_MODE_FENCE;
	}
	qp->next_fence = qp->list_fence;
	return fence;
}

static __always_inline void cx_mlx5_wr_finish(struct wqe *wqe, const struct ib_send_wr *wr,
					      enum ib_wr_opcode opcode, const struct operation *op)
{
	u8 fence = cx_mlx5_take_fence(to_cx_mlx5_qp(wqe->qp), wr, opcode);
	struct cx_ib_slot *slot;

	slot = cx_mlx5_wr_push(wqe, wr->wr_id, op->code, fence | cx_mlx5_wr_events(wqe->qp, wr));
	slot->opcode = op->completes_as;
	slot->byte_len = op->byte_len;
}

/* NULL if the QP cannot do it. */
static __always_inline const struct operation *
cx_mlx5_find_operation(const struct cx_ib_qp *qp, enum ib_wr_opcode opcode)
{
	if (likely(opcode < ARRAY_SIZE(operations) &&
		   operations[opcode].qp_types & BIT(qp->ib.qp_type)))
		return &operations[opcode];
	/* Draining posts a write to a QP of any type, only to see it flushed. */
	if (opcode == IB_WR_RDMA_WRITE && qp->state == IB_QPS_ERR)
		return &operations[IB_WR_RDMA_WRITE];
	return NULL;
}

/* The most units that the list of @wr will take, or an errno. */
static __always_inline int cx_mlx5_list_units(const struct cx_ib_qp *qp,
					      const struct ib_send_wr *wr,
					      const struct operation *op, bool inlined)
{
	/* The count has been checked, and the cast lets the compiler know. */
	if (!inlined)
		return op->list_use == UNUSED ? 0 : (u16)wr->num_sge;
	if (op->list_use != GATHER || cx_mlx5_payload_size(wr) > qp->cap.max_inline_data)
		return -EINVAL;
	if (!wr->num_sge)
		return 0;
	return DIV_ROUND_UP(sizeof(struct mlx5_wqe_inline_seg) + cx_mlx5_payload_size(wr), UNIT);
}

static __always_inline int cx_mlx5_write_as(struct cx_ib_qp *qp, const struct ib_send_wr *wr,
					    enum ib_wr_opcode opcode, bool inlined)
{
	const struct operation *op = cx_mlx5_find_operation(qp, opcode);
	int err, list = op ? cx_mlx5_list_units(qp, wr, op, inlined) : -EINVAL;
	struct wqe wqe = { qp };
	bool addressed;
	u32 units;

	if (unlikely(list < 0))
		return opcode == IB_WR_REG_MR_INTEGRITY ? cx_mlx5_write_integrity(qp, reg_wr(wr)) : list;
	addressed = op->qp_types & ON_DATAGRAM & BIT(qp->ib.qp_type);
	units = UNITS(mlx5_wqe_ctrl_seg) + (addressed ? UNITS(mlx5_av) : 0) + op->units + list;
	if (unlikely(!cx_ib_wq_has_room(&qp->sq, DIV_ROUND_UP(units, BLOCK / UNIT))))
		return cx_ib_wq_full(&qp->sq);

	wqe.ctrl = cx_ib_wqe(&qp->sq, qp->sq.head);
	*APPEND(&wqe, mlx5_wqe_ctrl_seg) = (struct mlx5_wqe_ctrl_seg) {};
	if (addressed)
		cx_mlx5_put_address(&wqe, ud_wr(wr));
	err = cx_mlx5_put_operands(&wqe, wr, opcode);
	if (unlikely(err))
		return err;
	if (list && inlined)
		cx_mlx5_put_inline(&wqe, wr);
	else if (op->list_use != UNUSED && !inlined)
		cx_mlx5_put_list(&wqe, wr);
	cx_mlx5_wr_finish(&wqe, wr, opcode, op);
	return 0;
}

static noinline int cx_mlx5_write_any(struct cx_ib_qp *qp, const struct ib_send_wr *wr)
{
	return cx_mlx5_write_as(qp, wr, wr->opcode, wr->send_flags & IB_SEND_INLINE);
}

/* Every protocol's commonest request gets a copy of its own, without the others' branches. */
static __always_inline int cx_mlx5_write_request(struct cx_ib_qp *qp, const struct ib_send_wr *wr)
{
	if (wr->opcode == IB_WR_SEND && !(wr->send_flags & IB_SEND_INLINE))
		return cx_mlx5_write_as(qp, wr, IB_WR_SEND, false);
	return cx_mlx5_write_any(qp, wr);
}

static __always_inline void cx_mlx5_wr_ring(struct cx_ib_qp *base)
{
	struct cx_mlx5_ib_qp *qp = to_cx_mlx5_qp(base);

	cx_mlx5_ring_send(cx_mlx5_of(base), &base->mem.db, base->sq.head, qp->last_wqe,
			  &qp->register_offset);
	qp->list_fence = MLX5_FENCE_MODE_NONE;
}

int cx_mlx5_post_send(struct ib_qp *ib, const struct ib_send_wr *wr,
		      const struct ib_send_wr **bad_wr)
{
	struct cx_mlx5_ib_qp *qp = to_cx_mlx5_qp(to_cx_qp(ib));

	if (unlikely(qp->has_senders))
		return cx_mlx5_gsi_post_send(qp, wr, bad_wr);
	return cx_ib_post_send(&qp->base, wr, bad_wr, cx_mlx5_write_request, cx_mlx5_wr_ring);
}

static int cx_mlx5_write_umr(struct cx_ib_qp *qp, const struct ib_send_wr *wr)
{
	const struct cx_mlx5_umr_wr *umr = container_of(wr, struct cx_mlx5_umr_wr, wr);
	const struct operation *op = &operations[IB_WR_REG_MR];
	struct wqe wqe = { qp, cx_ib_wqe(&qp->sq, qp->sq.head) };

	if (!cx_ib_wq_has_room(&qp->sq, DIV_ROUND_UP(1 + op->units, BLOCK / UNIT)))
		return -ENOMEM;

	*APPEND(&wqe, mlx5_wqe_ctrl_seg) = (struct mlx5_wqe_ctrl_seg) {};
	wqe.ctrl->umr_mkey = cpu_to_be32(umr->key);
	*APPEND(&wqe, mlx5_wqe_umr_ctrl_seg) = umr->ctrl;
	*APPEND(&wqe, mlx5_mkey_seg) = umr->mkc;
	if (umr->list.length)
		cx_ib_set_data_seg(APPEND(&wqe, cx_data_seg), &umr->list);
	else if (umr->line)
		memcpy(cx_mlx5_wr_append(&wqe, BLOCK), umr->line, BLOCK);
	to_cx_mlx5_qp(qp)->next_fence = MLX5_FENCE_MODE_INITIATOR_SMALL;
	cx_mlx5_wr_finish(&wqe, wr, wr->opcode, op);
	return 0;
}

int cx_mlx5_post_umr(struct cx_mlx5_ib_qp *qp, const struct cx_mlx5_umr_wr *wr)
{
	const struct ib_send_wr *bad_wr;

	return cx_ib_post_send(&qp->base, &wr->wr, &bad_wr, cx_mlx5_write_umr, cx_mlx5_wr_ring);
}
