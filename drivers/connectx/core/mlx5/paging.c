// SPDX-License-Identifier: GPL-2.0
/*
 * The event queue for page faults. Serving one may wait for a disk, so each is a
 * work item of its own. A lost fault would stall its QP for ever: when memory is
 * short, one item in reserve takes it, and the rest wait in the event queue.
 */
#include <linux/slab.h>

#include "priv.h"

#define FAULT_ENTRIES		(4096 - CX_EQ_SPARE)

/* The third and fourth words of PAGE_FAULT_RESUME, whose names differ between kernels. */
#define RESUME_ERROR		BIT(31)
#define RESUME_TYPE		GENMASK(26, 24)

struct cx_mlx5_fault_work {
	struct work_struct work;
	struct cx_mlx5_faults *faults;
	struct cx_mlx5_fault fault;
};

struct cx_mlx5_faults {
	struct cx_eq eq;
	struct workqueue_struct *queue;
	cx_mlx5_fault_server *serve;
	void *owner;
	struct cx_mlx5_fault_work reserve;	/* in use while eq.held */
	bool closing;				/* under eq.lock */
};

static void cx_mlx5_fault_work(struct work_struct *work)
{
	struct cx_mlx5_fault_work *item = container_of(work, struct cx_mlx5_fault_work, work);
	struct cx_mlx5_faults *faults = item->faults;

	faults->serve(faults->owner, &item->fault);
	if (item == &faults->reserve)
		cx_eq_release(&faults->eq);
	else
		kfree(item);
}

void cx_mlx5_fault_event(struct cx_eq *eq, const struct cx_mlx5_fault *fault)
{
	struct cx_mlx5_faults *faults = container_of(eq, struct cx_mlx5_faults, eq);
	struct cx_mlx5_fault_work *item;

	if (faults->closing)
		return;
	item = kmalloc(sizeof(*item), GFP_ATOMIC | __GFP_NOWARN);
	if (item) {
		INIT_WORK(&item->work, cx_mlx5_fault_work);
	} else {
		item = &faults->reserve;
		eq->held = true;
	}
	item->faults = faults;
	item->fault = *fault;
	queue_work(faults->queue, &item->work);
}

/**
 * cx_mlx5_faults_open() - start to take page faults
 * @mdev: the function, which can have one such queue
 * @serve: runs for each fault, may sleep, and calls cx_mlx5_fault_resume()
 * @owner: for @serve
 *
 * Return: the queue, or an ERR_PTR().
 */
struct cx_mlx5_faults *cx_mlx5_faults_open(struct cx_mlx5_dev *mdev, cx_mlx5_fault_server *serve,
					   void *owner)
{
	struct cx_mlx5_faults *faults = kzalloc(sizeof(*faults), GFP_KERNEL);
	int err = -ENOMEM;

	if (!faults)
		return ERR_PTR(err);
	faults->serve = serve;
	faults->owner = owner;
	INIT_WORK(&faults->reserve.work, cx_mlx5_fault_work);
	faults->queue = alloc_workqueue("connectx_faults", WQ_UNBOUND | WQ_HIGHPRI, 0);
	if (!faults->queue)
		goto free;
	err = cx_extra_eq_open(&mdev->dev, &faults->eq, FAULT_ENTRIES, CX_MLX5_EVENT(PAGE_FAULT));
	if (!err)
		return faults;

	destroy_workqueue(faults->queue);
free:
	kfree(faults);
	return ERR_PTR(err);
}
EXPORT_SYMBOL_GPL(cx_mlx5_faults_open);

/**
 * cx_mlx5_faults_close() - wait for the faults that are being served, and take no more
 * @faults: from cx_mlx5_faults_open()
 */
void cx_mlx5_faults_close(struct cx_mlx5_faults *faults)
{
	spin_lock_irq(&faults->eq.lock);
	faults->closing = true;
	spin_unlock_irq(&faults->eq.lock);
	destroy_workqueue(faults->queue);
	cx_extra_eq_close(&faults->eq);
	kfree(faults);
}
EXPORT_SYMBOL_GPL(cx_mlx5_faults_close);

/**
 * cx_mlx5_fault_resume() - let a stalled QP go on
 * @mdev: the function
 * @fault: what it stalled on
 * @error: fail the QP's request; otherwise the card tries it again
 *
 * Firmware refuses if the QP has been reset or destroyed meanwhile, which is no error.
 */
void cx_mlx5_fault_resume(struct cx_mlx5_dev *mdev, const struct cx_mlx5_fault *fault, bool error)
{
	__be32 in[MLX5_ST_SZ_DW(page_fault_resume_in)] = {
		[2] = cpu_to_be32((error ? RESUME_ERROR : 0) |
				  FIELD_PREP(RESUME_TYPE, fault->type) | fault->queue),
		[3] = cpu_to_be32(fault->token),
	};
	u32 out[MLX5_ST_SZ_DW(page_fault_resume_out)];
	const struct cx_mlx5_cmd cmd = {
		.in = in, .in_size = sizeof(in), .out = out, .out_size = sizeof(out), .quiet = true,
	};
	unsigned int tries = 0;
	int err;

	cx_mlx5_set_opcode(in, MLX5_CMD_OP_PAGE_FAULT_RESUME, 0);
	do {
		err = cx_mlx5_exec(mdev, &cmd);
	} while (err == -ENOMEM && cx_back_off(&tries));
	if (err && err != -EINVAL && !cx_dead(&mdev->dev))
		cx_warn_limited(&mdev->dev, "queue %#x stays stalled after a page fault: %pe\n",
				fault->queue, ERR_PTR(err));
}
EXPORT_SYMBOL_GPL(cx_mlx5_fault_resume);
