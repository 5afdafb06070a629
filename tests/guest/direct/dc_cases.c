// SPDX-License-Identifier: GPL-2.0
/* DC through the verbs: every operation, access keys, many peers, and draining. */
#include <unistd.h>

#include "dc.h"
#include "devx.h"

#define LONGEST 40000
#define ENDS 3
#define ROUNDS 5
#define SLOT 1500
#define COUNTER (4 * PAGE - 8)

static enum ibv_wc_status run(struct end *end, struct work work, uint64_t key)
{
	dc_post(end, work, key);
	return wait_wc(end->send_cq).status;
}

static void check_arrival(struct end *end, enum ibv_wr_opcode opcode, uint32_t length)
{
	struct ibv_wc wc = expect_ok(end->recv_cq);

	check_equal(wc.wr_id, length);
	check_equal(wc.byte_len, length);
	check_equal(wc.qp_num, end->self.recv_qpn);
	check_equal(wc.wc_flags & IBV_WC_WITH_IMM, opcode == IBV_WR_SEND ? 0 : IBV_WC_WITH_IMM);
	if (opcode != IBV_WR_SEND)
		check_equal(wc.imm_data, ~length);
}

static void move_once(struct end *end, enum ibv_wr_opcode opcode, uint32_t length)
{
	bool received = opcode != IBV_WR_RDMA_WRITE && opcode != IBV_WR_RDMA_READ;
	bool is_source = requester != (opcode == IBV_WR_RDMA_READ);
	struct work work = work_of(end, opcode, 0, length);

	doing("%u bytes", length);
	memset(end->buffer, 0, length + 1);
	if (is_source)
		pattern_fill(end->buffer, length + 1, seed + length);
	if (received && !requester)
		post_recv(end, length, length + 1);
	meet();
	work.wr.imm_data = ~length;
	if (requester)
		check_equal(run(end, work, DC_KEY), IBV_WC_SUCCESS);
	else if (received)
		check_arrival(end, opcode, length);
	meet();
	check_pattern(end->buffer, length, seed + length);
	if (!is_source)
		check_equal(end->buffer[length], 0);
}

static void move_each_length(struct device *dev, enum ibv_wr_opcode opcode, int access)
{
	static const uint32_t lengths[] = { 0, 1, 32, 33, 1023, 1024, 1025, LONGEST };
	struct end_config config = end_defaults(dev, RC_SRQ);
	struct end *end;

	config.buffer_bytes = LONGEST + 1;
	config.region_access = access;
	end = dc_pair(dev, &config);
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++)
		move_once(end, opcode, lengths[i]);
}

static void move(struct device *dev, const struct test_case *self)
{
	move_each_length(dev, self->variant, ACCESS_ALL);
}

/* The card has no page of either end until it asks for it. */
static void move_paged(struct device *dev, const struct test_case *self)
{
	move_each_length(dev, self->variant, ACCESS_ALL | IBV_ACCESS_ON_DEMAND);
}

static uint64_t *word(struct end *end, size_t offset)
{
	return (uint64_t *)(end->buffer + offset);
}

static uint64_t fetch(struct end *end, enum ibv_wr_opcode opcode, uint64_t compare_add, uint64_t swap)
{
	struct work work = work_of(end, opcode, 0, 8);

	work.wr.wr.atomic.compare_add = compare_add;
	work.wr.wr.atomic.swap = swap;
	check_equal(run(end, work, DC_KEY), IBV_WC_SUCCESS);
	return *word(end, 0);
}

static void atomics(struct device *dev, const struct test_case *self)
{
	const uint64_t first = 0x01020304050607ff, last = 0xf1f2f3f4f5f6f7f8;
	struct end_config config = end_defaults(dev, RC_SRQ);
	struct end *end = dc_pair(dev, &config);

	if (requester) {
		check_equal(fetch(end, IBV_WR_ATOMIC_FETCH_AND_ADD, first, 0), 0);
		check_equal(fetch(end, IBV_WR_ATOMIC_FETCH_AND_ADD, 1, 0), first);
		check_equal(fetch(end, IBV_WR_ATOMIC_CMP_AND_SWP, first, 7), first + 1);
		check_equal(fetch(end, IBV_WR_ATOMIC_CMP_AND_SWP, first + 1, last), first + 1);
	}
	meet();
	check_equal(*word(end, 0), requester ? first + 1 : last);
}

