/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of the common half offer each other. */
#ifndef CX_ETH_NETDEV_H
#define CX_ETH_NETDEV_H

#include "compat/netdev.h"
#include "eth/eth.h"

/* What the port's work item is to do. */
enum cx_eth_chore {
	CX_ETH_RESTART,
	CX_ETH_FILTER,
	CX_ETH_CARRIER,
};

static inline void cx_eth_schedule(struct cx_eth_port *port, enum cx_eth_chore chore)
{
	set_bit(chore, &port->chores);
	schedule_work(&port->work);
}

/* Calls an optional hook that may sleep. */
#define cx_eth_call(port, hook, ...) ({					\
	int __ret = -EOPNOTSUPP;					\
	mutex_lock(&(port)->lock);					\
	if ((port)->family->hook)					\
		__ret = (port)->family->hook(port, __VA_ARGS__);	\
	mutex_unlock(&(port)->lock);					\
	__ret;								\
})

/* queues.c */
int cx_eth_queues_open(struct cx_eth_port *port, u32 mtu);
void cx_eth_queues_close(struct cx_eth_port *port);
netdev_tx_t cx_eth_xmit(struct sk_buff *skb, struct net_device *netdev);
int cx_eth_poll(struct napi_struct *napi, int budget);

/* The most that a frame has beyond the MTU: two VLAN tags, and perhaps its FCS. */
#define CX_ETH_OVERHEAD		(ETH_HLEN + 2 * VLAN_HLEN + ETH_FCS_LEN)
/* So that an entry of the receive ring is at most one block. */
#define CX_ETH_MAX_RX_FRAGS	4

extern const struct ethtool_ops cx_eth_ethtool_ops;
extern const struct dcbnl_rtnl_ops cx_eth_dcb_ops;

#endif
