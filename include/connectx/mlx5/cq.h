/* SPDX-License-Identifier: GPL-2.0 */
/* Completion queues: their commands, entries and doorbell. */
#ifndef CONNECTX_MLX5_CQ_H
#define CONNECTX_MLX5_CQ_H

#include <linux/mlx5/cq.h>

#include <connectx/mlx5/cmd.h>

struct cx_mlx5_cq_attr {
	u16 uid;
	struct cx_pages *pages;
	const struct cx_db *db;
	u32 entries;
	u32 cqe_size;
	u32 uar;
	const struct cx_eq *eq;
	bool ignore_overrun;
	bool padded;		/* the card writes all 128 bytes of each entry */
};

int cx_mlx5_cq_create(struct cx_mlx5_dev *mdev, const struct cx_mlx5_cq_attr *attr, u32 *number);
int cx_mlx5_cq_resize(struct cx_mlx5_dev *mdev, u32 number, const struct cx_mlx5_cq_attr *attr);
int cx_mlx5_cq_moderate(struct cx_mlx5_dev *mdev, u16 uid, u32 number, u16 count, u16 usecs);

/* A CQ's entry of 128 bytes has the fields in its second half. */
static inline const struct mlx5_cqe64 *cx_mlx5_cqe(const void *entry, u32 cqe_size)
{
	return entry + cqe_size - sizeof(struct mlx5_cqe64);
}

static inline u8 cx_mlx5_cqe_kind(const struct mlx5_cqe64 *cqe)
{
	return cqe->op_own >> 4;
}

/* Arms a kernel CQ, whose record already holds @word. */
static inline void cx_mlx5_ring_cq(struct cx_mlx5_dev *mdev, u32 word, u32 cq)
{
	cx_ring64(mdev->doorbells + MLX5_CQ_DOORBELL, word, cq);
}

#endif
