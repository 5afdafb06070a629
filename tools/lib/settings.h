/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The syntax of card profiles: "[section]" and "key = value @origin" lines.
 *
 * GKeyFile is not used because it lets a repeated key pass, and cannot say on
 * which line a value stands.
 */
#ifndef CXLIB_SETTINGS_H
#define CXLIB_SETTINGS_H

#include "bits.h"

/**
 * struct setting - one value as it was written
 * @name: "section.key", in lower case and without spaces
 * @value: without its origin, comment and quotes
 * @where: "FILE:LINE" or "--set", for messages
 */
struct setting {
	char *name;
	char *value;
	char *where;
};

/* An array that owns its settings. */
GPtrArray *settings_new(void);
GPtrArray *settings_read(const char *path, GError **error);
struct setting *setting_from_assignment(const char *assignment, GError **error);
/* NULL if there is none. */
const struct setting *settings_find(const GPtrArray *settings, const char *name);

#endif
