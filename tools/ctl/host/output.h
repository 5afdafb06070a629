/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Results. A command builds JSON rows, and a table is another way to print them,
 * so people and scripts are told the same.
 */
#ifndef CXCTL_OUTPUT_H
#define CXCTL_OUTPUT_H

#include <json.h>

#include "lib/error.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)

/* Appends an empty object to @rows, which owns it. */
struct json_object *add_row(struct json_object *rows);
/* Adds an empty array to @object, which owns it. */
struct json_object *put_rows(struct json_object *object, const char *key);
/* NULL becomes null, and bytes that are not UTF-8 are replaced. */
void put_text(struct json_object *object, const char *key, const char *text);
void put_number(struct json_object *object, const char *key, u64 number);
void put_flag(struct json_object *object, const char *key, bool flag);
/* NULL if there is no such value. */
const char *get_text(struct json_object *object, const char *key);
/* Of an array; anything else has none. */
size_t row_count(struct json_object *rows);

#define for_each_row(row, rows) \
	for (size_t row##_index = 0; row##_index < row_count(rows) && \
	     (row = json_object_array_get_idx(rows, row##_index)); row##_index++)

void print_json(struct json_object *value);
/* @keys names the columns, with spaces between. The caller frees the text. */
char *table_text(struct json_object *rows, const char *keys);
void print_table(struct json_object *rows, const char *keys);
void print_error(const GError *error, bool json);
/* A line on standard error. */
__printf(1, 2) void remark(const char *format, ...);

#endif
