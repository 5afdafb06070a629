// SPDX-License-Identifier: GPL-2.0
#include "engine/roce_packet.h"
#include "rig.h"

enum gid_index { V1, V2_IPV6, V2_IPV4, GID_KINDS };

/* A congestion notification from a ConnectX-4 Lx, as the Scapy project published it. */
static const uint8_t real_frame[] = {
	0xe4, 0x1d, 0x2d, 0xab, 0x2b, 0xc2, 0x7c, 0xfe, 0x90, 0x64, 0x3b, 0x32, 0x08, 0x00,
	0x45, 0xc2, 0x00, 0x3c, 0x71, 0x8c, 0x40, 0x00, 0x40, 0x11, 0x91, 0x61,
	10, 0, 17, 1, 10, 0, 18, 1,
	0x00, 0x00, 0x12, 0xb7, 0x00, 0x28, 0x00, 0x00,
	0x81, 0x00, 0xff, 0xff, 0x40, 0x00, 0x01, 0x18, 0x00, 0x00, 0x00, 0x00,
	[70] = 0x82, 0xfd, 0x00, 0x2a,
};

static struct qp *a, *b;

static void real_cards_crc(void)
{
	size_t icrc = sizeof(real_frame) - ICRC_BYTES;
	uint8_t bytes[sizeof(real_frame)] = {};
	struct packet packet;

	memcpy(bytes, real_frame, icrc);
	g_assert_cmpmem(bytes, roce_finish(bytes, bytes + icrc), real_frame, sizeof(real_frame));
	g_assert_true(roce_parse(&packet, bytes, sizeof(bytes), ROCE_UDP_PORT));
	g_assert_cmphex(packet.dest_qpn, ==, 0x118);
	g_assert_cmphex(packet.grh.traffic_class, ==, 0xc2);
	g_assert_cmpmem(packet.grh.dgid + 10, 6, "\xff\xff\x0a\x00\x12\x01", 6);

	bytes[icrc - 1]++;
	g_assert_false(roce_parse(&packet, bytes, sizeof(bytes), ROCE_UDP_PORT));
	for (size_t length = 1; length < sizeof(real_frame); length++) {
		uint8_t *cut = g_memdup2(real_frame, length);

		g_assert_false(roce_parse(&packet, cut, length, ROCE_UDP_PORT));
		g_free(cut);
	}
}

static void turn_to_ethernet(struct side *side)
{
	struct roce_gid *gids = side->engine.ports[0].gids;
	struct port *port = &side->ports[0];

	port->link_layer = LINK_ETHERNET;
	port->mac = 0x020000000000 | port->lid;
	gids[V1] = (struct roce_gid){ ROCE_V1, { 0xfe, 0x80, [15] = port->lid } };
	gids[V2_IPV6] = (struct roce_gid){ ROCE_V2, { 0xfd, [15] = port->lid } };
	gids[V2_IPV4] = (struct roce_gid){ ROCE_V2, { [10] = 0xff, 0xff, 192, 0, 2, port->lid } };
}

static struct path path_between(struct side *from, struct side *to, enum gid_index index)
{
	struct path path = {
		.port = 1,
		.ack_timeout = 1,
		.sgid_index = index,
		.traffic_class = 0x68,
		.hop_limit = 9,
		.roce = { .smac = from->ports[0].mac, .dmac = to->ports[0].mac },
	};

	memcpy(path.dgid, to->engine.ports[0].gids[index].gid, GID_BYTES);
	return path;
}

static void roce_pair_new(enum qp_type type, enum gid_index index)
{
	turn_to_ethernet(left);
	turn_to_ethernet(right);
	pair_new(type, &a, &b);
	a->attr.path = path_between(left, right, index);
	b->attr.path = path_between(right, left, index);
}

