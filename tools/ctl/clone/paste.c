// SPDX-License-Identifier: GPL-2.0
/*
 * A prefix has no fixed form. It is told from prose by being the same, once its
 * time is taken out, on several lines. What is left tells one host from another.
 */
#include "clone/paste.h"
#include "host/system.h"

#define LEAST_LINES	4

/* The value ends before trailing space and a closing fence. */
#define FIELD	"^\\s*+(.{0,256})(?<!\\w)(?|%s)\\s*+((?:\\s*+[^\\s`\"]++)*+)"

/* Colours, and a tab as rsyslog and JSON write it. */
#define ESCAPES	"\\e\\[[\\d;]*+[mK]|#011|\\\\t"
#define QUOTING	"[\\s>|\\x{feff}`\"]++"
/* Dates, clocks and counts of seconds, but no IPv4 address and no part of a host's name. */
#define TIME \
	"(?<![\\w.-])(?!(?:\\d++\\.){3}\\d)" \
	"(?:\\d++(?:[-/:.t+]\\d++)++(?:,\\d++(?:[-+][\\d:]++)?)?[zs]?|\\d{9,}|\\d++m?s|" \
	"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\\s++\\d++|" \
	"mon|tue|wed|thu|fri|sat|sun|[ap]m)(?![\\w-])"
#define NUMBER	"(?<![\\w.-])\\d++(?!\\w)"
#define EDGES	"\\[ ?\\]|^[ :]++|[ :]++$"

static char *source_of(const char *prefix, bool numbered)
{
	g_autofree char *timeless = replace_all(numbered ? TIME "|" NUMBER : TIME, prefix, "");
	g_autofree char *spaced = replace_all(QUOTING, timeless, " ");
	g_autofree char *bare = replace_all(EDGES, spaced, "");

	return g_strdup(g_strstrip(bare));
}

static void field_clear(void *data)
{
	struct pasted_field *field = data;

	g_free(field->name);
	g_free(field->value);
}

static GArray *new_fields(void)
{
	GArray *fields = g_array_new(false, false, sizeof(struct pasted_field));

	g_array_set_clear_func(fields, field_clear);
	return fields;
}

static GArray *without_prose(GArray *all)
{
	g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
	GArray *kept = new_fields();

	for_each_item(struct pasted_field, field, all) {
		size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, field->source));

		g_hash_table_insert(counts, (void *)field->source, GSIZE_TO_POINTER(count + 1));
	}
	for_each_item(struct pasted_field, field, all) {
		if (*field->source &&
		    GPOINTER_TO_SIZE(g_hash_table_lookup(counts, field->source)) < LEAST_LINES)
			continue;
		g_array_append_val(kept, *field);
		*field = (struct pasted_field){};
	}
	return kept;
}

static void add_field(GArray *fields, unsigned int line, char **groups, bool numbered)
{
	g_autofree char *source = source_of(groups[1], numbered);
	struct pasted_field field = {
		line, g_intern_string(source), g_ascii_strdown(groups[2], -1), g_strdup(groups[3]),
	};

	g_array_append_val(fields, field);
}

static GArray *read_fields(char **lines, const char *pattern, bool numbered)
{
	g_autoptr(GArray) fields = new_fields();

	for (unsigned int i = 0; lines[i]; i++) {
		g_auto(GStrv) groups = NULL;
		g_autofree char *line = NULL;

		if (!*lines[i])
			continue;
		line = replace_all(ESCAPES, lines[i], " ");
		groups = match_groups(pattern, line);
		if (groups)
			add_field(fields, i + 1, groups, numbered);
	}
	return without_prose(fields);
}

GArray *paste_fields(char **lines, const char *names)
{
	g_autoptr(GArray) by_rank = NULL;
	g_autoptr(GArray) by_line = NULL;
	g_autofree char *pattern = g_strdup_printf(FIELD, names);

	by_rank = read_fields(lines, g_intern_string(pattern), false);
	by_line = read_fields(lines, g_intern_string(pattern), true);
	/* A number in a prefix is a rank or a pid, unless it changes from line to line. */
	return g_array_ref(by_line->len > 2 * by_rank->len ? by_line : by_rank);
}
