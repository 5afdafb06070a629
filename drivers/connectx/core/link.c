// SPDX-License-Identifier: GPL-2.0
/* Each Ethernet port's link and netdev, held here so that ib and eth stay apart. */
#include <linux/etherdevice.h>
#include <linux/slab.h>

#include "compat/devlink.h"
#include "core/core.h"

struct cx_links {
	struct mutex link_lock;		/* protects each port's @link */
	unsigned long known;		/* bit N: port N's is current */
	struct mutex netdev_lock;	/* protects @watcher, and changes of netdev */
	struct cx_netdev_watcher *watcher;
	struct cx_listener listener;
	struct {
		struct cx_link link;
		struct net_device __rcu *netdev;
	} port[CX_MAX_PORTS + 1];
};

/**
 * cx_devlink_port() - find a port's devlink port
 * @dev: the function
 * @number: the port's
 *
 * Return: it, which devlink's lock or a bound client keeps.
 */
struct devlink_port *cx_devlink_port(struct cx_dev *dev, u32 number)
{
	return cx_start(dev)->devlink_ports[number - 1];
}
EXPORT_SYMBOL_GPL(cx_devlink_port);

/**
 * cx_netdev_prepare() - have a netdev take its name from its port
 * @dev: the function
 * @number: the port's
 * @netdev: not yet registered
 */
void cx_netdev_prepare(struct cx_dev *dev, u32 number, struct net_device *netdev)
{
	SET_NETDEV_DEV(netdev, &dev->pdev->dev);
	netdev->dev_port = number - 1;
	cx_devlink_link_netdev(cx_devlink_port(dev, number), netdev);
}
EXPORT_SYMBOL_GPL(cx_netdev_prepare);

/* An Ethernet port gets its type from its netdev. */
void cx_devlink_show_types(struct cx_dev *dev, bool show)
{
	struct cx_port *port;

	cx_for_each_active_port(dev, port) {
		if (port->type != CX_PORT_IB)
			cx_devlink_await_netdev(cx_devlink_port(dev, port->number));
		else if (show)
			devlink_port_type_ib_set(cx_devlink_port(dev, port->number), NULL);
		else
			devlink_port_type_clear(cx_devlink_port(dev, port->number));
	}
}

/**
 * cx_forget_link() - have the next query ask firmware, which was just told to change a link
 * @dev: the function
 * @number: the port's
 */
void cx_forget_link(struct cx_dev *dev, u32 number)
{
	clear_bit(number, &cx_start(dev)->links->known);
}
EXPORT_SYMBOL_GPL(cx_forget_link);

/**
 * cx_query_link() - read an Ethernet port's link
 * @dev: the function
 * @number: the port's
 * @link: takes it
 *
 * Firmware is asked only if it has raised an event for the port since the last time.
 */
int cx_query_link(struct cx_dev *dev, u32 number, struct cx_link *link)
{
	const struct cx_port *port = cx_port(dev, number);
	struct cx_links *links = cx_start(dev)->links;
	int err = 0;

	*link = (struct cx_link){};
	if (!port || port->type != CX_PORT_ETH)
		return -EINVAL;

	mutex_lock(&links->link_lock);
	/* Marked first, so that an event during the query is not lost. */
	if (!test_and_set_bit(number, &links->known)) {
		err = dev->id->family->query_link(dev, port, link);
		links->port[number].link = *link;
		if (err)
			cx_forget_link(dev, number);
	}
	*link = links->port[number].link;
	mutex_unlock(&links->link_lock);
	return err;
}
EXPORT_SYMBOL_GPL(cx_query_link);

/**
 * cx_netdev_link() - cx_query_link(), but up only while the netdev runs and has a carrier
 * @dev: the function
 * @number: the port's
 * @link: takes it, with the netdev's MTU
 */
