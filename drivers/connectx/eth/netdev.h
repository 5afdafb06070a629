/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of the common half offer each other. */
#ifndef CX_ETH_NETDEV_H
#define CX_ETH_NETDEV_H

#include <linux/if_vlan.h>

#include "compat/netdev.h"
#include "eth/eth.h"

/* The most that a frame has beyond the MTU: two VLAN tags, and perhaps its FCS. */
#define CX_ETH_OVERHEAD		(ETH_HLEN + 2 * VLAN_HLEN + ETH_FCS_LEN)
/* So that an entry of the receive ring is at most one block: four buffers. */
#define CX_ETH_MAX_MTU		12288
#define CX_ETH_MIN_ENTRIES	64
#define CX_ETH_MAX_ENTRIES	8192

#define cx_eth_for_each_channel(port, set, channel)	\
	for (channel = (port)->channels; channel < (port)->channels + (set)->config.channels; channel++)

/* What the port's work item is to do. */
enum cx_eth_task {
	CX_ETH_RESTART,
	CX_ETH_FILTER,
	CX_ETH_CARRIER,
};

static inline void cx_eth_schedule(struct cx_eth_port *port, enum cx_eth_task task)
{
	set_bit(task, &port->tasks);
	mod_delayed_work(system_long_wq, &port->work, 0);
}

/* Calls an optional hook that may sleep. */
#define cx_eth_call(port, hook, ...) ({					\
	int __ret = -EOPNOTSUPP;					\
	mutex_lock(&(port)->lock);					\
	if (!(port)->hw)						\
		__ret = -ENODEV;					\
	else if ((port)->family->hook)					\
		__ret = (port)->family->hook(port, __VA_ARGS__);	\
	mutex_unlock(&(port)->lock);					\
	__ret;								\
})

/* netdev.c. The first two need the port's lock. */
int cx_eth_bring_up(struct cx_eth_port *port);
void cx_eth_take_down(struct cx_eth_port *port);
void cx_eth_netdev_init(struct cx_eth_port *port);

/* filter.c. Needs the port's lock. */
int cx_eth_apply_filter(struct cx_eth_port *port, const u8 *own);

/* config.c. The last needs RTNL and the port's lock. */
void cx_eth_config_init(struct cx_eth_port *port);
int cx_eth_config_fit(struct cx_eth_port *port);
void cx_eth_set_xps(struct cx_eth_port *port, u32 channels);
u32 cx_eth_max_entries(const struct cx_eth_port *port);
void cx_eth_spread_evenly(const struct cx_eth_port *port, struct cx_eth_config *config);
int cx_eth_reconfigure(struct cx_eth_port *port, const struct cx_eth_config *config);

/* channel.c */
int cx_eth_channels_alloc(struct cx_eth_port *port);
void cx_eth_channels_free(struct cx_eth_port *port);
struct cx_eth_queues *cx_eth_queues_open(struct cx_eth_port *port,
					 const struct cx_eth_config *config);
void cx_eth_queues_close(struct cx_eth_queues *set);
void cx_eth_channels_start(struct cx_eth_port *port);
void cx_eth_channels_stop(struct cx_eth_port *port, bool drain);

/* queue.c. A queue is allocated, given its buffers, and then created. */
struct cx_eth_queue *cx_eth_queue_alloc(struct cx_eth_queues *set, struct cx_eth_channel *channel,
					enum cx_eth_way way, u8 shift);
void cx_eth_queue_free(struct cx_eth_queue *queue);
int cx_eth_queue_create(struct cx_eth_queue *queue);
void cx_eth_queue_destroy(struct cx_eth_queue *queue);
void cx_eth_cq_seek(struct cx_eth_queue *queue);
void cx_eth_queue_failed(struct cx_eth_queue *queue, u8 syndrome);

/* tx.c */
struct cx_eth_queue *cx_eth_sq_open(struct cx_eth_queues *set, struct cx_eth_channel *channel);
void cx_eth_sq_close(struct cx_eth_queue *sq);
netdev_tx_t cx_eth_xmit(struct sk_buff *skb, struct net_device *netdev);
netdev_tx_t cx_eth_xmit_any(struct cx_eth_queue *sq, struct sk_buff *skb);
netdev_tx_t cx_eth_drop_frame(struct cx_eth_queue *sq, struct sk_buff *skb);
void cx_eth_unmap(struct cx_eth_queue *sq, u32 block, u32 count);
void cx_eth_sq_stop(struct cx_eth_queue *sq);
void cx_eth_sq_advance(struct cx_eth_queue *sq, u32 tail, u32 frames, u32 bytes);
netdev_features_t cx_eth_features_check(struct sk_buff *skb, struct net_device *netdev,
					netdev_features_t features);

