// SPDX-License-Identifier: GPL-2.0
/*
 * verbs-hoard: takes much of one thing, prints "holding COUNT", and waits to be
 * killed.
 *
 *   verbs-hoard DEVICE contexts           all that nobody can have, and then
 *                                         keeps asking for a while
 *   verbs-hoard DEVICE queues             all CQs and QPs, and any that come free
 *   verbs-hoard DEVICE pages COUNT        regions of a page each
 *   verbs-hoard DEVICE copies COUNT MIB   regions of the same memory, in small pages
 */
#include <stdio.h>
#include <unistd.h>

#include "device.h"

#define VAIN_TRIES 40

static long hoard_contexts(void)
{
	struct ibv_device *device = device_find();
	long count = 0;

	give_up_root();
	while (ibv_open_device(device))
		count++;
	for (int i = 0; i < VAIN_TRIES; i++)
		check(!ibv_open_device(device), "a context came free by itself");
	return count;
}

static void hoard_queues(void)
{
	struct ibv_qp_init_attr init = { .cap = { 1, 1, 1, 1 }, .qp_type = IBV_QPT_UD };
	struct device *dev = device_open();
	bool said = false;

	init.send_cq = made(ibv_create_cq(dev->context, 1, NULL, NULL, 0));
	init.recv_cq = init.send_cq;
	for (long count = 0;; usleep(2000)) {
		while (ibv_create_cq(dev->context, 1, NULL, NULL, 0))
			count++;
		while (ibv_create_qp(dev->pd, &init))
			count++;
		if (!said)
			printf("holding %ld\n", count);
		fflush(stdout);
		said = true;
	}
}

static long hoard_regions(long count, size_t length, size_t stride)
{
	void *pages = pages_alloc(length + count * stride);
	struct device *dev = device_open();

	/* An address that is off by one page rules out any larger page size. */
	for (long i = 0; i < count; i++) {
		void *start = pages + i * stride;

		doing("region %ld", i);
		made(ibv_reg_mr_iova(dev->pd, start, length, (uintptr_t)start + PAGE, ACCESS_ALL));
	}
	return count;
}

int main(int argc, char **argv)
{
	long count;

	chosen.name = argv[1];
	if (argc == 3 && !strcmp(argv[2], "queues"))
		hoard_queues();
	if (argc == 3 && !strcmp(argv[2], "contexts"))
		count = hoard_contexts();
	else if (argc == 4 && !strcmp(argv[2], "pages"))
		count = hoard_regions(atol(argv[3]), PAGE, PAGE);
	else if (argc == 5 && !strcmp(argv[2], "copies"))
		count = hoard_regions(atol(argv[3]), atol(argv[4]) * MIB, 0);
	else
		conclude(FAILED, "usage: verbs-hoard DEVICE contexts|queues|pages N|copies N MIB");
	printf("holding %ld\n", count);
	fflush(stdout);
	pause();
}
