// SPDX-License-Identifier: GPL-2.0
/* The mlx4 family of verbs: what libmlx4 opens, the domains, and the hooks. */
#include <linux/sizes.h>

#include "compat/compat.h"
#include "priv.h"

/* libmlx4 spreads QP numbers over a table of this many lists. */
#define LEAST_QP_TABLE	256U

/* The offsets, in pages, at which libmlx4 maps its doorbells. */
enum {
	MAP_DOORBELLS,
	MAP_BLUEFLAME,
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
	cx_mlx4_res_free(cx_mlx4_of(ctx), CX_MLX4_UAR, to_cx_mlx4_ucontext(ctx)->uar);
}

static int cx_mlx4_ucontext_create(struct cx_ib_ucontext *ctx, struct ib_udata *udata)
{
	struct mlx4_ib_alloc_ucontext_resp resp = {};
	struct cx_mlx4_dev *mdev = cx_mlx4_of(ctx);
	const struct cx_mlx4_range *uars = &mdev->caps.range[CX_MLX4_UAR];
	int err;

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
			     phys_addr_t *address, bool *write_combine)
{
	struct cx_mlx4_dev *mdev = cx_mlx4_of(ctx);

	*address = cx_mlx4_uar_address(mdev, to_cx_mlx4_ucontext(ctx)->uar);
	*write_combine = pgoff == MAP_BLUEFLAME;
	if (pgoff == MAP_BLUEFLAME && cx_has(&mdev->dev, CX_F_BLUEFLAME))
		*address += mdev->caps.uar_bytes;
	else if (pgoff != MAP_DOORBELLS)
		return -EINVAL;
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

static const struct ib_device_ops ops = {
	.driver_id = RDMA_DRIVER_MLX4,
	.uverbs_abi_ver = MLX4_IB_UVERBS_ABI_VERSION,

	.poll_cq = cx_mlx4_poll_cq,
	.post_send = cx_mlx4_post_send,
	.req_notify_cq = cx_mlx4_arm_cq,

	INIT_RDMA_OBJ_SIZE(ib_ah, cx_mlx4_ib_ah, base.ib),
	INIT_RDMA_OBJ_SIZE(ib_cq, cx_mlx4_ib_cq, base.ib),
	INIT_RDMA_OBJ_SIZE(ib_mw, cx_mlx4_ib_mw, ib),
	INIT_RDMA_OBJ_SIZE(ib_qp, cx_mlx4_ib_qp, base.ib),
	INIT_RDMA_OBJ_SIZE(ib_srq, cx_mlx4_ib_srq, base.ib),
	INIT_RDMA_OBJ_SIZE(ib_ucontext, cx_mlx4_ib_ucontext, base.ib),
	INIT_RDMA_OBJ_SIZE(ib_xrcd, cx_mlx4_ib_xrcd, base.ib),
};

const struct cx_ib_family cx_ib_mlx4_family = {
	.name = "mlx4_%d",
	.dev_size = sizeof(struct cx_mlx4_ib_dev),
	.ops = &ops,
	.features = ~(BIT_ULL(CX_F_SIGNATURE) | BIT_ULL(CX_F_ON_DEMAND_PAGING)),
	.mr_page_sizes = GENMASK_ULL(ilog2(SZ_1G), CX_MLX4_PAGE_SHIFT),
	.page_list_align = CX_MLX4_FETCH_SIZE,
	.page_list_flags = MLX4_MTT_FLAG_PRESENT,
	.cqe_owner_mask = MLX4_CQE_OWNER_MASK,
	.cqe_initial = CX_MLX4_CQ_FILL,
	.forward_traps = true,
	.recv_only_db = true,

	.limits = cx_mlx4_limits,
	.ucontext_reply = cx_mlx4_ucontext_reply,
	.start = cx_mlx4_ib_ports_start,
	.stop = cx_mlx4_roce_stop,
	.port_event = cx_mlx4_port_event,

	.mad_ifc = cx_mlx4_mad_ifc,
	.query_node = cx_ib_mad_query_node,
	.query_port = cx_ib_mad_query_port,
	.read_gids = cx_ib_mad_read_gids,
	.read_pkeys = cx_ib_mad_read_pkeys,
	.set_gid = cx_mlx4_set_gid,
	.read_traffic = cx_mlx4_read_traffic,
	.set_port_caps = cx_mlx4_set_port_caps,
	.set_node_desc = cx_mlx4_set_node_desc,
	.counters = cx_mlx4_counters,
	.read_counters = cx_mlx4_read_counters,

	.ucontext_create = cx_mlx4_ucontext_create,
	.ucontext_destroy = cx_mlx4_ucontext_destroy,
	.mmap_page = cx_mlx4_mmap_page,
	.pd_create = cx_mlx4_pd_create,
	.pd_destroy = cx_mlx4_pd_destroy,
	.xrcd_create = cx_mlx4_xrcd_create,
	.xrcd_destroy = cx_mlx4_xrcd_destroy,
	.ah_create = cx_mlx4_ah_create,

	.mr_size = sizeof(struct cx_mlx4_ib_mr),
	.mr_create = cx_mlx4_mr_create,
	.mr_change = cx_mlx4_mr_change,
	.mr_destroy = cx_mlx4_mr_destroy,
	.mw_create = cx_mlx4_mw_create,
	.mw_destroy = cx_mlx4_mw_destroy,

	.cq_layout = cx_mlx4_ib_cq_layout,
	.cq_create = cx_mlx4_ib_cq_create,
	.cq_destroy = cx_mlx4_ib_cq_destroy,
	.cq_resize = cx_mlx4_ib_cq_resize,
	.cq_moderate = cx_mlx4_ib_cq_moderate,
	.max_cq_period = MLX4_MAX_CQ_PERIOD,
	.cqe_discard = cx_mlx4_cqe_discard,

	.srq_create = cx_mlx4_srq_create,
	.srq_destroy = cx_mlx4_srq_destroy,
	.srq_arm = cx_mlx4_srq_arm,
	.srq_query = cx_mlx4_srq_query,

	.qp_layout = cx_mlx4_qp_layout,
	.qp_create = cx_mlx4_qp_create,
	.qp_destroy = cx_mlx4_qp_destroy,
	.qp_modify = cx_mlx4_qp_modify,
	.qp_query = cx_mlx4_qp_query,
	.mcast_attach = cx_mlx4_mcast_attach,
	.mcast_detach = cx_mlx4_mcast_detach,
};
EXPORT_SYMBOL_IF_KUNIT(cx_ib_mlx4_family);
