/* SPDX-License-Identifier: GPL-2.0 */
/* A process's context, its requests and its doorbells. */
#ifndef CX_IB_UCONTEXT_H
#define CX_IB_UCONTEXT_H

#include "ib/device.h"

struct cx_ib_ucontext {
	struct ib_ucontext ib;
	struct mutex db_lock;		/* protects @db_pages */
	struct xarray db_pages;		/* pinned record pages, by page number */
};

#define to_cx_ucontext(p)	container_of(p, struct cx_ib_ucontext, ib)

/* Pages of the card's at an offset from rdma_user_mmap_entry_insert_range(). */
struct cx_ib_mmap {
	struct rdma_user_mmap_entry entry;
	phys_addr_t address;
	bool write_combine;
	/* Runs once the entry is removed and its last mapping is gone. */
	void (*release)(struct cx_ib_mmap *map);
};

/* What a process may map: a page of the card's at @address, or else the kernel's @memory. */
struct cx_ib_page {
	phys_addr_t address;
	struct page *memory;
	bool write_combine;
	bool read_only;
};

/**
 * struct cx_ib_ucontext_ops - what a family's library opens
 * @reply: fills what of the response depends on the card alone. Pure, for unit tests.
 * @create: reads the request and writes the response
 * @destroy: undoes @create
 * @mmap_page: names the page at one of the ABI's fixed mmap offsets
 */
struct cx_ib_ucontext_ops {
	void (*reply)(const struct cx_dev *dev, void *resp);
	int (*create)(struct cx_ib_ucontext *ctx, struct ib_udata *udata);
	void (*destroy)(struct cx_ib_ucontext *ctx);
	int (*mmap_page)(struct cx_ib_ucontext *ctx, unsigned long pgoff, struct cx_ib_page *page);
};

/* Whether a request is absent or all zeros. */
static inline bool cx_ib_request_is_empty(struct ib_udata *udata)
{
	return !udata || !udata->inlen || ib_is_udata_cleared(udata, 0, udata->inlen);
}

/*
 * Reads a request of at least @least bytes. What the caller left off is zero;
 * what it has beyond @size must be.
 */
int cx_ib_request(struct ib_udata *udata, void *req, size_t size, size_t least);
/* Writes as much of @resp as the caller has room for, and zeros after it. */
int cx_ib_respond(struct ib_udata *udata, const void *resp, size_t size);

int cx_ib_alloc_ucontext(struct ib_ucontext *ibctx, struct ib_udata *udata);
void cx_ib_dealloc_ucontext(struct ib_ucontext *ibctx);
void cx_ib_disassociate_ucontext(struct ib_ucontext *ibctx);
int cx_ib_mmap(struct ib_ucontext *ibctx, struct vm_area_struct *vma);
void cx_ib_mmap_free(struct rdma_user_mmap_entry *entry);
int cx_ib_respond_number(struct ib_udata *udata, u32 number);

#endif
