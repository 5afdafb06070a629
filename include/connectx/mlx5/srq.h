/* SPDX-License-Identifier: GPL-2.0 */
/* Shared receive queues. */
#ifndef CONNECTX_MLX5_SRQ_H
#define CONNECTX_MLX5_SRQ_H

#include <connectx/mlx5/wq.h>

struct cx_mlx5_srq_attr {
	struct cx_mlx5_wq_attr wq;
	enum cx_mlx5_type type;		/* from cx_mlx5_srq_type() */
	bool signed_wqes;
	u32 user_index;
	u32 xrcd;			/* these two unless it is an RMP */
	u32 cq;
};

/* ISSI 0 has one object for both kinds. From ISSI 1 the plain kind is a receive memory pool. */
static inline enum cx_mlx5_type cx_mlx5_srq_type(const struct cx_mlx5_dev *mdev, bool xrc)
{
	if (!mdev->issi)
		return CX_MLX5_SRQ;
	return xrc ? CX_MLX5_XRC_SRQ : CX_MLX5_RMP;
}

int cx_mlx5_srq_create(struct cx_mlx5_dev *mdev, const struct cx_mlx5_srq_attr *attr, u32 *number);
int cx_mlx5_srq_arm(struct cx_mlx5_dev *mdev, enum cx_mlx5_type type, u16 uid, u32 number,
		    u32 limit);
int cx_mlx5_srq_query(struct cx_mlx5_dev *mdev, enum cx_mlx5_type type, u16 uid, u32 number,
		      u32 *limit);

#endif
