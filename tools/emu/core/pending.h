/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Commands that a card has taken and not yet run. Every command of both
 * families passes here. It runs at once or from the main loop, so one that
 * waits holds up neither the emulator nor the card's other commands.
 */
#ifndef CXEMU_PENDING_H
#define CXEMU_PENDING_H

#include "core/card.h"

#define PENDING_NEVER INT64_MAX

/**
 * struct pending - the part of a command that both families share
 * @card: the family sets this and the next five, and zeroes the rest
 * @name: as the trace shows it
 * @run: runs and answers it
 * @discard: optional; frees one that a reset has overtaken
 * @modifier: optional; its op_mod, by which a fault may pick it
 * @register_id: likewise, of ACCESS_REG
 * @failure: if not 0, it is to fail with this status instead of running
 * @refused: likewise, with the family's status for a lack of resources
 * @ignored: it never runs
 * @corrupted: fault_corrupt_reply() is to spoil its reply
 * @delay: the microseconds that a fault adds, or PENDING_NEVER
 * @repeat_after: likewise, until its completion event comes again
 * @due: the monotonic time at which it runs
 */
struct pending {
	struct card *card;
	const char *name;
	void (*run)(struct pending *command);
	GDestroyNotify discard;
	u16 modifier;
	u16 register_id;
	u8 failure;
	bool refused;
	bool ignored;
	bool corrupted;
	int64_t delay;
	int64_t repeat_after;
	int64_t due;
};

/* For firmware. On return @command may have been run, or discarded by a reset. */
void pending_submit(struct pending *command);
/* Call after raising the @event that completes @command. */
void pending_repeat_event(const struct pending *command, const struct stray_event *event);
void pending_discard_all(struct card *card);
unsigned int pending_count(const struct card *card);

/* For the card and its faults. */
struct pending_queue *pending_queue_new(struct card *card);
void pending_queue_free(struct pending_queue *queue);
/* Call when the card's condition has changed: only a healthy one runs commands. */
void pending_reconsider(struct card *card);
void pending_end_delays(struct card *card);

#endif
