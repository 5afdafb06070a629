// SPDX-License-Identifier: GPL-2.0
/*
 * Few timings of real firmware are public. Each below names its origin; a
 * command without one takes its family's shortest, which flatters the driver
 * that sends more of them.
 *
 * Only running a command tells how many pages it lends to firmware, so the next
 * command waits out the time for those.
 */
#include <sys/prctl.h>

#include "core/latency.h"
#include "core/pending.h"
#include "pci/dma.h"

/* The last row of a family has no command, and stands for all others. */
static const struct timing {
	const struct family *family;
	const char *command;
	int64_t microseconds;
	int64_t nanoseconds_per_page;
} timings[] = {
	/*
	 * A ConnectX-4 Lx, in Snabb's trace-mlx5_core.txt.gz: INIT_HCA; 20 ms
	 * for 12,868 pages; and the quickest of 14 CREATE_EQs, 118 to 161 us.
	 */
	{ &mlx5_family, "INIT_HCA", 189000 },
	{ &mlx5_family, "MANAGE_PAGES", 118, 1554 },
	{ &mlx5_family, NULL, 118 },
	/*
	 * mlx4_core's debug logs on mailing lists: 0.62 and 0.70 s to start
	 * firmware, 1.27 ms for 256 KiB of ICM, and 28 ms for 8,936 KiB of
	 * auxiliary memory, which is assumed of the firmware area too.
	 */
	{ &mlx4_family, "RUN_FW", 660000 },
	{ &mlx4_family, "MAP_ICM", 35, 19844 },
	{ &mlx4_family, "MAP_ICM_AUX", 35, 12534 },
	{ &mlx4_family, "MAP_FA", 35, 12534 },
	/* A public report of rdma-core's cmtime: creating a QP, and an uncached GID query. */
	{ &mlx4_family, "RST2INIT_QP", 313 },
	{ &mlx4_family, NULL, 35 },
};

struct total {
	u64 count;
	u64 microseconds;
};

/**
 * struct tally - the commands that a card has answered
 * @totals: struct total, by the command's name
 * @overlapped: how many arrived while another was waiting
 * @pages: how many firmware held after the last command
 * @owed: microseconds for pages, which the next command is to wait
 */
struct tally {
	GHashTable *totals;
	u64 overlapped;
	u64 pages;
	int64_t owed;
};

static bool enabled;

void latency_enable(void)
{
	enabled = true;
	/* By default the kernel wakes a sleeper up to 50 us late. */
	prctl(PR_SET_TIMERSLACK, 1);
}

struct tally *tally_new(void)
{
	struct tally *tally = g_new0(struct tally, 1);

	tally->totals = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	return tally;
}

void tally_free(struct tally *tally)
{
	g_hash_table_unref(tally->totals);
	g_free(tally);
}

static const struct timing *timing_of(const struct card *card, const char *command)
{
	static const struct timing instant;
	const struct timing *timing = timings;

	if (!enabled)
		return &instant;
	while (timing->family != card->family ||
	       (timing->command && g_strcmp0(timing->command, command)))
		timing++;
	return timing;
}

int64_t latency_begin(struct card *card, const char *command)
{
	struct tally *tally = card->tally;
	int64_t wait = timing_of(card, command)->microseconds + tally->owed;

	tally->owed = 0;
	tally->overlapped += pending_count(card) > 0;
	return wait;
}

static struct total *total_of(struct tally *tally, const char *command)
{
	struct total *total = g_hash_table_lookup(tally->totals, command);

	if (!total) {
		total = g_new0(struct total, 1);
		g_hash_table_insert(tally->totals, g_strdup(command), total);
	}
	return total;
}

void latency_end(struct card *card, const char *command)
{
	const struct timing *timing = timing_of(card, command);
	struct total *total = total_of(card->tally, command);
	struct tally *tally = card->tally;
	u64 pages = dma_pages_claimed(card);
	int64_t for_pages = (pages - MIN(pages, tally->pages)) * timing->nanoseconds_per_page / 1000;

	tally->pages = pages;
	tally->owed += for_pages;
	total->count++;
	total->microseconds += timing->microseconds + for_pages;
}

void latency_status(const struct card *card, struct json_object *status)
{
	struct json_object *counts = json_object_new_object(), *times = json_object_new_object();
	const struct total *total;
	GHashTableIter totals;
	const char *command;

	g_hash_table_iter_init(&totals, card->tally->totals);
	while (g_hash_table_iter_next(&totals, (void **)&command, (void **)&total)) {
		json_add_number(counts, command, total->count);
		json_add_number(times, command, total->microseconds);
	}
	json_object_object_add(status, "command_counts", counts);
	json_object_object_add(status, "command_us", times);
	json_add_number(status, "overlapped_commands", card->tally->overlapped);
}
