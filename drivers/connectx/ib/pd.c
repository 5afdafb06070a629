// SPDX-License-Identifier: GPL-2.0
/* Protection domains and XRC domains. */
#include "ib/pd.h"
#include "ib/ucontext.h"

int cx_ib_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct cx_ib_pd *pd = to_cx_pd(ibpd);
	const struct cx_ib_family *family = cx_ibdev_of(pd)->family;
	int err;

	if (READ_ONCE(cx_ibdev_of(pd)->consumers.closed))
		return -ENODEV;

	mutex_init(&pd->windows_lock);
	err = family->pd->create(pd);
	if (err)
		return err;

	err = cx_ib_respond_number(udata, pd->number);
	if (err)
		family->pd->destroy(pd);
	return err;
}

int cx_ib_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	to_cx_ibdev(ibpd->device)->family->pd->destroy(to_cx_pd(ibpd));
	cx_ib_connection_pd_gone(to_cx_pd(ibpd));
	return 0;
}

int cx_ib_alloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata)
{
	return to_cx_ibdev(ibxrcd->device)->family->pd->create_xrcd(to_cx_xrcd(ibxrcd));
}

int cx_ib_dealloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata)
{
	to_cx_ibdev(ibxrcd->device)->family->pd->destroy_xrcd(to_cx_xrcd(ibxrcd));
	return 0;
}
