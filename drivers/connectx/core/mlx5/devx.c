// SPDX-License-Identifier: GPL-2.0
/* User contexts, the memory that they register, and running their commands. */
#include <connectx/mlx5/devx.h>

#include "priv.h"

/**
 * cx_mlx5_uctx_create() - make a user context
 * @mdev: the function
 * @rights: MLX5_UCTX_CAP_*, of those that firmware offers
 * @uid: set to its number
 */
int cx_mlx5_uctx_create(struct cx_mlx5_dev *mdev, u32 rights, u16 *uid)
{
	u32 in[MLX5_ST_SZ_DW(create_uctx_in)] = {};
	u32 number;
	int err;

	MLX5_SET(create_uctx_in, in, uctx.cap, rights);
	err = cx_mlx5_create(mdev, CX_MLX5_UCTX, 0, in, sizeof(in), NULL, &number);
	if (err)
		return err;
	/* Under either of these, firmware would check nothing that the process sends. */
	if (!number || number == CX_MLX5_SHARED_UID) {
		cx_warn_limited(&mdev->dev, "firmware gave the reserved user context %#x\n", number);
		return -EIO;
	}
	*uid = number;
	return 0;
}
EXPORT_SYMBOL_GPL(cx_mlx5_uctx_create);

/**
 * cx_mlx5_umem_create() - list pages, so that a process can name them without their addresses
 * @mdev: the function
 * @attr: what it is to be
 * @number: set to its number
 */
int cx_mlx5_umem_create(struct cx_mlx5_dev *mdev, const struct cx_mlx5_umem_attr *attr, u32 *number)
{
	u32 in[MLX5_ST_SZ_DW(create_umem_in)] = {};
	const struct cx_mlx5_cmd cmd = {
		.in_size = sizeof(in),
		.pages = attr->pages,
		.page_flags = MLX5_EN_RD | (attr->writable ? MLX5_EN_WR : 0),
	};

	MLX5_SET(create_umem_in, in, umem.ats, attr->ats && MLX5_CAP_GEN(mdev, ats));
	MLX5_SET(create_umem_in, in, umem.log_page_size, cx_mlx5_log_page_size(attr->pages));
	MLX5_SET(create_umem_in, in, umem.page_offset, attr->offset);
	MLX5_SET64(create_umem_in, in, umem.num_of_mtt, attr->pages->count);
	return cx_mlx5_create_with(mdev, CX_MLX5_UMEM, attr->uid, in, cmd, number);
}
EXPORT_SYMBOL_GPL(cx_mlx5_umem_create);

/* Programs take each capability for a promise, and the rules refuse the commands for these. */
static void cx_mlx5_devx_hide_caps(const struct cx_mlx5_devx_cmd *cmd)
{
	void *page = MLX5_ADDR_OF(query_hca_cap_out, cmd->out, capability);

	switch (MLX5_GET(query_hca_cap_in, cmd->in, op_mod) >> 1) {
	case MLX5_CAP_GENERAL:
		MLX5_SET64(cmd_hca_cap, page, general_obj_types, 0);
		MLX5_SET(cmd_hca_cap, page, log_max_xrq, 0);
		break;
	case MLX5_CAP_FLOW_TABLE:
#define HIDE(field)	MLX5_SET(flow_table_nic_cap, page, flow_table_properties_nic_##field, 0)
		HIDE(receive.sw_owner);
		HIDE(receive.sw_owner_v2);
		HIDE(transmit.sw_owner);
		HIDE(transmit.sw_owner_v2);
#undef HIDE
		break;
	}
}

/**
 * cx_mlx5_devx_run() - send a command that cx_mlx5_devx_check() has passed
 * @mdev: the function
 * @cmd: the command, whose names the caller has found to be the process's own
 *
 * Return: 0; -EREMOTEIO, with firmware's refusal in the answer; or another errno.
 */
int cx_mlx5_devx_run(struct cx_mlx5_dev *mdev, struct cx_mlx5_devx_cmd *cmd)
{
	const struct cx_mlx5_cmd run = {
		.in = cmd->in, .in_size = cmd->in_size,
		.out = cmd->out, .out_size = cmd->out_size,
		.quiet = true,
	};
	int err;

	if (cmd->eq)
		MLX5_SET(create_cq_in, cmd->in, cq_context.c_eqn_or_apu_element, cmd->eq->number);
	err = cx_mlx5_exec(mdev, &run);
	if (err)
		return MLX5_GET(nop_out, cmd->out, status) ? -EREMOTEIO : err;

	if (cmd->use == CX_MLX5_DEVX_CREATE)
		cmd->subject |= cx_mlx5_number_made(cx_mlx5_name_type(cmd->subject), cmd->out);
	if (MLX5_GET(nop_in, cmd->in, opcode) == MLX5_CMD_OP_QUERY_HCA_CAP &&
	    cmd->out_size >= MLX5_BYTE_OFF(query_hca_cap_out, capability) + SZ_1K)
		cx_mlx5_devx_hide_caps(cmd);
	return 0;
}
EXPORT_SYMBOL_GPL(cx_mlx5_devx_run);
