// SPDX-License-Identifier: GPL-2.0
/*
 * A mirror keeps a key's table equal to part of a process's page table. Its own
 * copy of that table is made of blocks, which exist only where the card has had
 * pages. Pages that the CPU maps as one are mapped for DMA as one run, and leave
 * together. No page is pinned: the notifier takes it from the card before the
 * kernel does anything else with it.
 *
 * Memory reclaim takes a mirror's lock, so nothing under it may wait for memory.
 */
#include <linux/hmm.h>
#include <linux/memremap.h>
#include <linux/mmu_notifier.h>
#include <linux/sched/mm.h>

#include "odp.h"

#define BLOCK_PAGES		256UL
#define FEWEST_PAGES		16UL	/* in one attempt; more than any packet spans */
#define PATIENCE		HZ	/* for attempts that all fail */

/* A process shares these pages with the card at all times, so there is nothing to hand over. */
#define MAP_ATTRS		(DMA_ATTR_SKIP_CPU_SYNC | DMA_ATTR_NO_WARN)

struct cx_mlx5_block {
	__be64 mtt[BLOCK_PAGES];		/* 0 for an absent page */
	struct page *run[BLOCK_PAGES];		/* set where a run starts; none leaves its block */
};

struct cx_mlx5_mirror {
	struct mmu_interval_notifier notifier;
	struct cx_mlx5_paged *paged;
	struct cx_ib_mr *mr;
	struct delayed_work *when_empty;
	struct device *device;
	unsigned long start;		/* of page 0, in the process */

	struct mutex lock;		/* protects the blocks' contents, and all that follows */
	struct xarray blocks;		/* anyone adds one; only an invalidation frees one */
	size_t present;			/* pages */
	struct cx_pages table;		/* the blocks, without the pages that are leaving */
	size_t leaving_from;
	size_t leaving_to;
};

static struct cx_mlx5_block *cx_mlx5_block_of(struct cx_mlx5_mirror *mirror, size_t page)
{
	return xa_load(&mirror->blocks, page / BLOCK_PAGES);
}

/* The end of @page's block, or @to if that comes first. */
static size_t cx_mlx5_block_end(size_t page, size_t to)
{
	return min(round_up(page + 1, BLOCK_PAGES), to);
}

static void cx_mlx5_mirror_read(struct cx_pages *table, size_t first, size_t n, __be64 *out,
				u64 flags)
{
	struct cx_mlx5_mirror *mirror = container_of(table, struct cx_mlx5_mirror, table);

	for (size_t at = first, end; at < first + n; out += end - at, at = end) {
		const struct cx_mlx5_block *block = NULL;

		end = cx_mlx5_block_end(at, first + n);
		if (at < mirror->leaving_from)
			end = min(end, mirror->leaving_from);
		if (at >= mirror->leaving_from && at < mirror->leaving_to)
			end = min(first + n, mirror->leaving_to);
		else
			block = cx_mlx5_block_of(mirror, at);

		if (block)
			memcpy(out, &block->mtt[at % BLOCK_PAGES], (end - at) * sizeof(*out));
		else
			memset(out, 0, (end - at) * sizeof(*out));
	}
}

static int cx_mlx5_mirror_write(struct cx_mlx5_mirror *mirror, size_t from, size_t to)
{
	return cx_mlx5_table_write(mirror->mr, &mirror->table, from, to);
}

static size_t cx_mlx5_run_end(const struct cx_mlx5_block *block, size_t slot)
{
	do {
		slot++;
	} while (slot < BLOCK_PAGES && block->mtt[slot] && !block->run[slot]);
	return slot;
}

/* The start of the first run that has a page from @from on, or @to if none does before that. */
static size_t cx_mlx5_first_run(struct cx_mlx5_mirror *mirror, size_t from, size_t to)
{
	const struct cx_mlx5_block *block;
	unsigned long index;

	xa_for_each_range(&mirror->blocks, index, block, from / BLOCK_PAGES,
			  (to - 1) / BLOCK_PAGES) {
		size_t at = max(from, index * BLOCK_PAGES), end = cx_mlx5_block_end(at, to);

		while (at < end && !block->mtt[at % BLOCK_PAGES])
			at++;
		if (at == end)
			continue;
		while (!block->run[at % BLOCK_PAGES])
			at--;
		return at;
	}
	return to;
}

