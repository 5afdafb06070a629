// SPDX-License-Identifier: GPL-2.0
/* The timer, and the page from which processes learn what time a stamp stands for. */
#include <rdma/mlx5-abi.h>

#include "priv.h"

/* A reader tries again if @sign is odd, or has changed when it is done. */
void cx_mlx5_clock_changed(struct cx_dev *dev, const struct timecounter *time)
{
	struct mlx5_ib_clock_info *info = page_address(to_cx_mlx5(dev)->clock_info);

	WRITE_ONCE(info->sign, info->sign + MLX5_IB_CLOCK_INFO_KERNEL_UPDATING);
	/* Whoever sees a new value sees the odd sign. */
	smp_wmb();
	info->nsec = time->nsec;
	info->cycles = time->cycle_last;
	info->frac = time->frac;
	info->mult = time->cc->mult;
	info->shift = time->cc->shift;
	info->mask = time->cc->mask;
	/* Whoever sees the new even sign sees every value. */
	smp_store_release(&info->sign, info->sign + MLX5_IB_CLOCK_INFO_KERNEL_UPDATING);
}

int cx_mlx5_timer_start(struct cx_dev *dev)
{
	struct cx_mlx5_priv *priv = cx_mlx5_priv_of(dev);

	if (!dev->caps.clock_khz)
		return 0;
	priv->mdev.clock_info = alloc_page(GFP_KERNEL | __GFP_ZERO);
	if (!priv->mdev.clock_info)
		return -ENOMEM;
	cx_start(dev)->timer = &priv->segment->internal_timer_h;
	return 0;
}

/* A process that still has the page mapped holds it. */
void cx_mlx5_timer_stop(struct cx_dev *dev)
{
	if (to_cx_mlx5(dev)->clock_info)
		put_page(to_cx_mlx5(dev)->clock_info);
}
