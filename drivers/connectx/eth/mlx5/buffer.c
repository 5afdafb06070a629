// SPDX-License-Identifier: GPL-2.0
/*
 * The port's receive buffers. Firmware sizes them until the administrator does.
 * From then on, which are lossless and when they pause must follow our settings.
 */
#include "priv.h"

/* What arrives after a pause is sent, in bytes: for each Gb/s over 7 m, and in percent of the MTU. */
#define BYTES_PER_GBPS		316
#define PERCENT_OF_MTU		272
#define LEAST_GBPS		40U
#define LEAST_FRAME		9216U

/* For the fastest speed that the port has, so that no change of link can outgrow it. */
static int cx_mlx5_eth_fit_buffers(struct cx_eth_port *port, const struct dcbnl_buffer *buffers,
				   u32 mtu, const struct cx_mlx5_pause *pause)
{
	struct cx_mlx5_dev *mdev = cx_mlx5_of(port);
	struct cx_mlx5_headroom headroom;
	struct cx_mlx5_pause now;
	struct cx_mlx5_ptys ptys;
	u32 gbps = LEAST_GBPS;
	int err;

	if (!pause) {
		err = cx_mlx5_pause_query(mdev, port->hw, &now);
		if (err)
			return err;
		pause = &now;
	}
	err = cx_mlx5_ptys_query(mdev, port->hw, &ptys);
	if (err)
		return err;
	for (const struct cx_mlx5_eth_mode *mode = ptys.modes; mode->bits; mode++)
		if (mode->bits & ptys.supported)
			gbps = max(gbps, mode->mbps / 1000);

	headroom.priorities = pause->rx || pause->tx ? U8_MAX : pause->pfc;
	headroom.in_flight = gbps * BYTES_PER_GBPS + mtu * PERCENT_OF_MTU / 100;
	headroom.frame = max(port->max_mtu, LEAST_FRAME);
	return cx_mlx5_buffers_set(mdev, port->hw, buffers, &headroom);
}

int cx_mlx5_eth_get_buffers(struct cx_eth_port *port, struct dcbnl_buffer *buffers)
{
	if (!cx_mlx5_eth_has(port, CX_MLX5_PORT_BUFFERS))
		return -EOPNOTSUPP;
	return cx_mlx5_buffers_query(cx_mlx5_of(port), port->hw, buffers);
}

int cx_mlx5_eth_set_buffers(struct cx_eth_port *port, const struct dcbnl_buffer *buffers)
{
	int err;

	if (!cx_mlx5_eth_has(port, CX_MLX5_PORT_BUFFERS))
		return -EOPNOTSUPP;
	err = cx_mlx5_eth_fit_buffers(port, buffers, port->netdev->mtu, NULL);
	if (err)
		return err;
	to_cx_mlx5_port(port)->buffers = *buffers;
	to_cx_mlx5_port(port)->sizes_buffers = true;
	return 0;
}

int cx_mlx5_eth_refit_buffers(struct cx_eth_port *base, u32 mtu, const struct cx_mlx5_pause *pause)
{
	struct cx_mlx5_eth_port *port = to_cx_mlx5_port(base);

	return port->sizes_buffers ? cx_mlx5_eth_fit_buffers(base, &port->buffers, mtu, pause) : 0;
}
