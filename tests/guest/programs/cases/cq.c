// SPDX-License-Identifier: GPL-2.0
/* Completion queues: vectors, notification, resizing and moderation. */
#include "case.h"

static void every_vector(struct device *dev, const struct test_case *self)
{
	struct end_config config = end_defaults(dev, RC);
	int vectors = dev->context->num_comp_vectors;

	check(vectors > 0, "no completion vector");
	for (config.vector = 0; config.vector < vectors; config.vector++) {
		struct loop loop;

		doing("vector %d of %d", config.vector, vectors);
		loop = loop_create(dev, &config);
		must(ibv_req_notify_cq(loop.b->recv_cq, 0));
		post_recv(loop.b, 0, 8);
		post_send(loop.a, 8);
		wait_cq_event(loop.b->recv_cq);
		loop_destroy(loop);
	}
	not_made(ibv_create_cq(dev->context, 1, NULL, NULL, vectors), EINVAL);
}

/* Leaves a completion in b's receive CQ, without touching that CQ. */
static void complete_receive(struct loop loop, uint64_t id, int flags)
{
	struct work work = work_of(loop.a, IBV_WR_SEND, 0, 100);

	post_recv(loop.b, id, 100);
	work.wr.send_flags |= flags;
	work_post(loop.a, work);
	expect_ok(loop.a->send_cq);
}

static void expect_no_cq_event(struct ibv_cq *cq)
{
	check(!readable(cq->channel->fd, 20), "a completion event that nobody asked for");
}

/* Many times round the 2-bit arming number, and round a small event queue. */
static void one_event_per_arming(struct device *dev, const struct test_case *self)
{
	struct loop loop = loop_open(dev, RC);
	struct ibv_cq *cq = loop.b->recv_cq;

	for (int i = 0; i < 600; i++) {
		doing("round %d", i);
		must(ibv_req_notify_cq(cq, 0));
		complete_receive(loop, i, 0);
		wait_cq_event(cq);
		check_equal(expect_ok(cq).wr_id, i);
	}
	complete_receive(loop, 0, 0);
	expect_no_cq_event(cq);
}

static void solicited_only(struct device *dev, const struct test_case *self)
{
	struct loop loop = loop_open(dev, RC);
	struct ibv_cq *cq = loop.b->recv_cq;

	must(ibv_req_notify_cq(cq, 1));
	complete_receive(loop, 0, 0);
	expect_no_cq_event(cq);
	complete_receive(loop, 1, IBV_SEND_SOLICITED);
	wait_cq_event(cq);
	expect_ok(cq);
	expect_ok(cq);

	/* An error counts as solicited. */
	must(ibv_req_notify_cq(cq, 1));
	post_recv(loop.b, 2, 8);
	qp_move(loop.b->qp, IBV_QPS_ERR);
	wait_cq_event(cq);
}

/* Waiting completions survive, in order, wherever in the ring they are. */
static void resize(struct device *dev, const struct test_case *self)
{
	static const int sizes[] = { 63, 7, 1023, 15, 31, 7 };
	struct end_config config = end_defaults(dev, RC);
	uint64_t posted = 0, polled = 0;
	struct loop loop;
	struct ibv_cq *cq;

	config.cq_entries = 7;
	loop = loop_create(dev, &config);
	cq = loop.b->recv_cq;
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		doing("from %d to %d entries", cq->cqe, sizes[i]);
		while (posted < polled + i % 5)
			complete_receive(loop, posted++, 0);
		must(ibv_resize_cq(cq, sizes[i]));
		check_equal(cq->cqe, sizes[i]);
		for (int n = 0; n < MIN(sizes[i], 70) + 3; n++) {
			complete_receive(loop, posted++, 0);
			check_equal(expect_ok(cq).wr_id, polled++);
		}
		while (polled < posted)
			check_equal(expect_ok(cq).wr_id, polled++);
	}
	expect_empty(cq);
	must(ibv_req_notify_cq(cq, 0));
	complete_receive(loop, 0, 0);
	wait_cq_event(cq);
	expect_no_event(dev);
}

static int moderate(struct ibv_cq *cq, uint16_t count, uint16_t microseconds)
{
	struct ibv_modify_cq_attr attr = { IBV_CQ_ATTR_MODERATE, { count, microseconds } };

	return ibv_modify_cq(cq, &attr);
}

/* Time cannot be judged here; that no event is lost can. */
static void moderated_events(struct device *dev, const struct test_case *self)
{
	struct loop loop = loop_open(dev, RC);
	struct ibv_cq *cq = loop.b->recv_cq;
	struct ibv_cq_moderation_caps *most;
	struct ibv_device_attr_ex attr;

	must(ibv_query_device_ex(dev->context, NULL, &attr));
	most = &attr.cq_mod_caps;
	require(most->max_cq_count, "no CQ moderation");
	must(moderate(cq, most->max_cq_count, most->max_cq_period));
	if (most->max_cq_period < UINT16_MAX)
		must_fail(moderate(cq, 4, most->max_cq_period + 1), EINVAL);

	must(moderate(cq, 4, 2000));
	for (int count = 1; count <= 5; count++) {
		doing("%d completions", count);
		must(ibv_req_notify_cq(cq, 0));
		for (int i = 0; i < count; i++)
			complete_receive(loop, i, 0);
		wait_cq_event(cq);
		for (int i = 0; i < count; i++)
			check_equal(expect_ok(cq).wr_id, i);
	}
}

static void busy(struct device *dev, const struct test_case *self)
{
	struct loop loop = loop_open(dev, RC);

	must_fail(ibv_destroy_cq(loop.a->send_cq), EBUSY);
	must_fail(ibv_dealloc_pd(dev->pd), EBUSY);
	check_delivery(loop.a, loop.b);
	loop_destroy(loop);
	device_close(dev);
}

/* Programs that never poll for sends give their QPs such a CQ. */
static void ignore_overrun(struct device *dev, const struct test_case *self)
{
	struct ibv_cq_init_attr_ex small = {
		.cqe = 3,
		.comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS,
		.flags = IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN,
	};
	struct end_config config = end_defaults(dev, RC);
	struct end *a = end_create(dev, &config);
	struct ibv_qp_init_attr init = {
		.qp_type = IBV_QPT_RC, .recv_cq = a->recv_cq, .cap = config.cap,
	};
	struct loop loop;

	require(device_is_mlx5(dev->context->device), "libmlx4 knows no such flag");
	init.send_cq = ibv_cq_ex_to_cq(made(ibv_create_cq_ex(dev->context, &small)));
	a->qp = made(ibv_create_qp(dev->pd, &init));
	a->recv_qp = a->qp;
	a->self.send_qpn = a->qp->qp_num;
	a->self.recv_qpn = a->qp->qp_num;
	loop = loop_join(a, end_create(dev, &config));
	for (int i = 0; i < config.cap.max_send_wr; i++) {
		post_recv(loop.b, i, 8);
		post_send(a, 8);
		expect_ok(loop.b->recv_cq);
	}
	expect_no_event(dev);
	check_equal(qp_query(a->qp).qp_state, IBV_QPS_RTS);
}

const struct test_case cq_cases[] = {
	{ "cq/vectors", SOLO, every_vector },
	{ "cq/arming", SOLO, one_event_per_arming },
	{ "cq/solicited", SOLO, solicited_only },
	{ "cq/resize", SOLO, resize },
	{ "cq/moderation", SOLO, moderated_events },
	{ "cq/busy", SOLO, busy },
	{ "cq/ignore-overrun", SOLO, ignore_overrun },
	{}
};
