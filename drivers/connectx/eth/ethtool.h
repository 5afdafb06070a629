/* SPDX-License-Identifier: GPL-2.0 */
/* The operations that ethtool.c gathers. */
#ifndef CX_ETH_ETHTOOL_H
#define CX_ETH_ETHTOOL_H

#include "eth/netdev.h"

/* ethtool_link.c */
int cx_eth_get_link_ksettings(struct net_device *netdev, struct ethtool_link_ksettings *out);
int cx_eth_set_link_ksettings(struct net_device *netdev, const struct ethtool_link_ksettings *to);
int cx_eth_get_fecparam(struct net_device *netdev, struct ethtool_fecparam *fec);
int cx_eth_set_fecparam(struct net_device *netdev, struct ethtool_fecparam *fec);
int cx_eth_set_phys_id(struct net_device *netdev, enum ethtool_phys_id_state state);

/* ethtool_queues.c */
void cx_eth_get_channels(struct net_device *netdev, struct ethtool_channels *channels);
int cx_eth_set_channels(struct net_device *netdev, struct ethtool_channels *channels);
void cx_eth_get_ringparam(struct net_device *netdev, struct ethtool_ringparam *rings,
			  struct kernel_ethtool_ringparam *more, struct netlink_ext_ack *extack);
int cx_eth_set_ringparam(struct net_device *netdev, struct ethtool_ringparam *rings,
			 struct kernel_ethtool_ringparam *more, struct netlink_ext_ack *extack);
int cx_eth_get_coalesce(struct net_device *netdev, struct ethtool_coalesce *coalesce,
			struct kernel_ethtool_coalesce *more, struct netlink_ext_ack *extack);
int cx_eth_set_coalesce(struct net_device *netdev, struct ethtool_coalesce *coalesce,
			struct kernel_ethtool_coalesce *more, struct netlink_ext_ack *extack);
u32 cx_eth_get_rx_ring_count(struct net_device *netdev);
u32 cx_eth_get_rxfh_key_size(struct net_device *netdev);
u32 cx_eth_get_rxfh_indir_size(struct net_device *netdev);
int cx_eth_get_rxfh(struct net_device *netdev, u32 *table, u8 *key, u8 *function);
int cx_eth_set_rxfh(struct net_device *netdev, const u32 *table, const u8 *key, u8 function);

/* ethtool_stats.c */
int cx_eth_get_sset_count(struct net_device *netdev, int set);
void cx_eth_get_strings(struct net_device *netdev, u32 set, u8 *out);
void cx_eth_get_ethtool_stats(struct net_device *netdev, struct ethtool_stats *stats, u64 *values);
void cx_eth_get_pause_stats(struct net_device *netdev, struct ethtool_pause_stats *stats);
void cx_eth_get_phy_stats(struct net_device *netdev, struct ethtool_eth_phy_stats *stats);
void cx_eth_get_mac_stats(struct net_device *netdev, struct ethtool_eth_mac_stats *stats);
void cx_eth_get_ctrl_stats(struct net_device *netdev, struct ethtool_eth_ctrl_stats *stats);
void cx_eth_get_rmon_stats(struct net_device *netdev, struct ethtool_rmon_stats *stats,
			   const struct ethtool_rmon_hist_range **ranges);
void cx_eth_get_fec_stats(struct net_device *netdev, struct ethtool_fec_stats *stats);
void cx_eth_get_link_downs(struct net_device *netdev, u64 *count);

#endif
