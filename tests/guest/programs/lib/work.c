// SPDX-License-Identifier: GPL-2.0
#include "pattern.h"
#include "work.h"

#define MULTICAST_QPN 0xffffff

struct ibv_sge sge_of(const struct ibv_mr *mr, size_t offset, uint32_t length)
{
	return (struct ibv_sge){ (uintptr_t)mr->addr + offset, length, mr->lkey };
}

struct work work_of(const struct end *end, enum ibv_wr_opcode opcode,
		    size_t offset, uint32_t length)
{
	struct work work = {
		.wr = {
			.opcode = opcode,
			.num_sge = length > 0,
			.send_flags = IBV_SEND_SIGNALED,
			.qp_type.xrc.remote_srqn = end->peer.srqn,
		},
		.sge = sge_of(end->mr, offset, length),
	};

	if (is_datagram(end)) {
		work.wr.wr.ud.ah = end->ah;
		work.wr.wr.ud.remote_qpn = end->peer.recv_qpn;
		work.wr.wr.ud.remote_qkey = QKEY;
	} else {
		work_aim(&work, end->peer.buffer + offset, end->peer.rkey);
	}
	return work;
}

void work_aim(struct work *work, uint64_t address, uint32_t rkey)
{
	struct ibv_send_wr *wr = &work->wr;

	if (wr->opcode == IBV_WR_ATOMIC_CMP_AND_SWP ||
	    wr->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
		wr->wr.atomic.remote_addr = address;
		wr->wr.atomic.rkey = rkey;
	} else {
		wr->wr.rdma.remote_addr = address;
		wr->wr.rdma.rkey = rkey;
	}
}

void post_chain(struct end *end, struct ibv_send_wr *first)
{
	struct ibv_send_wr *bad;

	must(ibv_post_send(end->qp, first, &bad));
}

void work_post(struct end *end, struct work work)
{
	work.wr.sg_list = &work.sge;
	post_chain(end, &work.wr);
}

void post_send(struct end *end, uint32_t length)
{
	work_post(end, work_of(end, IBV_WR_SEND, 0, length));
}

void post_recv_list(struct end *end, uint64_t id, struct ibv_sge *list,
		    int count)
{
	struct ibv_recv_wr wr = { .wr_id = id, .sg_list = list, .num_sge = count };
	struct ibv_recv_wr *bad;

	if (end->srq)
		must(ibv_post_srq_recv(end->srq, &wr, &bad));
	else
		must(ibv_post_recv(end->qp, &wr, &bad));
}

void post_recv(struct end *end, uint64_t id, uint32_t length)
{
	struct ibv_sge sge = sge_of(end->mr, 0, length);

	if (is_datagram(end))
		sge.length += GRH_BYTES;
	post_recv_list(end, id, &sge, sge.length > 0);
}

void wait_cq_event(struct ibv_cq *cq)
{
	struct ibv_cq *source;
	void *context;

	check(readable(cq->channel->fd, PATIENCE_MS), "no completion event");
	must(ibv_get_cq_event(cq->channel, &source, &context));
	check(source == cq, "a completion event names another CQ");
	ibv_ack_cq_events(cq, 1);
}

static bool poll_one(struct ibv_cq *cq, struct ibv_wc *wc)
{
	int count = ibv_poll_cq(cq, 1, wc);

	check(count >= 0, "the provider cannot parse a completion");
	return count;
}

struct ibv_wc wait_wc(struct ibv_cq *cq)
{
	struct ibv_wc wc;

	while (!poll_one(cq, &wc)) {
		must(ibv_req_notify_cq(cq, 0));
		if (poll_one(cq, &wc))
			break;
		if (!readable(cq->channel->fd, PATIENCE_MS))
			fail("%s", poll_one(cq, &wc) ? "a completion raised no event" :
						       "no completion");
		wait_cq_event(cq);
	}
	return wc;
}

struct ibv_wc check_wc(struct ibv_cq *cq, enum ibv_wc_status status,
		       const char *file, int line)
{
	struct ibv_wc wc = wait_wc(cq);

	if (wc.status != status)
		conclude(FAILED, "%s:%d: work %lu ended in \"%s\", not \"%s\"",
			 file, line, wc.wr_id, ibv_wc_status_str(wc.status),
			 ibv_wc_status_str(status));
	return wc;
}

