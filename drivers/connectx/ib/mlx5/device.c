// SPDX-License-Identifier: GPL-2.0
/* The mlx5 half of the verbs, as the common half sees it. */
#include "verbs.h"

/*
 * libmlx5 gives every connected request the room to bind a window, ahead of its
 * gather list. With a short list, that makes four blocks.
 */
#define USER_WQE_HEADER		224
#define BLOCKS_PER_REQUEST	4

static void limits(const struct cx_dev *cx, struct ib_device_attr *attr)
{
	const struct cx5_dev *hw = container_of(cx, struct cx5_dev, cx);

	attr->max_qp_wr = cx->caps.max_qp_entries / BLOCKS_PER_REQUEST;
	attr->max_send_sge = min_t(u32, cx->caps.max_sq_sge,
				   (cx->caps.max_sq_desc - USER_WQE_HEADER) /
				   MLX5_SEND_WQE_DS);
	attr->max_sge_rd = attr->max_send_sge;
	attr->max_sgl_rd = MLX5_CAP_GEN(hw, max_sgl_for_optimized_performance);
}

static int cx_mlx5_device_reply(struct cx_ib_dev *ibdev, struct ib_udata *udata)
{
	struct mlx5_ib_query_device_resp reply = {
		.response_length = min(sizeof(reply), udata->outlen),
	};

	if (MLX5_CAP_GEN(to_cx5(ibdev->dev), cqe_128_always))
		reply.flags |= MLX5_IB_QUERY_DEV_RESP_FLAGS_CQE_128B_PAD;
	return cx_ib_respond(udata, &reply, sizeof(reply));
}

static int start(struct cx_ib_dev *ibdev)
{
	struct cx5_ib_dev *dev = to_cx5_ibdev(ibdev);
	int err;

	ibdev->ib.driver_def = cx5_uapi;
	cx5_umr_start(dev);
	cx5_pool_start(dev);
	mutex_init(&dev->blueflame_lock);
	err = cx_mlx5_query_dump_fill_mkey(dev);
	if (err)
		return err;

	err = cx5_read_end_key(to_cx5(ibdev->dev), &ibdev->end_lkey) ?: cx5_spares_start(dev);
	if (err)
		return err;

	err = cx5_ports_start(ibdev);
	if (err)
		cx5_spares_stop(dev);
	return err;
}

static void stop(struct cx_ib_dev *ibdev)
{
	struct cx5_ib_dev *dev = to_cx5_ibdev(ibdev);

	cx5_pool_stop(dev);
	cx5_umr_stop(dev);
	cx5_ports_stop(ibdev);
	cx5_spares_stop(dev);
}

static int pd_create(struct cx_ib_pd *pd)
{
	return cx5_alloc(cx5_hw_of(pd), MLX5_CMD_OP_ALLOC_PD, &pd->number);
}

static void pd_destroy(struct cx_ib_pd *pd)
{
	cx5_act_on(cx5_hw_of(pd), MLX5_CMD_OP_DEALLOC_PD, pd->number);
}

static int xrcd_create(struct cx_ib_xrcd *xrcd)
{
	return cx5_alloc(cx5_hw_of(xrcd), MLX5_CMD_OP_ALLOC_XRCD, &xrcd->number);
}

static void xrcd_destroy(struct cx_ib_xrcd *xrcd)
{
	cx5_act_on(cx5_hw_of(xrcd), MLX5_CMD_OP_DEALLOC_XRCD, xrcd->number);
}

static const struct ib_device_ops ops = {
	.driver_id = RDMA_DRIVER_MLX5,
	.uverbs_abi_ver = MLX5_IB_UVERBS_ABI_VERSION,
	.device_group = &cx_mlx5_sysfs_group,

	.poll_cq = cx5_poll_cq,
	.post_send = cx5_post_send,
	.query_ucontext = cx5_ucontext_query,
	.req_notify_cq = cx5_arm_cq,

	INIT_RDMA_OBJ_SIZE(ib_ah, cx5_ib_ah, base.ib),
	INIT_RDMA_OBJ_SIZE(ib_cq, cx5_ib_cq, base.ib),
	INIT_RDMA_OBJ_SIZE(ib_mw, cx5_ib_mw, ib),
	INIT_RDMA_OBJ_SIZE(ib_qp, cx5_ib_qp, base.ib),
	INIT_RDMA_OBJ_SIZE(ib_srq, cx5_ib_srq, base.ib),
	INIT_RDMA_OBJ_SIZE(ib_ucontext, cx5_ib_ucontext, base.ib),
};

