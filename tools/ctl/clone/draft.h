/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A profile that is being written. It says what was seen of one card, and takes
 * the rest from the nearest shipped profile. It has no place for a GUID, a MAC
 * or a serial number: the emulator gives each card its own.
 */
#ifndef CXCTL_DRAFT_H
#define CXCTL_DRAFT_H

#include "host/report.h"
#include "lib/error.h"

struct draft {
	const struct chip *chip;
	const char *base;
	const char *origin;	/* the mark of what was observed */
	const char *source;	/* what [origins] says of it */
	GPtrArray *entries;
	GPtrArray *notes;	/* what the user should know was guessed */
};

void draft_start(struct draft *draft, const char *origin, const char *source);
void draft_clear(struct draft *draft);

/* @key is "section.key". A later value replaces an earlier one. */
__printf(3, 4) void observe(struct draft *draft, const char *key, const char *format, ...);
__printf(3, 4) void assume(struct draft *draft, const char *key, const char *format, ...);
void observe_number(struct draft *draft, const char *key, u64 number);
void observe_flag(struct draft *draft, const char *key, bool flag);
__printf(2, 3) void draft_note(struct draft *draft, const char *format, ...);

/* "portN.KEY", valid for good. */
const char *port_key(unsigned int port, const char *key);

/* Without @assumptions it has no base either, and is not enough for the emulator. */
char *draft_text(const struct draft *draft, bool assumptions);

/* describe.c: the chip, its firmware and its ports. It fills the gaps of @report's ports. */
bool describe_card(struct draft *draft, struct report *report, GError **error);
/* limits.c: the capabilities that must lie behind the limits in @report. */
bool describe_limits(struct draft *draft, const struct report *report, GError **error);
/* hidden.c: a note of the features that the emulator hides. @pages may be NULL. */
void describe_hidden(struct draft *draft, const struct report *report, GHashTable *pages);
/* pci.c: the PCI function. */
void describe_function(struct draft *draft, const struct function *function);
/* live.c: all of these, and firmware's pages where our driver has them. */
bool describe_live(struct draft *draft, const struct function *function, GError **error);

#endif
