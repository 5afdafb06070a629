// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's mlx4 queues in plain memory: the stamps and spare entries that
 * only silicon which reads ahead would miss, and the requests that no consumer
 * in the guest tests makes.
 */
#include "cx_test.h"
#include "ib/mlx4/priv.h"

#define QPN	0x1234

struct bench {
	struct cx_mlx4_ib_dev ibdev;
	struct cx_mlx4_ib_qp qp;
	__be32 doorbells[16];
};

static void *zalloc(struct kunit *test, size_t size)
{
	void *p = kunit_kzalloc(test, size, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, p);
	return p;
}

static int bench_init(struct kunit *test)
{
	struct cx_dev *dev = cx_test_decoded(test, cx_test_card(test, "cx3-ib"));
	struct bench *b = zalloc(test, sizeof(*b));

	to_cx_mlx4(dev)->kernel_doorbells = cx_test_registers(test, b->doorbells);
	b->ibdev.base.dev = dev;
	b->ibdev.base.family = &cx_ib_mlx4_family;
	cx_ib_device_attr(dev, &cx_ib_mlx4_family, &b->ibdev.base.ib.attrs);
	test->priv = b;
	return 0;
}

static struct cx_ib_qp *lay_out(struct kunit *test, enum ib_qp_type type, u32 wrs, u32 sges)
{
	struct bench *b = test->priv;
	struct cx_ib_qp *qp = &b->qp.base;

	memset(&b->qp, 0, sizeof(b->qp));
	qp->ib.device = &b->ibdev.base.ib;
	qp->ib.qp_type = type;
	qp->obj.number = QPN;
	qp->cap.max_send_wr = wrs;
	qp->cap.max_send_sge = sges;
	KUNIT_ASSERT_EQ(test, cx_mlx4_qp_layout(qp, NULL), 0);
	return qp;
}

/* An RC QP whose send queue is one page of zeros, with no stamp in it. */
static struct cx_ib_qp *small_qp(struct kunit *test)
{
	struct cx_ib_qp *qp = lay_out(test, IB_QPT_RC, 4, 12);

	KUNIT_ASSERT_EQ(test, qp->sq.entries << qp->sq.shift, SZ_4K);
	qp->mem.buf.page = zalloc(test, sizeof(*qp->mem.buf.page));
	qp->mem.buf.page->cpu = zalloc(test, PAGE_SIZE);
	qp->sq.slots = zalloc(test, qp->sq.entries * sizeof(*qp->sq.slots));
	cx_ib_wq_index(&qp->sq, &qp->mem.buf);
	spin_lock_init(&qp->sq.lock);
	return qp;
}

static int post(struct cx_ib_qp *qp, const struct ib_send_wr *wr)
{
	const struct ib_send_wr *bad;

	return cx_ib_mlx4_family.ops->post_send(&qp->ib, wr, &bad);
}

static u32 word(struct cx_ib_qp *qp, u32 entry, unsigned int index)
{
	return be32_to_cpu(((__be32 *)cx_ib_wqe(&qp->sq, entry))[index]);
}

static void expect_wqe(struct kunit *test, struct cx_ib_qp *qp, const u32 *want, size_t n)
{
	unsigned int i;

	for (i = 0; i < n; i++)
		KUNIT_EXPECT_EQ_MSG(test, word(qp, qp->sq.head - 1, i), want[i], "word %u", i);
}

