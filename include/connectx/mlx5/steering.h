/* SPDX-License-Identifier: GPL-2.0 */
/* Flow tables, which lead received frames to TIRs. */
#ifndef CONNECTX_MLX5_STEERING_H
#define CONNECTX_MLX5_STEERING_H

#include <connectx/mlx5/cmd.h>

#define CX_MLX5_MOST_FLOW_GROUPS	4
/* The L2 table starts with the netdev's entries. The rest are for virtual functions. */
#define CX_MLX5_NETDEV_L2_ENTRIES	32

#define CX_MLX5_FLOW_PRIORITIES		16

/**
 * DOC: mlx5 steering
 *
 * A received frame walks a chain of flow tables until an entry takes it. Each
 * stage of the chain has one table, or none while nobody needs it. The rules of
 * processes come first, by priority, and what they miss reaches the netdev.
 */
enum cx_mlx5_stage {
	/* Two for each priority: the rules that also pass a frame on, and the others. */
	CX_MLX5_STAGE_RULES,
	/* Whatever their priority, so that all who ask for a group get its frames. */
	CX_MLX5_STAGE_MULTICAST = 2 * CX_MLX5_FLOW_PRIORITIES,
	CX_MLX5_STAGE_KERNEL,		/* empty; a rule can name it where there is no netdev */
	CX_MLX5_STAGE_NETDEV,
	CX_MLX5_STAGE_NETDEV_RSS,	/* off the chain: only the netdev's entries lead here */
	CX_MLX5_STAGE_LEFTOVERS,
	CX_MLX5_STAGES
};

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

/* The first entry that matches takes a frame. An entry can lead only to a later stage. */
struct cx_mlx5_flow_layout {
	u8 stage;
	u8 num_groups;
	struct cx_mlx5_flow_group groups[CX_MLX5_MOST_FLOW_GROUPS];
};

struct cx_mlx5_flow_table {
	const struct cx_mlx5_flow_layout *layout;
	u32 number;
	u32 groups[CX_MLX5_MOST_FLOW_GROUPS];
};

struct cx_mlx5_flow_entry_attr {
	struct cx_mlx5_flow_match value;
	const struct cx_mlx5_flow_table *table;	/* where frames go; or if NULL, to @tir */
	u32 tir;
};

/* Header bits as an fte_match_param, of which @criteria says the parts that count. */
struct cx_mlx5_rule_mask {
	u32 criteria;
	u32 bits[MLX5_ST_SZ_DW(fte_match_param)];
};

/* A frame that matches goes to a TIR, on to a later stage, to both, or nowhere. */
struct cx_mlx5_rule_attr {
	struct cx_mlx5_rule_mask mask;
	u32 value[MLX5_ST_SZ_DW(fte_match_param)];
	u8 stage;
	u8 onward;		/* that later stage, or 0 */
	const u32 *tir;		/* or NULL */
	u32 tag;		/* for its completion */
};

/* The core's own. */
struct cx_mlx5_rule {
	struct cx_mlx5_rule_entry *entry;
	struct list_head node;
	u32 tir;
};

int cx_mlx5_rule_add(struct cx_mlx5_dev *mdev, struct cx_mlx5_rule *rule,
		     const struct cx_mlx5_rule_attr *attr);
void cx_mlx5_rule_remove(struct cx_mlx5_dev *mdev, struct cx_mlx5_rule *rule);

int cx_mlx5_flow_table_create(struct cx_mlx5_dev *mdev, struct cx_mlx5_flow_table *table,
			      const struct cx_mlx5_flow_layout *layout);
void cx_mlx5_flow_table_destroy(struct cx_mlx5_dev *mdev, const struct cx_mlx5_flow_table *table);
int cx_mlx5_flow_entry_create(struct cx_mlx5_dev *mdev, const struct cx_mlx5_flow_table *table,
			      u32 index, const struct cx_mlx5_flow_entry_attr *attr);
void cx_mlx5_flow_entry_destroy(struct cx_mlx5_dev *mdev, const struct cx_mlx5_flow_table *table,
				u32 index);
int cx_mlx5_l2_entry_set(struct cx_mlx5_dev *mdev, u32 index, const u8 *address);

#endif
