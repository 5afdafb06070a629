// SPDX-License-Identifier: GPL-2.0
/* The mlx5 half of the verbs, as the common half sees it. */
#include <linux/bitrev.h>

#include "compat/ib_device.h"
#include "odp.h"
#include "sig.h"

/*
 * libmlx5 gives every connected request the room to bind a window, ahead of its
 * gather list. With a short list, that makes four blocks.
 */
#define USER_WQE_HEADER		224
#define BLOCKS_PER_REQUEST	4

static u32 cx_mlx5_power(u32 log)
{
	return BIT(min(log, 24U));
}

static void cx_mlx5_raw_limits(const struct cx_mlx5_dev *mdev, struct ib_device_attr *attr)
{
	if (MLX5_CAP_ETH(mdev, csum_cap)) {
		attr->device_cap_flags |= IB_DEVICE_RAW_IP_CSUM;
		attr->raw_packet_caps |= IB_RAW_PACKET_CAP_IP_CSUM;
	}
	if (MLX5_CAP_ETH(mdev, vlan_cap))
		attr->raw_packet_caps |= IB_RAW_PACKET_CAP_CVLAN_STRIPPING;
	if (mdev->caps.chains_tables)
		attr->device_cap_flags |= IB_DEVICE_MANAGED_FLOW_STEERING;
	attr->max_wq_type_rq = cx_mlx5_power(MLX5_CAP_GEN(mdev, log_max_rq));
	attr->rss_caps = (struct ib_rss_caps) {
		.supported_qpts = BIT(IB_QPT_RAW_PACKET),
		.max_rwq_indirection_tables = cx_mlx5_power(MLX5_CAP_GEN(mdev, log_max_rqt)),
		.max_rwq_indirection_table_size = cx_mlx5_power(MLX5_CAP_GEN(mdev, log_max_rqt_size)),
	};
}

/* The verbs have the card's six bits in the opposite order. */
static u32 cx_mlx5_paged_operations(u8 bits)
{
	static_assert(IB_ODP_SUPPORT_SEND == BIT(0) && IB_ODP_SUPPORT_SRQ_RECV == BIT(5));
	return bitrev8(bits) >> 2;
}

static void cx_mlx5_paging_limits(const struct cx_mlx5_dev *mdev, struct ib_device_attr *attr)
{
	attr->kernel_cap_flags |= IBK_ON_DEMAND_PAGING;
	attr->odp_caps = (struct ib_odp_caps) {
		.general_caps = IB_ODP_SUPPORT,
		.per_transport_caps = {
			.rc_odp_caps = cx_mlx5_paged_operations(mdev->caps.paged.rc),
			.uc_odp_caps = cx_mlx5_paged_operations(mdev->caps.paged.uc),
			.ud_odp_caps = cx_mlx5_paged_operations(mdev->caps.paged.ud),
			.xrc_odp_caps = cx_mlx5_paged_operations(mdev->caps.paged.xrc),
		},
	};
	if (cx_mlx5_can_page_implicitly(mdev))
		attr->odp_caps.general_caps |= IB_ODP_SUPPORT_IMPLICIT;
}

static void cx_mlx5_signature_limits(struct ib_device_attr *attr)
{
	attr->kernel_cap_flags |= IBK_INTEGRITY_HANDOVER;
	attr->sig_guard_cap = IB_GUARD_T10DIF_CRC | IB_GUARD_T10DIF_CSUM;
	attr->sig_prot_cap = IB_PROT_T10DIF_TYPE_1 | IB_PROT_T10DIF_TYPE_2 | IB_PROT_T10DIF_TYPE_3;
	/* One list holds the buffers of the data and of its protection. */
	attr->max_pi_fast_reg_page_list_len = min_t(u32, attr->max_fast_reg_page_list_len,
						    CX_MLX5_MOST_GATHERED) / 2;
}

