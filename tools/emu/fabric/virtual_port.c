// SPDX-License-Identifier: GPL-2.0
/*
 * The ports of virtual functions, which share a physical port's cable.
 *
 * On InfiniBand they share its LID and P_Keys too, and a packet's destination
 * GID picks the function. On Ethernet, firmware's embedded switch does.
 */

#include "ethernet/ethernet.h"
#include "fabric/internal.h"

#define DESTINATION_GUID (LRH_BYTES + GRH_BYTES - sizeof(u64))

void virtual_port_attach(struct port *port, struct port *physical)
{
	port->physical = physical;
	physical->virtuals = g_slist_append(physical->virtuals, port);

	/* Its identity is for the physical function's driver to give. */
	port->node->guid = 0;
	port->node->system_guid = physical->node->system_guid;
	port->guid = 0;
	port->guids[0] = 0;
	port->mac = 0;
	if (port->link_layer == LINK_INFINIBAND)
		port->management->default_capabilities |= IS_SM_DISABLED;
}

static enum port_state state_of(const struct port *port)
{
	bool ethernet = port->link_layer == LINK_ETHERNET;

	if (!port->enabled || port->policy == POLICY_DOWN || (!ethernet && !port->guid))
		return PORT_DOWN;
	if (port->physical->state == PORT_ACTIVE)
		return PORT_ACTIVE;
	if (port->policy == POLICY_FOLLOW)
		return PORT_DOWN;
	return ethernet ? PORT_ACTIVE : PORT_INIT;
}

void virtual_port_update(struct port *port)
{
	const struct port *physical = port->physical;
	enum port_state state = state_of(port);

	port->physical_state = physical->physical_state;
	port->ethernet.active = physical->ethernet.active;
	port->mtu = physical->mtu;
	port->vls = physical->vls;
	port->lid = physical->lid;
	port->lmc = physical->lmc;
	port->sm_lid = physical->sm_lid;
	port->sm_sl = physical->sm_sl;
	port->subnet_timeout = physical->subnet_timeout;
	port->gid_prefix = physical->gid_prefix;
	memcpy(port->pkeys, physical->pkeys, sizeof(port->pkeys));

	port->counters.link_downed += state == PORT_DOWN && port->state != PORT_DOWN;
	port_set_state(port, state);
}

void port_set_policy(struct port *port, enum port_policy policy)
{
	port->policy = policy;
	virtual_port_update(port);
}

void port_set_guid(struct port *port, u64 guid)
{
	if (port->guid == guid)
		return;

	port->guid = guid;
	port->guids[0] = guid;
	port_announce(port, PORT_GUIDS_CHANGED, 0);
	virtual_port_update(port);
}

/* A physical port counts what crosses its cable, and a virtual one all that is its own. */
static void count(const struct port *port, struct port_traffic *traffic, const struct frame *frame)
{
	if (!port->physical)
		return;
	if (port->link_layer == LINK_ETHERNET)
		ethernet_link_count(traffic, frame);
	else
		link_count(traffic, frame);
}

static bool is_shut(const struct port *port)
{
	return port->physical && port->state != PORT_ACTIVE;
}

void port_deliver(struct port *port, struct frame *frame)
{
	bool ethernet = port->link_layer == LINK_ETHERNET;

	if (is_shut(port)) {
		port->counters.received_while_down++;
		frame_free(frame);
	} else if (ethernet && frame->length > port->longest_frame) {
		port->counters.received_too_long++;
		frame_free(frame);
	} else {
		if (ethernet)
			ethernet_link_pad(frame);
		count(port, &port->counters.received, frame);
		link_deliver(port, frame);
	}
}

static struct port *addressee(struct port *physical, const struct frame *frame)
{
	u64 guid = frame_has_grh(frame) ? get_be64(frame->data + DESTINATION_GUID) : 0;
	const GSList *link;

	for (link = physical->virtuals; guid && link; link = link->next)
		if (((struct port *)link->data)->guid == guid)
			return link->data;
	return physical;
}

/* The sender's engine gives its own QPs their copies. */
static void replicate(struct port *physical, const struct port *from, const struct frame *frame)
{
	const GSList *link;

	if (from != physical)
		port_deliver(physical, frame_copy(frame));
	for (link = physical->virtuals; link; link = link->next)
		if (link->data != from && !is_shut(link->data))
			port_deliver(link->data, frame_copy(frame));
}

static void send_packet(struct port *physical, struct port *from, struct frame *frame)
{
	if (!port_has_lid(physical, frame_dlid(frame))) {
		if (lid_is_multicast(frame_dlid(frame)) && physical->state == PORT_ACTIVE)
			replicate(physical, from, frame);
		link_transmit(physical, frame);
	} else if (frame_has_grh(frame)) {
		capture_frame(frame);
		port_deliver(addressee(physical, frame), frame);
	} else {
		port_loop_back(from, frame);
	}
}

static void send_frame(struct port *physical, struct port *from, struct frame *frame)
{
	ethernet_link_pad(frame);
	if (physical->node->config.embedded_switch(physical, from, frame)) {
		ethernet_link_send(physical, frame);
	} else {
		capture_ethernet(frame);
		frame_free(frame);
	}
}

void shared_port_send(struct port *port, struct frame *frame)
{
	bool ethernet = port->link_layer == LINK_ETHERNET;

	if (is_shut(port)) {
		port->counters.sent_while_down++;
		frame_free(frame);
	} else if (ethernet && (frame->length < ETH_HLEN || frame->length > port->longest_frame)) {
		port->counters.send_discards++;
		frame_free(frame);
	} else {
		count(port, &port->counters.sent, frame);
		if (ethernet)
			send_frame(port->physical ?: port, port, frame);
		else
			send_packet(port->physical ?: port, port, frame);
	}
}

void shared_port_receive(struct port *physical, struct frame *frame)
{
	if (physical->link_layer == LINK_ETHERNET) {
		physical->node->config.embedded_switch(physical, NULL, frame);
		frame_free(frame);
	} else if (lid_is_multicast(frame_dlid(frame))) {
		replicate(physical, NULL, frame);
		frame_free(frame);
	} else {
		port_deliver(addressee(physical, frame), frame);
	}
}
