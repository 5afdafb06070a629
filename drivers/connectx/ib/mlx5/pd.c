// SPDX-License-Identifier: GPL-2.0
/* Protection domains, which are their process's, and XRC domains, which are shared. */
#include "priv.h"

static int cx_mlx5_pd_create(struct cx_ib_pd *pd)
{
	return cx_mlx5_alloc(cx_mlx5_of(pd), CX_MLX5_PD, cx_mlx5_uid(cx_mlx5_pd_context(&pd->ib)),
			     &pd->number);
}

static void cx_mlx5_pd_destroy(struct cx_ib_pd *pd)
{
	cx_mlx5_destroy(cx_mlx5_of(pd), CX_MLX5_PD, cx_mlx5_uid(cx_mlx5_pd_context(&pd->ib)),
			pd->number);
}

int cx_mlx5_ib_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct cx_ib_pd *pd = to_cx_pd(ibpd);
	int err = cx_ib_alloc_pd(ibpd, udata);

	if (!err)
		cx_mlx5_claim(&to_cx_mlx5_pd(pd)->claim, cx_mlx5_owner(cx_mlx5_pd_context(ibpd)),
			      CX_MLX5_PD, pd->number);
	return err;
}

int cx_mlx5_ib_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	int err = cx_mlx5_unclaim(&to_cx_mlx5_pd(to_cx_pd(ibpd))->claim);

	return err ?: cx_ib_dealloc_pd(ibpd, udata);
}

static int cx_mlx5_xrcd_create(struct cx_ib_xrcd *xrcd)
{
	return cx_mlx5_alloc(cx_mlx5_of(xrcd), CX_MLX5_XRCD, 0, &xrcd->number);
}

static void cx_mlx5_xrcd_destroy(struct cx_ib_xrcd *xrcd)
{
	cx_mlx5_destroy(cx_mlx5_of(xrcd), CX_MLX5_XRCD, 0, xrcd->number);
}

const struct cx_ib_pd_ops cx_mlx5_pd_ops = {
	.create = cx_mlx5_pd_create,
	.destroy = cx_mlx5_pd_destroy,
	.create_xrcd = cx_mlx5_xrcd_create,
	.destroy_xrcd = cx_mlx5_xrcd_destroy,
};
