// SPDX-License-Identifier: GPL-2.0
/* Addressing: service levels, global routes, replies and path migration. */
#include <stdio.h>

#include "case.h"

#define LENGTH 100
#define ALTERNATE_SL 3

static void send_across(struct end *end, bool sending)
{
	if (!sending)
		post_recv(end, 0, LENGTH);
	meet();
	if (sending) {
		pattern_fill(end->buffer, LENGTH, ++seed);
		post_send(end, LENGTH);
		expect_ok(end->send_cq);
	} else {
		expect_ok(end->recv_cq);
		check_pattern(end->buffer, LENGTH, ++seed);
	}
}

static void round_trip(struct end *end)
{
	send_across(end, requester);
	send_across(end, !requester);
}

static void global_route(struct device *dev, const struct test_case *self)
{
	struct end_config config = end_defaults(dev, self->transport);

	config.global = true;
	round_trip(pair_create(dev, &config));
}

static void check_grh(struct end *end, const struct ibv_global_route *route)
{
	struct ibv_grh *grh = (void *)end->buffer;

	check_equal(be32toh(grh->version_tclass_flow),
		    6 << 28 | route->traffic_class << 20 | route->flow_label);
	check_equal(grh->hop_limit, route->hop_limit);
	check_bytes(&grh->sgid, &end->peer.gid, sizeof(grh->sgid));
	check_bytes(&grh->dgid, &end->self.gid, sizeof(grh->dgid));
}

/* A datagram's completion says enough to answer it. */
static void datagram_reply(struct device *dev, const struct test_case *self)
{
	struct end_config config = end_defaults(dev, UD);
	struct ibv_ah_attr path;
	struct ibv_wc wc;
	struct end *end;

	config.global |= self->variant;
	end = pair_create(dev, &config);
	path = end_path(end);
	path.sl = 5;
	path.grh.traffic_class = 0x5c;
	path.grh.flow_label = 0xabcde;
	post_recv(end, 0, LENGTH);
	meet();
	if (requester) {
		end->ah = made(ibv_create_ah(dev->pd, &path));
		post_send(end, 0);
	}

	wc = expect_ok(end->recv_cq);
	check_equal(wc.slid, end->peer.lid);
	check_equal(wc.sl, path.sl);
	check_equal(!!(wc.wc_flags & IBV_WC_GRH), config.global);
	if (!requester) {
		if (config.global)
			check_grh(end, &path.grh);
		end->ah = made(ibv_create_ah_from_wc(dev->pd, &wc, (void *)end->buffer,
						     chosen.port));
		post_send(end, 0);
	}
	expect_ok(end->send_cq);
}

/* A QP is armed once it has heard that its peer has an alternate path too. */
static struct end *pair_armed(struct device *dev, uint8_t alternate_port)
{
	struct end_config config = end_defaults(dev, RC);
	struct ibv_qp_attr attr = {
		.alt_port_num = alternate_port,
		.alt_timeout = 15,
		.path_mig_state = IBV_MIG_REARM,
	};
	struct ibv_port_attr port;
	struct end *end;

	require_flag(dev, IBV_DEVICE_AUTO_PATH_MIG, "path migration");
	must(ibv_query_port(dev->context, alternate_port, &port));
	exchange(&port.lid, sizeof(port.lid));
	config.timeout = 12;
	end = pair_create(dev, &config);
	attr.alt_ah_attr = end_path(end);
	attr.alt_ah_attr.dlid = port.lid;
	attr.alt_ah_attr.port_num = alternate_port;
	attr.alt_ah_attr.sl = ALTERNATE_SL;
	must(ibv_modify_qp(end->qp, &attr, IBV_QP_ALT_PATH | IBV_QP_PATH_MIG_STATE));
	round_trip(end);
	round_trip(end);

	attr = qp_query(end->qp);
	check_equal(attr.path_mig_state, IBV_MIG_ARMED);
	check_equal(attr.ah_attr.sl, 0);
	check_equal(attr.alt_ah_attr.sl, ALTERNATE_SL);
	check_equal(attr.alt_ah_attr.dlid, port.lid);
	check_equal(attr.alt_port_num, alternate_port);
	check_equal(attr.alt_timeout, 15);
	meet();
	return end;
}

static void check_migrated(struct end *end, uint8_t port)
{
	struct ibv_qp_attr attr = qp_query(end->qp);

	check_equal(attr.path_mig_state, IBV_MIG_MIGRATED);
	check_equal(attr.ah_attr.sl, ALTERNATE_SL);
	check_equal(attr.ah_attr.port_num, port);
	round_trip(end);
}

static void migrate(struct device *dev, const struct test_case *self)
{
	struct ibv_qp_attr attr = { .path_mig_state = IBV_MIG_MIGRATED };
	struct end *end = pair_armed(dev, chosen.port);

	if (requester)
		must(ibv_modify_qp(end->qp, &attr, IBV_QP_PATH_MIG_STATE));
	round_trip(end);
	if (!requester)
		expect_event(dev, IBV_EVENT_PATH_MIG, end->qp);
	check_migrated(end, chosen.port);
}

/* Whoever runs this case pulls the requester's first link when told to. */
static void fail_over(struct device *dev, const struct test_case *self)
{
	struct ibv_async_event event;
	struct end *end;

	require(dev->attr.phys_port_cnt > 1, "no second port");
	end = pair_armed(dev, 2);
	if (requester) {
		fprintf(stderr, "pull the link of port 1\n");
		check(readable(dev->context->async_fd, PATIENCE_MS), "the link stayed up");
		must(ibv_get_async_event(dev->context, &event));
		check_equal(event.event_type, IBV_EVENT_PORT_ERR);
		check_equal(event.element.port_num, 1);
	}
	round_trip(end);
	expect_event(dev, IBV_EVENT_PATH_MIG, end->qp);
	check_migrated(end, 2);
}

const struct test_case path_cases[] = {
	{ "path/global-rc", PAIRED, global_route, RC },
	{ "path/global-uc", PAIRED, global_route, UC },
	{ "path/reply", PAIRED, datagram_reply, UD, false },
	{ "path/global-reply", PAIRED, datagram_reply, UD, true },
	{ "path/migrate", PAIRED, migrate },
	{ "failover/link-pulled", PAIRED, fail_over },
	{}
};
