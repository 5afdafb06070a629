/* SPDX-License-Identifier: GPL-2.0 */
/* Firmware's objects, and the commands that all of them have. */
#ifndef CONNECTX_MLX5_CMD_H
#define CONNECTX_MLX5_CMD_H

#include <connectx/mlx5/device.h>

/**
 * DOC: mlx5 objects
 *
 * A client states what it wants in an ``_attr`` structure, and the core writes
 * the command. Each such call sleeps until firmware has answered, and returns 0
 * or an errno. An object is known by its type and its number. It belongs to the
 * user context ``uid``, which every command on it carries; 0 is the kernel's.
 */
enum cx_mlx5_type {
	/* These have no context, and come from cx_mlx5_alloc(). */
	CX_MLX5_PD,
	CX_MLX5_XRCD,
	CX_MLX5_TRANSPORT_DOMAIN,
	CX_MLX5_Q_COUNTER,
	CX_MLX5_FLOW_COUNTER,
	CX_MLX5_UAR,

	CX_MLX5_EQ,
	CX_MLX5_CQ,
	CX_MLX5_QP,
	CX_MLX5_DCT,
	CX_MLX5_SRQ,
	CX_MLX5_XRC_SRQ,
	CX_MLX5_RMP,
	CX_MLX5_SQ,
	CX_MLX5_RQ,
	CX_MLX5_RQT,
	CX_MLX5_TIS,
	CX_MLX5_TIR,
	CX_MLX5_PSV,
	CX_MLX5_UCTX,
	CX_MLX5_UMEM,
	CX_MLX5_MKEY,
	CX_MLX5_MR_MKEY,	/* an mkey that a memory window may be bound to */
};

int cx_mlx5_alloc(struct cx_mlx5_dev *mdev, enum cx_mlx5_type type, u16 uid, u32 *number);
int cx_mlx5_try_destroy(struct cx_mlx5_dev *mdev, enum cx_mlx5_type type, u16 uid, u32 number);
int cx_mlx5_destroy(struct cx_mlx5_dev *mdev, enum cx_mlx5_type type, u16 uid, u32 number);

#endif
