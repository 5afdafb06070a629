// SPDX-License-Identifier: GPL-2.0
/*
 * Making queue pairs. A QP's buffer is its receive ring and then its send ring,
 * which is of 64-byte blocks; a request takes as many of them as it needs.
 */
#include "priv.h"

/* What comes before a request's gather list, at most. */
#define DATAGRAM_HEADER		(sizeof(struct mlx5_wqe_ctrl_seg) + sizeof(struct mlx5_av))
#define RDMA_HEADER		(sizeof(struct mlx5_wqe_ctrl_seg) + \
				 sizeof(struct mlx5_wqe_raddr_seg))
#define REGISTRATION_BYTES	(sizeof(struct mlx5_wqe_ctrl_seg) + \
				 sizeof(struct mlx5_wqe_umr_ctrl_seg) + \
				 sizeof(struct mlx5_mkey_seg) + \
				 sizeof(struct mlx5_wqe_data_seg))
#define INLINE_HEADER		sizeof(struct mlx5_wqe_inline_seg)
#define LARGEST_WQE		(MLX5_WQE_CTRL_DS_MASK * MLX5_SEND_WQE_DS)

#define USER_FLAGS		(MLX5_QP_FLAG_UAR_PAGE_INDEX | MLX5_QP_FLAG_SIGNATURE | \
				 MLX5_QP_FLAG_SCATTER_CQE | MLX5_QP_FLAG_ALLOW_SCATTER_CQE)
#define DCI_FLAGS		(USER_FLAGS | MLX5_QP_FLAG_TYPE_DCI)

/* The codes that put up to 32 bytes of data in a CQE. Twice each is 64. */
#define SCATTER_RECEIVES	0x01
#define SCATTER_RESPONSES	0x11

static bool cx_mlx5_is_connected(const struct cx_ib_qp *qp)
{
	return qp->ib.qp_type == IB_QPT_RC || qp->ib.qp_type == IB_QPT_UC;
}

/* Targets never get here. */
static bool cx_mlx5_is_dci(const struct cx_ib_qp *qp)
{
	return qp->ib.qp_type == IB_QPT_DRIVER;
}

static int cx_mlx5_layout_kernel_sq(struct cx_ib_qp *qp)
{
	const struct ib_device_attr *limits = &qp->ib.device->attrs;
	const struct cx_caps *caps = &cx_dev_of(qp)->caps;
	u32 header = cx_mlx5_is_connected(qp) ? REGISTRATION_BYTES : DATAGRAM_HEADER;
	struct ib_qp_cap *cap = &qp->cap;
	u64 size, room, blocks;

	size = (u64)cap->max_send_sge * sizeof(struct mlx5_wqe_data_seg);
	if (cap->max_inline_data)
		size = max_t(u64, size, INLINE_HEADER + cap->max_inline_data);
	if (header + size > min_t(u32, caps->max_sq_desc, LARGEST_WQE))
		return cx_ib_refuse(qp->ib.device, -EINVAL, "no WQE has %llu bytes", header + size);
	size = ALIGN(header + size, MLX5_SEND_WQE_BB);

	/* A registration with signatures takes several WQEs. */
	room = qp->create_flags & IB_QP_CREATE_INTEGRITY_EN ? max_t(u64, size, MLX5_SIG_WQE_SIZE) : size;
	blocks = roundup_pow_of_two(cap->max_send_wr * room / MLX5_SEND_WQE_BB);
	if (blocks > caps->max_qp_entries)
		return cx_ib_refuse(qp->ib.device, -EINVAL, "no send ring has %llu blocks", blocks);
	qp->sq.entries = blocks;

	/* Grant what the rounding has made room for. */
	cap->max_send_wr = min_t(u32, blocks * MLX5_SEND_WQE_BB / room,
				 max_t(u32, cap->max_send_wr, limits->max_qp_wr));
	size = min_t(u32, size, LARGEST_WQE);
	cap->max_inline_data = size > header ? size - header - INLINE_HEADER : 0;
	size -= cx_mlx5_is_connected(qp) ? RDMA_HEADER : header;
	cap->max_send_sge = min_t(u32, size / MLX5_SEND_WQE_DS, limits->max_send_sge);
	qp->sq.max_sge = cap->max_send_sge;
	return 0;
}

