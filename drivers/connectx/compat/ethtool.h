/* SPDX-License-Identifier: GPL-2.0 */
/* Differences between kernels in ethtool's operations. See compat.h for the rule. */
#ifndef CX_COMPAT_ETHTOOL_H
#define CX_COMPAT_ETHTOOL_H

/* Include it after the operations that it wraps are declared. */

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

#endif
