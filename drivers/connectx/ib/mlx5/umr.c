// SPDX-License-Identifier: GPL-2.0
/*
 * Editing a process's keys. Firmware can only create and destroy a key. The
 * card itself changes one, and much faster, when a UMR request is posted to a
 * QP of a special kind. That queue is opened on first use, and afresh after a
 * request has failed. On-demand paging has a second, which is never reopened.
 */
#include "priv.h"

#define DEPTH			128
#define TIMEOUT_MS		60000
#define ATTEMPTS		3	/* for one that is flushed behind a failure */
#define LIST_ALIGN		64
#define LARGEST_LIST		SZ_256K	/* in one request */
#define OCTWORD			16
#define SHORT_OFFSET_PAGES	BIT(16)	/* the table that any card can load */

/* A QP is sized by its gather list. This one fills the blocks of a request. */
#define SGES_OF_ROOM		8

static void cx_mlx5_umr_queue_event(struct ib_cq *cq, void *context)
{
	struct cx_mlx5_umr *umr = context;

	wake_up_all(&umr->progress);
}

static void cx_mlx5_umr_close_queue(struct cx_mlx5_umr *umr)
{
	timer_delete_sync(&umr->tick);
	if (!IS_ERR_OR_NULL(umr->qp))
		cx_mlx5_internal_qp_close(umr->qp);
	if (!IS_ERR_OR_NULL(umr->cq))
		ib_destroy_cq(umr->cq);
	umr->qp = NULL;
	umr->cq = NULL;
}

static int cx_mlx5_umr_open_queue(struct cx_mlx5_ib_dev *mibdev, struct cx_mlx5_umr *umr)
{
	struct ib_qp_init_attr init = {
		.cap.max_send_wr = min(DEPTH, mibdev->base.ib.attrs.max_qp_wr),
		.cap.max_send_sge = SGES_OF_ROOM,
		.sq_sig_type = IB_SIGNAL_ALL_WR,
	};
	const struct ib_cq_init_attr cq_init = { .cqe = init.cap.max_send_wr };
	const struct ib_qp_attr attr = { .port_num = 1 };

	cx_mlx5_umr_close_queue(umr);
	/* Idle keys are in this PD, so it outlasts the queue. */
	if (IS_ERR_OR_NULL(umr->pd))
		umr->pd = ib_alloc_pd(&mibdev->base.ib, 0);
	if (IS_ERR(umr->pd))
		return PTR_ERR(umr->pd);

	umr->cq = ib_create_cq(&mibdev->base.ib, cx_mlx5_umr_queue_event, NULL, umr, &cq_init);
	if (IS_ERR(umr->cq))
		return PTR_ERR(umr->cq);

	init.send_cq = umr->cq;
	init.recv_cq = umr->cq;
	umr->first_failed = 0;
	umr->completed = umr->posted;
	umr->qp = cx_mlx5_internal_qp_open(umr->pd, &init, &attr, NULL);
	return PTR_ERR_OR_ZERO(umr->qp);
}

static bool cx_mlx5_umr_usable(const struct cx_mlx5_umr *umr)
{
	return !IS_ERR_OR_NULL(umr->qp) && !READ_ONCE(umr->first_failed);
}

/* On success the queue is open, and held so until umr->lock is released. */
static int cx_mlx5_umr_hold_queue(struct cx_mlx5_ib_dev *mibdev)
{
	struct cx_mlx5_umr *umr = &mibdev->umr;
	int err;

	down_read(&umr->lock);
	if (cx_mlx5_umr_usable(umr))
		return 0;
	up_read(&umr->lock);

	down_write(&umr->lock);
	err = cx_mlx5_umr_usable(umr) ? 0 : cx_mlx5_umr_open_queue(mibdev, umr);
	if (err)
		up_write(&umr->lock);
	else
		downgrade_write(&umr->lock);
	return err;
}

static void cx_mlx5_umr_take_completions(struct cx_mlx5_umr *umr)
{
	struct ib_wc wc;

	while (umr->completed != umr->posted && ib_poll_cq(umr->cq, 1, &wc)) {
		umr->completed = wc.wr_id;
		if (wc.status != IB_WC_SUCCESS && !umr->first_failed)
			WRITE_ONCE(umr->first_failed, wc.wr_id);
	}
}

/*
 * Posts @req once there is room; its @number is 0 until then. Returns whether it has
 * completed. If not, the caller will be woken: the CQ is armed under the lock, so nobody
 * takes a completion unseen by the card, and the tick covers a lost interrupt.
 */
