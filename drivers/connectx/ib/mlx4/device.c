// SPDX-License-Identifier: GPL-2.0
/* The mlx4 family of verbs: what libmlx4 opens, the domains, and the hooks. */
#include <linux/sizes.h>

#include "compat/ib_device.h"
#include "priv.h"

/* libmlx4 spreads QP numbers over a table of this many lists. */
#define LEAST_QP_TABLE	256U

/* The offsets, in pages, at which libmlx4 maps the card's pages. */
enum {
	MAP_DOORBELLS,
	MAP_BLUEFLAME,
	MAP_TIMER = 3,
};

static void cx_mlx4_ucontext_reply(const struct cx_dev *dev, void *out)
{
	const struct cx_mlx4_caps *own = &container_of(dev, const struct cx_mlx4_dev, dev)->caps;
	struct mlx4_ib_alloc_ucontext_resp *resp = out;

	if (dev->caps.cqe_size > sizeof(struct mlx4_cqe))
		resp->dev_caps = MLX4_USER_DEV_CAP_LARGE_CQE;
	resp->cqe_size = dev->caps.cqe_size;
	resp->qp_tab_size = max(own->range[CX_MLX4_QP].end, LEAST_QP_TABLE);
	resp->bf_reg_size = dev->caps.bf_reg_size;
	resp->bf_regs_per_page = own->bf_regs_per_page;
}

static void cx_mlx4_ucontext_destroy(struct cx_ib_ucontext *ctx)
{
	cx_mlx4_wq_numbers_free(ctx);
	cx_mlx4_res_free(cx_mlx4_of(ctx), CX_MLX4_UAR, to_cx_mlx4_ucontext(ctx)->uar);
}

static int cx_mlx4_ucontext_create(struct cx_ib_ucontext *ctx, struct ib_udata *udata)
{
	struct mlx4_ib_alloc_ucontext_resp resp = {};
	struct cx_mlx4_dev *mdev = cx_mlx4_of(ctx);
	const struct cx_mlx4_range *uars = &mdev->caps.range[CX_MLX4_UAR];
	int err;

	mutex_init(&to_cx_mlx4_ucontext(ctx)->wq_lock);
	err = cx_mlx4_res_alloc(mdev, CX_MLX4_UAR, &to_cx_mlx4_ucontext(ctx)->uar);
	if (err) {
		cx_warn_limited(&mdev->dev,
				"all %u doorbell pages are in use; close a device context, or raise LOG_BAR_SIZE with mstconfig\n",
				uars->end - uars->first);
		return err;
	}

	cx_mlx4_ucontext_reply(&mdev->dev, &resp);
	err = cx_ib_respond(udata, &resp, sizeof(resp));
	if (err)
		cx_mlx4_ucontext_destroy(ctx);
	return err;
}

static int cx_mlx4_mmap_page(struct cx_ib_ucontext *ctx, unsigned long pgoff,
			     struct cx_ib_page *page)
{
	struct cx_mlx4_dev *mdev = cx_mlx4_of(ctx);

	page->address = cx_mlx4_uar_address(mdev, to_cx_mlx4_ucontext(ctx)->uar);
	if (pgoff == MAP_BLUEFLAME && cx_has(&mdev->dev, CX_F_BLUEFLAME)) {
		page->address += mdev->caps.uar_bytes;
		page->write_combine = true;
	} else if (pgoff == MAP_TIMER && mdev->timer_address) {
		page->address = mdev->timer_address;
		page->read_only = true;
	} else if (pgoff != MAP_DOORBELLS) {
		return -EINVAL;
	}
	return 0;
}

static int cx_mlx4_pd_create(struct cx_ib_pd *pd)
{
	return cx_mlx4_res_alloc(cx_mlx4_of(pd), CX_MLX4_PD, &pd->number);
}

static void cx_mlx4_pd_destroy(struct cx_ib_pd *pd)
{
	cx_mlx4_res_free(cx_mlx4_of(pd), CX_MLX4_PD, pd->number);
}

static void cx_mlx4_xrcd_destroy(struct cx_ib_xrcd *base)
{
	struct cx_mlx4_ib_xrcd *xrcd = to_cx_mlx4_xrcd(base);

	if (!IS_ERR(xrcd->cq))
		ib_destroy_cq(xrcd->cq);
	if (!IS_ERR(xrcd->pd))
		ib_dealloc_pd(xrcd->pd);
	cx_mlx4_res_free(cx_mlx4_of(base), CX_MLX4_XRCD, base->number);
}

static int cx_mlx4_xrcd_create(struct cx_ib_xrcd *base)
{
	static const struct ib_cq_init_attr smallest = { .cqe = 1 };
	struct cx_mlx4_ib_xrcd *xrcd = to_cx_mlx4_xrcd(base);
	int err;

	err = cx_mlx4_res_alloc(cx_mlx4_of(base), CX_MLX4_XRCD, &base->number);
	if (err)
		return err;

	xrcd->pd = ib_alloc_pd(base->ib.device, 0);
	xrcd->cq = ib_create_cq(base->ib.device, NULL, NULL, NULL, &smallest);
	err = PTR_ERR_OR_ZERO(xrcd->pd) ?: PTR_ERR_OR_ZERO(xrcd->cq);
	if (err)
		cx_mlx4_xrcd_destroy(base);
	return err;
}

