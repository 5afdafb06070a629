// SPDX-License-Identifier: GPL-2.0
/* Asynchronous events reach the process that owns their object, and no other. */
#include "case.h"

static void established(struct device *dev, const struct test_case *self)
{
	struct end_config config = end_defaults(dev, self->transport);
	struct end *a = end_create(dev, &config), *b = end_create(dev, &config);

	end_connect(a, &b->self);
	b->peer = a->self;
	end_raise(b, IBV_QPS_INIT);
	end_raise(b, IBV_QPS_RTR);
	check_delivery(a, b);
	expect_event(dev, IBV_EVENT_COMM_EST, b->recv_qp);
	check_delivery(a, b);
	expect_no_event(dev);
}

static void access_error(struct device *dev, const struct test_case *self)
{
	struct device *bystander = device_open();
	struct loop loop = loop_open(dev, self->transport);
	struct work work = work_of(loop.a, IBV_WR_RDMA_WRITE, 0, 8);

	work.wr.wr.rdma.rkey = ibv_inc_rkey(work.wr.wr.rdma.rkey);
	work_post(loop.a, work);
	expect(loop.a->send_cq, IBV_WC_REM_ACCESS_ERR);
	expect_event(dev, IBV_EVENT_QP_ACCESS_ERR, loop.b->recv_qp);
	check_equal(qp_query(loop.b->recv_qp).qp_state, IBV_QPS_ERR);
	expect_no_event(bystander);
}

static void cq_overrun(struct device *dev, const struct test_case *self)
{
	struct end_config config = end_defaults(dev, RC);
	struct end *a = end_create(dev, &config), *b;

	config.cq_entries = 3;
	b = end_create(dev, &config);
	loop_join(a, b);
	for (int i = 0; i < b->recv_cq->cqe + 3; i++) {
		post_recv(b, i, 8);
		post_send(a, 8);
	}
	expect_event(dev, IBV_EVENT_CQ_ERR, b->recv_cq);
}

/* Destroying an object withdraws the events that nobody has read. */
static void unread(struct device *dev, const struct test_case *self)
{
	struct loop loop = loop_open(dev, RC_SRQ);

	qp_move(loop.b->qp, IBV_QPS_ERR);
	check(readable(dev->context->async_fd, PATIENCE_MS), "no event");
	loop_destroy(loop);
	expect_no_event(dev);
}

const struct test_case event_cases[] = {
	{ "event/established", SOLO, established, RC },
	{ "event/access-error", SOLO, access_error, RC },
	{ "event/xrc-access-error", SOLO, access_error, XRC },
	{ "event/cq-overrun", SOLO, cq_overrun },
	{ "event/unread", SOLO, unread },
	{}
};
