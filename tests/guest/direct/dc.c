// SPDX-License-Identifier: GPL-2.0
#include "dc.h"

#define DCI_OPERATIONS (IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM | \
	IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM | IBV_QP_EX_WITH_RDMA_READ | \
	IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP | IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD)
#define TO_INIT (IBV_QP_PKEY_INDEX | IBV_QP_PORT)

struct ibv_qp *dc_create_half(struct end *end, enum mlx5dv_dc_type type)
{
	struct mlx5dv_qp_init_attr dc = {
		.comp_mask = MLX5DV_QP_INIT_ATTR_MASK_DC,
		.dc_init_attr.dc_type = type,
	};
	struct ibv_qp_init_attr_ex attr = {
		.qp_type = IBV_QPT_DRIVER,
		.send_cq = end->send_cq,
		.recv_cq = end->recv_cq,
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = end->config.pd,
	};

	if (type == MLX5DV_DCTYPE_DCT) {
		dc.dc_init_attr.dct_access_key = DC_KEY;
		attr.srq = end->srq;
	} else {
		attr.cap.max_send_wr = end->config.cap.max_send_wr;
		attr.cap.max_send_sge = 1;
		attr.comp_mask |= IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
		attr.send_ops_flags = DCI_OPERATIONS;
	}
	return made(mlx5dv_create_qp(end->dev->context, &attr, &dc));
}

static void raise_half(struct end *end, struct ibv_qp *qp, enum ibv_qp_state state, int mask)
{
	struct ibv_qp_attr attr;

	end_transition(end, qp, state, &attr);
	must(ibv_modify_qp(qp, &attr, IBV_QP_STATE | mask));
}

void dci_raise(struct end *end)
{
	raise_half(end, end->qp, IBV_QPS_INIT, TO_INIT);
	raise_half(end, end->qp, IBV_QPS_RTR, IBV_QP_PATH_MTU);
	raise_half(end, end->qp, IBV_QPS_RTS, IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
					      IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC);
}

void dct_raise(struct end *end)
{
	raise_half(end, end->recv_qp, IBV_QPS_INIT, TO_INIT | IBV_QP_ACCESS_FLAGS);
	raise_half(end, end->recv_qp, IBV_QPS_RTR, IBV_QP_MIN_RNR_TIMER | IBV_QP_AV | IBV_QP_PATH_MTU);
}

struct end *dc_create(struct device *dev, const struct end_config *config)
{
	struct ibv_srq_init_attr shared = { .attr = { config->cap.max_recv_wr, 1 } };
	struct end *end = made(calloc(1, sizeof(*end)));

	*end = (struct end){ .dev = dev, .config = *config };
	end->mr = region_create(config->pd, config->buffer_bytes, config->region_access);
	end->buffer = end->mr->addr;
	end->send_cq = cq_create(dev, config->cap.max_send_wr, 0);
	end->recv_cq = cq_create(dev, config->cap.max_recv_wr, 0);
	end->srq = made(ibv_create_srq(config->pd, &shared));
	end->qp = dc_create_half(end, MLX5DV_DCTYPE_DCI);
	end->recv_qp = dc_create_half(end, MLX5DV_DCTYPE_DCT);
	end->self = (struct address){
		.gid = dev->gid, .lid = dev->port.lid, .buffer = (uintptr_t)end->buffer,
		.rkey = end->mr->rkey, .send_qpn = end->qp->qp_num, .psn = config->psn,
	};

	/* A DCT takes a path, of which only the source counts. */
	end->peer = end->self;
	dci_raise(end);
	dct_raise(end);
	end->self.recv_qpn = end->recv_qp->qp_num;
	return end;
}

struct end *dc_open(struct device *dev)
{
	struct end_config config = end_defaults(dev, RC_SRQ);

	return dc_create(dev, &config);
}

/* A WQE has a copy of its address, so the old handle may go while work is under way. */
void dc_aim(struct end *end, const struct address *peer)
{
	struct ibv_ah_attr path;

	end->peer = *peer;
	path = end_path(end);
	if (end->ah)
		must(ibv_destroy_ah(end->ah));
	end->ah = made(ibv_create_ah(end->config.pd, &path));
}

struct end *dc_pair(struct device *dev, const struct end_config *config)
{
	struct end *end = dc_create(dev, config);
	struct address peer = end->self;

	exchange(&peer, sizeof(peer));
	dc_aim(end, &peer);
	return end;
}

static void begin_operation(struct ibv_qp_ex *qp, const struct ibv_send_wr *wr)
{
	typeof(wr->wr.atomic) atomic = wr->wr.atomic;
	typeof(wr->wr.rdma) rdma = wr->wr.rdma;

	switch (wr->opcode) {
	case IBV_WR_SEND:
		return ibv_wr_send(qp);
	case IBV_WR_SEND_WITH_IMM:
		return ibv_wr_send_imm(qp, wr->imm_data);
	case IBV_WR_RDMA_WRITE:
		return ibv_wr_rdma_write(qp, rdma.rkey, rdma.remote_addr);
	case IBV_WR_RDMA_WRITE_WITH_IMM:
		return ibv_wr_rdma_write_imm(qp, rdma.rkey, rdma.remote_addr, wr->imm_data);
	case IBV_WR_RDMA_READ:
		return ibv_wr_rdma_read(qp, rdma.rkey, rdma.remote_addr);
	case IBV_WR_ATOMIC_FETCH_AND_ADD:
		return ibv_wr_atomic_fetch_add(qp, atomic.rkey, atomic.remote_addr, atomic.compare_add);
	default:
		return ibv_wr_atomic_cmp_swp(qp, atomic.rkey, atomic.remote_addr, atomic.compare_add,
					     atomic.swap);
	}
}

void dc_post(struct end *end, struct work work, uint64_t key)
{
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(end->qp);

	ibv_wr_start(qp);
	qp->wr_id = work.wr.wr_id;
	qp->wr_flags = work.wr.send_flags;
	begin_operation(qp, &work.wr);
	mlx5dv_wr_set_dc_addr(mlx5dv_qp_ex_from_ibv_qp_ex(qp), end->ah, end->peer.recv_qpn, key);
	ibv_wr_set_sge_list(qp, work.wr.num_sge, &work.sge);
	must(ibv_wr_complete(qp));
}