static bool cx_mlx5_umr_advance(struct cx_mlx5_umr *umr, struct cx_mlx5_umr_wr *req, u64 *number)
{
	bool done;

	spin_lock(&umr->numbers_lock);
	cx_mlx5_umr_take_completions(umr);
	req->wr.wr_id = umr->posted + 1;
	if (!*number && !cx_mlx5_post_umr(umr->qp, req))
		*number = ++umr->posted;
	done = *number && umr->completed >= *number;
	if (!done && !READ_ONCE(to_cx_cq(umr->cq)->armed))
		ib_req_notify_cq(umr->cq, IB_CQ_NEXT_COMP);
	if (!done && !timer_pending(&umr->tick))
		mod_timer(&umr->tick, jiffies + CX_WAIT_SLICE);
	spin_unlock(&umr->numbers_lock);
	return done;
}

static void cx_mlx5_umr_tick(struct timer_list *tick)
{
	wake_up_all(&container_of(tick, struct cx_mlx5_umr, tick)->progress);
}

/* As cx_wait(), whose timer for each sleep would cost more than a request does. */
static int cx_mlx5_umr_wait(struct cx_dev *dev, struct cx_mlx5_umr *umr, struct cx_mlx5_umr_wr *req,
			    u64 *number)
{
	unsigned long start = jiffies;
	DEFINE_WAIT(wait);
	int err = 0;

	for (bool woken = false; !err; woken = true) {
		prepare_to_wait(&umr->progress, &wait, TASK_UNINTERRUPTIBLE);
		if (cx_mlx5_umr_advance(umr, req, number))
			break;
		err = woken ? cx_wait_verdict(dev, start, TIMEOUT_MS) : 0;
		if (!err)
			schedule();
	}
	finish_wait(&umr->progress, &wait);
	return err;
}

static int cx_mlx5_umr_post_and_wait(struct cx_mlx5_ib_dev *mibdev, struct cx_mlx5_umr *umr,
				     struct cx_mlx5_umr_wr *req)
{
	u64 number = 0, failed;
	int err;

	/* Only now does the PD surely exist. */
	req->list.lkey = umr->pd->local_dma_lkey;
	if (MLX5_GET(mkc, &req->mkc, free))
		MLX5_SET(mkc, &req->mkc, pd, to_cx_pd(umr->pd)->number);

	err = cx_mlx5_umr_wait(mibdev->base.dev, umr, req, &number);
	cx_reset_on_error(mibdev->base.dev, err, "changing a key");
	failed = READ_ONCE(umr->first_failed);
	if (err || !failed || number < failed)
		return err;
	return number == failed ? -EIO : -EAGAIN;
}

static int cx_mlx5_umr_run(struct cx_mlx5_ib_dev *mibdev, struct cx_mlx5_umr_wr *req)
{
	int err = -EAGAIN;

	for (int i = 0; i < ATTEMPTS && err == -EAGAIN; i++) {
		err = cx_dead(mibdev->base.dev) ? -ENODEV : cx_mlx5_umr_hold_queue(mibdev);
		if (err)
			break;
		err = cx_mlx5_umr_post_and_wait(mibdev, &mibdev->umr, req);
		up_read(&mibdev->umr.lock);
	}
	return err;
}

/* The card takes from the request's context only the @fields. */
static void cx_mlx5_umr_begin(struct cx_mlx5_umr_wr *req, u32 key, u8 flags, u64 fields)
{
	*req = (struct cx_mlx5_umr_wr) {
		.key = key,
		.ctrl = { .flags = flags, .mkey_mask = cpu_to_be64(fields) },
		.mkc.qpn_mkey7_0 = cpu_to_be32(CX_MLX5_ANY_QP << 8 | (u8)key),
	};
}

/* The rights that are settled when a key is created. */
int cx_mlx5_umr_fixed_rights(const struct cx_mlx5_ib_dev *mibdev)
{
	const struct cx_mlx5_dev *mdev = to_cx_mlx5(mibdev->base.dev);
	bool reads = mdev->caps.relaxed_reads || mdev->caps.relaxed_reads_if_pci;
	bool writes = MLX5_CAP_GEN(mdev, relaxed_ordering_write);
	int fixed = mibdev->umr_fixes_atomic ? IB_ACCESS_REMOTE_ATOMIC : 0;

	if ((reads && !MLX5_CAP_GEN(mdev, relaxed_ordering_read_umr)) ||
	    (writes && !MLX5_CAP_GEN(mdev, relaxed_ordering_write_umr)))
		fixed |= IB_ACCESS_RELAXED_ORDERING;
	return fixed;
}

