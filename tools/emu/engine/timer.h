/* SPDX-License-Identifier: GPL-2.0 */
/* The engine's timers; see schedule.c.  A zeroed timer is stopped. */
#ifndef CXEMU_ENGINE_TIMER_H
#define CXEMU_ENGINE_TIMER_H

#include <glib.h>
#include <stdint.h>

struct engine_timer {
	const struct card *card;	/* if set, it expires only while that is healthy */
	GSequenceIter *position;
	int64_t filed_under;
	int64_t deadline;
	uint64_t round;
	void (*expire)(struct engine_timer *timer);
};

/* Starting a timer that runs moves its deadline. */
void engine_timer_start(struct engine_timer *timer, int64_t microseconds,
			void (*expire)(struct engine_timer *timer));
void engine_timer_stop(struct engine_timer *timer);

#endif
