// SPDX-License-Identifier: GPL-2.0
/* What is particular to RoCE: IP headers, and GIDs that come and go. */
#include <netinet/ip.h>
#include <stdio.h>
#include <unistd.h>

#include "case.h"

#define LENGTH 3000
#define TRAFFIC_CLASS 0x5c
#define HOP_LIMIT 9
#define ECN_BITS 3

/* Returns the status of a write and a read of what was written. */
static enum ibv_wc_status write_and_read(struct end *end)
{
	struct work read = work_of(end, IBV_WR_RDMA_READ, 0, LENGTH);
	enum ibv_wc_status status;

	pattern_fill(end->buffer, LENGTH, ++seed);
	work_post(end, work_of(end, IBV_WR_RDMA_WRITE, 0, LENGTH));
	read.sge.addr += PAGE;
	work_post(end, read);
	status = wait_wc(end->send_cq).status ?: wait_wc(end->send_cq).status;
	if (!status)
		check_pattern(end->buffer + PAGE, LENGTH, seed);
	return status;
}

static void connected(struct device *dev, const struct test_case *self)
{
	require_gid(dev, self->variant);
	check_equal(write_and_read(pair_open(dev, RC)), IBV_WC_SUCCESS);
}

/* An IPv4 header fills the second half of the GRH's place. */
static void check_ipv4_header(struct end *end)
{
	struct iphdr *ip = (void *)end->buffer + GRH_BYTES - sizeof(*ip);

	check_equal(ip->version, 4);
	check_equal(ip->tos & ~ECN_BITS, TRAFFIC_CLASS);
	check_equal(ip->ttl, HOP_LIMIT);
	check_bytes(&ip->saddr, &end->peer.gid.raw[12], sizeof(ip->saddr));
	check_bytes(&ip->daddr, &end->self.gid.raw[12], sizeof(ip->daddr));
}

static void check_ipv6_header(struct end *end)
{
	struct ibv_grh *grh = (void *)end->buffer;

	check_equal(be32toh(grh->version_tclass_flow) >> 20 & ~ECN_BITS,
		    6 << 8 | TRAFFIC_CLASS);
	check_equal(grh->hop_limit, HOP_LIMIT);
	check_bytes(&grh->sgid, &end->peer.gid, sizeof(grh->sgid));
	check_bytes(&grh->dgid, &end->self.gid, sizeof(grh->dgid));
}

static void datagram(struct device *dev, const struct test_case *self)
{
	enum gid_kind kind = self->variant;
	struct ibv_ah_attr path;
	struct end *end;

	require_gid(dev, kind);
	end = pair_open(dev, UD);
	path = end_path(end);
	path.grh.traffic_class = TRAFFIC_CLASS;
	path.grh.hop_limit = HOP_LIMIT;
	end->ah = made(ibv_create_ah(dev->pd, &path));
	pattern_fill(end->buffer + PAGE, 200, seed + requester);
	post_recv(end, 0, 200);
	meet();
	work_post(end, work_of(end, IBV_WR_SEND, PAGE, 200));

	check(expect_ok(end->recv_cq).wc_flags & IBV_WC_GRH, "no network header");
	check_pattern(end->buffer + GRH_BYTES, 200, seed + !requester);
	if (kind == GID_IPV4 || kind == GID_VLAN)
		check_ipv4_header(end);
	else
		check_ipv6_header(end);
}

static int empty_index(struct device *dev)
{
	struct ibv_gid_entry entry;

	for (int i = 0; i < dev->port.gid_tbl_len; i++)
		if (ibv_query_gid_ex(dev->context, chosen.port, i, &entry, 0) == ENODATA)
			return i;
	fail("the GID table is full");
}

/* The first empty index is the one whose address was removed last, if any was. */
static void stale_index(struct device *dev, const struct test_case *self)
{
	struct end_config config = end_defaults(dev, RC);
	struct end *end = end_create(dev, &config);
	struct ibv_qp_attr attr;
	int mask;

	require(is_roce(dev), "not a RoCE port");
	end->peer = end->self;
	end_raise(end, IBV_QPS_INIT);
	mask = end_transition(end, end->qp, IBV_QPS_RTR, &attr);
	attr.ah_attr.grh.sgid_index = empty_index(dev);
	check(ibv_modify_qp(end->qp, &attr, mask), "a QP took an empty GID");
	check(!ibv_create_ah(dev->pd, &attr.ah_attr), "an address handle took an empty GID");
	end_raise(end, IBV_QPS_RTR);
	end_raise(end, IBV_QPS_RTS);
	check_delivery(end, end);
}

/*
 * Moves data once for each byte of standard input and prints the status, so that
 * whoever runs the case can disturb the port in between, or meanwhile.
 */
static void on_demand(struct device *dev, const struct test_case *self)
{
	struct end_config config = end_defaults(dev, RC);
	struct end *end;
	char letter;

	config.timeout = 18;	/* eight tries last 8 s */
	end = pair_create(dev, &config);
	while (requester && read(STDIN_FILENO, &letter, 1) == 1) {
		enum ibv_wc_status status = write_and_read(end);

		fprintf(stderr, "%c: %s\n", letter, status ? "error" : "moved");
	}
}

const struct test_case roce_cases[] = {
	{ "roce/ipv4/rc", PAIRED, connected, RC, GID_IPV4 },
	{ "roce/ipv4/ud", PAIRED, datagram, UD, GID_IPV4 },
	{ "roce/ipv6/rc", PAIRED, connected, RC, GID_IPV6 },
	{ "roce/ipv6/ud", PAIRED, datagram, UD, GID_IPV6 },
	{ "roce/vlan/rc", PAIRED, connected, RC, GID_VLAN },
	{ "roce/vlan/ud", PAIRED, datagram, UD, GID_VLAN },
	{ "roce/v1/rc", PAIRED, connected, RC, GID_V1 },
	{ "roce/v1/ud", PAIRED, datagram, UD, GID_V1 },
	{ "roce/stale-index", SOLO, stale_index },
	{ "failover/on-demand", PAIRED, on_demand },
	{}
};
