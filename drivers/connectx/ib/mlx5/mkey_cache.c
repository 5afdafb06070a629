// SPDX-License-Identifier: GPL-2.0
/**
 * DOC: mlx5 key cache
 *
 * Programs such as MPI register and deregister memory all the time, and a
 * firmware command for each is slow. So a process's key is not destroyed with
 * its region, but revoked and put on a bucket, and a later region of about that
 * size is loaded into it; the card does both by itself.
 *
 * Nothing is made ahead until a run of regions of one size has found no key.
 * Then a few commands at once keep some keys in front of that run.
 *
 * A key is destroyed once it has lain idle for a minute, when the host is short
 * of memory or firmware of keys, or when the last process closes the device.
 */
#include "compat/shrinker.h"
#include "compat/workqueue.h"
#include "priv.h"

#define IDLE_TIME		(60 * HZ)
#define MOST_IDLE_KEYS		4096
#define SMALLEST_ORDER		3	/* a request loads eight pages at a time */
#define LEAST_DEMAND		32
#define MOST_AHEAD		64
/* For larger regions, pinning takes longer than a command. */
#define AHEAD_BUCKETS		(10 * CX_MLX5_CACHE_KINDS)
#define KIND_ATOMIC		BIT(0)
#define KIND_RELAXED		BIT(1)

struct cx_mlx5_cached_mkey {
	struct list_head node;
	unsigned long since;
	u32 key;
	bool unused;
};

static unsigned int cx_mlx5_order_of(const struct cx_ib_mr *mr)
{
	return max_t(int, order_base_2(mr->user.pages.count), SMALLEST_ORDER);
}

/* Keys on one bucket differ only in what a request can change. NULL for none. */
static struct cx_mlx5_mkey_bucket *cx_mlx5_bucket_of(const struct cx_ib_mr *mr)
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
				      (fixed & IB_ACCESS_REMOTE_ATOMIC ? KIND_ATOMIC : 0) +
				      (fixed & IB_ACCESS_RELAXED_ORDERING ? KIND_RELAXED : 0)];
}

/* The pages that a new key for @mr must have room for. */
size_t cx_mlx5_mkey_cache_table_size(const struct cx_ib_mr *mr)
{
	return cx_mlx5_bucket_of(mr) ? BIT(cx_mlx5_order_of(mr)) : mr->user.pages.count;
}

static void cx_mlx5_bucket_add(struct cx_mlx5_mkey_cache *cache, struct cx_mlx5_mkey_bucket *bucket,
			       struct cx_mlx5_cached_mkey *idle)
{
	idle->since = jiffies;
	spin_lock(&cache->lock);
	list_add(&idle->node, &bucket->keys);
	cache->count++;
	if (!idle->unused)
		bucket->demand = 0;
	spin_unlock(&cache->lock);
	queue_delayed_work(system_dfl_wq, &cache->expiry, IDLE_TIME);
}

static void cx_mlx5_bucket_remove(struct cx_mlx5_mkey_cache *cache,
				  struct cx_mlx5_mkey_bucket *bucket, struct cx_mlx5_cached_mkey *idle)
{
	lockdep_assert_held(&cache->lock);
	list_del(&idle->node);
	cache->count--;
	bucket->ahead -= idle->unused;
}

/* How many keys are to be ahead: at most a third of a run is ever made in vain. */
static unsigned int cx_mlx5_bucket_lead(const struct cx_mlx5_mkey_bucket *bucket)
{
	return bucket->demand < LEAST_DEMAND ? 0 : bucket->demand / 2;
}

/* Books a key that is to be made ahead. Returns its bucket's index, or -ENOENT. */
static int cx_mlx5_mkey_cache_book(struct cx_mlx5_mkey_cache *cache)
{
	int i = 0;

	spin_lock(&cache->lock);
	while (i < AHEAD_BUCKETS && cache->buckets[i].ahead >= cx_mlx5_bucket_lead(&cache->buckets[i]))
		i++;
	if (i < AHEAD_BUCKETS)
		cache->buckets[i].ahead++;
	spin_unlock(&cache->lock);
	return i < AHEAD_BUCKETS ? i : -ENOENT;
}

static void cx_mlx5_mkey_cache_make(struct cx_mlx5_ib_dev *mibdev, int index)
{
	struct cx_mlx5_cached_mkey *idle = kmalloc(sizeof(*idle), GFP_KERNEL);
	struct cx_mlx5_mkey_bucket *bucket = &mibdev->cache.buckets[index];
	int access = (index & KIND_ATOMIC ? IB_ACCESS_REMOTE_ATOMIC : 0) |
		     (index & KIND_RELAXED ? IB_ACCESS_RELAXED_ORDERING : 0);

	if (idle && !cx_mlx5_free_mkey_create(mibdev, BIT(index / CX_MLX5_CACHE_KINDS), access,
					      &idle->key)) {
		idle->unused = true;
		cx_mlx5_bucket_add(&mibdev->cache, bucket, idle);
		return;
	}
	kfree(idle);
	spin_lock(&mibdev->cache.lock);
	bucket->ahead--;
	bucket->demand = 0;
	spin_unlock(&mibdev->cache.lock);
}

