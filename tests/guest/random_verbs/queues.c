// SPDX-License-Identifier: GPL-2.0
/* Connections of every transport, and QPs that wander through their states alone. */
#include "random.h"

#define GROUPS 3
#define MESSAGE_BYTES 32

static struct connection {
	struct loop loop;
	bool broken;
} connections[3];

static struct lone_qp {
	struct end *end;
	enum ibv_qp_state state;
	bool has_port;
	bool joined[GROUPS];
} lone_qps[2];

static struct end_config any_config(enum transport transport)
{
	struct end_config config = end_defaults(dev, transport);

	config.pd = domain_pd(below(DOMAINS));
	config.cap.max_send_wr = 4 + below(100);
	config.cap.max_recv_wr = 4 + below(100);
	config.cap.max_send_sge = 1 + below(4);
	config.cap.max_recv_sge = 1 + below(4);
	return config;
}

/* libmlx4 looks a RoCE peer up among the host's neighbours, and the host is not its own. */
static enum transport any_loopback_transport(void)
{
	static const enum transport all[] = { RC, UC, XRC, RC_SRQ, UD, UD_SRQ };
	bool datagrams = !is_roce(dev) || device_is_mlx5(dev->context->device);

	return all[below(ARRAY_SIZE(all) - (datagrams ? 0 : 2))];
}

static void connection_open(struct connection *connection)
{
	struct end_config config = any_config(any_loopback_transport());

	say("connection %td: transport %d", connection - connections, config.transport);
	*connection = (struct connection){ loop_create(dev, &config) };
}

static void connection_close(struct connection *connection)
{
	say("connection %td: destroy", connection - connections);
	loop_destroy(connection->loop);
	connection->loop.a = NULL;
}

/* With a completion in it, which must come through. */
static void connection_resize(struct connection *connection)
{
	struct loop loop = connection->loop;
	int entries = 4 + below(below(2) ? 60 : 2000);

	say("connection %td: resize a CQ to %d", connection - connections, entries);
	post_recv(loop.b, entries, MESSAGE_BYTES);
	post_send(loop.a, MESSAGE_BYTES);
	expect_ok(loop.a->send_cq);
	must(ibv_resize_cq(loop.b->recv_cq, entries));
	check(loop.b->recv_cq->cqe >= entries, "the CQ has only %d entries", loop.b->recv_cq->cqe);
	check_equal(expect_ok(loop.b->recv_cq).wr_id, entries);
}

/* With a send that no receive awaits. */
static void connection_break(struct connection *connection)
{
	say("connection %td: to ERR", connection - connections);
	post_send(connection->loop.a, MESSAGE_BYTES);
	qp_move(connection->loop.a->qp, IBV_QPS_ERR);
	wait_wc(connection->loop.a->send_cq);
	connection->broken = true;
}

static void connection_restart(struct connection *connection)
{
	say("connection %td: through RESET", connection - connections);
	loop_restart(connection->loop);
	connection->broken = false;
}

static void connection_use(struct connection *connection)
{
	struct loop loop = connection->loop;
	struct ibv_srq_attr limit = { .srq_limit = below(3) };

	say("connection %td: send", connection - connections);
	if (loop.b->srq)
		must(ibv_modify_srq(loop.b->srq, &limit, IBV_SRQ_LIMIT));
	must_fail(ibv_destroy_cq(loop.b->recv_cq), EBUSY);
	check_delivery(loop.a, loop.b);
}

void step_connection(void)
{
	struct connection *connection = any(connections);
	unsigned int choice = below(6);

	if (!connection->loop.a)
		connection_open(connection);
	else if (choice <= 1)
		connection_close(connection);
	else if (connection->broken)
		connection_restart(connection);
	else if (choice == 2)
		connection_break(connection);
	else if (choice == 3)
		connection_resize(connection);
	else
		connection_use(connection);
}

static void lone_create(struct lone_qp *lone)
{
	struct end_config config = any_config(below(2) ? UD : below(UD_SRQ + 1));

	say("QP %td: transport %d", lone - lone_qps, config.transport);
	*lone = (struct lone_qp){ end_create(dev, &config), IBV_QPS_RESET };
	lone->end->peer = lone->end->self;
}

/* Programs give RoCE's groups no LID, which the RDMA core allows by the port that the QP reports. */
static void lone_toggle(struct lone_qp *lone, int group)
{
	union ibv_gid gid = group_gid(group);
	uint16_t lid = is_roce(dev) ? 0 : GROUP_LID(group);

	say("QP %td: %s group %d", lone - lone_qps, lone->joined[group] ? "leave" : "join", group);
	if (lone->joined[group])
		must(ibv_detach_mcast(lone->end->qp, &gid, lid));
	else
		must(ibv_attach_mcast(lone->end->qp, &gid, lid));
	lone->joined[group] ^= true;
}

static void lone_destroy(struct lone_qp *lone)
{
	for (int group = 0; group < GROUPS; group++) {
		if (lone->joined[group]) {
			must_fail(ibv_destroy_qp(lone->end->qp), EBUSY);
			lone_toggle(lone, group);
		}
	}
	say("QP %td: destroy", lone - lone_qps);
	end_destroy(lone->end);
	lone->end = NULL;
}

static void lone_move(struct lone_qp *lone)
{
	enum ibv_qp_state up = lone->state < IBV_QPS_RTS ? lone->state + 1 : IBV_QPS_RESET;
	enum ibv_qp_state states[] = { up, up, up, IBV_QPS_RESET, IBV_QPS_ERR };
	enum ibv_qp_state state = *any(states);
	struct ibv_qp_attr attr = { .qp_state = state };
	struct ibv_qp *qp = lone->end->qp;
	int mask = IBV_QP_STATE;

	say("QP %td: from state %d to %d", lone - lone_qps, lone->state, state);
	if (state != IBV_QPS_RESET && state != IBV_QPS_ERR)
		mask = end_transition(lone->end, qp, state, &attr);
	if (lone->state == IBV_QPS_RESET && state == IBV_QPS_ERR) {
		must_fail(ibv_modify_qp(qp, &attr, mask), EINVAL);
		return;
	}

	must(ibv_modify_qp(qp, &attr, mask));
	lone->state = state;
	lone->has_port |= state == IBV_QPS_INIT;
	attr = qp_query(qp);
	check_equal(attr.qp_state, state);
	if (state != IBV_QPS_RESET)
		check_equal(attr.port_num, chosen.port);
}

void step_lone_qp(void)
{
	struct lone_qp *lone = any(lone_qps);
	unsigned int choice = below(8);

	if (!lone->end)
		lone_create(lone);
	else if (choice == 0)
		lone_destroy(lone);
	else if (choice <= 3 && is_datagram(lone->end) && lone->has_port)
		lone_toggle(lone, below(GROUPS));
	else
		lone_move(lone);
}

void finish_queues(void)
{
	for_each(lone, lone_qps)
		if (lone->end)
			lone_destroy(lone);
	for_each(connection, connections)
		if (connection->loop.a)
			connection_close(connection);
}
