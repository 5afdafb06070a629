// SPDX-License-Identifier: GPL-2.0
/*
 * The drivers' own part of each request, as no provider would send it. Each
 * refusal is set beside a request that differs in that one field and succeeds.
 */
#include "bare.h"
#include "case.h"

#define refuse(kind, bare, field, value) ({				\
	struct kind##_request bad = good_##kind(bare);			\
	bad.field = value;						\
	check(create_##kind(bare, bad), "accepted: " #field " = " #value); \
})

static void bad_cq(struct device *dev, const struct test_case *self)
{
	struct bare context = bare_open(dev, false), *bare = &context;

	refuse(cq, bare, mlx5.buf_addr, bare->unmapped);
	refuse(cq, bare, mlx5.buf_addr, bare->read_only);
	refuse(cq, bare, mlx5.buf_addr, -PAGE);
	refuse(cq, bare, mlx5.buf_addr, bad.mlx5.buf_addr + 4);
	refuse(cq, bare, mlx5.db_addr, bare->unmapped);
	refuse(cq, bare, mlx5.db_addr, bad.mlx5.db_addr | (PAGE - 4));
	refuse(cq, bare, core.cqe, 0);
	refuse(cq, bare, core.cqe, UINT32_MAX);
	if (bare->mlx5) {
		refuse(cq, bare, mlx5.cqe_size, 0);
		refuse(cq, bare, mlx5.cqe_size, 96);
		refuse(cq, bare, mlx5.flags, bad.mlx5.flags | 1 << 15);
	}
	must(create_cq(bare, good_cq(bare)));
}

static void bad_qp(struct device *dev, const struct test_case *self)
{
	struct bare context = bare_open(dev, false), *bare = &context;

	refuse(qp, bare, mlx5.buf_addr, bare->unmapped);
	refuse(qp, bare, mlx5.buf_addr, bad.mlx5.buf_addr + 4);
	refuse(qp, bare, mlx5.db_addr, bare->unmapped);
	refuse(qp, bare, mlx5.db_addr, bad.mlx5.db_addr | (PAGE - 1));
	refuse(qp, bare, core.qp_type, 0);	/* QP0 */
	refuse(qp, bare, core.qp_type, 1);	/* QP1 */
	if (bare->mlx5) {
		refuse(qp, bare, mlx5.sq_wqe_count, 48);
		refuse(qp, bare, mlx5.sq_wqe_count, 1u << 31);
		refuse(qp, bare, mlx5.rq_wqe_count, 3);
		refuse(qp, bare, mlx5.rq_wqe_count, 1u << 31);
		refuse(qp, bare, mlx5.rq_wqe_shift, 3);
		refuse(qp, bare, mlx5.rq_wqe_shift, 36);
		refuse(qp, bare, mlx5.uidx, 1 << 24);
		refuse(qp, bare, mlx5.flags, bad.mlx5.flags | 1u << 31);
	} else {
		refuse(qp, bare, mlx4.log_sq_bb_count, 38);
		refuse(qp, bare, mlx4.log_sq_stride, 3);
		refuse(qp, bare, mlx4.log_sq_stride, 38);
		refuse(qp, bare, core.max_recv_sge, 1 << 28);
	}
	must(create_qp(bare, good_qp(bare)));
}

/* Naming no page at all must not fall back on somebody else's. */
static void foreign_uar_index(struct device *dev, const struct test_case *self)
{
	struct bare owner, intruder, *bare = &intruder;

	require(device_is_mlx5(dev->context->device), "no doorbell page indexes");
	owner = bare_open(dev, false);
	intruder = bare_open(dev, false);
	for (uint32_t index = 0; index < intruder.uar.index + 4; index++) {
		doing("page %u; the other context has %u", index, owner.uar.index);
		if (index == intruder.uar.index)
			continue;
		refuse(cq, bare, mlx5.uar_page_index, index);
		refuse(qp, bare, mlx5.bfreg_index, index);
	}
	refuse(qp, bare, mlx5.bfreg_index, intruder.uar.index | 1 << 24);
	refuse(cq, bare, mlx5.flags, 0);
	refuse(qp, bare, mlx5.flags, 0);
	must(create_qp(bare, good_qp(bare)));
}

/* An mlx4 context has its doorbell page at offset 0, and then BlueFlame. */
static void check_not_mappable(struct bare *bare, uint64_t offset)
{
	if (offset != bare->uar.offset && (bare->mlx5 || offset != PAGE))
		check(!mappable(bare, offset, PAGE), "offset %#lx can be mapped", offset);
}

static void foreign_uar_mapping(struct device *dev, const struct test_case *self)
{
	struct bare owner = bare_open(dev, false), intruder = bare_open(dev, false);

	check(mappable(&intruder, intruder.uar.offset, PAGE),
	      "a context cannot map its own doorbell page");
	check(!mappable(&intruder, intruder.uar.offset, 2 * PAGE),
	      "a mapping reaches the next doorbell page");
	for (int page = -4; page <= 4; page++)
		check_not_mappable(&intruder, owner.uar.offset + page * PAGE);
	/* mlx5's older offsets are a command and an index. */
	for (int command = 0; command < 16; command++)
		for (int index = 0; index < 8; index++)
			check_not_mappable(&intruder, (command << 8 | index) * PAGE);
}

/* An old libmlx5 maps one page at a fixed offset, and names none in its requests. */
static void fixed_uar(struct device *dev, const struct test_case *self)
{
	struct bare other, old, *bare = &old;

	require(device_is_mlx5(dev->context->device), "no doorbell page indexes");
	other = bare_open(dev, false);
	old = bare_open(dev, true);
	check(mappable(bare, MLX5_IB_MMAP_REGULAR_PAGE << 8, PAGE), "no page at the old offset");
	check(!mappable(bare, PAGE, PAGE), "a second page can be mapped");
	check(!mappable(bare, other.uar.offset, PAGE), "another context's page can be mapped");
	must(create_qp(bare, good_qp(bare)));

	old.fixed_uar = false;
	old.uar = other.uar;
	check(create_qp(bare, good_qp(bare)), "another context's page can be named");
}

const struct test_case vendor_cases[] = {
	{ "vendor/cq", SOLO, bad_cq },
	{ "vendor/qp", SOLO, bad_qp },
	{ "vendor/uar-index", SOLO, foreign_uar_index },
	{ "vendor/uar-fixed", SOLO, fixed_uar },
	{ "vendor/uar-mapping", SOLO, foreign_uar_mapping },
	{}
};
