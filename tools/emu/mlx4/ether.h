/* SPDX-License-Identifier: GPL-2.0 */
/* The Ethernet half of the firmware: a port's tables, plain frames and RoCE. */
#ifndef CXEMU_MLX4_ETHER_H
#define CXEMU_MLX4_ETHER_H

#include "ethernet/ethernet.h"
#include "mlx4.h"

#define LINK_TYPE_ETHERNET	1	/* in a path */
#define ROCE_MODE_V2		2	/* in a QP's context, and in a port's settings */

enum offload {
	OFFLOAD_IP_CHECKSUM		= BIT(0),
	OFFLOAD_TRANSPORT_CHECKSUM	= BIT(1),
};

/* What a CQE says about a frame. */
struct frame_details {
	const struct frame *frame;
	const struct ethernet_headers *headers;
	u32 hash;
};

/* ether_port.c */
void mlx4_reset_ethernet(struct mlx4 *hca, struct port *port);
bool mlx4_set_ethernet_port(struct call *call);
bool mlx4_set_vlan_filter(struct call *call);
bool mlx4_set_multicast_filter(struct call *call);
bool mlx4_read_module(struct call *call, const struct port *port);

/* ether_stats.c */
bool mlx4_dump_eth_stats(struct call *call);

/* modes.c */
bool mlx4_access_register(struct call *call);
bool mlx4_set_beacon(struct call *call);

/* frames.c */
bool mlx4_check_rss(struct call *call, const struct qp_attr *attr);
enum wc_status mlx4_send_frame(struct qp *qp, const struct send_wr *wr, const u8 *bytes,
			       u32 length);
void mlx4_receive_frame(struct engine *engine, struct port *port, const struct frame *frame,
			const struct ethernet_headers *headers);
void mlx4_describe_frame(const struct frame_details *details, u8 *cqe);

/* roce.c */
bool mlx4_configure_roce(struct call *call);
bool mlx4_query_configuration(struct call *call);
bool mlx4_set_gids(struct call *call, struct port *port);
bool mlx4_set_roce_addresses(struct call *call, struct port *port);
bool mlx4_check_link(struct call *call, const struct mlx4_qp *qp, const u8 *context,
		     const struct path *path);
void mlx4_resolve_roce_path(void *object, void *hca);
bool mlx4_loops_back(struct engine *engine, struct port *port, u64 mac);
bool mlx4_admits_roce(struct engine *engine, struct port *port,
		      const struct ethernet_headers *headers);
void mlx4_describe_roce(const struct roce_link *link, u8 *cqe);

#endif
