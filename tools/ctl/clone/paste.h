/* SPDX-License-Identifier: GPL-2.0 */
/* The "NAME: VALUE" lines in a paste, behind whatever a log or a parallel shell put before them. */
#ifndef CXCTL_PASTE_H
#define CXCTL_PASTE_H

#include "lib/error.h"

struct pasted_field {
	unsigned int line;
	const char *source;	/* the prefix without its time, such as "node01"; interned */
	char *name;		/* in lower case */
	char *value;
};

/* Of struct pasted_field. @names is a pattern for a name and its colon, with a group for the name. */
GArray *paste_fields(char **lines, const char *names);

#endif
