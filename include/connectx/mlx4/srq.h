/* SPDX-License-Identifier: GPL-2.0 */
/* Shared receive queues. */
#ifndef CONNECTX_MLX4_SRQ_H
#define CONNECTX_MLX4_SRQ_H

#include <connectx/mlx4/mkey.h>

struct cx_mlx4_srq_attr {
	struct cx_pages *pages;
	u32 entries;
	u8 shift;			/* of an entry's size */
	dma_addr_t db;
	u32 pd;
	bool xrc;
	u32 xrcd;			/* these two only with @xrc */
	u32 cq;
};

struct cx_mlx4_srq {
	u32 number;
	struct cx_mlx4_mtt mtt;
};

int cx_mlx4_srq_create(struct cx_mlx4_dev *mdev, struct cx_mlx4_srq *srq,
		       const struct cx_mlx4_srq_attr *attr);
void cx_mlx4_srq_destroy(struct cx_mlx4_dev *mdev, struct cx_mlx4_srq *srq);
int cx_mlx4_srq_arm(struct cx_mlx4_dev *mdev, const struct cx_mlx4_srq *srq, u32 limit);
int cx_mlx4_srq_query(struct cx_mlx4_dev *mdev, const struct cx_mlx4_srq *srq, u32 *limit);

#endif
