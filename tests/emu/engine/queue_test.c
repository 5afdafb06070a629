// SPDX-License-Identifier: GPL-2.0
/* Completion queues, shared receive queues and object tables. */
#include "rig.h"

static struct qp *a, *b;

/* Puts one entry in the right side's CQ, and returns how many events it has raised. */
static unsigned int deliver(bool solicited)
{
	struct send_wr *wr = work(WR_SEND, at(0, 8), 0);

	wr->solicited = solicited;
	post_receive(b, at(0, 8));
	post(a, wr);
	expect(left, WC_SUCCESS);
	return right->events[EVENT_COMPLETION];
}

static void consume(unsigned int entries)
{
	while (entries--)
		expect(right, WC_SUCCESS);
}

static void arming(void)
{
	pair_new(QP_RC, &a, &b);
	g_assert_cmpuint(deliver(false), ==, 0);

	/* An entry that raced with the doorbell is reported, but only once. */
	cq_arm(&right->cq, false, 0, 0);
	g_assert_cmpuint(right->events[EVENT_COMPLETION], ==, 1);
	cq_arm(&right->cq, false, 0, 1);
	g_assert_cmpuint(right->events[EVENT_COMPLETION], ==, 1);
	g_assert_cmpuint(deliver(false), ==, 2);

	cq_arm(&right->cq, false, 2, 1);
	g_assert_cmpuint(deliver(false), ==, 2);

	cq_arm(&right->cq, true, 3, 2);
	g_assert_cmpuint(deliver(false), ==, 2);
	g_assert_cmpuint(deliver(true), ==, 3);
	consume(5);
}

static void moderation(void)
{
	struct send_wr *nop = work(WR_NOP, at(0, 0), 0);

	pair_new(QP_RC, &a, &b);
	right->cq.moderation_count = 2;
	right->cq.moderation_period = 100;
	cq_arm(&right->cq, false, 0, 0);
	for (unsigned int entries = 1; entries <= 2; entries++) {
		post(b, nop);
		engine_flush_doorbells();
		g_assert_cmpuint(right->events[EVENT_COMPLETION], ==, entries / 2);
	}

	cq_arm(&right->cq, false, 2, 1);
	post(b, nop);
	while (right->events[EVENT_COMPLETION] < 2)
		g_main_context_iteration(NULL, true);
	consume(3);
}

static void overrun(void)
{
	pair_new(QP_RC, &a, &b);
	right->cq.entries = 2;
	for (unsigned int i = 0; i < 3; i++)
		deliver(false);
	settle();
	g_assert_cmpuint(right->events[EVENT_CQ_OVERRUN], ==, 1);
	g_assert_cmpuint(right->events[EVENT_QP_FATAL], ==, 1);
	g_assert_cmpint(b->state, ==, QP_ERROR);
	consume(2);
}

static void shared_receives(void)
{
	struct srq *srq = srq_new(right, false);

	a = qp_new(left, QP_RC, NULL);
	b = qp_new(right, QP_RC, srq);
	qp_aim(a, b);
	qp_aim(b, a);
	qp_start(a);
	qp_start(b);
	srq->limit = 3;
	for (unsigned int i = 0; i < 4; i++)
		post_shared(srq, at(0, 8));
	for (unsigned int i = 0; i < 3; i++) {
		deliver(false);
		g_assert_true(expect(right, WC_SUCCESS).srq == srq);
		g_assert_cmpuint(right->events[EVENT_SRQ_LIMIT], ==, i > 0);
	}

	qp_set_state(b, QP_ERROR);
	g_assert_cmpuint(right->events[EVENT_LAST_WQE], ==, 1);
}

static void numbers_go_round(void)
{
	struct table table = {};
	uint32_t id;

	for (uint32_t expected = 5; expected < 8; expected++) {
		g_assert_true(table_next_free(&table, 5, 8, &id));
		g_assert_cmpuint(id, ==, expected);
		g_assert_true(table_insert(&table, id, &table));
		table_remove(&table, 5);
	}
	g_assert_true(table_next_free(&table, 5, 8, &id));
	g_assert_true(table_insert(&table, id, &table));
	g_assert_false(table_insert(&table, 5, &table));
	g_assert_false(table_next_free(&table, 5, 8, &id));
	table_clear(&table, NULL);
}

void add_queue_tests(void)
{
	rig_test("/queue/arming", arming);
	rig_test("/queue/moderation", moderation);
	rig_test("/queue/overrun", overrun);
	rig_test("/queue/shared-receives", shared_receives);
	g_test_add_func("/queue/numbers", numbers_go_round);
}