static int cx_mlx5_layout_kernel(struct cx_ib_qp *qp)
{
	struct cx_mlx5_ib_qp *own = to_cx_mlx5_qp(qp);

	own->user_index = CX_MLX5_NO_USER_INDEX;
	own->has_senders = cx_mlx5_gsi_needs_senders(qp);
	xa_init(&own->senders);
	/* The card serves a UAR's third register ahead of the first two. */
	if (own->is_umr)
		own->register_offset = MLX5_NON_FP_BFREGS_PER_UAR *
				       cx_dev_of(qp)->caps.bf_reg_size;
	if (qp->rq.entries)
		qp->rq.entries = max_t(u32, qp->rq.entries,
				       MLX5_SEND_WQE_BB >> qp->rq.shift);
	return qp->cap.max_send_wr && !own->has_senders ? cx_mlx5_layout_kernel_sq(qp) : 0;
}

static bool cx_mlx5_ring_fits(const struct cx_caps *caps, u32 entries)
{
	return is_power_of_2(entries) && entries <= caps->max_qp_entries;
}

bool cx_mlx5_rq_stride_fits(const struct cx_dev *dev, u32 shift)
{
	return shift >= ilog2(MLX5_SEND_WQE_DS) && shift <= ilog2(dev->caps.max_rq_desc);
}

static int cx_mlx5_take_user_rings(struct cx_ib_qp *qp, const struct mlx5_ib_create_qp *req)
{
	const struct cx_caps *caps = &cx_dev_of(qp)->caps;
	u32 shift = req->rq_wqe_shift;

	if (req->sq_wqe_count && !cx_mlx5_ring_fits(caps, req->sq_wqe_count))
		return cx_ib_refuse(qp->ib.device, -EINVAL, "no send ring has %u blocks",
				    req->sq_wqe_count);
	qp->sq.entries = req->sq_wqe_count;

	if (!qp->rq.entries)
		return req->rq_wqe_count ? -EINVAL : 0;
	if (!cx_mlx5_ring_fits(caps, req->rq_wqe_count) ||
	    !cx_mlx5_rq_stride_fits(cx_dev_of(qp), shift) ||
	    req->rq_wqe_count << shift < MLX5_SEND_WQE_BB)
		return cx_ib_refuse(qp->ib.device, -EINVAL,
				    "no receive ring has %u entries of 2^%u bytes",
				    req->rq_wqe_count, shift);
	qp->rq.entries = req->rq_wqe_count;
	qp->rq.shift = shift;
	qp->rq.max_sge = BIT(shift) / MLX5_SEND_WQE_DS -
			 !!(req->flags & MLX5_QP_FLAG_SIGNATURE);
	return 0;
}

/* Reads a process's request, and takes its options and the sizes of its rings. */
int cx_mlx5_qp_take_request(struct cx_ib_qp *qp, struct ib_udata *udata,
			    struct mlx5_ib_create_qp *req, u32 known_flags)
{
	struct cx_mlx5_ib_qp *own = to_cx_mlx5_qp(qp);
	int err;

	err = cx_ib_request(udata, req, sizeof(*req), offsetofend(typeof(*req), flags));
	if (err)
		return err;
	if (req->flags & ~known_flags || req->reserved ||
	    (req->ece_options && !MLX5_CAP_GEN(cx_mlx5_of(qp), ece_support)))
		return cx_ib_refuse(qp->ib.device, -EOPNOTSUPP,
				    "QP flags %#x or ECE options %#x are not supported", req->flags,
				    req->ece_options);

	own->user_flags = req->flags;
	own->doorbell.named = req->flags & MLX5_QP_FLAG_UAR_PAGE_INDEX;
	own->doorbell.uar = req->bfreg_index;
	err = cx_mlx5_user_index(udata, req->uidx, &own->user_index);
	if (err)
		return err;
	return cx_mlx5_take_user_rings(qp, req);
}

static int cx_mlx5_qp_layout(struct cx_ib_qp *qp, struct mlx5_ib_create_qp *req,
			     struct ib_udata *udata)
{
	u32 known_flags = cx_mlx5_is_dci(qp) ? DCI_FLAGS : USER_FLAGS;
	int err = udata ? cx_mlx5_qp_take_request(qp, udata, req, known_flags) :
			  cx_mlx5_layout_kernel(qp);

	qp->sq.shift = ilog2(MLX5_SEND_WQE_BB);
	qp->sq.offset = qp->rq.entries << qp->rq.shift;
	/* The buffer may start inside a page, but no entry may straddle two. */
	qp->mem.align = max_t(u32, CX_MLX5_RING_ALIGN, BIT(qp->rq.shift));
	return err;
}

