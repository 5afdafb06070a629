/* SPDX-License-Identifier: GPL-2.0 */
/* Flow tables, which steer frames to a function's queues and through the embedded switch. */
#ifndef CXEMU_MLX5_FLOW_H
#define CXEMU_MLX5_FLOW_H

#include "nic.h"

/* What can be matched: the outer headers, and the misc_parameters that follow them. */
#define OUTER_SIZE	IFC_SIZE(fte_match_set_lyr_2_4)
#define MATCH_SIZE	(OUTER_SIZE + IFC_SIZE(fte_match_set_misc))

#define STEERS		.needs = CAP_FIELD(nic_flow_table)

/* An ACL's direction is the switch's: ingress is what its vport sends. */
enum table_type {
	TABLE_NIC_RX		= 0,
	TABLE_EGRESS_ACL	= 2,
	TABLE_INGRESS_ACL	= 3,
	TABLE_FDB		= 4,
};

struct flow_table {
	struct object object;		/* uses its miss table as ROLE_FLOW_TABLE */
	enum table_type type;
	struct object **domain;		/* where the root of its domain is kept */
	u8 level;
	u8 log_size;
	GTree *entries;			/* by index */
	GSList *groups;
};

struct flow_group {
	struct object object;		/* uses its table; its entries use it */
	u32 first, last;
	u8 mask[MATCH_SIZE];
};

struct flow_entry {
	struct flow_group *group;
	u8 value[MATCH_SIZE];
	u32 flow_tag;
	bool drops;
	GPtrArray *destinations;	/* tables and TIRs, each held */
	GArray *vports;			/* further destinations, as u16 */
	struct object *counter;		/* held, or NULL */
};

static inline size_t match_size(const struct flow_table *table)
{
	return table->type == TABLE_FDB ? MATCH_SIZE : OUTER_SIZE;
}

/* flow.c. These refuse the command, and return NULL, if there is no such thing. */
struct flow_table *mlx5_named_table(struct command *command);
struct flow_table *mlx5_later_table(struct command *command, const struct flow_table *from, u32 id);
struct flow_group *mlx5_flow_group(struct command *command, struct flow_table *table, u32 id);

/* flow_entry.c */
void mlx5_flow_entry_free(void *entry);

/* flow_counter.c. The first refuses likewise. */
struct object *mlx5_flow_counter(struct command *command, u32 id);
void mlx5_flow_count(struct object *counter, const struct frame *frame);

/* steer.c. The first describes a frame as entries see it. */
void mlx5_flow_key(u8 match[MATCH_SIZE], const struct frame *frame, u16 source_port);
/* The entry of @table, or of those that its misses lead to, which has now counted @frame. */
const struct flow_entry *mlx5_flow_match(struct object *table, const u8 key[MATCH_SIZE],
					 const struct frame *frame);

#endif
