// SPDX-License-Identifier: GPL-2.0
/* On-demand paging: what is advertised, and the ranges that are found in a WQE. */
#include "cx_test.h"
#include "ib/mlx5/odp.h"

#define PAGED_KEY	0x1234

static struct ib_device_attr *advertised(struct kunit *test, struct cx_dev *dev)
{
	struct ib_device_attr *attr = kunit_kzalloc(test, sizeof(*attr), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, attr);
	KUNIT_ASSERT_EQ(test, cx_decode_caps(dev), 0);
	cx_ib_device_attr(dev, cx_test_ib_family(dev), attr);
	return attr;
}

static void paging_takes_the_card_and_the_kernel(struct kunit *test)
{
	struct cx_dev *dev = cx_test_decoded(test, test->param_value);
	struct ib_device_attr *attr = advertised(test, dev);
	bool pages = IS_ENABLED(CONFIG_INFINIBAND_ON_DEMAND_PAGING) &&
		     cx_has(dev, CX_F_ON_DEMAND_PAGING) && cx_has(dev, CX_F_FAST_REG);

	KUNIT_EXPECT_EQ(test, !!(attr->kernel_cap_flags & IBK_ON_DEMAND_PAGING), pages);
	KUNIT_EXPECT_EQ(test, !!(attr->odp_caps.general_caps & IB_ODP_SUPPORT), pages);
	if (!pages)
		return;

	cx_test_set(test, dev, "odp", "mem_page_fault", 1);
	KUNIT_EXPECT_EQ(test, advertised(test, dev)->odp_caps.general_caps, 0);
	cx_test_set(test, dev, "odp", "mem_page_fault", 0);
	cx_test_set(test, dev, "general", "pg", 0);
	attr = advertised(test, dev);
	KUNIT_EXPECT_NULL(test, memchr_inv(&attr->odp_caps, 0, sizeof(attr->odp_caps)));
}

static void each_operation_follows_its_own_bit(struct kunit *test)
{
	static const u32 operations[] = {
		IB_ODP_SUPPORT_SRQ_RECV, IB_ODP_SUPPORT_ATOMIC, IB_ODP_SUPPORT_READ,
		IB_ODP_SUPPORT_WRITE, IB_ODP_SUPPORT_RECV, IB_ODP_SUPPORT_SEND,
	};
	static const char * const rows[] = { "rc_odp_caps", "uc_odp_caps", "ud_odp_caps",
					     "xrc_odp_caps" };
	struct cx_dev *dev = cx_test_decoded(test, cx_test_card(test, "cx5-ib"));

	for (size_t first = 0; first < ARRAY_SIZE(operations); first++) {
		struct ib_odp_caps caps;

		for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
			cx_test_set(test, dev, "odp", rows[i],
				    BIT((first + i) % ARRAY_SIZE(operations)));
		caps = advertised(test, dev)->odp_caps;
#define EXPECT(i, member)									\
		KUNIT_EXPECT_EQ(test, caps.per_transport_caps.member,				\
				IS_ENABLED(CONFIG_INFINIBAND_ON_DEMAND_PAGING) ?		\
				operations[(first + (i)) % ARRAY_SIZE(operations)] : 0)
		EXPECT(0, rc_odp_caps);
		EXPECT(1, uc_odp_caps);
		EXPECT(2, ud_odp_caps);
		EXPECT(3, xrc_odp_caps);
#undef EXPECT
	}
}

static void expect_range(struct kunit *test, struct cx_mlx5_sge_walk *walk, u64 address, u32 length)
{
	struct ib_sge sge;

	KUNIT_ASSERT_TRUE(test, cx_mlx5_walk_next(walk, &sge));
	KUNIT_EXPECT_EQ(test, sge.addr, address);
	KUNIT_EXPECT_EQ(test, sge.length, length);
	KUNIT_EXPECT_EQ(test, sge.lkey, PAGED_KEY);
}

