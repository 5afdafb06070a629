// SPDX-License-Identifier: GPL-2.0
/*
 * Decoding mlx5 pages. The first cases use what a real ConnectX-4 Lx, with
 * firmware 14.12.1220, answered after INIT_HCA in a trace that the Snabb project
 * published (src/apps/mellanox/trace-mlx5_core.txt.gz).
 */
#include "core/mlx5/priv.h"
#include "cx_test.h"
#include "ib/port.h"
#include "ib/ucontext.h"

#define PAGE_WORDS	MLX5_ST_SZ_DW(cmd_hca_cap)

static const u32 real_segment[PAGE_WORDS] = {
	[0x00 / 4] = 0x000c000e, [0x04 / 4] = 0x000504c4, [0x14 / 4] = 0x00000056,
};

static const u32 real_general[PAGE_WORDS] = {
	[0x10 / 4] = 0x0f0f0011, [0x14 / 4] = 0x00170000, [0x18 / 4] = 0x00160018,
	[0x1c / 4] = 0x16180008, [0x20 / 4] = 0x04401010, [0x24 / 4] = 0x00040004,
	[0x28 / 4] = 0x00040004, [0x2c / 4] = 0xe0000000, [0x30 / 4] = 0x40ff0000,
	[0x34 / 4] = 0xc7100101, [0x38 / 4] = 0x1e000000, [0x3c / 4] = 0x00010001,
	[0x40 / 4] = 0xc0060c0e, [0x44 / 4] = 0xe2fa030f, [0x48 / 4] = 0x0005000c,
	[0x4c / 4] = 0xa0090000, [0x50 / 4] = 0x00000400, [0x54 / 4] = 0x00000200,
	[0x58 / 4] = 0x00000100, [0x5c / 4] = 0x00000030, [0x60 / 4] = 0x00000015,
	[0x64 / 4] = 0x10180018, [0x6c / 4] = 0x17171717, [0x70 / 4] = 0x97100900,
	[0x74 / 4] = 0x09040606, [0x78 / 4] = 0x0000000f, [0x7c / 4] = 0x800c0e0a,
	[0x90 / 4] = 0x10000000, [0x98 / 4] = 0x00000113, [0xb4 / 4] = 0x00000001,
	[0xb8 / 4] = 0x00080010,
};

static const u32 real_atomic[PAGE_WORDS] = {
	[0x10 / 4] = 0x0000000f, [0x14 / 4] = 0x0000003c, [0x18 / 4] = 0x0000003c,
};

static const u32 real_roce[PAGE_WORDS] = {
	[0x00 / 4] = 0x40000000, [0x10 / 4] = 0x00070007, [0x14 / 4] = 0x000012b7,
	[0x18 / 4] = 0xffffc000, [0x1c / 4] = 0x00000100,
};

static void store(struct kunit *test, struct cx_dev *dev, const char *name,
		  const u32 *words)
{
	__be32 page[PAGE_WORDS];

	cpu_to_be32_array(page, words, PAGE_WORDS);
	KUNIT_ASSERT_EQ(test, cx_page_store(dev, name, page, sizeof(page)), 0);
}

static void decode(struct kunit *test, struct cx_dev *dev)
{
	KUNIT_ASSERT_EQ_MSG(test, cx_decode_caps(dev), 0, "%s", cx_core(dev)->refusal);
}

static struct cx_dev *real_card(struct kunit *test)
{
	struct cx_dev *dev = cx_test_blank(test, 0x1015, 0);

	store(test, dev, "init_segment", real_segment);
	store(test, dev, "general", real_general);
	store(test, dev, "atomic", real_atomic);
	store(test, dev, "roce", real_roce);
	decode(test, dev);
	return dev;
}

static void *page_of(struct cx_dev *dev, const char *name)
{
	return cx_page_find(dev, name)->data;
}

