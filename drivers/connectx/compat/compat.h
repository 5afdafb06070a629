/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Differences between kernels. Stable series take backports, so each is found
 * by asking the compiler about the headers, never from a version number.
 */
#ifndef CX_COMPAT_H
#define CX_COMPAT_H

#include <linux/export.h>

#if __has_include("linux/unaligned.h")
#include <linux/unaligned.h>
#else
#include <asm/unaligned.h>
#endif

#if __has_include("kunit/visibility.h")
#include <kunit/visibility.h>
#else
#define EXPORT_SYMBOL_IF_KUNIT(...)
#endif

#endif
