// SPDX-License-Identifier: GPL-2.0
/* A netdev for each Ethernet port, and how it outlasts each start of firmware. */
#include <linux/module.h>
#include <linux/rtnetlink.h>

#include <connectx/client.h>

#include "eth/netdev.h"

/* Those that a card may lack. */
#define CARD_FEATURES	(NETIF_F_IP_CSUM | NETIF_F_IPV6_CSUM | NETIF_F_RXCSUM | NETIF_F_TSO | \
			 NETIF_F_TSO6 | NETIF_F_HW_VLAN_CTAG_RX)

struct cx_eth_dev {
	struct cx_eth_port *ports[CX_MAX_PORTS];
};

/* Makes what lasts for one start of firmware, and learns what the port can do. */
static int cx_eth_port_start(struct cx_eth_port *port, struct cx_port *hw)
{
	struct net_device *netdev = port->netdev;
	int err;

	guard(mutex)(&port->lock);
	memset(port + 1, 0, port->family->port_size - sizeof(*port));
	port->hw = hw;
	port->end_lkey = CX_END_LKEY;
	err = port->family->start(port);
	if (err) {
		port->hw = NULL;
		return err;
	}
	port->max_unicast = max(port->max_unicast, 1U);
	netdev->max_mtu = min_t(u32, port->max_mtu, CX_ETH_MAX_MTU);
	err = cx_eth_config_fit(port);
	if (err) {
		port->family->stop(port);
		port->hw = NULL;
		return err;
	}
	cx_subscribe(port->dev, &port->listener);
	return 0;
}

static void cx_eth_port_stop(struct cx_eth_port *port)
{
	cx_unsubscribe(port->dev, &port->listener);
	/* The card would keep its trust, even for the next driver. */
	if (port->settings.trusts_dscp)
		cx_eth_call(port, set_dscp, NULL);

	guard(mutex)(&port->lock);
	cx_eth_take_down(port);
	port->family->stop(port);
	port->hw = NULL;
}

static void cx_eth_port_free(struct cx_eth_port *port)
{
	cancel_delayed_work_sync(&port->work);
	cx_eth_channels_free(port);
	free_netdev(port->netdev);
}

static netdev_features_t cx_eth_offloads(const struct cx_eth_port *port)
{
	netdev_features_t features = NETIF_F_SG | NETIF_F_RXHASH | NETIF_F_HW_VLAN_CTAG_TX;

	if (port->checksums)
		features |= NETIF_F_IP_CSUM | NETIF_F_IPV6_CSUM | NETIF_F_RXCSUM;
	if (port->checksums && port->segments)
		features |= NETIF_F_TSO | NETIF_F_TSO6;
	if (port->strips_vlan)
		features |= NETIF_F_HW_VLAN_CTAG_RX;
	return features;
}

static void cx_eth_describe(struct cx_eth_port *port)
{
	struct net_device *netdev = port->netdev;
	u8 mac[ETH_ALEN];

	netdev->mtu = min(netdev->mtu, netdev->max_mtu);
	netdev->hw_features = cx_eth_offloads(port);
	netdev->features = netdev->hw_features | NETIF_F_HIGHDMA;
	netdev->vlan_features = netdev->features & ~NETIF_F_VLAN_FEATURES;
	port->config.strip_vlan = port->strips_vlan;

	/* A virtual function may have been given no address. */
	u64_to_ether_addr(port->hw->mac, mac);
	if (is_valid_ether_addr(mac))
		eth_hw_addr_set(netdev, mac);
	else
		eth_hw_addr_random(netdev);
}

/* In one hold of the lock, or our maps could replace those of a udev rule. */
static int cx_eth_register(struct cx_eth_port *port)
{
	int err;

	rtnl_lock();
	err = register_netdevice(port->netdev);
	if (!err)
		cx_eth_set_xps(port, port->config.channels);
	rtnl_unlock();
	return err;
}

static struct cx_eth_port *cx_eth_port_add(struct cx_client *client, struct cx_port *hw)
{
	const struct cx_eth_family *family = client->family;
	u32 channels = min_t(u32, client->dev->comp_vectors, CX_ETH_MAX_CHANNELS);
	struct net_device *netdev = alloc_etherdev_mq(family->port_size, channels);
	struct cx_eth_port *port;
	int err;

	if (!netdev)
		return ERR_PTR(-ENOMEM);
	port = netdev_priv(netdev);
	port->netdev = netdev;
	port->dev = client->dev;
	port->family = family;
	cx_eth_netdev_init(port);

	err = cx_eth_channels_alloc(port);
	if (err)
		goto free;
	err = cx_eth_port_start(port, hw);
	if (err)
		goto free;
	cx_eth_describe(port);
	cx_netdev_prepare(port->dev, hw->number, netdev);
	err = cx_eth_register(port);
	if (!err)
		return port;

	cx_eth_port_stop(port);
free:
	cx_eth_port_free(port);
	return ERR_PTR(err);
}

/* Of a port that is stopped. */
static void cx_eth_port_remove(struct cx_eth_port **port)
{
	unregister_netdev((*port)->netdev);
	cx_eth_port_free(*port);
	*port = NULL;
}

