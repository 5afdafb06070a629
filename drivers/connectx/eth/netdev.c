// SPDX-License-Identifier: GPL-2.0
/* The netdev of each Ethernet port: its life, its addresses and its carrier. */
#include <linux/if_vlan.h>
#include <linux/module.h>

#include "eth/netdev.h"

#define TX_TIMEOUT	(15 * HZ)

struct cx_eth_dev {
	struct cx_eth_port *ports[CX_MAX_PORTS];
};

/* Copies as many of @list as there is @room for. False if that is not all. */
static bool copy_addresses(const struct netdev_hw_addr_list *list, u8 (*out)[ETH_ALEN],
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
static int apply_filter(struct cx_eth_port *port, const u8 *own)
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
	filter.promiscuous = !copy_addresses(&netdev->uc, unicast, &filter.num_unicast,
					     port->max_unicast, unicast[0]) ||
			     netdev->flags & IFF_PROMISC;
	filter.all_multicast = !copy_addresses(&netdev->mc, multicast, &filter.num_multicast,
					       port->max_multicast, broadcast) ||
			       netdev->flags & IFF_ALLMULTI || filter.promiscuous;
	netif_addr_unlock_bh(netdev);

	filter.unicast = unicast;
	filter.multicast = multicast;
	err = port->family->set_filter(port, &filter);
	kvfree(unicast);
	return err;
}

static void stop_traffic(struct cx_eth_port *port)
{
	static const struct cx_eth_filter nothing;

	cx_eth_queues_close(port);
	port->family->set_filter(port, &nothing);
}

/* Replaces any queues that are open. The addresses stay meanwhile, for RoCE's sake. */
static int start_traffic(struct cx_eth_port *port, u32 mtu)
{
	int err;

	cx_eth_queues_close(port);
	err = cx_eth_queues_open(port, mtu) ?: apply_filter(port, port->netdev->dev_addr);
	if (err)
		stop_traffic(port);
	return err;
}

static void update_carrier(struct cx_eth_port *port, bool wanted)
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

static void restart_traffic(struct cx_eth_port *port, u32 mtu)
{
	int err = start_traffic(port, mtu);

	if (err && !cx_dead(port->dev))
		cx_warn_limited(port->dev, "%s: cannot restart its queues: %pe; take it down and up\n",
				netdev_name(port->netdev), ERR_PTR(err));
	update_carrier(port, true);
}

static void do_chores(struct work_struct *work)
{
	struct cx_eth_port *port = container_of(work, struct cx_eth_port, work);
	int err = 0;

	mutex_lock(&port->lock);
	if (test_bit(CX_ETH_RESTART, &port->chores) && port->running)
		restart_traffic(port, port->netdev->mtu);
	if (test_and_clear_bit(CX_ETH_FILTER, &port->chores) && port->running)
		err = apply_filter(port, port->netdev->dev_addr);
	if (test_and_clear_bit(CX_ETH_CARRIER, &port->chores))
		update_carrier(port, true);
	mutex_unlock(&port->lock);

	if (err && !cx_dead(port->dev))
		cx_warn_limited(port->dev, "%s: the card did not take all its addresses: %pe\n",
				netdev_name(port->netdev), ERR_PTR(err));
}

static int cx_eth_listener(struct notifier_block *nb, unsigned long event, void *data)
{
	struct cx_eth_port *port = container_of(nb, struct cx_eth_port, listener);

	if (event == CX_EVENT_FATAL ||
	    (data == port->hw && (event == CX_EVENT_PORT_UP || event == CX_EVENT_PORT_DOWN)))
		cx_eth_schedule(port, CX_ETH_CARRIER);
	return NOTIFY_OK;
}

static int set_link(struct cx_eth_port *port, bool up)
{
	int err = port->family->set_link(port, up);

	cx_forget_link(port->dev, port->hw->number);
	return err;
}

