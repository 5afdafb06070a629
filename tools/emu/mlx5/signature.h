/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Signature handover: keys that check, insert and strip T10-DIF fields.
 *
 * Such a key has two domains. Its translations give the bytes in memory, and its
 * addresses count the bytes on the wire. In each, a field may follow every block.
 * A UMR describes them in a BSF (bsf.c), SET_PSV gives each its first values
 * (psv.c), and signature.c does the work.
 */
#ifndef CXEMU_MLX5_SIGNATURE_H
#define CXEMU_MLX5_SIGNATURE_H

#include "engine/memory.h"
#include "object.h"
#include "wqe.h"

#define DIF_SIZE	8
#define LARGEST_BLOCK	4160

struct hca_mkey;

/* The values are those of an error's CQE. */
enum signature_side {
	SIDE_WIRE,
	SIDE_MEMORY,
	SIDES,
};

struct signature_domain {
	bool has_dif;
	bool ip_checksum;		/* as the guard, in place of the CRC */
	bool counts_blocks;		/* in the reference tag */
	u16 first_seed;			/* of the first block's guard */
	u16 seed;
	u16 app_tag;
	u32 ref_tag;
	u64 checked;			/* the bits of a field that must be right, */
	u64 escape;			/* unless all of these are set */
	u32 psv;
};

struct signature {
	struct signature_domain domains[SIDES];
	u32 block_size;			/* 0 if neither domain has fields */
	u64 copied;			/* the bits that pass from one domain's field to the other's */
	bool begun;			/* it has taken its PSVs */
};

/* What a key that was created with room for a BSF has besides. */
struct signer {
	struct signature signature;
	bool loaded;
	bool odd_errors;		/* it has reported an odd number */
	u8 arriving[LARGEST_BLOCK + DIF_SIZE];
};

static inline u32 signature_stride(const struct signature *signature, enum signature_side side)
{
	return signature->block_size + signature->domains[side].has_dif * DIF_SIZE;
}

/* bsf.c. Returns what is wrong with @bsf, or NULL. */
const char *mlx5_parse_bsf(struct signature *signature, const u8 *bsf);

/* psv.c */
enum wc_status mlx5_set_psv(struct qp *qp, const struct send_wr *wr);
/* Uses up what SET_PSV has given a domain. Returns what is wrong, or NULL. */
const char *mlx5_take_psv(const struct hca_mkey *key, struct signature_domain *domain);

/* signature.c */
/* The bytes on the wire that @length bytes in memory make. */
u64 mlx5_wire_length(const struct signature *signature, u64 length);
enum wc_status mlx5_transform(const struct accessor *who, struct mkey *mkey, u64 offset, u32 length,
			      struct copy *copy);
void mlx5_describe_signature_error(const void *notice, u8 *cqe);

#endif
