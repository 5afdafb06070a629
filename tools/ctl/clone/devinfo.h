/* SPDX-License-Identifier: GPL-2.0 */
/* A report that is read from the text of ibv_devinfo -v. */
#ifndef CXCTL_DEVINFO_H
#define CXCTL_DEVINFO_H

#include "host/report.h"

const char *attribute_name(enum attribute attribute);
/* Reads the device that @choice names or numbers, which may be NULL if there is only one. */
bool report_read(struct report *report, const char *path, const char *choice, GError **error);
/* The fields that a clone needs and no port of @report has, or NULL. */
char *report_gaps(const struct report *report);

#endif
