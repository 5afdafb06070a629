/* SPDX-License-Identifier: GPL-2.0 */
/* Devices for unit tests: a card's firmware pages, with no card behind them. */
#ifndef CX_TEST_H
#define CX_TEST_H

#include <kunit/test.h>

#include "core/core.h"

struct cx_ib_family;

struct cx_test_page {
	const char *name;
	const char *head;	/* the rest is zeros */
	size_t head_size;
	size_t size;
};

struct cx_test_card {
	const char *name;
	const struct cx_test_page *pages;
};

/* What a profile must turn out to be, known apart from its pages. */
struct cx_test_model {
	const char *name;
	u16 device;
	u8 revision;
	const char *chip;
	const char *ports;	/* 'i' or 'e' for each */
};

/* For KUNIT_CASE_PARAM(): param_value is each profile's struct cx_test_card. */
const void *cx_test_card_gen_params(const void *prev, char *desc);
const struct cx_test_card *cx_test_card(struct kunit *test, const char *name);
const struct cx_test_model *cx_test_model(struct kunit *test,
					  const struct cx_test_card *card);

/* Each is freed when the test ends. Without pages; with them; also decoded. */
struct cx_dev *cx_test_blank(struct kunit *test, u16 device, u8 revision);
struct cx_dev *cx_test_load(struct kunit *test, const struct cx_test_card *card);
struct cx_dev *cx_test_decoded(struct kunit *test, const struct cx_test_card *card);

void cx_test_field_write(const struct cx_field *row, struct cx_page *page, u64 value);
/* Changes a field by its row's name, in a page that has been decoded once. */
void cx_test_set(struct kunit *test, struct cx_dev *dev, const char *page,
		 const char *field, u64 value);
/* Decoding must fail with a message that holds @text. */
void cx_test_expect_refusal(struct kunit *test, struct cx_dev *dev, const char *text);

/* Writes to the result land in @memory, until the test ends. */
void __iomem *cx_test_registers(struct kunit *test, void *memory);

const struct cx_ib_family *cx_test_ib_family(const struct cx_dev *dev);
/* What must hold of every device that decodes. @why goes into any failure. */
void cx_test_expect_usable(struct kunit *test, const struct cx_dev *dev, const char *why);

#endif
