// SPDX-License-Identifier: GPL-2.0
/* Further steps for the comparison of two drivers; see programs/tour.c. */
#include "dc.h"
#include "devx.h"

#define MESSAGE 8

/* Single pages: a longer buffer's page size depends on luck. */
static struct end *small_dc(struct device *dev, bool odd)
{
	struct end_config config = end_defaults(dev, RC_SRQ);
	struct end *end;

	config.cap = (struct ibv_qp_cap){ 4, 4, 1, 1 };
	config.buffer_bytes = PAGE;
	if (odd) {
		config.access = IBV_ACCESS_REMOTE_READ;
		config.global = true;
		config.mtu = IBV_MTU_512;
		config.timeout = 17;
		config.retry = 5;
		config.rnr_retry = 3;
		config.rnr_timer = 9;
		config.reads = 3;
	}
	end = dc_create(dev, &config);
	dc_aim(end, &end->self);
	return end;
}

static void dc_write(struct device *dev, const struct test_case *self)
{
	struct end *end = small_dc(dev, false);

	dc_post(end, work_of(end, IBV_WR_RDMA_WRITE, 0, MESSAGE), DC_KEY);
	expect_ok(end->send_cq);
	end_destroy(end);
}

static void dc_attributes(struct device *dev, const struct test_case *self)
{
	struct end *end = small_dc(dev, true);
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	must(ibv_query_qp(end->recv_qp, &attr, IBV_QP_PATH_MTU, &init));
	qp_move(end->qp, IBV_QPS_ERR);
	qp_move(end->qp, IBV_QPS_RESET);
	end_destroy(end);
}

/* The process writes these commands, so what differs is what a driver has forced. */
static void devx_objects(struct device *dev, const struct test_case *self)
{
	struct arena *arena = arena_open(dev, self->variant);
	struct ibv_mr *mr = region_create(dev->pd, PAGE, ACCESS_ALL);
	struct own *cq = own_make(cq_plan(arena, true)), *rmp = own_make(rmp_plan(arena));
	struct own *qp = own_make(qp_plan(arena, MLX5_QPC_ST_RC, cq, rmp));

	must(own_modify(qp, qp_command(MLX5_CMD_OP_2RST_QP, qp->number)));
	own_destroy(own_make(dct_plan(arena, cq, rmp)));
	own_destroy(own_make(ksm_plan(arena, &mr, 1, 0)));
	own_destroy(qp);
	own_destroy(rmp);
	own_destroy(cq);
	arena_close(arena);
}

/* Read-only, and off a page's start. */
static void devx_umem(struct device *dev, const struct test_case *self)
{
	must(mlx5dv_devx_umem_dereg(made(mlx5dv_devx_umem_reg(dev->context, pages_alloc(PAGE) + 0x140,
							      MESSAGE, 0))));
}

const struct test_case tour_cases[] = {
	{ "tour/dc-write", SOLO, dc_write },
	{ "tour/dc-attributes", SOLO, dc_attributes },
	{ "tour/devx-objects", SOLO, devx_objects },
	{ "tour/devx-dmabuf", SOLO, devx_objects, .variant = true },
	{ "tour/devx-umem", SOLO, devx_umem },
	{}
};
