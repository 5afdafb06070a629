// SPDX-License-Identifier: GPL-2.0
/* RoCE: its switch, and the table of the addresses that packets may come from. */
#include <linux/if_vlan.h>
#include <rdma/ib_cache.h>

#include <connectx/mlx5/vport.h>

#include "priv.h"

/* A port that firmware will not switch to RoCE is still shown, with its link. */
void cx_mlx5_roce_start(struct cx_mlx5_ib_dev *mibdev)
{
	u32 families = MLX5_ROCE_L3_TYPE_IPV4_CAP | MLX5_ROCE_L3_TYPE_IPV6_CAP;
	struct cx_ib_port *port = cx_ib_port(&mibdev->base, 1);
	struct cx_mlx5_dev *mdev = to_cx_mlx5(mibdev->base.dev);
	u32 versions = MLX5_CAP_ROCE(mdev, roce_version);

	/* The RDMA core fills the table with addresses of both families. */
	if (!port || port->hw->type != CX_PORT_ETH || !port->hw->gids ||
	    (MLX5_CAP_ROCE(mdev, l3_type) & families) != families)
		return;
	mibdev->roce = !cx_mlx5_switch_roce(mdev, true);
	if (!mibdev->roce)
		cx_err(&mdev->dev, "the port has no RoCE, as firmware did not switch it on; to try again, unbind and bind the card\n");
	port->roce_v1 = mibdev->roce && versions & MLX5_ROCE_VERSION_1_CAP;
	port->roce_v2 = mibdev->roce && versions & MLX5_ROCE_VERSION_2_CAP;
}

void cx_mlx5_roce_stop(struct cx_mlx5_ib_dev *mibdev)
{
	if (mibdev->roce)
		cx_mlx5_switch_roce(to_cx_mlx5(mibdev->base.dev), false);
}

int cx_mlx5_set_gid(struct cx_ib_port *port, const struct ib_gid_attr *attr, bool add)
{
	struct cx_mlx5_roce_address address = {
		.v2 = attr->gid_type == IB_GID_TYPE_ROCE_UDP_ENCAP,
	};
	int err;

	if (add) {
		err = rdma_read_gid_l2_fields(attr, &address.vlan, address.mac);
		if (err)
			return err;
		address.gid = attr->gid;
		address.tagged = address.vlan < VLAN_N_VID;
	}
	return cx_mlx5_roce_address_set(to_cx_mlx5(port->ibdev->dev), port->hw, attr->index,
					&address);
}
