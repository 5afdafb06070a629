/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A card's place on the fabric: a node and its ports.
 *
 * Firmware and the engine read these structures freely, and change them only
 * through the calls below, so that every change is announced.
 */
#ifndef CXEMU_FABRIC_PORT_H
#define CXEMU_FABRIC_PORT_H

#include "fabric/ethernet_link.h"
#include "lib/bits.h"

#define MAD_SIZE		256
#define NODE_DESCRIPTION_SIZE	64
#define PORT_MAX_GUIDS		256
#define PORT_MAX_PKEYS		4096
#define PKEYS_PER_BLOCK		32
#define GUIDS_PER_BLOCK		8

/* The largest InfiniBand packet, and a jumbo Ethernet frame, both fit. */
#define FRAME_CAPACITY		10240

struct card;
struct port;

/* These enumerations have the values that PortInfo gives them. */
enum port_state {
	PORT_DOWN = 1,
	PORT_INIT,
	PORT_ARMED,
	PORT_ACTIVE,
};

enum port_physical_state {
	PORT_POLLING = 2,
	PORT_DISABLED = 3,
	PORT_LINK_UP = 5,
};

enum port_width {
	WIDTH_1X = 1,
	WIDTH_4X = 2,
	WIDTH_8X = 4,
	WIDTH_12X = 8,
	WIDTH_2X = 16,
};

/* One bit each, as verbs and the PTYS register have them. */
enum port_speed {
	SPEED_SDR = 1,
	SPEED_DDR = 2,
	SPEED_QDR = 4,
	SPEED_FDR10 = 8,
	SPEED_FDR = 16,
	SPEED_EDR = 32,
	SPEED_HDR = 64,
	SPEED_NDR = 128,
	SPEED_XDR = 256,
	SPEED_UNKNOWN = 0x8000,	/* faster than any that drivers know */
};

enum link_layer {
	LINK_INFINIBAND = 1,
	LINK_ETHERNET,
};

/* What the physical function makes of a virtual port's link, as mlx5 numbers it. */
enum port_policy {
	POLICY_DOWN,
	POLICY_UP,
	POLICY_FOLLOW,
};

enum port_change {
	PORT_WENT_DOWN,
	PORT_WENT_INIT,
	PORT_WENT_ACTIVE,
	PORT_LID_CHANGED,
	PORT_SM_CHANGED,	/* the subnet manager's LID or SL */
	PORT_PREFIX_CHANGED,
	PORT_REREGISTER,
	PORT_GUIDS_CHANGED,
	PORT_PKEYS_CHANGED,
};

/* Bytes leave out the VCRC or FCS. Only Ethernet has broadcast, which is counted apart. */
struct port_traffic {
	u64 unicast_packets;
	u64 unicast_bytes;
	u64 multicast_packets;
	u64 multicast_bytes;
	u64 broadcast_packets;
	u64 broadcast_bytes;
};

static inline u64 traffic_packets(const struct port_traffic *traffic)
{
	return traffic->unicast_packets + traffic->multicast_packets + traffic->broadcast_packets;
}

static inline u64 traffic_bytes(const struct port_traffic *traffic)
{
	return traffic->unicast_bytes + traffic->multicast_bytes + traffic->broadcast_bytes;
}

struct port_counters {
	struct port_traffic sent;
	struct port_traffic received;
	u64 link_downed;
	u64 receive_errors;
	u64 relay_errors;
	u64 send_discards;
	u64 send_constraint_errors;
	u64 receive_constraint_errors;
	u64 vl15_dropped;
	u64 received_too_long;
	u64 sent_while_down;		/* these two on a virtual port */
	u64 received_while_down;
};

/*
 * One packet. On InfiniBand it runs from the LRH to the VCRC. The sender leaves
 * room for both CRCs; links corrupt nothing, so only a capture computes them.
 * On Ethernet it runs from the destination MAC to just before the FCS.
 */
struct frame {
	struct frame *next;		/* the fabric's */
	struct port *destination;	/* the fabric's */
	enum link_layer link_layer;	/* the fabric's */
	size_t length;
	u8 data[FRAME_CAPACITY];
};

struct port {
	struct node *node;
	unsigned int number;		/* from 1 */
	enum link_layer link_layer;
	u64 guid;
	u64 mac;

	/* The link is up while it is plugged, enabled, and not disabled by a manager. */
	bool plugged;
	bool enabled;
	enum port_state state;		/* Ethernet is only ever down or active */
	enum port_physical_state physical_state;
	enum port_width width;
	enum port_speed speed;
	u32 ethernet_speed;		/* the highest, in Mb/s */
	size_t longest_frame;		/* on Ethernet; longer ones are dropped, both ways */
	u8 max_mtu;			/* 1 is 256 bytes, 5 is 4096 */
	u8 mtu;
	u8 max_vls;			/* 1 is VL0 alone, 4 is VL0-7 */
	u8 vls;

	u32 capabilities;
	u16 capabilities2;
	u16 lid;
	u8 lmc;
	u16 sm_lid;
	u8 sm_sl;
	u8 subnet_timeout;
	u8 init_type_reply;
	u64 gid_prefix;
	unsigned int guid_count;
	u64 guids[PORT_MAX_GUIDS];	/* guids[0] is the port's own */
	unsigned int pkey_count;
	u16 pkeys[PORT_MAX_PKEYS];
	u16 pkey_violations;
	u16 qkey_violations;
	struct port_counters counters;
	struct ethernet_link ethernet;	/* firmware writes its settings itself */

