/* SPDX-License-Identifier: GPL-2.0 */
/* One side of a comparison: a profile or a live card, as a flat table of values. */
#ifndef CXCTL_SIDE_H
#define CXCTL_SIDE_H

#include "host/chips.h"
#include "lib/profile.h"

struct side {
	struct profile *profile;
	enum family family;
	bool live;		/* so what it does not say is unknown, not preset */
	unsigned int ports;
	GHashTable *values;	/* "section.key" -> text; each port has its own section */
};

/* @name is a file, a profile in @library, or a live card, in that order. */
bool side_load(struct side *side, const char *name, const char *library, GError **error);
void side_clear(struct side *side);

/*
 * False if there is no telling what @side has for @key. Otherwise @value is that,
 * or NULL if it is left to the emulator.
 */
bool side_value(const struct side *side, const char *key, const char **value);

#endif
