// SPDX-License-Identifier: GPL-2.0
/* On-demand paging: each kind of fault, and each way for a page to change under a region. */
#include <infiniband/mlx5dv.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "case.h"
#include "paged.h"

#define GIB (1UL << 30)
#define OFFSET (PAGE - 200)
#define LENGTH (3 * PAGE)
#define AREA (8 * PAGE)

enum kind { EXPLICIT, IMPLICIT };

static const uint8_t zeros[AREA];

struct area {
	struct ibv_mr *mr;
	uint8_t *pages;
};

static struct area area_create(struct device *dev, enum kind kind)
{
	struct ibv_mr *mr = kind == IMPLICIT ? implicit_create(dev) : paged_create(dev, AREA);

	return (struct area){ mr, kind == IMPLICIT ? pages_alloc(AREA) : mr->addr };
}

static struct ibv_sge part_of(struct area area, uint32_t length)
{
	return sge_at(area.mr, area.pages + OFFSET, length);
}

static void check_part(struct loop loop, struct area area)
{
	check_reachable(loop, area.pages + OFFSET, part_of(area, 0).addr, area.mr->rkey, LENGTH);
}

static void check_moves(struct loop loop, enum ibv_wr_opcode opcode, struct area local,
			struct area remote)
{
	struct area from = opcode == IBV_WR_RDMA_READ ? remote : local;
	struct area to = opcode == IBV_WR_RDMA_READ ? local : remote;

	doing("opcode %d", opcode);
	pages_replace(from.pages, AREA);
	pages_replace(to.pages, AREA);
	pattern_fill(from.pages + OFFSET, LENGTH, ++seed);
	check_equal(run_on(loop, opcode, part_of(local, LENGTH), part_of(remote, LENGTH)), 0);
	check_pattern(to.pages + OFFSET, LENGTH, seed);
	check_bytes(to.pages, zeros, OFFSET);
	check_bytes(to.pages + OFFSET + LENGTH, zeros, AREA - OFFSET - LENGTH);
}

/* Whatever the device advertises must work, with the pages absent at both ends. */
static void operations(struct device *dev, const struct test_case *self)
{
	uint32_t can = paged_operations(dev, self->transport);
	uint32_t receives = self->transport == RC ? IBV_ODP_SUPPORT_RECV : IBV_ODP_SUPPORT_SRQ_RECV;
	struct area local = area_create(dev, self->variant), remote = area_create(dev, self->variant);
	struct loop loop = loop_open(dev, self->transport);

	check(can & IBV_ODP_SUPPORT_SEND && can & receives, "only %#x is advertised", can);
	check_moves(loop, IBV_WR_SEND, local, remote);
	if (can & IBV_ODP_SUPPORT_WRITE)
		check_moves(loop, IBV_WR_RDMA_WRITE, local, remote);
	if (can & IBV_ODP_SUPPORT_READ)
		check_moves(loop, IBV_WR_RDMA_READ, local, remote);
	if (!(can & IBV_ODP_SUPPORT_ATOMIC))
		return;
	pages_replace(local.pages, AREA);
	pages_replace(remote.pages, AREA);
	*(uint64_t *)(remote.pages + OFFSET) = 41;
	check_equal(run_on(loop, IBV_WR_ATOMIC_FETCH_AND_ADD, part_of(local, 8), part_of(remote, 8)), 0);
	check_equal(*(uint64_t *)(local.pages + OFFSET), 41);
	check_equal(*(uint64_t *)(remote.pages + OFFSET), 42);
}

static void datagram(struct device *dev, const struct test_case *self)
{
	struct area from = area_create(dev, EXPLICIT);
	struct loop loop = loop_open(dev, UD);

	check(paged_operations(dev, UD) & IBV_ODP_SUPPORT_SEND, "UD sends are not advertised");
	pattern_fill(from.pages + OFFSET, 1000, seed);
	check_equal(run_on(loop, IBV_WR_SEND, part_of(from, 1000), sge_of(loop.b->mr, 0, PAGE)), 0);
	check_pattern(loop.b->buffer + GRH_BYTES, 1000, seed);
}

