/* SPDX-License-Identifier: GPL-2.0 */
/* What a virtual function and the driver of its physical function say to each other. */
#ifndef CX_CORE_MLX4_CHANNEL_H
#define CX_CORE_MLX4_CHANNEL_H

#include <linux/bitfield.h>
#include <linux/mlx4/cmd.h>

/**
 * DOC: mlx4 channel
 *
 * A virtual function (VF) of these cards has doorbells and interrupts, but no way
 * to firmware. It has two words that the driver of the physical function (PF) can
 * see too. The VF writes a request with a new toggle into the first, and the PF
 * answers with that toggle in the second. RESET makes the PF destroy all that the
 * VF has. Four more requests give the address of a command block in the VF's
 * memory, the vHCR, and each POST then has the PF run the command that is there.
 */
#define CX_MLX4_CHANNEL_REQUEST	0x0
#define CX_MLX4_CHANNEL_ANSWER	0x4
#define CX_MLX4_CHANNEL_SIZE	0x8

#define CX_MLX4_TOGGLE		BIT(31)
#define CX_MLX4_REQUEST		GENMASK(23, 16)
#define CX_MLX4_REQUEST_PARAM	GENMASK(15, 0)
#define CX_MLX4_ANSWER_BROKEN	BIT(17)		/* the VF must start afresh */
/* In the answer to a RESET that was carried out. Both are 1. */
#define CX_MLX4_ANSWER_REVISION	GENMASK(15, 8)
#define CX_MLX4_ANSWER_VERSION	GENMASK(7, 0)

/* In the order in which they must come. The address starts with its highest bits. */
enum cx_mlx4_request_code {
	CX_MLX4_RESET,
	CX_MLX4_VHCR0,
	CX_MLX4_VHCR1,
	CX_MLX4_VHCR2,
	CX_MLX4_VHCR_EN,
	CX_MLX4_VHCR_POST,
};

/* It starts a page, as each mailbox does. */
struct cx_mlx4_vhcr {
	__be64 in;
	__be32 in_modifier;
	u8 reserved0[4];
	__be64 out;
	__be16 token;
	u8 reserved1[2];
	u8 status;
	u8 flags;
	__be16 command;
};

#define CX_MLX4_VHCR_EVENT	BIT(6)		/* raise one when it is done */
#define CX_MLX4_VHCR_MODIFIER	GENMASK(15, 12)
#define CX_MLX4_VHCR_OPCODE	GENMASK(11, 0)

/* The in_modifier of ALLOC_RES and FREE_RES. */
#define CX_MLX4_RES_TYPE	GENMASK(7, 0)
#define CX_MLX4_RES_PORT	GENMASK(15, 8)

enum cx_mlx4_res_type {
	CX_MLX4_RES_QP,
	CX_MLX4_RES_CQ,
	CX_MLX4_RES_SRQ,
	CX_MLX4_RES_XRCD,
	CX_MLX4_RES_MPT,
	CX_MLX4_RES_MTT,
	CX_MLX4_RES_MAC,
	CX_MLX4_RES_VLAN,
	CX_MLX4_RES_COUNTER = 9,
	CX_MLX4_RES_EQ = 11,
	CX_MLX4_RES_TYPES
};

/* Their op_modifier. A QP or key gets its number first, and memory for its context later. */
enum cx_mlx4_res_step {
	CX_MLX4_RESERVE,
	CX_MLX4_RESERVE_AND_MAP,
	CX_MLX4_MAP,
};

/* The step that gives an object its number. */
static inline u8 cx_mlx4_first_step(enum cx_mlx4_res_type type)
{
	return type == CX_MLX4_RES_QP || type == CX_MLX4_RES_MPT || type == CX_MLX4_RES_XRCD ||
	       type == CX_MLX4_RES_COUNTER ? CX_MLX4_RESERVE : CX_MLX4_RESERVE_AND_MAP;
}

/* The input of WRITE_MTT. Its in_modifier counts the entries. */
struct cx_mlx4_mtt_batch {
	__be64 first;
	u8 reserved[8];
	__be64 entries[MLX4_MAILBOX_SIZE / sizeof(__be64) - 2];
};

/* The in_modifier of QP_ATTACH. Its input is a GID, and its op_modifier 0 to detach. */
#define CX_MLX4_ATTACH_NO_LOOPBACK	BIT(31)
#define CX_MLX4_ATTACH_PROTOCOL		GENMASK(30, 28)

/* Beside the QP in the input of PROMISC. Its in_modifier is an mlx4_steer_type. */
#define CX_MLX4_PROMISC_PORT	GENMASK_ULL(63, 62)

/* QUERY_FUNC_CAP: an op_modifier, and the in_modifier that goes with the other one. */
#define CX_MLX4_FUNC_CAP_OF_PORT	1
#define CX_MLX4_FUNC_CAP_ANY_EQS	BIT(31)	/* their count need be no power of two */

#endif
