// SPDX-License-Identifier: GPL-2.0
/*
 * An mlx5 context must name real objects even where it uses none: a QP without
 * an SRQ names one all the same, and an XRC target a PD and CQs. These spares
 * fill such places. No work ever reaches them, so they share one page and one
 * doorbell record, and each is made when a context first needs it.
 */
#include "verbs.h"

#define ENTRIES		2
#define SRQ_SHIFT	5

static int get(struct cx5_ib_dev *dev, enum cx5_spare which, u32 *number);

static int make_cq(struct cx5_ib_dev *dev, u32 *number)
{
	struct cx5_dev *hw = to_cx5(dev->base.dev);
	struct cx_eq *eq = cx_comp_eq_get(&hw->cx, 0, false);
	const struct cx5_cq_spec spec = {
		.pages = dev->spares.mem.pages,
		.db = &dev->spares.mem.db,
		.entries = ENTRIES,
		.cqe_size = hw->cx.caps.cqe_size,
		.uar = hw->uar.number,
		.eq = eq,
	};
	int err;

	if (IS_ERR(eq))
		return PTR_ERR(eq);
	err = cx5_cq_make(hw, &spec, number);
	if (err)
		cx_comp_eq_put(eq);
	else
		dev->spares.eq = eq;
	return err;
}

static int make_srq(struct cx5_ib_dev *dev, bool xrc, u32 *number)
{
	struct cx5_dev *hw = to_cx5(dev->base.dev);
	struct cx5_srq_spec spec = {
		.mem = &dev->spares.mem,
		.entries = ENTRIES,
		.shift = SRQ_SHIFT,
		.xrc = xrc,
		.user_index = CX5_NO_USER_INDEX,
	};
	int err;

	err = get(dev, CX5_SPARE_PD, &spec.pd);
	if (!err && !cx5_srq_is_rmp(hw, xrc))
		err = get(dev, CX5_SPARE_SRQ_XRCD, &spec.xrcd) ?:
		      get(dev, CX5_SPARE_CQ, &spec.cq);
	return err ?: cx5_srq_make(hw, &spec, number);
}

static int make(struct cx5_ib_dev *dev, enum cx5_spare which, u32 *number)
{
	struct cx5_dev *hw = to_cx5(dev->base.dev);

	switch (which) {
	case CX5_SPARE_PD:
		return cx5_alloc(hw, MLX5_CMD_OP_ALLOC_PD, number);
	case CX5_SPARE_CQ:
		return make_cq(dev, number);
	case CX5_SPARE_SRQ:
	case CX5_SPARE_XRC_SRQ:
		return make_srq(dev, which == CX5_SPARE_XRC_SRQ, number);
	default:
		/* A card without XRC has no domains, and takes a zero. */
		if (!cx_has(&hw->cx, CX_F_XRC))
			return 0;
		return cx5_alloc(hw, MLX5_CMD_OP_ALLOC_XRCD, number);
	}
}

static void unmake(struct cx5_ib_dev *dev, enum cx5_spare which, u32 number)
{
	struct cx5_dev *hw = to_cx5(dev->base.dev);

	switch (which) {
	case CX5_SPARE_PD:
		cx5_act_on(hw, MLX5_CMD_OP_DEALLOC_PD, number);
		break;
	case CX5_SPARE_CQ:
		cx5_destroy(hw, MLX5_CMD_OP_DESTROY_CQ, number);
		cx_comp_eq_put(dev->spares.eq);
		break;
	case CX5_SPARE_SRQ:
	case CX5_SPARE_XRC_SRQ:
		cx5_srq_unmake(hw, which == CX5_SPARE_XRC_SRQ, number);
		break;
	default:
		if (cx_has(&hw->cx, CX_F_XRC))
			cx5_act_on(hw, MLX5_CMD_OP_DEALLOC_XRCD, number);
	}
}

static int get(struct cx5_ib_dev *dev, enum cx5_spare which, u32 *number)
{
	struct cx5_spares *spares = &dev->spares;
	int err = 0;

	if (!test_bit(which, &spares->made))
		err = make(dev, which, &spares->number[which]);
	__assign_bit(which, &spares->made, !err);
	*number = spares->number[which];
	return err;
}

int cx5_spare(struct cx5_ib_dev *dev, enum cx5_spare which, u32 *number)
{
	int err;

	mutex_lock(&dev->spares.lock);
	err = get(dev, which, number);
	mutex_unlock(&dev->spares.lock);
	return err;
}

int cx5_spares_start(struct cx5_ib_dev *dev)
{
	struct cx_ib_mem *mem = &dev->spares.mem;
	struct cx_dev *cx = dev->base.dev;
	int err;

	mutex_init(&dev->spares.lock);
	mem->pages = &mem->buf.pages;
	err = cx_buf_alloc(cx, &mem->buf, PAGE_SIZE);
	if (err)
		return err;
	err = cx_db_alloc(cx, &mem->db);
	if (err)
		cx_buf_free(cx, &mem->buf);
	return err;
}

/* Each spare names only those listed before it. */
void cx5_spares_stop(struct cx5_ib_dev *dev)
{
	struct cx5_spares *spares = &dev->spares;

	for (int which = CX5_SPARES - 1; which >= 0; which--)
		if (test_bit(which, &spares->made))
			unmake(dev, which, spares->number[which]);
	cx_db_free(dev->base.dev, &spares->mem.db);
	cx_buf_free(dev->base.dev, &spares->mem.buf);
}
