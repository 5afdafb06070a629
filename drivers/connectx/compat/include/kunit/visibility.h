/* SPDX-License-Identifier: GPL-2.0 */
/* Found only on a kernel that lacks this header. It runs no unit test of ours. */
#define EXPORT_SYMBOL_IF_KUNIT(...)
