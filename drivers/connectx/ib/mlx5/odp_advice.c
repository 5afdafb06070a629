// SPDX-License-Identifier: GPL-2.0
/* ibv_advise_mr(): bringing pages in before the card asks for them. */
#include "odp.h"

/* It holds nothing: each key is looked up again, and may have gone. */
struct cx_mlx5_prefetch {
	struct work_struct work;
	struct cx_mlx5_ib_dev *mibdev;
	const struct ib_pd *pd;
	enum cx_mlx5_need need;
	u32 count;
	struct ib_sge list[];
};

static int cx_mlx5_check_advice(const struct cx_mlx5_paged *paged, const struct ib_pd *pd,
				enum cx_mlx5_need need, const struct ib_sge *sge)
{
	struct ib_device *ib = paged->mr->ib.device;

	if (paged->mr->ib.pd != pd)
		return cx_ib_refuse(ib, -EPERM, "key %#x is of another PD", sge->lkey);
	if (need == CX_MLX5_NEED_WRITE && !ib_access_writable(paged->mr->access))
		return cx_ib_refuse(ib, -EPERM, "key %#x cannot be written", sge->lkey);
	if (sge->length > cx_mlx5_paged_room(paged, sge->addr))
		return cx_ib_refuse(ib, -EFAULT, "%u bytes at %#llx are not all in key %#x",
				    sge->length, sge->addr, sge->lkey);
	return 0;
}

static int cx_mlx5_prefetch(struct cx_mlx5_ib_dev *mibdev, const struct ib_pd *pd,
			    enum cx_mlx5_need need, const struct ib_sge *sge, bool check_only)
{
	const struct cx_mlx5_demand demand = { sge->addr, sge->length, need };
	struct cx_mlx5_paged *paged = cx_mlx5_paged_get(mibdev, sge->lkey);
	long ret;

	if (!paged)
		return cx_ib_refuse(&mibdev->base.ib, -ENOENT, "key %#x is not paged on demand",
				    sge->lkey);
	ret = cx_mlx5_check_advice(paged, pd, need, sge);
	if (!ret && !check_only && sge->length)
		ret = paged->pager->page_in(paged, &demand);
	if (ret > 0)
		atomic64_add(ret, &paged->counts[CX_MLX5_PAGES_PREFETCHED]);
	cx_mlx5_paged_put(paged);
	return min(ret, 0L);
}

static void cx_mlx5_prefetch_work(struct work_struct *work)
{
	struct cx_mlx5_prefetch *job = container_of(work, struct cx_mlx5_prefetch, work);

	for (u32 i = 0; i < job->count; i++)
		cx_mlx5_prefetch(job->mibdev, job->pd, job->need, &job->list[i], false);
	kvfree(job);
}

int cx_mlx5_advise_mr(struct ib_pd *pd, enum ib_uverbs_advise_mr_advice advice, u32 flags,
		      struct ib_sge *list, u32 count, struct uverbs_attr_bundle *attrs)
{
	static const u8 needs[] = {
		[IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH] = CX_MLX5_NEED_READ,
		[IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_WRITE] = CX_MLX5_NEED_WRITE,
		[IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT] = CX_MLX5_NEED_RESIDENT,
	};
	struct cx_mlx5_ib_dev *mibdev = to_cx_mlx5_ibdev(to_cx_ibdev(pd->device));
	bool later = !(flags & IB_UVERBS_ADVISE_MR_FLAG_FLUSH);
	struct cx_mlx5_prefetch *job;
	int err = 0;

	if (advice >= ARRAY_SIZE(needs))
		return cx_ib_refuse(pd->device, -EOPNOTSUPP, "advice %u is not supported", advice);
	for (u32 i = 0; i < count && !err; i++)
		err = cx_mlx5_prefetch(mibdev, pd, needs[advice], &list[i], later);
	if (err || !later || !count)
		return err;

	job = kvmalloc(struct_size(job, list, count), GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!job)
		return -ENOMEM;
	INIT_WORK(&job->work, cx_mlx5_prefetch_work);
	job->mibdev = mibdev;
	job->pd = pd;
	job->need = needs[advice];
	job->count = count;
	memcpy(job->list, list, flex_array_size(job, list, count));
	queue_work(mibdev->paging.background, &job->work);
	return 0;
}
