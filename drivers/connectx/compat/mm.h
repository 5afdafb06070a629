/* SPDX-License-Identifier: GPL-2.0 */
/* Differences between kernels in memory management. See compat.h for the rule. */
#ifndef CX_COMPAT_MM_H
#define CX_COMPAT_MM_H

#include <linux/mm.h>

#ifndef CX_HAVE_VM_FLAGS_CLEAR
#define vm_flags_clear(vma, flags)	((vma)->vm_flags &= ~(flags))
#endif

#endif
