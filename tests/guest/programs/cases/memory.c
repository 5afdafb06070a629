// SPDX-License-Identifier: GPL-2.0
/* Memory regions: odd bounds, huge pages, re-registration and dma-buf. */
#include <sys/mman.h>
#include <unistd.h>

#include "case.h"

#define HUGE_PAGE (2 * MIB)
#define REACH (3 * PAGE)

static void check_span(struct loop loop, struct ibv_mr *mr, uint64_t iova,
		       size_t offset, uint32_t length)
{
	doing("%u bytes at %#zx of %zu at %p", length, offset, mr->length, mr->addr);
	check_reachable(loop, mr->addr + offset, iova + offset, mr->rkey, length);
}

/* Its first and last bytes can be reached, some between, and none outside. */
static void check_region_at(struct loop loop, struct ibv_mr *mr, uint64_t iova)
{
	uint32_t length = MIN(mr->length, REACH);
	size_t last = mr->length - length;

	check_span(loop, mr, iova, 0, length);
	check_span(loop, mr, iova, last, length);
	for (int i = 0; last && i < 8; i++)
		check_span(loop, mr, iova, random_below(&seed, last), length);
	check_refused(loop, IBV_WR_RDMA_WRITE, iova - 1, mr->rkey, 1);
	check_refused(loop, IBV_WR_RDMA_READ, iova + mr->length, mr->rkey, 1);
}

static void check_region(struct loop loop, struct ibv_mr *mr)
{
	check_region_at(loop, mr, (uintptr_t)mr->addr);
}

static void odd_bounds(struct device *dev, const struct test_case *self)
{
	static const size_t shapes[][2] = {
		{ 0, 1 }, { PAGE - 1, 2 }, { 1, PAGE }, { 77, 5 * PAGE }, { 9, 600 * PAGE },
	};
	struct loop loop = loop_open(dev, RC);
	void *pages = pages_alloc(601 * PAGE);

	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
		struct ibv_mr *mr;

		mr = made(ibv_reg_mr(dev->pd, pages + shapes[i][0], shapes[i][1], ACCESS_ALL));
		check_region(loop, mr);
		must(ibv_dereg_mr(mr));
	}
}

/* More translations than one command mailbox or one mlx4 table chunk holds. */
static void large(struct device *dev, const struct test_case *self)
{
	check_region(loop_open(dev, RC), region_create(dev->pd, 130 * MIB, ACCESS_ALL));
}

/* Each size twice, since a driver may keep the first key for the second time. */
static void every_size(struct device *dev, const struct test_case *self)
{
	size_t most = abs(self->variant) * (size_t)MIB;
	struct loop loop = loop_open(dev, RC);
	void *pages = self->variant < 0 ? huge_pages_alloc(most) : pages_alloc(most);

	for (size_t size = most; size >= PAGE; size /= size > 4 * PAGE ? 8 : 2) {
		for (int again = 0; again < 2; again++) {
			struct ibv_mr *mr = made(ibv_reg_mr(dev->pd, pages, size, ACCESS_ALL));

			check_span(loop, mr, (uintptr_t)pages, 0, PAGE);
			check_span(loop, mr, (uintptr_t)pages, size - PAGE, PAGE);
			must(ibv_dereg_mr(mr));
		}
	}
}

static void own_iova(struct device *dev, const struct test_case *self)
{
	static const uint64_t iovas[] = { 0x123, 0x7123, 0xfedcba9876543123 };
	struct loop loop = loop_open(dev, RC);
	void *start = pages_alloc(9 * PAGE) + 0x123;

	for (size_t i = 0; i < ARRAY_SIZE(iovas); i++) {
		struct ibv_mr *mr;

		mr = made(ibv_reg_mr_iova(dev->pd, start, 8 * PAGE, iovas[i], ACCESS_ALL));
		check_region_at(loop, mr, iovas[i]);
	}
}

static void huge_pages(struct device *dev, const struct test_case *self)
{
	struct loop loop = loop_open(dev, RC);
	void *pages = huge_pages_alloc(3 * HUGE_PAGE);
	struct ibv_mr *mr;

	mr = made(ibv_reg_mr(dev->pd, pages, 3 * HUGE_PAGE, ACCESS_ALL));
	check_region(loop, mr);
	check_span(loop, mr, (uintptr_t)pages, HUGE_PAGE - 5, REACH);

	mr = made(ibv_reg_mr(dev->pd, pages + HUGE_PAGE / 2 + 3, 2 * HUGE_PAGE, ACCESS_ALL));
	check_region(loop, mr);
	check_span(loop, mr, (uintptr_t)mr->addr, HUGE_PAGE / 2 - 9, REACH);
}

