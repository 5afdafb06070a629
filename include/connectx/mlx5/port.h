/* SPDX-License-Identifier: GPL-2.0 */
/* The physical port, which several functions may share. */
#ifndef CONNECTX_MLX5_PORT_H
#define CONNECTX_MLX5_PORT_H

#include <linux/dcbnl.h>

#include <connectx/mlx5/device.h>

/* What the PCAM register announces. */
enum cx_mlx5_port_feature {
	CX_MLX5_PORT_COUNTERS		= BIT(0),
	CX_MLX5_PORT_ERROR_COUNTERS	= BIT(1),	/* of symbols and corrected bits */
	CX_MLX5_PORT_LANE_COUNTERS	= BIT(2),
	CX_MLX5_PORT_FEC		= BIT(3),
	CX_MLX5_PORT_FEC_50G_LANES	= BIT(4),
	CX_MLX5_PORT_FEC_100G_LANES	= BIT(5),
	CX_MLX5_PORT_BUFFERS		= BIT(6),
};

struct cx_mlx5_eth_mode {
	u32 bits;
	u32 mbps;
	u8 lanes;
};

/* What the PTYS register says of the link. */
struct cx_mlx5_ptys {
	u8 ib_width;		/* enum ib_port_width */
	u32 ib_speed;		/* enum ib_port_speed */

	/* What the bits of the next three mean. An empty mode ends the list. */
	const struct cx_mlx5_eth_mode *modes;
	u32 supported;
	u32 advertised;
	u32 active;
	u8 connector;		/* enum mlx5e_connector_type */
	bool autoneg;
	bool can_force;		/* autonegotiation can be turned off */
};

/* Each is a set of ETHTOOL_FEC_*. */
struct cx_mlx5_fec {
	u32 supported;
	u32 chosen;
	u32 active;		/* empty while the link is down */
};

struct cx_mlx5_pause {
	bool rx;		/* of the whole link */
	bool tx;
	u8 pfc;			/* a bit for each priority */
};

#define CX_MLX5_TCS		8
#define CX_MLX5_PRIORITIES	8
#define CX_MLX5_DSCPS		64
#define CX_MLX5_BUFFERS		8

/* What a buffer must have room for, in bytes, if one of @priorities uses it. */
struct cx_mlx5_headroom {
	u8 priorities;
	u32 in_flight;		/* between a pause and its effect */
	u32 frame;		/* the longest */
};

/* Groups of traffic classes are served in strict order, the highest first. */
struct cx_mlx5_ets {
	u8 tc[CX_MLX5_PRIORITIES];
	u8 group[CX_MLX5_TCS];
	u8 share[CX_MLX5_TCS];	/* of its group, in percent */
};

enum {
	CX_MLX5_MAD_IGNORE_MKEY = BIT(0),
	CX_MLX5_MAD_IGNORE_BKEY = BIT(1),
};

int cx_mlx5_mad(struct cx_mlx5_dev *mdev, u8 port, u16 flags, const void *request, void *reply);
int cx_mlx5_node_desc_query(struct cx_mlx5_dev *mdev, char *desc);
int cx_mlx5_node_desc_set(struct cx_mlx5_dev *mdev, const char *desc);
int cx_mlx5_port_caps_set(struct cx_mlx5_dev *mdev, const struct cx_port *port, u32 cap_mask);
int cx_mlx5_mtu_query(struct cx_mlx5_dev *mdev, const struct cx_port *port, u16 *mtu);
int cx_mlx5_mtu_set(struct cx_mlx5_dev *mdev, const struct cx_port *port, u16 mtu);

int cx_mlx5_ptys_query(struct cx_mlx5_dev *mdev, const struct cx_port *port,
		       struct cx_mlx5_ptys *ptys);
int cx_mlx5_ptys_set(struct cx_mlx5_dev *mdev, const struct cx_port *port,
		     const struct cx_mlx5_ptys *ptys);
u32 cx_mlx5_port_features(struct cx_mlx5_dev *mdev);
int cx_mlx5_fec_query(struct cx_mlx5_dev *mdev, const struct cx_port *port, u32 features,
		      struct cx_mlx5_fec *fec);
int cx_mlx5_fec_set(struct cx_mlx5_dev *mdev, const struct cx_port *port, u32 features, u32 fec);
int cx_mlx5_beacon_set(struct cx_mlx5_dev *mdev, const struct cx_port *port, bool on);
void cx_mlx5_link_set(struct cx_mlx5_dev *mdev, const struct cx_port *port, bool up);
int cx_mlx5_module_read(struct cx_mlx5_dev *mdev, const struct cx_port *port, u8 i2c_address,
			u8 page, u16 offset, u16 size, u8 *data);

int cx_mlx5_pause_query(struct cx_mlx5_dev *mdev, const struct cx_port *port,
			struct cx_mlx5_pause *pause);
int cx_mlx5_pause_set(struct cx_mlx5_dev *mdev, const struct cx_port *port, bool rx, bool tx);
int cx_mlx5_pfc_set(struct cx_mlx5_dev *mdev, const struct cx_port *port, u8 priorities);
int cx_mlx5_ets_query(struct cx_mlx5_dev *mdev, const struct cx_port *port,
		      struct cx_mlx5_ets *ets);
int cx_mlx5_ets_set(struct cx_mlx5_dev *mdev, u8 tcs, const struct cx_mlx5_ets *ets);
int cx_mlx5_dscp_set(struct cx_mlx5_dev *mdev, const struct cx_port *port, const u8 *priorities);
int cx_mlx5_limits_query(struct cx_mlx5_dev *mdev, u8 tcs, u32 *mbps);
int cx_mlx5_limits_set(struct cx_mlx5_dev *mdev, const struct cx_port *port, u8 tcs, const u32 *mbps);
int cx_mlx5_dcbx_query(struct cx_mlx5_dev *mdev, const struct cx_port *port, bool *host);
int cx_mlx5_dcbx_set(struct cx_mlx5_dev *mdev, const struct cx_port *port, bool host);
int cx_mlx5_buffers_query(struct cx_mlx5_dev *mdev, const struct cx_port *port,
			  struct dcbnl_buffer *buffers);
int cx_mlx5_buffers_set(struct cx_mlx5_dev *mdev, const struct cx_port *port,
			const struct dcbnl_buffer *to, const struct cx_mlx5_headroom *headroom);

#endif
