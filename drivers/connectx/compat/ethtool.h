/* SPDX-License-Identifier: GPL-2.0 */
/* Differences between kernels in ethtool's operations. See compat.h for the rule. */
#ifndef CX_COMPAT_ETHTOOL_H
#define CX_COMPAT_ETHTOOL_H

/* Include it after the operations that it wraps are declared. */

#ifndef CX_HAVE_KERNEL_TS_INFO
#define kernel_ethtool_ts_info	ethtool_ts_info
#endif

#ifdef CX_HAVE_FEC_HIST
static inline void cx_compat_fec_stats(struct net_device *netdev, struct ethtool_fec_stats *stats,
				       struct ethtool_fec_hist *hist)
{
	cx_eth_get_fec_stats(netdev, stats);
}
#else
#define cx_compat_fec_stats	cx_eth_get_fec_stats
#endif

#ifdef CX_HAVE_LINK_EXT_STATS
static inline void cx_compat_link_stats(struct net_device *netdev,
					struct ethtool_link_ext_stats *stats)
{
	cx_eth_get_link_downs(netdev, &stats->link_down_events);
}

#define CX_ETHTOOL_LINK_STATS	.get_link_ext_stats = cx_compat_link_stats,
#else
#define CX_ETHTOOL_LINK_STATS
#endif

/* Newer kernels pass one structure. The core refuses its other members by itself. */
#ifdef CX_HAVE_RXFH_PARAM
static inline int cx_compat_get_rxfh(struct net_device *netdev, struct ethtool_rxfh_param *rxfh)
{
	return cx_eth_get_rxfh(netdev, rxfh->indir, rxfh->key, &rxfh->hfunc);
}

static inline int cx_compat_set_rxfh(struct net_device *netdev, struct ethtool_rxfh_param *rxfh,
				     struct netlink_ext_ack *extack)
{
	return cx_eth_set_rxfh(netdev, rxfh->indir, rxfh->key, rxfh->hfunc);
}
#else
#define cx_compat_get_rxfh	cx_eth_get_rxfh
#define cx_compat_set_rxfh	cx_eth_set_rxfh
#endif

/* Older kernels ask for the number of receive rings among the flow rules. */
#ifdef CX_HAVE_RX_RING_COUNT
#define CX_ETHTOOL_RX_RING_COUNT	.get_rx_ring_count = cx_eth_get_rx_ring_count,
#else
static inline int cx_compat_get_rxnfc(struct net_device *netdev, struct ethtool_rxnfc *nfc,
				      u32 *rules)
{
	nfc->data = cx_eth_get_rx_ring_count(netdev);
	return nfc->cmd == ETHTOOL_GRXRINGS ? 0 : -EOPNOTSUPP;
}

#define CX_ETHTOOL_RX_RING_COUNT	.get_rxnfc = cx_compat_get_rxnfc,
#endif

#endif
