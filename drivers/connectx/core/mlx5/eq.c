// SPDX-License-Identifier: GPL-2.0
/* mlx5 event queues: their contexts and their doorbells. */
#include "function.h"

#define DOORBELL_ARM		0x40
#define DOORBELL_UPDATE		0x48
#define ASYNC_ENTRIES		(4096 - CX_EQ_SPARE)

int cx5_eq_create(struct cx_eq *eq)
{
	u32 in[MLX5_ST_SZ_DW(create_eq_in)] = {};
	void *eqc = MLX5_ADDR_OF(create_eq_in, in, eq_context_entry);
	struct cx5_dev *dev = to_cx5(eq->dev);
	int err;

	cx5_header(in, MLX5_CMD_OP_CREATE_EQ, 0);
	MLX5_SET64(create_eq_in, in, event_bitmask[0], eq->events);
	MLX5_SET(eqc, eqc, intr, eq->vector);
	MLX5_SET(eqc, eqc, uar_page, dev->uar.number);
	MLX5_SET(eqc, eqc, log_eq_size, ilog2(eq->entries));
	MLX5_SET(eqc, eqc, log_page_size, PAGE_SHIFT - MLX5_ADAPTER_PAGE_SHIFT);
	err = cx5_create(dev, in, sizeof(in), &eq->buf.pages, &eq->number);

	eq->number &= U8_MAX;
	eq->doorbell = dev->doorbells;
	return err;
}

void cx5_eq_destroy(struct cx_eq *eq)
{
	cx5_destroy(to_cx5(eq->dev), MLX5_CMD_OP_DESTROY_EQ, eq->number);
}

void cx5_eq_ring(struct cx_eq *eq, bool arm)
{
	cx_ring32(eq->doorbell + (arm ? DOORBELL_ARM : DOORBELL_UPDATE),
		  eq->number << 24 | (eq->head & CX5_NUMBER_MASK));
}

void cx_mlx5_irq_name(struct cx_dev *dev, unsigned int vector, char *name, size_t size)
{
	snprintf(name, size, "mlx5_%s%u@pci:%s", vector ? "comp" : "async",
		 vector ? vector - 1 : 0, pci_name(dev->pdev));
}

/* Every kernel queue rings on this one page, with single uncached stores. */
int cx5_doorbells_start(struct cx_dev *cx)
{
	struct cx5_dev *dev = to_cx5(cx);
	int err;

	err = cx5_uar_alloc(dev, &dev->uar);
	if (err)
		return err;
	dev->doorbells = ioremap(dev->uar.address, PAGE_SIZE);
	if (dev->doorbells)
		return 0;
	cx5_uar_free(dev, &dev->uar);
	return -ENOMEM;
}

void cx5_doorbells_stop(struct cx_dev *cx)
{
	struct cx5_dev *dev = to_cx5(cx);

	iounmap(dev->doorbells);
	cx5_uar_free(dev, &dev->uar);
}

/*
 * No other command is in flight when this queue opens or closes, as firmware
 * requires. A caller that finds its answer before the event can post again, so
 * a slot may have two events waiting.
 */
int cx5_command_events_start(struct cx_dev *cx)
{
	struct cx5_function *fn = to_function(cx);
	int err;

	err = cx_eq_open(cx, &fn->command_eq, 2 * fn->cmdq.slots,
			 CX5_EVENT(CMD));
	fn->cmdq.by_event = !err;
	return err;
}

void cx5_command_events_stop(struct cx_dev *cx)
{
	struct cx5_function *fn = to_function(cx);

	fn->cmdq.by_event = false;
	cx_eq_close(&fn->command_eq);
}

int cx5_async_events_start(struct cx_dev *cx)
{
	return cx_eq_open(cx, &to_function(cx)->async_eq, ASYNC_ENTRIES,
			  CX5_ASYNC_EVENTS);
}

void cx5_async_events_stop(struct cx_dev *cx)
{
	cx_eq_close(&to_function(cx)->async_eq);
}

int cx5_page_events_start(struct cx_dev *cx)
{
	struct cx5_function *fn = to_function(cx);
	int err;

	if (fn->dev.caps.no_page_requests)
		return 0;
	/* Storage may have to reconnect, and so need pages, before memory is freed. */
	fn->memory.queue = alloc_ordered_workqueue("connectx_pages", WQ_MEM_RECLAIM);
	if (!fn->memory.queue)
		return -ENOMEM;
	err = cx_eq_open(cx, &fn->page_eq, kfifo_size(&fn->memory.requests),
			 CX5_EVENT(PAGE_REQUEST));
	if (err)
		destroy_workqueue(fn->memory.queue);
	return err;
}

void cx5_page_events_stop(struct cx_dev *cx)
{
	struct cx5_function *fn = to_function(cx);

	if (fn->dev.caps.no_page_requests)
		return;
	cx_eq_close(&fn->page_eq);
	destroy_workqueue(fn->memory.queue);
}
