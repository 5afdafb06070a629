// SPDX-License-Identifier: GPL-2.0

#include <errno.h>
#include <poll.h>

#include "doctor/loopback.h"

/* Several packets, and more than a page, but within the smallest locked-memory limit. */
#define BYTES		(12 * 1024)
#define PAGE		4096
#define DEPTH		4
#define PATIENCE_MS	20000
#define ACCESS		(IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ)

/* For the verbs that return an object, and those that return an errno. */
static bool made(const void *object, const char *verb, GError **error)
{
	return object || fail(error, "%s: %s", verb, g_strerror(errno));
}

static bool done(int cause, const char *verb, GError **error)
{
	return !cause || fail(error, "%s: %s", verb, g_strerror(cause));
}

static int access_flags(struct ibv_context *context)
{
	struct ibv_device_attr attr = {};

	ibv_query_device(context, &attr);
	return ACCESS | (attr.atomic_cap ? IBV_ACCESS_REMOTE_ATOMIC : 0);
}

static bool open_qp(struct loopback *loop, struct ibv_qp **qp, unsigned int port, GError **error)
{
	struct ibv_qp_init_attr init = {
		.send_cq = loop->cq,
		.recv_cq = loop->cq,
		.cap = { DEPTH, DEPTH, 1, 1 },
		.qp_type = IBV_QPT_RC,
		.sq_sig_all = true,
	};
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_INIT,
		.port_num = port,
		.qp_access_flags = access_flags(loop->context),
	};

	*qp = ibv_create_qp(loop->pd, &init);
	return made(*qp, "ibv_create_qp", error) &&
	       done(ibv_modify_qp(*qp, &attr, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT |
				  IBV_QP_ACCESS_FLAGS), "ibv_modify_qp to INIT", error);
}

bool loopback_open(struct loopback *loop, struct ibv_context *context, unsigned int port,
		   GError **error)
{
	*loop = (struct loopback){
		.context = context,
		.memory = g_aligned_alloc0(2, BYTES, PAGE),
		.pd = ibv_alloc_pd(context),
	};
	if (!made(loop->pd, "ibv_alloc_pd", error))
		return false;

	loop->mr = ibv_reg_mr(loop->pd, loop->memory, 2 * BYTES,
			      IBV_ACCESS_LOCAL_WRITE | access_flags(context));
	if (!made(loop->mr, "ibv_reg_mr", error))
		return false;

	loop->channel = ibv_create_comp_channel(context);
	if (!made(loop->channel, "ibv_create_comp_channel", error))
		return false;

	loop->cq = ibv_create_cq(context, 4 * DEPTH, NULL, loop->channel, 0);
	return made(loop->cq, "ibv_create_cq", error) && open_qp(loop, &loop->near, port, error) &&
	       open_qp(loop, &loop->far, port, error);
}

void loopback_close(struct loopback *loop)
{
	g_clear_pointer(&loop->near, ibv_destroy_qp);
	g_clear_pointer(&loop->far, ibv_destroy_qp);
	g_clear_pointer(&loop->cq, ibv_destroy_cq);
	g_clear_pointer(&loop->channel, ibv_destroy_comp_channel);
	g_clear_pointer(&loop->mr, ibv_dereg_mr);
	g_clear_pointer(&loop->pd, ibv_dealloc_pd);
	g_clear_pointer(&loop->memory, g_aligned_free);
}

/* Polls, so that a card whose interrupts are lost can still show that it moves data. */
static bool complete(struct loopback *loop, enum ibv_wc_status expected, GError **error)
{
	gint64 deadline = g_get_monotonic_time() + PATIENCE_MS * 1000;
	struct ibv_wc wc;
	int count;

	while (!(count = ibv_poll_cq(loop->cq, 1, &wc)) && g_get_monotonic_time() < deadline)
		g_usleep(1000);

	if (count < 0)
		return fail(error, "ibv_poll_cq failed");
	if (!count)
		return fail(error, "no completion in %d s", PATIENCE_MS / 1000);
	return wc.status == expected ||
	       fail(error, "%s, vendor error %#x", ibv_wc_status_str(wc.status), wc.vendor_err);
}

static bool post_receive(struct loopback *loop, GError **error)
{
	struct ibv_sge sge = { (uintptr_t)loop->memory + BYTES, BYTES, loop->mr->lkey };
	struct ibv_recv_wr request = { .sg_list = &sge, .num_sge = 1 }, *bad;

	return done(ibv_post_recv(loop->far, &request, &bad), "ibv_post_recv", error);
}

