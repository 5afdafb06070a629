// SPDX-License-Identifier: GPL-2.0
/* The queue pair state machine, and what query_qp reports of it. */
#include "case.h"

static const enum ibv_qp_state ladder[] = {
	IBV_QPS_RESET, IBV_QPS_INIT, IBV_QPS_RTR, IBV_QPS_RTS,
};

/* An end in Reset that will be its own peer. */
static struct end *lone_end(struct device *dev, enum transport transport)
{
	struct end_config config = end_defaults(dev, transport);
	struct end *end = end_create(dev, &config);

	end->peer = end->self;
	return end;
}

static void check_state(struct end *end, enum ibv_qp_state state)
{
	check_equal(qp_query(end->qp).qp_state, state);
}

static void climb(struct end *end, int rungs)
{
	for (int i = 1; i <= rungs; i++)
		end_raise(end, ladder[i]);
	check_state(end, ladder[rungs]);
}

static void move(struct end *end, enum ibv_qp_state state)
{
	qp_move(end->qp, state);
	if (end->recv_qp != end->qp)
		qp_move(end->recv_qp, state);
	check_state(end, state);
}

static void refuse_skipping_rungs(struct end *end, int rung)
{
	struct ibv_qp_attr attr;

	for (int next = 1; next < ARRAY_SIZE(ladder); next++) {
		int mask = end_transition(end, end->qp, ladder[next], &attr);

		if (next != rung && next != rung + 1)
			must_fail(ibv_modify_qp(end->qp, &attr, mask), EINVAL);
	}
	check_state(end, ladder[rung]);
}

static void every_transition(struct device *dev, const struct test_case *self)
{
	struct end *end = lone_end(dev, self->transport);

	for (int rung = 0; rung < ARRAY_SIZE(ladder); rung++) {
		doing("from state %d", ladder[rung]);
		climb(end, rung);
		refuse_skipping_rungs(end, rung);
		move(end, IBV_QPS_RESET);
		if (!rung)
			continue;
		climb(end, rung);
		move(end, IBV_QPS_ERR);
		move(end, IBV_QPS_ERR);
		move(end, IBV_QPS_RESET);
	}
	climb(end, 3);
	check_delivery(end, end);
	end_destroy(end);
}

static void refuse(struct end *end, struct ibv_qp_attr attr, int mask, const char *what)
{
	doing("%s", what);
	must_fail(ibv_modify_qp(end->qp, &attr, mask), EINVAL);
}

#define refuse_with(end, good, mask, field, value) ({		\
	struct ibv_qp_attr bad = good;				\
	bad.field = value;					\
	refuse(end, bad, mask, #field " = " #value);		\
})

/* Each refusal leaves the QP as it was, so in the end it still works. */
static void bad_attributes(struct device *dev, const struct test_case *self)
{
	struct end *end = lone_end(dev, RC);
	struct ibv_qp_attr good;
	int mask;

	mask = end_transition(end, end->qp, IBV_QPS_INIT, &good);
	refuse(end, good, mask & ~IBV_QP_PORT, "a missing attribute");
	refuse(end, good, mask | IBV_QP_SQ_PSN, "an attribute too many");
	refuse_with(end, good, mask, port_num, 0);
	refuse_with(end, good, mask, port_num, dev->attr.phys_port_cnt + 1);
	/* On RoCE the stock drivers report one P_Key, but check against the card's table. */
	refuse_with(end, good, mask, pkey_index,
		    is_roce(dev) ? UINT16_MAX : dev->port.pkey_tbl_len);
	end_raise(end, IBV_QPS_INIT);

	mask = end_transition(end, end->qp, IBV_QPS_RTR, &good);
	refuse_with(end, good, mask, path_mtu, 0);
	refuse_with(end, good, mask, path_mtu, IBV_MTU_4096 + 1);
	refuse_with(end, good, mask, ah_attr.port_num, dev->attr.phys_port_cnt + 1);
	if (dev->attr.max_qp_rd_atom < UINT8_MAX)
		refuse_with(end, good, mask, max_dest_rd_atomic, dev->attr.max_qp_rd_atom + 1);
	good.ah_attr.is_global = true;
	if (dev->port.gid_tbl_len <= UINT8_MAX)
		refuse_with(end, good, mask, ah_attr.grh.sgid_index, dev->port.gid_tbl_len);
	end_raise(end, IBV_QPS_RTR);

	mask = end_transition(end, end->qp, IBV_QPS_RTS, &good);
	if (dev->attr.max_qp_init_rd_atom < UINT8_MAX)
		refuse_with(end, good, mask, max_rd_atomic, dev->attr.max_qp_init_rd_atom + 1);
	end_raise(end, IBV_QPS_RTS);
	check_delivery(end, end);
}

