// SPDX-License-Identifier: GPL-2.0
/**
 * DOC: mlx5 on-demand paging
 *
 * A paged region pins nothing. Its key starts with an empty table, and the card
 * stalls a QP that meets an absent page, and raises a fault. The driver finds the
 * ranges that the request names, brings their pages in, writes them into the
 * table and resumes the QP. Before the kernel takes a page away, the driver clears
 * its entry and waits for the card.
 *
 * Tables are written through a UMR queue of their own, which needs no memory and
 * which no process can make fail, so memory reclaim may wait for it. That queue and
 * the event queue for faults are opened for the first paged region.
 *
 * The locks nest in this order: a region's, an implicit region's growth, the
 * process's ``mmap_lock``, memory reclaim, and a mirror's.
 */
#include <linux/sched/mm.h>
#include <net/netlink.h>
#include <rdma/restrack.h>

#include "odp.h"

/* Firmware keeps eight bytes of host memory for each page of a table. */
#define MOST_PAGES		BIT_ULL(28)

struct cx_mlx5_explicit {
	struct cx_mlx5_paged paged;
	struct cx_mlx5_mirror *mirror;
};

static u64 cx_mlx5_pages_spanned(u64 iova, u64 length)
{
	return PFN_DOWN(iova + length - 1) - PFN_DOWN(iova) + 1;
}

static int cx_mlx5_open_queues(struct cx_mlx5_ib_dev *mibdev)
{
	struct cx_mlx5_paging *paging = &mibdev->paging;
	struct cx_mlx5_faults *faults;
	int err;

	guard(mutex)(&paging->lock);
	if (paging->faults)
		return 0;
	if (!paging->background)
		paging->background = alloc_workqueue("connectx_paging", WQ_UNBOUND, 0);
	if (!paging->background)
		return -ENOMEM;
	err = cx_mlx5_table_queue_open(mibdev);
	if (err)
		return err;
	faults = cx_mlx5_faults_open(to_cx_mlx5(mibdev->base.dev), cx_mlx5_serve_fault, mibdev);
	if (!IS_ERR(faults))
		paging->faults = faults;
	return PTR_ERR_OR_ZERO(faults);
}

/* Checks that the card can page a region of that size, and gets ready for its faults. */
int cx_mlx5_paging_open(struct ib_pd *pd, u64 iova, u64 length)
{
	struct cx_mlx5_ib_dev *mibdev = to_cx_mlx5_ibdev(to_cx_ibdev(pd->device));
	u64 pages = cx_mlx5_pages_spanned(iova, length);

	if (!cx_ib_mr_range_ok(iova, length) || pages > MOST_PAGES ||
	    !cx_mlx5_umr_can_load(to_cx_mlx5(mibdev->base.dev), pages))
		return cx_ib_refuse(pd->device, -EINVAL, "no key pages %#llx bytes at %#llx", length,
				    iova);
	return cx_mlx5_open_queues(mibdev);
}

static void cx_mlx5_read_absent(struct cx_pages *pages, size_t first, size_t n, __be64 *out,
				u64 flags)
{
	memset(out, 0, n * sizeof(*out));
}

/* A region whose pages are all absent, still without its key. */
struct cx_ib_mr *cx_mlx5_blank_mr(struct ib_pd *pd, u64 iova, u64 length, int access)
{
	struct cx_ib_mr *mr = cx_ib_mr_new(pd, CX_MR_USER, access);

	if (IS_ERR(mr))
		return mr;
	to_cx_mlx5_mr(mr)->blank = true;
	mr->ib.iova = iova;
	mr->ib.length = length;
	mr->ib.page_size = PAGE_SIZE;
	mr->user.pages.count = cx_mlx5_pages_spanned(iova, length);
	mr->user.pages.shift = PAGE_SHIFT;
	mr->user.pages.read = cx_mlx5_read_absent;
	return mr;
}

/* @paged starts a zeroed allocation. */
void cx_mlx5_paged_init(struct cx_mlx5_paged *paged, const struct cx_mlx5_pager *pager,
			struct cx_ib_mr *mr)
{
	paged->pager = pager;
	paged->mr = mr;
	paged->length = mr->ib.length;
	paged->mm = current->mm;
	mmgrab(paged->mm);
	kref_init(&paged->refs);
	init_rwsem(&paged->lock);
	to_cx_mlx5_mr(mr)->paged = paged;
}

static void cx_mlx5_paged_free(struct kref *refs)
{
	struct cx_mlx5_paged *paged = container_of(refs, struct cx_mlx5_paged, refs);

	mmdrop(paged->mm);
	kfree(paged);
}

/* The region that has @key, held against deregistration; or NULL. */
struct cx_mlx5_paged *cx_mlx5_paged_get(struct cx_mlx5_ib_dev *mibdev, u32 key)
{
	struct xarray *keys = &mibdev->paging.keys;
	struct cx_mlx5_paged *paged;

	xa_lock(keys);
	paged = xa_load(keys, cx_mlx5_mkey_index(key));
	if (xa_is_value(paged))
		paged = NULL;
	if (paged)
		kref_get(&paged->refs);
	xa_unlock(keys);
	if (!paged)
		return NULL;

