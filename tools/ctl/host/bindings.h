/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The cards that move to our driver at every boot. The file has the line
 * "format 1", then a line for each: its PCI address and, optionally, the PCI ID
 * that must be found there. An edit keeps all other lines as they were written.
 */
#ifndef CXCTL_BINDINGS_H
#define CXCTL_BINDINGS_H

#include "host/function.h"

#define SAVED_BINDINGS	"/etc/connectx/bindings"

struct binding {
	char address[24];
	u16 device;		/* 0 for any ConnectX */
	unsigned int line;	/* from 0 */
};

struct bindings {
	const char *path;
	char **lines;
	GArray *saved;		/* of struct binding */
	bool has_format;
};

/* A file that does not exist holds none. @path may be NULL, for the usual one. */
bool bindings_read(struct bindings *bindings, const char *path, GError **error);
void bindings_clear(struct bindings *bindings);

bool bindings_have(const struct bindings *bindings, const char *address);
/* These rewrite the file, and leave @bindings as it was read. */
bool bindings_add(const struct bindings *bindings, const struct function *function,
		  GError **error);
bool bindings_remove(const struct bindings *bindings, const char *address, GError **error);

#endif
