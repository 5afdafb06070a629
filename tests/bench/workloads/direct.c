// SPDX-License-Identifier: GPL-2.0
/* The kinds of object that only mlx5 has: those of DC and DEVX. */
#include "bench.h"
#include "dc.h"
#include "devx.h"

/* What a card's objects share. It lasts as long as the program. */
static struct shared {
	struct end *dc;
	struct arena *arena;
} shared[MAX_CARDS];

static struct shared *shared_of(struct card *card, const struct request *request)
{
	struct shared *own = &shared[request->card];

	if (!own->dc) {
		own->dc = dc_open(card_end(card)->dev);
		own->arena = arena_open(card_end(card)->dev, false);
	}
	own->arena->used = 0;
	return own;
}

void *create_dci(struct card *card, const struct request *request)
{
	struct end end = *shared_of(card, request)->dc;

	end.qp = dc_create_half(&end, MLX5DV_DCTYPE_DCI);
	dci_raise(&end);
	return end.qp;
}

void *create_dct(struct card *card, const struct request *request)
{
	struct end end = *shared_of(card, request)->dc;

	end.recv_qp = dc_create_half(&end, MLX5DV_DCTYPE_DCT);
	dct_raise(&end);
	return end.recv_qp;
}

void *create_umem(struct card *card, const struct request *request)
{
	return made(mlx5dv_devx_umem_reg(card_end(card)->dev->context, region_memory(),
					 request->bytes, IBV_ACCESS_LOCAL_WRITE));
}

void destroy_umem(void *umem)
{
	must(mlx5dv_devx_umem_dereg(umem));
}

void *create_devx_cq(struct card *card, const struct request *request)
{
	return own_make(cq_plan(shared_of(card, request)->arena, false));
}

void *create_devx_key(struct card *card, const struct request *request)
{
	return own_make(ksm_plan(shared_of(card, request)->arena, &card_end(card)->mr, 1, 0));
}

void destroy_devx_object(void *own)
{
	own_destroy(own);
}
