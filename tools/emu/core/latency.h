/* SPDX-License-Identifier: GPL-2.0 */
/* How long real firmware takes over a command, and a tally of each card's commands. */
#ifndef CXEMU_LATENCY_H
#define CXEMU_LATENCY_H

#include "core/card.h"

/* Until this is called, commands take no time. */
void latency_enable(void);

struct tally *tally_new(void);
void tally_free(struct tally *tally);

/* A command has arrived. Returns the microseconds that it is to wait. */
int64_t latency_begin(struct card *card, const char *command);
/* It has been answered. */
void latency_end(struct card *card, const char *command);
void latency_status(const struct card *card, struct json_object *status);

#endif
