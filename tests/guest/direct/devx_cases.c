// SPDX-License-Identifier: GPL-2.0
/* DEVX as UCX uses it: receive queues, keys, event channels, and commands on the verbs' objects. */
#include <sys/eventfd.h>

#include "dc.h"
#include "devx.h"

#define EVENT_COMPLETION 0x00
#define EVENT_LAST_WQE 0x13
#define COOKIE 0xc00c1e0000000001
#define SLOT 300

/* A DCT of our own, and a DCI of the verbs that is aimed at it. */
struct sink {
	struct arena *arena;
	struct own *cq, *rmp, *dct;
	struct end *source;
	struct ibv_mr *mr;
};

static struct sink sink_open(struct device *dev)
{
	struct sink sink = { .arena = arena_open(dev, false), .source = dc_open(dev) };
	struct address address = sink.source->self;

	sink.cq = own_make(cq_plan(sink.arena, false));
	sink.rmp = own_make(rmp_plan(sink.arena));
	sink.dct = own_make(dct_plan(sink.arena, sink.cq, sink.rmp));
	sink.mr = region_create(dev->pd, RING * SLOT, IBV_ACCESS_LOCAL_WRITE);
	for (int i = 0; i < RING; i++)
		rmp_post(sink.rmp, sge_of(sink.mr, i * SLOT, SLOT));
	address.recv_qpn = sink.dct->number;
	dc_aim(sink.source, &address);
	return sink;
}

static void deliver(struct sink *sink)
{
	uint32_t slot = sink->cq->index % RING, length = 1 + random_below(&seed, SLOT);
	struct mlx5_cqe64 *cqe;

	pattern_fill(sink->source->buffer, length, seed);
	dc_post(sink->source, work_of(sink->source, IBV_WR_SEND, 0, length), DC_KEY);
	expect_ok(sink->source->send_cq);
	cqe = own_poll(sink->cq);
	check_equal(be16toh(cqe->wqe_counter) % RING, slot);
	check_equal(be32toh(cqe->byte_cnt), length);
	check_equal(be32toh(cqe->sop_drop_qpn) & 0xffffff, sink->dct->number);
	check_pattern(sink->mr->addr + slot * SLOT, length, seed);
	rmp_post(sink->rmp, sge_of(sink->mr, slot * SLOT, SLOT));
}

static void cyclic_rmp(struct device *dev, const struct test_case *self)
{
	struct sink sink = sink_open(dev);

	for (int i = 0; i < 3 * RING; i++)
		deliver(&sink);
	own_destroy(sink.dct);
	own_destroy(sink.rmp);
	own_destroy(sink.cq);
	arena_close(sink.arena);
}

/* Its first byte is that of its first entry, wherever in a page its own addresses begin. */
static void ksm(struct device *dev, const struct test_case *self)
{
	const uint64_t start = 0x700000 + self->variant, length = 2 * PAGE - self->variant;
	struct ibv_mr *regions[] = {
		region_create(dev->pd, PAGE, ACCESS_ALL), region_create(dev->pd, PAGE, ACCESS_ALL),
	};
	struct own *key = own_make(ksm_plan(arena_open(dev, false), regions, 2, start));
	struct loop loop = loop_open(dev, RC);
	uint32_t rkey = key->number << 8;

	check_reachable(loop, regions[0]->addr, start, rkey, PAGE);
	check_reachable(loop, regions[1]->addr, start + PAGE, rkey, length - PAGE);
	check_refused(loop, IBV_WR_RDMA_READ, start, rkey, length + 1);
	own_destroy(key);
	check_refused(loop, IBV_WR_RDMA_READ, start, rkey, 8);
}

static struct mlx5dv_devx_event_channel *subscribe(struct own *own, uint16_t type, int flags)
{
	struct mlx5dv_devx_event_channel *channel;

	channel = made(mlx5dv_devx_create_event_channel(own->arena->dev->context, flags));
	must(mlx5dv_devx_subscribe_devx_event(channel, own->object, sizeof(type), &type, COOKIE));
	return channel;
}

/* Unless the channel omits it, the cookie is followed by the card's own entry. */
static void expect_cookie(struct mlx5dv_devx_event_channel *channel, int flags, int type,
			  uint32_t number)
{
	struct {
		uint64_t cookie;
		uint8_t reserved, type, unused[54];
		__be32 number, owner;
	} event;

	check(readable(channel->fd, PATIENCE_MS), "no event of type %#x", type);
	check_equal(mlx5dv_devx_get_event(channel, (void *)&event, sizeof(event)),
		    flags ? sizeof(event.cookie) : sizeof(event));
	check_equal(event.cookie, COOKIE);
	if (!flags) {
		check_equal(event.type, type);
		check_equal(be32toh(event.number) & 0xffffff, number);
	}
	check(!readable(channel->fd, 0), "a second event");
}

