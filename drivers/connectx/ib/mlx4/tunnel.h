/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The card has one QP1 for each port, which the physical function keeps. A virtual
 * function's QP1 is a UD QP, its proxy. That exchanges MADs, by loopback, with a UD
 * QP of the physical function, its tunnel. Each has a header with the real address.
 */
#ifndef CX_IB_MLX4_TUNNEL_H
#define CX_IB_MLX4_TUNNEL_H

#include <linux/mlx4/device.h>

/* Ahead of a MAD that is to be sent. */
struct cx_mlx4_tunnel_out {
	struct mlx4_av av;
	__be32 remote_qpn;
	__be32 qkey;
	__be16 vlan;
	u8 mac[ETH_ALEN];
	__be16 pkey_index;
	u8 reserved[6];
};

/* Ahead of the GRH and MAD that were received. */
struct cx_mlx4_tunnel_in {
	__be32 source_qpn;
	u8 flags;
	u8 reserved;
	__be16 pkey_index;
	__be16 sl_or_vlan;
	__be16 lid_or_mac_end;
	u8 mac_start[4];
};

#define CX_MLX4_TUNNEL_GRH	BIT(7)

#define CX_MLX4_AV_LOOPBACK	BIT(31)
#define CX_MLX4_AV_TAGGED	BIT(29)
/* As a request's Q_Key: use the QP's own. */
#define CX_MLX4_QKEY_OF_QP	BIT(31)

#endif
