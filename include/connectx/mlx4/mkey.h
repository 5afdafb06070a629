/* SPDX-License-Identifier: GPL-2.0 */
/* Memory translation: page lists (MTTs) and the keys that name them (MPTs). */
#ifndef CONNECTX_MLX4_MKEY_H
#define CONNECTX_MLX4_MKEY_H

#include <connectx/mlx4/device.h>

/* A run of entries in the memory translation table: a buffer's page list. */
struct cx_mlx4_mtt {
	unsigned long first;
	unsigned long count;		/* 0 if there is none */
	unsigned int page_shift;
};

int cx_mlx4_mtt_create(struct cx_mlx4_dev *mdev, struct cx_mlx4_mtt *mtt,
		       struct cx_pages *pages);
void cx_mlx4_mtt_destroy(struct cx_mlx4_dev *mdev, struct cx_mlx4_mtt *mtt);

enum cx_mlx4_mpt_type {
	CX_MLX4_MPT_PHYSICAL,	/* all of bus address space */
	CX_MLX4_MPT_REGION,	/* @length bytes at @iova, in @pages */
	CX_MLX4_MPT_FAST,	/* for a WQE to fill, with up to @max_pages */
	CX_MLX4_MPT_WINDOW_1,
	CX_MLX4_MPT_WINDOW_2,
};

struct cx_mlx4_mpt_attr {
	enum cx_mlx4_mpt_type type;
	u32 pd;
	u32 access;			/* MLX4_PERM_* */
	u32 max_pages;
	u64 iova;
	u64 length;
	struct cx_pages *pages;
};

struct cx_mlx4_mpt {
	u32 key;
	bool open;			/* the card holds its entry */
	struct cx_mlx4_mtt mtt;
};

int cx_mlx4_mpt_create(struct cx_mlx4_dev *mdev, struct cx_mlx4_mpt *key,
		       const struct cx_mlx4_mpt_attr *attr);
int cx_mlx4_mpt_change(struct cx_mlx4_dev *mdev, struct cx_mlx4_mpt *key,
		       const struct cx_mlx4_mpt_attr *attr);
int cx_mlx4_mpt_destroy(struct cx_mlx4_dev *mdev, struct cx_mlx4_mpt *key);

#endif
