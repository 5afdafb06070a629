/* SPDX-License-Identifier: GPL-2.0 */
/* Differences between kernels in pinning. See compat.h for the rule. */
#ifndef CX_COMPAT_UMEM_H
#define CX_COMPAT_UMEM_H

#include <rdma/ib_umem.h>

#ifdef CX_HAVE_UMEM_GET_VA
#define ib_umem_get	ib_umem_get_va
#endif

#endif
