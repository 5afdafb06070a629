/* SPDX-License-Identifier: GPL-2.0 */
/* DEVX: firmware commands that a process has written, and what they need. */
#ifndef CONNECTX_MLX5_DEVX_H
#define CONNECTX_MLX5_DEVX_H

#include <connectx/mlx5/cmd.h>

/* Each command and each answer has at least this many bytes. */
#define CX_MLX5_DEVX_LEAST	16
/* The uid of what every user context may name. */
#define CX_MLX5_SHARED_UID	0xffff

/* The method by which a command came. */
enum cx_mlx5_devx_use {
	CX_MLX5_DEVX_GENERAL,
	CX_MLX5_DEVX_CREATE,
	CX_MLX5_DEVX_MODIFY,
	CX_MLX5_DEVX_QUERY,
};

/* An object's type and number, in one word. */
static inline u32 cx_mlx5_name(enum cx_mlx5_type type, u32 number)
{
	return type << 24 | number;
}

static inline enum cx_mlx5_type cx_mlx5_name_type(u32 name)
{
	return name >> 24;
}

static inline u32 cx_mlx5_name_number(u32 name)
{
	return name & CX_MLX5_NUMBER_MASK;
}

/**
 * struct cx_mlx5_devx_cmd - a process's command. The caller sets the first seven members.
 * @use: how it came
 * @uid: the process's user context
 * @in: the kernel's copy, which the check changes
 * @in_size: its bytes
 * @out: for the answer
 * @out_size: its bytes
 * @names: takes the objects that it names beside @subject; has room for @in_size / 4
 * @num_names: their count
 * @subject: the object that it changes or reads; or the one that it makes, whose number
 *	is known once it has run
 * @vector: of a new CQ, the completion vector
 * @eq: of a new CQ, its event queue, which the caller sets after the check
 * @list_size: of a new key that lists other keys, the most that it can
 * @page: if firmware always gives this command one answer, a number for that; or 0
 * @fault: after a refusal, the field that is to blame
 */
struct cx_mlx5_devx_cmd {
	enum cx_mlx5_devx_use use;
	u16 uid;
	void *in;
	size_t in_size;
	void *out;
	size_t out_size;
	u32 *names;

	unsigned int num_names;
	u32 subject;
	u32 vector;
	struct cx_eq *eq;
	u32 list_size;
	u8 page;
	const char *fault;
};

int cx_mlx5_devx_check(struct cx_mlx5_devx_cmd *cmd);
int cx_mlx5_devx_run(struct cx_mlx5_dev *mdev, struct cx_mlx5_devx_cmd *cmd);

struct cx_mlx5_umem_attr {
	u16 uid;
	struct cx_pages *pages;
	u32 offset;		/* in the first page */
	bool writable;
	bool ats;		/* use address translation services, if the card has them */
};

int cx_mlx5_uctx_create(struct cx_mlx5_dev *mdev, u32 rights, u16 *uid);
int cx_mlx5_umem_create(struct cx_mlx5_dev *mdev, const struct cx_mlx5_umem_attr *attr, u32 *number);

/* They came years after ISSI 1, and no firmware is known to serve them without it. */
static inline bool cx_mlx5_has_uctx(const struct cx_mlx5_dev *mdev)
{
	return mdev->issi && MLX5_CAP_GEN(mdev, log_max_uctx);
}

/* For a kernel's object that processes' queues will name. */
static inline u16 cx_mlx5_shared_uid(const struct cx_mlx5_dev *mdev)
{
	return cx_mlx5_has_uctx(mdev) ? CX_MLX5_SHARED_UID : 0;
}

#endif
