/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The folder that first-contact fills. Each file is on disk before the next step
 * begins, so a host that crashes still leaves what led up to it. No file keeps
 * a GUID or a MAC.
 */
#ifndef CXCTL_EVIDENCE_H
#define CXCTL_EVIDENCE_H

#include "emu/error.h"

struct evidence {
	char *folder;
	char *archive;
	char *trace;	/* our own instance in tracefs, while it exists */
	int log;
	GError *loss;	/* the first file that could not be written */
};

/* Refuses to touch an earlier report. Starts to follow the kernel's log. */
bool evidence_open(struct evidence *evidence, const char *folder, GError **error);
void evidence_save(struct evidence *evidence, const char *name, const char *text);
/* Records the driver's commands to the function at @address. The driver must be loaded. */
bool evidence_start_trace(struct evidence *evidence, const char *address, GError **error);
void evidence_save_trace(struct evidence *evidence);
void evidence_stop_trace(struct evidence *evidence);
/* Saves the log, and packs the folder. */
bool evidence_finish(struct evidence *evidence, GError **error);
void evidence_clear(struct evidence *evidence);

#endif
