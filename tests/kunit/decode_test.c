// SPDX-License-Identifier: GPL-2.0
/* The identity table, and the meaning of a row, on pages made for the purpose. */
#include "cx_test.h"

static void identities_name_each_chip(struct kunit *test)
{
	static const struct {
		u16 device;
		u32 hw_id;
		const char *name, *family;
	} chips[] = {
		{ 0x6340, 0xa00190, "ConnectX", "mlx4" },
		{ 0x673c, 0xa00190, "ConnectX", "mlx4" },
		{ 0x673c, 0xb00190, "ConnectX-2", "mlx4" },
		{ 0x676e, 0xb00190, "ConnectX-2", "mlx4" },
		{ 0x1003, 0x0001f5, "ConnectX-3", "mlx4" },
		{ 0x1003, 0x0101f5, "ConnectX-3 A1", "mlx4" },
		{ 0x1007, 0x0001f7, "ConnectX-3 Pro", "mlx4" },
		{ 0x1011, 0x0001ff, "Connect-IB", "mlx5" },
		{ 0x1013, 0x000209, "ConnectX-4", "mlx5" },
		{ 0x1015, 0x00020b, "ConnectX-4 Lx", "mlx5" },
		{ 0x1017, 0x00020d, "ConnectX-5", "mlx5" },
		{ 0x101b, 0x00020f, "ConnectX-6", "mlx5" },
		{ 0x101d, 0x000212, "ConnectX-6 Dx", "mlx5" },
		{ 0x1021, 0x000218, "ConnectX-7", "mlx5" },
		{ 0x1023, 0x00021e, "ConnectX-8", "mlx5" },
		{ 0xa2d6, 0x000214, "BlueField-2", "mlx5" },
		{ 0xa2d6, 0x010214, "BlueField-2 A1", "mlx5" },
		{ 0xa2dc, 0x00021c, "BlueField-3", "mlx5" },
		{ 0xa2df, 0x000220, "BlueField-4", "mlx5" },
	};
	int i;

	for (i = 0; i < ARRAY_SIZE(chips); i++) {
		const struct cx_identity *id = cx_identify(chips[i].device, chips[i].hw_id >> 16);

		KUNIT_ASSERT_NOT_NULL_MSG(test, id, "%s", chips[i].name);
		KUNIT_EXPECT_STREQ(test, id->name, chips[i].name);
		KUNIT_EXPECT_STREQ(test, id->family->name, chips[i].family);
		KUNIT_EXPECT_EQ(test, id->hw_id, chips[i].hw_id);
		KUNIT_EXPECT_FALSE(test, id->vf);
	}
}

static void identities_know_virtual_functions(struct kunit *test)
{
	static const u16 mlx5[] = {
		0x1012, 0x1014, 0x1016, 0x1018, 0x101a, 0x101c, 0x101e, 0xa2d3
	};
	static const u16 mlx4[] = { 0x1002, 0x1004 };
	const struct cx_identity *id;
	int i;

	for (i = 0; i < ARRAY_SIZE(mlx5); i++) {
		id = cx_test_blank(test, mlx5[i], 0)->id;
		KUNIT_EXPECT_TRUE(test, id->vf && !strcmp(id->family->name, "mlx5"));
	}
	for (i = 0; i < ARRAY_SIZE(mlx4); i++) {
		id = cx_test_blank(test, mlx4[i], 0)->id;
		KUNIT_EXPECT_TRUE(test, id->vf && !strcmp(id->family->name, "mlx4") && !id->family->bar_size[0]);
	}
}

static void identities_leave_other_devices(struct kunit *test)
{
	KUNIT_EXPECT_NULL(test, cx_identify(0x5a44, 0));	/* InfiniHost */
	KUNIT_EXPECT_NULL(test, cx_identify(0xcb84, 0));	/* a Spectrum switch */
	KUNIT_EXPECT_NULL(test, cx_identify(0xffff, 0xff));
	KUNIT_EXPECT_STREQ(test, cx_test_blank(test, 0x1003, 0x7f)->id->name, "ConnectX-3");
}

static void hardware_id_refines_only_when_sane(struct kunit *test)
{
	static const u32 junk[] = { 0, 0xffffffff, 0xbad0cafe, 0xbadacce5 };
	struct cx_dev *dev = cx_test_blank(test, 0x673c, 0xa0);
	int i;

	for (i = 0; i < ARRAY_SIZE(junk); i++) {
		cx_set_hw_id(dev, junk[i]);
		KUNIT_EXPECT_EQ(test, cx_core(dev)->hw_id, 0);
		KUNIT_EXPECT_STREQ(test, dev->id->name, "ConnectX");
	}
	cx_set_hw_id(dev, 0x01b00190);
	KUNIT_EXPECT_EQ(test, cx_core(dev)->hw_id, 0xb00190);
	KUNIT_EXPECT_STREQ(test, dev->id->name, "ConnectX-2");
}

struct sample {
	u8 small;
	u16 medium;
	u32 large;
	u64 huge;
};

static const u8 bytes[] = { 0x12, 0x34, 0x56, 0x78, 0x9a, 0xbc, 0xde, 0xf0, 0x28 };