static int cx_eth_open(struct net_device *netdev)
{
	struct cx_eth_port *port = netdev_priv(netdev);
	int err;

	mutex_lock(&port->lock);
	err = start_traffic(port, netdev->mtu) ?: set_link(port, true);
	if (err && port->running)
		stop_traffic(port);
	/* A link that was up already raises no event. */
	update_carrier(port, true);
	mutex_unlock(&port->lock);
	return err;
}

static int cx_eth_stop(struct net_device *netdev)
{
	struct cx_eth_port *port = netdev_priv(netdev);

	mutex_lock(&port->lock);
	update_carrier(port, false);
	set_link(port, false);
	stop_traffic(port);
	mutex_unlock(&port->lock);
	return 0;
}

static int cx_eth_change_mtu(struct net_device *netdev, int mtu)
{
	struct cx_eth_port *port = netdev_priv(netdev);
	int err = 0;

	mutex_lock(&port->lock);
	if (port->running) {
		err = start_traffic(port, mtu);
		if (err)
			restart_traffic(port, netdev->mtu);
	}
	if (!err)
		WRITE_ONCE(netdev->mtu, mtu);
	mutex_unlock(&port->lock);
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
		err = apply_filter(port, (const u8 *)new->sa_data);
	if (err)
		apply_filter(port, netdev->dev_addr);
	else
		eth_commit_mac_addr_change(netdev, address);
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

	stats->rx_packets = READ_ONCE(port->rx.packets);
	stats->rx_bytes = READ_ONCE(port->rx.bytes);
	stats->rx_errors = READ_ONCE(port->rx.errors);
	stats->rx_dropped = READ_ONCE(port->rx.dropped);
	stats->tx_packets = READ_ONCE(port->tx.packets);
	stats->tx_bytes = READ_ONCE(port->tx.bytes);
	stats->tx_errors = READ_ONCE(port->tx.errors);
	stats->tx_dropped = READ_ONCE(port->tx.dropped);
}

