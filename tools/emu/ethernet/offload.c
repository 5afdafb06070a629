// SPDX-License-Identifier: GPL-2.0
/* Checksums, segmentation and the hash that spreads flows over queues. */

#include <netinet/in.h>

#include "ethernet/layout.h"

enum { TCP_FIN = 0x01, TCP_PUSH = 0x08, TCP_WINDOW_REDUCED = 0x80 };

static u16 fold(u64 sum)
{
	while (sum >> 16)
		sum = (sum >> 16) + (sum & UINT16_MAX);
	return sum;
}

u16 ethernet_sum(const u8 *bytes, size_t length)
{
	u64 sum = 0;
	size_t i;

	for (i = 0; i + 4 <= length; i += 4)
		sum += get_be32(bytes + i);
	for (; i < length; i++)
		sum += bytes[i] << (i % 2 ? 0 : 8);
	return fold(sum);
}

static u16 ip_sum(const struct ethernet_headers *headers, const u8 *bytes)
{
	return ethernet_sum(bytes + headers->network, headers->transport - headers->network);
}

/* Of the pseudo-header, the transport header and the payload. */
static u16 transport_sum(const struct ethernet_headers *headers, const u8 *bytes)
{
	size_t length = headers->end - headers->transport;

	return fold(ethernet_sum(headers->source_ip, 2 * ip_address_bytes(headers)) +
		    headers->protocol + length + ethernet_sum(bytes + headers->transport, length));
}

bool ethernet_ip_checksum_ok(const struct ethernet_headers *headers, const u8 *bytes)
{
	return headers->ip_version == 6 ||
	       (headers->ip_version == 4 && ip_sum(headers, bytes) == UINT16_MAX);
}

bool ethernet_transport_checksum_ok(const struct ethernet_headers *headers, const u8 *bytes)
{
	if (!headers->payload)
		return false;

	/* UDP over IPv4 may do without one. */
	if (headers->protocol == IPPROTO_UDP && !get_be16(bytes + headers->transport + UDP_CHECKSUM))
		return headers->ip_version == 4;
	return transport_sum(headers, bytes) == UINT16_MAX;
}

void ethernet_fill_checksums(struct frame *frame, bool ip, bool transport)
{
	struct ethernet_headers headers;

	ethernet_parse(&headers, frame->data, frame->length);
	if (ip && headers.ip_version == 4) {
		u8 *field = frame->data + headers.network + IPV4_CHECKSUM;

		put_be16(field, 0);
		put_be16(field, ~ip_sum(&headers, frame->data));
	}

	if (transport && headers.payload) {
		bool udp = headers.protocol == IPPROTO_UDP;
		u8 *field = frame->data + headers.transport + (udp ? UDP_CHECKSUM : TCP_CHECKSUM);
		u16 checksum;

		put_be16(field, 0);
		checksum = ~transport_sum(&headers, frame->data);
		put_be16(field, udp && !checksum ? UINT16_MAX : checksum);
	}
}

/* Mends the headers of the piece that is @index in its packet, and @offset into its payload. */
static void mend_piece(struct frame *frame, const struct ethernet_headers *whole, u16 index,
		       u32 offset, bool last)
{
	u8 *ip = frame->data + whole->network, *transport = frame->data + whole->transport;

	if (whole->ip_version == 4) {
		put_be16(ip + IPV4_LENGTH, frame->length - whole->network);
		put_be16(ip + IPV4_ID, get_be16(ip + IPV4_ID) + index);
	} else {
		put_be16(ip + IPV6_LENGTH, frame->length - whole->network - IPV6_BYTES);
	}

	if (whole->protocol == IPPROTO_UDP) {
		put_be16(transport + UDP_LENGTH, frame->length - whole->transport);
	} else {
		put_be32(transport + TCP_SEQUENCE, get_be32(transport + TCP_SEQUENCE) + offset);
		transport[TCP_FLAGS] &= ~((index ? TCP_WINDOW_REDUCED : 0) |
					  (last ? 0 : TCP_FIN | TCP_PUSH));
	}
	ethernet_fill_checksums(frame, true, true);
}

bool ethernet_segment(const u8 *bytes, size_t length, size_t mss,
		      void (*emit)(struct frame *frame, void *context), void *context)
{
	struct ethernet_headers whole;
	size_t total, done = 0;

	ethernet_parse_oversized(&whole, bytes, length);
	total = length - whole.payload;
	if (!whole.payload || !mss || whole.payload + MIN(mss, total) > FRAME_CAPACITY)
		return false;

	do {
		struct frame *frame = frame_new();
		size_t size = MIN(mss, total - done);

		memcpy(frame->data, bytes, whole.payload);
		memcpy(frame->data + whole.payload, bytes + whole.payload + done, size);
		frame->length = whole.payload + size;
		mend_piece(frame, &whole, done / mss, done, done + size == total);
		emit(frame, context);
		done += size;
	} while (done < total);
	return true;
}

u32 toeplitz_hash(const u8 key[RSS_KEY_BYTES], const u8 *input, size_t length)
{
	u32 hash = 0;

	for (size_t i = 0; i < length; i++) {
		u64 window = (u64)get_be32(key + i) << 8 | key[i + 4];

		for (int bit = 0; bit < 8; bit++)
			if (input[i] & 0x80 >> bit)
				hash ^= window >> (8 - bit);
	}
	return hash;
}

u32 ethernet_flow_hash(const struct ethernet_headers *headers, const u8 key[RSS_KEY_BYTES],
		       bool with_ports)
{
	size_t length = 2 * ip_address_bytes(headers);
	u8 input[RSS_KEY_BYTES - sizeof(u32)];

	if (!headers->ip_version)
		return 0;

	memcpy(input, headers->source_ip, length);
	if (with_ports && headers->payload) {
		put_be16(input + length, headers->source_port);
		put_be16(input + length + 2, headers->destination_port);
		length += 4;
	}
	return toeplitz_hash(key, input, length);
}
