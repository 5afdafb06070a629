// SPDX-License-Identifier: GPL-2.0
/*
 * The UMR, a send WQE that changes a key: it registers memory, binds a window
 * or invalidates either. It carries a context, a mask of the fields to take
 * from it, translations, inline or by pointer, and for a signature a BSF.
 */
#include "mkey.h"
#include "qp.h"

#define LIST_ALIGNMENT 2048

enum free_check {
	MUST_BE_FREE = 1,
	MUST_BE_VALID = 2,
};

enum umr_mask_bit {
	UMR_PAGE_SIZE = 1,
	UMR_PD = 7,
	UMR_ATOMIC = 21,
	UMR_RELAXED_WRITE = 25,
	UMR_FREE = 29,
	UMR_RELAXED_READ = 47,
};

static const struct {
	u8 mask_bit;
	struct field field;
} changeable[] = {
	{ 0, { IFC_PLACE(mkc, len) } },
	{ 0, { IFC_PLACE(mkc, length64) } },
	{ UMR_PAGE_SIZE, { IFC_PLACE(mkc, log_page_size) } },
	{ 6, { IFC_PLACE(mkc, start_addr) } },
	{ UMR_PD, { IFC_PLACE(mkc, pd) } },
	{ 8, { IFC_PLACE(mkc, en_rinval) } },
	{ 9, { IFC_PLACE(mkc, expected_sigerr_count) } },
	{ 12, { IFC_PLACE(mkc, bsf_en) } },
	{ 13, { IFC_PLACE(mkc, mkey_7_0) } },
	{ 14, { IFC_PLACE(mkc, qpn) } },
	{ 17, { IFC_PLACE(mkc, lr) } },
	{ 18, { IFC_PLACE(mkc, lw) } },
	{ 19, { IFC_PLACE(mkc, rr) } },
	{ 20, { IFC_PLACE(mkc, rw) } },
	{ UMR_ATOMIC, { IFC_PLACE(mkc, a) } },
	{ 23, { IFC_PLACE(mkc, small_fence_on_rdma_read_response) } },
	{ UMR_RELAXED_WRITE, { IFC_PLACE(mkc, relaxed_ordering_write) } },
	{ UMR_FREE, { IFC_PLACE(mkc, free) } },
	{ UMR_RELAXED_READ, { IFC_PLACE(mkc, relaxed_ordering_read) } },
};

struct umr {
	struct hca_qp *qp;
	struct hca_mkey *key;
	u8 wqe[WQE_MAX_SIZE];
	u8 context[IFC_SIZE(mkc)];	/* the key's, as it will be */
	u64 offset;			/* of the translations, in bytes */
	u64 size;
	u64 bsf_size;
	struct signature signature;
};

#define UMR_GET(wqe, name) IFC_GET(umr_segment, (wqe) + IFC_SIZE(control_segment), name)

static bool changes(const u8 *wqe, enum umr_mask_bit bit)
{
	return UMR_GET(wqe, mask) >> bit & 1;
}

bool mlx5_umr_registers(const u8 *wqe)
{
	return changes(wqe, UMR_FREE) && !IFC_GET(mkc, wqe + UMR_CONTEXT, free);
}

/* Refusals that a correct driver passes on from its own callers, as a failed completion. */
static bool key_admits(const struct umr *umr)
{
	const struct mkey *mkey = &umr->key->mkey;
	unsigned int check = UMR_GET(umr->wqe, check_free);

	if (QPC(umr->qp, st) != MLX5_QPC_ST_REG_UMR && mkey->pd != QPC(umr->qp, pd))
		return false;
	if (UMR_GET(umr->wqe, check_qpn) && mkey->tied_to_qp && mkey->qpn != umr->qp->qp.qpn)
		return false;
	return MKC(umr->key, umr_en) && !(check == MUST_BE_FREE && !mkey->free) &&
	       !(check == MUST_BE_VALID && mkey->free);
}

static const char *forbidden_by_card(const struct umr *umr)
{
	bool pages = mkc_access_mode(umr->key->context) == MLX5_MKC_ACCESS_MODE_MTT;
	const struct hca *hca = umr->qp->object.hca;
	const u8 *wqe = umr->wqe;

	if (changes(wqe, UMR_PAGE_SIZE) && CAP(hca, umr_modify_entity_size_disabled))
		return "umr_modify_entity_size_disabled is set";
	if (changes(wqe, UMR_ATOMIC) && pages && CAP(hca, umr_modify_atomic_disabled))
		return "umr_modify_atomic_disabled is set";
	if (changes(wqe, UMR_RELAXED_WRITE) && !CAP(hca, relaxed_ordering_write_umr))
		return "relaxed_ordering_write_umr is not set";
	if (changes(wqe, UMR_RELAXED_READ) && !CAP(hca, relaxed_ordering_read_umr))
		return "relaxed_ordering_read_umr is not set";
	if (umr->size && !pages && CAP(hca, umr_indirect_mkey_disabled))
		return "umr_indirect_mkey_disabled is set";
	if (UMR_GET(wqe, offset_high) && !CAP(hca, umr_extended_translation_offset))
		return "umr_extended_translation_offset is not set";
	return NULL;
}

static const char *forbidden_to_qp(const struct umr *umr)
{
	if (changes(umr->wqe, UMR_PD) && QPC(umr->qp, st) != MLX5_QPC_ST_REG_UMR)
		return "only a UMR QP may change a key's PD";
	if (!mkc_is_indirect(umr->key->context) && !QPC(umr->qp, fre))
		return "only a QP with fre set may change a key of bus addresses";
	return NULL;
}

