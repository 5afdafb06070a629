// SPDX-License-Identifier: GPL-2.0
/* Unreliable datagrams, QP0's and QP1's among them. */
#include "network.h"

#define QKEY_CONTROLLED BIT(31)

static uint32_t source_qpn(const struct qp *qp)
{
	if (qp->attr.type != QP_UD)
		return qp->attr.type == QP_GSI;
	return qp->attr.source_qpn ?: qp->qpn;
}

enum wc_status datagram_send(struct qp *qp, const struct request *request)
{
	const struct send_wr *wr = &request->wr;
	struct packet packet = {
		.operation = wr->opcode == WR_SEND_IMM ? BTH_SEND_ONLY_IMM : BTH_SEND_ONLY,
		.solicited = wr->solicited,
		.dest_qpn = wr->dest_qpn,
		.psn = request->first_psn,
		.qkey = wr->qkey & QKEY_CONTROLLED ? qp->attr.qkey : wr->qkey,
		.source_qpn = source_qpn(qp),
		.immediate = wr->immediate,
		.payload_length = request->length,
	};

	if (wr->opcode == WR_RAW)
		return network_send_raw(qp, wr, request->length);
	return network_send_from(qp, &wr->path, &packet, wr, 0);
}

/* An IPv4 header takes the second half of the room. */
static enum wc_status store_network_header(struct qp *qp, const struct packet *packet)
{
	uint32_t length = packet->ipv4 ? IPV4_BYTES : GRH_BYTES;
	uint8_t header[GRH_BYTES] = {};

	memcpy(header + GRH_BYTES - length, packet->grh_bytes, length);
	return receive_store(qp, 0, header, GRH_BYTES);
}

/* The first 40 bytes of the buffer are the GRH's, whether or not there is one. */
void datagram_receive(struct qp *qp, const struct packet *packet, uint16_t pkey_index)
{
	enum wc_status status;

	if (qp->transport->responder.stall_token)
		return;
	if (!receive_take(qp, qp->transport->srq)) {
		qp_count(qp, out_of_buffer);
		qp_port(qp)->port->counters.vl15_dropped += qp->attr.type == QP_SMI;
		return;
	}

	status = receive_store(qp, GRH_BYTES, packet->payload, packet->payload_length);
	if (!status && packet->has_grh)
		status = store_network_header(qp, packet);
	if (status == WC_PAGE_ABSENT && stall_receive(qp, packet, 0))
		return;
	if (status) {
		receive_fail(qp, status);
		qp_doom(qp, NO_EVENT);
		return;
	}
	receive_complete(qp, packet, GRH_BYTES + packet->payload_length, pkey_index);
}
