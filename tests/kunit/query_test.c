// SPDX-License-Identifier: GPL-2.0
/* What query_device, query_port and alloc_ucontext answer. */
#include <rdma/ib_smi.h>
#include <rdma/mlx4-abi.h>
#include <rdma/mlx5-abi.h>

#include "cx_test.h"
#include "ib/port.h"
#include "ib/ucontext.h"

static bool is_mlx4(const struct cx_dev *dev)
{
	return cx_test_ib_family(dev) == &cx_ib_mlx4_family;
}

static struct ib_device_attr device_attr(const struct cx_dev *dev)
{
	struct ib_device_attr attr;

	cx_ib_device_attr(dev, cx_test_ib_family(dev), &attr);
	return attr;
}

/* The figures on which every public report of a family's cards agrees. */
static void limits_are_those_of_real_cards(struct kunit *test)
{
	const struct cx_test_model *model = cx_test_model(test, test->param_value);
	struct cx_dev *dev = cx_test_decoded(test, test->param_value);
	struct ib_device_attr attr = device_attr(dev);
	bool mlx4 = is_mlx4(dev);

	cx_test_expect_usable(test, dev, "the card's own pages");
	KUNIT_EXPECT_EQ(test, attr.vendor_part_id, model->device);
	KUNIT_EXPECT_EQ(test, attr.max_mr_size, U64_MAX);
	KUNIT_EXPECT_EQ(test, attr.max_cqe, 4194303);
	KUNIT_EXPECT_EQ(test, attr.max_srq_wr, mlx4 ? 16383 : 32767);
	KUNIT_EXPECT_EQ(test, attr.max_srq_sge, 31);
	KUNIT_EXPECT_EQ(test, attr.max_recv_sge, 32);
	KUNIT_EXPECT_EQ(test, attr.max_sge_rd, 30);
	KUNIT_EXPECT_EQ(test, attr.max_qp_rd_atom, 16);
	KUNIT_EXPECT_EQ(test, attr.max_qp_init_rd_atom, mlx4 ? 128 : 16);
	/* An mlx5 Ethernet port can use only the first of its 128. */
	KUNIT_EXPECT_EQ(test, attr.max_pkeys, mlx4 || model->ports[0] == 'i' ? 128 : 1);
	KUNIT_EXPECT_EQ(test, attr.local_ca_ack_delay, mlx4 ? 15 : 16);
	KUNIT_EXPECT_EQ(test, !!(attr.kernel_cap_flags & IBK_VIRTUAL_FUNCTION), dev->id->vf);
}

static void firmware_and_board_are_named(struct kunit *test)
{
	static const struct {
		const char *card, *board;
		u64 version;
	} reports[] = {
		{ "cx3-ib", "MT_1090120019", 2ULL << 32 | 42 << 16 | 5000 },
		{ "cx7-ib", "MT_0000000838", 28ULL << 32 | 39 << 16 | 2048 },
	};
	int i;

	for (i = 0; i < ARRAY_SIZE(reports); i++) {
		struct cx_dev *dev = cx_test_decoded(test, cx_test_card(test, reports[i].card));

		KUNIT_EXPECT_EQ(test, device_attr(dev).fw_ver, reports[i].version);
		KUNIT_EXPECT_STREQ(test, dev->caps.board_id, reports[i].board);
	}
}

static bool advertised(const struct ib_device_attr *attr, enum cx_feature feature)
{
	switch (feature) {
	case CX_F_XRC:
		return attr->device_cap_flags & IB_DEVICE_XRC;
	case CX_F_SRQ:
		return attr->max_srq || attr->max_srq_wr;
	case CX_F_ATOMIC:
		return attr->atomic_cap != IB_ATOMIC_NONE;
	case CX_F_PATH_MIGRATION:
		return attr->device_cap_flags & IB_DEVICE_AUTO_PATH_MIG;
	case CX_F_PKEY_VIOLATIONS:
		return attr->device_cap_flags & IB_DEVICE_BAD_PKEY_CNTR;
	case CX_F_QKEY_VIOLATIONS:
		return attr->device_cap_flags & IB_DEVICE_BAD_QKEY_CNTR;
	case CX_F_MULTICAST:
		return attr->max_mcast_grp || attr->max_mcast_qp_attach;
	case CX_F_BLOCK_LOOPBACK:
		return attr->kernel_cap_flags & IBK_BLOCK_MULTICAST_LOOPBACK;
	case CX_F_MEM_WINDOW:
		return attr->device_cap_flags & IB_DEVICE_MEM_WINDOW || attr->max_mw;
	case CX_F_FAST_REG:
		return attr->device_cap_flags & IB_DEVICE_MEM_MGT_EXTENSIONS ||
		       attr->max_fast_reg_page_list_len;
	case CX_F_CQ_MODERATION:
		return attr->cq_caps.max_cq_moderation_count;
	default:
		return false;
	}
}

