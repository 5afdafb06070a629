// SPDX-License-Identifier: GPL-2.0
#include "end.h"

struct ibv_ah_attr end_path(const struct end *end)
{
	struct ibv_ah_attr path = {
		.dlid = end->peer.lid,
		.port_num = chosen.port,
		.is_global = end->config.global,
	};

	if (path.is_global) {
		path.grh.dgid = end->peer.gid;
		path.grh.sgid_index = chosen.gid_index;
		path.grh.hop_limit = 2;
	}
	return path;
}

/* The attributes that each step up requires. */
static int required_attributes(enum ibv_qp_type type, enum ibv_qp_state state)
{
	bool requests = type == IBV_QPT_RC || type == IBV_QPT_XRC_SEND;
	bool responds = type == IBV_QPT_RC || type == IBV_QPT_XRC_RECV;
	int mask = IBV_QP_STATE;

	if (state == IBV_QPS_INIT) {
		mask |= IBV_QP_PKEY_INDEX | IBV_QP_PORT;
		mask |= type == IBV_QPT_UD ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS;
	} else if (state == IBV_QPS_RTR) {
		if (type != IBV_QPT_UD)
			mask |= IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
				IBV_QP_RQ_PSN;
		if (responds)
			mask |= IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
	} else {
		mask |= IBV_QP_SQ_PSN;
		if (requests || responds)
			mask |= IBV_QP_TIMEOUT;
		if (requests)
			mask |= IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
				IBV_QP_MAX_QP_RD_ATOMIC;
	}
	return mask;
}

int end_transition(const struct end *end, const struct ibv_qp *qp,
		   enum ibv_qp_state state, struct ibv_qp_attr *attr)
{
	const struct end_config *config = &end->config;

	*attr = (struct ibv_qp_attr){
		.qp_state = state,
		.port_num = chosen.port,
		.qkey = QKEY,
		.qp_access_flags = config->access,
		.ah_attr = end_path(end),
		.path_mtu = config->mtu,
		.dest_qp_num = qp == end->qp ? end->peer.recv_qpn :
					       end->peer.send_qpn,
		.rq_psn = end->peer.psn,
		.sq_psn = end->self.psn,
		.max_dest_rd_atomic = config->reads,
		.max_rd_atomic = config->reads,
		.min_rnr_timer = config->rnr_timer,
		.timeout = MAX(config->timeout, chosen.least_timeout),
		.retry_cnt = config->retry,
		.rnr_retry = config->rnr_retry,
	};
	if (qp->qp_type == IBV_QPT_UC)
		attr->qp_access_flags &= IBV_ACCESS_REMOTE_WRITE;
	return required_attributes(qp->qp_type, state);
}

static void raise_qp(struct end *end, struct ibv_qp *qp, enum ibv_qp_state state)
{
	struct ibv_qp_attr attr;
	int error;

	error = ibv_modify_qp(qp, &attr, end_transition(end, qp, state, &attr));
	check(!error, "raising a QP of type %d to state %d: %s", qp->qp_type,
	      state, strerror(error));
}

void end_raise(struct end *end, enum ibv_qp_state state)
{
	struct ibv_ah_attr path = end_path(end);

	raise_qp(end, end->qp, state);
	if (end->recv_qp != end->qp)
		raise_qp(end, end->recv_qp, state);
	if (state == IBV_QPS_RTS && is_datagram(end) && !end->ah)
		end->ah = made(ibv_create_ah(end->config.pd, &path));
}

void end_connect(struct end *end, const struct address *peer)
{
	end->peer = *peer;
	end_raise(end, IBV_QPS_INIT);
	end_raise(end, IBV_QPS_RTR);
	end_raise(end, IBV_QPS_RTS);
}

void qp_move(struct ibv_qp *qp, enum ibv_qp_state state)
{
	struct ibv_qp_attr attr = { .qp_state = state };
	int error = ibv_modify_qp(qp, &attr, IBV_QP_STATE);

	check(!error, "moving a QP from state %d to %d: %s", qp->state, state,
	      strerror(error));
}

struct ibv_qp_attr qp_query(struct ibv_qp *qp)
{
	/* Every attribute up to the destination QP number, the last standard one. */
	int mask = 2 * IBV_QP_DEST_QPN - 1;
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	must(ibv_query_qp(qp, &attr, mask, &init));
	return attr;
}

struct loop loop_join(struct end *a, struct end *b)
{
	end_connect(a, &b->self);
	end_connect(b, &a->self);
	return (struct loop){ a, b };
}

struct loop loop_create(struct device *dev, const struct end_config *config)
{
	struct end *a = end_create(dev, config);

	return loop_join(a, end_create(dev, config));
}

struct loop loop_open(struct device *dev, enum transport transport)
{
	struct end_config config = end_defaults(dev, transport);

	return loop_create(dev, &config);
}

static void end_reset(struct end *end)
{
	qp_move(end->qp, IBV_QPS_RESET);
	if (end->recv_qp != end->qp)
		qp_move(end->recv_qp, IBV_QPS_RESET);
}

void loop_restart(struct loop loop)
{
	end_reset(loop.a);
	end_reset(loop.b);
	loop_join(loop.a, loop.b);
}

void loop_destroy(struct loop loop)
{
	end_destroy(loop.a);
	end_destroy(loop.b);
}
