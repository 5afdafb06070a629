// SPDX-License-Identifier: GPL-2.0
/* An Ethernet port's link modes, which are in the one access register that these cards have. */
#include <connectx/mlx4/port.h>

#include "priv.h"

#define OPERATION_ITEM	(0x0800 | offsetof(struct cx_mlx4_access, payload) / 4)
#define PAYLOAD_ITEM	(0x3000 | (sizeof(struct cx_mlx4_access) - \
				   offsetof(struct cx_mlx4_access, payload)) / 4)
#define STATUS		GENMASK(6, 0)
#define CLASS_REGISTER	1

static int cx_mlx4_ptys_access(struct cx_mlx4_dev *mdev, u8 method, struct mlx4_ptys_reg *ptys)
{
	struct cx_mlx4_access access = {
		.operation = cpu_to_be16(OPERATION_ITEM),
		.id = cpu_to_be16(CX_MLX4_REGISTER_PTYS),
		.method = method,
		.class = CLASS_REGISTER,
		.payload = cpu_to_be16(PAYLOAD_ITEM),
		.ptys = *ptys,
	};
	int err;

	if (!mdev->caps.link_modes)
		return -EOPNOTSUPP;
	err = cx_mlx4_run(mdev, ACCESS_REG, 0, CX_MLX4_IN(&access), CX_MLX4_OUT(&access));
	if (err)
		return err;
	if (access.status & STATUS) {
		cx_warn_limited(&mdev->dev, "port %u: firmware answers %#lx for its link modes\n",
				ptys->local_port, access.status & STATUS);
		return -EIO;
	}
	*ptys = access.ptys;
	return 0;
}

int cx_mlx4_ptys_read(struct cx_mlx4_dev *mdev, u32 port, struct mlx4_ptys_reg *reg)
{
	*reg = (struct mlx4_ptys_reg) { .local_port = port, .proto_mask = MLX4_PTYS_EN };
	return cx_mlx4_ptys_access(mdev, MLX4_ACCESS_REG_QUERY, reg);
}

/**
 * cx_mlx4_ptys_query() - read an Ethernet link's modes
 * @mdev: the function
 * @port: its number
 * @ptys: takes them
 */
int cx_mlx4_ptys_query(struct cx_mlx4_dev *mdev, u32 port, struct cx_mlx4_ptys *ptys)
{
	struct mlx4_ptys_reg reg;
	int err = cx_mlx4_ptys_read(mdev, port, &reg);

	*ptys = (struct cx_mlx4_ptys) {
		.supported = be32_to_cpu(reg.eth_proto_cap),
		.advertised = be32_to_cpu(reg.eth_proto_admin),
		.active = be32_to_cpu(reg.eth_proto_oper),
		.autoneg = !(reg.flags & MLX4_PTYS_AN_DISABLE_ADMIN),
		.can_force = reg.flags & MLX4_PTYS_AN_DISABLE_CAP,
	};
	return err;
}
EXPORT_SYMBOL_GPL(cx_mlx4_ptys_query);

/**
 * cx_mlx4_ptys_set() - choose an Ethernet link's modes, from when the port is next opened
 * @mdev: the function
 * @port: its number
 * @modes: some of those that it supports
 * @autoneg: whether to negotiate
 */
int cx_mlx4_ptys_set(struct cx_mlx4_dev *mdev, u32 port, u32 modes, bool autoneg)
{
	struct mlx4_ptys_reg reg;
	int err = cx_mlx4_ptys_read(mdev, port, &reg);

	if (err)
		return err;
	reg.eth_proto_admin = cpu_to_be32(modes);
	reg.flags &= ~MLX4_PTYS_AN_DISABLE_ADMIN;
	reg.flags |= autoneg ? 0 : MLX4_PTYS_AN_DISABLE_ADMIN;
	return cx_mlx4_ptys_access(mdev, MLX4_ACCESS_REG_WRITE, &reg);
}
EXPORT_SYMBOL_GPL(cx_mlx4_ptys_set);
