// SPDX-License-Identifier: GPL-2.0

#include <unistd.h>

#include "host/pages.h"
#include "host/system.h"

/* A dump's lines are an offset, a colon, and bytes in hexadecimal. */
static struct raw_page *parse_dump(const char *dump)
{
	g_auto(GStrv) words = g_strsplit_set(dump, "\n ", -1);
	struct raw_page *page = g_new0(struct raw_page, 1);

	for (char **word = words; *word && page->size < RAW_PAGE_MAX; word++)
		if (strlen(*word) == 2)
			page->data[page->size++] = strtoul(*word, NULL, 16);
	return page;
}

static void explain_absence(const struct function *function, GError **error)
{
	if (!function_is_ours(function))
		fail(error, "only the connectx driver shows firmware's pages: cxctl bind %s",
		     function->address);
	else if (geteuid())
		fail(error, "reading firmware's pages needs root; try sudo");
	else if (!path_exists(DEBUGFS))
		fail(error, "firmware's pages are in debugfs: mount -t debugfs none /sys/kernel/debug");
	else
		fail(error, "%s is not up; cxctl doctor says why", function->address);
}

GHashTable *pages_read(const struct function *function, GError **error)
{
	g_autoptr(GHashTable) pages =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_auto(GStrv) names = NULL;
	g_autofree char *folder = g_strdup_printf(DEBUGFS "/%s%s/pages", function->address,
						  function_is_ours(function) ? "" : ".refused");

	names = list_folder("%s", folder);
	for (char **name = names; *name; name++) {
		g_autofree char *dump = read_attribute("%s/%s", folder, *name);

		if (dump)
			g_hash_table_insert(pages, g_strdup(*name), parse_dump(dump));
	}
	if (g_hash_table_size(pages))
		return g_steal_pointer(&pages);

	explain_absence(function, error);
	return NULL;
}

bool pages_field(GHashTable *pages, const struct page_field *field, u64 *value)
{
	const struct raw_page *page = g_hash_table_lookup(pages, field->page);

	*value = page ? get_bits(page->data, field->bit, field->width) : 0;
	return page;
}

u32 hardware_id_read(const struct function *function)
{
	g_auto(GStrv) id = match_attribute("hw_id_read: (\\w+)", DEBUGFS "/%s/caps",
					   function->address);

	return id ? strtoul(id[1], NULL, 16) : 0;
}
