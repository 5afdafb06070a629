/* SPDX-License-Identifier: GPL-2.0 */
/* The node and its ports, which are numbered from 1. */
#ifndef CONNECTX_MLX4_PORT_H
#define CONNECTX_MLX4_PORT_H

#include <rdma/ib_verbs.h>

#include <connectx/mlx4/device.h>

/* An entry of a RoCE port's GID table. */
struct cx_mlx4_gid {
	union ib_gid gid;
	bool v2;
};

/* Firmware takes these in one command, and tells none of them. */
struct cx_mlx4_eth_settings {
	u32 mtu;			/* of the payload */
	bool rx_pause;
	bool tx_pause;
	u8 pfc;				/* a bit for each priority */
};

/* What the PTYS register says of an Ethernet link. Each mode is a bit. */
struct cx_mlx4_ptys {
	u32 supported;
	u32 advertised;
	u32 active;
	bool autoneg;
	bool can_force;			/* autonegotiation can be turned off */
};

#define CX_MLX4_TCS		8
#define CX_MLX4_PRIORITIES	8

/* Groups of traffic classes are served in strict order, the lowest first. */
struct cx_mlx4_tc_schedule {
	u8 group;
	u8 share;			/* of its group, in percent */
	u32 mbps;			/* a limit, or 0: up to 255 units of 100 or of 1000 */
};

int cx_mlx4_mad(struct cx_mlx4_dev *mdev, u32 port, int flags, const struct ib_wc *wc,
		const struct ib_grh *grh, const void *request, void *reply);
int cx_mlx4_node_desc_set(struct cx_mlx4_dev *mdev, const char *desc);
int cx_mlx4_port_caps_set(struct cx_mlx4_dev *mdev, u32 port, u32 cap_mask,
			  bool reset_qkey_violations);
int cx_mlx4_link_set(struct cx_mlx4_dev *mdev, u32 port, bool up);
int cx_mlx4_ptys_query(struct cx_mlx4_dev *mdev, u32 port, struct cx_mlx4_ptys *ptys);
int cx_mlx4_ptys_set(struct cx_mlx4_dev *mdev, u32 port, u32 modes, bool autoneg);
int cx_mlx4_beacon_set(struct cx_mlx4_dev *mdev, u32 port, bool on);
int cx_mlx4_module_read(struct cx_mlx4_dev *mdev, u32 port, u8 i2c_address, u8 page, u16 offset,
			u16 size, u8 *data);
int cx_mlx4_gids_set(struct cx_mlx4_dev *mdev, u32 port,
		     const struct cx_mlx4_gid gids[MLX4_MAX_PORT_GIDS]);
int cx_mlx4_roce_v2_enable(struct cx_mlx4_dev *mdev);

int cx_mlx4_eth_settings_set(struct cx_mlx4_dev *mdev, u32 port,
			     const struct cx_mlx4_eth_settings *to);
int cx_mlx4_user_mtu_set(struct cx_mlx4_dev *mdev, u32 port, u16 mtu);
int cx_mlx4_user_mac_set(struct cx_mlx4_dev *mdev, u32 port, const u8 *mac);
int cx_mlx4_prio_tc_set(struct cx_mlx4_dev *mdev, u32 port, const u8 tcs[CX_MLX4_PRIORITIES]);
int cx_mlx4_schedule_set(struct cx_mlx4_dev *mdev, u32 port,
			 const struct cx_mlx4_tc_schedule tcs[CX_MLX4_TCS]);

#endif
