/* SPDX-License-Identifier: GPL-2.0 */
/* What a report for strangers must not hold. */
#ifndef CXCTL_PRIVACY_H
#define CXCTL_PRIVACY_H

#include "lib/error.h"

/* @text without anything that could be a MAC or a GUID. The caller frees it. */
char *without_identities(const char *text);

/*
 * Whether the kernel's @line is from the function at @address, whose RDMA devices
 * and interfaces are the keys of @names. To mention one, as a firewall's line does,
 * is not enough.
 */
bool is_cards_line(const char *line, const char *address, GHashTable *names);

#endif