/* Returns the fields that it has written and the card lets a request change. */
static u64 cx_mlx5_umr_write_owner(struct cx_mlx5_ib_dev *mibdev, struct cx_mlx5_umr_wr *req,
				   struct ib_pd *pd, int access)
{
	struct cx_mlx5_dev *mdev = to_cx_mlx5(mibdev->base.dev);
	u64 fields = MLX5_MKEY_MASK_PD | MLX5_MKEY_MASK_LR | MLX5_MKEY_MASK_LW |
		     MLX5_MKEY_MASK_RR | MLX5_MKEY_MASK_RW;

	MLX5_SET(mkc, &req->mkc, pd, to_cx_pd(pd)->number);
	cx_mlx5_mkey_set_access(mdev, &req->mkc, access);

	if (MLX5_CAP_GEN(mdev, atomic) && !mibdev->umr_fixes_atomic)
		fields |= MLX5_MKEY_MASK_A;
	if (MLX5_CAP_GEN(mdev, relaxed_ordering_write_umr))
		fields |= MLX5_MKEY_MASK_RELAXED_ORDERING_WRITE;
	if (MLX5_CAP_GEN(mdev, relaxed_ordering_read_umr))
		fields |= MLX5_MKEY_MASK_RELAXED_ORDERING_READ;
	return fields;
}

int cx_mlx5_mr_change(struct cx_ib_mr *mr, struct cx_ib_pd *pd, int access)
{
	struct cx_mlx5_ib_dev *mibdev = cx_mlx5_ibdev_of(mr);
	struct cx_mlx5_umr_wr req;

	if ((access ^ mr->access) & cx_mlx5_umr_fixed_rights(mibdev))
		return -EOPNOTSUPP;

	/* The check is named for what makes it fail. */
	cx_mlx5_umr_begin(&req, mr->ib.lkey, MLX5_UMR_INLINE | MLX5_UMR_CHECK_FREE, 0);
	req.ctrl.mkey_mask = cpu_to_be64(cx_mlx5_umr_write_owner(mibdev, &req, &pd->ib, access));
	return cx_mlx5_umr_run(mibdev, &req);
}

/* Frees @key, and moves it to a PD in which no process can post a request. */
int cx_mlx5_umr_revoke(struct cx_mlx5_ib_dev *mibdev, u32 key)
{
	struct cx_mlx5_umr_wr req;

	cx_mlx5_umr_begin(&req, key, MLX5_UMR_INLINE, MLX5_MKEY_MASK_FREE | MLX5_MKEY_MASK_PD);
	MLX5_SET(mkc, &req.mkc, free, 1);
	return cx_mlx5_umr_run(mibdev, &req);
}

/* Aims @req at @n entries of the table from @first, and pads @list to whole lines. */
static size_t cx_mlx5_umr_aim(struct cx_mlx5_umr_wr *req, __be64 *list, size_t first, size_t n)
{
	size_t size = ALIGN(n * sizeof(*list), LIST_ALIGN);
	u64 offset = first * sizeof(*list) / OCTWORD;
	struct mlx5_wqe_umr_ctrl_seg *ctrl = &req->ctrl;

	if (size > n * sizeof(*list))
		memset(&list[n], 0, size - n * sizeof(*list));
	ctrl->xlt_octowords = cpu_to_be16(size / OCTWORD);
	if (offset) {
		ctrl->flags |= MLX5_UMR_TRANSLATION_OFFSET_EN;
		ctrl->xlt_offset = cpu_to_be16((u16)offset);
		ctrl->xlt_offset_47_16 = cpu_to_be32(offset >> 16);
	}
	return size;
}

/* Has the card read @n addresses from @list into the table, from entry @first. */
static int cx_mlx5_umr_load_pages(struct cx_mlx5_ib_dev *mibdev, struct cx_mlx5_umr_wr *req,
				  __be64 *list, size_t first, size_t n)
{
	struct device *device = &mibdev->base.dev->pdev->dev;
	size_t size = cx_mlx5_umr_aim(req, list, first, n);
	int err;

	req->list.length = size;
	req->list.addr = dma_map_single(device, list, size, DMA_TO_DEVICE);
	if (dma_mapping_error(device, req->list.addr))
		return -ENOMEM;
	err = cx_mlx5_umr_run(mibdev, req);
	dma_unmap_single(device, req->list.addr, size, DMA_TO_DEVICE);
	return err;
}

