// SPDX-License-Identifier: GPL-2.0
/* The memory behind a queue: pinned for a process, allocated for the kernel. */
#include <linux/slab.h>

#include "compat/umem.h"
#include "ib/mem.h"

/* Providers pack many doorbell records into a page, which is pinned once. */
struct cx_ib_db_page {
	struct ib_umem *umem;
	unsigned int users;
};

/* How every request for a queue starts, in both ABIs. */
struct cx_ib_queue_request {
	__aligned_u64 buf_addr;
	__aligned_u64 db_addr;
};

static void cx_ib_umem_read(struct cx_pages *pages, size_t first, size_t n,
			    __be64 *out, u64 flags)
{
	struct cx_ib_umem *user = container_of(pages, struct cx_ib_umem, pages);

	if (!first)
		__rdma_umem_block_iter_start(&user->iter, user->umem, BIT(pages->shift));
	while (n-- && !WARN_ON_ONCE(!__rdma_umem_block_iter_next(&user->iter)))
		*out++ = cpu_to_be64(rdma_block_iter_dma_address(&user->iter) | flags);
}

void cx_ib_umem_init(struct cx_ib_umem *user, struct ib_umem *umem,
		     unsigned long page_size)
{
	user->umem = umem;
	user->pages.count = ib_umem_num_dma_blocks(umem, page_size);
	user->pages.shift = __ffs(page_size);
	user->pages.read = cx_ib_umem_read;
}

int cx_ib_ring_pin(struct ib_device *ib, struct cx_ib_umem *user, u64 address,
		   size_t size, u32 align)
{
	struct ib_umem *umem;

	if (!IS_ALIGNED(address, align))
		return cx_ib_refuse(ib, -EINVAL, "a ring at %#llx is not aligned to %zu bytes",
				    address, (size_t)align);

	umem = ib_umem_get(ib, address, size, IB_ACCESS_LOCAL_WRITE);
	if (IS_ERR(umem))
		return PTR_ERR(umem);
	cx_ib_umem_init(user, umem, PAGE_SIZE);
	return 0;
}

static void cx_ib_db_page_free(struct cx_ib_ucontext *ctx, struct cx_ib_db_page *page)
{
	xa_cmpxchg(&ctx->db_pages, page->umem->address >> PAGE_SHIFT, page, NULL, 0);
	ib_umem_release(page->umem);
	kfree(page);
}

static struct cx_ib_db_page *cx_ib_db_page_find(struct cx_ib_ucontext *ctx, u64 address)
{
	struct cx_ib_db_page *page = xa_load(&ctx->db_pages, address >> PAGE_SHIFT);
	struct ib_umem *umem;
	int err;

	/* After a fork the same address is another page, which takes the slot. */
	if (page && page->umem->owning_mm == current->mm)
		return page;

	umem = ib_umem_get(ctx->ib.device, address & PAGE_MASK, PAGE_SIZE,
			   IB_ACCESS_LOCAL_WRITE);
	if (IS_ERR(umem))
		return ERR_CAST(umem);

	page = kzalloc(sizeof(*page), GFP_KERNEL);
	if (!page) {
		ib_umem_release(umem);
		return ERR_PTR(-ENOMEM);
	}
	page->umem = umem;

	err = xa_err(xa_store(&ctx->db_pages, address >> PAGE_SHIFT, page, GFP_KERNEL));
	if (err) {
		cx_ib_db_page_free(ctx, page);
		return ERR_PTR(err);
	}
	return page;
}

static int cx_ib_db_pin(struct cx_ib_mem *mem, u64 address, size_t size)
{
	struct cx_ib_db_page *page;

	/* The card ignores the low bits. Aligned, a record is also in one page. */
	if (!IS_ALIGNED(address, size))
		return -EINVAL;

	mutex_lock(&mem->ctx->db_lock);
	page = cx_ib_db_page_find(mem->ctx, address);
	if (!IS_ERR(page)) {
		page->users++;
		mem->db_page = page;
		mem->db.dma = sg_dma_address(page->umem->sgt_append.sgt.sgl) +
			      offset_in_page(address);
	}
	mutex_unlock(&mem->ctx->db_lock);
	return PTR_ERR_OR_ZERO(page);
}

static void cx_ib_db_unpin(struct cx_ib_mem *mem)
{
	mutex_lock(&mem->ctx->db_lock);
	if (!--mem->db_page->users)
		cx_ib_db_page_free(mem->ctx, mem->db_page);
	mutex_unlock(&mem->ctx->db_lock);
}

/* Pins a ring of mem->ctx, and if @db_size says so its doorbell record. */
int cx_ib_mem_pin(struct cx_ib_mem *mem, u64 ring, size_t size, u64 db, size_t db_size)
{
	int err;

	err = cx_ib_ring_pin(mem->ctx->ib.device, &mem->user, ring, size, mem->align ?: PAGE_SIZE);
	if (err)
		return err;
	err = db_size ? cx_ib_db_pin(mem, db, db_size) : 0;
	if (err) {
		ib_umem_release(mem->user.umem);
		return err;
	}
	mem->offset = offset_in_page(ring);
	mem->pages = &mem->user.pages;
	return 0;
}

static int cx_ib_user_mem_get(struct cx_ib_mem *mem, size_t size, size_t db_size,
			      struct ib_udata *udata)
{
	struct cx_ib_queue_request req;
	int err;

	if (udata->inlen < sizeof(req))
		return -EINVAL;
	err = ib_copy_from_udata(&req, udata, sizeof(req));
	if (err)
		return err;
	return cx_ib_mem_pin(mem, req.buf_addr, size, req.db_addr, db_size);
}

static int cx_ib_kernel_mem_get(struct cx_ib_dev *ibdev, struct cx_ib_mem *mem, size_t size)
{
	int err = cx_buf_alloc(ibdev->dev, &mem->buf, size);

	if (err)
		return err;
	mem->pages = &mem->buf.pages;
	return cx_db_alloc(ibdev->dev, &mem->db);
}

/*
 * Gets a ring of @size bytes, and a doorbell record with it. A process has one
 * only if @db_size says so. @mem starts zeroed; @udata is NULL for the kernel.
 */
int cx_ib_mem_get(struct cx_ib_dev *ibdev, struct cx_ib_mem *mem, size_t size,
		  size_t db_size, struct ib_udata *udata)
{
	int err;

	mem->ctx = rdma_udata_to_drv_context(udata, struct cx_ib_ucontext, ib);
	if (!size)
		return 0;

	err = udata ? cx_ib_user_mem_get(mem, size, db_size, udata) :
		      cx_ib_kernel_mem_get(ibdev, mem, size);
	if (err)
		cx_ib_mem_put(ibdev, mem);
	return err;
}

void cx_ib_mem_put(struct cx_ib_dev *ibdev, struct cx_ib_mem *mem)
{
	if (!mem->pages)
		return;

	if (mem->ctx) {
		if (mem->db_page)
			cx_ib_db_unpin(mem);
		ib_umem_release(mem->user.umem);
	} else {
		if (mem->db.rec)
			cx_db_free(ibdev->dev, &mem->db);
		cx_buf_free(ibdev->dev, &mem->buf);
	}
}
