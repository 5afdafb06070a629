// SPDX-License-Identifier: GPL-2.0
/*
 * Memory keys. The upper 24 bits of a key index the memory protection table;
 * the low byte varies, so that a stale key does not open the entry's next use.
 */
#include "priv.h"

#define VARIANT_BITS		8

static void cx_mlx4_describe_window(struct cx_mlx4_mpt_entry *mpt, const struct cx_mlx4_mpt_attr *attr)
{
	mpt->pd = cpu_to_be32(attr->pd);
	if (attr->type == CX_MLX4_MPT_WINDOW_2) {
		mpt->flags = cpu_to_be32(CX_MLX4_MPT_FREE);
		mpt->qp = cpu_to_be32(CX_MLX4_MPT_QP_BOUND);
		mpt->pd |= cpu_to_be32(CX_MLX4_MPT_INVALIDATE);
	}
}

static void cx_mlx4_describe_region(struct cx_mlx4_mpt_entry *mpt, const struct cx_mlx4_mpt_attr *attr,
				    const struct cx_mlx4_mtt *mtt)
{
	u32 flags = CX_MLX4_MPT_IS_REGION | CX_MLX4_MPT_MEMORY_IO | attr->access;
	u32 pd = attr->pd | CX_MLX4_MPT_INVALIDATE;

	if (attr->type == CX_MLX4_MPT_PHYSICAL) {
		flags |= CX_MLX4_MPT_VALID | CX_MLX4_MPT_IS_PHYSICAL;
		mpt->length = cpu_to_be64(U64_MAX);
		mpt->page_shift = cpu_to_be32(CX_MLX4_PAGE_SHIFT);
	} else if (attr->type == CX_MLX4_MPT_FAST) {
		flags |= CX_MLX4_MPT_FREE;
		pd |= CX_MLX4_MPT_FAST_REGISTER | CX_MLX4_MPT_REMOTE_ACCESS;
		mpt->mtt_count = cpu_to_be32(mtt->count);
	} else {
		flags |= CX_MLX4_MPT_VALID;
		mpt->iova = cpu_to_be64(attr->iova);
		mpt->length = cpu_to_be64(attr->length);
		mpt->page_shift = cpu_to_be32(mtt->page_shift);
	}
	mpt->flags = cpu_to_be32(flags);
	mpt->pd = cpu_to_be32(pd);
	mpt->mtt_offset = cpu_to_be64(mtt->first * sizeof(__be64));
}

static int cx_mlx4_make_page_list(struct cx_mlx4_dev *mdev, struct cx_mlx4_mtt *mtt,
				  const struct cx_mlx4_mpt_attr *attr)
{
	unsigned long count;

	*mtt = (struct cx_mlx4_mtt){};
	if (attr->type == CX_MLX4_MPT_REGION)
		return cx_mlx4_mtt_create(mdev, mtt, attr->pages);
	if (attr->type != CX_MLX4_MPT_FAST)
		return 0;

	/* The card writes this list, and is known to do so in an aligned run. */
	count = roundup_pow_of_two(max(attr->max_pages, 1U));
	return cx_mlx4_mtt_reserve(mdev, mtt, count, count);
}

static int cx_mlx4_mpt_open(struct cx_mlx4_dev *mdev, struct cx_mlx4_mpt *key,
			    const struct cx_mlx4_mpt_attr *attr)
{
	struct cx_mlx4_mpt_entry mpt = { .key = cpu_to_be32(ror32(key->key, VARIANT_BITS)) };
	int err;

	if (attr->type == CX_MLX4_MPT_WINDOW_1 || attr->type == CX_MLX4_MPT_WINDOW_2)
		cx_mlx4_describe_window(&mpt, attr);
	else
		cx_mlx4_describe_region(&mpt, attr, &key->mtt);
	err = cx_mlx4_run(mdev, SW2HW_MPT, key->key >> VARIANT_BITS, CX_MLX4_IN(&mpt));
	key->open = !err;
	return err;
}

static int cx_mlx4_mpt_close(struct cx_mlx4_dev *mdev, struct cx_mlx4_mpt *key)
{
	int err;

	if (!key->open)
		return 0;
	/* A process can make this fail at will, and is told so. */
	err = cx_mlx4_run(mdev, HW2SW_MPT, key->key >> VARIANT_BITS,
			  .op_modifier = CX_MLX4_DISCARD, .quiet = true);
	if (err == -EBUSY)
		return err;
	cx_reset_on_error(&mdev->dev, err, "HW2SW_MPT");
	key->open = false;
	return 0;
}

static void cx_mlx4_mpt_release(struct cx_mlx4_dev *mdev, struct cx_mlx4_mpt *key)
{
	cx_mlx4_mtt_destroy(mdev, &key->mtt);
	cx_mlx4_res_free(mdev, CX_MLX4_MPT, key->key >> VARIANT_BITS);
}

/**
 * cx_mlx4_mpt_create() - make a memory key
 * @mdev: the function
 * @key: takes it
 * @attr: what it is to be
 */
int cx_mlx4_mpt_create(struct cx_mlx4_dev *mdev, struct cx_mlx4_mpt *key,
		       const struct cx_mlx4_mpt_attr *attr)
{
	u32 index;
	int err;

	err = cx_mlx4_res_alloc(mdev, CX_MLX4_MPT, &index);
	if (err)
		return err;
	key->key = index << VARIANT_BITS |
		   (u8)atomic_fetch_inc(&cx_mlx4_priv(mdev)->key_tag);

	err = cx_mlx4_make_page_list(mdev, &key->mtt, attr);
	if (!err)
		err = cx_mlx4_mpt_open(mdev, key, attr);
	if (err)
		cx_mlx4_mpt_release(mdev, key);
	return err;
}
EXPORT_SYMBOL_GPL(cx_mlx4_mpt_create);

/**
 * cx_mlx4_mpt_change() - give a region another PD and access, under the same key and pages
 * @mdev: the function
 * @key: the region's
 * @attr: what it is to be
 *
 * While a window is bound, nothing changes. After any other failure the key opens nothing.
 */
int cx_mlx4_mpt_change(struct cx_mlx4_dev *mdev, struct cx_mlx4_mpt *key,
		       const struct cx_mlx4_mpt_attr *attr)
{
	int err;

	err = cx_mlx4_mpt_close(mdev, key);
	if (err)
		return err;
	return cx_mlx4_mpt_open(mdev, key, attr);
}
EXPORT_SYMBOL_GPL(cx_mlx4_mpt_change);

/**
 * cx_mlx4_mpt_destroy() - destroy a memory key; a refusal can reset the card
 * @mdev: the function
 * @key: the key
 *
 * Return: 0, or -EBUSY while a window is bound to the region.
 */
int cx_mlx4_mpt_destroy(struct cx_mlx4_dev *mdev, struct cx_mlx4_mpt *key)
{
	int err = cx_mlx4_mpt_close(mdev, key);

	if (!err)
		cx_mlx4_mpt_release(mdev, key);
	return err;
}
EXPORT_SYMBOL_GPL(cx_mlx4_mpt_destroy);
