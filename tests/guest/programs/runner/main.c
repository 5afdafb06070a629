// SPDX-License-Identifier: GPL-2.0
/*
 * verbs-test: runs named cases, each in a fresh process, and prints one line
 * for each: "pass NAME", "skip NAME: why" or "FAIL NAME: why".
 */
#include <argp.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "case.h"
#include "channel.h"

#define TCP_PORT 18600

/* How the requester asks the responder to run its half of a case. */
struct order {
	char name[64];
	uint64_t seed;
};

bool requester = true;
uint64_t seed = 1;

static struct {
	bool list;
	const char *listen;
	const char *connect;
	const char *peer_device;
	char **patterns;
	int pattern_count;
	int peer_port;
} options;

static const struct argp_option option_table[] = {
	{ "list", 'l', NULL, 0, "Name the cases instead of running them" },
	{ "device", 'd', "NAME", 0, "Use this device, not the first" },
	{ "port", 'i', "N", 0, "Use this port of it, not port 1" },
	{ "gid-index", 'g', "N", 0, "Use this GID, not the first (on RoCE, v2's IPv4 one)" },
	{ "grh", 'G', NULL, 0, "Send a GRH, as a peer that is a virtual function needs" },
	{ "ack-timeout", 't', "N", 0, "Wait at least 4 us * 2^N for a slow peer's ACKs" },
	{ "seed", 's', "N", 0, "Seed the payloads and sizes (default 1)" },
	{ "peer-device", 'D', "NAME", 0, "Respond from this other local device" },
	{ "peer-port", 'I', "N", 0, "Respond from this other local port" },
	{ "listen", 'L', "ADDRESS", 0, "Respond to one requester, at this address" },
	{ "connect", 'c', "ADDRESS", 0, "Use the responder at this address" },
	{}
};

static unsigned long bounded(struct argp_state *state, const char *text,
			     unsigned long most)
{
	char *rest;
	unsigned long value = strtoul(text, &rest, 0);

	if (rest == text || *rest || value > most)
		argp_error(state, "\"%s\" is not a number from 0 to %lu", text, most);
	return value;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	switch (key) {
	case 'l':
		options.list = true;
		return 0;
	case 'd':
		chosen.name = text;
		return 0;
	case 'i':
		chosen.port = bounded(state, text, UINT8_MAX);
		return 0;
	case 'g':
		chosen.gid_index = bounded(state, text, UINT8_MAX);
		return 0;
	case 'G':
		chosen.global = true;
		return 0;
	case 't':
		chosen.least_timeout = bounded(state, text, 31);
		return 0;
	case 's':
		seed = bounded(state, text, UINT32_MAX);
		return 0;
	case 'D':
		options.peer_device = text;
		return 0;
	case 'I':
		options.peer_port = bounded(state, text, UINT8_MAX);
		return 0;
	case 'L':
		options.listen = text;
		return 0;
	case 'c':
		options.connect = text;
		return 0;
	case ARGP_KEY_ARGS:
		options.patterns = state->argv + state->next;
		options.pattern_count = state->argc - state->next;
		return 0;
	}
	return ARGP_ERR_UNKNOWN;
}

static const struct argp parser = {
	option_table, parse_option, "[CASE...]",
	"Checks an RDMA device. A CASE is a name, a group such as data/rc, or a glob."
};

static const struct test_case *nth_case(int n)
{
	for (size_t i = 0; suites[i]; i++)
		for (const struct test_case *test = suites[i]; test->name; test++)
			if (!n--)
				return test;
	return NULL;
}

static bool matches(const char *pattern, const struct test_case *test)
{
	return !fnmatch(pattern, test->name, FNM_LEADING_DIR);
}

static const struct test_case *find_case(const char *pattern)
{
	for (int i = 0; nth_case(i); i++)
		if (matches(pattern, nth_case(i)))
			return nth_case(i);
	conclude(FAILED, "no case is named \"%s\"; see --list", pattern);
}

static bool selected(const struct test_case *test)
{
	for (int i = 0; i < options.pattern_count; i++)
		if (matches(options.patterns[i], test))
			return true;
	return !options.pattern_count;
}

