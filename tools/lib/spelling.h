/* SPDX-License-Identifier: GPL-2.0 */
/* The key that somebody meant, where they wrote one that does not exist. */
#ifndef CXLIB_SPELLING_H
#define CXLIB_SPELLING_H

#include "settings.h"

/* Names @setting and the nearest of @keys, in which all ports are "port". Returns false. */
bool fail_unknown_key(const struct setting *setting, const char *const *keys, GError **error);

#endif