static void real_limits(struct kunit *test)
{
	struct cx_dev *dev = real_card(test);
	struct ib_device_attr attr;

	cx_ib_device_attr(dev, &cx_ib_mlx5_family, &attr);
	KUNIT_EXPECT_EQ(test, attr.fw_ver, 14ULL << 32 | 12 << 16 | 1220);
	KUNIT_EXPECT_EQ(test, attr.max_qp, 131072);
	KUNIT_EXPECT_EQ(test, attr.max_qp_wr, 8192);
	KUNIT_EXPECT_EQ(test, attr.max_send_sge, 30);
	KUNIT_EXPECT_EQ(test, attr.max_sge_rd, 30);
	KUNIT_EXPECT_EQ(test, attr.max_recv_sge, 32);
	KUNIT_EXPECT_EQ(test, attr.max_cq, 16777216);
	KUNIT_EXPECT_EQ(test, attr.max_cqe, 4194303);
	KUNIT_EXPECT_EQ(test, attr.max_mr, 16777216);
	KUNIT_EXPECT_EQ(test, attr.max_pd, 16777216);
	KUNIT_EXPECT_EQ(test, attr.max_qp_rd_atom, 16);
	KUNIT_EXPECT_EQ(test, attr.max_srq, 8388608);
	KUNIT_EXPECT_EQ(test, attr.max_srq_wr, 32767);
	KUNIT_EXPECT_EQ(test, attr.max_srq_sge, 31);
	KUNIT_EXPECT_EQ(test, attr.max_mcast_grp, 2097152);
	KUNIT_EXPECT_EQ(test, attr.max_mcast_qp_attach, 48);
	KUNIT_EXPECT_EQ(test, attr.max_fast_reg_page_list_len, 65536);
	KUNIT_EXPECT_EQ(test, attr.page_size_cap, 0xfffffffffffff000);
	KUNIT_EXPECT_EQ(test, attr.local_ca_ack_delay, 16);

	KUNIT_EXPECT_EQ(test, dev->caps.max_eqs, 256);
	KUNIT_EXPECT_EQ(test, dev->caps.max_msg_size, SZ_1G);
	KUNIT_EXPECT_EQ(test, dev->caps.bf_reg_size, 512);
	KUNIT_EXPECT_EQ(test, to_cx_mlx5(dev)->caps.cqe_version, 1);
	KUNIT_EXPECT_EQ(test, dev->caps.num_ports, 1);
	KUNIT_EXPECT_EQ(test, cx_port(dev, 1)->type, CX_PORT_ETH);
	KUNIT_EXPECT_EQ(test, cx_port(dev, 1)->gids, 256);
}

#define F(feature)	BIT_ULL(CX_F_##feature)

static void real_features(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, real_card(test)->caps.features,
			F(RC) | F(UC) | F(UD) | F(XRC) | F(SRQ) | F(PATH_MIGRATION) |
			F(PKEY_VIOLATIONS) | F(QKEY_VIOLATIONS) | F(MULTICAST) |
			F(BLOCK_LOOPBACK) | F(FAST_REG) | F(CQ_RESIZE) |
			F(CQ_MODERATION) | F(BLUEFLAME) | F(ROCE) | F(PORT_EVENTS) |
			F(RAW_PACKET));
}

/* That firmware has atomics, but returns the old value in network order. */
static void atomics_need_host_order_and_eight_bytes(struct kunit *test)
{
	struct cx_dev *dev = real_card(test);

	MLX5_SET(atomic_caps, page_of(dev, "atomic"), atomic_req_8B_endianness_mode, 1);
	decode(test, dev);
	KUNIT_EXPECT_TRUE(test, cx_has(dev, CX_F_ATOMIC));

	MLX5_SET(atomic_caps, page_of(dev, "atomic"), atomic_size_qp, 0x34);
	decode(test, dev);
	KUNIT_EXPECT_FALSE(test, cx_has(dev, CX_F_ATOMIC));

	MLX5_SET(atomic_caps, page_of(dev, "atomic"), atomic_size_qp, 0x3c);
	MLX5_SET(cmd_hca_cap, page_of(dev, "general"), atomic, 0);
	decode(test, dev);
	KUNIT_EXPECT_FALSE(test, cx_has(dev, CX_F_ATOMIC));
}

static void a_fixed_page_size_rules_out_fast_registration(struct kunit *test)
{
	struct cx_dev *dev = real_card(test);

	MLX5_SET(cmd_hca_cap, page_of(dev, "general"), umr_modify_entity_size_disabled, 1);
	decode(test, dev);
	KUNIT_EXPECT_FALSE(test, cx_has(dev, CX_F_FAST_REG));
}

