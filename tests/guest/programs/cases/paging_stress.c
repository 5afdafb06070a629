// SPDX-License-Identifier: GPL-2.0
/*
 * Threads move seeded data through paged regions and check every byte, while others
 * take the pages away in every manner. Each such process is killed in the middle.
 *
 * What changes a slot's bytes or its key holds the slot's lock, and keeps a copy of
 * those bytes up to date. What only moves pages takes no lock. One more slot is
 * unmapped under its transfers, which may then fail, but must touch no old page.
 */
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "case.h"
#include "paged.h"

#define SLOTS 6
#define SLOT_BYTES (24 * PAGE)
#define ARENA (2 * MIB)		/* room for one huge page */
#define MOVERS 2
#define TRANSFERS_PER_PROCESS 60
#define CQE_INLINE_BYTES 64
#define STALL_MS (6 * PATIENCE_MS)
#define MADV_COLLAPSE_PAGES 25

struct slot {
	pthread_mutex_t lock;
	uint8_t *pages;
	struct ibv_mr *mr;
	uint8_t copy[SLOT_BYTES];
};

struct thread {
	struct loop loop;
	uint64_t dice;
};

static struct slot slots[SLOTS], wild;
static struct ibv_mr *implicit;
static uint8_t *arena;
static struct ibv_pd *pd;
/* Shared with the process that kills this one. */
static _Atomic unsigned int *transfers;

static struct ibv_sge random_part(struct thread *thread, const struct slot *slot, uint32_t shortest)
{
	uint32_t choices = SLOT_BYTES - shortest + 1;
	uint32_t offset = random_below(&thread->dice, choices);
	uint32_t length = shortest + random_below(&thread->dice, choices - offset);

	return sge_at(random_below(&thread->dice, 2) ? slot->mr : implicit, slot->pages + offset,
		      length);
}

/* The slot is at either end, as the source or the target of each kind of request. */
static enum ibv_wc_status random_transfer(struct thread *thread, struct ibv_sge part, bool inward)
{
	static const enum ibv_wr_opcode opcodes[] = { IBV_WR_SEND, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ };
	enum ibv_wr_opcode opcode = opcodes[random_below(&thread->dice, ARRAY_SIZE(opcodes))];
	struct ibv_sge pinned = sge_of(thread->loop.a->mr, 0, part.length);

	doing("opcode %d, %u bytes %s %#lx", opcode, part.length, inward ? "to" : "from", part.addr);
	return inward == (opcode == IBV_WR_RDMA_READ) ? run_on(thread->loop, opcode, part, pinned) :
						       run_on(thread->loop, opcode, pinned, part);
}

static void move(struct thread *thread)
{
	struct slot *slot = &slots[random_below(&thread->dice, SLOTS)];
	bool inward = random_below(&thread->dice, 2);
	uint8_t *buffer = thread->loop.a->buffer, *copy;
	struct ibv_sge part;

	pthread_mutex_lock(&slot->lock);
	part = random_part(thread, slot, 1);
	copy = slot->copy + (part.addr - (uintptr_t)slot->pages);
	pattern_fill(buffer, part.length, random_next(&thread->dice));
	if (inward)
		memcpy(copy, buffer, part.length);
	check_equal(random_transfer(thread, part, inward), IBV_WC_SUCCESS);
	check_bytes(buffer, copy, part.length);
	check_bytes(slot->pages, slot->copy, SLOT_BYTES);
	pthread_mutex_unlock(&slot->lock);
	++*transfers;
}

/*
 * A shorter message may arrive inside its CQE. Then it is ibv_poll_cq() that copies it,
 * and the process dies if the slot has just been unmapped.
 */
static void move_wildly(struct thread *thread)
{
	struct ibv_sge part = random_part(thread, &wild, CQE_INLINE_BYTES + 1);

	if (random_transfer(thread, part, random_below(&thread->dice, 2)))
		loop_restart(thread->loop);
}

static void slot_register(struct slot *slot)
{
	slot->mr = made(ibv_reg_mr(pd, slot->pages, SLOT_BYTES, ACCESS_PAGED));
}

static void move_away_and_back(uint8_t *pages)
{
	const int flags = MREMAP_MAYMOVE | MREMAP_FIXED;
	uint8_t *aside = pages_alloc(PAGE);

	check(mremap(pages, PAGE, PAGE, flags | MREMAP_DONTUNMAP, aside) == aside &&
	      mremap(aside, PAGE, PAGE, flags, pages) == pages, "mremap: %m");
}

