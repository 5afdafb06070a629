// SPDX-License-Identifier: GPL-2.0
/* cxctl diff. */
#include <inttypes.h>
#include <stdio.h>

#include "clone/side.h"
#include "cxctl.h"
#include "host/system.h"

/* Makes 32M the same as 0x2000000, 2.7.000 as 2.7.0, 17/17 as 17, and YES as yes. */
static char *plain_value(const char *text)
{
	g_auto(GStrv) parts = g_strsplit_set(text, "./", -1);
	u64 number;

	for (char **part = parts; *part; part++) {
		g_autofree char *written = g_strstrip(*part);

		if (profile_parse_number(written, &number))
			*part = g_strdup_printf("%" PRIu64, number);
		else
			*part = g_ascii_strdown(written, -1);
	}
	if (strchr(text, '/') && g_strv_length(parts) == 2 && !strcmp(parts[0], parts[1]))
		return g_strdup(parts[0]);
	return g_strjoinv(".", parts);
}

static bool are_same(const char *a, const char *b)
{
	g_autofree char *plain_a = a ? plain_value(a) : NULL;
	g_autofree char *plain_b = b ? plain_value(b) : NULL;

	return !g_strcmp0(plain_a, plain_b);
}

static void compare(struct json_object *rows, const char *key, const struct side *a,
		    const struct side *b)
{
	const char *in_a, *in_b;
	struct json_object *row;

	if (!side_value(a, key, &in_a) || !side_value(b, key, &in_b) || are_same(in_a, in_b))
		return;
	/* Most of one family's keys mean nothing to the other. */
	if (a->family != b->family &&
	    (!in_a || !in_b || (g_str_has_prefix(key, "caps.") &&
				g_hash_table_contains(a->values, key) !=
				g_hash_table_contains(b->values, key))))
		return;

	row = add_row(rows);
	put_text(row, "key", key);
	put_text(row, "a", in_a);
	put_text(row, "b", in_b);
}

/* As a profile has them, not as the alphabet does. */
static unsigned int section_order(const char *key)
{
	static const char *const sections[] = { "profile", "pci", "firmware", "caps", "port" };
	unsigned int i = 0;

	while (i < ARRAY_SIZE(sections) && !g_str_has_prefix(key, sections[i]))
		i++;
	return i;
}

static int compare_keys(const void *a, const void *b)
{
	return (int)section_order(a) - (int)section_order(b) ?: strcmp(a, b);
}

enum status run_diff(const struct request *request, GError **error)
{
	g_autoptr(json_object) result = json_object_new_object();
	g_autoptr(GList) keys = NULL;
	const char *library = request->library ?: shipped_cards;
	struct side a __cleanup(side_clear) = {};
	struct side b __cleanup(side_clear) = {};
	struct json_object *rows;

	if (!side_load(&a, request->operands[0], library, error) ||
	    !side_load(&b, request->operands[1], library, error))
		return STATUS_ERROR;

	put_text(result, "a", request->operands[0]);
	put_text(result, "b", request->operands[1]);
	rows = put_rows(result, "differences");
	keys = g_list_sort(g_list_concat(g_hash_table_get_keys(a.values),
					 g_hash_table_get_keys(b.values)), compare_keys);
	for (GList *key = keys; key; key = key->next)
		if (!key->prev || strcmp(key->data, key->prev->data))
			compare(rows, key->data, &a, &b);

	if (request->json)
		print_json(result);
	else if (row_count(rows))
		print_table(rows, "key a b");
	else
		puts("They do not differ.");
	return row_count(rows) ? STATUS_FOUND : STATUS_GOOD;
}
