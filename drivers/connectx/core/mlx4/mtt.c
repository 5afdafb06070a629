// SPDX-License-Identifier: GPL-2.0
/*
 * Page lists, as runs of the memory translation table. A run is as long as its
 * list and no longer, and only runs in use cost memory to track. The host writes
 * the entries straight into the table's backing, with no command.
 */
#include "priv.h"

static int cx_mlx4_mtt_claim(struct cx_mlx4_priv *priv, unsigned long count, unsigned long align,
			     unsigned long *first)
{
	MA_STATE(search, &priv->mtts, 0, 0);
	const struct cx_mlx4_place *place = &priv->layout.table[CX_MLX4_T_MTT];
	int err;

	if (count + align - 1 > place->entries - place->resident)
		return -ENOMEM;

	mutex_lock(&priv->mtt_lock);
	mas_lock(&search);
	err = mas_empty_area(&search, place->resident, place->entries - 1,
			     count + align - 1);
	mas_unlock(&search);
	if (!err) {
		*first = ALIGN(search.index, align);
		err = mtree_insert_range(&priv->mtts, *first, *first + count - 1,
					 xa_mk_value(0), GFP_KERNEL);
	}
	mutex_unlock(&priv->mtt_lock);
	return err ? -ENOMEM : 0;
}

static void cx_mlx4_mtt_unclaim(struct cx_mlx4_priv *priv, unsigned long first)
{
	mutex_lock(&priv->mtt_lock);
	mtree_erase(&priv->mtts, first);
	mutex_unlock(&priv->mtt_lock);
}

int cx_mlx4_native_mtt_reserve(struct cx_mlx4_priv *priv, unsigned long count, unsigned long align,
			       unsigned long *first)
{
	int err;

	err = cx_mlx4_mtt_claim(priv, count, align, first);
	if (err)
		return err;
	err = cx_mlx4_icm_get(priv, CX_MLX4_T_MTT, *first, count);
	if (err)
		cx_mlx4_mtt_unclaim(priv, *first);
	return err;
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

void cx_mlx4_native_mtt_release(struct cx_mlx4_priv *priv, const struct cx_mlx4_mtt *mtt)
{
	cx_mlx4_icm_put(priv, CX_MLX4_T_MTT, mtt->first, mtt->count);
	cx_mlx4_mtt_unclaim(priv, mtt->first);
}

int cx_mlx4_mtts_start(struct cx_dev *dev)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv_of(dev);

	mutex_init(&priv->mtt_lock);
	mt_init_flags(&priv->mtts, MT_FLAGS_ALLOC_RANGE);
	return 0;
}

void cx_mlx4_mtts_stop(struct cx_dev *dev)
{
	mtree_destroy(&cx_mlx4_priv_of(dev)->mtts);
}
