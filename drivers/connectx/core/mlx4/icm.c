// SPDX-License-Identifier: GPL-2.0
/*
 * Backing for the context tables. A table is backed chunk by chunk, while an
 * entry in the chunk is in use. One unused chunk of each table stays, so making
 * and destroying an object in a loop costs no MAP_ICM.
 */
#include <linux/slab.h>

#include "priv.h"

#define CHUNK_SIZE	SZ_256K

struct cx_mlx4_chunk {
	struct cx_mlx4_area area;
	unsigned long index;
	unsigned long users;
};

static unsigned long cx_mlx4_chunk_of(struct cx_mlx4_priv *priv, enum cx_mlx4_table_id id,
				      u64 entry)
{
	return entry * priv->layout.table[id].entry_size / CHUNK_SIZE;
}

static u64 cx_mlx4_chunk_address(const struct cx_mlx4_place *place, unsigned long index)
{
	return place->base + (u64)index * CHUNK_SIZE;
}

static size_t cx_mlx4_chunk_size(const struct cx_mlx4_place *place)
{
	return min_t(u64, place->size, CHUNK_SIZE);
}

static void cx_mlx4_chunk_free(struct cx_mlx4_priv *priv, enum cx_mlx4_table_id id,
			       struct cx_mlx4_chunk *chunk)
{
	priv->tables[id].recent = NULL;
	xa_erase(&priv->tables[id].chunks, chunk->index);
	cx_mlx4_area_free(&priv->mdev.dev, &chunk->area);
	kfree(chunk);
}

static void cx_mlx4_chunk_destroy(struct cx_mlx4_priv *priv, enum cx_mlx4_table_id id,
				  struct cx_mlx4_chunk *chunk)
{
	const struct cx_mlx4_place *place = &priv->layout.table[id];

	cx_mlx4_run_or_reset(&priv->mdev, UNMAP_ICM,
			     cx_mlx4_chunk_size(place) >> CX_MLX4_PAGE_SHIFT,
			     .in_value = cx_mlx4_chunk_address(place, chunk->index));
	cx_mlx4_chunk_free(priv, id, chunk);
}

static struct cx_mlx4_chunk *cx_mlx4_chunk_create(struct cx_mlx4_priv *priv,
						  enum cx_mlx4_table_id id, unsigned long index)
{
	const struct cx_mlx4_place *place = &priv->layout.table[id];
	struct cx_mlx4_chunk *chunk = kzalloc(sizeof(*chunk), GFP_KERNEL);
	struct cx_dev *dev = &priv->mdev.dev;
	bool partly;	/* never, on failure: a chunk takes one command */
	int err;

	if (!chunk)
		return ERR_PTR(-ENOMEM);
	chunk->index = index;
	err = cx_mlx4_area_alloc(dev, &chunk->area, cx_mlx4_chunk_size(place));
	if (err) {
		kfree(chunk);
		return ERR_PTR(err);
	}

	err = xa_insert(&priv->tables[id].chunks, index, chunk, GFP_KERNEL);
	if (!err)
		err = cx_mlx4_area_map(dev, &chunk->area, MLX4_CMD_MAP_ICM,
				       cx_mlx4_chunk_address(place, index), &partly);
	if (err) {
		cx_mlx4_chunk_free(priv, id, chunk);
		return ERR_PTR(err);
	}
	return chunk;
}

/* Numbers are handed out in order, so it is mostly the same chunk again. */
static struct cx_mlx4_chunk *cx_mlx4_chunk_find(struct cx_mlx4_table *table, unsigned long index)
{
	if (!table->recent || table->recent->index != index)
		table->recent = xa_load(&table->chunks, index);
	return table->recent;
}

/* Drops a user of each chunk from @index to below @end. */
static void cx_mlx4_chunks_put(struct cx_mlx4_priv *priv, enum cx_mlx4_table_id id,
			       unsigned long index, unsigned long end)
{
	struct cx_mlx4_table *table = &priv->tables[id];

	/* Backwards, so the one that stays is the first to be wanted again. */
	while (end-- > index) {
		struct cx_mlx4_chunk *chunk = cx_mlx4_chunk_find(table, end);

		if (--chunk->users)
			continue;
		if (table->spare)
			cx_mlx4_chunk_destroy(priv, id, table->spare);
		table->spare = chunk;
	}
}

