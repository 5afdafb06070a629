/* SPDX-License-Identifier: GPL-2.0 */
/* A queue's buffer and doorbell record, in guest memory. */
#ifndef CXEMU_MLX5_RING_H
#define CXEMU_MLX5_RING_H

#include "hca.h"

#define RECORD_SIZE 8

struct ring {
	u64 *pages;
	unsigned int page_shift;
	u64 offset;			/* of the buffer in its first page */
	struct object *umem;		/* if set, it is held, and the pages are all of its own */
};

/**
 * mlx5_ring_load() - take a buffer from a command's page list or umem, or refuse it
 * @command: the command
 * @ring: filled; free it with mlx5_ring_free() whatever the result
 * @log_page_size: as the context has it, in units of 4 KiB
 * @page_offset: likewise, in 64ths of a page
 * @size: of the buffer, in bytes
 */
bool mlx5_ring_load(struct command *command, struct ring *ring, unsigned int log_page_size,
		    unsigned int page_offset, u64 size);
void mlx5_ring_free(struct ring *ring);
/* The bus address of a byte. Aligned entries of up to 64 bytes never cross a page. */
u64 mlx5_ring_address(const struct ring *ring, u64 offset);
bool mlx5_ring_read(struct hca *hca, const struct ring *ring, u64 offset, u8 *data, size_t size);

/* Turns a doorbell record's place, as the command gives it, into a bus address, or refuses it. */
bool mlx5_take_record(struct command *command, u64 *address);
/* One of a record's two counters. False if it is out of reach. */
bool mlx5_read_record(struct hca *hca, u64 address, unsigned int counter, u32 *value);

#endif
