// SPDX-License-Identifier: GPL-2.0
/*
 * The bytes of mlx5 send requests, for what the kernel's protocols seldom post:
 * atomics, inline data, fences, and requests that meet the end of the ring.
 */
#include "cx_test.h"
#include "ib/mlx5/sig.h"

#define BLOCKS		8
#define QPN		0x123456
#define DMA_LKEY	0x700

struct bench {
	struct cx_mlx5_ib_dev dev;
	struct cx_mlx5_ib_qp qp;
	struct ib_pd pd;
	struct cx_ib_mr mr;
	struct cx_ib_slot slots[BLOCKS];
	struct cx_buf_page page;
	__be32 record[2];
	__be32 ring[BLOCKS][MLX5_SEND_WQE_BB / 4];
	__be32 doorbells[MLX5_ADAPTER_PAGE_SIZE / 4] __aligned(8);
	__be64 list[16];
};

static int bench_init(struct kunit *test)
{
	struct bench *b = kunit_kzalloc(test, sizeof(*b), GFP_KERNEL);
	struct cx_dev *cx = cx_test_decoded(test, cx_test_card(test, "cx5-ib"));
	struct cx_ib_qp *qp;

	KUNIT_ASSERT_NOT_NULL(test, b);
	to_cx_mlx5(cx)->doorbells = cx_test_registers(test, b->doorbells);
	b->dev.base.dev = cx;
	b->dev.umr_fence = MLX5_FENCE_MODE_STRONG_ORDERING;
	b->pd.local_dma_lkey = DMA_LKEY;
	b->page.cpu = b->ring;

	qp = &b->qp.base;
	qp->ib.device = &b->dev.base.ib;
	qp->ib.pd = &b->pd;
	qp->ib.qp_type = IB_QPT_RC;
	qp->obj.number = QPN;
	qp->cap.max_inline_data = 100;
	qp->mem.buf.page = &b->page;
	qp->mem.db.rec = b->record;
	qp->sq = (struct cx_ib_wq){ .entries = BLOCKS, .shift = 6, .max_sge = 4,
				    .slots = b->slots, .qp = qp };
	cx_ib_wq_index(&qp->sq, &qp->mem.buf);
	spin_lock_init(&qp->sq.lock);

	b->mr.ib = (struct ib_mr){ .device = qp->ib.device, .page_size = SZ_4K };
	b->mr.kind = CX_MR_FAST;
	b->mr.list.pages = b->list;
	b->mr.list.dma = 0xabc800;
	test->priv = b;
	return 0;
}

static int post(struct bench *b, const struct ib_send_wr *wr)
{
	const struct ib_send_wr *bad;

	return cx_ib_mlx5_family.ops->post_send(&b->qp.base.ib, wr, &bad);
}

static void start_at(struct bench *b, u32 index)
{
	b->qp.base.sq.head = index;
	b->qp.base.sq.tail = index;
}

static void expect_words(struct kunit *test, const __be32 *got, const u32 *want, size_t n)
{
	for (size_t i = 0; i < n; i++)
		KUNIT_EXPECT_EQ_MSG(test, be32_to_cpu(got[i]), want[i], "word %zu", i);
}

#define EXPECT_WORDS(test, got, ...) do {			\
	const u32 want[] = { __VA_ARGS__ };			\
	expect_words(test, got, want, ARRAY_SIZE(want));	\
} while (0)

