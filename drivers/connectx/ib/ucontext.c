// SPDX-License-Identifier: GPL-2.0
/* A process's view of the card: its context, its requests and its doorbells. */
#include <linux/sched/task.h>
#include <linux/uaccess.h>

#include "compat/mm.h"
#include "ib/ucontext.h"

int cx_ib_request(struct ib_udata *udata, void *req, size_t size, size_t least)
{
	int err;

	if (udata->inlen < least)
		return -EINVAL;
	err = copy_struct_from_user(req, size, udata->inbuf, udata->inlen);
	return err == -E2BIG ? -EOPNOTSUPP : err;
}

int cx_ib_respond(struct ib_udata *udata, const void *resp, size_t size)
{
	size = min(size, udata->outlen);
	if (copy_to_user(udata->outbuf, resp, size) ||
	    (size < udata->outlen && clear_user(udata->outbuf + size, udata->outlen - size)))
		return -EFAULT;
	return 0;
}

/* Both ABIs answer for a PD, CQ or SRQ with its number. The kernel needs none. */
int cx_ib_respond_number(struct ib_udata *udata, u32 number)
{
	const u32 padded[2] = { number };

	return udata ? cx_ib_respond(udata, padded, sizeof(padded)) : 0;
}

/*
 * The RDMA core's ioctl frees a refused context without dropping the reference
 * that it took on the caller, and without DEVX libmlx5's first try is refused.
 * Paths that do drop it look at the pointer first.
 */
static void cx_ib_release_owner(struct ib_ucontext *ibctx)
{
	if (ibctx->res.task)
		put_task_struct(ibctx->res.task);
	ibctx->res.task = NULL;
}

int cx_ib_alloc_ucontext(struct ib_ucontext *ibctx, struct ib_udata *udata)
{
	struct cx_ib_ucontext *ctx = to_cx_ucontext(ibctx);
	int err = -EIO;

	mutex_init(&ctx->db_lock);
	xa_init(&ctx->db_pages);
	if (!cx_dead(cx_dev_of(ctx)))
		err = cx_ibdev_of(ctx)->family->ucontext->create(ctx, udata);
	if (err)
		cx_ib_release_owner(ibctx);
	return err;
}

void cx_ib_dealloc_ucontext(struct ib_ucontext *ibctx)
{
	struct cx_ib_ucontext *ctx = to_cx_ucontext(ibctx);

	WARN_ON(!xa_empty(&ctx->db_pages));
	cx_ibdev_of(ctx)->family->ucontext->destroy(ctx);
}

/*
 * Having this op lets removal go ahead under live processes. The RDMA core
 * itself revokes what rdma_user_mmap_io() has mapped. Any other page is
 * memory, which its mapping holds.
 */
void cx_ib_disassociate_ucontext(struct ib_ucontext *ibctx)
{
}

static int cx_ib_map_page(struct ib_ucontext *ibctx, struct vm_area_struct *vma,
			  const struct cx_ib_page *page, struct rdma_user_mmap_entry *entry)
{
	pgprot_t prot = page->write_combine ? pgprot_writecombine(vma->vm_page_prot) :
					      pgprot_noncached(vma->vm_page_prot);

	if (cx_dead(to_cx_ibdev(ibctx->device)->dev))
		return -EIO;
	if (page->read_only) {
		if (vma->vm_flags & (VM_WRITE | VM_EXEC))
			return cx_ib_refuse(ibctx->device, -EPERM, "that page can only be read");
		vm_flags_clear(vma, VM_MAYWRITE | VM_MAYEXEC);
	}
	if (!page->memory)
		return rdma_user_mmap_io(ibctx, vma, PHYS_PFN(page->address),
					 (entry ? entry->npages : 1) * PAGE_SIZE, prot, entry);
	if (vma_pages(vma) != 1 || !(vma->vm_flags & VM_SHARED))
		return cx_ib_refuse(ibctx->device, -EINVAL, "that is one page, and shared");
	return vm_insert_page(vma, vma->vm_start, page->memory);
}

int cx_ib_mmap(struct ib_ucontext *ibctx, struct vm_area_struct *vma)
{
	struct rdma_user_mmap_entry *entry = rdma_user_mmap_entry_get(ibctx, vma);
	struct cx_ib_ucontext *ctx = to_cx_ucontext(ibctx);
	struct cx_ib_page page = {};
	int err;

	if (entry) {
		struct cx_ib_mmap *map = container_of(entry, struct cx_ib_mmap, entry);

		page.address = map->address;
		page.write_combine = map->write_combine;
		err = cx_ib_map_page(ibctx, vma, &page, entry);
		rdma_user_mmap_entry_put(entry);
		return err;
	}

	err = cx_ibdev_of(ctx)->family->ucontext->mmap_page(ctx, vma->vm_pgoff, &page);
	if (err)
		return err;
	return cx_ib_map_page(ibctx, vma, &page, NULL);
}

void cx_ib_mmap_free(struct rdma_user_mmap_entry *entry)
{
	struct cx_ib_mmap *map = container_of(entry, struct cx_ib_mmap, entry);

	map->release(map);
}
