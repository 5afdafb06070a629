// SPDX-License-Identifier: GPL-2.0
/* Access registers, which hold the settings of ports and of the card as a whole. */
#include <linux/slab.h>

#include "priv.h"

static int cx_mlx5_access_reg(struct cx_mlx5_dev *mdev, u16 op_mod, u16 id, void *data,
			      size_t size)
{
	size_t total = MLX5_ST_SZ_BYTES(access_register_in) + size;
	void *in, *out;
	int err;

	in = kcalloc(2, total, GFP_KERNEL);
	if (!in)
		return -ENOMEM;
	out = in + total;

	cx_mlx5_set_opcode(in, MLX5_CMD_OP_ACCESS_REG, op_mod);
	MLX5_SET(access_register_in, in, register_id, id);
	memcpy(MLX5_ADDR_OF(access_register_in, in, register_data), data, size);
	err = cx_mlx5_run(mdev, in, total, out, total);
	if (!err)
		memcpy(data, MLX5_ADDR_OF(access_register_out, out, register_data),
		       size);
	kfree(in);
	return err;
}

int cx_mlx5_reg_read(struct cx_mlx5_dev *mdev, u16 id, void *data, size_t size)
{
	return cx_mlx5_access_reg(mdev, MLX5_ACCESS_REGISTER_IN_OP_MOD_READ, id, data, size);
}

int cx_mlx5_reg_write(struct cx_mlx5_dev *mdev, u16 id, void *data, size_t size)
{
	return cx_mlx5_access_reg(mdev, MLX5_ACCESS_REGISTER_IN_OP_MOD_WRITE, id, data, size);
}
