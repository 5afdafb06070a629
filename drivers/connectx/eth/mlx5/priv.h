/* SPDX-License-Identifier: GPL-2.0 */
/* What mlx5 adds to the common Ethernet port. A function has just one. */
#ifndef CX_ETH_MLX5_PRIV_H
#define CX_ETH_MLX5_PRIV_H

#include <linux/dcbnl.h>

#include <connectx/mlx5/port.h>
#include <connectx/mlx5/steering.h>
#include <connectx/mlx5/vport.h>

#include "eth/eth.h"

/* The flow table's entries, in their order. See filter.c. */
enum {
	CX_MLX5_FIRST_UNICAST = 0,
	CX_MLX5_FIRST_MULTICAST = CX_MLX5_NETDEV_L2_ENTRIES,
	CX_MLX5_BROADCAST = 125,
	CX_MLX5_ALL_MULTICAST,
	CX_MLX5_EVERYTHING,
	CX_MLX5_ENTRIES
};

/* The kinds of frame that are hashed differently. See rss.c. */
#define CX_MLX5_TIRS	7

struct cx_mlx5_eth_filter {
	struct cx_mlx5_flow_table table;
	DECLARE_BITMAP(in_use, CX_MLX5_ENTRIES);
	DECLARE_BITMAP(steered, CX_MLX5_ENTRIES);	/* also in the flow table */
	DECLARE_BITMAP(l2_missing, CX_MLX5_ENTRIES);	/* firmware refused its L2 table entry */
	u8 address[CX_MLX5_ENTRIES][ETH_ALEN];
};

struct cx_mlx5_eth_port {
	struct cx_eth_port base;

	/* Firmware's numbers. A TIS and the TIRs join the queues to the port. */
	u32 pd;
	u32 domain;
	u32 tis;
	bool has_objects;		/* those three, and the key */
	u32 rqt;
	u32 tirs[CX_MLX5_TIRS];
	struct cx_mlx5_flow_table kinds;	/* leads each kind to its TIR */

	u8 inline_mode;			/* enum mlx5_inline_modes */
	struct cx_mlx5_eth_filter filter;

	u32 q_counter;			/* for the receive queues; 0 if there is none */
	u32 features;			/* enum cx_mlx5_port_feature; none if the port is not ours */
	bool sizes_buffers;		/* in firmware's place */
	struct dcbnl_buffer buffers;

	/* What firmware's settings cannot tell of how they came about. */
	u8 selection[IEEE_8021QAZ_MAX_TCS];	/* IEEE_8021QAZ_TSA_* */
	unsigned long shareless;		/* ETS classes with a share of 0 */
};

struct cx_mlx5_eth_queue {
	struct cx_eth_queue base;
	u16 register_offset;		/* of the next doorbell */
};

#define to_cx_mlx5_queue(p)	container_of(p, struct cx_mlx5_eth_queue, base)
#define to_cx_mlx5_port(p)	container_of(p, struct cx_mlx5_eth_port, base)

static inline struct cx_mlx5_dev *cx_mlx5_of(const struct cx_eth_port *port)
{
	return to_cx_mlx5(port->dev);
}

/* Only such a function may change what the port's functions share. */
static inline bool cx_mlx5_eth_owns_port(const struct cx_eth_port *port)
{
	return MLX5_CAP_GEN(cx_mlx5_of(port), vport_group_manager);
}

static inline bool cx_mlx5_eth_has(const struct cx_eth_port *port, enum cx_mlx5_port_feature feature)
{
	return to_cx_mlx5_port(port)->features & feature;
}

/* queues.c */
int cx_mlx5_eth_cq_create(struct cx_eth_queue *queue);
void cx_mlx5_eth_cq_destroy(struct cx_eth_queue *queue);
int cx_mlx5_eth_cq_moderate(struct cx_eth_queue *queue, u16 frames, u16 usecs);
int cx_mlx5_eth_wq_create(struct cx_eth_queue *queue);
void cx_mlx5_eth_wq_destroy(struct cx_eth_queue *queue);

