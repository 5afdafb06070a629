// SPDX-License-Identifier: GPL-2.0
/* Each mistake, and the status, event and state that the specification gives it. */
#include "rig.h"

static struct qp *a, *b;

/* The bad request goes between two good ones: the first completes, and the last is flushed. */
static void assert_fails(const struct send_wr *wr, enum wc_status status)
{
	struct send_wr bad = *wr;

	bad.signaled = false;
	post(a, work(WR_READ, at(0, 40 * MTU), 0));
	post(a, &bad);
	post(a, work(WR_WRITE, at(0, 1), 0));
	expect(left, WC_SUCCESS);
	g_assert_cmpuint(expect(left, status).index, ==, 1);
	expect(left, WC_FLUSHED);
	g_assert_cmpint(a->state, ==, QP_ERROR);
}

static void assert_refused(const struct send_wr *wr, enum wc_status status, enum engine_event event)
{
	unsigned int before = right->events[event];

	assert_fails(wr, status);
	g_assert_cmpint(b->state, ==, QP_ERROR);
	g_assert_cmpuint(right->events[event], ==, before + 1);
}

static void remote_access(void)
{
	static const enum wr_opcode opcodes[] = { WR_WRITE, WR_READ, WR_FETCH_ADD };

	for (unsigned int i = 0; i < ARRAY_SIZE(opcodes); i++) {
		struct send_wr *wr = work(opcodes[i], at(0, 8), 0);

		pair_new(QP_RC, &a, &b);
		wr->rkey++;
		assert_refused(wr, WC_REMOTE_ACCESS_ERROR, EVENT_ACCESS_ERROR);

		pair_new(QP_RC, &a, &b);
		assert_refused(work(opcodes[i], at(0, 8), MEMORY_BYTES), WC_REMOTE_ACCESS_ERROR,
			       EVENT_ACCESS_ERROR);
	}
}

static void invalid_request(void)
{
	pair_new(QP_RC, &a, &b);
	assert_refused(work(WR_FETCH_ADD, at(0, 8), 4), WC_REMOTE_INVALID_REQUEST,
		       EVENT_INVALID_REQUEST);

	pair_new(QP_RC, &a, &b);
	b->attr.access = ACCESS_REMOTE_READ;
	assert_refused(work(WR_WRITE, at(0, 8), 0), WC_REMOTE_INVALID_REQUEST,
		       EVENT_INVALID_REQUEST);

	pair_new(QP_RC, &a, &b);
	b->attr.max_reads_in = 1;
	assert_refused(work(WR_READ, at(0, 8), 0), WC_REMOTE_INVALID_REQUEST,
		       EVENT_INVALID_REQUEST);
}

static void local_mistakes(void)
{
	pair_new(QP_RC, &a, &b);
	assert_fails(work(WR_WRITE, at(MEMORY_BYTES - 999, 1000), 0), WC_LOCAL_PROTECTION_ERROR);
	g_assert_cmpuint(count_packets(BTH_WRITE_FIRST), ==, 0);

	pair_new(QP_RC, &a, &b);
	assert_fails(work(WR_READ, at(MEMORY_BYTES, 1), 0), WC_LOCAL_PROTECTION_ERROR);

	pair_new(QP_RC, &a, &b);
	assert_fails(work(WR_FETCH_ADD, at(0, 4), 0), WC_LOCAL_LENGTH_ERROR);

	pair_new(QP_RC, &a, &b);
	assert_fails(work(WR_RAW, at(0, 4), 0), WC_LOCAL_QP_OPERATION_ERROR);
}

static void bad_receives(void)
{
	pair_new(QP_RC, &a, &b);
	post_receive(b, at(0, 2 * MTU));
	post_receive(b, at(0, 1));
	assert_fails(work(WR_SEND, at(0, 2 * MTU + 1), 0), WC_REMOTE_INVALID_REQUEST);
	expect(right, WC_LOCAL_LENGTH_ERROR);
	expect(right, WC_FLUSHED);

	pair_new(QP_RC, &a, &b);
	post_receive(b, at(MEMORY_BYTES, 8));
	assert_fails(work(WR_SEND, at(0, 8), 0), WC_REMOTE_OPERATION_ERROR);
	expect(right, WC_LOCAL_PROTECTION_ERROR);
}

static void missing_receive(void)
{
	pair_new(QP_RC, &a, &b);
	a->attr.rnr_retry = 2;
	assert_fails(work(WR_SEND, at(0, 8), 0), WC_RNR_RETRY_EXCEEDED);
	g_assert_cmpuint(count_packets(BTH_SEND_ONLY), ==, 3);
	g_assert_cmpint(b->state, ==, QP_RTS);
}

static void vanished_peer(void)
{
	pair_new(QP_RC, &a, &b);
	a->attr.retry_count = 3;
	qp_set_state(b, QP_RESET);
	post(a, work(WR_SEND, at(0, 8), 0));
	expect(left, WC_RETRY_EXCEEDED);
	g_assert_cmpuint(count_packets(BTH_SEND_ONLY), ==, 4);
}

static void work_posted_in_error_is_flushed(void)
{
	pair_new(QP_RC, &a, &b);
	qp_set_state(a, QP_ERROR);
	post(a, work(WR_SEND, at(0, 8), 0));
	g_assert_true(expect(left, WC_FLUSHED).is_send);
	post_receive(a, at(0, 8));
	g_assert_false(expect(left, WC_FLUSHED).is_send);
}

static void unreliable_send_error_spares_receives(void)
{
	pair_new(QP_UC, &a, &b);
	post_receive(a, at(0, 8));
	post(a, work(WR_READ, at(0, 8), 0));
	post(a, work(WR_WRITE, at(0, 8), 0));
	expect(left, WC_LOCAL_QP_OPERATION_ERROR);
	expect(left, WC_FLUSHED);
	g_assert_cmpint(a->state, ==, QP_SQE);

	post(b, work(WR_SEND, at(0, 8), 0));
	expect(right, WC_SUCCESS);
	expect(left, WC_SUCCESS);

	qp_set_state(a, QP_RTS);
	post(a, work(WR_WRITE, at(100, 8), 100));
	expect(left, WC_SUCCESS);
	settle();
	assert_copied(100, 100, 8);
}

void add_error_tests(void)
{
	rig_test("/error/remote-access", remote_access);
	rig_test("/error/invalid-request", invalid_request);
	rig_test("/error/local", local_mistakes);
	rig_test("/error/bad-receive", bad_receives);
	rig_test("/error/missing-receive", missing_receive);
	rig_test("/error/vanished-peer", vanished_peer);
	rig_test("/error/flush", work_posted_in_error_is_flushed);
	rig_test("/error/send-queue-error", unreliable_send_error_spares_receives);
}
