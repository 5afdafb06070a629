/* SPDX-License-Identifier: GPL-2.0 */
/* On-demand paging. odp.c describes the parts. */
#ifndef CX_IB_MLX5_ODP_H
#define CX_IB_MLX5_ODP_H

#include <connectx/mlx5/paging.h>

#include "priv.h"

/* What a caller needs of a range of pages. */
enum cx_mlx5_need {
	CX_MLX5_NEED_RESIDENT,		/* only those that the process has in memory */
	CX_MLX5_NEED_READ,
	CX_MLX5_NEED_WRITE,
};

struct cx_mlx5_demand {
	u64 address;			/* as the card names it */
	u64 length;
	enum cx_mlx5_need need;
	bool partial;			/* its first pages will do, if memory is contended */
};

enum cx_mlx5_paging_count {
	CX_MLX5_PAGES_FAULTED,
	CX_MLX5_FAULTS,
	CX_MLX5_PAGES_INVALIDATED,
	CX_MLX5_INVALIDATIONS,
	CX_MLX5_PAGES_PREFETCHED,
	CX_MLX5_PAGING_COUNTS
};

/**
 * struct cx_mlx5_paged - a region whose pages come and go. Each kind starts with this.
 * @pager: its kind
 * @refs: the region's, and one for each look-up
 * @lock: read to bring pages in; written to change or destroy keys
 * @mr: NULL once it is deregistered
 * @mm: the address space of the process that made it
 * @start: its first byte there, if it is explicit
 * @length: the bytes that its table covers
 * @counts: for ``rdma stat``
 */
struct cx_mlx5_paged {
	const struct cx_mlx5_pager *pager;
	struct kref refs;
	struct rw_semaphore lock;
	struct cx_ib_mr *mr;
	struct mm_struct *mm;
	u64 start;
	u64 length;
	atomic64_t counts[CX_MLX5_PAGING_COUNTS];
};

/**
 * struct cx_mlx5_pager - one kind of such a region
 * @name: as ``rdma resource`` shows it
 * @page_in: the demand lies within the region. Returns the pages that it added, or an
 *	errno; -EAGAIN says that invalidations kept overtaking it.
 * @page_out: optional; takes all pages from the key, so that nothing writes to it again
 * @release: optional; the key is gone; frees all but the structure itself
 */
struct cx_mlx5_pager {
	const char *name;
	long (*page_in)(struct cx_mlx5_paged *paged, const struct cx_mlx5_demand *demand);
	void (*page_out)(struct cx_mlx5_paged *paged);
	void (*release)(struct cx_mlx5_paged *paged);
};

/* Where this is constant and false, the compiler drops the calls to what was not built. */
static __always_inline bool cx_mlx5_can_page(const struct cx_mlx5_dev *mdev)
{
	return IS_ENABLED(CONFIG_INFINIBAND_ON_DEMAND_PAGING) &&
	       cx_has(&mdev->dev, CX_F_ON_DEMAND_PAGING) && cx_has(&mdev->dev, CX_F_FAST_REG) &&
	       !mdev->caps.faults_by_memory;
}

static inline bool cx_mlx5_can_page_implicitly(const struct cx_mlx5_dev *mdev)
{
	return cx_mlx5_can_page(mdev) && MLX5_CAP_GEN(mdev, fixed_buffer_size) &&
	       MLX5_CAP_GEN(mdev, null_mkey) &&
	       MLX5_CAP_GEN(mdev, umr_extended_translation_offset) &&
	       !MLX5_CAP_GEN(mdev, umr_indirect_mkey_disabled);
}

static __always_inline struct cx_mlx5_paged *cx_mlx5_paged_of(struct cx_ib_mr *mr)
{
	return IS_ENABLED(CONFIG_INFINIBAND_ON_DEMAND_PAGING) ? to_cx_mlx5_mr(mr)->paged : NULL;
}

static inline void cx_mlx5_count_invalidation(struct cx_mlx5_paged *paged, size_t pages)
{
	atomic64_add(pages, &paged->counts[CX_MLX5_PAGES_INVALIDATED]);
	atomic64_inc(&paged->counts[CX_MLX5_INVALIDATIONS]);
}

