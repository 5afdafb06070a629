// SPDX-License-Identifier: GPL-2.0
/*
 * verbs-tour: each step does one thing with fixed attributes, in one process, so
 * that what two drivers tell the card about it can be compared. A step that the
 * device cannot do exits with status 77.
 */
#include <netinet/in.h>
#include <stdio.h>
#include <unistd.h>

#include "frame.h"
#include "paged.h"

struct step {
	const char *name;
	void (*run)(struct device *dev, const struct step *self);
	enum transport transport;
	int variant;
};

/* Single pages where possible: a longer buffer's page size depends on luck. */
static struct end_config small(struct device *dev, enum transport transport)
{
	struct end_config config = end_defaults(dev, transport);

	config.cap = (struct ibv_qp_cap){ 4, 4, 1, 1, 16 };
	config.buffer_bytes = PAGE;
	return config;
}

static struct loop small_loop(struct device *dev, enum transport transport)
{
	struct end_config config = small(dev, transport);

	return loop_create(dev, &config);
}

static void nothing(struct device *dev, const struct step *self)
{
}

static void region(struct device *dev, const struct step *self)
{
	must(ibv_dereg_mr(region_create(dev->pd, PAGE, self->variant)));
}

/* A driver may keep the first key, and load it again for the second region. */
static void region_again(struct device *dev, const struct step *self)
{
	region(dev, self);
	region(dev, self);
}

static void region_at_iova(struct device *dev, const struct step *self)
{
	void *start = pages_alloc(PAGE) + 0x123;

	must(ibv_dereg_mr(made(ibv_reg_mr_iova(dev->pd, start, 1000, 0x70123, ACCESS_ALL))));
}

static void reregister(struct device *dev, const struct step *self)
{
	struct ibv_mr *mr = region_create(dev->pd, PAGE, IBV_ACCESS_LOCAL_WRITE);
	struct ibv_pd *pd = made(ibv_alloc_pd(dev->context));
	int access = self->variant & IBV_REREG_MR_CHANGE_ACCESS ? ACCESS_ALL : 0;

	must(ibv_rereg_mr(mr, self->variant, pd, pages_alloc(PAGE), 2000, access));
	must(ibv_dereg_mr(mr));
}

static void window(struct device *dev, const struct step *self)
{
	struct ibv_mw *mw = window_create(dev, self->variant);
	struct ibv_mr *mr = region_create(dev->pd, PAGE, ACCESS_ALL | IBV_ACCESS_MW_BIND);
	struct ibv_mw_bind_info range = { mr, (uintptr_t)mr->addr, 512, ACCESS_REMOTE };
	struct loop loop = small_loop(dev, RC);

	window_bind(loop.a, mw, range);
	expect_ok(loop.a->send_cq);
	must(ibv_dealloc_mw(mw));
	must(ibv_dereg_mr(mr));
	loop_destroy(loop);
}

/* A fault of the requester, one of the responder, and an invalidation. */
static void paged(struct device *dev, const struct step *self)
{
	struct ibv_mr *mr = self->variant ? implicit_create(dev) : paged_create(dev, 2 * PAGE);
	/* An implicit region's tables are indexed by the address itself. */
	uint8_t *pages = self->variant ? (uint8_t *)(64UL << 30) : mr->addr;
	struct loop loop = small_loop(dev, RC);

	pages_replace(pages, 2 * PAGE);
	check_equal(run_on(loop, IBV_WR_RDMA_WRITE, sge_at(mr, pages, 100),
			   sge_at(mr, pages + PAGE, 100)), IBV_WC_SUCCESS);
	pages_replace(pages, PAGE);
	must(ibv_dereg_mr(mr));
	loop_destroy(loop);
}

static void device_memory(struct device *dev, const struct step *self)
{
	use_device_memory(dev);
}

enum cq_change { CQ_PLAIN, CQ_RESIZE, CQ_MODERATE };

static void cq(struct device *dev, const struct step *self)
{
	struct ibv_modify_cq_attr moderation = { IBV_CQ_ATTR_MODERATE, { 5, 20 } };
	struct ibv_cq *cq = cq_create(dev, 15, 0);

	if (self->variant == CQ_RESIZE)
		must(ibv_resize_cq(cq, 63));
	else if (self->variant == CQ_MODERATE)
		must(ibv_modify_cq(cq, &moderation));
	cq_destroy(cq);
}

