/* SPDX-License-Identifier: GPL-2.0 */
/*
 * InfiniBand packets, as chapters 5, 7 and 9 of the InfiniBand Architecture
 * Specification, volume 1, lay them out.  Pure functions between bytes and
 * struct packet; nothing here knows of cards or queues.  No format is published
 * for DC or for masked atomics, so theirs are the emulator's own.
 *
 *   LRH [GRH] | BTH [extension headers] payload pad | ICRC VCRC
 *    network  |             transport               |  network
 */
#ifndef CXEMU_ENGINE_PACKET_H
#define CXEMU_ENGINE_PACKET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LRH_BYTES		8
#define GRH_BYTES		40
#define IPV4_BYTES		20
#define BTH_BYTES		12
#define DETH_BYTES		8
#define ICRC_BYTES		4
#define VCRC_BYTES		2
#define GID_BYTES		16
#define PACKET_MAX_PAYLOAD	4096
#define PACKET_MAX_BYTES	(PACKET_MAX_PAYLOAD + 128)

#define LID_MULTICAST_BASE	0xc000
#define LID_PERMISSIVE		0xffff
#define VL_MANAGEMENT		15
#define QPN_MULTICAST		0xffffff
#define QKEY_GSI		0x80010000
#define PKEY_FULL_MEMBER	0x8000
#define PSN_MASK		0xffffff

/* A BTH opcode is a service in its top three bits and an operation below. */
enum bth_service {
	BTH_RC		= 0x00,
	BTH_UC		= 0x20,
	BTH_UD		= 0x60,
	BTH_XRC		= 0xa0,
	BTH_DC		= 0xc0,
};

enum bth_operation {
	BTH_SEND_FIRST,
	BTH_SEND_MIDDLE,
	BTH_SEND_LAST,
	BTH_SEND_LAST_IMM,
	BTH_SEND_ONLY,
	BTH_SEND_ONLY_IMM,
	BTH_WRITE_FIRST,
	BTH_WRITE_MIDDLE,
	BTH_WRITE_LAST,
	BTH_WRITE_LAST_IMM,
	BTH_WRITE_ONLY,
	BTH_WRITE_ONLY_IMM,
	BTH_READ_REQUEST,
	BTH_READ_RESPONSE_FIRST,
	BTH_READ_RESPONSE_MIDDLE,
	BTH_READ_RESPONSE_LAST,
	BTH_READ_RESPONSE_ONLY,
	BTH_ACK,
	BTH_ATOMIC_ACK,
	BTH_COMPARE_SWAP,
	BTH_FETCH_ADD,
	BTH_SEND_LAST_INV = 0x16,
	BTH_SEND_ONLY_INV,
	BTH_MASKED_COMPARE_SWAP = 0x1d,
	BTH_MASKED_FETCH_ADD,
};

/* What an operation is, and which extension headers it carries. */
enum packet_trait {
	PKT_SEND	= 1 << 0,
	PKT_WRITE	= 1 << 1,
	PKT_READ	= 1 << 2,
	PKT_ATOMIC	= 1 << 3,
	PKT_RESPONSE	= 1 << 4,
	PKT_FIRST	= 1 << 5,
	PKT_LAST	= 1 << 6,
	PKT_PAYLOAD	= 1 << 7,
	PKT_DETH	= 1 << 8,
	PKT_XRCETH	= 1 << 9,
	PKT_RETH	= 1 << 10,
	PKT_ATOMICETH	= 1 << 11,
	PKT_AETH	= 1 << 12,
	PKT_ATOMICACKETH = 1 << 13,
	PKT_IMMDT	= 1 << 14,
	PKT_IETH	= 1 << 15,
	PKT_CONNECTION	= 1 << 16,
	PKT_DCETH	= 1 << 17,
	PKT_MASKS	= 1 << 18,
};

struct lrh {
	uint8_t vl;
	uint8_t sl;
	uint16_t dlid;
	uint16_t slid;
};

struct grh {
	uint8_t traffic_class;
	uint8_t hop_limit;
	uint32_t flow_label;
	uint8_t sgid[GID_BYTES];
	uint8_t dgid[GID_BYTES];
};

