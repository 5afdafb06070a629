// SPDX-License-Identifier: GPL-2.0
/* Reading the kernel's completions, and asking to hear of the next. */
#include <linux/bitfield.h>
#include <linux/if_vlan.h>
#include <rdma/ib_cache.h>

#include "sig.h"

#define SOURCE_HAS_GRH		GENMASK(29, 28)
#define SOURCE_SL		GENMASK(27, 24)
#define SOURCE_NETWORK		GENMASK(25, 24)	/* in its place, on RoCE */

static u32 cx_mlx5_qp_number(const struct mlx5_cqe64 *cqe)
{
	return be32_to_cpu(cqe->sop_drop_qpn) & CX_MLX5_NUMBER_MASK;
}

static bool cx_mlx5_is_send(u8 kind)
{
	return kind == MLX5_CQE_REQ || kind == MLX5_CQE_REQ_ERR;
}

static __always_inline void cx_mlx5_read_roce_source(const struct mlx5_cqe64 *cqe, u32 source,
						     struct ib_wc *wc)
{
	static const u8 networks[4] = {
		[MLX5_CQE_ROCE_L3_HEADER_TYPE_GRH] = RDMA_NETWORK_ROCE_V1,
		[MLX5_CQE_ROCE_L3_HEADER_TYPE_IPV6] = RDMA_NETWORK_IPV6,
		[MLX5_CQE_ROCE_L3_HEADER_TYPE_IPV4] = RDMA_NETWORK_IPV4,
	};
	u16 tag = 0;

	wc->network_hdr_type = networks[FIELD_GET(SOURCE_NETWORK, source)];
	wc->wc_flags |= IB_WC_WITH_NETWORK_HDR_TYPE;
	if (cqe_has_vlan((struct mlx5_cqe64 *)cqe)) {
		tag = be16_to_cpu(cqe->vlan_info);
		wc->wc_flags |= IB_WC_WITH_VLAN;
	}
	wc->vlan_id = tag & VLAN_VID_MASK;
	wc->sl = tag >> VLAN_PRIO_SHIFT;
	wc->slid = 0;
}

static __always_inline void cx_mlx5_read_source(struct cx_ib_qp *qp,
						const struct mlx5_cqe64 *cqe, struct ib_wc *wc)
{
	u32 source = be32_to_cpu(cqe->flags_rqpn);

	wc->byte_len = be32_to_cpu(cqe->byte_cnt);
	wc->src_qp = source & CX_MLX5_NUMBER_MASK;
	if (cx_mlx5_ibdev_of(qp)->roce) {
		cx_mlx5_read_roce_source(cqe, source, wc);
	} else {
		wc->slid = be16_to_cpu(cqe->slid);
		wc->sl = FIELD_GET(SOURCE_SL, source);
	}
	wc->dlid_path_bits = cqe->ml_path;
	if (source & SOURCE_HAS_GRH)
		wc->wc_flags |= IB_WC_GRH;

	/* QP1 takes packets with any of the port's P_Keys. */
	wc->pkey_index = 0;
	if (unlikely(qp->ib.qp_type == IB_QPT_GSI))
		ib_find_cached_pkey(qp->ib.device, qp->port, be32_to_cpu(cqe->pkey),
				    &wc->pkey_index);
}

static __always_inline void cx_mlx5_read_receive(struct cx_ib_qp *qp, u8 kind,
						 const struct mlx5_cqe64 *cqe, struct ib_wc *wc)
{
	if (kind == MLX5_CQE_RESP_SEND_INV) {
		wc->wc_flags = IB_WC_WITH_INVALIDATE;
		wc->ex.invalidate_rkey = be32_to_cpu(cqe->inval_rkey);
	} else if (kind != MLX5_CQE_RESP_SEND) {
		wc->wc_flags = IB_WC_WITH_IMM;
		wc->ex.imm_data = cqe->immediate;
		if (kind == MLX5_CQE_RESP_WR_IMM)
			wc->opcode = IB_WC_RECV_RDMA_WITH_IMM;
	}
	cx_mlx5_read_source(qp, cqe, wc);
}

