// SPDX-License-Identifier: GPL-2.0
/* Memory regions and windows. */
#include <linux/slab.h>

#include "compat/umem.h"
#include "ib/mr.h"

struct cx_ib_mr *cx_ib_mr_new(struct ib_pd *pd, enum cx_ib_mr_kind kind, int access)
{
	struct cx_ib_mr *mr = kzalloc(to_cx_ibdev(pd->device)->family->mr->size, GFP_KERNEL);

	if (!mr)
		return ERR_PTR(-ENOMEM);
	mr->ib.device = pd->device;
	mr->ib.pd = pd;
	mr->kind = kind;
	mr->access = access;
	return mr;
}

void cx_ib_mr_free(struct cx_ib_mr *mr)
{
	if (mr->kind == CX_MR_USER) {
		ib_umem_release(mr->user.umem);
	} else if (mr->kind == CX_MR_FAST) {
		ib_dma_unmap_single(mr->ib.device, mr->list.dma, mr->list.size,
				    DMA_TO_DEVICE);
		kfree(mr->list.pages);
	}
	kfree(mr);
}

/*
 * A bound window is the only good reason to refuse, and it ends with the window.
 * Any other would pin the pages for ever, so then it is the card that goes.
 */
static int cx_ib_destroy_refused(struct cx_ib_mr *mr)
{
	const struct cx_ib_family *family = cx_ibdev_of(mr)->family;
	struct cx_ib_pd *pd = to_cx_pd(mr->ib.pd);
	int err;

	mutex_lock(&pd->windows_lock);
	err = family->mr->destroy(mr);
	if (err && (err != -EBUSY || !pd->windows || !(mr->access & IB_ACCESS_MW_BIND))) {
		cx_reset_on_error(cx_dev_of(mr), err, "destroying a key");
		err = family->mr->destroy(mr);
	}
	mutex_unlock(&pd->windows_lock);
	return err;
}

int cx_ib_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct cx_ib_mr *mr = to_cx_mr(ibmr);
	int err;

	err = cx_ibdev_of(mr)->family->mr->destroy(mr);
	if (err)
		err = cx_ib_destroy_refused(mr);
	if (!err)
		cx_ib_mr_free(mr);
	return err;
}

/* Takes over @umem, and describes it in the largest pages that it allows. */
struct cx_ib_mr *cx_ib_mr_new_umem(struct ib_pd *pd, struct ib_umem *umem, u64 iova, int access)
{
	u64 sizes = to_cx_ibdev(pd->device)->family->mr->page_sizes;
	unsigned long page_size = ib_umem_find_best_pgsz(umem, sizes, iova);
	struct cx_ib_mr *mr = ERR_PTR(-EINVAL);

	if (page_size)
		mr = cx_ib_mr_new(pd, CX_MR_USER, access);
	else
		ibdev_dbg(pd->device, "no page size fits a region at %#llx\n", iova);
	if (IS_ERR(mr)) {
		ib_umem_release(umem);
		return mr;
	}

	cx_ib_umem_init(&mr->user, umem, page_size);
	mr->ib.iova = iova;
	mr->ib.length = umem->length;
	mr->ib.page_size = page_size;
	return mr;
}

struct cx_ib_mr *cx_ib_mr_new_user(struct ib_pd *pd, u64 start, u64 length, u64 iova, int access)
{
	struct ib_umem *umem;

	if (!cx_ib_mr_range_ok(iova, length))
		return ERR_PTR(cx_ib_refuse(pd->device, -EINVAL,
					    "a region of %#llx bytes cannot start at %#llx", length,
					    iova));

	umem = ib_umem_get(pd->device, start, length, access);
	if (IS_ERR(umem))
		return ERR_CAST(umem);
	return cx_ib_mr_new_umem(pd, umem, iova, access);
}

/*
 * The RDMA core destroys a replaced region without heeding a refusal, and its
 * key would live on. So it first loses the right to bind windows, which fails
 * while one is bound, and after which nothing can keep it.
 */
static struct ib_mr *cx_ib_replace_mr(struct cx_ib_mr *old, struct ib_pd *pd, u64 start,
				      u64 length, u64 iova, int access, struct ib_udata *udata)
{
	const struct cx_ib_family *family = cx_ibdev_of(old)->family;
	struct cx_ib_pd *old_pd = to_cx_pd(old->ib.pd);
	int unbindable = old->access & ~IB_ACCESS_MW_BIND;
	struct ib_mr *new;
	int err = -EOPNOTSUPP;

	if (unbindable != old->access)
		err = family->mr->change(old, old_pd, unbindable);
	if (err && err != -EOPNOTSUPP) {
		ibdev_dbg(pd->device, "key %#x cannot be replaced: %pe\n", old->ib.lkey,
			  ERR_PTR(err));
		return ERR_PTR(err);
	}

	new = family->mr->reg_user(pd, start, length, iova, access, udata);
	if (!IS_ERR(new))
		old->access = unbindable;
	else if (!err)
		family->mr->change(old, old_pd, old->access);
	return new;
}

/*
 * While the pinned pages serve, so do the keys, which peers may hold. Otherwise
 * this makes a new region, and the RDMA core puts that in the old one's place.
 */