enum roce_version {
	ROCE_V1 = 1,		/* a GRH directly in Ethernet */
	ROCE_V2,		/* UDP in IPv6, or in IPv4 if the GIDs are mapped IPv4 addresses */
};

/* What RoCE has in place of an LRH.  MACs are numbers of 48 bits. */
struct roce_link {
	enum roce_version version;
	uint64_t dmac;
	uint64_t smac;
	bool tagged;
	uint16_t tag;		/* priority and VLAN ID */
	uint16_t udp_source_port;
};

struct dc_connection {
	uint32_t number;
	uint32_t first_psn;	/* only requests carry it */
};

/* Every number is in host order. */
struct packet {
	struct lrh lrh;		/* on Ethernet, only its SL: the tag's priority */
	struct roce_link roce;	/* on InfiniBand, zero */
	bool ipv4;
	bool has_grh;		/* or an IP header, which fills the same fields */
	struct grh grh;

	enum bth_service service;
	enum bth_operation operation;
	bool solicited;
	bool migrated;
	bool ack_request;
	uint16_t pkey;
	uint32_t dest_qpn;
	uint32_t psn;

	struct dc_connection connection;
	uint64_t dc_key;		/* DCETH */
	uint32_t qkey;			/* DETH */
	uint32_t source_qpn;		/* either */
	uint32_t xrc_srqn;		/* XRCETH */
	uint64_t address;		/* RETH and AtomicETH */
	uint32_t rkey;
	uint32_t dma_length;
	uint64_t swap_add;
	uint64_t compare;		/* or a masked addition's field boundaries */
	uint64_t swap_mask;
	uint64_t compare_mask;
	uint32_t operand_bytes;
	uint8_t syndrome;		/* AETH */
	uint32_t msn;
	uint64_t original;		/* AtomicAckETH */
	uint32_t immediate;		/* ImmDt, or the key of an IETH */

	uint32_t payload_length;	/* without the pad */

	/* Set by parsing; the pointers are into the parsed bytes. */
	unsigned int traits;
	bool multicast;
	const uint8_t *grh_bytes;	/* only 20 of them with IPv4 */
	const uint8_t *payload;
};

static inline bool lid_is_multicast(uint16_t lid)
{
	return lid >= LID_MULTICAST_BASE && lid != LID_PERMISSIVE;
}

/* 0 for an opcode that the specification does not define. */
unsigned int packet_traits(enum bth_service service, enum bth_operation operation);

/* All that a switch needs.  False if @length cannot hold a packet. */
bool packet_parse_lrh(struct lrh *lrh, const uint8_t *bytes, size_t length);

/*
 * Parses a whole packet, LRH to VCRC, and checks its lengths and versions.
 * An undefined opcode parses, with no traits.  The CRCs are not checked.
 */
bool packet_parse(struct packet *packet, const uint8_t *bytes, size_t length);

/*
 * Building: fill a struct packet, payload_length included; write the headers
 * into PACKET_MAX_BYTES of room; put the payload where they end; finish, which
 * pads, leaves zeroed room for both CRCs, and returns the whole length.
 */
uint8_t *packet_write_headers(const struct packet *packet, uint8_t *bytes);
size_t packet_finish(uint8_t *bytes, uint8_t *payload_end);

/* The parts that RoCE shares.  @end is where the ICRC begins. */
#define GRH_NEXT_IS_BTH 0x1b
bool packet_parse_grh(struct packet *packet, const uint8_t *at, const uint8_t *end, uint8_t next);
void packet_write_grh(const struct grh *grh, uint8_t *at, size_t payload_length, uint8_t next);
bool packet_parse_transport(struct packet *packet, const uint8_t *at, const uint8_t *end);
uint8_t *packet_write_transport(const struct packet *packet, uint8_t *at);

/* What follows the headers: payload, pad and ICRC. */
static inline size_t packet_body_bytes(const struct packet *packet)
{
	return packet->payload_length + (-packet->payload_length & 3) + ICRC_BYTES;
}

#endif
