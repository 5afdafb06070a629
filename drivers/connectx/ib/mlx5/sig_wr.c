// SPDX-License-Identifier: GPL-2.0
/*
 * IB_WR_REG_MR_INTEGRITY, which takes up to four WQEs: a registration of the key that
 * joins scattered buffers, one of the region's own key, and the first tags of each
 * domain that has any. Only the second can be signalled.
 */
#include "sig.h"
#include "wr.h"

#define GATHER_BLOCKS		3
#define SIGNED_BLOCKS		4

#define SIGNED_FIELDS		(REGISTERED_FIELDS | MLX5_MKEY_MASK_BSF_EN | MLX5_MKEY_MASK_EN_SIGERR)
/* In flags_pd. The card reports an error only while its count of them has the other parity. */
#define EXPECTED_SIGERR_COUNT	BIT(26)

/* In bsf_size_sbs. */
#define BSF_WITH_INLINE		BIT(7)
#define BSF_SAME_BLOCKS		BIT(4)

/* The card's code for the size of a domain's blocks, 0 if it has none, or -EINVAL. */
static __always_inline int cx_mlx5_block_code(const struct ib_sig_domain *domain)
{
	static const u16 sizes[] = { 512, 520, 4096, 4160 };

	if (domain->sig_type == IB_SIG_TYPE_NONE)
		return 0;
	for (int i = 0; domain->sig_type == IB_SIG_TYPE_T10_DIF && i < ARRAY_SIZE(sizes); i++)
		if (domain->sig.dif.pi_interval == sizes[i])
			return i + 1;
	return -EINVAL;
}

static __always_inline void cx_mlx5_put_domain(struct mlx5_bsf_inl *to,
					       const struct ib_t10_dif_domain *dif)
{
	u8 escape = dif->ref_escape ? MLX5_BSF_APPREF_ESCAPE : MLX5_BSF_APPTAG_ESCAPE;

	*to = (struct mlx5_bsf_inl) {
		.sig_type = dif->bg_type == IB_T10DIF_CRC ? MLX5_DIF_CRC : MLX5_DIF_IPCS,
		.rp_inv_seed = MLX5_BSF_REPEAT_BLOCK,
		.vld_refresh = cpu_to_be16(MLX5_BSF_REFRESH_DIF | MLX5_BSF_INL_VALID),
		.dif_reftag = cpu_to_be32(dif->ref_tag),
		.dif_apptag = cpu_to_be16(dif->app_tag),
		.dif_app_bitmask_check = cpu_to_be16(dif->apptag_check_mask),
		.dif_inc_ref_guard_check = (dif->ref_remap ? MLX5_BSF_INC_REFTAG : 0) |
					   (dif->app_escape ? escape : 0),
	};
}

/* The bytes of a tuple that mean the same in both domains, and so pass unchanged. */
static u8 cx_mlx5_shared_bytes(const struct ib_t10_dif_domain *a, const struct ib_t10_dif_domain *b)
{
	return (a->bg_type == b->bg_type ? MLX5_CPY_GRD_MASK : 0) |
	       (a->app_tag == b->app_tag ? MLX5_CPY_APP_MASK : 0) |
	       (a->ref_tag == b->ref_tag ? MLX5_CPY_REF_MASK : 0);
}

static void cx_mlx5_put_bsf(struct mlx5_bsf *bsf, const struct cx_mlx5_sig *sig,
			    const struct ib_sig_attrs *attrs, u8 in_memory, u8 on_wire)
{
	*bsf = (struct mlx5_bsf) {
		.basic.bsf_size_sbs = BSF_WITH_INLINE,
		.basic.check_byte_mask = attrs->check_mask,
		.basic.mem.bs_selector = in_memory,
		.basic.wire.bs_selector = on_wire,
		.basic.raw_data_size = cpu_to_be32(sig->data.length),
	};
	if (in_memory) {
		bsf->basic.m_bfs_psv = cpu_to_be32(sig->psv[CX_MLX5_MEMORY_DOMAIN]);
		cx_mlx5_put_domain(&bsf->m_inl, &attrs->mem.sig.dif);
	}
	if (!on_wire)
		return;
	bsf->basic.w_bfs_psv = cpu_to_be32(sig->psv[CX_MLX5_WIRE_DOMAIN]);
	cx_mlx5_put_domain(&bsf->w_inl, &attrs->wire.sig.dif);
	if (on_wire != in_memory)
		return;
	bsf->basic.bsf_size_sbs |= BSF_SAME_BLOCKS;
	bsf->basic.wire.copy_byte_mask = cx_mlx5_shared_bytes(&attrs->mem.sig.dif,
							      &attrs->wire.sig.dif);
}

/* A block of table: the data, or by turns a block of it and that block's tuple. */
struct cx_mlx5_signed_table {
	union {
		struct mlx5_klm whole;
		struct mlx5_stride_block_ctrl_seg turns;
	};
	struct mlx5_stride_block_entry data;
	struct mlx5_stride_block_entry tuples;
	u8 unused[UNIT];
};

