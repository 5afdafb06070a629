// SPDX-License-Identifier: GPL-2.0

#include "core/latency.h"
#include "core/pending.h"
#include "fault/fault.h"

struct pending_queue {
	GSource source;
	struct card *card;
	GQueue waiting;		/* of struct pending, by the time they are due */
};

/* A completion event that is to come a second time. */
struct echo {
	struct pending pending;
	struct stray_event event;
};

static int64_t next_due(struct pending_queue *queue)
{
	const struct pending *first = g_queue_peek_head(&queue->waiting);

	return first && queue->card->condition == CARD_HEALTHY ? first->due : PENDING_NEVER;
}

void pending_reconsider(struct card *card)
{
	int64_t due = next_due(card->pending);

	g_source_set_ready_time(&card->pending->source, due == PENDING_NEVER ? -1 : due);
}

static void run_due(struct pending_queue *queue)
{
	while (next_due(queue) <= g_get_monotonic_time()) {
		struct pending *command = g_queue_pop_head(&queue->waiting);

		command->run(command);
	}
	pending_reconsider(queue->card);
}

static gboolean on_due(GSource *source, GSourceFunc callback, void *data)
{
	run_due(container_of(source, struct pending_queue, source));
	return G_SOURCE_CONTINUE;
}

/* Those that are due at the same time keep their order. */
static int compare_due(const void *queued, const void *added, void *unused)
{
	const struct pending *left = queued, *right = added;

	return left->due <= right->due ? -1 : 1;
}

static void enqueue(struct pending *command, int64_t wait)
{
	command->due = wait == PENDING_NEVER ? wait : g_get_monotonic_time() + wait;
	g_queue_insert_sorted(&command->card->pending->waiting, command, compare_due, NULL);
}

void pending_submit(struct pending *command)
{
	struct pending_queue *queue = command->card->pending;
	int64_t latency = latency_begin(command->card, command->name);

	/* It waits in the queue meanwhile, where a reset that it sets off finds it. */
	enqueue(command, PENDING_NEVER);
	fault_command_arrives(command->card, command->name);
	if (!g_queue_remove(&queue->waiting, command))
		return;

	fault_decide_command(command);
	enqueue(command, command->ignored ? PENDING_NEVER : MAX(command->delay, latency));
	run_due(queue);
}

static void run_echo(struct pending *pending)
{
	g_autofree struct echo *echo = container_of(pending, struct echo, pending);

	pending->card->family->post_event(pending->card, &echo->event);
}

void pending_repeat_event(const struct pending *command, const struct stray_event *event)
{
	struct echo *echo;

	if (command->repeat_after == PENDING_NEVER)
		return;

	echo = g_new(struct echo, 1);
	*echo = (struct echo){ { command->card, .run = run_echo, .discard = g_free }, *event };
	enqueue(&echo->pending, command->repeat_after);
}

void pending_end_delays(struct card *card)
{
	GList *all = card->pending->waiting.head;

	g_queue_init(&card->pending->waiting);
	for (GList *link = all; link; link = link->next) {
		struct pending *command = link->data;

		if (command->delay && !command->ignored)
			enqueue(command, 0);
		else
			g_queue_insert_sorted(&card->pending->waiting, command, compare_due, NULL);
	}
	g_list_free(all);
	run_due(card->pending);
}

void pending_discard_all(struct card *card)
{
	struct pending *command;

	while ((command = g_queue_pop_head(&card->pending->waiting)))
		if (command->discard)
			command->discard(command);
}

unsigned int pending_count(const struct card *card)
{
	unsigned int count = 0;

	for (GList *link = card->pending->waiting.head; link; link = link->next)
		count += ((struct pending *)link->data)->run != run_echo;
	return count;
}

struct pending_queue *pending_queue_new(struct card *card)
{
	static GSourceFuncs functions = { .dispatch = on_due };
	GSource *source = g_source_new(&functions, sizeof(struct pending_queue));
	struct pending_queue *queue = container_of(source, struct pending_queue, source);

	queue->card = card;
	g_source_attach(source, NULL);
	return queue;
}

void pending_queue_free(struct pending_queue *queue)
{
	g_source_destroy(&queue->source);
	g_source_unref(&queue->source);
}
