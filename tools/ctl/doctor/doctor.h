/* SPDX-License-Identifier: GPL-2.0 */
/* The doctor's examinations. Each only looks, and adds what it finds to @findings. */
#ifndef CXCTL_DOCTOR_H
#define CXCTL_DOCTOR_H

#include "host/function.h"
#include "host/system.h"

/* @name is for scripts, and stays. @function and @port may be NULL. Say what to do next. */
__printf(5, 6)
struct json_object *find(struct json_object *findings, const char *name,
			 const struct function *function, const struct port *port,
			 const char *format, ...);
__printf(2, 3) void advise(struct json_object *finding, const char *format, ...);

/* host.c */
void examine_host(struct json_object *findings);
/* card.c. @health is devlink's, of all devices, or NULL. */
void examine_card(struct json_object *findings, const struct function *function,
		  struct json_object *health);

#endif
