// SPDX-License-Identifier: GPL-2.0
/* A queue's buffer and doorbell record, in guest memory. */
#include "pci/dma.h"
#include "uctx.h"

bool mlx5_ring_load(struct command *command, struct ring *ring, unsigned int log_page_size,
		    unsigned int page_offset, u64 size)
{
	const u8 *list = command->in + command->type->in_size;
	u64 page_size, end, count;

	if (mlx5_buffer_source(command) == BY_UMEM)
		return mlx5_ring_from_umem(command, ring, size,
					   command->object->type == &mlx5_cq_type);
	if (!mlx5_at_most(command, "log_page_size", log_page_size, 31))
		return false;

	ring->page_shift = HCA_PAGE_SHIFT + log_page_size;
	page_size = BIT_ULL(ring->page_shift);
	ring->offset = page_offset * (page_size / 64);
	end = ring->offset + size;
	count = size ? (end + page_size - 1) / page_size : 0;
	if (!mlx5_input_holds(command, command->type->in_size + count * sizeof(u64)))
		return false;

	ring->pages = g_new(u64, count);
	for (u64 i = 0; i < count; i++) {
		u64 page = get_be64(list + i * sizeof(u64));
		u64 from = i ? 0 : ring->offset, to = MIN(page_size, end - i * page_size);

		if (!page || page % page_size ||
		    !dma_reachable(command->hca->card, page + from, to - from))
			return mlx5_refuse(command, BAD_PARAMETER,
					   "page %#lx is not aligned to %lu or is out of reach",
					   page, page_size);
		ring->pages[i] = page;
	}
	return true;
}

void mlx5_ring_free(struct ring *ring)
{
	if (ring->umem)
		mlx5_object_put(ring->umem);
	else
		g_free(ring->pages);
	*ring = (struct ring){ };
}

u64 mlx5_ring_address(const struct ring *ring, u64 offset)
{
	offset += ring->offset;
	return ring->pages[offset >> ring->page_shift] + (offset & bits_max(ring->page_shift));
}

bool mlx5_ring_read(struct hca *hca, const struct ring *ring, u64 offset, u8 *data, size_t size)
{
	while (size) {
		u64 address = mlx5_ring_address(ring, offset);
		size_t part = MIN(size, HCA_PAGE_SIZE - address % HCA_PAGE_SIZE);

		if (!dma_read(hca->card, address, data, part, "a work queue"))
			return false;
		offset += part;
		data += part;
		size -= part;
	}
	return true;
}

bool mlx5_take_record(struct command *command, u64 *address)
{
	if (mlx5_buffer_source(command) == BY_UMEM)
		return mlx5_record_from_umem(command, address);
	if (*address && !(*address % RECORD_SIZE) &&
	    dma_reachable(command->hca->card, *address, RECORD_SIZE))
		return true;
	return mlx5_refuse(command, BAD_PARAMETER,
			   "the doorbell record, at %#lx, is not aligned to 8 or is out of reach",
			   *address);
}

bool mlx5_read_record(struct hca *hca, u64 address, unsigned int counter, u32 *value)
{
	u8 bytes[4];

	if (!dma_read(hca->card, address + counter * sizeof(bytes), bytes, sizeof(bytes),
		      "a doorbell record"))
		return false;
	*value = get_be32(bytes);
	return true;
}
