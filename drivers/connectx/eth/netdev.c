// SPDX-License-Identifier: GPL-2.0
/* What the network stack asks of a port: up and down, its MTU, addresses and carrier. */
#include "eth/netdev.h"

#define TX_TIMEOUT	(15 * HZ)
#define RESTART_PERIOD	HZ

/* Copies as many of @list as there is @room for. False if that is not all. */
static bool cx_eth_copy_addresses(const struct netdev_hw_addr_list *list, u8 (*out)[ETH_ALEN],
				  u32 *count, u32 room, const u8 *except)
{
	const struct netdev_hw_addr *entry;

	netdev_hw_addr_list_for_each(entry, list) {
		if (ether_addr_equal(entry->addr, except))
			continue;
		if (*count == room)
			return false;
		ether_addr_copy(out[(*count)++], entry->addr);
	}
	return true;
}

/* A list that does not fit is replaced by the mode that covers it. */
static int cx_eth_apply_filter(struct cx_eth_port *port, const u8 *own)
{
	static const u8 broadcast[ETH_ALEN] __aligned(2) = { [0 ... ETH_ALEN - 1] = 0xff };
	struct net_device *netdev = port->netdev;
	struct cx_eth_filter filter = { .num_unicast = 1 };
	u8 (*unicast)[ETH_ALEN], (*multicast)[ETH_ALEN];
	int err;

	unicast = kvmalloc_array(port->max_unicast + port->max_multicast, ETH_ALEN, GFP_KERNEL);
	if (!unicast)
		return -ENOMEM;
	multicast = unicast + port->max_unicast;
	memcpy(unicast[0], own, ETH_ALEN);

	netif_addr_lock_bh(netdev);
	filter.promiscuous = !cx_eth_copy_addresses(&netdev->uc, unicast, &filter.num_unicast,
						    port->max_unicast, unicast[0]) ||
			     netdev->flags & IFF_PROMISC;
	filter.all_multicast = !cx_eth_copy_addresses(&netdev->mc, multicast, &filter.num_multicast,
						      port->max_multicast, broadcast) ||
			       netdev->flags & IFF_ALLMULTI || filter.promiscuous;
	netif_addr_unlock_bh(netdev);

	filter.unicast = unicast;
	filter.multicast = multicast;
	err = port->family->set_filter(port, &filter);
	kvfree(unicast);
	return err;
}

static void cx_eth_stop_traffic(struct cx_eth_port *port)
{
	static const struct cx_eth_filter nothing;

	cx_eth_channel_close(port);
	port->family->set_filter(port, &nothing);
}

