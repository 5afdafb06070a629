/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Differences between kernels. Stable series take backports, so each is found
 * by asking the compiler about the headers, never from a version number. For a
 * header that a kernel lacks, compat/include has a stand-in, searched last.
 */
#ifndef CX_COMPAT_H
#define CX_COMPAT_H

#include <kunit/visibility.h>
#include <linux/export.h>
#include <linux/unaligned.h>

#endif