/* odp.c */
void cx_mlx5_paging_start(struct cx_mlx5_ib_dev *mibdev);
void cx_mlx5_paging_stop(struct cx_mlx5_ib_dev *mibdev);
int cx_mlx5_paging_open(struct ib_pd *pd, u64 iova, u64 length);
struct cx_ib_mr *cx_mlx5_blank_mr(struct ib_pd *pd, u64 iova, u64 length, int access);
void cx_mlx5_paged_init(struct cx_mlx5_paged *paged, const struct cx_mlx5_pager *pager,
			struct cx_ib_mr *mr);
struct ib_mr *cx_mlx5_paged_publish(struct cx_mlx5_paged *paged, const struct cx_mlx5_demand *first);
int cx_mlx5_paged_destroy(struct cx_mlx5_paged *paged);
struct ib_mr *cx_mlx5_reg_paged_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova, int access);
struct ib_mr *cx_mlx5_rereg_paged_mr(struct cx_mlx5_paged *paged, struct ib_pd *pd, int access,
				     struct ib_udata *udata);
struct cx_mlx5_paged *cx_mlx5_paged_get(struct cx_mlx5_ib_dev *mibdev, u32 key);
void cx_mlx5_paged_put(struct cx_mlx5_paged *paged);
u64 cx_mlx5_paged_room(const struct cx_mlx5_paged *paged, u64 address);

/* odp_advice.c */
int cx_mlx5_advise_mr(struct ib_pd *pd, enum ib_uverbs_advise_mr_advice advice, u32 flags,
		      struct ib_sge *list, u32 count, struct uverbs_attr_bundle *attrs);

/* odp_mirror.c */
struct cx_mlx5_mirror;
struct cx_mlx5_mirror *cx_mlx5_mirror_create(struct cx_mlx5_paged *paged, struct cx_ib_mr *mr,
					     u64 start, struct delayed_work *when_empty);
long cx_mlx5_mirror_fill(struct cx_mlx5_mirror *mirror, const struct cx_mlx5_demand *demand);
void cx_mlx5_mirror_clear(struct cx_mlx5_mirror *mirror);
bool cx_mlx5_mirror_is_empty(struct cx_mlx5_mirror *mirror);
void cx_mlx5_mirror_free(struct cx_mlx5_mirror *mirror);

/* An empty part of an implicit region keeps its key this long. */
#define CX_MLX5_EMPTY_TIME	(5 * HZ)

/* odp_implicit.c */
struct ib_mr *cx_mlx5_reg_implicit_mr(struct ib_pd *pd, int access);

/* odp_dmabuf.c. NULL if the buffer never moves, and is better pinned. */
struct ib_mr *cx_mlx5_reg_movable_mr(struct ib_pd *pd, u64 offset, u64 length, u64 iova, int fd,
				     int access);

/* odp_fault.c */
void cx_mlx5_serve_fault(void *owner, const struct cx_mlx5_fault *fault);
int cx_mlx5_window_add(struct cx_mlx5_ib_dev *mibdev, u32 key, u32 entries);
void cx_mlx5_window_remove(struct cx_mlx5_ib_dev *mibdev, u32 key);

/* odp_wqe.c: pure */

/**
 * struct cx_mlx5_sge_walk - reads the scatter or gather list in a copy of a WQE
 * @at: the next segment
 * @end: of the WQE
 * @skip: bytes of the message that are to be passed over
 * @receive: the list may end early, with @end_lkey
 * @end_lkey: see @receive
 */
struct cx_mlx5_sge_walk {
	const void *at;
	const void *end;
	u32 skip;
	bool receive;
	u32 end_lkey;
};

static inline u32 cx_mlx5_send_wqe_size(const struct mlx5_wqe_ctrl_seg *ctrl)
{
	return (be32_to_cpu(ctrl->qpn_ds) & MLX5_WQE_CTRL_DS_MASK) * MLX5_SEND_WQE_DS;
}

int cx_mlx5_walk_send(struct cx_mlx5_sge_walk *walk, const void *wqe, enum ib_qp_type type);
bool cx_mlx5_walk_next(struct cx_mlx5_sge_walk *walk, struct ib_sge *sge);

#endif
