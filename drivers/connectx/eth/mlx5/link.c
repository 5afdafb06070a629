// SPDX-License-Identifier: GPL-2.0
/* The physical port: its state, frame size, modes, FEC, pause frames and module. */
#include <linux/if_vlan.h>
#include <linux/linkmode.h>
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

	err = cx_mlx5_eth_refit_buffers(port, mtu, NULL);
	if (err && port->running)
		return err;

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

/* For the settings that take effect when the link next comes up. */
void cx_mlx5_eth_retrain(struct cx_eth_port *port)
{
	cx_mlx5_eth_set_link(port, false);
	if (port->running)
		cx_mlx5_eth_set_link(port, true);
	cx_forget_link(port->dev, port->hw->number);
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

/* As the stock driver has them. Firmware that names no connector has a cage for modules. */
static void cx_mlx5_eth_describe_connector(u8 type, struct ethtool_link_ksettings *out)
{
	static const u8 connectors[][2] = {
		[MLX5E_PORT_UNKNOWN] = { PORT_OTHER, ETHTOOL_LINK_MODE_FIBRE_BIT },
		[MLX5E_PORT_NONE] = { PORT_NONE, ETHTOOL_LINK_MODE_Backplane_BIT },
		[MLX5E_PORT_TP] = { PORT_TP, ETHTOOL_LINK_MODE_TP_BIT },
		[MLX5E_PORT_AUI] = { PORT_AUI, ETHTOOL_LINK_MODE_AUI_BIT },
		[MLX5E_PORT_BNC] = { PORT_BNC, ETHTOOL_LINK_MODE_BNC_BIT },
		[MLX5E_PORT_MII] = { PORT_MII, ETHTOOL_LINK_MODE_MII_BIT },
		[MLX5E_PORT_FIBRE] = { PORT_FIBRE, ETHTOOL_LINK_MODE_FIBRE_BIT },
		[MLX5E_PORT_DA] = { PORT_DA, ETHTOOL_LINK_MODE_Backplane_BIT },
	};
	const u8 *connector = connectors[type < ARRAY_SIZE(connectors) ? type : MLX5E_PORT_UNKNOWN];

	out->base.port = connector[0];
	__set_bit(connector[1], out->link_modes.supported);
	__set_bit(connector[1], out->link_modes.advertising);
}

static int cx_mlx5_eth_query_fec(struct cx_eth_port *port, struct cx_mlx5_fec *fec)
{
	return cx_mlx5_fec_query(cx_mlx5_of(port), port->hw, to_cx_mlx5_port(port)->features, fec);
}

static void cx_mlx5_eth_translate_fec(u32 fec, unsigned long *modes)
{
	linkmode_mod_bit(ETHTOOL_LINK_MODE_FEC_NONE_BIT, modes, fec & ETHTOOL_FEC_OFF);
	linkmode_mod_bit(ETHTOOL_LINK_MODE_FEC_BASER_BIT, modes, fec & ETHTOOL_FEC_BASER);
	linkmode_mod_bit(ETHTOOL_LINK_MODE_FEC_RS_BIT, modes, fec & ETHTOOL_FEC_RS);
	linkmode_mod_bit(ETHTOOL_LINK_MODE_FEC_LLRS_BIT, modes, fec & ETHTOOL_FEC_LLRS);
}

int cx_mlx5_eth_get_link_modes(struct cx_eth_port *port, struct ethtool_link_ksettings *out)
{
	struct cx_mlx5_ptys ptys;
	struct cx_mlx5_fec fec;
	int err;

	err = cx_mlx5_ptys_query(cx_mlx5_of(port), port->hw, &ptys);
	if (err)
		return err;
	cx_mlx5_eth_translate_modes(&ptys, ptys.supported, out->link_modes.supported);
	cx_mlx5_eth_translate_modes(&ptys, ptys.advertised, out->link_modes.advertising);
	cx_mlx5_eth_describe_connector(ptys.connector, out);
	cx_eth_describe_autoneg(out, ptys.autoneg);
	if (!cx_mlx5_eth_query_fec(port, &fec)) {
		cx_mlx5_eth_translate_fec(fec.supported, out->link_modes.supported);
		cx_mlx5_eth_translate_fec(fec.active, out->link_modes.advertising);
	}
	return 0;
}

static u32 cx_mlx5_eth_choose_modes(const struct cx_mlx5_ptys *ptys, const unsigned long *allowed)
{
	__ETHTOOL_DECLARE_LINK_MODE_MASK(media);
	u32 bits = 0;

	for (const struct cx_mlx5_eth_mode *mode = ptys->modes; mode->bits; mode++) {
		linkmode_zero(media);
		cx_mlx5_eth_translate_modes(ptys, mode->bits, media);
		if (linkmode_intersects(media, allowed))
			bits |= mode->bits;
	}
	return bits & ptys->supported;
}

int cx_mlx5_eth_set_link_modes(struct cx_eth_port *port, const struct cx_eth_modes *to)
{
	struct cx_mlx5_ptys ptys;
	u32 bits;
	int err;

	if (!cx_mlx5_eth_owns_port(port))
		return -EOPNOTSUPP;
	err = cx_mlx5_ptys_query(cx_mlx5_of(port), port->hw, &ptys);
	if (err)
		return err;
	if (!to->autoneg && !ptys.can_force)
		return -EOPNOTSUPP;
	bits = cx_mlx5_eth_choose_modes(&ptys, to->allowed);
	if (!bits)
		return -EINVAL;
	if (bits == ptys.advertised && to->autoneg == ptys.autoneg)
		return 0;

	ptys.advertised = bits;
	ptys.autoneg = to->autoneg;
	err = cx_mlx5_ptys_set(cx_mlx5_of(port), port->hw, &ptys);
	if (!err)
		cx_mlx5_eth_retrain(port);
	return err;
}

int cx_mlx5_eth_get_fec(struct cx_eth_port *port, struct ethtool_fecparam *out)
{
	struct cx_mlx5_fec fec = {};
	int err = cx_mlx5_eth_query_fec(port, &fec);

	out->fec = fec.chosen;
	out->active_fec = fec.active;
	return err;
}

int cx_mlx5_eth_set_fec(struct cx_eth_port *port, u32 fec)
{
	int err = cx_mlx5_fec_set(cx_mlx5_of(port), port->hw, to_cx_mlx5_port(port)->features, fec);

	if (!err)
		cx_mlx5_eth_retrain(port);
	return err;
}

int cx_mlx5_eth_set_beacon(struct cx_eth_port *port, bool on)
{
	if (!cx_mlx5_eth_owns_port(port))
		return -EOPNOTSUPP;
	return cx_mlx5_beacon_set(cx_mlx5_of(port), port->hw, on);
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
	struct cx_mlx5_pause old, new;
	int err;

	if (!cx_mlx5_eth_owns_port(port))
		return -EOPNOTSUPP;
	err = cx_mlx5_pause_query(cx_mlx5_of(port), port->hw, &old);
	if (err)
		return err;
	new = (struct cx_mlx5_pause){ rx, tx, old.pfc };
	err = cx_mlx5_eth_refit_buffers(port, port->netdev->mtu, &new);
	if (err)
		return err;
	err = cx_mlx5_pause_set(cx_mlx5_of(port), port->hw, rx, tx);
	if (err)
		cx_mlx5_eth_refit_buffers(port, port->netdev->mtu, &old);
	return err;
}

int cx_mlx5_eth_read_module(struct cx_eth_port *port, u8 i2c_address, u8 page,
			    u16 offset, u16 size, u8 *data)
{
	if (port->dev->id->vf)
		return -EOPNOTSUPP;
	return cx_mlx5_module_read(cx_mlx5_of(port), port->hw, i2c_address, page, offset, size,
				   data);
}
