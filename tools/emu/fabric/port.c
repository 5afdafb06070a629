// SPDX-License-Identifier: GPL-2.0
/* A port's link state and tables. */

#include "fabric/mad.h"

void port_init(struct port *port, struct node *node, unsigned int number)
{
	port->node = node;
	port->number = number;
	port->link_layer = LINK_INFINIBAND;
	port->state = PORT_DOWN;
	port->physical_state = PORT_POLLING;
	port->gid_prefix = DEFAULT_GID_PREFIX;
	port->pkeys[0] = DEFAULT_PKEY;
	port->management = g_new0(struct port_management, 1);
	port->management->port = port;
	port->management->fdr10_enabled = true;
	put_be64(port->management->sl_to_vl, 0x0123456701234567);
}

void port_announce(struct port *port, enum port_change change, unsigned int block)
{
	const GSList *link;

	if (port->node->config.changed)
		port->node->config.changed(port, change, block);

	/* A virtual port announces its own state, and has its own GUID. */
	for (link = port->virtuals; link; link = link->next) {
		virtual_port_update(link->data);
		if (change > PORT_WENT_ACTIVE && change != PORT_GUIDS_CHANGED)
			port_announce(link->data, change, block);
	}
}

void port_set_state(struct port *port, enum port_state state)
{
	if (port->state == state)
		return;

	port->state = state;
	if (state == PORT_DOWN)
		port_announce(port, PORT_WENT_DOWN, 0);
	else if (state == PORT_INIT)
		port_announce(port, PORT_WENT_INIT, 0);
	else if (state == PORT_ACTIVE)
		port_announce(port, PORT_WENT_ACTIVE, 0);
}

static bool is_willing(const struct port *port)
{
	return port && port->plugged && port->enabled && !port->management->disabled;
}

/* Readies a port whose link is coming up, and returns the state that it comes up in. */
static enum port_state first_state(struct port *port)
{
	if (port->link_layer == LINK_ETHERNET)
		return PORT_ACTIVE;
	if (fabric_waits_for_sm())
		return PORT_INIT;

	if (!node_is_switch(port->node))
		switch_configure(port);
	return PORT_ACTIVE;
}

static void set_link_end(struct port *port, bool up)
{
	bool off = port->management->disabled || !port->enabled;

	port->physical_state = up ? PORT_LINK_UP : off ? PORT_DISABLED : PORT_POLLING;
	if (up == (port->state != PORT_DOWN))
		return;

	port->counters.link_downed += !up;
	if (port->link_layer == LINK_ETHERNET)
		ethernet_link_set(port, up);
	port_set_state(port, up ? first_state(port) : PORT_DOWN);
	if (node_is_switch(port->node))
		switch_link_changed();
}

/* Brings both ends of the link up if they and @allowed permit it, and else down. */
static void set_cabled_link(struct port *port, bool allowed)
{
	struct port *near = node_is_switch(port->node) ? port->peer : port;
	struct port *far = node_is_switch(port->node) ? port : port->peer;
	bool ethernet = near && near->link_layer == LINK_ETHERNET;
	bool up = allowed && is_willing(near) && (ethernet || is_willing(far));

	if (up && ethernet && near->state == PORT_DOWN)
		up = ethernet_link_train(near);
	if (near)
		set_link_end(near, up);
	if (far)
		set_link_end(far, up && !ethernet);
}

static void set_link(struct port *port, bool allowed)
{
	if (port->physical)
		virtual_port_update(port);
	else
		set_cabled_link(port, allowed);
}

void port_retrain(struct port *port)
{
	set_link(port, false);
	set_link(port, true);
}

void port_plug(struct port *port, bool plugged)
{
	port->plugged = plugged;
	set_link(port, true);
}

void port_enable(struct port *port, bool enabled)
{
	port->enabled = enabled;
	set_link(port, true);
}

void port_set_link_layer(struct port *port, enum link_layer link_layer)
{
	if (port->link_layer == link_layer)
		return;

	set_link(port, false);
	port->link_layer = link_layer;
	set_link(port, true);
}

void port_allow(struct port *port, enum port_speed speed, enum port_width width)
{
	u16 needed = (width == WIDTH_2X ? CAN2_WIDTH_2X : 0) |
		     (speed >= SPEED_HDR ? CAN2_HDR : 0) | (speed >= SPEED_NDR ? CAN2_NDR : 0) |
		     (speed >= SPEED_XDR ? CAN2_EXTENDED_SPEEDS2 | CAN2_XDR : 0);

	port->capabilities |= (speed >= SPEED_FDR ? CAN_EXTENDED_SPEEDS : 0) |
			      (needed ? CAN_MASK2 : 0);
	port->capabilities2 |= needed;
}

void port_set_capabilities(struct port *port, u32 capabilities)
{
	if (port->capabilities == capabilities)
		return;

	port->capabilities = capabilities;
	if (capabilities & CAN_NOTICE_MASK)
		trap_local_change(port, false);
}

void port_set_limits(struct port *port, u8 max_mtu, u8 max_vls)
{
	bool chosen = port->management->managed;

	port->max_mtu = max_mtu;
	port->max_vls = max_vls;
	port->mtu = chosen ? MIN(port->mtu, max_mtu) : max_mtu;
	port->vls = chosen ? MIN(port->vls, max_vls) : max_vls;
}

void port_set_longest_frame(struct port *port, size_t bytes)
{
	port->longest_frame = bytes;
}

void port_set_table_sizes(struct port *port, unsigned int guid_count, unsigned int pkey_count)
{
	port->guid_count = MIN(guid_count, PORT_MAX_GUIDS);
	port->pkey_count = MIN(pkey_count, PORT_MAX_PKEYS);
}

void port_clear_qkey_violations(struct port *port)
{
	port->qkey_violations = 0;
}

u8 port_vl(const struct port *port, u8 sl)
{
	unsigned int lanes = MIN(BIT(CLAMP(port->vls, 1, 5) - 1), VL_MANAGEMENT);

	return get_bits(port->management->sl_to_vl, 4 * (sl & 0xf), 4) % lanes;
}

int port_find_pkey(const struct port *port, u16 pkey)
{
	u16 partition = pkey & ~PKEY_FULL_MEMBER;

	/* Two limited members of a partition cannot talk to each other. */
	for (unsigned int i = 0; partition && i < port->pkey_count; i++)
		if ((port->pkeys[i] & ~PKEY_FULL_MEMBER) == partition &&
		    (port->pkeys[i] | pkey) & PKEY_FULL_MEMBER)
			return i;
	return -1;
}

int port_find_gid(const struct port *port, const u8 *gid)
{
	u64 prefix = get_be64(gid), guid = get_be64(gid + sizeof(prefix));

	if (prefix != port->gid_prefix && prefix != DEFAULT_GID_PREFIX)
		return -1;

	for (unsigned int i = 0; guid && i < port->guid_count; i++)
		if (port->guids[i] == guid)
			return i;
	return -1;
}

bool port_get_gid(const struct port *port, unsigned int index, u8 *gid)
{
	if (index >= port->guid_count)
		return false;

	put_be64(gid, port->gid_prefix);
	put_be64(gid + sizeof(port->gid_prefix), port->guids[index]);
	return true;
}
