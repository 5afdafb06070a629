// SPDX-License-Identifier: GPL-2.0
/* Finds a frame's headers, and adds or removes its VLAN tag. */

#include <netinet/in.h>

#include "ethernet/layout.h"

#define TAG_OFFSET		(2 * ETH_ALEN)
#define IPV4_FRAGMENT_BITS	0x3fff

static bool parse_ipv4(struct ethernet_headers *headers, const u8 *ip, size_t room, bool trusted)
{
	size_t header, total;

	if (room < IPV4_BYTES || ip[0] >> 4 != 4)
		return false;

	header = 4 * (ip[0] & 0xf);
	total = trusted ? get_be16(ip + IPV4_LENGTH) : room;
	if (header < IPV4_BYTES || header > total || total > room)
		return false;

	headers->traffic_class = ip[1];
	headers->source_ip = ip + 12;
	headers->destination_ip = ip + 16;
	headers->extended = header > IPV4_BYTES;
	headers->fragment = get_be16(ip + 6) & IPV4_FRAGMENT_BITS;
	headers->protocol = ip[9];
	headers->transport = headers->network + header;
	headers->end = headers->network + total;
	return true;
}

static bool is_ipv6_extension(u8 protocol)
{
	return protocol == IPPROTO_HOPOPTS || protocol == IPPROTO_ROUTING ||
	       protocol == IPPROTO_DSTOPTS || protocol == IPPROTO_FRAGMENT;
}

static bool parse_ipv6(struct ethernet_headers *headers, const u8 *ip, size_t room, bool trusted)
{
	size_t offset = IPV6_BYTES, total;

	if (room < IPV6_BYTES || ip[0] >> 4 != 6)
		return false;

	total = trusted ? IPV6_BYTES + get_be16(ip + IPV6_LENGTH) : room;
	if (total > room)
		return false;

	headers->traffic_class = get_bits(ip, 4, 8);
	headers->source_ip = ip + 8;
	headers->destination_ip = ip + 24;
	headers->protocol = ip[6];
	while (is_ipv6_extension(headers->protocol) && !headers->fragment && offset + 8 <= total) {
		headers->extended = true;
		headers->fragment = headers->protocol == IPPROTO_FRAGMENT;
		headers->protocol = ip[offset];
		offset += 8 + (headers->fragment ? 0 : 8 * ip[offset + 1]);
	}
	headers->transport = headers->network + MIN(offset, total);
	headers->end = headers->network + total;
	return true;
}

static void parse_transport(struct ethernet_headers *headers, const u8 *transport)
{
	size_t room = headers->end - headers->transport;
	size_t size = UDP_BYTES;

	if (headers->protocol == IPPROTO_TCP && room >= TCP_BYTES)
		size = MAX(TCP_BYTES, 4 * (transport[TCP_DATA_OFFSET] >> 4));
	else if (headers->protocol != IPPROTO_UDP)
		return;

	if (size <= room) {
		headers->payload = headers->transport + size;
		headers->source_port = get_be16(transport);
		headers->destination_port = get_be16(transport + 2);
	}
}

static bool is_tagged(const u8 *bytes, size_t length)
{
	return length >= ETH_HLEN + VLAN_TAG_BYTES && get_be16(bytes + TAG_OFFSET) == ETH_P_8021Q;
}

static bool parse(struct ethernet_headers *headers, const u8 *bytes, size_t length, bool trusted)
{
	const u8 *network;
	size_t room;

	memset(headers, 0, sizeof(*headers));
	if (length < ETH_HLEN)
		return false;

	headers->destination = get_mac(bytes);
	headers->source = get_mac(bytes + ETH_ALEN);
	headers->tagged = is_tagged(bytes, length);
	headers->tag = headers->tagged ? get_be16(bytes + ETH_HLEN) : 0;
	headers->network = ETH_HLEN + (headers->tagged ? VLAN_TAG_BYTES : 0);
	network = bytes + headers->network;
	room = length - headers->network;
	headers->type = get_be16(network - sizeof(headers->type));

	if (headers->type == ETH_P_IP && parse_ipv4(headers, network, room, trusted))
		headers->ip_version = 4;
	else if (headers->type == ETH_P_IPV6 && parse_ipv6(headers, network, room, trusted))
		headers->ip_version = 6;

	if (headers->ip_version && !headers->fragment)
		parse_transport(headers, bytes + headers->transport);
	return true;
}

bool ethernet_parse(struct ethernet_headers *headers, const u8 *bytes, size_t length)
{
	return parse(headers, bytes, length, true);
}

bool ethernet_parse_oversized(struct ethernet_headers *headers, const u8 *bytes, size_t length)
{
	return parse(headers, bytes, length, false);
}

bool ethernet_insert_tag(struct frame *frame, u16 tag)
{
	u8 *place = frame->data + TAG_OFFSET;

	if (frame->length < ETH_HLEN || frame->length > FRAME_CAPACITY - VLAN_TAG_BYTES)
		return false;

	memmove(place + VLAN_TAG_BYTES, place, frame->length - TAG_OFFSET);
	put_be16(place, ETH_P_8021Q);
	put_be16(place + 2, tag);
	frame->length += VLAN_TAG_BYTES;
	return true;
}

void ethernet_strip_tag(struct frame *untagged, const struct frame *frame)
{
	size_t removed = is_tagged(frame->data, frame->length) ? VLAN_TAG_BYTES : 0;
	size_t kept = MIN(frame->length, TAG_OFFSET);

	untagged->length = frame->length - removed;
	memmove(untagged->data, frame->data, kept);
	memmove(untagged->data + kept, frame->data + kept + removed, untagged->length - kept);
}
