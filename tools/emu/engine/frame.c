// SPDX-License-Identifier: GPL-2.0
/* Plain Ethernet: the engine runs the queues, and the family does offloads and steering. */
#include "ethernet/ethernet.h"
#include "transport.h"

enum wc_status frame_send(struct qp *qp, const struct request *request)
{
	static uint8_t bytes[WR_MAX_FRAME];

	return memory_gather(qp, &request->wr, 0, bytes, request->length) ?:
	       qp->engine->ops->send_frame(qp, &request->wr, bytes, request->length);
}

void frame_receive(struct engine_port *port, const struct frame *frame)
{
	const struct engine_ops *ops = port->engine->ops;
	struct ethernet_headers headers;

	if (ops->receive_frame && ethernet_parse(&headers, frame->data, frame->length))
		ops->receive_frame(port->engine, port->port, frame, &headers);
}

bool qp_receive_frame(struct qp *qp, const void *bytes, uint32_t length, const void *details)
{
	enum wc_status status;

	if (qp->attr.type != QP_ETHERNET || !qp_is_receiving(qp))
		return false;
	if (!receive_take(qp, qp->transport->srq)) {
		qp_count(qp, out_of_buffer);
		return false;
	}

	status = receive_store(qp, 0, bytes, length);
	if (status) {
		receive_fail(qp, status);
		qp_doom(qp, NO_EVENT);
		return false;
	}
	receive_complete_frame(qp, length, details);
	return true;
}
