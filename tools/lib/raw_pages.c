// SPDX-License-Identifier: GPL-2.0

#include "error.h"
#include "raw_pages.h"
#include "settings.h"

struct row {
	u64 offset;
	size_t size;
	u8 data[RAW_PAGE_MAX];
};

void raw_page_declare(struct profile *profile, const char *name, size_t size)
{
	g_autofree char *key = g_strconcat(name, ".size", NULL);

	profile_declare_number(profile, "pages", key, size);
}

static bool is_row(const struct setting *setting)
{
	return g_str_has_prefix(setting->name, "pages.") &&
	       !g_str_has_suffix(setting->name, ".size");
}

/* The key of the size of the page to which @row belongs. */
static char *size_key(const struct setting *row)
{
	return g_strdup_printf("%.*s.size", (int)(strrchr(row->name, '.') - row->name), row->name);
}

static size_t page_size(const struct profile *profile, const char *key)
{
	const struct setting *setting = profile_setting(profile, key);
	u64 size;

	return setting && profile_parse_number(setting->value, &size) ? MIN(size, RAW_PAGE_MAX) : 0;
}

static bool parse_row(const struct setting *setting, struct row *row)
{
	row->size = 0;
	for (const char *digit = setting->value; *digit; digit++) {
		if (g_ascii_isspace(*digit))
			continue;
		if (!g_ascii_isxdigit(digit[0]) || !g_ascii_isxdigit(digit[1]))
			return false;
		row->data[row->size++] = g_ascii_xdigit_value(digit[0]) << 4 |
					 g_ascii_xdigit_value(digit[1]);
		digit++;
	}
	return g_ascii_string_to_unsigned(strrchr(setting->name, '.') + 1, 16, 0, RAW_PAGE_MAX,
					  &row->offset, NULL);
}

static bool check_row(const struct profile *profile, const struct setting *setting,
		      GError **error)
{
	g_autofree char *key = NULL;
	struct row row;

	if (!is_row(setting))
		return true;

	key = size_key(setting);
	if (!parse_row(setting, &row))
		return fail(error, "%s: %s: expected PAGE.OFFSET = BYTES, both in hexadecimal",
			    setting->where, setting->name);
	if (!profile_has(profile, key))
		return fail(error, "%s: %s needs %s", setting->where, setting->name, key);
	if (row.offset + row.size > page_size(profile, key))
		return fail(error, "%s: %s ends beyond the page's %zu bytes", setting->where,
			    setting->name, page_size(profile, key));
	return true;
}

bool raw_pages_check(const struct profile *profile, GError **error)
{
	return profile_check_settings(profile, check_row, error);
}

static void read_rows(const GPtrArray *settings, const char *key, struct raw_page *page)
{
	for (unsigned int i = 0; i < settings->len; i++) {
		const struct setting *setting = settings->pdata[i];
		g_autofree char *owner = is_row(setting) ? size_key(setting) : NULL;
		struct row row;

		if (!g_strcmp0(owner, key) && parse_row(setting, &row))
			memcpy(page->data + row.offset, row.data, row.size);
	}
}

void raw_page_read(const struct profile *profile, const char *name, struct raw_page *page)
{
	g_autofree char *key = g_strdup_printf("pages.%s.size", name);

	*page = (struct raw_page){
		.rank = profile_rank(profile, key),
		.size = page_size(profile, key),
	};
	for (int rank = page->size ? page->rank : -1; rank >= 0; rank--)
		read_rows(profile_layer(profile, rank), key, page);
}