/* mlx4 migrates paths on InfiniBand alone. No card has that only on port 2. */
static bool ports_allow(struct cx_dev *dev, enum cx_feature feature)
{
	return feature != CX_F_PATH_MIGRATION || cx_port(dev, 1)->type == CX_PORT_IB ||
	       !strstarts(cx_test_ib_family(dev)->name, "mlx4");
}

static void a_feature_takes_both_card_and_driver(struct kunit *test)
{
	static const enum cx_feature features[] = {
		CX_F_XRC, CX_F_SRQ, CX_F_ATOMIC, CX_F_PATH_MIGRATION, CX_F_PKEY_VIOLATIONS,
		CX_F_QKEY_VIOLATIONS, CX_F_MULTICAST, CX_F_BLOCK_LOOPBACK, CX_F_MEM_WINDOW,
		CX_F_FAST_REG, CX_F_CQ_MODERATION,
	};
	struct cx_dev *dev = cx_test_decoded(test, test->param_value);
	struct cx_ib_family *family = kunit_kmalloc(test, sizeof(*family), GFP_KERNEL);
	struct ib_device_attr attr;
	int i, who;

	KUNIT_ASSERT_NOT_NULL(test, family);
	*family = *cx_test_ib_family(dev);
	for (i = 0; i < ARRAY_SIZE(features); i++) {
		for (who = 0; who < 4; who++) {
			dev->caps.features = who & 1 ? U64_MAX : ~BIT_ULL(features[i]);
			family->features = who & 2 ? U64_MAX : ~BIT_ULL(features[i]);
			cx_ib_device_attr(dev, family, &attr);
			KUNIT_EXPECT_EQ_MSG(test, advertised(&attr, features[i]),
					    who == 3 && ports_allow(dev, features[i]),
					    "feature %d, case %d", features[i], who);
		}
	}
}

static void what_the_driver_lacks_is_not_advertised(struct kunit *test)
{
	struct cx_dev *dev = cx_test_decoded(test, test->param_value);
	struct ib_device_attr attr;

	dev->caps.features = U64_MAX;
	attr = device_attr(dev);
	if (cx_test_ib_family(dev) == &cx_ib_mlx4_family) {
		KUNIT_EXPECT_FALSE(test, attr.kernel_cap_flags &
					 (IBK_ON_DEMAND_PAGING | IBK_INTEGRITY_HANDOVER));
		KUNIT_EXPECT_EQ(test, attr.max_dm_size, 0);
	}
	KUNIT_EXPECT_EQ(test, attr.tm_caps.max_num_tags, 0);
	KUNIT_EXPECT_FALSE(test, attr.raw_packet_caps & IB_RAW_PACKET_CAP_SCATTER_FCS);
}

static void expect_mlx4_reply(struct kunit *test, const struct cx_dev *dev)
{
	struct mlx4_ib_alloc_ucontext_resp resp = {};

	cx_ib_mlx4_family.ucontext->reply(dev, &resp);
	/* The provider indexes a table with the low bits of a QP number. */
	KUNIT_EXPECT_TRUE(test, is_power_of_2(resp.qp_tab_size));
	KUNIT_EXPECT_GE(test, resp.qp_tab_size, dev->caps.max_qps);
	KUNIT_EXPECT_EQ(test, resp.bf_reg_size, 512);
	KUNIT_EXPECT_EQ(test, resp.bf_regs_per_page, 8);
	KUNIT_EXPECT_EQ(test, resp.cqe_size, dev->caps.cqe_size);
	if (resp.cqe_size != 32)
		KUNIT_EXPECT_TRUE(test, resp.dev_caps & MLX4_USER_DEV_CAP_LARGE_CQE);
}

