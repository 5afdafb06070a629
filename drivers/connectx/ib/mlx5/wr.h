/* SPDX-License-Identifier: GPL-2.0 */
/* Writing one WQE. wr.c describes their shape. */
#ifndef CX_IB_MLX5_WR_H
#define CX_IB_MLX5_WR_H

#include "priv.h"

#define UNIT			MLX5_SEND_WQE_DS
#define BLOCK			MLX5_SEND_WQE_BB

#define REGISTERED_FIELDS	(MLX5_MKEY_MASK_FREE | MLX5_MKEY_MASK_KEY | \
				 MLX5_MKEY_MASK_START_ADDR | MLX5_MKEY_MASK_LEN | \
				 MLX5_MKEY_MASK_PAGE_SIZE | MLX5_MKEY_MASK_LR | \
				 MLX5_MKEY_MASK_LW | MLX5_MKEY_MASK_RR | \
				 MLX5_MKEY_MASK_RW | MLX5_MKEY_MASK_EN_RINVAL | \
				 MLX5_MKEY_MASK_SMALL_FENCE)

/* The WQE that is being written at the head of a send queue. */
struct wqe {
	struct cx_ib_qp *qp;
	struct mlx5_wqe_ctrl_seg *ctrl;
	u32 size;		/* in bytes, so far */
};

/* The next @size bytes, which must lie within one block. */
static __always_inline void *cx_mlx5_wr_append(struct wqe *wqe, u32 size)
{
	struct cx_ib_qp *qp = wqe->qp;
	u32 at = wqe->size;

	wqe->size += size;
	if (likely(at < BLOCK))
		return (void *)wqe->ctrl + at;
	return cx_ib_wqe(&qp->sq, qp->sq.head + at / BLOCK) + at % BLOCK;
}

#define APPEND(wqe, type)	((struct type *)cx_mlx5_wr_append(wqe, sizeof(struct type)))

static inline u8 cx_mlx5_wr_permissions(int access)
{
	u8 granted = MLX5_PERM_UMR_EN | MLX5_PERM_LOCAL_READ;

	if (access & IB_ACCESS_LOCAL_WRITE)
		granted |= MLX5_PERM_LOCAL_WRITE;
	if (access & IB_ACCESS_REMOTE_READ)
		granted |= MLX5_PERM_REMOTE_READ;
	if (access & IB_ACCESS_REMOTE_WRITE)
		granted |= MLX5_PERM_REMOTE_WRITE;
	if (access & IB_ACCESS_REMOTE_ATOMIC)
		granted |= MLX5_PERM_ATOMIC;
	return granted;
}

static __always_inline u8 cx_mlx5_wr_events(const struct cx_ib_qp *qp, const struct ib_send_wr *wr)
{
	u8 flags = 0;

	if (wr->send_flags & IB_SEND_SIGNALED || qp->signal_all)
		flags |= MLX5_WQE_CTRL_CQ_UPDATE;
	if (wr->send_flags & IB_SEND_SOLICITED)
		flags |= MLX5_WQE_CTRL_SOLICITED;
	return flags;
}

/* Completes the control segment, with its fence and events in @flags, and books the WQE. */
static __always_inline struct cx_ib_slot *cx_mlx5_wr_push(struct wqe *wqe, u64 wr_id, u8 opcode,
							  u8 flags)
{
	struct cx_ib_qp *qp = wqe->qp;
	u32 index = qp->sq.head;
	struct cx_ib_slot *slot = cx_ib_wq_push(&qp->sq, wr_id, DIV_ROUND_UP(wqe->size, BLOCK));

	wqe->ctrl->fm_ce_se = flags;
	wqe->ctrl->opmod_idx_opcode = cpu_to_be32((u16)index << 8 | opcode);
	wqe->ctrl->qpn_ds = cpu_to_be32(qp->obj.number << 8 | DIV_ROUND_UP(wqe->size, UNIT));
	to_cx_mlx5_qp(qp)->last_wqe = wqe->ctrl;
	return slot;
}

#endif
