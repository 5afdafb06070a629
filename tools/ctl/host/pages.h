/* SPDX-License-Identifier: GPL-2.0 */
/* What a live card's firmware said, as our driver keeps it in debugfs. */
#ifndef CXCTL_PAGES_H
#define CXCTL_PAGES_H

#include "host/fields.h"
#include "host/function.h"
#include "lib/raw_pages.h"

/*
 * Name -> struct raw_page, for a function that the driver has or refused last.
 * Fails if there are none.
 */
GHashTable *pages_read(const struct function *function, GError **error);
/* False if the card has no such page. */
bool pages_field(GHashTable *pages, const struct page_field *field, u64 *value);

/* What the chip itself says it is, or 0 if that is not known. */
u32 hardware_id_read(const struct function *function);

#endif