static _Noreturn void case_process(const struct test_case *test)
{
	test->run(device_open(), test);
	/* The peer may still need this side's queues. */
	if (test->company == PAIRED)
		meet();
	conclude(PASSED, "");
}

static struct verdict run_here(const struct test_case *test)
{
	struct verdict result = { FAILED, "ended without a verdict" }, *shared;
	int status;
	pid_t child;

	shared = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	check(shared != MAP_FAILED, "mmap: %m");
	*shared = result;
	if (test->company == PAIRED)
		case_channel = channel_open();
	child = fork();
	check(child >= 0, "fork: %m");
	if (!child) {
		verdict = shared;
		case_process(test);
	}
	if (test->company == PAIRED)
		close(case_channel);
	check(waitpid(child, &status, 0) == child, "waitpid: %m");

	result = *shared;
	munmap(shared, PAGE);
	if (WIFSIGNALED(status))
		snprintf(result.reason, sizeof(result.reason), "%s", strsignal(WTERMSIG(status)));
	return result;
}

static void serve(void)
{
	int control = channel_open();
	struct verdict result;
	struct order order;

	while (channel_read(control, &order, sizeof(order))) {
		order.name[sizeof(order.name) - 1] = '\0';
		seed = order.seed;
		result = run_here(find_case(order.name));
		channel_write(control, &result, sizeof(result));
	}
}

static int start_responder(void)
{
	if (options.connect) {
		channel_aim(options.connect, TCP_PORT);
		return channel_open();
	}
	channel_listen("127.0.0.1", 0);
	if (!fork()) {
		requester = false;
		chosen.name = options.peer_device ?: chosen.name;
		chosen.port = options.peer_port ?: chosen.port;
		serve();
		exit(0);
	}
	return channel_open();
}

/* Prints the case's line; returns whether it failed. */
static bool report(const char *name, const struct verdict *ours,
		   const struct verdict *theirs)
{
	bool we_failed = ours->outcome == FAILED;
	bool they_failed = theirs->outcome == FAILED;

	if (ours->outcome == PASSED && theirs->outcome == PASSED) {
		printf("pass %s\n", name);
		return false;
	}
	if (!we_failed && !they_failed &&
	    (ours->outcome == SKIPPED || theirs->outcome == SKIPPED)) {
		printf("skip %s: %s\n", name,
		       ours->outcome == SKIPPED ? ours->reason : theirs->reason);
		return false;
	}
	printf("FAIL %s: %s%s%s\n", name, ours->reason,
	       they_failed ? "; responder: " : "", they_failed ? theirs->reason : "");
	return true;
}

static bool run_case(int control, const struct test_case *test)
{
	struct verdict ours, theirs = { PASSED };
	struct order order = { .seed = seed };
	bool paired = test->company == PAIRED;

	snprintf(order.name, sizeof(order.name), "%s", test->name);
	if (paired && !channel_write(control, &order, sizeof(order)))
		conclude(FAILED, "the responder has gone");
	ours = run_here(test);
	if (paired && !channel_read(control, &theirs, sizeof(theirs)))
		conclude(FAILED, "the responder has gone");
	theirs.reason[sizeof(theirs.reason) - 1] = '\0';
	return report(test->name, &ours, &theirs);
}

static void list_cases(void)
{
	for (int i = 0; nth_case(i); i++)
		if (selected(nth_case(i)))
			puts(nth_case(i)->name);
}

static int run_cases(void)
{
	int control = start_responder();
	bool failed = false;

	for (int i = 0; nth_case(i); i++)
		if (selected(nth_case(i)))
			failed |= run_case(control, nth_case(i));
	return failed ? FAILED : PASSED;
}

int main(int argc, char **argv)
{
	argp_parse(&parser, argc, argv, 0, NULL, NULL);
	for (int i = 0; i < options.pattern_count; i++)
		find_case(options.patterns[i]);
	if (options.list) {
		list_cases();
		return 0;
	}

	/* Or each child would print the buffered lines again. */
	setlinebuf(stdout);
	if (!options.listen)
		return run_cases();

	requester = false;
	printf("waiting at port %d\n", channel_listen(options.listen, TCP_PORT));
	serve();
	return 0;
}
