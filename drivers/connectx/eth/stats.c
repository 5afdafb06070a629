// SPDX-License-Identifier: GPL-2.0
/* What the netdev's own queues have carried. RoCE's packets pass none of them. */
#include "compat/queue_stats.h"
#include "eth/netdev.h"

#define SUM(port, way, first, member) \
	cx_eth_sum(port, first, offsetof(struct cx_eth_channel, stats[way].member))

/* Over the channels from @first on, in use or not. */
static u64 cx_eth_sum(const struct cx_eth_port *port, u32 first, size_t offset)
{
	u64 sum = 0;

	for (u32 i = first; i < port->netdev->num_tx_queues; i++)
		sum += u64_stats_read((const void *)&port->channels[i] + offset);
	return sum;
}

void cx_eth_get_stats(struct net_device *netdev, struct rtnl_link_stats64 *stats)
{
	const struct cx_eth_port *port = netdev_priv(netdev);

	stats->rx_packets = SUM(port, CX_ETH_RX, 0, packets);
	stats->rx_bytes = SUM(port, CX_ETH_RX, 0, bytes);
	stats->rx_errors = SUM(port, CX_ETH_RX, 0, errors);
	stats->rx_dropped = SUM(port, CX_ETH_RX, 0, dropped);
	stats->tx_packets = SUM(port, CX_ETH_TX, 0, packets);
	stats->tx_bytes = SUM(port, CX_ETH_TX, 0, bytes);
	stats->tx_errors = SUM(port, CX_ETH_TX, 0, errors);
	stats->tx_dropped = SUM(port, CX_ETH_TX, 0, dropped);
}

void cx_eth_report_channels(const struct cx_eth_port *port, struct cx_eth_report *report)
{
	for (int way = 0; way < CX_ETH_WAYS; way++) {
		const char *name = way == CX_ETH_RX ? "rx" : "tx";

		cx_eth_report(report, SUM(port, way, 0, packets), "%s_packets", name);
		cx_eth_report(report, SUM(port, way, 0, bytes), "%s_bytes", name);
		for (u32 i = 0; i < port->config.channels; i++) {
			const struct cx_eth_stats *stats = &port->channels[i].stats[way];

			cx_eth_report(report, u64_stats_read(&stats->packets), "%s%u_packets", name, i);
			cx_eth_report(report, u64_stats_read(&stats->bytes), "%s%u_bytes", name, i);
		}
	}
	cx_eth_report(report, SUM(port, CX_ETH_TX, 0, tso_packets), "%s", port->family->tso_counter);
}

static void cx_eth_get_rx_queue_stats(struct net_device *netdev, int index,
				      struct netdev_queue_stats_rx *out)
{
	const struct cx_eth_port *port = netdev_priv(netdev);
	const struct cx_eth_stats *stats = &port->channels[index].stats[CX_ETH_RX];

	out->packets = u64_stats_read(&stats->packets);
	out->bytes = u64_stats_read(&stats->bytes);
}

static void cx_eth_get_tx_queue_stats(struct net_device *netdev, int index,
				      struct netdev_queue_stats_tx *out)
{
	const struct cx_eth_port *port = netdev_priv(netdev);
	const struct cx_eth_stats *stats = &port->channels[index].stats[CX_ETH_TX];

	out->packets = u64_stats_read(&stats->packets);
	out->bytes = u64_stats_read(&stats->bytes);
}

/* The core adds the queues that are in use. */
static void cx_eth_get_base_stats(struct net_device *netdev, struct netdev_queue_stats_rx *rx,
				  struct netdev_queue_stats_tx *tx)
{
	const struct cx_eth_port *port = netdev_priv(netdev);

	rx->packets = SUM(port, CX_ETH_RX, netdev->real_num_rx_queues, packets);
	rx->bytes = SUM(port, CX_ETH_RX, netdev->real_num_rx_queues, bytes);
	tx->packets = SUM(port, CX_ETH_TX, netdev->real_num_tx_queues, packets);
	tx->bytes = SUM(port, CX_ETH_TX, netdev->real_num_tx_queues, bytes);
}

static const struct netdev_stat_ops cx_eth_stat_ops = {
	.get_queue_stats_rx = cx_eth_get_rx_queue_stats,
	.get_queue_stats_tx = cx_eth_get_tx_queue_stats,
	.get_base_stats = cx_eth_get_base_stats,
};

void cx_eth_stats_init(struct net_device *netdev)
{
	cx_set_stat_ops(netdev, &cx_eth_stat_ops);
}
