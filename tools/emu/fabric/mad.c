// SPDX-License-Identifier: GPL-2.0
/* Hands a management datagram to the agent of its class, and wraps the answer. */

#include "fabric/mad.h"

#define MKEY_REFUSES_READS 2

struct port *mad_port(const struct mad_call *call, unsigned int number)
{
	return number ? node_port(call->port->node, number) : end_port(call->port);
}

enum mad_status mad_exchange(const struct mad_call *call, u8 *table, size_t size)
{
	if (call->in)
		memcpy(table, call->in, size);
	memcpy(call->out, table, size);
	return MAD_OK;
}

static bool is_subnet_management(const u8 *mad)
{
	return mad[MAD_CLASS] == CLASS_SUBNET || mad[MAD_CLASS] == CLASS_DIRECTED_ROUTE;
}

static bool is_request(const u8 *mad)
{
	return mad[MAD_METHOD] == METHOD_GET || mad[MAD_METHOD] == METHOD_SET;
}

static const struct mad_attribute *find_in(const struct mad_attribute *table, u16 id)
{
	while (table->serve && table->id != id)
		table++;
	return table->serve ? table : NULL;
}

static const struct mad_attribute *find_attribute(const struct port *port, const u8 *mad)
{
	u16 id = get_be16(mad + MAD_ATTRIBUTE);

	if (mad[MAD_CLASS] == CLASS_PERFORMANCE)
		return find_in(performance_attributes, id);
	if (!is_subnet_management(mad))
		return NULL;
	return find_in(subnet_attributes, id) ?:
	       node_is_switch(port->node) ? find_in(switch_attributes, id) : NULL;
}

static enum mad_status call_agent(struct port *port, const u8 *request, u8 *out, bool authentic)
{
	const struct mad_attribute *attribute = find_attribute(port, request);
	bool set = request[MAD_METHOD] == METHOD_SET;
	struct mad_call call = {
		.port = port,
		.modifier = get_be32(request + MAD_MODIFIER),
		.request = request + MAD_DATA,
		.in = set ? request + MAD_DATA : NULL,
		.out = out,
		.authentic = authentic,
	};

	if (request[MAD_BASE_VERSION] != 1 || (attribute && request[MAD_CLASS_VERSION] != 1))
		return MAD_BAD_VERSION;
	if (!set && request[MAD_METHOD] != METHOD_GET)
		return MAD_BAD_METHOD;
	if (!attribute || (set && !attribute->settable))
		return MAD_BAD_ATTRIBUTE;
	return attribute->serve(&call);
}

bool port_process_mad(struct port *port, const u8 *request, u8 *response, bool check_mkey)
{
	struct port_management *management = end_port(port)->management;
	bool smp = is_subnet_management(request);
	bool authentic = !smp || !check_mkey || !management->mkey ||
			 management->mkey == get_be64(request + SMP_MKEY);
	u8 data[MAD_SIZE - MAD_DATA] = {};
	enum mad_status status;

	memmove(response, request, MAD_SIZE);
	if (!authentic && (request[MAD_METHOD] != METHOD_GET ||
			   management->mkey_protection >= MKEY_REFUSES_READS)) {
		count_violation(&management->mkey_violations);
		return false;
	}

	/* Traps are sent once, so there is none to repress. */
	if (request[MAD_METHOD] == METHOD_TRAP_REPRESS)
		return true;

	status = call_agent(port, request, data, authentic);
	memcpy(response + MAD_DATA, data, smp ? SMP_DATA_SIZE : sizeof(data));
	put_be16(response + MAD_STATUS, status);
	response[MAD_METHOD] = METHOD_RESPONSE;
	return true;
}

bool mad_parse(struct packet *packet, const struct frame *frame)
{
	return packet_parse(packet, frame->data, frame->length) && packet->service == BTH_UD &&
	       packet->operation == BTH_SEND_ONLY && packet->payload_length == MAD_SIZE &&
	       packet->dest_qpn == !is_subnet_management(packet->payload) &&
	       (packet->lrh.vl == VL_MANAGEMENT) == !packet->dest_qpn;
}

struct frame *mad_frame(const struct packet *headers, const u8 *mad)
{
	struct frame *frame = frame_new();
	struct packet packet = *headers;
	u8 *payload;

	packet.service = BTH_UD;
	packet.operation = BTH_SEND_ONLY;
	packet.payload_length = MAD_SIZE;
	payload = packet_write_headers(&packet, frame->data);
	memcpy(payload, mad, MAD_SIZE);
	frame->length = packet_finish(frame->data, payload + MAD_SIZE);
	return frame;
}

static struct packet reversed(const struct packet *request)
{
	struct packet answer = *request;

	answer.lrh.dlid = request->lrh.slid;
	answer.lrh.slid = request->lrh.dlid;
	memcpy(answer.grh.dgid, request->grh.sgid, GID_BYTES);
	memcpy(answer.grh.sgid, request->grh.dgid, GID_BYTES);
	answer.dest_qpn = request->source_qpn;
	answer.source_qpn = request->dest_qpn;
	return answer;
}

struct frame *mad_answer(struct port *port, const struct packet *request)
{
	struct packet headers = reversed(request);
	const u8 *in = request->payload;
	bool directed = in[MAD_CLASS] == CLASS_DIRECTED_ROUTE;
	u8 hops = in[SMP_HOP_COUNT];
	u8 mad[MAD_SIZE];

	if (!is_request(in))
		return NULL;
	if (directed && (hops > SMP_MAX_HOPS || in[SMP_HOP_POINTER] != hops))
		return NULL;
	if (!port_process_mad(port, in, mad, true))
		return NULL;

	if (directed) {
		mad[MAD_STATUS] |= SMP_RETURNING;
		mad[SMP_RETURN_PATH + hops] = port->number;
		if (hops)
			headers.lrh.dlid = LID_PERMISSIVE;
	}
	return mad_frame(&headers, mad);
}

static bool is_for_firmware(const struct port *port, const struct packet *packet)
{
	const struct node_config *config = &port->node->config;

	if (is_subnet_management(packet->payload))
		return config->answers_smps;

	/* With a wrong key it goes on to QP1, to be refused and counted there. */
	return config->answers_performance && packet->payload[MAD_CLASS] == CLASS_PERFORMANCE &&
	       is_request(packet->payload) && packet->qkey == QKEY_GSI &&
	       port_find_pkey(port, packet->pkey) >= 0;
}

bool mad_intercept(struct port *port, const struct frame *frame)
{
	struct packet request;
	struct frame *answer;

	if (port->link_layer != LINK_INFINIBAND || frame_qpn(frame) > 1 ||
	    !mad_parse(&request, frame) || !is_for_firmware(port, &request))
		return false;

	answer = mad_answer(port, &request);
	if (answer)
		port_send(port, answer);
	return true;
}
