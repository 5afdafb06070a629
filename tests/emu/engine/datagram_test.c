// SPDX-License-Identifier: GPL-2.0
#include "rig.h"

static const uint8_t group[GID_BYTES] = { 0xff, 0x12 };
static struct qp *a, *b;

static struct send_wr *datagram(uint32_t qpn, uint32_t length)
{
	struct send_wr *wr = work(WR_SEND, at(0, length), 0);

	wr->path.dlid = right->ports[0].lid;
	wr->dest_qpn = qpn;
	wr->qkey = QKEY;
	return wr;
}

static void send_datagram(struct qp *qp, const struct send_wr *wr)
{
	post(qp, wr);
	g_assert_true(expect(left, WC_SUCCESS).is_send);
	settle();
}

static void global_header_comes_first(void)
{
	struct completion received;
	struct send_wr *wr;

	pair_new(QP_UD, &a, &b);
	wr = datagram(b->qpn, MTU);
	wr->path.has_grh = true;
	port_get_gid(&right->ports[0], 0, wr->path.dgid);
	post_receive(b, at(0, GRH_BYTES + MTU));
	send_datagram(a, wr);

	received = expect(right, WC_SUCCESS);
	g_assert_true(received.has_grh);
	g_assert_cmpuint(received.byte_count, ==, GRH_BYTES + MTU);
	g_assert_cmpuint(received.source_qpn, ==, a->qpn);
	g_assert_cmpuint(received.slid, ==, left->ports[0].lid);
	g_assert_cmpmem(right->memory + 24, GID_BYTES, wr->path.dgid, GID_BYTES);
	assert_copied(0, GRH_BYTES, MTU);

	post(a, datagram(b->qpn, MTU + 1));
	expect(left, WC_LOCAL_LENGTH_ERROR);
}

static void keys_are_enforced(void)
{
	struct send_wr *wr;

	pair_new(QP_UD, &a, &b);
	post_receive(b, at(0, 100));
	wr = datagram(b->qpn, 8);
	wr->qkey++;
	send_datagram(a, wr);
	g_assert_cmpuint(right->ports[0].qkey_violations, ==, 1);

	/* Another partition; then two limited members; then a full and a limited one. */
	b->attr.path.pkey_index = 2;
	send_datagram(a, datagram(b->qpn, 8));
	a->attr.path.pkey_index = 2;
	send_datagram(a, datagram(b->qpn, 8));
	g_assert_cmpuint(right->ports[0].pkey_violations, ==, 2);
	expect_nothing(right);
	a->attr.path.pkey_index = 1;
	send_datagram(a, datagram(b->qpn, 8));
	expect(right, WC_SUCCESS);
}

static void management(void)
{
	struct qp *smi, *peer_smi;
	struct send_wr *wr;

	pair_new(QP_SMI, &smi, &peer_smi);
	pair_new(QP_GSI, &a, &b);
	post_receive(peer_smi, at(0, 300));
	post_receive(b, at(0, 300));

	send_datagram(a, datagram(0, 256));
	send_datagram(smi, datagram(1, 256));
	expect_nothing(right);

	send_datagram(smi, datagram(0, 256));
	g_assert_true(expect(right, WC_SUCCESS).qp == peer_smi);

	wr = datagram(1, 256);
	wr->qkey = QKEY_GSI;
	a->attr.path.pkey_index = 1;
	send_datagram(a, wr);
	g_assert_cmpuint(expect(right, WC_SUCCESS).pkey_index, ==, 1);
}

static void software_built_headers(void)
{
	const struct packet headers = {
		.lrh = { .vl = VL_MANAGEMENT, .dlid = LID_PERMISSIVE, .slid = LID_PERMISSIVE },
		.service = BTH_UD,
		.operation = BTH_SEND_ONLY,
		.payload_length = 255,
	};
	struct send_wr *wr = work(WR_RAW, at(0, 255), 0);

	pair_new(QP_SMI, &a, &b);
	post_receive(b, at(0, 300));
	wr->inline_length = packet_write_headers(&headers, wr->inline_data) - wr->inline_data;
	send_datagram(a, wr);
	g_assert_cmpuint(expect(right, WC_SUCCESS).byte_count, ==, GRH_BYTES + 255);
	assert_copied(0, GRH_BYTES, 255);

	wr->sges[0].length = 100;
	post(a, wr);
	expect(left, WC_LOCAL_QP_OPERATION_ERROR);
	g_assert_cmpuint(wire.violations--, ==, 1);
}

static void multicast_loopback(void)
{
	struct qp *neighbour = qp_new(left, QP_UD, NULL);
	struct send_wr *wr = datagram(QPN_MULTICAST, 8);

	pair_new(QP_UD, &a, &b);
	qp_start(neighbour);
	wr->signaled = false;
	wr->path.dlid = LID_MULTICAST_BASE;
	wr->path.has_grh = true;
	memcpy(wr->path.dgid, group, GID_BYTES);
	mcast_attach(&left->engine, group, a->qpn, true);
	mcast_attach(&left->engine, group, neighbour->qpn, true);
	mcast_attach(&right->engine, group, b->qpn, true);
	for (unsigned int i = 0; i < 2; i++) {
		post_receive(a, at(0, 100));
		post_receive(neighbour, at(0, 100));
		post_receive(b, at(0, 100));
	}
	post(a, wr);
	g_assert_true(expect(left, WC_SUCCESS).qp == neighbour);
	expect(right, WC_SUCCESS);

	mcast_attach(&left->engine, group, a->qpn, false);
	g_assert_true(mcast_detach(&left->engine, group, neighbour->qpn));
	g_assert_true(mcast_detach(&right->engine, group, b->qpn));
	g_assert_cmpuint(mcast_group_count(&right->engine), ==, 0);
	post(a, wr);
	g_assert_true(expect(left, WC_SUCCESS).qp == a);
}

void add_datagram_tests(void)
{
	rig_test("/datagram/global-header", global_header_comes_first);
	rig_test("/datagram/keys", keys_are_enforced);
	rig_test("/datagram/management", management);
	rig_test("/datagram/software-headers", software_built_headers);
	rig_test("/datagram/multicast", multicast_loopback);
}
