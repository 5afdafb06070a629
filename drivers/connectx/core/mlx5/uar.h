/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where doorbell pages lie. The size of a system page is an argument, so that
 * unit tests can try those of other machines.
 */
#ifndef CX_CORE_MLX5_UAR_H
#define CX_CORE_MLX5_UAR_H

#include <connectx/mlx5/device.h>

/* The UAR numbers in a system page, if firmware counts them in pieces of 4 KiB. */
static inline u32 cx_mlx5_uars_per_page(const struct cx_mlx5_dev *mdev, unsigned int page_shift)
{
	return MLX5_CAP_GEN(mdev, uar_4k) ? 1U << (page_shift - MLX5_ADAPTER_PAGE_SHIFT) : 1;
}

/* In BAR 0; or 0, unless a whole system page of doorbells starts at UAR @number. */
static inline u64 cx_mlx5_uar_offset(const struct cx_mlx5_dev *mdev, u32 number,
				     unsigned int page_shift, u64 bar_size)
{
	u64 page = BIT_ULL(page_shift);
	u64 offset = number * (page / cx_mlx5_uars_per_page(mdev, page_shift));

	if (offset < sizeof(struct mlx5_init_seg) || !IS_ALIGNED(offset, page) ||
	    offset + page > bar_size)
		return 0;
	return offset;
}

#endif
