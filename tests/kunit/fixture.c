// SPDX-License-Identifier: GPL-2.0
/* The cards that the suites run over, and the means to alter their pages. */
#include <linux/module.h>

#include "cx_test.h"
#include "ib/device.h"

static const struct cx_test_card cards[] = {
#include "cards.inc"
};

static const struct cx_test_model models[] = {
	{ "cx1-ib", 0x634a, 0xa0, "ConnectX", "ii" },
	{ "cx2-ib", 0x673c, 0xb0, "ConnectX-2", "i" },
	{ "cx3-ib", 0x1003, 0, "ConnectX-3", "ii" },
	{ "cx3-vpi", 0x1003, 0, "ConnectX-3", "ie" },
	{ "cx3pro-eth", 0x1007, 0, "ConnectX-3 Pro", "e" },
	{ "cib-ib", 0x1011, 0, "Connect-IB", "ii" },
	{ "cx4-ib", 0x1013, 0, "ConnectX-4", "i" },
	{ "cx4lx-eth", 0x1015, 0, "ConnectX-4 Lx", "e" },
	{ "cx5-ib", 0x1017, 0, "ConnectX-5", "i" },
	{ "cx5-eth", 0x1017, 0, "ConnectX-5", "e" },
	{ "cx5-vf", 0x1018, 0, "ConnectX-5 VF", "e" },
	{ "cx6-ib", 0x101b, 0, "ConnectX-6", "i" },
	{ "cx6-ib-vf", 0x101c, 0, "ConnectX-6 VF", "i" },
	{ "cx6dx-eth", 0x101d, 0, "ConnectX-6 Dx", "e" },
	{ "cx7-ib", 0x1021, 0, "ConnectX-7", "i" },
	{ "cx7-ib-fw41", 0x1021, 0, "ConnectX-7", "i" },
	{ "cx8-ib", 0x1023, 0, "ConnectX-8", "i" },
	{ "bf2-eth", 0xa2d6, 0, "BlueField-2", "e" },
	{ "bf3-ib", 0xa2dc, 0, "BlueField-3", "i" },
	{ "bf4-eth", 0xa2df, 0, "BlueField-4", "e" },
};

const void *cx_test_card_gen_params(const void *prev, char *desc)
{
	const struct cx_test_card *card = prev;

	card = card ? card + 1 : cards;
	if (card == cards + ARRAY_SIZE(cards))
		return NULL;
	strscpy(desc, card->name, KUNIT_PARAM_DESC_SIZE);
	return card;
}

const struct cx_test_card *cx_test_card(struct kunit *test, const char *name)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(cards); i++)
		if (!strcmp(cards[i].name, name))
			return &cards[i];
	KUNIT_FAIL_AND_ABORT(test, "there is no profile %s", name);
	return NULL;
}

const struct cx_test_model *cx_test_model(struct kunit *test,
					  const struct cx_test_card *card)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(models); i++)
		if (!strcmp(models[i].name, card->name))
			return &models[i];
	KUNIT_FAIL_AND_ABORT(test, "add the profile %s to the models in fixture.c", card->name);
	return NULL;
}

KUNIT_DEFINE_ACTION_WRAPPER(free_dev, cx_dev_free, struct cx_dev *);

struct cx_dev *cx_test_blank(struct kunit *test, u16 device, u8 revision)
{
	const struct cx_identity *id = cx_identify(device, revision);
	struct cx_dev *dev;

	KUNIT_ASSERT_NOT_NULL(test, id);
	KUNIT_ASSERT_NOT_NULL(test, id->family);
	dev = cx_dev_alloc(id);
	KUNIT_ASSERT_NOT_NULL(test, dev);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, free_dev, dev), 0);
	return dev;
}

struct cx_dev *cx_test_load(struct kunit *test, const struct cx_test_card *card)
{
	const struct cx_test_model *model = cx_test_model(test, card);
	struct cx_dev *dev = cx_test_blank(test, model->device, model->revision);
	const struct cx_test_page *page;

	for (page = card->pages; page->name; page++) {
		u8 *data = kunit_kzalloc(test, page->size, GFP_KERNEL);

		KUNIT_ASSERT_NOT_NULL(test, data);
		memcpy(data, page->head, page->head_size);
		KUNIT_ASSERT_EQ(test, cx_page_store(dev, page->name, data, page->size), 0);
	}
	return dev;
}

