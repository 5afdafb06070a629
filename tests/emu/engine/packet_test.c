// SPDX-License-Identifier: GPL-2.0
#include "rig.h"

/* Laid out from the figures of the specification, not by the code under test. */
static const uint8_t xrc_write[] = {
	0x30, 0x53, 0x00, 0x14, 0x00, 0x18, 0x00, 0x0a,			/* LRH */
	0x6a, 0xb1, 0x23, 0x45, 0x00, 0x30, 0x1b, 0x40,			/* GRH */
	0xfe, 0x80, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1,
	0xfe, 0x80, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2,
	0xab, 0xf0, 0x80, 0x02, 0x00, 0x12, 0x34, 0x56,			/* BTH */
	0x80, 0xab, 0xcd, 0xef,
	0x00, 0x00, 0x01, 0x02,						/* XRCETH */
	0x11, 0x22, 0x33, 0x44, 0x55, 0x66, 0x77, 0x88,			/* RETH */
	0xa1, 0xa2, 0xa3, 0xa4, 0x00, 0x00, 0x00, 0x05,
	0xb1, 0xb2, 0xb3, 0xb4,						/* ImmDt */
	'h', 'e', 'l', 'l', 'o', 0, 0, 0,
	0, 0, 0, 0, 0, 0,						/* ICRC, VCRC */
};

static const struct packet xrc_write_fields = {
	.lrh = { .vl = 3, .sl = 5, .dlid = 20, .slid = 10 },
	.has_grh = true,
	.grh = { 0xab, 64, 0x12345, { 0xfe, 0x80, [15] = 1 }, { 0xfe, 0x80, [15] = 2 } },
	.service = BTH_XRC,
	.operation = BTH_WRITE_ONLY_IMM,
	.solicited = true,
	.migrated = true,
	.ack_request = true,
	.pkey = 0x8002,
	.dest_qpn = 0x123456,
	.psn = 0xabcdef,
	.xrc_srqn = 0x102,
	.address = 0x1122334455667788,
	.rkey = 0xa1a2a3a4,
	.dma_length = 5,
	.immediate = 0xb1b2b3b4,
	.payload_length = 5,
};

static void assert_builds_sample(const struct packet *packet)
{
	uint8_t bytes[PACKET_MAX_BYTES];
	uint8_t *payload = packet_write_headers(packet, bytes);

	memcpy(payload, "hello", 5);
	g_assert_cmpmem(bytes, packet_finish(bytes, payload + 5), xrc_write, sizeof(xrc_write));
}

static void layout(void)
{
	struct packet parsed;

	assert_builds_sample(&xrc_write_fields);
	g_assert_true(packet_parse(&parsed, xrc_write, sizeof(xrc_write)));
	g_assert_cmpmem(parsed.payload, parsed.payload_length, "hello", 5);
	assert_builds_sample(&parsed);
}

/* The buffers are exactly as long as the packets, so a read beyond one is caught. */
static void damaged_packets_stay_in_bounds(void)
{
	GRand *random = g_rand_new_with_seed(1);
	unsigned int parsed = 0;

	for (unsigned int round = 0; round < 100000; round++) {
		g_autofree uint8_t *bytes = NULL;
		size_t words = g_rand_int_range(random, 2, sizeof(xrc_write) / 4 + 1);
		size_t length = words * 4 + VCRC_BYTES;
		struct packet packet;

		bytes = g_memdup2(xrc_write, length);
		bytes[1] ^= g_rand_boolean(random);
		bytes[5] = words;
		bytes[g_rand_int_range(random, 0, length)] = g_rand_int(random);
		if (!packet_parse(&packet, bytes, length))
			continue;
		parsed++;
		g_assert_cmpuint(packet.payload - bytes + packet.payload_length, <=,
				 length - ICRC_BYTES - VCRC_BYTES);
	}
	g_assert_cmpuint(parsed, >, 1000);
	g_rand_free(random);
}

void add_packet_tests(void)
{
	g_test_add_func("/packet/layout", layout);
	g_test_add_func("/packet/damaged", damaged_packets_stay_in_bounds);
}
