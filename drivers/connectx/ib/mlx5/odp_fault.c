// SPDX-License-Identifier: GPL-2.0
/*
 * Serving a page fault: from what the card says to ranges of regions. Whatever
 * goes wrong fails that one request, and so that QP.
 */
#include "devx.h"
#include "odp.h"

/* Of a peer's message whose length the card does not know, this much is fetched ahead. */
#define MOST_AHEAD		SZ_4M
#define DEEPEST_WINDOW		3
#define LARGEST_WQE		SZ_2K

struct cx_mlx5_service {
	struct cx_mlx5_ib_dev *mibdev;
	const struct ib_pd *pd;		/* of the queue; NULL if the card has checked the key */
	enum cx_mlx5_need need;
	bool found;			/* some range lay in a paged region */
};

static int cx_mlx5_serve_range(struct cx_mlx5_service *service, const struct ib_sge *sge,
			       unsigned int depth);

/* A process binds a window by itself, so only firmware knows what it leads to. */
int cx_mlx5_window_add(struct cx_mlx5_ib_dev *mibdev, u32 key, u32 entries)
{
	return xa_err(xa_store(&mibdev->paging.keys, cx_mlx5_mkey_index(key),
			       xa_mk_value(entries), GFP_KERNEL));
}

void cx_mlx5_window_remove(struct cx_mlx5_ib_dev *mibdev, u32 key)
{
	xa_erase(&mibdev->paging.keys, cx_mlx5_mkey_index(key));
}

static int cx_mlx5_serve_window(struct cx_mlx5_service *service, const struct ib_sge *sge,
				u32 entries, unsigned int depth)
{
	struct mlx5_klm *klms = kcalloc(entries, sizeof(*klms), GFP_KERNEL);
	u32 left = sge->length;
	u64 start = 0, offset;
	int err;

	if (!klms)
		return -ENOMEM;
	err = cx_mlx5_mkey_read_list(to_cx_mlx5(service->mibdev->base.dev), sge->lkey, &start, klms,
				     entries);
	offset = sge->addr - start;
	for (u32 i = 0; !err && left && i < entries; i++) {
		u32 size = be32_to_cpu(klms[i].bcount), skip = min_t(u64, offset, size);
		const struct ib_sge part = {
			.addr = be64_to_cpu(klms[i].va) + skip,
			.length = min(left, size - skip),
			.lkey = be32_to_cpu(klms[i].key),
		};

		offset -= skip;
		left -= part.length;
		if (part.length)
			err = cx_mlx5_serve_range(service, &part, depth + 1);
	}
	kfree(klms);
	return err;
}

/* What lies beyond the region is for the card to refuse, once it gets there. */
static int cx_mlx5_serve_region(struct cx_mlx5_service *service, struct cx_mlx5_paged *paged,
				const struct ib_sge *sge)
{
	const struct cx_mlx5_demand demand = {
		.address = sge->addr,
		.length = min_t(u64, sge->length, cx_mlx5_paged_room(paged, sge->addr)),
		.need = ib_access_writable(paged->mr->access) ? service->need : CX_MLX5_NEED_READ,
		.partial = true,
	};
	long pages;

	if (!demand.length || (service->pd && service->pd != paged->mr->ib.pd))
		return -EFAULT;
	service->found = true;
	pages = paged->pager->page_in(paged, &demand);
	/* The card then finds the page absent again, and asks anew. */
	if (pages == -EAGAIN)
		return 0;
	if (pages < 0)
		return pages;
	atomic64_add(pages, &paged->counts[CX_MLX5_PAGES_FAULTED]);
	atomic64_inc(&paged->counts[CX_MLX5_FAULTS]);
	return 0;
}

/* A list may also name pinned regions, which need nothing. */
static int cx_mlx5_serve_range(struct cx_mlx5_service *service, const struct ib_sge *sge,
			       unsigned int depth)
{
	struct cx_mlx5_paged *paged = cx_mlx5_paged_get(service->mibdev, sge->lkey);
	void *window;
	int err;

	if (paged) {
		err = cx_mlx5_serve_region(service, paged, sge);
		cx_mlx5_paged_put(paged);
		return err;
	}
	window = xa_load(&service->mibdev->paging.keys, cx_mlx5_mkey_index(sge->lkey));
	if (!xa_is_value(window))
		return 0;
	if (depth == DEEPEST_WINDOW)
		return -ELOOP;
	return cx_mlx5_serve_window(service, sge, xa_to_value(window), depth);
}

/* With nothing found, the card would only stall again at the same place. */
static void cx_mlx5_end_service(struct cx_mlx5_service *service, const struct cx_mlx5_fault *fault,
				int err)
{
	if (!err && !service->found)
		err = -ENOENT;
	if (err)
		ibdev_dbg(&service->mibdev->base.ib, "a page fault fails queue %#x: %pe\n",
			  fault->queue, ERR_PTR(err));
	cx_mlx5_fault_resume(to_cx_mlx5(service->mibdev->base.dev), fault, err);
}

static void cx_mlx5_serve_peer(struct cx_mlx5_service *service, const struct cx_mlx5_fault *fault)
{
	u32 left = fault->length - min(fault->length, fault->committed);
	struct ib_sge sge = {
		.addr = fault->address + fault->committed,
		.length = left ?: max_t(u32, fault->packet_length, 1),
		.lkey = fault->key,
	};
	int err;

	/* No other driver relies on the fault's direction, so it is only the second guess. */
	service->need = CX_MLX5_NEED_WRITE;
	err = cx_mlx5_serve_range(service, &sge, 0);
	if (err == -EPERM && !(fault->type & MLX5_PFAULT_WRITE)) {
		service->need = CX_MLX5_NEED_READ;
		err = cx_mlx5_serve_range(service, &sge, 0);
	}
	cx_mlx5_end_service(service, fault, err);

	/* A message that has come this far is taken to go as far again. */
	if (!err && !left && fault->committed > sge.length) {
		sge.length = min_t(u32, fault->committed, MOST_AHEAD);
		cx_mlx5_serve_range(service, &sge, 0);
	}
}

