// SPDX-License-Identifier: GPL-2.0
#include "packet.h"

#include "lib/bits.h"

#define LNH_LOCAL		2
#define LNH_GLOBAL		3
#define GRH_VERSION		6
#define BTH_SERVICE_MASK	0xe0
#define LOW_24_BITS		0xffffff

#define ONLY	(PKT_FIRST | PKT_LAST)
#define SEND	(PKT_SEND | PKT_PAYLOAD)
#define WRITE	(PKT_WRITE | PKT_PAYLOAD)
#define DATA	(PKT_RESPONSE | PKT_READ | PKT_PAYLOAD)

static const unsigned int operation_traits[32] = {
	[BTH_SEND_FIRST]		= SEND | PKT_FIRST,
	[BTH_SEND_MIDDLE]		= SEND,
	[BTH_SEND_LAST]			= SEND | PKT_LAST,
	[BTH_SEND_LAST_IMM]		= SEND | PKT_LAST | PKT_IMMDT,
	[BTH_SEND_LAST_INV]		= SEND | PKT_LAST | PKT_IETH,
	[BTH_SEND_ONLY]			= SEND | ONLY,
	[BTH_SEND_ONLY_IMM]		= SEND | ONLY | PKT_IMMDT,
	[BTH_SEND_ONLY_INV]		= SEND | ONLY | PKT_IETH,
	[BTH_WRITE_FIRST]		= WRITE | PKT_FIRST | PKT_RETH,
	[BTH_WRITE_MIDDLE]		= WRITE,
	[BTH_WRITE_LAST]		= WRITE | PKT_LAST,
	[BTH_WRITE_LAST_IMM]		= WRITE | PKT_LAST | PKT_IMMDT,
	[BTH_WRITE_ONLY]		= WRITE | ONLY | PKT_RETH,
	[BTH_WRITE_ONLY_IMM]		= WRITE | ONLY | PKT_RETH | PKT_IMMDT,
	[BTH_READ_REQUEST]		= PKT_READ | ONLY | PKT_RETH,
	[BTH_COMPARE_SWAP]		= PKT_ATOMIC | ONLY | PKT_ATOMICETH,
	[BTH_FETCH_ADD]			= PKT_ATOMIC | ONLY | PKT_ATOMICETH,
	[BTH_MASKED_COMPARE_SWAP]	= PKT_ATOMIC | ONLY | PKT_ATOMICETH | PKT_MASKS,
	[BTH_MASKED_FETCH_ADD]		= PKT_ATOMIC | ONLY | PKT_ATOMICETH | PKT_MASKS,
	[BTH_READ_RESPONSE_FIRST]	= DATA | PKT_FIRST | PKT_AETH,
	[BTH_READ_RESPONSE_MIDDLE]	= DATA,
	[BTH_READ_RESPONSE_LAST]	= DATA | PKT_LAST | PKT_AETH,
	[BTH_READ_RESPONSE_ONLY]	= DATA | ONLY | PKT_AETH,
	[BTH_ACK]			= PKT_RESPONSE | ONLY | PKT_AETH,
	[BTH_ATOMIC_ACK]		= PKT_RESPONSE | PKT_ATOMIC | ONLY | PKT_AETH |
					  PKT_ATOMICACKETH,
};