static void change(struct thread *thread)
{
	struct slot *slot = &slots[random_below(&thread->dice, SLOTS)];
	size_t offset = random_below(&thread->dice, SLOT_BYTES / PAGE) * PAGE;
	size_t length = PAGE + random_below(&thread->dice, (SLOT_BYTES - offset) / PAGE) * PAGE;
	unsigned int how = random_below(&thread->dice, 4);

	pthread_mutex_lock(&slot->lock);
	if (how < 2)
		memset(slot->copy + offset, 0, length);
	if (how == 0) {
		must(madvise(slot->pages + offset, length, MADV_DONTNEED));
	} else if (how == 1) {
		pages_replace(slot->pages + offset, length);
	} else if (how == 2) {
		move_away_and_back(slot->pages + offset);
	} else {
		must(ibv_dereg_mr(slot->mr));
		slot_register(slot);
	}
	pthread_mutex_unlock(&slot->lock);
	usleep(random_below(&thread->dice, 20000));
}

/* Advice may be refused, as by a kernel that has no swap or no huge pages. */
static void disturb(struct thread *thread)
{
	struct ibv_sge all = sge_at(implicit, arena, SLOTS * SLOT_BYTES);
	pid_t child;

	switch (random_below(&thread->dice, 5)) {
	case 0:
		child = fork();
		if (!child)
			_exit(0);
		check(waitpid(child, NULL, 0) == child, "fork: %m");
		break;
	case 1:
		madvise(arena, ARENA, MADV_PAGEOUT);
		break;
	case 2:
		madvise(arena, ARENA, MADV_COLLAPSE_PAGES);
		break;
	case 3:
		must(ibv_advise_mr(pd, random_below(&thread->dice, 3), 0, &all, 1));
		break;
	default:
		/* No access, in place of a hole that another thread's mmap could fill. */
		check(mmap(wild.pages, SLOT_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
			   -1, 0) == wild.pages, "mmap: %m");
		usleep(random_below(&thread->dice, 5000));
		pages_replace(wild.pages, SLOT_BYTES);
	}
	usleep(random_below(&thread->dice, 20000));
}

struct job {
	struct thread thread;
	void (*step)(struct thread *thread);
};

static void *repeat(void *data)
{
	for (struct job *job = data;;)
		job->step(&job->thread);
	return NULL;
}

static void start_thread(struct device *dev, void (*step)(struct thread *thread), uint64_t *dice)
{
	struct job *job = made(calloc(1, sizeof(*job)));
	pthread_t thread;

	if (dev) {
		struct end_config config = end_defaults(dev, RC);

		config.buffer_bytes = SLOT_BYTES;
		config.mtu = IBV_MTU_4096;
		config.timeout = 20;
		job->thread.loop = loop_create(dev, &config);
	}
	job->thread.dice = random_next(dice);
	job->step = step;
	must(pthread_create(&thread, NULL, repeat, job));
}

static _Noreturn void work_until_killed(uint64_t dice)
{
	struct device *dev = device_open();

	pd = dev->pd;
	implicit = implicit_create(dev);
	arena = (uint8_t *)(((uintptr_t)pages_alloc(2 * ARENA) + ARENA) & -(uintptr_t)ARENA);
	for (int i = 0; i < SLOTS; i++) {
		slots[i].pages = arena + i * SLOT_BYTES;
		slot_register(&slots[i]);
	}
	wild.pages = pages_alloc(SLOT_BYTES);
	slot_register(&wild);

	for (int i = 0; i < MOVERS; i++)
		start_thread(dev, move, &dice);
	start_thread(dev, move_wildly, &dice);
	start_thread(NULL, change, &dice);
	start_thread(NULL, disturb, &dice);
	for (;;)
		pause();
}

/* A process that fails has left its reason in the verdict, which this one shares. */
static void await_transfers(pid_t worker, unsigned int count)
{
	int status;

	for (unsigned int seen = 0, idle_ms = 0; seen < count; idle_ms += 20) {
		usleep(20000);
		if (waitpid(worker, &status, WNOHANG) == worker) {
			check(WIFEXITED(status), "a worker died of signal %d", WTERMSIG(status));
			exit(FAILED);
		}
		if (*transfers != seen)
			idle_ms = 0;
		seen = *transfers;
		if (idle_ms > STALL_MS) {
			kill(worker, SIGKILL);
			fail("a worker has stalled");
		}
	}
}

/* The variant is the number of processes. */
static void stress(struct device *dev, const struct test_case *self)
{
	transfers = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	check(transfers != MAP_FAILED, "mmap: %m");
	for (int i = 0; i < self->variant; i++) {
		uint64_t dice = random_next(&seed);
		pid_t worker;

		*transfers = 0;
		worker = fork();
		if (!worker)
			work_until_killed(dice);
		await_transfers(worker, TRANSFERS_PER_PROCESS + random_below(&seed, TRANSFERS_PER_PROCESS));
		must(kill(worker, SIGKILL));
		check(waitpid(worker, NULL, 0) == worker, "waitpid: %m");
	}
}

const struct test_case paging_stress_cases[] = {
	{ "odp-stress/short", SOLO, stress, RC, 2 },
	{ "odp-stress/long", SOLO, stress, RC, 12 },
	{}
};
