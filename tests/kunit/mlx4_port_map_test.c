// SPDX-License-Identifier: GPL-2.0
/* Which ports and GIDs mlx4's virtual functions get, and which counts a card refuses. */
#include "core/mlx4/priv.h"
#include "cx_test.h"

/* As the parameter num_vfs has them. */
static struct cx_vf_counts counts_of(u16 first, u16 second, u16 both)
{
	return (struct cx_vf_counts){ .all = first + second + both, .only_on = { first, second } };
}

static void share(struct kunit *test, struct cx_dev *dev, struct cx_vf_counts counts)
{
	cx_core(dev)->vfs.counts = counts;
	KUNIT_ASSERT_EQ_MSG(test, cx_decode_caps(dev), 0, "%s", cx_core(dev)->refusal);
}

/* The profiles are of cards that have no virtual functions, and may lack what those need. */
static struct cx_dev *card(struct kunit *test, const char *name)
{
	struct cx_dev *dev = cx_test_decoded(test, cx_test_card(test, name));

	cx_test_set(test, dev, "query_dev_cap", "80_vfs", 1);
	cx_test_set(test, dev, "query_dev_cap", "num_sys_eqs", 1024);
	share(test, dev, counts_of(0, 0, 0));
	return dev;
}

static struct cx_dev *two_ethernet_ports(struct kunit *test)
{
	struct cx_dev *dev = card(test, "cx3-vpi");

	cx_port(dev, 1)->type = CX_PORT_ETH;
	return dev;
}

static void expect_refusal(struct kunit *test, struct cx_dev *dev, struct cx_vf_counts counts,
			   const char *text)
{
	cx_core(dev)->refusal[0] = '\0';
	KUNIT_EXPECT_EQ(test, cx_mlx4_check_vfs(dev, &counts), -EINVAL);
	KUNIT_EXPECT_NOT_NULL_MSG(test, strstr(cx_core(dev)->refusal, text), "%s", cx_core(dev)->refusal);
}

static void expect_consent(struct kunit *test, struct cx_dev *dev, struct cx_vf_counts counts)
{
	KUNIT_EXPECT_EQ_MSG(test, cx_mlx4_check_vfs(dev, &counts), 0, "%s", cx_core(dev)->refusal);
}

static void functions_come_in_the_parameters_order(struct kunit *test)
{
	static const u8 want[][MLX4_MAX_PORTS] = { { 1 }, { 2 }, { 2 }, { 1, 2 }, { 1, 2 }, { 1, 2 } };
	struct cx_vf_counts counts = counts_of(1, 2, 3);
	struct cx_dev *dev = card(test, "cx3-vpi");

	share(test, dev, counts);
	KUNIT_EXPECT_EQ(test, cx_port(dev, 1)->vfs, 4);
	KUNIT_EXPECT_EQ(test, cx_port(dev, 2)->vfs, 5);
	for (u16 vf = 0; vf < counts.all; vf++) {
		struct cx_mlx4_port_map map = cx_mlx4_map_ports(dev, &counts, vf);

		KUNIT_EXPECT_EQ(test, map.ports, want[vf][1] ? 2 : 1);
		KUNIT_EXPECT_MEMEQ(test, map.physical, want[vf], sizeof(want[vf]));
	}
}

static void all_ports_of_a_card_with_one(struct kunit *test)
{
	struct cx_vf_counts counts = counts_of(0, 0, 2);
	struct cx_dev *dev = card(test, "cx3pro-eth");
	struct cx_mlx4_port_map map;

	expect_consent(test, dev, counts);
	share(test, dev, counts);
	map = cx_mlx4_map_ports(dev, &counts, 1);
	KUNIT_EXPECT_EQ(test, map.ports, 1);
	KUNIT_EXPECT_EQ(test, map.physical[0], 1);
	KUNIT_EXPECT_EQ(test, map.gids[0].first, 72);
	KUNIT_EXPECT_EQ(test, map.gids[0].end, 128);
}

static void expect_gids_divided(struct kunit *test, struct cx_dev *dev, struct cx_vf_counts counts)
{
	u32 next[MLX4_MAX_PORTS] = { CX_MLX4_PF_GIDS, CX_MLX4_PF_GIDS };

	share(test, dev, counts);
	for (u16 vf = 0; vf < counts.all; vf++) {
		struct cx_mlx4_port_map map = cx_mlx4_map_ports(dev, &counts, vf);

		for (int i = 0; i < map.ports; i++) {
			const struct cx_port *port = cx_port(dev, map.physical[i]);
			u32 least = (MLX4_MAX_PORT_GIDS - CX_MLX4_PF_GIDS) / port->vfs;
			u32 size = map.gids[i].end - map.gids[i].first;

			KUNIT_ASSERT_EQ(test, map.gids[i].first, next[port->number - 1]);
			KUNIT_ASSERT_TRUE(test, size && (size == least || size == least + 1));
			next[port->number - 1] = map.gids[i].end;
		}
	}
	for (u32 port = 1; port <= MLX4_MAX_PORTS; port++)
		if (cx_port(dev, port)->vfs)
			KUNIT_ASSERT_EQ(test, next[port - 1], MLX4_MAX_PORT_GIDS);
}

