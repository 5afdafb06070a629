// SPDX-License-Identifier: GPL-2.0
/* The physical port: its state, frame size, modes, pause frames and module. */
#include <linux/if_vlan.h>
#include <linux/mlx5/port.h>

#include "priv.h"

#define FRAME_OVERHEAD		(VLAN_ETH_HLEN + ETH_FCS_LEN)

u32 cx_mlx5_eth_max_mtu(const struct cx_eth_port *port)
{
	return max_t(u32, port->hw->eth_mtu, ETH_DATA_LEN + FRAME_OVERHEAD) - FRAME_OVERHEAD;
}

static bool cx_mlx5_eth_port_carries(struct cx_eth_port *port, u32 mtu)
{
	u16 now;

	return !cx_mlx5_mtu_query(cx_mlx5_of(port), port->hw, &now) && now >= mtu + FRAME_OVERHEAD;
}

/* A function that shares its port may not be allowed to set it, and must still come up. */
int cx_mlx5_eth_set_mtu(struct cx_eth_port *port, u32 mtu)
{
	int err;

	err = cx_mlx5_mtu_set(cx_mlx5_of(port), port->hw, mtu + FRAME_OVERHEAD);
	if (err && !cx_mlx5_eth_port_carries(port, mtu)) {
		if (port->running)
			return err;
		cx_warn_limited(port->dev, "%s: the port may not carry its MTU of %u\n",
				netdev_name(port->netdev), mtu);
	}

	err = cx_mlx5_vport_mtu_set(cx_mlx5_of(port), mtu + FRAME_OVERHEAD);
	/* Early firmware has no MTU for a vport, and goes by the port's. */
	return port->running && err != -EOPNOTSUPP && err != -EINVAL ? err : 0;
}

int cx_mlx5_eth_set_link(struct cx_eth_port *port, bool up)
{
	cx_mlx5_link_set(cx_mlx5_of(port), port->hw, up);
	return 0;
}

/* A mode of the card stands for every medium with its speed and lanes. */
static void cx_mlx5_eth_translate_modes(const struct cx_mlx5_ptys *ptys, u32 bits,
					unsigned long *modes)
{
	struct ethtool_link_ksettings one = {};

	for (int bit = 0; bit < __ETHTOOL_LINK_MODE_MASK_NBITS; bit++) {
		ethtool_params_from_link_mode(&one, bit);
		if (one.base.duplex != DUPLEX_FULL)
			continue;
		for (const struct cx_mlx5_eth_mode *mode = ptys->modes; mode->bits; mode++)
			if (mode->bits & bits && mode->mbps == one.base.speed &&
			    mode->lanes == one.lanes)
				__set_bit(bit, modes);
	}
}

int cx_mlx5_eth_get_link_modes(struct cx_eth_port *port, struct ethtool_link_ksettings *out)
{
	static const u8 connectors[] = {
		PORT_OTHER, PORT_NONE, PORT_TP, PORT_AUI, PORT_BNC, PORT_MII, PORT_FIBRE, PORT_DA,
	};
	struct cx_mlx5_ptys ptys;
	int err;

	err = cx_mlx5_ptys_query(cx_mlx5_of(port), port->hw, &ptys);
	if (err)
		return err;
	cx_mlx5_eth_translate_modes(&ptys, ptys.supported, out->link_modes.supported);
	cx_mlx5_eth_translate_modes(&ptys, ptys.advertised, out->link_modes.advertising);

	out->base.port = ptys.connector < ARRAY_SIZE(connectors) ? connectors[ptys.connector] :
								   PORT_OTHER;
	out->base.autoneg = ptys.autoneg;
	ethtool_link_ksettings_add_link_mode(out, supported, Autoneg);
	if (out->base.autoneg)
		ethtool_link_ksettings_add_link_mode(out, advertising, Autoneg);
	return 0;
}

int cx_mlx5_eth_get_pause(struct cx_eth_port *port, bool *rx, bool *tx)
{
	struct cx_mlx5_pause pause;
	int err = cx_mlx5_pause_query(cx_mlx5_of(port), port->hw, &pause);

	*rx = pause.rx;
	*tx = pause.tx;
	return err;
}

int cx_mlx5_eth_set_pause(struct cx_eth_port *port, bool rx, bool tx)
{
	if (!cx_mlx5_eth_owns_port(port))
		return -EOPNOTSUPP;
	return cx_mlx5_pause_set(cx_mlx5_of(port), port->hw, rx, tx);
}

int cx_mlx5_eth_read_module(struct cx_eth_port *port, u8 i2c_address, u8 page,
			    u16 offset, u16 size, u8 *data)
{
	if (port->dev->id->vf)
		return -EOPNOTSUPP;
	return cx_mlx5_module_read(cx_mlx5_of(port), port->hw, i2c_address, page, offset, size,
				   data);
}
