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

	eq->number %= CX5_MOST_EQS;
	eq->doorbell = dev->doorbells;
	return err;
}

void cx5_eq_destroy(struct cx_eq *eq)
{
	struct cx5_function *fn = to_function(eq->dev);

	mutex_lock(&fn->suspect_lock);
	clear_bit(eq->number, fn->suspect_eqs);
	mutex_unlock(&fn->suspect_lock);
	cx5_destroy(&fn->dev, MLX5_CMD_OP_DESTROY_EQ, eq->number);
}

void cx5_eq_ring(struct cx_eq *eq, bool arm)
{
	/* Only a long backlog is reported without arming, and each overflow leaves one. */
	if (!arm)
		set_bit(eq->number, to_function(eq->dev)->suspect_eqs);
	cx_ring32(eq->doorbell + (arm ? DOORBELL_ARM : DOORBELL_UPDATE),
		  eq->number << 24 | (eq->head & CX5_NUMBER_MASK));
}

void cx_mlx5_irq_name(struct cx_dev *dev, unsigned int vector, char *name, size_t size)
{
	snprintf(name, size, "mlx5_%s%u@pci:%s", vector ? "comp" : "async",
		 vector ? vector - 1 : 0, pci_name(dev->pdev));
}

void cx_mlx5_eqs_suspect_all(struct cx5_function *fn)
{
	struct cx_dev *cx = &fn->dev.cx;
	struct cx_eq *eq;

	mutex_lock(&cx->eqs_lock);
	list_for_each_entry(eq, &cx->eqs, open)
		set_bit(eq->number, fn->suspect_eqs);
	mutex_unlock(&cx->eqs_lock);
}

/* Firmware that refuses the query is taken to have nothing to report. */
static bool cx_mlx5_eq_overflowed(struct cx5_function *fn, u32 number)
{
	u32 out[MLX5_ST_SZ_DW(query_eq_out)];
	bool failed = false;

	mutex_lock(&fn->suspect_lock);
	if (test_and_clear_bit(number, fn->suspect_eqs) &&
	    !cx5_query(&fn->dev, MLX5_CMD_OP_QUERY_EQ, number, out, sizeof(out)))
		failed = MLX5_GET(query_eq_out, out, eq_context_entry.status);
	mutex_unlock(&fn->suspect_lock);
	return failed;
}

/* No event tells of an overflow. It shows only in the status of the queue's context. */
void cx_mlx5_eqs_check(struct cx5_function *fn)
{
	unsigned int number;

	for_each_set_bit(number, fn->suspect_eqs, CX5_MOST_EQS) {
		if (cx_mlx5_eq_overflowed(fn, number)) {
			/* The core takes one at each check. */
			cx_eq_overflowed(&fn->dev.cx, number);
			return;
		}
	}
}

/* Every kernel queue rings on this one page, with single uncached stores. */
int cx5_doorbells_start(struct cx_dev *cx)
{
	struct cx5_dev *dev = to_cx5(cx);
	int err;

	mutex_init(&to_function(cx)->suspect_lock);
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
	struct cx5_function *fn = to_function(cx);
	struct cx5_dev *dev = to_cx5(cx);
	u64 events = CX5_ASYNC_EVENTS;

	if (MLX5_CAP_GEN(dev, port_module_event))
		events |= CX5_EVENT(PORT_MODULE_EVENT);
	if (MLX5_CAP_GEN(dev, temp_warn_event))
		events |= CX5_EVENT(TEMP_WARN_EVENT);
	return cx_eq_open(cx, &fn->async_eq, ASYNC_ENTRIES, events);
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
