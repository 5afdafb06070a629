/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CXEMU_ERROR_H
#define CXEMU_ERROR_H

#include "bits.h"

/* Sets @error to one line for the user. Returns false. */
__printf(2, 3) bool fail(GError **error, const char *format, ...);

#endif