static void atomics_and_their_doorbells(struct kunit *test)
{
	struct ib_sge sge = { .addr = 0x1000, .length = 8, .lkey = 0x42 };
	struct ib_atomic_wr wr = {
		.wr = { .opcode = IB_WR_ATOMIC_CMP_AND_SWP, .sg_list = &sge, .num_sge = 1,
			.send_flags = IB_SEND_SIGNALED },
		.remote_addr = 0x500000008, .rkey = 0x99, .compare_add = 3, .swap = 7,
	};
	struct bench *b = test->priv;

	KUNIT_ASSERT_EQ(test, post(b, &wr.wr), 0);
	EXPECT_WORDS(test, b->ring[0], 0x11, 0x12345604, 0x08, 0, 5, 8, 0x99, 0,
		     0, 7, 0, 3, 8, 0x42, 0, 0x1000);
	EXPECT_WORDS(test, &b->doorbells[0x800 / 4], 0x11, 0x12345604);

	wr.wr.opcode = IB_WR_ATOMIC_FETCH_AND_ADD;
	KUNIT_ASSERT_EQ(test, post(b, &wr.wr), 0);
	EXPECT_WORDS(test, b->ring[1], 0x112, 0x12345604, 0x08, 0, 5, 8, 0x99, 0, 0, 3, 0, 0);
	EXPECT_WORDS(test, &b->doorbells[0x900 / 4], 0x112, 0x12345604);
	EXPECT_WORDS(test, b->record, 0, 2);
	KUNIT_EXPECT_EQ(test, b->slots[1].opcode, IB_WC_FETCH_ADD);
	KUNIT_EXPECT_EQ(test, b->slots[1].byte_len, 8);
}

static void inline_data_wraps_with_the_ring_and_its_counter(struct kunit *test)
{
	struct ib_sge sge[2] = { { .length = 30 }, { .length = 70 } };
	struct ib_send_wr wr = { .opcode = IB_WR_SEND, .sg_list = sge, .num_sge = 2,
				 .send_flags = IB_SEND_INLINE };
	struct bench *b = test->priv;
	u8 text[101];

	for (size_t i = 0; i < sizeof(text); i++)
		text[i] = i + 1;
	sge[0].addr = (uintptr_t)text;
	sge[1].addr = (uintptr_t)text + 30;
	start_at(b, 0xffff);

	KUNIT_ASSERT_EQ(test, post(b, &wr), 0);
	EXPECT_WORDS(test, b->ring[BLOCKS - 1], 0x00ffff0a, 0x12345608, 0, 0, 0x80000064);
	KUNIT_EXPECT_MEMEQ(test, &b->ring[BLOCKS - 1][5], text, 44);
	KUNIT_EXPECT_MEMEQ(test, b->ring[0], text + 44, 56);
	EXPECT_WORDS(test, b->record, 0, 1);

	sge[1].length++;
	KUNIT_EXPECT_EQ(test, post(b, &wr), -EINVAL);
}

static void empty_gather_entries_are_left_out(struct kunit *test)
{
	struct ib_sge sge[2] = { { .addr = 1 }, { .addr = 2, .length = 5, .lkey = 6 } };
	struct ib_send_wr wr = { .opcode = IB_WR_SEND, .sg_list = sge, .num_sge = 2 };
	struct bench *b = test->priv;

	KUNIT_ASSERT_EQ(test, post(b, &wr), 0);
	EXPECT_WORDS(test, b->ring[0], 0x0a, 0x12345602, 0, 0, 5, 6, 0, 2);
}

static void short_page_lists_are_inline_and_long_ones_fetched(struct kunit *test)
{
	struct bench *b = test->priv;
	struct ib_reg_wr wr = { .wr.opcode = IB_WR_REG_MR, .mr = &b->mr.ib, .key = 0x4455 };

	b->list[7] = cpu_to_be64(0x7003);
	b->mr.list.count = 8;
	start_at(b, BLOCKS - 2);
	KUNIT_ASSERT_EQ(test, post(b, &wr.wr), 0);
	EXPECT_WORDS(test, b->ring[BLOCKS - 2], 0x625, 0x1234560c, 0x60, 0x4455,
		     0xa0000000, 0x00040000);
	KUNIT_EXPECT_MEMEQ(test, b->ring[0], b->list, MLX5_SEND_WQE_BB);

	b->mr.list.count = 9;
	KUNIT_ASSERT_EQ(test, post(b, &wr.wr), 0);
	EXPECT_WORDS(test, b->ring[1], 0x925, 0x12345609, 0x60, 0x4455, 0x20000000, 0x00080000);
	EXPECT_WORDS(test, b->ring[3], 128, DMA_LKEY, 0, 0xabc800);
}

static u8 fence_at(struct bench *b, unsigned int block)
{
	return ((struct mlx5_wqe_ctrl_seg *)b->ring[block])->fm_ce_se & 0xe0;
}