static void bad_values_are_named(struct kunit *test)
{
	static const struct {
		const char *page, *field;
		u64 value;
	} cases[] = {
		{ "init_segment", "cmd_interface_rev", 6 },
		{ "init_segment", "log_cmdq_size", 0 },
		{ "init_segment", "log_cmdq_size", 6 },
		{ "init_segment", "log_cmdq_stride", 5 },
		{ "init_segment", "log_cmdq_stride", 8 },
		{ "general", "num_ports", 0 },
		{ "general", "num_ports", 200 },
		{ "general", "port_type", 2 },
		{ "general", "log_max_qp_sz", 40 },
		{ "general", "log_max_cq_sz", 40 },
		{ "general", "max_wqe_sz_sq", 0 },
		{ "general", "max_wqe_sz_rq", 0 },
		{ "general", "gid_table_size", 5 },
		{ "general", "pkey_table_size", 6 },
		{ "general", "log_pg_sz", PAGE_SHIFT + 1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct cx_dev *dev = real_card(test);

		cx_test_set(test, dev, cases[i].page, cases[i].field, cases[i].value);
		cx_test_expect_refusal(test, dev, cases[i].field);
	}
}

static void a_uar_must_be_a_system_page(struct kunit *test)
{
	struct cx_dev *dev = real_card(test);

	MLX5_SET(cmd_hca_cap, page_of(dev, "general"), log_uar_page_sz, PAGE_SHIFT - 11);
	cx_test_expect_refusal(test, dev, "log_uar_page_sz");
}

static void sizes_stop_at_what_contexts_hold(struct kunit *test)
{
	struct cx_dev *dev = real_card(test);

	cx_test_set(test, dev, "general", "log_max_qp_sz", 16);
	cx_test_set(test, dev, "general", "log_max_srq_sz", 24);
	cx_test_set(test, dev, "general", "log_max_eq", 12);
	cx_test_set(test, dev, "general", "max_wqe_sz_sq", 4096);
	cx_test_set(test, dev, "general", "max_wqe_sz_rq", 1000);
	cx_test_set(test, dev, "general", "log_max_ra_req_qp", 8);
	decode(test, dev);
	KUNIT_EXPECT_EQ(test, dev->caps.max_qp_entries, 32768);
	KUNIT_EXPECT_EQ(test, dev->caps.max_srq_entries, 32768);
	KUNIT_EXPECT_EQ(test, dev->caps.max_eqs, 256);
	KUNIT_EXPECT_EQ(test, dev->caps.max_sq_desc, 1024);
	KUNIT_EXPECT_EQ(test, dev->caps.max_rq_desc, 512);
	KUNIT_EXPECT_EQ(test, dev->caps.max_reads_in, 128);
}

/* The driver gives these by number, for older headers. This kernel names them. */
static void late_fields_are_where_the_header_has_them(struct kunit *test)
{
	struct cx_dev *dev = real_card(test);
	struct cx_mlx5_caps *caps = &to_cx_mlx5(dev)->caps;

#define EXPECT_FIELD(field, member) do {				\
	KUNIT_EXPECT_EQ(test, caps->member, 0);				\
	MLX5_SET(cmd_hca_cap, page_of(dev, "general"), field, 1);	\
	decode(test, dev);						\
	KUNIT_EXPECT_EQ(test, caps->member, 1);				\
} while (0)
	EXPECT_FIELD(page_request_disable, no_page_requests);
	EXPECT_FIELD(terminate_scatter_list_mkey, has_end_key);
	EXPECT_FIELD(relaxed_ordering_read, relaxed_reads);
	EXPECT_FIELD(relaxed_ordering_read_pci_enabled, relaxed_reads_if_pci);
#undef EXPECT_FIELD
}

static bool has_smi(struct cx_dev *dev)
{
	return cx_mlx5_port(to_cx_mlx5(dev), cx_port(dev, 1))->has_smi;
}

static void who_has_qp0(struct kunit *test)
{
	struct cx_dev *vf = cx_test_decoded(test, cx_test_card(test, "cx6-ib-vf"));
	struct cx_dev *pf = cx_test_decoded(test, cx_test_card(test, "cx7-ib"));

	KUNIT_EXPECT_TRUE(test, has_smi(cx_test_decoded(test, cx_test_card(test, "cib-ib"))));
	KUNIT_EXPECT_FALSE(test, has_smi(vf));
	KUNIT_EXPECT_TRUE(test, cx_mlx5_port(to_cx_mlx5(vf), cx_port(vf, 1))->needs_grh);

	KUNIT_EXPECT_TRUE(test, has_smi(pf));
	MLX5_SET(hca_vport_context, page_of(pf, "port1.vport"), num_port_plane, 4);
	decode(test, pf);
	KUNIT_EXPECT_TRUE(test, has_smi(pf));
	MLX5_SET(cmd_hca_cap_2, page_of(pf, "general_2"), multiplane, 1);
	decode(test, pf);
	KUNIT_EXPECT_FALSE(test, has_smi(pf));
}

static void register_widths_become_portinfo_widths(struct kunit *test)
{
	static const int lanes[] = { 1, 2, 4, 8, 12 };

	for (size_t bit = 0; bit < ARRAY_SIZE(lanes); bit++)
		KUNIT_EXPECT_EQ(test, ib_width_enum_to_int(cx_mlx5_ib_widths(BIT(bit))),
				lanes[bit]);
	KUNIT_EXPECT_EQ(test, cx_mlx5_ib_widths(BIT(5)), 0);
}

