// SPDX-License-Identifier: GPL-2.0
/* Every card's pages through its family's decoder: as they are, and damaged. */
#include <linux/prandom.h>

#include "cx_test.h"

#define SEED		0x15b3
#define RANDOM_ROUNDS	150

static void ports_match_the_model(struct kunit *test)
{
	const struct cx_test_model *model = cx_test_model(test, test->param_value);
	struct cx_dev *dev = cx_test_decoded(test, test->param_value);
	const struct cx_port *port;
	u32 seen = 0;

	KUNIT_EXPECT_STREQ(test, dev->id->name, model->chip);
	KUNIT_ASSERT_EQ(test, dev->caps.num_ports, strlen(model->ports));

	cx_for_each_active_port(dev, port) {
		bool ib = model->ports[seen] == 'i';

		KUNIT_ASSERT_EQ(test, port->number, ++seen);
		KUNIT_EXPECT_EQ(test, port->type, ib ? CX_PORT_IB : CX_PORT_ETH);
		KUNIT_EXPECT_TRUE(test, port->supported_types & port->type);
		KUNIT_EXPECT_TRUE(test, port->possible_types & port->type);
		KUNIT_EXPECT_LE(test, port->gids, port->phys_gids);
		KUNIT_EXPECT_LE(test, port->pkeys, port->phys_pkeys);
		if (ib) {
			KUNIT_EXPECT_TRUE(test, port->ib_mtu == 4 || port->ib_mtu == 5);
			KUNIT_EXPECT_TRUE(test, port->vls >= 1 && port->vls <= 5);
			KUNIT_EXPECT_NE(test, port->widths, 0);
		} else {
			KUNIT_EXPECT_GE(test, port->eth_mtu, 1500);
			KUNIT_EXPECT_TRUE(test, port->mac && port->mac < BIT_ULL(48));
		}
	}
	KUNIT_EXPECT_EQ(test, seen, dev->caps.num_ports);
}

static void the_accessor_knows_no_other_port(struct kunit *test)
{
	struct cx_dev *dev = cx_test_decoded(test, test->param_value);
	u32 last = dev->caps.num_ports;

	KUNIT_EXPECT_EQ(test, cx_port(dev, 1)->number, 1);
	KUNIT_EXPECT_EQ(test, cx_port(dev, last)->number, last);
	KUNIT_EXPECT_NULL(test, cx_port(dev, 0));
	KUNIT_EXPECT_NULL(test, cx_port(dev, last + 1));
	KUNIT_EXPECT_NULL(test, cx_port(dev, 255));
	KUNIT_EXPECT_NULL(test, cx_port(dev, U32_MAX));
}

struct port_listener {
	struct cx_listener base;
	unsigned long heard;
};

static void hear_port(struct cx_listener *base, enum cx_event event, struct cx_port *port)
{
	/* No port is number 0, so that bit stands for an event that was not asked for. */
	container_of(base, struct port_listener, base)->heard |=
		BIT(event == CX_EVENT_PORT_UP ? port->number : 0);
}

static void events_reach_only_active_ports(struct kunit *test)
{
	struct cx_dev *dev = cx_test_decoded(test, test->param_value);
	struct port_listener listener = { .base = { BIT(CX_EVENT_PORT_UP), hear_port } };
	u32 number;

	__clear_bit(2, &dev->active_ports);
	cx_subscribe(dev, &listener.base);
	for (number = 0; number <= U8_MAX; number++)
		cx_port_event(dev, number, CX_EVENT_PORT_UP);
	cx_port_event(dev, 1, CX_EVENT_LID_CHANGE);
	cx_unsubscribe(dev, &listener.base);
	KUNIT_EXPECT_EQ(test, listener.heard, BIT(1));
}

/* Decodes, and returns whether the card was accepted. Either must be orderly. */
static bool decodes(struct kunit *test, struct cx_dev *dev, const char *why)
{
	int err = cx_decode_caps(dev);

	if (err) {
		KUNIT_EXPECT_EQ_MSG(test, err, -EINVAL, "%s", why);
		KUNIT_EXPECT_TRUE_MSG(test,
				      cx_core(dev)->refusal[0] &&
					      !strchr(cx_core(dev)->refusal, '\n'),
				      "%s", why);
	} else {
		cx_test_expect_usable(test, dev, why);
	}
	return !err;
}

static void try_value(struct kunit *test, struct cx_dev *dev, struct cx_page *page,
		      const struct cx_field *row, u64 value)
{
	char why[96];

	snprintf(why, sizeof(why), "%s: %s is %llu", page->name, row->name, value);
	cx_test_field_write(row, page, value);
	if (value < row->min || (value > cx_field_max(row) && !row->clamp))
		cx_test_expect_refusal(test, dev, why);
	else
		decodes(test, dev, why);
}

