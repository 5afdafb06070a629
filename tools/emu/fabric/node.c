// SPDX-License-Identifier: GPL-2.0
/* Builds a card's node and ports from its profile. */

#include <inttypes.h>

#include "core/card.h"
#include "fabric/mad.h"
#include "pci/pci.h"

/* Under Mellanox's OUI, which tools look for. */
#define FIRST_GUID	0x0002c90300e00000
#define FIRST_MAC	0x0002c9e00000
#define FIRST_DEGREES	45

static const struct profile_choice link_layers[] = {
	{ "ib", LINK_INFINIBAND }, { "eth", LINK_ETHERNET }, {}
};

/* "none" and "unknown" describe firmware that reports nothing, or something new. */
static const struct profile_choice speeds[] = {
	{ "SDR", SPEED_SDR }, { "DDR", SPEED_DDR }, { "QDR", SPEED_QDR }, { "FDR10", SPEED_FDR10 },
	{ "FDR", SPEED_FDR }, { "EDR", SPEED_EDR }, { "HDR", SPEED_HDR }, { "NDR", SPEED_NDR },
	{ "XDR", SPEED_XDR }, { "none", 0 }, { "unknown", SPEED_UNKNOWN }, {}
};

static const struct profile_choice widths[] = {
	{ "1x", WIDTH_1X }, { "2x", WIDTH_2X }, { "4x", WIDTH_4X }, { "8x", WIDTH_8X },
	{ "12x", WIDTH_12X }, { "none", 0 }, {}
};

static const struct profile_choice mtus[] = {
	{ "256", 1 }, { "512", 2 }, { "1024", 3 }, { "2048", 4 }, { "4096", 5 }, {}
};

static const struct profile_choice lane_counts[] = {
	{ "1", 1 }, { "2", 2 }, { "4", 3 }, { "8", 4 }, { "15", 5 }, {}
};

static const struct profile_key port_keys[] = {
	{ "link_layer", .choices = link_layers, .preset = "ib" },
	{ "plugged", .choices = profile_yes_no, .preset = "yes" },
	{ "speed", .choices = speeds, .preset = "QDR" },
	{ "width", .choices = widths, .preset = "4x" },
	{ "ethernet_speed", .max = UINT32_MAX, .preset = "10000" },
	{ "mtu", .choices = mtus, .preset = "4096" },
	{ "vls", .choices = lane_counts, .preset = "8" },
	{ "capability_mask", .max = UINT32_MAX },
	{ "capability_mask2", .max = UINT16_MAX },
	{}
};

static const struct profile_key node_keys[] = {
	{ "description", .text = true, .max = NODE_DESCRIPTION_SIZE, .preset = "ConnectX" },
	{ "node_revision", .max = UINT32_MAX },
	{ "vendor_id", .max = 0xffffff, .preset = G_STRINGIFY(VENDOR_MELLANOX) },
	{}
};

void node_declare_keys(struct profile *profile)
{
	profile_declare(profile, "firmware", node_keys);
	profile_declare(profile, "port", port_keys);
}

u64 node_guid(unsigned int card)
{
	return FIRST_GUID + (card << 8);
}

static void read_port(struct port *port, const struct card *card)
{
	const struct profile *profile = card->profile;
	unsigned int number = port->number;

	port->guid = port->node->guid + number;
	port->guids[0] = port->guid;
	port->mac = FIRST_MAC + (card->index << 8) + number;
	port->link_layer = profile_port_number(profile, number, "link_layer");
	port->plugged = profile_port_number(profile, number, "plugged");
	port->speed = profile_port_number(profile, number, "speed");
	port->width = profile_port_number(profile, number, "width");
	port->ethernet_speed = profile_port_number(profile, number, "ethernet_speed");
	port->max_mtu = profile_port_number(profile, number, "mtu");
	port->mtu = port->max_mtu;
	port->max_vls = profile_port_number(profile, number, "vls");
	port->vls = port->max_vls;

	/* A report from a running host shows bits that its software had set. */
	port->capabilities = profile_port_number(profile, number, "capability_mask") &
			     ~(IS_SM | CAN_CM | CAN_DEVICE_MANAGEMENT);
	port->capabilities2 = profile_port_number(profile, number, "capability_mask2");
	if (port->link_layer == LINK_INFINIBAND)
		port_allow(port, port->speed, port->width);
	port->management->default_capabilities = port->capabilities;
}

static void read_description(struct node *node)
{
	const char *text = profile_text(node->card->profile, "firmware.description");

	memset(node->description, 0, sizeof(node->description));
	memcpy(node->description, text, strlen(text));
}

