// SPDX-License-Identifier: GPL-2.0
/*
 * An mlx5 context must name real objects even where it uses none: a QP without
 * an SRQ names one all the same, and an XRC target a PD and CQs. These spares
 * fill such places. No work ever reaches them, so they share one page and one
 * doorbell record, and each is made when a context first needs it.
 */
#include "priv.h"

#define ENTRIES		2
#define SRQ_SHIFT	5

static int cx_mlx5_spare_get(struct cx_mlx5_ib_dev *mibdev, enum cx_mlx5_spare which, u32 *number);

static int cx_mlx5_make_cq(struct cx_mlx5_ib_dev *mibdev, u32 *number)
{
	struct cx_mlx5_dev *mdev = to_cx_mlx5(mibdev->base.dev);
	struct cx_eq *eq = cx_comp_eq_get(&mdev->dev, 0, false);
	const struct cx_mlx5_cq_attr attr = {
		.pages = mibdev->spares.mem.pages,
		.db = &mibdev->spares.mem.db,
		.entries = ENTRIES,
		.cqe_size = mdev->dev.caps.cqe_size,
		.uar = mdev->uar.number,
		.eq = eq,
	};
	int err;

	if (IS_ERR(eq))
		return PTR_ERR(eq);
	err = cx_mlx5_cq_create(mdev, &attr, number);
	if (err)
		cx_comp_eq_put(eq);
	else
		mibdev->spares.eq = eq;
	return err;
}

static int cx_mlx5_make_srq(struct cx_mlx5_ib_dev *mibdev, enum cx_mlx5_type type, u32 *number)
{
	struct cx_mlx5_srq_attr attr = {
		.wq = {
			.pages = mibdev->spares.mem.pages,
			.db = &mibdev->spares.mem.db,
			.entries = ENTRIES,
			.shift = SRQ_SHIFT,
		},
		.type = type,
		.user_index = CX_MLX5_NO_USER_INDEX,
	};
	int err;

	err = cx_mlx5_spare_get(mibdev, CX_MLX5_SPARE_PD, &attr.wq.pd);
	if (err)
		return err;
	if (type != CX_MLX5_RMP) {
		err = cx_mlx5_spare_get(mibdev, CX_MLX5_SPARE_SRQ_XRCD, &attr.xrcd);
		if (err)
			return err;
		err = cx_mlx5_spare_get(mibdev, CX_MLX5_SPARE_CQ, &attr.cq);
		if (err)
			return err;
	}
	return cx_mlx5_srq_create(to_cx_mlx5(mibdev->base.dev), &attr, number);
}

static enum cx_mlx5_type cx_mlx5_spare_type(struct cx_mlx5_dev *mdev, enum cx_mlx5_spare which)
{
	switch (which) {
	case CX_MLX5_SPARE_PD:
		return CX_MLX5_PD;
	case CX_MLX5_SPARE_CQ:
		return CX_MLX5_CQ;
	case CX_MLX5_SPARE_SRQ:
	case CX_MLX5_SPARE_XRC_SRQ:
		return cx_mlx5_srq_type(mdev, which == CX_MLX5_SPARE_XRC_SRQ);
	default:
		return CX_MLX5_XRCD;
	}
}

/* A card without XRC has no domains, and takes a zero. */
static bool cx_mlx5_spare_exists(struct cx_mlx5_dev *mdev, enum cx_mlx5_type type)
{
	return type != CX_MLX5_XRCD || cx_has(&mdev->dev, CX_F_XRC);
}

static int cx_mlx5_spare_make(struct cx_mlx5_ib_dev *mibdev, enum cx_mlx5_spare which, u32 *number)
{
	struct cx_mlx5_dev *mdev = to_cx_mlx5(mibdev->base.dev);
	enum cx_mlx5_type type = cx_mlx5_spare_type(mdev, which);

	if (!cx_mlx5_spare_exists(mdev, type))
		return 0;
	if (type == CX_MLX5_PD || type == CX_MLX5_XRCD)
		return cx_mlx5_alloc(mdev, type, 0, number);
	if (type == CX_MLX5_CQ)
		return cx_mlx5_make_cq(mibdev, number);
	return cx_mlx5_make_srq(mibdev, type, number);
}

static void cx_mlx5_spare_destroy(struct cx_mlx5_ib_dev *mibdev, enum cx_mlx5_spare which,
				  u32 number)
{
	struct cx_mlx5_dev *mdev = to_cx_mlx5(mibdev->base.dev);
	enum cx_mlx5_type type = cx_mlx5_spare_type(mdev, which);

	if (cx_mlx5_spare_exists(mdev, type))
		cx_mlx5_destroy(mdev, type, 0, number);
	if (type == CX_MLX5_CQ)
		cx_comp_eq_put(mibdev->spares.eq);
}

static int cx_mlx5_spare_get(struct cx_mlx5_ib_dev *mibdev, enum cx_mlx5_spare which, u32 *number)
{
	struct cx_mlx5_spares *spares = &mibdev->spares;
	int err = 0;

	lockdep_assert_held(&spares->lock);
	if (!test_bit(which, &spares->made))
		err = cx_mlx5_spare_make(mibdev, which, &spares->number[which]);
	__assign_bit(which, &spares->made, !err);
	*number = spares->number[which];
	return err;
}

int cx_mlx5_spare(struct cx_mlx5_ib_dev *mibdev, enum cx_mlx5_spare which, u32 *number)
{
	int err;

	mutex_lock(&mibdev->spares.lock);
	err = cx_mlx5_spare_get(mibdev, which, number);
	mutex_unlock(&mibdev->spares.lock);
	return err;
}

int cx_mlx5_spares_start(struct cx_mlx5_ib_dev *mibdev)
{
	struct cx_ib_mem *mem = &mibdev->spares.mem;
	struct cx_dev *dev = mibdev->base.dev;
	int err;

	mutex_init(&mibdev->spares.lock);
	mem->pages = &mem->buf.pages;
	err = cx_buf_alloc(dev, &mem->buf, PAGE_SIZE);
	if (err)
		return err;
	err = cx_db_alloc(dev, &mem->db);
	if (err)
		cx_buf_free(dev, &mem->buf);
	return err;
}

/* Each spare names only those listed before it. */
void cx_mlx5_spares_stop(struct cx_mlx5_ib_dev *mibdev)
{
	struct cx_mlx5_spares *spares = &mibdev->spares;

	for (int which = CX_MLX5_SPARES - 1; which >= 0; which--)
		if (test_bit(which, &spares->made))
			cx_mlx5_spare_destroy(mibdev, which, spares->number[which]);
	cx_db_free(mibdev->base.dev, &spares->mem.db);
	cx_buf_free(mibdev->base.dev, &spares->mem.buf);
}