static int decode_one(struct kunit *test, const struct cx_field *rows, struct sample *out,
		      const char **refusal)
{
	struct cx_dev *dev = cx_test_blank(test, 0x1017, 0);

	KUNIT_ASSERT_EQ(test, cx_page_store(dev, "page", bytes, sizeof(bytes)), 0);
	*refusal = cx_core(dev)->refusal;
	return cx_decode(dev, "page", rows, out);
}

static void rows_read_and_transform(struct kunit *test)
{
	static const struct cx_field rows[] = {
		{ CX_AT("nibble", 1, 7, 4), CX_PLUS(struct sample, small, 2) },
		{ CX_BITS("across", 4, 12), CX_VALUE(struct sample, medium) },
		{ CX_AT("exponent", 1, 3, 0), CX_SCALED(struct sample, large, 128) },
		{ CX_BITS("unaligned", 4, 64), CX_VALUE(struct sample, huge) },
		{ CX_AT("set", 0, 4, 4), CX_FLAG(struct sample, huge, 63) },
		{ CX_AT("clear", 0, 7, 5), CX_FLAG(struct sample, huge, 1) },
		{}
	};
	struct sample out = {};
	const char *refusal;

	KUNIT_ASSERT_EQ(test, decode_one(test, rows, &out, &refusal), 0);
	KUNIT_EXPECT_EQ(test, out.small, 5);
	KUNIT_EXPECT_EQ(test, out.medium, 0x234);
	KUNIT_EXPECT_EQ(test, out.large, 2048);
	KUNIT_EXPECT_EQ(test, out.huge, 0xa3456789abcdef00ULL);
}

static void rows_clamp_only_from_above(struct kunit *test)
{
	static const struct cx_field rows[] = {
		{ CX_AT("high", 8, 7, 0), CX_POW2(struct sample, large), CX_CLAMP(1, 18) },
		{ CX_AT("low", 0, 7, 4), CX_POW2(struct sample, medium), CX_CLAMP(2, 8) },
		{}
	};
	struct sample out = {};
	const char *refusal;

	KUNIT_EXPECT_EQ(test, decode_one(test, rows, &out, &refusal), -EINVAL);
	KUNIT_EXPECT_EQ(test, out.large, 1 << 18);
	KUNIT_EXPECT_STREQ(test, refusal, "page: low is 1, and 2 to 8 is allowed");
}

static void refusals_name_field_value_and_range(struct kunit *test)
{
	static const struct {
		struct cx_field rows[2];
		const char *refusal;
	} cases[] = {
		{ { { CX_AT("log_size", 8, 7, 0), CX_POW2(struct sample, huge), CX_RANGE(1, 24) } },
		  "page: log_size is 40, and 1 to 24 is allowed" },
		/* With no range, the member's width is the limit. */
		{ { { CX_AT("log_size", 8, 7, 0), CX_POW2(struct sample, large) } },
		  "page: log_size is 40, and 0 to 31 is allowed" },
		{ { { CX_AT("code", 0, 7, 0), CX_SCALED(struct sample, medium, 128) } },
		  "page: code is 18, and 0 to 8 is allowed" },
		{ { { CX_AT("count", 7, 7, 0), CX_PLUS(struct sample, small, 16) } },
		  "page: count is 240, and 0 to 239 is allowed" },
		{ { { CX_BITS("tail", 65, 8), CX_VALUE(struct sample, small) } },
		  "page: tail lies beyond the page's 9 bytes" },
	};
	const char *refusal;
	int i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		struct sample out = {};

		KUNIT_EXPECT_EQ(test, decode_one(test, cases[i].rows, &out, &refusal), -EINVAL);
		KUNIT_EXPECT_STREQ(test, refusal, cases[i].refusal);
		KUNIT_EXPECT_NULL(test, memchr_inv(&out, 0, sizeof(out)));
	}
}

static void a_page_replaces_its_namesake(struct kunit *test)
{
	struct cx_dev *dev = cx_test_blank(test, 0x1017, 0);

	KUNIT_ASSERT_EQ(test, cx_page_store(dev, "page", bytes, 8), 0);
	KUNIT_ASSERT_EQ(test, cx_page_store(dev, "page", &bytes[4], 2), 0);
	KUNIT_EXPECT_TRUE(test, list_is_singular(&cx_core(dev)->pages));
	KUNIT_EXPECT_EQ(test, cx_page_find(dev, "page")->size, 2);
	KUNIT_EXPECT_MEMEQ(test, cx_page_find(dev, "page")->data, &bytes[4], 2);
	KUNIT_EXPECT_NULL(test, cx_page_find(dev, "pag"));
}

static struct kunit_case decode_cases[] = {
	KUNIT_CASE(identities_name_each_chip),
	KUNIT_CASE(identities_know_virtual_functions),
	KUNIT_CASE(identities_leave_other_devices),
	KUNIT_CASE(hardware_id_refines_only_when_sane),
	KUNIT_CASE(rows_read_and_transform),
	KUNIT_CASE(rows_clamp_only_from_above),
	KUNIT_CASE(refusals_name_field_value_and_range),
	KUNIT_CASE(a_page_replaces_its_namesake),
	{}
};

static struct kunit_suite decode_suite = {
	.name = "connectx_decode",
	.test_cases = decode_cases,
};
kunit_test_suite(decode_suite);
