// SPDX-License-Identifier: GPL-2.0
/* Memory regions and windows, each of which is one of the core's keys. */
#include "priv.h"

static u32 cx_mlx4_mr_permissions(int access)
{
	u32 bits = MLX4_PERM_LOCAL_READ;

	if (access & IB_ACCESS_LOCAL_WRITE)
		bits |= MLX4_PERM_LOCAL_WRITE;
	if (access & IB_ACCESS_REMOTE_READ)
		bits |= MLX4_PERM_REMOTE_READ;
	if (access & IB_ACCESS_REMOTE_WRITE)
		bits |= MLX4_PERM_REMOTE_WRITE;
	if (access & IB_ACCESS_REMOTE_ATOMIC)
		bits |= MLX4_PERM_ATOMIC;
	if (access & IB_ACCESS_MW_BIND)
		bits |= MLX4_PERM_BIND_MW;
	return bits;
}

static struct cx_mlx4_mpt_attr cx_mlx4_mr_describe(struct cx_ib_mr *mr, struct cx_ib_pd *pd,
						   int access)
{
	struct cx_mlx4_mpt_attr attr = { .pd = pd->number,
					 .access = cx_mlx4_mr_permissions(access) };

	switch (mr->kind) {
	case CX_MR_DMA:
		attr.type = CX_MLX4_MPT_PHYSICAL;
		break;
	case CX_MR_USER:
		attr.type = CX_MLX4_MPT_REGION;
		attr.iova = mr->ib.iova;
		attr.length = mr->ib.length;
		attr.pages = &mr->user.pages;
		break;
	case CX_MR_FAST:
		attr.type = CX_MLX4_MPT_FAST;
		attr.max_pages = mr->list.max;
		attr.access = 0;	/* each registration brings its own */
		break;
	default:
		break;
	}
	return attr;
}

/* Gives a new region its keys, or frees it. Passes on an error in its place. */
static struct ib_mr *cx_mlx4_mr_register(struct cx_ib_mr *mr)
{
	struct cx_mlx4_mpt_attr attr;
	int err;

	if (IS_ERR(mr))
		return ERR_CAST(mr);
	attr = cx_mlx4_mr_describe(mr, to_cx_pd(mr->ib.pd), mr->access);
	err = cx_mlx4_mpt_create(cx_mlx4_of(mr), &to_cx_mlx4_mr(mr)->hw, &attr);
	if (err) {
		cx_ib_mr_free(mr);
		return ERR_PTR(err);
	}
	mr->ib.lkey = to_cx_mlx4_mr(mr)->hw.key;
	mr->ib.rkey = mr->ib.lkey;
	return &mr->ib;
}

struct ib_mr *cx_mlx4_ib_get_dma_mr(struct ib_pd *pd, int access)
{
	return cx_mlx4_mr_register(cx_ib_mr_new(pd, CX_MR_DMA, access));
}

struct ib_mr *cx_mlx4_ib_reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova,
				     int access, struct ib_udata *udata)
{
	return cx_mlx4_mr_register(cx_ib_mr_new_user(pd, start, length, iova, access));
}

struct ib_mr *cx_mlx4_ib_alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 max_pages)
{
	if (type != IB_MR_TYPE_MEM_REG)
		return ERR_PTR(cx_ib_refuse(pd->device, -EOPNOTSUPP,
					    "region type %d is not supported", type));
	return cx_mlx4_mr_register(cx_ib_mr_new_fast(pd, max_pages));
}

int cx_mlx4_mr_change(struct cx_ib_mr *mr, struct cx_ib_pd *pd, int access)
{
	struct cx_mlx4_mpt_attr old = cx_mlx4_mr_describe(mr, to_cx_pd(mr->ib.pd), mr->access);
	struct cx_mlx4_mpt_attr new = cx_mlx4_mr_describe(mr, pd, access);
	struct cx_mlx4_mpt *key = &to_cx_mlx4_mr(mr)->hw;
	int err;

	err = cx_mlx4_mpt_change(cx_mlx4_of(mr), key, &new);
	if (err && !key->open)
		cx_mlx4_mpt_change(cx_mlx4_of(mr), key, &old);
	return err;
}

int cx_mlx4_mr_destroy(struct cx_ib_mr *mr)
{
	return cx_mlx4_mpt_destroy(cx_mlx4_of(mr), &to_cx_mlx4_mr(mr)->hw);
}

int cx_mlx4_mw_create(struct ib_mw *ibmw, struct ib_udata *udata)
{
	struct cx_mlx4_ib_mw *mw = container_of(ibmw, struct cx_mlx4_ib_mw, ib);
	struct cx_mlx4_mpt_attr attr = {
		.type = ibmw->type == IB_MW_TYPE_2 ? CX_MLX4_MPT_WINDOW_2 : CX_MLX4_MPT_WINDOW_1,
		.pd = to_cx_pd(ibmw->pd)->number,
	};
	int err;

	err = cx_mlx4_mpt_create(cx_mlx4_of(mw), &mw->hw, &attr);
	if (!err)
		ibmw->rkey = mw->hw.key;
	return err;
}

void cx_mlx4_mw_destroy(struct ib_mw *ibmw)
{
	struct cx_mlx4_ib_mw *mw = container_of(ibmw, struct cx_mlx4_ib_mw, ib);

	/* Nothing can be bound to a window, so a refusal is firmware's fault. */
	cx_reset_on_error(cx_dev_of(mw), cx_mlx4_mpt_destroy(cx_mlx4_of(mw), &mw->hw),
			  "destroying a memory window");
}
