// SPDX-License-Identifier: GPL-2.0
/*
 * WQs. Each is a raw-packet QP that only receives, and a table of them is a run of
 * numbers. A QP needs a port, so a WQ starts only once an RSS QP has given it one.
 */
#include "ib/wq.h"
#include "priv.h"

struct cx_mlx4_ib_wq {
	struct ib_wq ib;
	struct cx_mlx4_ib_qp qp;
	struct mutex lock;		/* protects ib.state and @port */
	u8 port;			/* or 0 */
};

struct cx_mlx4_ib_wq_table {
	struct ib_rwq_ind_table ib;
};

#define to_cx_mlx4_wq(p)	container_of(p, struct cx_mlx4_ib_wq, ib)

void cx_mlx4_wq_numbers_free(struct cx_ib_ucontext *base)
{
	struct cx_mlx4_ib_ucontext *ctx = to_cx_mlx4_ucontext(base);

	cx_mlx4_qp_range_free(cx_mlx4_of(base), ctx->next_wq, ctx->wqs_left);
	ctx->wqs_left = 0;
}

/* The first WQ of a table says how many there are to be. */
static int cx_mlx4_wq_take_number(struct cx_ib_qp *qp, u32 run)
{
	struct cx_mlx4_ib_ucontext *ctx = to_cx_mlx4_ucontext(qp->mem.ctx);
	int err;

	guard(mutex)(&ctx->wq_lock);
	if (run > 1 || !ctx->wqs_left) {
		cx_mlx4_wq_numbers_free(qp->mem.ctx);
		err = cx_mlx4_qp_range_alloc(cx_mlx4_of(qp), run, &ctx->next_wq);
		if (err)
			return err;
		ctx->wqs_left = run;
	}
	ctx->wqs_left--;
	qp->obj.number = ctx->next_wq++;
	return 0;
}

static void cx_mlx4_wq_event(struct cx_object *obj, enum cx_object_event type)
{
	cx_ib_wq_event(&container_of(obj, struct cx_mlx4_ib_wq, qp.base.obj)->ib, type);
}

static int cx_mlx4_wq_publish(struct cx_mlx4_ib_wq *wq, u32 run, struct ib_qp_cap *granted)
{
	struct cx_ib_qp *qp = &wq->qp.base;
	int err;

	err = cx_mlx4_mtt_create(cx_mlx4_of(qp), &wq->qp.mtt, qp->mem.pages);
	if (err)
		return err;
	err = cx_mlx4_wq_take_number(qp, run);
	if (err)
		goto destroy_mtt;
	qp->obj.event = cx_mlx4_wq_event;
	err = cx_ib_qp_publish(qp, granted);
	if (!err)
		return 0;

	cx_mlx4_res_free(cx_mlx4_of(qp), CX_MLX4_QP, qp->obj.number);
destroy_mtt:
	cx_mlx4_mtt_destroy(cx_mlx4_of(qp), &wq->qp.mtt);
	return err;
}

/* libmlx4 gives it the smallest send queue, which it never uses. */
static int cx_mlx4_wq_open(struct cx_mlx4_ib_wq *wq, struct ib_wq_init_attr *want, u32 run,
			   struct ib_udata *udata)
{
	struct ib_qp_init_attr init = {
		.qp_type = IB_QPT_RAW_PACKET,
		.send_cq = want->cq,
		.recv_cq = want->cq,
		.cap = { .max_recv_wr = want->max_wr, .max_recv_sge = want->max_sge },
	};
	struct cx_ib_qp *qp = &wq->qp.base;
	int err;

	cx_ib_qp_name_objects(qp, wq->ib.pd, &init);
	err = cx_ib_qp_init(qp, &init, true);
	if (err)
		return err;
	qp->sq.entries = 1;
	qp->sq.shift = ilog2(CX_MLX4_FETCH_SIZE);
	wq->qp.no_prefetch = true;
	cx_mlx4_qp_place_rings(qp);
	lockdep_set_subclass(&qp->lock, SINGLE_DEPTH_NESTING);

	err = cx_ib_qp_get_rings(qp, &init, CX_DB_ONE, udata);
	if (err)
		return err;
	err = cx_mlx4_wq_publish(wq, run, &init.cap);
	if (err)
		cx_ib_qp_put_rings(qp);
	want->max_wr = init.cap.max_recv_wr;
	want->max_sge = init.cap.max_recv_sge;
	return err;
}

static struct ib_wq *cx_mlx4_ib_create_wq(struct ib_pd *pd, struct ib_wq_init_attr *init,
					  struct ib_udata *udata)
{
	struct cx_mlx4_ib_wq *wq __free(kfree) = kzalloc(sizeof(*wq), GFP_KERNEL_ACCOUNT);
	u32 longest = pd->device->attrs.rss_caps.max_rwq_indirection_table_size;
	struct mlx4_ib_create_wq req;
	int err;

