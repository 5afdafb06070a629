// SPDX-License-Identifier: GPL-2.0
/* ethtool's counters: one list, and the standard groups. The card's own include RoCE. */
#include "eth/ethtool.h"

void cx_eth_report(struct cx_eth_report *report, u64 value, const char *name, ...)
{
	va_list args;

	if (report->values)
		report->values[report->count] = value;
	if (report->names) {
		va_start(args, name);
		vsnprintf(report->names + report->count * ETH_GSTRING_LEN, ETH_GSTRING_LEN, name, args);
		va_end(args);
	}
	report->count++;
}

static int cx_eth_report_all(struct net_device *netdev, struct cx_eth_report report)
{
	struct cx_eth_port *port = netdev_priv(netdev);
	int err;

	cx_eth_report_channels(port, &report);
	err = cx_eth_call(port, report_counters, &report);
	return err ?: report.count;
}

int cx_eth_get_sset_count(struct net_device *netdev, int set)
{
	return set == ETH_SS_STATS ? cx_eth_report_all(netdev, (struct cx_eth_report){}) : -EOPNOTSUPP;
}

void cx_eth_get_strings(struct net_device *netdev, u32 set, u8 *out)
{
	if (set == ETH_SS_STATS)
		cx_eth_report_all(netdev, (struct cx_eth_report){ .names = out });
}

void cx_eth_get_ethtool_stats(struct net_device *netdev, struct ethtool_stats *stats, u64 *values)
{
	cx_eth_report_all(netdev, (struct cx_eth_report){ .values = values });
}

/* What the family leaves alone is shown as missing. */
static void cx_eth_fill_group(struct net_device *netdev, struct cx_eth_groups groups)
{
	struct cx_eth_port *port = netdev_priv(netdev);

	cx_eth_call(port, fill_groups, &groups);
}

void cx_eth_get_pause_stats(struct net_device *netdev, struct ethtool_pause_stats *stats)
{
	cx_eth_fill_group(netdev, (struct cx_eth_groups){ .pause = stats });
}

void cx_eth_get_phy_stats(struct net_device *netdev, struct ethtool_eth_phy_stats *stats)
{
	cx_eth_fill_group(netdev, (struct cx_eth_groups){ .phy = stats });
}

void cx_eth_get_mac_stats(struct net_device *netdev, struct ethtool_eth_mac_stats *stats)
{
	cx_eth_fill_group(netdev, (struct cx_eth_groups){ .mac = stats });
}

void cx_eth_get_ctrl_stats(struct net_device *netdev, struct ethtool_eth_ctrl_stats *stats)
{
	cx_eth_fill_group(netdev, (struct cx_eth_groups){ .ctrl = stats });
}

void cx_eth_get_rmon_stats(struct net_device *netdev, struct ethtool_rmon_stats *stats,
			   const struct ethtool_rmon_hist_range **ranges)
{
	cx_eth_fill_group(netdev, (struct cx_eth_groups){ .rmon = stats, .ranges = ranges });
}

void cx_eth_get_fec_stats(struct net_device *netdev, struct ethtool_fec_stats *stats)
{
	cx_eth_fill_group(netdev, (struct cx_eth_groups){ .fec = stats });
}

void cx_eth_get_link_downs(struct net_device *netdev, u64 *count)
{
	cx_eth_fill_group(netdev, (struct cx_eth_groups){ .link_downs = count });
}
