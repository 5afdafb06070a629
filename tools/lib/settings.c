// SPDX-License-Identifier: GPL-2.0

#include <errno.h>
#include <stdio.h>

#include "error.h"
#include "settings.h"

#define MAX_FILE_SIZE	(64 * 1024)
#define MAX_LINE_SIZE	1024
#define BYTE_ORDER_MARK	"\xef\xbb\xbf"

enum pattern { LINE_END, BLANK, SECTION, ASSIGNMENT, MARKED, QUOTED, SPACES, PORT_ZEROS };

static const char *const patterns[] = {
	[LINE_END]	= "\\r*\\n|\\r",
	[BLANK]		= "^\\s*([#;].*)?$",
	[SECTION]	= "^\\s*\\[([\\w\\s]+)\\]\\s*([#;].*)?$",
	[ASSIGNMENT]	= "^\\s*(\\w[\\w.\\s]*)=\\s*(.*?)(?:\\s+#.*)?\\s*$",
	[MARKED]	= "^(?:(.*?)\\s+)?@\\s*([\\w.-]+)$",
	[QUOTED]	= "^([\"'])(.*)\\1$",
	[SPACES]	= "\\s+",
	[PORT_ZEROS]	= "(?<=^port)0+(?=\\d)",
};

struct reader {
	GPtrArray *settings;
	/* The origin that each value claims, kept as settings for their place in the file. */
	GPtrArray *marks;
	char *section;
	char *where;
};

static GRegex *regex(enum pattern pattern)
{
	static GRegex *compiled[ARRAY_SIZE(patterns)];

	if (!compiled[pattern])
		compiled[pattern] = g_regex_new(patterns[pattern], 0, 0, NULL);
	return compiled[pattern];
}

/* The groups of a match, numbered from 1, or NULL. */
static char **match(enum pattern pattern, const char *text)
{
	g_autoptr(GMatchInfo) info = NULL;

	return g_regex_match(regex(pattern), text, 0, &info) ? g_match_info_fetch_all(info) : NULL;
}

static char *plain_name(const char *text)
{
	g_autofree char *lower = g_ascii_strdown(text, -1);
	g_autofree char *joined = g_regex_replace_literal(regex(SPACES), lower, -1, 0, "", 0, NULL);

	return g_regex_replace_literal(regex(PORT_ZEROS), joined, -1, 0, "", 0, NULL);
}

static struct setting *setting_new(const char *name, const char *value, const char *where)
{
	g_auto(GStrv) quoted = match(QUOTED, value);
	struct setting *setting = g_new(struct setting, 1);

	setting->name = plain_name(name);
	setting->value = g_strdup(quoted ? quoted[2] : value);
	setting->where = g_strdup(where);
	return setting;
}

static void setting_free(void *data)
{
	struct setting *setting = data;

	g_free(setting->name);
	g_free(setting->value);
	g_free(setting->where);
	g_free(setting);
}

GPtrArray *settings_new(void)
{
	return g_ptr_array_new_with_free_func(setting_free);
}

const struct setting *settings_find(const GPtrArray *settings, const char *name)
{
	for (unsigned int i = 0; i < settings->len; i++) {
		const struct setting *setting = settings->pdata[i];

		if (!strcmp(setting->name, name))
			return setting;
	}
	return NULL;
}

struct setting *setting_from_assignment(const char *assignment, GError **error)
{
	g_auto(GStrv) parts = NULL;

	if (strlen(assignment) <= MAX_LINE_SIZE && g_utf8_validate(assignment, -1, NULL))
		parts = match(ASSIGNMENT, assignment);
	if (!parts) {
		fail(error, "--set %.80s: expected SECTION.KEY=VALUE, such as caps.num_ports=2",
		     assignment);
		return NULL;
	}
	return setting_new(parts[1], parts[2], "--set");
}

static bool read_assignment(struct reader *reader, const char *key, const char *value,
			    GError **error)
{
	g_auto(GStrv) marked = strcmp(reader->section, "origins") ? match(MARKED, value) : NULL;
	g_autofree char *name = g_strjoin(".", reader->section, key, NULL);
	struct setting *setting = setting_new(name, marked ? marked[1] : value, reader->where);
	const struct setting *earlier = settings_find(reader->settings, setting->name);

	g_ptr_array_add(reader->settings, setting);
	if (earlier)
		return fail(error, "%s: %s is already set at %s", reader->where, setting->name,
			    earlier->where);

	if (marked)
		g_ptr_array_add(reader->marks, setting_new(marked[2], "", reader->where));
	return true;
}

static bool read_line(struct reader *reader, const char *line, GError **error)
{
	g_auto(GStrv) parts = NULL;

	if (strlen(line) > MAX_LINE_SIZE)
		return fail(error, "%s: a line holds at most %d bytes", reader->where,
			    MAX_LINE_SIZE);
	if (g_regex_match(regex(BLANK), line, 0, NULL))
		return true;

	parts = match(SECTION, line);
	if (parts) {
		g_free(reader->section);
		reader->section = plain_name(parts[1]);
		return true;
	}

	parts = match(ASSIGNMENT, line);
	if (parts && reader->section)
		return read_assignment(reader, parts[1], parts[2], error);
	if (parts)
		return fail(error, "%s: \"%s\" stands above the first [section]", reader->where,
			    line);

	/* Any other text above the first section is a title. */
	return !reader->section ||
	       fail(error, "%s: \"%s\" is neither [section] nor key = value", reader->where, line);
}

static bool check_marks(const struct reader *reader, GError **error)
{
	for (unsigned int i = 0; i < reader->marks->len; i++) {
		const struct setting *mark = reader->marks->pdata[i];
		g_autofree char *origin = g_strconcat("origins.", mark->name, NULL);

		if (strcmp(mark->name, "assumed") && !settings_find(reader->settings, origin))
			return fail(error, "%s: @%s is neither @assumed nor listed in [origins]",
				    mark->where, mark->name);
	}
	return true;
}

static bool read_text(const char *path, char text[MAX_FILE_SIZE + 1], GError **error)
{
	FILE *file = fopen(path, "re");
	size_t size;
	int cause;

	if (!file)
		return fail(error, "%s: %s", path, g_strerror(errno));

	size = fread(text, 1, MAX_FILE_SIZE + 1, file);
	cause = ferror(file) ? errno : 0;
	fclose(file);

	if (cause)
		return fail(error, "%s: %s", path, g_strerror(cause));
	if (size > MAX_FILE_SIZE)
		return fail(error, "%s: a profile holds at most %d KiB", path, MAX_FILE_SIZE / 1024);
	if (!g_utf8_validate_len(text, size, NULL))
		return fail(error, "%s: not UTF-8 text; save the profile as UTF-8", path);

	text[size] = '\0';
	return true;
}

GPtrArray *settings_read(const char *path, GError **error)
{
	g_autoptr(GPtrArray) settings = settings_new();
	g_autoptr(GPtrArray) marks = settings_new();
	g_auto(GStrv) lines = NULL;
	g_autofree char *text = g_malloc(MAX_FILE_SIZE + 1);
	struct reader reader = { .settings = settings, .marks = marks };
	bool good = true;
	size_t start;

	if (!read_text(path, text, error))
		return NULL;

	start = g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
	lines = g_regex_split(regex(LINE_END), text + start, 0);
	for (unsigned int i = 0; good && lines[i]; i++) {
		reader.where = g_strdup_printf("%s:%u", path, i + 1);
		good = read_line(&reader, lines[i], error);
		g_free(reader.where);
	}
	g_free(reader.section);

	return good && check_marks(&reader, error) ? g_steal_pointer(&settings) : NULL;
}