/* Unit N names 100 bytes at N * 0x1000. */
static void fill_units(struct cx_data_seg *units, size_t count)
{
	for (size_t i = 0; i < count; i++)
		cx_ib_set_data_seg(&units[i], &(struct ib_sge){ i * 0x1000, 100, PAGED_KEY });
}

static void set_control(struct cx_data_seg *units, u8 opcode, u8 count)
{
	*(struct mlx5_wqe_ctrl_seg *)units = (struct mlx5_wqe_ctrl_seg) {
		.opmod_idx_opcode = cpu_to_be32(opcode), .qpn_ds = cpu_to_be32(0x777700 | count),
	};
}

static void the_list_follows_the_operands(struct kunit *test)
{
	static const struct {
		enum ib_qp_type type;
		u8 opcode;
		u8 first;
	} requests[] = {
		{ IB_QPT_RC, MLX5_OPCODE_SEND_INVAL, 1 },
		{ IB_QPT_UC, MLX5_OPCODE_RDMA_WRITE_IMM, 2 },
		{ IB_QPT_RC, MLX5_OPCODE_ATOMIC_FA, 3 },
		{ IB_QPT_XRC_INI, MLX5_OPCODE_RDMA_READ, 3 },
		{ IB_QPT_UD, MLX5_OPCODE_SEND, 2 },
		{ IB_QPT_UD, MLX5_OPCODE_SEND, 4 },
	};
	struct cx_mlx5_sge_walk walk = {};
	struct cx_data_seg units[8];
	struct ib_sge sge;

	for (size_t i = 0; i < ARRAY_SIZE(requests); i++) {
		u8 first = requests[i].first;

		fill_units(units, ARRAY_SIZE(units));
		if (first == 4)
			((struct mlx5_base_av *)&units[1])->dqp_dct = cpu_to_be32(MLX5_EXTENDED_UD_AV);
		for (u8 count = 0; count <= first; count++) {
			set_control(units, requests[i].opcode, count);
			KUNIT_EXPECT_EQ(test, cx_mlx5_walk_send(&walk, units, requests[i].type), -EINVAL);
		}
		set_control(units, requests[i].opcode, first + 1);
		KUNIT_ASSERT_EQ(test, cx_mlx5_walk_send(&walk, units, requests[i].type), 0);
		expect_range(test, &walk, first * 0x1000, 100);
		KUNIT_EXPECT_FALSE(test, cx_mlx5_walk_next(&walk, &sge));
	}
	set_control(units, MLX5_OPCODE_UMR, 8);
	KUNIT_EXPECT_EQ(test, cx_mlx5_walk_send(&walk, units, IB_QPT_RC), -EINVAL);
}

static void what_is_done_or_inline_is_passed_over(struct kunit *test)
{
	struct cx_data_seg units[8];
	struct cx_mlx5_sge_walk walk = { units, units + 8, 100 + 13 + 30, true, CX_END_LKEY };
	struct ib_sge sge;

	fill_units(units, ARRAY_SIZE(units));
	units[1].byte_count = cpu_to_be32(MLX5_INLINE_SEG | 13);
	units[4].byte_count = 0;
	units[6] = (struct cx_data_seg){ .lkey = cpu_to_be32(CX_END_LKEY) };
	expect_range(test, &walk, 0x3000 + 30, 70);
	expect_range(test, &walk, 0x4000, SZ_2G);
	expect_range(test, &walk, 0x5000, 100);
	KUNIT_EXPECT_FALSE(test, cx_mlx5_walk_next(&walk, &sge));
}

static struct kunit_case mlx5_paging_cases[] = {
	KUNIT_CASE_PARAM(paging_takes_the_card_and_the_kernel, cx_test_card_gen_params),
	KUNIT_CASE(each_operation_follows_its_own_bit),
	KUNIT_CASE(the_list_follows_the_operands),
	KUNIT_CASE(what_is_done_or_inline_is_passed_over),
	{}
};

static struct kunit_suite mlx5_paging_suite = {
	.name = "connectx_mlx5_paging",
	.test_cases = mlx5_paging_cases,
};
kunit_test_suite(mlx5_paging_suite);