static void srq_limit(struct device *dev, const struct step *self)
{
	struct end_config config = small(dev, self->transport);
	struct end *end = end_create(dev, &config);
	struct ibv_srq_attr attr = { .srq_limit = 2 };

	for (int i = 0; i < 3; i++)
		post_recv(end, i, 8);
	must(ibv_modify_srq(end->srq, &attr, IBV_SRQ_LIMIT));
	must(ibv_query_srq(end->srq, &attr));
	end_destroy(end);
}

static void transfer(struct loop loop, enum ibv_wr_opcode opcode, int flags)
{
	bool received = opcode == IBV_WR_SEND || opcode == IBV_WR_SEND_WITH_IMM ||
			opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
	struct work work = work_of(loop.a, opcode, 0, 8);

	if (received)
		post_recv(loop.b, 0, 8);
	work.wr.imm_data = 0x01020304;
	work.wr.send_flags |= flags;
	work_post(loop.a, work);
	expect_ok(loop.a->send_cq);
	if (received)
		expect_ok(loop.b->recv_cq);
}

static void post(struct device *dev, const struct step *self)
{
	struct loop loop;

	if (self->variant == IBV_WR_ATOMIC_CMP_AND_SWP ||
	    self->variant == IBV_WR_ATOMIC_FETCH_AND_ADD)
		require_atomics(dev);
	loop = small_loop(dev, self->transport);
	transfer(loop, self->variant, 0);
	loop_destroy(loop);
}

static void post_inline(struct device *dev, const struct step *self)
{
	struct loop loop = small_loop(dev, self->transport);

	transfer(loop, IBV_WR_SEND, IBV_SEND_INLINE | IBV_SEND_SOLICITED);
	loop_destroy(loop);
}

/* No attribute is zero or at its default, so none can hide in the wrong field. */
static void odd_attributes(struct device *dev, const struct step *self)
{
	struct end_config config = small(dev, self->transport);
	struct ibv_qp_attr attr;
	struct end *end;
	int mask;

	config.signal_all = true;
	config.access = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ;
	config.global = true;
	config.mtu = IBV_MTU_512;
	config.psn = 0x123456;
	config.timeout = 17;
	config.retry = 5;
	config.rnr_retry = 3;
	config.rnr_timer = 9;
	config.reads = 3;
	end = end_create(dev, &config);
	end->peer = end->self;
	end_raise(end, IBV_QPS_INIT);
	mask = end_transition(end, end->qp, IBV_QPS_RTR, &attr);
	attr.ah_attr.sl = 6;
	attr.ah_attr.static_rate = IBV_RATE_10_GBPS;
	attr.ah_attr.grh.flow_label = 0xabcde;
	attr.ah_attr.grh.traffic_class = 0x5c;
	must(ibv_modify_qp(end->qp, &attr, mask));
	end_raise(end, IBV_QPS_RTS);
	end_destroy(end);
}

/* Changes the attributes in the variant's mask, in Init and then in RTS. */
static void change(struct device *dev, const struct step *self)
{
	struct end_config config = small(dev, self->transport);
	struct end *end = end_create(dev, &config);
	struct ibv_qp_attr attr = {
		.qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
		.qkey = 0x2468,
		.min_rnr_timer = 20,
		.port_num = chosen.port,
	};
	int init_mask = IBV_QP_PORT | IBV_QP_PKEY_INDEX | self->variant;

	end->peer = end->self;
	end_raise(end, IBV_QPS_INIT);
	must(ibv_modify_qp(end->qp, &attr, init_mask & ~IBV_QP_MIN_RNR_TIMER));
	end_raise(end, IBV_QPS_RTR);
	end_raise(end, IBV_QPS_RTS);
	must(ibv_modify_qp(end->qp, &attr, self->variant));
	end_destroy(end);
}

static void migrate(struct device *dev, const struct step *self)
{
	struct loop loop = small_loop(dev, self->transport);
	struct ibv_qp_attr attr = {
		.alt_ah_attr = end_path(loop.a),
		.alt_port_num = chosen.port,
		.alt_timeout = 16,
		.path_mig_state = IBV_MIG_REARM,
	};

	require_flag(dev, IBV_DEVICE_AUTO_PATH_MIG, "path migration");
	require(!is_roce(dev), "no path migration on RoCE");
	attr.alt_ah_attr.sl = 3;
	must(ibv_modify_qp(loop.a->qp, &attr, IBV_QP_ALT_PATH | IBV_QP_PATH_MIG_STATE));
	loop_destroy(loop);
}