static void try_boundaries(struct kunit *test, struct cx_dev *dev, struct cx_page *page,
			   const struct cx_field *row)
{
	u64 ones = GENMASK_ULL(row->width - 1, 0), most = cx_field_max(row);
	u64 values[] = { 0, row->min - 1ULL, row->min, most, most + 1, ones };
	u64 original = cx_field_read(row, page);
	u64 next = 0;
	int i;

	/* They ascend; skip repeats, and those that the field cannot hold. */
	for (i = 0; i < ARRAY_SIZE(values); i++) {
		if (values[i] < next || values[i] > ones || (i == 1 && !row->min))
			continue;
		try_value(test, dev, page, row, values[i]);
		if (values[i] == ones)
			break;
		next = values[i] + 1;
	}
	cx_test_field_write(row, page, original);
}

static void each_field_at_its_boundaries(struct kunit *test)
{
	/* Its tables are those of the card as it is; damage may bring in others. */
	const struct cx_dev *good = cx_test_decoded(test, test->param_value);
	struct cx_dev *dev = cx_test_load(test, test->param_value);
	const struct cx_field *row;
	struct cx_page *page;
	int table, fields = 0;

	list_for_each_entry(page, &cx_core(good)->pages, node) {
		cx_for_each_field(page, table, row) {
			try_boundaries(test, dev, cx_page_find(dev, page->name), row);
			fields++;
			cond_resched();
		}
	}
	KUNIT_EXPECT_GT(test, fields, 30);

	/* Nothing of all that may have stuck. */
	KUNIT_ASSERT_TRUE(test, decodes(test, dev, "the card's own pages"));
	KUNIT_EXPECT_MEMEQ(test, &dev->caps, &good->caps, sizeof(good->caps));
}

/* Starts from @good, and gives about one field in @rarity a random value. */
static void damage_fields(struct cx_dev *dev, const struct cx_dev *good,
			  struct rnd_state *rng, u32 rarity)
{
	const struct cx_field *row;
	struct cx_page *page;
	u64 value;
	int table;

	list_for_each_entry(page, &cx_core(dev)->pages, node) {
		memcpy(page->data, cx_page_find(good, page->name)->data, page->size);
		cx_for_each_field(page, table, row) {
			if (prandom_u32_state(rng) % rarity)
				continue;
			prandom_bytes_state(rng, &value, sizeof(value));
			/* Mostly within the row's range, to get past it to what follows. */
			if (value % 8 && cx_field_max(row) < U64_MAX)
				value = row->min +
					(value >> 3) % (cx_field_max(row) - row->min + 1);
			cx_test_field_write(row, page, value);
		}
	}
}

static void random_fields(struct kunit *test)
{
	struct cx_dev *dev = cx_test_decoded(test, test->param_value);
	const struct cx_dev *good = cx_test_load(test, test->param_value);
	int round, accepted = 0;
	struct rnd_state rng;
	char why[32];

	prandom_seed_state(&rng, SEED);
	for (round = 0; round < RANDOM_ROUNDS; round++) {
		snprintf(why, sizeof(why), "round %d", round);
		damage_fields(dev, good, &rng, 2 << round % 5);
		accepted += decodes(test, dev, why);
		cond_resched();
	}
	KUNIT_EXPECT_GT(test, accepted, 0);
	KUNIT_EXPECT_LT(test, accepted, RANDOM_ROUNDS);
}

/* Also what no row reads: names, addresses, and what a family reads directly. */
static void random_pages(struct kunit *test)
{
	struct cx_dev *dev = cx_test_decoded(test, test->param_value);
	const struct cx_dev *good = cx_test_load(test, test->param_value);
	struct rnd_state rng;
	struct cx_page *page;
	int round;

	prandom_seed_state(&rng, SEED);
	list_for_each_entry(page, &cx_core(dev)->pages, node) {
		for (round = 0; round < 4; round++) {
			if (round < 2)
				memset(page->data, -round, page->size);
			else
				prandom_bytes_state(&rng, page->data, page->size);
			decodes(test, dev, page->name);
			KUNIT_EXPECT_EQ(test, dev->caps.board_id[CX_BOARD_ID_LEN], '\0');
		}
		memcpy(page->data, cx_page_find(good, page->name)->data, page->size);
	}
}

static void a_card_with_no_pages_is_refused(struct kunit *test)
{
	const struct cx_test_model *model = cx_test_model(test, test->param_value);

	cx_test_expect_refusal(test, cx_test_blank(test, model->device, model->revision),
			       "is missing");
}

static struct kunit_case caps_cases[] = {
	KUNIT_CASE_PARAM(ports_match_the_model, cx_test_card_gen_params),
	KUNIT_CASE_PARAM(the_accessor_knows_no_other_port, cx_test_card_gen_params),
	KUNIT_CASE_PARAM(events_reach_only_active_ports, cx_test_card_gen_params),
	KUNIT_CASE_PARAM(each_field_at_its_boundaries, cx_test_card_gen_params),
	KUNIT_CASE_PARAM(random_fields, cx_test_card_gen_params),
	KUNIT_CASE_PARAM(random_pages, cx_test_card_gen_params),
	KUNIT_CASE_PARAM(a_card_with_no_pages_is_refused, cx_test_card_gen_params),
	{}
};

static struct kunit_suite caps_suite = {
	.name = "connectx_caps",
	.test_cases = caps_cases,
};
kunit_test_suite(caps_suite);
