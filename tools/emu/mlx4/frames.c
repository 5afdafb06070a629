// SPDX-License-Identifier: GPL-2.0
/*
 * Plain Ethernet frames. One that arrives passes the port's filters, goes to the
 * QPs of its MAC's group or else of the port's default group, and is spread
 * further by each of them that is an RSS QP.
 */
#include <netinet/in.h>

#include "sriov.h"

#define HASH_TOEPLITZ	1
#define CHECKSUM_GOOD	0xffff

struct transmission {
	struct mlx4_qp *qp;
	struct port *port;
	const struct send_wr *wr;
};

static void steer(struct port *port, const struct mlx4_qp *sender, const struct frame *frame,
		  const struct ethernet_headers *headers);

/* Between functions, the card goes by the MAC in the control segment, not that in the frame. */
static void switch_frame(const struct transmission *transmission, struct frame *frame)
{
	u64 mac = transmission->wr->path.roce.dmac;
	struct port *port = transmission->port;
	struct ethernet_headers headers;

	if (mac_is_multicast(mac) && ethernet_parse(&headers, frame->data, frame->length))
		steer(port, transmission->qp, frame, &headers);
	if (mlx4_loops_back(transmission->qp->qp.engine, port, mac))
		port_loop_back(port, frame);
	else
		port_send(port, frame);
}

static void transmit(struct frame *frame, void *context)
{
	const struct transmission *transmission = context;
	const struct path *path = &transmission->wr->path;

	if ((path->roce.tagged && !ethernet_insert_tag(frame, path->roce.tag)) ||
	    !mlx4_police_sent_frame(transmission->qp, frame))
		frame_free(frame);
	else if (path->force_loopback)
		port_loop_back(transmission->port, frame);
	else if (mlx4_of(transmission->qp->qp.engine)->has_virtuals)
		switch_frame(transmission, frame);
	else
		port_send(transmission->port, frame);
}

enum wc_status mlx4_send_frame(struct qp *qp, const struct send_wr *wr, const u8 *bytes, u32 length)
{
	struct transmission transmission = {
		container_of(qp, struct mlx4_qp, qp),
		node_port(qp->engine->card->node, qp->attr.path.port), wr
	};
	struct frame *frame;

	if (wr->mss)
		return ethernet_segment(bytes, length, wr->mss, transmit, &transmission) ?
		       WC_SUCCESS : WC_LOCAL_QP_OPERATION_ERROR;
	if (length < ETH_HLEN || length > FRAME_CAPACITY)
		return WC_LOCAL_LENGTH_ERROR;

	frame = frame_new();
	memcpy(frame->data, bytes, length);
	frame->length = length;
	ethernet_fill_checksums(frame, wr->offloads & OFFLOAD_IP_CHECKSUM,
				wr->offloads & OFFLOAD_TRANSPORT_CHECKSUM);
	transmit(frame, &transmission);
	return WC_SUCCESS;
}

bool mlx4_check_rss(struct call *call, const struct qp_attr *attr)
{
	const struct mlx4 *hca = call->hca;
	u32 log_queues = GET(rss, call->in, log_queues);

	if (attr->type != QP_ETHERNET || GET(rss, call->in, base_qpn) % BIT(log_queues))
		return refuse(call, STATUS_BAD_PARAMETER,
			      "RSS needs an Ethernet QP, and a base aligned to its table");
	return require_range(call, "log_queues", log_queues, 0, CAP(hca, log_max_rss_table)) &&
	       require_feature(call, "that hash function", true,
			       GET(rss, call->in, toeplitz) == HASH_TOEPLITZ);
}

static bool hashes_ports(const u8 *rss, const struct ethernet_headers *headers)
{
	bool ipv4 = headers->ip_version == 4;

	if (headers->protocol == IPPROTO_TCP)
		return ipv4 ? GET(rss, rss, tcp_ipv4) : GET(rss, rss, tcp_ipv6);
	return ipv4 ? GET(rss, rss, udp_ipv4) : GET(rss, rss, udp_ipv6);
}

/* Returns the number of the QP that takes the frame. */
static u32 spread(const u8 *rss, struct frame_details *details)
{
	const struct ethernet_headers *headers = details->headers;

	if (!headers->ip_version ||
	    !(headers->ip_version == 4 ? GET(rss, rss, ipv4) : GET(rss, rss, ipv6)))
		return GET(rss, rss, default_qpn);
	details->hash = ethernet_flow_hash(headers, AT(rss, rss, key), hashes_ports(rss, headers));
	return GET(rss, rss, base_qpn) + details->hash % BIT(GET(rss, rss, log_queues));
}