static const char *build_context(struct umr *umr)
{
	u64 unknown = UMR_GET(umr->wqe, mask);
	struct hca *hca = umr->qp->object.hca;

	memcpy(umr->context, umr->key->context, sizeof(umr->context));
	IFC_SET(mkc, umr->context, free, umr->key->mkey.free);
	for (size_t i = 0; i < ARRAY_SIZE(changeable); i++) {
		if (changes(umr->wqe, changeable[i].mask_bit))
			mlx5_field_copy(umr->context, umr->wqe + UMR_CONTEXT, &changeable[i].field);
		unknown &= ~BIT_ULL(changeable[i].mask_bit);
	}

	if (unknown)
		return "its mask has unknown bits";
	if (!mlx5_object_find(hca, &mlx5_pd_type, IFC_GET(mkc, umr->context, pd)))
		return "the new PD does not exist";
	if (!IFC_GET(mkc, umr->context, free) &&
	    !mlx5_translations_cover(hca, umr->context, umr->key->capacity))
		return "the page size is impossible, or the key has too few translations";
	return NULL;
}

static const char *check_list(const struct umr *umr)
{
	size_t after_context = wqe_size(umr->wqe) - UMR_TRANSLATIONS;
	const u8 *pointer = umr->wqe + UMR_TRANSLATIONS;

	if (!umr->size)
		return NULL;
	if (umr->size % TRANSLATION_UNIT || umr->offset % TRANSLATION_UNIT)
		return "its translations are not in units of 64 bytes";
	if (umr->offset + umr->size > umr->key->capacity)
		return "it has more translations than the key was created for";
	if (UMR_GET(umr->wqe, is_inline))
		return after_context < umr->size ? "it is shorter than its translations" : NULL;
	if (after_context < IFC_SIZE(data_segment) || data_segment_length(pointer) < umr->size)
		return "its pointer does not cover its translations";
	if (IFC_GET(data_segment, pointer, address) % LIST_ALIGNMENT)
		return "its translations are not aligned to 2 KiB";
	return NULL;
}

static const char *check_bsf(struct umr *umr)
{
	const struct signer *signer = umr->key->signer;
	bool enabled = IFC_GET(mkc, umr->context, bsf_en);

	if (!signer)
		return umr->bsf_size || enabled ? "the key was created with no room for a BSF" : NULL;
	if (!umr->bsf_size)
		return enabled && !signer->loaded && !IFC_GET(mkc, umr->context, free) ?
		       "the key has no BSF yet" : NULL;
	if (umr->bsf_size != IFC_SIZE(bsf) || !UMR_GET(umr->wqe, is_inline) ||
	    wqe_size(umr->wqe) < UMR_TRANSLATIONS + umr->size + umr->bsf_size)
		return "it does not hold a BSF of 64 bytes inline";
	return mlx5_parse_bsf(&umr->signature, umr->wqe + UMR_TRANSLATIONS + umr->size);
}

static bool load_list(struct umr *umr)
{
	const u8 *list = umr->wqe + UMR_TRANSLATIONS;
	u8 *place;

	if (!umr->size)
		return true;

	place = mlx5_mkey_translations(umr->key) + umr->offset;
	if (!UMR_GET(umr->wqe, is_inline))
		return key_read(&umr->qp->qp, IFC_GET(data_segment, list, lkey),
				IFC_GET(data_segment, list, address), place, umr->size);
	memcpy(place, list, umr->size);
	return true;
}

enum wc_status mlx5_run_umr(struct qp *qp, const struct send_wr *wr)
{
	struct umr umr = { .qp = to_hca_qp(qp) };
	struct hca *hca = umr.qp->object.hca;
	const char *fault;

	/* The ring is the guest's, and may have changed since the WQE was parsed. */
	if (!mlx5_read_wqebbs(umr.qp, wr->index, wr->slots, umr.wqe) ||
	    wqe_size(umr.wqe) < UMR_TRANSLATIONS)
		return WC_LOCAL_QP_OPERATION_ERROR;

	umr.key = mlx5_object_find(hca, &mlx5_mkey_type, wr->immediate >> 8);
	if (!umr.key || !key_admits(&umr))
		return WC_WINDOW_BIND_ERROR;

	umr.size = UMR_GET(umr.wqe, octowords) * OCTOWORD;
	if (UMR_GET(umr.wqe, offset_given))
		umr.offset = (UMR_GET(umr.wqe, offset_high) << 16 | UMR_GET(umr.wqe, offset)) *
			     OCTOWORD;
	umr.bsf_size = umr_bsf_size(umr.wqe + IFC_SIZE(control_segment));
	fault = forbidden_by_card(&umr) ?: forbidden_to_qp(&umr) ?: build_context(&umr) ?:
		check_list(&umr) ?: check_bsf(&umr);
	if (fault)
		return mlx5_bad_wqe(umr.qp, WC_WINDOW_BIND_ERROR, "UMR of key %#x: %s",
				    wr->immediate, fault);
	if (!load_list(&umr))
		return WC_LOCAL_PROTECTION_ERROR;

	if (umr.bsf_size) {
		umr.key->signer->signature = umr.signature;
		umr.key->signer->loaded = true;
	}
	memcpy(umr.key->context, umr.context, sizeof(umr.context));
	mlx5_object_depend(&umr.key->object, ROLE_PD,
			   mlx5_object_find(hca, &mlx5_pd_type, MKC(umr.key, pd)));
	mlx5_mkey_apply_context(umr.key);
	return WC_SUCCESS;
}
