/* SPDX-License-Identifier: GPL-2.0 */
/* Signature handover. sig.c describes it. */
#ifndef CX_IB_MLX5_SIG_H
#define CX_IB_MLX5_SIG_H

#include "priv.h"

#define CX_MLX5_BSF_OCTWORDS	(sizeof(struct mlx5_bsf) / MLX5_SEND_WQE_DS)
/* Buffers in one registration, which counts them in 16 bits. */
#define CX_MLX5_MOST_GATHERED	SZ_32K

enum { CX_MLX5_MEMORY_DOMAIN, CX_MLX5_WIRE_DOMAIN, CX_MLX5_DOMAINS };

/* Contiguous addresses of a key. */
struct cx_mlx5_span {
	u64 address;
	u32 length;
};

/**
 * struct cx_mlx5_sig - what an integrity region has beside its key
 * @psv: a protection signature value for each domain, which carries the tags along
 * @gather_key: an indirect key that joins scattered buffers
 * @list: its table
 * @list_dma: where the card finds that
 * @room: its entries
 * @count: those in use; 0 while the buffers are contiguous, and named by bus address
 * @data: within either key
 * @protection: likewise; empty unless it is kept apart from the data
 * @errors: that the card has reported. This and the rest are under the device's sig_mrs lock.
 * @failed: @error has not been asked for yet
 * @error: the first since it last was
 */
struct cx_mlx5_sig {
	u32 psv[CX_MLX5_DOMAINS];
	u32 gather_key;
	struct mlx5_klm *list;
	dma_addr_t list_dma;
	u32 room;
	u32 count;
	struct cx_mlx5_span data;
	struct cx_mlx5_span protection;
	u32 errors;
	bool failed;
	struct ib_sig_err error;
};

static inline bool cx_mlx5_can_sign(const struct cx_mlx5_dev *mdev)
{
	return cx_has(&mdev->dev, CX_F_SIGNATURE) && cx_has(&mdev->dev, CX_F_FAST_REG);
}

/* sig.c */
extern const struct ib_device_ops cx_mlx5_sig_verbs;
void cx_mlx5_sig_start(struct cx_mlx5_ib_dev *mibdev);
void cx_mlx5_sig_destroy(struct cx_ib_mr *mr);
void cx_mlx5_sig_error(struct cx_mlx5_ib_dev *mibdev, const struct mlx5_sig_err_cqe *cqe);

/* sig_wr.c */
int cx_mlx5_write_integrity(struct cx_ib_qp *qp, const struct ib_reg_wr *wr);

#endif
