// SPDX-License-Identifier: GPL-2.0
/*
 * Each count that the device advertises can be had. Running out is ENOMEM, and
 * loses nothing. These cases want a card with small tables.
 */
#include "case.h"

#define MOST 4096
/* What the kernel's own users, and this test's scaffolding, may hold. */
#define HELD_ELSEWHERE 12

enum kind { PDS, CQS, QPS, SRQS, MRS, CONTEXTS };

static struct ibv_cq *cq;
static void *pages;

static void *create(struct device *dev, enum kind kind, int n)
{
	struct ibv_srq_init_attr srq = { .attr = { 1, 1 } };
	struct ibv_qp_init_attr qp = {
		.qp_type = IBV_QPT_RC,
		.send_cq = cq,
		.recv_cq = cq,
		.cap = { 1, 1, 1, 1 },
	};

	switch (kind) {
	case PDS:
		return ibv_alloc_pd(dev->context);
	case CQS:
		return ibv_create_cq(dev->context, 1, NULL, NULL, 0);
	case QPS:
		return ibv_create_qp(dev->pd, &qp);
	case SRQS:
		return ibv_create_srq(dev->pd, &srq);
	case MRS:
		return ibv_reg_mr(dev->pd, pages + n * PAGE, PAGE, ACCESS_ALL);
	default:
		return ibv_open_device(dev->context->device);
	}
}

static int destroy(void *object, enum kind kind)
{
	switch (kind) {
	case PDS:
		return ibv_dealloc_pd(object);
	case CQS:
		return ibv_destroy_cq(object);
	case QPS:
		return ibv_destroy_qp(object);
	case SRQS:
		return ibv_destroy_srq(object);
	case MRS:
		return ibv_dereg_mr(object);
	default:
		return ibv_close_device(object);
	}
}

/* Creates until it cannot, destroys everything, and returns how many it was. */
static int fill_table(struct device *dev, enum kind kind)
{
	static void *objects[MOST + 1];
	int count = 0;

	while ((objects[count] = create(dev, kind, count)))
		check(++count <= MOST, "more than %d could be created", MOST);
	/* Providers do not keep errno when an open fails. */
	check(errno == ENOMEM || kind == CONTEXTS, "after %d: %m", count);
	for (int i = 0; i < count; i++)
		must(destroy(objects[i], kind));
	return count;
}

static void check_usable(struct device *dev)
{
	struct loop loop = loop_open(dev, RC_SRQ);

	check_delivery(loop.a, loop.b);
}

static void exhaust_table(struct device *dev, const struct test_case *self)
{
	const int advertised[] = {
		[PDS] = dev->attr.max_pd, [CQS] = dev->attr.max_cq,
		[QPS] = dev->attr.max_qp, [SRQS] = dev->attr.max_srq,
		[MRS] = dev->attr.max_mr,
	};
	int most = advertised[self->variant], count;

	require(most <= MOST, "%d are too many to exhaust", most);
	cq = cq_create(dev, 1, 0);
	/* The debug kernel objects to a page that is pinned twice. */
	pages = pages_alloc((MOST + 1) * PAGE);
	count = fill_table(dev, self->variant);
	check(count <= most && count >= most - HELD_ELSEWHERE,
	      "%d could be created, and %d are advertised", count, most);
	check_equal(fill_table(dev, self->variant), count);
	check_usable(dev);
}

/* No count of contexts is advertised; each takes doorbell pages. */
static void exhaust_contexts(struct device *dev, const struct test_case *self)
{
	int count;

	require(dev->attr.max_pd <= MOST, "this card is too large to exhaust");
	count = fill_table(dev, CONTEXTS);
	check(count > 0, "no second context");
	check_equal(fill_table(dev, CONTEXTS), count);
	check_usable(dev);
}

const struct test_case exhaust_cases[] = {
	{ "exhaust/pd", SOLO, exhaust_table, RC, PDS },
	{ "exhaust/cq", SOLO, exhaust_table, RC, CQS },
	{ "exhaust/qp", SOLO, exhaust_table, RC, QPS },
	{ "exhaust/srq", SOLO, exhaust_table, RC, SRQS },
	{ "exhaust/mr", SOLO, exhaust_table, RC, MRS },
	{ "exhaust/contexts", SOLO, exhaust_contexts },
	{}
};
