/* SPDX-License-Identifier: GPL-2.0 */
/* Where in firmware's pages a profile's keys lie. */
#ifndef CXCTL_FIELDS_H
#define CXCTL_FIELDS_H

#include "host/chips.h"

/* Bits are counted from the most significant of byte 0. */
struct page_field {
	const char *key;
	const char *page;
	u16 bit;
	u8 width;
};

/* Each table ends with an empty row. A whole word comes before the bits in it. */
extern const struct page_field *const family_fields[];

const struct page_field *field_find(enum family family, const char *key);
/* The page to which a key of [caps] belongs, whether or not the table has the key. */
char *page_of_key(enum family family, const char *key);

#endif