static u8 cx_mlx5_service_type(const struct cx_ib_qp *qp)
{
	switch (qp->ib.qp_type) {
	case IB_QPT_SMI:
		return MLX5_QP_ST_QP0;
	case IB_QPT_GSI:
		return MLX5_QP_ST_QP1;
	case IB_QPT_RC:
		return MLX5_QP_ST_RC;
	case IB_QPT_UC:
		return MLX5_QP_ST_UC;
	case IB_QPT_UD:
		return container_of(qp, struct cx_mlx5_ib_qp, base)->is_umr ?
		       MLX5_QP_ST_REG_UMR : MLX5_QP_ST_UD;
	case IB_QPT_DRIVER:
		return MLX5_QP_ST_DCI;
	default:
		return MLX5_QP_ST_XRC;
	}
}

/* The fields that firmware wants at creation and again at each transition. */
int cx_mlx5_qp_identify(struct cx_ib_qp *qp, struct cx_mlx5_qp_attr *qpc)
{
	qpc->uid = cx_mlx5_qp_uid(qp);
	qpc->st = cx_mlx5_service_type(qp);
	qpc->pm_state = MLX5_QP_PM_MIGRATED;
	/* A sender's packets say that they are from QP1. */
	qpc->deth_sqpn = to_cx_mlx5_qp(qp)->is_sender;
	if (qp->ib.qp_type == IB_QPT_XRC_TGT)
		return cx_mlx5_spare(cx_mlx5_ibdev_of(qp), CX_MLX5_SPARE_PD, &qpc->pd);

	qpc->pd = to_cx_pd(qp->ib.pd)->number;
	qpc->cqn_snd = to_cx_cq(qp->ib.send_cq)->obj.number;
	if (qp->ib.qp_type != IB_QPT_XRC_INI)
		qpc->cqn_rcv = to_cx_cq(qp->ib.recv_cq)->obj.number;
	return 0;
}

/* Names the SRQ and XRC domain, and spares for those that the QP lacks. */
static int cx_mlx5_describe_receiver(struct cx_ib_qp *qp, struct cx_mlx5_qp_attr *qpc)
{
	struct cx_mlx5_ib_dev *mibdev = cx_mlx5_ibdev_of(qp);
	bool xrc = qpc->st == MLX5_QP_ST_XRC;
	int err = 0;

	if (xrc || qp->ib.srq || cx_mlx5_is_dci(qp))
		qpc->rq_type = MLX5_SRQ_RQ;
	else
		qpc->rq_type = qp->rq.entries ? MLX5_NON_ZERO_RQ : MLX5_ZERO_LEN_RQ;

	if (qp->ib.srq && !xrc)
		qpc->srqn_rmpn_xrqn = to_cx_srq(qp->ib.srq)->obj.number;
	else
		err = cx_mlx5_spare(mibdev, xrc ? CX_MLX5_SPARE_XRC_SRQ : CX_MLX5_SPARE_SRQ,
				    &qpc->srqn_rmpn_xrqn);
	if (err)
		return err;

	if (qp->ib.qp_type == IB_QPT_XRC_TGT) {
		qpc->xrcd = to_cx_xrcd(qp->ib.xrcd)->number;
		return 0;
	}
	return cx_mlx5_spare(mibdev, qp->ib.srq ? CX_MLX5_SPARE_SRQ_XRCD : CX_MLX5_SPARE_QP_XRCD,
			     &qpc->xrcd);
}

/* An XRC QP has no receive queue, and a target no send queue either. */
static int cx_mlx5_describe_absent_cqs(struct cx_ib_qp *qp, struct cx_mlx5_qp_attr *qpc)
{
	int err;

	if (qpc->st != MLX5_QP_ST_XRC)
		return 0;
	err = cx_mlx5_spare(cx_mlx5_ibdev_of(qp), CX_MLX5_SPARE_CQ, &qpc->cqn_rcv);
	if (qp->ib.qp_type == IB_QPT_XRC_TGT)
		qpc->cqn_snd = qpc->cqn_rcv;
	return err;
}

static void cx_mlx5_describe_rings(struct cx_ib_qp *qp, struct cx_mlx5_qp_attr *qpc)
{
	if (qp->rq.entries) {
		qpc->log_rq_size = ilog2(qp->rq.entries);
		qpc->log_rq_stride = qp->rq.shift - ilog2(MLX5_SEND_WQE_DS);
	}
	if (qp->sq.entries)
		qpc->log_sq_size = ilog2(qp->sq.entries);
	qpc->no_sq = !qp->sq.entries;
	qpc->pages = qp->mem.pages;
	qpc->page_offset = qp->mem.offset / CX_MLX5_RING_ALIGN;
	qpc->dbr_addr = qp->mem.db.dma;
}

static u8 cx_mlx5_scatter_code(struct ib_cq *cq, u8 code)
{
	return code * (to_cx_cq(cq)->cqe_size / 64);
}

