/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where doorbell pages lie. The size of a system page is an argument, so that
 * unit tests can try those of other machines.
 */
#ifndef CX_CORE_MLX4_UAR_H
#define CX_CORE_MLX4_UAR_H

#include <connectx/mlx4/device.h>

/* So much at the start of BAR 2 serves the event queues' doorbells. */
#define CX_MLX4_EQ_DOORBELL_BYTES	(128 * CX_MLX4_PAGE_SIZE)

/* The system pages that can each go to a process of its own. */
static inline struct cx_mlx4_range cx_mlx4_uar_range(u32 uar_bytes, unsigned int page_shift)
{
	return (struct cx_mlx4_range){
		.first = DIV_ROUND_UP(CX_MLX4_EQ_DOORBELL_BYTES, 1U << page_shift),
		.end = uar_bytes >> page_shift,
	};
}

#endif
