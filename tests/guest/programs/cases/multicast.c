// SPDX-License-Identifier: GPL-2.0
/*
 * Who receives a multicast message. That nothing arrived is shown without
 * waiting: a unicast message sent afterwards is the next thing received.
 */
#include "case.h"

#define LENGTH 300
#define MARKER_LENGTH 3
/* More than one mlx4 group entry of the smallest size holds. */
#define MEMBERS 12

/* A group's GID reads as an IPv6 address, which an IPv4 one cannot send to. */
static void use_group_family(struct device *dev)
{
	if (is_roce(dev))
		require_gid(dev, GID_IPV6);
}

static void join(struct end *end, int group)
{
	union ibv_gid gid = group_gid(group);

	must(ibv_attach_mcast(end->qp, &gid, GROUP_LID(group)));
}

static void leave(struct end *end, int group)
{
	union ibv_gid gid = group_gid(group);

	must(ibv_detach_mcast(end->qp, &gid, GROUP_LID(group)));
}

static struct end *member_create(struct device *dev, uint32_t create_flags)
{
	struct end_config config = end_defaults(dev, UD);
	struct end *end;

	require(dev->attr.max_mcast_grp, "no multicast");
	use_group_family(dev);
	config.create_flags = create_flags;
	end = end_create(dev, &config);
	end_connect(end, &end->self);
	for (int i = 0; i < 8; i++)
		post_recv(end, i, LENGTH);
	return end;
}

/* From the second page, since the sender may receive into the first. */
static void send_to_group(struct end *end, int group)
{
	struct work work = work_to_group(end, group, LENGTH);

	pattern_fill(end->buffer + PAGE, LENGTH, seed + group);
	work.sge.addr += PAGE;
	work_post(end, work);
	expect_ok(end->send_cq);
}

static void expect_message(struct end *end, int group, const struct address *from)
{
	struct ibv_wc wc = expect_ok(end->recv_cq);
	struct ibv_grh *grh = (void *)end->buffer;
	union ibv_gid gid = group_gid(group);

	check_equal(wc.byte_len, GRH_BYTES + LENGTH);
	check_equal(wc.src_qp, from->send_qpn);
	check(wc.wc_flags & IBV_WC_GRH, "a multicast message has no GRH");
	check_bytes(&grh->dgid, &gid, sizeof(gid));
	check_bytes(&grh->sgid, &from->gid, sizeof(gid));
	check_pattern(end->buffer + GRH_BYTES, LENGTH, seed + group);
	post_recv(end, 0, LENGTH);
}

static void expect_marker(struct end *end)
{
	check_equal(expect_ok(end->recv_cq).byte_len, GRH_BYTES + MARKER_LENGTH);
	post_recv(end, 0, LENGTH);
}

static void expect_nothing_from(struct end *sender, struct end *end)
{
	struct work marker = work_of(sender, IBV_WR_SEND, PAGE, MARKER_LENGTH);

	marker.wr.wr.ud.remote_qpn = end->qp->qp_num;
	work_post(sender, marker);
	expect_ok(sender->send_cq);
	expect_marker(end);
}

static void across_fabric(struct device *dev, const struct test_case *self)
{
	struct end *end;

	use_group_family(dev);
	end = pair_open(dev, UD);
	if (!requester) {
		post_recv(end, 0, LENGTH);
		post_recv(end, 0, LENGTH);
		join(end, 1);
	}
	meet();
	if (requester) {
		send_to_group(end, 2);
		send_to_group(end, 1);
	} else {
		expect_message(end, 1, &end->peer);
		leave(end, 1);
	}
	meet();
	if (requester) {
		send_to_group(end, 1);
		post_send(end, MARKER_LENGTH);
		expect_ok(end->send_cq);
	} else {
		expect_marker(end);
	}
}

static void many_members(struct device *dev, const struct test_case *self)
{
	struct end *sender = member_create(dev, 0), *members[MEMBERS];

	for (int i = 0; i < MEMBERS; i++) {
		members[i] = member_create(dev, 0);
		join(members[i], 1);
	}
	join(members[1], 1);	/* twice is the same as once */
	for (int i = 0; i < MEMBERS; i += 3)
		leave(members[i], 1);

	send_to_group(sender, 1);
	for (int i = 0; i < MEMBERS; i++) {
		doing("member %d", i);
		if (i % 3)
			expect_message(members[i], 1, &sender->self);
		expect_nothing_from(sender, members[i]);
	}
}

static void many_groups(struct device *dev, const struct test_case *self)
{
	struct end *sender = member_create(dev, 0), *member = member_create(dev, 0);
	int groups = MIN(dev->attr.max_mcast_grp, 40);

	for (int i = 0; i < groups; i++)
		join(member, i);
	for (int i = 0; i < groups; i += 2)
		leave(member, i);
	for (int i = 0; i < groups; i++) {
		doing("group %d", i);
		send_to_group(sender, i);
		if (i % 2)
			expect_message(member, i, &sender->self);
	}
	expect_nothing_from(sender, member);
}

static void loopback(struct device *dev, const struct test_case *self)
{
	struct end *sender = member_create(dev, self->variant);
	struct end *neighbour = member_create(dev, 0);

	join(sender, 1);
	join(neighbour, 1);
	send_to_group(sender, 1);
	expect_message(neighbour, 1, &sender->self);
	if (!self->variant)
		expect_message(sender, 1, &sender->self);
	expect_nothing_from(sender, sender);

	/* Blocking concerns a QP's own messages only. */
	send_to_group(neighbour, 1);
	expect_message(sender, 1, &neighbour->self);
}

const struct test_case multicast_cases[] = {
	{ "multicast/fabric", PAIRED, across_fabric },
	{ "multicast/members", SOLO, many_members },
	{ "multicast/groups", SOLO, many_groups },
	{ "multicast/loopback", SOLO, loopback },
	{ "multicast/block-loopback", SOLO, loopback, UD, IBV_QP_CREATE_BLOCK_SELF_MCAST_LB },
	{}
};