static void cx_mlx5_ib_limits(const struct cx_dev *dev, struct ib_device_attr *attr)
{
	const struct cx_mlx5_dev *mdev = container_of(dev, struct cx_mlx5_dev, dev);

	attr->max_qp_wr = dev->caps.max_qp_entries / BLOCKS_PER_REQUEST;
	attr->max_send_sge = min_t(u32, dev->caps.max_sq_sge,
				   (dev->caps.max_sq_desc - USER_WQE_HEADER) /
				   MLX5_SEND_WQE_DS);
	attr->max_sge_rd = attr->max_send_sge;
	attr->max_sgl_rd = MLX5_CAP_GEN(mdev, max_sgl_for_optimized_performance);
	attr->timestamp_mask = dev->caps.clock_khz ? S64_MAX : 0;
	if (MLX5_CAP_GEN(mdev, end_pad))
		attr->device_cap_flags |= IB_DEVICE_PCI_WRITE_END_PADDING;
	if (cx_has(dev, CX_F_RAW_PACKET))
		cx_mlx5_raw_limits(mdev, attr);
	if (cx_mlx5_can_page(mdev))
		cx_mlx5_paging_limits(mdev, attr);
	if (cx_mlx5_can_sign(mdev))
		cx_mlx5_signature_limits(attr);
	if (cx_has(dev, CX_F_DEVICE_MEMORY))
		attr->max_dm_size = PFN_PHYS(min_t(u32, PFN_DOWN(mdev->caps.memic.most),
						   cx_mlx5_dm_window_pages(mdev)));
}

static void cx_mlx5_raw_reply(const struct cx_mlx5_dev *mdev, struct mlx5_ib_query_device_resp *reply)
{
	u32 log_tso = MLX5_CAP_ETH(mdev, max_lso_cap);

	if (log_tso)
		reply->tso_caps = (struct mlx5_ib_tso_caps){ BIT(log_tso), BIT(IB_QPT_RAW_PACKET) };
	reply->rss_caps.rx_hash_function = MLX5_RX_HASH_FUNC_TOEPLITZ;
	reply->rss_caps.rx_hash_fields_mask = CX_MLX5_RAW_HASH_FIELDS;
}

static int cx_mlx5_ib_query_device(struct ib_device *ib, struct ib_device_attr *attr,
				   struct ib_udata *udata)
{
	struct cx_mlx5_dev *mdev = to_cx_mlx5(to_cx_ibdev(ib)->dev);
	struct mlx5_ib_query_device_resp reply = {};
	int err;

	err = cx_ib_query_device(ib, attr, udata);
	if (err || !udata || !udata->outlen)
		return err;

	reply.response_length = min(sizeof(reply), udata->outlen);
	if (MLX5_CAP_GEN(mdev, cqe_128_always))
		reply.flags |= MLX5_IB_QUERY_DEV_RESP_FLAGS_CQE_128B_PAD;
	if (MLX5_CAP_GEN(mdev, dct))
		reply.flags |= MLX5_IB_QUERY_DEV_RESP_FLAGS_SCAT2CQE_DCT;
	if (cx_has(&mdev->dev, CX_F_RAW_PACKET))
		cx_mlx5_raw_reply(mdev, &reply);
	return cx_ib_respond(udata, &reply, sizeof(reply));
}

static const struct ib_device_ops cx_mlx5_fast_reg_verbs = {
	.alloc_mr = cx_mlx5_ib_alloc_mr,
	.map_mr_sg = cx_ib_map_mr_sg,
};

static int cx_mlx5_ib_start(struct cx_ib_dev *ibdev)
{
	struct cx_mlx5_ib_dev *mibdev = to_cx_mlx5_ibdev(ibdev);
	int err;

	ibdev->ib.driver_def = cx_mlx5_uapi;
	/* The RDMA core then fits the moderation of its consumers' CQs to their load. */
	ibdev->ib.use_cq_dim = true;
	if (cx_ib_has(ibdev, CX_F_FAST_REG))
		ib_set_device_ops(&ibdev->ib, &cx_mlx5_fast_reg_verbs);
	if (cx_ib_has(ibdev, CX_F_RAW_PACKET))
		ib_set_device_ops(&ibdev->ib, &cx_mlx5_wq_verbs);
	if (ibdev->ib.attrs.device_cap_flags & IB_DEVICE_MANAGED_FLOW_STEERING)
		ib_set_device_ops(&ibdev->ib, &cx_mlx5_flow_verbs);
	if (cx_mlx5_can_page(to_cx_mlx5(ibdev->dev)))
		cx_mlx5_paging_start(mibdev);
	cx_mlx5_dm_start(mibdev);
	cx_mlx5_sig_start(mibdev);
	cx_mlx5_umr_start(mibdev);
	mutex_init(&mibdev->blueflame_lock);
	xa_init(&mibdev->devx_pages);
	err = cx_mlx5_end_mkey_query(to_cx_mlx5(ibdev->dev), &ibdev->end_lkey);
	if (err)
		return err;
	err = cx_mlx5_spares_start(mibdev);
	if (err)
		return err;

	err = cx_mlx5_ib_ports_start(ibdev);
	if (err)
		cx_mlx5_spares_stop(mibdev);
	else
		cx_mlx5_mkey_cache_start(mibdev);
	return err;
}

