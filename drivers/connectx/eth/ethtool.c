// SPDX-License-Identifier: GPL-2.0
/* What ethtool asks: the driver, the link, pause frames, the module, counters. */
#include "eth/netdev.h"

static void cx_eth_get_drvinfo(struct net_device *netdev, struct ethtool_drvinfo *info)
{
	const struct cx_eth_port *port = netdev_priv(netdev);
	const struct cx_caps *caps = &port->dev->caps;

	strscpy(info->driver, KBUILD_MODNAME, sizeof(info->driver));
	strscpy(info->bus_info, pci_name(port->dev->pdev), sizeof(info->bus_info));
	scnprintf(info->fw_version, sizeof(info->fw_version), "%u.%u.%u (%s)",
		  caps->fw_major, caps->fw_minor, caps->fw_patch, caps->board_id);
}

static int cx_eth_get_link_ksettings(struct net_device *netdev, struct ethtool_link_ksettings *out)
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

	if (port->family->get_pause)
		ethtool_link_ksettings_add_link_mode(out, supported, Pause);
	out->base.speed = link.up && link.mbps ? link.mbps : SPEED_UNKNOWN;
	out->base.duplex = link.up ? DUPLEX_FULL : DUPLEX_UNKNOWN;
	out->lanes = link.up ? link.lanes : 0;
	return 0;
}

static void cx_eth_get_pauseparam(struct net_device *netdev, struct ethtool_pauseparam *pause)
{
	struct cx_eth_port *port = netdev_priv(netdev);
	bool rx, tx;

	if (!cx_eth_call(port, get_pause, &rx, &tx)) {
		pause->rx_pause = rx;
		pause->tx_pause = tx;
	}
}

static int cx_eth_set_pauseparam(struct net_device *netdev, struct ethtool_pauseparam *pause)
{
	struct cx_eth_port *port = netdev_priv(netdev);

	/* No card negotiates it. */
	if (pause->autoneg)
		return -EINVAL;
	return cx_eth_set_pause(port, pause->rx_pause, pause->tx_pause);
}

/* The ethtool core has checked that the range lies within one half page. */
static int cx_eth_get_module_page(struct net_device *netdev,
				  const struct ethtool_module_eeprom *page,
				  struct netlink_ext_ack *extack)
{
	struct cx_eth_port *port = netdev_priv(netdev);
	u32 done;
	int got;

	if (page->bank) {
		NL_SET_ERR_MSG_MOD(extack, "Only bank 0 of a module can be read");
		return -EOPNOTSUPP;
	}
	for (done = 0; done < page->length; done += got) {
		got = cx_eth_call(port, read_module, page->i2c_address, page->page,
				  page->offset + done, page->length - done, page->data + done);
		if (got <= 0) {
			NL_SET_ERR_MSG_MOD(extack, "The card could not read that from the module");
			return got ?: -EIO;
		}
	}
	return page->length;
}

static int cx_eth_get_sset_count(struct net_device *netdev, int set)
{
	const struct cx_eth_port *port = netdev_priv(netdev);

	return set == ETH_SS_STATS ? port->num_counters : -EOPNOTSUPP;
}

static void cx_eth_get_strings(struct net_device *netdev, u32 set, u8 *out)
{
	const struct cx_eth_port *port = netdev_priv(netdev);
	u32 i;

	for (i = 0; set == ETH_SS_STATS && i < port->num_counters; i++)
		strscpy(&out[i * ETH_GSTRING_LEN], port->family->counters[i], ETH_GSTRING_LEN);
}

/* The card's own counters, which include RoCE. The netdev's do not. */
static void cx_eth_ethtool_get_stats(struct net_device *netdev, struct ethtool_stats *stats,
				     u64 *values)
{
	struct cx_eth_port *port = netdev_priv(netdev);

	cx_eth_call(port, read_counters, values);
}

const struct ethtool_ops cx_eth_ethtool_ops = {
	.get_drvinfo = cx_eth_get_drvinfo,
	.get_link = ethtool_op_get_link,
	.get_link_ksettings = cx_eth_get_link_ksettings,
	.get_pauseparam = cx_eth_get_pauseparam,
	.set_pauseparam = cx_eth_set_pauseparam,
	.get_module_eeprom_by_page = cx_eth_get_module_page,
	.get_sset_count = cx_eth_get_sset_count,
	.get_strings = cx_eth_get_strings,
	.get_ethtool_stats = cx_eth_ethtool_get_stats,
	.get_ts_info = ethtool_op_get_ts_info,
};
