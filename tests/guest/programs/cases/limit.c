// SPDX-License-Identifier: GPL-2.0
/* Each size that the device advertises can be had, and one beyond the card is EINVAL. */
#include "case.h"

#define MOST_SGES 64
#define PIECE 50
#define MLX5_RING_ENTRIES 32768
/* A request of 1024 bytes, less the 192 that libmlx5 keeps for binding a window. */
#define MLX5_RC_SEND_SGES 52

static struct ibv_qp *try_qp(struct device *dev, struct ibv_qp_cap cap)
{
	struct ibv_cq *cq = cq_create(dev, 1, 0);
	struct ibv_qp_init_attr attr = {
		.qp_type = IBV_QPT_RC,
		.send_cq = cq,
		.recv_cq = cq,
		.cap = cap,
	};

	return ibv_create_qp(dev->pd, &attr);
}

static void qp_size(struct device *dev, const struct test_case *self)
{
	struct ibv_qp_cap cap = { 1, 1, 1, 1 };
	uint32_t *size = (void *)&cap + self->variant;
	bool depth = size == &cap.max_send_wr || size == &cap.max_recv_wr;

	*size = depth ? dev->attr.max_qp_wr : dev->attr.max_sge;
	doing("%u", *size);
	must(ibv_destroy_qp(made(try_qp(dev, cap))));
	/* Providers round receive SGEs up and report that, so it must be accepted. */
	while (size == &cap.max_recv_sge && !powerof2(*size))
		++*size;
	/* mlx5 advertises what every send queue can have, and its rings hold more. */
	if (device_is_mlx5(dev->context->device)) {
		if (size == &cap.max_recv_wr)
			*size = MLX5_RING_ENTRIES;
		if (size == &cap.max_send_sge)
			*size = MLX5_RC_SEND_SGES;
		doing("%u", *size);
		must(ibv_destroy_qp(made(try_qp(dev, cap))));
	}
	doing("%u", ++*size);
	not_made(try_qp(dev, cap), EINVAL);
}

/* Fills the deepest rings that the card has, and uses their first and last entries. */
static void full_rings(struct device *dev, const struct test_case *self)
{
	bool mlx5 = device_is_mlx5(dev->context->device);
	struct end_config config = end_defaults(dev, self->transport);
	uint32_t depth = mlx5 ? MLX5_RING_ENTRIES : dev->attr.max_qp_wr;
	struct ibv_wc wc;
	struct loop loop;

	config.cap.max_recv_wr = depth;
	/* A datagram's request takes two blocks. */
	if (self->transport == UD)
		config.cap.max_send_wr = mlx5 ? depth / 2 : depth;
	loop = loop_create(dev, &config);
	for (uint32_t i = 0; i < depth; i++)
		post_recv(loop.b, i, 100);
	post_send(loop.a, 100);
	check_equal(expect_ok(loop.b->recv_cq).wr_id, 0);
	qp_move(loop.b->qp, IBV_QPS_ERR);
	for (uint32_t i = 1; i < depth; i++) {
		wc = expect(loop.b->recv_cq, IBV_WC_WR_FLUSH_ERR);
		check_equal(wc.wr_id, i);
	}
}

static void cq_size(struct device *dev, const struct test_case *self)
{
	int most = dev->attr.max_cqe;
	struct ibv_cq *cq;

	cq_destroy(cq_create(dev, most, 0));
	not_made(ibv_create_cq(dev->context, most + 1, NULL, NULL, 0), EINVAL);
	cq = cq_create(dev, 1, 0);
	must_fail(ibv_resize_cq(cq, most + 1), EINVAL);
	must(ibv_resize_cq(cq, most));
}

static struct ibv_srq *try_srq(struct device *dev, uint32_t depth, uint32_t sges)
{
	struct ibv_srq_init_attr attr = { .attr = { depth, sges } };

	return ibv_create_srq(dev->pd, &attr);
}

static void srq_size(struct device *dev, const struct test_case *self)
{
	const struct ibv_device_attr *most = &dev->attr;

	require(most->max_srq, "no SRQs");
	must(ibv_destroy_srq(made(try_srq(dev, most->max_srq_wr, 1))));
	not_made(try_srq(dev, most->max_srq_wr + 1, 1), EINVAL);
	must(ibv_destroy_srq(made(try_srq(dev, 1, most->max_srq_sge))));
	not_made(try_srq(dev, 1, most->max_srq_sge + 1), EINVAL);
}

/* Every other PIECE of the buffer, so that no two SGEs could be merged. */
static void spread(struct end *end, struct ibv_sge *list, int count)
{
	check(count <= MOST_SGES, "%d SGEs are more than this test can post", count);
	for (int i = 0; i < count; i++)
		list[i] = sge_of(end->mr, 2 * i * PIECE, PIECE);
}