/* A group may name a QP that is gone, or is another port's. */
static struct mlx4_qp *find_receiver(struct mlx4 *hca, const struct port *port, u32 qpn)
{
	struct qp *qp = qp_find(&hca->engine, qpn);

	if (!qp || qp->attr.type != QP_ETHERNET || qp->state < QP_RTR ||
	    qp->attr.path.port != port->number)
		return NULL;
	return container_of(qp, struct mlx4_qp, qp);
}

static void deliver(struct mlx4 *hca, const struct port *port, u32 qpn,
		    const struct mlx4_qp *sender, struct frame_details details)
{
	struct mlx4_qp *qp = find_receiver(hca, port, qpn);
	const struct frame *frame = details.frame;
	static struct frame untagged;

	if (mlx4_is_bmc_qp(hca, qpn))
		mlx4_port(port)->ethernet.bmc_frames++;
	if (qp && qp->rss)
		qp = find_receiver(hca, port, spread(qp->rss, &details));
	if (!qp || !mlx4_police_received_frame(qp, sender, &details))
		return;
	if (details.headers->tagged && !GET(qpc, qp->context, keep_vlan_tags)) {
		ethernet_strip_tag(&untagged, frame);
		frame = &untagged;
	}
	if (!qp_receive_frame(&qp->qp, frame->data, frame->length, &details))
		mlx4_port(port)->ethernet.no_buffer++;
}

/* The filter is one big-endian number with a bit for each VLAN. */
static bool passes_vlan_filter(const struct ethernet_port *state,
			       const struct ethernet_headers *headers)
{
	const u8 *promiscuous = state->default_groups[true];

	if (!headers->tagged || !state->filters_vlans ||
	    (promiscuous && GET(mcg, promiscuous, member_count)))
		return true;
	return get_bits(state->vlan_filter, VLAN_ID_MASK - (headers->tag & VLAN_ID_MASK), 1);
}

static bool passes_multicast_filter(const struct ethernet_port *state, u64 mac)
{
	return !mac_is_multicast(mac) || !state->filters_multicast ||
	       g_hash_table_contains(state->multicast_filter, GSIZE_TO_POINTER(mac));
}

/* @sender is the QP whose multicast has turned back in the card, or NULL. */
static void steer(struct port *port, const struct mlx4_qp *sender, const struct frame *frame,
		  const struct ethernet_headers *headers)
{
	const struct ethernet_port *state = &mlx4_port(port)->ethernet;
	struct mlx4 *hca = port->node->card->firmware;
	const u8 *group;

	if (!passes_vlan_filter(state, headers) ||
	    !passes_multicast_filter(state, headers->destination))
		return;
	group = mlx4_find_mac_group(hca, port->number, headers->destination) ?:
		state->default_groups[!mac_is_multicast(headers->destination)];
	for (u32 i = 0; group && i < GET(mcg, group, member_count); i++)
		deliver(hca, port, GET(mcg_member, mcg_member(group, i), qpn), sender,
			(struct frame_details) { frame, headers });
}

void mlx4_receive_frame(struct engine *engine, struct port *port, const struct frame *frame,
			const struct ethernet_headers *headers)
{
	steer(port, NULL, frame, headers);
}

void mlx4_describe_frame(const struct frame_details *details, u8 *cqe)
{
	const struct ethernet_headers *headers = details->headers;
	const u8 *bytes = details->frame->data;
	bool ipv4 = headers->ip_version == 4;

	PUT(cqe, cqe, immediate, details->hash);
	PUT(cqe, cqe, tagged, headers->tagged);
	PUT(cqe, cqe, tag, headers->tag);
	PUT(cqe, cqe, ipv4, ipv4);
	PUT(cqe, cqe, ipv4_fragment, ipv4 && headers->fragment);
	PUT(cqe, cqe, ipv4_options, ipv4 && headers->extended);
	PUT(cqe, cqe, ipv6, headers->ip_version == 6);
	PUT(cqe, cqe, ip_ok, ethernet_ip_checksum_ok(headers, bytes));
	PUT(cqe, cqe, tcp, headers->payload && headers->protocol == IPPROTO_TCP);
	PUT(cqe, cqe, udp, headers->payload && headers->protocol == IPPROTO_UDP);
	if (ethernet_transport_checksum_ok(headers, bytes))
		PUT(cqe, cqe, checksum, CHECKSUM_GOOD);
}
