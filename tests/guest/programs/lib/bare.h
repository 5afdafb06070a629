/* SPDX-License-Identifier: GPL-2.0 */
/* A context with no provider behind it, and sound requests to spoil. */
#ifndef BARE_H
#define BARE_H

#include <rdma/mlx4-abi.h>
#include <rdma/mlx5-abi.h>
#include <rdma/mlx5_user_ioctl_verbs.h>

#include "raw.h"

#define QUEUE_BYTES (16 * PAGE)
#define NO_CHANNEL (-1)

struct bare {
	int fd;
	bool mlx5;
	uint32_t pd, cq;
	struct raw_uar uar;	/* mlx5 only */
	bool fixed_uar;		/* as rdma-core before version 29 has it */
	uint64_t record, unmapped, read_only;
};

struct cq_request {
	struct ib_uverbs_create_cq core;
	union {
		struct mlx4_ib_create_cq mlx4;
		struct mlx5_ib_create_cq mlx5;
	};
};

struct qp_request {
	struct ib_uverbs_create_qp core;
	union {
		struct mlx4_ib_create_qp mlx4;
		struct mlx5_ib_create_qp mlx5;
	};
};

/* It has a PD and a CQ. */
struct bare bare_open(struct device *dev, bool fixed_uar);
struct mlx5_ib_alloc_ucontext_req_v2 good_context(bool fixed_uar);
struct cq_request good_cq(struct bare *bare);
struct qp_request good_qp(struct bare *bare);

/* Each returns 0 or an error number, and leaves the new handle in bare_reply[0]. */
extern uint32_t bare_reply[64];
int create_cq(struct bare *bare, struct cq_request request);
int create_qp(struct bare *bare, struct qp_request request);

bool mappable(struct bare *bare, uint64_t offset, size_t length);

#endif
