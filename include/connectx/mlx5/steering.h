/* SPDX-License-Identifier: GPL-2.0 */
/* Flow tables, which lead received frames to TIRs. */
#ifndef CONNECTX_MLX5_STEERING_H
#define CONNECTX_MLX5_STEERING_H

#include <connectx/mlx5/cmd.h>

struct cx_mlx5_flow_table {
	u16 uid;
	u32 number;
};

/* A group's mask, or an entry's value. */
struct cx_mlx5_flow_match {
	const u8 *dmac;		/* NULL to ignore it */
};

/* The entries from @first to @last all compare the bits of @mask. */
struct cx_mlx5_flow_group_attr {
	u32 first;
	u32 last;
	struct cx_mlx5_flow_match mask;
};

struct cx_mlx5_flow_entry_attr {
	u32 group;
	struct cx_mlx5_flow_match value;
	u32 tir;
};

int cx_mlx5_flow_table_create(struct cx_mlx5_dev *mdev, struct cx_mlx5_flow_table *table,
			      u32 entries);
int cx_mlx5_flow_table_connect(struct cx_mlx5_dev *mdev, const struct cx_mlx5_flow_table *table);
void cx_mlx5_flow_table_destroy(struct cx_mlx5_dev *mdev, const struct cx_mlx5_flow_table *table);
int cx_mlx5_flow_group_create(struct cx_mlx5_dev *mdev, const struct cx_mlx5_flow_table *table,
			      const struct cx_mlx5_flow_group_attr *attr, u32 *number);
void cx_mlx5_flow_group_destroy(struct cx_mlx5_dev *mdev, const struct cx_mlx5_flow_table *table,
				u32 number);
int cx_mlx5_flow_entry_create(struct cx_mlx5_dev *mdev, const struct cx_mlx5_flow_table *table,
			      u32 index, const struct cx_mlx5_flow_entry_attr *attr);
void cx_mlx5_flow_entry_destroy(struct cx_mlx5_dev *mdev, const struct cx_mlx5_flow_table *table,
				u32 index);
int cx_mlx5_l2_entry_set(struct cx_mlx5_dev *mdev, u32 index, const u8 *address);

#endif
