// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's rings in plain memory, with the test in the card's place. These
 * are the paths that a healthy card seldom or never takes.
 */
#include "cx_test.h"
#include "ib/datapath.h"

#define ENTRIES		8
#define CQE_SIZE	32
#define OWNER		0x80
#define QPN		7

/* A CQE here is a QP number in byte 0, a tag in byte 1, and the owner bit. */
static bool cqe_discard(struct cx_ib_qp *qp, const void *cqe)
{
	return *(const u8 *)cqe == qp->obj.number;
}

static const struct cx_ib_cq_ops cq_ops = { .discard = cqe_discard };
static const struct cx_ib_family family = { .cq = &cq_ops };

struct bench {
	struct cx_ib_dev ibdev;
	struct cx_ib_cq cq;
	struct cx_ib_qp qp;
	struct cx_ib_srq srq;
	struct cx_ib_slot slots[2][ENTRIES];
	struct cx_ib_srq_slot srq_slots[ENTRIES];
	struct cx_eq eq;
	int cq_events;
	int qp_events;
};

static void *zalloc(struct kunit *test, size_t size)
{
	void *p = kunit_kzalloc(test, size, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, p);
	return p;
}

static void ring_init(struct kunit *test, struct cx_ib_mem *mem)
{
	mem->buf.page = zalloc(test, sizeof(*mem->buf.page));
	mem->buf.page->cpu = zalloc(test, PAGE_SIZE);
	mem->db.rec = zalloc(test, CX_DB_TWO);
}

static void wq_init(struct bench *b, struct cx_ib_wq *wq, struct cx_ib_slot *slots)
{
	*wq = (struct cx_ib_wq){ .entries = ENTRIES, .shift = 5, .max_sge = 2,
				 .slots = slots, .qp = &b->qp, .cq = &b->cq };
	cx_ib_wq_index(wq, &b->qp.mem.buf);
	spin_lock_init(&wq->lock);
	cx_ib_cq_add(wq);
}

static int bench_init(struct kunit *test)
{
	struct bench *b = zalloc(test, sizeof(*b));

	b->ibdev.dev = cx_test_blank(test, 0x1017, 0);
	b->ibdev.family = &family;
	mutex_init(&b->ibdev.cqs_lock);
	b->ibdev.end_lkey = CX_END_LKEY;

	b->cq = (struct cx_ib_cq){ .ib.device = &b->ibdev.ib, .entries = ENTRIES,
				   .cqe_size = CQE_SIZE, .owner_mask = OWNER };
	spin_lock_init(&b->cq.lock);
	ring_init(test, &b->cq.mem);

	b->qp.ib.device = &b->ibdev.ib;
	b->qp.obj.number = QPN;
	ring_init(test, &b->qp.mem);
	wq_init(b, &b->qp.sq, b->slots[0]);
	wq_init(b, &b->qp.rq, b->slots[1]);

	b->srq = (struct cx_ib_srq){ .ib.device = &b->ibdev.ib, .entries = ENTRIES,
				     .shift = 5, .max_sge = 1, .slots = b->srq_slots };
	spin_lock_init(&b->srq.lock);
	ring_init(test, &b->srq.mem);
	cx_ib_srq_link(&b->srq);

	test->priv = b;
	return 0;
}

static void write_cqe(struct cx_ib_cq *cq, u32 index, u8 qpn, u8 tag)
{
	u8 *cqe = cx_ib_cqe_at(cq, index);

	cqe[0] = qpn;
	cqe[1] = tag;
	cqe[CQE_SIZE - 1] = index & ENTRIES ? OWNER : 0;
}

/* Leaves the CQ empty at @head, as if the lap before had been polled. */
static void cq_start_at(struct cx_ib_cq *cq, u32 head)
{
	u32 i;

	for (i = 1; i <= ENTRIES; i++)
		write_cqe(cq, head - i, 0, 0);
	cq->head = head;
}

static bool read_tag(struct cx_ib_cq *cq, const void *cqe, struct ib_wc *wc)
{
	*wc = (struct ib_wc){ .wr_id = ((const u8 *)cqe)[1] };
	return true;
}

static int post_recv(struct bench *b, u64 wr_id, struct ib_sge *sges, int count)
{
	struct ib_recv_wr wr = { .wr_id = wr_id, .sg_list = sges, .num_sge = count };
	const struct ib_recv_wr *bad;

	return cx_ib_post_recv(&b->qp.ib, &wr, &bad);
}

static int post_srq(struct bench *b, u64 wr_id)
{
	struct ib_recv_wr wr = { .wr_id = wr_id };
	const struct ib_recv_wr *bad;

	return cx_ib_post_srq_recv(&b->srq.ib, &wr, &bad);
}

