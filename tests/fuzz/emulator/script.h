/* SPDX-License-Identifier: GPL-2.0 */
/* What a bare driver does to one card, as script.py writes it down. */
#ifndef CX_FUZZ_SCRIPT_H
#define CX_FUZZ_SCRIPT_H

#include "lib/bits.h"

enum step_kind {
	STEP_MOVE,		/* the steps before the first of these set the card up */
	STEP_SETTING,		/* a text, as for --set */
	STEP_MEMORY,
	STEP_WRITE,		/* to BAR @region */
	STEP_READ,
	STEP_CONFIG,
	STEP_RUN,		/* the main loop gets up to @address passes */
	STEP_RESTART,		/* QP @address starts afresh, in RTS */
	STEP_VIRTUAL,		/* the card has a further virtual function */
};

/* In the file, its bytes follow each. */
struct step_header {
	u8 kind;
	u8 region;
	u8 open;		/* to patches */
	u8 unused;
	u32 size;
	u32 address;
};

struct step {
	struct step_header is;
	const u8 *bytes;
};

struct move {
	GArray *steps;
	size_t open_bytes;
};

/* Returns an array of struct move, of which the first is the set-up. */
GArray *script_load(const char *path);

#endif
