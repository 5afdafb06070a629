// SPDX-License-Identifier: GPL-2.0
/*
 * Making and changing completion queues. Every entry of a new ring must hold a
 * fixed pattern. Firmware writes that slowly, so the host does where it may.
 */
#include <linux/uaccess.h>

#include "priv.h"

static int cx_mlx4_fill_user_ring(u8 __user *ring, size_t size)
{
	static const u8 fill[SZ_4K] = { [0 ... SZ_4K - 1] = CX_MLX4_CQ_FILL };
	size_t done;

	for (done = 0; done < size; done += sizeof(fill)) {
		if (copy_to_user(ring + done, fill, min(size - done, sizeof(fill))))
			return -EFAULT;
		cond_resched();
	}
	return 0;
}

static int cx_mlx4_ib_cq_layout(struct cx_ib_cq *cq, struct ib_udata *udata)
{
	struct mlx4_ib_create_cq req;
	int err;

	to_cx_mlx4_cq(cq)->filled = cx_mlx4_of(cq)->caps.host_fills_cq;
	if (!udata)
		return 0;

	err = cx_ib_request(udata, &req, sizeof(req), sizeof(req));
	if (err || !to_cx_mlx4_cq(cq)->filled)
		return err;
	return cx_mlx4_fill_user_ring(u64_to_user_ptr(req.buf_addr),
				      (size_t)cq->entries * cq->cqe_size);
}

static int cx_mlx4_ib_cq_create(struct cx_ib_cq *cq)
{
	struct cx_mlx4_dev *mdev = cx_mlx4_of(cq);
	struct cx_mlx4_cq_attr attr = {
		.pages = cq->mem.pages,
		.entries = cq->entries,
		.db = cq->mem.db.dma,
		.uar = cx_mlx4_uar_of(mdev, &cq->mem),
		.eq = cq->eq,
		.filled = to_cx_mlx4_cq(cq)->filled,
		.stamps = cq->create_flags & IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION,
	};
	size_t page;
	int err;

	if (attr.filled && !cq->mem.ctx)
		for (page = 0; page < attr.pages->count; page++)
			memset(cq->mem.buf.page[page].cpu, CX_MLX4_CQ_FILL, PAGE_SIZE);

	err = cx_mlx4_cq_create(mdev, &to_cx_mlx4_cq(cq)->hw, &attr);
	if (err)
		return err;
	cq->obj.number = to_cx_mlx4_cq(cq)->hw.number;
	cq->arm_sn = CX_MLX4_FIRST_ARM_SN;
	return 0;
}

static void cx_mlx4_ib_cq_destroy(struct cx_ib_cq *cq)
{
	cx_mlx4_cq_destroy(cx_mlx4_of(cq), &to_cx_mlx4_cq(cq)->hw);
}

int cx_mlx4_ib_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *init,
			 CX_CREATE_CQ_ARG *arg)
{
	struct ib_udata *udata = cx_udata(arg);
	struct cx_ib_cq *cq = to_cx_cq(ibcq);
	int err;

	err = cx_ib_cq_init(cq, init, udata ? IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION : 0);
	if (err)
		return err;
	err = cx_mlx4_ib_cq_layout(cq, udata);
	if (err)
		return err;
	err = cx_ib_cq_get_ring(cq, init->comp_vector, udata);
	if (err)
		return err;
	err = cx_mlx4_ib_cq_create(cq);
	if (err)
		goto put_ring;
	err = cx_ib_cq_publish(cq, udata);
	if (err)
		goto destroy;
	return 0;

destroy:
	cx_mlx4_ib_cq_destroy(cq);
put_ring:
	cx_ib_cq_put_ring(cq);
	return err;
}

int cx_mlx4_ib_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct cx_ib_cq *cq = to_cx_cq(ibcq);

	cx_ib_cq_unpublish(cq);
	cx_mlx4_ib_cq_destroy(cq);
	cx_ib_cq_put_ring(cq);
	return 0;
}

int cx_mlx4_ib_cq_resize(struct cx_ib_cq *cq, u32 entries, struct cx_pages *pages,
			 struct ib_udata *udata)
{
	return cx_mlx4_cq_resize(cx_mlx4_of(cq), &to_cx_mlx4_cq(cq)->hw, entries, pages);
}

int cx_mlx4_ib_cq_moderate(struct cx_ib_cq *cq, u16 count, u16 usecs)
{
	return cx_mlx4_cq_moderate(cx_mlx4_of(cq), &to_cx_mlx4_cq(cq)->hw, count, usecs);
}