	if (!wq)
		return ERR_PTR(-ENOMEM);
	err = cx_ib_wq_init(&wq->ib, pd, init, 0, udata);
	if (!err)
		err = cx_ib_request(udata, &req, sizeof(req), sizeof(req));
	if (err)
		return ERR_PTR(err);
	if (req.comp_mask || memchr_inv(req.reserved, 0, sizeof(req.reserved)) ||
	    req.log_range_size > ilog2(longest))
		return ERR_PTR(cx_ib_refuse(pd->device, -EOPNOTSUPP,
					    "a WQ has an unknown option, or a run of 2^%u",
					    req.log_range_size));

	err = cx_mlx4_wq_open(wq, init, BIT(req.log_range_size), udata);
	if (err)
		return ERR_PTR(err);
	mutex_init(&wq->lock);
	wq->ib.wq_num = wq->qp.base.obj.number;
	return &no_free_ptr(wq)->ib;
}

static int cx_mlx4_ib_destroy_wq(struct ib_wq *ibwq, struct ib_udata *udata)
{
	cx_mlx4_ib_destroy_qp(&to_cx_mlx4_wq(ibwq)->qp.base.ib, udata);
	kfree(to_cx_mlx4_wq(ibwq));
	return 0;
}

static int cx_mlx4_wq_start(struct cx_mlx4_ib_wq *wq)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_INIT, .port_num = wq->port };
	struct cx_ib_qp *qp = &wq->qp.base;
	int err = 0;

	if (qp->state == IB_QPS_RESET)
		err = cx_mlx4_ib_modify_qp(&qp->ib, &attr, IB_QP_STATE | IB_QP_PORT, NULL);
	attr.qp_state = IB_QPS_RTR;
	if (!err && qp->state == IB_QPS_INIT)
		err = cx_mlx4_ib_modify_qp(&qp->ib, &attr, IB_QP_STATE, NULL);
	return err;
}

/* Gives the QP the state that stands for @state, as far as it has a port. */
static int cx_mlx4_wq_follow(struct cx_mlx4_ib_wq *wq, enum ib_wq_state state)
{
	struct cx_ib_qp *qp = &wq->qp.base;

	lockdep_assert_held(&wq->lock);
	if (state == IB_WQS_RDY)
		return wq->port ? cx_mlx4_wq_start(wq) : 0;
	if (qp->state == IB_QPS_RESET)
		return 0;
	return cx_ib_qp_stop(qp, state == IB_WQS_ERR ? IB_QPS_ERR : IB_QPS_RESET);
}

static int cx_mlx4_ib_modify_wq(struct ib_wq *ibwq, struct ib_wq_attr *attr, u32 mask,
				struct ib_udata *udata)
{
	struct cx_mlx4_ib_wq *wq = to_cx_mlx4_wq(ibwq);
	int err;

	guard(mutex)(&wq->lock);
	err = cx_ib_wq_check_change(ibwq, attr, mask, 0, udata);
	if (!err)
		err = cx_mlx4_wq_follow(wq, attr->wq_state);
	if (!err)
		ibwq->state = attr->wq_state;
	return err;
}

/* A WQ keeps its port for as long as it runs. */
int cx_mlx4_wq_bind(struct ib_wq *ibwq, u8 port)
{
	struct cx_mlx4_ib_wq *wq = to_cx_mlx4_wq(ibwq);

	guard(mutex)(&wq->lock);
	if (wq->port != port && wq->qp.base.state != IB_QPS_RESET)
		return cx_ib_refuse(ibwq->device, -EINVAL, "WQ %#x runs on port %u", ibwq->wq_num,
				    wq->port);
	wq->port = port;
	return ibwq->state == IB_WQS_RDY ? cx_mlx4_wq_start(wq) : 0;
}

const struct cx_mlx4_mtt *cx_mlx4_wq_mtt(struct ib_wq *ibwq)
{
	return &to_cx_mlx4_wq(ibwq)->qp.mtt;
}

static int cx_mlx4_ib_create_wq_table(struct ib_rwq_ind_table *table,
				      struct ib_rwq_ind_table_init_attr *init,
				      struct ib_udata *udata)
{
	u32 count = BIT(init->log_ind_tbl_size), first = init->ind_tbl[0]->wq_num;

	for (u32 i = 0; i < count; i++)
		if (init->ind_tbl[i]->wq_num != round_down(first, count) + i)
			return cx_ib_refuse(table->device, -EINVAL,
					    "a table's WQs must be one aligned run of numbers");
	return cx_ib_rwq_table_check(table, udata);
}

/* The card has no such object. */
static int cx_mlx4_ib_destroy_wq_table(struct ib_rwq_ind_table *table)
{
	return 0;
}

const struct ib_device_ops cx_mlx4_wq_verbs = {
	.create_wq = cx_mlx4_ib_create_wq,
	.modify_wq = cx_mlx4_ib_modify_wq,
	.destroy_wq = cx_mlx4_ib_destroy_wq,
	.create_rwq_ind_table = cx_mlx4_ib_create_wq_table,
	.destroy_rwq_ind_table = cx_mlx4_ib_destroy_wq_table,

	INIT_RDMA_OBJ_SIZE(ib_rwq_ind_table, cx_mlx4_ib_wq_table, ib),
};
