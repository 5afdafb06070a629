// SPDX-License-Identifier: GPL-2.0
/* Coherent memory for rings and doorbell records. */
#include <linux/dma-mapping.h>
#include <linux/dmapool.h>
#include <linux/slab.h>

#include "core/core.h"

static void cx_buf_read(struct cx_pages *pages, size_t first, size_t n,
			__be64 *out, u64 flags)
{
	const struct cx_buf *buf = container_of(pages, struct cx_buf, pages);
	size_t i;

	for (i = 0; i < n; i++)
		out[i] = cpu_to_be64(buf->page[first + i].dma | flags);
}

/**
 * cx_buf_alloc() - get zeroed memory that the card can reach
 * @dev: the function
 * @buf: takes it
 * @size: in bytes
 */
int cx_buf_alloc(struct cx_dev *dev, struct cx_buf *buf, size_t size)
{
	size_t count = DIV_ROUND_UP(size, PAGE_SIZE);

	buf->pages = (struct cx_pages){ .shift = PAGE_SHIFT, .read = cx_buf_read };
	buf->page = kvcalloc(count, sizeof(*buf->page), GFP_KERNEL);
	if (!buf->page)
		return -ENOMEM;

	for (; buf->pages.count < count; buf->pages.count++) {
		struct cx_buf_page *page = &buf->page[buf->pages.count];

		page->cpu = dma_alloc_coherent(&dev->pdev->dev, PAGE_SIZE,
					       &page->dma, GFP_KERNEL);
		if (!page->cpu) {
			cx_buf_free(dev, buf);
			return -ENOMEM;
		}
	}
	return 0;
}
EXPORT_SYMBOL_GPL(cx_buf_alloc);

/**
 * cx_buf_free() - free memory that the card no longer uses
 * @dev: the function
 * @buf: from cx_buf_alloc(), or zeros
 */
void cx_buf_free(struct cx_dev *dev, struct cx_buf *buf)
{
	while (buf->pages.count) {
		struct cx_buf_page *page = &buf->page[--buf->pages.count];

		dma_free_coherent(&dev->pdev->dev, PAGE_SIZE, page->cpu, page->dma);
	}
	kvfree(buf->page);
	buf->page = NULL;
}
EXPORT_SYMBOL_GPL(cx_buf_free);

/**
 * cx_db_alloc() - get a zeroed doorbell record
 * @dev: the function
 * @db: takes it
 */
int cx_db_alloc(struct cx_dev *dev, struct cx_db *db)
{
	db->rec = dma_pool_zalloc(cx_start(dev)->db_pool, GFP_KERNEL, &db->dma);
	return db->rec ? 0 : -ENOMEM;
}
EXPORT_SYMBOL_GPL(cx_db_alloc);

/**
 * cx_db_free() - free a doorbell record that the card no longer uses
 * @dev: the function
 * @db: from cx_db_alloc()
 */
void cx_db_free(struct cx_dev *dev, struct cx_db *db)
{
	dma_pool_free(cx_start(dev)->db_pool, db->rec, db->dma);
}
EXPORT_SYMBOL_GPL(cx_db_free);

int cx_db_pool_start(struct cx_dev *dev)
{
	/* The card needs 8-byte alignment; a line each keeps CPUs apart. */
	cx_start(dev)->db_pool = dma_pool_create("connectx_db", &dev->pdev->dev,
				       SMP_CACHE_BYTES, SMP_CACHE_BYTES, 0);
	return cx_start(dev)->db_pool ? 0 : -ENOMEM;
}

void cx_db_pool_stop(struct cx_dev *dev)
{
	dma_pool_destroy(cx_start(dev)->db_pool);
}
