/* SPDX-License-Identifier: GPL-2.0 */
/* Memory in the card (MEMIC), which a window in BAR 0 shows. Addresses count from the BAR. */
#ifndef CONNECTX_MLX5_MEMIC_H
#define CONNECTX_MLX5_MEMIC_H

#include <connectx/mlx5/cmd.h>

/* Firmware counts alignments from 2 to the power of this. */
#define CX_MLX5_LOG_MEMIC_UNIT	6

int cx_mlx5_memic_alloc(struct cx_mlx5_dev *mdev, u64 address, u32 size, u8 log_alignment);
int cx_mlx5_memic_free(struct cx_mlx5_dev *mdev, u64 address, u32 size);

#endif
