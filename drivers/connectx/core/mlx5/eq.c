// SPDX-License-Identifier: GPL-2.0
/* mlx5 event queues: their contexts and their doorbells. */
#include <connectx/mlx5/devx.h>

#include "priv.h"

#define DOORBELL_ARM		0x40
#define DOORBELL_UPDATE		0x48
#define ASYNC_ENTRIES		(4096 - CX_EQ_SPARE)

int cx_mlx5_eq_create(struct cx_eq *eq)
{
	u32 in[MLX5_ST_SZ_DW(create_eq_in)] = {};
	void *eqc = MLX5_ADDR_OF(create_eq_in, in, eq_context_entry);
	struct cx_mlx5_dev *mdev = to_cx_mlx5(eq->dev);
	/* The CQs of processes name those for completions. */
	u16 uid = eq->events ? 0 : cx_mlx5_shared_uid(mdev);

	MLX5_SET64(create_eq_in, in, event_bitmask[0], eq->events);
	MLX5_SET(eqc, eqc, intr, eq->vector);
	MLX5_SET(eqc, eqc, uar_page, mdev->uar.number);
	MLX5_SET(eqc, eqc, log_eq_size, ilog2(eq->entries));
	MLX5_SET(eqc, eqc, log_page_size, PAGE_SHIFT - MLX5_ADAPTER_PAGE_SHIFT);
	eq->doorbell = mdev->doorbells;
	return cx_mlx5_create(mdev, CX_MLX5_EQ, uid, in, sizeof(in), &eq->buf.pages, &eq->number);
}

void cx_mlx5_eq_destroy(struct cx_eq *eq)
{
	struct cx_mlx5_priv *priv = cx_mlx5_priv_of(eq->dev);

	mutex_lock(&priv->suspect_lock);
	clear_bit(eq->number, priv->suspect_eqs);
	mutex_unlock(&priv->suspect_lock);
	cx_mlx5_destroy(&priv->mdev, CX_MLX5_EQ, 0, eq->number);
}

void cx_mlx5_eq_ring(struct cx_eq *eq, bool arm)
{
	/* Only a long backlog is reported without arming, and each overflow leaves one. */
	if (!arm)
		set_bit(eq->number, cx_mlx5_priv_of(eq->dev)->suspect_eqs);
	cx_ring32(eq->doorbell + (arm ? DOORBELL_ARM : DOORBELL_UPDATE),
		  eq->number << 24 | (eq->head & CX_MLX5_NUMBER_MASK));
}

void cx_mlx5_irq_name(struct cx_dev *dev, unsigned int vector, char *name, size_t size)
{
	snprintf(name, size, "mlx5_%s%u@pci:%s", vector ? "comp" : "async",
		 vector ? vector - 1 : 0, pci_name(dev->pdev));
}

void cx_mlx5_eqs_suspect_all(struct cx_mlx5_priv *priv)
{
	struct cx_dev *dev = &priv->mdev.dev;
	struct cx_eq *eq;

	mutex_lock(&cx_start(dev)->eqs_lock);
	list_for_each_entry(eq, &cx_start(dev)->eqs, open)
		set_bit(eq->number, priv->suspect_eqs);
	mutex_unlock(&cx_start(dev)->eqs_lock);
}

/* Firmware that refuses the query is taken to have nothing to report. */
static bool cx_mlx5_eq_overflowed(struct cx_mlx5_priv *priv, u32 number)
{
	u32 out[MLX5_ST_SZ_DW(query_eq_out)];
	bool failed = false;

	mutex_lock(&priv->suspect_lock);
	if (test_and_clear_bit(number, priv->suspect_eqs) &&
	    !cx_mlx5_run_on(&priv->mdev, MLX5_CMD_OP_QUERY_EQ, 0, number, out, sizeof(out)))
		failed = MLX5_GET(query_eq_out, out, eq_context_entry.status);
	mutex_unlock(&priv->suspect_lock);
	return failed;
}

/* No event tells of an overflow. It shows only in the status of the queue's context. */
void cx_mlx5_eqs_check(struct cx_mlx5_priv *priv)
{
	unsigned int number;

	for_each_set_bit(number, priv->suspect_eqs, CX_MLX5_MOST_EQS) {
		if (cx_mlx5_eq_overflowed(priv, number)) {
			/* The core takes one at each check. */
			cx_eq_overflowed(&priv->mdev.dev, number);
			return;
		}
	}
}

/*
 * No other command is in flight when this queue opens or closes, as firmware
 * requires. A caller that finds its answer before the event can post again, so
 * a slot may have two events waiting.
 */
int cx_mlx5_command_events_start(struct cx_dev *dev)
{
	struct cx_mlx5_priv *priv = cx_mlx5_priv_of(dev);
	int err;

	mutex_init(&priv->suspect_lock);
	err = cx_eq_open(dev, &priv->command_eq, 2 * priv->cmdq.slots,
			 CX_MLX5_EVENT(CMD));
	priv->cmdq.by_event = !err;
	return err;
}

void cx_mlx5_command_events_stop(struct cx_dev *dev)
{
	struct cx_mlx5_priv *priv = cx_mlx5_priv_of(dev);

	priv->cmdq.by_event = false;
	cx_eq_close(&priv->command_eq);
}

int cx_mlx5_async_events_start(struct cx_dev *dev)
{
	struct cx_mlx5_priv *priv = cx_mlx5_priv_of(dev);
	struct cx_mlx5_dev *mdev = to_cx_mlx5(dev);
	u64 events = CX_MLX5_ASYNC_EVENTS;

	if (MLX5_CAP_GEN(mdev, port_module_event))
		events |= CX_MLX5_EVENT(PORT_MODULE_EVENT);
	if (MLX5_CAP_GEN(mdev, temp_warn_event))
		events |= CX_MLX5_EVENT(TEMP_WARN_EVENT);
	if (MLX5_CAP_GEN(mdev, dct))
		events |= CX_MLX5_EVENT(DCT_DRAINED);
	if (cx_mlx5_manages_eswitch(mdev))
		events |= CX_MLX5_EVENT(NIC_VPORT_CHANGE);
	INIT_DELAYED_WORK(&priv->sriov.work, cx_mlx5_eswitch_work);
	return cx_eq_open(dev, &priv->async_eq, ASYNC_ENTRIES, events);
}

void cx_mlx5_async_events_stop(struct cx_dev *dev)
{
	cx_eq_close(&cx_mlx5_priv_of(dev)->async_eq);
	cancel_delayed_work_sync(&cx_mlx5_priv_of(dev)->sriov.work);
}

int cx_mlx5_page_events_start(struct cx_dev *dev)
{
	struct cx_mlx5_priv *priv = cx_mlx5_priv_of(dev);
	int err;

	if (priv->mdev.caps.no_page_requests)
		return 0;
	/* Storage may have to reconnect, and so need pages, before memory is freed. */
	priv->memory.queue = alloc_ordered_workqueue("connectx_pages", WQ_MEM_RECLAIM);
	if (!priv->memory.queue)
		return -ENOMEM;
	err = cx_eq_open(dev, &priv->page_eq, kfifo_size(&priv->memory.requests),
			 CX_MLX5_EVENT(PAGE_REQUEST));
	if (err)
		destroy_workqueue(priv->memory.queue);
	return err;
}

void cx_mlx5_page_events_stop(struct cx_dev *dev)
{
	struct cx_mlx5_priv *priv = cx_mlx5_priv_of(dev);

	if (priv->mdev.caps.no_page_requests)
		return;
	cx_eq_close(&priv->page_eq);
	destroy_workqueue(priv->memory.queue);
}
