// SPDX-License-Identifier: GPL-2.0
/* What is particular to mlx4 in decoding, port types and the ICM layout. */
#include <rdma/mlx4-abi.h>

#include "core/mlx4/priv.h"
#include "cx_test.h"
#include "ib/port.h"
#include "ib/ucontext.h"

static struct cx_dev *decoded(struct kunit *test, const char *name)
{
	return cx_test_decoded(test, cx_test_card(test, name));
}

static void redecode(struct kunit *test, struct cx_dev *dev)
{
	KUNIT_ASSERT_EQ_MSG(test, cx_decode_caps(dev), 0, "%s", cx_core(dev)->refusal);
}

/* The figures are those of a real MCX354A with firmware 2.42.5000. */
static void cx3_limits_are_a_real_cards(struct kunit *test)
{
	struct cx_dev *dev = decoded(test, "cx3-ib");
	struct ib_device_attr attr;

	cx_ib_device_attr(dev, &cx_ib_mlx4_family, &attr);
	KUNIT_EXPECT_STREQ(test, dev->caps.board_id, "MT_1090120019");
	KUNIT_EXPECT_EQ(test, attr.fw_ver, 2ULL << 32 | 42 << 16 | 5000);
	KUNIT_EXPECT_EQ(test, attr.max_qp_wr, 16351);
	KUNIT_EXPECT_EQ(test, attr.max_send_sge, 32);
	KUNIT_EXPECT_EQ(test, attr.max_sge_rd, 30);
	KUNIT_EXPECT_EQ(test, attr.max_cq, 65408);
	KUNIT_EXPECT_EQ(test, attr.max_cqe, 4194303);
	KUNIT_EXPECT_EQ(test, attr.max_mr, 524032);
	KUNIT_EXPECT_EQ(test, attr.max_pd, 32764);
	KUNIT_EXPECT_EQ(test, attr.max_qp_rd_atom, 16);
	KUNIT_EXPECT_EQ(test, attr.max_qp_init_rd_atom, 128);
	KUNIT_EXPECT_EQ(test, attr.max_srq, 65472);
	KUNIT_EXPECT_EQ(test, attr.max_srq_wr, 16383);
	KUNIT_EXPECT_EQ(test, attr.max_srq_sge, 31);
	KUNIT_EXPECT_EQ(test, attr.max_pkeys, 128);
	KUNIT_EXPECT_EQ(test, attr.local_ca_ack_delay, 15);
}

static void expect_reply(struct kunit *test, struct cx_dev *dev,
			 const struct mlx4_ib_alloc_ucontext_resp *want)
{
	struct mlx4_ib_alloc_ucontext_resp got = {};

	cx_ib_mlx4_family.ucontext->reply(dev, &got);
	KUNIT_EXPECT_MEMEQ(test, &got, want, sizeof(got));
}

static void ucontext_reply(struct kunit *test)
{
	struct cx_dev *dev = decoded(test, "cx3-ib");
	struct mlx4_ib_alloc_ucontext_resp want = {
		.dev_caps = MLX4_USER_DEV_CAP_LARGE_CQE,
		.qp_tab_size = 1 << 18,
		.bf_reg_size = 512,
		.bf_regs_per_page = 8,
		.cqe_size = 64,
	};

	expect_reply(test, dev, &want);

	/* ConnectX has short CQEs, and claims 256 BlueFlame registers in a page. */
	dev = decoded(test, "cx1-ib");
	want.dev_caps = 0;
	want.cqe_size = 32;
	expect_reply(test, dev, &want);

	/* libmlx4 would shift by a negative count for a smaller table. */
	cx_test_set(test, dev, "query_dev_cap", "log_max_qp", 7);
	cx_test_set(test, dev, "query_dev_cap", "bf", 0);
	redecode(test, dev);
	want.qp_tab_size = 256;
	want.bf_reg_size = 0;
	want.bf_regs_per_page = 0;
	expect_reply(test, dev, &want);
}

static void event_queues_avoid_firmwares(struct kunit *test)
{
	struct cx_dev *dev = decoded(test, "cx3pro-eth");
	const struct cx_mlx4_range *eqs = &to_cx_mlx4(dev)->caps.range[CX_MLX4_EQ];

	/* QUERY_FUNC overrules the 8 and 512 of QUERY_DEV_CAP. */
	KUNIT_EXPECT_EQ(test, eqs->first, 28);
	KUNIT_EXPECT_EQ(test, eqs->end, 156);

	cx_test_set(test, dev, "query_dev_cap", "num_sys_eqs", 0);
	cx_test_set(test, dev, "query_dev_cap", "reserved_uars", 7);
	redecode(test, dev);
	KUNIT_EXPECT_EQ(test, eqs->first, 7 * 4);
	KUNIT_EXPECT_EQ(test, eqs->end, 128);
}

