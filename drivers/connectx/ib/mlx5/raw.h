/* SPDX-License-Identifier: GPL-2.0 */
/* Plain Ethernet frames for processes: their queues, and the rules that steer them. */
#ifndef CX_IB_MLX5_RAW_H
#define CX_IB_MLX5_RAW_H

#include <connectx/mlx5/steering.h>

#include "priv.h"

/* A process's SQ or RQ. */
struct cx_mlx5_raw_queue {
	struct cx_object obj;
	struct cx_ib_mem mem;		/* without pages until the queue is made */
	enum cx_mlx5_type type;
	enum cx_mlx5_wq_state state;	/* as last set or seen */
	u32 number;
};

/* A default rule for all frames takes two. */
struct cx_mlx5_ib_flow {
	struct ib_flow ib;
	struct cx_mlx5_claim *tir;	/* held, if it is a process's own */
	unsigned int num_rules;
	struct cx_mlx5_rule rules[2];
};

/* raw_queue.c. The caller sets obj.event, and in @attr all but the memory. */
int cx_mlx5_raw_sq_open(struct cx_mlx5_raw_queue *sq, struct cx_ib_ucontext *ctx,
			struct cx_mlx5_sq_attr *attr, u64 ring, u64 db);
int cx_mlx5_raw_rq_open(struct cx_mlx5_raw_queue *rq, struct cx_ib_ucontext *ctx,
			struct cx_mlx5_rq_attr *attr, u64 ring, u64 db);
void cx_mlx5_raw_queue_close(struct cx_mlx5_raw_queue *queue);
int cx_mlx5_raw_queue_refresh(struct cx_mlx5_raw_queue *queue);
int cx_mlx5_raw_queue_move(struct cx_mlx5_raw_queue *queue, struct cx_mlx5_wq_change change);

/* raw_qp.c */
bool cx_mlx5_raw_qp_has_name(struct cx_ib_qp *qp, u32 name);
const u32 *cx_mlx5_raw_qp_tir(struct ib_qp *ibqp);

/* flow.c. Frames go to @attr's TIR, if any. */
struct ib_flow *cx_mlx5_flow_open(struct ib_device *ib, struct cx_mlx5_rule_attr *attr,
				  u16 priority, bool passes_on);

#endif
