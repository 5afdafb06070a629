// SPDX-License-Identifier: GPL-2.0
#include "rig.h"

#define OTHER_KEY 0x200

static struct qp *a, *b;

static bool allows(struct qp *qp, uint32_t key, uint64_t address, uint32_t length)
{
	return key_allows(qp, &(struct sge){ address, length, key }, ACCESS_REMOTE_WRITE);
}

static void bounds_and_domains(void)
{
	pair_new(QP_RC, &a, &b);
	g_assert_true(allows(b, KEY, BASE, MEMORY_BYTES));
	g_assert_false(allows(b, KEY, BASE - 1, 1));
	g_assert_false(allows(b, KEY, BASE + 1, MEMORY_BYTES));
	g_assert_false(allows(b, KEY, UINT64_MAX, BASE + 2));
	b->attr.pd++;
	g_assert_false(allows(b, KEY, BASE, 1));

	key_new(right, &(struct mkey){ .key = OTHER_KEY, .access = ALL_ACCESS, .whole_space = true,
				       .any_pd = true, .privileged = true });
	g_assert_false(allows(b, OTHER_KEY, 0, 1));
	b->attr.privileged = true;
	g_assert_true(allows(b, OTHER_KEY, 0, 1));
}

static void fast_registration(void)
{
	const struct key_grant grant = { OTHER_KEY + 1, ALL_ACCESS, 4096, 100 };
	struct send_wr *wr = work(WR_LOCAL_INV, at(0, 0), 0);

	pair_new(QP_RC, &a, &b);
	key_new(right, &(struct mkey){ .key = OTHER_KEY, .pd = PD, .free = true,
				       .fast_register = true, .local_invalidate = true });
	g_assert_cmpint(key_fast_register(b, &grant), ==, WC_SUCCESS);
	g_assert_true(allows(b, grant.key, 4096, 100));
	g_assert_false(allows(b, OTHER_KEY, 4096, 100));
	g_assert_cmpint(key_fast_register(b, &grant), ==, WC_WINDOW_BIND_ERROR);

	wr->immediate = grant.key;
	post(b, wr);
	expect(right, WC_SUCCESS);
	g_assert_false(allows(b, grant.key, 4096, 100));
	g_assert_cmpint(key_invalidate(b, KEY), ==, WC_WINDOW_BIND_ERROR);
}

static void type1_window(void)
{
	struct key_grant grant = { OTHER_KEY + 1, ALL_ACCESS, BASE + 10, 100, .region_key = KEY };

	pair_new(QP_RC, &a, &b);
	key_new(right, &(struct mkey){ .key = OTHER_KEY, .kind = MKEY_WINDOW, .pd = PD });
	g_assert_cmpint(key_bind_window(b, &grant), ==, WC_SUCCESS);
	g_assert_true(allows(qp_new(right, QP_RC, NULL), grant.key, BASE + 10, 100));
	g_assert_false(allows(b, grant.key, BASE + 10, 101));
	g_assert_cmpuint(key_find(&right->engine, KEY)->windows, ==, 1);

	grant.length = MEMORY_BYTES - 9;
	g_assert_cmpint(key_bind_window(b, &grant), ==, WC_WINDOW_BIND_ERROR);
	grant.length = 0;
	g_assert_cmpint(key_bind_window(b, &grant), ==, WC_SUCCESS);
	g_assert_cmpuint(key_find(&right->engine, KEY)->windows, ==, 0);
}

static void type2_window(void)
{
	const struct key_grant grant = { OTHER_KEY + 1, ALL_ACCESS, BASE + 4000, 500,
					 .zero_based = true, .region_key = KEY, .type2 = true };
	struct send_wr *wr = work(WR_WRITE, at(0, 400), 0);

	pair_new(QP_RC, &a, &b);
	key_new(right, &(struct mkey){ .key = OTHER_KEY, .kind = MKEY_WINDOW, .pd = PD,
				       .free = true, .remote_invalidate = true });
	g_assert_cmpint(key_bind_window(b, &grant), ==, WC_SUCCESS);
	g_assert_false(allows(qp_new(right, QP_RC, NULL), grant.key, 0, 1));
	wr->rkey = grant.key;
	wr->remote_address = 50;
	post(a, wr);
	expect(left, WC_SUCCESS);
	assert_copied(0, 4050, 400);

	wr->opcode = WR_SEND_INV;
	wr->immediate = grant.key;
	post_receive(b, at(0, 400));
	post(a, wr);
	g_assert_cmpuint(expect(right, WC_SUCCESS).immediate, ==, grant.key);
	expect(left, WC_SUCCESS);
	g_assert_false(allows(b, grant.key, 0, 1));
}

void add_key_tests(void)
{
	rig_test("/key/bounds", bounds_and_domains);
	rig_test("/key/fast-registration", fast_registration);
	rig_test("/key/type1-window", type1_window);
	rig_test("/key/type2-window", type2_window);
}
