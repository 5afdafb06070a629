/* SPDX-License-Identifier: GPL-2.0 */
/* Control commands: a line of text in, a JSON object out. */
#ifndef CXEMU_CONTROL_H
#define CXEMU_CONTROL_H

#include "core/card.h"

#define CONTROL_MAX_LINE 1024

/* @cards holds struct card. A failure is answered with {"error": "..."}. */
struct json_object *control_run(const GPtrArray *cards, const char *line);

#endif
