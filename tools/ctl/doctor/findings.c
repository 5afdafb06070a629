// SPDX-License-Identifier: GPL-2.0
/* A finding is a row of JSON: what is wrong, and what to do. */
#include "doctor/doctor.h"

__printf(3, 0)
static void put_formatted(struct json_object *row, const char *key, const char *format,
			  va_list arguments)
{
	g_autofree char *text = g_strdup_vprintf(format, arguments);

	put_text(row, key, text);
}

struct json_object *find(struct json_object *findings, const char *name,
			 const struct function *function, const struct port *port,
			 const char *format, ...)
{
	struct json_object *row = add_row(findings);
	va_list arguments;

	put_text(row, "finding", name);
	put_text(row, "pci", function ? function->address : NULL);
	json_object_object_add(row, "port", port ? json_object_new_int(port->number) : NULL);
	va_start(arguments, format);
	put_formatted(row, "problem", format, arguments);
	va_end(arguments);
	return row;
}

void advise(struct json_object *finding, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	put_formatted(finding, "advice", format, arguments);
	va_end(arguments);
}
