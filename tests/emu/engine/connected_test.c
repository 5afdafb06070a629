// SPDX-License-Identifier: GPL-2.0
/* RC, UC and XRC when software does nothing wrong, though the wire may. */
#include "rig.h"

#define SLOT_BYTES	40000
#define SLOTS		100
#define COUNTER		(SLOTS * SLOT_BYTES)

static struct qp *a, *b;
static GRand *dice;
static unsigned int packet_to_lose;
static uint8_t stamp;

static bool lose_one(const struct port *from, const struct packet *packet)
{
	return wire.log->len == packet_to_lose;
}

static bool lose_some(const struct port *from, const struct packet *packet)
{
	return g_rand_int_range(dice, 0, 100) < 3;
}

static uint64_t *word(struct side *side, uint32_t offset)
{
	return (uint64_t *)(side->memory + offset);
}

static void segmentation(void)
{
	struct send_wr *wr = work(WR_SEND_IMM, at(4090, 300), 0);
	struct completion received;

	pair_new(QP_RC, &a, &b);
	wr->inline_length = 3;
	memcpy(wr->inline_data, "abc", 3);
	wr->sges[wr->sge_count++] = at(9001, 400);
	wr->immediate = 99;
	post_receive(b, at(8191, 703));
	post(a, wr);

	received = expect(right, WC_SUCCESS);
	g_assert_cmpuint(received.byte_count, ==, 703);
	g_assert_cmpuint(received.immediate, ==, 99);
	g_assert_cmpmem(right->memory + 8191, 3, "abc", 3);
	assert_copied(4090, 8194, 300);
	assert_copied(9001, 8494, 400);
	expect(left, WC_SUCCESS);
	g_assert_cmpuint(count_packets(BTH_SEND_MIDDLE), ==, 1);
	g_assert_cmpuint(wire.log->len, ==, 4);
	g_assert_cmphex(qp_next_send_psn(a), ==, 0);
	g_assert_cmphex(qp_next_recv_psn(b), ==, 0);
}

/* Posts one request for each slot, and checks that each took effect exactly once. */
static void mixed_traffic(unsigned int slots, uint32_t longest)
{
	static const enum wr_opcode opcodes[] = { WR_SEND, WR_READ, WR_FETCH_ADD, WR_WRITE,
						  WR_WRITE_IMM };
	uint64_t counter = *word(right, COUNTER);
	uint32_t lengths[SLOTS];

	for (unsigned int i = 0; i < slots; i++) {
		enum wr_opcode opcode = opcodes[i % ARRAY_SIZE(opcodes)];
		bool atomic = opcode == WR_FETCH_ADD;
		struct send_wr *wr;

		lengths[i] = atomic ? 8 : dice ? g_rand_int_range(dice, 0, longest) : longest;
		memset(left->memory + i * SLOT_BYTES, ++stamp, lengths[i] / 2);
		wr = work(opcode, at(i * SLOT_BYTES, lengths[i]),
			  atomic ? COUNTER : i * SLOT_BYTES);
		wr->swap_add = 1;
		if (opcode == WR_SEND || opcode == WR_WRITE_IMM)
			post_receive(b, at(i * SLOT_BYTES, SLOT_BYTES));
		post(a, wr);
	}

	for (unsigned int i = 0; i < slots; i++) {
		enum wr_opcode opcode = expect(left, WC_SUCCESS).opcode;

		g_assert_cmpint(opcode, ==, opcodes[i % ARRAY_SIZE(opcodes)]);
		if (opcode == WR_FETCH_ADD)
			g_assert_cmpuint(*word(left, i * SLOT_BYTES), ==, counter++);
		else
			assert_copied(i * SLOT_BYTES, i * SLOT_BYTES, lengths[i]);
		if (opcode == WR_SEND || opcode == WR_WRITE_IMM)
			g_assert_cmpuint(expect(right, WC_SUCCESS).byte_count, ==, lengths[i]);
	}
	g_assert_cmpuint(*word(right, COUNTER), ==, counter);
}

