// SPDX-License-Identifier: GPL-2.0
/*
 * Object numbers. A number is also the object's index in each of its context
 * tables, so the lowest free one is taken, which keeps the tables dense. A bit
 * for each number comes to 125 kB at most.
 */
#include <linux/slab.h>

#include "priv.h"

/*
 * Peers remember these numbers, so they go round instead. Packets may still be on
 * their way to a QP, and a connection manager rejects one reused too soon. A
 * process picks the low byte of a window's key, so only its index can keep a dead
 * key from opening the next region.
 */
static bool cx_mlx4_goes_round(enum cx_mlx4_kind kind)
{
	return kind == CX_MLX4_QP || kind == CX_MLX4_MPT;
}

int cx_mlx4_number_take(struct cx_mlx4_priv *priv, enum cx_mlx4_kind kind, u32 *number)
{
	const struct cx_mlx4_range *range = &priv->mdev.caps.range[kind];
	struct cx_mlx4_numbers *numbers = &priv->numbers[kind];
	unsigned long found;

	spin_lock(&numbers->lock);
	found = find_next_zero_bit(numbers->taken, range->end, numbers->next);
	if (found == range->end)
		found = find_next_zero_bit(numbers->taken, range->end, range->first);
	if (found < range->end) {
		__set_bit(found, numbers->taken);
		numbers->next = found + 1;
		*number = found;
	}
	spin_unlock(&numbers->lock);
	return found < range->end ? 0 : -ENOMEM;
}

static bool cx_mlx4_number_claim(struct cx_mlx4_priv *priv, enum cx_mlx4_kind kind, u32 number)
{
	struct cx_mlx4_numbers *numbers = &priv->numbers[kind];
	bool taken;

	spin_lock(&numbers->lock);
	taken = __test_and_set_bit(number, numbers->taken);
	spin_unlock(&numbers->lock);
	return !taken;
}

void cx_mlx4_number_free(struct cx_mlx4_priv *priv, enum cx_mlx4_kind kind, u32 number)
{
	struct cx_mlx4_numbers *numbers = &priv->numbers[kind];
	bool taken;

	spin_lock(&numbers->lock);
	taken = number < priv->mdev.caps.range[kind].end && __test_and_clear_bit(number, numbers->taken);
	if (!WARN_ON(!taken) && !cx_mlx4_goes_round(kind))
		numbers->next = min(numbers->next, number);
	spin_unlock(&numbers->lock);
}

/* Backs the entries of a @number that has just been taken, or frees it. */
static int cx_mlx4_res_back(struct cx_mlx4_priv *priv, enum cx_mlx4_kind kind, u32 number)
{
	unsigned long tables = priv->layout.tables_of[kind];
	int err = tables ? cx_mlx4_icm_get(priv, tables, number, 1) : 0;

	if (err)
		cx_mlx4_number_free(priv, kind, number);
	return err;
}

int cx_mlx4_native_res_alloc(struct cx_mlx4_priv *priv, enum cx_mlx4_kind kind, u32 *number)
{
	return cx_mlx4_number_take(priv, kind, number) ?: cx_mlx4_res_back(priv, kind, *number);
}

void cx_mlx4_native_res_free(struct cx_mlx4_priv *priv, enum cx_mlx4_kind kind, u32 number)
{
	unsigned long tables = priv->layout.tables_of[kind];

	if (tables)
		cx_mlx4_icm_put(priv, tables, number, 1);
	cx_mlx4_number_free(priv, kind, number);
}

/* Takes all of these numbers, or none. -ENOSPC if one is in use. */
static int cx_mlx4_qp_range_take(struct cx_mlx4_priv *priv, u32 first, u32 count)
{
	for (u32 number = first; number < first + count; number++) {
		int err = -ENOSPC;

		if (cx_mlx4_number_claim(priv, CX_MLX4_QP, number))
			err = cx_mlx4_res_back(priv, CX_MLX4_QP, number);
		if (err) {
			cx_mlx4_qp_range_free(&priv->mdev, first, number - first);
			return err;
		}
	}
	return 0;
}

int cx_mlx4_native_qp_range_alloc(struct cx_mlx4_priv *priv, u32 count, u32 *first)
{
	const struct cx_mlx4_range *range = &priv->mdev.caps.range[CX_MLX4_QP];
	u32 align = rounddown_pow_of_two(count);

	for (*first = ALIGN(range->first, align); *first + count <= range->end; *first += align) {
		int err = cx_mlx4_qp_range_take(priv, *first, count);

		if (err != -ENOSPC)
			return err;
		cond_resched();
	}
	return -ENOMEM;
}

/* BlueFlame writes the number where a WQE has the bits that ask for a VLAN tag. */
int cx_mlx4_native_raw_qp_alloc(struct cx_mlx4_priv *priv, u32 *number)
{
	const struct cx_mlx4_range *range = &priv->mdev.caps.range[CX_MLX4_QP];
	u32 tag_bits = MLX4_WQE_CTRL_INS_CVLAN | MLX4_WQE_CTRL_INS_SVLAN;

	for (*number = range->first; *number < range->end; ++*number) {
		int err = *number & tag_bits ? -ENOSPC : cx_mlx4_qp_range_take(priv, *number, 1);

		if (err != -ENOSPC)
			return err;
		cond_resched();
	}
	return -ENOMEM;
}

int cx_mlx4_resources_start(struct cx_dev *dev)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv_of(dev);

	memset(priv->numbers, 0, sizeof(priv->numbers));
	for (unsigned int kind = 0; kind < CX_MLX4_KINDS; kind++) {
		const struct cx_mlx4_range *range = &priv->mdev.caps.range[kind];
		struct cx_mlx4_numbers *numbers = &priv->numbers[kind];

		if (dev->id->vf && cx_mlx4_is_borrowed(kind))
			continue;
		spin_lock_init(&numbers->lock);
		numbers->next = range->first;
		numbers->taken = kvcalloc(BITS_TO_LONGS(range->end), sizeof(long), GFP_KERNEL);
		if (!numbers->taken) {
			cx_mlx4_resources_stop(dev);
			return -ENOMEM;
		}
	}
	return 0;
}

void cx_mlx4_resources_stop(struct cx_dev *dev)
{
	for (unsigned int kind = 0; kind < CX_MLX4_KINDS; kind++)
		kvfree(cx_mlx4_priv_of(dev)->numbers[kind].taken);
}
