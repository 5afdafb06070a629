// SPDX-License-Identifier: GPL-2.0

#include <stdio.h>

#include "host/output.h"

#define MAX_COLUMNS	12
#define COLUMN_GAP	2

struct json_object *add_row(struct json_object *rows)
{
	struct json_object *row = json_object_new_object();

	json_object_array_add(rows, row);
	return row;
}

struct json_object *put_rows(struct json_object *object, const char *key)
{
	struct json_object *rows = json_object_new_array();

	json_object_object_add(object, key, rows);
	return rows;
}

void put_text(struct json_object *object, const char *key, const char *text)
{
	g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;

	json_object_object_add(object, key, valid ? json_object_new_string(valid) : NULL);
}

void put_number(struct json_object *object, const char *key, u64 number)
{
	json_object_object_add(object, key, json_object_new_uint64(number));
}

void put_flag(struct json_object *object, const char *key, bool flag)
{
	json_object_object_add(object, key, json_object_new_boolean(flag));
}

const char *get_text(struct json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key));
}

size_t row_count(struct json_object *rows)
{
	return json_object_is_type(rows, json_type_array) ? json_object_array_length(rows) : 0;
}

void print_json(struct json_object *value)
{
	puts(json_object_to_json_string_ext(value, JSON_C_TO_STRING_PRETTY |
					    JSON_C_TO_STRING_SPACED |
					    JSON_C_TO_STRING_NOSLASHESCAPE));
}

/* Firmware and files supply some of the text, which must not drive the terminal. */
static char *printable(const char *text)
{
	char *copy = g_utf8_make_valid(text, -1);

	for (char *c = copy; *c; c++)
		if (g_ascii_iscntrl(*c))
			*c = '?';
	return copy;
}

static char *cell_text(struct json_object *value)
{
	if (json_object_is_type(value, json_type_boolean))
		return g_strdup(json_object_get_boolean(value) ? "yes" : "no");
	return printable(json_object_get_string(value) ?: "-");
}

char *table_text(struct json_object *rows, const char *keys)
{
	g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
	g_auto(GStrv) columns = g_strsplit(keys, " ", MAX_COLUMNS);
	unsigned int count = g_strv_length(columns);
	GString *text = g_string_new(NULL);
	long widths[MAX_COLUMNS] = {};
	struct json_object *row;

	for (char **key = columns; *key; key++)
		g_ptr_array_add(cells, g_ascii_strup(*key, -1));
	for_each_row(row, rows)
		for (char **key = columns; *key; key++)
			g_ptr_array_add(cells, cell_text(json_object_object_get(row, *key)));

	for (unsigned int i = 0; i < cells->len; i++)
		widths[i % count] = MAX(widths[i % count], g_utf8_strlen(cells->pdata[i], -1));
	for (unsigned int i = 0; i < cells->len; i++) {
		int padding = widths[i % count] + COLUMN_GAP - g_utf8_strlen(cells->pdata[i], -1);

		g_string_append(text, cells->pdata[i]);
		if ((i + 1) % count)
			g_string_append_printf(text, "%*s", padding, "");
		else
			g_string_append_c(text, '\n');
	}
	return g_string_free(text, false);
}

void print_table(struct json_object *rows, const char *keys)
{
	g_autofree char *text = table_text(rows, keys);

	fputs(text, stdout);
}

void remark(const char *format, ...)
{
	g_autofree char *line = NULL;
	g_autofree char *raw = NULL;
	va_list arguments;

	va_start(arguments, format);
	raw = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	line = printable(raw);
	fprintf(stderr, "cxctl: %s\n", line);
}

void print_error(const GError *error, bool json)
{
	g_autoptr(json_object) result = json_object_new_object();

	remark("%s", error->message);
	put_text(result, "error", error->message);
	if (json)
		print_json(result);
}
