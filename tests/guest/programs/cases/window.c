// SPDX-License-Identifier: GPL-2.0
/* Memory windows: end b binds one, and end a tries what it allows. */
#include "case.h"

#define OFFSET (PAGE - 96)
#define LENGTH 5000

struct view {
	struct loop loop;
	struct ibv_mw *mw;
	struct ibv_mw_bind_info range;
	void *memory;
};

static struct view view_create(struct device *dev, enum ibv_mw_type type, int mr_access)
{
	struct view view = { .mw = window_create(dev, type) };
	struct ibv_mr *mr = region_create(dev->pd, 4 * PAGE, mr_access);

	view.loop = loop_open(dev, RC);
	view.memory = mr->addr + OFFSET;
	view.range = (struct ibv_mw_bind_info){
		mr, (uintptr_t)view.memory, LENGTH, ACCESS_REMOTE,
	};
	return view;
}

static void bind_view(struct view *view)
{
	window_bind(view->loop.b, view->mw, view->range);
	check_equal(expect_ok(view->loop.b->send_cq).opcode, IBV_WC_BIND_MW);
}

static void check_view(struct view *view)
{
	check_reachable(view->loop, view->memory, view->range.addr, view->mw->rkey,
			view->range.length);
}

/* The region itself gives the peer no right: all come from the window. */
static struct view view_open(struct device *dev, enum ibv_mw_type type)
{
	struct view view = view_create(dev, type, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND);

	bind_view(&view);
	check_view(&view);
	return view;
}

static void check_closed(struct view *view, uint32_t rkey)
{
	check_refused(view->loop, IBV_WR_RDMA_READ, view->range.addr, rkey, 8);
}

static void bounds(struct device *dev, const struct test_case *self)
{
	struct view view = view_open(dev, self->variant);

	check_refused(view.loop, IBV_WR_RDMA_WRITE, view.range.addr + 1,
		      view.mw->rkey, LENGTH);
}

static void deallocate(struct device *dev, const struct test_case *self)
{
	struct view view = view_open(dev, self->variant);
	uint32_t rkey = view.mw->rkey;

	must(ibv_dealloc_mw(view.mw));
	check_closed(&view, rkey);
	must(ibv_dereg_mr(view.range.mr));
}

static void rebind(struct device *dev, const struct test_case *self)
{
	struct view view = view_open(dev, IBV_MW_TYPE_1);
	uint32_t first = view.mw->rkey;

	view.memory += 8;
	view.range.addr += 8;
	bind_view(&view);
	check_view(&view);
	check_closed(&view, first);

	view.range.mw_access_flags = IBV_ACCESS_REMOTE_READ;
	bind_view(&view);
	check_refused(view.loop, IBV_WR_RDMA_WRITE, view.range.addr, view.mw->rkey, 8);

	view.range.length = 0;
	bind_view(&view);
	check_closed(&view, view.mw->rkey);
}

static void invalidate(struct view *view)
{
	struct work work = work_of(view->loop.b, IBV_WR_LOCAL_INV, 0, 0);

	work.wr.invalidate_rkey = view->mw->rkey;
	work_post(view->loop.b, work);
	check_equal(expect_ok(view->loop.b->send_cq).opcode, IBV_WC_LOCAL_INV);
}

static void local_invalidate(struct device *dev, const struct test_case *self)
{
	struct view view = view_open(dev, IBV_MW_TYPE_2);

	invalidate(&view);
	bind_view(&view);
	check_view(&view);
	invalidate(&view);
	check_closed(&view, view.mw->rkey);
}

static void remote_invalidate(struct device *dev, const struct test_case *self)
{
	struct view view = view_open(dev, IBV_MW_TYPE_2);
	struct work work = work_of(view.loop.a, IBV_WR_SEND_WITH_INV, 0, 100);
	struct ibv_wc wc;

	post_recv(view.loop.b, 0, 100);
	work.wr.invalidate_rkey = view.mw->rkey;
	work_post(view.loop.a, work);
	expect_ok(view.loop.a->send_cq);
	wc = expect_ok(view.loop.b->recv_cq);
	check(wc.wc_flags & IBV_WC_WITH_INV, "the completion names no key");
	check_equal(wc.invalidated_rkey, view.mw->rkey);
	check_bytes(view.loop.b->buffer, view.loop.a->buffer, 100);
	check_closed(&view, view.mw->rkey);
}

/* A type 1 window serves its whole PD, a type 2 window only the QP that bound it. */
static void other_qp(struct device *dev, const struct test_case *self)
{
	struct view view = view_open(dev, self->variant);

	view.loop = loop_open(dev, RC);
	if (self->variant == IBV_MW_TYPE_1)
		check_view(&view);
	else
		check_closed(&view, view.mw->rkey);
}

