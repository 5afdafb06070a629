// SPDX-License-Identifier: GPL-2.0
/*
 * Device memory. The driver names a range of the window, and firmware places a
 * block in it. A new block holds whatever the last one there did.
 */
#include "command.h"
#include "pci/pci.h"

#define LOG_MEMIC_UNIT 6

#define MEMIC_CAP(hca, name) \
	IFC_GET(device_mem_cap, (hca)->caps.shown.current[PAGE_DEVICE_MEMORY], name)

struct memic_block {
	struct object object;
	u64 address;
	u64 size;
};

/* A window that bad firmware puts outside the BAR has no memory behind it. */
void mlx5_memic_start(struct hca *hca)
{
	u64 start = MEMIC_CAP(hca, memic_bar_start_addr), size = MEMIC_CAP(hca, memic_bar_size);
	u64 end = pci_bar_size(hca->card, 0);

	if (CAP(hca, device_memory) && MEMIC_CAP(hca, memic) && start >= INIT_SEGMENT_SIZE &&
	    start < end && size <= MIN(end - start, LONGEST_MESSAGE))
		hca->memic = (struct memic){ .start = start, .size = size };
}

void mlx5_memic_stop(struct hca *hca)
{
	g_free(hca->memic.bytes);
	hca->memic = (struct memic){ };
}

static bool lies_within(u64 address, u64 length, u64 start, u64 size)
{
	return address >= start && length <= size && address - start <= size - length;
}

static struct memic_block *block_holding(const struct memic *memic, u64 address, u64 length)
{
	const GSList *link;

	for (link = memic->blocks; link; link = link->next) {
		struct memic_block *block = link->data;

		if (lies_within(address, length, block->address, block->size))
			return block;
	}
	return NULL;
}

static const struct memic_block *block_touching(const struct memic *memic, u64 address, u64 length)
{
	const GSList *link;

	for (link = memic->blocks; link; link = link->next) {
		const struct memic_block *block = link->data;

		if (block->address < address + length && address < block->address + block->size)
			return block;
	}
	return NULL;
}

bool mlx5_memic_use(struct command *command, u64 address, u64 length)
{
	struct memic_block *block = block_holding(&command->hca->memic, address, length);

	if (!block)
		return mlx5_refuse(command, BAD_RESOURCE,
				   "no block of device memory holds %lu bytes at %#lx", length, address);
	mlx5_object_depend(command->object, ROLE_MEMIC, &block->object);
	return true;
}

u8 *mlx5_memic_bytes(const struct object *object, u64 address, u64 *length)
{
	const struct memic_block *block = container_of(object, struct memic_block, object);
	const struct memic *memic = &object->hca->memic;

	if (!lies_within(address, 1, block->address, block->size))
		return NULL;
	*length = block->address + block->size - address;
	return memic->bytes + (address - memic->start);
}

/* A process maps whole pages, so beside its block it may try anything, and gets nothing. */
static u8 *reach(struct hca *hca, u64 address, size_t size)
{
	const struct memic *memic = &hca->memic;

	if (block_holding(memic, address, size))
		return memic->bytes + (address - memic->start);
	if (!block_touching(memic, address & ~(u64)(HCA_PAGE_SIZE - 1), HCA_PAGE_SIZE))
		card_violation(hca->card, "access to device memory at %#lx, which is not allocated",
			       address);
	return NULL;
}

bool mlx5_memic_read(struct hca *hca, u64 address, u8 *data, size_t size)
{
	const u8 *bytes;

	if (!lies_within(address, 1, hca->memic.start, hca->memic.size))
		return false;
	bytes = reach(hca, address, size);
	if (bytes)
		memcpy(data, bytes, size);
	return true;
}

bool mlx5_memic_write(struct hca *hca, u64 address, const u8 *data, size_t size)
{
	u8 *bytes;

	if (!lies_within(address, 1, hca->memic.start, hca->memic.size))
		return false;
	bytes = reach(hca, address, size);
	if (bytes)
		memcpy(bytes, data, size);
	return true;
}