static void cx_mlx5_describe_user_options(struct cx_ib_qp *qp, struct cx_mlx5_qp_attr *qpc)
{
	u32 flags = to_cx_mlx5_qp(qp)->user_flags;
	struct cx_mlx5_dev *mdev = cx_mlx5_of(qp);

	qpc->wq_signature = !!(flags & MLX5_QP_FLAG_SIGNATURE);
	if (!(flags & MLX5_QP_FLAG_SCATTER_CQE) || !MLX5_CAP_GEN(mdev, sctr_data_cqe))
		return;

	if (cx_mlx5_is_connected(qp))
		qpc->cs_res = cx_mlx5_scatter_code(qp->ib.recv_cq, SCATTER_RECEIVES);
	/* The response to an unsignalled read would have no CQE to go in. */
	if ((qp->ib.qp_type == IB_QPT_RC || cx_mlx5_is_dci(qp)) &&
	    (qp->signal_all || flags & MLX5_QP_FLAG_ALLOW_SCATTER_CQE))
		qpc->cs_req = cx_mlx5_scatter_code(qp->ib.send_cq, SCATTER_RESPONSES);
}

/* A process's stamps count cycles. The kernel reads none, but must name a clock too. */
static u8 cx_mlx5_ts_format(struct cx_mlx5_dev *mdev, bool for_process)
{
	u8 offer = MLX5_CAP_ROCE(mdev, qp_ts_format);

	if (for_process)
		return offer == MLX5_TIMESTAMP_FORMAT_CAP_REAL_TIME ?
		       MLX5_TIMESTAMP_FORMAT_DEFAULT : MLX5_TIMESTAMP_FORMAT_FREE_RUNNING;
	if (!cx_has(&mdev->dev, CX_F_ROCE))
		offer = MLX5_CAP_GEN(mdev, sq_ts_format);
	return offer ? MLX5_TIMESTAMP_FORMAT_DEFAULT : MLX5_TIMESTAMP_FORMAT_FREE_RUNNING;
}

static void cx_mlx5_describe_options(struct cx_ib_qp *qp, struct cx_mlx5_qp_attr *qpc)
{
	struct cx_mlx5_ib_qp *own = to_cx_mlx5_qp(qp);
	struct cx_mlx5_dev *mdev = cx_mlx5_of(qp);

	qpc->ts_format = cx_mlx5_ts_format(mdev, qp->mem.ctx);
	qpc->block_lb_mc = !!(qp->create_flags & IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK);
	if (qp->create_flags & IB_QP_CREATE_PCI_WRITE_END_PADDING)
		qpc->end_padding_mode = MLX5_WQ_END_PAD_MODE_ALIGN;
	if (mdev->caps.cqe_version)
		qpc->user_index = own->user_index;
	if (qp->ib.qp_type != IB_QPT_XRC_TGT) {
		qpc->uar_page = own->doorbell.uar;
		cx_mlx5_describe_user_options(qp, qpc);
		/* These two let requests name bus addresses: the kernel's alone. */
		qpc->rlky = !qp->mem.ctx;
		qpc->fre = !qp->mem.ctx;
	}
	if (own->is_umr) {
		qpc->latency_sensitive = 1;
		/* It changes the keys of every PD. */
		qpc->pd = 0;
	}
}

/* Leaves firmware's choice of ECE options in @req. */
static int cx_mlx5_make_qp(struct cx_ib_qp *qp, struct mlx5_ib_create_qp *req)
{
	struct cx_mlx5_qp_attr qpc = {
		.ece = MLX5_CAP_GEN(cx_mlx5_of(qp), ece_support) ? &req->ece_options : NULL,
	};
	int err;

	err = cx_mlx5_qp_identify(qp, &qpc);
	if (err)
		return err;
	err = cx_mlx5_describe_receiver(qp, &qpc);
	if (err)
		return err;
	err = cx_mlx5_describe_absent_cqs(qp, &qpc);
	if (err)
		return err;
	cx_mlx5_describe_rings(qp, &qpc);
	cx_mlx5_describe_options(qp, &qpc);
	return cx_mlx5_qp_create(cx_mlx5_of(qp), &qpc, &qp->obj.number);
}

static int cx_mlx5_ib_qp_create(struct cx_ib_qp *qp, struct mlx5_ib_create_qp *req)
{
	struct cx_mlx5_doorbell *doorbell = &to_cx_mlx5_qp(qp)->doorbell;
	int err;

	err = cx_mlx5_doorbell_get(cx_mlx5_of(qp), qp->mem.ctx, doorbell);
	if (err)
		return err;
	err = cx_mlx5_make_qp(qp, req);
	if (err)
		cx_mlx5_doorbell_put(doorbell);
	return err;
}

