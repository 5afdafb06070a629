// SPDX-License-Identifier: GPL-2.0
/* The addresses that the port is to receive, from the netdev's lists. */
#include "eth/netdev.h"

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
int cx_eth_apply_filter(struct cx_eth_port *port, const u8 *own)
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
