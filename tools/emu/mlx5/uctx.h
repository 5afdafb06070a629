/* SPDX-License-Identifier: GPL-2.0 */
/* User contexts (uctx.c) and their registered memory (umem.c), on which DEVX rests. */
#ifndef CXEMU_MLX5_UCTX_H
#define CXEMU_MLX5_UCTX_H

#include "command.h"
#include "ring.h"

/* The one right of a user context that opens anything here. */
#define UCTX_RAW_TX BIT(0)

static inline bool is_user(u16 uid)
{
	return uid && uid != SHARED_UID;
}

/* uctx.c */
/* Finds who sent @command, which may be of no known type, and refuses what is not theirs to send. */
bool mlx5_check_sender(struct command *command);
/* Makes a new object the sender's. */
void mlx5_adopt(const struct command *command, struct object *object);
/* Refuses unless the sender may do this to the command's object. */
bool mlx5_check_owner(struct command *command);
/* If @used, the setting @name needs the kernel, or a context with @right if that is not 0. */
bool mlx5_privileged(struct command *command, const char *name, bool used, u32 right);
void mlx5_uctx_status(struct hca *hca, struct json_object *status);

/* umem.c */
enum buffer_source {
	NO_BUFFERS,
	BY_BUS_ADDRESS,
	BY_UMEM,
	BY_BOTH,
};

/* How a command of at least its layout's length gives its ring and doorbell record. */
enum buffer_source mlx5_buffer_source(const struct command *command);
/* For BY_UMEM, these do the work of mlx5_ring_load() and mlx5_take_record(). */
bool mlx5_ring_from_umem(struct command *command, struct ring *ring, u64 size, bool written);
bool mlx5_record_from_umem(struct command *command, u64 *address);

#endif