static int cx_mlx4_ib_query_device(struct ib_device *ib, struct ib_device_attr *attr,
				   struct ib_udata *udata)
{
	struct cx_mlx4_dev *mdev = to_cx_mlx4(to_cx_ibdev(ib)->dev);
	struct mlx4_uverbs_ex_query_device_resp reply = {};
	int err;

	err = cx_ib_query_device(ib, attr, udata);
	if (err || !udata || !udata->outlen)
		return err;

	reply.response_length = min(sizeof(reply), udata->outlen);
	if (mdev->timer_address)
		reply.comp_mask = MLX4_IB_QUERY_DEV_RESP_MASK_CORE_CLOCK_OFFSET;
	reply.hca_core_clock_offset = offset_in_page(mdev->timer_address);
	if (attr->rss_caps.supported_qpts) {
		reply.rss_caps.rx_hash_function = MLX4_IB_RX_HASH_FUNC_TOEPLITZ;
		reply.rss_caps.rx_hash_fields_mask = cx_mlx4_rss_fields(mdev);
	}
	return cx_ib_respond(udata, &reply, sizeof(reply));
}

static const struct ib_device_ops cx_mlx4_fast_reg_verbs = {
	.alloc_mr = cx_mlx4_ib_alloc_mr,
	.map_mr_sg = cx_ib_map_mr_sg,
};

static int cx_mlx4_ib_start(struct cx_ib_dev *ibdev)
{
	if (cx_ib_has(ibdev, CX_F_FAST_REG))
		ib_set_device_ops(&ibdev->ib, &cx_mlx4_fast_reg_verbs);
	if (to_cx_mlx4(ibdev->dev)->caps.steers_by_group)
		ib_set_device_ops(&ibdev->ib, &cx_mlx4_flow_verbs);
	if (ibdev->ib.attrs.rss_caps.supported_qpts)
		ib_set_device_ops(&ibdev->ib, &cx_mlx4_wq_verbs);
	if (ibdev->dev->id->vf)
		ibdev->ib.ops.post_recv = cx_mlx4_proxy_post_recv;
	return cx_mlx4_ib_ports_start(ibdev);
}

static int cx_mlx4_agents_start(struct cx_ib_dev *ibdev)
{
	int err;

	err = cx_mlx4_traps_start(ibdev);
	if (err)
		return err;
	err = cx_mlx4_relays_start(ibdev);
	if (err)
		cx_mlx4_traps_stop(ibdev);
	return err;
}

static void cx_mlx4_agents_stop(struct cx_ib_dev *ibdev)
{
	cx_mlx4_relays_stop(ibdev);
	cx_mlx4_traps_stop(ibdev);
}

CX_DEFINE_REG_USER_MR_OP(cx_mlx4_ib_reg_user_mr)

static const struct ib_device_ops cx_mlx4_verbs = {
	.driver_id = RDMA_DRIVER_MLX4,
	.uverbs_abi_ver = MLX4_IB_UVERBS_ABI_VERSION,

	.create_ah = cx_mlx4_ib_create_ah,
	.create_cq = cx_mlx4_ib_create_cq,
	.create_qp = cx_mlx4_ib_create_qp,
	.create_srq = cx_mlx4_ib_create_srq,
	.create_user_ah = cx_mlx4_ib_create_ah,
	.destroy_cq = cx_mlx4_ib_destroy_cq,
	.destroy_qp = cx_mlx4_ib_destroy_qp,
	.destroy_srq = cx_mlx4_ib_destroy_srq,
	.get_dma_mr = cx_mlx4_ib_get_dma_mr,
	.modify_qp = cx_mlx4_ib_modify_qp,
	.poll_cq = cx_mlx4_poll_cq,
	.post_send = cx_mlx4_post_send,
	.process_mad = cx_mlx4_ib_process_mad,
	.query_device = cx_mlx4_ib_query_device,
	.reg_user_mr = cx_mlx4_ib_reg_user_mr_op,
	.req_notify_cq = cx_mlx4_arm_cq,

	INIT_RDMA_OBJ_SIZE(ib_ah, cx_mlx4_ib_ah, base.ib),
	INIT_RDMA_OBJ_SIZE(ib_cq, cx_mlx4_ib_cq, base.ib),
	INIT_RDMA_OBJ_SIZE(ib_mw, cx_mlx4_ib_mw, ib),
	INIT_RDMA_OBJ_SIZE(ib_qp, cx_mlx4_ib_qp, base.ib),
	INIT_RDMA_OBJ_SIZE(ib_srq, cx_mlx4_ib_srq, base.ib),
	INIT_RDMA_OBJ_SIZE(ib_ucontext, cx_mlx4_ib_ucontext, base.ib),
	INIT_RDMA_OBJ_SIZE(ib_xrcd, cx_mlx4_ib_xrcd, base.ib),
};

