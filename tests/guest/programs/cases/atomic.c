// SPDX-License-Identifier: GPL-2.0
/* Atomic operations: their values, their byte order, and that each runs once. */
#include "case.h"

#define TARGET (PAGE - 8)
#define BURST 16
#define BURSTS 32

static void post_atomic(struct end *end, enum ibv_wr_opcode opcode, int slot,
			uint64_t compare_add, uint64_t swap)
{
	struct work work = work_of(end, opcode, slot * 8, 8);

	work_aim(&work, end->peer.buffer + TARGET, end->peer.rkey);
	work.wr.wr.atomic.compare_add = compare_add;
	work.wr.wr.atomic.swap = swap;
	work_post(end, work);
}

static uint64_t *word(struct end *end, size_t offset)
{
	return (uint64_t *)(end->buffer + offset);
}

/* Returns what the target held before. */
static uint64_t run_atomic(struct end *end, enum ibv_wr_opcode opcode,
			   uint64_t compare_add, uint64_t swap)
{
	struct ibv_wc wc;

	post_atomic(end, opcode, 0, compare_add, swap);
	wc = expect_ok(end->send_cq);
	check_equal(wc.byte_len, 8);
	check_equal(wc.opcode, opcode == IBV_WR_ATOMIC_CMP_AND_SWP ?
			       IBV_WC_COMP_SWAP : IBV_WC_FETCH_ADD);
	return *word(end, 0);
}

static struct end *start(struct device *dev, const struct test_case *self,
			 uint64_t value)
{
	struct end_config config = end_defaults(dev, self->transport);
	struct end *end;

	require_atomics(dev);
	config.timeout = 11;
	end = pair_create(dev, &config);
	*word(end, TARGET) = value;
	meet();
	return end;
}

static void finish(struct end *end, uint64_t value)
{
	meet();
	if (requester)
		return;
	check_equal(*word(end, TARGET), value);
	check_equal(*word(end, TARGET - 8), 0);
	check_equal(*word(end, TARGET + 8), 0);
}

static void fetch_add(struct device *dev, const struct test_case *self)
{
	/* A carry through every byte, a wrap, and a value of distinct bytes. */
	static const uint64_t addends[] = { 1, 0, -2, 0xff00000000000002, 0x0102030405060708 };
	uint64_t value = 0x00ffffffffffffff;
	struct end *end = start(dev, self, value);

	for (size_t i = 0; i < ARRAY_SIZE(addends); i++) {
		if (requester)
			check_equal(run_atomic(end, IBV_WR_ATOMIC_FETCH_AND_ADD,
					       addends[i], 0), value);
		value += addends[i];
	}
	finish(end, value);
}

static void compare_swap(struct device *dev, const struct test_case *self)
{
	const uint64_t first = 0x0102030405060708, second = 0xf1f2f3f4f5f6f7f8;
	const enum ibv_wr_opcode opcode = IBV_WR_ATOMIC_CMP_AND_SWP;
	struct end *end = start(dev, self, first);

	if (requester) {
		check_equal(run_atomic(end, opcode, first ^ 1, 7), first);
		check_equal(run_atomic(end, opcode, first ^ 1ul << 63, 7), first);
		check_equal(run_atomic(end, opcode, first, second), first);
		check_equal(run_atomic(end, opcode, first, 7), second);
	}
	finish(end, second);
}

/* More in flight than the read depth. Where packets drop, none may run twice. */
static void counter(struct device *dev, const struct test_case *self)
{
	struct end *end = start(dev, self, 0);

	for (int burst = 0; requester && burst < BURSTS; burst++) {
		for (int i = 0; i < BURST; i++)
			post_atomic(end, IBV_WR_ATOMIC_FETCH_AND_ADD, i, 1, 0);
		for (int i = 0; i < BURST; i++) {
			expect_ok(end->send_cq);
			check_equal(*word(end, i * 8), burst * BURST + i);
		}
	}
	finish(end, BURSTS * BURST);
}

const struct test_case atomic_cases[] = {
	{ "atomic/rc/fetch-add", PAIRED, fetch_add, RC },
	{ "atomic/rc/compare-swap", PAIRED, compare_swap, RC },
	{ "atomic/rc/counter", PAIRED, counter, RC },
	{ "atomic/xrc/fetch-add", PAIRED, fetch_add, XRC },
	{ "atomic/xrc/compare-swap", PAIRED, compare_swap, XRC },
	{}
};