	/* A virtual function's port has no cable, and shares that of a physical one. */
	struct port *physical;
	enum port_policy policy;
	GSList *virtuals;		/* of a physical port */

	/* The fabric's own. */
	struct port *peer;
	struct port_management *management;

	/*
	 * Set by the engine. Called from the main loop, never from within
	 * port_send(), with packets for one of the port's LIDs, a multicast LID
	 * or the permissive LID, whose length matches their LRH. On Ethernet it
	 * gets whatever the switch sends its way, for any MAC. The frame stays
	 * the fabric's.
	 */
	void (*receive)(struct port *port, const struct frame *frame);
	void *receiver;
};

/**
 * struct node_config - what firmware decides about its node
 * @port_count: 0 to 255
 * @guid_count: entries in each port's GUID table, clamped to what fits
 * @pkey_count: entries in each port's P_Key table, likewise
 * @gated: ports stay down until port_enable()
 * @answers_smps: there is no QP0: firmware answers subnet management itself
 * @answers_performance: firmware answers performance management itself, and
 *	passes only the other classes to QP1
 * @driver_sends_traps: traps go to the port's own QP0, with a source LID of 0,
 *	for the driver to forward; otherwise straight to the subnet manager
 * @changed: optional. @block is the table block, for GUIDs and P_Keys.
 * @embedded_switch: gets every Ethernet frame of a port that has virtual ones,
 *	from one of them, from itself, or with NULL from the wire. It passes copies
 *	to port_deliver(), may change @frame, and returns whether that goes on to
 *	the wire.
 */
struct node_config {
	unsigned int port_count;
	unsigned int guid_count;
	unsigned int pkey_count;
	bool gated;
	bool answers_smps;
	bool answers_performance;
	bool driver_sends_traps;
	void (*changed)(struct port *port, enum port_change change, unsigned int block);
	bool (*embedded_switch)(struct port *port, struct port *from, struct frame *frame);
};

/* The chip's, in degrees Celsius. */
struct thermometer {
	int now;
	int highest;
	bool keeps_highest;
};

struct node {
	struct card *card;		/* NULL for the switch */
	struct node_config config;
	u64 guid;
	u64 system_guid;
	u32 vendor_id;
	u16 device_id;
	u32 revision;
	u8 description[NODE_DESCRIPTION_SIZE];
	struct thermometer thermometer;
	struct port *ports;		/* use node_port() */
};

/* Builds the ports from the profile's [port] sections, and cables them. */
struct node *node_new(struct card *card, const struct node_config *config);
/* Undoes what a driver has set: gates close, and capability masks return. Announces nothing. */
void node_reset(struct node *node);
/* NULL if there is no such port. */
struct port *node_port(const struct node *node, unsigned int number);

void node_heat(struct node *node, int degrees);

/* For firmware. */
void node_set_description(struct node *node, const u8 description[NODE_DESCRIPTION_SIZE]);
void port_enable(struct port *port, bool enabled);
void port_set_link_layer(struct port *port, enum link_layer link_layer);
void port_set_capabilities(struct port *port, u32 capabilities);
void port_set_limits(struct port *port, u8 max_mtu, u8 max_vls);
/* Until this is called, and after node_reset(), any frame fits. */
void port_set_longest_frame(struct port *port, size_t bytes);
void port_set_table_sizes(struct port *port, unsigned int guid_count, unsigned int pkey_count);
void port_clear_qkey_violations(struct port *port);
/* For a virtual port. On InfiniBand it stays down until it has a GUID. */
void port_set_policy(struct port *port, enum port_policy policy);
void port_set_guid(struct port *port, u64 guid);
/* For an embedded switch. Takes @frame, and queues it for the port's function. */
void port_deliver(struct port *port, struct frame *frame);

/*
 * MAD_IFC: the subnet management and performance agents. @response is always
 * filled, with a MAD status for what they do not support, and may be @request.
 * As on a real card, the driver sets a directed route's direction bit. Returns
 * false if the request deserves no answer, as when its M_Key is wrong.
 */
bool port_process_mad(struct port *port, const u8 *request, u8 *response, bool check_mkey);

/* For the engine. The new frame's data is not cleared. */
struct frame *frame_new(void);
void frame_free(struct frame *frame);
/*
 * Takes @frame, and queues it; the queue is emptied at the next turn of the main
 * loop, so send a bounded burst in each. A packet for the port's own LID loops
 * back, a multicast one does not. A port that is not active passes only VL15.
 * An Ethernet frame is padded to 60 bytes, and never comes back.
 */
void port_send(struct port *port, struct frame *frame);
/* Takes @frame, and queues it for the port's own receiver, whatever the link's state. */
void port_loop_back(struct port *port, struct frame *frame);
struct frame *frame_copy(const struct frame *frame);
/* The virtual lane for @sl, from the port's SL-to-VL table. */
u8 port_vl(const struct port *port, u8 sl);
/* The index of an entry that admits a packet with @pkey, or -1. */
int port_find_pkey(const struct port *port, u16 pkey);
/* The index of the 16-byte @gid, or -1. */
int port_find_gid(const struct port *port, const u8 *gid);
/* False if the table has no such entry. */
bool port_get_gid(const struct port *port, unsigned int index, u8 *gid);
/* Count a packet refused for its key, and tell the subnet manager. */
void port_bad_pkey(struct port *port, const struct frame *frame);
void port_bad_qkey(struct port *port, const struct frame *frame);

static inline bool port_has_lid(const struct port *port, u16 lid)
{
	return port->lid && lid >> port->lmc == port->lid >> port->lmc;
}

#endif
