// SPDX-License-Identifier: GPL-2.0
/*
 * Memory keys. Firmware picks a key's upper 24 bits; the driver varies the low
 * eight, so that a stale key is unlikely to fit its index's next owner.
 */
#include "odp.h"
#include "sig.h"

/* Firmware takes about a microsecond for each page in a command, and can time out. */
#define MOST_PAGES_BY_COMMAND	2048

static __always_inline bool cx_mlx5_pages_on_demand(struct ib_device *ib)
{
	return cx_mlx5_can_page(to_cx_mlx5(to_cx_ibdev(ib)->dev));
}

static int cx_mlx5_try_mkey(struct ib_pd *pd, struct cx_mlx5_mkey_attr *attr, u32 *key)
{
	struct cx_mlx5_ib_dev *mibdev = to_cx_mlx5_ibdev(to_cx_ibdev(pd->device));

	attr->pd = to_cx_pd(pd)->number;
	/* Downwards, as a window's binds and the cache's reuses count up from it. */
	attr->tag = atomic_dec_return(&mibdev->key_tag);
	return cx_mlx5_mkey_create(to_cx_mlx5(mibdev->base.dev), attr, key);
}

int cx_mlx5_ib_mkey_create(struct ib_pd *pd, struct cx_mlx5_mkey_attr *attr, u32 *key)
{
	int err = cx_mlx5_try_mkey(pd, attr, key);

	if (err == -ENOMEM && cx_mlx5_mkey_cache_empty(to_cx_mlx5_ibdev(to_cx_ibdev(pd->device))))
		err = cx_mlx5_try_mkey(pd, attr, key);
	return err;
}

/* For the cache, and so never at its cost. */
int cx_mlx5_free_mkey_create(struct cx_mlx5_ib_dev *mibdev, u32 pages, int access, u32 *key)
{
	struct cx_mlx5_mkey_attr attr = {
		.mode = MLX5_MKC_ACCESS_MODE_MTT,
		.access = access,
		.umr = true,
		.free = true,
		.page_shift = PAGE_SHIFT,
		.octwords = pages / CX_MLX5_PAGES_PER_OCTWORD,
		.page_rights = cx_has(mibdev->base.dev, CX_F_ON_DEMAND_PAGING),
	};
	struct ib_pd *pd;

	return cx_mlx5_umr_pd(mibdev, &pd) ?: cx_mlx5_try_mkey(pd, &attr, key);
}

/* For a key that no window can be bound to. A refusal resets the card. */
void cx_mlx5_ib_mkey_destroy(struct cx_mlx5_ib_dev *mibdev, u32 key)
{
	cx_mlx5_destroy(to_cx_mlx5(mibdev->base.dev), CX_MLX5_MKEY, 0, cx_mlx5_mkey_index(key));
}

/* All but its pages. */
static struct cx_mlx5_mkey_attr cx_mlx5_describe_user_memory(struct cx_ib_mr *mr)
{
	const struct ib_umem *umem = mr->user.umem;
	bool indirect = to_cx_mlx5_mr(mr)->indirect;

	return (struct cx_mlx5_mkey_attr) {
		.mode = indirect ? MLX5_MKC_ACCESS_MODE_KSM : MLX5_MKC_ACCESS_MODE_MTT,
		.access = mr->access,
		.umr = true,
		.start = mr->ib.iova,
		.length = indirect ? 0 : mr->ib.length,
		.page_shift = mr->user.pages.shift,
		.octwords = DIV_ROUND_UP(cx_mlx5_mkey_cache_table_size(mr),
					 CX_MLX5_PAGES_PER_OCTWORD),
		/* Translated requests can go straight to a peer device, in any order. */
		.ats = umem && umem->is_dmabuf && mr->access & IB_ACCESS_RELAXED_ORDERING,
		/* A card that can page on demand wants each page's rights stated. */
		.page_rights = !indirect && cx_has(cx_dev_of(mr), CX_F_ON_DEMAND_PAGING),
	};
}

static int cx_mlx5_create_mkey(struct cx_ib_mr *mr)
{
	/* The kernel's consumers look at data only after its completion. */
	struct cx_mlx5_mkey_attr attr = {
		.access = mr->access | IB_ACCESS_RELAXED_ORDERING,
		.ats = true,
	};

	switch (mr->kind) {
	case CX_MR_DMA:
		attr.mode = MLX5_MKC_ACCESS_MODE_PA;
		break;
	case CX_MR_FAST:
		attr.mode = MLX5_MKC_ACCESS_MODE_MTT;
		attr.umr = true;
		attr.free = true;
		attr.octwords = mr->list.max;
		attr.page_shift = PAGE_SHIFT;
		break;
	case CX_MR_USER:
		attr = cx_mlx5_describe_user_memory(mr);
		attr.pages = &mr->user.pages;
		break;
	default:
		return -EINVAL;
	}
	return cx_mlx5_ib_mkey_create(mr->ib.pd, &attr, &mr->ib.lkey);
}