static void expect_mlx5_reply(struct kunit *test, const struct cx_dev *dev)
{
	struct mlx5_ib_alloc_ucontext_resp resp = {};

	cx_ib_mlx5_family.ucontext->reply(dev, &resp);
	KUNIT_EXPECT_EQ(test, resp.qp_tab_size, dev->caps.max_qps);
	KUNIT_EXPECT_EQ(test, resp.bf_reg_size, 512);
	KUNIT_EXPECT_EQ(test, resp.max_sq_desc_sz, 1024);
	KUNIT_EXPECT_EQ(test, resp.max_rq_desc_sz, 512);
	KUNIT_EXPECT_EQ(test, resp.max_send_wqebb, 32768);
	KUNIT_EXPECT_EQ(test, resp.max_recv_wr, 32768);
	KUNIT_EXPECT_EQ(test, resp.max_srq_recv_wr, 32768);
	KUNIT_EXPECT_EQ(test, resp.num_ports,
			strlen(cx_test_model(test, test->param_value)->ports));
}

static void ucontext_reply_is_complete(struct kunit *test)
{
	struct cx_dev *dev = cx_test_decoded(test, test->param_value);

	if (is_mlx4(dev))
		expect_mlx4_reply(test, dev);
	else
		expect_mlx5_reply(test, dev);
}

static void port_tables_come_from_the_card(struct kunit *test)
{
	struct cx_dev *dev = cx_test_decoded(test, test->param_value);
	const struct cx_port *port;

	cx_for_each_active_port(dev, port) {
		struct ib_port_attr attr = { .state = IB_PORT_DOWN };
		bool ib = port->type == CX_PORT_IB;

		KUNIT_EXPECT_TRUE(test, cx_ib_finish_port_attr(dev, port, &attr));
		KUNIT_EXPECT_EQ(test, attr.max_msg_sz, 0x40000000);
		KUNIT_EXPECT_EQ(test, attr.pkey_tbl_len, ib ? 128 : 1);
		KUNIT_EXPECT_EQ(test, attr.gid_tbl_len, ib ? port->gids : 0);
		/* Down, with neither speed nor width: sysfs must still have a rate. */
		KUNIT_EXPECT_EQ(test, attr.active_width, IB_WIDTH_4X);
		KUNIT_EXPECT_EQ(test, attr.active_speed, IB_SPEED_SDR);
	}
}

/* Offsets are those of the InfiniBand specification's table of PortInfo. */
static void port_info_is_read_field_by_field(struct kunit *test)
{
	static const u8 info[IB_SMP_DATA_SIZE] __aligned(8) = {
		[16] = 0x12, 0x34, 0x56, 0x78, 0x02, 0x51, 0x08, 0x6a,
		[31] = 0x02, 0x74, 0x52, 0xc3, 0x27, 0x4b, 0x30,
		[41] = 0x65,
		[44] = 0xee, 0xee, 0x01, 0x02, 0x03, 0x04, 0x80, 0xf2,
		[60] = 0xff, 0xff, 0xff,
	};
	struct ib_port_attr attr = {};

	cx_ib_port_info_attr(info, &attr);
	KUNIT_EXPECT_EQ(test, attr.lid, 0x1234);
	KUNIT_EXPECT_EQ(test, attr.sm_lid, 0x5678);
	KUNIT_EXPECT_EQ(test, attr.port_cap_flags, 0x0251086a);
	KUNIT_EXPECT_EQ(test, attr.active_width, IB_WIDTH_4X);
	KUNIT_EXPECT_EQ(test, attr.state, IB_PORT_ACTIVE);
	KUNIT_EXPECT_EQ(test, attr.phys_state, IB_PORT_PHYS_STATE_LINK_UP);
	KUNIT_EXPECT_EQ(test, attr.lmc, 3);
	KUNIT_EXPECT_EQ(test, attr.active_mtu, IB_MTU_2048);
	KUNIT_EXPECT_EQ(test, attr.sm_sl, 11);
	KUNIT_EXPECT_EQ(test, attr.max_vl_num, 3);
	KUNIT_EXPECT_EQ(test, attr.init_type_reply, 6);
	KUNIT_EXPECT_EQ(test, attr.max_mtu, IB_MTU_4096);
	KUNIT_EXPECT_EQ(test, attr.bad_pkey_cntr, 0x102);
	KUNIT_EXPECT_EQ(test, attr.qkey_viol_cntr, 0x304);
	KUNIT_EXPECT_EQ(test, attr.subnet_timeout, 18);
	/* The capability mask says that the last bytes mean nothing. */
	KUNIT_EXPECT_EQ(test, attr.port_cap_flags2, 0);
	KUNIT_EXPECT_EQ(test, attr.active_speed, IB_SPEED_DDR);
}

