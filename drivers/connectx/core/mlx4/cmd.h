/* SPDX-License-Identifier: GPL-2.0 */
/* Commands as firmware reads them. The typed commands are built from these. */
#ifndef CX_CORE_MLX4_CMD_H
#define CX_CORE_MLX4_CMD_H

#include <connectx/mlx4/mkey.h>

struct ib_smp;

/*
 * One firmware command. @in and @out are ordinary memory, at most
 * MLX4_MAILBOX_SIZE each. Without them the command takes @in_value and answers
 * in @out_value.
 */
struct cx_mlx4_cmd {
	u16 opcode;
	u8 op_modifier;
	bool quiet;			/* a refusal is expected, so not logged */
	bool insist;			/* retry for lack of resources too */
	bool idle;			/* slow, and its wait is no load on the host */
	u32 in_modifier;
	u64 in_value;
	u64 out_value;
	u64 out_address;		/* for ACCESS_MEM, in place of @out */
	u8 function;			/* the virtual one that a new context is for */
	u8 status;			/* of a refusal, as firmware gave it */
	const void *in;
	void *out;
	u16 in_size;
	u16 out_size;
};

#define CX_MLX4_IN(p)	.in = (p), .in_size = sizeof(*(p))
#define CX_MLX4_OUT(p)	.out = (p), .out_size = sizeof(*(p))

/* The refusals that the driver acts on, or gives. */
#define CX_MLX4_STATUS_INTERNAL		0x01
#define CX_MLX4_STATUS_BAD_OP		0x02
#define CX_MLX4_STATUS_BAD_PARAM	0x03
#define CX_MLX4_STATUS_BAD_RESOURCE	0x05
#define CX_MLX4_STATUS_BUSY		0x06
#define CX_MLX4_STATUS_LIMIT		0x08
#define CX_MLX4_STATUS_BAD_STATE	0x09

/* As the op_modifier of a command that takes an object back: no output wanted. */
#define CX_MLX4_DISCARD	1

/*
 * Sleeps, and retries while firmware answers "busy". Allocates nothing, so it
 * fails only if the card does or refuses.
 */
int cx_mlx4_exec(struct cx_mlx4_dev *mdev, struct cx_mlx4_cmd *cmd);

/* Runs MLX4_CMD_@op on @number; what follows sets other members. */
#define cx_mlx4_run(mdev, op, number, ...) \
	cx_mlx4_exec(mdev, &(struct cx_mlx4_cmd) { \
		.opcode = MLX4_CMD_##op, .in_modifier = (number), __VA_ARGS__ })

/* The same, for a command that must succeed before memory may be freed. */
#define cx_mlx4_run_or_reset(mdev, op, number, ...) \
	cx_reset_on_error(&(mdev)->dev,             \
			  cx_mlx4_run(mdev, op, number, .insist = true, __VA_ARGS__), #op)

/*
 * How every queue's context names its ring: the page size in the first byte,
 * and the list's offset in the table in the last five.
 */
static inline __be64 cx_mlx4_mtt_word(const struct cx_mlx4_mtt *mtt)
{
	return cpu_to_be64((u64)(mtt->page_shift - CX_MLX4_PAGE_SHIFT) << 56 |
			   mtt->first * sizeof(__be64));
}

#define CX_MLX4_GID_SIZE	16

/* With MLX4_PROT_ETH, these bytes of a GID hold a port, an mlx4_steer_type and a MAC. */
#define CX_MLX4_GID_PORT	5
#define CX_MLX4_GID_KIND	7
#define CX_MLX4_GID_KIND_SHIFT	1
#define CX_MLX4_GID_ADDRESS	10

/* SET_PORT on an Ethernet port. @what is one of MLX4_SET_PORT_*. */
int cx_mlx4_set_eth_port(struct cx_mlx4_dev *mdev, u32 port, u8 what, const void *in,
			 size_t size);

/* The input of SET_PORT on an InfiniBand port. */
struct cx_mlx4_ib_port_config {
	__be32 flags;
	__be32 cap_mask;
};

/* Gets an attribute from the port's own agent. @smp has its ID and any data. */
int cx_mlx4_smp_get(struct cx_mlx4_dev *mdev, u32 port, struct ib_smp *smp);

#endif
