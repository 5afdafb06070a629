/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The folder that first-contact fills. Each file is on disk before the next step
 * begins, so a host that crashes still leaves what led up to it. Only its owner
 * can read it, and no file keeps a GUID or a MAC.
 */
#ifndef CXCTL_EVIDENCE_H
#define CXCTL_EVIDENCE_H

#include "host/function.h"

struct evidence {
	const struct function *function;
	GHashTable *names;	/* that its RDMA device and interfaces have had */
	char *folder;
	char *archive;
	char *trace;	/* our own instance in tracefs, while it exists */
	int log;
	GError *loss;	/* the first file that could not be written */
};

/* Refuses to touch an earlier report. Starts to follow the kernel's log. */
bool evidence_open(struct evidence *evidence, const struct function *function, const char *folder,
		   GError **error);
/* Notes the names by which the log knows the card under its present driver. */
void evidence_learn_names(struct evidence *evidence);
void evidence_save(struct evidence *evidence, const char *name, const char *text);
/* For a @text that cannot hold an identity. */
void evidence_save_whole(struct evidence *evidence, const char *name, const char *text);
/* Records the driver's commands to the function. The driver must be loaded. */
bool evidence_start_trace(struct evidence *evidence, GError **error);
void evidence_save_trace(struct evidence *evidence);
void evidence_stop_trace(struct evidence *evidence);
/* Saves the card's lines of the log, and packs the folder. */
bool evidence_finish(struct evidence *evidence, GError **error);
void evidence_clear(struct evidence *evidence);

#endif