#define F(feature)	BIT_ULL(CX_F_##feature)

const struct cx_ib_family cx_ib_mlx5_family = {
	.name = "mlx5_%d",
	.dev_size = sizeof(struct cx5_ib_dev),
	.ops = &ops,
	.features = F(RC) | F(UC) | F(UD) | F(XRC) | F(SRQ) | F(ATOMIC) |
		    F(PATH_MIGRATION) | F(PKEY_VIOLATIONS) | F(QKEY_VIOLATIONS) |
		    F(MULTICAST) | F(BLOCK_LOOPBACK) | F(MEM_WINDOW) |
		    F(MEM_WINDOW_2B) | F(FAST_REG) | F(CQ_RESIZE) |
		    F(CQ_MODERATION) | F(BLUEFLAME) | F(PORT_EVENTS) | F(ROCE),
	.cq_create_flags = IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN,
	.mr_page_sizes = SZ_4G - SZ_4K,
	.page_list_align = CX5_PAGE_LIST_ALIGN,
	.page_list_flags = MLX5_EN_RD | MLX5_EN_WR,
	.cqe_owner_mask = MLX5_CQE_OWNER_MASK,
	.cqe_initial = MLX5_CQE_INVALID << 4 | MLX5_CQE_OWNER_MASK,
	.dmabuf = true,

	.limits = limits,
	.ucontext_reply = cx5_ucontext_reply,
	.start = start,
	.stop = stop,
	.port_event = cx5_port_event,

	.mad_ifc = cx5_mad_ifc,
	.query_node = cx5_query_node,
	.query_port = cx5_query_port,
	.read_gids = cx5_read_gids,
	.read_pkeys = cx5_read_pkeys,
	.set_gid = cx5_set_gid,
	.set_port_caps = cx5_set_port_caps,
	.set_node_desc = cx5_set_node_desc,
	.read_traffic = cx5_read_traffic,
	.read_errors = cx5_read_errors,
	.read_counters = cx5_read_counters,

	.device_reply = cx_mlx5_device_reply,
	.ucontext_create = cx5_ucontext_create,
	.ucontext_destroy = cx5_ucontext_destroy,
	.mmap_page = cx5_mmap_page,

	.pd_create = pd_create,
	.pd_destroy = pd_destroy,
	.xrcd_create = xrcd_create,
	.xrcd_destroy = xrcd_destroy,
	.ah_create = cx5_ah_create,
	.ah_reply = cx5_ah_reply,

	.mr_create = cx5_mr_create,
	.mr_destroy = cx5_mr_destroy,
	.mr_change = cx5_mr_change,
	.mr_size = sizeof(struct cx_ib_mr),
	.mw_create = cx5_mw_create,
	.mw_destroy = cx5_mw_destroy,

	.cq_layout = cx5_cq_layout,
	.cq_create = cx5_cq_create,
	.cq_destroy = cx5_cq_destroy,
	.cq_resize = cx5_cq_resize,
	.cq_moderate = cx5_cq_moderate,
	.max_cq_period = MLX5_MAX_CQ_PERIOD,
	.cqe_discard = cx5_cqe_discard,

	.srq_layout = cx5_srq_layout,
	.srq_create = cx5_srq_create,
	.srq_destroy = cx5_srq_destroy,
	.srq_arm = cx5_srq_arm,
	.srq_query = cx5_srq_query,

	.qp_layout = cx5_qp_layout,
	.qp_create = cx5_qp_create,
	.qp_destroy = cx5_qp_destroy,
	.qp_modify = cx5_qp_modify,
	.qp_query = cx5_qp_query,
	.mcast_attach = cx5_mcast_attach,
	.mcast_detach = cx5_mcast_detach,
};
EXPORT_SYMBOL_IF_KUNIT(cx_ib_mlx5_family);
