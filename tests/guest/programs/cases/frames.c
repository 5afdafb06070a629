// SPDX-License-Identifier: GPL-2.0
/*
 * Raw-packet QPs, flows and RSS. The requester sends and the responder receives.
 *
 * Frames arrive in order, so one that went the wrong way is found where the next
 * right one is expected.
 */
#include <netinet/in.h>

#include "case.h"
#include "frame.h"

#define LOG_WQS 2
#define RSS_FLOWS 64

struct wire {
	struct tap *tap;
	struct frame frame;	/* a plain one, to the responder's netdev */
	int netdev;
};

static struct wire wire_open(struct device *dev)
{
	struct wire wire = {
		.frame = { .protocol = IPPROTO_UDP, .host = 1, .port = 5000, .length = 100 },
	};
	uint8_t *own = requester ? wire.frame.from : wire.frame.to;
	uint8_t *other = requester ? wire.frame.to : wire.frame.from;

	wire.netdev = netdev_listen(dev, own);
	memcpy(other, own, ETH_ALEN);
	exchange(other, ETH_ALEN);
	wire.tap = tap_open(dev, 0);
	return wire;
}

static struct ibv_flow *steer(struct ibv_qp *qp, const struct frame *like, int match, int priority)
{
	return requester ? NULL : made(flow_try(qp, like, match, priority));
}

static void unsteer(struct ibv_flow *flow)
{
	if (flow)
		must(ibv_destroy_flow(flow));
}

static void send_frame(struct wire *wire, const struct frame *frame)
{
	meet();
	if (requester)
		tap_send(wire->tap, frame);
}

static void reaches_tap(struct wire *wire, const struct frame *frame, struct tap *tap)
{
	send_frame(wire, frame);
	if (!requester)
		tap_expect(tap, frame);
}

static void reaches_netdev(struct wire *wire, const struct frame *frame)
{
	send_frame(wire, frame);
	if (!requester)
		netdev_expect(wire->netdev, frame);
}

static void to_netdev(struct device *dev, const struct test_case *self)
{
	struct wire wire = wire_open(dev);

	for (wire.frame.length = ETH_ZLEN; wire.frame.length <= ETH_FRAME_LEN; wire.frame.length += 727)
		reaches_netdev(&wire, &wire.frame);
}

/* More frames than the ring holds. */
static void to_qp(struct device *dev, const struct test_case *self)
{
	struct wire wire = wire_open(dev);
	struct ibv_flow *flow = steer(wire.tap->qp, &wire.frame, MATCH_MAC, 0);

	for (int i = 0; i < TAP_DEPTH + 20; i++) {
		wire.frame.length = ETH_ZLEN + random_below(&seed, ETH_FRAME_LEN - ETH_ZLEN + 1);
		reaches_tap(&wire, &wire.frame, wire.tap);
	}
	unsteer(flow);
	tap_close(wire.tap);
}

static void to_group(struct device *dev, const struct test_case *self)
{
	struct wire wire = wire_open(dev);
	struct tap *second = tap_open(dev, 0);

	memcpy(wire.frame.to, "\x01\x00\x5e\x01\x02\x03", ETH_ALEN);
	steer(wire.tap->qp, &wire.frame, MATCH_MAC, 0);
	steer(second->qp, &wire.frame, MATCH_MAC, 0);
	reaches_tap(&wire, &wire.frame, wire.tap);
	if (!requester)
		tap_expect(second, &wire.frame);
}

static void spread(struct device *dev, const struct test_case *self)
{
	uint8_t key[RSS_KEY_BYTES];
	struct wire wire = wire_open(dev);
	struct tap *taps[1 << LOG_WQS] = {};

	pattern_fill(key, sizeof(key), seed);
	if (!requester) {
		for (size_t i = 0; i < ARRAY_SIZE(taps); i++)
			taps[i] = tap_open_wq(dev, i ? 0 : LOG_WQS);
		steer(taps_join(dev, taps, LOG_WQS, key), &wire.frame, MATCH_MAC, 0);
	}
	for (int i = 0; i < RSS_FLOWS; i++) {
		wire.frame.host = i / 8;
		wire.frame.port = 5000 + i % 8;
		reaches_tap(&wire, &wire.frame,
			    taps[frame_toeplitz(&wire.frame, key) % ARRAY_SIZE(taps)]);
	}
}

