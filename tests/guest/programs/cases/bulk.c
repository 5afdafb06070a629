// SPDX-License-Identifier: GPL-2.0
/* Long runs: many bytes, and more messages than a 16-bit queue counter holds. */
#include "case.h"

#define CHUNK (256 * 1024)
#define WINDOW 16
#define POOL_BYTES (2 * MIB)

#define BURST 256
#define MESSAGES (65536 + 2 * BURST)

struct haul {
	struct end *end;
	struct ibv_mr *pool;	/* the same seeded bytes on both sides */
	uint64_t peer_pool;
	uint64_t peer_pool_key;
	uint64_t random;
};

static void post_chunk(struct haul *haul, enum ibv_wr_opcode opcode, int slot,
		       uint32_t source)
{
	struct work work = work_of(haul->end, opcode, slot * CHUNK, CHUNK);

	if (opcode == IBV_WR_RDMA_READ)
		work_aim(&work, haul->peer_pool + source, haul->peer_pool_key);
	else
		work.sge = sge_of(haul->pool, source, CHUNK);
	work_post(haul->end, work);
}

/* Each chunk starts somewhere else in the pool, so no stale one can pass. */
static void haul_window(struct haul *haul, enum ibv_wr_opcode opcode)
{
	bool reading = opcode == IBV_WR_RDMA_READ;
	struct end *end = haul->end;
	uint32_t sources[WINDOW];

	for (int i = 0; i < WINDOW; i++) {
		struct ibv_sge sge = sge_of(end->mr, i * CHUNK, CHUNK);

		sources[i] = random_below(&haul->random, POOL_BYTES - CHUNK) & ~15;
		if (!requester && !reading)
			post_recv_list(end, i, &sge, 1);
	}
	meet();
	for (int i = 0; requester && i < WINDOW; i++)
		post_chunk(haul, opcode, i, sources[i]);
	for (int i = 0; i < WINDOW; i++) {
		if (requester)
			expect_ok(end->send_cq);
		else if (!reading)
			check_equal(expect_ok(end->recv_cq).byte_len, CHUNK);
		if (requester == reading)
			check_bytes(end->buffer + i * CHUNK,
				    haul->pool->addr + sources[i], CHUNK);
	}
}

static void many_bytes(struct device *dev, const struct test_case *self)
{
	static const enum ibv_wr_opcode opcodes[] = {
		IBV_WR_SEND, IBV_WR_RDMA_WRITE_WITH_IMM, IBV_WR_RDMA_READ,
	};
	struct end_config config = end_defaults(dev, RC);
	int windows = self->variant * (size_t)MIB / (WINDOW * CHUNK);
	struct haul haul = { .random = seed };

	config.buffer_bytes = WINDOW * CHUNK;
	config.mtu = agree_on(dev->port.active_mtu);
	/* 8 ms, which is what the loss of a message's last packet costs. */
	config.timeout = 11;
	haul.end = pair_create(dev, &config);
	haul.pool = region_create(dev->pd, POOL_BYTES, ACCESS_ALL);
	pattern_fill(haul.pool->addr, POOL_BYTES, seed);
	haul.peer_pool = (uintptr_t)haul.pool->addr;
	haul.peer_pool_key = haul.pool->rkey;
	exchange(&haul.peer_pool, sizeof(haul.peer_pool));
	exchange(&haul.peer_pool_key, sizeof(haul.peer_pool_key));

	for (int i = 0; i < windows; i++) {
		doing("window %d of %d", i, windows);
		haul_window(&haul, opcodes[i % ARRAY_SIZE(opcodes)]);
	}
}

static void send_burst(struct end *end, uint32_t first)
{
	uint32_t *words = (uint32_t *)end->buffer;
	struct work works[BURST];

	for (int i = 0; i < BURST; i++) {
		words[i] = first + i;
		works[i] = work_of(end, IBV_WR_SEND, 4 * i, 4);
		works[i].wr.wr_id = first + i;
		works[i].wr.sg_list = &works[i].sge;
		works[i].wr.next = i + 1 < BURST ? &works[i + 1].wr : NULL;
	}
	meet();
	post_chain(end, &works[0].wr);
	for (int i = 0; i < BURST; i++)
		check_equal(expect_ok(end->send_cq).wr_id, first + i);
}

static void receive_burst(struct end *end, uint32_t first)
{
	const uint32_t *words = (uint32_t *)end->buffer;

	for (int i = 0; i < BURST; i++) {
		struct ibv_sge sge = sge_of(end->mr, 4 * i, 4);

		post_recv_list(end, first + i, &sge, 1);
	}
	meet();
	for (int i = 0; i < BURST; i++) {
		check_equal(expect_ok(end->recv_cq).wr_id, first + i);
		check_equal(words[i], first + i);
	}
}

static void many_messages(struct device *dev, const struct test_case *self)
{
	struct end_config config = end_defaults(dev, self->transport);
	struct end *end;

	config.cap.max_send_wr = BURST;
	config.cap.max_recv_wr = BURST;
	config.timeout = 11;
	end = pair_create(dev, &config);
	for (uint32_t first = 0; first < MESSAGES; first += BURST)
		(requester ? send_burst : receive_burst)(end, first);
}

const struct test_case bulk_cases[] = {
	{ "bulk/counter-wrap", PAIRED, many_messages, RC },
	{ "bulk/srq-counter-wrap", PAIRED, many_messages, RC_SRQ },
	{ "bulk/48MiB", PAIRED, many_bytes, RC, 48 },
	{ "bulk/1GiB", PAIRED, many_bytes, RC, 1024 },
	{}
};