static void requests_wait_for_a_registration(struct kunit *test)
{
	struct bench *b = test->priv;
	struct ib_send_wr send = { .opcode = IB_WR_SEND };
	struct ib_reg_wr reg = { .wr = { .opcode = IB_WR_REG_MR, .next = &send },
				 .mr = &b->mr.ib };

	b->mr.list.count = 1;
	KUNIT_ASSERT_EQ(test, post(b, &reg.wr), 0);
	send.send_flags = IB_SEND_FENCE;
	KUNIT_ASSERT_EQ(test, post(b, &send), 0);
	KUNIT_ASSERT_EQ(test, post(b, &send), 0);
	send.send_flags = 0;
	KUNIT_ASSERT_EQ(test, post(b, &send), 0);

	KUNIT_EXPECT_EQ(test, fence_at(b, 0), MLX5_FENCE_MODE_STRONG_ORDERING);
	KUNIT_EXPECT_EQ(test, fence_at(b, 3), MLX5_FENCE_MODE_INITIATOR_SMALL);
	KUNIT_EXPECT_EQ(test, fence_at(b, 4), MLX5_FENCE_MODE_SMALL_AND_FENCE);
	KUNIT_EXPECT_EQ(test, fence_at(b, 5), MLX5_FENCE_MODE_FENCE);
	KUNIT_EXPECT_EQ(test, fence_at(b, 6), MLX5_FENCE_MODE_NONE);
}

static void what_cannot_be_done_rings_nothing(struct kunit *test)
{
	struct bench *b = test->priv;
	struct ib_reg_wr reg = { .wr.opcode = IB_WR_REG_MR, .mr = &b->mr.ib,
				 .access = IB_ACCESS_REMOTE_ATOMIC };
	struct ib_rdma_wr read = { .wr.opcode = IB_WR_RDMA_READ };
	struct ib_send_wr odd = { .opcode = IB_WR_RESERVED1 };

	KUNIT_EXPECT_EQ(test, post(b, &odd), -EINVAL);
	b->dev.umr_fixes_atomic = true;
	KUNIT_EXPECT_EQ(test, post(b, &reg.wr), -EINVAL);

	reg.access = 0;
	b->qp.base.sq.head = BLOCKS - 2;
	KUNIT_EXPECT_EQ(test, post(b, &reg.wr), -ENOMEM);

	read.wr.send_flags = IB_SEND_INLINE;
	KUNIT_EXPECT_EQ(test, post(b, &read.wr), -EINVAL);
	read.wr.send_flags = 0;
	b->qp.base.ib.qp_type = IB_QPT_UC;
	KUNIT_EXPECT_EQ(test, post(b, &read.wr), -EINVAL);

	EXPECT_WORDS(test, b->record, 0, 0);
	KUNIT_EXPECT_NULL(test, memchr_inv(b->doorbells, 0, sizeof(b->doorbells)));
}

struct signed_bench {
	struct cx_mlx5_ib_mr mr;
	struct cx_mlx5_sig sig;
	struct ib_sig_attrs attrs;
	struct mlx5_klm list[4];
	struct cx_ib_pd pd;
	struct scatterlist data[3];
	struct ib_reg_wr wr;
};

static struct signed_bench *signed_bench(struct kunit *test)
{
	struct signed_bench *s = kunit_kzalloc(test, sizeof(*s), GFP_KERNEL);
	struct bench *b = test->priv;

	KUNIT_ASSERT_NOT_NULL(test, s);
	s->pd.ib.local_dma_lkey = DMA_LKEY;
	b->qp.base.ib.pd = &s->pd.ib;
	b->qp.base.create_flags = IB_QP_CREATE_INTEGRITY_EN;
	s->sig = (struct cx_mlx5_sig){ { 0x11, 0x22 }, 0x9900, s->list, .room = 4 };
	s->mr.sig = &s->sig;
	s->mr.base.ib = (struct ib_mr){ .pd = &s->pd.ib, .sig_attrs = &s->attrs };
	s->attrs.wire.sig_type = IB_SIG_TYPE_T10_DIF;
	s->attrs.wire.sig.dif.pi_interval = 512;
	s->wr = (struct ib_reg_wr){ .wr.opcode = IB_WR_REG_MR_INTEGRITY, .mr = &s->mr.base.ib };
	sg_init_table(s->data, ARRAY_SIZE(s->data));
	for (size_t i = 0; i < ARRAY_SIZE(s->data); i++) {
		sg_dma_address(&s->data[i]) = 0x8000 + i * 512;
		sg_dma_len(&s->data[i]) = 512;
	}
	return s;
}