/* Page @from is present. Returns the end of the last run before @to or a missing block. */
static size_t cx_mlx5_last_run_end(struct cx_mlx5_mirror *mirror, size_t from, size_t to)
{
	size_t end = cx_mlx5_block_end(from, to);

	while (end < to && cx_mlx5_block_of(mirror, end))
		end = cx_mlx5_block_end(end, to);
	for (;;) {
		const struct cx_mlx5_block *block = cx_mlx5_block_of(mirror, end - 1);
		size_t base = round_down(end - 1, BLOCK_PAGES);

		for (; end > base; end--)
			if (block->mtt[end - 1 - base])
				return base + cx_mlx5_run_end(block, end - 1 - base);
	}
}

static enum dma_data_direction cx_mlx5_direction(bool write)
{
	return write ? DMA_BIDIRECTIONAL : DMA_TO_DEVICE;
}

/* Returns the slot after the run. */
static size_t cx_mlx5_unmap_run(struct cx_mlx5_mirror *mirror, struct cx_mlx5_block *block,
				size_t slot)
{
	size_t end = cx_mlx5_run_end(block, slot);
	u64 mtt = be64_to_cpu(block->mtt[slot]);

	dma_unmap_page_attrs(mirror->device, mtt & ~(u64)(MLX5_EN_RD | MLX5_EN_WR),
			     (end - slot) << PAGE_SHIFT, cx_mlx5_direction(mtt & MLX5_EN_WR),
			     MAP_ATTRS);
	/* The CPU's page table knows nothing of the card's writes. */
	if (mtt & MLX5_EN_WR)
		folio_mark_dirty(page_folio(block->run[slot]));
	block->run[slot] = NULL;
	mirror->present -= end - slot;
	while (slot < end)
		block->mtt[slot++] = 0;
	return end;
}

static void cx_mlx5_unmap_runs(struct cx_mlx5_mirror *mirror, size_t from, size_t to)
{
	for (size_t end; from < to; from = end) {
		struct cx_mlx5_block *block = cx_mlx5_block_of(mirror, from);
		size_t slot = from % BLOCK_PAGES, last;

		end = cx_mlx5_block_end(from, to);
		for (last = slot + end - from; slot < last;)
			slot = block->run[slot] ? cx_mlx5_unmap_run(mirror, block, slot) : slot + 1;
	}
}

/* Takes the pages from the card, and returns how many it had. A card that fails is reset. */
static size_t cx_mlx5_evict(struct cx_mlx5_mirror *mirror, size_t from, size_t to)
{
	size_t before = mirror->present;

	lockdep_assert_held(&mirror->lock);
	while (mirror->present && from < to) {
		from = cx_mlx5_first_run(mirror, from, to);
		if (from == to)
			break;
		mirror->leaving_from = from;
		mirror->leaving_to = cx_mlx5_last_run_end(mirror, from, to);
		cx_mlx5_mirror_write(mirror, from, mirror->leaving_to);
		cx_mlx5_unmap_runs(mirror, from, mirror->leaving_to);
		from = mirror->leaving_to;
	}
	mirror->leaving_from = 0;
	mirror->leaving_to = 0;
	return before - mirror->present;
}

/* Frees the blocks that lie wholly within a range that has no pages. */
static void cx_mlx5_free_blocks(struct cx_mlx5_mirror *mirror, size_t from, size_t to)
{
	unsigned long first = DIV_ROUND_UP(from, BLOCK_PAGES), end = to / BLOCK_PAGES, index;
	struct cx_mlx5_block *block;

	if (first < end)
		xa_for_each_range(&mirror->blocks, index, block, first, end - 1)
			kfree(xa_erase(&mirror->blocks, index));
}

