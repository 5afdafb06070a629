// SPDX-License-Identifier: GPL-2.0
/* The subnet management attributes that every node has. */

#include "fabric/mad.h"

static enum mad_status serve_description(const struct mad_call *call)
{
	struct node *node = call->port->node;

	if (call->in)
		node_set_description(node, call->in);
	memcpy(call->out, node->description, NODE_DESCRIPTION_SIZE);
	return MAD_OK;
}

static enum mad_status serve_node_info(const struct mad_call *call)
{
	const struct node *node = call->port->node;
	const struct port *port = end_port(call->port);
	u8 *info = call->out;

	info[0] = 1;		/* the base and class versions */
	info[1] = 1;
	info[2] = node_type(node);
	info[3] = node->config.port_count;
	put_be64(info + 4, node->system_guid);
	put_be64(info + 12, node->guid);
	put_be64(info + 20, port->guid);
	put_be16(info + 28, port->pkey_count);
	put_be16(info + 30, node->device_id);
	put_be32(info + 32, node->revision);
	put_be32(info + 36, node->vendor_id);
	info[36] = call->port->number;
	return MAD_OK;
}

static enum mad_status serve_guids(const struct mad_call *call)
{
	struct port *port = end_port(call->port);
	u64 first = (u64)call->modifier * GUIDS_PER_BLOCK;
	bool changed = false;

	if (first >= port->guid_count)
		return MAD_BAD_VALUE;

	for (unsigned int i = 0; i < MIN(GUIDS_PER_BLOCK, port->guid_count - first); i++) {
		u64 *guid = &port->guids[first + i];

		/* The first entry is the port's own, and read-only. */
		if (call->in && first + i) {
			changed |= *guid != get_be64(call->in + 8 * i);
			*guid = get_be64(call->in + 8 * i);
		}
		put_be64(call->out + 8 * i, *guid);
	}

	if (changed)
		port_announce(port, PORT_GUIDS_CHANGED, call->modifier);
	return MAD_OK;
}

/* A switch takes the port from the modifier; a card means the port of arrival. */
static struct port *table_port(const struct mad_call *call, unsigned int number)
{
	return mad_port(call, node_is_switch(call->port->node) ? number : 0);
}

static enum mad_status serve_pkeys(const struct mad_call *call)
{
	struct port *port = table_port(call, call->modifier >> 16);
	u16 block = call->modifier;
	unsigned int first = block * PKEYS_PER_BLOCK;
	bool changed = false;

	if (!port || first >= port->pkey_count)
		return MAD_BAD_VALUE;

	for (unsigned int i = 0; i < MIN(PKEYS_PER_BLOCK, port->pkey_count - first); i++) {
		u16 *pkey = &port->pkeys[first + i];

		if (call->in) {
			changed |= *pkey != get_be16(call->in + 2 * i);
			*pkey = get_be16(call->in + 2 * i);
		}
		put_be16(call->out + 2 * i, *pkey);
	}

	if (changed)
		port_announce(port, PORT_PKEYS_CHANGED, block);
	return MAD_OK;
}

/* The switch keeps one table for each output port, whatever the input port. */
static enum mad_status serve_sl_to_vl(const struct mad_call *call)
{
	struct port *port = table_port(call, call->modifier & 0xff);

	if (!port)
		return MAD_BAD_VALUE;
	return mad_exchange(call, port->management->sl_to_vl, sizeof(port->management->sl_to_vl));
}

static enum mad_status serve_vl_arbitration(const struct mad_call *call)
{
	enum { LOW_PRIORITY = 1, HIGH_PRIORITY = 3 };
	struct port *port = table_port(call, call->modifier & 0xffff);
	unsigned int block = call->modifier >> 16;

	if (!port || (block != LOW_PRIORITY && block != HIGH_PRIORITY))
		return MAD_BAD_VALUE;
	return mad_exchange(call, port->management->vl_arbitration[block == HIGH_PRIORITY],
			    sizeof(port->management->vl_arbitration[0]));
}

const struct mad_attribute subnet_attributes[] = {
	{ 0x0010, serve_description, .settable = true },
	{ 0x0011, serve_node_info },
	{ 0x0014, serve_guids, .settable = true },
	{ 0x0015, serve_port_info, .settable = true },
	{ 0x0016, serve_pkeys, .settable = true },
	{ 0x0017, serve_sl_to_vl, .settable = true },
	{ 0x0018, serve_vl_arbitration, .settable = true },
	{ 0xff90, serve_extended_port_info, .settable = true },
	{}
};
