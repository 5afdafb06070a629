// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's rings in plain memory, with the test in the card's place. These
 * are the paths that a healthy card seldom or never takes.
 */
#include "cx_test.h"
#include "ib/verbs.h"

#define ENTRIES		8
#define CQE_SIZE	32
#define OWNER		0x80
#define END_LKEY	0x100

/* A CQE here is a QP number in byte 0, a tag in byte 1, and the owner bit. */
static bool cqe_discard(struct cx_ib_qp *qp, const void *cqe)
{
	return *(const u8 *)cqe == qp->obj.number;
}

static const struct cx_ib_family family = { .cqe_discard = cqe_discard };

struct bench {
	struct cx_ib_dev ibdev;
	struct cx_ib_cq cq;
	struct cx_ib_qp qp;
	struct cx_ib_srq srq;
	struct cx_ib_slot slots[2][ENTRIES];
	u64 wr_ids[ENTRIES];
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
	spin_lock_init(&wq->lock);
	list_add_tail(&wq->cq_node, &b->cq.queues);
}

static int bench_init(struct kunit *test)
{
	struct bench *b = zalloc(test, sizeof(*b));

	b->ibdev.dev = cx_test_blank(test, 0x1017, 0);
	b->ibdev.family = &family;
	b->ibdev.end_lkey = END_LKEY;

	b->cq = (struct cx_ib_cq){ .ib.device = &b->ibdev.ib, .entries = ENTRIES,
				   .cqe_size = CQE_SIZE, .owner_mask = OWNER };
	spin_lock_init(&b->cq.lock);
	INIT_LIST_HEAD(&b->cq.queues);
	ring_init(test, &b->cq.mem);

	b->qp.ib.device = &b->ibdev.ib;
	b->qp.obj.number = 7;
	ring_init(test, &b->qp.mem);
	wq_init(b, &b->qp.sq, b->slots[0]);
	wq_init(b, &b->qp.rq, b->slots[1]);

	b->srq = (struct cx_ib_srq){ .ib.device = &b->ibdev.ib, .entries = ENTRIES,
				     .shift = 5, .max_sge = 1, .wr_ids = b->wr_ids };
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

static int read_tag(struct cx_ib_cq *cq, const void *cqe, struct cx_ib_qp **last,
		    struct ib_wc *wc)
{
	*wc = (struct ib_wc){ .wr_id = ((const u8 *)cqe)[1] };
	return 1;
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
	const struct cx_data_seg *seg = cx_ib_wqe(&b->qp, &b->qp.rq, 0);

	KUNIT_EXPECT_EQ(test, post_recv(b, 1, sges, 3), -EINVAL);
	KUNIT_EXPECT_EQ(test, post_recv(b, 1, sges, -1), -EINVAL);
	KUNIT_ASSERT_EQ(test, post_recv(b, 1, sges, 2), 0);
	KUNIT_EXPECT_EQ(test, be64_to_cpu(seg[0].addr), 0x2000);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(seg[0].byte_count), 64);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(seg[1].lkey), END_LKEY);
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
	KUNIT_EXPECT_FALSE(test, cx_ib_retire(&b->cq, NULL, true, 0, &wc));
	KUNIT_EXPECT_FALSE(test, cx_ib_retire(other, &b->qp, true, 0, &wc));
	KUNIT_EXPECT_FALSE(test, cx_ib_retire(&b->cq, &b->qp, false, 0, &wc));
	KUNIT_EXPECT_TRUE(test, cx_ib_retire(&b->cq, &b->qp, true, 0, &wc));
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
	KUNIT_ASSERT_TRUE(test, cx_ib_srq_complete(&b->srq, 1, NULL));

	KUNIT_EXPECT_EQ(test, post_srq(b, 200), 0);
	KUNIT_EXPECT_EQ(test, post_srq(b, 201), 0);
	KUNIT_EXPECT_EQ(test, post_srq(b, 202), -ENOMEM);
	KUNIT_EXPECT_EQ(test, b->wr_ids[ENTRIES - 1], 200);
	KUNIT_EXPECT_EQ(test, b->wr_ids[4], 201);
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
			write_cqe(&b->cq, b->cq.head + i, kept & BIT(i) ? 9 : 7, i);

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
	struct ib_wc wc[4];

	cq_start_at(&b->cq, 0);
	cx_ib_wq_push(&b->qp.sq, 20, 2);
	cx_ib_wq_push(&b->qp.sq, 21, 1);
	KUNIT_ASSERT_EQ(test, post_recv(b, 30, NULL, 0), 0);
	KUNIT_EXPECT_EQ(test, cx_ib_poll_cq(&b->cq, 4, wc, read_tag), 0);

	write_cqe(&b->cq, 0, 9, 5);
	b->ibdev.dev->state = CX_DEAD;
	KUNIT_ASSERT_EQ(test, cx_ib_poll_cq(&b->cq, 2, wc, read_tag), 2);
	KUNIT_ASSERT_EQ(test, cx_ib_poll_cq(&b->cq, 2, &wc[2], read_tag), 2);
	KUNIT_EXPECT_EQ(test, wc[0].wr_id, 5);
	KUNIT_EXPECT_EQ(test, wc[0].status, IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, wc[1].wr_id, 20);
	KUNIT_EXPECT_EQ(test, wc[2].wr_id, 21);
	KUNIT_EXPECT_EQ(test, wc[3].wr_id, 30);
	KUNIT_EXPECT_EQ(test, wc[3].status, IB_WC_WR_FLUSH_ERR);
	KUNIT_EXPECT_PTR_EQ(test, wc[3].qp, &b->qp.ib);
	KUNIT_EXPECT_EQ(test, cx_ib_poll_cq(&b->cq, 4, wc, read_tag), 0);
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
	KUNIT_CASE(an_srq_reuses_entries_in_completion_order),
	KUNIT_CASE(discarding_keeps_the_rest_in_order),
	KUNIT_CASE(a_dead_card_flushes_after_its_last_completion),
	KUNIT_CASE(events_reach_only_published_objects),
	{}
};

static struct kunit_suite ring_suite = {
	.name = "connectx_ring",
	.init = bench_init,
	.test_cases = ring_cases,
};
kunit_test_suite(ring_suite);
