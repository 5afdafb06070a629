// SPDX-License-Identifier: GPL-2.0
/*
 * verbs-outlive: a process whose card dies. It prints "holding" once it has work
 * in flight, and "fatal" on that event. When its input ends, by which time the
 * device must have been removed, it checks that its doorbells no longer reach
 * the card, that verbs fail, and that it can destroy all that it has.
 */
#include <infiniband/mlx4dv.h>
#include <infiniband/mlx5dv.h>
#include <stdio.h>

#include "work.h"

#define CQ_DOORBELL 0x20

static void say(const char *word)
{
	puts(word);
	fflush(stdout);
}

static void await_fatal(struct device *dev)
{
	struct ibv_async_event event;

	do {
		must(ibv_get_async_event(dev->context, &event));
		ibv_ack_async_event(&event);
	} while (event.event_type != IBV_EVENT_DEVICE_FATAL);
}

static uint64_t *doorbell_of(struct ibv_cq *cq)
{
	struct mlx4dv_cq cq4 = { .comp_mask = MLX4DV_CQ_MASK_UAR };
	struct mlx5dv_cq cq5 = {};

	if (device_is_mlx5(cq->context->device))
		must(mlx5dv_init_obj(&(struct mlx5dv_obj){ .cq = { cq, &cq5 } }, MLX5DV_OBJ_CQ));
	else
		must(mlx4dv_init_obj(&(struct mlx4dv_obj){ .cq = { cq, &cq4 } }, MLX4DV_OBJ_CQ));
	return (cq5.cq_uar ?: cq4.cq_uar) + CQ_DOORBELL;
}

/* Only plain memory gives back what was written; a doorbell cannot be read. */
static void check_revoked(uint64_t *doorbell)
{
	const uint64_t word = 0x0123456789abcdef;

	__atomic_store_n(doorbell, word, __ATOMIC_SEQ_CST);
	check_equal(__atomic_load_n(doorbell, __ATOMIC_SEQ_CST), word);
}

int main(int argc, char **argv)
{
	struct loop loops[UD_SRQ + 1];
	union ibv_gid group = group_gid(1);
	struct ibv_port_attr port;
	struct device *dev;
	uint64_t *doorbell;

	if (argc > 2)
		conclude(FAILED, "usage: verbs-outlive [DEVICE]");
	chosen.name = argv[1];
	/* The kernel has then destroyed it all, and libibverbs need not insist. */
	must(setenv("RDMAV_ALLOW_DISASSOC_DESTROY", "1", true));
	dev = device_open();
	for (enum transport transport = RC; transport <= UD_SRQ; transport++) {
		loops[transport] = loop_open(dev, transport);
		check_delivery(loops[transport].a, loops[transport].b);
		post_send(loops[transport].a, 100);
	}
	must(ibv_attach_mcast(loops[UD].a->qp, &group, GROUP_LID(1)));
	doorbell = doorbell_of(loops[RC].a->send_cq);
	say("holding");
	await_fatal(dev);
	say("fatal");

	while (getchar() != EOF)
		;
	check_revoked(doorbell);
	not_made(ibv_alloc_pd(dev->context), EIO);
	must_fail(ibv_query_port(dev->context, chosen.port, &port), EIO);
	for (enum transport transport = RC; transport <= UD_SRQ; transport++)
		loop_destroy(loops[transport]);
	device_close(dev);
}
