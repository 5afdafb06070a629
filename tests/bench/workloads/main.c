// SPDX-License-Identifier: GPL-2.0
/*
 * verbs-bench: does what each line of its input asks, and answers with the
 * nanoseconds that it took. A line is
 *
 *	WORK SUBJECT CARD COUNT THREADS BYTES
 *
 * Devices and objects outlive a request, so the host can read the emulator's
 * counters around exactly the calls that it wants to count.
 */
#include <stdio.h>
#include <time.h>

#include "bench.h"

static const struct {
	const char *name;
	void (*run)(const struct request *request);
} works[] = {
	{ "start", cards_start },
	{ "leave", card_leave },
	{ "query-port", card_query_port },
	{ "create", objects_create },
	{ "modify", objects_modify },
	{ "destroy", objects_destroy },
	{ "cycle", objects_cycle },
	{ "replace", objects_replace },
	{ "page", paging_prepare },
	{ "fault", paging_fault },
	{ "prefetch", paging_prefetch },
	{ "invalidate", paging_invalidate },
	{ "unpage", paging_end },
};

static long long now_ns(void)
{
	struct timespec now;

	must(clock_gettime(CLOCK_MONOTONIC, &now));
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static struct request parse(const char *line)
{
	struct request request;

	check(sscanf(line, "%31s %31s %u %zu %u %zu", request.work, request.subject,
		     &request.card, &request.count, &request.threads, &request.bytes) == 6,
	      "expected WORK SUBJECT CARD COUNT THREADS BYTES");
	check(request.threads && request.threads <= MAX_THREADS, "use 1 to %d threads",
	      MAX_THREADS);
	check(request.count <= MAX_OBJECTS, "the count is at most %d", MAX_OBJECTS);
	check(request.bytes <= MAX_REGION_BYTES, "a region has at most 1 GiB");
	return request;
}

static long long serve(const struct request *request)
{
	for (size_t i = 0; i < ARRAY_SIZE(works); i++) {
		long long began;

		if (strcmp(request->work, works[i].name))
			continue;
		began = now_ns();
		works[i].run(request);
		return now_ns() - began;
	}
	fail("no work is called %s", request->work);
}

int main(void)
{
	char line[160];

	setlinebuf(stdout);
	for (int number = 1; fgets(line, sizeof(line), stdin); number++) {
		struct request request;

		doing("%s", line);
		request = parse(line);
		printf("%lld ns for request %d\n", serve(&request), number);
	}
	return 0;
}
