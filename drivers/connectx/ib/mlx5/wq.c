// SPDX-License-Identifier: GPL-2.0
/* WQs and their tables, over which RSS QPs spread frames. */
#include "ib/wq.h"
#include "raw.h"

struct cx_mlx5_ib_wq {
	struct ib_wq ib;
	struct cx_mlx5_raw_queue rq;
	struct cx_mlx5_claim claim;
	struct mutex lock;		/* protects both states */
};

struct cx_mlx5_ib_rqt {
	struct ib_rwq_ind_table ib;
	u16 uid;
};

#define to_cx_mlx5_wq(p)	container_of(p, struct cx_mlx5_ib_wq, ib)
#define to_cx_mlx5_rqt(p)	container_of(p, struct cx_mlx5_ib_rqt, ib)

static u32 cx_mlx5_wq_flags(const struct ib_device *ib)
{
	u32 flags = 0;

	if (ib->attrs.raw_packet_caps & IB_RAW_PACKET_CAP_CVLAN_STRIPPING)
		flags |= IB_WQ_FLAGS_CVLAN_STRIPPING;
	if (ib->attrs.device_cap_flags & IB_DEVICE_PCI_WRITE_END_PADDING)
		flags |= IB_WQ_FLAGS_PCI_WRITE_END_PADDING;
	return flags;
}

static void cx_mlx5_wq_event(struct cx_object *obj, enum cx_object_event type)
{
	cx_ib_wq_event(&container_of(obj, struct cx_mlx5_ib_wq, rq.obj)->ib, type);
}

static int cx_mlx5_wq_open(struct cx_mlx5_ib_wq *wq, u32 flags, struct ib_udata *udata)
{
	struct cx_ib_ucontext *ctx = rdma_udata_to_drv_context(udata, struct cx_ib_ucontext, ib);
	struct cx_mlx5_rq_attr attr = {
		.wq.pd = to_cx_pd(wq->ib.pd)->number,
		.cq = to_cx_cq(wq->ib.cq)->obj.number,
		.strip_vlan = flags & IB_WQ_FLAGS_CVLAN_STRIPPING,
		.pads_end = flags & IB_WQ_FLAGS_PCI_WRITE_END_PADDING,
	};
	struct mlx5_ib_create_wq req;
	int err;

	err = cx_ib_request(udata, &req, sizeof(req), offsetofend(typeof(req), comp_mask));
	if (err)
		return err;
	if (req.comp_mask || req.flags & ~MLX5_WQ_FLAG_SIGNATURE)
		return cx_ib_refuse(wq->ib.device, -EOPNOTSUPP, "a WQ cannot stride, nor have flags %#x",
				    req.flags);
	if (!cx_mlx5_rq_stride_fits(cx_dev_of(ctx), req.rq_wqe_shift) ||
	    req.user_index > CX_MLX5_NUMBER_MASK)
		return cx_ib_refuse(wq->ib.device, -EINVAL, "no WQ has entries of 2^%u bytes, or index %#x",
				    req.rq_wqe_shift, req.user_index);
	err = cx_ib_respond(udata, NULL, 0);
	if (err)
		return err;

	attr.wq.entries = req.rq_wqe_count;
	attr.wq.shift = req.rq_wqe_shift;
	attr.user_index = req.user_index;
	attr.signed_wqes = req.flags & MLX5_WQ_FLAG_SIGNATURE;
	wq->rq.obj.event = cx_mlx5_wq_event;
	return cx_mlx5_raw_rq_open(&wq->rq, ctx, &attr, req.buf_addr, req.db_addr);
}

static struct ib_wq *cx_mlx5_ib_create_wq(struct ib_pd *pd, struct ib_wq_init_attr *init,
					  struct ib_udata *udata)
{
	struct cx_mlx5_ib_wq *wq __free(kfree) = kzalloc(sizeof(*wq), GFP_KERNEL_ACCOUNT);
	int err;

	if (!wq)
		return ERR_PTR(-ENOMEM);
	err = cx_ib_wq_init(&wq->ib, pd, init, cx_mlx5_wq_flags(pd->device), udata);
	if (err)
		return ERR_PTR(err);
	err = cx_mlx5_wq_open(wq, init->create_flags, udata);
	if (err)
		return ERR_PTR(err);
	mutex_init(&wq->lock);
	wq->ib.wq_num = wq->rq.number;
	cx_mlx5_claim(&wq->claim, cx_mlx5_owner(cx_mlx5_pd_context(pd)), CX_MLX5_RQ, wq->rq.number);
	return &no_free_ptr(wq)->ib;
}