static bool finish(struct kunit *test, enum cx_port_type type, struct ib_port_attr *attr)
{
	const struct cx_port port = { .type = type };

	return cx_ib_finish_port_attr(cx_test_blank(test, 0x1017, 0), &port, attr);
}

static void every_infiniband_speed_and_width(struct kunit *test)
{
	static const struct {
		u8 state, width, base, ext, ext2;
		u16 speed;
		int lanes;
		bool unnamed;
	} links[] = {
		{ IB_PORT_ACTIVE, 1, 1, 0, 0, IB_SPEED_SDR, 1 },
		{ IB_PORT_ACTIVE, 2, 2, 0, 0, IB_SPEED_DDR, 4 },
		{ IB_PORT_INIT, 4, 4, 0, 0, IB_SPEED_QDR, 8 },
		{ IB_PORT_ARMED, 8, 4, 1, 0, IB_SPEED_FDR, 12 },
		{ IB_PORT_ACTIVE, 2, 4, 2, 0, IB_SPEED_EDR, 4 },
		{ IB_PORT_ACTIVE, 16, 4, 4, 0, IB_SPEED_HDR, 2 },
		{ IB_PORT_ACTIVE, 2, 4, 8, 0, IB_SPEED_NDR, 4 },
		{ IB_PORT_ACTIVE, 2, 4, 8, 2, 256, 4 },
		{ IB_PORT_DOWN, 0, 0, 0, 0, IB_SPEED_SDR, 4 },
		{ IB_PORT_DOWN, 1, 4, 2, 0, IB_SPEED_SDR, 1 },
		/* A mode with no name still has a rate, or ibstat would fail. */
		{ IB_PORT_ACTIVE, 2, 8, 0, 0, IB_SPEED_SDR, 4, .unnamed = true },
		{ IB_PORT_ACTIVE, 1, 3, 0, 0, IB_SPEED_SDR, 1, .unnamed = true },
		{ IB_PORT_ACTIVE, 2, 4, 3, 0, IB_SPEED_SDR, 4, .unnamed = true },
		{ IB_PORT_ACTIVE, 2, 4, 8, 4, IB_SPEED_SDR, 4, .unnamed = true },
		{ IB_PORT_ACTIVE, 3, 4, 0, 0, IB_SPEED_QDR, 4, .unnamed = true },
	};
	int i;

	for (i = 0; i < ARRAY_SIZE(links); i++) {
		u8 info[IB_SMP_DATA_SIZE] __aligned(8) = {
			[22] = 0xc0, [31] = links[i].width, [32] = links[i].state,
			[35] = links[i].base << 4, [56] = links[i].ext2 << 4,
			[60] = 0x1c, [61] = 0x30, [62] = links[i].ext << 4,
		};
		struct ib_port_attr attr = {};

		cx_ib_port_info_attr(info, &attr);
		KUNIT_EXPECT_EQ_MSG(test, finish(test, CX_PORT_IB, &attr), !links[i].unnamed,
				    "link %d", i);
		KUNIT_EXPECT_EQ_MSG(test, attr.active_speed, links[i].speed, "link %d", i);
		KUNIT_EXPECT_EQ_MSG(test, ib_width_enum_to_int(attr.active_width),
				    links[i].lanes, "link %d", i);
	}
}