static void cx_mlx5_mkey_cache_make_ahead(struct work_struct *work)
{
	struct cx_mlx5_ib_dev *mibdev = container_of(work, struct cx_mlx5_mkey_maker, work)->mibdev;
	int index;

	while ((index = cx_mlx5_mkey_cache_book(&mibdev->cache)) >= 0)
		cx_mlx5_mkey_cache_make(mibdev, index);
}

static void cx_mlx5_bucket_note_demand(struct cx_mlx5_mkey_cache *cache,
				       struct cx_mlx5_mkey_bucket *bucket)
{
	lockdep_assert_held(&cache->lock);
	bucket->demand = min(bucket->demand + 1, 2 * MOST_AHEAD);
	if (bucket->ahead < cx_mlx5_bucket_lead(bucket) / 2)
		for (size_t i = 0; i < ARRAY_SIZE(cache->makers); i++)
			queue_work(system_dfl_wq, &cache->makers[i].work);
}

static struct cx_mlx5_cached_mkey *cx_mlx5_bucket_take(struct cx_mlx5_mkey_cache *cache,
						       struct cx_mlx5_mkey_bucket *bucket)
{
	struct cx_mlx5_cached_mkey *idle;

	spin_lock(&cache->lock);
	idle = list_first_entry_or_null(&bucket->keys, struct cx_mlx5_cached_mkey, node);
	if (idle)
		cx_mlx5_bucket_remove(cache, bucket, idle);
	if ((!idle || idle->unused) && bucket < &cache->buckets[AHEAD_BUCKETS])
		cx_mlx5_bucket_note_demand(cache, bucket);
	spin_unlock(&cache->lock);
	return idle;
}

/* Gives @mr an idle key, if there is one and all goes well. */
bool cx_mlx5_mkey_cache_reuse(struct cx_ib_mr *mr)
{
	struct cx_mlx5_mkey_bucket *bucket = cx_mlx5_bucket_of(mr);
	struct cx_mlx5_ib_dev *mibdev = cx_mlx5_ibdev_of(mr);
	struct cx_mlx5_cached_mkey *idle;

	idle = bucket ? cx_mlx5_bucket_take(&mibdev->cache, bucket) : NULL;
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
	struct cx_mlx5_mkey_bucket *bucket = cx_mlx5_bucket_of(mr);
	struct cx_mlx5_ib_dev *mibdev = cx_mlx5_ibdev_of(mr);
	struct cx_mlx5_cached_mkey *idle;

	if (!bucket || READ_ONCE(mibdev->cache.count) >= MOST_IDLE_KEYS)
		return false;
	idle = kmalloc(sizeof(*idle), GFP_KERNEL);
	if (!idle || cx_mlx5_umr_revoke(mibdev, mr->ib.lkey)) {
		kfree(idle);
		return false;
	}
	idle->key = mr->ib.lkey;
	idle->unused = false;
	cx_mlx5_bucket_add(&mibdev->cache, bucket, idle);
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
		struct cx_mlx5_mkey_bucket *bucket = &cache->buckets[i];

		list_for_each_entry_safe_reverse(idle, next, &bucket->keys, node) {
			if (cache->surplus)
				cache->surplus--;
			else if (time_before(jiffies, idle->since + age))
				break;
			cx_mlx5_bucket_remove(cache, bucket, idle);
			list_add(&idle->node, &doomed);
			bucket->demand = 0;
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

static void cx_mlx5_mkey_cache_stop_making(struct cx_mlx5_mkey_cache *cache)
{
	spin_lock(&cache->lock);
	for (size_t i = 0; i < ARRAY_SIZE(cache->buckets); i++)
		cache->buckets[i].demand = 0;
	spin_unlock(&cache->lock);
	for (size_t i = 0; i < ARRAY_SIZE(cache->makers); i++)
		cancel_work_sync(&cache->makers[i].work);
}

bool cx_mlx5_mkey_cache_empty(struct cx_mlx5_ib_dev *mibdev)
{
	cx_mlx5_mkey_cache_stop_making(&mibdev->cache);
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
		INIT_LIST_HEAD(&mibdev->cache.buckets[i].keys);
	for (size_t i = 0; i < ARRAY_SIZE(mibdev->cache.makers); i++) {
		INIT_WORK(&mibdev->cache.makers[i].work, cx_mlx5_mkey_cache_make_ahead);
		mibdev->cache.makers[i].mibdev = mibdev;
	}
	/* Without one, keys still expire. */
	mibdev->cache.shrinker = cx_shrinker_open(cx_mlx5_mkey_cache_count, cx_mlx5_mkey_cache_scan,
						  &mibdev->cache);
}

void cx_mlx5_mkey_cache_stop(struct cx_mlx5_ib_dev *mibdev)
{
	shrinker_free(mibdev->cache.shrinker);
	cx_mlx5_mkey_cache_empty(mibdev);
	cancel_delayed_work_sync(&mibdev->cache.expiry);
}