static __maybe_unused struct devlink_port *cx_eth_devlink_port(struct net_device *netdev)
{
	const struct cx_eth_port *port = netdev_priv(netdev);

	return cx_devlink_port(port->dev, port->hw->number);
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

/* Once the family has said what the port can do. */
static void describe_netdev(struct cx_eth_port *port)
{
	struct net_device *netdev = port->netdev;
	u8 mac[ETH_ALEN];

	netdev->netdev_ops = &cx_eth_ops;
	netdev->ethtool_ops = &cx_eth_ethtool_ops;
#ifdef CONFIG_DCB
	netdev->dcbnl_ops = &cx_eth_dcb_ops;
#endif
	netdev->watchdog_timeo = TX_TIMEOUT;
	netdev->priv_flags |= IFF_UNICAST_FLT | IFF_LIVE_ADDR_CHANGE;
	netdev->max_mtu = min_t(u32, port->max_mtu,
				CX_ETH_MAX_RX_FRAGS * PAGE_SIZE - CX_ETH_OVERHEAD);
	netdev->mtu = min(netdev->mtu, netdev->max_mtu);

	netdev->hw_features = NETIF_F_SG;
	if (port->checksums)
		netdev->hw_features |= NETIF_F_IP_CSUM | NETIF_F_IPV6_CSUM | NETIF_F_RXCSUM;
	netdev->features = netdev->hw_features | NETIF_F_HIGHDMA;
	netdev->vlan_features = netdev->features;

	/* A virtual function may have been given no address. */
	u64_to_ether_addr(port->hw->mac, mac);
	if (is_valid_ether_addr(mac))
		eth_hw_addr_set(netdev, mac);
	else
		eth_hw_addr_random(netdev);

	cx_netdev_prepare(port->dev, port->hw->number, netdev);
	netif_carrier_off(netdev);
}

/* For a port whose netdev is not registered. */
static void port_release(struct cx_eth_port *port)
{
	cx_unlisten(port->dev, &port->listener);
	cancel_work_sync(&port->work);
	/* The card would keep its trust, and the DCB core has forgotten why. */
	if (port->trusts_dscp)
		cx_eth_call(port, set_dscp, NULL);
	if (port->family->stop)
		port->family->stop(port);
	free_netdev(port->netdev);
}

static struct cx_eth_port *port_add(struct cx_dev *dev, struct cx_port *hw,
				    const struct cx_eth_family *family)
{
	struct net_device *netdev = alloc_etherdev(family->port_size);
	struct cx_eth_port *port;
	int err;

	if (!netdev)
		return ERR_PTR(-ENOMEM);

	port = netdev_priv(netdev);
	port->netdev = netdev;
	port->dev = dev;
	port->hw = hw;
	port->family = family;
	port->end_lkey = CX_END_LKEY;
	port->listener.notifier_call = cx_eth_listener;
	mutex_init(&port->lock);
	INIT_WORK(&port->work, do_chores);

	err = family->start(port);
	if (err) {
		free_netdev(netdev);
		return ERR_PTR(err);
	}
	port->max_unicast = max(port->max_unicast, 1U);
	describe_netdev(port);
	netif_napi_add(netdev, &port->napi, cx_eth_poll);
	cx_listen(dev, &port->listener);

	err = register_netdev(netdev);
	if (err) {
		port_release(port);
		return ERR_PTR(err);
	}
	cx_set_netdev(dev, hw->number, netdev);
	return port;
}

static void cx_eth_remove(struct auxiliary_device *adev)
{
	struct cx_dev *dev = container_of(adev, struct cx_adev, adev)->dev;
	struct cx_eth_dev *eth = auxiliary_get_drvdata(adev);
	int i;

	cx_begin_leaving(dev);
	for (i = CX_MAX_PORTS - 1; i >= 0; i--) {
		struct cx_eth_port *port = eth->ports[i];

		if (!port)
			continue;
		cx_set_netdev(dev, port->hw->number, NULL);
		unregister_netdev(port->netdev);
		port_release(port);
	}
	cx_end_leaving(dev);
	kfree(eth);
}

static int cx_eth_probe(struct auxiliary_device *adev, const struct auxiliary_device_id *id)
{
	struct cx_dev *dev = container_of(adev, struct cx_adev, adev)->dev;
	struct cx_eth_dev *eth = kzalloc(sizeof(*eth), GFP_KERNEL);
	struct cx_eth_port *port;
	struct cx_port *hw;

	if (!eth)
		return -ENOMEM;
	auxiliary_set_drvdata(adev, eth);

	cx_for_each_active_port(dev, hw) {
		if (hw->type != CX_PORT_ETH)
			continue;
		port = port_add(dev, hw, (const void *)id->driver_data);
		if (IS_ERR(port)) {
			cx_err(dev, "cannot make the netdev of port %u: %pe\n", hw->number, port);
			cx_eth_remove(adev);
			return PTR_ERR(port);
		}
		eth->ports[hw->number - 1] = port;
	}
	return 0;
}

static const struct auxiliary_device_id cx_eth_ids[] = {
#ifdef CONFIG_CONNECTX_MLX4
	{ "connectx_core.mlx4_eth", (kernel_ulong_t)&cx_eth_mlx4_family },
#endif
#ifdef CONFIG_CONNECTX_MLX5
	{ "connectx_core.mlx5_eth", (kernel_ulong_t)&cx_eth_mlx5_family },
#endif
	{}
};
MODULE_DEVICE_TABLE(auxiliary, cx_eth_ids);

static struct auxiliary_driver cx_eth_driver = {
	.id_table = cx_eth_ids,
	.probe = cx_eth_probe,
	.remove = cx_eth_remove,
};
module_driver(cx_eth_driver, auxiliary_driver_register, cx_client_unregister);

MODULE_DESCRIPTION("Mellanox ConnectX adapters: Ethernet ports, for RoCE");
MODULE_LICENSE("GPL");