static void advertised_sizes_fit(struct kunit *test)
{
	static const enum ib_qp_type types[] = {
		IB_QPT_RC, IB_QPT_UC, IB_QPT_UD, IB_QPT_SMI, IB_QPT_GSI,
	};
	struct bench *b = test->priv;
	const struct ib_device_attr *limits = &b->ibdev.base.ib.attrs;
	unsigned int i, sges;

	for (i = 0; i < ARRAY_SIZE(types); i++) {
		for (sges = 0; sges <= limits->max_send_sge; sges++) {
			struct cx_ib_qp *qp = lay_out(test, types[i], limits->max_qp_wr, sges);

			KUNIT_EXPECT_GE(test, qp->cap.max_send_wr, limits->max_qp_wr);
			KUNIT_EXPECT_GE(test, qp->cap.max_send_sge, sges);
			KUNIT_EXPECT_LE(test, qp->sq.entries, 16384);
			KUNIT_EXPECT_GT(test, qp->sq.spare << qp->sq.shift, 2048);
			/* The card cannot be told that there is no receive queue. */
			KUNIT_EXPECT_EQ(test, qp->rq.entries, 1);
			KUNIT_EXPECT_EQ(test, qp->rq.offset, qp->sq.entries << qp->sq.shift);
		}
	}
}

static void entries_are_stamped_ahead_of_the_card(struct kunit *test)
{
	struct ib_sge sges[12] = { [0 ... 11] = { .length = 1 } };
	struct ib_send_wr wr = { .opcode = IB_WR_SEND, .sg_list = sges, .num_sge = 12 };
	struct cx_ib_qp *qp = small_qp(test);
	struct cx_ib_wq *sq = &qp->sq;
	unsigned int piece;

	while (sq->head < 3 * sq->entries) {
		u32 at = sq->head, ahead = at + sq->spare;

		KUNIT_ASSERT_EQ(test, post(qp, &wr), 0);
		sq->tail = sq->head;
		KUNIT_EXPECT_EQ(test, word(qp, at, 0) >> 31, at / sq->entries % 2);
		for (piece = 1; piece < 4; piece++) {
			KUNIT_EXPECT_EQ(test, word(qp, at, piece * 16), 1);
			if (ahead >= sq->entries)
				KUNIT_EXPECT_EQ(test, word(qp, ahead, piece * 16), U32_MAX);
		}
	}
}

static void the_spare_entries_stay_empty(struct kunit *test)
{
	struct ib_send_wr wr = { .opcode = IB_WR_SEND };
	struct cx_ib_qp *qp = small_qp(test);
	struct bench *b = test->priv;
	u32 i;

	for (i = 0; i < qp->cap.max_send_wr; i++)
		KUNIT_ASSERT_EQ(test, post(qp, &wr), 0);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(b->doorbells[0x14 / 4]), QPN << 8);

	b->doorbells[0x14 / 4] = 0;
	KUNIT_EXPECT_EQ(test, post(qp, &wr), -ENOMEM);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(b->doorbells[0x14 / 4]), 0);
	KUNIT_EXPECT_EQ(test, qp->sq.entries - qp->sq.head, qp->sq.spare);
}

static void atomics_put_each_operand_in_its_place(struct kunit *test)
{
	struct ib_sge sge = { .addr = 0x7000, .length = 8, .lkey = 0x66 };
	struct ib_atomic_wr wr = {
		.wr = { .sg_list = &sge, .num_sge = 1 },
		.remote_addr = 0x5000, .rkey = 0x55,
		.compare_add = 1, .swap = 2, .compare_add_mask = 3, .swap_mask = 4,
	};
	static const struct {
		enum ib_wr_opcode opcode;
		u32 words[20];
	} forms[] = {
		{ IB_WR_ATOMIC_CMP_AND_SWP,
		  { 0x11, 4, 0, 0, 0, 0x5000, 0x55, 0, 0, 2, 0, 1, 8, 0x66, 0, 0x7000 } },
		{ IB_WR_ATOMIC_FETCH_AND_ADD,
		  { 0x12, 4, 0, 0, 0, 0x5000, 0x55, 0, 0, 1, 0, 0, 8, 0x66, 0, 0x7000 } },
		{ IB_WR_MASKED_ATOMIC_FETCH_AND_ADD,
		  { 0x15, 4, 0, 0, 0, 0x5000, 0x55, 0, 0, 1, 0, 3, 8, 0x66, 0, 0x7000 } },
		{ IB_WR_MASKED_ATOMIC_CMP_AND_SWP,
		  { 0x14, 5, 0, 0, 0, 0x5000, 0x55, 0, 0, 2, 0, 1, 0, 4, 0, 3,
		    8, 0x66, 0, 0x7000 } },
	};
	struct cx_ib_qp *qp = small_qp(test);
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(forms); i++) {
		wr.wr.opcode = forms[i].opcode;
		KUNIT_ASSERT_EQ(test, post(qp, &wr.wr), 0);
		expect_wqe(test, qp, forms[i].words, ARRAY_SIZE(forms[i].words));
	}
}