static void completion_events(struct device *dev, const struct test_case *self)
{
	struct sink sink = sink_open(dev);
	struct own *idle = own_make(cq_plan(sink.arena, false));
	struct mlx5dv_devx_event_channel *channel = subscribe(sink.cq, EVENT_COMPLETION, self->variant);
	struct mlx5dv_devx_event_channel *other = subscribe(idle, EVENT_COMPLETION, self->variant);

	for (int round = 0; round < 6; round++) {
		own_arm(sink.cq, round);
		deliver(&sink);
		expect_cookie(channel, self->variant, EVENT_COMPLETION, sink.cq->number);
	}
	check(!readable(other->fd, 0), "another CQ's channel has an event");
	/* Either may go first. */
	own_destroy(idle);
	mlx5dv_devx_destroy_event_channel(other);
	mlx5dv_devx_destroy_event_channel(channel);
	own_arm(sink.cq, 6);
	deliver(&sink);
}

static void event_descriptor(struct device *dev, const struct test_case *self)
{
	struct mlx5dv_devx_event_channel *channel = made(mlx5dv_devx_create_event_channel(dev->context, 0));
	struct sink sink = sink_open(dev);
	int fd = eventfd(0, 0);

	must(mlx5dv_devx_subscribe_devx_event_fd(channel, fd, sink.cq->object, EVENT_COMPLETION));
	own_arm(sink.cq, 0);
	check(!readable(fd, 0), "an event before any completion");
	deliver(&sink);
	check(readable(fd, PATIENCE_MS), "no event");
}

static void last_wqe_event(struct device *dev, const struct test_case *self)
{
	struct sink sink = sink_open(dev);
	struct own *qp = own_make(qp_plan(sink.arena, MLX5_QPC_ST_RC, sink.cq, sink.rmp));
	struct mlx5dv_devx_event_channel *channel = subscribe(qp, EVENT_LAST_WQE, self->variant);

	own_connect(qp, sink.source);
	must(own_modify(qp, qp_command(MLX5_CMD_OP_2ERR_QP, qp->number)));
	expect_cookie(channel, self->variant, EVENT_LAST_WQE, qp->number);
	expect_no_event(dev);
}

static void verbs_qp(struct device *dev, const struct test_case *self)
{
	struct loop loop = loop_open(dev, RC);
	struct ibv_qp *qp = loop.a->qp;
	struct command query = qp_command(MLX5_CMD_OP_QUERY_QP, qp->qp_num);
	struct command stop = qp_command(MLX5_CMD_OP_2ERR_QP, qp->qp_num);

	must(mlx5dv_devx_qp_query(qp, query.in, query.length, query.out, sizeof(query.out)));
	check_equal(DEVX_GET(query_qp_out, query.out, qpc.state), MLX5_QPC_STATE_RTS);
	check_equal(DEVX_GET(query_qp_out, query.out, qpc.remote_qpn), loop.b->qp->qp_num);
	check(DEVX_GET(query_qp_out, query.out, qpc.counter_set_id), "UCX finds no counter set");

	post_recv(loop.a, 0, 8);
	must(mlx5dv_devx_qp_modify(qp, stop.in, stop.length, stop.out, DEVX_ST_SZ_BYTES(qp_2err_out)));
	expect(loop.a->recv_cq, IBV_WC_WR_FLUSH_ERR);
	loop_restart(loop);
	check_delivery(loop.a, loop.b);
	loop_destroy(loop);
}

/* Programs print firmware's status and syndrome. */
static void refusal(struct device *dev, const struct test_case *self)
{
	struct own *cq = cq_plan(arena_open(dev, false), false);

	SET(create_cq, &cq->create, cq_context.log_cq_size, 31);
	not_made(own_try(cq), EREMOTEIO);
	check(DEVX_GET(create_cq_out, cq->create.out, status), "no status");
	check(DEVX_GET(create_cq_out, cq->create.out, syndrome), "no syndrome");
}

static void unprivileged(struct device *dev, const struct test_case *self)
{
	give_up_root();
	cyclic_rmp(device_open(), self);
}

#define OMIT_DATA MLX5DV_DEVX_CREATE_EVENT_CHANNEL_FLAGS_OMIT_EV_DATA

const struct test_case devx_cases[] = {
	{ "devx/cyclic-rmp", SOLO, cyclic_rmp },
	{ "devx/ksm", SOLO, ksm },
	{ "devx/ksm-offset", SOLO, ksm, .variant = 0x140 },
	{ "devx/completion-events", SOLO, completion_events },
	{ "devx/completion-cookies", SOLO, completion_events, .variant = OMIT_DATA },
	{ "devx/eventfd", SOLO, event_descriptor },
	{ "devx/last-wqe-event", SOLO, last_wqe_event },
	{ "devx/last-wqe-cookie", SOLO, last_wqe_event, .variant = OMIT_DATA },
	{ "devx/verbs-qp", SOLO, verbs_qp },
	{ "devx/refusal", SOLO, refusal },
	{ "devx/unprivileged", SOLO, unprivileged },
	{}
};