static void reserved_numbers_stay_reserved(struct kunit *test)
{
	struct cx_dev *dev = decoded(test, "cx3-ib");
	const struct cx_mlx4_caps *caps = &to_cx_mlx4(dev)->caps;

	KUNIT_EXPECT_EQ(test, caps->special_qps, 64);
	KUNIT_EXPECT_EQ(test, caps->range[CX_MLX4_QP].first, 72);
	KUNIT_EXPECT_EQ(test, cx_mlx4_uar_id(caps, caps->range[CX_MLX4_UAR].first), 128);
	KUNIT_EXPECT_EQ(test, cx_mlx4_uar_id(caps, caps->range[CX_MLX4_UAR].end), 1024);

	cx_test_set(test, dev, "query_dev_cap", "log_reserved_qps", 1);
	cx_test_set(test, dev, "query_dev_cap", "log_reserved_mpts", 0);
	cx_test_set(test, dev, "query_dev_cap", "reserved_xrcds", 0);
	redecode(test, dev);
	KUNIT_EXPECT_EQ(test, caps->special_qps, 8);
	KUNIT_EXPECT_GT(test, caps->range[CX_MLX4_MPT].first << 8, 0x100);
	KUNIT_EXPECT_NE(test, caps->plain_srq_domain, 0);
	KUNIT_EXPECT_GT(test, caps->range[CX_MLX4_XRCD].first, caps->plain_srq_domain);
}

static void impossible_cards_are_refused(struct kunit *test)
{
	static const struct {
		const char *page, *field;
		u64 value;
	} faults[] = {
		{ "query_fw", "cmd_interface_rev", 2 },
		{ "query_fw", "fw_pages", 0 },
		{ "query_dev_cap", "num_ports", 0 },
		{ "query_dev_cap", "num_ports", 3 },
		{ "query_dev_cap", "log_max_qp_sz", 40 },
		{ "query_dev_cap", "max_sq_desc_sz", 0 },
		{ "query_dev_cap", "qpc_entry_sz", 192 },
		{ "query_dev_cap", "mtt_entry_sz", 64 },
		{ "query_dev_cap", "log_max_qp", 6 },	/* all reserved */
		{ "query_dev_cap", "log_max_cq", 7 },
		{ "query_func", "max_eq", 28 },
		{ "query_port1", "ib_mtu", 0 },
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(faults); i++) {
		struct cx_dev *dev = decoded(test, "cx3-ib");

		cx_test_set(test, dev, faults[i].page, faults[i].field, faults[i].value);
		cx_test_expect_refusal(test, dev, faults[i].field);
	}
}

static void set_flag(struct kunit *test, struct cx_dev *dev, u64 flag, bool on)
{
	u64 flags = cx_mlx4_priv_of(dev)->fw.flags;

	cx_test_set(test, dev, "query_dev_cap", "flags", on ? flags | flag : flags & ~flag);
	redecode(test, dev);
}

/* Port 1 suggests InfiniBand, and port 2 Ethernet. */
static void every_pair_of_port_types(struct kunit *test)
{
	struct cx_dev *dev = decoded(test, "cx3-vpi");
	u8 one, two;

	for (one = CX_PORT_NONE; one <= CX_PORT_AUTO; one++) {
		for (two = CX_PORT_NONE; two <= CX_PORT_AUTO; two++) {
			cx_test_set(test, dev, "query_port1", "supported_types", one);
			cx_test_set(test, dev, "query_port2", "supported_types", two);
			if (!one && !two) {
				cx_test_expect_refusal(test, dev, "ports");
				continue;
			}
			redecode(test, dev);
			KUNIT_EXPECT_EQ(test, cx_port(dev, 1)->type,
					one == CX_PORT_AUTO ? CX_PORT_IB : one);
			KUNIT_EXPECT_EQ(test, cx_port(dev, 2)->type,
					two == CX_PORT_AUTO ? CX_PORT_ETH : two);
			KUNIT_EXPECT_EQ(test, dev->active_ports, !!one << 1 | !!two << 2);
		}
	}
}