static void drain(struct device *dev, const struct step *self)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_SQD, .en_sqd_async_notify = 1 };
	struct loop loop;

	require(!device_is_mlx5(dev->context->device), "no SQD state");
	loop = small_loop(dev, RC);
	must(ibv_modify_qp(loop.a->qp, &attr, IBV_QP_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY));
	expect_event(dev, IBV_EVENT_SQ_DRAINED, loop.a->qp);
	qp_move(loop.a->qp, IBV_QPS_RTS);
	loop_destroy(loop);
}

static void stop_and_restart(struct device *dev, const struct step *self)
{
	struct loop loop = small_loop(dev, self->transport);

	qp_move(loop.a->qp, IBV_QPS_ERR);
	loop_restart(loop);
	loop_destroy(loop);
}

static void roce_send(struct device *dev, const struct step *self)
{
	struct loop loop;

	require_gid(dev, self->variant);
	loop = small_loop(dev, self->transport);
	transfer(loop, IBV_WR_SEND, 0);
	loop_destroy(loop);
}

/* A priority, traffic class, flow label and hop limit for each kind of GID. */
static void roce_attributes(struct device *dev, const struct step *self)
{
	require_gid(dev, self->variant);
	odd_attributes(dev, self);
}

static void multicast(struct device *dev, const struct step *self)
{
	struct end_config config = small(dev, UD);
	union ibv_gid group = group_gid(1);
	struct end *end;

	config.create_flags = self->variant;
	end = end_create(dev, &config);
	end_connect(end, &end->self);
	must(ibv_attach_mcast(end->qp, &group, GROUP_LID(1)));
	must(ibv_detach_mcast(end->qp, &group, GROUP_LID(1)));
	end_destroy(end);
}

static void stamped_cq(struct device *dev, const struct step *self)
{
	struct ibv_cq_init_attr_ex init = { .cqe = 15, .wc_flags = IBV_WC_EX_WITH_COMPLETION_TIMESTAMP };

	must(ibv_destroy_cq(ibv_cq_ex_to_cq(made(ibv_create_cq_ex(dev->context, &init)))));
}

static const struct frame toured_frame = {
	.to = { 2, 0, 0, 0, 0, 2 }, .from = { 2, 0, 0, 0, 0, 1 }, .vlan = 100,
	.protocol = IPPROTO_UDP, .host = 7, .port = 5000, .length = 100,
};

static void raw_send(struct device *dev, const struct step *self)
{
	struct tap *tap;

	require(!self->variant || device_is_mlx5(dev->context->device), "no such flags");
	tap = tap_open(dev, self->variant);
	tap_send(tap, &toured_frame);
	qp_query(tap->qp);
	qp_move(tap->qp, IBV_QPS_ERR);
	qp_move(tap->qp, IBV_QPS_RESET);
	tap_close(tap);
}

/* Stock mlx4 has neither flows nor, on these cards, WQs. */
static void flow(struct device *dev, const struct step *self)
{
	struct tap *tap;

	require(device_is_mlx5(dev->context->device), "no flows");
	tap = tap_open(dev, 0);
	must(ibv_destroy_flow(made(flow_try(tap->qp, &toured_frame, self->variant, 2))));
	tap_close(tap);
}

static void rss(struct device *dev, const struct step *self)
{
	static const uint8_t key[RSS_KEY_BYTES] = "any forty bytes will do for a key here.";
	struct tap *taps[2];

	require(device_is_mlx5(dev->context->device), "no WQs");
	for (size_t i = 0; i < ARRAY_SIZE(taps); i++)
		taps[i] = tap_open_wq(dev, 1);
	must(ibv_destroy_qp(taps_join(dev, taps, 1, key)));
}

