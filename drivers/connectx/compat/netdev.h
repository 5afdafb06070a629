/* SPDX-License-Identifier: GPL-2.0 */
/* Differences between kernels in networking. See compat.h for the rule. */
#ifndef CX_COMPAT_NETDEV_H
#define CX_COMPAT_NETDEV_H

#include <linux/netdevice.h>
#include <net/page_pool/helpers.h>

/* A netdev that cannot name its devlink port is asked for it. */
#ifdef SET_NETDEV_DEVLINK_PORT
#define CX_NDO_DEVLINK_PORT(...)
#else
#define CX_NDO_DEVLINK_PORT(getter)	.ndo_get_devlink_port = getter,
#endif

/* Older kernels share out a pool's pages only on request. */
#ifndef PP_FLAG_PAGE_FRAG
#define PP_FLAG_PAGE_FRAG	0
#endif

#ifdef CX_HAVE_DIM_SAMPLE_POINTER
#define cx_net_dim(dim, sample)	net_dim(dim, sample)
#else
#define cx_net_dim(dim, sample)	net_dim(dim, *(sample))
#endif

#endif
