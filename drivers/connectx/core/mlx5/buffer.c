// SPDX-License-Identifier: GPL-2.0
/*
 * A port's receive buffers, which are counted in cells. Each priority has one.
 * A lossless buffer pauses the switch when it fills to xoff, and lets it go on at
 * xon. On newer cards, what the buffers leave is shared between two pools.
 */
#include <connectx/mlx5/port.h>

#include "priv.h"

#define USUAL_CELL	128
#define ALL_BUFFERS	10		/* the last two are firmware's */
#define PRIORITY_BITS	4

/* In PBMC. Older kernels' headers give the size too few bits. */
struct buffer {
	u8 flags;
	u8 reserved;
	__be16 cells;
	__be16 xoff;
	__be16 xon;
};

#define LOSSY		BIT(1)

/* The lossy pool is sized where frames leave it, and the lossless one where they enter. */
enum { LOSSY_POOL, LOSSLESS_POOL, POOLS };
enum { INGRESS, EGRESS };

#define POOL_DYNAMIC	1
#define LOSSLESS_PART	4		/* it gets one in so many of the shared cells */
#define FAIR_SHARE	13		/* the code for a dynamic limit, among several buffers */

struct layout {
	u32 pbmc[MLX5_ST_SZ_DW(pbmc_reg)];
	u32 pptb[MLX5_ST_SZ_DW(pptb_reg)];
	u32 pool_cells[POOLS];
	u32 cell;
};

static struct buffer *cx_mlx5_buffer(struct layout *layout, u8 index)
{
	return (struct buffer *)MLX5_ADDR_OF(pbmc_reg, layout->pbmc, buffer) + index;
}

static u32 cx_mlx5_cells_of(struct layout *layout, u8 first, u8 end)
{
	u32 cells = 0;

	while (first < end)
		cells += be16_to_cpu(cx_mlx5_buffer(layout, first++)->cells);
	return cells;
}

/* The most that the priorities' buffers may have together. */
static u32 cx_mlx5_usable_cells(struct layout *layout)
{
	u32 all = MLX5_GET(pbmc_reg, layout->pbmc, port_buffer_size);

	return all - min(all, cx_mlx5_cells_of(layout, CX_MLX5_BUFFERS, ALL_BUFFERS));
}

static int cx_mlx5_pool_access(struct cx_mlx5_dev *mdev, u8 pool, bool write, u32 *cells)
{
	u32 sbpr[MLX5_ST_SZ_DW(sbpr_reg)] = {};
	int err;

	MLX5_SET(sbpr_reg, sbpr, dir, pool == LOSSY_POOL ? EGRESS : INGRESS);
	MLX5_SET(sbpr_reg, sbpr, pool, pool);
	if (write) {
		MLX5_SET(sbpr_reg, sbpr, mode, POOL_DYNAMIC);
		MLX5_SET(sbpr_reg, sbpr, size, *cells);
		return cx_mlx5_write(mdev, SBPR, sbpr);
	}
	err = cx_mlx5_read(mdev, SBPR, sbpr);
	*cells = MLX5_GET(sbpr_reg, sbpr, size);
	return err;
}

static int cx_mlx5_layout_read(struct cx_mlx5_dev *mdev, const struct cx_port *port,
			       struct layout *layout)
{
	u32 sbcam[MLX5_ST_SZ_DW(sbcam_reg)] = {};
	int err;

	*layout = (struct layout) { .cell = USUAL_CELL };
	if (MLX5_CAP_GEN(mdev, sbcam_reg) && !cx_mlx5_read(mdev, SBCAM, sbcam))
		layout->cell = MLX5_GET(sbcam_reg, sbcam, cap_cell_size) ?: USUAL_CELL;

	MLX5_SET(pptb_reg, layout->pptb, local_port, port->number);
	err = cx_mlx5_read(mdev, PPTB, layout->pptb);
	if (err)
		return err;
	MLX5_SET(pbmc_reg, layout->pbmc, local_port, port->number);
	return cx_mlx5_read(mdev, PBMC, layout->pbmc);
}