static void cx_mlx5_ib_stop(struct cx_ib_dev *ibdev)
{
	struct cx_mlx5_ib_dev *mibdev = to_cx_mlx5_ibdev(ibdev);

	if (cx_mlx5_can_page(to_cx_mlx5(ibdev->dev)))
		cx_mlx5_paging_stop(mibdev);
	cx_mlx5_devx_stop(mibdev);
	cx_mlx5_mkey_cache_stop(mibdev);
	cx_mlx5_umr_stop(mibdev);
	cx_mlx5_ib_ports_stop(ibdev);
	cx_mlx5_spares_stop(mibdev);
}

CX_DEFINE_REG_USER_MR_OP(cx_mlx5_ib_reg_user_mr)
CX_DEFINE_REG_DMABUF_MR_OP(cx_mlx5_ib_reg_dmabuf_mr)

static const struct ib_device_ops cx_mlx5_verbs = {
	.driver_id = RDMA_DRIVER_MLX5,
	.uverbs_abi_ver = MLX5_IB_UVERBS_ABI_VERSION,
	.device_group = &cx_mlx5_sysfs_group,

	.alloc_pd = cx_mlx5_ib_alloc_pd,
	.create_ah = cx_mlx5_ib_create_ah,
	.create_cq = cx_mlx5_ib_create_cq,
	.create_qp = cx_mlx5_ib_create_qp,
	.create_srq = cx_mlx5_ib_create_srq,
	.create_user_ah = cx_mlx5_ib_create_ah,
	.dealloc_pd = cx_mlx5_ib_dealloc_pd,
	.destroy_cq = cx_mlx5_ib_destroy_cq,
	.destroy_qp = cx_mlx5_ib_destroy_qp,
	.destroy_srq = cx_mlx5_ib_destroy_srq,
	.get_dma_mr = cx_mlx5_ib_get_dma_mr,
	.modify_qp = cx_mlx5_ib_modify_qp,
	.poll_cq = cx_mlx5_poll_cq,
	.post_send = cx_mlx5_post_send,
	.query_device = cx_mlx5_ib_query_device,
	.query_ucontext = cx_mlx5_ucontext_query,
	.reg_user_mr = cx_mlx5_ib_reg_user_mr_op,
	.reg_user_mr_dmabuf = cx_mlx5_ib_reg_dmabuf_mr_op,
	.req_notify_cq = cx_mlx5_arm_cq,
	.rereg_user_mr = cx_mlx5_ib_rereg_user_mr,

	INIT_RDMA_OBJ_SIZE(ib_ah, cx_mlx5_ib_ah, base.ib),
	INIT_RDMA_OBJ_SIZE(ib_cq, cx_mlx5_ib_cq, base.ib),
	INIT_RDMA_OBJ_SIZE(ib_mw, cx_mlx5_ib_mw, ib),
	INIT_RDMA_OBJ_SIZE(ib_pd, cx_mlx5_ib_pd, base.ib),
	INIT_RDMA_OBJ_SIZE(ib_qp, cx_mlx5_ib_qp, base.ib),
	INIT_RDMA_OBJ_SIZE(ib_srq, cx_mlx5_ib_srq, base.ib),
	INIT_RDMA_OBJ_SIZE(ib_ucontext, cx_mlx5_ib_ucontext, base.ib),
};

static const struct cx_ib_node_ops cx_mlx5_node_ops = {
	.mad_ifc = cx_mlx5_mad_ifc,
	.query = cx_mlx5_query_node,
	.set_desc = cx_mlx5_set_node_desc,
};

