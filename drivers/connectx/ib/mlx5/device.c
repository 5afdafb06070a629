// SPDX-License-Identifier: GPL-2.0
/* The mlx5 half of the verbs, as the common half sees it. */
#include "priv.h"

/*
 * libmlx5 gives every connected request the room to bind a window, ahead of its
 * gather list. With a short list, that makes four blocks.
 */
#define USER_WQE_HEADER		224
#define BLOCKS_PER_REQUEST	4

static void cx_mlx5_ib_limits(const struct cx_dev *dev, struct ib_device_attr *attr)
{
	const struct cx_mlx5_dev *mdev = container_of(dev, struct cx_mlx5_dev, dev);

	attr->max_qp_wr = dev->caps.max_qp_entries / BLOCKS_PER_REQUEST;
	attr->max_send_sge = min_t(u32, dev->caps.max_sq_sge,
				   (dev->caps.max_sq_desc - USER_WQE_HEADER) /
				   MLX5_SEND_WQE_DS);
	attr->max_sge_rd = attr->max_send_sge;
	attr->max_sgl_rd = MLX5_CAP_GEN(mdev, max_sgl_for_optimized_performance);
}

static int cx_mlx5_device_reply(struct cx_ib_dev *ibdev, struct ib_udata *udata)
{
	struct mlx5_ib_query_device_resp reply = {
		.response_length = min(sizeof(reply), udata->outlen),
	};

	if (MLX5_CAP_GEN(to_cx_mlx5(ibdev->dev), cqe_128_always))
		reply.flags |= MLX5_IB_QUERY_DEV_RESP_FLAGS_CQE_128B_PAD;
	return cx_ib_respond(udata, &reply, sizeof(reply));
}

static int cx_mlx5_ib_start(struct cx_ib_dev *ibdev)
{
	struct cx_mlx5_ib_dev *mibdev = to_cx_mlx5_ibdev(ibdev);
	int err;

	ibdev->ib.driver_def = cx_mlx5_uapi;
	cx_mlx5_umr_start(mibdev);
	cx_mlx5_mkey_cache_start(mibdev);
	mutex_init(&mibdev->blueflame_lock);
	err = cx_mlx5_query_dump_fill_mkey(mibdev);
	if (err)
		return err;

	err = cx_mlx5_read_end_key(to_cx_mlx5(ibdev->dev), &ibdev->end_lkey) ?:
		      cx_mlx5_spares_start(mibdev);
	if (err)
		return err;

	err = cx_mlx5_ib_ports_start(ibdev);
	if (err)
		cx_mlx5_spares_stop(mibdev);
	return err;
}

static void cx_mlx5_ib_stop(struct cx_ib_dev *ibdev)
{
	struct cx_mlx5_ib_dev *mibdev = to_cx_mlx5_ibdev(ibdev);

	cx_mlx5_mkey_cache_stop(mibdev);
	cx_mlx5_umr_stop(mibdev);
	cx_mlx5_ib_ports_stop(ibdev);
	cx_mlx5_spares_stop(mibdev);
}

static int cx_mlx5_pd_create(struct cx_ib_pd *pd)
{
	return cx_mlx5_alloc(cx_mlx5_of(pd), MLX5_CMD_OP_ALLOC_PD, &pd->number);
}

static void cx_mlx5_pd_destroy(struct cx_ib_pd *pd)
{
	cx_mlx5_run_on(cx_mlx5_of(pd), MLX5_CMD_OP_DEALLOC_PD, pd->number);
}

static int cx_mlx5_xrcd_create(struct cx_ib_xrcd *xrcd)
{
	return cx_mlx5_alloc(cx_mlx5_of(xrcd), MLX5_CMD_OP_ALLOC_XRCD, &xrcd->number);
}

static void cx_mlx5_xrcd_destroy(struct cx_ib_xrcd *xrcd)
{
	cx_mlx5_run_on(cx_mlx5_of(xrcd), MLX5_CMD_OP_DEALLOC_XRCD, xrcd->number);
}

static const struct ib_device_ops ops = {
	.driver_id = RDMA_DRIVER_MLX5,
	.uverbs_abi_ver = MLX5_IB_UVERBS_ABI_VERSION,
	.device_group = &cx_mlx5_sysfs_group,

	.poll_cq = cx_mlx5_poll_cq,
	.post_send = cx_mlx5_post_send,
	.query_ucontext = cx_mlx5_ucontext_query,
	.req_notify_cq = cx_mlx5_arm_cq,

	INIT_RDMA_OBJ_SIZE(ib_ah, cx_mlx5_ib_ah, base.ib),
	INIT_RDMA_OBJ_SIZE(ib_cq, cx_mlx5_ib_cq, base.ib),
	INIT_RDMA_OBJ_SIZE(ib_mw, cx_mlx5_ib_mw, ib),
	INIT_RDMA_OBJ_SIZE(ib_qp, cx_mlx5_ib_qp, base.ib),
	INIT_RDMA_OBJ_SIZE(ib_srq, cx_mlx5_ib_srq, base.ib),
	INIT_RDMA_OBJ_SIZE(ib_ucontext, cx_mlx5_ib_ucontext, base.ib),
};