static void check_path(struct device *dev, const struct ibv_ah_attr *found,
		       const struct ibv_ah_attr *set)
{
	/* On RoCE the route gives the hop limit, and the VLAN tag holds the SL. */
	if (!is_roce(dev)) {
		check_equal(found->dlid, set->dlid);
		check_equal(found->sl, set->sl);
		check_equal(found->grh.hop_limit, set->grh.hop_limit);
	}
	check_equal(found->port_num, set->port_num);
	check_equal(found->is_global, set->is_global);
	check_equal(found->grh.flow_label, set->grh.flow_label);
	check_equal(found->grh.traffic_class, set->grh.traffic_class);
	check_equal(found->grh.sgid_index, set->grh.sgid_index);
	check_bytes(&found->grh.dgid, &set->grh.dgid, sizeof(set->grh.dgid));
}

static void query_connected(struct device *dev, const struct test_case *self)
{
	struct end *end = lone_end(dev, self->transport);
	struct ibv_qp_attr set, found;
	int mask;

	end->config.access = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ;
	end->config.global = true;
	end->config.mtu = IBV_MTU_512;
	end->config.timeout = 17;
	end->config.retry = 5;
	end->config.rnr_retry = 3;
	end->config.rnr_timer = 9;
	end->self.psn = 0x123456;
	end->peer.psn = 0xabcdef;
	end_raise(end, IBV_QPS_INIT);
	mask = end_transition(end, end->qp, IBV_QPS_RTR, &set);
	set.ah_attr.sl = 6;
	set.ah_attr.grh.flow_label = 0xabcde;
	set.ah_attr.grh.traffic_class = 0x5c;
	must(ibv_modify_qp(end->qp, &set, mask));
	end_raise(end, IBV_QPS_RTS);

	found = qp_query(end->qp);
	check_path(dev, &found.ah_attr, &set.ah_attr);
	check_equal(found.port_num, set.port_num);
	check_equal(found.path_mtu, set.path_mtu);
	check_equal(found.dest_qp_num, set.dest_qp_num);
	check_equal(found.rq_psn, set.rq_psn);
	check_equal(found.sq_psn, set.sq_psn);
	check_equal(found.qp_access_flags & ACCESS_REMOTE, set.qp_access_flags);
	check_equal(found.path_mig_state, IBV_MIG_MIGRATED);
	check(found.cap.max_recv_wr >= end->config.cap.max_recv_wr, "the queue shrank");
	if (self->transport != RC)
		return;
	check_equal(found.timeout, set.timeout);
	check_equal(found.retry_cnt, set.retry_cnt);
	check_equal(found.rnr_retry, set.rnr_retry);
	check_equal(found.min_rnr_timer, set.min_rnr_timer);
	check_equal(found.max_rd_atomic, set.max_rd_atomic);
	check_equal(found.max_dest_rd_atomic, set.max_dest_rd_atomic);
}

static void change_qkey(struct device *dev, const struct test_case *self)
{
	struct ibv_qp_attr attr = { .qkey = 0x2468 };
	struct loop loop = loop_open(dev, UD);
	struct work work = work_of(loop.a, IBV_WR_SEND, 0, 5);

	check_equal(qp_query(loop.b->qp).qkey, QKEY);
	must(ibv_modify_qp(loop.b->qp, &attr, IBV_QP_QKEY));
	check_equal(qp_query(loop.b->qp).qkey, attr.qkey);
	post_recv(loop.b, 0, 100);
	post_send(loop.a, 100);
	work.wr.wr.ud.remote_qkey = attr.qkey;
	work_post(loop.a, work);
	check_equal(expect_ok(loop.b->recv_cq).byte_len, GRH_BYTES + 5);
}

static void change_access(struct device *dev, const struct test_case *self)
{
	struct end_config config = end_defaults(dev, RC);
	struct ibv_qp_attr attr = { .qp_access_flags = ACCESS_REMOTE, .min_rnr_timer = 3 };
	struct loop loop;

	config.access = 0;
	loop = loop_create(dev, &config);
	must(ibv_modify_qp(loop.b->qp, &attr, IBV_QP_ACCESS_FLAGS | IBV_QP_MIN_RNR_TIMER));
	check_equal(qp_query(loop.b->qp).min_rnr_timer, 3);
	check_reachable(loop, loop.b->buffer, loop.b->self.buffer, loop.b->self.rkey, 100);
}