static const struct cx_ib_port_ops cx_mlx5_port_ops = {
	.event = cx_mlx5_port_event,
	.query = cx_mlx5_query_port,
	.read_gids = cx_mlx5_read_gids,
	.read_pkeys = cx_mlx5_read_pkeys,
	.set_gid = cx_mlx5_set_gid,
	.set_caps = cx_mlx5_set_port_caps,
};

static const struct cx_ib_counter_ops cx_mlx5_counter_ops = {
	.read = cx_mlx5_read_counters,
	.read_traffic = cx_mlx5_read_traffic,
	.read_errors = cx_mlx5_read_errors,
};

static const struct cx_ib_ucontext_ops cx_mlx5_ucontext_ops = {
	.reply = cx_mlx5_ucontext_reply,
	.create = cx_mlx5_ucontext_create,
	.destroy = cx_mlx5_ucontext_destroy,
	.mmap_page = cx_mlx5_mmap_page,
};

static const struct cx_ib_mr_ops cx_mlx5_mr_ops = {
	.size = sizeof(struct cx_mlx5_ib_mr),
	.page_sizes = SZ_4G - SZ_4K,
	.page_list_align = CX_MLX5_PAGE_LIST_ALIGN,
	.page_list_flags = MLX5_EN_RD | MLX5_EN_WR,
	.reg_user = cx_mlx5_ib_reg_user_mr,
	.change = cx_mlx5_mr_change,
	.destroy = cx_mlx5_mr_destroy,
	.create_mw = cx_mlx5_mw_create,
	.destroy_mw = cx_mlx5_mw_destroy,
};

static const struct cx_ib_cq_ops cx_mlx5_cq_ops = {
	.owner_mask = MLX5_CQE_OWNER_MASK,
	.initial = MLX5_CQE_INVALID << 4 | MLX5_CQE_OWNER_MASK,
	.max_period = MLX5_MAX_CQ_PERIOD,
	.resize = cx_mlx5_ib_cq_resize,
	.moderate = cx_mlx5_ib_cq_moderate,
	.note = cx_mlx5_cqe_note,
	.discard = cx_mlx5_cqe_discard,
};

static const struct cx_ib_srq_ops cx_mlx5_srq_ops = {
	.arm = cx_mlx5_ib_srq_arm,
	.query = cx_mlx5_ib_srq_query,
};

static const struct cx_ib_qp_ops cx_mlx5_qp_ops = {
	.query = cx_mlx5_ib_qp_query,
	.attach_mcast = cx_mlx5_mcast_attach,
	.detach_mcast = cx_mlx5_mcast_detach,
};

#define F(feature)	BIT_ULL(CX_F_##feature)

const struct cx_ib_family cx_ib_mlx5_family = {
	.name = "mlx5_%d",
	.dev_size = sizeof(struct cx_mlx5_ib_dev),
	.features = F(RC) | F(UC) | F(UD) | F(XRC) | F(SRQ) | F(ATOMIC) |
		    F(PATH_MIGRATION) | F(PKEY_VIOLATIONS) | F(QKEY_VIOLATIONS) |
		    F(MULTICAST) | F(BLOCK_LOOPBACK) | F(MEM_WINDOW) |
		    F(MEM_WINDOW_2B) | F(FAST_REG) | F(CQ_RESIZE) |
		    F(CQ_MODERATION) | F(BLUEFLAME) | F(PORT_EVENTS) | F(ROCE) |
		    F(RAW_PACKET) | F(ON_DEMAND_PAGING) | F(DEVICE_MEMORY) | F(SIGNATURE),
	.ops = &cx_mlx5_verbs,

	.limits = cx_mlx5_ib_limits,
	.start = cx_mlx5_ib_start,
	.stop = cx_mlx5_ib_stop,

	.node = &cx_mlx5_node_ops,
	.port = &cx_mlx5_port_ops,
	.counters = &cx_mlx5_counter_ops,
	.ucontext = &cx_mlx5_ucontext_ops,
	.pd = &cx_mlx5_pd_ops,
	.mr = &cx_mlx5_mr_ops,
	.cq = &cx_mlx5_cq_ops,
	.srq = &cx_mlx5_srq_ops,
	.qp = &cx_mlx5_qp_ops,
};
EXPORT_SYMBOL_IF_KUNIT(cx_ib_mlx5_family);