static void cx_mlx5_ib_qp_destroy(struct cx_ib_qp *qp)
{
	cx_mlx5_gsi_follow(to_cx_mlx5_qp(qp), IB_QPS_RESET);
	cx_mlx5_destroy(cx_mlx5_of(qp), CX_MLX5_QP, cx_mlx5_qp_uid(qp), qp->obj.number);
	cx_mlx5_qp_counters_follow(qp, qp->state, IB_QPS_RESET);
	cx_mlx5_doorbell_put(&to_cx_mlx5_qp(qp)->doorbell);
}

static u32 cx_mlx5_qp_flags(const struct ib_qp *ibqp, bool user)
{
	const struct ib_device_attr *offer = &ibqp->device->attrs;
	u32 flags = IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK;

	if (offer->device_cap_flags & IB_DEVICE_PCI_WRITE_END_PADDING)
		flags |= IB_QP_CREATE_PCI_WRITE_END_PADDING;
	if (offer->raw_packet_caps & IB_RAW_PACKET_CAP_CVLAN_STRIPPING &&
	    ibqp->qp_type == IB_QPT_RAW_PACKET)
		flags |= IB_QP_CREATE_CVLAN_STRIPPING;
	if (offer->kernel_cap_flags & IBK_INTEGRITY_HANDOVER && ibqp->qp_type == IB_QPT_RC && !user)
		flags |= IB_QP_CREATE_INTEGRITY_EN;
	return flags;
}

/* Only a library with fixed doorbells reads bfreg_index; zero is its register. */
static int cx_mlx5_qp_respond(struct ib_udata *udata, u32 ece)
{
	const struct mlx5_ib_create_qp_resp reply = { .ece_options = ece };

	return udata ? cx_ib_respond(udata, &reply, sizeof(reply)) : 0;
}

static int cx_mlx5_qp_open(struct cx_ib_qp *qp, struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	struct mlx5_ib_create_qp req = {};
	int err;

	err = cx_mlx5_qp_layout(qp, &req, udata);
	if (err)
		return err;
	err = cx_ib_qp_get_rings(qp, init, CX_DB_TWO, udata);
	if (err)
		return err;
	err = cx_mlx5_ib_qp_create(qp, &req);
	if (err)
		goto put_rings;
	err = cx_mlx5_qp_respond(udata, req.ece_options);
	if (err)
		goto destroy;
	err = cx_ib_qp_publish(qp, &init->cap);
	if (err)
		goto destroy;
	return 0;

destroy:
	cx_mlx5_ib_qp_destroy(qp);
put_rings:
	cx_ib_qp_put_rings(qp);
	return err;
}

int cx_mlx5_ib_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	u32 known_flags = cx_mlx5_qp_flags(ibqp, udata);
	struct cx_ib_qp *qp = to_cx_qp(ibqp);
	bool target = false;
	int err;

	if (init->qp_type == IB_QPT_DRIVER)
		err = cx_mlx5_dc_check(qp, init, known_flags, udata, &target);
	else
		err = cx_ib_qp_check_type(qp, init, known_flags, udata);
	if (err)
		return err;
	err = cx_ib_qp_init(qp, init, udata);
	if (err)
		return err;
	if (init->qp_type == IB_QPT_RAW_PACKET)
		return cx_mlx5_raw_qp_create(qp, init, udata);
	return target ? cx_mlx5_dct_open(qp, udata) : cx_mlx5_qp_open(qp, init, udata);
}

int cx_mlx5_ib_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct cx_ib_qp *qp = to_cx_qp(ibqp);

	if (to_cx_mlx5_qp(qp)->raw) {
		cx_mlx5_raw_qp_destroy(qp);
		return 0;
	}
	if (to_cx_mlx5_qp(qp)->dct) {
		cx_mlx5_dct_close(qp);
		return 0;
	}
	cx_ib_qp_unpublish(qp);
	cx_mlx5_ib_qp_destroy(qp);
	cx_ib_qp_put_rings(qp);
	return 0;
}

int cx_mlx5_mcast_attach(struct cx_ib_qp *qp, const union ib_gid *gid)
{
	return cx_mlx5_mcg_change(cx_mlx5_of(qp), cx_mlx5_qp_uid(qp), qp->obj.number, gid->raw, true);
}

int cx_mlx5_mcast_detach(struct cx_ib_qp *qp, const union ib_gid *gid)
{
	return cx_mlx5_mcg_change(cx_mlx5_of(qp), cx_mlx5_qp_uid(qp), qp->obj.number, gid->raw, false);
}
