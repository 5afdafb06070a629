// SPDX-License-Identifier: GPL-2.0
/*
 * Turns and timers, for the QPs of all cards together.
 *
 * QPs with work wait in one queue and take turns, a bounded burst in each pass
 * of the main loop.  A round ends when all who waited at its start have had a
 * turn.  A timer needs both its time and a few rounds to pass: enough for a
 * packet to be delivered, answered and the answer delivered.  So however long
 * the host keeps this process waiting, only a lost packet times out.
 */
#include "core/card.h"
#include "transport.h"

#define PACKETS_PER_TURN	16
#define PACKETS_PER_PASS	64
#define ROUNDS_FOR_AN_ANSWER	5
#define FROZEN_RECHECK_US	100000

static struct {
	GSource *source;
	GQueue waiting;
	GSequence *timers;
	uint64_t round;
	unsigned int left_in_round;
} scheduler;

static struct engine_timer *earliest_timer(void)
{
	GSequenceIter *first = g_sequence_get_begin_iter(scheduler.timers);

	return g_sequence_iter_is_end(first) ? NULL : g_sequence_get(first);
}

static void plan_wakeup(void)
{
	struct engine_timer *timer = earliest_timer();

	if (scheduler.waiting.length)
		g_source_set_ready_time(scheduler.source, 0);
	else
		g_source_set_ready_time(scheduler.source, timer ? timer->filed_under : -1);
}

static int compare_timers(const void *a, const void *b, void *unused)
{
	const struct engine_timer *left = a, *right = b;

	return (left->filed_under > right->filed_under) - (left->filed_under < right->filed_under);
}

static void file_timer(struct engine_timer *timer)
{
	engine_timer_stop(timer);
	timer->filed_under = timer->deadline;
	timer->position = g_sequence_insert_sorted(scheduler.timers, timer, compare_timers, NULL);
}

static void expire_timers(void)
{
	int64_t now = g_get_monotonic_time();
	struct engine_timer *timer;

	while ((timer = earliest_timer()) && timer->filed_under <= now) {
		if (timer->card && timer->card->condition != CARD_HEALTHY)
			timer->deadline = now + FROZEN_RECHECK_US;
		if (timer->deadline > timer->filed_under) {
			file_timer(timer);
			continue;
		}
		if (scheduler.round < timer->round + ROUNDS_FOR_AN_ANSWER)
			return;
		engine_timer_stop(timer);
		timer->expire(timer);
	}
}

static unsigned int give_next_turn(void)
{
	struct transport *transport = scheduler.waiting.head->data;

	schedule_cancel(transport->qp);
	if (transport->qp->engine->card->condition != CARD_HEALTHY || transport->qp->engine->paused)
		return 0;
	if (transport->qp->function->condition != CARD_HEALTHY)
		return 0;
	return qp_take_turn(transport->qp, PACKETS_PER_TURN);
}

static gboolean run_pass(GSource *source, GSourceFunc callback, void *data)
{
	if (!scheduler.left_in_round) {
		scheduler.round++;
		scheduler.left_in_round = scheduler.waiting.length;
	}
	expire_timers();
	for (unsigned int used = 0; used < PACKETS_PER_PASS && scheduler.waiting.length; used++) {
		if (scheduler.left_in_round)
			scheduler.left_in_round--;
		used += give_next_turn();
	}
	if (!scheduler.waiting.length)
		scheduler.left_in_round = 0;
	plan_wakeup();
	return G_SOURCE_CONTINUE;
}

static void start_scheduler(void)
{
	static GSourceFuncs functions = { .dispatch = run_pass };

	if (scheduler.source)
		return;
	scheduler.timers = g_sequence_new(NULL);
	scheduler.source = g_source_new(&functions, sizeof(GSource));
	g_source_attach(scheduler.source, NULL);
}

void engine_flush_doorbells(void)
{
	unsigned int turns = scheduler.waiting.length;

	while (turns-- && scheduler.waiting.length)
		give_next_turn();
}

void schedule_turn(struct qp *qp)
{
	GList *turn = &qp->transport->turn;

	if (turn->data)
		return;
	start_scheduler();
	turn->data = qp->transport;
	g_queue_push_tail_link(&scheduler.waiting, turn);
	plan_wakeup();
}

static void give_back_turn(void *qp, void *unused)
{
	schedule_turn(qp);
	dc_thaw(qp);
}

void engine_thaw(struct engine *engine)
{
	table_for_each(&engine->qps, give_back_turn, NULL);
}

void schedule_cancel(struct qp *qp)
{
	GList *turn = &qp->transport->turn;

	if (turn->data)
		g_queue_unlink(&scheduler.waiting, turn);
	turn->data = NULL;
}

void engine_timer_start(struct engine_timer *timer, int64_t microseconds,
			void (*expire)(struct engine_timer *timer))
{
	start_scheduler();
	timer->deadline = g_get_monotonic_time() + microseconds;
	timer->round = scheduler.round;
	timer->expire = expire;

	/* Every acknowledgment moves a deadline on; the timer is filed anew when it comes up. */
	if (timer->position && timer->filed_under <= timer->deadline)
		return;
	file_timer(timer);
	plan_wakeup();
}

void engine_timer_stop(struct engine_timer *timer)
{
	g_clear_pointer(&timer->position, g_sequence_remove);
}
