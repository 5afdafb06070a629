/* SPDX-License-Identifier: GPL-2.0 */
/* Protection domains and XRC domains. */
#ifndef CX_IB_PD_H
#define CX_IB_PD_H

#include "ib/device.h"

struct cx_ib_pd {
	struct ib_pd ib;
	u32 number;
	struct mutex windows_lock;	/* protects @windows */
	u32 windows;
	bool connected;			/* counted in ibdev->consumers.pds */
};

struct cx_ib_xrcd {
	struct ib_xrcd ib;
	u32 number;
};

#define to_cx_pd(p)		container_of(p, struct cx_ib_pd, ib)
#define to_cx_xrcd(p)		container_of(p, struct cx_ib_xrcd, ib)

/**
 * struct cx_ib_pd_ops - the numbers of domains
 * @create: sets pd->number
 * @destroy: gives it back
 * @create_xrcd: sets xrcd->number
 * @destroy_xrcd: gives it back
 */
struct cx_ib_pd_ops {
	int (*create)(struct cx_ib_pd *pd);
	void (*destroy)(struct cx_ib_pd *pd);
	int (*create_xrcd)(struct cx_ib_xrcd *xrcd);
	void (*destroy_xrcd)(struct cx_ib_xrcd *xrcd);
};

int cx_ib_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata);
int cx_ib_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata);
int cx_ib_alloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata);
int cx_ib_dealloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata);

/* quiesce.c */
void cx_ib_connection_pd_gone(struct cx_ib_pd *pd);

#endif
