/* SPDX-License-Identifier: GPL-2.0 */
/* Memory regions and windows. */
#ifndef CX_IB_MR_H
#define CX_IB_MR_H

#include "ib/mem.h"
#include "ib/pd.h"

enum cx_ib_mr_kind {
	CX_MR_DMA,			/* all of bus address space */
	CX_MR_USER,			/* ib.iova, ib.length and user.pages */
	CX_MR_FAST,			/* free, with room for list.max pages */
	CX_MR_OTHER,			/* only its family knows what it leads to */
};

struct cx_ib_mr {
	struct ib_mr ib;
	enum cx_ib_mr_kind kind;
	int access;			/* IB_ACCESS_* */
	union {
		struct cx_ib_umem user;
		/* What ib_map_mr_sg() found, ready for the card to read. */
		struct {
			__be64 *pages;	/* zero after the first @count */
			dma_addr_t dma;
			size_t size;
			u32 count;
			u32 max;
		} list;
	};
};

#define to_cx_mr(p)		container_of(p, struct cx_ib_mr, ib)

/**
 * struct cx_ib_mr_ops - a family's keys
 * @size: of its region, which starts with struct cx_ib_mr
 * @page_sizes: a bit for each size that a key can have
 * @page_list_align: of a fast registration's list
 * @page_list_flags: ORed into each address in that list
 * @reg_user: the family's reg_user_mr, for when a change takes a new key
 * @change: gives a process's region another PD or access under the same key,
 *	or returns -EOPNOTSUPP
 * @destroy: may refuse, and keep all, on a live card: -EBUSY if a window is bound
 * @create_mw: sets mw->rkey
 * @destroy_mw: undoes @create_mw
 */
struct cx_ib_mr_ops {
	size_t size;
	u64 page_sizes;
	u32 page_list_align;
	u8 page_list_flags;

	struct ib_mr *(*reg_user)(struct ib_pd *pd, u64 start, u64 length, u64 iova, int access,
				  struct ib_udata *udata);
	int (*change)(struct cx_ib_mr *mr, struct cx_ib_pd *pd, int access);
	int (*destroy)(struct cx_ib_mr *mr);
	int (*create_mw)(struct ib_mw *mw, struct ib_udata *udata);
	void (*destroy_mw)(struct ib_mw *mw);
};

static inline bool cx_ib_mr_range_ok(u64 iova, u64 length)
{
	return length && length - 1 <= U64_MAX - iova;
}

/* Each returns a region without keys, or an error. The family gives it keys, or frees it. */
struct cx_ib_mr *cx_ib_mr_new(struct ib_pd *pd, enum cx_ib_mr_kind kind, int access);
struct cx_ib_mr *cx_ib_mr_new_umem(struct ib_pd *pd, struct ib_umem *umem, u64 iova, int access);
struct cx_ib_mr *cx_ib_mr_new_user(struct ib_pd *pd, u64 start, u64 length, u64 iova, int access);
struct cx_ib_mr *cx_ib_mr_new_fast(struct ib_pd *pd, u32 max_pages);
void cx_ib_mr_free(struct cx_ib_mr *mr);

struct ib_mr *cx_ib_rereg_user_mr(struct ib_mr *ibmr, int flags, u64 start,
				  u64 length, u64 iova, int access,
				  struct ib_pd *pd, struct ib_udata *udata);
int cx_ib_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int nents,
		    unsigned int *offset);
int cx_ib_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata);
int cx_ib_alloc_mw(struct ib_mw *mw, struct ib_udata *udata);
int cx_ib_dealloc_mw(struct ib_mw *mw);

#endif
