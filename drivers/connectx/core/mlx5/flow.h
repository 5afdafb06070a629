/* SPDX-License-Identifier: GPL-2.0 */
/* The commands on flow tables, from which the netdev's tables and the rules are built. */
#ifndef CX_CORE_MLX5_FLOW_H
#define CX_CORE_MLX5_FLOW_H

#include <connectx/mlx5/steering.h>

#define CX_MLX5_GROUP_BYTES	MLX5_ST_SZ_BYTES(create_flow_group_in)
#define CX_MLX5_ENTRY_BYTES(destinations) \
	(MLX5_ST_SZ_BYTES(set_fte_in) + (destinations) * MLX5_ST_SZ_BYTES(dest_format_struct))

enum cx_mlx5_destination {
	CX_MLX5_TO_VPORT = 0,
	CX_MLX5_TO_TABLE = 1,
	CX_MLX5_TO_TIR = 2,
};

enum cx_mlx5_table_type {
	CX_MLX5_NIC_RX = 0,
	CX_MLX5_EGRESS_ACL = 2,		/* what leaves the switch for a vport */
	CX_MLX5_INGRESS_ACL = 3,
	CX_MLX5_FDB = 4,
};

/* A table is named by its number, ORed with this. For the function's own, that is 0. */
#define CX_MLX5_TABLE_TYPE		GENMASK_ULL(39, 32)
#define CX_MLX5_TABLE_VPORT		GENMASK_ULL(63, 48)
#define CX_MLX5_TABLE_KIND(type, vport) \
	(FIELD_PREP(CX_MLX5_TABLE_TYPE, type) | FIELD_PREP(CX_MLX5_TABLE_VPORT, vport))

struct cx_mlx5_chain {
	struct mutex lock;		/* protects the rest, and all rules */
	DECLARE_BITMAP(linked, CX_MLX5_STAGES);
	DECLARE_BITMAP(stranded, CX_MLX5_STAGES);	/* closed, but still linked */
	u32 tables[CX_MLX5_STAGES];
	struct cx_mlx5_rule_table *rules[CX_MLX5_STAGES];
};

/* flow.c. The caller has written the mask, or the value, into @in. */
void cx_mlx5_flow_header(void *in, u16 opcode, u64 table);
int cx_mlx5_table_create(struct cx_mlx5_dev *mdev, u64 kind, u32 entries, u64 *table);
int cx_mlx5_table_make_root(struct cx_mlx5_dev *mdev, u64 table);
int cx_mlx5_table_destroy(struct cx_mlx5_dev *mdev, u64 table);
int cx_mlx5_group_create(struct cx_mlx5_dev *mdev, void *in, u64 table, u32 first, u32 count,
			 u32 *number);
int cx_mlx5_group_destroy(struct cx_mlx5_dev *mdev, u64 table, u32 number);
void cx_mlx5_entry_lead(void *in, enum cx_mlx5_destination type, u32 number);
int cx_mlx5_entry_set(struct cx_mlx5_dev *mdev, void *in, u64 table, u32 group, u32 index,
		      bool exists);
int cx_mlx5_entry_delete(struct cx_mlx5_dev *mdev, u64 table, u32 index);

/* chain.c. The last two need the chain's lock. */
int cx_mlx5_chain_start(struct cx_dev *dev);
void cx_mlx5_chain_stop(struct cx_dev *dev);
int cx_mlx5_stage_open(struct cx_mlx5_dev *mdev, u8 stage, u32 entries, u32 *table);
void cx_mlx5_stage_close(struct cx_mlx5_dev *mdev, u8 stage);

#endif
