// SPDX-License-Identifier: GPL-2.0
/* Memory in the card. The driver picks a place in the window, and firmware puts memory there. */
#include <connectx/mlx5/memic.h>

#include "priv.h"

/**
 * cx_mlx5_memic_free() - give memory back
 * @mdev: the function
 * @address: as it was allocated
 * @size: likewise
 *
 * Return: 0, or an errno if firmware keeps it, which it then does until teardown.
 */
int cx_mlx5_memic_free(struct cx_mlx5_dev *mdev, u64 address, u32 size)
{
	u32 in[MLX5_ST_SZ_DW(dealloc_memic_in)] = {};

	cx_mlx5_set_opcode(in, MLX5_CMD_OP_DEALLOC_MEMIC, 0);
	MLX5_SET64(dealloc_memic_in, in, memic_start_addr, address);
	MLX5_SET(dealloc_memic_in, in, memic_size, size);
	return cx_mlx5_command(mdev, in, sizeof(in));
}
EXPORT_SYMBOL_GPL(cx_mlx5_memic_free);

/**
 * cx_mlx5_memic_alloc() - have memory put behind a part of the window
 * @mdev: the function
 * @address: of that part
 * @size: its bytes, all of which are asked for
 * @log_alignment: that @address has, in bytes
 *
 * Return: 0, -EAGAIN if another place may do, or another errno.
 */
int cx_mlx5_memic_alloc(struct cx_mlx5_dev *mdev, u64 address, u32 size, u8 log_alignment)
{
	u32 out[MLX5_ST_SZ_DW(alloc_memic_out)] = {};
	u32 in[MLX5_ST_SZ_DW(alloc_memic_in)] = {};
	const struct cx_mlx5_cmd cmd = {
		.in = in, .in_size = sizeof(in), .out = out, .out_size = sizeof(out), .quiet = true,
	};
	u64 given;
	int err;

	cx_mlx5_set_opcode(in, MLX5_CMD_OP_ALLOC_MEMIC, 0);
	MLX5_SET64(alloc_memic_in, in, range_start_addr, address);
	MLX5_SET(alloc_memic_in, in, range_size, size);
	MLX5_SET(alloc_memic_in, in, memic_size, size);
	MLX5_SET(alloc_memic_in, in, log_memic_addr_alignment,
		 max_t(int, log_alignment - CX_MLX5_LOG_MEMIC_UNIT, 0));
	err = cx_mlx5_exec(mdev, &cmd);
	if (err)
		return MLX5_GET(alloc_memic_out, out, status) == MLX5_CMD_STAT_NO_RES_ERR ? -EAGAIN : err;

	given = MLX5_GET64(alloc_memic_out, out, memic_start_addr);
	if (given == address)
		return 0;
	cx_warn_limited(&mdev->dev, "firmware put device memory at %#llx, and not at %#llx\n", given,
			address);
	cx_mlx5_memic_free(mdev, given, size);
	return -EIO;
}
EXPORT_SYMBOL_GPL(cx_mlx5_memic_alloc);
