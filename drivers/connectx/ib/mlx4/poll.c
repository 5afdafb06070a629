// SPDX-License-Identifier: GPL-2.0
/* The kernel's completion path: reading CQEs, and asking for an event. */
#include <linux/bitfield.h>
#include <linux/if_vlan.h>

#include "priv.h"

#define SOURCE_GRH		BIT(31)
#define SOURCE_PATH_BITS	GENMASK(30, 24)
#define SOURCE_QP		GENMASK(23, 0)
#define PKEY_INDEX		GENMASK(6, 0)
#define SL			GENMASK(15, 12)

static u32 cx_mlx4_cqe_qpn(const struct mlx4_cqe *cqe)
{
	return be32_to_cpu(cqe->vlan_my_qpn) & MLX4_CQE_QPN_MASK;
}

static void cx_mlx4_read_infiniband(const struct mlx4_cqe *cqe, struct ib_wc *wc)
{
	wc->slid = be16_to_cpu(cqe->rlid);
	wc->sl = FIELD_GET(SL, be16_to_cpu(cqe->sl_vid));
	if ((cqe->badfcs_enc & MLX4_CQE_STATUS_L4_CSUM) || cx_mlx4_checksums_ok(cqe))
		wc->wc_flags |= IB_WC_IP_CSUM_OK;
}

static void cx_mlx4_read_ethernet(const struct mlx4_cqe *cqe, struct ib_wc *wc)
{
	bool tagged = be32_to_cpu(cqe->vlan_my_qpn) & MLX4_CQE_CVLAN_PRESENT_MASK;
	u16 tag = be16_to_cpu(cqe->sl_vid);

	wc->slid = 0;
	wc->sl = tag >> VLAN_PRIO_SHIFT;
	wc->vlan_id = tagged ? tag & VLAN_VID_MASK : U16_MAX;
	memcpy(wc->smac, cqe->smac, ETH_ALEN);
	wc->wc_flags |= IB_WC_WITH_SMAC | IB_WC_WITH_VLAN;
}

static void cx_mlx4_read_receive(const struct mlx4_cqe *cqe, u8 opcode, struct ib_wc *wc)
{
	u32 source = be32_to_cpu(cqe->g_mlpath_rqpn);

	wc->opcode = IB_WC_RECV;
	wc->byte_len = be32_to_cpu(cqe->byte_cnt);
	switch (opcode) {
	case MLX4_RECV_OPCODE_RDMA_WRITE_IMM:
		wc->opcode = IB_WC_RECV_RDMA_WITH_IMM;
		fallthrough;
	case MLX4_RECV_OPCODE_SEND_IMM:
		wc->wc_flags |= IB_WC_WITH_IMM;
		wc->ex.imm_data = cqe->immed_rss_invalid;
		break;
	case MLX4_RECV_OPCODE_SEND_INVAL:
		wc->wc_flags |= IB_WC_WITH_INVALIDATE;
		wc->ex.invalidate_rkey = be32_to_cpu(cqe->immed_rss_invalid);
		break;
	}

	wc->src_qp = FIELD_GET(SOURCE_QP, source);
	wc->dlid_path_bits = FIELD_GET(SOURCE_PATH_BITS, source);
	wc->pkey_index = FIELD_GET(PKEY_INDEX, be32_to_cpu(cqe->immed_rss_invalid));
	if (source & SOURCE_GRH)
		wc->wc_flags |= IB_WC_GRH;
}

static __always_inline bool cx_mlx4_read_cqe(struct cx_ib_cq *cq, const void *entry,
					     struct ib_wc *wc)
{
	const struct mlx4_cqe *cqe = cx_mlx4_cqe(entry, cq->cqe_size);
	bool send = cqe->owner_sr_opcode & MLX4_CQE_IS_SEND_MASK;
	u8 opcode = cqe->owner_sr_opcode & MLX4_CQE_OPCODE_MASK;
	struct cx_ib_qp *qp;

	qp = cx_ib_retire(cq, cx_mlx4_cqe_qpn(cqe), send, be16_to_cpu(cqe->wqe_index), wc);
	if (unlikely(!qp))
		return false;

	wc->wc_flags = 0;
	wc->status = IB_WC_SUCCESS;
	if (unlikely(opcode == MLX4_CQE_OPCODE_ERROR)) {
		const struct mlx4_err_cqe *error = (const void *)cqe;

		wc->status = cx_ib_wc_status(error->syndrome);
		wc->vendor_err = error->vendor_err_syndrome;
	} else if (!send) {
		cx_mlx4_read_receive(cqe, opcode, wc);
		if (unlikely(to_cx_mlx4_qp(qp)->proxy))
			cx_mlx4_proxy_read_source(qp, wc);
		else if (to_cx_mlx4_qp(qp)->on_ethernet)
			cx_mlx4_read_ethernet(cqe, wc);
		else
			cx_mlx4_read_infiniband(cqe, wc);
	} else if (opcode == MLX4_OPCODE_RDMA_READ) {
		wc->byte_len = be32_to_cpu(cqe->byte_cnt);
	}
	return true;
}

int cx_mlx4_poll_cq(struct ib_cq *ibcq, int budget, struct ib_wc *wc)
{
	return cx_ib_poll_cq(to_cx_cq(ibcq), budget, wc, cx_mlx4_read_cqe);
}

bool cx_mlx4_cqe_discard(struct cx_ib_qp *qp, const void *entry)
{
	const struct mlx4_cqe *cqe = cx_mlx4_cqe(entry, cx_dev_of(qp)->caps.cqe_size);

	if (cx_mlx4_cqe_qpn(cqe) != qp->obj.number)
		return false;
	if (qp->ib.srq && !(cqe->owner_sr_opcode & MLX4_CQE_IS_SEND_MASK))
		cx_ib_srq_complete(to_cx_srq(qp->ib.srq), be16_to_cpu(cqe->wqe_index), NULL);
	return true;
}

static __always_inline void cx_mlx4_poll_ring_cq(struct cx_ib_cq *cq, u32 command, u32 index)
{
	cx_mlx4_ring_cq(cx_mlx4_of(cq), cq->obj.number, command, index);
}

int cx_mlx4_arm_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags)
{
	bool solicited = (flags & IB_CQ_SOLICITED_MASK) == IB_CQ_SOLICITED;

	return cx_ib_arm_cq(to_cx_cq(ibcq), solicited ? MLX4_CQ_DB_REQ_NOT_SOL : MLX4_CQ_DB_REQ_NOT,
			    cx_mlx4_poll_ring_cq);
}
