// SPDX-License-Identifier: GPL-2.0
/*
 * Address translation. The driver writes MTT entries straight into ICM, without
 * a command, so they are fetched from there on every use.
 */
#include "mlx4.h"

#define MAX_PAGE_SHIFT	31

static u64 mtt_address(const struct mlx4 *hca, const struct mtt_buffer *buffer)
{
	return hca->tables[TABLE_MTT].base + buffer->mtt_offset;
}

bool mlx4_hold_mtts(struct call *call, const struct mtt_buffer *buffer)
{
	const struct icm_table *table = &call->hca->tables[TABLE_MTT];
	u64 first = buffer->mtt_offset / MTT_SIZE;

	if (!buffer->entries)
		return true;
	if (buffer->mtt_offset % MTT_SIZE || first < table->reserved ||
	    first + buffer->entries > table->count)
		return refuse(call, STATUS_BAD_PARAMETER,
			      "%" PRIu64 " MTTs at offset %#" PRIx64
			      " are misaligned, reserved or outside their table",
			      buffer->entries, buffer->mtt_offset);
	return mlx4_icm_hold(call, table->name, mtt_address(call->hca, buffer),
			     buffer->entries * MTT_SIZE);
}

void mlx4_drop_mtts(struct mlx4 *hca, const struct mtt_buffer *buffer)
{
	mlx4_icm_drop(hca, mtt_address(hca, buffer), buffer->entries * MTT_SIZE);
}

/* Sets the number of entries from @size, and checks that each leads to memory. */
bool mlx4_hold_queue(struct call *call, struct mtt_buffer *buffer, u64 size)
{
	struct extent extent;

	if (!require_range(call, "log2 of the page size", buffer->page_shift, ICM_PAGE_SHIFT,
			   MAX_PAGE_SHIFT))
		return false;
	buffer->function = call->function;
	buffer->entries = ((buffer->first_byte + size - 1) >> buffer->page_shift) + 1;
	if (!mlx4_hold_mtts(call, buffer))
		return false;
	for (u64 offset = 0; offset < size; offset += extent.length) {
		if (mlx4_locate(call->hca, buffer, offset, &extent) &&
		    dma_reachable(call->function->card, extent.address,
				  MIN(extent.length, size - offset)))
			continue;
		mlx4_drop_mtts(call->hca, buffer);
		return refuse(call, STATUS_BAD_PARAMETER,
			      "the card cannot reach byte %#" PRIx64 " of the queue", offset);
	}
	return true;
}

/* The run from @offset to the end of its page. */
bool mlx4_locate(struct mlx4 *hca, const struct mtt_buffer *buffer, u64 offset,
		 struct extent *extent)
{
	u64 page_size = BIT_ULL(buffer->page_shift);
	u64 position = buffer->first_byte + offset;
	u64 index = position >> buffer->page_shift;
	u8 bytes[MTT_SIZE];
	u64 entry;

	if (index >= buffer->entries ||
	    !mlx4_icm_read(hca, mtt_address(hca, buffer) + index * MTT_SIZE, bytes, MTT_SIZE))
		return false;
	entry = get_be64(bytes);
	if ((entry & (page_size - 1)) != MTT_PRESENT) {
		card_violation(hca->card,
			       "MTT %#" PRIx64 " is %#" PRIx64 ": not a present page of 2^%u bytes",
			       buffer->mtt_offset / MTT_SIZE + index, entry, buffer->page_shift);
		return false;
	}
	position &= page_size - 1;
	*extent = (struct extent) {
		.address = entry - MTT_PRESENT + position,
		.length = page_size - position,
	};
	return true;
}

bool mlx4_read_queue(struct mlx4 *hca, const struct mtt_buffer *buffer, u64 offset, void *data,
		     size_t size)
{
	struct extent extent;

	for (size_t done = 0; done < size; done += extent.length) {
		if (!mlx4_locate(hca, buffer, offset + done, &extent) ||
		    !dma_read(buffer->function->card, extent.address, data + done,
			      MIN(extent.length, size - done), "a queue"))
			return false;
	}
	return true;
}