enum field { HOST4, HOST6, UDP_PORT, TCP_PORT, VLAN };

/* The rule takes its own frames. The netdev gets the rest, and all once the rule is gone. */
static void one_field(struct device *dev, const struct test_case *self)
{
	static const int matches[] = { MATCH_HOST, MATCH_HOST, MATCH_PORT, MATCH_PORT, MATCH_VLAN };
	struct wire wire = wire_open(dev);
	struct frame *taken = &wire.frame, missed;
	struct ibv_flow *flow;

	taken->ipv6 = self->variant == HOST6;
	taken->protocol = self->variant == TCP_PORT ? IPPROTO_TCP : IPPROTO_UDP;
	missed = *taken;
	missed.host += matches[self->variant] == MATCH_HOST;
	missed.port += matches[self->variant] == MATCH_PORT;
	taken->vlan = self->variant == VLAN ? 100 : 0;

	flow = steer(wire.tap->qp, taken, MATCH_MAC | matches[self->variant], 0);
	for (int i = 0; i < 2; i++) {
		reaches_tap(&wire, taken, wire.tap);
		reaches_netdev(&wire, &missed);
	}
	unsteer(flow);
	taken->length++;
	reaches_netdev(&wire, taken);
}

/* The rules are made in each order, since a table may go before or after another. */
static void priorities(struct device *dev, const struct test_case *self)
{
	static const int orders[][3] = { { 0, 1, 2 }, { 2, 1, 0 }, { 1, 2, 0 }, { 0, 2, 1 } };
	struct wire wire = wire_open(dev);
	struct tap *taps[] = { wire.tap, tap_open(dev, 0), tap_open(dev, 0) };
	struct ibv_flow *flows[3];

	for (size_t round = 0; round < ARRAY_SIZE(orders); round++) {
		for (const int *n = orders[round]; n < orders[round] + 3; n++)
			flows[*n] = steer(taps[*n]->qp, &wire.frame, MATCH_PORT, 3 * *n);
		for (int first = 0; first < 3; first++, wire.frame.length++) {
			reaches_tap(&wire, &wire.frame, taps[first]);
			unsteer(flows[first]);
		}
		reaches_netdev(&wire, &wire.frame);
	}
}

static void pass_on(struct device *dev, const struct test_case *self)
{
	struct wire wire = wire_open(dev);
	struct tap *later = tap_open(dev, 0);

	steer(wire.tap->qp, &wire.frame, MATCH_PORT | THEN_PASS_ON, 0);
	reaches_tap(&wire, &wire.frame, wire.tap);
	if (!requester)
		netdev_expect(wire.netdev, &wire.frame);

	steer(later->qp, &wire.frame, MATCH_PORT, 1);
	wire.frame.length++;
	reaches_tap(&wire, &wire.frame, wire.tap);
	if (!requester)
		tap_expect(later, &wire.frame);
	wire.frame.port++;
	reaches_netdev(&wire, &wire.frame);
}

static void drop(struct device *dev, const struct test_case *self)
{
	struct wire wire = wire_open(dev);

	steer(wire.tap->qp, &wire.frame, MATCH_PORT | THEN_DROP, 0);
	send_frame(&wire, &wire.frame);
	wire.frame.port++;
	reaches_netdev(&wire, &wire.frame);
	expect_empty(wire.tap->cq);
}

