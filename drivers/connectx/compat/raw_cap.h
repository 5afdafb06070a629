/* SPDX-License-Identifier: GPL-2.0 */
/* Newer kernels judge the right to raw frames by the device's namespace. See compat.h. */
#ifndef CX_COMPAT_RAW_CAP_H
#define CX_COMPAT_RAW_CAP_H

#include <rdma/ib_verbs.h>

#ifndef CX_HAVE_RAW_CAP
static inline bool rdma_dev_has_raw_cap(const struct ib_device *ib)
{
	return capable(CAP_NET_RAW);
}
#endif

#endif