/* The key is made free, in a PD that no process has, and the card fetches its pages. */
static int cx_mlx5_create_mkey_by_umr(struct cx_ib_mr *mr)
{
	struct cx_mlx5_mkey_attr attr = cx_mlx5_describe_user_memory(mr);
	struct cx_mlx5_ib_dev *mibdev = cx_mlx5_ibdev_of(mr);
	struct ib_pd *pd;
	int err;

	err = cx_mlx5_umr_pd(mibdev, &pd);
	if (err)
		return err;
	attr.free = true;
	err = cx_mlx5_ib_mkey_create(pd, &attr, &mr->ib.lkey);
	if (err)
		return err;

	err = cx_mlx5_umr_load(mr, mr->ib.lkey);
	if (err)
		cx_mlx5_ib_mkey_destroy(mibdev, mr->ib.lkey);
	return err;
}

int cx_mlx5_get_mkey(struct cx_ib_mr *mr)
{
	if (cx_mlx5_mkey_cache_reuse(mr))
		return 0;
	if (to_cx_mlx5_mr(mr)->blank)
		return cx_mlx5_create_mkey_by_umr(mr);
	if (mr->kind == CX_MR_USER && mr->user.pages.count > MOST_PAGES_BY_COMMAND &&
	    cx_mlx5_umr_can_load(cx_mlx5_of(mr), mr->user.pages.count))
		return cx_mlx5_create_mkey_by_umr(mr);
	return cx_mlx5_create_mkey(mr);
}

/* Firmware refuses while a window is bound to the key. */
int cx_mlx5_put_mkey(struct cx_ib_mr *mr)
{
	if (cx_mlx5_mkey_cache_keep(mr))
		return 0;
	return cx_mlx5_destroy(cx_mlx5_of(mr), CX_MLX5_MR_MKEY, 0, cx_mlx5_mkey_index(mr->ib.lkey));
}

static long cx_mlx5_pinned_pages(const struct cx_ib_mr *mr)
{
	return mr->kind == CX_MR_USER ? ib_umem_num_pages(mr->user.umem) : 0;
}

/* The last step of making a process's region. */
void cx_mlx5_mr_claim(struct cx_ib_mr *mr)
{
	cx_mlx5_claim(&to_cx_mlx5_mr(mr)->claim, cx_mlx5_owner(cx_mlx5_pd_context(mr->ib.pd)),
		      CX_MLX5_MKEY, cx_mlx5_mkey_index(mr->ib.lkey));
}

/* Gives a new region its keys, or frees it. Passes on an error in its place. */
static struct ib_mr *cx_mlx5_mr_register(struct cx_ib_mr *mr)
{
	int err;

	if (IS_ERR(mr))
		return ERR_CAST(mr);
	err = cx_mlx5_get_mkey(mr);
	if (err) {
		cx_ib_mr_free(mr);
		return ERR_PTR(err);
	}
	mr->ib.rkey = mr->ib.lkey;
	atomic_long_add(cx_mlx5_pinned_pages(mr), &cx_mlx5_ibdev_of(mr)->reg_pages);
	cx_mlx5_mr_claim(mr);
	return &mr->ib;
}

struct ib_mr *cx_mlx5_ib_get_dma_mr(struct ib_pd *pd, int access)
{
	return cx_mlx5_mr_register(cx_ib_mr_new(pd, CX_MR_DMA, access));
}

struct ib_mr *cx_mlx5_ib_reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova,
				     int access, struct ib_udata *udata)
{
	if (access & IB_ACCESS_ON_DEMAND && cx_mlx5_pages_on_demand(pd->device))
		return cx_mlx5_reg_paged_mr(pd, start, length, iova, access);
	return cx_mlx5_mr_register(cx_ib_mr_new_user(pd, start, length, iova, access));
}

struct ib_mr *cx_mlx5_ib_rereg_user_mr(struct ib_mr *ibmr, int flags, u64 start, u64 length,
				       u64 iova, int access, struct ib_pd *pd,
				       struct ib_udata *udata)
{
	struct cx_ib_mr *mr = to_cx_mr(ibmr);
	struct cx_mlx5_paged *paged = cx_mlx5_paged_of(mr);