static void a_sensed_link_overrules_the_suggestion(struct kunit *test)
{
	static const u8 answers[][2] = {
		{ CX_PORT_ETH, CX_PORT_ETH }, { CX_PORT_IB, CX_PORT_IB },
		{ CX_PORT_NONE, CX_PORT_IB }, { 3, CX_PORT_IB }, { 255, CX_PORT_IB },
	};
	struct cx_dev *dev = decoded(test, "cx3-vpi");
	unsigned int i;

	KUNIT_EXPECT_EQ(test, cx_port(dev, 1)->possible_types, CX_PORT_AUTO);
	for (i = 0; i < ARRAY_SIZE(answers); i++) {
		KUNIT_ASSERT_EQ(test, cx_page_store(dev, "sense_port1", answers[i], 1), 0);
		redecode(test, dev);
		KUNIT_EXPECT_EQ(test, cx_port(dev, 1)->type, answers[i][1]);
	}

	set_flag(test, dev, MLX4_DEV_CAP_FLAG_SENSE_SUPPORT, false);
	KUNIT_EXPECT_EQ(test, cx_port(dev, 1)->possible_types, CX_PORT_IB);
}

static void ports_that_cannot_differ_do_not(struct kunit *test)
{
	struct cx_dev *dev = decoded(test, "cx3-vpi");

	set_flag(test, dev, MLX4_DEV_CAP_FLAG_DPDP, false);
	KUNIT_EXPECT_EQ(test, cx_port(dev, 1)->type, CX_PORT_IB);
	KUNIT_EXPECT_EQ(test, cx_port(dev, 2)->type, CX_PORT_IB);

	cx_test_set(test, dev, "query_port2", "supported_types", CX_PORT_ETH);
	redecode(test, dev);
	KUNIT_EXPECT_EQ(test, cx_port(dev, 1)->type, CX_PORT_ETH);
}

static void port_plans_that_the_card_cannot_do(struct kunit *test)
{
	struct cx_dev *dev = decoded(test, "cx3-vpi");
	u8 mixed[] = { CX_PORT_ETH, CX_PORT_IB };
	u8 alike[] = { CX_PORT_ETH, CX_PORT_ETH };
	u8 sensed[] = { CX_PORT_IB, CX_PORT_AUTO };

	KUNIT_EXPECT_EQ(test, dev->id->family->plan_ports(dev, mixed), 0);

	set_flag(test, dev, MLX4_DEV_CAP_FLAG_DPDP, false);
	KUNIT_EXPECT_EQ(test, dev->id->family->plan_ports(dev, alike), 0);
	KUNIT_EXPECT_EQ(test, dev->id->family->plan_ports(dev, mixed), -EINVAL);
	KUNIT_EXPECT_NOT_NULL(test, strstr(cx_core(dev)->refusal, "one type"));
	KUNIT_EXPECT_EQ(test, dev->id->family->plan_ports(dev, sensed), -EINVAL);
	KUNIT_EXPECT_NOT_NULL(test, strstr(cx_core(dev)->refusal, "cannot sense the link type of port 2"));
}

static void port_values_come_from_their_bytes(struct kunit *test)
{
	static const u8 port[0x28] = {
		0x03, 0x04, 0x26, 0xac, [0x06] = 0x03, 0x85, [0x0b] = 0x08,
		[0x12] = 0x00, 0x02, 0xc9, 0x11, 0x22, 0x33,
		[0x18] = 0x02, 0x00, 0x90, 0x65, 0x03, 0x52,
		[0x20] = 1, 2, 3, 4, 5, 6, 7, 8,
	};
	static const u8 config[0x20] = { [0x14] = 0, 2, 0xc9, 3, [0x1c] = 4, 5, 6, 7 };
	struct cx_dev *dev = decoded(test, "cx3-ib");
	const struct cx_port *got;

	KUNIT_ASSERT_EQ(test, cx_page_store(dev, "query_port2", port, sizeof(port)), 0);
	KUNIT_ASSERT_EQ(test, cx_page_store(dev, "port_config2", config, sizeof(config)), 0);
	redecode(test, dev);

	got = cx_port(dev, 2);
	KUNIT_EXPECT_EQ(test, got->ib_mtu, IB_MTU_2048);
	KUNIT_EXPECT_EQ(test, got->eth_mtu, 9900);
	KUNIT_EXPECT_EQ(test, got->widths, 3);
	KUNIT_EXPECT_EQ(test, got->phys_gids, 256);
	KUNIT_EXPECT_EQ(test, got->gids, 128);
	KUNIT_EXPECT_EQ(test, got->pkeys, 32);
	KUNIT_EXPECT_EQ(test, got->vls, 4);
	KUNIT_EXPECT_EQ(test, got->mac, 0x0002c9112233);
	KUNIT_EXPECT_EQ(test, got->transceiver_type, 2);
	KUNIT_EXPECT_EQ(test, got->vendor_oui, 0x009065);
	KUNIT_EXPECT_EQ(test, got->wavelength, 850);
	KUNIT_EXPECT_EQ(test, got->transceiver_code, 0x0102030405060708);
	KUNIT_EXPECT_EQ(test, got->phys_id, 0x0002c90304050607);
}