/* Replaces any queues that are open. The addresses stay meanwhile, for RoCE's sake. */
static int cx_eth_start_traffic(struct cx_eth_port *port, u32 mtu)
{
	int err;

	cx_eth_channel_close(port);
	clear_bit(CX_ETH_RESTART, &port->tasks);
	err = port->family->set_mtu(port, mtu);
	if (!err)
		err = cx_eth_channel_open(port, mtu);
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
	int err = cx_eth_start_traffic(port, port->netdev->mtu);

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

int cx_eth_bring_up(struct cx_eth_port *port, u32 mtu)
{
	int err;

	lockdep_assert_held(&port->lock);
	err = cx_eth_start_traffic(port, mtu);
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
	return cx_eth_bring_up(port, netdev->mtu);
}

/* Unlike the other ops, this one is also called for a netdev that is detached. */
static int cx_eth_stop(struct net_device *netdev)
{
	struct cx_eth_port *port = netdev_priv(netdev);

	guard(mutex)(&port->lock);
	cx_eth_take_down(port);
	return 0;
}

/* Afterwards *@rq is whichever of the two is not in use. */
static int cx_eth_use_rq(struct cx_eth_port *port, struct cx_eth_queue **rq)
{
	const u8 *own = port->netdev->dev_addr;
	int err = cx_eth_channel_swap_rq(port, rq);

	if (err)
		return err;
	err = cx_eth_apply_filter(port, own);
	if (err && (cx_eth_channel_swap_rq(port, rq) || cx_eth_apply_filter(port, own)))
		cx_eth_schedule(port, CX_ETH_RESTART);
	return err;
}

/* Gives up nothing before it has all that the new MTU needs. */
static int cx_eth_change_running_mtu(struct cx_eth_port *port, u32 mtu)
{
	struct cx_eth_queue *rq = NULL;
	int err;

	if (cx_eth_rx_frags(mtu) != port->rq->rx.frags)
		rq = cx_eth_rq_open(port, mtu);
	if (IS_ERR(rq))
		return PTR_ERR(rq);

	err = port->family->set_mtu(port, mtu);
	if (!err && rq)
		err = cx_eth_use_rq(port, &rq);
	if (err && port->family->set_mtu(port, port->netdev->mtu))
		cx_eth_schedule(port, CX_ETH_RESTART);
	if (rq)
		cx_eth_rq_close(rq);
	return err;
}

static int cx_eth_change_mtu(struct net_device *netdev, int mtu)
{
	struct cx_eth_port *port = netdev_priv(netdev);
	int err = 0;

	guard(mutex)(&port->lock);
	if (port->running)
		err = cx_eth_change_running_mtu(port, mtu);
	if (!err)
		WRITE_ONCE(netdev->mtu, mtu);
	return err;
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

static void cx_eth_get_stats(struct net_device *netdev, struct rtnl_link_stats64 *stats)
{
	const struct cx_eth_port *port = netdev_priv(netdev);

	stats->rx_packets = READ_ONCE(port->rx_stats.packets);
	stats->rx_bytes = READ_ONCE(port->rx_stats.bytes);
	stats->rx_errors = READ_ONCE(port->rx_stats.errors);
	stats->rx_dropped = READ_ONCE(port->rx_stats.dropped);
	stats->tx_packets = READ_ONCE(port->tx_stats.packets);
	stats->tx_bytes = READ_ONCE(port->tx_stats.bytes);
	stats->tx_errors = READ_ONCE(port->tx_stats.errors);
	stats->tx_dropped = READ_ONCE(port->tx_stats.dropped);
}

static __maybe_unused struct devlink_port *cx_eth_devlink_port(struct net_device *netdev)
{
	const struct cx_eth_port *port = netdev_priv(netdev);

	return port->hw ? cx_devlink_port(port->dev, port->hw->number) : NULL;
}

static const struct net_device_ops cx_eth_ops = {
	CX_NDO_DEVLINK_PORT(cx_eth_devlink_port)
	.ndo_open = cx_eth_open,
	.ndo_stop = cx_eth_stop,
	.ndo_start_xmit = cx_eth_xmit,
	.ndo_tx_timeout = cx_eth_tx_timeout,
	.ndo_change_mtu = cx_eth_change_mtu,
	.ndo_set_mac_address = cx_eth_set_address,
	.ndo_validate_addr = eth_validate_addr,
	.ndo_set_rx_mode = cx_eth_set_rx_mode,
	.ndo_get_stats64 = cx_eth_get_stats,
};

/* Whatever does not depend on the card. */
void cx_eth_netdev_init(struct cx_eth_port *port)
{
	struct net_device *netdev = port->netdev;

	mutex_init(&port->lock);
	INIT_DELAYED_WORK(&port->work, cx_eth_work);
	port->listener.events = BIT(CX_EVENT_FATAL) | CX_LINK_EVENTS;
	port->listener.event = cx_eth_listener;
	netif_napi_add(netdev, &port->napi, cx_eth_poll);

	netdev->netdev_ops = &cx_eth_ops;
	netdev->ethtool_ops = &cx_eth_ethtool_ops;
#ifdef CONFIG_DCB
	netdev->dcbnl_ops = &cx_eth_dcb_ops;
#endif
	netdev->watchdog_timeo = TX_TIMEOUT;
	netdev->priv_flags |= IFF_UNICAST_FLT | IFF_LIVE_ADDR_CHANGE;
	netif_carrier_off(netdev);
}