/* datapath.c */
extern const struct cx_eth_formats cx_mlx5_eth_formats;
netdev_tx_t cx_mlx5_eth_xmit(struct cx_eth_queue *sq, struct sk_buff *skb);
void cx_mlx5_eth_sq_poll(struct cx_eth_queue *sq, int budget);
int cx_mlx5_eth_rq_poll(struct cx_eth_queue *rq, int budget);
void cx_mlx5_eth_cq_arm(struct cx_eth_port *port, struct cx_eth_cq *cq, u32 sn, u32 index);

/* rss.c */
int cx_mlx5_eth_steering_open(struct cx_eth_port *port);
int cx_mlx5_eth_steering_move(struct cx_eth_port *port, const struct cx_eth_queues *to);
void cx_mlx5_eth_steering_close(struct cx_eth_port *port);

/* filter.c */
void cx_mlx5_eth_filter_limits(struct cx_eth_port *port);
int cx_mlx5_eth_open_filter(struct cx_mlx5_eth_port *port);
void cx_mlx5_eth_close_filter(struct cx_mlx5_eth_port *port);
int cx_mlx5_eth_set_filter(struct cx_eth_port *port, const struct cx_eth_filter *filter);

/* link.c */
u32 cx_mlx5_eth_max_mtu(const struct cx_eth_port *port);
int cx_mlx5_eth_set_mtu(struct cx_eth_port *port, u32 mtu);
int cx_mlx5_eth_set_link(struct cx_eth_port *port, bool up);
int cx_mlx5_eth_get_link_modes(struct cx_eth_port *port, struct ethtool_link_ksettings *out);
int cx_mlx5_eth_set_link_modes(struct cx_eth_port *port, const struct cx_eth_modes *to);
int cx_mlx5_eth_get_fec(struct cx_eth_port *port, struct ethtool_fecparam *out);
int cx_mlx5_eth_set_fec(struct cx_eth_port *port, u32 fec);
int cx_mlx5_eth_set_beacon(struct cx_eth_port *port, bool on);
void cx_mlx5_eth_retrain(struct cx_eth_port *port);
int cx_mlx5_eth_get_pause(struct cx_eth_port *port, bool *rx, bool *tx);
int cx_mlx5_eth_set_pause(struct cx_eth_port *port, bool rx, bool tx);
int cx_mlx5_eth_read_module(struct cx_eth_port *port, u8 i2c_address, u8 page,
			    u16 offset, u16 size, u8 *data);

/* dcb.c */
int cx_mlx5_eth_get_pfc(struct cx_eth_port *port, struct ieee_pfc *pfc);
int cx_mlx5_eth_set_pfc(struct cx_eth_port *port, u8 priorities);
int cx_mlx5_eth_get_ets(struct cx_eth_port *port, struct ieee_ets *ets);
int cx_mlx5_eth_set_ets(struct cx_eth_port *port, const struct ieee_ets *ets);
int cx_mlx5_eth_set_dscp(struct cx_eth_port *port, const u8 *priorities);
int cx_mlx5_eth_get_limits(struct cx_eth_port *port, u32 *mbps);
int cx_mlx5_eth_set_limits(struct cx_eth_port *port, const u32 *mbps);
bool cx_mlx5_eth_runs_dcbx(struct cx_eth_port *port);
int cx_mlx5_eth_set_dcbx(struct cx_eth_port *port, bool host);

/* buffer.c. Without @pause, a refit goes by how the port pauses now. */
int cx_mlx5_eth_get_buffers(struct cx_eth_port *port, struct dcbnl_buffer *buffers);
int cx_mlx5_eth_set_buffers(struct cx_eth_port *port, const struct dcbnl_buffer *buffers);
int cx_mlx5_eth_refit_buffers(struct cx_eth_port *port, u32 mtu, const struct cx_mlx5_pause *pause);

/* counters.c */
int cx_mlx5_eth_report_counters(struct cx_eth_port *port, struct cx_eth_report *report);
int cx_mlx5_eth_fill_groups(struct cx_eth_port *port, const struct cx_eth_groups *to);
int cx_mlx5_eth_read_pauses(struct cx_eth_port *port, u8 priority, u64 *sent, u64 *received);

#endif
