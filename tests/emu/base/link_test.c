// SPDX-License-Identifier: GPL-2.0

#include <unistd.h>

#include "fault/fault.h"
#include "rig.h"

static void send_data(struct port *port, u16 dlid, u16 pkey)
{
	struct packet headers = { .lrh = { .dlid = dlid, .slid = port->lid }, .pkey = pkey };
	u8 payload[MAD_SIZE] = {};

	port_send(port, mad_frame(&headers, payload));
	rig_settle();
}

static void test_delivery_by_lid(struct rig *rig)
{
	struct port *port = rig->cards[0].port;

	port_enable(rig->cards[1].port, true);
	send_data(port, 0x201, DEFAULT_PKEY);
	rig_assert_received(rig, "001");
	send_data(port, 0x001, DEFAULT_PKEY);
	rig_assert_received(rig, "101");
	send_data(port, 0xc001, DEFAULT_PKEY);
	rig_assert_received(rig, "112");
	send_data(port, 0x777, DEFAULT_PKEY);
	rig_assert_received(rig, "112");

	g_assert_cmpuint(port->peer->counters.relay_errors, ==, 1);
	g_assert_cmpuint(port->counters.sent.unicast_bytes, ==, 2 * 288);
	g_assert_cmpuint(port->counters.sent.multicast_packets, ==, 1);
}

static void test_a_link_needs_its_gate_and_its_cable(struct rig *rig)
{
	struct rig_card *gated = &rig->cards[1];

	g_assert_cmpint(gated->port->state, ==, PORT_DOWN);
	port_enable(gated->port, true);
	g_assert_cmphex(gated->changes, ==, BIT(PORT_WENT_ACTIVE));

	port_plug(gated->port, false);
	g_assert_true(gated->changes & BIT(PORT_WENT_DOWN));
	send_data(rig->cards[0].port, 0x101, DEFAULT_PKEY);
	send_data(gated->port, 0x001, DEFAULT_PKEY);
	rig_assert_received(rig, "000");

	port_plug(gated->port, true);
	send_data(rig->cards[0].port, 0x101, DEFAULT_PKEY);
	rig_assert_received(rig, "010");
	g_assert_cmpuint(gated->port->counters.link_downed, ==, 1);
}

static void test_the_switch_enforces_partitions(struct rig *rig)
{
	struct port *from = rig->cards[0].port, *to = rig->cards[2].port;

	from->peer->management->check_inbound = true;
	to->peer->management->check_outbound = true;
	send_data(from, to->lid, 0x8123);
	from->peer->pkeys[1] = 0x0123;
	send_data(from, to->lid, 0x8123);
	rig_assert_received(rig, "000");
	g_assert_cmpuint(from->peer->counters.receive_constraint_errors, ==, 1);
	g_assert_cmpuint(to->peer->counters.send_constraint_errors, ==, 1);

	to->peer->pkeys[1] = 0x0123;
	send_data(from, to->lid, 0x8123);
	rig_assert_received(rig, "001");
}

static void test_limited_members_need_a_full_one(struct rig *rig)
{
	struct port *port = rig->cards[0].port;

	port->pkeys[5] = 0x0123;
	g_assert_cmpint(port_find_pkey(port, 0x8123), ==, 5);
	g_assert_cmpint(port_find_pkey(port, 0x0123), ==, -1);
	g_assert_cmpint(port_find_pkey(port, 0x7fff), ==, 0);
	g_assert_cmpint(port_find_pkey(port, 0x8000), ==, -1);
}

static u64 losses_among_64(struct rig *rig, const char *fault)
{
	u64 lost = 0;

	g_assert_true(fault_set(fault, NULL));
	for (int i = 0; i < 64; i++) {
		rig->cards[2].received = 0;
		send_data(rig->cards[0].port, 0x201, DEFAULT_PKEY);
		lost = lost << 1 | !rig->cards[2].received;
	}
	return lost;
}

static void test_drops_follow_the_seed(struct rig *rig)
{
	u64 lost = losses_among_64(rig, "drop=25,seed=7");

	g_assert_cmpint(abs(__builtin_popcountll(lost) - 16), <=, 8);
	g_assert_cmphex(losses_among_64(rig, "drop=25,seed=7"), ==, lost);
	g_assert_cmphex(losses_among_64(rig, "drop=25,seed=8"), !=, lost);
	g_assert_cmphex(losses_among_64(rig, "drop=100"), ==, UINT64_MAX);
	g_assert_cmphex(losses_among_64(rig, "drop=100,card=2"), ==, 0);
	g_assert_cmphex(losses_among_64(rig, "drop=100,card=0"), ==, UINT64_MAX);
	g_assert_cmphex(losses_among_64(rig, "clear"), ==, 0);
	g_assert_cmphex(losses_among_64(rig, "drop=0"), ==, 0);
}

static void test_captured_crcs_are_a_real_cards(struct rig *rig)
{
	/*
	 * An RDMA read request from a capture quoted on a public mailing list.
	 * The quotation leaves out the BTH's flags and PSN: they were solved from
	 * the ICRC, and the VCRC then agreed.
	 */
	static const u8 request[] = {
		0x00, 0x02, 0x00, 0x0b, 0x00, 0x0a, 0x00, 0x05,
		0x0c, 0x40, 0xff, 0xff, 0x00, 0x00, 0x02, 0x40, 0x80, 0x9e, 0x78, 0x2d,
		0x9a, 0x19, 0x5f, 0x87, 0xd8, 0x79, 0xe0, 0x00,
		0x70, 0x01, 0x03, 0x7a, 0x00, 0x00, 0x0f, 0xaf,
		0xd4, 0x92, 0xa3, 0xe1, 0x87, 0x36,
	};
	g_autofree char *path = NULL, *file = NULL;
	struct frame *frame = frame_new();
	size_t size;

	close(g_file_open_tmp(NULL, &path, NULL));
	g_assert_true(capture_open(path, NULL));
	frame->length = sizeof(request);
	memset(frame->data, 0, sizeof(request));
	memcpy(frame->data, request, sizeof(request) - ICRC_BYTES - VCRC_BYTES);
	port_send(rig->cards[0].port, frame);
	capture_close();

	g_assert_true(g_file_get_contents(path, &file, &size, NULL));
	unlink(path);
	g_assert_cmpmem(file + size - sizeof(request), sizeof(request), request, sizeof(request));
}

void add_link_tests(void)
{
	rig_add("/link/delivery-by-lid", test_delivery_by_lid);
	rig_add("/link/gate-and-cable", test_a_link_needs_its_gate_and_its_cable);
	rig_add("/link/switch-enforces-partitions", test_the_switch_enforces_partitions);
	rig_add("/link/limited-members", test_limited_members_need_a_full_one);
	rig_add("/link/drops-follow-the-seed", test_drops_follow_the_seed);
	rig_add("/link/captured-crcs", test_captured_crcs_are_a_real_cards);
}
