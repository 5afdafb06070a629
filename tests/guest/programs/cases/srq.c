// SPDX-License-Identifier: GPL-2.0
/* Shared receive queues: sharing, the limit, and XRC's choice among them. */
#include "case.h"

static int set_limit(struct ibv_srq *srq, uint32_t limit)
{
	struct ibv_srq_attr attr = { .srq_limit = limit };

	return ibv_modify_srq(srq, &attr, IBV_SRQ_LIMIT);
}

static struct ibv_srq_attr srq_query(struct ibv_srq *srq)
{
	struct ibv_srq_attr attr;

	must(ibv_query_srq(srq, &attr));
	return attr;
}

static void consume(struct loop loop, int count)
{
	while (count--) {
		post_send(loop.a, 8);
		expect_ok(loop.a->send_cq);
		expect_ok(loop.b->recv_cq);
	}
}

/* The event comes when fewer than the limit are left, and once per arming. */
static void limit(struct device *dev, const struct test_case *self)
{
	struct loop loop = loop_open(dev, self->transport);
	struct ibv_srq *srq = loop.b->srq;

	for (int round = 0; round < 2; round++) {
		doing("round %d", round);
		for (int i = 0; i < 10; i++)
			post_recv(loop.b, i, 8);
		must(set_limit(srq, 5));
		check_equal(srq_query(srq).srq_limit, 5);
		consume(loop, 5);
		expect_no_event(dev);
		consume(loop, 1);
		expect_event(dev, IBV_EVENT_SRQ_LIMIT_REACHED, srq);
		check_equal(srq_query(srq).srq_limit, 0);
		consume(loop, 4);
		expect_no_event(dev);
	}
	check(srq_query(srq).max_wr >= loop.b->config.cap.max_recv_wr, "the SRQ shrank");
	must_fail(set_limit(srq, srq_query(srq).max_wr + 1), EINVAL);
}

/* A second end that receives from the first one's SRQ, into its CQ. */
static struct end *sibling_of(struct end *end)
{
	struct end *sibling = made(malloc(sizeof(*sibling)));
	struct ibv_qp_init_attr attr = {
		.qp_type = IBV_QPT_RC,
		.send_cq = end->send_cq,
		.recv_cq = end->recv_cq,
		.srq = end->srq,
		.cap = { .max_send_wr = 1, .max_send_sge = 1 },
	};

	*sibling = *end;
	sibling->qp = made(ibv_create_qp(end->config.pd, &attr));
	sibling->recv_qp = sibling->qp;
	sibling->self.send_qpn = sibling->qp->qp_num;
	sibling->self.recv_qpn = sibling->qp->qp_num;
	return sibling;
}

/* One QP's failure takes nothing from the SRQ, or from the other QP. */
static void shared(struct device *dev, const struct test_case *self)
{
	struct end_config config = end_defaults(dev, RC);
	struct loop one = loop_open(dev, RC_SRQ);
	struct loop two = loop_join(end_create(dev, &config), sibling_of(one.b));

	for (int i = 0; i < 40; i++) {
		struct loop loop = i % 3 ? one : two;

		check_delivery(loop.a, loop.b);
	}
	post_recv(one.b, 77, 8);
	qp_move(one.b->qp, IBV_QPS_ERR);
	expect_event(dev, IBV_EVENT_QP_LAST_WQE_REACHED, one.b->qp);
	must_fail(ibv_destroy_srq(one.b->srq), EBUSY);
	post_send(two.a, 8);
	check_equal(expect_ok(two.b->recv_cq).wr_id, 77);
}

/* Another SRQ, with a CQ and a buffer of its own, behind the same target QP. */
static struct end *second_xrc_srq(struct loop loop, struct ibv_xrcd *xrcd)
{
	struct end *other = end_create(loop.b->dev, &loop.b->config);

	other->srq = xrc_srq_create(other, xrcd);
	must(ibv_get_srq_num(other->srq, &loop.a->peer.srqn));
	return other;
}

static void xrc_choice(struct device *dev, const struct test_case *self)
{
	struct loop loop = loop_open(dev, XRC);
	struct end *other = second_xrc_srq(loop, dev->xrcd);

	check_delivery(loop.a, other);
	expect_empty(loop.b->recv_cq);
	loop.a->peer.srqn = loop.b->self.srqn;
	check_delivery(loop.a, loop.b);
	expect_empty(other->recv_cq);
}

static void xrc_other_domain(struct device *dev, const struct test_case *self)
{
	struct loop loop = loop_open(dev, XRC);
	struct end *other = second_xrc_srq(loop, xrcd_open(dev));

	post_recv(other, 0, 8);
	post_send(loop.a, 8);
	expect(loop.a->send_cq, IBV_WC_REM_INV_REQ_ERR);
	expect_empty(other->recv_cq);
}

const struct test_case srq_cases[] = {
	{ "srq/limit", SOLO, limit, RC_SRQ },
	{ "srq/shared", SOLO, shared },
	{ "srq/xrc-limit", SOLO, limit, XRC },
	{ "srq/xrc-choice", SOLO, xrc_choice },
	{ "srq/xrc-other-domain", SOLO, xrc_other_domain },
	{}
};
