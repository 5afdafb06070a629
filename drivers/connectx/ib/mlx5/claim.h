/* SPDX-License-Identifier: GPL-2.0 */
/* What a process owns, by firmware's numbers. See claim.c. */
#ifndef CX_IB_MLX5_CLAIM_H
#define CX_IB_MLX5_CLAIM_H

#include <linux/rbtree.h>

#include <connectx/mlx5/devx.h>

/* A process, as firmware knows it. */
struct cx_mlx5_owner {
	u16 uid;			/* 0 without DEVX */
	spinlock_t lock;		/* protects @claims, and their holders */
	struct rb_root claims;
};

/* Part of each object that a DEVX command may name. It starts as zeros. */
struct cx_mlx5_claim {
	struct rb_node node;
	struct cx_mlx5_owner *owner;	/* NULL while no command can find it */
	u32 name;
	u32 holders;
};

void cx_mlx5_claim(struct cx_mlx5_claim *claim, struct cx_mlx5_owner *owner,
		   enum cx_mlx5_type type, u32 number);
int cx_mlx5_unclaim(struct cx_mlx5_claim *claim);
bool cx_mlx5_owns(struct cx_mlx5_owner *owner, u32 name);
struct cx_mlx5_claim *cx_mlx5_claim_hold(struct cx_mlx5_owner *owner, u32 name);
void cx_mlx5_claim_release(struct cx_mlx5_claim *claim);

#endif
