// SPDX-License-Identifier: GPL-2.0
/*
 * verbs-misuse: does, as nobody, what should harm no other user of the card.
 *
 *   verbs-misuse DEVICE rearm   arms a CQ out of turn until it gets an error
 *   verbs-misuse DEVICE join    joins a group with no LID, and then asks for
 *                               port 1, which must be InfiniBand
 */
#include <endian.h>
#include <stdio.h>
#include <time.h>

#include <infiniband/mlx4dv.h>
#include <infiniband/mlx5dv.h>

#include "work.h"

#define CQ_DOORBELL	0x20
#define SN_SHIFT	28
#define INDEX_MASK	0xffffff
#define BATCH		256
#define MLX4_ARM_ANY	(2 << 24)

/* @sn has the sequence number and the consumer index. */
static void arm_mlx5(struct ibv_cq *cq, uint32_t sn)
{
	struct mlx5dv_cq dv = {};
	struct mlx5dv_obj object = { .cq = { cq, &dv } };

	must(mlx5dv_init_obj(&object, MLX5DV_OBJ_CQ));
	dv.dbrec[1] = htobe32(sn);
	__atomic_store_n((uint64_t *)(dv.cq_uar + CQ_DOORBELL),
			 htobe64((uint64_t)sn << 32 | dv.cqn), __ATOMIC_SEQ_CST);
}

static void arm_mlx4(struct ibv_cq *cq, uint32_t sn)
{
	struct mlx4dv_cq dv = { .comp_mask = MLX4DV_CQ_MASK_UAR };
	struct mlx4dv_obj object = { .cq = { cq, &dv } };

	must(mlx4dv_init_obj(&object, MLX4DV_OBJ_CQ));
	*dv.arm_db = htobe32(sn | MLX4_ARM_ANY);
	__atomic_store_n((uint64_t *)(dv.cq_uar + CQ_DOORBELL),
			 htobe64((uint64_t)((sn & ~INDEX_MASK) | MLX4_ARM_ANY | dv.cqn) << 32 |
				 (sn & INDEX_MASK)), __ATOMIC_SEQ_CST);
}

static void rearm(struct device *dev)
{
	struct ibv_cq *cq = made(ibv_create_cq(dev->context, 2 * BATCH, NULL, NULL, 0));
	struct end_config config = end_defaults(dev, RC);
	struct end *end = end_create(dev, &config);
	struct ibv_qp_init_attr init = {
		.send_cq = cq, .recv_cq = cq, .cap = { BATCH, 1, 1, 1 }, .qp_type = IBV_QPT_RC,
	};
	typeof(arm_mlx4) *arm = device_is_mlx5(dev->context->device) ? arm_mlx5 : arm_mlx4;
	time_t deadline = time(NULL) + PATIENCE_MS / 1000;

	end->qp = made(ibv_create_qp(dev->pd, &init));
	end->recv_qp = end->qp;
	end_connect(end, &end->self);
	qp_move(end->qp, IBV_QPS_ERR);
	puts("ready");
	fflush(stdout);
	getchar();

	for (uint32_t sent = 0, polled = 0; !readable(dev->context->async_fd, 0);) {
		struct ibv_wc wc;

		/* Each send is flushed at once. */
		for (; sent - polled < BATCH; sent++) {
			arm(cq, (sent & 3) << SN_SHIFT | (sent & INDEX_MASK));
			post_send(end, 8);
		}
		while (polled != sent) {
			int found = ibv_poll_cq(cq, 1, &wc);

			check(found >= 0 && time(NULL) < deadline, "no overflow was noticed");
			polled += found;
		}
	}
	for (struct ibv_async_event event = {}; event.element.cq != cq;) {
		must(ibv_get_async_event(dev->context, &event));
		check_equal(event.event_type, IBV_EVENT_CQ_ERR);
		ibv_ack_async_event(&event);
	}
}

static void join(struct device *dev)
{
	struct end_config config = end_defaults(dev, UD);
	struct ibv_qp *qp = end_create(dev, &config)->qp;
	int mask = IBV_QP_STATE | IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_QKEY;
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_INIT, .port_num = 1 };
	union ibv_gid group = group_gid(1);

	qp_move(qp, IBV_QPS_RESET);
	must(ibv_attach_mcast(qp, &group, 0));
	must_fail(ibv_modify_qp(qp, &attr, mask), EINVAL);
	must(ibv_detach_mcast(qp, &group, 0));
	must(ibv_modify_qp(qp, &attr, mask));
}

int main(int argc, char **argv)
{
	if (argc != 3 || (strcmp(argv[2], "rearm") && strcmp(argv[2], "join")))
		conclude(FAILED, "usage: verbs-misuse DEVICE rearm|join");
	chosen.name = argv[1];
	give_up_root();
	(strcmp(argv[2], "join") ? rearm : join)(device_open());
	return 0;
}
