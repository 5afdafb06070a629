/* SPDX-License-Identifier: GPL-2.0 */
/* Commands as firmware reads them. The typed commands are built from these. */
#ifndef CX_CORE_MLX5_CMD_H
#define CX_CORE_MLX5_CMD_H

#include <connectx/mlx5/cmd.h>

struct cx_mlx5_cmd {
	const void *in;
	size_t in_size;
	/* These addresses follow @in, then zeros up to a multiple of @pad. */
	struct cx_pages *pages;
	u64 page_flags;
	unsigned int pad;
	void *out;
	size_t out_size;
	bool quiet;		/* a refusal is expected, so do not log it */
};

/*
 * Runs a command and sleeps until it is answered, and retries while the refusal
 * may pass. Both parts are at least 16 bytes, and do not overlap. After an error,
 * @out starts with firmware's status, or with zero if there was no answer.
 */
int cx_mlx5_exec(struct cx_mlx5_dev *mdev, const struct cx_mlx5_cmd *cmd);

static inline int cx_mlx5_run(struct cx_mlx5_dev *mdev, const void *in, size_t in_size,
			      void *out, size_t out_size)
{
	const struct cx_mlx5_cmd cmd = {
		.in = in, .in_size = in_size, .out = out, .out_size = out_size,
	};

	return cx_mlx5_exec(mdev, &cmd);
}

/* For a command whose answer is only a status. */
static inline int cx_mlx5_command(struct cx_mlx5_dev *mdev, const void *in, size_t size)
{
	u32 out[MLX5_ST_SZ_DW(nop_out)];

	return cx_mlx5_run(mdev, in, size, out, sizeof(out));
}

/* Every command starts alike. */
static inline void cx_mlx5_set_opcode(void *in, u16 opcode, u16 op_mod)
{
	MLX5_SET(nop_in, in, opcode, opcode);
	MLX5_SET(nop_in, in, op_mod, op_mod);
}

static inline void cx_mlx5_set_header(void *in, u16 opcode, u16 op_mod, u16 uid)
{
	cx_mlx5_set_opcode(in, opcode, op_mod);
	MLX5_SET(general_obj_in_cmd_hdr, in, uid, uid);
}

/* Every command that can name a vport does so in one place. Our own is 0. */
static inline void cx_mlx5_vport_header(void *in, u16 opcode, u16 op_mod, u16 vport)
{
	cx_mlx5_set_opcode(in, opcode, op_mod);
	MLX5_SET(query_vport_state_in, in, other_vport, !!vport);
	MLX5_SET(query_vport_state_in, in, vport_number, vport);
}

/* For a command that takes no input. */
static inline int cx_mlx5_query(struct cx_mlx5_dev *mdev, u16 opcode, void *out, size_t out_size)
{
	u32 in[MLX5_ST_SZ_DW(nop_in)] = {};

	cx_mlx5_set_opcode(in, opcode, 0);
	return cx_mlx5_run(mdev, in, sizeof(in), out, out_size);
}

/* Proves that code written for the layout @a also serves @b. */
#define CX_MLX5_SAME_FIELD(a, a_field, b, b_field)					\
	static_assert(MLX5_ST_SZ_BYTES(a) == MLX5_ST_SZ_BYTES(b) &&			\
		      __mlx5_bit_off(a, a_field) == __mlx5_bit_off(b, b_field) &&	\
		      __mlx5_bit_sz(a, a_field) == __mlx5_bit_sz(b, b_field))

/* Commands name a port only on a function that has several. */
static inline u8 cx_mlx5_port_field(const struct cx_mlx5_dev *mdev, u8 port)
{
	return mdev->dev.caps.num_ports > 1 ? port : 0;
}

/* Queue contexts count page sizes from 4 KiB. */
static inline u32 cx_mlx5_log_page_size(const struct cx_pages *pages)
{
	return pages->shift - MLX5_ADAPTER_PAGE_SHIFT;
}

/* Register @id takes @data, which selects the instance and is replaced with the answer. */
int cx_mlx5_reg_read(struct cx_mlx5_dev *mdev, u16 id, void *data, size_t size);
int cx_mlx5_reg_write(struct cx_mlx5_dev *mdev, u16 id, void *data, size_t size);

/* Declares a port register of the many that name their port in one place. */
#define CX_MLX5_PORT_REG(layout, name, port)						\
	u32 name[MLX5_ST_SZ_DW(layout)] = { (__force u32)cpu_to_be32((port)->number << 16) }
#define cx_mlx5_read(mdev, id, reg)	cx_mlx5_reg_read(mdev, MLX5_REG_##id, reg, sizeof(reg))
#define cx_mlx5_write(mdev, id, reg)	cx_mlx5_reg_write(mdev, MLX5_REG_##id, reg, sizeof(reg))

/* object.c */
u32 cx_mlx5_number_made(enum cx_mlx5_type type, const __be32 *out);
/* Both write the header of @in. The pages follow it. The answer has 16 bytes, and cmd.out may be NULL. */
int cx_mlx5_create_with(struct cx_mlx5_dev *mdev, enum cx_mlx5_type type, u16 uid, void *in,
			struct cx_mlx5_cmd cmd, u32 *number);

static inline int cx_mlx5_create(struct cx_mlx5_dev *mdev, enum cx_mlx5_type type, u16 uid,
				 void *in, size_t in_size, struct cx_pages *pages, u32 *number)
{
	const struct cx_mlx5_cmd cmd = { .in_size = in_size, .pages = pages };

	return cx_mlx5_create_with(mdev, type, uid, in, cmd, number);
}

/* For a command whose only input is an object's number. @out may be NULL. */
int cx_mlx5_run_on(struct cx_mlx5_dev *mdev, u16 opcode, u16 uid, u32 number, void *out,
		   size_t out_size);
void cx_mlx5_run_or_reset(struct cx_mlx5_dev *mdev, u16 opcode, u16 uid, u32 number);

/* Whether @field ends the third word, where cx_mlx5_run_on() puts the number. */
#define CX_MLX5_IS_NUMBER(layout, field)					\
	(MLX5_ST_SZ_BYTES(layout) == 16 &&					\
	 __mlx5_bit_off(layout, field) + __mlx5_bit_sz(layout, field) == 3 * 32)

#endif