static void every_encapsulation(void)
{
	for (unsigned int i = 0; i < 2 * GID_KINDS; i++) {
		enum gid_index index = i % GID_KINDS;
		uint32_t offset = i * 2000, length = 600 + i;
		const struct packet *first;

		roce_pair_new(QP_RC, index);
		a->attr.path.roce.tagged = i >= GID_KINDS;
		a->attr.path.roce.tag = 0x6005;
		g_array_set_size(wire.log, 0);
		post(a, work(WR_WRITE, at(offset, length), offset));
		post(a, work(WR_READ, at(offset + length, length), offset + length));
		expect(left, WC_SUCCESS);
		expect(left, WC_SUCCESS);
		assert_copied(offset, offset, 2 * length);

		first = &g_array_index(wire.log, struct packet, 0);
		g_assert_cmpint(first->roce.version, ==, index == V1 ? ROCE_V1 : ROCE_V2);
		g_assert_cmpint(first->ipv4, ==, index == V2_IPV4);
		g_assert_cmpint(first->lrh.sl, ==, i >= GID_KINDS ? 3 : 0);
		g_assert_cmphex(first->grh.traffic_class, ==, 0x68);
		g_assert_cmpuint(first->grh.hop_limit, ==, 9);
	}
}

static void ipv4_header_stands_in_for_the_grh(void)
{
	static const uint8_t start[IPV4_BYTES + 2] = { [IPV4_BYTES] = 0x45, 0x68 };
	struct send_wr *wr = work(WR_SEND, at(0, 9), 0);

	roce_pair_new(QP_UD, V2_IPV4);
	wr->path = a->attr.path;
	wr->dest_qpn = b->qpn;
	wr->qkey = QKEY;
	post_receive(b, at(0, 100));
	post(a, wr);
	expect(left, WC_SUCCESS);
	g_assert_true(expect(right, WC_SUCCESS).has_grh);
	g_assert_cmpmem(right->memory, sizeof(start), start, sizeof(start));
	assert_copied(0, GRH_BYTES, 9);
}

static void assert_unanswered(void)
{
	a->attr.retry_count = 0;
	post(a, work(WR_WRITE, at(0, 8), 0));
	expect(left, WC_RETRY_EXCEEDED);
}

static void strangers(void)
{
	roce_pair_new(QP_RC, V2_IPV4);
	a->attr.path.dgid[15]++;
	assert_unanswered();
	roce_pair_new(QP_RC, V2_IPV4);
	a->attr.path.roce.dmac++;
	assert_unanswered();
	g_assert_cmpuint(right->other_frames, ==, 2);

	roce_pair_new(QP_RC, V1);
	left->engine.ports[0].gids[V1].version = 0;
	assert_unanswered();
	g_assert_cmpuint(wire.log->len, ==, 2);
}

static void own_mac_loops_back(void)
{
	turn_to_ethernet(left);
	a = qp_new(left, QP_RC, NULL);
	qp_aim(a, a);
	a->attr.path = path_between(left, left, V2_IPV6);
	qp_start(a);
	post(a, work(WR_WRITE, at(0, 1000), 5000));
	expect(left, WC_SUCCESS);
	g_assert_cmpmem(left->memory, 1000, left->memory + 5000, 1000);
	g_assert_cmpuint(wire.log->len, ==, 0);
}

static void plain_frames(void)
{
	struct completion received;

	pair_new(QP_ETHERNET, &a, &b);
	post_receive(b, at(0, 9000));
	post(a, work(WR_SEND, at(0, 9000), 0));
	post(a, work(WR_SEND, at(0, 60), 0));
	expect(left, WC_SUCCESS);
	expect(left, WC_SUCCESS);
	received = expect(right, WC_SUCCESS);
	g_assert_cmpuint(received.byte_count, ==, 9000);
	g_assert_true(received.frame_details == &wire);
	assert_copied(0, 0, 9000);
	g_assert_cmpuint(right->engine.ports[0].counters.out_of_buffer, ==, 1);
}

void add_roce_tests(void)
{
	g_test_add_func("/roce/real-crc", real_cards_crc);
	rig_test("/roce/encapsulations", every_encapsulation);
	rig_test("/roce/ipv4-datagram", ipv4_header_stands_in_for_the_grh);
	rig_test("/roce/strangers", strangers);
	rig_test("/roce/loopback", own_mac_loops_back);
	rig_test("/roce/frames", plain_frames);
}
