/* SPDX-License-Identifier: GPL-2.0 */
/* Flow tables, which lead received frames to TIRs. */
#ifndef CONNECTX_MLX5_STEERING_H
#define CONNECTX_MLX5_STEERING_H

#include <connectx/mlx5/cmd.h>

#define CX_MLX5_MOST_FLOW_GROUPS	4

/* A group's mask, or an entry's value. What is zero or NULL in a mask is ignored. */
struct cx_mlx5_flow_match {
	const u8 *dmac;
	u16 ethertype;
	u8 ip_protocol;
};

/* Its entries, from the last group's end up to @end, all compare the bits of @mask. */
struct cx_mlx5_flow_group {
	u32 end;
	struct cx_mlx5_flow_match mask;
};

/* The first entry that matches takes a frame. An entry can lead only to a higher level. */
struct cx_mlx5_flow_layout {
	u8 level;
	u8 num_groups;
	struct cx_mlx5_flow_group groups[CX_MLX5_MOST_FLOW_GROUPS];
};

struct cx_mlx5_flow_table {
	const struct cx_mlx5_flow_layout *layout;
	u16 uid;
	u32 number;
	u32 groups[CX_MLX5_MOST_FLOW_GROUPS];
};

struct cx_mlx5_flow_entry_attr {
	struct cx_mlx5_flow_match value;
	const struct cx_mlx5_flow_table *table;	/* where frames go; or if NULL, to @tir */
	u32 tir;
};

int cx_mlx5_flow_table_create(struct cx_mlx5_dev *mdev, struct cx_mlx5_flow_table *table, u16 uid,
			      const struct cx_mlx5_flow_layout *layout);
int cx_mlx5_flow_table_connect(struct cx_mlx5_dev *mdev, const struct cx_mlx5_flow_table *table);
void cx_mlx5_flow_table_destroy(struct cx_mlx5_dev *mdev, const struct cx_mlx5_flow_table *table);
int cx_mlx5_flow_entry_create(struct cx_mlx5_dev *mdev, const struct cx_mlx5_flow_table *table,
			      u32 index, const struct cx_mlx5_flow_entry_attr *attr);
void cx_mlx5_flow_entry_destroy(struct cx_mlx5_dev *mdev, const struct cx_mlx5_flow_table *table,
				u32 index);
int cx_mlx5_l2_entry_set(struct cx_mlx5_dev *mdev, u32 index, const u8 *address);

#endif
