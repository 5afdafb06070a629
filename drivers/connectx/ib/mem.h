/* SPDX-License-Identifier: GPL-2.0 */
/* The memory behind a queue or a region. */
#ifndef CX_IB_MEM_H
#define CX_IB_MEM_H

#include "ib/ucontext.h"

/* Pinned memory of a process. */
struct cx_ib_umem {
	struct cx_pages pages;
	struct ib_umem *umem;
	struct ib_block_iter iter;
};

/*
 * The memory of a CQ, QP or SRQ. Contexts are built from @pages and @db.dma,
 * whoever owns it. @pages is NULL if it has no ring. A process's ring must start
 * a page, unless the family has set @align, and then takes @offset.
 */
struct cx_ib_mem {
	struct cx_pages *pages;
	u32 align;			/* a power of two, up to PAGE_SIZE */
	u32 offset;			/* of the ring in its first page */
	struct cx_db db;		/* db.rec is NULL for a process */
	struct cx_ib_ucontext *ctx;	/* NULL for the kernel */
	union {
		struct cx_buf buf;
		struct {
			struct cx_ib_umem user;
			struct cx_ib_db_page *db_page;
		};
	};
};

/* The bytes of a doorbell record with one counter, and with two. */
#define CX_DB_ONE	sizeof(__be32)
#define CX_DB_TWO	(2 * sizeof(__be32))

void cx_ib_umem_init(struct cx_ib_umem *user, struct ib_umem *umem,
		     unsigned long page_size);
int cx_ib_ring_pin(struct ib_device *ib, struct cx_ib_umem *user, u64 address,
		   size_t size, u32 align);
int cx_ib_mem_pin(struct cx_ib_mem *mem, u64 ring, size_t size, u64 db, size_t db_size);
int cx_ib_mem_get(struct cx_ib_dev *ibdev, struct cx_ib_mem *mem, size_t size,
		  size_t db_size, struct ib_udata *udata);
void cx_ib_mem_put(struct cx_ib_dev *ibdev, struct cx_ib_mem *mem);

#endif
