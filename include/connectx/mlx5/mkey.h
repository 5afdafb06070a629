/* SPDX-License-Identifier: GPL-2.0 */
/* Memory keys: an index that firmware picks, and below it a tag of eight bits. */
#ifndef CONNECTX_MLX5_MKEY_H
#define CONNECTX_MLX5_MKEY_H

#include <linux/mlx5/qp.h>

#include <connectx/mlx5/cmd.h>

/* In a key that is not tied to one QP. */
#define CX_MLX5_ANY_QP		CX_MLX5_NUMBER_MASK
/* Translation tables are sized in octwords, of 16 bytes. */
#define CX_MLX5_PAGES_PER_OCTWORD	2
#define CX_MLX5_OCTWORD_ALIGN		4	/* of a table that requests will fill */

struct cx_mlx5_mkey_attr {
	u16 uid;
	u8 tag;
	u8 mode;		/* MLX5_MKC_ACCESS_MODE_*; PA covers every bus address */
	u32 pd;
	int access;		/* IB_ACCESS_* */
	u64 start;
	u64 length;
	u32 octwords;		/* the room in its table */
	u8 bsf_octwords;	/* the room for a description of its signatures */
	u8 page_shift;
	struct cx_pages *pages;	/* the table's first contents, or NULL */
	bool page_rights;	/* each page's rights are stated in its entry */
	bool ats;		/* use address translation services, if the card has them */
	bool umr;		/* a UMR request may change it */
	bool free;		/* unusable until one has */
	bool remote_invalidate;
};

static inline u32 cx_mlx5_mkey_index(u32 key)
{
	return key >> 8;
}

int cx_mlx5_mkey_create(struct cx_mlx5_dev *mdev, const struct cx_mlx5_mkey_attr *attr, u32 *key);
void cx_mlx5_mkey_set_access(struct cx_mlx5_dev *mdev, void *mkc, int access);
int cx_mlx5_end_mkey_query(struct cx_mlx5_dev *mdev, u32 *key);
int cx_mlx5_dump_fill_mkey_query(struct cx_mlx5_dev *mdev, u32 *key);
int cx_mlx5_null_mkey_query(struct cx_mlx5_dev *mdev, u32 *key);
int cx_mlx5_mkey_read_list(struct cx_mlx5_dev *mdev, u32 key, u64 *start, struct mlx5_klm *list,
			   u32 entries);
int cx_mlx5_psv_pair_create(struct cx_mlx5_dev *mdev, u32 pd, u32 psv[2]);

#endif