static const struct cx_ib_node_ops cx_mlx4_node_ops = {
	.mad_ifc = cx_mlx4_mad_ifc,
	.query = cx_ib_mad_query_node,
	.set_desc = cx_mlx4_set_node_desc,
};

static const struct cx_ib_port_ops cx_mlx4_port_ops = {
	.event = cx_mlx4_port_event,
	.query = cx_ib_mad_query_port,
	.read_gids = cx_ib_mad_read_gids,
	.read_pkeys = cx_ib_mad_read_pkeys,
	.set_gid = cx_mlx4_set_gid,
	.set_caps = cx_mlx4_set_port_caps,
};

static const struct cx_ib_counter_ops cx_mlx4_counter_ops = {
	.read = cx_mlx4_read_counters,
	.read_traffic = cx_mlx4_read_traffic,
};

static const struct cx_ib_ucontext_ops cx_mlx4_ucontext_ops = {
	.reply = cx_mlx4_ucontext_reply,
	.create = cx_mlx4_ucontext_create,
	.destroy = cx_mlx4_ucontext_destroy,
	.mmap_page = cx_mlx4_mmap_page,
};

static const struct cx_ib_pd_ops cx_mlx4_pd_ops = {
	.create = cx_mlx4_pd_create,
	.destroy = cx_mlx4_pd_destroy,
	.create_xrcd = cx_mlx4_xrcd_create,
	.destroy_xrcd = cx_mlx4_xrcd_destroy,
};

static const struct cx_ib_mr_ops cx_mlx4_mr_ops = {
	.size = sizeof(struct cx_mlx4_ib_mr),
	.page_sizes = GENMASK_ULL(ilog2(SZ_1G), CX_MLX4_PAGE_SHIFT),
	.page_list_align = CX_MLX4_FETCH_SIZE,
	.page_list_flags = MLX4_MTT_FLAG_PRESENT,
	.reg_user = cx_mlx4_ib_reg_user_mr,
	.change = cx_mlx4_mr_change,
	.destroy = cx_mlx4_mr_destroy,
	.create_mw = cx_mlx4_mw_create,
	.destroy_mw = cx_mlx4_mw_destroy,
};

static const struct cx_ib_cq_ops cx_mlx4_cq_ops = {
	.owner_mask = MLX4_CQE_OWNER_MASK,
	.initial = CX_MLX4_CQ_FILL,
	.max_period = MLX4_MAX_CQ_PERIOD,
	.resize = cx_mlx4_ib_cq_resize,
	.moderate = cx_mlx4_ib_cq_moderate,
	.discard = cx_mlx4_cqe_discard,
};

static const struct cx_ib_srq_ops cx_mlx4_srq_ops = {
	.arm = cx_mlx4_ib_srq_arm,
	.query = cx_mlx4_ib_srq_query,
};

static const struct cx_ib_qp_ops cx_mlx4_qp_ops = {
	.query = cx_mlx4_ib_qp_query,
	.attach_mcast = cx_mlx4_mcast_attach,
	.detach_mcast = cx_mlx4_mcast_detach,
};

#define F(feature)	BIT_ULL(CX_F_##feature)

const struct cx_ib_family cx_ib_mlx4_family = {
	.name = "mlx4_%d",
	.dev_size = sizeof(struct cx_mlx4_ib_dev),
	.features = F(RC) | F(UC) | F(UD) | F(XRC) | F(SRQ) | F(ATOMIC) |
		    F(PATH_MIGRATION) | F(PKEY_VIOLATIONS) | F(QKEY_VIOLATIONS) |
		    F(AV_PORT_CHECK) | F(MULTICAST) | F(BLOCK_LOOPBACK) | F(MEM_WINDOW) |
		    F(MEM_WINDOW_2A) | F(MEM_WINDOW_2B) | F(FAST_REG) | F(RESERVED_LKEY) |
		    F(CQ_RESIZE) | F(CQ_MODERATION) | F(BLUEFLAME) | F(IPOIB_CSUM) |
		    F(PORT_EVENTS) | F(ROCE) | F(RAW_PACKET),
	.ops = &cx_mlx4_verbs,

	.limits = cx_mlx4_limits,
	.start = cx_mlx4_ib_start,
	.stop = cx_mlx4_roce_stop,
	.registered = cx_mlx4_agents_start,
	.unregistering = cx_mlx4_agents_stop,

	.node = &cx_mlx4_node_ops,
	.port = &cx_mlx4_port_ops,
	.counters = &cx_mlx4_counter_ops,
	.ucontext = &cx_mlx4_ucontext_ops,
	.pd = &cx_mlx4_pd_ops,
	.mr = &cx_mlx4_mr_ops,
	.cq = &cx_mlx4_cq_ops,
	.srq = &cx_mlx4_srq_ops,
	.qp = &cx_mlx4_qp_ops,
};
EXPORT_SYMBOL_IF_KUNIT(cx_ib_mlx4_family);