static void each_packet_lost_in_turn(void)
{
	unsigned int packets;

	pair_new(QP_RC, &a, &b);
	mixed_traffic(10, 3 * MTU);
	packets = wire.log->len;
	wire.loses = lose_one;
	for (packet_to_lose = 1; packet_to_lose <= packets; packet_to_lose++) {
		g_array_set_size(wire.log, 0);
		mixed_traffic(10, 3 * MTU);
	}
}

static void random_loss(void)
{
	const struct transport_counters *sender = &left->engine.ports[0].counters;

	pair_new(QP_RC, &a, &b);
	dice = g_rand_new_with_seed(4);
	wire.loses = lose_some;
	for (unsigned int round = 0; round < 8; round++)
		mixed_traffic(SLOTS, round % 2 ? SLOT_BYTES : 2 * MTU);
	g_clear_pointer(&dice, g_rand_free);
	g_assert_cmpuint(sender->packet_seq_err, >, 0);
	g_assert_cmpuint(sender->implied_nak_seq_err, >, 0);
	g_assert_cmpuint(sender->local_ack_timeout_err, >, 0);
	g_assert_cmpuint(right->engine.ports[0].counters.duplicate_request, >, 0);
}

static bool stall_host(const struct port *from, const struct packet *packet)
{
	g_usleep(3000);
	return false;
}

static void slow_host_causes_no_timeout(void)
{
	struct qp *senders[12];

	for (unsigned int i = 0; i < ARRAY_SIZE(senders); i++) {
		pair_new(QP_RC, &senders[i], &b);
		senders[i]->attr.retry_count = 0;
		post(senders[i], work(i % 2 ? WR_READ : WR_WRITE, at(0, 20 * MTU), 0));
	}
	wire.loses = stall_host;
	for (unsigned int i = 0; i < ARRAY_SIZE(senders); i++)
		expect(left, WC_SUCCESS);
}

static void compare_and_swap(void)
{
	struct send_wr *wr = work(WR_COMPARE_SWAP, at(0, 8), 64);

	pair_new(QP_RC, &a, &b);
	*word(right, 64) = 5;
	wr->compare = 5;
	for (wr->swap_add = 6; wr->swap_add <= 7; wr->swap_add++) {
		post(a, wr);
		expect(left, WC_SUCCESS);
		g_assert_cmpuint(*word(left, 0), ==, wr->swap_add - 1);
		g_assert_cmpuint(*word(right, 64), ==, 6);
	}
}

static void fence_waits_for_reads(void)
{
	struct send_wr *wr;

	pair_new(QP_RC, &a, &b);
	post(a, work(WR_READ, at(0, 1000), 0));
	wr = work(WR_WRITE, at(0, 1000), 5000);
	wr->fence = true;
	post(a, wr);
	expect(left, WC_SUCCESS);
	expect(left, WC_SUCCESS);
	g_assert_cmpmem(right->memory, 1000, right->memory + 5000, 1000);
}

static void late_receive(void)
{
	pair_new(QP_RC, &a, &b);
	a->attr.rnr_retry = 7;
	a->attr.retry_count = 0;
	post(a, work(WR_WRITE_IMM, at(0, 3 * MTU), 0));
	while (left->engine.ports[0].counters.rnr_nak_retry_err < 9)
		g_main_context_iteration(NULL, true);
	post_receive(b, at(0, 0));
	expect(left, WC_SUCCESS);
	g_assert_cmpint(expect(right, WC_SUCCESS).opcode, ==, WR_WRITE_IMM);
	assert_copied(0, 0, 3 * MTU);
}

static void unreliable_loss_drops_one_message(void)
{
	pair_new(QP_UC, &a, &b);
	wire.loses = lose_one;
	packet_to_lose = 2;
	post_receive(b, at(0, 4 * MTU));
	post(a, work(WR_SEND, at(0, 3 * MTU), 0));
	post(a, work(WR_SEND, at(5000, 2 * MTU), 0));
	expect(left, WC_SUCCESS);
	expect(left, WC_SUCCESS);
	g_assert_cmpuint(expect(right, WC_SUCCESS).byte_count, ==, 2 * MTU);
	assert_copied(5000, 0, 2 * MTU);
	g_assert_cmpuint(count_packets(BTH_ACK), ==, 0);
}

