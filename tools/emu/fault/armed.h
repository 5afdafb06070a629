/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of this folder share. */
#ifndef CXEMU_FAULT_ARMED_H
#define CXEMU_FAULT_ARMED_H

#include "spec.h"

/**
 * struct fault - one kind of fault on one card; card->faults has one of each kind
 * @spec: what was asked for
 * @text: the same in the user's words, or NULL if nothing ever was
 * @card: whose it is
 * @armed: it may yet fire
 * @awaits_touch: it begins when a guest first touches the card
 * @seen: the commands, events or replies that matched it
 * @fired: how often it took effect
 * @since: when the state began; 0 if it does not hold
 * @timer: the source that will end the state, or 0
 */
struct fault {
	struct fault_spec spec;
	char *text;
	struct card *card;
	bool armed;
	bool awaits_touch;
	u64 seen;
	u64 fired;
	int64_t since;
	guint timer;
};

/* armed.c. Counts a match, and says whether it is one that "nth" and "count" select. */
bool fault_selects(struct fault *fault);

/* state.c */
static inline bool fault_has_beginning(enum fault_kind kind)
{
	return kind >= FAULT_FREEZE && kind <= FAULT_RESET;
}

void fault_begin(struct fault *fault);
void fault_end(struct fault *fault);

/* loss.c. A NULL @sender stands for all. */
void loss_set(const struct fault_spec *spec, const struct card *sender);
void loss_clear(const struct card *sender);
u64 loss_count(void);

#endif