struct cx_dev *cx_test_decoded(struct kunit *test, const struct cx_test_card *card)
{
	struct cx_dev *dev = cx_test_load(test, card);

	KUNIT_ASSERT_EQ_MSG(test, cx_decode_caps(dev), 0, "%s", cx_core(dev)->refusal);
	return dev;
}

void cx_test_field_write(const struct cx_field *row, struct cx_page *page, u64 value)
{
	unsigned int bit = row->bit + row->width;

	for (; bit-- > row->bit; value >>= 1) {
		u8 mask = 0x80 >> bit % 8;

		page->data[bit / 8] = (page->data[bit / 8] & ~mask) | (value & 1 ? mask : 0);
	}
}

void cx_test_set(struct kunit *test, struct cx_dev *dev, const char *name,
		 const char *field, u64 value)
{
	struct cx_page *page = cx_page_find(dev, name);
	const struct cx_field *row;
	int table;

	KUNIT_ASSERT_NOT_NULL_MSG(test, page, "there is no page %s", name);
	cx_for_each_field(page, table, row) {
		if (!strcmp(row->name, field)) {
			cx_test_field_write(row, page, value);
			KUNIT_ASSERT_EQ(test, cx_field_read(row, page), value);
			return;
		}
	}
	KUNIT_FAIL_AND_ABORT(test, "no row has read %s from %s", field, name);
}

void cx_test_expect_refusal(struct kunit *test, struct cx_dev *dev, const char *text)
{
	KUNIT_EXPECT_EQ_MSG(test, cx_decode_caps(dev), -EINVAL, "expected \"%s\"", text);
	KUNIT_EXPECT_NOT_NULL_MSG(test, strstr(cx_core(dev)->refusal, text),
				  "\"%s\" lacks \"%s\"", cx_core(dev)->refusal, text);
}

const struct cx_ib_family *cx_test_ib_family(const struct cx_dev *dev)
{
	return strcmp(dev->id->family->name, "mlx4") ? &cx_ib_mlx5_family : &cx_ib_mlx4_family;
}

void cx_test_expect_usable(struct kunit *test, const struct cx_dev *dev, const char *why)
{
	const size_t sge = sizeof(struct cx_data_seg);
	const struct cx_caps *caps = &dev->caps;
	const struct cx_port *port;
	struct ib_device_attr attr;

#define HOLDS(condition) KUNIT_EXPECT_TRUE_MSG(test, condition, "%s", why)
	cx_ib_device_attr(dev, cx_test_ib_family(dev), &attr);
	HOLDS(attr.max_qp > 0 && attr.max_cq > 0 && attr.max_mr > 0 && attr.max_pd > 0);
	HOLDS(attr.max_cqe > 0 && attr.max_cqe < caps->max_cq_entries);
	HOLDS(attr.max_qp_wr > 0 && attr.max_qp_wr <= caps->max_qp_entries);
	HOLDS(attr.max_send_sge > 0 && attr.max_send_sge * sge < caps->max_sq_desc);
	HOLDS(attr.max_sge_rd > 0 && attr.max_sge_rd <= attr.max_send_sge);
	HOLDS(attr.max_recv_sge > 0 &&
	      roundup_pow_of_two(attr.max_recv_sge) * sge <= caps->max_rq_desc);
	HOLDS(attr.max_srq_sge >= 0 &&
	      roundup_pow_of_two(attr.max_srq_sge + 1) * sge <= caps->max_rq_desc);
	HOLDS(attr.max_srq_wr >= 0 && attr.max_srq_wr <= U16_MAX);
	HOLDS(attr.max_qp_rd_atom <= U8_MAX && attr.max_qp_init_rd_atom <= U8_MAX);
	HOLDS(attr.max_res_rd_atom >= attr.max_qp_rd_atom);
	HOLDS(attr.max_total_mcast_qp_attach >= 0);
	HOLDS(attr.page_size_cap & PAGE_SIZE);

	HOLDS(dev->active_ports && !(dev->active_ports & ~GENMASK(caps->num_ports, 1)));
	cx_for_each_active_port(dev, port)
		HOLDS(port->type == CX_PORT_ETH ||
		      (port->type == CX_PORT_IB && port->gids && port->pkeys));
#undef HOLDS
}

MODULE_DESCRIPTION("Unit tests of the ConnectX driver");
MODULE_IMPORT_NS(EXPORTED_FOR_KUNIT_TESTING);
MODULE_LICENSE("GPL");