/* Long lists make for few requests, but a single page will do. */
static __be64 *cx_mlx5_umr_alloc_list(size_t count, size_t *size)
{
	__be64 *list;

	*size = clamp_t(size_t, roundup_pow_of_two(count * sizeof(*list)),
			CX_MLX5_PAGE_LIST_ALIGN, LARGEST_LIST);
	if (*size > PAGE_SIZE) {
		list = kmalloc(*size, GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN);
		if (list)
			return list;
		*size = PAGE_SIZE;
	}
	return kmalloc(*size, GFP_KERNEL);
}

/* Loading a key sets its page size, which takes what fast registration does. */
bool cx_mlx5_umr_can_load(const struct cx_mlx5_dev *mdev, size_t pages)
{
	return cx_has(&mdev->dev, CX_F_FAST_REG) &&
	       (pages <= SHORT_OFFSET_PAGES || MLX5_CAP_GEN(mdev, umr_extended_translation_offset));
}

/* The PD for free keys. It lasts as long as the device. */
int cx_mlx5_umr_pd(struct cx_mlx5_ib_dev *mibdev, struct ib_pd **pd)
{
	int err;

	err = cx_mlx5_umr_hold_queue(mibdev);
	if (err)
		return err;
	*pd = mibdev->umr.pd;
	up_read(&mibdev->umr.lock);
	return 0;
}

/* Makes the free key with @key's index describe @mr, under @key. */
int cx_mlx5_umr_load(struct cx_ib_mr *mr, u32 key)
{
	struct cx_mlx5_ib_dev *mibdev = cx_mlx5_ibdev_of(mr);
	struct cx_pages *pages = &mr->user.pages;
	struct cx_mlx5_umr_wr req;
	size_t size, n;
	__be64 *list;
	int err = 0;
	u64 fields;

	list = cx_mlx5_umr_alloc_list(pages->count, &size);
	if (!list)
		return -ENOMEM;

	cx_mlx5_umr_begin(&req, key, MLX5_UMR_CHECK_NOT_FREE, 0);
	MLX5_SET64(mkc, &req.mkc, start_addr, mr->ib.iova);
	if (to_cx_mlx5_mr(mr)->indirect)
		MLX5_SET(mkc, &req.mkc, length64, 1);
	else
		MLX5_SET64(mkc, &req.mkc, len, mr->ib.length);
	MLX5_SET(mkc, &req.mkc, log_page_size, pages->shift);
	fields = cx_mlx5_umr_write_owner(mibdev, &req, mr->ib.pd, mr->access) |
		 MLX5_MKEY_MASK_FREE | MLX5_MKEY_MASK_KEY | MLX5_MKEY_MASK_START_ADDR |
		 MLX5_MKEY_MASK_LEN | MLX5_MKEY_MASK_PAGE_SIZE;

	for (size_t done = 0; done < pages->count && !err; done += n) {
		n = min(pages->count - done, size / sizeof(*list));
		/* The key stays free until its last page is in. */
		if (done + n == pages->count)
			req.ctrl.mkey_mask = cpu_to_be64(fields);
		cx_pages_read(pages, done, n, list, MLX5_EN_RD | MLX5_EN_WR);
		err = cx_mlx5_umr_load_pages(mibdev, &req, list, done, n);
	}
	kfree(list);
	return err;
}

/* Opens the queue for cx_mlx5_table_write(), unless it is open. The caller serializes. */
int cx_mlx5_table_queue_open(struct cx_mlx5_ib_dev *mibdev)
{
	struct cx_mlx5_umr *umr = &mibdev->paging.tables;
	int err;

	if (!IS_ERR_OR_NULL(umr->qp))
		return 0;
	err = cx_mlx5_umr_pd(mibdev, &umr->pd);
	return err ?: cx_mlx5_umr_open_queue(mibdev, umr);
}

/* The longest list of up to @size bytes that can be had at once, or NULL. */
static __be64 *cx_mlx5_table_list_get(struct device *device, size_t *size, dma_addr_t *dma)
{
	for (; *size > LIST_ALIGN; *size = round_down(*size / 8, LIST_ALIGN)) {
		/* kmalloc() aligns a power of two to its own size. */
		__be64 *list = kmalloc(roundup_pow_of_two(max_t(size_t, *size, CX_MLX5_PAGE_LIST_ALIGN)),
				       GFP_NOWAIT | __GFP_NOMEMALLOC | __GFP_NOWARN);

		if (!list)
			continue;
		*dma = dma_map_single_attrs(device, list, *size, DMA_TO_DEVICE, DMA_ATTR_NO_WARN);
		if (!dma_mapping_error(device, *dma))
			return list;
		kfree(list);
	}
	*size = LIST_ALIGN;
	return NULL;
}