/* WQEs of three blocks meet the end of the ring, and name pinned memory among the paged. */
static void lists(struct device *dev, const struct test_case *self)
{
	enum { PIECES = 8, PIECE = 700 };
	struct end_config config = end_defaults(dev, RC);
	struct ibv_mr *mrs[] = { paged_create(dev, PIECES * PAGE), paged_create(dev, PIECES * PAGE) };
	struct ibv_sge sges[2][PIECES];
	struct loop loop;

	config.cap = (struct ibv_qp_cap){ 2, 2, PIECES, PIECES + 1 };
	loop = loop_create(dev, &config);
	for (int round = 0; round < 24; round++, seed += PIECES) {
		struct ibv_send_wr wr = work_of(loop.a, IBV_WR_SEND, 0, 0).wr;

		for (int side = 0; side < 2; side++) {
			struct end *end = side ? loop.b : loop.a;

			pages_replace(mrs[side]->addr, PIECES * PAGE);
			for (int i = 0; i < PIECES; i++)
				sges[side][i] = (i + side) % 3 ? sge_of(mrs[side], i * PAGE, PIECE) :
								 sge_of(end->mr, i * PIECE, PIECE);
		}
		for (int i = 0; i < PIECES; i++)
			pattern_fill((void *)sges[0][i].addr, PIECE, seed + i);
		post_recv_list(loop.b, 0, sges[1], PIECES);
		wr.sg_list = sges[0];
		wr.num_sge = PIECES;
		post_chain(loop.a, &wr);
		expect_ok(loop.a->send_cq);
		expect_ok(loop.b->recv_cq);
		for (int i = 0; i < PIECES; i++)
			check_pattern((void *)sges[1][i].addr, PIECE, seed + i);
	}
}

