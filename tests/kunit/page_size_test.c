// SPDX-License-Identifier: GPL-2.0
/* With system pages of any size, no two holders of doorbells share one. */
#include <linux/sizes.h>

#include "core/mlx4/uar.h"
#include "core/mlx5/uar.h"
#include "cx_test.h"

static void mlx4_pages_follow_the_event_queues(struct kunit *test)
{
	static const u32 ranges[][3] = { { 12, 128, 1024 }, { 14, 32, 256 }, { 16, 8, 64 } };
	int i;

	for (i = 0; i < ARRAY_SIZE(ranges); i++) {
		struct cx_mlx4_range range = cx_mlx4_uar_range(SZ_4M, ranges[i][0]);

		KUNIT_EXPECT_EQ(test, range.first, ranges[i][1]);
		KUNIT_EXPECT_EQ(test, range.end, ranges[i][2]);
	}
}

/* Whichever numbers firmware gives out, those that are taken cover each page once. */
static void expect_each_page_once(struct kunit *test, const struct cx_mlx5_dev *dev,
				  unsigned int shift)
{
	u64 next = ALIGN(sizeof(struct mlx5_init_seg), BIT_ULL(shift));
	u32 number;

	for (number = 0; number < 2 * SZ_1M / SZ_4K; number++) {
		u64 offset = cx_mlx5_uar_offset(dev, number, shift, SZ_1M);

		if (!offset)
			continue;
		KUNIT_ASSERT_EQ_MSG(test, offset, next, "UAR %u, page shift %u", number, shift);
		next += BIT_ULL(shift);
	}
	KUNIT_EXPECT_EQ(test, next, SZ_1M);
	KUNIT_EXPECT_EQ(test, cx_mlx5_uar_offset(dev, CX_MLX5_NUMBER_MASK, shift, SZ_1M), 0);
}

static void mlx5_takes_only_whole_pages(struct kunit *test)
{
	struct cx_dev *cx = cx_test_decoded(test, cx_test_card(test, "cx5-ib"));
	void *general = (void *)to_cx_mlx5(cx)->caps.hca[MLX5_CAP_GENERAL]->cur;
	unsigned int shift, pieces;

	for (pieces = 0; pieces <= 1; pieces++) {
		MLX5_SET(cmd_hca_cap, general, uar_4k, pieces);
		for (shift = 12; shift <= 16; shift += 2)
			expect_each_page_once(test, to_cx_mlx5(cx), shift);
		KUNIT_EXPECT_EQ(test, cx_mlx5_uars_per_page(to_cx_mlx5(cx), 16), pieces ? 16 : 1);
		KUNIT_EXPECT_EQ(test, cx_mlx5_uar_offset(to_cx_mlx5(cx), 32, 16, SZ_32M),
				pieces ? SZ_128K : SZ_2M);
	}
}

static struct kunit_case page_size_cases[] = {
	KUNIT_CASE(mlx4_pages_follow_the_event_queues),
	KUNIT_CASE(mlx5_takes_only_whole_pages),
	{}
};

static struct kunit_suite page_size_suite = {
	.name = "connectx_page_size",
	.test_cases = page_size_cases,
};
kunit_test_suite(page_size_suite);