	down_read(&paged->lock);
	if (paged->mr && paged->mr->ib.lkey == key)
		return paged;
	cx_mlx5_paged_put(paged);
	return NULL;
}

void cx_mlx5_paged_put(struct cx_mlx5_paged *paged)
{
	up_read(&paged->lock);
	kref_put(&paged->refs, cx_mlx5_paged_free);
}

/* The region's bytes from @address on; 0 if that lies outside it. */
u64 cx_mlx5_paged_room(const struct cx_mlx5_paged *paged, u64 address)
{
	u64 offset = address - paged->mr->ib.iova;

	return offset < paged->length ? paged->length - offset : 0;
}

/* Ends the write lock and the region's own reference. */
static void cx_mlx5_paged_retire(struct cx_mlx5_paged *paged)
{
	struct cx_ib_mr *mr = paged->mr;

	/* Its index may have a new owner already. */
	xa_cmpxchg(&cx_mlx5_ibdev_of(mr)->paging.keys, cx_mlx5_mkey_index(mr->ib.lkey), paged, NULL,
		   0);
	if (paged->pager->release)
		paged->pager->release(paged);
	paged->mr = NULL;
	up_write(&paged->lock);
	kref_put(&paged->refs, cx_mlx5_paged_free);
}

/* If firmware refuses, the region stays, and its pages come back by faults. */
int cx_mlx5_paged_destroy(struct cx_mlx5_paged *paged)
{
	int err;

	down_write(&paged->lock);
	if (paged->pager->page_out)
		paged->pager->page_out(paged);
	err = cx_mlx5_put_mkey(paged->mr);
	if (err)
		up_write(&paged->lock);
	else
		cx_mlx5_paged_retire(paged);
	return err;
}

/* Gives a new region its key and, if there is a demand for any, its @first pages; or frees it. */
struct ib_mr *cx_mlx5_paged_publish(struct cx_mlx5_paged *paged, const struct cx_mlx5_demand *first)
{
	struct cx_ib_mr *mr = paged->mr;
	long ret = cx_mlx5_get_mkey(mr);

	if (ret) {
		down_write(&paged->lock);
		cx_mlx5_paged_retire(paged);
		cx_ib_mr_free(mr);
		return ERR_PTR(ret);
	}
	mr->ib.rkey = mr->ib.lkey;
	cx_mlx5_mr_claim(mr);
	ret = xa_err(xa_store(&cx_mlx5_ibdev_of(mr)->paging.keys, cx_mlx5_mkey_index(mr->ib.lkey),
			      paged, GFP_KERNEL));
	if (!ret && first)
		ret = paged->pager->page_in(paged, first);
	if (ret >= 0 || ret == -EAGAIN)
		return &mr->ib;
	cx_ib_dereg_mr(&mr->ib, NULL);
	return ERR_PTR(ret);
}

static struct cx_mlx5_mirror *cx_mlx5_mirror_of(struct cx_mlx5_paged *paged)
{
	return container_of(paged, struct cx_mlx5_explicit, paged)->mirror;
}

static long cx_mlx5_explicit_page_in(struct cx_mlx5_paged *paged,
				     const struct cx_mlx5_demand *demand)
{
	return cx_mlx5_mirror_fill(cx_mlx5_mirror_of(paged), demand);
}

static void cx_mlx5_explicit_page_out(struct cx_mlx5_paged *paged)
{
	cx_mlx5_mirror_clear(cx_mlx5_mirror_of(paged));
}

static void cx_mlx5_explicit_release(struct cx_mlx5_paged *paged)
{
	cx_mlx5_mirror_free(cx_mlx5_mirror_of(paged));
}

static const struct cx_mlx5_pager cx_mlx5_explicit_pager = {
	.name = "explicit",
	.page_in = cx_mlx5_explicit_page_in,
	.page_out = cx_mlx5_explicit_page_out,
	.release = cx_mlx5_explicit_release,
};

/* The card gets at once what the process has in memory, which spares it those faults. */
static struct ib_mr *cx_mlx5_reg_explicit_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova,
					     int access)
{
	const struct cx_mlx5_demand resident = { iova, length, CX_MLX5_NEED_RESIDENT, true };
	struct cx_ib_mr *mr = cx_mlx5_blank_mr(pd, iova, length, access);
	struct cx_mlx5_explicit *region;
	int err = -ENOMEM;

	if (IS_ERR(mr))
		return ERR_CAST(mr);
	region = kzalloc(sizeof(*region), GFP_KERNEL_ACCOUNT);
	if (!region)
		goto free_mr;
	cx_mlx5_paged_init(&region->paged, &cx_mlx5_explicit_pager, mr);
	region->paged.start = start;
	region->mirror = cx_mlx5_mirror_create(&region->paged, mr, start, NULL);
	if (!IS_ERR(region->mirror))
		return cx_mlx5_paged_publish(&region->paged, &resident);

	err = PTR_ERR(region->mirror);
	kref_put(&region->paged.refs, cx_mlx5_paged_free);
free_mr:
	cx_ib_mr_free(mr);
	return ERR_PTR(err);
}

