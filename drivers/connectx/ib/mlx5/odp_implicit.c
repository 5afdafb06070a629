// SPDX-License-Identifier: GPL-2.0
/*
 * An implicit region is a process's whole address space. Its key lists one key for
 * each GiB. That is firmware's null key, at which every access faults, until the
 * first fault there makes a child with a mirror. A child that has stayed empty for
 * a while goes again. Only a holder of the region's write lock frees a child, so
 * faults and prefetches need no hold of their own on one.
 */
#include <linux/sched/mm.h>

#include "odp.h"

#define CHILD_SHIFT		30
#define CHILD_SIZE		BIT_ULL(CHILD_SHIFT)
/* A process gets higher addresses only by asking for them. */
#define MOST_ADDRESS_BITS	48
#define WORDS_PER_CHILD		(sizeof(struct mlx5_klm) / sizeof(__be64))

struct cx_mlx5_child {
	struct cx_ib_mr *mr;
	struct cx_mlx5_mirror *mirror;
};

struct cx_mlx5_implicit {
	struct cx_mlx5_paged paged;
	u32 null_key;
	struct mutex growth;		/* held to add a child */
	struct xarray children;
	struct delayed_work reaper;
};

#define to_cx_mlx5_implicit(p)	container_of(p, struct cx_mlx5_implicit, paged)

/* The table, as pairs of words. */
static void cx_mlx5_read_children(struct cx_pages *table, size_t first, size_t n, __be64 *out,
				  u64 flags)
{
	struct cx_ib_mr *mr = container_of(table, struct cx_ib_mr, user.pages);
	struct cx_mlx5_implicit *region = to_cx_mlx5_implicit(cx_mlx5_paged_of(mr));
	unsigned long from = first / WORDS_PER_CHILD, count = n / WORDS_PER_CHILD, index;
	const struct mlx5_klm hole = { cpu_to_be32(CHILD_SIZE), cpu_to_be32(region->null_key) };
	struct mlx5_klm *entries = (void *)out;
	struct cx_mlx5_child *child;

	for (index = 0; index < count; index++)
		entries[index] = hole;
	xa_for_each_range(&region->children, index, child, from, from + count - 1) {
		entries[index - from].key = cpu_to_be32(child->mr->ib.lkey);
		entries[index - from].va = cpu_to_be64(child->mr->ib.iova);
	}
}

static int cx_mlx5_write_child(struct cx_mlx5_implicit *region, unsigned long index)
{
	struct cx_ib_mr *mr = region->paged.mr;

	return cx_mlx5_table_write(mr, &mr->user.pages, index * WORDS_PER_CHILD,
				   (index + 1) * WORDS_PER_CHILD);
}

/* An empty key reaches no memory, so one that firmware will not destroy is left to it. */
static void cx_mlx5_child_free(struct cx_mlx5_child *child)
{
	cx_mlx5_mirror_clear(child->mirror);
	cx_mlx5_mirror_free(child->mirror);
	cx_mlx5_put_mkey(child->mr);
	cx_ib_mr_free(child->mr);
	kfree(child);
}

static struct cx_mlx5_child *cx_mlx5_child_new(struct cx_mlx5_implicit *region, u64 start)
{
	struct cx_mlx5_child *child = kzalloc(sizeof(*child), GFP_KERNEL);
	const struct cx_ib_mr *parent = region->paged.mr;
	int err;

	if (!child)
		return ERR_PTR(-ENOMEM);
	child->mr = cx_mlx5_blank_mr(parent->ib.pd, start, CHILD_SIZE, parent->access);
	err = PTR_ERR_OR_ZERO(child->mr);
	if (err)
		goto free_child;
	child->mirror = cx_mlx5_mirror_create(&region->paged, child->mr, start, &region->reaper);
	err = PTR_ERR_OR_ZERO(child->mirror);
	if (err)
		goto free_mr;
	err = cx_mlx5_get_mkey(child->mr);
	if (!err)
		return child;

	cx_mlx5_mirror_free(child->mirror);
free_mr:
	cx_ib_mr_free(child->mr);
free_child:
	kfree(child);
	return ERR_PTR(err);
}

static void cx_mlx5_reap_later(struct cx_mlx5_implicit *region, struct cx_ib_mr *mr)
{
	queue_delayed_work(cx_mlx5_ibdev_of(mr)->paging.background, &region->reaper,
			   CX_MLX5_EMPTY_TIME);
}

/* Another fault may find the child before the card has it. That QP merely faults again. */
static struct cx_mlx5_child *cx_mlx5_child_add(struct cx_mlx5_implicit *region, unsigned long index)
{
	struct cx_mlx5_child *child;
	int err;

