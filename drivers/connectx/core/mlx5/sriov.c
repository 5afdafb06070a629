// SPDX-License-Identifier: GPL-2.0
/* Enabling and disabling virtual functions, and their identity on InfiniBand. */
#include <linux/slab.h>

#include "priv.h"

/* What a virtual function is left with. */
static const struct cx_vf_settings cx_mlx5_blank_vf = { .link_state = IFLA_VF_LINK_STATE_DISABLE };

/* Values that no setting has, so that firmware's own defaults are all overwritten. */
static const struct cx_vf_settings cx_mlx5_unknown_vf = {
	.link_state = __IFLA_VF_LINK_STATE_MAX, .mac = { 0x01 }, .vlan = U16_MAX,
};

static int cx_mlx5_switch_vf(struct cx_mlx5_dev *mdev, u16 function, bool on)
{
	unsigned long *enabled = cx_mlx5_sriov_of(mdev)->enabled;
	u32 in[MLX5_ST_SZ_DW(enable_hca_in)] = {};
	int err;

	if (test_bit(function, enabled) == on)
		return 0;
	CX_MLX5_SAME_FIELD(enable_hca_in, function_id, disable_hca_in, function_id);
	cx_mlx5_set_opcode(in, on ? MLX5_CMD_OP_ENABLE_HCA : MLX5_CMD_OP_DISABLE_HCA, 0);
	MLX5_SET(enable_hca_in, in, function_id, function);
	err = cx_mlx5_command(mdev, in, sizeof(in));
	if (!err)
		__assign_bit(function, enabled, on);
	return err;
}

static int cx_mlx5_ib_vf_apply(struct cx_mlx5_dev *mdev, struct cx_mlx5_vport *vport,
			       const struct cx_vf_settings *to)
{
	u32 in[MLX5_ST_SZ_DW(modify_hca_vport_context_in)] = {};
	void *context = MLX5_ADDR_OF(modify_hca_vport_context_in, in, hca_vport_context);
	u32 select = 0;
	int err;

	if (to->port_guid != vport->applied.port_guid) {
		select |= MLX5_HCA_VPORT_SEL_PORT_GUID;
		MLX5_SET64(hca_vport_context, context, port_guid, to->port_guid);
	}
	if (to->node_guid != vport->applied.node_guid) {
		select |= MLX5_HCA_VPORT_SEL_NODE_GUID;
		MLX5_SET64(hca_vport_context, context, node_guid, to->node_guid);
	}
	if (to->link_state != vport->applied.link_state) {
		select |= MLX5_HCA_VPORT_SEL_STATE_POLICY;
		MLX5_SET(hca_vport_context, context, vport_state_policy, cx_mlx5_vf_policy(to));
	}
	if (!select)
		return 0;

	cx_mlx5_vport_header(in, MLX5_CMD_OP_MODIFY_HCA_VPORT_CONTEXT, 0, vport->number);
	MLX5_SET(modify_hca_vport_context_in, in, port_num, cx_mlx5_port_field(mdev, 1));
	MLX5_SET(hca_vport_context, context, field_select, select);
	err = cx_mlx5_command(mdev, in, sizeof(in));
	if (!err)
		vport->applied = *to;
	return err;
}

static bool cx_mlx5_manages_ib_vports(const struct cx_mlx5_dev *mdev)
{
	return MLX5_CAP_GEN(mdev, port_type) == MLX5_CAP_PORT_TYPE_IB &&
	       MLX5_CAP_GEN(mdev, vport_group_manager);
}

static int cx_mlx5_vf_apply(struct cx_dev *dev, u16 vf, const struct cx_vf_settings *to)
{
	struct cx_mlx5_dev *mdev = to_cx_mlx5(dev);
	struct cx_mlx5_vport *vport = &cx_mlx5_sriov_of(mdev)->vports[vf + 1];

	if (cx_mlx5_manages_eswitch(mdev))
		return cx_mlx5_eth_vf_apply(mdev, vport, to);
	if (cx_mlx5_manages_ib_vports(mdev))
		return cx_mlx5_ib_vf_apply(mdev, vport, to);
	return memcmp(to, &vport->applied, sizeof(*to)) ? -EOPNOTSUPP : 0;
}

