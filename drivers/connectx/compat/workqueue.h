/* SPDX-License-Identifier: GPL-2.0 */
/* Differences between kernels in workqueues. See compat.h for the rule. */
#ifndef CX_COMPAT_WORKQUEUE_H
#define CX_COMPAT_WORKQUEUE_H

#include <linux/workqueue.h>

/* A kernel that has the new name logs each use of the old one as deprecated. */
#ifndef CX_HAVE_SYSTEM_DFL_WQ
#define system_dfl_wq	system_unbound_wq
#endif

#endif