/* The send is posted first, and must wait for its receive. */
static void not_ready(struct device *dev, const struct test_case *self)
{
	struct end_config config = end_defaults(dev, RC_SRQ);
	struct end *end = dc_pair(dev, &config);

	if (requester) {
		pattern_fill(end->buffer, SLOT, seed);
		dc_post(end, work_of(end, IBV_WR_SEND, 0, SLOT), DC_KEY);
		usleep(20000);
		expect_empty(end->send_cq);
	}
	meet();
	if (!requester)
		post_recv(end, 0, SLOT);
	expect_ok(requester ? end->send_cq : end->recv_cq);
	check_pattern(end->buffer, SLOT, seed);
}

enum offence { LOW_KEY_BIT, HIGH_KEY_BIT, WRONG_RKEY, NO_RIGHT };

/* The DCI fails and writes nothing. The DCT goes on, and serves that DCI after its reset. */
static void refused(struct device *dev, const struct test_case *self)
{
	static const uint64_t key_errors[NO_RIGHT + 1] = { 1, 1ULL << 63 };
	struct end_config config = end_defaults(dev, RC_SRQ);
	struct work work;
	struct end *end;

	if (self->variant == NO_RIGHT)
		config.access = IBV_ACCESS_REMOTE_READ;
	end = dc_pair(dev, &config);
	pattern_fill(end->buffer, SLOT, seed + requester);
	meet();
	if (requester) {
		work = work_of(end, IBV_WR_RDMA_WRITE, 0, SLOT);
		work.wr.wr.rdma.rkey ^= self->variant == WRONG_RKEY;
		check_equal(run(end, work, DC_KEY ^ key_errors[self->variant]),
			    self->variant == NO_RIGHT ? IBV_WC_REM_INV_REQ_ERR : IBV_WC_REM_ACCESS_ERR);
		check_equal(qp_query(end->qp).qp_state, IBV_QPS_ERR);
		qp_move(end->qp, IBV_QPS_RESET);
		dci_raise(end);
		check_equal(run(end, work_of(end, IBV_WR_RDMA_READ, 0, SLOT), DC_KEY), IBV_WC_SUCCESS);
	}
	meet();
	check_pattern(end->buffer, SLOT, seed);
	expect_no_event(dev);
}

/* The first slot is the end's own message, and slot 1 + N takes that of end N. */
static void post_to_all(struct end **ends, int from)
{
	struct end *end = ends[from];

	for (int to = 0; to < ENDS; to++) {
		struct work write, count;

		dc_aim(end, &ends[to]->self);
		write = work_of(end, IBV_WR_RDMA_WRITE, 0, SLOT);
		work_aim(&write, end->peer.buffer + (1 + from) * SLOT, end->peer.rkey);
		dc_post(end, write, DC_KEY);
		count = work_of(end, IBV_WR_ATOMIC_FETCH_AND_ADD, COUNTER - 8, 8);
		work_aim(&count, end->peer.buffer + COUNTER, end->peer.rkey);
		count.wr.wr.atomic.compare_add = 1;
		dc_post(end, count, DC_KEY);
	}
}

/* Each DCI has work for every DCT in its queue at once. Where packets drop, none may run twice. */
static void all_to_all(struct device *dev, const struct test_case *self)
{
	struct end_config config = end_defaults(dev, RC_SRQ);
	struct end *ends[ENDS];

	config.timeout = 11;
	for (int i = 0; i < ENDS; i++)
		ends[i] = dc_create(dev, &config);
	for (int round = 1; round <= ROUNDS; round++, seed += ENDS) {
		for (int i = 0; i < ENDS; i++) {
			pattern_fill(ends[i]->buffer, SLOT, seed + i);
			post_to_all(ends, i);
		}
		for (int i = 0; i < 2 * ENDS * ENDS; i++)
			expect_ok(ends[i % ENDS]->send_cq);
		for (int i = 0; i < ENDS * ENDS; i++)
			check_pattern(ends[i / ENDS]->buffer + (1 + i % ENDS) * SLOT, SLOT, seed + i % ENDS);
		for (int i = 0; i < ENDS; i++)
			check_equal(*word(ends[i], COUNTER), round * ENDS);
	}
	for (int i = 0; i < ENDS; i++)
		end_destroy(ends[i]);
}