static_assert(sizeof(struct cx_mlx5_signed_table) == BLOCK && sizeof(struct mlx5_bsf) == BLOCK);

static __always_inline struct mlx5_stride_block_entry cx_mlx5_turn(__be32 key, u64 address, u16 size)
{
	return (struct mlx5_stride_block_entry) {
		.va = cpu_to_be64(address), .key = key,
		.bcount = cpu_to_be16(size), .stride = cpu_to_be16(size),
	};
}

/* A consumer whose tuples lie among its data may name the same buffer for both. */
static bool cx_mlx5_tuples_are_apart(const struct cx_mlx5_sig *sig)
{
	return sig->protection.length && (sig->protection.address != sig->data.address ||
					  sig->protection.length != sig->data.length);
}

static void cx_mlx5_put_table(struct cx_mlx5_signed_table *table, const struct cx_mlx5_sig *sig,
			      __be32 key, u16 block)
{
	*table = (struct cx_mlx5_signed_table) {};
	if (!cx_mlx5_tuples_are_apart(sig)) {
		table->whole = (struct mlx5_klm){ cpu_to_be32(sig->data.length), key,
						  cpu_to_be64(sig->data.address) };
		return;
	}
	table->turns.op = cpu_to_be32(MLX5_STRIDE_BLOCK_OP);
	table->turns.num_entries = cpu_to_be16(2);
	table->turns.repeat_count = cpu_to_be32(sig->data.length / block);
	table->turns.bcount_per_cycle = cpu_to_be32(block + MLX5_DIF_SIZE);
	table->data = cx_mlx5_turn(key, sig->data.address, block);
	table->tuples = cx_mlx5_turn(key, sig->protection.address, MLX5_DIF_SIZE);
}

static __always_inline struct wqe cx_mlx5_begin(struct cx_ib_qp *qp, u32 key)
{
	struct wqe wqe = { qp, cx_ib_wqe(&qp->sq, qp->sq.head) };

	*APPEND(&wqe, mlx5_wqe_ctrl_seg) = (struct mlx5_wqe_ctrl_seg) {};
	wqe.ctrl->umr_mkey = cpu_to_be32(key);
	return wqe;
}

/* The key may be in use: nothing invalidates it. */
static void cx_mlx5_write_gather(struct cx_ib_qp *qp, const struct ib_reg_wr *wr,
				 const struct cx_mlx5_sig *sig)
{
	u32 entries = ALIGN(sig->count, CX_MLX5_OCTWORD_ALIGN);
	const struct ib_sge list = { sig->list_dma, entries * UNIT, qp->ib.pd->local_dma_lkey };
	struct wqe wqe = cx_mlx5_begin(qp, sig->gather_key);

	*APPEND(&wqe, mlx5_wqe_umr_ctrl_seg) = (struct mlx5_wqe_umr_ctrl_seg) {
		.flags = list.length == BLOCK ? MLX5_UMR_INLINE : 0,
		.xlt_octowords = cpu_to_be16(entries),
		.mkey_mask = cpu_to_be64(REGISTERED_FIELDS),
	};
	*APPEND(&wqe, mlx5_mkey_seg) = (struct mlx5_mkey_seg) {
		.flags = cx_mlx5_wr_permissions(IB_ACCESS_LOCAL_WRITE) | MLX5_MKC_ACCESS_MODE_KLMS,
		.qpn_mkey7_0 = cpu_to_be32(CX_MLX5_ANY_QP << 8 | (u8)sig->gather_key),
		.len = cpu_to_be64(wr->mr->length),
		.xlt_oct_size = cpu_to_be32(entries),
	};
	if (list.length == BLOCK)
		memcpy(cx_mlx5_wr_append(&wqe, BLOCK), sig->list, BLOCK);
	else
		cx_ib_set_data_seg(APPEND(&wqe, cx_data_seg), &list);
	cx_mlx5_wr_push(&wqe, wr->wr.wr_id, MLX5_OPCODE_UMR,
			cx_mlx5_ibdev_of(qp)->umr_fence)->opcode = IB_WC_REG_MR;
}

