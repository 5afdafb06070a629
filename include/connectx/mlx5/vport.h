/* SPDX-License-Identifier: GPL-2.0 */
/* The function's own side of a port: its vport. */
#ifndef CONNECTX_MLX5_VPORT_H
#define CONNECTX_MLX5_VPORT_H

#include <linux/mlx5/vport.h>
#include <rdma/ib_verbs.h>

#include <connectx/mlx5/device.h>

/* An address that RoCE packets may come from. An empty entry has only @v2. */
struct cx_mlx5_roce_address {
	union ib_gid gid;
	u8 mac[ETH_ALEN];
	bool tagged;
	u16 vlan;
	bool v2;
};

/* InfiniBand, on firmware with ib_virt. */
int cx_mlx5_vport_query(struct cx_mlx5_dev *mdev, const struct cx_port *port,
			struct ib_port_attr *attr);
int cx_mlx5_vport_caps_set(struct cx_mlx5_dev *mdev, const struct cx_port *port, u32 cap_mask,
			   u32 changed);
int cx_mlx5_gids_query(struct cx_mlx5_dev *mdev, const struct cx_port *port, union ib_gid *gids);
int cx_mlx5_pkeys_query(struct cx_mlx5_dev *mdev, const struct cx_port *port, u16 *pkeys);

/* Ethernet. */
int cx_mlx5_vport_mtu_set(struct cx_mlx5_dev *mdev, u16 mtu);
int cx_mlx5_vport_promisc_set(struct cx_mlx5_dev *mdev, bool all_multicast, bool all);
int cx_mlx5_vport_list_set(struct cx_mlx5_dev *mdev, enum mlx5_list_type type,
			   const u8 addresses[][ETH_ALEN], u32 count);
int cx_mlx5_switch_roce(struct cx_mlx5_dev *mdev, bool on);
int cx_mlx5_roce_address_set(struct cx_mlx5_dev *mdev, const struct cx_port *port, u16 index,
			     const struct cx_mlx5_roce_address *address);

#endif
