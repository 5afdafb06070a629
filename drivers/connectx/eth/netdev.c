// SPDX-License-Identifier: GPL-2.0
/* What the network stack asks of a port: up and down, its MTU, addresses and carrier. */
#include "eth/netdev.h"

#include "compat/hwtstamp.h"

#define TX_TIMEOUT	(15 * HZ)
#define RESTART_PERIOD	HZ

static int cx_eth_open_queues(struct cx_eth_port *port)
{
	struct cx_eth_queues *set = cx_eth_queues_open(port, &port->config);
	int err;

	if (IS_ERR(set))
		return PTR_ERR(set);
	port->queues = set;
	err = port->family->steering_open(port);
	if (err) {
		cx_eth_queues_close(set);
		return err;
	}
	WRITE_ONCE(port->running, true);
	cx_eth_channels_start(port);
	return 0;
}

static void cx_eth_close_queues(struct cx_eth_port *port)
{
	if (!port->running)
		return;
	WRITE_ONCE(port->running, false);
	cx_eth_channels_stop(port, false);
	port->family->steering_close(port);
	cx_eth_queues_close(port->queues);
}

static void cx_eth_stop_traffic(struct cx_eth_port *port)
{
	static const struct cx_eth_filter nothing;

	cx_eth_close_queues(port);
	port->family->set_filter(port, &nothing);
}

/* Replaces any queues that are open. The addresses stay meanwhile, for RoCE's sake. */
static int cx_eth_start_traffic(struct cx_eth_port *port)
{
	int err;

	cx_eth_close_queues(port);
	clear_bit(CX_ETH_RESTART, &port->tasks);
	err = port->family->set_mtu(port, port->config.mtu);
	if (!err)
		err = cx_eth_open_queues(port);
	if (!err)
		err = cx_eth_apply_filter(port, port->netdev->dev_addr);
	if (err)
		cx_eth_stop_traffic(port);
	return err;
}

static void cx_eth_update_carrier(struct cx_eth_port *port, bool wanted)
{
	struct cx_link link;
	bool up = wanted && port->running && !cx_dead(port->dev) &&
		  !cx_query_link(port->dev, port->hw->number, &link) && link.up;

	if (up == netif_carrier_ok(port->netdev))
		return;
	if (up)
		netif_carrier_on(port->netdev);
	else
		netif_carrier_off(port->netdev);
	cx_port_event(port->dev, port->hw->number,
		      up ? CX_EVENT_CARRIER_ON : CX_EVENT_CARRIER_OFF);
}

/* What the queues need may be in a process's hands for now, so this never gives up. */
static void cx_eth_restart_traffic(struct cx_eth_port *port)
{
	int err = cx_eth_start_traffic(port);

	cx_eth_update_carrier(port, true);
	if (!err || cx_dead(port->dev))
		return;
	cx_warn_limited(port->dev, "%s: cannot restart its queues yet: %pe\n",
			netdev_name(port->netdev), ERR_PTR(err));
	set_bit(CX_ETH_RESTART, &port->tasks);
	queue_delayed_work(system_long_wq, &port->work, RESTART_PERIOD);
}

static void cx_eth_work(struct work_struct *work)
{
	struct cx_eth_port *port = container_of(work, struct cx_eth_port, work.work);
	int err = 0;

	guard(mutex)(&port->lock);
	if (!port->hw || !port->up)
		return;
	if (test_bit(CX_ETH_RESTART, &port->tasks))
		cx_eth_restart_traffic(port);
	if (test_and_clear_bit(CX_ETH_FILTER, &port->tasks) && port->running)
		err = cx_eth_apply_filter(port, port->netdev->dev_addr);
	if (test_and_clear_bit(CX_ETH_CARRIER, &port->tasks))
		cx_eth_update_carrier(port, true);

	if (err && !cx_dead(port->dev))
		cx_warn_limited(port->dev, "%s: the card did not take all its addresses: %pe\n",
				netdev_name(port->netdev), ERR_PTR(err));
}

static void cx_eth_listener(struct cx_listener *listener, enum cx_event event,
			    struct cx_port *hw)
{
	struct cx_eth_port *port = container_of(listener, struct cx_eth_port, listener);

	if (!hw || hw == port->hw)
		cx_eth_schedule(port, CX_ETH_CARRIER);
}

static int cx_eth_set_link(struct cx_eth_port *port, bool up)
{
	int err = port->family->set_link(port, up);

	cx_forget_link(port->dev, port->hw->number);
	return err;
}

int cx_eth_bring_up(struct cx_eth_port *port)
{
	int err;

	lockdep_assert_held(&port->lock);
	err = cx_eth_start_traffic(port);
	if (err)
		return err;
	err = cx_eth_set_link(port, true);
	if (err) {
		cx_eth_stop_traffic(port);
		return err;
	}
	port->up = true;
	/* A link that was up already raises no event. */
	cx_eth_update_carrier(port, true);
	return 0;
}

void cx_eth_take_down(struct cx_eth_port *port)
{
	lockdep_assert_held(&port->lock);
	if (!port->up)
		return;
	port->up = false;
	cx_eth_update_carrier(port, false);
	cx_eth_set_link(port, false);
	cx_eth_stop_traffic(port);
}

static int cx_eth_open(struct net_device *netdev)
{
	struct cx_eth_port *port = netdev_priv(netdev);

	guard(mutex)(&port->lock);
	return cx_eth_bring_up(port);
}

/* Unlike the other ops, this one is also called for a netdev that is detached. */
static int cx_eth_stop(struct net_device *netdev)
{
	struct cx_eth_port *port = netdev_priv(netdev);

	guard(mutex)(&port->lock);
	cx_eth_take_down(port);
	return 0;
}

