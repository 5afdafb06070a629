/* SPDX-License-Identifier: GPL-2.0 */
/* What leads packets to QPs: multicast groups (MCGs), and a port's tables and filters. */
#ifndef CONNECTX_MLX4_STEERING_H
#define CONNECTX_MLX4_STEERING_H

#include <connectx/mlx4/device.h>

int cx_mlx4_mcg_attach(struct cx_mlx4_dev *mdev, enum mlx4_protocol protocol,
		       const u8 *gid, u32 qpn, bool block_loopback);
int cx_mlx4_mcg_detach(struct cx_mlx4_dev *mdev, enum mlx4_protocol protocol,
		       const u8 *gid, u32 qpn);
int cx_mlx4_mcg_default(struct cx_mlx4_dev *mdev, u32 port, enum mlx4_steer_type kind,
			u32 qpn, bool on);

int cx_mlx4_l2_get(struct cx_mlx4_dev *mdev, u32 port, enum cx_mlx4_l2_kind kind, u64 value);
void cx_mlx4_l2_put(struct cx_mlx4_dev *mdev, u32 port, enum cx_mlx4_l2_kind kind, u32 index);

int cx_mlx4_steer_address(struct cx_mlx4_dev *mdev, u32 port, const u8 *address, u32 qpn, bool on);
int cx_mlx4_steer_port(struct cx_mlx4_dev *mdev, u32 port, u32 qpn, bool all_unicast,
		       bool all_multicast);
void cx_mlx4_filters_open(struct cx_mlx4_dev *mdev, u32 port);

#endif
