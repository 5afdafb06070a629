/* SPDX-License-Identifier: GPL-2.0 */
/* Memory shared with the card, and the only ways to hand it back and forth. */
#ifndef CONNECTX_DMA_H
#define CONNECTX_DMA_H

#include <linux/io.h>
#include <linux/mm.h>
#include <linux/types.h>

struct cx_dev;

/* The bus addresses of a buffer's equal pages, whoever owns the buffer. */
struct cx_pages {
	size_t count;
	unsigned int shift;
	void (*read)(struct cx_pages *pages, size_t first, size_t n,
		     __be64 *out, u64 flags);
};

/*
 * Writes @n addresses, each ORed with @flags, in the card's byte order. @first
 * is either 0 or where the previous call stopped.
 */
static inline void cx_pages_read(struct cx_pages *pages, size_t first, size_t n,
				 __be64 *out, u64 flags)
{
	pages->read(pages, first, n, out, flags);
}

struct cx_buf_page {
	void *cpu;
	dma_addr_t dma;
};

/* Zeroed coherent memory made of single pages, so it never needs a large one. */
struct cx_buf {
	struct cx_pages pages;
	struct cx_buf_page *page;
};

int cx_buf_alloc(struct cx_dev *dev, struct cx_buf *buf, size_t size);
void cx_buf_free(struct cx_dev *dev, struct cx_buf *buf);

/* The pointer is good up to the end of its page. */
static inline void *cx_buf_at(const struct cx_buf *buf, size_t offset)
{
	return buf->page[offset >> PAGE_SHIFT].cpu + offset_in_page(offset);
}

static inline dma_addr_t cx_buf_dma(const struct cx_buf *buf, size_t offset)
{
	return buf->page[offset >> PAGE_SHIFT].dma + offset_in_page(offset);
}

/* A scatter or gather entry, the same in both families. */
struct cx_data_seg {
	__be32 byte_count;
	__be32 lkey;
	__be64 addr;
};

/* The key of an entry that ends a scatter list, unless firmware names another. */
#define CX_END_LKEY	0x100

/* Of a CQ's consumer index, in its doorbell record. */
#define CX_CQ_INDEX_MASK	0xffffff

/* A doorbell record: two zeroed counters, on a cache line of their own. */
struct cx_db {
	__be32 *rec;
	dma_addr_t dma;
};

int cx_db_alloc(struct cx_dev *dev, struct cx_db *db);
void cx_db_free(struct cx_dev *dev, struct cx_db *db);

/**
 * DOC: Barriers
 *
 * Every hand-over between the CPU and the card goes through a helper in
 * ``connectx/dma.h``, which holds the barrier that it needs. An x86 guest
 * cannot show that one is missing, so there are few of them, in one place.
 */

/*
 * Whether the card has written entry @index of a ring of @entries. It flips
 * @mask in the entry's @owner byte on each lap.
 */
static inline bool cx_entry_ready(const u8 *owner, u8 mask, u32 index,
				  u32 entries)
{
	if (!(READ_ONCE(*owner) & mask) != !(index & entries))
		return false;
	/* Read the entry only after its owner bit. */
	dma_rmb();
	return true;
}

/* Whether the card has cleared @mask in a descriptor, so giving it back. */
static inline bool cx_handed_back(const u8 *owner, u8 mask)
{
	if (READ_ONCE(*owner) & mask)
		return false;
	/* Read the reply only after its owner bit. */
	dma_rmb();
	return true;
}

/* Stores a word that gives the card work: a producer count or an owner word. */
static inline void cx_publish(__be32 *word, u32 value)
{
	/* The card must see the descriptors before the word. */
	dma_wmb();
	WRITE_ONCE(*word, cpu_to_be32(value));
}

/* Stores a consumer count, which lets the card overwrite entries. */
static inline void cx_consume(__be32 *word, u32 value)
{
	/*
	 * Finish with the entries first. A read barrier also holds back later
	 * stores on x86, arm64 and powerpc; elsewhere it takes a full one.
	 */
	if (IS_ENABLED(CONFIG_X86) || IS_ENABLED(CONFIG_ARM64) ||
	    IS_ENABLED(CONFIG_PPC))
		dma_rmb();
	else
		dma_mb();
	WRITE_ONCE(*word, cpu_to_be32(value));
}

/* Rings a doorbell with @value, which goes out big-endian. */
static inline void cx_ring32(void __iomem *doorbell, u32 value)
{
	/* Descriptors and records must be in memory before the card looks. */
	wmb();
	__raw_writel((__force u32)cpu_to_be32(value), doorbell);
}

/* Rings with two words in one store, so CPUs can share a doorbell unlocked. */
static inline void cx_ring_with(void __iomem *doorbell, __be64 words)
{
	/* Descriptors and records must be in memory before the card looks. */
	wmb();
	__raw_writeq((__force u64)words, doorbell);
}

static inline void cx_ring64(void __iomem *doorbell, u32 first, u32 second)
{
	cx_ring_with(doorbell, cpu_to_be64((u64)first << 32 | second));
}

#endif