static int cx_eth_change_running_mtu(struct cx_eth_port *port, u32 mtu)
{
	struct cx_eth_config config = port->config;
	int err;

	config.mtu = mtu;
	err = port->family->set_mtu(port, mtu);
	if (!err && !cx_eth_same_buffers(mtu, port->config.mtu))
		err = cx_eth_reconfigure(port, &config);
	if (err && port->family->set_mtu(port, port->config.mtu))
		cx_eth_schedule(port, CX_ETH_RESTART);
	return err;
}

static int cx_eth_change_mtu(struct net_device *netdev, int mtu)
{
	struct cx_eth_port *port = netdev_priv(netdev);
	int err;

	guard(mutex)(&port->lock);
	err = port->running ? cx_eth_change_running_mtu(port, mtu) : 0;
	if (err)
		return err;
	port->config.mtu = mtu;
	WRITE_ONCE(netdev->mtu, mtu);
	return 0;
}

static netdev_features_t cx_eth_fix_features(struct net_device *netdev, netdev_features_t features)
{
	const struct cx_eth_port *port = netdev_priv(netdev);

	if (port->family->cq_stamps_on_request && port->config.stamps[CX_ETH_RX])
		features &= ~NETIF_F_HW_VLAN_CTAG_RX;
	return features;
}

/* The fast path reads the other features for each frame. */
static int cx_eth_set_features(struct net_device *netdev, netdev_features_t features)
{
	struct cx_eth_port *port = netdev_priv(netdev);
	struct cx_eth_config config = port->config;

	config.strip_vlan = features & NETIF_F_HW_VLAN_CTAG_RX;
	if (config.strip_vlan == port->config.strip_vlan)
		return 0;
	guard(mutex)(&port->lock);
	return cx_eth_reconfigure(port, &config);
}

static int cx_eth_set_address(struct net_device *netdev, void *address)
{
	struct cx_eth_port *port = netdev_priv(netdev);
	const struct sockaddr *new = address;
	int err;

	err = eth_prepare_mac_addr_change(netdev, address);
	if (err)
		return err;

	mutex_lock(&port->lock);
	if (port->running)
		err = cx_eth_apply_filter(port, (const u8 *)new->sa_data);
	if (!err)
		eth_commit_mac_addr_change(netdev, address);
	else if (cx_eth_apply_filter(port, netdev->dev_addr))
		cx_eth_schedule(port, CX_ETH_RESTART);
	mutex_unlock(&port->lock);
	return err;
}

static void cx_eth_set_rx_mode(struct net_device *netdev)
{
	cx_eth_schedule(netdev_priv(netdev), CX_ETH_FILTER);
}

static void cx_eth_tx_timeout(struct net_device *netdev, unsigned int queue)
{
	cx_eth_schedule(netdev_priv(netdev), CX_ETH_RESTART);
}

static __maybe_unused struct devlink_port *cx_eth_devlink_port(struct net_device *netdev)
{
	const struct cx_eth_port *port = netdev_priv(netdev);

	return port->hw ? cx_devlink_port(port->dev, port->hw->number) : NULL;
}

static const struct net_device_ops cx_eth_ops = {
	CX_NDO_DEVLINK_PORT(cx_eth_devlink_port)
	CX_NDO_HWTSTAMP
	.ndo_open = cx_eth_open,
	.ndo_stop = cx_eth_stop,
	.ndo_start_xmit = cx_eth_xmit,
	.ndo_features_check = cx_eth_features_check,
	.ndo_fix_features = cx_eth_fix_features,
	.ndo_set_features = cx_eth_set_features,
	.ndo_tx_timeout = cx_eth_tx_timeout,
	.ndo_change_mtu = cx_eth_change_mtu,
	.ndo_set_mac_address = cx_eth_set_address,
	.ndo_validate_addr = eth_validate_addr,
	.ndo_set_rx_mode = cx_eth_set_rx_mode,
	.ndo_get_stats64 = cx_eth_get_stats,
	.ndo_get_vf_config = cx_eth_get_vf_config,
	.ndo_get_vf_stats = cx_eth_get_vf_stats,
	.ndo_set_vf_mac = cx_eth_set_vf_mac,
	.ndo_set_vf_vlan = cx_eth_set_vf_vlan,
	.ndo_set_vf_rate = cx_eth_set_vf_rate,
	.ndo_set_vf_spoofchk = cx_eth_set_vf_spoofchk,
	.ndo_set_vf_trust = cx_eth_set_vf_trust,
	.ndo_set_vf_link_state = cx_eth_set_vf_link_state,
};

/* Whatever does not depend on the card. */
void cx_eth_netdev_init(struct cx_eth_port *port)
{
	struct net_device *netdev = port->netdev;

	mutex_init(&port->lock);
	INIT_DELAYED_WORK(&port->work, cx_eth_work);
	port->listener.events = BIT(CX_EVENT_FATAL) | CX_LINK_EVENTS;
	port->listener.event = cx_eth_listener;
	cx_eth_config_init(port);
	cx_eth_stats_init(netdev);

	netdev->netdev_ops = &cx_eth_ops;
	netdev->ethtool_ops = &cx_eth_ethtool_ops;
#ifdef CONFIG_DCB
	netdev->dcbnl_ops = &cx_eth_dcb_ops;
#endif
	netdev->watchdog_timeo = TX_TIMEOUT;
	netdev->priv_flags |= IFF_UNICAST_FLT | IFF_LIVE_ADDR_CHANGE;
	netif_carrier_off(netdev);
}
