// SPDX-License-Identifier: GPL-2.0
/*
 * The rates of virtual functions. One arbiter has an element for each vport that has
 * had a rate. A least rate is a share: its part of the largest that any VF has.
 */
#include "priv.h"

#define CHANGE(what)	MODIFY_SCHEDULING_ELEMENT_IN_MODIFY_BITMASK_##what

/* The commands that make and change one have these fields in one place. */
static void *cx_mlx5_element_header(void *in, u16 opcode)
{
	cx_mlx5_set_opcode(in, opcode, 0);
	MLX5_SET(create_scheduling_element_in, in, scheduling_hierarchy, SCHEDULING_HIERARCHY_E_SWITCH);
	return MLX5_ADDR_OF(create_scheduling_element_in, in, scheduling_context);
}

/* Without a @vport, it is the arbiter, whose type 0 is weighted round robin. */
static int cx_mlx5_element_create(struct cx_mlx5_dev *mdev, u16 vport, u32 *number)
{
	u32 in[MLX5_ST_SZ_DW(create_scheduling_element_in)] = {};
	u32 out[MLX5_ST_SZ_DW(create_scheduling_element_out)];
	void *context = cx_mlx5_element_header(in, MLX5_CMD_OP_CREATE_SCHEDULING_ELEMENT);
	int err;

	if (vport) {
		MLX5_SET(scheduling_context, context, element_type,
			 SCHEDULING_CONTEXT_ELEMENT_TYPE_VPORT);
		MLX5_SET(scheduling_context, context, parent_element_id, cx_mlx5_sriov_of(mdev)->arbiter);
		MLX5_SET(vport_element, MLX5_ADDR_OF(scheduling_context, context, element_attributes),
			 vport_number, vport);
	}
	err = cx_mlx5_run(mdev, in, sizeof(in), out, sizeof(out));
	if (!err)
		*number = MLX5_GET(create_scheduling_element_out, out, scheduling_element_id);
	return err;
}

static void cx_mlx5_element_destroy(struct cx_mlx5_dev *mdev, u32 number)
{
	u32 in[MLX5_ST_SZ_DW(destroy_scheduling_element_in)] = {};
	u32 out[MLX5_ST_SZ_DW(destroy_scheduling_element_out)];

	cx_mlx5_set_opcode(in, MLX5_CMD_OP_DESTROY_SCHEDULING_ELEMENT, 0);
	MLX5_SET(destroy_scheduling_element_in, in, scheduling_hierarchy,
		 SCHEDULING_HIERARCHY_E_SWITCH);
	MLX5_SET(destroy_scheduling_element_in, in, scheduling_element_id, number);
	cx_mlx5_run(mdev, in, sizeof(in), out, sizeof(out));
}

static int cx_mlx5_element_set(struct cx_mlx5_dev *mdev, struct cx_mlx5_vport *vport, u32 max_mbps,
			       u32 bw_share)
{
	u32 in[MLX5_ST_SZ_DW(modify_scheduling_element_in)] = {};
	u32 out[MLX5_ST_SZ_DW(modify_scheduling_element_out)];
	void *context = cx_mlx5_element_header(in, MLX5_CMD_OP_MODIFY_SCHEDULING_ELEMENT);
	int err;

	if (max_mbps == vport->applied.max_mbps && bw_share == vport->bw_share)
		return 0;
	MLX5_SET(modify_scheduling_element_in, in, scheduling_element_id, vport->element);
	MLX5_SET(modify_scheduling_element_in, in, modify_bitmask,
		 CHANGE(MAX_AVERAGE_BW) | CHANGE(BW_SHARE));
	MLX5_SET(scheduling_context, context, max_average_bw, max_mbps);
	MLX5_SET(scheduling_context, context, bw_share, bw_share);
	err = cx_mlx5_run(mdev, in, sizeof(in), out, sizeof(out));
	if (err)
		return err;
	vport->applied.max_mbps = max_mbps;
	vport->bw_share = bw_share;
	return 0;
}

static int cx_mlx5_element_need(struct cx_mlx5_dev *mdev, struct cx_mlx5_vport *vport)
{
	struct cx_mlx5_sriov *sriov = cx_mlx5_sriov_of(mdev);
	int err = 0;

	if (!sriov->has_arbiter)
		err = cx_mlx5_element_create(mdev, 0, &sriov->arbiter);
	if (err)
		return err;
	sriov->has_arbiter = true;
	if (!vport->has_element)
		err = cx_mlx5_element_create(mdev, vport->number, &vport->element);
	vport->has_element = !err;
	return err;
}

static u32 cx_mlx5_bw_share(const struct cx_mlx5_sriov *sriov, u32 min_mbps)
{
	const struct cx_mlx5_vport *vport;
	u32 largest = 0;

	cx_mlx5_for_each_vf(sriov, vport)
		largest = max(largest, vport->applied.min_mbps);
	if (!largest)
		return 0;
	return DIV_ROUND_UP_ULL((u64)min_mbps * sriov->caps.max_bw_share, largest) ?: 1;
}

int cx_mlx5_rates_apply(struct cx_mlx5_dev *mdev, struct cx_mlx5_vport *changed,
			const struct cx_vf_settings *to)
{
	struct cx_mlx5_sriov *sriov = cx_mlx5_sriov_of(mdev);
	struct cx_mlx5_vport *vport;
	int err = 0;

	if ((to->max_mbps && !sriov->caps.limits_rates) || (to->min_mbps && !sriov->caps.max_bw_share))
		return -EOPNOTSUPP;
	if (to->max_mbps || to->min_mbps)
		err = cx_mlx5_element_need(mdev, changed);
	if (err)
		return err;

	changed->applied.min_mbps = to->min_mbps;
	cx_mlx5_for_each_vf(sriov, vport)
		if (vport->has_element && !err)
			err = cx_mlx5_element_set(mdev, vport,
						  (vport == changed ? to : &vport->applied)->max_mbps,
						  cx_mlx5_bw_share(sriov, vport->applied.min_mbps));
	return err;
}

void cx_mlx5_rates_stop(struct cx_mlx5_dev *mdev)
{
	struct cx_mlx5_sriov *sriov = cx_mlx5_sriov_of(mdev);
	struct cx_mlx5_vport *vport;

	cx_mlx5_for_each_vf(sriov, vport)
		if (vport->has_element)
			cx_mlx5_element_destroy(mdev, vport->element);
	if (sriov->has_arbiter)
		cx_mlx5_element_destroy(mdev, sriov->arbiter);
	sriov->has_arbiter = false;
}