/* To the card, a byte count of zero is 2 GiB. */
static void an_empty_entry_gathers_nothing(struct kunit *test)
{
	static const u32 want[] = { 0x0a, 0x42, 0x0e, 0, 0x80000000, 9, 0, 0x7000 };
	struct ib_sge sge = { .addr = 0x7000, .lkey = 9 };
	struct ib_send_wr wr = {
		.opcode = IB_WR_SEND, .sg_list = &sge, .num_sge = 1,
		.send_flags = IB_SEND_FENCE | IB_SEND_SIGNALED | IB_SEND_SOLICITED,
	};
	struct cx_ib_qp *qp = small_qp(test);

	KUNIT_ASSERT_EQ(test, post(qp, &wr), 0);
	expect_wqe(test, qp, want, ARRAY_SIZE(want));
}

static void a_transport_refuses_what_it_lacks(struct kunit *test)
{
	static const struct {
		enum ib_qp_type type;
		enum ib_wr_opcode opcode;
	} wrong[] = {
		{ IB_QPT_RC, IB_WR_LSO },
		{ IB_QPT_RC, IB_WR_REG_MR_INTEGRITY },
		{ IB_QPT_RC, IB_WR_RESERVED10 },
		{ IB_QPT_UC, IB_WR_RDMA_READ },
		{ IB_QPT_UC, IB_WR_ATOMIC_FETCH_AND_ADD },
		{ IB_QPT_UD, IB_WR_RDMA_WRITE },
		{ IB_QPT_GSI, IB_WR_LOCAL_INV },
	};
	struct cx_ib_qp *qp = small_qp(test);
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(wrong); i++) {
		struct ib_send_wr wr = { .opcode = wrong[i].opcode };

		qp->ib.qp_type = wrong[i].type;
		KUNIT_EXPECT_EQ_MSG(test, post(qp, &wr), -EINVAL, "case %u", i);
	}
	KUNIT_EXPECT_NULL(test, memchr_inv(qp->mem.buf.page->cpu, 0, PAGE_SIZE));
}

static void a_datagram_qp_can_be_drained(struct kunit *test)
{
	struct ib_send_wr wr = { .opcode = IB_WR_RDMA_WRITE };
	static const u32 want[] = { 0x08, 1, 0, 0 };
	struct cx_ib_qp *qp = small_qp(test);

	qp->ib.qp_type = IB_QPT_UD;
	qp->state = IB_QPS_ERR;
	KUNIT_ASSERT_EQ(test, post(qp, &wr), 0);
	expect_wqe(test, qp, want, ARRAY_SIZE(want));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(advertised_sizes_fit),
	KUNIT_CASE(entries_are_stamped_ahead_of_the_card),
	KUNIT_CASE(the_spare_entries_stay_empty),
	KUNIT_CASE(atomics_put_each_operand_in_its_place),
	KUNIT_CASE(an_empty_entry_gathers_nothing),
	KUNIT_CASE(a_transport_refuses_what_it_lacks),
	KUNIT_CASE(a_datagram_qp_can_be_drained),
	{}
};

static struct kunit_suite suite = {
	.name = "connectx_mlx4_queues",
	.init = bench_init,
	.test_cases = cases,
};
kunit_test_suite(suite);