static void flush(struct device *dev, const struct test_case *self)
{
	struct loop loop = loop_open(dev, RC);
	struct work work = work_of(loop.a, IBV_WR_SEND, 0, 8);

	/* The sends find no receive, so they are still outstanding. */
	work.wr.send_flags = 0;
	for (int i = 0; i < 8; i++) {
		if (i == 5)
			qp_move(loop.a->qp, IBV_QPS_ERR);
		post_recv(loop.a, i, 8);
		work.wr.wr_id = i;
		work_post(loop.a, work);
	}
	for (int i = 0; i < 8; i++) {
		check_equal(expect(loop.a->send_cq, IBV_WC_WR_FLUSH_ERR).wr_id, i);
		check_equal(expect(loop.a->recv_cq, IBV_WC_WR_FLUSH_ERR).wr_id, i);
	}
	loop_restart(loop);
	check_delivery(loop.a, loop.b);
	check_delivery(loop.b, loop.a);
}

static void signal_all(struct device *dev, const struct test_case *self)
{
	struct end_config config = end_defaults(dev, RC);
	struct loop loop;
	struct work work;

	config.signal_all = true;
	loop = loop_create(dev, &config);
	work = work_of(loop.a, IBV_WR_RDMA_WRITE, 0, 8);
	work.wr.send_flags = 0;
	work_post(loop.a, work);
	expect_ok(loop.a->send_cq);
}

/* A datagram QP whose send fails goes on receiving, and can be resumed. */
static void send_queue_error(struct device *dev, const struct test_case *self)
{
	struct loop loop = loop_open(dev, UD);
	struct work work = work_of(loop.a, IBV_WR_SEND, 0, 200);

	work.sge.lkey = ibv_inc_rkey(work.sge.lkey);
	work_post(loop.a, work);
	expect(loop.a->send_cq, IBV_WC_LOC_PROT_ERR);
	check_state(loop.a, IBV_QPS_SQE);
	check_delivery(loop.b, loop.a);
	move(loop.a, IBV_QPS_RTS);
	check_delivery(loop.a, loop.b);
}

static void drain(struct device *dev, const struct test_case *self)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_SQD, .en_sqd_async_notify = 1 };
	struct loop loop = loop_open(dev, RC);
	int error;

	error = ibv_modify_qp(loop.a->qp, &attr, IBV_QP_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY);
	if (error == EINVAL || error == EOPNOTSUPP) {
		check_delivery(loop.a, loop.b);
		conclude(SKIPPED, "no SQD state");
	}
	must(error);
	expect_event(dev, IBV_EVENT_SQ_DRAINED, loop.a->qp);
	check_state(loop.a, IBV_QPS_SQD);

	post_recv(loop.b, 0, 8);
	post_send(loop.a, 8);
	check_delivery(loop.b, loop.a);
	expect_empty(loop.b->recv_cq);

	attr.timeout = 16;
	must(ibv_modify_qp(loop.a->qp, &attr, IBV_QP_STATE | IBV_QP_TIMEOUT));
	check_equal(qp_query(loop.a->qp).timeout, 16);
	move(loop.a, IBV_QPS_RTS);
	expect_ok(loop.b->recv_cq);
}

/* Each thread domain has a doorbell register of its own, used with no lock. */
static void thread_domains(struct device *dev, const struct test_case *self)
{
	struct ibv_parent_domain_init_attr parent = { .pd = dev->pd };
	struct end_config config = end_defaults(dev, RC);
	struct ibv_td_init_attr attr = {};
	struct loop loops[5];

	require(device_is_mlx5(dev->context->device), "no thread domains");
	for (size_t i = 0; i < ARRAY_SIZE(loops); i++) {
		parent.td = made(ibv_alloc_td(dev->context, &attr));
		config.pd = made(ibv_alloc_parent_domain(dev->context, &parent));
		loops[i] = loop_create(dev, &config);
	}
	for (size_t i = 0; i < 3 * ARRAY_SIZE(loops); i++)
		check_delivery(loops[i % ARRAY_SIZE(loops)].a, loops[i % ARRAY_SIZE(loops)].b);
}

/* Aligned as the provider asks and no better, so most start within a page. */
static void *barely_aligned(struct ibv_pd *pd, void *context, size_t size,
			    size_t alignment, uint64_t resource)
{
	return pages_alloc(size + 3 * alignment) + 3 * alignment;
}

static void keep(struct ibv_pd *pd, void *context, void *buffer, uint64_t resource)
{
}