void expect_empty(struct ibv_cq *cq)
{
	struct ibv_wc wc;

	check(!poll_one(cq, &wc), "unexpected completion of work %lu: \"%s\"",
	      wc.wr_id, ibv_wc_status_str(wc.status));
}

void check_delivery(struct end *a, struct end *b)
{
	static __thread uint64_t seed = 1000;
	size_t length = 200, skip = is_datagram(b) ? GRH_BYTES : 0;
	struct ibv_wc wc;

	pattern_fill(a->buffer, length, ++seed);
	post_recv(b, seed, length);
	post_send(a, length);
	expect_ok(a->send_cq);
	wc = expect_ok(b->recv_cq);
	check_equal(wc.wr_id, seed);
	check_equal(wc.byte_len, skip + length);
	check_pattern(b->buffer + skip, length, seed);
}

struct ibv_mw *window_create(struct device *dev, enum ibv_mw_type type)
{
	if (type == IBV_MW_TYPE_1)
		require_flag(dev, IBV_DEVICE_MEM_WINDOW, "memory windows");
	else
		require_flag(dev, IBV_DEVICE_MEM_WINDOW_TYPE_2A |
			     IBV_DEVICE_MEM_WINDOW_TYPE_2B, "type 2 windows");
	return made(ibv_alloc_mw(dev->pd, type));
}

uint32_t window_bind(struct end *end, struct ibv_mw *mw,
		     struct ibv_mw_bind_info range)
{
	struct ibv_mw_bind bind = {
		.send_flags = IBV_SEND_SIGNALED,
		.bind_info = range,
	};
	struct work work = work_of(end, IBV_WR_BIND_MW, 0, 0);

	if (mw->type == IBV_MW_TYPE_1) {
		must(ibv_bind_mw(end->qp, mw, &bind));
		return mw->rkey;
	}
	work.wr.bind_mw.mw = mw;
	work.wr.bind_mw.rkey = ibv_inc_rkey(mw->rkey);
	work.wr.bind_mw.bind_info = range;
	work_post(end, work);
	mw->rkey = work.wr.bind_mw.rkey;
	return mw->rkey;
}

union ibv_gid group_gid(int n)
{
	return (union ibv_gid){ .raw = { 0xff, 0x12, 0xc0, 0xde, [14] = n >> 8, n } };
}

struct work work_to_group(const struct end *end, int n, uint32_t length)
{
	struct work work = work_of(end, IBV_WR_SEND, 0, length);
	struct ibv_ah_attr path = {
		.grh = {
			.dgid = group_gid(n),
			.sgid_index = chosen.gid_index,
			.hop_limit = 1,
		},
		.dlid = GROUP_LID(n),
		.is_global = true,
		.port_num = chosen.port,
	};

	work.wr.wr.ud.ah = made(ibv_create_ah(end->config.pd, &path));
	work.wr.wr.ud.remote_qpn = MULTICAST_QPN;
	return work;
}

static enum ibv_wc_status run_rdma(struct loop loop, enum ibv_wr_opcode opcode,
				   uint64_t address, uint32_t rkey,
				   uint32_t length)
{
	struct work work = work_of(loop.a, opcode, 0, length);

	work_aim(&work, address, rkey);
	work_post(loop.a, work);
	return wait_wc(loop.a->send_cq).status;
}

void check_reachable(struct loop loop, void *memory, uint64_t address,
		     uint32_t rkey, uint32_t length)
{
	static __thread uint64_t seed = 2000;

	pattern_fill(loop.a->buffer, length, ++seed);
	check_equal(run_rdma(loop, IBV_WR_RDMA_WRITE, address, rkey, length),
		    IBV_WC_SUCCESS);
	check_pattern(memory, length, seed);

	pattern_fill(memory, length, ++seed);
	check_equal(run_rdma(loop, IBV_WR_RDMA_READ, address, rkey, length),
		    IBV_WC_SUCCESS);
	check_pattern(loop.a->buffer, length, seed);
}

void check_refused(struct loop loop, enum ibv_wr_opcode opcode,
		   uint64_t address, uint32_t rkey, uint32_t length)
{
	check_equal(run_rdma(loop, opcode, address, rkey, length),
		    IBV_WC_REM_ACCESS_ERR);
	loop_restart(loop);
}
