// SPDX-License-Identifier: GPL-2.0
/*
 * Object numbers. A number is also the object's index in each of its context
 * tables, so the lowest free one is taken, which keeps the tables dense.
 */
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

int cx_mlx4_number_take(struct cx_mlx4_priv *priv, enum cx_mlx4_kind kind, u32 *taken)
{
	const struct cx_mlx4_range *range = &priv->mdev.caps.range[kind];
	u32 from;
	int number;

	if (range->first >= range->end)
		return -ENOMEM;

	from = max(range->first, READ_ONCE(priv->next_number[kind]) % range->end);
	number = ida_alloc_range(&priv->numbers[kind], from, range->end - 1, GFP_KERNEL);
	if (number == -ENOSPC && from != range->first)
		number = ida_alloc_range(&priv->numbers[kind], range->first, from - 1,
					 GFP_KERNEL);
	if (number < 0)
		return -ENOMEM;
	if (cx_mlx4_goes_round(kind))
		WRITE_ONCE(priv->next_number[kind], number + 1);
	*taken = number;
	return 0;
}

/* Frees @number, whose entries are backed in the tables below @end. */
static void cx_mlx4_res_release(struct cx_mlx4_priv *priv, enum cx_mlx4_kind kind, u32 number,
				unsigned int end)
{
	while (end--)
		if (cx_mlx4_table_kind(end) == kind)
			cx_mlx4_icm_put(priv, end, number, 1);
	ida_free(&priv->numbers[kind], number);
}

/* Backs the entries of a @number that has just been taken, or frees it. */
static int cx_mlx4_res_back(struct cx_mlx4_priv *priv, enum cx_mlx4_kind kind, u32 number)
{
	for (unsigned int id = 0; id < CX_MLX4_TABLES; id++) {
		int err = cx_mlx4_table_kind(id) == kind ? cx_mlx4_icm_get(priv, id, number, 1) : 0;

		if (err) {
			cx_mlx4_res_release(priv, kind, number, id);
			return err;
		}
	}
	return 0;
}

int cx_mlx4_native_res_alloc(struct cx_mlx4_priv *priv, enum cx_mlx4_kind kind, u32 *number)
{
	return cx_mlx4_number_take(priv, kind, number) ?: cx_mlx4_res_back(priv, kind, *number);
}

void cx_mlx4_native_res_free(struct cx_mlx4_priv *priv, enum cx_mlx4_kind kind, u32 number)
{
	cx_mlx4_res_release(priv, kind, number, CX_MLX4_TABLES);
}

/* Takes all of these numbers, or none. -ENOSPC if one is in use. */
static int cx_mlx4_qp_range_take(struct cx_mlx4_priv *priv, u32 first, u32 count)
{
	for (u32 number = first; number < first + count; number++) {
		int err = ida_alloc_range(&priv->numbers[CX_MLX4_QP], number, number, GFP_KERNEL);

		if (err >= 0)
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
	unsigned int kind;

	for (kind = 0; kind < CX_MLX4_KINDS; kind++)
		ida_init(&cx_mlx4_priv_of(dev)->numbers[kind]);
	return 0;
}

void cx_mlx4_resources_stop(struct cx_dev *dev)
{
	unsigned int kind;

	for (kind = 0; kind < CX_MLX4_KINDS; kind++)
		ida_destroy(&cx_mlx4_priv_of(dev)->numbers[kind]);
}
