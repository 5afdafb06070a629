// SPDX-License-Identifier: GPL-2.0
/**
 * DOC: mlx5 key pool
 *
 * Programs such as MPI register and deregister memory all the time, and a
 * firmware command for each is slow. So a process's key is not destroyed with
 * its region, but revoked and put on a shelf, and a later region of about that
 * size is loaded into it; the card does both by itself. Nothing is made ahead
 * of need. A key is destroyed once it has lain idle for five seconds, when
 * firmware runs out of keys, or when the last process closes the device.
 */
#include "compat/workqueue.h"
#include "verbs.h"

#define IDLE_TIME		(5 * HZ)
#define MOST_IDLE_KEYS		4096
#define SMALLEST_ORDER		3	/* a request loads eight pages at a time */

struct cx5_idle_key {
	struct list_head node;
	unsigned long since;
	u32 key;
};

static unsigned int order_of(const struct cx_ib_mr *mr)
{
	return max_t(int, order_base_2(mr->user.pages.count), SMALLEST_ORDER);
}

/* Keys on one shelf differ only in what a request can change. NULL for none. */
static struct list_head *shelf_of(const struct cx_ib_mr *mr)
{
	struct cx5_ib_dev *dev = cx5_ibdev_of(mr);
	int fixed = mr->access & cx5_umr_fixed_rights(dev);
	struct cx5_dev *hw = cx5_hw_of(mr);
	unsigned int order;

	if (mr->kind != CX_MR_USER || mr->user.umem->is_dmabuf)
		return NULL;
	order = order_of(mr);
	if (order >= CX5_POOL_ORDERS || !cx_mlx5_umr_can_load(hw, BIT(order)))
		return NULL;
	return &dev->pool.shelves[order * CX5_POOL_KINDS +
				  !!(fixed & IB_ACCESS_REMOTE_ATOMIC) +
				  !!(fixed & IB_ACCESS_RELAXED_ORDERING) * 2];
}

/* The pages that a new key for @mr must have room for. */
size_t cx5_pool_table_size(const struct cx_ib_mr *mr)
{
	return shelf_of(mr) ? BIT(order_of(mr)) : mr->user.pages.count;
}

static void destroy_key(struct cx5_ib_dev *dev, u32 key)
{
	cx5_destroy(to_cx5(dev->base.dev), MLX5_CMD_OP_DESTROY_MKEY, key >> 8);
}

/* Gives @mr an idle key, if there is one and all goes well. */
bool cx5_pool_reuse(struct cx_ib_mr *mr)
{
	struct cx5_ib_dev *dev = cx5_ibdev_of(mr);
	struct list_head *shelf = shelf_of(mr);
	struct cx5_idle_key *idle;

	if (!shelf)
		return false;
	spin_lock(&dev->pool.lock);
	idle = list_first_entry_or_null(shelf, struct cx5_idle_key, node);
	if (idle) {
		list_del(&idle->node);
		dev->pool.count--;
	}
	spin_unlock(&dev->pool.lock);
	if (!idle)
		return false;

	/* Whoever knew the old key must not have the new one. */
	mr->ib.lkey = ib_inc_rkey(idle->key);
	kfree(idle);
	if (!cx5_umr_load(mr, mr->ib.lkey))
		return true;
	destroy_key(dev, mr->ib.lkey);
	return false;
}

/* Takes the key from @mr. If this is false, the key must be destroyed. */
bool cx5_pool_keep(struct cx_ib_mr *mr)
{
	struct cx5_ib_dev *dev = cx5_ibdev_of(mr);
	struct list_head *shelf = shelf_of(mr);
	struct cx5_idle_key *idle;

	if (!shelf || READ_ONCE(dev->pool.count) >= MOST_IDLE_KEYS)
		return false;
	idle = kmalloc(sizeof(*idle), GFP_KERNEL);
	if (!idle || cx5_umr_revoke(dev, mr->ib.lkey)) {
		kfree(idle);
		return false;
	}
	idle->key = mr->ib.lkey;
	idle->since = jiffies;

	spin_lock(&dev->pool.lock);
	list_add(&idle->node, shelf);
	dev->pool.count++;
	spin_unlock(&dev->pool.lock);
	queue_delayed_work(system_dfl_wq, &dev->pool.expiry, IDLE_TIME);
	return true;
}

/* Destroys the keys that have been idle for @age. Returns whether there were any. */
static bool trim(struct cx5_ib_dev *dev, unsigned long age)
{
	struct cx5_key_pool *pool = &dev->pool;
	struct cx5_idle_key *idle, *next;
	LIST_HEAD(doomed);
	bool any;

	spin_lock(&pool->lock);
	for (size_t i = 0; i < ARRAY_SIZE(pool->shelves); i++) {
		list_for_each_entry_safe_reverse(idle, next, &pool->shelves[i], node) {
			if (time_before(jiffies, idle->since + age))
				break;
			list_move(&idle->node, &doomed);
			pool->count--;
		}
	}
	spin_unlock(&pool->lock);

	any = !list_empty(&doomed);
	list_for_each_entry_safe(idle, next, &doomed, node) {
		destroy_key(dev, idle->key);
		kfree(idle);
	}
	return any;
}

bool cx5_pool_empty(struct cx5_ib_dev *dev)
{
	return trim(dev, 0);
}

static void expire(struct work_struct *work)
{
	struct cx5_ib_dev *dev = container_of(work, struct cx5_ib_dev, pool.expiry.work);

	trim(dev, IDLE_TIME);
	if (READ_ONCE(dev->pool.count))
		queue_delayed_work(system_dfl_wq, &dev->pool.expiry, IDLE_TIME / 4);
}

void cx5_pool_start(struct cx5_ib_dev *dev)
{
	spin_lock_init(&dev->pool.lock);
	INIT_DELAYED_WORK(&dev->pool.expiry, expire);
	for (size_t i = 0; i < ARRAY_SIZE(dev->pool.shelves); i++)
		INIT_LIST_HEAD(&dev->pool.shelves[i]);
}

void cx5_pool_stop(struct cx5_ib_dev *dev)
{
	cancel_delayed_work_sync(&dev->pool.expiry);
	cx5_pool_empty(dev);
}
