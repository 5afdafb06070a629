// SPDX-License-Identifier: GPL-2.0
/* RoCE: its switch, and the table of the addresses that packets may come from. */
#include <linux/if_vlan.h>
#include <net/ipv6.h>
#include <rdma/ib_cache.h>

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

static int cx_mlx5_write_address(void *entry, const struct ib_gid_attr *attr)
{
	u16 vlan;
	int err;

	err = rdma_read_gid_l2_fields(attr, &vlan,
				      MLX5_ADDR_OF(roce_addr_layout, entry, source_mac_47_32));
	if (err)
		return err;
	memcpy(MLX5_ADDR_OF(roce_addr_layout, entry, source_l3_address), &attr->gid,
	       sizeof(attr->gid));
	if (vlan < VLAN_N_VID) {
		MLX5_SET(roce_addr_layout, entry, vlan_valid, 1);
		MLX5_SET(roce_addr_layout, entry, vlan_id, vlan);
	}
	return 0;
}

/* An empty entry has no address, but still a version. */
int cx_mlx5_set_gid(struct cx_ib_port *port, const struct ib_gid_attr *attr, bool add)
{
	u32 in[MLX5_ST_SZ_DW(set_roce_address_in)] = {};
	void *entry = MLX5_ADDR_OF(set_roce_address_in, in, roce_address);
	bool ipv4 = add && ipv6_addr_v4mapped((const struct in6_addr *)&attr->gid);
	struct cx_mlx5_dev *mdev = to_cx_mlx5(port->ibdev->dev);

	cx_mlx5_set_opcode(in, MLX5_CMD_OP_SET_ROCE_ADDRESS, 0);
	MLX5_SET(set_roce_address_in, in, roce_address_index, attr->index);
	if (MLX5_CAP_GEN(mdev, num_vhca_ports))
		MLX5_SET(set_roce_address_in, in, vhca_port_num, port->hw->number);
	if (attr->gid_type == IB_GID_TYPE_ROCE_UDP_ENCAP) {
		MLX5_SET(roce_addr_layout, entry, roce_version, MLX5_ROCE_VERSION_2);
		MLX5_SET(roce_addr_layout, entry, roce_l3_type,
			 ipv4 ? MLX5_ROCE_L3_TYPE_IPV4 : MLX5_ROCE_L3_TYPE_IPV6);
	}
	return (add ? cx_mlx5_write_address(entry, attr) : 0) ?:
								cx_mlx5_command(mdev, in, sizeof(in));
}
