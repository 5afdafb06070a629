// SPDX-License-Identifier: GPL-2.0
/* What ethtool asks of the queues: channels, rings, moderation and RSS. */
#include "eth/ethtool.h"

/* What both families' CQs can hold. */
#define MAX_USECS	4095
#define MAX_FRAMES	U16_MAX

static int cx_eth_change_config(struct cx_eth_port *port, const struct cx_eth_config *config)
{
	guard(mutex)(&port->lock);
	return cx_eth_reconfigure(port, config);
}

void cx_eth_get_channels(struct net_device *netdev, struct ethtool_channels *channels)
{
	const struct cx_eth_port *port = netdev_priv(netdev);

	channels->max_combined = port->max_channels;
	channels->combined_count = port->config.channels;
}

/* The ethtool core keeps the channels that a table of the administrator's names. */
int cx_eth_set_channels(struct net_device *netdev, struct ethtool_channels *channels)
{
	struct cx_eth_port *port = netdev_priv(netdev);
	struct cx_eth_config config = port->config;

	config.channels = channels->combined_count;
	if (!netif_is_rxfh_configured(netdev))
		cx_eth_spread_evenly(port, &config);
	return cx_eth_change_config(port, &config);
}

void cx_eth_get_ringparam(struct net_device *netdev, struct ethtool_ringparam *rings,
			  struct kernel_ethtool_ringparam *more, struct netlink_ext_ack *extack)
{
	const struct cx_eth_port *port = netdev_priv(netdev);

	rings->rx_max_pending = cx_eth_max_entries(port);
	rings->tx_max_pending = cx_eth_max_entries(port);
	rings->rx_pending = port->config.entries[CX_ETH_RX];
	rings->tx_pending = port->config.entries[CX_ETH_TX];
}

int cx_eth_set_ringparam(struct net_device *netdev, struct ethtool_ringparam *rings,
			 struct kernel_ethtool_ringparam *more, struct netlink_ext_ack *extack)
{
	struct cx_eth_port *port = netdev_priv(netdev);
	struct cx_eth_config config = port->config;

	if (min(rings->rx_pending, rings->tx_pending) < CX_ETH_MIN_ENTRIES) {
		NL_SET_ERR_MSG_MOD(extack, "A ring has at least " __stringify(CX_ETH_MIN_ENTRIES)
				   " entries");
		return -EINVAL;
	}
	config.entries[CX_ETH_RX] = roundup_pow_of_two(rings->rx_pending);
	config.entries[CX_ETH_TX] = roundup_pow_of_two(rings->tx_pending);
	return cx_eth_change_config(port, &config);
}

int cx_eth_get_coalesce(struct net_device *netdev, struct ethtool_coalesce *coalesce,
			struct kernel_ethtool_coalesce *more, struct netlink_ext_ack *extack)
{
	const struct cx_eth_port *port = netdev_priv(netdev);
	const struct cx_eth_moderation *rx = &port->moderation[CX_ETH_RX];
	const struct cx_eth_moderation *tx = &port->moderation[CX_ETH_TX];

	if (!cx_has(port->dev, CX_F_CQ_MODERATION))
		return -EOPNOTSUPP;
	coalesce->use_adaptive_rx_coalesce = rx->adaptive;
	coalesce->rx_coalesce_usecs = rx->usecs;
	coalesce->rx_max_coalesced_frames = rx->frames;
	coalesce->use_adaptive_tx_coalesce = tx->adaptive;
	coalesce->tx_coalesce_usecs = tx->usecs;
	coalesce->tx_max_coalesced_frames = tx->frames;
	return 0;
}

int cx_eth_set_coalesce(struct net_device *netdev, struct ethtool_coalesce *coalesce,
			struct kernel_ethtool_coalesce *more, struct netlink_ext_ack *extack)
{
	const struct cx_eth_moderation to[CX_ETH_WAYS] = {
		[CX_ETH_RX] = { coalesce->use_adaptive_rx_coalesce, coalesce->rx_coalesce_usecs,
				coalesce->rx_max_coalesced_frames },
		[CX_ETH_TX] = { coalesce->use_adaptive_tx_coalesce, coalesce->tx_coalesce_usecs,
				coalesce->tx_max_coalesced_frames },
	};

	if (max(coalesce->rx_coalesce_usecs, coalesce->tx_coalesce_usecs) > MAX_USECS ||
	    max(coalesce->rx_max_coalesced_frames, coalesce->tx_max_coalesced_frames) > MAX_FRAMES) {
		NL_SET_ERR_MSG_MOD(extack, "The card waits for at most 4095 us and 65535 frames");
		return -ERANGE;
	}
	return cx_eth_set_moderation(netdev_priv(netdev), to);
}

u32 cx_eth_get_rx_ring_count(struct net_device *netdev)
{
	const struct cx_eth_port *port = netdev_priv(netdev);

	return port->config.channels;
}

u32 cx_eth_get_rxfh_key_size(struct net_device *netdev)
{
	return CX_ETH_RSS_KEY;
}

u32 cx_eth_get_rxfh_indir_size(struct net_device *netdev)
{
	const struct cx_eth_port *port = netdev_priv(netdev);

	return port->rss_entries;
}

int cx_eth_get_rxfh(struct net_device *netdev, u32 *table, u8 *key, u8 *function)
{
	const struct cx_eth_port *port = netdev_priv(netdev);

	for (u32 i = 0; table && i < port->rss_entries; i++)
		table[i] = port->config.rss_table[i];
	if (key)
		memcpy(key, port->config.rss_key, CX_ETH_RSS_KEY);
	if (function)
		*function = ETH_RSS_HASH_TOP;
	return 0;
}

static bool cx_eth_table_is_even(const u8 *table)
{
	u32 channels = table[CX_ETH_RSS_ENTRIES - 1] + 1;

	for (u32 i = 0; i < CX_ETH_RSS_ENTRIES; i++)
		if (table[i] != i % channels)
			return false;
	return is_power_of_2(channels);
}

/* The ethtool core has checked that @table names only channels that exist. */
int cx_eth_set_rxfh(struct net_device *netdev, const u32 *table, const u8 *key, u8 function)
{
	struct cx_eth_port *port = netdev_priv(netdev);
	struct cx_eth_config config = port->config;

	if (function != ETH_RSS_HASH_NO_CHANGE && function != ETH_RSS_HASH_TOP)
		return -EOPNOTSUPP;
	if (key)
		memcpy(config.rss_key, key, CX_ETH_RSS_KEY);
	for (u32 i = 0; table && i < CX_ETH_RSS_ENTRIES; i++)
		config.rss_table[i] = table[i % port->rss_entries];
	if (port->family->rss_is_even && !cx_eth_table_is_even(config.rss_table)) {
		netdev_err(netdev, "RSS refused: this card spreads flows equally, over the first 1, 2, 4, ... channels\n");
		return -EINVAL;
	}
	return cx_eth_change_config(port, &config);
}