/* The fields of the extension headers, in the order in which a packet has them. */
static const struct extension_field {
	unsigned int header;
	unsigned int wire_bytes;
	size_t offset;
	size_t size;
} extension_fields[] = {
#define FIELD(header, wire_bytes, member) { header, wire_bytes, \
	offsetof(struct packet, member), G_SIZEOF_MEMBER(struct packet, member) }
	FIELD(PKT_CONNECTION, 4, connection.number),
	FIELD(PKT_DCETH, 4, connection.first_psn),
	FIELD(PKT_DCETH, 8, dc_key),
	FIELD(PKT_DETH, 4, qkey),
	{ PKT_DETH | PKT_DCETH, 1 },
	FIELD(PKT_DETH | PKT_DCETH, 3, source_qpn),
	{ PKT_XRCETH, 1 },
	FIELD(PKT_XRCETH, 3, xrc_srqn),
	FIELD(PKT_RETH | PKT_ATOMICETH, 8, address),
	FIELD(PKT_RETH | PKT_ATOMICETH, 4, rkey),
	FIELD(PKT_RETH, 4, dma_length),
	FIELD(PKT_ATOMICETH, 8, swap_add),
	FIELD(PKT_ATOMICETH, 8, compare),
	FIELD(PKT_MASKS, 8, swap_mask),
	FIELD(PKT_MASKS, 8, compare_mask),
	FIELD(PKT_MASKS, 4, operand_bytes),
	FIELD(PKT_AETH, 1, syndrome),
	FIELD(PKT_AETH, 3, msn),
	FIELD(PKT_ATOMICACKETH, 8, original),
	FIELD(PKT_IMMDT | PKT_IETH, 4, immediate),
#undef FIELD
};

unsigned int packet_traits(enum bth_service service, enum bth_operation operation)
{
	unsigned int traits = operation_traits[operation];

	switch (service) {
	case BTH_RC:
		return traits;
	case BTH_XRC:
		return traits && !(traits & PKT_RESPONSE) ? traits | PKT_XRCETH : traits;
	case BTH_DC:
		return traits ? traits | PKT_CONNECTION | (traits & PKT_RESPONSE ? 0 : PKT_DCETH) : 0;
	case BTH_UC:
		return operation <= BTH_WRITE_ONLY_IMM ? traits : 0;
	case BTH_UD:
		return operation == BTH_SEND_ONLY || operation == BTH_SEND_ONLY_IMM ?
		       traits | PKT_DETH : 0;
	}
	return 0;
}

/* Between a big-endian field and the low bytes of a member, on a little-endian host. */
static void copy_reversed(uint8_t *to, const uint8_t *from, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		to[i] = from[count - 1 - i];
}

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

bool packet_parse_transport(struct packet *packet, const uint8_t *at, const uint8_t *end)
{
	unsigned int pad;

	if (end - at < BTH_BYTES || at[1] & 0xf)
		return false;
	packet->service = at[0] & BTH_SERVICE_MASK;
	packet->operation = at[0] & ~BTH_SERVICE_MASK;
	packet->solicited = at[1] & 0x80;
	packet->migrated = at[1] & 0x40;
	pad = at[1] >> 4 & 3;
	packet->pkey = get_be16(at + 2);
	packet->dest_qpn = get_be32(at + 4) & LOW_24_BITS;
	packet->ack_request = at[8] & 0x80;
	packet->psn = get_be32(at + 8) & PSN_MASK;
	packet->traits = packet_traits(packet->service, packet->operation);
	at += BTH_BYTES;

	for (size_t i = 0; i < ARRAY_SIZE(extension_fields); i++) {
		const struct extension_field *field = &extension_fields[i];

		if (!(packet->traits & field->header))
			continue;
		if (end - at < field->wire_bytes)
			return false;
		if (field->size)
			copy_reversed((uint8_t *)packet + field->offset, at, field->wire_bytes);
		at += field->wire_bytes;
	}

	if (end - at < pad)
		return false;
	packet->payload = at;
	packet->payload_length = end - at - pad;
	return packet->payload_length <= PACKET_MAX_PAYLOAD;
}

uint8_t *packet_write_transport(const struct packet *packet, uint8_t *at)
{
	unsigned int traits = packet_traits(packet->service, packet->operation);

	at[0] = packet->service | packet->operation;
	at[1] = packet->solicited << 7 | packet->migrated << 6 | (-packet->payload_length & 3) << 4;
	put_be16(at + 2, packet->pkey);
	put_be32(at + 4, packet->dest_qpn & LOW_24_BITS);
	put_be32(at + 8, (uint32_t)packet->ack_request << 31 | (packet->psn & PSN_MASK));
	at += BTH_BYTES;

	for (size_t i = 0; i < ARRAY_SIZE(extension_fields); i++) {
		const struct extension_field *field = &extension_fields[i];

		if (!(traits & field->header))
			continue;
		if (field->size)
			copy_reversed(at, (uint8_t *)packet + field->offset, field->wire_bytes);
		else
			memset(at, 0, field->wire_bytes);
		at += field->wire_bytes;
	}
	return at;
}

