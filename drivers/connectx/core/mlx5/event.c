// SPDX-License-Identifier: GPL-2.0
/* What the entries of an mlx5 event queue mean. No I/O. */
#include "function.h"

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
	else if (BIT_ULL(type) & CX5_SRQ_EVENTS)
		object_event(cx, CX_OBJECT_SRQ, data->qp_srq.qp_srq_n, type);
	else if (data->qp_srq.type == MLX5_EVENT_QUEUE_TYPE_QP)
		object_event(cx, CX_OBJECT_QP, data->qp_srq.qp_srq_n, type);
}