/* Many rules of many shapes, so that groups and tables fill. */
static void many_rules(struct device *dev, const struct test_case *self)
{
	static const int shapes[] = { MATCH_PORT, MATCH_PORT | MATCH_MAC, MATCH_PORT | MATCH_HOST };
	struct wire wire = wire_open(dev);
	struct tap *taps[] = { wire.tap, tap_open(dev, 0) };
	struct ibv_flow *flows[300];

	for (size_t i = 0; i < ARRAY_SIZE(flows); i++) {
		wire.frame.port = 5000 + i;
		flows[i] = steer(taps[i % 2]->qp, &wire.frame, shapes[i % 3], 0);
	}
	for (size_t i = 0; i < ARRAY_SIZE(flows); i += 13) {
		wire.frame.port = 5000 + i;
		reaches_tap(&wire, &wire.frame, taps[i % 2]);
		unsteer(flows[i]);
		wire.frame.length++;
		reaches_netdev(&wire, &wire.frame);
	}
}

/* A default rule gets what neither another rule nor the netdev wants. */
static void leftovers(struct device *dev, const struct test_case *self)
{
	struct ibv_flow_attr rest = {
		.type = IBV_FLOW_ATTR_ALL_DEFAULT, .size = sizeof(rest), .port = chosen.port,
	};
	struct wire wire = wire_open(dev);

	if (!requester)
		made(ibv_create_flow(wire.tap->qp, &rest));
	reaches_netdev(&wire, &wire.frame);
	memcpy(wire.frame.to, "\x01\x00\x5e\x01\x02\x03", ETH_ALEN);
	reaches_tap(&wire, &wire.frame, wire.tap);
}

static void flush(struct device *dev, const struct test_case *self)
{
	struct tap *tap = tap_open(dev, 0);

	check_equal(qp_query(tap->qp).qp_state, IBV_QPS_RTS);
	qp_move(tap->qp, IBV_QPS_ERR);
	for (int slot = 0; slot < TAP_DEPTH; slot++)
		check_equal(expect(tap->cq, IBV_WC_WR_FLUSH_ERR).wr_id, slot);
	check_equal(qp_query(tap->qp).qp_state, IBV_QPS_ERR);
	qp_move(tap->qp, IBV_QPS_RESET);
	tap_close(tap);
}

static void rights(struct device *dev, const struct test_case *self)
{
	struct tap *tap = tap_open(dev, 0);
	struct ibv_qp_init_attr qp = {
		.qp_type = IBV_QPT_RAW_PACKET, .send_cq = tap->cq, .recv_cq = tap->cq,
		.cap = { 4, 4, 1, 1 },
	};

	give_up_root();
	not_made(ibv_create_qp(dev->pd, &qp), EPERM);
	check(!flow_try(tap->qp, &(struct frame){ { 2 } }, MATCH_MAC, 0), "no right was needed");
}

static void wq_rights(struct device *dev, const struct test_case *self)
{
	struct ibv_wq_init_attr wq = {
		.wq_type = IBV_WQT_RQ, .max_wr = 4, .max_sge = 1, .pd = dev->pd,
		.cq = cq_create(dev, 4, 0),
	};

	made(ibv_create_wq(dev->context, &wq));
	give_up_root();
	not_made(ibv_create_wq(dev->context, &wq), EPERM);
}

const struct test_case frame_cases[] = {
	{ "raw/send", PAIRED, to_netdev },
	{ "raw/flush", SOLO, flush },
	{ "raw/rights", SOLO, rights },
	{ "wq-rights", SOLO, wq_rights },
	{ "mac-flow/unicast", PAIRED, to_qp },
	{ "mac-flow/rss", PAIRED, spread },
	{ "steering/ipv4", PAIRED, one_field, .variant = HOST4 },
	{ "steering/ipv6", PAIRED, one_field, .variant = HOST6 },
	{ "steering/udp", PAIRED, one_field, .variant = UDP_PORT },
	{ "steering/tcp", PAIRED, one_field, .variant = TCP_PORT },
	{ "steering/vlan", PAIRED, one_field, .variant = VLAN },
	{ "steering/priorities", PAIRED, priorities },
	{ "steering/drop", PAIRED, drop },
	{ "steering/many", PAIRED, many_rules },
	{ "group-flow", PAIRED, to_group },
	{ "pass-on", PAIRED, pass_on },
	{ "leftovers", PAIRED, leftovers },
	{}
};
