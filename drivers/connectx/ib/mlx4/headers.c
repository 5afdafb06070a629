// SPDX-License-Identifier: GPL-2.0
/* The packet headers of QP0 and QP1, which these cards leave to the host. */
#include <rdma/ib_cache.h>
#include <rdma/ib_pack.h>

#include "priv.h"

#define MANAGEMENT_VL	15
#define LAST_SL		15
#define VL_BITS		4
#define QKEY_OF_QP	BIT(31)		/* in a request: use the QP's own */

static u8 vl_of(struct cx_ib_qp *qp, u8 sl)
{
	u64 table = READ_ONCE(to_cx_mlx4_ibdev(cx_ibdev_of(qp))->sl_to_vl[qp->port - 1]);

	return table >> (LAST_SL - sl) * VL_BITS & (BIT(VL_BITS) - 1);
}

static int route(struct cx_ib_qp *qp, const struct cx_ib_ah *ah, struct ib_ud_header *h)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(&ah->attr);

	h->lrh.service_level = rdma_ah_get_sl(&ah->attr) & LAST_SL;
	h->lrh.virtual_lane = MANAGEMENT_VL;
	if (qp->ib.qp_type == IB_QPT_GSI) {
		h->lrh.virtual_lane = vl_of(qp, h->lrh.service_level);
		/* This is how a subnet manager says that an SL may not be used. */
		if (h->lrh.virtual_lane == MANAGEMENT_VL)
			return -EINVAL;
	}

	/* The card adds the port's LID, unless the packet is to have none. */
	h->lrh.destination_lid = cpu_to_be16(rdma_ah_get_dlid(&ah->attr));
	h->lrh.source_lid = h->lrh.destination_lid == IB_LID_PERMISSIVE ?
			    IB_LID_PERMISSIVE :
			    cpu_to_be16(rdma_ah_get_path_bits(&ah->attr));

	if (h->grh_present) {
		h->grh.traffic_class = grh->traffic_class;
		h->grh.flow_label = cpu_to_be32(grh->flow_label & IB_GRH_FLOWLABEL_MASK);
		h->grh.hop_limit = grh->hop_limit;
		h->grh.source_gid = ah->ib.sgid_attr->gid;
		h->grh.destination_gid = grh->dgid;
	}
	return 0;
}

static int transport(struct cx_ib_qp *qp, const struct ib_ud_wr *wr,
		     struct ib_ud_header *h)
{
	u16 index = qp->ib.qp_type == IB_QPT_GSI ? wr->pkey_index : qp->pkey_index;
	u16 pkey;
	int err;

	err = ib_get_cached_pkey(qp->ib.device, qp->port, index, &pkey);
	if (err)
		return err;

	h->bth.solicited_event = !!(wr->wr.send_flags & IB_SEND_SOLICITED);
	h->bth.pkey = cpu_to_be16(pkey);
	h->bth.destination_qpn = cpu_to_be32(wr->remote_qpn);
	h->bth.psn = cpu_to_be32(to_cx_mlx4_qp(qp)->psn++ & CX_MLX4_NUMBER_MASK);
	h->deth.qkey = cpu_to_be32(wr->remote_qkey & QKEY_OF_QP ? qp->qkey : wr->remote_qkey);
	h->deth.source_qpn = cpu_to_be32(qp->ib.qp_num);
	h->immediate_data = wr->wr.ex.imm_data;
	return 0;
}

/* Packs the headers of @wr into @out, and returns their size. Does not sleep. */
int cx_mlx4_build_headers(struct cx_ib_qp *qp, const struct ib_ud_wr *wr, u8 *out)
{
	const struct cx_ib_ah *ah = to_cx_ah(wr->ah);
	bool immediate = wr->wr.opcode == IB_WR_SEND_WITH_IMM;
	bool global = rdma_ah_get_ah_flags(&ah->attr) & IB_AH_GRH;
	struct ib_ud_header h;
	u32 payload = immediate ? sizeof(wr->wr.ex.imm_data) : 0;
	int i;

	for (i = 0; i < wr->wr.num_sge; i++)
		payload += wr->wr.sg_list[i].length;

	return ib_ud_header_init(payload, true, false, false, global, 0, false, immediate, &h) ?:
	       route(qp, ah, &h) ?:
	       transport(qp, wr, &h) ?:
	       ib_ud_header_pack(&h, out);
}
