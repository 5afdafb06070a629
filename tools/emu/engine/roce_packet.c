// SPDX-License-Identifier: GPL-2.0
#include "roce_packet.h"

#include <netinet/in.h>
#include <zlib.h>

#include "ethernet/ethernet.h"

#define ETHERTYPE_ROCE_V1	0x8915
#define UDP_BYTES		8
#define IPV4_WITHOUT_OPTIONS	0x45
#define IPV4_DONT_FRAGMENT	0x4000
#define IPV4_ADDRESS_BYTES	4

static const uint8_t mapped_prefix[GID_BYTES - IPV4_ADDRESS_BYTES] = { [10] = 0xff, 0xff };

/* Offsets into a frame. */
struct layout {
	uint16_t type;
	size_t network;
	size_t bth;
};

bool gid_is_ipv4(const uint8_t *gid)
{
	return !memcmp(gid, mapped_prefix, sizeof(mapped_prefix));
}

static struct layout lay_out(uint16_t type, bool tagged)
{
	struct layout layout = { type, ETH_HLEN + (tagged ? VLAN_TAG_BYTES : 0) };

	layout.bth = layout.network + (type == ETH_P_IP ? IPV4_BYTES : GRH_BYTES) +
		     (type == ETHERTYPE_ROCE_V1 ? 0 : UDP_BYTES);
	return layout;
}

/* The CRC reads as ones the absent LRH, and all that a switch or router may change. */
static uint32_t invariant_crc(const struct layout *layout, const uint8_t *bytes, const uint8_t *end)
{
	uint8_t masked[LRH_BYTES + GRH_BYTES + UDP_BYTES + BTH_BYTES];
	uint8_t *network = masked + LRH_BYTES;
	uint8_t *bth = network + layout->bth - layout->network;
	const uint8_t *rest = bytes + layout->bth + BTH_BYTES;

	memset(masked, 0xff, LRH_BYTES);
	memcpy(network, bytes + layout->network, bth + BTH_BYTES - network);
	if (layout->type == ETH_P_IP) {
		network[1] = 0xff;			/* DSCP and ECN */
		network[8] = 0xff;			/* time to live */
		put_be16(network + 10, 0xffff);		/* checksum */
	} else {
		put_be32(network, get_be32(network) | 0x0fffffff);	/* class and flow label */
		network[7] = 0xff;					/* hop limit */
	}
	if (layout->type != ETHERTYPE_ROCE_V1)
		put_be16(bth - 2, 0xffff);		/* UDP checksum */
	bth[4] = 0xff;					/* congestion bits */
	return crc32(crc32(0, masked, bth + BTH_BYTES - masked), rest, end - rest);
}

static void map_address(uint8_t *gid, const uint8_t *address)
{
	memcpy(gid, mapped_prefix, sizeof(mapped_prefix));
	memcpy(gid + sizeof(mapped_prefix), address, IPV4_ADDRESS_BYTES);
}

static bool parse_ipv4(struct packet *packet, const struct ethernet_headers *headers,
		       const uint8_t *bytes)
{
	packet->ipv4 = true;
	packet->has_grh = true;
	packet->grh_bytes = bytes + headers->network;
	packet->grh.traffic_class = headers->traffic_class;
	packet->grh.hop_limit = packet->grh_bytes[8];
	map_address(packet->grh.sgid, headers->source_ip);
	map_address(packet->grh.dgid, headers->destination_ip);
	return ethernet_ip_checksum_ok(headers, bytes);
}

/* Where the packet ends and the frame's own padding begins; 0 if it is not RoCE. */
static size_t end_of_packet(const struct ethernet_headers *headers, const uint8_t *bytes,
			    size_t length, uint16_t udp_port)
{
	size_t end;

	if (headers->type != ETHERTYPE_ROCE_V1)
		return udp_port && headers->protocol == IPPROTO_UDP && !headers->extended &&
		       headers->destination_port == udp_port ? headers->end : 0;
	if (length < headers->network + GRH_BYTES)
		return 0;
	end = headers->network + GRH_BYTES + get_be16(bytes + headers->network + 4);
	return end <= length ? end : 0;
}

