// SPDX-License-Identifier: GPL-2.0
/* The objects that own no memory: protection and XRC domains, and addresses. */
#include "ib/verbs.h"

#define CX_MAX_SL	15

int cx_ib_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct cx_ib_pd *pd = to_cx_pd(ibpd);
	const struct cx_ib_family *family = cx_ibdev_of(pd)->family;
	int err;

	if (READ_ONCE(cx_ibdev_of(pd)->consumers.closed))
		return -ENODEV;

	mutex_init(&pd->windows_lock);
	err = family->pd_create(pd);
	if (err)
		return err;

	err = cx_ib_respond_number(udata, pd->number);
	if (err)
		family->pd_destroy(pd);
	return err;
}

int cx_ib_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	to_cx_ibdev(ibpd->device)->family->pd_destroy(to_cx_pd(ibpd));
	cx_ib_connection_pd_gone(to_cx_pd(ibpd));
	return 0;
}

int cx_ib_alloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata)
{
	return to_cx_ibdev(ibxrcd->device)->family->xrcd_create(to_cx_xrcd(ibxrcd));
}

int cx_ib_dealloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata)
{
	to_cx_ibdev(ibxrcd->device)->family->xrcd_destroy(to_cx_xrcd(ibxrcd));
	return 0;
}

/* For an address handle or a QP. The RDMA core has checked the source GID. */
bool cx_ib_path_ok(struct cx_ib_dev *ibdev, const struct rdma_ah_attr *path)
{
	u32 port = rdma_ah_get_port_num(path);

	return cx_ib_rdma_port(ibdev, port) && path->type == rdma_ah_find_type(&ibdev->ib, port) &&
	       rdma_ah_get_sl(path) <= CX_MAX_SL;
}

int cx_ib_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
		    struct ib_udata *udata)
{
	struct cx_ib_ah *ah = to_cx_ah(ibah);
	const struct cx_ib_family *family = cx_ibdev_of(ah)->family;
	int err;

	if (!cx_ib_path_ok(cx_ibdev_of(ah), init->ah_attr))
		return -EINVAL;

	ah->attr = *init->ah_attr;
	/* The RDMA core holds that reference, in ib.sgid_attr. */
	ah->attr.grh.sgid_attr = NULL;
	err = family->ah_create(ah);
	return !err && udata && family->ah_reply ? family->ah_reply(ah, udata) : err;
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
