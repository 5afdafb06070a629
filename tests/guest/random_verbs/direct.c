// SPDX-License-Identifier: GPL-2.0
/* Objects of DEVX that name each other, destroyed in any order: just the unused ones go. */
#include "devx.h"
#include "random.h"

enum kind { CQ, RMP, QP, DCT, KEY, KINDS };

static struct slot {
	struct own *own;
	enum kind kind;
	struct slot *uses[2];
	int users;
} slots[16];

static struct arena *arena;

static struct slot *any_of_kind(enum kind kind)
{
	for (int tries = 0; tries < 32; tries++) {
		struct slot *slot = any(slots);

		if (slot->own && slot->kind == kind)
			return slot;
	}
	return NULL;
}

/* Returns NULL if what it needs is not there. */
static struct own *plan(struct slot *slot)
{
	struct slot *cq = any_of_kind(CQ), *rmp = any_of_kind(RMP);

	/* Each slot has its own part of the memory. */
	arena->used = (slot - slots) * 2 * PAGE;
	if (slot->kind == CQ)
		return cq_plan(arena, below(2));
	if (slot->kind == RMP)
		return rmp_plan(arena);
	if (slot->kind == KEY)
		return ksm_plan(arena, &probes[0].a->mr, 1, 0);
	if (!cq || (slot->kind == DCT && !rmp))
		return NULL;
	slot->uses[0] = cq;
	slot->uses[1] = rmp;
	if (slot->kind == DCT)
		return dct_plan(arena, cq->own, rmp->own);
	return qp_plan(arena, MLX5_QPC_ST_RC, cq->own, rmp ? rmp->own : NULL);
}

static void count_uses(struct slot *slot, int change)
{
	for_each(used, slot->uses)
		if (*used)
			(*used)->users += change;
}

static void make(struct slot *slot)
{
	*slot = (struct slot){ .kind = below(KINDS) };
	slot->own = plan(slot);
	if (!slot->own)
		return;
	say("direct %td: %s kind %d", slot - slots, __func__, slot->kind);
	own_make(slot->own);
	count_uses(slot, 1);
	if (slot->kind != KEY)
		check(mlx5dv_devx_umem_dereg(arena->umem), "memory went before its queue");
}

static void destroy(struct slot *slot)
{
	say("direct %td: %s, with %d users", slot - slots, __func__, slot->users);
	if (slot->users) {
		check(mlx5dv_devx_obj_destroy(slot->own->object), "it went before its users");
		return;
	}
	own_destroy(slot->own);
	count_uses(slot, -1);
	slot->own = NULL;
}

void step_direct(void)
{
	struct slot *slot = any(slots);

	if (!device_is_mlx5(dev->context->device))
		return;
	if (!arena)
		arena = arena_open(dev, false);
	if (slot->own)
		destroy(slot);
	else
		make(slot);
}

void finish_direct(void)
{
	for (int kind = KINDS - 1; kind >= 0; kind--)
		for_each(slot, slots)
			if (slot->own && slot->kind == kind)
				destroy(slot);
	if (arena)
		arena_close(arena);
}