static noinline void cx_mlx5_read_error(const struct mlx5_err_cqe *cqe, struct ib_wc *wc)
{
	wc->status = cx_ib_wc_status(cqe->syndrome);
	wc->vendor_err = cqe->vendor_err_synd;
}

static __always_inline bool cx_mlx5_read_entry(struct cx_ib_cq *cq, const void *entry,
					       struct ib_wc *wc)
{
	const struct mlx5_cqe64 *cqe = cx_mlx5_cqe(entry, cq->cqe_size);
	u8 kind = cx_mlx5_cqe_kind(cqe);
	bool failed = kind == MLX5_CQE_REQ_ERR || kind == MLX5_CQE_RESP_ERR;
	struct cx_ib_qp *qp;

	if (unlikely(kind > MLX5_CQE_RESP_SEND_INV && !failed))
		return false;
	qp = cx_ib_retire(cq, cx_mlx5_qp_number(cqe), cx_mlx5_is_send(kind),
			  be16_to_cpu(cqe->wqe_counter), wc);
	if (unlikely(!qp))
		return false;

	wc->status = IB_WC_SUCCESS;
	wc->wc_flags = 0;
	if (unlikely(failed))
		cx_mlx5_read_error((const void *)cqe, wc);
	else if (!cx_mlx5_is_send(kind))
		cx_mlx5_read_receive(qp, kind, cqe, wc);
	else if (wc->opcode == IB_WC_RDMA_READ)
		wc->byte_len = be32_to_cpu(cqe->byte_cnt);
	return true;
}

int cx_mlx5_poll_cq(struct ib_cq *ib, int budget, struct ib_wc *wc)
{
	return cx_ib_poll_cq(to_cx_cq(ib), budget, wc, cx_mlx5_read_entry);
}

bool cx_mlx5_cqe_note(struct cx_ib_cq *cq, const void *entry)
{
	const struct mlx5_cqe64 *cqe = cx_mlx5_cqe(entry, cq->cqe_size);

	if (cx_mlx5_cqe_kind(cqe) != MLX5_CQE_SIG_ERR)
		return false;
	cx_mlx5_sig_error(cx_mlx5_ibdev_of(cq), (const void *)cqe);
	return true;
}

bool cx_mlx5_cqe_discard(struct cx_ib_qp *qp, const void *entry)
{
	/* All the kernel's CQs have entries of one size. */
	const struct mlx5_cqe64 *cqe = cx_mlx5_cqe(entry, cx_dev_of(qp)->caps.cqe_size);

	if (cx_mlx5_qp_number(cqe) != qp->obj.number)
		return false;
	/* The region may outlast the QP, and must keep count. */
	if (cx_mlx5_cqe_kind(cqe) == MLX5_CQE_SIG_ERR)
		cx_mlx5_sig_error(cx_mlx5_ibdev_of(qp), (const void *)cqe);
	else if (qp->ib.srq && !cx_mlx5_is_send(cx_mlx5_cqe_kind(cqe)))
		cx_ib_srq_complete(to_cx_srq(qp->ib.srq), be16_to_cpu(cqe->wqe_counter),
				   NULL);
	return true;
}

static __always_inline void cx_mlx5_poll_ring(struct cx_ib_cq *cq, u32 command, u32 index)
{
	cx_mlx5_ring_cq(cx_mlx5_of(cq), command | index, cq->obj.number);
}

int cx_mlx5_arm_cq(struct ib_cq *ib, enum ib_cq_notify_flags flags)
{
	bool solicited = (flags & IB_CQ_SOLICITED_MASK) == IB_CQ_SOLICITED;

	return cx_ib_arm_cq(to_cx_cq(ib), solicited ? MLX5_CQ_DB_REQ_NOT_SOL : MLX5_CQ_DB_REQ_NOT,
			    cx_mlx5_poll_ring);
}
