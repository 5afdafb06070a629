// SPDX-License-Identifier: GPL-2.0
/* What ethtool asks of the driver, pause frames, the module and the clock; and its table. */
#include <linux/net_tstamp.h>

#include <connectx/clock.h>

#include "eth/ethtool.h"

#include "compat/ethtool.h"

static void cx_eth_get_drvinfo(struct net_device *netdev, struct ethtool_drvinfo *info)
{
	const struct cx_eth_port *port = netdev_priv(netdev);
	const struct cx_caps *caps = &port->dev->caps;

	strscpy(info->driver, KBUILD_MODNAME, sizeof(info->driver));
	strscpy(info->bus_info, pci_name(port->dev->pdev), sizeof(info->bus_info));
	scnprintf(info->fw_version, sizeof(info->fw_version), "%u.%u.%u (%s)",
		  caps->fw_major, caps->fw_minor, caps->fw_patch, caps->board_id);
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

static int cx_eth_get_ts_info(struct net_device *netdev, struct kernel_ethtool_ts_info *info)
{
	const struct cx_eth_port *port = netdev_priv(netdev);
	int err = ethtool_op_get_ts_info(netdev, info);

	info->phc_index = cx_clock_index(port->dev);
	if (info->phc_index < 0)
		return err;
	info->so_timestamping |= SOF_TIMESTAMPING_TX_HARDWARE | SOF_TIMESTAMPING_RX_HARDWARE |
				 SOF_TIMESTAMPING_RAW_HARDWARE;
	info->tx_types = BIT(HWTSTAMP_TX_OFF) | BIT(HWTSTAMP_TX_ON);
	info->rx_filters = BIT(HWTSTAMP_FILTER_NONE) | BIT(HWTSTAMP_FILTER_ALL);
	return err;
}

const struct ethtool_ops cx_eth_ethtool_ops = {
	.supported_coalesce_params = ETHTOOL_COALESCE_USECS | ETHTOOL_COALESCE_MAX_FRAMES |
				     ETHTOOL_COALESCE_USE_ADAPTIVE,
	.get_channels = cx_eth_get_channels,
	.set_channels = cx_eth_set_channels,
	.get_ringparam = cx_eth_get_ringparam,
	.set_ringparam = cx_eth_set_ringparam,
	.get_coalesce = cx_eth_get_coalesce,
	.set_coalesce = cx_eth_set_coalesce,
	CX_ETHTOOL_RX_RING_COUNT
	.get_rxfh_key_size = cx_eth_get_rxfh_key_size,
	.get_rxfh_indir_size = cx_eth_get_rxfh_indir_size,
	.get_rxfh = cx_compat_get_rxfh,
	.set_rxfh = cx_compat_set_rxfh,

	.cap_link_lanes_supported = true,
	.get_drvinfo = cx_eth_get_drvinfo,
	.get_link = ethtool_op_get_link,
	.get_link_ksettings = cx_eth_get_link_ksettings,
	.set_link_ksettings = cx_eth_set_link_ksettings,
	.get_fecparam = cx_eth_get_fecparam,
	.set_fecparam = cx_eth_set_fecparam,
	.set_phys_id = cx_eth_set_phys_id,
	.get_pauseparam = cx_eth_get_pauseparam,
	.set_pauseparam = cx_eth_set_pauseparam,
	.get_module_eeprom_by_page = cx_eth_get_module_page,
	.get_sset_count = cx_eth_get_sset_count,
	.get_strings = cx_eth_get_strings,
	.get_ethtool_stats = cx_eth_get_ethtool_stats,
	.get_pause_stats = cx_eth_get_pause_stats,
	.get_eth_phy_stats = cx_eth_get_phy_stats,
	.get_eth_mac_stats = cx_eth_get_mac_stats,
	.get_eth_ctrl_stats = cx_eth_get_ctrl_stats,
	.get_rmon_stats = cx_eth_get_rmon_stats,
	.get_fec_stats = cx_compat_fec_stats,
	CX_ETHTOOL_LINK_STATS
	.get_ts_info = cx_eth_get_ts_info,
};
