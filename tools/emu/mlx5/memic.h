/* SPDX-License-Identifier: GPL-2.0 */
/* Device memory (MEMIC): the card's own RAM, seen through a window of BAR0. */
#ifndef CXEMU_MLX5_MEMIC_H
#define CXEMU_MLX5_MEMIC_H

#include "object.h"

/* All addresses are offsets in BAR0. */
struct memic {
	GSList *blocks;
	u64 allocated;			/* bytes */
	u64 start;			/* of the window, as it was at INIT_HCA */
	u64 size;
	u8 *bytes;			/* NULL until the first block is allocated */
};

void mlx5_memic_start(struct hca *hca);
void mlx5_memic_stop(struct hca *hca);

/* Makes the command's key depend on the block that holds this range, or refuses it. */
bool mlx5_memic_use(struct command *command, u64 address, u64 length);
/* The byte at @address, and how many follow it in @block. NULL if it lies outside. */
u8 *mlx5_memic_bytes(const struct object *block, u64 address, u64 *length);

/* The host's accesses. False if they are not to the window. */
bool mlx5_memic_read(struct hca *hca, u64 address, u8 *data, size_t size);
bool mlx5_memic_write(struct hca *hca, u64 address, const u8 *data, size_t size);

#endif
