// SPDX-License-Identifier: GPL-2.0
/* The time at which the card sent or received a frame, by its PTP clock. */
#include <linux/net_tstamp.h>

#include <connectx/clock.h>

#include "eth/netdev.h"

static ktime_t cx_eth_cqe_time(struct cx_eth_port *port, const void *cqe)
{
	return cx_clock_time(port->dev, port->family->formats->cqe_stamp(cqe));
}

void cx_eth_stamp_received(struct cx_eth_port *port, struct sk_buff *skb, const void *cqe)
{
	skb_hwtstamps(skb)->hwtstamp = cx_eth_cqe_time(port, cqe);
}

void cx_eth_stamp_sent(struct cx_eth_port *port, struct sk_buff *skb, const void *cqe)
{
	struct skb_shared_hwtstamps stamps = { .hwtstamp = cx_eth_cqe_time(port, cqe) };

	skb_tstamp_tx(skb, &stamps);
}

void cx_eth_get_stamping(struct net_device *netdev, int *tx_type, int *rx_filter)
{
	const struct cx_eth_port *port = netdev_priv(netdev);

	*tx_type = port->config.stamps[CX_ETH_TX] ? HWTSTAMP_TX_ON : HWTSTAMP_TX_OFF;
	*rx_filter = port->config.stamps[CX_ETH_RX] ? HWTSTAMP_FILTER_ALL : HWTSTAMP_FILTER_NONE;
}

static int cx_eth_switch_stamps(struct cx_eth_port *port, bool rx, bool tx)
{
	struct cx_eth_config config = port->config;

	guard(mutex)(&port->lock);
	if (rx == config.stamps[CX_ETH_RX] && tx == config.stamps[CX_ETH_TX])
		return 0;
	if (!port->family->cq_stamps_on_request) {
		WRITE_ONCE(port->config.stamps[CX_ETH_RX], rx);
		WRITE_ONCE(port->config.stamps[CX_ETH_TX], tx);
		return 0;
	}
	config.stamps[CX_ETH_RX] = rx;
	config.stamps[CX_ETH_TX] = tx;
	config.strip_vlan &= !rx;
	return cx_eth_reconfigure(port, &config);
}

/* A card stamps every frame or none, and @rx_filter comes back as that. */
int cx_eth_set_stamping(struct net_device *netdev, int tx_type, int *rx_filter)
{
	struct cx_eth_port *port = netdev_priv(netdev);
	int err;

	if (cx_clock_index(port->dev) < 0)
		return -EOPNOTSUPP;
	if (tx_type != HWTSTAMP_TX_OFF && tx_type != HWTSTAMP_TX_ON)
		return -ERANGE;
	err = cx_eth_switch_stamps(port, *rx_filter != HWTSTAMP_FILTER_NONE,
				   tx_type == HWTSTAMP_TX_ON);
	if (err)
		return err;
	netdev_update_features(netdev);
	cx_eth_get_stamping(netdev, &tx_type, rx_filter);
	return 0;
}
