/* SPDX-License-Identifier: GPL-2.0 */
/* The host's other network namespaces. */
#ifndef CXCTL_NAMESPACES_H
#define CXCTL_NAMESPACES_H

#include "lib/error.h"

struct namespace {
	const char *title;	/* its name or path, or "that of PROCESS" */
	int home;		/* a descriptor of the namespace in which cxctl started */
};

/* Calls @visit inside each of them, until that fails. It needs root. */
bool visit_other_namespaces(bool (*visit)(const struct namespace *namespace, void *data,
					  GError **error),
			    void *data, GError **error);

/* During a visit: the number by which this namespace knows ours; negative if it has none. */
bool namespace_home_id(const struct namespace *namespace, int *id, GError **error);

#endif
