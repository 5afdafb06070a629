// SPDX-License-Identifier: GPL-2.0
/*
 * A region in a dma-buf that its exporter may move, such as a GPU's memory. The card
 * has all of its pages or none. The buffer's reservation lock protects which.
 */
#include <linux/dma-resv.h>

#include "compat/dma_buf.h"
#include "odp.h"

static struct ib_umem_dmabuf *cx_mlx5_buffer_of(struct cx_mlx5_paged *paged)
{
	return to_ib_umem_dmabuf(paged->mr->user.umem);
}

static struct dma_resv *cx_mlx5_resv_of(struct cx_mlx5_paged *paged)
{
	return cx_mlx5_buffer_of(paged)->attach->dmabuf->resv;
}

static void cx_mlx5_buffer_leaves(struct dma_buf_attachment *attach)
{
	struct ib_umem_dmabuf *buffer = attach->importer_priv;
	struct cx_mlx5_paged *paged = buffer->private;
	size_t count;

	dma_resv_assert_held(attach->dmabuf->resv);
	if (!buffer->sgt)
		return;
	count = paged->mr->user.pages.count;
	cx_mlx5_table_write(paged->mr, &paged->mr->user.pages, 0, count);
	ib_umem_dmabuf_unmap_pages(buffer);
	cx_mlx5_count_invalidation(paged, count);
}

static const struct dma_buf_attach_ops cx_mlx5_attach_ops = {
	.allow_peer2peer = true,
	.invalidate_mappings = cx_mlx5_buffer_leaves,
};

static long cx_mlx5_buffer_load(struct cx_mlx5_paged *paged)
{
	struct ib_umem_dmabuf *buffer = cx_mlx5_buffer_of(paged);
	struct cx_ib_umem mapped;
	int err;

	if (buffer->sgt)
		return 0;
	err = ib_umem_dmabuf_map_pages(buffer);
	/* The key's page size is settled, and must suit wherever the buffer goes. */
	if (!err && !ib_umem_find_best_pgsz(&buffer->umem, PAGE_SIZE, paged->mr->ib.iova))
		err = -EINVAL;
	if (!err) {
		cx_ib_umem_init(&mapped, &buffer->umem, PAGE_SIZE);
		err = cx_mlx5_table_write(paged->mr, &mapped.pages, 0, mapped.pages.count);
	}
	if (!err)
		return mapped.pages.count;
	ib_umem_dmabuf_unmap_pages(buffer);
	return err;
}

static long cx_mlx5_buffer_page_in(struct cx_mlx5_paged *paged, const struct cx_mlx5_demand *demand)
{
	long pages;

	dma_resv_lock(cx_mlx5_resv_of(paged), NULL);
	pages = cx_mlx5_buffer_load(paged);
	dma_resv_unlock(cx_mlx5_resv_of(paged));
	return pages;
}

static void cx_mlx5_buffer_page_out(struct cx_mlx5_paged *paged)
{
	dma_resv_lock(cx_mlx5_resv_of(paged), NULL);
	cx_mlx5_buffer_leaves(cx_mlx5_buffer_of(paged)->attach);
	dma_resv_unlock(cx_mlx5_resv_of(paged));
}

static const struct cx_mlx5_pager cx_mlx5_buffer_pager = {
	.name = "dma-buf",
	.page_in = cx_mlx5_buffer_page_in,
	.page_out = cx_mlx5_buffer_page_out,
};

/* Takes over @buffer. */
static struct ib_mr *cx_mlx5_reg_buffer(struct ib_pd *pd, struct ib_umem_dmabuf *buffer, u64 iova,
					int access)
{
	const struct cx_mlx5_demand all = { iova, buffer->umem.length, CX_MLX5_NEED_READ };
	struct cx_ib_mr *mr = cx_mlx5_blank_mr(pd, iova, all.length, access);
	struct cx_mlx5_paged *paged;

	if (IS_ERR(mr)) {
		ib_umem_release(&buffer->umem);
		return ERR_CAST(mr);
	}
	mr->user.umem = &buffer->umem;
	paged = kzalloc(sizeof(*paged), GFP_KERNEL_ACCOUNT);
	if (!paged) {
		cx_ib_mr_free(mr);
		return ERR_PTR(-ENOMEM);
	}
	cx_mlx5_paged_init(paged, &cx_mlx5_buffer_pager, mr);
	buffer->private = paged;
	return cx_mlx5_paged_publish(paged, &all);
}

struct ib_mr *cx_mlx5_reg_movable_mr(struct ib_pd *pd, u64 offset, u64 length, u64 iova, int fd,
				     int access)
{
	struct ib_umem_dmabuf *buffer;
	int err = 0;

	buffer = ib_umem_dmabuf_get(pd->device, offset, length, fd, access, &cx_mlx5_attach_ops);
	if (IS_ERR(buffer))
		return ERR_CAST(buffer);
	/* An exporter that moves its buffers must offer to pin them. */
	if (buffer->attach->dmabuf->ops->pin) {
		err = cx_mlx5_paging_open(pd, iova, length);
		if (!err)
			return cx_mlx5_reg_buffer(pd, buffer, iova, access);
	}
	ib_umem_release(&buffer->umem);
	return ERR_PTR(err);
}