/* mlx4 refuses the bind; mlx5 checks the region only when the window is used. */
static void read_only_region(struct device *dev, const struct test_case *self)
{
	struct view view = view_create(dev, IBV_MW_TYPE_1, IBV_ACCESS_MW_BIND);
	enum ibv_wc_status status;

	window_bind(view.loop.b, view.mw, view.range);
	status = wait_wc(view.loop.b->send_cq).status;
	if (status != IBV_WC_SUCCESS) {
		check_equal(status, IBV_WC_MW_BIND_ERR);
		loop_restart(view.loop);
	}
	check_refused(view.loop, IBV_WR_RDMA_WRITE, view.range.addr, view.mw->rkey, 8);
}

/* A card may refuse to move a region under its window, but not keep it in secret. */
static void rereg(struct device *dev, const struct test_case *self)
{
	const int access = ACCESS_ALL | IBV_ACCESS_MW_BIND;
	struct view view = view_create(dev, self->variant, access);
	struct ibv_mr *mr = view.range.mr;
	void *pages = pages_alloc(PAGE);
	uint32_t rkey = mr->rkey;

	bind_view(&view);
	if (ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, pages, PAGE, 0)) {
		check_equal(mr->rkey, rkey);
		check_view(&view);
		must(ibv_dealloc_mw(view.mw));
		must(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, pages, PAGE, 0));
	} else {
		check_closed(&view, view.mw->rkey);
		must(ibv_dealloc_mw(view.mw));
	}
	check_closed(&view, rkey);

	/* The region has kept its right to have windows. */
	view.mw = window_create(dev, self->variant);
	view.memory = pages;
	view.range = (struct ibv_mw_bind_info){ mr, (uintptr_t)pages, PAGE, ACCESS_REMOTE };
	bind_view(&view);
	check_view(&view);
}

/* Either the region stays, or its window closes with it. */
static void dereg(struct device *dev, const struct test_case *self)
{
	struct view view = view_open(dev, self->variant);

	if (ibv_dereg_mr(view.range.mr)) {
		check_view(&view);
		must(ibv_dealloc_mw(view.mw));
		must(ibv_dereg_mr(view.range.mr));
	} else {
		check_closed(&view, view.mw->rkey);
	}
}

/* The key of a window that is gone must not open the regions that come after it. */
static void dead_key(struct device *dev, const struct test_case *self)
{
	struct view view = view_create(dev, self->variant,
				       IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND);
	uint32_t rkey;

	for (int binds = 1; binds <= 4; binds++) {
		view.mw = window_create(dev, self->variant);
		bind_view(&view);
		for (int i = 1; i < binds; i++) {
			if (self->variant == IBV_MW_TYPE_2)
				invalidate(&view);
			bind_view(&view);
		}
		rkey = view.mw->rkey;
		must(ibv_dealloc_mw(view.mw));

		for (int i = 0; i < 8; i++) {
			struct ibv_mr *mr = made(ibv_reg_mr(dev->pd, view.memory, 8, ACCESS_ALL));

			check(mr->rkey != rkey, "a new region has the dead key %#x", rkey);
			must(ibv_dereg_mr(mr));
		}
	}
	check_closed(&view, rkey);
}

const struct test_case window_cases[] = {
	{ "window/type1/bounds", SOLO, bounds, RC, IBV_MW_TYPE_1 },
	{ "window/type1/deallocate", SOLO, deallocate, RC, IBV_MW_TYPE_1 },
	{ "window/type1/dereg", SOLO, dereg, RC, IBV_MW_TYPE_1 },
	{ "window/type1/other-qp", SOLO, other_qp, RC, IBV_MW_TYPE_1 },
	{ "window/type1/rebind", SOLO, rebind },
	{ "window/type1/read-only-region", SOLO, read_only_region },
	{ "window/type2/bounds", SOLO, bounds, RC, IBV_MW_TYPE_2 },
	{ "window/type2/deallocate", SOLO, deallocate, RC, IBV_MW_TYPE_2 },
	{ "window/type2/dereg", SOLO, dereg, RC, IBV_MW_TYPE_2 },
	{ "window/type2/other-qp", SOLO, other_qp, RC, IBV_MW_TYPE_2 },
	{ "window/type2/local-invalidate", SOLO, local_invalidate },
	{ "window/type2/remote-invalidate", SOLO, remote_invalidate },
	{ "dead-key/type1/rereg", SOLO, rereg, RC, IBV_MW_TYPE_1 },
	{ "dead-key/type1/reuse", SOLO, dead_key, RC, IBV_MW_TYPE_1 },
	{ "dead-key/type2/rereg", SOLO, rereg, RC, IBV_MW_TYPE_2 },
	{ "dead-key/type2/reuse", SOLO, dead_key, RC, IBV_MW_TYPE_2 },
	{}
};
