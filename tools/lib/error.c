// SPDX-License-Identifier: GPL-2.0

#include "error.h"

bool fail(GError **error, const char *format, ...)
{
	g_autofree char *raw = NULL;
	g_autofree char *message = NULL;
	va_list arguments;

	va_start(arguments, format);
	raw = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	/* Messages quote what users wrote, which must not break a line or a terminal. */
	message = g_utf8_make_valid(raw, -1);
	for (char *c = message; *c; c++)
		if (g_ascii_iscntrl(*c))
			*c = '?';

	g_set_error_literal(error, g_quark_from_static_string("cxemu"), 0, message);
	return false;
}
