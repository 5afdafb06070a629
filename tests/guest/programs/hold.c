// SPDX-License-Identifier: GPL-2.0
/*
 * verbs-hold: makes an object of every kind, leaves work in flight, says so
 * and waits to be killed. With --small it makes only a pair of RC queues.
 */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "work.h"

static void hold_window(struct device *dev, struct end *end, enum ibv_mw_type type)
{
	struct ibv_mr *mr = region_create(dev->pd, MIB, ACCESS_ALL | IBV_ACCESS_MW_BIND);
	struct ibv_mw_bind_info range = { mr, (uintptr_t)mr->addr, PAGE, ACCESS_REMOTE };

	window_bind(end, window_create(dev, type), range);
	expect_ok(end->send_cq);
}

static void hold_transport(struct device *dev, enum transport transport)
{
	struct loop loop = loop_open(dev, transport);
	union ibv_gid group = group_gid(transport);

	check_delivery(loop.a, loop.b);
	if (is_datagram(loop.a))
		must(ibv_attach_mcast(loop.a->qp, &group, GROUP_LID(transport)));
	if (transport == RC) {
		hold_window(dev, loop.a, IBV_MW_TYPE_1);
		hold_window(dev, loop.a, IBV_MW_TYPE_2);
	}
	post_recv(loop.a, 0, 100);
	must(ibv_req_notify_cq(loop.a->recv_cq, 0));
	/* No receive awaits this, so a reliable transport retries it for ever. */
	post_send(loop.a, 100);
}

int main(int argc, char **argv)
{
	bool small = argc > 1 && !strcmp(argv[1], "--small");
	struct device *dev;

	if (argc > 2 + small)
		conclude(FAILED, "usage: verbs-hold [--small] [DEVICE]");
	chosen.name = argv[1 + small];
	dev = device_open();
	for (enum transport transport = RC; transport <= UD_SRQ; transport++)
		if (!small || transport == RC)
			hold_transport(dev, transport);
	puts("holding");
	fflush(stdout);
	pause();
}