static void every_ethernet_mode(struct kunit *test)
{
	static const struct {
		u32 mbps, lanes;
		u16 speed;
	} modes[] = {
		{ 100, 1, IB_SPEED_SDR }, { 1000, 1, IB_SPEED_SDR }, { 5000, 1, IB_SPEED_DDR },
		{ 10000, 1, IB_SPEED_QDR }, { 25000, 1, IB_SPEED_EDR }, { 40000, 4, IB_SPEED_QDR },
		{ 50000, 2, IB_SPEED_EDR }, { 50000, 1, IB_SPEED_HDR }, { 56000, 4, IB_SPEED_FDR },
		{ 100000, 4, IB_SPEED_EDR }, { 100000, 1, IB_SPEED_NDR },
		{ 200000, 4, IB_SPEED_HDR }, { 400000, 8, IB_SPEED_HDR },
		{ 800000, 8, IB_SPEED_NDR }, { 800000, 4, 256 },
		{ 0, 4, 0 }, { 33000, 1, 0 }, { 30000, 3, 0 }, { 10000, 0, 0 }, { 10000, 99, 0 },
	};
	int i;

	for (i = 0; i < ARRAY_SIZE(modes); i++) {
		struct cx_link link = { true, modes[i].mbps, modes[i].lanes, 1500 };
		struct ib_port_attr attr = {};

		cx_ib_link_attr(&link, &attr);
		KUNIT_EXPECT_EQ_MSG(test, finish(test, CX_PORT_ETH, &attr), !!modes[i].speed,
				    "mode %d", i);
		/* A mode with no name shows the stock driver's default. */
		KUNIT_EXPECT_EQ_MSG(test, attr.active_speed, modes[i].speed ?: IB_SPEED_QDR,
				    "mode %d", i);
		KUNIT_EXPECT_EQ_MSG(test, ib_width_enum_to_int(attr.active_width),
				    modes[i].speed ? modes[i].lanes : 4, "mode %d", i);
		KUNIT_EXPECT_EQ(test, attr.state, IB_PORT_ACTIVE);
		KUNIT_EXPECT_EQ(test, attr.active_mtu, IB_MTU_1024);
	}
}

static void ethernet_mtu_leaves_room_for_headers(struct kunit *test)
{
	static const u32 mtus[][2] = {
		{ 0, IB_MTU_256 }, { 4096, IB_MTU_2048 }, { 4200, IB_MTU_4096 },
		{ U32_MAX, IB_MTU_4096 },
	};
	struct ib_port_attr attr = {};
	int i;

	for (i = 0; i < ARRAY_SIZE(mtus); i++) {
		cx_ib_link_attr(&(struct cx_link){ .mtu = mtus[i][0] }, &attr);
		KUNIT_EXPECT_EQ(test, attr.active_mtu, mtus[i][1]);
		KUNIT_EXPECT_EQ(test, attr.state, IB_PORT_DOWN);
	}
}

static struct kunit_case query_cases[] = {
	KUNIT_CASE_PARAM(limits_are_those_of_real_cards, cx_test_card_gen_params),
	KUNIT_CASE(firmware_and_board_are_named),
	KUNIT_CASE_PARAM(a_feature_takes_both_card_and_driver, cx_test_card_gen_params),
	KUNIT_CASE_PARAM(what_the_driver_lacks_is_not_advertised, cx_test_card_gen_params),
	KUNIT_CASE_PARAM(ucontext_reply_is_complete, cx_test_card_gen_params),
	KUNIT_CASE_PARAM(port_tables_come_from_the_card, cx_test_card_gen_params),
	KUNIT_CASE(port_info_is_read_field_by_field),
	KUNIT_CASE(every_infiniband_speed_and_width),
	KUNIT_CASE(every_ethernet_mode),
	KUNIT_CASE(ethernet_mtu_leaves_room_for_headers),
	{}
};

static struct kunit_suite query_suite = {
	.name = "connectx_query",
	.test_cases = query_cases,
};
kunit_test_suite(query_suite);