/* A buffer may spill into its pool without limit, unless it is one of several lossless ones. */
static int cx_mlx5_pool_join(struct cx_mlx5_dev *mdev, const struct cx_port *port, u8 index,
			     bool used, unsigned long lossless)
{
	CX_MLX5_PORT_REG(sbcm_reg, old, port);
	CX_MLX5_PORT_REG(sbcm_reg, new, port);
	bool limited = test_bit(index, &lossless) && hweight_long(lossless) > 1;
	int err;

	MLX5_SET(sbcm_reg, old, pg_buff, index);
	err = cx_mlx5_read(mdev, SBCM, old);
	if (err)
		return err;

	MLX5_SET(sbcm_reg, new, pg_buff, index);
	MLX5_SET(sbcm_reg, new, exc, MLX5_GET(sbcm_reg, old, exc));
	MLX5_SET(sbcm_reg, new, min_buff, MLX5_GET(sbcm_reg, old, min_buff));
	MLX5_SET(sbcm_reg, new, pool, test_bit(index, &lossless) ? LOSSLESS_POOL : LOSSY_POOL);
	MLX5_SET(sbcm_reg, new, infi_max, used && !limited);
	MLX5_SET(sbcm_reg, new, max_buff, limited ? FAIR_SHARE : 0);
	return cx_mlx5_write(mdev, SBCM, new);
}

static int cx_mlx5_pools_write(struct cx_mlx5_dev *mdev, const struct cx_port *port,
			       struct layout *layout)
{
	unsigned long used = 0, lossless = 0;
	int err = 0;

	for (u8 i = 0; i < CX_MLX5_BUFFERS; i++) {
		const struct buffer *buffer = cx_mlx5_buffer(layout, i);

		__assign_bit(i, &used, buffer->cells);
		__assign_bit(i, &lossless, buffer->cells && !(buffer->flags & LOSSY));
	}
	for (u8 pool = 0; pool < POOLS && !err; pool++)
		err = cx_mlx5_pool_access(mdev, pool, true, &layout->pool_cells[pool]);
	for (u8 i = 0; i < CX_MLX5_BUFFERS && !err; i++)
		err = cx_mlx5_pool_join(mdev, port, i, test_bit(i, &used), lossless);
	return err;
}

/* Firmware's answers overwrite @layout. */
static int cx_mlx5_layout_write(struct cx_mlx5_dev *mdev, const struct cx_port *port,
				struct layout *layout, bool priorities)
{
	int err = MLX5_CAP_GEN(mdev, sbcam_reg) ? cx_mlx5_pools_write(mdev, port, layout) : 0;

	if (err)
		return err;
	MLX5_SET(pbmc_reg, layout->pbmc, local_port, port->number);
	MLX5_SET(pbmc_reg, layout->pbmc, port_buffer_size, 0);
	err = cx_mlx5_write(mdev, PBMC, layout->pbmc);
	if (err || !priorities)
		return err;
	MLX5_SET(pptb_reg, layout->pptb, local_port, port->number);
	MLX5_SET(pptb_reg, layout->pptb, pm, U8_MAX);
	return cx_mlx5_write(mdev, PPTB, layout->pptb);
}

/**
 * cx_mlx5_buffers_query() - read a port's receive buffers
 * @mdev: the function
 * @port: the port, which has %CX_MLX5_PORT_BUFFERS
 * @buffers: takes them
 */
int cx_mlx5_buffers_query(struct cx_mlx5_dev *mdev, const struct cx_port *port,
			  struct dcbnl_buffer *buffers)
{
	struct layout now;
	int err = cx_mlx5_layout_read(mdev, port, &now);

	if (err)
		return err;
	for (u8 i = 0; i < CX_MLX5_PRIORITIES; i++)
		buffers->prio2buffer[i] = MLX5_GET(pptb_reg, now.pptb, prio_x_buff) >>
					  i * PRIORITY_BITS & GENMASK(PRIORITY_BITS - 1, 0);
	for (u8 i = 0; i < CX_MLX5_BUFFERS; i++)
		buffers->buffer_size[i] = cx_mlx5_cells_of(&now, i, i + 1) * now.cell;
	buffers->total_size = cx_mlx5_usable_cells(&now) * now.cell;
	return 0;
}
EXPORT_SYMBOL_GPL(cx_mlx5_buffers_query);