static void virtual_lanes_become_portinfo_codes(struct kunit *test)
{
	static const u8 codes[] = { 1, 2, 2, 3, 3, 3, 3, 4, 4, 4, 4, 4, 4, 4, 5 };
	struct cx_dev *dev = cx_test_decoded(test, cx_test_card(test, "cx5-ib"));

	for (size_t lanes = 1; lanes <= ARRAY_SIZE(codes); lanes++) {
		MLX5_SET(pvlc_reg, page_of(dev, "port1.pvlc"), vl_hw_cap, lanes);
		decode(test, dev);
		KUNIT_EXPECT_EQ(test, cx_port(dev, 1)->vls, codes[lanes - 1]);
	}
}

static u64 max_dm_size(struct kunit *test, struct cx_dev *dev, const char *field, u64 value)
{
	struct ib_device_attr attr;

	cx_test_set(test, dev, "device_memory", field, value);
	KUNIT_ASSERT_EQ(test, cx_decode_caps(dev), 0);
	cx_ib_device_attr(dev, &cx_ib_mlx5_family, &attr);
	return attr.max_dm_size;
}

static void device_memory_is_whole_pages_of_its_window(struct kunit *test)
{
	struct cx_dev *dev = cx_test_decoded(test, cx_test_card(test, "cx5-ib"));

	KUNIT_EXPECT_EQ(test, max_dm_size(test, dev, "max_memic_size", 2 * PAGE_SIZE + 64),
			2 * PAGE_SIZE);
	KUNIT_EXPECT_EQ(test, max_dm_size(test, dev, "memic_bar_size", PAGE_SIZE), PAGE_SIZE);
	max_dm_size(test, dev, "max_memic_size", U32_MAX);
	KUNIT_EXPECT_EQ(test, max_dm_size(test, dev, "memic_bar_size", U32_MAX), 256 * PAGE_SIZE);
	KUNIT_EXPECT_EQ(test, max_dm_size(test, dev, "memic_bar_start_addr", 0), 0);
	KUNIT_EXPECT_EQ(test, max_dm_size(test, dev, "memic_bar_start_addr", SZ_1M + 64), 0);
	KUNIT_EXPECT_NE(test, max_dm_size(test, dev, "memic_bar_start_addr", SZ_1M), 0);
	KUNIT_EXPECT_EQ(test, max_dm_size(test, dev, "memic", 0), 0);
}

static void signatures_are_offered_only_with_sho(struct kunit *test)
{
	struct cx_dev *dev = cx_test_decoded(test, cx_test_card(test, "cx5-ib"));
	struct ib_device_attr attr;

	for (int sho = 0; sho < 2; sho++) {
		cx_test_set(test, dev, "general", "sho", sho);
		KUNIT_ASSERT_EQ(test, cx_decode_caps(dev), 0);
		cx_ib_device_attr(dev, &cx_ib_mlx5_family, &attr);
		KUNIT_EXPECT_EQ(test, !!(attr.kernel_cap_flags & IBK_INTEGRITY_HANDOVER), sho);
		KUNIT_EXPECT_EQ(test, attr.sig_prot_cap, sho * 7);
		KUNIT_EXPECT_EQ(test, attr.sig_guard_cap, sho * 3);
		KUNIT_EXPECT_EQ(test, !!attr.max_pi_fast_reg_page_list_len, sho);
	}
}

static struct kunit_case mlx5_caps_cases[] = {
	KUNIT_CASE(signatures_are_offered_only_with_sho),
	KUNIT_CASE(device_memory_is_whole_pages_of_its_window),
	KUNIT_CASE(real_limits),
	KUNIT_CASE(real_features),
	KUNIT_CASE(atomics_need_host_order_and_eight_bytes),
	KUNIT_CASE(a_fixed_page_size_rules_out_fast_registration),
	KUNIT_CASE(bad_values_are_named),
	KUNIT_CASE(a_uar_must_be_a_system_page),
	KUNIT_CASE(sizes_stop_at_what_contexts_hold),
	KUNIT_CASE(late_fields_are_where_the_header_has_them),
	KUNIT_CASE(who_has_qp0),
	KUNIT_CASE(register_widths_become_portinfo_widths),
	KUNIT_CASE(virtual_lanes_become_portinfo_codes),
	{}
};

static struct kunit_suite mlx5_caps_suite = {
	.name = "connectx_mlx5_caps",
	.test_cases = mlx5_caps_cases,
};
kunit_test_suite(mlx5_caps_suite);