static bool cx_mlx5_invalidate(struct mmu_interval_notifier *notifier,
			       const struct mmu_notifier_range *range, unsigned long sequence)
{
	struct cx_mlx5_mirror *mirror = container_of(notifier, struct cx_mlx5_mirror, notifier);
	unsigned long end = min(range->end - 1, notifier->interval_tree.last) + 1;
	size_t from = (max(range->start, mirror->start) - mirror->start) >> PAGE_SHIFT;
	size_t to = PFN_UP(end - mirror->start), pages;

	if (!mmu_notifier_range_blockable(range))
		return false;

	guard(mutex)(&mirror->lock);
	mmu_interval_set_seq(notifier, sequence);
	pages = cx_mlx5_evict(mirror, from, to);
	cx_mlx5_free_blocks(mirror, from, to);
	if (!pages)
		return true;
	cx_mlx5_count_invalidation(mirror->paged, pages);
	if (!mirror->present && mirror->when_empty)
		queue_delayed_work(cx_mlx5_ibdev_of(mirror->mr)->paging.background,
				   mirror->when_empty, CX_MLX5_EMPTY_TIME);
	return true;
}

static const struct mmu_interval_notifier_ops cx_mlx5_notifier_ops = {
	.invalidate = cx_mlx5_invalidate,
};

/* One try at pages @from to @to, whose frames go to @pfns. */
struct cx_mlx5_attempt {
	struct cx_mlx5_mirror *mirror;
	enum cx_mlx5_need need;
	bool writable;			/* the region is */
	size_t from;
	size_t to;
	unsigned long *pfns;
	size_t first_new;
	size_t end_of_new;
	long added;			/* pages, over all attempts */
};

/* How many pages from @slot on, up to @most, are absent and mapped as one with @pfn. */
static size_t cx_mlx5_run_length(const struct cx_mlx5_block *block, size_t slot, unsigned long pfn,
				 size_t most)
{
	unsigned long whole = BIT(hmm_pfn_to_map_order(pfn));
	size_t n = 1;

	most = min(most, whole - (pfn & (whole - 1)));
	while (n < most && !block->mtt[slot + n])
		n++;
	return n;
}

static int cx_mlx5_map_run(struct cx_mlx5_mirror *mirror, struct cx_mlx5_block *block, size_t slot,
			   size_t n, struct page *page, bool write)
{
	u64 mtt;

	/* Another device's memory is not reached by the address that the CPU has for it. */
	if (is_pci_p2pdma_page(page))
		return -EFAULT;
	mtt = dma_map_page_attrs(mirror->device, page, 0, n << PAGE_SHIFT, cx_mlx5_direction(write),
				 MAP_ATTRS);
	if (dma_mapping_error(mirror->device, mtt))
		return -ENOMEM;

	block->run[slot] = page;
	mirror->present += n;
	for (mtt |= MLX5_EN_RD | (write ? MLX5_EN_WR : 0); n--; mtt += PAGE_SIZE)
		block->mtt[slot++] = cpu_to_be64(mtt);
	return 0;
}

/* Maps those of the pages from @at to @end, in one block, that the card lacks. */
static int cx_mlx5_map_block(struct cx_mlx5_attempt *try, size_t at, size_t end)
{
	struct cx_mlx5_block *block = cx_mlx5_block_of(try->mirror, at);
	int err;

	for (size_t n; block && at < end; at += n) {
		unsigned long pfn = try->pfns[at - try->from];
		size_t slot = at % BLOCK_PAGES;

		n = 1;
		if (!(pfn & HMM_PFN_VALID))
			continue;
		if (block->mtt[slot]) {
			if (try->need != CX_MLX5_NEED_WRITE ||
			    block->mtt[slot] & cpu_to_be64(MLX5_EN_WR))
				continue;
			/* It became writable in place, and its neighbours are likely to have. */
			cx_mlx5_evict(try->mirror, at, try->to);
		}

		n = cx_mlx5_run_length(block, slot, pfn, end - at);
		err = cx_mlx5_map_run(try->mirror, block, slot, n, hmm_pfn_to_page(pfn),
				      try->writable && pfn & HMM_PFN_WRITE);
		if (err)
			return err;
		try->first_new = min(try->first_new, at);
		try->end_of_new = at + n;
		try->added += n;
	}
	return 0;
}