static int cx_mlx5_buffer_plan(struct cx_mlx5_dev *mdev, struct layout *layout, u8 index, u32 bytes,
			       const struct cx_mlx5_headroom *lossless)
{
	struct buffer *buffer = cx_mlx5_buffer(layout, index);
	u32 cells = bytes / layout->cell, in_flight, frame;

	buffer->cells = cpu_to_be16(cells);
	buffer->flags |= LOSSY;
	buffer->xoff = 0;
	buffer->xon = 0;
	if (!lossless)
		return 0;

	in_flight = DIV_ROUND_UP(lossless->in_flight, layout->cell);
	frame = DIV_ROUND_UP(lossless->frame, layout->cell);
	if (cells <= in_flight + frame) {
		cx_err(&mdev->dev, "buffer %u would be lossless, and so needs %u bytes\n", index,
		       (in_flight + frame + 1) * layout->cell);
		return -EINVAL;
	}
	buffer->flags &= ~LOSSY;
	buffer->xoff = cpu_to_be16(cells - in_flight);
	buffer->xon = cpu_to_be16(cells - in_flight - frame);
	return 0;
}

static int cx_mlx5_layout_plan(struct cx_mlx5_dev *mdev, struct layout *layout,
			       const struct dcbnl_buffer *to, const struct cx_mlx5_headroom *headroom)
{
	u32 pooled = cx_mlx5_cells_of(layout, 0, CX_MLX5_BUFFERS) + layout->pool_cells[LOSSY_POOL] +
		     layout->pool_cells[LOSSLESS_POOL];
	u32 most = cx_mlx5_usable_cells(layout), map = 0, lossless = 0;
	u64 cells = 0;
	int err = 0;

	if (MLX5_CAP_GEN(mdev, sbcam_reg))
		most = min(most, pooled - min_t(u32, pooled, LOSSLESS_PART));
	for (u8 i = 0; i < CX_MLX5_BUFFERS; i++)
		cells += to->buffer_size[i] / layout->cell;
	if (cells > most) {
		cx_err(&mdev->dev, "the buffers may have %u bytes in all\n", most * layout->cell);
		return -EINVAL;
	}

	for (u8 i = 0; i < CX_MLX5_PRIORITIES; i++) {
		map |= (u32)to->prio2buffer[i] << i * PRIORITY_BITS;
		lossless |= headroom->priorities & BIT(i) ? BIT(to->prio2buffer[i]) : 0;
	}
	MLX5_SET(pptb_reg, layout->pptb, prio_x_buff, map);
	for (u8 i = 0; i < CX_MLX5_BUFFERS && !err; i++)
		err = cx_mlx5_buffer_plan(mdev, layout, i, to->buffer_size[i],
					  lossless & BIT(i) ? headroom : NULL);
	layout->pool_cells[LOSSLESS_POOL] = (pooled - cells) / LOSSLESS_PART;
	layout->pool_cells[LOSSY_POOL] = pooled - cells - layout->pool_cells[LOSSLESS_POOL];
	return err;
}

/**
 * cx_mlx5_buffers_set() - divide a port's memory, or leave it as it was
 * @mdev: the function
 * @port: the port, which has %CX_MLX5_PORT_BUFFERS
 * @to: sizes, which are rounded down to cells, and each priority's buffer, below %CX_MLX5_BUFFERS
 * @headroom: what the lossless ones must hold
 *
 * Return: -EINVAL, with a line in the log, if the sizes cannot work.
 */
int cx_mlx5_buffers_set(struct cx_mlx5_dev *mdev, const struct cx_port *port,
			const struct dcbnl_buffer *to, const struct cx_mlx5_headroom *headroom)
{
	struct layout old, new;
	bool moves;
	int err;

	err = cx_mlx5_layout_read(mdev, port, &old);
	for (u8 pool = 0; pool < POOLS && !err && MLX5_CAP_GEN(mdev, sbcam_reg); pool++)
		err = cx_mlx5_pool_access(mdev, pool, false, &old.pool_cells[pool]);
	if (err)
		return err;

	new = old;
	err = cx_mlx5_layout_plan(mdev, &new, to, headroom);
	if (err)
		return err;
	moves = memcmp(new.pptb, old.pptb, sizeof(old.pptb));
	err = cx_mlx5_layout_write(mdev, port, &new, moves);
	if (err)
		cx_mlx5_layout_write(mdev, port, &old, moves);
	return err;
}
EXPORT_SYMBOL_GPL(cx_mlx5_buffers_set);