/* The bytes lie within one page of a kernel's ring. */
static int cx_mlx5_copy_ring(void *to, const struct cx_ib_mem *mem, size_t offset, size_t size)
{
	if (mem->ctx)
		return ib_umem_copy_from(to, mem->user.umem, offset, size);
	memcpy(to, cx_buf_at(&mem->buf, offset), size);
	return 0;
}

static int cx_mlx5_copy_entry(void *to, const struct cx_ib_qp *qp, const struct cx_ib_wq *wq,
			      u32 index)
{
	if (!wq->entries)
		return -EINVAL;
	return cx_mlx5_copy_ring(to, &qp->mem,
				 wq->offset + ((size_t)(index & (wq->entries - 1)) << wq->shift),
				 BIT(wq->shift));
}

static int cx_mlx5_read_send(struct cx_mlx5_sge_walk *walk, void *wqe, const struct cx_ib_qp *qp,
			     u32 index)
{
	int err = cx_mlx5_copy_entry(wqe, qp, &qp->sq, index);

	for (u32 at = MLX5_SEND_WQE_BB; !err && at < cx_mlx5_send_wqe_size(wqe);
	     at += MLX5_SEND_WQE_BB)
		err = cx_mlx5_copy_entry(wqe + at, qp, &qp->sq, ++index);
	return err ?: cx_mlx5_walk_send(walk, wqe, qp->ib.qp_type);
}

static int cx_mlx5_read_qp(struct cx_mlx5_service *service, struct cx_mlx5_sge_walk *walk,
			   void *wqe, struct cx_object *obj, const struct cx_mlx5_fault *fault)
{
	struct cx_ib_qp *qp = container_of(obj, struct cx_ib_qp, obj);

	/* The table has the queues of raw-packet QPs, of DEVX and of the netdev too. */
	if (obj->event != cx_ib_qp_event || to_cx_mlx5_qp(qp)->raw)
		return -EOPNOTSUPP;
	service->pd = qp->ib.pd;
	if (fault->type & MLX5_PFAULT_REQUESTOR)
		return cx_mlx5_read_send(walk, wqe, qp, fault->wqe_index);

	walk->at = wqe;
	if (to_cx_mlx5_qp(qp)->user_flags & MLX5_QP_FLAG_SIGNATURE)
		walk->at += MLX5_SEND_WQE_DS;
	walk->end = wqe + BIT(qp->rq.shift);
	return cx_mlx5_copy_entry(wqe, qp, &qp->rq, fault->wqe_index);
}

static int cx_mlx5_read_srq(struct cx_mlx5_service *service, struct cx_mlx5_sge_walk *walk,
			    void *wqe, struct cx_object *obj, u32 index)
{
	struct cx_ib_srq *srq = container_of(obj, struct cx_ib_srq, obj);

	/* Only its process knows the shape of a DEVX queue. */
	if (obj->event == cx_mlx5_devx_event)
		return -EOPNOTSUPP;
	service->pd = srq->ib.pd;
	walk->at = wqe + sizeof(struct mlx5_wqe_srq_next_seg);
	walk->end = wqe + BIT(srq->shift);
	return cx_mlx5_copy_ring(wqe, &srq->mem, (size_t)(index & (srq->entries - 1)) << srq->shift,
				 BIT(srq->shift));
}

static int cx_mlx5_serve_list(struct cx_mlx5_service *service, struct cx_object *obj,
			      const struct cx_mlx5_fault *fault)
{
	struct cx_mlx5_sge_walk walk = {
		.skip = fault->committed,
		.receive = true,
		.end_lkey = service->mibdev->base.end_lkey,
	};
	void *wqe = kmalloc(LARGEST_WQE, GFP_KERNEL);
	struct ib_sge sge;
	int err;

	if (!wqe)
		return -ENOMEM;
	if (fault->type == MLX5_WQE_PF_TYPE_RMP)
		err = cx_mlx5_read_srq(service, &walk, wqe, obj, fault->wqe_index);
	else
		err = cx_mlx5_read_qp(service, &walk, wqe, obj, fault);

	service->need = fault->type == MLX5_WQE_PF_TYPE_REQ_SEND_OR_WRITE ? CX_MLX5_NEED_READ :
									   CX_MLX5_NEED_WRITE;
	while (!err && cx_mlx5_walk_next(&walk, &sge))
		err = cx_mlx5_serve_range(service, &sge, 0);
	kfree(wqe);
	return err;
}

/* The queue is held until firmware has been answered, so its number is still its own. */
static void cx_mlx5_serve_wqe(struct cx_mlx5_service *service, const struct cx_mlx5_fault *fault)
{
	bool shared = fault->type == MLX5_WQE_PF_TYPE_RMP;
	struct cx_object *obj;

	obj = cx_object_get(service->mibdev->base.dev, shared ? CX_OBJECT_SRQ : CX_OBJECT_QP,
			    fault->queue);
	if (!obj)
		return;
	cx_mlx5_end_service(service, fault, cx_mlx5_serve_list(service, obj, fault));
	cx_object_put(obj);
}

void cx_mlx5_serve_fault(void *owner, const struct cx_mlx5_fault *fault)
{
	struct cx_mlx5_service service = { .mibdev = owner };

	if (cx_dead(service.mibdev->base.dev))
		return;
	if (fault->in_wqe)
		cx_mlx5_serve_wqe(&service, fault);
	else
		cx_mlx5_serve_peer(&service, fault);
}