/**
 * cx_mlx5_table_write() - change pages of a key that is in use
 * @mr: has the key
 * @table: all of its pages, as they are to be
 * @from: the first that has changed
 * @to: the end of those
 *
 * It waits for no memory: at worst each line goes in a request of its own. The requests do
 * not check that the key is in use, as a process can invalidate its own. So only a faulty
 * card fails one, and is reset.
 *
 * Return: 0, or an errno if the card is dead. Either way it has stopped using the old pages.
 */
int cx_mlx5_table_write(struct cx_ib_mr *mr, struct cx_pages *table, size_t from, size_t to)
{
	struct cx_mlx5_ib_dev *mibdev = cx_mlx5_ibdev_of(mr);
	struct device *device = &mibdev->base.dev->pdev->dev;
	__be64 line[CX_MLX5_TABLE_LINE], *list;
	struct cx_mlx5_umr_wr req;
	dma_addr_t dma;
	size_t size, n;
	int err = 0;

	if (cx_dead(mibdev->base.dev))
		return -ENODEV;
	from = round_down(from, CX_MLX5_TABLE_LINE);
	to = round_up(to, CX_MLX5_TABLE_LINE);
	size = min_t(size_t, to - from, CX_MLX5_LONGEST_TABLE_WRITE) * sizeof(*list);
	list = cx_mlx5_table_list_get(device, &size, &dma);

	for (to = min(to, table->count); from < to && !err; from += n) {
		n = min(to - from, size / sizeof(*list));
		cx_mlx5_umr_begin(&req, mr->ib.lkey, MLX5_UMR_TRANSLATION_OFFSET_EN, 0);
		if (list) {
			dma_sync_single_for_cpu(device, dma, size, DMA_TO_DEVICE);
			cx_pages_read(table, from, n, list, MLX5_EN_RD | MLX5_EN_WR);
			req.list.length = cx_mlx5_umr_aim(&req, list, from, n);
			req.list.addr = dma;
			dma_sync_single_for_device(device, dma, size, DMA_TO_DEVICE);
		} else {
			cx_pages_read(table, from, n, line, MLX5_EN_RD | MLX5_EN_WR);
			cx_mlx5_umr_aim(&req, line, from, n);
			req.ctrl.flags |= MLX5_UMR_INLINE;
			req.line = line;
		}
		err = cx_mlx5_umr_post_and_wait(mibdev, &mibdev->paging.tables, &req);
	}
	cx_reset_on_error(mibdev->base.dev, err, "changing a key's pages");
	if (list) {
		dma_unmap_single(device, dma, size, DMA_TO_DEVICE);
		kfree(list);
	}
	return err;
}

static void cx_mlx5_umr_init(struct cx_mlx5_umr *umr)
{
	init_rwsem(&umr->lock);
	init_waitqueue_head(&umr->progress);
	spin_lock_init(&umr->numbers_lock);
	timer_setup(&umr->tick, cx_mlx5_umr_tick, 0);
}

void cx_mlx5_umr_start(struct cx_mlx5_ib_dev *mibdev)
{
	struct cx_mlx5_dev *mdev = to_cx_mlx5(mibdev->base.dev);
	u8 needed = MLX5_CAP_GEN(mdev, umr_fence);

	cx_mlx5_umr_init(&mibdev->umr);
	cx_mlx5_umr_init(&mibdev->paging.tables);
	mibdev->umr_fence = MLX5_FENCE_MODE_STRONG_ORDERING;
	if (needed == MLX5_CAP_UMR_FENCE_SMALL)
		mibdev->umr_fence = MLX5_FENCE_MODE_INITIATOR_SMALL;
	if (needed == MLX5_CAP_UMR_FENCE_NONE)
		mibdev->umr_fence = MLX5_FENCE_MODE_NONE;
	mibdev->umr_fixes_atomic = MLX5_CAP_GEN(mdev, umr_modify_atomic_disabled);
}

void cx_mlx5_umr_stop(struct cx_mlx5_ib_dev *mibdev)
{
	cx_mlx5_umr_close_queue(&mibdev->paging.tables);
	cx_mlx5_umr_close_queue(&mibdev->umr);
	if (!IS_ERR_OR_NULL(mibdev->umr.pd))
		ib_dealloc_pd(mibdev->umr.pd);
}