static const struct step steps[] = {
	{ "open", nothing },
	{ "mr-read-only", region, .variant = 0 },
	{ "mr-local", region, .variant = IBV_ACCESS_LOCAL_WRITE },
	{ "mr-remote", region, .variant = ACCESS_ALL },
	{ "mr-relaxed", region, .variant = ACCESS_ALL | IBV_ACCESS_RELAXED_ORDERING },
	{ "mr-again", region_again, .variant = ACCESS_ALL },
	{ "mr-iova", region_at_iova },
	{ "rereg-access", reregister, .variant = IBV_REREG_MR_CHANGE_ACCESS },
	{ "rereg-pd", reregister, .variant = IBV_REREG_MR_CHANGE_PD },
	{ "rereg-pages", reregister, .variant = IBV_REREG_MR_CHANGE_TRANSLATION },
	{ "mr-device-memory", device_memory },
	{ "mw-type1", window, .variant = IBV_MW_TYPE_1 },
	{ "mw-type2", window, .variant = IBV_MW_TYPE_2 },
	{ "mr-paged", paged },
	{ "mr-implicit", paged, .variant = true },
	{ "cq", cq, .variant = CQ_PLAIN },
	{ "cq-resize", cq, .variant = CQ_RESIZE },
	{ "cq-moderate", cq, .variant = CQ_MODERATE },
	{ "cq-stamps", stamped_cq },
	{ "srq-limit", srq_limit, RC_SRQ },
	{ "srq-send", post, RC_SRQ, IBV_WR_SEND },
	{ "srq-ud-send", post, UD_SRQ, IBV_WR_SEND },
	{ "rc-send", post, RC, IBV_WR_SEND },
	{ "rc-send-imm", post, RC, IBV_WR_SEND_WITH_IMM },
	{ "rc-send-inline", post_inline, RC },
	{ "rc-write", post, RC, IBV_WR_RDMA_WRITE },
	{ "rc-write-imm", post, RC, IBV_WR_RDMA_WRITE_WITH_IMM },
	{ "rc-read", post, RC, IBV_WR_RDMA_READ },
	{ "rc-fetch-add", post, RC, IBV_WR_ATOMIC_FETCH_AND_ADD },
	{ "rc-compare-swap", post, RC, IBV_WR_ATOMIC_CMP_AND_SWP },
	{ "rc-attributes", odd_attributes, RC },
	{ "rc-change", change, RC, IBV_QP_ACCESS_FLAGS | IBV_QP_MIN_RNR_TIMER },
	{ "rc-alternate-path", migrate, RC },
	{ "rc-drain", drain, RC },
	{ "rc-restart", stop_and_restart, RC },
	{ "uc-send", post, UC, IBV_WR_SEND },
	{ "uc-write", post, UC, IBV_WR_RDMA_WRITE },
	{ "uc-attributes", odd_attributes, UC },
	{ "uc-change", change, UC, IBV_QP_ACCESS_FLAGS },
	{ "ud-send", post, UD, IBV_WR_SEND },
	{ "ud-change", change, UD, IBV_QP_QKEY },
	{ "ud-multicast", multicast, UD },
	{ "ud-block-loopback", multicast, UD, IBV_QP_CREATE_BLOCK_SELF_MCAST_LB },
	{ "xrc-send", post, XRC, IBV_WR_SEND },
	{ "xrc-read", post, XRC, IBV_WR_RDMA_READ },
	{ "xrc-srq-limit", srq_limit, XRC },
	{ "roce-v1-rc", roce_attributes, RC, GID_V1 },
	{ "roce-v1-ud", roce_send, UD, GID_V1 },
	{ "roce-ipv6-rc", roce_attributes, RC, GID_IPV6 },
	{ "roce-ipv6-ud", roce_send, UD, GID_IPV6 },
	{ "roce-vlan-rc", roce_attributes, RC, GID_VLAN },
	{ "roce-vlan-ud", roce_send, UD, GID_VLAN },
	{ "raw-send", raw_send },
	{ "raw-flags", raw_send,
	  .variant = IBV_QP_CREATE_CVLAN_STRIPPING | IBV_QP_CREATE_PCI_WRITE_END_PADDING },
	{ "raw-flow", flow, .variant = MATCH_MAC | MATCH_VLAN | MATCH_HOST | MATCH_PORT },
	{ "raw-drop", flow, .variant = MATCH_PORT | THEN_DROP },
	{ "raw-rss", rss },
};

static const struct step *find_step(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		if (!strcmp(steps[i].name, name))
			return &steps[i];
	conclude(FAILED, "no step is named \"%s\"; see --list", name);
}

int main(int argc, char **argv)
{
	const struct step *step;

	if (argc < 2 || argc > 3)
		conclude(FAILED, "usage: verbs-tour --list | STEP [DEVICE]");
	if (!strcmp(argv[1], "--list")) {
		for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
			puts(steps[i].name);
		return 0;
	}
	step = find_step(argv[1]);
	chosen.name = argv[2];
	tap_buffers = 1;
	step->run(device_open(), step);
	return 0;
}
