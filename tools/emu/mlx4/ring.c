// SPDX-License-Identifier: GPL-2.0
/*
 * The rings of event and completion queues. An entry is software's when its
 * owner bit equals the parity of the pass in which it is read.
 */
#include "mlx4.h"

#define OWNER_BYTE	(RING_ENTRY_SIZE - 1)
#define OWNER_BIT	0x80
#define FILLER		0xcc	/* what real firmware fills a new ring with */

/* In a @wide ring an entry is the second half of 64 bytes; at any other stride, the start. */
bool mlx4_hold_ring(struct call *call, struct ring *ring, u32 log_count, bool wide,
		    unsigned int log_stride)
{
	ring->count = BIT(log_count);
	ring->entry_offset = wide ? RING_ENTRY_SIZE : 0;
	ring->stride = MAX(RING_ENTRY_SIZE << log_stride, ring->entry_offset + RING_ENTRY_SIZE);
	if (ring->buffer.first_byte % ring->stride)
		return refuse(call, STATUS_BAD_PARAMETER, "the ring is not aligned to its stride");
	return mlx4_hold_queue(call, &ring->buffer, (u64)ring->count * ring->stride);
}

/* Makes every entry the card's, for a reader that goes on from @producer. */
void mlx4_clear_ring(struct mlx4 *hca, const struct ring *ring, u32 producer)
{
	u8 page[ICM_PAGE_SIZE];
	struct extent extent;
	u32 slot = 0;

	while (slot < ring->count &&
	       mlx4_locate(hca, &ring->buffer, (u64)slot * ring->stride, &extent)) {
		u32 room = MIN(extent.length, sizeof(page)) / ring->stride;
		u32 slots = MIN(room, ring->count - slot);
		u8 *owners = page + ring->entry_offset + OWNER_BYTE;

		memset(page, FILLER, sizeof(page));
		for (u32 i = 0; i < slots; i++, slot++) {
			u32 next_use = producer + ((slot - producer) & (ring->count - 1));

			if (next_use & ring->count)
				owners[i * ring->stride] ^= OWNER_BIT;
		}
		if (!dma_write(ring->buffer.function->card, extent.address, page,
			       slots * ring->stride, "a new ring"))
			return;
	}
}

bool mlx4_ring_is_clear(struct mlx4 *hca, const struct ring *ring)
{
	u64 size = (u64)ring->count * ring->stride;
	u8 page[ICM_PAGE_SIZE];

	for (u64 offset = 0; offset < size; offset += sizeof(page)) {
		size_t part = MIN(sizeof(page), size - offset);

		if (!mlx4_read_queue(hca, &ring->buffer, offset, page, part))
			return false;
		for (size_t at = ring->entry_offset + OWNER_BYTE; at < part; at += ring->stride) {
			if (page[at] != FILLER)
				return false;
		}
	}
	return true;
}

void mlx4_write_ring(struct mlx4 *hca, const struct ring *ring, u32 index, u8 *entry)
{
	u64 offset = (u64)(index & (ring->count - 1)) * ring->stride + ring->entry_offset;
	struct extent extent;

	if (index & ring->count)
		entry[OWNER_BYTE] |= OWNER_BIT;
	if (mlx4_locate(hca, &ring->buffer, offset, &extent))
		dma_publish(ring->buffer.function->card, extent.address, entry, RING_ENTRY_SIZE,
			    OWNER_BYTE, "an event or completion");
}
