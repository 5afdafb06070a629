// SPDX-License-Identifier: GPL-2.0
/* Plain Ethernet frames, between the port and the queues, with their offloads. */
#include "qp.h"

static void count(struct port_traffic *traffic, const struct frame *frame)
{
	u64 destination = get_mac(frame->data);

	if (destination == MAC_BROADCAST) {
		traffic->broadcast_packets++;
		traffic->broadcast_bytes += frame->length;
	} else if (mac_is_multicast(destination)) {
		traffic->multicast_packets++;
		traffic->multicast_bytes += frame->length;
	} else {
		traffic->unicast_packets++;
		traffic->unicast_bytes += frame->length;
	}
}

void mlx5_receive_frame(struct engine *engine, struct port *port, const struct frame *frame,
			const struct ethernet_headers *headers)
{
	struct hca *hca = container_of(engine, struct hca, engine);
	struct arrival arrival = { .frame = frame, .headers = *headers };

	if (!mlx5_nic_admits(hca, headers->destination))
		return;
	count(&hca->nic.received, frame);
	mlx5_steer(hca, &arrival);
}

void mlx5_rq_receive(struct hca_qp *rq, const struct arrival *arrival)
{
	const struct frame *frame = arrival->frame;
	struct frame untagged;

	if (arrival->headers.tagged && !rq->keeps_tags) {
		ethernet_strip_tag(&untagged, frame);
		frame = &untagged;
	}
	qp_receive_frame(&rq->qp, frame->data, frame->length, arrival);
}

struct departure {
	const struct hca_qp *sq;
	const struct send_wr *wr;
};

/* No switch sends multicast back, so the card gives a copy to the function's other users. */
static void loop_back(const struct hca_qp *sq, const struct frame *frame)
{
	const struct object *tis = sq->object.uses[ROLE_TIS];
	struct arrival arrival = { .frame = frame, .domain = tis->uses[ROLE_TRANSPORT_DOMAIN] };
	struct hca *hca = sq->object.hca;
	u64 destination = get_mac(frame->data);

	if (mac_is_multicast(destination) && !hca->nic.no_multicast_loopback &&
	    mlx5_nic_admits(hca, destination) &&
	    ethernet_parse(&arrival.headers, frame->data, frame->length))
		mlx5_steer(hca, &arrival);
}

static void transmit(struct frame *frame, void *context)
{
	const struct departure *departure = context;
	const struct roce_link *link = &departure->wr->path.roce;
	struct hca *hca = departure->sq->object.hca;

	if (link->tagged && !ethernet_insert_tag(frame, link->tag)) {
		frame_free(frame);
		return;
	}
	count(&hca->nic.sent, frame);
	loop_back(departure->sq, frame);
	port_send(node_port(hca->card->node, 1), frame);
}

/* Older cards steer a frame by what its WQE holds inline, before they have fetched the rest. */
static size_t needed_inline(const struct hca_qp *sq, const struct send_wr *wr,
			    const struct ethernet_headers *headers)
{
	if (sq->inline_mode == INLINE_NONE && !wr->mss)
		return 0;
	if (sq->inline_mode >= INLINE_IP && headers->ip_version)
		return headers->network + IPV4_BYTES;
	return headers->network;
}

enum wc_status mlx5_send_frame(struct qp *qp, const struct send_wr *wr, const u8 *bytes, u32 length)
{
	struct hca_qp *sq = to_hca_qp(qp);
	struct departure departure = { sq, wr };
	struct ethernet_headers headers;
	struct frame *frame;

	if (!ethernet_parse(&headers, bytes, length) || (!wr->mss && length > FRAME_CAPACITY))
		return WC_LOCAL_LENGTH_ERROR;
	if (wr->inline_length < needed_inline(sq, wr, &headers))
		return mlx5_bad_wqe(sq, WC_LOCAL_QP_OPERATION_ERROR,
				    "a frame has %u bytes inline and needs %zu", wr->inline_length,
				    needed_inline(sq, wr, &headers));
	if (wr->mss) {
		if (ethernet_segment(bytes, length, wr->mss, transmit, &departure))
			return WC_SUCCESS;
		return mlx5_bad_wqe(sq, WC_LOCAL_QP_OPERATION_ERROR, "a frame cannot be segmented");
	}

	frame = frame_new();
	frame->length = length;
	memcpy(frame->data, bytes, length);
	ethernet_fill_checksums(frame, wr->offloads & OFFLOAD_IP_CHECKSUM,
				wr->offloads & OFFLOAD_TRANSPORT_CHECKSUM);
	transmit(frame, &departure);
	return WC_SUCCESS;
}
