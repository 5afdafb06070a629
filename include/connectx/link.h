/* SPDX-License-Identifier: GPL-2.0 */
/* An Ethernet port's link and netdev, which eth provides and ib follows. */
#ifndef CONNECTX_LINK_H
#define CONNECTX_LINK_H

#include <connectx/device.h>

struct devlink_port;
struct net_device;

struct cx_link {
	bool up;
	u32 mbps;			/* over all lanes; 0 if unknown */
	u32 lanes;
	u32 mtu;			/* the netdev's; only from cx_netdev_link() */
};

int cx_query_link(struct cx_dev *dev, u32 port, struct cx_link *link);
void cx_forget_link(struct cx_dev *dev, u32 port);
int cx_netdev_link(struct cx_dev *dev, u32 port, struct cx_link *link);
void cx_netdev_mac(struct cx_dev *dev, u32 port, u8 *mac);

void cx_netdev_prepare(struct cx_dev *dev, u32 port, struct net_device *netdev);
void cx_set_netdev(struct cx_dev *dev, u32 port, struct net_device *netdev);
struct devlink_port *cx_devlink_port(struct cx_dev *dev, u32 port);

/* @changed may sleep. It first hears of each netdev that is already there. */
struct cx_netdev_watcher {
	void (*changed)(struct cx_netdev_watcher *watcher, u32 port,
			struct net_device *netdev);
};

void cx_watch_netdevs(struct cx_dev *dev, struct cx_netdev_watcher *watcher);

#endif
