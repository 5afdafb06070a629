/* SPDX-License-Identifier: GPL-2.0 */
/* Debian's kernel configuration, less what a program has no use for. */
#define __KERNEL__
#define KBUILD_MODNAME "fuzz"
#define __DISABLE_EXPORTS

#include <linux/kconfig.h>

#define CONFIG_CONNECTX_MLX4 1
#define CONFIG_CONNECTX_MLX5 1

/* It was configured for gcc. */
#undef CONFIG_CC_HAS_NAMED_AS
#undef CONFIG_USE_X86_SEG_SUPPORT
/* ASan does their work. */
#undef CONFIG_DEBUG_LIST
#undef CONFIG_FORTIFY_SOURCE
#undef CONFIG_LIST_HARDENED
#undef CONFIG_RANDOM_KMALLOC_CACHES
/* UBSan checks alignment, as some machines do. */
#undef CONFIG_HAVE_EFFICIENT_UNALIGNED_ACCESS
/* A running kernel patches these. */
#undef CONFIG_DYNAMIC_DEBUG
#undef CONFIG_DYNAMIC_DEBUG_CORE
#undef CONFIG_LIVEPATCH
#undef CONFIG_PREEMPT_DYNAMIC

#include <linux/compiler_types.h>
