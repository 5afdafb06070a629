/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What both families' Ethernet offloads do to a frame. These are pure functions
 * of its bytes, which run from the destination MAC to the payload, with no FCS.
 */
#ifndef CXEMU_ETHERNET_ETHERNET_H
#define CXEMU_ETHERNET_ETHERNET_H

#include <linux/if_ether.h>

#include "fabric/port.h"

#define VLAN_TAG_BYTES		4
#define VLAN_ID_MASK		0x0fff
#define VLAN_PRIORITY_SHIFT	13
#define RSS_KEY_BYTES		40
#define MAC_BROADCAST		0xffffffffffff

/**
 * struct ethernet_headers - what a card's parser finds; what is absent is 0
 * @destination: the MAC, as a number of 48 bits
 * @source: likewise
 * @tagged: it has an 802.1Q tag
 * @tag: that tag's priority and VLAN ID
 * @type: the EtherType, after the tag
 * @network: the offset that follows it
 * @ip_version: 4 or 6, if a whole IP packet is there
 * @traffic_class: its DSCP and ECN
 * @source_ip: points into the frame: 4 or 16 bytes
 * @destination_ip: likewise
 * @extended: it has IPv4 options or IPv6 extension headers
 * @fragment: it is a fragment, whose transport header is not parsed
 * @protocol: the IP protocol, after any extension headers
 * @transport: the offset of that protocol's header
 * @end: where the IP packet ends and any padding begins
 * @payload: the offset that follows a whole TCP or UDP header
 * @source_port: of TCP or UDP
 * @destination_port: likewise
 */
struct ethernet_headers {
	u64 destination;
	u64 source;
	bool tagged;
	u16 tag;
	u16 type;
	size_t network;

	u8 ip_version;
	u8 traffic_class;
	const u8 *source_ip;
	const u8 *destination_ip;
	bool extended;
	bool fragment;
	u8 protocol;
	size_t transport;
	size_t end;

	size_t payload;
	u16 source_port;
	u16 destination_port;
};

static inline u64 get_mac(const u8 *place)
{
	return (u64)get_be16(place) << 32 | get_be32(place + 2);
}

static inline void put_mac(u8 *place, u64 mac)
{
	put_be16(place, mac >> 32);
	put_be32(place + 2, mac);
}

/* Broadcast is multicast too. */
static inline bool mac_is_multicast(u64 mac)
{
	return mac & BIT_ULL(40);
}

/* False if there is not even an Ethernet header. */
bool ethernet_parse(struct ethernet_headers *headers, const u8 *bytes, size_t length);
/* As ethernet_parse(), but the IP packet runs to the end, whatever its header says. */
bool ethernet_parse_oversized(struct ethernet_headers *headers, const u8 *bytes, size_t length);

/* False if the frame has no room, or no Ethernet header. */
bool ethernet_insert_tag(struct frame *frame, u16 tag);
/* Copies @frame to @untagged without its tag, if it has one. */
void ethernet_strip_tag(struct frame *untagged, const struct frame *frame);

/* The folded ones' complement sum of big-endian words, not inverted: "checksum complete". */
u16 ethernet_sum(const u8 *bytes, size_t length);
/* True for any IPv6 packet, which has no checksum, and false if there is no IP packet. */
bool ethernet_ip_checksum_ok(const struct ethernet_headers *headers, const u8 *bytes);
/* False if there is no whole TCP or UDP packet. */
bool ethernet_transport_checksum_ok(const struct ethernet_headers *headers, const u8 *bytes);
/* Computes afresh those of the IPv4 and the TCP or UDP checksum that the frame has. */
void ethernet_fill_checksums(struct frame *frame, bool ip, bool transport);

/*
 * Segmentation offload, for TCP and UDP. Cuts the payload of the oversized
 * packet at @bytes, whose own length fields are ignored, into pieces of @mss,
 * and gives @emit a finished frame for each, which it takes. False, with
 * nothing emitted, if it is neither protocol or a piece would not fit a frame.
 */
bool ethernet_segment(const u8 *bytes, size_t length, size_t mss,
		      void (*emit)(struct frame *frame, void *context), void *context);

/* The Toeplitz hash of @length bytes, at most RSS_KEY_BYTES - 4. */
u32 toeplitz_hash(const u8 key[RSS_KEY_BYTES], const u8 *input, size_t length);
/* That of the IP addresses and, if @with_ports and there are any, the ports. 0 without IP. */
u32 ethernet_flow_hash(const struct ethernet_headers *headers, const u8 key[RSS_KEY_BYTES],
		       bool with_ports);

/* The cable in a port is a passive copper one with QSFP28 or QSFP+ ends (SFF-8636). */
#define MODULE_I2C_ADDRESS	0x50
#define MODULE_PAGE_BYTES	256

/*
 * The lower page and upper page @page, of which only page 0 holds anything.
 * False while the cable is pulled.
 */
bool module_read(const struct port *port, unsigned int page, u8 bytes[MODULE_PAGE_BYTES]);

#endif