static void xrc_picks_the_srq(void)
{
	struct srq *ours = srq_new(right, true), *foreign = srq_new(right, true);
	struct send_wr *wr = work(WR_SEND, at(0, 600), 0);

	pair_new(QP_XRC, &a, &b);
	foreign->xrcd = 1;
	post_shared(ours, at(0, 600));
	post_shared(foreign, at(0, 600));
	wr->xrc_srqn = ours->srqn;
	post(a, wr);
	g_assert_true(expect(right, WC_SUCCESS).srq == ours);
	expect(left, WC_SUCCESS);
	assert_copied(0, 0, 600);

	wr->xrc_srqn = foreign->srqn;
	post(a, wr);
	expect(left, WC_REMOTE_INVALID_REQUEST);
}

static bool lose_first_port(const struct port *from, const struct packet *packet)
{
	return from->number == 1;
}

static void load_alternate_path(struct qp *qp)
{
	qp->attr.alternate = qp->attr.path;
	qp->attr.alternate.port = 2;
	qp->attr.alternate.dlid++;
	qp->attr.migration = PATH_REARM;
}

static void path_migration(void)
{
	pair_new(QP_RC, &a, &b);
	a->attr.retry_count = 1;
	load_alternate_path(a);
	load_alternate_path(b);
	mixed_traffic(5, MTU);
	g_assert_cmpint(a->attr.migration, ==, PATH_ARMED);
	g_assert_cmpint(b->attr.migration, ==, PATH_ARMED);

	wire.loses = lose_first_port;
	mixed_traffic(5, MTU);
	g_assert_cmpuint(left->events[EVENT_PATH_MIGRATED], ==, 1);
	g_assert_cmpuint(right->events[EVENT_PATH_MIGRATED], ==, 1);
	g_assert_cmpuint(b->attr.path.port, ==, 2);
}

static void send_queue_drain(void)
{
	pair_new(QP_RC, &a, &b);
	a->attr.notify_drained = true;
	post(a, work(WR_WRITE, at(0, 100 * MTU), 0));
	post(a, work(WR_WRITE, at(0, 1), 0));
	engine_flush_doorbells();
	qp_set_state(a, QP_SQD);
	g_assert_true(qp_is_draining(a));
	expect(left, WC_SUCCESS);
	expect_nothing(left);
	g_assert_cmpuint(left->events[EVENT_SQ_DRAINED], ==, 1);

	qp_set_state(a, QP_RTS);
	g_assert_cmpuint(expect(left, WC_SUCCESS).index, ==, 1);
}

static void established_once(void)
{
	a = qp_new(left, QP_RC, NULL);
	b = qp_new(right, QP_RC, NULL);
	qp_aim(a, b);
	qp_aim(b, a);
	qp_start(a);
	qp_set_state(b, QP_RTR);
	mixed_traffic(5, MTU);
	g_assert_cmpuint(right->events[EVENT_ESTABLISHED], ==, 1);
}

void add_connected_tests(void)
{
	rig_test("/connected/segmentation", segmentation);
	rig_test("/connected/each-packet-lost", each_packet_lost_in_turn);
	rig_test("/connected/random-loss", random_loss);
	rig_test("/connected/slow-host", slow_host_causes_no_timeout);
	rig_test("/connected/compare-and-swap", compare_and_swap);
	rig_test("/connected/fence", fence_waits_for_reads);
	rig_test("/connected/late-receive", late_receive);
	rig_test("/connected/unreliable-loss", unreliable_loss_drops_one_message);
	rig_test("/connected/xrc", xrc_picks_the_srq);
	rig_test("/connected/path-migration", path_migration);
	rig_test("/connected/drain", send_queue_drain);
	rig_test("/connected/established", established_once);
}