static void most_sges(struct device *dev, const struct test_case *self)
{
	enum ibv_wr_opcode opcode = self->variant;
	struct end_config config = end_defaults(dev, self->transport);
	int count = opcode == IBV_WR_RDMA_READ ? dev->attr.max_sge_rd : dev->attr.max_sge;
	struct ibv_sge local[MOST_SGES], remote[MOST_SGES];
	int remote_stride = PIECE;
	struct loop loop;
	struct work work;

	if (self->transport == RC_SRQ)
		count = MIN(count, dev->attr.max_srq_sge);
	doing("%d SGEs", count);
	config.cap.max_send_sge = count;
	config.cap.max_recv_sge = count;
	config.mtu = dev->port.active_mtu;
	loop = loop_create(dev, &config);
	pattern_fill(loop.a->buffer, config.buffer_bytes, seed);
	pattern_fill(loop.b->buffer, config.buffer_bytes, ~seed);
	spread(loop.a, local, count);
	if (opcode == IBV_WR_SEND) {
		spread(loop.b, remote, count);
		post_recv_list(loop.b, 0, remote, count);
		remote_stride *= 2;
	}
	work = work_of(loop.a, opcode, 0, 0);
	work.wr.sg_list = local;
	work.wr.num_sge = count;
	post_chain(loop.a, &work.wr);
	expect_ok(loop.a->send_cq);
	if (opcode == IBV_WR_SEND)
		expect_ok(loop.b->recv_cq);
	for (int i = 0; i < count; i++)
		check_bytes(loop.a->buffer + 2 * i * PIECE,
			    loop.b->buffer + i * remote_stride, PIECE);
}

static void read_depth(struct device *dev, const struct test_case *self)
{
	struct end_config config = end_defaults(dev, RC);
	int depth = MIN(dev->attr.max_qp_rd_atom, dev->attr.max_qp_init_rd_atom);
	struct loop loop;

	config.reads = MIN(depth, UINT8_MAX);
	config.cap.max_send_wr = 2 * config.reads;
	config.buffer_bytes = 2 * config.reads * PAGE;
	loop = loop_create(dev, &config);
	check_equal(qp_query(loop.a->qp).max_rd_atomic, config.reads);
	check_equal(qp_query(loop.b->qp).max_dest_rd_atomic, config.reads);
	pattern_fill(loop.b->buffer, config.buffer_bytes, seed);
	for (int i = 0; i < 2 * config.reads; i++)
		work_post(loop.a, work_of(loop.a, IBV_WR_RDMA_READ, i * PAGE, PAGE));
	for (int i = 0; i < 2 * config.reads; i++)
		expect_ok(loop.a->send_cq);
	check_pattern(loop.a->buffer, config.buffer_bytes, seed);
}

static void group_members(struct device *dev, const struct test_case *self)
{
	struct ibv_cq *cq = cq_create(dev, 1, 0);
	union ibv_gid group = group_gid(1);

	require(dev->attr.max_mcast_grp, "no multicast");
	for (int i = 0; i <= dev->attr.max_mcast_qp_attach; i++) {
		struct ibv_qp_init_attr attr = {
			.qp_type = IBV_QPT_UD,
			.send_cq = cq,
			.recv_cq = cq,
			.cap = { 1, 1, 1, 1 },
		};
		struct ibv_qp_attr init = { .qp_state = IBV_QPS_INIT, .port_num = chosen.port };
		struct ibv_qp *qp = made(ibv_create_qp(dev->pd, &attr));

		doing("member %d", i + 1);
		must(ibv_modify_qp(qp, &init, IBV_QP_STATE | IBV_QP_PORT |
				   IBV_QP_PKEY_INDEX | IBV_QP_QKEY));
		must_fail(ibv_attach_mcast(qp, &group, GROUP_LID(1)),
			  i < dev->attr.max_mcast_qp_attach ? 0 : ENOMEM);
	}
}

#define CAP(field) offsetof(struct ibv_qp_cap, field)

const struct test_case limit_cases[] = {
	{ "limit/send-depth", SOLO, qp_size, RC, CAP(max_send_wr) },
	{ "limit/recv-depth", SOLO, qp_size, RC, CAP(max_recv_wr) },
	{ "limit/send-sges", SOLO, qp_size, RC, CAP(max_send_sge) },
	{ "limit/recv-sges", SOLO, qp_size, RC, CAP(max_recv_sge) },
	{ "limit/full-rings/rc", SOLO, full_rings, RC },
	{ "limit/full-rings/ud", SOLO, full_rings, UD },
	{ "limit/srq", SOLO, srq_size },
	{ "limit/post-send", SOLO, most_sges, RC, IBV_WR_SEND },
	{ "limit/post-srq", SOLO, most_sges, RC_SRQ, IBV_WR_SEND },
	{ "limit/post-write", SOLO, most_sges, RC, IBV_WR_RDMA_WRITE },
	{ "limit/post-read", SOLO, most_sges, RC, IBV_WR_RDMA_READ },
	{ "limit/read-depth", SOLO, read_depth },
	{ "limit/group-members", SOLO, group_members },
	{ "limit/cq", SOLO, cq_size },
	{}
};