static int cx_mlx4_chunks_get(struct cx_mlx4_priv *priv, enum cx_mlx4_table_id id,
			      unsigned long start, unsigned long end)
{
	struct cx_mlx4_table *table = &priv->tables[id];

	for (unsigned long index = start; index < end; index++) {
		struct cx_mlx4_chunk *chunk = cx_mlx4_chunk_find(table, index) ?:
					      cx_mlx4_chunk_create(priv, id, index);

		if (IS_ERR(chunk)) {
			cx_mlx4_chunks_put(priv, id, start, index);
			return PTR_ERR(chunk);
		}
		if (chunk == table->spare)
			table->spare = NULL;
		chunk->users++;
	}
	return 0;
}

static void cx_mlx4_entries_put(struct cx_mlx4_priv *priv, unsigned long tables, u64 first, u64 count)
{
	for (; tables; tables &= ~BIT(__fls(tables))) {
		enum cx_mlx4_table_id id = __fls(tables);

		cx_mlx4_chunks_put(priv, id, cx_mlx4_chunk_of(priv, id, first),
				   cx_mlx4_chunk_of(priv, id, first + count - 1) + 1);
	}
}

/* Backs @count entries from @first until they are put, in each table that has a bit in @tables. */
int cx_mlx4_icm_get(struct cx_mlx4_priv *priv, unsigned long tables, u64 first, u64 count)
{
	unsigned int id;

	guard(mutex)(&priv->icm_lock);
	for_each_set_bit(id, &tables, CX_MLX4_TABLES) {
		int err = cx_mlx4_chunks_get(priv, id, cx_mlx4_chunk_of(priv, id, first),
					     cx_mlx4_chunk_of(priv, id, first + count - 1) + 1);

		if (err) {
			cx_mlx4_entries_put(priv, tables & (BIT(id) - 1), first, count);
			return err;
		}
	}
	return 0;
}

void cx_mlx4_icm_put(struct cx_mlx4_priv *priv, unsigned long tables, u64 first, u64 count)
{
	guard(mutex)(&priv->icm_lock);
	cx_mlx4_entries_put(priv, tables, first, count);
}

/* An entry that the caller has got, and in @room the bytes in one piece there. */
void *cx_mlx4_icm_at(struct cx_mlx4_priv *priv, enum cx_mlx4_table_id id, u64 entry,
		     size_t *room)
{
	u64 offset = entry * priv->layout.table[id].entry_size;
	struct cx_mlx4_chunk *chunk;

	chunk = xa_load(&priv->tables[id].chunks, offset / CHUNK_SIZE);
	return cx_mlx4_area_at(&chunk->area, offset % CHUNK_SIZE, room);
}

/* Firmware keeps the page tables of ICM in "auxiliary" pages, which it sizes. */
static int cx_mlx4_lend_page_tables(struct cx_dev *dev)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv_of(dev);
	struct cx_mlx4_cmd cmd = {
		.opcode = MLX4_CMD_SET_ICM_SIZE,
		.in_value = priv->layout.size,
	};
	/* Eight times what cards ask for, which is one page for each 512. */
	u64 most = (priv->layout.size >> CX_MLX4_PAGE_SHIFT) / 64;
	int err;

	err = cx_mlx4_exec(&priv->mdev, &cmd);
	if (err)
		return err;
	if (!cmd.out_value || cmd.out_value > most)
		return cx_refuse(dev, "aux_pages is %llu, and 1 to %llu is allowed",
				 cmd.out_value, most);
	return cx_mlx4_area_lend(dev, &priv->aux_area, cmd.out_value,
				 MLX4_CMD_MAP_ICM_AUX, MLX4_CMD_UNMAP_ICM_AUX);
}

int cx_mlx4_icm_start(struct cx_dev *dev)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv_of(dev);
	unsigned int id;
	int err;

	err = cx_mlx4_plan(dev, totalram_pages());
	if (err)
		return err;
	err = cx_mlx4_lend_page_tables(dev);
	if (err)
		return err;

	mutex_init(&priv->icm_lock);
	for (id = 0; id < CX_MLX4_TABLES; id++) {
		priv->tables[id] = (struct cx_mlx4_table){};
		xa_init(&priv->tables[id].chunks);
	}
	for (id = 0; id < CX_MLX4_TABLES && !err; id++)
		err = cx_mlx4_icm_get(priv, BIT(id), 0, priv->layout.table[id].resident);
	if (err)
		cx_mlx4_icm_stop(dev);
	return err;
}

void cx_mlx4_icm_stop(struct cx_dev *dev)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv_of(dev);
	unsigned int id = CX_MLX4_TABLES;
	struct cx_mlx4_chunk *chunk;
	unsigned long index;

	while (id--)
		xa_for_each(&priv->tables[id].chunks, index, chunk)
			cx_mlx4_chunk_destroy(priv, id, chunk);
	cx_mlx4_area_reclaim(dev, &priv->aux_area, MLX4_CMD_UNMAP_ICM_AUX);
}
