// SPDX-License-Identifier: GPL-2.0
/* mlx5 event queues: their contexts, their doorbells and their entries. */
#include "function.h"

#define DOORBELL_ARM		0x40
#define DOORBELL_UPDATE		0x48
#define ASYNC_ENTRIES		(4096 - CX_EQ_SPARE)

#define EVENT(name)		BIT_ULL(MLX5_EVENT_TYPE_##name)
#define QP_EVENTS		(EVENT(COMM_EST) | EVENT(SQ_DRAINED) | \
				 EVENT(PATH_MIG) | EVENT(PATH_MIG_FAILED) | \
				 EVENT(WQ_CATAS_ERROR) | EVENT(WQ_ACCESS_ERROR) | \
				 EVENT(WQ_INVAL_REQ_ERROR) | EVENT(SRQ_LAST_WQE))
#define SRQ_EVENTS		(EVENT(SRQ_RQ_LIMIT) | EVENT(SRQ_CATAS_ERROR))
#define ASYNC_EVENTS		(QP_EVENTS | SRQ_EVENTS | EVENT(CQ_ERROR) | \
				 EVENT(PORT_CHANGE))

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

int cx5_eq_destroy(struct cx_eq *eq)
{
	return cx5_act_on(to_cx5(eq->dev), MLX5_CMD_OP_DESTROY_EQ, eq->number);
}

void cx5_eq_ring(struct cx_eq *eq, bool arm)
{
	cx_ring32(eq->doorbell + (arm ? DOORBELL_ARM : DOORBELL_UPDATE),
		  eq->number << 24 | (eq->head & CX5_NUMBER_MASK));
}

static void port_event(struct cx_dev *cx, const struct mlx5_eqe *eqe)
{
	static const u8 events[] = {
		[MLX5_PORT_CHANGE_SUBTYPE_DOWN]		= CX_EVENT_PORT_DOWN,
		[MLX5_PORT_CHANGE_SUBTYPE_INITIALIZED]	= CX_EVENT_PORT_DOWN,
		[MLX5_PORT_CHANGE_SUBTYPE_ACTIVE]	= CX_EVENT_PORT_UP,
		[MLX5_PORT_CHANGE_SUBTYPE_LID]		= CX_EVENT_LID_CHANGE,
		[MLX5_PORT_CHANGE_SUBTYPE_PKEY]		= CX_EVENT_PKEY_CHANGE,
		[MLX5_PORT_CHANGE_SUBTYPE_GUID]		= CX_EVENT_GID_CHANGE,
		[MLX5_PORT_CHANGE_SUBTYPE_CLIENT_REREG]	= CX_EVENT_REREGISTER,
	};
	u8 subtype = READ_ONCE(eqe->sub_type);

	/* The gaps in the table read as the one event that no port has. */
	static_assert(CX_EVENT_FATAL == 0);
	if (subtype < ARRAY_SIZE(events) && events[subtype] != CX_EVENT_FATAL)
		cx_port_event(cx, eqe->data.port.port >> 4, events[subtype]);
}

static void object_event(struct cx_dev *cx, enum cx_object_kind kind,
			 __be32 number, u8 type)
{
	cx_object_event(cx, kind, be32_to_cpu(number) & CX5_NUMBER_MASK, type);
}

void cx5_eq_event(struct cx_eq *eq, const void *entry)
{
	const struct mlx5_eqe *eqe = entry;
	const union ev_data *data = &eqe->data;
	u8 type = READ_ONCE(eqe->type);
	struct cx_dev *cx = eq->dev;

	if (!eq->events) {
		if (type == MLX5_EVENT_TYPE_COMP)
			object_event(cx, CX_OBJECT_CQ, data->comp.cqn, type);
		return;
	}
	/* Each handler runs only under the lock of the queue that asked for it. */
	if (type >= BITS_PER_TYPE(eq->events) || !(eq->events & BIT_ULL(type)))
		return;

	if (type == MLX5_EVENT_TYPE_CMD)
		cx5_cmdq_event(to_function(cx), be32_to_cpu(data->cmd.vector));
	else if (type == MLX5_EVENT_TYPE_PAGE_REQUEST)
		cx5_pages_event(to_function(cx), &data->req_pages);
	else if (type == MLX5_EVENT_TYPE_PORT_CHANGE)
		port_event(cx, eqe);
	else if (type == MLX5_EVENT_TYPE_CQ_ERROR)
		object_event(cx, CX_OBJECT_CQ, data->cq_err.cqn, type);
	else if (BIT_ULL(type) & SRQ_EVENTS)
		object_event(cx, CX_OBJECT_SRQ, data->qp_srq.qp_srq_n, type);
	else if (data->qp_srq.type == MLX5_EVENT_QUEUE_TYPE_QP)
		object_event(cx, CX_OBJECT_QP, data->qp_srq.qp_srq_n, type);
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

	err = cx_eq_open(cx, &fn->command_eq, "command", 2 * fn->cmdq.slots,
			 EVENT(CMD));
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
	return cx_eq_open(cx, &to_function(cx)->async_eq, "async", ASYNC_ENTRIES,
			  ASYNC_EVENTS);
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
	err = cx_eq_open(cx, &fn->page_eq, "pages", kfifo_size(&fn->memory.requests),
			 EVENT(PAGE_REQUEST));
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