	if (!paged || mr->user.umem || flags & IB_MR_REREG_TRANS)
		return cx_ib_rereg_user_mr(ibmr, flags, start, length, iova, access, pd, udata);
	return cx_mlx5_rereg_paged_mr(paged, pd, flags & IB_MR_REREG_ACCESS ? access : mr->access,
				      udata);
}

struct ib_mr *cx_mlx5_ib_alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 max_pages)
{
	if (type != IB_MR_TYPE_MEM_REG)
		return ERR_PTR(cx_ib_refuse(pd->device, -EOPNOTSUPP,
					    "region type %d is not supported", type));
	return cx_mlx5_mr_register(cx_ib_mr_new_fast(pd, max_pages));
}

struct ib_mr *cx_mlx5_ib_reg_dmabuf_mr(struct ib_pd *pd, u64 offset, u64 length, u64 iova,
				       int fd, int access)
{
	struct ib_umem_dmabuf *dmabuf;
	struct ib_mr *movable = NULL;

	if (!cx_ib_mr_range_ok(iova, length))
		return ERR_PTR(cx_ib_refuse(pd->device, -EINVAL,
					    "a region of %#llx bytes cannot start at %#llx", length,
					    iova));

	if (cx_mlx5_pages_on_demand(pd->device))
		movable = cx_mlx5_reg_movable_mr(pd, offset, length, iova, fd, access);
	if (movable)
		return movable;
	dmabuf = ib_umem_dmabuf_get_pinned(pd->device, offset, length, fd, access);
	if (IS_ERR(dmabuf))
		return ERR_CAST(dmabuf);
	return cx_mlx5_mr_register(cx_ib_mr_new_umem(pd, &dmabuf->umem, iova, access));
}

int cx_mlx5_mr_destroy(struct cx_ib_mr *mr)
{
	struct cx_mlx5_paged *paged = cx_mlx5_paged_of(mr);
	int err;

	cx_mlx5_unclaim(&to_cx_mlx5_mr(mr)->claim);
	if (paged)
		return cx_mlx5_paged_destroy(paged);
	if (to_cx_mlx5_mr(mr)->sig) {
		cx_mlx5_sig_destroy(mr);
		return 0;
	}
	err = cx_mlx5_put_mkey(mr);
	if (err)
		return err;
	atomic_long_sub(cx_mlx5_pinned_pages(mr), &cx_mlx5_ibdev_of(mr)->reg_pages);
	return 0;
}

/* A window is a key whose table lists other keys. The process binds it. */
int cx_mlx5_mw_create(struct ib_mw *mw, struct ib_udata *udata)
{
	struct cx_mlx5_ib_dev *mibdev = to_cx_mlx5_ibdev(to_cx_ibdev(mw->device));
	struct cx_mlx5_mkey_attr attr = {
		.mode = MLX5_MKC_ACCESS_MODE_KLMS,
		.umr = true,
		.free = true,
		.remote_invalidate = mw->type == IB_MW_TYPE_2,
	};
	struct mlx5_ib_alloc_mw req;
	int err;

	err = cx_ib_request(udata, &req, sizeof(req), 0);
	if (err)
		return err;
	if (req.comp_mask || req.reserved1 || req.reserved2)
		return cx_ib_refuse(mw->device, -EOPNOTSUPP, "a window has an unknown option");
	err = cx_ib_respond(udata, NULL, 0);
	if (err)
		return err;

	attr.octwords = req.num_klms ?: 1;
	err = cx_mlx5_ib_mkey_create(mw->pd, &attr, &mw->rkey);
	if (err)
		return err;
	if (cx_mlx5_pages_on_demand(mw->device))
		err = cx_mlx5_window_add(mibdev, mw->rkey, ALIGN(attr.octwords, CX_MLX5_OCTWORD_ALIGN));
	if (err)
		cx_mlx5_ib_mkey_destroy(mibdev, mw->rkey);
	else
		cx_mlx5_claim(&to_cx_mlx5_mw(mw)->claim, cx_mlx5_owner(cx_mlx5_pd_context(mw->pd)),
			      CX_MLX5_MKEY, cx_mlx5_mkey_index(mw->rkey));
	return err;
}

void cx_mlx5_mw_destroy(struct ib_mw *mw)
{
	struct cx_mlx5_ib_dev *mibdev = to_cx_mlx5_ibdev(to_cx_ibdev(mw->device));

	cx_mlx5_unclaim(&to_cx_mlx5_mw(mw)->claim);
	if (cx_mlx5_pages_on_demand(mw->device))
		cx_mlx5_window_remove(mibdev, mw->rkey);
	cx_mlx5_ib_mkey_destroy(mibdev, mw->rkey);
}