/* The highest place is taken, so that a driver cannot get by without reading the answer. */
static bool place(const struct memic *memic, struct memic_block *block, u64 start, u64 end,
		  u64 alignment)
{
	while (end >= start + block->size) {
		const struct memic_block *other;

		block->address = (end - block->size) & -alignment;
		other = block_touching(memic, block->address, block->size);
		if (!other)
			return block->address >= start;
		end = other->address;
	}
	return false;
}

static bool check_request(struct command *command, u64 size, unsigned int log_alignment)
{
	const struct hca *hca = command->hca;

	if (!size || size % BIT(MAX(MEMIC_CAP(hca, log_min_memic_alloc_size), LOG_MEMIC_UNIT)))
		return mlx5_refuse(command, BAD_PARAMETER,
				   "memic_size is %lu, not a multiple of the smallest block", size);
	return mlx5_supported(command, "memic", true, MEMIC_CAP(hca, memic)) &&
	       mlx5_at_most(command, "log_memic_addr_alignment", log_alignment,
			    MIN(MEMIC_CAP(hca, log_max_memic_addr_alignment), 32));
}

static bool alloc_memic(struct command *command)
{
	unsigned int log_alignment = IFC_GET(alloc_memic_in, command->in, log_memic_addr_alignment);
	struct memic_block *block = container_of(command->object, struct memic_block, object);
	u64 start = IFC_GET(alloc_memic_in, command->in, range_start_addr);
	u64 range = IFC_GET(alloc_memic_in, command->in, range_size);
	struct memic *memic = &command->hca->memic;

	block->size = IFC_GET(alloc_memic_in, command->in, memic_size);
	if (!check_request(command, block->size, log_alignment))
		return false;
	if (!memic->size || memic->allocated + block->size > MEMIC_CAP(command->hca, max_memic_size))
		return mlx5_decline(command, LIMIT_EXCEEDED);
	if (!lies_within(start, range, memic->start, memic->size))
		return mlx5_refuse(command, BAD_PARAMETER,
				   "the range of %lu bytes at %#lx is not in the window", range, start);
	if (!place(memic, block, start, start + range, BIT_ULL(LOG_MEMIC_UNIT + log_alignment)))
		return mlx5_decline(command, NO_RESOURCES);

	memic->bytes = memic->bytes ?: g_malloc0(memic->size);
	memic->blocks = g_slist_prepend(memic->blocks, block);
	memic->allocated += block->size;
	IFC_SET(alloc_memic_out, command->out, memic_start_addr, block->address);
	return true;
}

static bool dealloc_memic(struct command *command)
{
	u64 address = IFC_GET(dealloc_memic_in, command->in, memic_start_addr);
	u64 size = IFC_GET(dealloc_memic_in, command->in, memic_size);
	struct memic_block *block = block_holding(&command->hca->memic, address, size);

	if (!block || block->size != size)
		return mlx5_refuse(command, BAD_RESOURCE, "there is no block of %lu bytes at %#lx",
				   size, address);
	command->object = &block->object;
	return mlx5_destroy_object(command);
}

static u64 memic_limit(const struct hca *hca)
{
	return LONGEST_MESSAGE >> LOG_MEMIC_UNIT;
}

static void release_memic(struct object *object)
{
	struct memic_block *block = container_of(object, struct memic_block, object);
	struct memic *memic = &object->hca->memic;

	if (!object->published)
		return;
	memic->blocks = g_slist_remove(memic->blocks, block);
	memic->allocated -= block->size;
}

const struct object_type mlx5_memic_type = {
	"memic", OBJECT_MEMIC, sizeof(struct memic_block), .end = BIT(24), .unnumbered = true,
	.limit = memic_limit, .release = release_memic,
};

const struct command_type mlx5_memic_commands[] = {
	{ COMMAND(ALLOC_MEMIC, alloc_memic, alloc_memic), .creates = &mlx5_memic_type,
	  .needs = CAP_FIELD(device_memory), .log = mlx5_log_fixed_input },
	{ COMMAND(DEALLOC_MEMIC, dealloc_memic, dealloc_memic), .needs = CAP_FIELD(device_memory) },
	{ }
};
