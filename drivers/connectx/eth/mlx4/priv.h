/* SPDX-License-Identifier: GPL-2.0 */
/* What mlx4 adds to an Ethernet port, and the hooks that port.c gathers. */
#ifndef CX_ETH_MLX4_PRIV_H
#define CX_ETH_MLX4_PRIV_H

#include <net/dcbnl.h>

#include <connectx/mlx4/counters.h>
#include <connectx/mlx4/cq.h>
#include <connectx/mlx4/port.h>
#include <connectx/mlx4/qp.h>
#include <connectx/mlx4/steering.h>

#include "eth/eth.h"

/* Half of the MAC table is left for the addresses that RoCE sends from. */
#define CX_MLX4_MAX_UNICAST		64U
#define CX_MLX4_MAX_MULTICAST	256

/* One direction of the port: a QP of which only that half is used. */
struct cx_mlx4_eth_queue {
	struct cx_eth_queue base;
	struct cx_mlx4_mtt mtt;
	struct cx_mlx4_cq cq;
};

/* An address that the card has been told to receive. */
struct cx_mlx4_eth_rule {
	u8 address[ETH_ALEN];
	u16 mac_index;			/* of a unicast one */
};

struct cx_mlx4_eth_port {
	struct cx_eth_port base;
	u32 pd;
	struct cx_mlx4_mpt key;
	u32 rx_qpn;			/* where the rules lead */
	bool has_rss_qp;		/* that is one, and no receive queue */

	struct cx_mlx4_eth_settings settings;
	struct ieee_ets ets;
	u32 limits[CX_MLX4_TCS];
	u8 announced_mac[ETH_ALEN];	/* the one that firmware takes for the host's */

	bool catches[MLX4_NUM_STEERS];	/* whatever matches no rule */
	unsigned int num_rules;
	struct cx_mlx4_eth_rule rules[CX_MLX4_MAX_UNICAST + CX_MLX4_MAX_MULTICAST + 1];
};

#define to_cx_mlx4_port(p)	container_of(p, struct cx_mlx4_eth_port, base)
#define to_cx_mlx4_queue(p)	container_of(p, struct cx_mlx4_eth_queue, base)
#define cx_mlx4_of(port)		to_cx_mlx4((port)->dev)

/* The card knows a netdev's own multicast by the counter that its QPs name. */
static inline bool cx_mlx4_eth_checks_source(const struct cx_eth_port *port)
{
	const struct cx_mlx4_dev *mdev = cx_mlx4_of(port);

	return mdev->caps.checks_loopback &&
	       cx_mlx4_port_counter(mdev, port->hw->number, false) != cx_mlx4_sink_counter(mdev);
}

/* counters.c */
int cx_mlx4_eth_report_counters(struct cx_eth_port *port, struct cx_eth_report *report);
int cx_mlx4_eth_fill_groups(struct cx_eth_port *port, const struct cx_eth_groups *to);
int cx_mlx4_eth_read_pauses(struct cx_eth_port *port, struct ieee_pfc *pfc);

/* filter.c */
void cx_mlx4_eth_close_filter(struct cx_eth_port *port);
int cx_mlx4_eth_set_filter(struct cx_eth_port *port, const struct cx_eth_filter *filter);

/* link.c */
int cx_mlx4_eth_set_link(struct cx_eth_port *port, bool up);
int cx_mlx4_eth_get_link_modes(struct cx_eth_port *port, struct ethtool_link_ksettings *out);
int cx_mlx4_eth_set_link_modes(struct cx_eth_port *port, const struct cx_eth_modes *to);
int cx_mlx4_eth_set_beacon(struct cx_eth_port *port, bool on);
int cx_mlx4_eth_read_module(struct cx_eth_port *port, u8 i2c_address, u8 page, u16 offset,
			    u16 size, u8 *data);

/* port.c */
void cx_mlx4_eth_announce_mac(struct cx_eth_port *port, const u8 *mac);

/* queues.c */
int cx_mlx4_eth_cq_create(struct cx_eth_queue *queue);
void cx_mlx4_eth_cq_destroy(struct cx_eth_queue *queue);
int cx_mlx4_eth_cq_moderate(struct cx_eth_queue *queue, u16 frames, u16 usecs);
int cx_mlx4_eth_wq_create(struct cx_eth_queue *queue);
void cx_mlx4_eth_wq_destroy(struct cx_eth_queue *queue);
int cx_mlx4_eth_steering_open(struct cx_eth_port *port);
int cx_mlx4_eth_steering_move(struct cx_eth_port *port, const struct cx_eth_queues *to);
void cx_mlx4_eth_steering_close(struct cx_eth_port *port);

/* datapath.c */
extern const struct cx_eth_formats cx_mlx4_eth_formats;
netdev_tx_t cx_mlx4_eth_xmit(struct cx_eth_queue *sq, struct sk_buff *skb);
void cx_mlx4_eth_sq_poll(struct cx_eth_queue *sq, int budget);
int cx_mlx4_eth_rq_poll(struct cx_eth_queue *rq, int budget);
void cx_mlx4_eth_cq_arm(struct cx_eth_port *port, struct cx_eth_cq *cq, u32 sn, u32 index);

#endif
