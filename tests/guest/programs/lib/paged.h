/* SPDX-License-Identifier: GPL-2.0 */
/* Regions that are paged on demand. */
#ifndef PAGED_H
#define PAGED_H

#include "work.h"

#define ACCESS_PAGED (ACCESS_ALL | IBV_ACCESS_ON_DEMAND)

/* The IBV_ODP_SUPPORT_* bits of a transport. Skips the test on a device that cannot page. */
uint32_t paged_operations(struct device *dev, enum transport transport);
/* Its pages are untouched, so the card has none of them. */
struct ibv_mr *paged_create(struct device *dev, size_t length);
struct ibv_mr *implicit_create(struct device *dev);
/* Returns 0 or an error number, once the pages are in. */
int prefetch(struct ibv_pd *pd, enum ibv_advise_mr_advice advice, struct ibv_sge sge);
/* Puts fresh, zeroed pages in the place of these. */
void pages_replace(void *pages, size_t length);
/* End a runs one request on this memory of its own, and on @remote's; returns its status. */
enum ibv_wc_status run_on(struct loop loop, enum ibv_wr_opcode opcode, struct ibv_sge local,
			  struct ibv_sge remote);

static inline struct ibv_sge sge_at(const struct ibv_mr *mr, const void *address, uint32_t length)
{
	return (struct ibv_sge){ (uintptr_t)address, length, mr->lkey };
}

#endif
