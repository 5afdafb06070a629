// SPDX-License-Identifier: GPL-2.0
/**
 * DOC: mlx5 key cache
 *
 * Programs such as MPI register and deregister memory all the time, and a
 * firmware command for each is slow. So a process's key is not destroyed with
 * its region, but revoked and put on a bucket, and a later region of about that
 * size is loaded into it; the card does both by itself. Nothing is made ahead
 * of need. A key is destroyed once it has lain idle for a minute, when the host
 * is short of memory or firmware of keys, or when the last process closes the device.
 */
#include "compat/shrinker.h"
#include "compat/workqueue.h"
#include "priv.h"

#define IDLE_TIME		(60 * HZ)
#define MOST_IDLE_KEYS		4096
#define SMALLEST_ORDER		3	/* a request loads eight pages at a time */

struct cx_mlx5_cached_mkey {
	struct list_head node;
	unsigned long since;
	u32 key;
};

static unsigned int cx_mlx5_order_of(const struct cx_ib_mr *mr)
{
	return max_t(int, order_base_2(mr->user.pages.count), SMALLEST_ORDER);
}

/* Keys on one bucket differ only in what a request can change. NULL for none. */
static struct list_head *cx_mlx5_bucket_of(const struct cx_ib_mr *mr)
{
	struct cx_mlx5_ib_dev *mibdev = cx_mlx5_ibdev_of(mr);
	int fixed = mr->access & cx_mlx5_umr_fixed_rights(mibdev);
	struct cx_mlx5_dev *mdev = cx_mlx5_of(mr);
	unsigned int order;

	if (mr->kind != CX_MR_USER || to_cx_mlx5_mr(mr)->indirect ||
	    (mr->user.umem && mr->user.umem->is_dmabuf))
		return NULL;
	order = cx_mlx5_order_of(mr);
	if (order >= CX_MLX5_CACHE_ORDERS || !cx_mlx5_umr_can_load(mdev, BIT(order)))
		return NULL;
	return &mibdev->cache.buckets[order * CX_MLX5_CACHE_KINDS +
				  !!(fixed & IB_ACCESS_REMOTE_ATOMIC) +
				  !!(fixed & IB_ACCESS_RELAXED_ORDERING) * 2];
}

/* The pages that a new key for @mr must have room for. */
size_t cx_mlx5_mkey_cache_table_size(const struct cx_ib_mr *mr)
{
	return cx_mlx5_bucket_of(mr) ? BIT(cx_mlx5_order_of(mr)) : mr->user.pages.count;
}

/* Gives @mr an idle key, if there is one and all goes well. */
bool cx_mlx5_mkey_cache_reuse(struct cx_ib_mr *mr)
{
	struct cx_mlx5_ib_dev *mibdev = cx_mlx5_ibdev_of(mr);
	struct list_head *bucket = cx_mlx5_bucket_of(mr);
	struct cx_mlx5_cached_mkey *idle;

	if (!bucket)
		return false;
	spin_lock(&mibdev->cache.lock);
	idle = list_first_entry_or_null(bucket, struct cx_mlx5_cached_mkey, node);
	if (idle) {
		list_del(&idle->node);
		mibdev->cache.count--;
	}
	spin_unlock(&mibdev->cache.lock);
	if (!idle)
		return false;

	/* Whoever knew the old key must not have the new one. */
	mr->ib.lkey = ib_inc_rkey(idle->key);
	kfree(idle);
	if (!cx_mlx5_umr_load(mr, mr->ib.lkey))
		return true;
	cx_mlx5_ib_mkey_destroy(mibdev, mr->ib.lkey);
	return false;
}

/* Takes the key from @mr. If this is false, the key must be destroyed. */
bool cx_mlx5_mkey_cache_keep(struct cx_ib_mr *mr)
{
	struct cx_mlx5_ib_dev *mibdev = cx_mlx5_ibdev_of(mr);
	struct list_head *bucket = cx_mlx5_bucket_of(mr);
	struct cx_mlx5_cached_mkey *idle;

	if (!bucket || READ_ONCE(mibdev->cache.count) >= MOST_IDLE_KEYS)
		return false;
	idle = kmalloc(sizeof(*idle), GFP_KERNEL);
	if (!idle || cx_mlx5_umr_revoke(mibdev, mr->ib.lkey)) {
		kfree(idle);
		return false;
	}
	idle->key = mr->ib.lkey;
	idle->since = jiffies;

	spin_lock(&mibdev->cache.lock);
	list_add(&idle->node, bucket);
	mibdev->cache.count++;
	spin_unlock(&mibdev->cache.lock);
	queue_delayed_work(system_dfl_wq, &mibdev->cache.expiry, IDLE_TIME);
	return true;
}

