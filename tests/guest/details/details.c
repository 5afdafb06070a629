// SPDX-License-Identifier: GPL-2.0
/* details CHECK DEVICE: small promises of this driver, which stock does not all make. */
#include <linux/dcbnl.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <stdio.h>
#include <sys/socket.h>

#include "work.h"

/* Several times the entries of an event queue, on a card with few CQs. */
#define CQS_IN_TURN 600

/* A peer that kept a dead key must not open its entry's next region. */
static void keys_vary(void)
{
	struct device *dev = device_open();
	uint32_t previous = 0;

	for (int i = 0; i < 8; i++) {
		struct ibv_mr *mr = region_create(dev->pd, PAGE, ACCESS_ALL);

		check(!i || (uint8_t)mr->rkey != (uint8_t)previous, "key %#x follows %#x",
		      mr->rkey, previous);
		previous = mr->rkey;
		must(ibv_dereg_mr(mr));
	}
}

static struct end *end_in_init(void)
{
	struct device *dev = device_open();
	struct end_config config = end_defaults(dev, RC);
	struct end *end = end_create(dev, &config);

	end->peer = end->self;
	end_raise(end, IBV_QPS_INIT);
	return end;
}

#define refuse(end, state, field, value) ({				\
	struct ibv_qp_attr attr;					\
	int mask = end_transition(end, (end)->qp, state, &attr);	\
									\
	doing(#field);							\
	attr.field = value;						\
	must_fail(ibv_modify_qp((end)->qp, &attr, mask), EINVAL);	\
})

/* Each value is the least that does not fit its field in the context. */
static void numbers_fit(void)
{
	struct end *end = end_in_init();

	refuse(end, IBV_QPS_RTR, dest_qp_num, 1 << 24);
	refuse(end, IBV_QPS_RTR, min_rnr_timer, 32);
	end_raise(end, IBV_QPS_RTR);
	refuse(end, IBV_QPS_RTS, timeout, 32);
	refuse(end, IBV_QPS_RTS, retry_cnt, 8);
	refuse(end, IBV_QPS_RTS, rnr_retry, 8);
	end_raise(end, IBV_QPS_RTS);
	check_delivery(end, end);
}

static void rate_is_read_back(void)
{
	struct end *end = end_in_init();
	struct ibv_qp_attr attr;
	int mask = end_transition(end, end->qp, IBV_QPS_RTR, &attr);

	attr.ah_attr.static_rate = IBV_RATE_10_GBPS;
	must(ibv_modify_qp(end->qp, &attr, mask));
	check_equal(qp_query(end->qp).ah_attr.static_rate, IBV_RATE_10_GBPS);
}

/* The card knows a group by its GID alone, and must keep it for the other LID. */
static void group_of_two_lids(void)
{
	struct end *end = loop_open(device_open(), UD).a;
	union ibv_gid gid = group_gid(1);

	must(ibv_attach_mcast(end->qp, &gid, GROUP_LID(1)));
	must(ibv_attach_mcast(end->qp, &gid, GROUP_LID(2)));
	must(ibv_detach_mcast(end->qp, &gid, GROUP_LID(2)));

	post_recv(end, 0, 100);
	work_post(end, work_to_group(end, 1, 100));
	expect_ok(end->send_cq);
	check_equal(expect_ok(end->recv_cq).byte_len, GRH_BYTES + 100);
	must(ibv_detach_mcast(end->qp, &gid, GROUP_LID(1)));
}

static long pinned_kib(void)
{
	FILE *status = made(fopen("/proc/self/status", "r"));
	char line[256];
	long kib = -1;

	while (kib < 0 && fgets(line, sizeof(line), status))
		if (!strncmp(line, "VmPin:", 6))
			kib = atol(line + 6);
	fclose(status);
	return kib;
}

static void old_rings_are_unpinned(void)
{
	struct device *dev = device_open();
	long before = pinned_kib();
	struct ibv_cq *cq = cq_create(dev, 15, 0);

	must(ibv_resize_cq(cq, 1000));
	check(pinned_kib() > before, "a CQ pins nothing");
	cq_destroy(cq);
	check_equal(pinned_kib(), before);
}

static void cqs_in_turn(void)
{
	struct device *dev = device_open();

	for (int i = 0; i < CQS_IN_TURN; i++)
		must(ibv_destroy_cq(made(ibv_create_cq(dev->context, 1, NULL, NULL, 0))));
}

/* Returns the driver's answer. dcb(8) would refuse wrong shares by itself. */
static int set_shares(uint8_t first, uint8_t second)
{
	struct {
		struct nlmsghdr header;
		struct dcbmsg dcb;
		struct nlattr name_attr;
		char name[IFNAMSIZ];
		struct nlattr ieee_attr, ets_attr;
		struct ieee_ets ets;
	} request = {
		{ sizeof(request), RTM_SETDCB, NLM_F_REQUEST },
		{ AF_UNSPEC, DCB_CMD_IEEE_SET },
		{ NLA_HDRLEN + IFNAMSIZ, DCB_ATTR_IFNAME }, "",
		{ 2 * NLA_HDRLEN + sizeof(struct ieee_ets), DCB_ATTR_IEEE | NLA_F_NESTED },
		{ NLA_HDRLEN + sizeof(struct ieee_ets), DCB_ATTR_IEEE_ETS },
		{ .tc_tx_bw = { first, second },
		  .tc_tsa = { IEEE_8021QAZ_TSA_ETS, IEEE_8021QAZ_TSA_ETS } },
	};
	struct {
		struct nlmsghdr header;
		struct dcbmsg dcb;
		struct nlattr attr;
		int8_t error;
	} reply;
	int fd = socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE);

	snprintf(request.name, IFNAMSIZ, "%s", chosen.name);
	check_equal(send(fd, &request, sizeof(request), 0), sizeof(request));
	check_equal(recv(fd, &reply, sizeof(reply), 0), sizeof(reply));
	check_equal(reply.header.nlmsg_type, RTM_SETDCB);
	return -reply.error;
}

/* Its DEVICE is a netdev. */
static void shares_sum(void)
{
	check_equal(set_shares(30, 69), EINVAL);
	check_equal(set_shares(30, 71), EINVAL);
	check_equal(set_shares(30, 70), 0);
}

#define CHECK(name) { #name, name }

static const struct {
	const char *name;
	void (*run)(void);
} checks[] = {
	CHECK(keys_vary), CHECK(numbers_fit), CHECK(rate_is_read_back), CHECK(group_of_two_lids),
	CHECK(old_rings_are_unpinned), CHECK(cqs_in_turn), CHECK(shares_sum),
};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 3 && i < ARRAY_SIZE(checks); i++) {
		if (!strcmp(checks[i].name, argv[1])) {
			chosen.name = argv[2];
			checks[i].run();
			return 0;
		}
	}
	conclude(FAILED, "usage: details CHECK DEVICE");
}