static void empty_scatter_entries_are_left_out(struct kunit *test)
{
	struct ib_sge sges[] = { { 0x1000, 0, 5 }, { 0x2000, 64, 6 }, { 0x3000, 1, 7 } };
	struct bench *b = test->priv;
	const struct cx_data_seg *seg = cx_ib_wqe(&b->qp.rq, 0);

	KUNIT_EXPECT_EQ(test, post_recv(b, 1, sges, 3), -EINVAL);
	KUNIT_EXPECT_EQ(test, post_recv(b, 1, sges, -1), -EINVAL);
	KUNIT_ASSERT_EQ(test, post_recv(b, 1, sges, 2), 0);
	KUNIT_EXPECT_EQ(test, be64_to_cpu(seg[0].addr), 0x2000);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(seg[0].byte_count), 64);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(seg[1].lkey), CX_END_LKEY);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(b->qp.mem.db.rec[0]), 1);
}

static void a_queue_fills_and_drains_across_the_wrap(struct kunit *test)
{
	struct bench *b = test->priv;
	struct cx_ib_wq *rq = &b->qp.rq;
	struct ib_wc wc;
	int i;

	rq->head = U32_MAX - 2;
	rq->tail = rq->head;
	for (i = 0; i < ENTRIES; i++)
		KUNIT_ASSERT_EQ(test, post_recv(b, i, NULL, 0), 0);
	KUNIT_EXPECT_EQ(test, post_recv(b, 99, NULL, 0), -ENOMEM);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(b->qp.mem.db.rec[0]), ENTRIES - 3);

	for (i = 0; i < ENTRIES; i++) {
		KUNIT_ASSERT_TRUE(test, cx_ib_wq_retire(rq, rq->tail, &wc));
		KUNIT_EXPECT_EQ(test, wc.wr_id, i);
		KUNIT_EXPECT_EQ(test, wc.opcode, IB_WC_RECV);
	}
	KUNIT_EXPECT_FALSE(test, cx_ib_wq_retire(rq, rq->tail, &wc));
}

static void a_send_retires_the_unsignalled_before_it(struct kunit *test)
{
	struct bench *b = test->priv;
	struct cx_ib_wq *sq = &b->qp.sq;
	struct ib_wc wc;

	sq->head = 0xfffe;
	sq->tail = sq->head;
	cx_ib_wq_push(sq, 10, 3);
	cx_ib_wq_push(sq, 11, 2);
	cx_ib_wq_push(sq, 12, 1);
	KUNIT_EXPECT_TRUE(test, cx_ib_wq_has_room(sq, 2));
	KUNIT_EXPECT_FALSE(test, cx_ib_wq_has_room(sq, 3));

	/* Before the oldest, after the newest, and in the middle of a request. */
	KUNIT_EXPECT_FALSE(test, cx_ib_wq_retire(sq, 0xfffd, &wc));
	KUNIT_EXPECT_FALSE(test, cx_ib_wq_retire(sq, 4, &wc));
	KUNIT_EXPECT_FALSE(test, cx_ib_wq_retire(sq, 0xffff, &wc));

	KUNIT_ASSERT_TRUE(test, cx_ib_wq_retire(sq, 1, &wc));
	KUNIT_EXPECT_EQ(test, wc.wr_id, 11);
	KUNIT_EXPECT_EQ(test, sq->head - sq->tail, 1);
}

static void a_completion_must_be_on_its_own_cq(struct kunit *test)
{
	struct cx_ib_cq *other = zalloc(test, sizeof(*other));
	struct bench *b = test->priv;
	struct ib_wc wc;

	cx_ib_wq_push(&b->qp.sq, 10, 1);
	KUNIT_EXPECT_NULL(test, cx_ib_retire(&b->cq, QPN + 1, true, 0, &wc));
	KUNIT_EXPECT_NULL(test, cx_ib_retire(other, QPN, true, 0, &wc));
	KUNIT_EXPECT_NULL(test, cx_ib_retire(&b->cq, QPN, false, 0, &wc));
	KUNIT_EXPECT_PTR_EQ(test, cx_ib_retire(&b->cq, QPN, true, 0, &wc), &b->qp);

	/* Nor does a CQ remember a queue that has left it. */
	cx_ib_wq_push(&b->qp.sq, 11, 1);
	cx_ib_cq_remove(&b->qp.sq);
	KUNIT_EXPECT_NULL(test, cx_ib_retire(&b->cq, QPN, true, 1, &wc));
}

