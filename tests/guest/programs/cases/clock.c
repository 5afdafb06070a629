// SPDX-License-Identifier: GPL-2.0
/* Completion timestamps, against the card's timer and its clock. */
#include <time.h>

#include "case.h"

#define SECOND 1000000000ull

static uint64_t timer_now(struct device *dev)
{
	struct ibv_values_ex values = { .comp_mask = IBV_VALUES_MASK_RAW_CLOCK };

	must(ibv_query_rt_values_ex(dev->context, &values));
	return values.raw_clock.tv_sec * SECOND + values.raw_clock.tv_nsec;
}

/* An end connected to itself, whose sends complete on @cq. */
static struct end *stamped_end(struct device *dev, struct ibv_cq_ex *cq)
{
	struct end_config config = end_defaults(dev, RC);
	struct end *end = end_create(dev, &config);
	struct ibv_qp_init_attr init = {
		.qp_type = IBV_QPT_RC, .send_cq = ibv_cq_ex_to_cq(cq), .recv_cq = end->recv_cq,
		.cap = config.cap,
	};

	end->qp = made(ibv_create_qp(dev->pd, &init));
	end->recv_qp = end->qp;
	end->self.send_qpn = end->qp->qp_num;
	end->self.recv_qpn = end->qp->qp_num;
	end_connect(end, &end->self);
	return end;
}

static struct ibv_cq_ex *stamped_cq(struct device *dev, uint64_t flags)
{
	struct ibv_cq_init_attr_ex init = { .cqe = 4, .wc_flags = flags };

	return made(ibv_create_cq_ex(dev->context, &init));
}

static uint64_t stamp_of_a_write(struct end *end, struct ibv_cq_ex *cq,
				 uint64_t (*read_stamp)(struct ibv_cq_ex *cq))
{
	time_t give_up = time(NULL) + PATIENCE_MS / 1000;
	uint64_t stamp;

	work_post(end, work_of(end, IBV_WR_RDMA_WRITE, 0, 8));
	while (ibv_start_poll(cq, &(struct ibv_poll_cq_attr){}))
		check(time(NULL) < give_up, "no completion");
	check_equal(cq->status, IBV_WC_SUCCESS);
	stamp = read_stamp(cq);
	ibv_end_poll(cq);
	return stamp;
}

static void stamps(struct device *dev, const struct test_case *self)
{
	struct ibv_cq_ex *cq = stamped_cq(dev, IBV_WC_EX_WITH_COMPLETION_TIMESTAMP);
	struct end *end = stamped_end(dev, cq);
	struct ibv_device_attr_ex attr;

	must(ibv_query_device_ex(dev->context, NULL, &attr));
	check(attr.hca_core_clock && attr.completion_timestamp_mask, "no clock is advertised");
	for (int i = 0; i < 10; i++) {
		uint64_t mask = attr.completion_timestamp_mask, before = timer_now(dev);
		uint64_t stamp = stamp_of_a_write(end, cq, ibv_wc_read_completion_ts);

		check(((stamp - before) & mask) <= ((timer_now(dev) - before) & mask),
		      "stamp %#lx lies outside its request, which began at %#lx", stamp, before);
	}
}

/* The clock has been set to the system's time. */
static void wall_clock(struct device *dev, const struct test_case *self)
{
	struct ibv_cq_ex *cq = stamped_cq(dev, IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK);
	struct end *end = stamped_end(dev, cq);
	uint64_t first = stamp_of_a_write(end, cq, ibv_wc_read_completion_wallclock_ns);

	check(stamp_of_a_write(end, cq, ibv_wc_read_completion_wallclock_ns) > first,
	      "the clock stands still");
	check(labs((time_t)(first / SECOND) - time(NULL)) < 60, "the clock shows %lu", first);
}

const struct test_case clock_cases[] = {
	{ "clock/stamps", SOLO, stamps },
	{ "clock/wall", SOLO, wall_clock },
	{}
};
