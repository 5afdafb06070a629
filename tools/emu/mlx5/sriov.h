/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Virtual functions, as their physical function manages them.
 *
 * Each is a card with firmware of its own, which runs only while the physical
 * function's driver has it enabled (sriov.c) and gives it pages (pages.c). Its
 * function number is also its vport's, and the physical function's are both 0.
 * On Ethernet the embedded switch (eswitch.c) stands between the vports and the
 * wire, as the driver has set it up (eswitch_vport.c, flow.c, scheduling.c).
 */
#ifndef CXEMU_MLX5_SRIOV_H
#define CXEMU_MLX5_SRIOV_H

#include "engine/timer.h"
#include "fabric/port.h"
#include "object.h"

#define VPORT_UPLINK		0xffff
#define ESWITCH_MAX_LEVEL	255
#define ESWITCH_LOG_TABLE_SIZE	16

#define MANAGES_ESWITCH		.needs = CAP_FIELD(eswitch_manager)

/* What a function can change in its NIC vport, and its manager watch for. */
enum vport_change {
	CHANGED_UNICAST		= BIT(0),
	CHANGED_MULTICAST	= BIT(1),
	CHANGED_VLANS		= BIT(2),
	CHANGED_PROMISCUITY	= BIT(3),
	CHANGED_MTU		= BIT(4),
};

/**
 * struct managed - what the physical function's driver has made of a function
 * @enabled: by ENABLE_HCA with its number
 * @ingress_acl: the root of the tables that judge what it sends
 * @egress_acl: likewise, what it is to receive
 * @strips: it receives frames without their VLAN tag
 * @inserts: those that it sends without one get @tag
 * @tag: the priority and the VLAN ID
 * @watched: the changes that raise an event; raising it disarms them all
 * @changes: those since the last event
 * @element: its place in the scheduling tree, or NULL
 *
 * The function's own resets leave all this alone. So they do its GUIDs, MAC and
 * link policy, which its port holds.
 */
struct managed {
	bool enabled;
	struct object *ingress_acl;
	struct object *egress_acl;
	bool strips;
	bool inserts;
	u16 tag;
	unsigned int watched;
	unsigned int changes;
	struct object *element;
};

struct shaper {
	int64_t busy_until;		/* in nanoseconds: what was sent has then had its time */
	struct engine_timer timer;
	u64 pauses;
};

/* sriov.c */
bool mlx5_describe_virtual(const struct card *card, struct profile *profile, GError **error);
bool mlx5_enable_virtual(struct command *command, struct hca *vf);
bool mlx5_disable_virtual(struct command *command, struct hca *vf);
/* When the physical function stops, once its objects are gone. */
void mlx5_virtuals_drop(struct hca *hca);
void mlx5_virtuals_report_leaks(struct hca *hca);
void mlx5_virtual_status(const struct hca *vf, struct json_object *status);

/* eswitch.c. Only an Ethernet function with virtual ones has a switch to set up. */
bool mlx5_has_eswitch(const struct hca *hca);
/* The same as a check, which refuses the command. */
bool mlx5_needs_eswitch(struct command *command);
/* False unless @type is one of the switch's capability pages, and @hca has those. */
bool mlx5_eswitch_describe_page(const struct hca *hca, unsigned int type, u8 *page);
bool mlx5_eswitch_forward(struct port *port, struct port *from, struct frame *frame);

/* eswitch_vport.c */
void mlx5_vport_changed(struct hca *hca, unsigned int changes);
/* MODIFY_NIC_VPORT_CONTEXT, for what only the manager may set. */
bool mlx5_manage_nic_vport(struct command *command, struct port *port);

/* scheduling.c */
void mlx5_scheduling_describe(const struct hca *hca, u8 *qos_page);
/* Holds a function's queues back if, with these @bytes, it has sent more than its rate allows. */
void mlx5_shape(struct hca *hca, size_t bytes);
void mlx5_scheduling_status(const struct hca *hca, struct json_object *status);

#endif