bool loopback_interrupt(struct loopback *loop, GError **error)
{
	struct pollfd channel = { .fd = loop->channel->fd, .events = POLLIN };
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_ERR };
	struct ibv_cq *cq;
	void *unused;

	if (!done(ibv_req_notify_cq(loop->cq, false), "ibv_req_notify_cq", error) ||
	    !post_receive(loop, error) ||
	    !done(ibv_modify_qp(loop->far, &attr, IBV_QP_STATE), "ibv_modify_qp to ERR", error) ||
	    !complete(loop, IBV_WC_WR_FLUSH_ERR, error))
		return false;

	if (poll(&channel, 1, PATIENCE_MS) < 1 || ibv_get_cq_event(loop->channel, &cq, &unused))
		return fail(error, "a completion came, but no interrupt in %d s",
			    PATIENCE_MS / 1000);
	ibv_ack_cq_events(cq, 1);
	return true;
}

/* A link-local RoCE v1 GID resolves without the IP stack, so without any address. */
static bool find_gid(struct loopback *loop, unsigned int port, int count,
		     struct ibv_global_route *route, GError **error)
{
	struct ibv_gid_entry entry;
	bool found = false;

	for (int index = 0; index < count; index++) {
		if (ibv_query_gid_ex(loop->context, port, index, &entry, 0))
			continue;
		route->dgid = entry.gid;
		route->sgid_index = index;
		route->hop_limit = 1;
		found = true;
		if (entry.gid_type != IBV_GID_TYPE_ROCE_V2)
			break;
	}
	return found || fail(error, "the port has no GID");
}

static bool connect_qp(struct ibv_qp *qp, const struct ibv_qp *peer, struct ibv_qp_attr *attr,
		       GError **error)
{
	attr->dest_qp_num = peer->qp_num;
	attr->qp_state = IBV_QPS_RTR;
	if (!done(ibv_modify_qp(qp, attr, IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU |
				IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
				IBV_QP_MIN_RNR_TIMER), "ibv_modify_qp to RTR", error))
		return false;

	attr->qp_state = IBV_QPS_RTS;
	return done(ibv_modify_qp(qp, attr, IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
				  IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC),
		    "ibv_modify_qp to RTS", error);
}

bool loopback_connect(struct loopback *loop, unsigned int port, GError **error)
{
	struct ibv_qp_attr attr = {
		.max_rd_atomic = 1,
		.max_dest_rd_atomic = 1,
		.min_rnr_timer = 12,	/* 0.64 ms */
		.timeout = 16,		/* 0.27 s */
		.retry_cnt = 7,
		.rnr_retry = 6,
		.ah_attr.port_num = port,
	};
	struct ibv_port_attr own;

	if (!done(ibv_query_port(loop->context, port, &own), "ibv_query_port", error))
		return false;

	attr.path_mtu = own.active_mtu;
	attr.ah_attr.dlid = own.lid;
	attr.ah_attr.is_global = own.link_layer == IBV_LINK_LAYER_ETHERNET ||
				 own.flags & IBV_QPF_GRH_REQUIRED;
	if (attr.ah_attr.is_global &&
	    !find_gid(loop, port, own.gid_tbl_len, &attr.ah_attr.grh, error))
		return false;
	return connect_qp(loop->near, loop->far, &attr, error) &&
	       connect_qp(loop->far, loop->near, &attr, error);
}

static bool post_send(struct loopback *loop, enum ibv_wr_opcode opcode, GError **error)
{
	struct ibv_sge sge = { (uintptr_t)loop->memory, BYTES, loop->mr->lkey };
	struct ibv_send_wr request = { .sg_list = &sge, .num_sge = 1, .opcode = opcode }, *bad;

	if (opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
		sge.length = sizeof(u64);
		request.wr.atomic.remote_addr = sge.addr + BYTES;
		request.wr.atomic.rkey = loop->mr->rkey;
		request.wr.atomic.compare_add = 1;
	} else {
		request.wr.rdma.remote_addr = sge.addr + BYTES;
		request.wr.rdma.rkey = loop->mr->rkey;
	}
	return done(ibv_post_send(loop->near, &request, &bad), "ibv_post_send", error);
}

bool loopback_move(struct loopback *loop, enum ibv_wr_opcode opcode, GError **error)
{
	bool fetches = opcode == IBV_WR_RDMA_READ || opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;
	u8 *from = loop->memory + fetches * BYTES, *to = loop->memory + !fetches * BYTES;
	size_t size = opcode == IBV_WR_ATOMIC_FETCH_AND_ADD ? sizeof(u64) : BYTES;
	u8 sent[BYTES];

	for (size_t i = 0; i < BYTES; i++) {
		sent[i] = g_random_int();
		from[i] = sent[i];
		to[i] = ~sent[i];
	}

	if ((opcode == IBV_WR_SEND && !post_receive(loop, error)) ||
	    !post_send(loop, opcode, error) || !complete(loop, IBV_WC_SUCCESS, error) ||
	    (opcode == IBV_WR_SEND && !complete(loop, IBV_WC_SUCCESS, error)))
		return false;

	if (memcmp(to, sent, size))
		return fail(error, "it completed, but the wrong bytes arrived");
	return opcode != IBV_WR_ATOMIC_FETCH_AND_ADD || memcmp(from, sent, size) ||
	       fail(error, "it completed, but nothing was added");
}