static void expect_sound_layout(struct kunit *test, const struct cx_mlx4_layout *layout)
{
	const struct cx_mlx4_place *a, *b, *end = layout->table + CX_MLX4_TABLES;
	const struct cx_mlx4_place *cmpt = &layout->table[CX_MLX4_T_QP_CMPT];
	unsigned int quarter;

	for (a = layout->table; a < end; a++) {
		KUNIT_EXPECT_GE(test, a->size, a->entries * a->entry_size);
		KUNIT_EXPECT_TRUE(test, a->resident && a->resident <= a->entries);
		KUNIT_EXPECT_EQ(test, a->base % a->size, 0);
		KUNIT_EXPECT_LE(test, a->base + a->size, layout->size);
		for (b = a + 1; b < end; b++)
			KUNIT_EXPECT_TRUE(test, a->base + a->size <= b->base ||
					  b->base + b->size <= a->base);
	}
	/* Firmware is told only where the first quarter is. */
	for (quarter = 0; quarter < 4; quarter++)
		KUNIT_EXPECT_EQ(test, cmpt[quarter].base,
				cmpt->base + ((u64)quarter * cmpt->entry_size << 24));
}

static void twice_the_memory_fits(struct kunit *test)
{
	struct cx_dev *dev = decoded(test, "cx3pro-eth");
	const struct cx_mlx4_layout *layout = &cx_mlx4_priv_of(dev)->layout;
	const struct cx_mlx4_place *mtt = &layout->table[CX_MLX4_T_MTT];
	u64 bytes;

	/* A host never has all of a power of two: firmware and the kernel take some. */
	for (bytes = SZ_256M; bytes <= 64 * SZ_1T; bytes *= 2) {
		u64 sizes[] = { bytes - SZ_16M, bytes / 2, bytes / 4 * 3 };
		unsigned int i;

		for (i = 0; i < ARRAY_SIZE(sizes); i++) {
			u64 pages = sizes[i] / SZ_4K;

			KUNIT_ASSERT_EQ(test, cx_mlx4_plan(dev, pages), 0);
			KUNIT_EXPECT_GE(test, mtt->entries - mtt->resident, 2 * pages);
			KUNIT_EXPECT_EQ(test, mtt->resident, 64);
			expect_sound_layout(test, layout);
		}
	}
}

static void the_cards_limits_bound_the_layout(struct kunit *test)
{
	struct cx_dev *dev = decoded(test, "cx2-ib");
	const struct cx_mlx4_layout *layout = &cx_mlx4_priv_of(dev)->layout;
	u64 pages = 64 * SZ_1T / SZ_4K;

	cx_test_set(test, dev, "query_dev_cap", "log_max_mtt", 24);
	cx_test_set(test, dev, "query_dev_cap", "log_max_qp", 7);
	redecode(test, dev);
	KUNIT_ASSERT_EQ(test, cx_mlx4_plan(dev, pages), 0);
	KUNIT_EXPECT_EQ(test, layout->table[CX_MLX4_T_MTT].entries, 1 << 24);
	expect_sound_layout(test, layout);

	cx_test_set(test, dev, "query_dev_cap", "log_max_mtt", 0);
	redecode(test, dev);
	KUNIT_ASSERT_EQ(test, cx_mlx4_plan(dev, pages), 0);
	KUNIT_EXPECT_EQ(test, layout->table[CX_MLX4_T_MTT].entries, 1ULL << 31);

	cx_test_set(test, dev, "query_dev_cap", "max_icm_size", SZ_4G);
	redecode(test, dev);
	KUNIT_EXPECT_EQ(test, cx_mlx4_plan(dev, pages), -EINVAL);
	KUNIT_EXPECT_NOT_NULL(test, strstr(cx_core(dev)->refusal, "max_icm_size"));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(cx3_limits_are_a_real_cards),
	KUNIT_CASE(ucontext_reply),
	KUNIT_CASE(event_queues_avoid_firmwares),
	KUNIT_CASE(reserved_numbers_stay_reserved),
	KUNIT_CASE(impossible_cards_are_refused),
	KUNIT_CASE(every_pair_of_port_types),
	KUNIT_CASE(a_sensed_link_overrules_the_suggestion),
	KUNIT_CASE(ports_that_cannot_differ_do_not),
	KUNIT_CASE(port_plans_that_the_card_cannot_do),
	KUNIT_CASE(port_values_come_from_their_bytes),
	KUNIT_CASE(twice_the_memory_fits),
	KUNIT_CASE(the_cards_limits_bound_the_layout),
	{}
};

static struct kunit_suite suite = {
	.name = "connectx_mlx4",
	.test_cases = cases,
};
kunit_test_suite(suite);