struct ib_mr *cx_ib_rereg_user_mr(struct ib_mr *ibmr, int flags, u64 start,
				  u64 length, u64 iova, int access,
				  struct ib_pd *pd, struct ib_udata *udata)
{
	struct cx_ib_mr *mr = to_cx_mr(ibmr);
	const struct cx_ib_family *family = cx_ibdev_of(mr)->family;
	const struct ib_umem *umem = mr->user.umem;
	int err;

	if (!(flags & IB_MR_REREG_ACCESS))
		access = mr->access;
	if (flags & IB_MR_REREG_TRANS)
		return cx_ib_replace_mr(mr, pd, start, length, iova, access, udata);

	if (umem->writable || !ib_access_writable(access)) {
		err = family->mr->change(mr, to_cx_pd(pd), access);
		if (!err)
			mr->access = access;
		/* -EOPNOTSUPP says that this change, on this card, takes a new key. */
		if (err != -EOPNOTSUPP)
			return ERR_PTR(err);
	}

	/* The old addresses must mean something to the caller. */
	if (umem->is_dmabuf || umem->owning_mm != current->mm)
		return ERR_PTR(cx_ib_refuse(mr->ib.device, -EOPNOTSUPP,
					    "the old pages are not the caller's"));
	return cx_ib_replace_mr(mr, pd, umem->address, umem->length, ibmr->iova, access, udata);
}

static int cx_ib_page_list_alloc(struct cx_ib_mr *mr, u32 max_pages)
{
	size_t align = cx_ibdev_of(mr)->family->mr->page_list_align;
	struct ib_device *ib = mr->ib.device;

	/* kmalloc() aligns a power of two to its own size. */
	mr->list.size = roundup_pow_of_two(max(max_pages * sizeof(__be64), align));
	mr->list.max = max_pages;
	mr->list.pages = kzalloc(mr->list.size, GFP_KERNEL);
	if (!mr->list.pages)
		return -ENOMEM;

	mr->list.dma = ib_dma_map_single(ib, mr->list.pages, mr->list.size, DMA_TO_DEVICE);
	if (ib_dma_mapping_error(ib, mr->list.dma)) {
		kfree(mr->list.pages);
		return -ENOMEM;
	}
	return 0;
}

struct cx_ib_mr *cx_ib_mr_new_fast(struct ib_pd *pd, u32 max_pages)
{
	struct cx_ib_mr *mr;

	if (!max_pages || max_pages > pd->device->attrs.max_fast_reg_page_list_len)
		return ERR_PTR(cx_ib_refuse(pd->device, -EINVAL, "no key holds a list of %u pages",
					    max_pages));

	mr = cx_ib_mr_new(pd, CX_MR_FAST, 0);
	if (IS_ERR(mr))
		return mr;
	if (cx_ib_page_list_alloc(mr, max_pages)) {
		kfree(mr);
		return ERR_PTR(-ENOMEM);
	}
	return mr;
}

static int cx_ib_page_list_add(struct ib_mr *ibmr, u64 address)
{
	struct cx_ib_mr *mr = to_cx_mr(ibmr);

	if (unlikely(mr->list.count == mr->list.max))
		return -ENOMEM;
	mr->list.pages[mr->list.count++] =
		cpu_to_be64(address | cx_ibdev_of(mr)->family->mr->page_list_flags);
	return 0;
}

int cx_ib_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int nents,
		    unsigned int *offset)
{
	struct cx_ib_mr *mr = to_cx_mr(ibmr);
	u32 before = mr->list.count;
	int mapped;

	ib_dma_sync_single_for_cpu(ibmr->device, mr->list.dma, mr->list.size,
				   DMA_TO_DEVICE);
	mr->list.count = 0;
	mapped = ib_sg_to_pages(ibmr, sg, nents, offset, cx_ib_page_list_add);
	/* The card reads whole lines, and must find no old page after the new. */
	if (before > mr->list.count)
		memset(&mr->list.pages[mr->list.count], 0,
		       (before - mr->list.count) * sizeof(__be64));
	ib_dma_sync_single_for_device(ibmr->device, mr->list.dma, mr->list.size,
				      DMA_TO_DEVICE);
	return mapped;
}

static void cx_ib_count_window(struct ib_mw *mw, int change)
{
	struct cx_ib_pd *pd = to_cx_pd(mw->pd);

	mutex_lock(&pd->windows_lock);
	pd->windows += change;
	mutex_unlock(&pd->windows_lock);
}

int cx_ib_alloc_mw(struct ib_mw *mw, struct ib_udata *udata)
{
	struct cx_ib_dev *ibdev = to_cx_ibdev(mw->device);
	int err;

	if (mw->type == IB_MW_TYPE_2 && !cx_ib_has(ibdev, CX_F_MEM_WINDOW_2A) &&
	    !cx_ib_has(ibdev, CX_F_MEM_WINDOW_2B))
		return cx_ib_refuse(mw->device, -EOPNOTSUPP, "the card has no type 2 windows");

	cx_ib_count_window(mw, 1);
	err = ibdev->family->mr->create_mw(mw, udata);
	if (err)
		cx_ib_count_window(mw, -1);
	return err;
}

int cx_ib_dealloc_mw(struct ib_mw *mw)
{
	to_cx_ibdev(mw->device)->family->mr->destroy_mw(mw);
	cx_ib_count_window(mw, -1);
	return 0;
}