static void a_cq_finds_each_of_many_queues(struct kunit *test)
{
	static const u32 numbers[] = { 0xffffff, 0, 0x800000, 8, 6, 0x7fffff, 1 };
	struct cx_ib_qp *qps = zalloc(test, ARRAY_SIZE(numbers) * sizeof(*qps));
	struct bench *b = test->priv;
	int i;

	for (i = 0; i < ARRAY_SIZE(numbers); i++) {
		qps[i].obj.number = numbers[i];
		qps[i].sq = (struct cx_ib_wq){ .qp = &qps[i], .cq = &b->cq };
		cx_ib_cq_add(&qps[i].sq);
	}
	for (i = 0; i < ARRAY_SIZE(numbers); i++) {
		KUNIT_EXPECT_PTR_EQ(test, cx_ib_cq_find(&b->cq, cx_ib_wq_name(numbers[i], true)),
				    &qps[i].sq);
		KUNIT_EXPECT_NULL(test, cx_ib_cq_find(&b->cq, cx_ib_wq_name(numbers[i], false)));
	}
}

static void an_srq_reuses_entries_in_completion_order(struct kunit *test)
{
	struct bench *b = test->priv;
	struct ib_wc wc;
	int i;

	for (i = 0; i < ENTRIES - 1; i++)
		KUNIT_ASSERT_EQ(test, post_srq(b, 100 + i), 0);
	KUNIT_EXPECT_EQ(test, post_srq(b, 0), -ENOMEM);

	KUNIT_EXPECT_FALSE(test, cx_ib_srq_complete(&b->srq, ENTRIES, &wc));
	KUNIT_ASSERT_TRUE(test, cx_ib_srq_complete(&b->srq, 4, &wc));
	KUNIT_EXPECT_EQ(test, wc.wr_id, 104);
	/* One that has completed already, and one that was never posted. */
	KUNIT_EXPECT_FALSE(test, cx_ib_srq_complete(&b->srq, 4, &wc));
	KUNIT_EXPECT_FALSE(test, cx_ib_srq_complete(&b->srq, ENTRIES - 1, &wc));
	KUNIT_ASSERT_TRUE(test, cx_ib_srq_complete(&b->srq, 1, NULL));

	KUNIT_EXPECT_EQ(test, post_srq(b, 200), 0);
	KUNIT_EXPECT_EQ(test, post_srq(b, 201), 0);
	KUNIT_EXPECT_EQ(test, post_srq(b, 202), -ENOMEM);
	KUNIT_EXPECT_EQ(test, b->srq_slots[ENTRIES - 1].wr_id, 200);
	KUNIT_EXPECT_EQ(test, b->srq_slots[4].wr_id, 201);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(b->srq.mem.db.rec[0]), ENTRIES + 1);
}

/* Every subset of a full ring, which lies across both a lap and 2^32. */
static void discarding_keeps_the_rest_in_order(struct kunit *test)
{
	struct bench *b = test->priv;
	struct ib_wc wc[ENTRIES + 1];
	unsigned long kept;
	int i, n;

	for (kept = 0; kept < BIT(ENTRIES); kept++) {
		cq_start_at(&b->cq, U32_MAX - 2);
		for (i = 0; i < ENTRIES; i++)
			write_cqe(&b->cq, b->cq.head + i, kept & BIT(i) ? QPN + 1 : QPN, i);

		spin_lock_irq(&b->cq.lock);
		cx_ib_cq_discard(&b->cq, &b->qp);
		spin_unlock_irq(&b->cq.lock);

		n = cx_ib_poll_cq(&b->cq, ARRAY_SIZE(wc), wc, read_tag);
		KUNIT_ASSERT_EQ(test, n, hweight_long(kept));
		n = 0;
		for_each_set_bit(i, &kept, ENTRIES)
			KUNIT_ASSERT_EQ(test, wc[n++].wr_id, i);
		KUNIT_ASSERT_EQ(test, be32_to_cpu(b->cq.mem.db.rec[0]), ENTRIES - 3);
	}
}

