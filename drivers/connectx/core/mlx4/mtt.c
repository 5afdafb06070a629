// SPDX-License-Identifier: GPL-2.0
/*
 * Page lists, as runs of the memory translation table. Only runs in use cost memory
 * to track. A long run is as long as its list; a short one, as most queues have, is
 * a power of two, cut from a slab of its like. The host writes the entries straight
 * into the table's backing, with no command.
 */
#include <linux/slab.h>

#include "priv.h"

#define SLAB_ENTRIES	512
#define LONGEST_SHORT	BIT(CX_MLX4_MTT_ORDERS - 1)

struct cx_mlx4_slab {
	struct list_head roomy;
	unsigned long first;		/* aligned to its size, and so is each run */
	unsigned int used;		/* runs; it is backed while there are any */
	DECLARE_BITMAP(taken, SLAB_ENTRIES);
};

static int cx_mlx4_mtt_claim(struct cx_mlx4_mtts *mtts, unsigned long count, unsigned long align,
			     unsigned long *first)
{
	MA_STATE(search, &mtts->runs, 0, 0);
	int err;

	if (count + align - 1 > mtts->count)
		return -ENOMEM;

	mas_lock(&search);
	err = mas_empty_area(&search, mtts->first, mtts->first + mtts->count - 1, count + align - 1);
	mas_unlock(&search);
	if (!err) {
		*first = ALIGN(search.index, align);
		err = mtree_insert_range(&mtts->runs, *first, *first + count - 1,
					 xa_mk_value(0), GFP_KERNEL);
	}
	return err ? -ENOMEM : 0;
}

static int cx_mlx4_long_run_take(struct cx_mlx4_mtts *mtts, unsigned long count, unsigned long align,
				 unsigned long *first)
{
	int err;

	err = cx_mlx4_mtt_claim(mtts, count, align, first);
	if (err)
		return err;
	err = cx_mlx4_icm_get(mtts->priv, BIT(CX_MLX4_T_MTT), *first, count);
	if (err)
		mtree_erase(&mtts->runs, *first);
	return err;
}

static void cx_mlx4_long_run_free(struct cx_mlx4_mtts *mtts, unsigned long first, unsigned long count)
{
	cx_mlx4_icm_put(mtts->priv, BIT(CX_MLX4_T_MTT), first, count);
	mtree_erase(&mtts->runs, first);
}

static void cx_mlx4_slab_destroy(struct cx_mlx4_mtts *mtts, struct cx_mlx4_slab *slab)
{
	list_del(&slab->roomy);
	xa_erase(&mtts->slabs, slab->first / SLAB_ENTRIES);
	mtree_erase(&mtts->runs, slab->first);
	kfree(slab);
}

static int cx_mlx4_slab_create(struct cx_mlx4_mtts *mtts, struct list_head *roomy)
{
	struct cx_mlx4_slab *slab = kzalloc(sizeof(*slab), GFP_KERNEL);
	int err = slab ? cx_mlx4_mtt_claim(mtts, SLAB_ENTRIES, SLAB_ENTRIES, &slab->first) : -ENOMEM;

	if (err) {
		kfree(slab);
		return err;
	}
	list_add(&slab->roomy, roomy);
	err = xa_insert(&mtts->slabs, slab->first / SLAB_ENTRIES, slab, GFP_KERNEL);
	if (err)
		cx_mlx4_slab_destroy(mtts, slab);
	return err;
}

static int cx_mlx4_short_run_take(struct cx_mlx4_mtts *mtts, unsigned int order, unsigned long *first)
{
	struct list_head *roomy = &mtts->roomy[order];
	int err = list_empty(roomy) ? cx_mlx4_slab_create(mtts, roomy) : 0;
	struct cx_mlx4_slab *slab;
	unsigned int run;

	if (err)
		return err;
	slab = list_first_entry(roomy, struct cx_mlx4_slab, roomy);
	if (!slab->used)
		err = cx_mlx4_icm_get(mtts->priv, BIT(CX_MLX4_T_MTT), slab->first, SLAB_ENTRIES);
	if (err)
		return err;

	run = find_first_zero_bit(slab->taken, SLAB_ENTRIES);
	__set_bit(run, slab->taken);
	if (++slab->used == SLAB_ENTRIES >> order)
		list_del_init(&slab->roomy);
	*first = slab->first + (run << order);
	return 0;
}