static int cx_mlx5_install(struct cx_mlx5_attempt *try)
{
	int err = 0, write_err = 0;

	try->first_new = try->to;
	for (size_t at = try->from, end; !err && at < try->to; at = end) {
		end = cx_mlx5_block_end(at, try->to);
		err = cx_mlx5_map_block(try, at, end);
	}
	if (try->first_new < try->to)
		write_err = cx_mlx5_mirror_write(try->mirror, try->first_new, try->end_of_new);
	return err ?: write_err;
}

static bool cx_mlx5_any_found(const struct cx_mlx5_attempt *try, size_t at, size_t end)
{
	while (at < end && !(try->pfns[at - try->from] & HMM_PFN_VALID))
		at++;
	return at < end;
}

/* An invalidation that frees one of these again also voids the attempt. */
static int cx_mlx5_add_blocks(const struct cx_mlx5_attempt *try)
{
	for (size_t at = try->from, end; at < try->to; at = end) {
		struct cx_mlx5_block *block;
		int err;

		end = cx_mlx5_block_end(at, try->to);
		if (cx_mlx5_block_of(try->mirror, at) || !cx_mlx5_any_found(try, at, end))
			continue;
		block = kzalloc(sizeof(*block), GFP_KERNEL_ACCOUNT);
		if (!block)
			return -ENOMEM;
		err = xa_insert(&try->mirror->blocks, at / BLOCK_PAGES, block, GFP_KERNEL_ACCOUNT);
		if (err)
			kfree(block);
		if (err && err != -EBUSY)
			return err;
	}
	return 0;
}

/* -EBUSY says that an invalidation came between. */
static int cx_mlx5_attempt(struct cx_mlx5_attempt *try)
{
	static const unsigned long requests[] = {
		[CX_MLX5_NEED_READ] = HMM_PFN_REQ_FAULT,
		[CX_MLX5_NEED_WRITE] = HMM_PFN_REQ_FAULT | HMM_PFN_REQ_WRITE,
	};
	struct cx_mlx5_mirror *mirror = try->mirror;
	struct hmm_range range = {
		.notifier = &mirror->notifier,
		.notifier_seq = mmu_interval_read_begin(&mirror->notifier),
		.start = mirror->start + (try->from << PAGE_SHIFT),
		.end = mirror->start + (try->to << PAGE_SHIFT),
		.hmm_pfns = try->pfns,
		.default_flags = requests[try->need],
	};
	int err;

	mmap_read_lock(mirror->notifier.mm);
	err = hmm_range_fault(&range);
	mmap_read_unlock(mirror->notifier.mm);
	if (err)
		return err;
	err = cx_mlx5_add_blocks(try);
	if (err)
		return err;

	guard(mutex)(&mirror->lock);
	if (mmu_interval_read_retry(&mirror->notifier, range.notifier_seq))
		return -EBUSY;
	return cx_mlx5_install(try);
}

/*
 * Long steps make for few requests to the card. Each one that an invalidation voids
 * is tried again at half the length, so that there is progress even while memory
 * reclaim takes the region's pages as fast as they come.
 */
