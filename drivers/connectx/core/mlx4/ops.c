// SPDX-License-Identifier: GPL-2.0
/* The objects that a physical function has itself, and a virtual one must ask for. */
#include "priv.h"

const struct cx_mlx4_ops cx_mlx4_native_ops = {
	.run = cx_mlx4_hcr_run,
	.res_alloc = cx_mlx4_native_res_alloc,
	.res_free = cx_mlx4_native_res_free,
	.qp_range_alloc = cx_mlx4_native_qp_range_alloc,
	.raw_qp_alloc = cx_mlx4_native_raw_qp_alloc,
	.mtt_reserve = cx_mlx4_native_mtt_reserve,
	.mtt_write = cx_mlx4_native_mtt_write,
	.mtt_release = cx_mlx4_native_mtt_release,
	.l2_enter = cx_mlx4_native_l2_enter,
	.l2_leave = cx_mlx4_native_l2_leave,
	.attach = cx_mlx4_native_attach,
	.detach = cx_mlx4_native_detach,
	.catch = cx_mlx4_native_catch,
};

/**
 * cx_mlx4_res_alloc() - take a free number, with memory behind its context
 * @mdev: the function
 * @kind: of object
 * @number: set to its number
 *
 * Return: -ENOMEM also if all are taken.
 */
int cx_mlx4_res_alloc(struct cx_mlx4_dev *mdev, enum cx_mlx4_kind kind, u32 *number)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv(mdev);
	u32 taken;
	int err = priv->ops->res_alloc(priv, kind, &taken);

	if (!err)
		*number = taken;
	return err;
}
EXPORT_SYMBOL_GPL(cx_mlx4_res_alloc);

/**
 * cx_mlx4_res_free() - give back the number of an object that the card no longer has
 * @mdev: the function
 * @kind: of object
 * @number: its number
 */
void cx_mlx4_res_free(struct cx_mlx4_dev *mdev, enum cx_mlx4_kind kind, u32 number)
{
	cx_mlx4_priv(mdev)->ops->res_free(cx_mlx4_priv(mdev), kind, number);
}
EXPORT_SYMBOL_GPL(cx_mlx4_res_free);

/**
 * cx_mlx4_qp_range_alloc() - take a run of QP numbers, as RSS needs
 * @mdev: the function
 * @count: how many
 * @first: set to the first, a multiple of the largest power of 2 in @count
 */
int cx_mlx4_qp_range_alloc(struct cx_mlx4_dev *mdev, u32 count, u32 *first)
{
	return cx_mlx4_priv(mdev)->ops->qp_range_alloc(cx_mlx4_priv(mdev), count, first);
}
EXPORT_SYMBOL_GPL(cx_mlx4_qp_range_alloc);

/**
 * cx_mlx4_qp_range_free() - give back the numbers of QPs that the card no longer has
 * @mdev: the function
 * @first: from cx_mlx4_qp_range_alloc()
 * @count: as it was asked for
 */
void cx_mlx4_qp_range_free(struct cx_mlx4_dev *mdev, u32 first, u32 count)
{
	while (count--)
		cx_mlx4_res_free(mdev, CX_MLX4_QP, first + count);
}
EXPORT_SYMBOL_GPL(cx_mlx4_qp_range_free);

/**
 * cx_mlx4_raw_qp_alloc() - take a number for a process's QP that sends plain frames
 * @mdev: the function
 * @number: set to it
 */
int cx_mlx4_raw_qp_alloc(struct cx_mlx4_dev *mdev, u32 *number)
{
	return cx_mlx4_priv(mdev)->ops->raw_qp_alloc(cx_mlx4_priv(mdev), number);
}
EXPORT_SYMBOL_GPL(cx_mlx4_raw_qp_alloc);

/* A backed run of @count entries, whose contents are left to the caller. */
int cx_mlx4_mtt_reserve(struct cx_mlx4_dev *mdev, struct cx_mlx4_mtt *mtt,
			unsigned long count, unsigned long align)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv(mdev);
	int err = priv->ops->mtt_reserve(priv, count, align, &mtt->first);

	if (!err)
		mtt->count = count;
	return err;
}

/**
 * cx_mlx4_mtt_create() - enter a buffer's pages in the translation table
 * @mdev: the function
 * @mtt: takes their place
 * @pages: the buffer's
 */
int cx_mlx4_mtt_create(struct cx_mlx4_dev *mdev, struct cx_mlx4_mtt *mtt,
		       struct cx_pages *pages)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv(mdev);
	int err;

	err = cx_mlx4_mtt_reserve(mdev, mtt, pages->count, 1);
	if (err)
		return err;
	mtt->page_shift = pages->shift;
	err = priv->ops->mtt_write(priv, mtt, pages);
	if (err)
		cx_mlx4_mtt_destroy(mdev, mtt);
	return err;
}
EXPORT_SYMBOL_GPL(cx_mlx4_mtt_create);

/**
 * cx_mlx4_mtt_destroy() - free a page list that no context names any more
 * @mdev: the function
 * @mtt: the list, which may be empty
 */
void cx_mlx4_mtt_destroy(struct cx_mlx4_dev *mdev, struct cx_mlx4_mtt *mtt)
{
	if (mtt->count)
		cx_mlx4_priv(mdev)->ops->mtt_release(cx_mlx4_priv(mdev), mtt);
	mtt->count = 0;
}
EXPORT_SYMBOL_GPL(cx_mlx4_mtt_destroy);

/**
 * cx_mlx4_mcg_attach() - add a QP to a multicast group
 * @mdev: the function
 * @protocol: the group's
 * @gid: its 16 bytes
 * @qpn: the QP
 * @block_loopback: keep the QP's own packets from it
 */
int cx_mlx4_mcg_attach(struct cx_mlx4_dev *mdev, enum mlx4_protocol protocol,
		       const u8 *gid, u32 qpn, bool block_loopback)
{
	return cx_mlx4_priv(mdev)->ops->attach(cx_mlx4_priv(mdev), protocol, gid, qpn, block_loopback);
}
EXPORT_SYMBOL_GPL(cx_mlx4_mcg_attach);

/**
 * cx_mlx4_mcg_detach() - take a QP out of a multicast group; a lasting refusal resets the card
 * @mdev: the function
 * @protocol: the group's
 * @gid: its 16 bytes
 * @qpn: the QP
 */
int cx_mlx4_mcg_detach(struct cx_mlx4_dev *mdev, enum mlx4_protocol protocol,
		       const u8 *gid, u32 qpn)
{
	int err = cx_mlx4_priv(mdev)->ops->detach(cx_mlx4_priv(mdev), protocol, gid, qpn);

	/* A dead card's groups go with it. */
	return cx_dead(&mdev->dev) ? 0 : err;
}
EXPORT_SYMBOL_GPL(cx_mlx4_mcg_detach);

/**
 * cx_mlx4_mcg_default() - give a QP all frames of one kind, whether a group matches or not
 * @mdev: the function
 * @port: its number
 * @kind: unicast or multicast
 * @qpn: the QP
 * @on: false to stop
 */
int cx_mlx4_mcg_default(struct cx_mlx4_dev *mdev, u32 port, enum mlx4_steer_type kind,
			u32 qpn, bool on)
{
	return cx_mlx4_priv(mdev)->ops->catch(cx_mlx4_priv(mdev), port, kind, qpn, on);
}
EXPORT_SYMBOL_GPL(cx_mlx4_mcg_default);
