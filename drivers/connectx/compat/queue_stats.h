/* SPDX-License-Identifier: GPL-2.0 */
/* Older kernels cannot ask for a queue's statistics. See compat.h for the rule. */
#ifndef CX_COMPAT_QUEUE_STATS_H
#define CX_COMPAT_QUEUE_STATS_H

#include <linux/netdevice.h>

#ifdef CX_HAVE_STAT_OPS
#include <net/netdev_queues.h>

#define cx_set_stat_ops(netdev, ops)	((netdev)->stat_ops = (ops))
#else
struct netdev_queue_stats_rx {
	u64 packets;
	u64 bytes;
};

#define netdev_queue_stats_tx	netdev_queue_stats_rx

struct netdev_stat_ops {
	const void *get_queue_stats_rx;
	const void *get_queue_stats_tx;
	const void *get_base_stats;
};

static inline void cx_set_stat_ops(struct net_device *netdev, const struct netdev_stat_ops *ops)
{
}
#endif

#endif