static int cx_mlx5_fill_in_steps(struct cx_mlx5_attempt *try, size_t end, size_t longest,
				 bool partial)
{
	unsigned long deadline = 0;
	size_t step = longest;
	int err;

	while (try->from < end) {
		try->to = end - try->from <= step ? end :
			  round_down(try->from + step, CX_MLX5_TABLE_LINE);
		err = cx_mlx5_attempt(try);
		if (err != -EBUSY && (err || try->to == end || (deadline && partial)))
			return err;
		if (err) {
			if (deadline && time_after(jiffies, deadline))
				return -EAGAIN;
			deadline = deadline ?: (jiffies + PATIENCE) | 1;
			step = max((try->to - try->from) / 2, FEWEST_PAGES);
		} else {
			try->from = try->to;
			step = min(2 * step, longest);
			deadline = 0;
		}
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
	return 0;
}

/* As &cx_mlx5_pager.page_in. */
long cx_mlx5_mirror_fill(struct cx_mlx5_mirror *mirror, const struct cx_mlx5_demand *demand)
{
	u64 offset = demand->address - (mirror->mr->ib.iova & PAGE_MASK);
	size_t end = PFN_UP(offset + demand->length);
	struct cx_mlx5_attempt try = {
		.mirror = mirror,
		.need = demand->need,
		.writable = ib_access_writable(mirror->mr->access),
		.from = PFN_DOWN(offset),
	};
	size_t longest = min_t(size_t, end - try.from, CX_MLX5_LONGEST_TABLE_WRITE);
	unsigned long few[FEWEST_PAGES], *many = NULL;
	int err;

	if (!mmget_not_zero(mirror->notifier.mm))
		return -EFAULT;
	if (longest > FEWEST_PAGES)
		many = kvmalloc_array(longest, sizeof(*many), GFP_KERNEL | __GFP_NOWARN);
	try.pfns = many ?: few;
	err = cx_mlx5_fill_in_steps(&try, end, many ? longest : FEWEST_PAGES, demand->partial);
	if (many)
		kvfree(many);
	mmput_async(mirror->notifier.mm);
	return err ?: try.added;
}

/**
 * cx_mlx5_mirror_create() - make an empty mirror
 * @paged: the region that it is all or part of
 * @mr: from cx_mlx5_blank_mr(). It needs its key only once the mirror is filled.
 * @start: the address of its first byte in the process
 * @when_empty: queued when an invalidation has taken the last page; or NULL
 *
 * Return: the mirror, or an ERR_PTR().
 */
struct cx_mlx5_mirror *cx_mlx5_mirror_create(struct cx_mlx5_paged *paged, struct cx_ib_mr *mr,
					     u64 start, struct delayed_work *when_empty)
{
	struct cx_mlx5_mirror *mirror = kzalloc(sizeof(*mirror), GFP_KERNEL_ACCOUNT);
	int err = -EFAULT;

	if (!mirror)
		return ERR_PTR(-ENOMEM);
	mirror->paged = paged;
	mirror->mr = mr;
	mirror->when_empty = when_empty;
	mirror->device = &cx_dev_of(mr)->pdev->dev;
	mirror->start = start & PAGE_MASK;
	mirror->table.count = mr->user.pages.count;
	mirror->table.read = cx_mlx5_mirror_read;
	mutex_init(&mirror->lock);
	xa_init(&mirror->blocks);

	if (mmget_not_zero(paged->mm)) {
		err = mmu_interval_notifier_insert(&mirror->notifier, paged->mm, mirror->start,
						   mirror->table.count << PAGE_SHIFT,
						   &cx_mlx5_notifier_ops);
		mmput_async(paged->mm);
	}
	if (!err)
		return mirror;
	kfree(mirror);
	return ERR_PTR(err);
}

/* Until it is filled again, the mirror does not touch its key. */
void cx_mlx5_mirror_clear(struct cx_mlx5_mirror *mirror)
{
	guard(mutex)(&mirror->lock);
	cx_mlx5_evict(mirror, 0, mirror->table.count);
}

bool cx_mlx5_mirror_is_empty(struct cx_mlx5_mirror *mirror)
{
	guard(mutex)(&mirror->lock);
	return !mirror->present;
}

/* It must be empty. */
void cx_mlx5_mirror_free(struct cx_mlx5_mirror *mirror)
{
	mmu_interval_notifier_remove(&mirror->notifier);
	cx_mlx5_free_blocks(mirror, 0, SIZE_MAX);
	kfree(mirror);
}