int cx_netdev_link(struct cx_dev *dev, u32 number, struct cx_link *link)
{
	const struct net_device *netdev;
	int err = cx_query_link(dev, number, link);

	if (err)
		return err;

	rcu_read_lock();
	netdev = rcu_dereference(cx_start(dev)->links->port[number].netdev);
	link->up = netdev && netif_running(netdev) && netif_carrier_ok(netdev);
	link->mtu = netdev ? READ_ONCE(netdev->mtu) : 0;
	rcu_read_unlock();
	return 0;
}
EXPORT_SYMBOL_GPL(cx_netdev_link);

/**
 * cx_netdev_mac() - read the address from which an Ethernet port sends
 * @dev: the function
 * @number: the port
 * @mac: gets its netdev's address, or without a netdev the port's own
 */
void cx_netdev_mac(struct cx_dev *dev, u32 number, u8 *mac)
{
	const struct net_device *netdev;

	rcu_read_lock();
	netdev = rcu_dereference(cx_start(dev)->links->port[number].netdev);
	if (netdev)
		memcpy(mac, netdev->dev_addr, ETH_ALEN);
	else
		u64_to_ether_addr(cx_port(dev, number)->mac, mac);
	rcu_read_unlock();
}
EXPORT_SYMBOL_GPL(cx_netdev_mac);

/**
 * cx_set_netdev() - say which netdev a port has during this start of firmware
 * @dev: the function
 * @number: the port
 * @netdev: a registered netdev, or NULL before it is detached
 *
 * Context: takes RTNL. Unregistering a netdev waits for the RCU readers above.
 */
void cx_set_netdev(struct cx_dev *dev, u32 number, struct net_device *netdev)
{
	struct cx_links *links = cx_start(dev)->links;
	struct net_device *old;

	guard(mutex)(&links->netdev_lock);
	old = rcu_replace_pointer(links->port[number].netdev, netdev,
				  lockdep_is_held(&links->netdev_lock));
	cx_devlink_tell_netdev(cx_devlink_port(dev, number), netdev ?: old, netdev);
	if (links->watcher)
		links->watcher->changed(links->watcher, number, netdev);
}
EXPORT_SYMBOL_GPL(cx_set_netdev);

/**
 * cx_watch_netdevs() - hear of the netdevs that come and go
 * @dev: the function
 * @watcher: the device's only one, or NULL to end the watch
 */
void cx_watch_netdevs(struct cx_dev *dev, struct cx_netdev_watcher *watcher)
{
	struct cx_links *links = cx_start(dev)->links;
	struct net_device *netdev;
	struct cx_port *port;

	mutex_lock(&links->netdev_lock);
	links->watcher = watcher;
	cx_for_each_active_port(dev, port) {
		netdev = rcu_dereference_protected(links->port[port->number].netdev,
						   lockdep_is_held(&links->netdev_lock));
		if (watcher && netdev)
			watcher->changed(watcher, port->number, netdev);
	}
	mutex_unlock(&links->netdev_lock);
}
EXPORT_SYMBOL_GPL(cx_watch_netdevs);

static void cx_link_listener(struct cx_listener *listener, enum cx_event event,
			     struct cx_port *port)
{
	clear_bit(port->number, &container_of(listener, struct cx_links, listener)->known);
}

int cx_links_start(struct cx_dev *dev)
{
	struct cx_links *links = kzalloc(sizeof(*links), GFP_KERNEL);

	if (!links)
		return -ENOMEM;

	mutex_init(&links->link_lock);
	mutex_init(&links->netdev_lock);
	links->listener.events = CX_LINK_EVENTS;
	links->listener.event = cx_link_listener;
	cx_start(dev)->links = links;
	/* Ahead of the clients, which will ask for the link when they hear. */
	cx_subscribe(dev, &links->listener);
	return 0;
}

void cx_links_stop(struct cx_dev *dev)
{
	cx_unsubscribe(dev, &cx_start(dev)->links->listener);
	kfree(cx_start(dev)->links);
}