static int cx_mlx5_ib_destroy_wq(struct ib_wq *ibwq, struct ib_udata *udata)
{
	struct cx_mlx5_ib_wq *wq = to_cx_mlx5_wq(ibwq);
	int err = cx_mlx5_unclaim(&wq->claim);

	if (err)
		return err;
	cx_mlx5_raw_queue_close(&wq->rq);
	kfree(wq);
	return 0;
}

static int cx_mlx5_ib_modify_wq(struct ib_wq *ibwq, struct ib_wq_attr *attr, u32 mask,
				struct ib_udata *udata)
{
	static const u8 states[] = {
		[IB_WQS_RESET] = CX_MLX5_WQ_RESET,
		[IB_WQS_RDY] = CX_MLX5_WQ_READY,
		[IB_WQS_ERR] = CX_MLX5_WQ_ERROR,
	};
	const struct cx_mlx5_ib_port *port = cx_mlx5_ib_port(to_cx_ibdev(ibwq->device), 1);
	struct cx_mlx5_wq_change change = { .to = states[attr->wq_state] };
	bool strip = attr->flags & IB_WQ_FLAGS_CVLAN_STRIPPING;
	struct cx_mlx5_ib_wq *wq = to_cx_mlx5_wq(ibwq);
	u32 changeable = 0;
	int err;

	if (attr->wq_state == IB_WQS_RDY)
		changeable = cx_mlx5_wq_flags(ibwq->device) & IB_WQ_FLAGS_CVLAN_STRIPPING;
	guard(mutex)(&wq->lock);
	err = cx_ib_wq_check_change(ibwq, attr, mask, changeable, udata);
	if (err)
		return err;
	change.q_counter = &port->counter_set;
	if (mask & IB_WQ_FLAGS && attr->flags_mask)
		change.strip_vlan = &strip;
	err = cx_mlx5_raw_queue_move(&wq->rq, change);
	if (!err)
		ibwq->state = attr->wq_state;
	return err;
}

static int cx_mlx5_ib_create_rqt(struct ib_rwq_ind_table *table,
				 struct ib_rwq_ind_table_init_attr *init, struct ib_udata *udata)
{
	struct cx_mlx5_rqt_attr attr = { .count = BIT(init->log_ind_tbl_size) };
	u32 *rqs;
	int err;

	err = cx_ib_rwq_table_check(table, udata);
	if (err)
		return err;
	rqs = kmalloc_array(attr.count, sizeof(*rqs), GFP_KERNEL);
	if (!rqs)
		return -ENOMEM;
	for (u32 i = 0; i < attr.count; i++)
		rqs[i] = init->ind_tbl[i]->wq_num;
	attr.rqs = rqs;
	attr.uid = cx_mlx5_uid(cx_mlx5_pd_context(init->ind_tbl[0]->pd));
	to_cx_mlx5_rqt(table)->uid = attr.uid;
	err = cx_mlx5_rqt_create(to_cx_mlx5(to_cx_ibdev(table->device)->dev), &attr,
				 &table->ind_tbl_num);
	kfree(rqs);
	return err;
}

static int cx_mlx5_ib_destroy_rqt(struct ib_rwq_ind_table *table)
{
	return cx_mlx5_destroy(to_cx_mlx5(to_cx_ibdev(table->device)->dev), CX_MLX5_RQT,
			       to_cx_mlx5_rqt(table)->uid, table->ind_tbl_num);
}

const struct ib_device_ops cx_mlx5_wq_verbs = {
	.create_wq = cx_mlx5_ib_create_wq,
	.modify_wq = cx_mlx5_ib_modify_wq,
	.destroy_wq = cx_mlx5_ib_destroy_wq,
	.create_rwq_ind_table = cx_mlx5_ib_create_rqt,
	.destroy_rwq_ind_table = cx_mlx5_ib_destroy_rqt,

	INIT_RDMA_OBJ_SIZE(ib_rwq_ind_table, cx_mlx5_ib_rqt, ib),
};
