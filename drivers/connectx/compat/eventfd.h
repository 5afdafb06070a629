/* SPDX-License-Identifier: GPL-2.0 */
/* Older kernels take the amount to add to an eventfd. See compat.h for the rule. */
#ifndef CX_COMPAT_EVENTFD_H
#define CX_COMPAT_EVENTFD_H

#include <linux/eventfd.h>

#ifdef CX_HAVE_EVENTFD_AMOUNT
#define eventfd_signal(ctx)	eventfd_signal(ctx, 1)
#endif

#endif
