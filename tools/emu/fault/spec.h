/* SPDX-License-Identifier: GPL-2.0 */
/* A fault as the user writes it: KIND[=VALUE][,OPTION=VALUE]... */
#ifndef CXEMU_FAULT_SPEC_H
#define CXEMU_FAULT_SPEC_H

#include "fault/fault.h"

/* The values of "forever" and "all", and of "any". */
#define FAULT_ENDLESS	INT64_MAX
#define FAULT_ANY	(-1)

enum fault_kind {
	/* What happens to a command. */
	FAULT_FAIL,
	FAULT_REFUSE,
	FAULT_DELAY,
	FAULT_IGNORE,
	FAULT_REPEAT,
	FAULT_CORRUPT,
	/* States, which last from their beginning until they are cured. */
	FAULT_FREEZE,
	FAULT_FREEZE_COUNTER,
	FAULT_FATAL,
	FAULT_SYNDROME,
	FAULT_IGNORE_FLR,
	FAULT_OFF_BUS,
	FAULT_LOSE_INTERRUPTS,
	/* What happens once. */
	FAULT_EVENT,
	FAULT_OVERFLOW,
	FAULT_ASK_PAGES,
	FAULT_LEFT_RUNNING,
	FAULT_RESET,
	/* What firmware asks about. */
	FAULT_INITIALIZING,
	FAULT_CORRUPT_EVENT,
	FAULT_RETURN_PAGES,
	FAULT_FLIP,
	CARD_FAULT_KINDS,
	/* These are not kept with a card. */
	FAULT_DROP = CARD_FAULT_KINDS,
	FAULT_CLEAR,
	FAULT_KINDS,
};

enum fault_option {
	OPTION_SEED,
	OPTION_STATUS,
	OPTION_MS,
	OPTION_OFFSET,
	OPTION_VALUE,
	OPTION_SUBTYPE,
	OPTION_PORT,
	OPTION_NUMBER,
	OPTION_OWNED,
	OPTION_CURE,
	OPTION_AT,
	OPTION_NTH,
	OPTION_COUNT,
	OPTION_EVERY,
	OPTION_CARD,
	OPTION_REGISTER,
	OPTION_OP_MOD,
	FAULT_OPTIONS,
};

/**
 * struct fault_spec - a fault, read and checked
 * @kind: its first word
 * @command: the command that it is for or begins at, in capitals; empty for any
 * @percent: the value of "drop"
 * @value: that of any other kind; for "clear" a kind, or FAULT_ANY
 * @options: given or preset
 * @given: a bit for each option that was written
 */
struct fault_spec {
	enum fault_kind kind;
	char command[64];
	double percent;
	int64_t value;
	int64_t options[FAULT_OPTIONS];
	unsigned int given;
};

bool fault_parse(struct fault_spec *spec, const char *text, GError **error);
const char *fault_kind_name(enum fault_kind kind);
bool fault_suits(enum fault_kind kind, const struct family *family);

static inline bool fault_has(const struct fault_spec *spec, enum fault_option option)
{
	return spec->given & BIT(option);
}

#endif
