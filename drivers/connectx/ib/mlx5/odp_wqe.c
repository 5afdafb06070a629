// SPDX-License-Identifier: GPL-2.0
/* The memory that a WQE names. A process wrote the WQE, so it may hold anything. No I/O. */
#include "odp.h"

/* The bytes between the address and the list, or -EINVAL for a request that has no list. */
static int cx_mlx5_operand_bytes(u8 opcode)
{
	switch (opcode) {
	case MLX5_OPCODE_SEND:
	case MLX5_OPCODE_SEND_IMM:
	case MLX5_OPCODE_SEND_INVAL:
		return 0;
	case MLX5_OPCODE_RDMA_WRITE:
	case MLX5_OPCODE_RDMA_WRITE_IMM:
	case MLX5_OPCODE_RDMA_READ:
		return sizeof(struct mlx5_wqe_raddr_seg);
	case MLX5_OPCODE_ATOMIC_CS:
	case MLX5_OPCODE_ATOMIC_FA:
		return sizeof(struct mlx5_wqe_raddr_seg) + sizeof(struct mlx5_wqe_atomic_seg);
	default:
		return -EINVAL;
	}
}

/* Starts @walk at the list of a send request. @wqe has at least one block, and its stated size. */
int cx_mlx5_walk_send(struct cx_mlx5_sge_walk *walk, const void *wqe, enum ib_qp_type type)
{
	const struct mlx5_wqe_ctrl_seg *ctrl = wqe;
	const struct mlx5_base_av *av = wqe + sizeof(*ctrl);
	int operands = cx_mlx5_operand_bytes(be32_to_cpu(ctrl->opmod_idx_opcode) &
					     MLX5_WQE_CTRL_OPCODE_MASK);
	u32 size = cx_mlx5_send_wqe_size(ctrl);
	u32 header = sizeof(*ctrl);

	if (type == IB_QPT_XRC_INI)
		header += sizeof(struct mlx5_wqe_xrc_seg);
	if (type == IB_QPT_UD || type == IB_QPT_DRIVER)
		header += be32_to_cpu(av->dqp_dct) & MLX5_EXTENDED_UD_AV ? sizeof(struct mlx5_av) :
									 sizeof(*av);
	if (operands < 0 || header + operands >= size)
		return -EINVAL;

	walk->at = wqe + header + operands;
	walk->end = wqe + size;
	walk->receive = false;
	return 0;
}
EXPORT_SYMBOL_IF_KUNIT(cx_mlx5_walk_send);

/* Sets @sge to the next range that is left of the message. False at the end of the list. */
bool cx_mlx5_walk_next(struct cx_mlx5_sge_walk *walk, struct ib_sge *sge)
{
	while (walk->at < walk->end) {
		const struct cx_data_seg *seg = walk->at;
		u32 length = be32_to_cpu(seg->byte_count), skip;
		size_t size = sizeof(*seg);
		bool in_wqe = length & MLX5_INLINE_SEG;

		if (walk->receive && !length && be32_to_cpu(seg->lkey) == walk->end_lkey)
			break;
		if (in_wqe) {
			length &= MLX5_WQE_INLINE_SEG_BYTE_COUNT_MASK;
			size = ALIGN(sizeof(struct mlx5_wqe_inline_seg) + length, MLX5_SEND_WQE_DS);
		} else if (!length) {
			length = SZ_2G;
		}
		walk->at += min_t(size_t, size, walk->end - walk->at);

		skip = min(walk->skip, length);
		walk->skip -= skip;
		if (in_wqe || skip == length)
			continue;
		sge->addr = be64_to_cpu(seg->addr) + skip;
		sge->length = length - skip;
		sge->lkey = be32_to_cpu(seg->lkey);
		return true;
	}
	return false;
}
EXPORT_SYMBOL_IF_KUNIT(cx_mlx5_walk_next);