/* Writes that succeeded are whole, and none lands once the DCT is destroyed. */
static void drain(struct device *dev, const struct test_case *self)
{
	struct end_config config = end_defaults(dev, RC_SRQ);
	const int writes = 8, length = MIB / 4;
	struct end *from, *to;
	int landed = 0;
	void *then;

	config.buffer_bytes = writes * length;
	config.timeout = 8;
	from = dc_create(dev, &config);
	to = dc_create(dev, &config);
	dc_aim(from, &to->self);
	pattern_fill(from->buffer, config.buffer_bytes, seed);
	for (int i = 0; i < writes; i++)
		dc_post(from, work_of(from, IBV_WR_RDMA_WRITE, i * length, length), DC_KEY);
	expect_ok(from->send_cq);
	must(ibv_destroy_qp(to->recv_qp));
	then = memcpy(pages_alloc(config.buffer_bytes), to->buffer, config.buffer_bytes);

	memset(from->buffer, 0, length);
	dc_post(from, work_of(from, IBV_WR_RDMA_WRITE, 0, length), DC_KEY);
	while (wait_wc(from->send_cq).status == IBV_WC_SUCCESS)
		check(++landed < writes, "a destroyed DCT took a write");
	check_pattern(to->buffer, (1 + landed) * length, seed);
	check_bytes(to->buffer, then, config.buffer_bytes);
}

static void query(struct device *dev, const struct test_case *self)
{
	struct end_config config = end_defaults(dev, RC_SRQ);
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;
	struct end *end;

	config.access = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC;
	config.mtu = IBV_MTU_512;
	config.rnr_timer = 9;
	end = dc_create(dev, &config);
	must(ibv_query_qp(end->recv_qp, &attr, IBV_QP_STATE | IBV_QP_ACCESS_FLAGS | IBV_QP_PORT |
			  IBV_QP_MIN_RNR_TIMER | IBV_QP_PATH_MTU, &init));
	check_equal(attr.qp_state, IBV_QPS_RTR);
	check_equal(attr.qp_access_flags, config.access);
	check_equal(attr.port_num, chosen.port);
	check_equal(attr.min_rnr_timer, config.rnr_timer);
	check_equal(attr.path_mtu, config.mtu);

	attr = qp_query(end->qp);
	check_equal(attr.qp_state, IBV_QPS_RTS);
	check_equal(attr.max_rd_atomic, config.reads);
	check_equal(attr.retry_cnt, config.retry);
}

/* The options are firmware's own, and the emulator's answer is the question. */
static void ece(struct device *dev, const struct test_case *self)
{
	struct end_config config = end_defaults(dev, RC);
	struct end *end = end_create(dev, &config);
	struct ibv_ece options;

	must(ibv_query_ece(end->qp, &options));
	if (!DEVX_GET(cmd_hca_cap, general_caps(dev), ece_support)) {
		check_equal(options.options, 0);
		must_fail(ibv_set_ece(end->qp, &options), EOPNOTSUPP);
		return;
	}
	check(options.options, "a new QP offers no options");
	options.options = 0x30000005;
	end->peer = end->self;
	end_raise(end, IBV_QPS_INIT);
	must(ibv_set_ece(end->qp, &options));
	end_raise(end, IBV_QPS_RTR);
	must(ibv_query_ece(end->qp, &options));
	check_equal(options.options, 0x30000005);
}

const struct test_case dc_cases[] = {
	{ "dc/pair/send", PAIRED, move, .variant = IBV_WR_SEND },
	{ "dc/pair/send-imm", PAIRED, move, .variant = IBV_WR_SEND_WITH_IMM },
	{ "dc/pair/write", PAIRED, move, .variant = IBV_WR_RDMA_WRITE },
	{ "dc/pair/write-imm", PAIRED, move, .variant = IBV_WR_RDMA_WRITE_WITH_IMM },
	{ "dc/pair/read", PAIRED, move, .variant = IBV_WR_RDMA_READ },
	{ "dc/pair/paged-send", PAIRED, move_paged, .variant = IBV_WR_SEND },
	{ "dc/pair/paged-write", PAIRED, move_paged, .variant = IBV_WR_RDMA_WRITE },
	{ "dc/pair/paged-read", PAIRED, move_paged, .variant = IBV_WR_RDMA_READ },
	{ "dc/pair/atomics", PAIRED, atomics },
	{ "dc/pair/not-ready", PAIRED, not_ready },
	{ "dc/pair/wrong-key-low", PAIRED, refused, .variant = LOW_KEY_BIT },
	{ "dc/pair/wrong-key-high", PAIRED, refused, .variant = HIGH_KEY_BIT },
	{ "dc/pair/wrong-rkey", PAIRED, refused, .variant = WRONG_RKEY },
	{ "dc/pair/no-right", PAIRED, refused, .variant = NO_RIGHT },
	{ "dc/solo/all-to-all", SOLO, all_to_all },
	{ "dc/solo/drain", SOLO, drain },
	{ "dc/solo/query", SOLO, query },
	{ "dc/solo/ece", SOLO, ece },
	{}
};
