/* SPDX-License-Identifier: GPL-2.0 */
/* Memory keys. */
#ifndef CXEMU_MLX5_MKEY_H
#define CXEMU_MLX5_MKEY_H

#include "hca.h"
#include "signature.h"

/* In a receive, this L_Key ends the scatter list. */
#define TERMINATOR_KEY	0x100
/* As a key's QP number, it ties the key to none. */
#define ANY_QP		0xffffff
/* The low bits of a page's entry: the card may read it, and write it. */
#define MTT_PRESENT	(MLX5_MTT_PERM_READ | MLX5_MTT_PERM_WRITE)
/* A card would find anything in such an entry, so it is not taken for an absent page. */
#define NEVER_LOADED	UINT64_MAX
/* Translations are allocated, and loaded by a UMR, in units of this many bytes. */
#define TRANSLATION_UNIT 64

struct hca_mkey {
	struct object object;
	struct mkey mkey;
	u8 context[IFC_SIZE(mkc)];	/* but "free", which the engine may set in @mkey */
	u8 *translations;		/* MTTs, KLMs or KSMs; NULL until the first are loaded */
	u64 capacity;			/* of @translations, in bytes */
	struct signer *signer;		/* NULL if it has no room for a BSF */
};

#define MKC(key, name) IFC_GET(mkc, (key)->context, name)

static inline unsigned int mkc_access_mode(const u8 *context)
{
	return IFC_GET(mkc, context, access_mode_4_2) << 2 | IFC_GET(mkc, context, access_mode_1_0);
}

static inline bool mkc_is_indirect(const u8 *context)
{
	return mkc_access_mode(context) == MLX5_MKC_ACCESS_MODE_KLMS ||
	       mkc_access_mode(context) == MLX5_MKC_ACCESS_MODE_KSM;
}

/* mkey.c */
void mlx5_add_special_keys(struct hca *hca);
void mlx5_remove_special_keys(struct hca *hca);
/* Gives the engine what the context now holds. */
void mlx5_mkey_apply_context(struct hca_mkey *key);
/* Where to load translations. The caller has checked them against the capacity. */
u8 *mlx5_mkey_translations(struct hca_mkey *key);
/* Whether a valid key with this context fits in @size bytes of MTTs or KSMs, if it has those. */
bool mlx5_translations_cover(const struct hca *hca, const u8 *context, u64 size);
void mlx5_log_mkc(struct record *record, const u8 *context);

/* translate.c */
bool mlx5_translate(struct engine *engine, struct mkey *mkey, u64 offset, struct extent *extent);

/* umr.c */
enum wc_status mlx5_run_umr(struct qp *qp, const struct send_wr *wr);
/* Whether this UMR makes a key valid. */
bool mlx5_umr_registers(const u8 *wqe);

#endif
