// SPDX-License-Identifier: GPL-2.0
/*
 * Host memory that the card uses as its own: for firmware, for the page tables
 * of ICM, and for the contexts in it. Large blocks save commands and the card's
 * translations, so they are taken while they come easily. Single pages do too.
 *
 * Outside bring-up and teardown, areas come and go under the ICM lock.
 */
#include <linux/dma-mapping.h>
#include <linux/slab.h>

#include "priv.h"

#define LARGEST_BLOCK	SZ_256K

struct block {
	struct list_head node;
	void *cpu;
	dma_addr_t dma;			/* aligned to @size, by the DMA API */
	size_t size;			/* a power of two */
};

/* One block in the input of a MAP command. */
struct mapping {
	__be64 icm_address;		/* MAP_ICM only */
	__be64 address_and_order;
};

#define MAPPINGS	(MLX4_MAILBOX_SIZE / sizeof(struct mapping))

/* A block of *@size bytes, or of less, in which case *@size is lowered. */
static struct block *cx_mlx4_block_alloc(struct cx_dev *dev, size_t *size)
{
	struct block *block = kmalloc(sizeof(*block), GFP_KERNEL);

	for (; block && *size >= PAGE_SIZE; *size /= 2) {
		gfp_t effort = *size > PAGE_SIZE ? __GFP_NORETRY : __GFP_RETRY_MAYFAIL;

		block->size = *size;
		block->cpu = dma_alloc_coherent(&dev->pdev->dev, *size, &block->dma,
						GFP_KERNEL | __GFP_NOWARN | effort);
		if (block->cpu)
			return block;
	}
	kfree(block);
	return NULL;
}

/* Blocks never grow, so each also lies at a multiple of its size in the area. */
int cx_mlx4_area_alloc(struct cx_dev *dev, struct cx_mlx4_area *area, size_t size)
{
	size_t step = max_t(size_t, LARGEST_BLOCK, PAGE_SIZE);

	INIT_LIST_HEAD(&area->blocks);
	for (size = PAGE_ALIGN(size); size; size -= step) {
		struct block *block;

		step = min_t(size_t, step, rounddown_pow_of_two(size));
		block = cx_mlx4_block_alloc(dev, &step);
		if (!block) {
			cx_mlx4_area_free(dev, area);
			return -ENOMEM;
		}
		list_add_tail(&block->node, &area->blocks);
		dev->firmware_pages += step >> CX_MLX4_PAGE_SHIFT;
	}
	return 0;
}

void cx_mlx4_area_free(struct cx_dev *dev, struct cx_mlx4_area *area)
{
	struct block *block, *next;

	list_for_each_entry_safe(block, next, &area->blocks, node) {
		dev->firmware_pages -= block->size >> CX_MLX4_PAGE_SHIFT;
		dma_free_coherent(&dev->pdev->dev, block->size, block->cpu, block->dma);
		kfree(block);
	}
}

/* The byte at @offset, and in @room how many follow it in one piece. */
void *cx_mlx4_area_at(struct cx_mlx4_area *area, size_t offset, size_t *room)
{
	struct block *block;

	list_for_each_entry(block, &area->blocks, node) {
		if (offset < block->size) {
			*room = block->size - offset;
			return block->cpu + offset;
		}
		offset -= block->size;
	}
	return NULL;
}

/*
 * Shows @area to firmware; for MAP_ICM, at the ICM address @base. Sets *@partly
 * once firmware holds any of it, which a later failure does not undo.
 */
int cx_mlx4_area_map(struct cx_dev *dev, struct cx_mlx4_area *area, u16 opcode,
		     u64 base, bool *partly)
{
	struct mapping *list = kcalloc(MAPPINGS, sizeof(*list), GFP_KERNEL);
	struct cx_mlx4_cmd cmd = { .opcode = opcode, .in = list };
	struct block *block;
	int err = 0;

	if (!list)
		return -ENOMEM;

	list_for_each_entry(block, &area->blocks, node) {
		struct mapping *entry = &list[cmd.in_modifier++];
		unsigned int order = ilog2(block->size) - CX_MLX4_PAGE_SHIFT;

		if (opcode == MLX4_CMD_MAP_ICM)
			entry->icm_address = cpu_to_be64(base);
		entry->address_and_order = cpu_to_be64(block->dma | order);
		base += block->size;
		if (cmd.in_modifier < MAPPINGS && !list_is_last(&block->node, &area->blocks))
			continue;

		cmd.in_size = cmd.in_modifier * sizeof(*list);
		err = cx_mlx4_exec(to_cx_mlx4(dev), &cmd);
		if (err)
			break;
		*partly = true;
		cmd.in_modifier = 0;
	}
	kfree(list);
	return err;
}

/* Gives firmware @pages of its size, by a command that @unmap undoes whole. */
int cx_mlx4_area_lend(struct cx_dev *dev, struct cx_mlx4_area *area, u64 pages,
		      u16 map, u16 unmap)
{
	bool partly = false;
	int err;

	err = cx_mlx4_area_alloc(dev, area, pages << CX_MLX4_PAGE_SHIFT);
	if (err)
		return err;
	err = cx_mlx4_area_map(dev, area, map, 0, &partly);
	if (err && partly)
		cx_mlx4_area_reclaim(dev, area, unmap);
	else if (err)
		cx_mlx4_area_free(dev, area);
	return err;
}

void cx_mlx4_area_reclaim(struct cx_dev *dev, struct cx_mlx4_area *area, u16 unmap)
{
	struct cx_mlx4_cmd cmd = { .opcode = unmap, .insist = true };

	cx_reset_on_error(dev, cx_mlx4_exec(to_cx_mlx4(dev), &cmd),
			  unmap == MLX4_CMD_UNMAP_FA ? "UNMAP_FA" : "UNMAP_ICM_AUX");
	cx_mlx4_area_free(dev, area);
}