static void each_gid_goes_to_one_function(struct kunit *test)
{
	static const u16 some[] = { 0, 1, 3, 29, 32 };
	struct cx_dev *dev = card(test, "cx3-vpi");
	const size_t n = ARRAY_SIZE(some);

	for (size_t i = 1; i < n * n * n; i++)
		expect_gids_divided(test, dev, counts_of(some[i % n], some[i / n % n], some[i / n / n]));
}

static void the_physical_function_keeps_its_part(struct kunit *test)
{
	struct cx_dev *dev = card(test, "cx3-vpi");
	u32 qps = dev->caps.max_qps, infiniband_gids = cx_port(dev, 1)->gids;

	share(test, dev, counts_of(0, 2, 0));
	KUNIT_EXPECT_EQ(test, dev->caps.max_qps, DIV_ROUND_UP(qps, 2));
	KUNIT_EXPECT_EQ(test, cx_port(dev, 1)->gids, infiniband_gids);
	KUNIT_EXPECT_EQ(test, cx_port(dev, 2)->gids, CX_MLX4_PF_GIDS);

	share(test, dev, counts_of(0, 0, 0));
	KUNIT_EXPECT_EQ(test, dev->caps.max_qps, qps);
	KUNIT_EXPECT_EQ(test, cx_port(dev, 2)->vfs, 0);
	KUNIT_EXPECT_EQ(test, cx_port(dev, 2)->gids, MLX4_MAX_PORT_GIDS);
}

static void their_page_lists_come_on_top_of_its_own(struct kunit *test)
{
	struct cx_dev *dev = card(test, "cx3pro-eth");
	const struct cx_mlx4_layout *layout = &cx_mlx4_priv_of(dev)->layout;
	const struct cx_mlx4_place *mtt = &layout->table[CX_MLX4_T_MTT];
	u64 alone;

	KUNIT_ASSERT_EQ(test, cx_mlx4_plan(dev, SZ_64G / SZ_4K), 0);
	KUNIT_EXPECT_EQ(test, layout->vf_mtts, 0);
	alone = mtt->entries;

	share(test, dev, counts_of(0, 0, 3));
	KUNIT_ASSERT_EQ(test, cx_mlx4_plan(dev, SZ_64G / SZ_4K), 0);
	KUNIT_EXPECT_EQ(test, layout->vf_mtts, alone);
	KUNIT_EXPECT_EQ(test, mtt->entries, 2 * alone);

	KUNIT_ASSERT_EQ(test, cx_mlx4_plan(dev, 64 * SZ_1T / SZ_4K), 0);
	KUNIT_EXPECT_EQ(test, layout->vf_mtts, 1ULL << 30);
	KUNIT_EXPECT_EQ(test, mtt->entries, 1ULL << 31);
}

static void only_ethernet_ports_have_them(struct kunit *test)
{
	struct cx_dev *dev = card(test, "cx3-vpi");

	expect_consent(test, dev, counts_of(0, 2, 0));
	expect_refusal(test, dev, counts_of(1, 2, 0), "port 1 is InfiniBand");
	expect_refusal(test, dev, counts_of(0, 0, 1), "port 1 is InfiniBand");
	expect_refusal(test, card(test, "cx3-ib"), counts_of(0, 1, 0), "port 2 is InfiniBand");
	expect_refusal(test, card(test, "cx3pro-eth"), counts_of(1, 1, 0), "no port 2");
}

static void counts_are_bounded_by_port_and_card(struct kunit *test)
{
	struct cx_dev *dev = two_ethernet_ports(test);

	expect_consent(test, dev, counts_of(0, 0, 64));
	expect_consent(test, dev, counts_of(62, 62, 2));
	expect_refusal(test, dev, counts_of(1, 0, 64), "port 1 would have 65");
	expect_refusal(test, dev, counts_of(0, 63, 2), "port 2 would have 65");
	expect_refusal(test, dev, counts_of(64, 63, 0), "at most 126");
}

static void old_firmware_serves_fewer_or_none(struct kunit *test)
{
	struct cx_dev *dev = card(test, "cx3pro-eth");

	cx_test_set(test, dev, "query_dev_cap", "80_vfs", 0);
	share(test, dev, counts_of(0, 0, 0));
	expect_consent(test, dev, counts_of(0, 0, 63));
	expect_refusal(test, dev, counts_of(0, 0, 64), "at most 63");

	cx_test_set(test, dev, "query_dev_cap", "num_sys_eqs", 0);
	share(test, dev, counts_of(0, 0, 0));
	expect_refusal(test, dev, counts_of(0, 0, 1), "too old");
}

static struct kunit_case cases[] = {
	KUNIT_CASE(functions_come_in_the_parameters_order),
	KUNIT_CASE(all_ports_of_a_card_with_one),
	KUNIT_CASE(each_gid_goes_to_one_function),
	KUNIT_CASE(the_physical_function_keeps_its_part),
	KUNIT_CASE(their_page_lists_come_on_top_of_its_own),
	KUNIT_CASE(only_ethernet_ports_have_them),
	KUNIT_CASE(counts_are_bounded_by_port_and_card),
	KUNIT_CASE(old_firmware_serves_fewer_or_none),
	{}
};

static struct kunit_suite suite = {
	.name = "connectx_mlx4_port_map",
	.test_cases = cases,
};
kunit_test_suite(suite);
