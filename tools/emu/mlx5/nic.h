/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The Ethernet side of a function.
 *
 * A frame from the wire must first be the function's (nic.c). RoCE then goes to
 * the engine. Anything else walks the flow tables (steer.c) to a TIR (tir.c),
 * which picks a receive queue (frames.c).
 */
#ifndef CXEMU_MLX5_NIC_H
#define CXEMU_MLX5_NIC_H

#include "engine/engine.h"
#include "ethernet/ethernet.h"
#include "ifc.h"
#include "object.h"

#define FCS_BYTES		4
#define SMALLEST_ETHERNET_MTU	68
#define LARGEST_ETHERNET_MTU(hca) hca_setting(hca, "firmware.max_ethernet_mtu")
#define FEC_SLOTS		16
#define PORT_BUFFERS		10
#define SHARED_POOLS		2

/* Of the input of MODIFY_NIC_VPORT_CONTEXT. */
#define SELECTS(in, name)	IFC_GET(modify_nic_vport_context_in, in, field_select.name)
#define GIVEN(in, name)		IFC_GET(modify_nic_vport_context_in, in, nic_vport_context.name)

struct hca_qp;

enum address_list {
	LIST_UNICAST,
	LIST_MULTICAST,
	LIST_VLAN,
	ADDRESS_LISTS,
};

/* The capability wqe_inline_mode. */
enum inline_rule {
	INLINE_RULE_L2,
	INLINE_RULE_VPORT,
	INLINE_RULE_NONE,
};

enum inline_mode {
	INLINE_NONE,
	INLINE_L2,
	INLINE_IP,
};

struct traffic_class {
	u8 group;
	u8 bandwidth;
	u8 limit_units;
	u8 limit;
};

/* Links have no rate, so these are kept and read back but shape nothing. */
struct port_qos {
	u8 dcbx_version;
	bool dcbx_willing;
	u8 priority_class[PRIORITIES];
	u8 dscp_priority[DSCP_VALUES];
	struct traffic_class classes[PRIORITIES];
};

struct port_modes {
	u32 chosen;			/* 0 for all */
	bool from_first_list;
	u16 fec[FEC_SLOTS];		/* by speed; 0 leaves it to firmware */
};

struct port_buffer {
	bool lossy;
	u16 cells, xoff, xon;
};

struct port_buffers {
	struct port_buffer buffer[PORT_BUFFERS];
	u32 of_priorities;		/* four bits each, priority 0 lowest */
	u32 pool_cells[2][SHARED_POOLS];
};

struct nic {
	u16 vport_mtu;			/* both MTUs count the header, a tag and the FCS */
	u16 port_mtu;
	bool roce;
	bool no_unicast_loopback;
	bool no_multicast_loopback;
	bool promiscuous_unicast;
	bool promiscuous_multicast;
	bool promiscuous;
	GBytes *lists[ADDRESS_LISTS];	/* entries of 8 bytes; NULL until set */
	GHashTable *l2_table;		/* index -> MAC; NULL until set */
	struct object *root_table;
	struct port_traffic sent, received;	/* without RoCE */
	struct port_qos qos;
	struct port_modes modes;
	struct port_buffers buffers;
	u8 roce_addresses[ROCE_MAX_GIDS][IFC_SIZE(roce_addr_layout)];
};

/* A frame on its way through steering. */
struct arrival {
	const struct frame *frame;
	struct ethernet_headers headers;
	const struct object *domain;	/* of its sender, if it has looped back */
	u32 flow_tag;
	u32 hash;
	u8 hash_type;			/* as a CQE has it */
};

/* nic.c */
void mlx5_nic_reset(struct hca *hca);
void mlx5_nic_apply_mtu(struct hca *hca);
/* Whether frames for @mac come to this function. */
bool mlx5_nic_admits(const struct hca *hca, u64 mac);
/* Whether the port's L2 table has @mac. */
bool mlx5_nic_claims(const struct hca *hca, u64 mac);
bool mlx5_loops_back(struct engine *engine, struct port *port, u64 mac);
/* What every send WQE must hold inline. */
enum inline_mode mlx5_min_inline_mode(const struct hca *hca);
void mlx5_describe_nic_vport(const struct hca *hca, const struct port *port, u8 *context);

/* qos.c */
void mlx5_qos_reset(struct hca *hca);

/* buffers.c. The status is a list of the lossless ones. */
void mlx5_buffers_reset(struct port_buffers *buffers);
struct json_object *mlx5_buffers_status(const struct port_buffers *buffers);

/* steer.c */
void mlx5_steer(struct hca *hca, struct arrival *arrival);

/* tir.c */
void mlx5_tir_receive(struct object *tir, struct arrival *arrival);

/* roce.c */
bool mlx5_admits_roce(struct engine *engine, struct port *port,
		      const struct ethernet_headers *headers);
/* Adds what the table says of the path's source. */
void mlx5_roce_complete_path(const struct hca *hca, struct path *path, unsigned int priority);
/* Fails the command unless a QP may take this path (an "ads"). */
bool mlx5_roce_check_path(struct command *command, const u8 *path);

/* frames.c */
void mlx5_receive_frame(struct engine *engine, struct port *port, const struct frame *frame,
			const struct ethernet_headers *headers);
enum wc_status mlx5_send_frame(struct qp *qp, const struct send_wr *wr, const u8 *bytes,
			       u32 length);
void mlx5_rq_receive(struct hca_qp *rq, const struct arrival *arrival);

#endif
