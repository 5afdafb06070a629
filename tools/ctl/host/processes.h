/* SPDX-License-Identifier: GPL-2.0 */
/* This host's processes, and the devices and namespaces that they have open. */
#ifndef CXCTL_PROCESSES_H
#define CXCTL_PROCESSES_H

#include <sys/types.h>

#include "lib/error.h"

struct open_file {
	pid_t pid;
	int descriptor;
	dev_t device;		/* of a character device; otherwise 0, and it is a namespace */
};

/* Of pid_t. */
GArray *processes_find(void);
/* Of struct open_file. */
GArray *open_files_find(void);
/* "NAME (pid N)". The caller frees it. */
char *process_title(pid_t pid);

#endif
