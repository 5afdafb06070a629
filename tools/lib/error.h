/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CXLIB_ERROR_H
#define CXLIB_ERROR_H

#include "bits.h"

/* Sets @error to one line for the user. Returns false. */
__printf(2, 3) bool fail(GError **error, const char *format, ...);

#endif