/* On Ethernet it must not send before its limits hold. InfiniBand takes them only afterwards. */
static int cx_mlx5_vf_start(struct cx_mlx5_dev *mdev, struct cx_mlx5_vport *vport,
			    const struct cx_vf_settings *settings)
{
	int err = 0;

	if (cx_mlx5_manages_eswitch(mdev))
		err = cx_mlx5_eth_vf_apply(mdev, vport, settings);
	else if (!cx_mlx5_manages_ib_vports(mdev))
		vport->applied = *settings;
	if (!err)
		err = cx_mlx5_switch_vf(mdev, vport->number, true);
	if (!err && cx_mlx5_manages_ib_vports(mdev))
		err = cx_mlx5_ib_vf_apply(mdev, vport, settings);
	return err;
}

/* The switch stops first, since firmware keeps a function's pages while it has tables. */
static void cx_mlx5_sriov_stop(struct cx_dev *dev)
{
	struct cx_mlx5_dev *mdev = to_cx_mlx5(dev);
	struct cx_mlx5_sriov *sriov = cx_mlx5_sriov_of(mdev);
	struct cx_mlx5_vport *vport;

	for (u16 function = sriov->num_vports; --function;)
		cx_mlx5_switch_vf(mdev, function, false);
	cx_mlx5_for_each_vf(sriov, vport) {
		/* Its next user would inherit what is left, so a refusal gets a second try. */
		if (sriov->fdb && cx_mlx5_eth_vf_apply(mdev, vport, &cx_mlx5_blank_vf))
			cx_reset_on_error(dev, cx_mlx5_eth_vf_apply(mdev, vport, &cx_mlx5_blank_vf),
					  "clearing a virtual function's settings");
	}
	if (sriov->fdb)
		cx_mlx5_eswitch_stop(mdev);
	cx_mlx5_await_vf_pages(cx_mlx5_priv_of(dev));
	kvfree(sriov->vports);
	sriov->num_vports = 0;
}

static int cx_mlx5_sriov_start(struct cx_dev *dev, u16 count, const struct cx_vf_settings *settings)
{
	struct cx_mlx5_dev *mdev = to_cx_mlx5(dev);
	struct cx_mlx5_sriov *sriov = cx_mlx5_sriov_of(mdev);
	int err = 0;

	if (cx_mlx5_priv_of(dev)->embedded || count >= CX_MLX5_MOST_VPORTS) {
		cx_err(dev, "this driver makes up to %u virtual functions, and none on a BlueField's Arm side\n",
		       CX_MLX5_MOST_VPORTS - 1);
		return -EOPNOTSUPP;
	}
	sriov->vports = kvcalloc(count + 1, sizeof(*sriov->vports), GFP_KERNEL);
	if (!sriov->vports)
		return -ENOMEM;
	sriov->num_vports = count + 1;
	for (u16 i = 0; i <= count; i++)
		sriov->vports[i] = (struct cx_mlx5_vport){ i, cx_mlx5_unknown_vf };

	if (cx_mlx5_manages_eswitch(mdev))
		err = cx_mlx5_eswitch_start(mdev);
	for (u16 vf = 0; vf < count && !err; vf++)
		err = cx_mlx5_vf_start(mdev, &sriov->vports[vf + 1], &settings[vf]);
	if (err)
		cx_mlx5_sriov_stop(dev);
	return err;
}

static int cx_mlx5_vf_read_stats(struct cx_dev *dev, u16 vf, struct ifla_vf_stats *stats)
{
	struct cx_mlx5_dev *mdev = to_cx_mlx5(dev);
	const struct cx_mlx5_vport *vport = &cx_mlx5_sriov_of(mdev)->vports[vf + 1];

	if (!cx_mlx5_manages_eswitch(mdev) && !cx_mlx5_manages_ib_vports(mdev))
		return -EOPNOTSUPP;
	stats->tx_dropped += cx_mlx5_acl_dropped(mdev, &vport->acls[CX_MLX5_FROM_VF]);
	stats->rx_dropped += cx_mlx5_acl_dropped(mdev, &vport->acls[CX_MLX5_TO_VF]);
	return cx_mlx5_vport_add_stats(mdev, vport->number, stats);
}

const struct cx_sriov_ops cx_mlx5_sriov_ops = {
	.start = cx_mlx5_sriov_start,
	.stop = cx_mlx5_sriov_stop,
	.apply = cx_mlx5_vf_apply,
	.read_stats = cx_mlx5_vf_read_stats,
	.pages = cx_mlx5_vf_pages,
};
