// SPDX-License-Identifier: GPL-2.0
/* Address handles. */
#include "ib/ah.h"
#include "ib/port.h"

#define CX_MAX_SL	15

/* For an address handle or a QP. The RDMA core has checked the source GID. */
bool cx_ib_path_ok(struct cx_ib_dev *ibdev, const struct rdma_ah_attr *path)
{
	u32 port = rdma_ah_get_port_num(path);

	return cx_ib_rdma_port(ibdev, port) && path->type == rdma_ah_find_type(&ibdev->ib, port) &&
	       rdma_ah_get_sl(path) <= CX_MAX_SL;
}

/* The family then builds its address vector from ah->attr. Neither may sleep. */
int cx_ib_ah_init(struct cx_ib_ah *ah, const struct rdma_ah_attr *attr)
{
	if (!cx_ib_path_ok(cx_ibdev_of(ah), attr))
		return cx_ib_refuse(ah->ib.device, -EINVAL,
				    "an address has a bad port, type or SL");

	ah->attr = *attr;
	/* The RDMA core holds that reference, in ib.sgid_attr. */
	ah->attr.grh.sgid_attr = NULL;
	return 0;
}

int cx_ib_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr)
{
	*attr = to_cx_ah(ibah)->attr;
	return 0;
}

/* The card never hears of an address handle: each send carries a copy. */
int cx_ib_destroy_ah(struct ib_ah *ibah, u32 flags)
{
	return 0;
}