/* rx.c */
bool cx_eth_same_buffers(u32 mtu, u32 other);
struct cx_eth_queue *cx_eth_rq_open(struct cx_eth_queues *set, struct cx_eth_channel *channel);
void cx_eth_rq_close(struct cx_eth_queue *rq);
bool cx_eth_rq_refill(struct cx_eth_queue *rq, gfp_t gfp);
void cx_eth_take_rest(struct cx_eth_queue *rq, struct sk_buff *skb, u32 length);
void cx_eth_rq_failed(struct cx_eth_queue *rq, u8 syndrome);

/* moderation.c. The last needs RTNL. */
void cx_eth_moderation_start(struct cx_eth_queue *queue);
void cx_eth_moderation_stop(struct cx_eth_queue *queue);
void cx_eth_moderation_sample(struct cx_eth_queue *queue);
int cx_eth_set_moderation(struct cx_eth_port *port,
			  const struct cx_eth_moderation to[CX_ETH_WAYS]);

/* stamps.c */
void cx_eth_get_stamping(struct net_device *netdev, int *tx_type, int *rx_filter);
int cx_eth_set_stamping(struct net_device *netdev, int tx_type, int *rx_filter);
void cx_eth_stamp_received(struct cx_eth_port *port, struct sk_buff *skb, const void *cqe);
void cx_eth_stamp_sent(struct cx_eth_port *port, struct sk_buff *skb, const void *cqe);

/* vf.c */
int cx_eth_get_vf_config(struct net_device *netdev, int vf, struct ifla_vf_info *info);
int cx_eth_get_vf_stats(struct net_device *netdev, int vf, struct ifla_vf_stats *stats);
int cx_eth_set_vf_mac(struct net_device *netdev, int vf, u8 *mac);
int cx_eth_set_vf_vlan(struct net_device *netdev, int vf, u16 vlan, u8 priority, __be16 protocol);
int cx_eth_set_vf_rate(struct net_device *netdev, int vf, int min_mbps, int max_mbps);
int cx_eth_set_vf_spoofchk(struct net_device *netdev, int vf, bool on);
int cx_eth_set_vf_trust(struct net_device *netdev, int vf, bool on);
int cx_eth_set_vf_link_state(struct net_device *netdev, int vf, int state);

/* stats.c. The last three are the start of "ethtool -S". */
void cx_eth_stats_init(struct net_device *netdev);
void cx_eth_get_stats(struct net_device *netdev, struct rtnl_link_stats64 *stats);
void cx_eth_report_channels(const struct cx_eth_port *port, struct cx_eth_report *report);

/* settings.c. All need RTNL. */
int cx_eth_set_pause(struct cx_eth_port *port, bool rx, bool tx);
int cx_eth_set_pfc(struct cx_eth_port *port, u8 priorities);
const char *cx_eth_ets_fault(const struct ieee_ets *ets, u8 classes);
int cx_eth_set_ets(struct cx_eth_port *port, const struct ieee_ets *ets);
int cx_eth_apply_dscp(struct cx_eth_port *port);
int cx_eth_set_link_modes(struct cx_eth_port *port, const struct cx_eth_modes *modes);
int cx_eth_set_fec(struct cx_eth_port *port, u32 fec);
int cx_eth_set_limits(struct cx_eth_port *port, const u32 *mbps);
int cx_eth_set_buffers(struct cx_eth_port *port, const struct dcbnl_buffer *buffers);
int cx_eth_set_dcbx(struct cx_eth_port *port, bool host);
int cx_eth_replay_settings(struct cx_eth_port *port);

extern const struct ethtool_ops cx_eth_ethtool_ops;
extern const struct dcbnl_rtnl_ops cx_eth_dcb_ops;

static inline struct cx_eth_stats *cx_eth_stats_of(const struct cx_eth_queue *queue)
{
	return &queue->channel->stats[queue->sends];
}

#endif
