// SPDX-License-Identifier: GPL-2.0
/* An Ethernet virtual function's settings. Each part is sent only if it has changed. */
#include <linux/etherdevice.h>

#include "priv.h"

#define INSERT_IF_UNTAGGED	1

static int cx_mlx5_vf_set_mac(struct cx_mlx5_dev *mdev, u16 vport, const u8 *mac)
{
	u32 in[MLX5_ST_SZ_DW(modify_nic_vport_context_in)] = {};

	cx_mlx5_vport_header(in, MLX5_CMD_OP_MODIFY_NIC_VPORT_CONTEXT, 0, vport);
	MLX5_SET(modify_nic_vport_context_in, in, field_select.permanent_address, 1);
	memcpy(MLX5_ADDR_OF(modify_nic_vport_context_in, in,
			    nic_vport_context.permanent_address.mac_addr_47_32), mac, ETH_ALEN);
	return cx_mlx5_command(mdev, in, sizeof(in));
}

/* The connection manager tells devices apart by this. A refusal is logged, and no more. */
static void cx_mlx5_vf_set_guid(struct cx_mlx5_dev *mdev, u16 vport, const u8 *mac)
{
	const u8 guid[] = { mac[0], mac[1], mac[2], 0xff, 0xfe, mac[3], mac[4], mac[5] };
	u32 in[MLX5_ST_SZ_DW(modify_nic_vport_context_in)] = {};

	cx_mlx5_vport_header(in, MLX5_CMD_OP_MODIFY_NIC_VPORT_CONTEXT, 0, vport);
	MLX5_SET(modify_nic_vport_context_in, in, field_select.node_guid, 1);
	if (!is_zero_ether_addr(mac))
		memcpy(MLX5_ADDR_OF(modify_nic_vport_context_in, in, nic_vport_context.node_guid),
		       guid, sizeof(guid));
	cx_mlx5_command(mdev, in, sizeof(in));
}

static int cx_mlx5_vf_apply_address(struct cx_mlx5_dev *mdev, struct cx_mlx5_vport *vport,
				    const struct cx_vf_settings *to)
{
	int err;

	if (ether_addr_equal(to->mac, vport->applied.mac))
		return 0;
	err = cx_mlx5_vf_set_mac(mdev, vport->number, to->mac);
	if (err)
		return err;
	ether_addr_copy(vport->applied.mac, to->mac);
	cx_mlx5_vf_set_guid(mdev, vport->number, to->mac);
	return 0;
}

static int cx_mlx5_vf_apply_tag(struct cx_mlx5_dev *mdev, struct cx_mlx5_vport *vport,
				const struct cx_vf_settings *to)
{
	u32 in[MLX5_ST_SZ_DW(modify_esw_vport_context_in)] = {};
	void *context = MLX5_ADDR_OF(modify_esw_vport_context_in, in, esw_vport_context);
	int err;

	if (to->vlan == vport->applied.vlan && to->priority == vport->applied.priority)
		return 0;
	if (!cx_mlx5_sriov_of(mdev)->caps.tags)
		return cx_mlx5_vf_is_tagged(to) ? -EOPNOTSUPP : 0;

	cx_mlx5_vport_header(in, MLX5_CMD_OP_MODIFY_ESW_VPORT_CONTEXT, 0, vport->number);
	MLX5_SET(modify_esw_vport_context_in, in, field_select.vport_cvlan_strip, 1);
	MLX5_SET(modify_esw_vport_context_in, in, field_select.vport_cvlan_insert, 1);
	if (cx_mlx5_vf_is_tagged(to)) {
		MLX5_SET(esw_vport_context, context, vport_cvlan_strip, 1);
		MLX5_SET(esw_vport_context, context, vport_cvlan_insert, INSERT_IF_UNTAGGED);
		MLX5_SET(esw_vport_context, context, cvlan_id, to->vlan);
		MLX5_SET(esw_vport_context, context, cvlan_pcp, to->priority);
	}
	err = cx_mlx5_command(mdev, in, sizeof(in));
	if (err)
		return err;
	vport->applied.vlan = to->vlan;
	vport->applied.priority = to->priority;
	return 0;
}

/* An address's owner, and who is trusted, decide what the switch forwards. */
static int cx_mlx5_vf_apply_trust(struct cx_mlx5_dev *mdev, struct cx_mlx5_vport *vport,
				  const struct cx_vf_settings *to)
{
	vport->applied.trusted = to->trusted;
	return cx_mlx5_fdb_sync(mdev);
}

static int cx_mlx5_vf_apply_link(struct cx_mlx5_dev *mdev, struct cx_mlx5_vport *vport,
				 const struct cx_vf_settings *to)
{
	u32 in[MLX5_ST_SZ_DW(modify_vport_state_in)] = {};
	int err;

	if (to->link_state == vport->applied.link_state)
		return 0;
	cx_mlx5_vport_header(in, MLX5_CMD_OP_MODIFY_VPORT_STATE, MLX5_VPORT_STATE_OP_MOD_ESW_VPORT,
			     vport->number);
	MLX5_SET(modify_vport_state_in, in, admin_state, cx_mlx5_vf_policy(to));
	err = cx_mlx5_command(mdev, in, sizeof(in));
	if (!err)
		vport->applied.link_state = to->link_state;
	return err;
}

/* Every part is tried, so that one refusal keeps no other limit from holding or going. */
int cx_mlx5_eth_vf_apply(struct cx_mlx5_dev *mdev, struct cx_mlx5_vport *vport,
			 const struct cx_vf_settings *to)
{
	static typeof(cx_mlx5_eth_vf_apply) * const parts[] = {
		cx_mlx5_acls_apply, cx_mlx5_vf_apply_tag, cx_mlx5_vf_apply_address,
		cx_mlx5_rates_apply, cx_mlx5_vf_apply_trust, cx_mlx5_vf_apply_link,
	};
	int first_err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		int err = parts[i](mdev, vport, to);

		first_err = first_err ?: err;
	}
	return first_err;
}