bool roce_parse(struct packet *packet, const uint8_t *bytes, size_t length, uint16_t udp_port)
{
	struct ethernet_headers headers;
	struct layout layout;
	const uint8_t *icrc;
	bool v1;

	if (!ethernet_parse(&headers, bytes, length))
		return false;
	layout = lay_out(headers.type, headers.tagged);
	length = end_of_packet(&headers, bytes, length, udp_port);
	if (length < layout.bth + BTH_BYTES + ICRC_BYTES)
		return false;
	icrc = bytes + length - ICRC_BYTES;
	if (GUINT32_SWAP_LE_BE(get_be32(icrc)) != invariant_crc(&layout, bytes, icrc))
		return false;

	v1 = headers.type == ETHERTYPE_ROCE_V1;
	*packet = (struct packet){
		.lrh.sl = headers.tag >> VLAN_PRIORITY_SHIFT,
		.roce = { v1 ? ROCE_V1 : ROCE_V2, headers.destination, headers.source,
			  headers.tagged, headers.tag, headers.source_port },
		.multicast = mac_is_multicast(headers.destination),
	};
	if (headers.type == ETH_P_IP ? !parse_ipv4(packet, &headers, bytes) :
	    !packet_parse_grh(packet, bytes + layout.network, icrc,
			      v1 ? GRH_NEXT_IS_BTH : IPPROTO_UDP))
		return false;
	return packet_parse_transport(packet, bytes + layout.bth, icrc);
}

static void write_ethernet(const struct roce_link *link, const struct layout *layout, uint8_t *at)
{
	put_mac(at, link->dmac);
	put_mac(at + ETH_ALEN, link->smac);
	if (link->tagged) {
		put_be16(at + 2 * ETH_ALEN, ETH_P_8021Q);
		put_be16(at + ETH_HLEN, link->tag);
	}
	put_be16(at + layout->network - 2, layout->type);
}

static void write_ipv4(const struct grh *grh, uint8_t *at, size_t payload_length)
{
	memset(at, 0, IPV4_BYTES);
	at[0] = IPV4_WITHOUT_OPTIONS;
	at[1] = grh->traffic_class;
	put_be16(at + 2, IPV4_BYTES + payload_length);
	put_be16(at + 6, IPV4_DONT_FRAGMENT);
	at[8] = grh->hop_limit;
	at[9] = IPPROTO_UDP;
	memcpy(at + 12, grh->sgid + sizeof(mapped_prefix), IPV4_ADDRESS_BYTES);
	memcpy(at + 16, grh->dgid + sizeof(mapped_prefix), IPV4_ADDRESS_BYTES);
	put_be16(at + 10, ~ethernet_sum(at, IPV4_BYTES));
}

static uint16_t ethertype_of(const struct packet *packet)
{
	if (packet->roce.version == ROCE_V1)
		return ETHERTYPE_ROCE_V1;
	return packet->ipv4 ? ETH_P_IP : ETH_P_IPV6;
}

uint8_t *roce_write_headers(const struct packet *packet, uint8_t *bytes, uint16_t udp_port)
{
	const struct layout layout = lay_out(ethertype_of(packet), packet->roce.tagged);
	uint8_t *network = bytes + layout.network, *bth = bytes + layout.bth;
	uint8_t *payload = packet_write_transport(packet, bth);
	size_t length = payload - bth + packet_body_bytes(packet);
	uint8_t *udp = bth - UDP_BYTES;

	write_ethernet(&packet->roce, &layout, bytes);
	if (packet->roce.version == ROCE_V1) {
		packet_write_grh(&packet->grh, network, length, GRH_NEXT_IS_BTH);
		return payload;
	}

	length += UDP_BYTES;
	if (packet->ipv4)
		write_ipv4(&packet->grh, network, length);
	else
		packet_write_grh(&packet->grh, network, length, IPPROTO_UDP);
	put_be16(udp, packet->roce.udp_source_port);
	put_be16(udp + 2, udp_port);
	put_be16(udp + 4, length);
	put_be16(udp + 6, 0);	/* the ICRC stands in for the checksum */
	return payload;
}

size_t roce_finish(uint8_t *bytes, uint8_t *payload_end)
{
	size_t used = payload_end - bytes, pad;
	struct layout layout;
	bool tagged;

	if (used < ETH_HLEN + VLAN_TAG_BYTES)
		return 0;
	tagged = get_be16(bytes + 2 * ETH_ALEN) == ETH_P_8021Q;
	layout = lay_out(get_be16(bytes + 2 * ETH_ALEN + (tagged ? VLAN_TAG_BYTES : 0)), tagged);
	if (used < layout.bth + BTH_BYTES)
		return 0;

	pad = (layout.bth - used) & 3;
	memset(payload_end, 0, pad);
	put_be32(payload_end + pad,
		 GUINT32_SWAP_LE_BE(invariant_crc(&layout, bytes, payload_end + pad)));
	return used + pad + ICRC_BYTES;
}
