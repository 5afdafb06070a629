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

#endif
