/* SPDX-License-Identifier: GPL-2.0 */
/* Shorthand for the JSON that the emulator writes. */
#ifndef CXEMU_REPORT_H
#define CXEMU_REPORT_H

#include <json.h>
#include <stdio.h>

#include "lib/bits.h"

static inline void json_add_number(struct json_object *object, const char *name, u64 value)
{
	json_object_object_add(object, name, json_object_new_uint64(value));
}

static inline void json_add_text(struct json_object *object, const char *name, const char *text)
{
	json_object_object_add(object, name, text ? json_object_new_string(text) : NULL);
}

/* Takes @object. */
static inline void json_print_line(FILE *file, struct json_object *object)
{
	int style = JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE;

	fprintf(file, "%s\n", json_object_to_json_string_ext(object, style));
	json_object_put(object);
}

#endif
