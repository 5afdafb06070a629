// SPDX-License-Identifier: GPL-2.0
/* A port's link: its state and speed, the switch for it, and its light. */
#include <connectx/mlx4/port.h>

#include "priv.h"

/* The start of what QUERY_PORT answers. */
struct port_status {
	u8 flags;
	u8 reserved[4];
	u8 speed;
};

#define STATUS_LINK_UP	BIT(7)
#define SPEED_CODE	0x6f

static const struct {
	u8 code;
	u8 lanes;
	u16 mbps;
} eth_speeds[] = {
	{ 0x04, 1, 100 },
	{ 0x02, 1, 1000 },
	{ 0x00, 1, 10000 },	/* XAUI */
	{ 0x01, 1, 10000 },	/* XFI */
	{ 0x08, 2, 20000 },
	{ 0x40, 4, 40000 },
	{ 0x20, 4, 56000 },
};

int cx_mlx4_query_link(struct cx_dev *dev, const struct cx_port *port, struct cx_link *link)
{
	struct port_status status;
	unsigned int i;
	int err;

	err = cx_mlx4_run(to_cx_mlx4(dev), QUERY_PORT, port->number, CX_MLX4_OUT(&status));
	if (err)
		return err;

	*link = (struct cx_link){ .up = status.flags & STATUS_LINK_UP };
	for (i = 0; i < ARRAY_SIZE(eth_speeds); i++) {
		if (eth_speeds[i].code == (status.speed & SPEED_CODE)) {
			link->mbps = eth_speeds[i].mbps;
			link->lanes = eth_speeds[i].lanes;
		}
	}
	return 0;
}

/**
 * cx_mlx4_link_set() - open or close a port
 * @mdev: the function
 * @port: its number
 * @up: which
 */
int cx_mlx4_link_set(struct cx_mlx4_dev *mdev, u32 port, bool up)
{
	struct cx_mlx4_pf *pf = cx_mlx4_sharing(mdev, port);

	return pf ? cx_mlx4_share_link(pf, port, up) : cx_mlx4_link_write(mdev, port, up);
}
EXPORT_SYMBOL_GPL(cx_mlx4_link_set);

int cx_mlx4_link_write(struct cx_mlx4_dev *mdev, u32 port, bool up)
{
	return up ? cx_mlx4_run(mdev, INIT_PORT, port) : cx_mlx4_run(mdev, CLOSE_PORT, port);
}

/**
 * cx_mlx4_beacon_set() - make a port's light blink, or stop it
 * @mdev: the function
 * @port: its number
 * @on: which
 */
int cx_mlx4_beacon_set(struct cx_mlx4_dev *mdev, u32 port, bool on)
{
	__be32 seconds = cpu_to_be32(on ? U16_MAX : 0);

	if (!mdev->caps.beacon)
		return -EOPNOTSUPP;
	return cx_mlx4_run(mdev, SET_PORT, port, .op_modifier = MLX4_SET_PORT_BEACON_OPCODE,
			   CX_MLX4_IN(&seconds));
}
EXPORT_SYMBOL_GPL(cx_mlx4_beacon_set);
