// SPDX-License-Identifier: GPL-2.0
/*
 * A context cannot use another's keys or queues. Two contexts in one process
 * stand for two processes: neither the kernel nor the card tells them apart.
 */
#include <infiniband/mlx4dv.h>
#include <infiniband/mlx5dv.h>

#include "case.h"

#define LENGTH 200
#define CQ_DOORBELL 0x20

static void foreign_keys(struct device *dev, const struct test_case *self)
{
	struct ibv_mr *secret = region_create(device_open()->pd, PAGE, ACCESS_ALL);
	struct loop loop = loop_open(dev, RC);
	struct work work = work_of(loop.a, IBV_WR_RDMA_WRITE, 0, LENGTH);
	uint64_t address = (uintptr_t)secret->addr;

	pattern_fill(secret->addr, PAGE, seed);
	pattern_fill(loop.b->buffer, PAGE, ~seed);
	check_refused(loop, IBV_WR_RDMA_READ, address, secret->rkey, LENGTH);
	check_refused(loop, IBV_WR_RDMA_WRITE, address, secret->rkey, LENGTH);

	work.sge = sge_of(secret, 0, LENGTH);
	work_post(loop.a, work);
	expect(loop.a->send_cq, IBV_WC_LOC_PROT_ERR);
	loop_restart(loop);

	post_recv_list(loop.b, 0, &work.sge, 1);
	post_send(loop.a, LENGTH);
	expect(loop.b->recv_cq, IBV_WC_LOC_PROT_ERR);
	check_pattern(secret->addr, PAGE, seed);
	check_pattern(loop.b->buffer, PAGE, ~seed);
}

/* The keys by which kernel QPs name physical memory, on the cards we know. */
static void reserved_keys(struct device *dev, const struct test_case *self)
{
	static const uint32_t keys[] = { 0, 0x500, 0x8000 };
	struct loop loop = loop_open(dev, RC);
	struct work work = work_of(loop.a, IBV_WR_RDMA_WRITE, 0, LENGTH);

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		doing("key %#x", keys[i]);
		work.sge = (struct ibv_sge){ 16 * MIB, LENGTH, keys[i] };
		work_post(loop.a, work);
		expect(loop.a->send_cq, IBV_WC_LOC_PROT_ERR);
		loop_restart(loop);
		check_refused(loop, IBV_WR_RDMA_READ, 16 * MIB, keys[i], LENGTH);
	}
}

static void check_still_reachable(struct loop owner, void *memory, uint32_t rkey)
{
	check_reachable(owner, memory, (uintptr_t)memory, rkey, LENGTH);
}

static void foreign_invalidate(struct device *dev, const struct test_case *self)
{
	struct device *other = device_open();
	struct ibv_mw *mw = window_create(other, IBV_MW_TYPE_2);
	struct ibv_mr *mr = region_create(other->pd, PAGE, ACCESS_ALL | IBV_ACCESS_MW_BIND);
	struct ibv_mw_bind_info range = { mr, (uintptr_t)mr->addr, PAGE, ACCESS_REMOTE };
	struct loop owner = loop_open(other, RC), loop = loop_open(dev, RC);
	struct work work = work_of(loop.a, IBV_WR_LOCAL_INV, 0, 0);
	uint32_t keys[] = { mr->rkey, window_bind(owner.b, mw, range) };

	expect_ok(owner.b->send_cq);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		doing(i ? "a window" : "a region");
		work.wr.invalidate_rkey = keys[i];
		work_post(loop.a, work);
		check(wait_wc(loop.a->send_cq).status, "another's key was invalidated");
		check_still_reachable(owner, mr->addr, keys[i]);
		loop_restart(loop);
	}
}

/* The bind may fail, or the window may be useless; the memory stays closed. */
static void foreign_bind(struct device *dev, const struct test_case *self)
{
	struct ibv_mw *mw = window_create(dev, IBV_MW_TYPE_2);
	struct ibv_mr *secret = region_create(device_open()->pd, PAGE,
					      ACCESS_ALL | IBV_ACCESS_MW_BIND);
	struct ibv_mw_bind_info range = { secret, (uintptr_t)secret->addr, PAGE, ACCESS_REMOTE };
	struct loop loop = loop_open(dev, RC);

	window_bind(loop.b, mw, range);
	if (wait_wc(loop.b->send_cq).status)
		loop_restart(loop);
	check_refused(loop, IBV_WR_RDMA_READ, range.addr, mw->rkey, LENGTH);
}

struct bell {
	uint64_t *address;
	uint64_t value;
};

/* Writes a fresh CQ's arming record, and works out the doorbell that follows. */
static struct bell bell_of(struct ibv_cq *cq)
{
	struct mlx4dv_cq cq4 = { .comp_mask = MLX4DV_CQ_MASK_UAR };
	struct mlx4dv_obj object4 = { .cq = { cq, &cq4 } };
	struct mlx5dv_cq cq5 = {};
	struct mlx5dv_obj object5 = { .cq = { cq, &cq5 } };
	uint32_t command;

	if (device_is_mlx5(cq->context->device)) {
		must(mlx5dv_init_obj(&object5, MLX5DV_OBJ_CQ));
		cq5.dbrec[1] = 0;
		return (struct bell){ cq5.cq_uar + CQ_DOORBELL, htobe64(cq5.cqn) };
	}
	must(mlx4dv_init_obj(&object4, MLX4DV_OBJ_CQ));
	command = cq4.arm_sn << 28 | 2 << 24;
	*cq4.arm_db = htobe32(command);
	return (struct bell){
		cq4.cq_uar + CQ_DOORBELL, htobe64((uint64_t)(command | cq4.cqn) << 32),
	};
}

static void ring(uint64_t *address, uint64_t value)
{
	__atomic_store_n(address, value, __ATOMIC_SEQ_CST);
}

/* The same doorbell does nothing on the intruder's page and works on the owner's. */
static void foreign_doorbell(struct device *dev, const struct test_case *self)
{
	struct bell intruder = bell_of(cq_create(device_open(), 1, 0));
	struct loop loop = loop_open(dev, RC);
	struct ibv_cq *cq = loop.b->recv_cq;
	struct bell owner = bell_of(cq);

	post_recv(loop.b, 0, 8);
	post_recv(loop.b, 1, 8);
	ring(intruder.address, owner.value);
	post_send(loop.a, 8);
	expect_ok(loop.a->send_cq);
	check(!readable(cq->channel->fd, 50), "another context armed the CQ");

	ring(owner.address, owner.value);
	post_send(loop.a, 8);
	wait_cq_event(cq);
}

const struct test_case guard_cases[] = {
	{ "guard/keys", SOLO, foreign_keys },
	{ "guard/reserved-keys", SOLO, reserved_keys },
	{ "guard/invalidate", SOLO, foreign_invalidate },
	{ "guard/bind", SOLO, foreign_bind },
	{ "guard/doorbell", SOLO, foreign_doorbell },
	{}
};
