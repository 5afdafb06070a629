// SPDX-License-Identifier: GPL-2.0
/* ethtool on the link: its modes, its error correction, and the port's light. */
#include <linux/linkmode.h>

#include "eth/ethtool.h"

/* The bits are 802.3's: Pause for receiving, and Asym_Pause if sending differs. */
static void cx_eth_describe_pause(struct cx_eth_port *port, struct ethtool_link_ksettings *out)
{
	bool rx, tx;

	if (cx_eth_call(port, get_pause, &rx, &tx))
		return;
	ethtool_link_ksettings_add_link_mode(out, supported, Pause);
	linkmode_mod_bit(ETHTOOL_LINK_MODE_Pause_BIT, out->link_modes.advertising, rx);
	linkmode_mod_bit(ETHTOOL_LINK_MODE_Asym_Pause_BIT, out->link_modes.advertising, rx != tx);
}

int cx_eth_get_link_ksettings(struct net_device *netdev, struct ethtool_link_ksettings *out)
{
	struct cx_eth_port *port = netdev_priv(netdev);
	struct cx_link link;
	int err;

	out->base.port = PORT_OTHER;
	err = cx_eth_call(port, get_link_modes, out);
	if (err && err != -EOPNOTSUPP)
		return err;
	err = cx_netdev_link(port->dev, port->hw->number, &link);
	if (err)
		return err;

	cx_eth_describe_pause(port, out);
	out->base.speed = link.up && link.mbps ? link.mbps : SPEED_UNKNOWN;
	out->base.duplex = link.up ? DUPLEX_FULL : DUPLEX_UNKNOWN;
	out->lanes = link.up ? link.lanes : 0;
	return 0;
}

/* Without a number of lanes, the card may use any that gives the speed. */
static void cx_eth_modes_of_speed(u32 mbps, u32 lanes, unsigned long *modes)
{
	struct ethtool_link_ksettings one = {};

	linkmode_zero(modes);
	for (int bit = 0; bit < __ETHTOOL_LINK_MODE_MASK_NBITS; bit++) {
		ethtool_params_from_link_mode(&one, bit);
		if (one.base.duplex == DUPLEX_FULL && one.base.speed == mbps &&
		    (!lanes || one.lanes == lanes))
			__set_bit(bit, modes);
	}
}

int cx_eth_set_link_ksettings(struct net_device *netdev, const struct ethtool_link_ksettings *to)
{
	struct cx_eth_modes modes = { .autoneg = to->base.autoneg == AUTONEG_ENABLE };
	const char *fault = NULL;
	int err;

	if (modes.autoneg)
		linkmode_copy(modes.allowed, to->link_modes.advertising);
	else
		cx_eth_modes_of_speed(to->base.speed, to->lanes, modes.allowed);

	if (to->base.duplex == DUPLEX_HALF)
		fault = "the card has no half duplex";
	else if (!modes.autoneg && to->base.speed == SPEED_56000)
		fault = "56 Gb/s needs autonegotiation";
	err = fault ? -EINVAL : cx_eth_set_link_modes(netdev_priv(netdev), &modes);
	if (err == -EINVAL)
		netdev_err(netdev, "link modes refused: %s\n", fault ?: "the port has none of them");
	return err;
}

int cx_eth_get_fecparam(struct net_device *netdev, struct ethtool_fecparam *fec)
{
	struct cx_eth_port *port = netdev_priv(netdev);

	return cx_eth_call(port, get_fec, fec);
}

int cx_eth_set_fecparam(struct net_device *netdev, struct ethtool_fecparam *fec)
{
	if (!is_power_of_2(fec->fec)) {
		netdev_err(netdev, "FEC refused: the card takes one encoding, or auto\n");
		return -EINVAL;
	}
	return cx_eth_set_fec(netdev_priv(netdev), fec->fec);
}

/* The card does the blinking. */
int cx_eth_set_phys_id(struct net_device *netdev, enum ethtool_phys_id_state state)
{
	struct cx_eth_port *port = netdev_priv(netdev);

	return cx_eth_call(port, set_beacon, state == ETHTOOL_ID_ACTIVE);
}
