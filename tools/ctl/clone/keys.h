/* SPDX-License-Identifier: GPL-2.0 */
/* Which keys a profile may have: those that the emulator would take. */
#ifndef CXCTL_KEYS_H
#define CXCTL_KEYS_H

#include "host/chips.h"
#include "lib/profile.h"

/* Fails at the first key, in the file or its bases, that no card of @family has. */
bool keys_check(const struct profile *profile, enum family family, GError **error);

#endif
