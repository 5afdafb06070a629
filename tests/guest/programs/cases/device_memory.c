// SPDX-License-Identifier: GPL-2.0
/* Memory in the card: regions in it, its limits, and what one process may see of another's. */
#include <infiniband/mlx5dv.h>
#include <sys/mman.h>

#include "case.h"
#include "paged.h"

#define LENGTH (2 * PAGE + 256)
#define OFFSET 64
#define MOST_PIECES 256

static struct ibv_dm *dm_try(struct device *dev, size_t length, uint32_t log_alignment)
{
	return ibv_alloc_dm(dev->context, &(struct ibv_alloc_dm_attr){ length, log_alignment });
}

static uint8_t *mapping_of(struct ibv_dm *dm)
{
	struct mlx5dv_dm mapped = {};

	must(mlx5dv_init_obj(&(struct mlx5dv_obj){ .dm = { dm, &mapped } }, MLX5DV_OBJ_DM));
	return mapped.buf;
}

static void region(struct device *dev, const struct test_case *self)
{
	const uint32_t length = LENGTH - 2 * OFFSET;
	struct loop loop = loop_open(dev, RC);
	struct ibv_sge pinned = sge_of(loop.a->mr, 0, length), inside = { 0, length };
	static uint8_t bytes[LENGTH];
	struct ibv_dm *dm;
	struct ibv_mr *mr;

	require_device_memory(dev);
	dm = made(dm_try(dev, LENGTH, 0));
	not_made(ibv_reg_dm_mr(dev->pd, dm, OFFSET, LENGTH, ACCESS_ALL | IBV_ACCESS_ZERO_BASED), EINVAL);
	mr = made(ibv_reg_dm_mr(dev->pd, dm, OFFSET, length, ACCESS_ALL | IBV_ACCESS_ZERO_BASED));
	inside.lkey = mr->lkey;

	pattern_fill(loop.a->buffer, length, ++seed);
	check_equal(run_on(loop, IBV_WR_RDMA_WRITE, pinned, inside), 0);
	must(ibv_memcpy_from_dm(bytes, dm, OFFSET, length));
	check_pattern(bytes, length, seed);

	pattern_fill(bytes, length, ++seed);
	must(ibv_memcpy_to_dm(dm, OFFSET, bytes, length));
	check_equal(run_on(loop, IBV_WR_SEND, inside, pinned), 0);
	check_pattern(loop.a->buffer, length, seed);

	check_refused(loop, IBV_WR_RDMA_READ, 4, mr->rkey, length);
	must_fail(ibv_free_dm(dm), EBUSY);
	must(ibv_dereg_mr(mr));
	must(ibv_free_dm(dm));
}

static void limits(struct device *dev, const struct test_case *self)
{
	struct ibv_dm *pieces[MOST_PIECES];
	size_t most = require_device_memory(dev), count = 0;

	not_made(dm_try(dev, 0, 0), EINVAL);
	not_made(dm_try(dev, most + 1, 0), EINVAL);
	not_made(dm_try(dev, PAGE, 63), EINVAL);
	while (count < MOST_PIECES && (pieces[count] = dm_try(dev, most / 4, 0)))
		count++;
	check(count >= 4 && count < MOST_PIECES, "%zu quarters were given", count);
	while (count)
		must(ibv_free_dm(pieces[--count]));
	must(ibv_free_dm(made(dm_try(dev, most, 0))));
}

/* Whole pages are mapped, so it is whole pages that must be clean. */
static void leftovers(struct device *dev, const struct test_case *self)
{
	require_device_memory(dev);
	for (int round = 0; round < 3; round++) {
		struct ibv_dm *dm = made(dm_try(device_open(), round == 1 ? 4 : LENGTH, 0));
		uint32_t *words = (uint32_t *)((uintptr_t)mapping_of(dm) & -PAGE);

		for (size_t i = 0; i < (round == 1 ? 1 : 3) * PAGE / sizeof(*words); i++) {
			check_equal(__atomic_load_n(&words[i], __ATOMIC_RELAXED), 0);
			__atomic_store_n(&words[i], 0x5ec12e7, __ATOMIC_RELAXED);
		}
		must(ibv_free_dm(dm));
	}
}

/* A mapping that outlasts its memory's handle must not show the next owner's bytes. */
static void lingering(struct device *dev, const struct test_case *self)
{
	const uint32_t mine = 1, theirs = 2;
	struct ibv_dm *dm;
	uint32_t *kept;

	require_device_memory(dev);
	dm = made(dm_try(dev, PAGE, 0));
	must(ibv_memcpy_to_dm(dm, 0, &mine, sizeof(mine)));
	kept = mremap(mapping_of(dm), PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, pages_alloc(PAGE));
	check(kept != MAP_FAILED, "mremap: %m");
	must(ibv_free_dm(dm));
	must(ibv_memcpy_to_dm(made(dm_try(device_open(), PAGE, 0)), 0, &theirs, sizeof(theirs)));
	check_equal(__atomic_load_n(kept, __ATOMIC_RELAXED), mine);
}

const struct test_case device_memory_cases[] = {
	{ "dm/region", SOLO, region },
	{ "dm/limits", SOLO, limits },
	/* The stock driver clears nothing. */
	{ "dm-own/leftovers", SOLO, leftovers },
	{ "dm-own/lingering", SOLO, lingering },
	{}
};
