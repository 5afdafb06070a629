/* SPDX-License-Identifier: GPL-2.0 */
/* Differences between kernels in dma-buf. See compat.h for the rule. */
#ifndef CX_COMPAT_DMA_BUF_H
#define CX_COMPAT_DMA_BUF_H

#include <linux/dma-buf.h>

#ifndef CX_HAVE_INVALIDATE_MAPPINGS
#define invalidate_mappings	move_notify
#endif

#endif
