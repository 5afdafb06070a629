/* SPDX-License-Identifier: GPL-2.0 */
/* The commands, and what the command line gives them. */
#ifndef CXCTL_H
#define CXCTL_H

#include "lib/error.h"

/* As diff(1) has them. */
enum status {
	STATUS_GOOD,
	STATUS_FOUND,	/* a difference, a finding, or a check that did not pass */
	STATUS_ERROR,	/* the command could not do its work, and has set its error */
};

struct request {
	char **operands;	/* ends with NULL */
	char *bindings;
	char *device;
	char *devinfo;
	char *library;
	char *output;
	int wait;		/* seconds, or negative if not given */
	gboolean dry_run;
	gboolean force;
	gboolean json;
	gboolean partial;
	gboolean persist;
};

extern const char shipped_cards[];

/* For check and first-contact. */
#define LINK_SECONDS	30
#define CHECK_COLUMNS	"check port result detail"

enum status run_bind(const struct request *request, GError **error);
enum status run_caps(const struct request *request, GError **error);
enum status run_check(const struct request *request, GError **error);
enum status run_clone(const struct request *request, GError **error);
enum status run_diff(const struct request *request, GError **error);
enum status run_doctor(const struct request *request, GError **error);
enum status run_first_contact(const struct request *request, GError **error);
enum status run_list(const struct request *request, GError **error);
enum status run_restore(const struct request *request, GError **error);
enum status run_unbind(const struct request *request, GError **error);

#endif