/* An address that is aligned differently forbids the huge page size. */
static void huge_pages_iova(struct device *dev, const struct test_case *self)
{
	void *pages = huge_pages_alloc(3 * HUGE_PAGE);
	struct ibv_mr *mr;

	mr = made(ibv_reg_mr_iova(dev->pd, pages, 2 * HUGE_PAGE, 5 * PAGE, ACCESS_ALL));
	check_region_at(loop_open(dev, RC), mr, 5 * PAGE);
}

/* A key that is used again must not revive its earlier self. */
static void key_reuse(struct device *dev, const struct test_case *self)
{
	struct loop loop = loop_open(dev, RC);
	void *pages = pages_alloc(PAGE);
	uint32_t previous = 0;

	for (int i = 0; i < 6; i++) {
		struct ibv_mr *mr = made(ibv_reg_mr(dev->pd, pages, PAGE, ACCESS_ALL));

		check_span(loop, mr, (uintptr_t)pages, 0, PAGE);
		if (i && previous != mr->rkey)
			check_refused(loop, IBV_WR_RDMA_READ, (uintptr_t)pages, previous, 8);
		previous = mr->rkey;
		must(ibv_dereg_mr(mr));
	}
}

static void refusals(struct device *dev, const struct test_case *self)
{
	void *pages = pages_alloc(3 * PAGE);

	must(mprotect(pages, PAGE, PROT_READ));
	must(munmap(pages + 2 * PAGE, PAGE));
	not_made(ibv_reg_mr(dev->pd, pages, PAGE, ACCESS_ALL), EFAULT);
	not_made(ibv_reg_mr(dev->pd, pages + PAGE, PAGE + 1, ACCESS_ALL), EFAULT);
	not_made(ibv_reg_mr(dev->pd, pages + PAGE, PAGE, IBV_ACCESS_REMOTE_WRITE), EINVAL);
	not_made(ibv_reg_mr(dev->pd, pages + PAGE, -PAGE, ACCESS_ALL), EINVAL);
	must(ibv_dereg_mr(made(ibv_reg_mr(dev->pd, pages, PAGE, IBV_ACCESS_REMOTE_READ))));
}

/* Peers hold the key, so it must outlast a change of rights or of PD. */
static void rereg_in_place(struct ibv_mr *mr, int change, struct ibv_pd *pd, int access)
{
	uint32_t lkey = mr->lkey, rkey = mr->rkey;

	must(ibv_rereg_mr(mr, change, pd, NULL, 0, access));
	check_equal(mr->lkey, lkey);
	check_equal(mr->rkey, rkey);
}

static void rereg_access(struct device *dev, const struct test_case *self)
{
	struct ibv_mr *mr = region_create(dev->pd, REACH, IBV_ACCESS_LOCAL_WRITE);
	const int change = IBV_REREG_MR_CHANGE_ACCESS;
	struct loop loop = loop_open(dev, RC);
	uint64_t address = (uintptr_t)mr->addr;

	check_refused(loop, IBV_WR_RDMA_READ, address, mr->rkey, 8);
	rereg_in_place(mr, change, NULL, ACCESS_ALL);
	check_region(loop, mr);
	rereg_in_place(mr, change, NULL, ACCESS_ALL & ~IBV_ACCESS_REMOTE_WRITE);
	check_refused(loop, IBV_WR_RDMA_WRITE, address, mr->rkey, 8);
	must(ibv_dereg_mr(mr));
}

/* Pages that were pinned for reading must not become writable by a change. */
static void rereg_read_only(struct device *dev, const struct test_case *self)
{
	void *pages = pages_alloc(PAGE);
	struct ibv_mr *mr;

	must(mprotect(pages, PAGE, PROT_READ));
	mr = made(ibv_reg_mr(dev->pd, pages, PAGE, IBV_ACCESS_REMOTE_READ));
	check_equal(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, ACCESS_ALL),
		    IBV_REREG_MR_ERR_CMD);
	check_refused(loop_open(dev, RC), IBV_WR_RDMA_WRITE, (uintptr_t)pages, mr->rkey, 8);
	must(ibv_dereg_mr(mr));
}

static void rereg_pd(struct device *dev, const struct test_case *self)
{
	struct ibv_pd *other = made(ibv_alloc_pd(dev->context));
	struct ibv_mr *mr = region_create(other, REACH, ACCESS_ALL);
	struct loop loop = loop_open(dev, RC);

	check_refused(loop, IBV_WR_RDMA_READ, (uintptr_t)mr->addr, mr->rkey, 8);
	rereg_in_place(mr, IBV_REREG_MR_CHANGE_PD, dev->pd, 0);
	must(ibv_dealloc_pd(other));
	check_region(loop, mr);
	must(ibv_dereg_mr(mr));
}