static int map_signed(struct signed_bench *s, int nents)
{
	return cx_mlx5_sig_verbs.map_mr_sg_pi(&s->mr.base.ib, s->data, nents, NULL, NULL, 0, NULL);
}

static void only_scattered_buffers_take_a_second_key(struct kunit *test)
{
	struct signed_bench *s = signed_bench(test);
	struct bench *b = test->priv;

	KUNIT_ASSERT_EQ(test, map_signed(s, 3), 0);
	KUNIT_ASSERT_EQ(test, post(b, &s->wr.wr), 0);
	EXPECT_WORDS(test, b->ring[2], 3 * 512, DMA_LKEY, 0, 0x8000);
	EXPECT_WORDS(test, b->ring[4], 0x420, 0x12345602, 0x22, 0, 0x22);
	EXPECT_WORDS(test, &b->doorbells[0x800 / 4], 0x420, 0x12345602);

	start_at(b, BLOCKS);
	sg_dma_address(&s->data[2]) = 0x4000;
	KUNIT_ASSERT_EQ(test, map_signed(s, 3), 0);
	KUNIT_ASSERT_EQ(test, post(b, &s->wr.wr), 0);
	EXPECT_WORDS(test, b->ring[2], 1024, DMA_LKEY, 0, 0x8000, 512, DMA_LKEY, 0, 0x4000, 0, 0, 0, 0);
	EXPECT_WORDS(test, b->ring[5], 3 * 512, 0x9900, 0, 0);
	KUNIT_EXPECT_EQ(test, map_signed(s, 5), -EINVAL);
}

static void a_signed_registration_is_written_whole_or_not_at_all(struct kunit *test)
{
	struct signed_bench *s = signed_bench(test);
	struct bench *b = test->priv;

	KUNIT_ASSERT_EQ(test, map_signed(s, 1), 0);
	b->qp.base.sq.head = 4;
	KUNIT_EXPECT_EQ(test, post(b, &s->wr.wr), -ENOMEM);
	start_at(b, 0);
	s->attrs.wire.sig.dif.pi_interval = 1000;
	KUNIT_EXPECT_EQ(test, post(b, &s->wr.wr), -EINVAL);

	s->attrs.wire.sig.dif.pi_interval = 512;
	s->attrs.mem = s->attrs.wire;
	s->sig.protection = (struct cx_mlx5_span){ 0x100, MLX5_DIF_SIZE - 1 };
	KUNIT_EXPECT_EQ(test, post(b, &s->wr.wr), -EINVAL);
	s->sig.protection.length++;
	b->qp.base.create_flags = 0;
	KUNIT_EXPECT_EQ(test, post(b, &s->wr.wr), -EINVAL);
	KUNIT_EXPECT_NULL(test, memchr_inv(b->ring, 0, sizeof(b->ring)));
}

static struct kunit_case mlx5_post_cases[] = {
	KUNIT_CASE(atomics_and_their_doorbells),
	KUNIT_CASE(inline_data_wraps_with_the_ring_and_its_counter),
	KUNIT_CASE(empty_gather_entries_are_left_out),
	KUNIT_CASE(short_page_lists_are_inline_and_long_ones_fetched),
	KUNIT_CASE(requests_wait_for_a_registration),
	KUNIT_CASE(what_cannot_be_done_rings_nothing),
	KUNIT_CASE(only_scattered_buffers_take_a_second_key),
	KUNIT_CASE(a_signed_registration_is_written_whole_or_not_at_all),
	{}
};

static struct kunit_suite mlx5_post_suite = {
	.name = "connectx_mlx5_post",
	.init = bench_init,
	.test_cases = mlx5_post_cases,
};
kunit_test_suite(mlx5_post_suite);