static void cx_mlx5_write_signed(struct cx_ib_qp *qp, const struct ib_reg_wr *wr,
				 const struct cx_mlx5_sig *sig, u8 in_memory, u8 on_wire)
{
	u32 armed = READ_ONCE(sig->errors) % 2 ? 0 : EXPECTED_SIGERR_COUNT;
	u32 buffers = sig->count ? sig->gather_key : qp->ib.pd->local_dma_lkey;
	const struct ib_sig_attrs *attrs = wr->mr->sig_attrs;
	struct wqe wqe = cx_mlx5_begin(qp, wr->key);

	*APPEND(&wqe, mlx5_wqe_umr_ctrl_seg) = (struct mlx5_wqe_umr_ctrl_seg) {
		.flags = MLX5_UMR_INLINE | MLX5_UMR_CHECK_NOT_FREE,
		.xlt_octowords = cpu_to_be16(BLOCK / UNIT),
		.bsf_octowords = cpu_to_be16(CX_MLX5_BSF_OCTWORDS),
		.mkey_mask = cpu_to_be64(SIGNED_FIELDS),
	};
	*APPEND(&wqe, mlx5_mkey_seg) = (struct mlx5_mkey_seg) {
		.flags = cx_mlx5_wr_permissions(wr->access) | MLX5_MKC_ACCESS_MODE_KLMS,
		.qpn_mkey7_0 = cpu_to_be32(CX_MLX5_ANY_QP << 8 | (u8)wr->key),
		.flags_pd = cpu_to_be32(MLX5_MKEY_BSF_EN | MLX5_MKEY_REMOTE_INVAL | armed |
					to_cx_pd(qp->ib.pd)->number),
		.len = cpu_to_be64(wr->mr->length),
		.bsfs_octo_size = cpu_to_be32(CX_MLX5_BSF_OCTWORDS),
		.xlt_oct_size = cpu_to_be32(BLOCK / UNIT),
	};
	cx_mlx5_put_table(APPEND(&wqe, cx_mlx5_signed_table), sig, cpu_to_be32(buffers),
			  attrs->mem.sig.dif.pi_interval);
	cx_mlx5_put_bsf(APPEND(&wqe, mlx5_bsf), sig, attrs, in_memory, on_wire);
	cx_mlx5_wr_push(&wqe, wr->wr.wr_id, MLX5_OPCODE_UMR,
			cx_mlx5_ibdev_of(qp)->umr_fence |
			cx_mlx5_wr_events(qp, &wr->wr))->opcode = IB_WC_REG_MR;
}

/* Its failure is solicited, so that a consumer which waits for nothing else hears of it. */
static __always_inline void cx_mlx5_write_psv(struct cx_ib_qp *qp, u64 wr_id, u32 psv,
					      const struct ib_t10_dif_domain *dif)
{
	struct wqe wqe = cx_mlx5_begin(qp, 0);

	*APPEND(&wqe, mlx5_seg_set_psv) = (struct mlx5_seg_set_psv) {
		.psv_num = cpu_to_be32(psv),
		.ref_tag = cpu_to_be32(dif->ref_tag),
		.transient_sig = cpu_to_be32((u32)dif->bg << 16 | dif->app_tag),
	};
	cx_mlx5_wr_push(&wqe, wr_id, MLX5_OPCODE_SET_PSV,
			MLX5_FENCE_MODE_INITIATOR_SMALL |
			MLX5_WQE_CTRL_SOLICITED)->opcode = IB_WC_REG_MR;
}

/* Each block must find its tuple, or the card would take one from beyond the buffer. */
static bool cx_mlx5_tuples_fit(const struct cx_mlx5_sig *sig, const struct ib_sig_domain *memory)
{
	return !cx_mlx5_tuples_are_apart(sig) ||
	       (memory->sig_type == IB_SIG_TYPE_T10_DIF &&
		sig->data.length / memory->sig.dif.pi_interval <=
		sig->protection.length / MLX5_DIF_SIZE);
}

/* Writes all of the WQEs, or none. */
int cx_mlx5_write_integrity(struct cx_ib_qp *qp, const struct ib_reg_wr *wr)
{
	const struct cx_mlx5_sig *sig = to_cx_mlx5_mr(to_cx_mr(wr->mr))->sig;
	const struct ib_sig_attrs *attrs = wr->mr->sig_attrs;
	struct cx_mlx5_ib_qp *own = to_cx_mlx5_qp(qp);
	int in_memory, on_wire;

	if (unlikely(!sig || !(qp->create_flags & IB_QP_CREATE_INTEGRITY_EN) ||
		     wr->access & IB_ACCESS_REMOTE_ATOMIC))
		return -EINVAL;
	in_memory = cx_mlx5_block_code(&attrs->mem);
	on_wire = cx_mlx5_block_code(&attrs->wire);
	if (unlikely(in_memory < 0 || on_wire < 0 || !cx_mlx5_tuples_fit(sig, &attrs->mem)))
		return -EINVAL;
	if (unlikely(!cx_ib_wq_has_room(&qp->sq, (sig->count ? GATHER_BLOCKS : 0) + SIGNED_BLOCKS +
						 !!in_memory + !!on_wire)))
		return -ENOMEM;

	if (sig->count)
		cx_mlx5_write_gather(qp, wr, sig);
	cx_mlx5_write_signed(qp, wr, sig, in_memory, on_wire);
	if (in_memory)
		cx_mlx5_write_psv(qp, wr->wr.wr_id, sig->psv[CX_MLX5_MEMORY_DOMAIN],
				  &attrs->mem.sig.dif);
	if (on_wire)
		cx_mlx5_write_psv(qp, wr->wr.wr_id, sig->psv[CX_MLX5_WIRE_DOMAIN],
				  &attrs->wire.sig.dif);
	own->list_fence = MLX5_FENCE_MODE_INITIATOR_SMALL;
	own->next_fence = MLX5_FENCE_MODE_INITIATOR_SMALL;
	return 0;
}