static void a_dead_card_flushes_after_its_last_completion(struct kunit *test)
{
	struct bench *b = test->priv;
	struct ib_wc wc[4], *sends;

	cq_start_at(&b->cq, 0);
	cx_ib_wq_push(&b->qp.sq, 20, 2);
	cx_ib_wq_push(&b->qp.sq, 21, 1);
	KUNIT_ASSERT_EQ(test, post_recv(b, 30, NULL, 0), 0);
	KUNIT_EXPECT_EQ(test, cx_ib_poll_cq(&b->cq, 4, wc, read_tag), 0);

	write_cqe(&b->cq, 0, 9, 5);
	b->ibdev.dev->dead = true;
	KUNIT_ASSERT_EQ(test, cx_ib_poll_cq(&b->cq, 2, wc, read_tag), 2);
	KUNIT_ASSERT_EQ(test, cx_ib_poll_cq(&b->cq, 2, &wc[2], read_tag), 2);
	KUNIT_EXPECT_EQ(test, wc[0].wr_id, 5);
	KUNIT_EXPECT_EQ(test, wc[0].status, IB_WC_SUCCESS);
	/* Each queue keeps its own order. Which of them goes first is not promised. */
	sends = wc[1].wr_id == 30 ? &wc[2] : &wc[1];
	KUNIT_EXPECT_EQ(test, sends[0].wr_id, 20);
	KUNIT_EXPECT_EQ(test, sends[1].wr_id, 21);
	KUNIT_EXPECT_EQ(test, wc[sends == &wc[1] ? 3 : 1].wr_id, 30);
	KUNIT_EXPECT_EQ(test, wc[3].status, IB_WC_WR_FLUSH_ERR);
	KUNIT_EXPECT_PTR_EQ(test, wc[3].qp, &b->qp.ib);
	KUNIT_EXPECT_EQ(test, cx_ib_poll_cq(&b->cq, 4, wc, read_tag), 0);
}

static void count_cq_event(struct cx_object *obj, enum cx_object_event event)
{
	container_of(obj, struct bench, cq.obj)->cq_events++;
}

static void count_last_wqe(struct cx_object *obj, enum cx_object_event event)
{
	container_of(obj, struct bench, qp.obj)->qp_events += event == CX_EV_LAST_WQE;
}

static void a_dead_card_raises_the_events_that_are_due(struct kunit *test)
{
	struct bench *b = test->priv;
	int state;

	cq_start_at(&b->cq, 0);
	spin_lock_init(&b->eq.lock);
	b->cq.eq = &b->eq;
	b->cq.obj.event = count_cq_event;
	b->qp.obj.event = count_last_wqe;
	INIT_LIST_HEAD(&b->ibdev.kernel_cqs);
	list_add(&b->cq.node, &b->ibdev.kernel_cqs);

	for (state = 0; state < 4; state++) {
		bool both = state == 3;

		b->cq.armed = state & 1;
		b->qp.sq.head = state >> 1;
		b->qp.ib.srq = state & 1 ? &b->srq.ib : NULL;
		b->qp.state = state >> 1 ? IB_QPS_ERR : IB_QPS_RTS;
		cx_ib_flush_work(&b->ibdev.flush_work);
		KUNIT_EXPECT_EQ_MSG(test, b->cq_events, both, "state %d", state);
		KUNIT_EXPECT_EQ_MSG(test, !!b->qp_events, both, "state %d", state);
	}
}

static void count_event(struct cx_object *obj, enum cx_object_event event)
{
	container_of(obj, struct cx_ib_cq, obj)->arm_sn++;
}

static void events_reach_only_published_objects(struct kunit *test)
{
	struct bench *b = test->priv;
	struct cx_dev *dev = b->ibdev.dev;

	b->cq.obj = (struct cx_object){ .number = 0xffffff, .event = count_event };
	KUNIT_ASSERT_EQ(test, cx_object_publish(dev, CX_OBJECT_CQ, &b->cq.obj), 0);
	cx_object_event(dev, CX_OBJECT_CQ, 0xffffff, CX_EV_COMPLETION);
	cx_object_event(dev, CX_OBJECT_CQ, 0xfffffe, CX_EV_COMPLETION);
	cx_object_event(dev, CX_OBJECT_QP, 0xffffff, CX_EV_WQ_FATAL);
	cx_object_unpublish(dev, CX_OBJECT_CQ, &b->cq.obj);
	cx_object_event(dev, CX_OBJECT_CQ, 0xffffff, CX_EV_COMPLETION);
	KUNIT_EXPECT_EQ(test, b->cq.arm_sn, 1);
}

static struct kunit_case ring_cases[] = {
	KUNIT_CASE(empty_scatter_entries_are_left_out),
	KUNIT_CASE(a_queue_fills_and_drains_across_the_wrap),
	KUNIT_CASE(a_send_retires_the_unsignalled_before_it),
	KUNIT_CASE(a_completion_must_be_on_its_own_cq),
	KUNIT_CASE(a_cq_finds_each_of_many_queues),
	KUNIT_CASE(an_srq_reuses_entries_in_completion_order),
	KUNIT_CASE(discarding_keeps_the_rest_in_order),
	KUNIT_CASE(a_dead_card_flushes_after_its_last_completion),
	KUNIT_CASE(a_dead_card_raises_the_events_that_are_due),
	KUNIT_CASE(events_reach_only_published_objects),
	{}
};

static struct kunit_suite ring_suite = {
	.name = "connectx_ring",
	.init = bench_init,
	.test_cases = ring_cases,
};
kunit_test_suite(ring_suite);