void node_set_description(struct node *node, const u8 description[NODE_DESCRIPTION_SIZE])
{
	if (!memcmp(node->description, description, NODE_DESCRIPTION_SIZE))
		return;

	memcpy(node->description, description, NODE_DESCRIPTION_SIZE);
	for (unsigned int number = 1; number <= node->config.port_count; number++)
		trap_local_change(node_port(node, number), true);
}

void node_heat(struct node *node, int degrees)
{
	struct thermometer *thermometer = &node->thermometer;

	thermometer->now = degrees;
	if (thermometer->keeps_highest)
		thermometer->highest = MAX(thermometer->highest, degrees);
}

void node_reset(struct node *node)
{
	struct node_config config = node->config;

	node->config.changed = NULL;
	read_description(node);
	for (unsigned int number = 1; number <= config.port_count; number++) {
		struct port *port = node_port(node, number);

		port_enable(port, !config.gated);
		port_set_table_sizes(port, config.guid_count, config.pkey_count);
		port_set_longest_frame(port, FRAME_CAPACITY);
		port->capabilities = port->management->default_capabilities;
	}
	node->config = config;
}

struct node *node_new(struct card *card, const struct node_config *config)
{
	const struct profile *profile = card->profile;
	struct node *node = g_new0(struct node, 1);

	node->card = card;
	node->config = *config;
	node->guid = node_guid(card->index);
	node->system_guid = node->guid;
	node->thermometer.now = FIRST_DEGREES;
	node->vendor_id = profile_number(profile, "firmware.vendor_id");
	node->device_id = pci_device_id(card);
	node->revision = pci_revision(card);
	if (profile_has(profile, "firmware.node_revision"))
		node->revision = profile_number(profile, "firmware.node_revision");

	/* Indexed by port number; only the switch has a port 0. */
	node->ports = g_new0(struct port, config->port_count + 1);
	for (unsigned int number = 1; number <= config->port_count; number++) {
		struct port *port = node_port(node, number);

		port_init(port, node, number);
		read_port(port, card);
		if (card->physical)
			virtual_port_attach(port, node_port(card->physical->node, number));
		else
			switch_connect(port);
	}
	node_reset(node);
	return node;
}

void node_free(struct node *node)
{
	for (unsigned int number = 1; number <= node->config.port_count; number++) {
		struct port *port = node_port(node, number);

		if (port->physical)
			port->physical->virtuals = g_slist_remove(port->physical->virtuals, port);
		switch_disconnect(port);
		ethernet_link_set(port, false);
		g_free(port->management);
	}
	g_free(node->ports);
	g_free(node);
}

struct port *node_port(const struct node *node, unsigned int number)
{
	return number >= 1 && number <= node->config.port_count ? &node->ports[number] : NULL;
}

static struct json_object *ethernet_status(const struct port *port)
{
	const struct ethernet_link *link = &port->ethernet;
	struct json_object *status = json_object_new_object();
	struct json_object *limits = json_object_new_array();
	bool up = port->state == PORT_ACTIVE;

	json_add_number(status, "speed", up ? link->active.megabits : 0);
	json_add_text(status, "fec", up ? fec_names[link->active.fec] : NULL);
	json_add_number(status, "forced", link->set.forced);
	json_add_number(status, "beacon", link->set.beacon);
	for (unsigned int class = 0; class < PRIORITIES; class++)
		json_object_array_add(limits, json_object_new_int64(link->set.class_megabits[class]));
	json_object_object_add(status, "class_limits", limits);
	return status;
}

static struct json_object *port_status(const struct port *port)
{
	static const char *const states[] = {
		[PORT_DOWN] = "down", [PORT_INIT] = "init", [PORT_ARMED] = "armed",
		[PORT_ACTIVE] = "active",
	};
	g_autofree char *guid = g_strdup_printf("0x%016" PRIx64, port->guid);
	const struct port_traffic *received = &port->counters.received;
	const struct port_traffic *sent = &port->counters.sent;
	struct json_object *status = json_object_new_object();

	json_add_number(status, "port", port->number);
	json_add_text(status, "guid", guid);
	json_add_text(status, "state", states[port->state]);
	json_add_number(status, "lid", port->lid);
	json_add_number(status, "sent_packets", traffic_packets(sent));
	json_add_number(status, "sent_bytes", traffic_bytes(sent));
	json_add_number(status, "received_packets", traffic_packets(received));
	json_add_number(status, "received_bytes", traffic_bytes(received));
	if (port->link_layer == LINK_ETHERNET)
		json_object_object_add(status, "ethernet", ethernet_status(port));
	return status;
}

struct json_object *node_status(const struct node *node)
{
	struct json_object *ports = json_object_new_array();

	for (unsigned int number = 1; number <= node->config.port_count; number++)
		json_object_array_add(ports, port_status(node_port(node, number)));
	return ports;
}
