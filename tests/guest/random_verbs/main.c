// SPDX-License-Identifier: GPL-2.0
/*
 * verbs-random: calls the verbs in an order that a seed decides, as an ordinary
 * user. Then it frees everything and checks that no key or pinned page is left,
 * or with "abandon" leaves it all to the kernel.
 */
#include "random.h"

struct device *dev;
struct loop probes[DOMAINS];

static void (*const steps[])(void) = {
	step_region, step_region, step_region, step_window, step_window, step_window,
	step_connection, step_connection, step_connection, step_lone_qp, step_lone_qp,
	step_dead_key, step_direct, step_direct, step_direct,
};

static long pinned_kib(void)
{
	FILE *status = made(fopen("/proc/self/status", "r"));
	char line[256];
	long kib;

	while (fgets(line, sizeof(line), status))
		if (sscanf(line, "VmPin: %ld", &kib) == 1)
			return kib;
	fail("the kernel gives no VmPin");
}

static void begin(void)
{
	dev = device_open();
	for_each(probe, probes) {
		struct end_config config = end_defaults(dev, RC);

		config.pd = made(ibv_alloc_pd(dev->context));
		*probe = loop_create(dev, &config);
	}
}

static void finish(void)
{
	say("finish");
	finish_direct();
	finish_queues();
	finish_keys();
	for (int domain = 0; domain < DOMAINS; domain++) {
		struct ibv_pd *pd = domain_pd(domain);

		loop_destroy(probes[domain]);
		must(ibv_dealloc_pd(pd));
	}
	if (dev->xrcd)
		must(ibv_close_xrcd(dev->xrcd));
	/* Closing the device would free what a verb has failed to. */
	check_equal(pinned_kib(), 0);
}

int main(int argc, char **argv)
{
	if (argc != 6 || (strcmp(argv[5], "tidy") && strcmp(argv[5], "abandon")))
		conclude(FAILED, "usage: verbs-random DEVICE PORT SEED STEPS tidy|abandon");

	chosen.name = argv[1];
	chosen.port = atoi(argv[2]);
	/* A busy host must not look like a lost packet. */
	chosen.least_timeout = 19;
	say("seed %s", argv[3]);
	srandom(atoi(argv[3]));
	give_up_root();

	begin();
	for (int step = 0; step < atoi(argv[4]); step++) {
		doing("seed %s, step %d", argv[3], step);
		(*any(steps))();
	}
	if (!strcmp(argv[5], "tidy"))
		finish();
	return PASSED;
}