static void cx_mlx4_short_run_free(struct cx_mlx4_mtts *mtts, unsigned int order, unsigned long first)
{
	struct cx_mlx4_slab *slab = xa_load(&mtts->slabs, first / SLAB_ENTRIES);
	struct list_head *roomy = &mtts->roomy[order];

	__clear_bit((first - slab->first) >> order, slab->taken);
	if (list_empty(&slab->roomy))
		list_add(&slab->roomy, roomy);
	if (--slab->used)
		return;

	cx_mlx4_icm_put(mtts->priv, BIT(CX_MLX4_T_MTT), slab->first, SLAB_ENTRIES);
	/* The last one with room keeps its place, for a list that comes and goes in a loop. */
	if (!list_is_singular(roomy))
		cx_mlx4_slab_destroy(mtts, slab);
}

/* @align is 1, or else @count, which is then a power of two. */
int cx_mlx4_mtts_take(struct cx_mlx4_mtts *mtts, unsigned long count, unsigned long align,
		      unsigned long *first)
{
	guard(mutex)(&mtts->lock);
	if (count > LONGEST_SHORT)
		return cx_mlx4_long_run_take(mtts, count, align, first);
	return cx_mlx4_short_run_take(mtts, order_base_2(count), first);
}

void cx_mlx4_mtts_free(struct cx_mlx4_mtts *mtts, unsigned long first, unsigned long count)
{
	guard(mutex)(&mtts->lock);
	if (count > LONGEST_SHORT)
		cx_mlx4_long_run_free(mtts, first, count);
	else
		cx_mlx4_short_run_free(mtts, order_base_2(count), first);
}

void cx_mlx4_mtts_init(struct cx_mlx4_mtts *mtts, struct cx_mlx4_priv *priv, unsigned long first,
		       unsigned long count)
{
	*mtts = (struct cx_mlx4_mtts){ .priv = priv, .first = first, .count = count };
	mutex_init(&mtts->lock);
	mt_init_flags(&mtts->runs, MT_FLAGS_ALLOC_RANGE);
	xa_init(&mtts->slabs);
	for (unsigned int order = 0; order < CX_MLX4_MTT_ORDERS; order++)
		INIT_LIST_HEAD(&mtts->roomy[order]);
}

/* Forgets every run and slab, which leaves @mtts as new. */
void cx_mlx4_mtts_clear(struct cx_mlx4_mtts *mtts)
{
	struct cx_mlx4_slab *slab;
	unsigned long index;

	xa_for_each(&mtts->slabs, index, slab) {
		list_del(&slab->roomy);
		kfree(slab);
	}
	xa_destroy(&mtts->slabs);
	mtree_destroy(&mtts->runs);
}

int cx_mlx4_native_mtt_reserve(struct cx_mlx4_priv *priv, unsigned long count, unsigned long align,
			       unsigned long *first)
{
	return cx_mlx4_mtts_take(&priv->mtts, count, align, first);
}

void cx_mlx4_native_mtt_release(struct cx_mlx4_priv *priv, const struct cx_mlx4_mtt *mtt)
{
	cx_mlx4_mtts_free(&priv->mtts, mtt->first, mtt->count);
}

int cx_mlx4_native_mtt_write(struct cx_mlx4_priv *priv, const struct cx_mlx4_mtt *mtt,
			     struct cx_pages *pages)
{
	for (size_t done = 0, n; done < pages->count; done += n) {
		size_t room;
		__be64 *entries = cx_mlx4_icm_at(priv, CX_MLX4_T_MTT, mtt->first + done, &room);

		n = min(pages->count - done, room / sizeof(*entries));
		cx_pages_read(pages, done, n, entries, MLX4_MTT_FLAG_PRESENT);
		cond_resched();
	}
	return 0;
}

int cx_mlx4_mtts_start(struct cx_dev *dev)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv_of(dev);
	const struct cx_mlx4_place *place = &priv->layout.table[CX_MLX4_T_MTT];

	cx_mlx4_mtts_init(&priv->mtts, priv, place->resident,
			  place->entries - place->resident - priv->layout.vf_mtts);
	return 0;
}

void cx_mlx4_mtts_stop(struct cx_dev *dev)
{
	cx_mlx4_mtts_clear(&cx_mlx4_priv_of(dev)->mtts);
}