	guard(mutex)(&region->growth);
	child = xa_load(&region->children, index);
	if (child)
		return child;
	child = cx_mlx5_child_new(region, index << CHILD_SHIFT);
	if (IS_ERR(child))
		return child;
	err = xa_insert(&region->children, index, child, GFP_KERNEL);
	if (err) {
		cx_mlx5_child_free(child);
		return ERR_PTR(err);
	}
	/* In case it never gets a page. */
	cx_mlx5_reap_later(region, child->mr);
	err = cx_mlx5_write_child(region, index);
	return err ? ERR_PTR(err) : child;
}

/* It does not wait for the lock, as new faults would queue behind it and a slow one. */
static void cx_mlx5_reap(struct work_struct *work)
{
	struct cx_mlx5_implicit *region = container_of(work, struct cx_mlx5_implicit, reaper.work);
	struct cx_mlx5_child *child;
	unsigned long index;

	if (!down_write_trylock(&region->paged.lock)) {
		cx_mlx5_reap_later(region, region->paged.mr);
		return;
	}
	xa_for_each(&region->children, index, child) {
		if (!cx_mlx5_mirror_is_empty(child->mirror))
			continue;
		xa_erase(&region->children, index);
		cx_mlx5_write_child(region, index);
		cx_mlx5_child_free(child);
	}
	up_write(&region->paged.lock);
}

static long cx_mlx5_implicit_page_in(struct cx_mlx5_paged *paged,
				     const struct cx_mlx5_demand *demand)
{
	struct cx_mlx5_implicit *region = to_cx_mlx5_implicit(paged);
	u64 end = demand->address + demand->length;
	struct cx_mlx5_demand part = *demand;
	long total = 0, pages;

	for (; part.address < end; part.address += part.length) {
		unsigned long index = part.address >> CHILD_SHIFT;
		struct cx_mlx5_child *child = xa_load(&region->children, index);

		if (!child)
			child = cx_mlx5_child_add(region, index);
		if (IS_ERR(child))
			return PTR_ERR(child);
		part.length = min(end, (index + 1) * CHILD_SIZE) - part.address;
		pages = cx_mlx5_mirror_fill(child->mirror, &part);
		if (pages < 0)
			return pages;
		total += pages;
	}
	return total;
}

static void cx_mlx5_implicit_release(struct cx_mlx5_paged *paged)
{
	struct cx_mlx5_implicit *region = to_cx_mlx5_implicit(paged);
	struct cx_mlx5_child *child;
	unsigned long index;

	lockdep_assert_held_write(&paged->lock);
	xa_for_each(&region->children, index, child)
		cx_mlx5_child_free(child);
	xa_destroy(&region->children);
	cancel_delayed_work_sync(&region->reaper);
}

static const struct cx_mlx5_pager cx_mlx5_implicit_pager = {
	.name = "implicit",
	.page_in = cx_mlx5_implicit_page_in,
	.release = cx_mlx5_implicit_release,
};

static int cx_mlx5_learn_null_key(struct cx_mlx5_ib_dev *mibdev, u32 *key)
{
	struct cx_mlx5_paging *paging = &mibdev->paging;
	int err = 0;

	guard(mutex)(&paging->lock);
	if (!paging->null_key)
		err = cx_mlx5_null_mkey_query(to_cx_mlx5(mibdev->base.dev), &paging->null_key);
	*key = paging->null_key;
	return err;
}

struct ib_mr *cx_mlx5_reg_implicit_mr(struct ib_pd *pd, int access)
{
	unsigned int bits = min(order_base_2(TASK_SIZE), MOST_ADDRESS_BITS);
	struct cx_mlx5_implicit *region;
	struct cx_ib_mr *mr;
	u32 null_key;
	int err;

	err = cx_mlx5_learn_null_key(to_cx_mlx5_ibdev(to_cx_ibdev(pd->device)), &null_key);
	if (err)
		return ERR_PTR(err);
	mr = cx_mlx5_blank_mr(pd, 0, U64_MAX, access);
	if (IS_ERR(mr))
		return ERR_CAST(mr);
	region = kzalloc(sizeof(*region), GFP_KERNEL_ACCOUNT);
	if (!region) {
		cx_ib_mr_free(mr);
		return ERR_PTR(-ENOMEM);
	}

	to_cx_mlx5_mr(mr)->indirect = true;
	mr->user.pages = (struct cx_pages) {
		.count = BIT(bits - CHILD_SHIFT) * WORDS_PER_CHILD,
		.shift = CHILD_SHIFT,
		.read = cx_mlx5_read_children,
	};
	region->null_key = null_key;
	mutex_init(&region->growth);
	xa_init(&region->children);
	INIT_DELAYED_WORK(&region->reaper, cx_mlx5_reap);
	cx_mlx5_paged_init(&region->paged, &cx_mlx5_implicit_pager, mr);
	region->paged.length = BIT_ULL(bits);
	return cx_mlx5_paged_publish(&region->paged, NULL);
}
