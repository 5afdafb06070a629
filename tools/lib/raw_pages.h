/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The [pages] of a profile: firmware's answers byte for byte, as cxctl clones them.
 *
 * "NAME.size" gives a page, which hides what weaker layers say of its fields.
 * "NAME.OFFSET" gives a row of it; both are hexadecimal, and the rest is zero.
 */
#ifndef CXLIB_RAW_PAGES_H
#define CXLIB_RAW_PAGES_H

#include "profile.h"

#define RAW_PAGE_MAX	4096

/**
 * struct raw_page - a page as the profile gives it
 * @rank: that of the layer that gives it; with none, the weakest that there is
 * @size: 0 if the profile has no such page
 * @data: zeros beyond @size
 */
struct raw_page {
	unsigned int rank;
	size_t size;
	u8 data[RAW_PAGE_MAX];
};

void raw_page_declare(struct profile *profile, const char *name, size_t size);
/* Checks every row against its page's size. */
bool raw_pages_check(const struct profile *profile, GError **error);
/* For a checked profile. */
void raw_page_read(const struct profile *profile, const char *name, struct raw_page *page);

/* Whether a key of @rank is set, and is not hidden by @page. */
static inline bool raw_page_admits(const struct raw_page *page, unsigned int rank)
{
	return rank != PROFILE_UNSET && rank <= page->rank;
}

#endif