/* Destroys the keys that have been idle for @age, and the surplus. Says if there were any. */
static bool cx_mlx5_mkey_cache_trim(struct cx_mlx5_ib_dev *mibdev, unsigned long age)
{
	struct cx_mlx5_mkey_cache *cache = &mibdev->cache;
	struct cx_mlx5_cached_mkey *idle, *next;
	LIST_HEAD(doomed);
	bool any;

	spin_lock(&cache->lock);
	/* The largest tables first. */
	for (size_t i = ARRAY_SIZE(cache->buckets); i--;) {
		list_for_each_entry_safe_reverse(idle, next, &cache->buckets[i], node) {
			if (cache->surplus)
				cache->surplus--;
			else if (time_before(jiffies, idle->since + age))
				break;
			list_move(&idle->node, &doomed);
			cache->count--;
		}
	}
	cache->surplus = 0;
	spin_unlock(&cache->lock);

	any = !list_empty(&doomed);
	list_for_each_entry_safe(idle, next, &doomed, node) {
		cx_mlx5_ib_mkey_destroy(mibdev, idle->key);
		kfree(idle);
	}
	return any;
}

bool cx_mlx5_mkey_cache_empty(struct cx_mlx5_ib_dev *mibdev)
{
	return cx_mlx5_mkey_cache_trim(mibdev, 0);
}

static void cx_mlx5_mkey_cache_expire(struct work_struct *work)
{
	struct cx_mlx5_ib_dev *mibdev = container_of(work, struct cx_mlx5_ib_dev,
						     cache.expiry.work);

	cx_mlx5_mkey_cache_trim(mibdev, IDLE_TIME);
	if (READ_ONCE(mibdev->cache.count))
		queue_delayed_work(system_dfl_wq, &mibdev->cache.expiry, IDLE_TIME / 4);
}

static unsigned long cx_mlx5_mkey_cache_count(struct shrinker *shrinker,
					      struct shrink_control *control)
{
	struct cx_mlx5_mkey_cache *cache = cx_shrinker_data(shrinker);

	return READ_ONCE(cache->count) ?: SHRINK_EMPTY;
}

/* A command may wait for memory itself, so reclaim only says how many keys are to go. */
static unsigned long cx_mlx5_mkey_cache_scan(struct shrinker *shrinker,
					     struct shrink_control *control)
{
	struct cx_mlx5_mkey_cache *cache = cx_shrinker_data(shrinker);

	spin_lock(&cache->lock);
	cache->surplus += control->nr_to_scan;
	spin_unlock(&cache->lock);
	mod_delayed_work(system_dfl_wq, &cache->expiry, 0);
	return 0;
}

void cx_mlx5_mkey_cache_start(struct cx_mlx5_ib_dev *mibdev)
{
	spin_lock_init(&mibdev->cache.lock);
	INIT_DELAYED_WORK(&mibdev->cache.expiry, cx_mlx5_mkey_cache_expire);
	for (size_t i = 0; i < ARRAY_SIZE(mibdev->cache.buckets); i++)
		INIT_LIST_HEAD(&mibdev->cache.buckets[i]);
	/* Without one, keys still expire. */
	mibdev->cache.shrinker = cx_shrinker_open(cx_mlx5_mkey_cache_count, cx_mlx5_mkey_cache_scan,
						  &mibdev->cache);
}

void cx_mlx5_mkey_cache_stop(struct cx_mlx5_ib_dev *mibdev)
{
	shrinker_free(mibdev->cache.shrinker);
	cancel_delayed_work_sync(&mibdev->cache.expiry);
	cx_mlx5_mkey_cache_empty(mibdev);
}
