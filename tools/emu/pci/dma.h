/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A card's access to guest memory.
 *
 * Addresses come from the guest and are checked on every use. An access that
 * bus mastering or the IOMMU forbids is a violation, which names @what was
 * being accessed; the call then fails, and a failed read yields all ones. The
 * guest runs meanwhile, so copy first and check the copy.
 */
#ifndef CXEMU_DMA_H
#define CXEMU_DMA_H

#include "lib/bits.h"

#define DMA_PAGE_SIZE 4096

struct card;

bool dma_read(struct card *card, u64 address, void *data, size_t size, const char *what);
bool dma_write(struct card *card, u64 address, const void *data, size_t size, const char *what);
/*
 * Writes a queue entry so that the dword which holds byte @owner, by which the
 * guest learns that the entry is its own, becomes visible last.
 */
bool dma_publish(struct card *card, u64 address, const void *entry, size_t size, size_t owner,
		 const char *what);
/* Whether the card could write there now. Never a violation. */
bool dma_reachable(struct card *card, u64 address, u64 size);

/*
 * Pages that the driver has given to firmware. Giving a page that is
 * misaligned, unreachable or already given fails, and so does releasing one
 * that is not; both are violations, as is unmapping a page that firmware holds.
 */
bool dma_claim(struct card *card, u64 address, u64 size, const char *what);
bool dma_release(struct card *card, u64 address, u64 size, const char *what);
/* False once any page of the range was given back. Never a violation. */
bool dma_is_claimed(struct card *card, u64 address, u64 size);
void dma_release_all(struct card *card);
u64 dma_pages_claimed(const struct card *card);

/* For the card and its transport. */
struct dma *dma_new(void);
void dma_free(struct dma *dma);
/* These return 0 or a negative errno. @fd is not kept. */
int dma_map(struct card *card, u64 address, u64 size, int fd, u64 offset, bool writable);
int dma_unmap(struct card *card, u64 address, u64 size);
void dma_unmap_all(struct card *card);
/* Call when the function may have become a bus master. */
void dma_note_mastering(struct card *card);
u64 dma_bytes_moved(const struct card *card);

#endif