/* As a virtual function's manager may do. An address that the administrator set stays. */
static void cx_eth_follow_new_address(struct cx_eth_port *port)
{
	struct net_device *netdev = port->netdev;
	u8 mac[ETH_ALEN] __aligned(2);

	u64_to_ether_addr(port->hw->mac, mac);
	if (!is_valid_ether_addr(mac) || ether_addr_equal_unaligned(mac, netdev->perm_addr))
		return;

	cx_warn(port->dev, "%s: the card has come back with another address\n",
		netdev_name(netdev));
	memcpy(netdev->perm_addr, mac, ETH_ALEN);
	if (netdev->addr_assign_type == NET_ADDR_SET)
		return;
	eth_hw_addr_set(netdev, mac);
	call_netdevice_notifiers(NETDEV_CHANGEADDR, netdev);
}

static void cx_eth_follow_new_limits(struct cx_eth_port *port)
{
	struct net_device *netdev = port->netdev;
	netdev_features_t lost = netdev->hw_features & CARD_FEATURES & ~cx_eth_offloads(port);

	if (netdev->mtu > netdev->max_mtu) {
		cx_warn(port->dev, "%s: its MTU falls from %u to %u, the most that the card now takes\n",
			netdev_name(netdev), netdev->mtu, netdev->max_mtu);
		dev_set_mtu(netdev, netdev->max_mtu);
	}
	if (lost) {
		cx_warn(port->dev, "%s: the card no longer does%s%s%s\n", netdev_name(netdev),
			lost & NETIF_F_RXCSUM ? " checksums" : "", lost & NETIF_F_TSO ? " TSO" : "",
			lost & NETIF_F_HW_VLAN_CTAG_RX ? " VLAN-stripping" : "");
		netdev->wanted_features &= ~lost;
		netdev_update_features(netdev);
		netdev->hw_features &= ~lost;
	}
}

static int cx_eth_port_resume(struct cx_eth_port *port, struct cx_port *hw)
{
	struct net_device *netdev = port->netdev;
	int err;

	ASSERT_RTNL();
	err = cx_eth_port_start(port, hw);
	if (err)
		return err;
	cx_eth_follow_new_address(port);

	err = cx_eth_replay_settings(port);
	if (!err && netif_running(netdev)) {
		mutex_lock(&port->lock);
		err = cx_eth_bring_up(port);
		mutex_unlock(&port->lock);
	}
	if (err) {
		cx_eth_port_stop(port);
		return err;
	}
	netif_device_attach(netdev);
	cx_eth_follow_new_limits(port);
	return 0;
}

static void cx_eth_suspend(struct cx_client *client, bool returns)
{
	struct cx_eth_dev *eth = client->state;

	for (int i = CX_MAX_PORTS - 1; i >= 0; i--) {
		struct cx_eth_port *port = eth->ports[i];

		if (!port || !port->hw)
			continue;
		cx_set_netdev(client->dev, i + 1, NULL);
		rtnl_lock();
		netif_device_detach(port->netdev);
		cx_eth_port_stop(port);
		rtnl_unlock();
	}
}

static int cx_eth_resume_one(struct cx_client *client, struct cx_eth_port **slot,
			     struct cx_port *hw)
{
	struct cx_eth_port *port = *slot;
	int err;

	if (port) {
		rtnl_lock();
		err = cx_eth_port_resume(port, hw);
		rtnl_unlock();
	} else {
		port = cx_eth_port_add(client, hw);
		err = PTR_ERR_OR_ZERO(port);
	}
	if (err)
		return err;
	*slot = port;
	cx_set_netdev(client->dev, hw->number, port->netdev);
	return 0;
}

static int cx_eth_resume(struct cx_client *client)
{
	struct cx_eth_dev *eth = client->state;
	struct cx_dev *dev = client->dev;

	for (u32 number = 1; number <= CX_MAX_PORTS; number++) {
		struct cx_eth_port **slot = &eth->ports[number - 1];
		struct cx_port *hw = cx_port(dev, number);
		int err = -EOPNOTSUPP;

		if (hw && hw->type == CX_PORT_ETH)
			err = cx_eth_resume_one(client, slot, hw);
		if (err == -EOPNOTSUPP && *slot) {
			cx_info(dev, "%s goes, since port %u can no longer have a netdev\n",
				netdev_name((*slot)->netdev), number);
			cx_eth_port_remove(slot);
		} else if (err && err != -EOPNOTSUPP) {
			cx_err(dev, "cannot start the netdev of port %u: %pe\n", number,
			       ERR_PTR(err));
			cx_eth_suspend(client, true);
			return err;
		}
	}
	return 0;
}

static void cx_eth_release(struct cx_client *client)
{
	struct cx_eth_dev *eth = client->state;

	for (int i = CX_MAX_PORTS - 1; i >= 0; i--)
		if (eth->ports[i])
			cx_eth_port_remove(&eth->ports[i]);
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

static struct cx_client_driver cx_eth_driver = {
	CX_CLIENT_DRIVER(cx_eth_ids),
	.state_size = sizeof(struct cx_eth_dev),
	.resume = cx_eth_resume,
	.suspend = cx_eth_suspend,
	.release = cx_eth_release,
};
module_driver(cx_eth_driver, cx_client_register, cx_client_unregister);

MODULE_DESCRIPTION("Mellanox ConnectX adapters: Ethernet ports");
MODULE_LICENSE("GPL");