bool packet_parse_lrh(struct lrh *lrh, const uint8_t *bytes, size_t length)
{
	if (length < LRH_BYTES + ICRC_BYTES + VCRC_BYTES || bytes[0] & 0xf)
		return false;
	lrh->vl = bytes[0] >> 4;
	lrh->sl = bytes[1] >> 4;
	lrh->dlid = get_be16(bytes + 2);
	lrh->slid = get_be16(bytes + 6);
	return (get_be16(bytes + 4) & 0x7ff) * 4 + VCRC_BYTES == length;
}

bool packet_parse_grh(struct packet *packet, const uint8_t *at, const uint8_t *end, uint8_t next)
{
	struct grh *grh = &packet->grh;

	if (end - at < GRH_BYTES || at[0] >> 4 != GRH_VERSION || at[6] != next)
		return false;
	packet->has_grh = true;
	packet->grh_bytes = at;
	grh->traffic_class = get_be32(at) >> 20;
	grh->flow_label = get_be32(at) & 0xfffff;
	grh->hop_limit = at[7];
	memcpy(grh->sgid, at + 8, GID_BYTES);
	memcpy(grh->dgid, at + 24, GID_BYTES);
	return get_be16(at + 4) == end - at - GRH_BYTES + ICRC_BYTES;
}

void packet_write_grh(const struct grh *grh, uint8_t *at, size_t payload_length, uint8_t next)
{
	put_be32(at, GRH_VERSION << 28 | grh->traffic_class << 20 | (grh->flow_label & 0xfffff));
	put_be16(at + 4, payload_length);
	at[6] = next;
	at[7] = grh->hop_limit;
	memcpy(at + 8, grh->sgid, GID_BYTES);
	memcpy(at + 24, grh->dgid, GID_BYTES);
}

bool packet_parse(struct packet *packet, const uint8_t *bytes, size_t length)
{
	const uint8_t *at, *end;

	*packet = (struct packet){};
	if (!packet_parse_lrh(&packet->lrh, bytes, length) || (bytes[1] & 3) < LNH_LOCAL)
		return false;
	at = bytes + LRH_BYTES;
	end = bytes + length - ICRC_BYTES - VCRC_BYTES;
	packet->multicast = lid_is_multicast(packet->lrh.dlid);
	if ((bytes[1] & 3) == LNH_GLOBAL) {
		if (!packet_parse_grh(packet, at, end, GRH_NEXT_IS_BTH))
			return false;
		at += GRH_BYTES;
	}
	return packet_parse_transport(packet, at, end);
}

uint8_t *packet_write_headers(const struct packet *packet, uint8_t *bytes)
{
	uint8_t *bth = bytes + LRH_BYTES + (packet->has_grh ? GRH_BYTES : 0);
	uint8_t *payload = packet_write_transport(packet, bth);
	size_t trailer = packet_body_bytes(packet);

	bytes[0] = packet->lrh.vl << 4;
	bytes[1] = packet->lrh.sl << 4 | (packet->has_grh ? LNH_GLOBAL : LNH_LOCAL);
	put_be16(bytes + 2, packet->lrh.dlid);
	put_be16(bytes + 4, (payload - bytes + trailer) / 4);
	put_be16(bytes + 6, packet->lrh.slid);
	if (packet->has_grh)
		packet_write_grh(&packet->grh, bytes + LRH_BYTES, payload - bth + trailer,
				 GRH_NEXT_IS_BTH);
	return payload;
}

size_t packet_finish(uint8_t *bytes, uint8_t *payload_end)
{
	size_t used = payload_end - bytes;
	size_t trailer = (-used & 3) + ICRC_BYTES + VCRC_BYTES;

	memset(payload_end, 0, trailer);
	return used + trailer;
}
