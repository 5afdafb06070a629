/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Faults that the user asks for, with --fault or the "fault" command.
 *
 * fault/spec.c reads them and fault/armed.c keeps them, one of each kind for
 * each card. The rest of the emulator asks here whether it is to misbehave.
 */
#ifndef CXEMU_FAULT_H
#define CXEMU_FAULT_H

#include "core/card.h"

struct pending;

/* For the command line and the control commands. */
bool fault_set(const char *spec, GError **error);
/* Likewise, but what would begin at once waits until a guest first touches the card. */
bool fault_set_at_start(const char *spec, GError **error);
void fault_status(struct json_object *status);

/* For the card. */
void fault_add_card(struct card *card);
void fault_remove_card(struct card *card);
void fault_card_touched(struct card *card);
/* Ends the faults that a reset of this depth cures. */
void fault_card_reset(struct card *card, enum reset_depth depth);

/* For the fabric and the PCI function. */
bool fault_drops_packet(const struct card *sender);
bool fault_loses_interrupt(struct card *card);
bool fault_ignores_flr(struct card *card);

/* For pending.c. The first begins what waits for this command, and so may reset the card. */
void fault_command_arrives(struct card *card, const char *name);
void fault_decide_command(struct pending *command);

/* For firmware. */
void fault_corrupt_reply(const struct pending *command, u8 *reply, size_t size);
void fault_corrupt_event(struct card *card, u8 type, u8 *entry, size_t size);
/* For the bytes that leave a key with a signature, from @offset in that key. */
void fault_flip(struct card *card, u64 offset, u8 *bytes, size_t size);
/* Its clock starts with the first call after each reset. */
bool fault_is_initializing(struct card *card);
/* The monotonic time, which stands still while the health counter is to. */
int64_t fault_health_time(const struct card *card);

struct fatal_error {
	u8 syndrome;		/* 0 if there is none */
	bool needs_chip_reset;
};

struct fatal_error fault_fatal_error(const struct card *card);
/* One that firmware reports while it runs on, or 0. */
u8 fault_harmless_syndrome(const struct card *card);

enum page_return {
	RETURN_RIGHTLY,
	RETURN_NONE,
	RETURN_FEW,
	RETURN_DUPLICATE,
	RETURN_UNKNOWN,
	RETURN_EXCESS,
};

/* Ask once for each reply that has pages to return. */
enum page_return fault_page_return(struct card *card);

#endif
