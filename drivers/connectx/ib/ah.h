/* SPDX-License-Identifier: GPL-2.0 */
/* Address handles. */
#ifndef CX_IB_AH_H
#define CX_IB_AH_H

#include "ib/device.h"

struct cx_ib_ah {
	struct ib_ah ib;
	struct rdma_ah_attr attr;	/* without grh.sgid_attr */
};

#define to_cx_ah(p)		container_of(p, struct cx_ib_ah, ib)

bool cx_ib_path_ok(struct cx_ib_dev *ibdev, const struct rdma_ah_attr *path);
int cx_ib_ah_init(struct cx_ib_ah *ah, const struct rdma_ah_attr *attr);
int cx_ib_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr);
int cx_ib_destroy_ah(struct ib_ah *ibah, u32 flags);

#endif
