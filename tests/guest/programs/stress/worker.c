// SPDX-License-Identifier: GPL-2.0
/* Eight threads on one context, each doing seeded tasks and checking them. */
#include <pthread.h>
#include <unistd.h>

#include "pattern.h"
#include "stress.h"
#include "work.h"

#define THREADS 8
#define GROUPS 3
#define LARGEST_REGION (64 * PAGE)

/* What all the threads use at once. */
static struct device *dev;
static struct end *common;
static struct progress *progress;

struct thread {
	int number;
	uint64_t random;
	struct loop loop;
	void *memory;
};

static uint32_t below(struct thread *thread, uint32_t limit)
{
	return random_below(&thread->random, limit);
}

static void connection(struct thread *thread)
{
	struct loop loop = loop_open(dev, below(thread, UD_SRQ + 1));

	check_delivery(loop.a, loop.b);
	switch (below(thread, 4)) {
	case 0:
		loop_restart(loop);
		check_delivery(loop.b, loop.a);
		break;
	case 1:
		qp_move(loop.b->recv_qp, IBV_QPS_ERR);
		break;
	case 2:
		/* No receive awaits this, so it is in flight at the end. */
		post_send(loop.a, 100);
		break;
	}
	loop_destroy(loop);
}

static void region(struct thread *thread)
{
	size_t length = 1 + below(thread, LARGEST_REGION >> below(thread, 8));
	struct ibv_mr *mr = made(ibv_reg_mr(dev->pd, thread->memory, length, ACCESS_ALL));
	uint32_t reach = MIN(length, 100), key = mr->rkey;
	void *last = mr->addr + length - reach;

	check_reachable(thread->loop, last, (uintptr_t)last, key, reach);
	if (below(thread, 2))
		must(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0,
				  ACCESS_ALL & ~IBV_ACCESS_REMOTE_WRITE));
	must(ibv_dereg_mr(mr));
}

static void window(struct thread *thread)
{
	struct ibv_mw *mw = window_create(dev, IBV_MW_TYPE_1 + below(thread, 2));
	struct ibv_mr *mr = made(ibv_reg_mr(dev->pd, thread->memory, PAGE,
					    ACCESS_ALL | IBV_ACCESS_MW_BIND));
	struct ibv_mw_bind_info range = { mr, (uintptr_t)mr->addr, PAGE, ACCESS_REMOTE };
	uint32_t key = window_bind(thread->loop.b, mw, range);

	expect_ok(thread->loop.b->send_cq);
	check_reachable(thread->loop, mr->addr, range.addr, key, 100);
	must(ibv_dealloc_mw(mw));
	must(ibv_dereg_mr(mr));
}

static void completion_queue(struct thread *thread)
{
	struct ibv_cq *cq = cq_create(dev, 1 + below(thread, 200),
				      below(thread, dev->context->num_comp_vectors));

	must(ibv_req_notify_cq(cq, 0));
	must(ibv_resize_cq(cq, 1 + below(thread, 500)));
	cq_destroy(cq);
}

/* The threads share the QP and the groups, but each has a LID of its own. */
static void membership(struct thread *thread)
{
	union ibv_gid group = group_gid(below(thread, GROUPS));

	must(ibv_attach_mcast(common->qp, &group, GROUP_LID(thread->number)));
	must(ibv_detach_mcast(common->qp, &group, GROUP_LID(thread->number)));
}

/* Another thread may just have made a change that rules this one out. */
static void common_state(struct thread *thread)
{
	static const enum ibv_qp_state states[] = {
		IBV_QPS_RESET, IBV_QPS_INIT, IBV_QPS_RTR, IBV_QPS_RTS, IBV_QPS_ERR,
	};
	struct ibv_srq_attr limit = { .srq_limit = below(thread, 8) };
	enum ibv_qp_state state = states[below(thread, ARRAY_SIZE(states))];
	struct ibv_qp_attr attr;
	int mask = end_transition(common, common->qp, state, &attr), error;

	if (state == IBV_QPS_RESET || state == IBV_QPS_ERR)
		mask = IBV_QP_STATE;
	error = ibv_modify_qp(common->qp, &attr, mask);
	check(!error || error == EINVAL, "moving to state %d: %s", state, strerror(error));
	qp_query(common->qp);
	must(ibv_modify_srq(common->srq, &limit, IBV_SRQ_LIMIT));
}

static void context(struct thread *thread)
{
	device_close(device_open());
}

static void *run_thread(void *argument)
{
	static void (*const tasks[])(struct thread *) = {
		connection, region, region, window, completion_queue, membership,
		common_state, context,
	};
	struct thread *thread = argument;

	thread->memory = pages_alloc(LARGEST_REGION);
	thread->loop = loop_open(dev, RC);
	for (;;) {
		tasks[below(thread, ARRAY_SIZE(tasks))](thread);
		progress->tasks++;
	}
	return NULL;
}

void worker_run(struct progress *shared, uint64_t seed)
{
	static struct thread threads[THREADS];
	struct end_config config;
	pthread_t id;

	progress = shared;
	verdict = &shared->verdict;
	dev = device_open();
	device_xrcd(dev);
	config = end_defaults(dev, UD_SRQ);
	common = end_create(dev, &config);

	for (int i = 0; i < THREADS; i++) {
		threads[i] = (struct thread){ i, random_next(&seed) };
		must(pthread_create(&id, NULL, run_thread, &threads[i]));
	}
	for (;;)
		pause();
}
