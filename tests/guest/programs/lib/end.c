// SPDX-License-Identifier: GPL-2.0
#include "end.h"

struct end_config end_defaults(struct device *dev, enum transport transport)
{
	return (struct end_config){
		.transport = transport,
		.pd = dev->pd,
		.cap = {
			.max_send_wr = 16,
			.max_recv_wr = 16,
			.max_send_sge = 1,
			.max_recv_sge = 1,
		},
		.buffer_bytes = 4 * PAGE,
		.region_access = ACCESS_ALL,
		.mtu = IBV_MTU_1024,
		.global = chosen.global || is_roce(dev) || dev->port.flags & IBV_QPF_GRH_REQUIRED,
		.access = ACCESS_REMOTE,
		/* So that every connection soon wraps its sequence numbers. */
		.psn = 0xfffff9,
		.timeout = 14,
		.retry = 7,
		.rnr_retry = RETRY_FOR_EVER,
		.rnr_timer = 14,
		.reads = 4,
	};
}

struct ibv_cq *cq_create(struct device *dev, int entries, int vector)
{
	struct ibv_comp_channel *channel;

	channel = made(ibv_create_comp_channel(dev->context));
	return made(ibv_create_cq(dev->context, entries, NULL, channel, vector));
}

void cq_destroy(struct ibv_cq *cq)
{
	struct ibv_comp_channel *channel = cq->channel;

	must(ibv_destroy_cq(cq));
	must(ibv_destroy_comp_channel(channel));
}

static struct ibv_srq_attr srq_size(const struct end *end)
{
	return (struct ibv_srq_attr){
		.max_wr = end->config.cap.max_recv_wr,
		.max_sge = end->config.cap.max_recv_sge,
	};
}

struct ibv_srq *xrc_srq_create(struct end *end, struct ibv_xrcd *xrcd)
{
	struct ibv_srq_init_attr_ex attr = {
		.attr = srq_size(end),
		.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD |
			     IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ,
		.srq_type = IBV_SRQT_XRC,
		.pd = end->config.pd,
		.xrcd = xrcd,
		.cq = end->recv_cq,
	};

	return made(ibv_create_srq_ex(end->dev->context, &attr));
}

static void create_xrc_receiver(struct end *end)
{
	struct ibv_qp_init_attr_ex attr = {
		.qp_type = IBV_QPT_XRC_RECV,
		.comp_mask = IBV_QP_INIT_ATTR_XRCD,
		.xrcd = device_xrcd(end->dev),
	};

	end->srq = xrc_srq_create(end, attr.xrcd);
	must(ibv_get_srq_num(end->srq, &end->self.srqn));
	end->recv_qp = made(ibv_create_qp_ex(end->dev->context, &attr));
}

static void create_srq(struct end *end)
{
	struct ibv_srq_init_attr attr = { .attr = srq_size(end) };

	require(end->dev->attr.max_srq, "no SRQs");
	end->srq = made(ibv_create_srq(end->config.pd, &attr));
}

static void create_qp(struct end *end)
{
	static const enum ibv_qp_type types[] = {
		[RC] = IBV_QPT_RC, [RC_SRQ] = IBV_QPT_RC,
		[UD] = IBV_QPT_UD, [UD_SRQ] = IBV_QPT_UD,
		[UC] = IBV_QPT_UC, [XRC] = IBV_QPT_XRC_SEND,
	};
	const struct end_config *config = &end->config;
	struct ibv_qp_init_attr_ex attr = {
		.qp_type = types[config->transport],
		.send_cq = end->send_cq,
		.cap = config->cap,
		.sq_sig_all = config->signal_all,
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = config->pd,
		.create_flags = config->create_flags,
	};

	if (config->create_flags)
		attr.comp_mask |= IBV_QP_INIT_ATTR_CREATE_FLAGS;
	if (config->transport != XRC) {
		attr.recv_cq = end->recv_cq;
		attr.srq = end->srq;
	}
	if (end->srq) {
		attr.cap.max_recv_wr = 0;
		attr.cap.max_recv_sge = 0;
	}
	end->qp = made(ibv_create_qp_ex(end->dev->context, &attr));
}

struct end *end_create(struct device *dev, const struct end_config *config)
{
	struct end *end = made(calloc(1, sizeof(*end)));
	int entries = config->cq_entries;

	end->dev = dev;
	end->config = *config;
	end->mr = region_create(config->pd, config->buffer_bytes, config->region_access);
	end->buffer = end->mr->addr;
	end->send_cq = cq_create(dev, entries ?: config->cap.max_send_wr,
				 config->vector);
	end->recv_cq = cq_create(dev, entries ?: config->cap.max_recv_wr,
				 config->vector);
	if (config->transport == XRC)
		create_xrc_receiver(end);
	else if (config->transport == RC_SRQ || config->transport == UD_SRQ)
		create_srq(end);
	create_qp(end);
	end->recv_qp = end->recv_qp ?: end->qp;

	end->self.gid = dev->gid;
	end->self.lid = dev->port.lid;
	end->self.buffer = (uintptr_t)end->buffer;
	end->self.rkey = end->mr->rkey;
	end->self.send_qpn = end->qp->qp_num;
	end->self.recv_qpn = end->recv_qp->qp_num;
	end->self.psn = config->psn;
	return end;
}

void end_destroy(struct end *end)
{
	if (end->recv_qp != end->qp)
		must(ibv_destroy_qp(end->recv_qp));
	must(ibv_destroy_qp(end->qp));
	if (end->ah)
		must(ibv_destroy_ah(end->ah));
	if (end->srq)
		must(ibv_destroy_srq(end->srq));
	cq_destroy(end->recv_cq);
	cq_destroy(end->send_cq);
	must(ibv_dereg_mr(end->mr));
	free(end);
}