#define F(feature)	BIT_ULL(CX_F_##feature)

const struct cx_ib_family cx_ib_mlx5_family = {
	.name = "mlx5_%d",
	.dev_size = sizeof(struct cx_mlx5_ib_dev),
	.ops = &ops,
	.features = F(RC) | F(UC) | F(UD) | F(XRC) | F(SRQ) | F(ATOMIC) |
		    F(PATH_MIGRATION) | F(PKEY_VIOLATIONS) | F(QKEY_VIOLATIONS) |
		    F(MULTICAST) | F(BLOCK_LOOPBACK) | F(MEM_WINDOW) |
		    F(MEM_WINDOW_2B) | F(FAST_REG) | F(CQ_RESIZE) |
		    F(CQ_MODERATION) | F(BLUEFLAME) | F(PORT_EVENTS) | F(ROCE),
	.cq_create_flags = IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN,
	.mr_page_sizes = SZ_4G - SZ_4K,
	.page_list_align = CX_MLX5_PAGE_LIST_ALIGN,
	.page_list_flags = MLX5_EN_RD | MLX5_EN_WR,
	.cqe_owner_mask = MLX5_CQE_OWNER_MASK,
	.cqe_initial = MLX5_CQE_INVALID << 4 | MLX5_CQE_OWNER_MASK,
	.dmabuf = true,

	.limits = cx_mlx5_ib_limits,
	.ucontext_reply = cx_mlx5_ucontext_reply,
	.start = cx_mlx5_ib_start,
	.stop = cx_mlx5_ib_stop,
	.port_event = cx_mlx5_port_event,

	.mad_ifc = cx_mlx5_mad_ifc,
	.query_node = cx_mlx5_query_node,
	.query_port = cx_mlx5_query_port,
	.read_gids = cx_mlx5_read_gids,
	.read_pkeys = cx_mlx5_read_pkeys,
	.set_gid = cx_mlx5_set_gid,
	.set_port_caps = cx_mlx5_set_port_caps,
	.set_node_desc = cx_mlx5_set_node_desc,
	.read_traffic = cx_mlx5_read_traffic,
	.read_errors = cx_mlx5_read_errors,
	.read_counters = cx_mlx5_read_counters,

	.device_reply = cx_mlx5_device_reply,
	.ucontext_create = cx_mlx5_ucontext_create,
	.ucontext_destroy = cx_mlx5_ucontext_destroy,
	.mmap_page = cx_mlx5_mmap_page,

	.pd_create = cx_mlx5_pd_create,
	.pd_destroy = cx_mlx5_pd_destroy,
	.xrcd_create = cx_mlx5_xrcd_create,
	.xrcd_destroy = cx_mlx5_xrcd_destroy,
	.ah_create = cx_mlx5_ah_create,
	.ah_reply = cx_mlx5_ah_reply,

	.mr_create = cx_mlx5_mr_create,
	.mr_destroy = cx_mlx5_mr_destroy,
	.mr_change = cx_mlx5_mr_change,
	.mr_size = sizeof(struct cx_ib_mr),
	.mw_create = cx_mlx5_mw_create,
	.mw_destroy = cx_mlx5_mw_destroy,

	.cq_layout = cx_mlx5_ib_cq_layout,
	.cq_create = cx_mlx5_ib_cq_create,
	.cq_destroy = cx_mlx5_ib_cq_destroy,
	.cq_resize = cx_mlx5_ib_cq_resize,
	.cq_moderate = cx_mlx5_ib_cq_moderate,
	.max_cq_period = MLX5_MAX_CQ_PERIOD,
	.cqe_discard = cx_mlx5_cqe_discard,

	.srq_layout = cx_mlx5_srq_layout,
	.srq_create = cx_mlx5_srq_create,
	.srq_destroy = cx_mlx5_srq_destroy,
	.srq_arm = cx_mlx5_srq_arm,
	.srq_query = cx_mlx5_srq_query,

	.qp_layout = cx_mlx5_qp_layout,
	.qp_create = cx_mlx5_qp_create,
	.qp_destroy = cx_mlx5_qp_destroy,
	.qp_modify = cx_mlx5_qp_modify,
	.qp_query = cx_mlx5_qp_query,
	.mcast_attach = cx_mlx5_mcast_attach,
	.mcast_detach = cx_mlx5_mcast_detach,
};
EXPORT_SYMBOL_IF_KUNIT(cx_ib_mlx5_family);
