/* SPDX-License-Identifier: GPL-2.0 */
/* Found only on a kernel that lacks this header. It has the older one. */
#include <asm/unaligned.h>