/* An implicit region has a key for each GiB. */
static void boundary(struct device *dev, const struct test_case *self)
{
	void *space = mmap(NULL, 2 * GIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct area area = { implicit_create(dev) };

	check(space != MAP_FAILED, "mmap: %m");
	area.pages = (uint8_t *)(((uintptr_t)space + GIB + AREA) & -GIB) - 2 * PAGE;
	pages_replace(area.pages, AREA);
	check_part(loop_open(dev, RC), area);
}

/* Four GiBs get a page each and lose it. They get one again when the test closes our input. */
static void idle(struct device *dev, const struct test_case *self)
{
	uint8_t *space = mmap(NULL, 4 * GIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct ibv_mr *mr = implicit_create(dev);
	struct loop loop = loop_open(dev, RC);

	check(space != MAP_FAILED, "mmap: %m");
	for (int round = 0; round < 2; round++) {
		for (uint8_t *pages = space; pages < space + 4 * GIB; pages += GIB) {
			pages_replace(pages, AREA);
			check_part(loop, (struct area){ mr, pages });
		}
		must(madvise(space, 4 * GIB, MADV_DONTNEED));
		puts("emptied");
		check_equal(getchar(), EOF);
	}
}

static void other_address(struct device *dev, const struct test_case *self)
{
	const uint64_t iova = 0x7654000 + OFFSET;
	uint8_t *start = pages_alloc(AREA) + OFFSET;
	struct loop loop = loop_open(dev, RC);
	struct ibv_mr *mr;

	paged_operations(dev, RC);
	mr = made(ibv_reg_mr_iova(dev->pd, start, LENGTH, iova, ACCESS_PAGED));
	check_reachable(loop, start, iova, mr->rkey, LENGTH);
	check_refused(loop, IBV_WR_RDMA_WRITE, iova + 1, mr->rkey, LENGTH);
}

static void window(struct device *dev, const struct test_case *self)
{
	struct ibv_mw *mw = window_create(dev, IBV_MW_TYPE_2);
	struct ibv_mr *mr = region_create(dev->pd, AREA, ACCESS_PAGED | IBV_ACCESS_MW_BIND);
	struct ibv_mw_bind_info range = { mr, (uintptr_t)mr->addr + OFFSET, LENGTH, ACCESS_REMOTE };
	struct loop loop = loop_open(dev, RC);

	window_bind(loop.b, mw, range);
	expect_ok(loop.b->send_cq);
	check_reachable(loop, mr->addr + OFFSET, range.addr, mw->rkey, LENGTH);
	pages_replace(mr->addr, AREA);
	check_reachable(loop, mr->addr + OFFSET, range.addr, mw->rkey, LENGTH);
	must(ibv_dealloc_mw(mw));
	must(ibv_dereg_mr(mr));
}

/* The card's write after a fork must reach the parent's copy alone. */
static void forked(struct device *dev, const struct test_case *self)
{
	struct area area = area_create(dev, self->variant);
	struct loop loop = loop_open(dev, RC);
	int gate[2], status;
	char nothing;

	check_part(loop, area);
	pattern_fill(area.pages, AREA, seed);
	must(pipe(gate));
	if (!fork()) {
		close(gate[1]);
		check_equal(read(gate[0], &nothing, 1), 0);
		check_pattern(area.pages, AREA, seed);
		_exit(PASSED);
	}
	check_part(loop, area);
	close(gate[1]);
	check(wait(&status) > 0 && !status, "the child's pages have changed");
}

/* What the card wrote into a page that the CPU thinks clean must outlast reclaim. */
static void lazily_freed(struct device *dev, const struct test_case *self)
{
	struct area area = area_create(dev, EXPLICIT);
	struct loop loop = loop_open(dev, RC);

	memset(area.pages, 1, AREA);
	must(madvise(area.pages, AREA, MADV_FREE));
	pattern_fill(loop.a->buffer, LENGTH, seed);
	check_equal(run_on(loop, IBV_WR_RDMA_WRITE, sge_of(loop.a->mr, 0, LENGTH),
			   part_of(area, LENGTH)), 0);
	must(madvise(area.pages, AREA, MADV_PAGEOUT));
	check_pattern(area.pages + OFFSET, LENGTH, seed);
}

/* Part of a huge page goes, and the rest keeps its bytes and stays within reach. */
static void huge(struct device *dev, const struct test_case *self)
{
	struct ibv_mr *mr = paged_create(dev, 6 * MIB);
	struct area area = { mr, (uint8_t *)(((uintptr_t)mr->addr + 2 * MIB) & -(2UL * MIB)) };
	struct loop loop = loop_open(dev, RC);
	struct area middle = { mr, area.pages + MIB - AREA / 2 };

	must(prefetch(dev->pd, IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE, sge_of(mr, 0, 6 * MIB)));
	pattern_fill(area.pages, MIB / 2, seed);
	check_part(loop, middle);
	must(madvise(middle.pages + 2 * PAGE, PAGE, MADV_DONTNEED));
	check_part(loop, middle);
	check_equal(run_on(loop, IBV_WR_RDMA_READ, sge_of(loop.a->mr, 0, LENGTH),
			   sge_at(mr, area.pages, LENGTH)), 0);
	check_bytes(loop.a->buffer, area.pages, LENGTH);
	check_pattern(area.pages, MIB / 2, seed);
}

static void bad_address(struct device *dev, const struct test_case *self)
{
	struct loop loop = loop_open(dev, RC), bystander = loop_open(dev, RC);
	struct area area = area_create(dev, self->variant);
	struct ibv_sge own = sge_of(loop.a->mr, 0, LENGTH), bad = part_of(area, LENGTH);

	check_part(loop, area);
	must(munmap(area.pages + 2 * PAGE, PAGE));
	check_equal(run_on(loop, IBV_WR_RDMA_WRITE, bad, own), IBV_WC_LOC_PROT_ERR);
	loop_restart(loop);
	check_refused(loop, IBV_WR_RDMA_READ, bad.addr, bad.lkey, LENGTH);
	check_refused(loop, IBV_WR_RDMA_READ, -2UL * PAGE, bad.lkey, 8);

	pages_replace(area.pages, AREA);
	must(mprotect(area.pages, AREA, PROT_READ));
	check_refused(loop, IBV_WR_RDMA_WRITE, bad.addr, bad.lkey, LENGTH);
	check(run_on(loop, IBV_WR_SEND, own, bad), "a receive went to read-only pages");
	check_equal(wait_wc(loop.b->recv_cq).status, IBV_WC_LOC_PROT_ERR);
	check_bytes(area.pages, zeros, AREA);

	must(mprotect(area.pages, AREA, PROT_READ | PROT_WRITE));
	check_part(bystander, area);
}

/* A region that may be written can hold pages that may not, and serves them for reading. */
static void read_only(struct device *dev, const struct test_case *self)
{
	struct area area = area_create(dev, IMPLICIT);
	struct loop loop = loop_open(dev, RC);

	for (int local = 0; local < 2; local++) {
		struct ibv_sge pinned = sge_of(loop.a->mr, 0, LENGTH);

		pages_replace(area.pages, AREA);
		pattern_fill(area.pages + OFFSET, LENGTH, ++seed);
		must(mprotect(area.pages, AREA, PROT_READ));
		check_equal(local ? run_on(loop, IBV_WR_RDMA_WRITE, part_of(area, LENGTH), pinned) :
				    run_on(loop, IBV_WR_RDMA_READ, pinned, part_of(area, LENGTH)), 0);
		check_pattern(loop.a->buffer, LENGTH, seed);
	}
}

/* The driver reads a WQE after the card has, and finds there what the process likes. */
static void scribbled(struct device *dev, const struct test_case *self)
{
	struct loop loop = loop_open(dev, RC), bystander = loop_open(dev, RC);
	struct area area = area_create(dev, EXPLICIT);
	struct mlx5dv_qp qp = {};
	struct mlx5dv_obj object = { .qp = { loop.a->qp, &qp } };

	must(mlx5dv_init_obj(&object, MLX5DV_OBJ_QP));
	for (int round = 0; round < 40; round++) {
		struct work work = work_of(loop.a, IBV_WR_RDMA_WRITE, 0, LENGTH);

		pages_replace(area.pages, AREA);
		work.sge = part_of(area, LENGTH);
		work_post(loop.a, work);
		for (int bytes = 1 + round % 6; bytes; bytes--)
			((uint8_t *)qp.sq.buf)[random_below(&seed, 48)] = random_next(&seed);
		usleep(random_below(&seed, 20000));
		loop_restart(loop);
	}
	check_part(bystander, area);
}

/* The driver goes on writing to the table of a key that its process has invalidated. */
static void invalidated(struct device *dev, const struct test_case *self)
{
	struct area area = area_create(dev, EXPLICIT);
	struct loop loop = loop_open(dev, RC);
	struct work work = work_of(loop.a, IBV_WR_LOCAL_INV, 0, 0);

	check_part(loop, area);
	work.wr.invalidate_rkey = area.mr->rkey;
	work_post(loop.a, work);
	wait_wc(loop.a->send_cq);
	pages_replace(area.pages, AREA);
	must(ibv_dereg_mr(area.mr));
	loop_restart(loop);
	check_part(loop, area_create(dev, EXPLICIT));
}

static void reregister(struct device *dev, const struct test_case *self)
{
	struct area area = area_create(dev, self->variant);
	struct loop loop = loop_open(dev, RC);

	check_part(loop, area);
	must(ibv_rereg_mr(area.mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0,
			  ACCESS_PAGED & ~IBV_ACCESS_REMOTE_WRITE));
	check_refused(loop, IBV_WR_RDMA_WRITE, part_of(area, 0).addr, area.mr->rkey, 8);
	must(ibv_rereg_mr(area.mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, ACCESS_PAGED));
	pages_replace(area.pages, AREA);
	check_part(loop, area);
	area.pages = pages_alloc(AREA);
	must(ibv_rereg_mr(area.mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, area.pages, AREA, 0));
	check_part(loop, area);
}

static bool resident(void *page)
{
	unsigned char state;

	must(mincore(page, PAGE, &state));
	return state & 1;
}

static void advice(struct device *dev, const struct test_case *self)
{
	const enum ibv_advise_mr_advice writing = IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE;
	struct ibv_mr *mr = paged_create(dev, AREA);
	struct ibv_sge later = sge_of(mr, 2 * PAGE, PAGE);

	must(prefetch(dev->pd, IBV_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT, sge_of(mr, 0, AREA)));
	check(!resident(mr->addr), "NO_FAULT brought a page in");
	must(prefetch(dev->pd, writing, sge_of(mr, 0, 1)));
	check(resident(mr->addr) && !resident(mr->addr + PAGE), "the wrong pages came in");
	must(ibv_advise_mr(dev->pd, writing, 0, &later, 1));
	for (int ms = 0; !resident(mr->addr + 2 * PAGE); ms++, usleep(1000))
		check(ms < PATIENCE_MS, "the page never came");

	must_fail(prefetch(dev->pd, writing, sge_of(mr, 1, AREA)), EFAULT);
	must_fail(prefetch(made(ibv_alloc_pd(dev->context)), writing, later), EPERM);
	must_fail(prefetch(dev->pd, writing,
			   sge_of(region_create(dev->pd, PAGE, IBV_ACCESS_ON_DEMAND), 0, 1)), EPERM);
	must_fail(prefetch(dev->pd, writing, sge_of(region_create(dev->pd, PAGE, ACCESS_ALL), 0, 1)),
		  ENOENT);
	/* Deregistration may overtake it. */
	later = sge_of(mr, 0, AREA);
	must(ibv_advise_mr(dev->pd, writing, 0, &later, 1));
	must(ibv_dereg_mr(mr));
}

static void check_shown(const char *command, const char *wanted)
{
	FILE *output = made(popen(command, "r"));
	char text[PAGE] = "";

	check(fread(text, 1, sizeof(text) - 1, output), "%s says nothing", command);
	text[strcspn(text, "\n")] = 0;
	must(pclose(output));
	check(strstr(text, wanted), "\"%s\" is not in: %s", wanted, text);
}

static void counts(struct device *dev, const struct test_case *self)
{
	struct area area = area_create(dev, EXPLICIT);
	struct loop loop = loop_open(dev, RC);

	must(madvise(area.pages, AREA, MADV_DONTFORK));
	memset(area.pages, 1, AREA);
	check_equal(run_on(loop, IBV_WR_RDMA_WRITE, part_of(area, LENGTH),
			   sge_of(loop.b->mr, 0, LENGTH)), 0);
	must(prefetch(dev->pd, IBV_ADVISE_MR_ADVICE_PREFETCH, sge_of(area.mr, 5 * PAGE, 3 * PAGE)));
	must(madvise(area.pages + 3 * PAGE, 3 * PAGE, MADV_DONTNEED));
	check_shown("rdma statistic show mr | xargs",
		    "page_faults 4 page_faults_handled 1 page_invalidations 2 page_invalidations_handled 1 page_prefetch 3");
	check_shown("rdma -dd resource show mr | xargs", "drv_odp explicit");
}

/* The variant is its size in MiB. Each MiB is written through the card, and then read back. */
static void beyond_memory(struct device *dev, const struct test_case *self)
{
	struct end_config config = end_defaults(dev, RC);
	uint64_t *words, count = MIB / sizeof(*words);
	struct ibv_mr *mr;
	struct loop loop;

	config.buffer_bytes = MIB;
	config.mtu = IBV_MTU_4096;
	give_up_root();
	mr = paged_create(dev, (size_t)self->variant * MIB);
	loop = loop_create(dev, &config);
	words = (uint64_t *)loop.a->buffer;
	for (int reading = 0; reading < 2; reading++) {
		for (size_t mib = 0; mib < self->variant; mib++) {
			for (size_t i = 0; !reading && i < count; i++)
				words[i] = seed + (mib * count + i) / 512;
			check_equal(run_on(loop, reading ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE,
					   sge_of(loop.a->mr, 0, MIB), sge_of(mr, mib * MIB, MIB)), 0);
			for (size_t i = 0; i < count; i++)
				if (words[i] != seed + (mib * count + i) / 512)
					fail("word %zu of MiB %zu is wrong", i, mib);
		}
	}
}

/* The test kills the card while a fault waits for its answer, and pages keep going. */
static void death(struct device *dev, const struct test_case *self)
{
	struct area stalled = area_create(dev, IMPLICIT), busy = area_create(dev, EXPLICIT);
	struct loop loop = loop_open(dev, RC);
	struct work work = work_of(loop.a, IBV_WR_RDMA_WRITE, 0, LENGTH);

	work.sge = part_of(stalled, LENGTH);
	work_post(loop.a, work);
	while (!readable(dev->context->async_fd, 0)) {
		prefetch(dev->pd, IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE, sge_of(busy.mr, 0, AREA));
		must(madvise(busy.pages, AREA, MADV_PAGEOUT));
		must(madvise(busy.pages, AREA, MADV_DONTNEED));
	}
	must(madvise(stalled.pages, AREA, MADV_PAGEOUT));
	must(munmap(stalled.pages, AREA));
	must(munmap(busy.pages, AREA));
}

const struct test_case paging_cases[] = {
	{ "odp/rc", SOLO, operations, RC },
	{ "odp/rc-srq", SOLO, operations, RC_SRQ },
	{ "odp/xrc", SOLO, operations, XRC },
	{ "odp/ud", SOLO, datagram },
	{ "odp/lists", SOLO, lists },
	{ "odp/window", SOLO, window },
	{ "odp/fork", SOLO, forked },
	{ "odp/lazily-freed", SOLO, lazily_freed },
	{ "odp/huge", SOLO, huge },
	{ "odp/bad-address", SOLO, bad_address },
	{ "odp/advice", SOLO, advice },
	{ "odp/reregister", SOLO, reregister },
	{ "odp/implicit/rc", SOLO, operations, RC, IMPLICIT },
	{ "odp/implicit/boundary", SOLO, boundary },
	{ "odp/implicit/fork", SOLO, forked, RC, IMPLICIT },
	{ "odp/implicit/bad-address", SOLO, bad_address, RC, IMPLICIT },
	/* What the stock driver does otherwise, or complains of. */
	{ "odp-own/iova", SOLO, other_address },
	{ "odp-own/read-only", SOLO, read_only },
	{ "odp-own/scribbled", SOLO, scribbled },
	{ "odp-own/invalidated", SOLO, invalidated },
	{ "odp-own/reregister-implicit", SOLO, reregister, RC, IMPLICIT },
	{ "odp-own/counts", SOLO, counts },
	{ "odp-idle", SOLO, idle },
	{ "odp-swap", SOLO, beyond_memory, RC, 320 },
	{ "odp-death", SOLO, death },
	{}
};
