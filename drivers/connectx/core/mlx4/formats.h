/* SPDX-License-Identifier: GPL-2.0 */
/* What firmware reads and writes, for a function itself and for the virtual ones that it serves. */
#ifndef CX_CORE_MLX4_FORMATS_H
#define CX_CORE_MLX4_FORMATS_H

#include <linux/if_vlan.h>
#include <linux/mlx4/qp.h>

struct cx_mlx4_mpt_entry {
	__be32 flags;
	__be32 qp;
	__be32 key;			/* rotated: the tag comes first */
	__be32 pd;
	__be64 iova;
	__be64 length;
	u8 reserved[12];
	__be64 mtt_offset;
	__be32 mtt_count;
	__be32 page_shift;
	__be32 first_byte;
} __packed;

#define CX_MLX4_MPT_VALID		GENMASK(31, 28)
#define CX_MLX4_MPT_FREE		GENMASK(29, 28)	/* until a WQE fills it in */
#define CX_MLX4_MPT_MEMORY_IO		BIT(17)
#define CX_MLX4_MPT_RIGHTS		GENMASK(15, 10)
#define CX_MLX4_MPT_IS_PHYSICAL		BIT(9)
#define CX_MLX4_MPT_IS_REGION		BIT(8)		/* not a window */

#define CX_MLX4_MPT_QP_BOUND		BIT(7)

/* Beside its PD. */
#define CX_MLX4_MPT_REMOTE_ACCESS	BIT(28)
#define CX_MLX4_MPT_FAST_REGISTER	BIT(27)
#define CX_MLX4_MPT_INVALIDATE		GENMASK(25, 24)	/* locally and remotely */

struct cx_mlx4_eq_context {
	__be32 state;
	u8 reserved0[8];
	u8 log_entries;
	u8 reserved1[7];
	__be32 vector;
	__be64 ring;
	u8 reserved2[32];
};

#define CX_MLX4_EQ_ARMED	(9 << 8)
#define CX_MLX4_EQ_UNMAP	BIT(31)		/* in the in_modifier of MAP_EQ */

struct cx_mlx4_cq_context {
	__be32 flags;
	u8 reserved0[8];
	__be32 size_and_uar;
	__be16 period;
	__be16 count;
	__be32 eq;
	__be64 ring;
	u8 reserved1[24];
	__be64 db;
};

#define CX_MLX4_LOG_SIZE_SHIFT	24		/* of a CQ or an SRQ */
#define CX_MLX4_CQ_TIMESTAMPS	BIT(19)
#define CX_MLX4_CQ_COLLAPSED	BIT(18)

/* The op_modifiers of SW2HW_CQ and MODIFY_CQ. */
#define CX_MLX4_CQ_FILLED	1
#define CX_MLX4_CQ_RESIZE	0
#define CX_MLX4_CQ_MODERATE	1

struct cx_mlx4_srq_context {
	__be32 size_and_number;
	u8 log_stride;			/* in segments */
	u8 reserved0;
	__be16 xrcd;
	__be32 cq;
	u8 reserved1[4];
	__be64 ring;
	__be32 pd;
	__be16 limit;
	u8 reserved2[10];
	__be64 db;
};

/* The input and output of the commands on a QP. */
struct cx_mlx4_qp_mailbox {
	__be32 optional;
	u8 reserved[4];
	struct mlx4_qp_context context;
};

#define CX_MLX4_QP_STATE		GENMASK(31, 28)	/* these three in its flags */
#define CX_MLX4_QP_SERVICE		GENMASK(23, 16)
#define CX_MLX4_QP_PM_STATE		GENMASK(12, 11)
#define CX_MLX4_QP_RESERVED_LKEY	BIT(4)		/* beside the RoCE mode */
#define CX_MLX4_QP_HAS_SRQ		BIT(24)
#define CX_MLX4_QP_TELL_DRAINED		BIT(31)		/* in the in_modifier */
#define CX_MLX4_QP_FROM_ANY_STATE	2		/* as the op_modifier; needs no mailbox */

/* The input of UPDATE_QP, without the padding of the kernel's. Masks name what counts. */
struct cx_mlx4_qp_update {
	__be64 qp_mask;
	__be64 path_mask;
	__be64 alternate_mask;
	u8 reserved[8];
	struct mlx4_qp_context context;
};

/* The input of MLX4_SET_PORT_GENERAL. */
struct cx_mlx4_port_general {
	u8 reserved0[2];
	u8 valid_user;
	u8 valid;
	u8 roce_mode;
	u8 reserved1;
	__be16 longest_frame;
	struct {
		u8 pause;
		u8 priorities;
		u8 reserved[2];
	} tx, rx;
	u8 reserved2[10];
	/* The netdev's own settings, which firmware reports to a BMC. */
	__be16 user_mtu;
	u8 reserved3[2];
	u8 user_mac[ETH_ALEN];
};

#define CX_MLX4_GENERAL_MTU	BIT(0)		/* in @valid */
#define CX_MLX4_FRAME_OVERHEAD	(ETH_HLEN + 2 * VLAN_HLEN + ETH_FCS_LEN)

/* ACCESS_REG's input and output: two items, each of which starts with its type and its dwords. */
struct cx_mlx4_access {
	__be16 operation;
	u8 status;
	u8 reserved0;
	__be16 id;
	u8 method;
	u8 class;
	u8 reserved1[8];
	__be16 payload;
	u8 reserved2[2];
	struct mlx4_ptys_reg ptys;
};

#define CX_MLX4_REGISTER_PTYS	0x5004

#define CX_MLX4_COUNTER_CLEAR	BIT(31)		/* in the in_modifier of QUERY_IF_STAT */

#define CX_MLX4_EVENT(name)	BIT_ULL(MLX4_EVENT_TYPE_##name)
#define CX_MLX4_QP_EVENTS \
	(CX_MLX4_EVENT(PATH_MIG) | CX_MLX4_EVENT(COMM_EST) | CX_MLX4_EVENT(SQ_DRAINED) | \
	 CX_MLX4_EVENT(WQ_CATAS_ERROR) | CX_MLX4_EVENT(PATH_MIG_FAILED) | \
	 CX_MLX4_EVENT(WQ_INVAL_REQ_ERROR) | CX_MLX4_EVENT(WQ_ACCESS_ERROR) | \
	 CX_MLX4_EVENT(SRQ_QP_LAST_WQE))
#define CX_MLX4_EVENT_PORT_SHIFT	28	/* in a port's change */

#endif