static void own_buffers(struct device *dev, const struct test_case *self)
{
	struct ibv_parent_domain_init_attr parent = {
		.pd = dev->pd,
		.comp_mask = IBV_PARENT_DOMAIN_INIT_ATTR_ALLOCATORS,
		.alloc = barely_aligned,
		.free = keep,
	};
	struct ibv_pd *pd;

	require(device_is_mlx5(dev->context->device), "no parent domains");
	pd = made(ibv_alloc_parent_domain(dev->context, &parent));
	for (enum transport transport = RC; transport <= UD_SRQ; transport++) {
		struct end_config config = end_defaults(dev, transport);
		struct loop loop;

		doing("transport %d", transport);
		config.pd = pd;
		loop = loop_create(dev, &config);
		for (int i = 0; i < 70; i++)
			check_delivery(loop.a, loop.b);
	}
}

/* More QPs than a process has doorbell registers or one page of records. */
static void many(struct device *dev, const struct test_case *self)
{
	struct end *ends[70];

	for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
		ends[i] = lone_end(dev, RC);
		end_connect(ends[i], &ends[i]->self);
	}
	for (size_t i = 0; i < ARRAY_SIZE(ends); i += 2)
		end_destroy(ends[i]);
	for (size_t i = 1; i < ARRAY_SIZE(ends); i += 2)
		check_delivery(ends[i], ends[i]);
}

/* The QP has had only these attributes since Reset, and must report no others. */
static void check_only_initialised(struct ibv_qp *qp, const struct ibv_qp_attr *set)
{
	static const struct ibv_ah_attr no_path;
	struct ibv_qp_attr found = qp_query(qp);
	bool datagram = qp->qp_type == IBV_QPT_UD;

	check_equal(found.port_num, set->port_num);
	check_equal(found.pkey_index, set->pkey_index);
	check_equal(found.qkey, datagram ? set->qkey : 0);
	check_equal(found.qp_access_flags, datagram ? 0 : set->qp_access_flags);
	check_equal(found.ah_attr.port_num, 0);
	check_bytes(&found.ah_attr.grh.dgid, &no_path.grh.dgid, sizeof(no_path.grh.dgid));
	check_equal(found.ah_attr.dlid, 0);
	check_equal(found.alt_ah_attr.port_num, 0);
	check_equal(found.alt_port_num, 0);
	check_equal(found.dest_qp_num, 0);
	check_equal(found.rq_psn | found.sq_psn, 0);
	check_equal(found.max_rd_atomic | found.max_dest_rd_atomic, 0);
	check_equal(found.timeout | found.retry_cnt | found.rnr_retry | found.min_rnr_timer, 0);
}

static void only_what_was_set(struct device *dev, const struct test_case *self)
{
	struct end *end = lone_end(dev, self->transport);
	struct ibv_qp_attr set;
	int mask = end_transition(end, end->qp, IBV_QPS_INIT, &set);

	climb(end, 3);
	check_equal(qp_query(end->qp).alt_port_num, 0);
	for (set.port_num = dev->attr.phys_port_cnt; set.port_num; set.port_num--) {
		doing("port %u", set.port_num);
		move(end, IBV_QPS_RESET);
		must(ibv_modify_qp(end->qp, &set, mask));
		check_only_initialised(end->qp, &set);
		qp_move(end->qp, IBV_QPS_ERR);
		check_only_initialised(end->qp, &set);
	}
}

const struct test_case qp_cases[] = {
	{ "qp/states/rc", SOLO, every_transition, RC },
	{ "qp/states/uc", SOLO, every_transition, UC },
	{ "qp/states/ud", SOLO, every_transition, UD },
	{ "qp/states/xrc", SOLO, every_transition, XRC },
	{ "qp/bad-attributes", SOLO, bad_attributes },
	{ "qp/query/rc", SOLO, query_connected, RC },
	{ "qp/query/uc", SOLO, query_connected, UC },
	{ "qp/change-qkey", SOLO, change_qkey },
	{ "qp/change-access", SOLO, change_access },
	{ "qp/flush", SOLO, flush },
	{ "qp/signal-all", SOLO, signal_all },
	{ "qp/send-queue-error", SOLO, send_queue_error },
	{ "qp/drain", SOLO, drain },
	{ "qp/thread-domains", SOLO, thread_domains },
	{ "qp/own-buffers", SOLO, own_buffers },
	{ "qp/many", SOLO, many },
	{ "unset/rc", SOLO, only_what_was_set, RC },
	{ "unset/uc", SOLO, only_what_was_set, UC },
	{ "unset/ud", SOLO, only_what_was_set, UD },
	{ "unset/xrc", SOLO, only_what_was_set, XRC },
	{}
};