struct ib_mr *cx_mlx5_reg_paged_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova, int access)
{
	struct cx_mlx5_ib_dev *mibdev = to_cx_mlx5_ibdev(to_cx_ibdev(pd->device));
	int err;

	if (!start && length == U64_MAX) {
		if (iova || access & IB_ACCESS_HUGETLB ||
		    !cx_mlx5_can_page_implicitly(to_cx_mlx5(mibdev->base.dev)))
			return ERR_PTR(cx_ib_refuse(pd->device, -EINVAL,
						    "that implicit region is not supported"));
		err = cx_mlx5_open_queues(mibdev);
		return err ? ERR_PTR(err) : cx_mlx5_reg_implicit_mr(pd, access);
	}

	if (offset_in_page(start ^ iova) || length > TASK_SIZE || start > TASK_SIZE - length)
		return ERR_PTR(cx_ib_refuse(pd->device, -EINVAL,
					    "%#llx bytes at %#llx cannot be paged as %#llx", length,
					    start, iova));
	err = cx_mlx5_paging_open(pd, iova, length);
	return err ? ERR_PTR(err) : cx_mlx5_reg_explicit_mr(pd, start, length, iova, access);
}

/* For the same addresses. An implicit region has too many keys to change, and is replaced. */
struct ib_mr *cx_mlx5_rereg_paged_mr(struct cx_mlx5_paged *paged, struct ib_pd *pd, int access,
				     struct ib_udata *udata)
{
	struct cx_ib_mr *mr = paged->mr;
	int err = -EOPNOTSUPP;

	if (!to_cx_mlx5_mr(mr)->indirect && access & IB_ACCESS_ON_DEMAND) {
		down_write(&paged->lock);
		err = cx_mlx5_mr_change(mr, to_cx_pd(pd), access);
		if (!err)
			mr->access = access;
		up_write(&paged->lock);
	}
	if (err != -EOPNOTSUPP)
		return ERR_PTR(err);
	if (paged->mm != current->mm)
		return ERR_PTR(cx_ib_refuse(pd->device, -EOPNOTSUPP,
					    "the old pages are not the caller's"));
	return cx_ib_rereg_user_mr(&mr->ib, IB_MR_REREG_TRANS | IB_MR_REREG_ACCESS, paged->start,
				   mr->ib.length, mr->ib.iova, access, pd, udata);
}

static int cx_mlx5_show_counts(struct sk_buff *msg, struct ib_mr *ibmr)
{
	static const char * const names[CX_MLX5_PAGING_COUNTS] = {
		[CX_MLX5_PAGES_FAULTED] = "page_faults",
		[CX_MLX5_FAULTS] = "page_faults_handled",
		[CX_MLX5_PAGES_INVALIDATED] = "page_invalidations",
		[CX_MLX5_INVALIDATIONS] = "page_invalidations_handled",
		[CX_MLX5_PAGES_PREFETCHED] = "page_prefetch",
	};
	struct cx_mlx5_paged *paged = cx_mlx5_paged_of(to_cx_mr(ibmr));
	struct nlattr *nest;

	if (!paged)
		return 0;
	nest = nla_nest_start(msg, RDMA_NLDEV_ATTR_STAT_HWCOUNTERS);
	for (int i = 0; i < CX_MLX5_PAGING_COUNTS; i++)
		if (!nest ||
		    rdma_nl_stat_hwcounter_entry(msg, names[i], atomic64_read(&paged->counts[i])))
			return -EMSGSIZE;
	nla_nest_end(msg, nest);
	return 0;
}

static int cx_mlx5_show_kind(struct sk_buff *msg, struct ib_mr *ibmr)
{
	struct cx_mlx5_paged *paged = cx_mlx5_paged_of(to_cx_mr(ibmr));
	struct nlattr *nest;

	if (!paged)
		return 0;
	nest = nla_nest_start(msg, RDMA_NLDEV_ATTR_DRIVER);
	if (!nest || rdma_nl_put_driver_string(msg, "odp", paged->pager->name))
		return -EMSGSIZE;
	nla_nest_end(msg, nest);
	return 0;
}

static const struct ib_device_ops cx_mlx5_paging_verbs = {
	.advise_mr = cx_mlx5_advise_mr,
	.fill_res_mr_entry = cx_mlx5_show_kind,
	.fill_stat_mr_entry = cx_mlx5_show_counts,
};

void cx_mlx5_paging_start(struct cx_mlx5_ib_dev *mibdev)
{
	mutex_init(&mibdev->paging.lock);
	xa_init(&mibdev->paging.keys);
	ib_set_device_ops(&mibdev->base.ib, &cx_mlx5_paging_verbs);
}

void cx_mlx5_paging_stop(struct cx_mlx5_ib_dev *mibdev)
{
	struct cx_mlx5_paging *paging = &mibdev->paging;

	if (paging->faults)
		cx_mlx5_faults_close(paging->faults);
	if (paging->background)
		destroy_workqueue(paging->background);
}