static void rereg_pages(struct device *dev, const struct test_case *self)
{
	static const size_t lengths[] = { 2 * PAGE, 300 * PAGE, 100 };
	struct ibv_mr *mr = region_create(dev->pd, 3 * PAGE, ACCESS_ALL);
	struct loop loop = loop_open(dev, RC);

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		void *start = pages_alloc(lengths[i] + PAGE) + 40 * i;
		uint64_t before = (uintptr_t)mr->addr;

		must(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, start,
				  lengths[i], 0));
		mr->addr = start;
		mr->length = lengths[i];
		check_region(loop, mr);
		check_refused(loop, IBV_WR_RDMA_READ, before, mr->rkey, 8);
	}
	must(ibv_dereg_mr(mr));
}

static void dmabuf(struct device *dev, const struct test_case *self)
{
	const size_t offset = PAGE + 0x40, length = 20 * PAGE, iova = 0x500040;
	struct ibv_mr *mr;
	void *pages;
	int fd = dmabuf_create(32 * PAGE, &pages);

	mr = ibv_reg_dmabuf_mr(dev->pd, offset, length, iova, fd, ACCESS_ALL);
	require(mr || (errno != EOPNOTSUPP && errno != EPROTONOSUPPORT), "no dma-buf");
	check(mr, "ibv_reg_dmabuf_mr: %m");
	not_made(ibv_reg_dmabuf_mr(dev->pd, offset, 32 * PAGE, iova, fd, ACCESS_ALL), EINVAL);
	close(fd);
	mr->addr = pages + offset;
	check_region_at(loop_open(dev, RC), mr, iova);
	must(ibv_dereg_mr(mr));
}

static void transfer(struct loop loop, enum ibv_wr_opcode opcode, struct ibv_sge local)
{
	struct work work = work_of(loop.a, opcode, 0, local.length);

	work.sge = local;
	work_post(loop.a, work);
	expect_ok(loop.a->send_cq);
}

/* A null region discards what is written to it, at any address, and reads as zeros. */
static void null_region(struct device *dev, const struct test_case *self)
{
	static const uint32_t lengths[] = { 16, 2 * PAGE };	/* the first fits in a CQE */
	struct ibv_mr *null = ibv_alloc_null_mr(dev->pd);
	struct end_config config = end_defaults(dev, RC);
	void *zeros = pages_alloc(2 * PAGE);
	struct loop loop;

	require(null || errno != EOPNOTSUPP, "no null regions");
	made(null);
	config.cap.max_recv_sge = 2;
	loop = loop_create(dev, &config);
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		uint32_t length = lengths[i], half = length / 2;
		struct ibv_sge nowhere = { (uintptr_t)loop.a->buffer, length, null->lkey };
		struct ibv_sge halves[] = {
			{ (uintptr_t)loop.b->buffer, half, null->lkey },
			sge_of(loop.b->mr, half, half),
		};

		doing("%u bytes", length);
		pattern_fill(loop.a->buffer, length, seed);
		pattern_fill(loop.b->buffer, length, ~seed);
		transfer(loop, IBV_WR_RDMA_READ, nowhere);
		check_pattern(loop.a->buffer, length, seed);
		transfer(loop, IBV_WR_RDMA_WRITE, nowhere);
		check_bytes(loop.b->buffer, zeros, length);

		post_recv_list(loop.b, 0, halves, 2);
		transfer(loop, IBV_WR_SEND, sge_of(loop.a->mr, 0, length));
		check_equal(expect_ok(loop.b->recv_cq).byte_len, length);
		check_bytes(loop.b->buffer, zeros, half);
		check_bytes(loop.b->buffer + half, loop.a->buffer + half, half);
	}
	check_refused(loop, IBV_WR_RDMA_READ, 0, null->lkey, 8);
	must(ibv_dereg_mr(null));
}

const struct test_case memory_cases[] = {
	{ "memory/odd-bounds", SOLO, odd_bounds },
	{ "memory/large", SOLO, large },
	{ "memory/huge-pages", SOLO, huge_pages },
	{ "memory/key-reuse", SOLO, key_reuse },
	{ "memory/refusals", SOLO, refusals },
	{ "memory/rereg-access", SOLO, rereg_access },
	{ "memory/rereg-read-only", SOLO, rereg_read_only },
	{ "memory/rereg-pd", SOLO, rereg_pd },
	{ "memory/rereg-pages", SOLO, rereg_pages },
	{ "memory/dmabuf", SOLO, dmabuf },
	{ "null/region", SOLO, null_region },
	/* The most MiB; below zero, in huge pages. */
	{ "sizes/small-32MiB", SOLO, every_size, RC, 32 },
	{ "sizes/huge-32MiB", SOLO, every_size, RC, -32 },
	{ "sizes/small-1GiB", SOLO, every_size, RC, 1024 },
	{ "sizes/huge-1GiB", SOLO, every_size, RC, -1024 },
	{ "iova/small-pages", SOLO, own_iova },
	{ "iova/huge-pages", SOLO, huge_pages_iova },
	{}
};
