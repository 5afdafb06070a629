// SPDX-License-Identifier: GPL-2.0
/*
 * On-demand paging. "page" makes a region of COUNT pieces of BYTES, in "small" or "huge"
 * pages that the process has and the card lacks. The other works do one thing to each piece.
 */
#include <sys/mman.h>

#include "bench.h"
#include "paged.h"

#define HUGE_PAGE (2 * MIB)
/* Too long to go in a completion. */
#define MESSAGE 256

/* Pieces lie apart, so that none shares a line of the card's table with the next. */
static size_t stride_of(const struct request *request)
{
	return MAX(request->bytes, 8 * PAGE);
}

static struct ibv_sge piece(const struct request *request, size_t number)
{
	const struct ibv_mr *mr = card_find(request->card)->paged;

	return sge_of(mr, number * stride_of(request), request->bytes);
}

void paging_prepare(const struct request *request)
{
	size_t length = request->count * stride_of(request);
	struct card *card = card_find(request->card);
	uint8_t *room = pages_alloc(length + HUGE_PAGE);
	uint8_t *start = room + -(uintptr_t)room % HUGE_PAGE;

	must(madvise(start, length, strcmp(request->subject, "huge") ? MADV_NOHUGEPAGE : MADV_HUGEPAGE));
	card->paged = made(ibv_reg_mr(card_end(card)->dev->pd, start, length, ACCESS_PAGED));
	for (size_t i = 0; i < request->count; i++)
		must(madvise(start + i * stride_of(request), request->bytes, MADV_POPULATE_WRITE));
}

/* Both drivers bring in all of a receive's buffer, however short the message is. */
void paging_fault(const struct request *request)
{
	struct end *end = card_end(card_find(request->card));

	for (size_t i = 0; i < request->count; i++)
		check_equal(run_on((struct loop){ end, end }, IBV_WR_SEND, sge_of(end->mr, 0, MESSAGE),
				   piece(request, i)), IBV_WC_SUCCESS);
}

void paging_prefetch(const struct request *request)
{
	for (size_t i = 0; i < request->count; i++)
		must(prefetch(card_end(card_find(request->card))->dev->pd,
			      IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE, piece(request, i)));
}

void paging_invalidate(const struct request *request)
{
	for (size_t i = 0; i < request->count; i++)
		must(madvise((void *)piece(request, i).addr, request->bytes, MADV_DONTNEED));
}

void paging_end(const struct request *request)
{
	struct ibv_mr *mr = card_find(request->card)->paged;

	must(munmap(mr->addr, mr->length));
	must(ibv_dereg_mr(mr));
}
