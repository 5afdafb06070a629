// SPDX-License-Identifier: GPL-2.0
/* Each mistake ends in the status that InfiniBand names, and harms no memory. */
#include <sys/wait.h>
#include <unistd.h>

#include "case.h"

#define LENGTH 64

struct target {
	uint64_t address;
	uint64_t rkey;
};

/* An error stops the send queue, and what follows is flushed. */
static void expect_stopped(struct end *end, enum ibv_wc_status status)
{
	expect(end->send_cq, status);
	post_send(end, 0);
	expect(end->send_cq, IBV_WC_WR_FLUSH_ERR);
	check_equal(qp_query(end->qp).qp_state, IBV_QPS_ERR);
}

enum remote_fault {
	WRONG_KEY, DEAD_KEY, OTHER_PD, NO_RIGHT, BEFORE_START, PAST_END, ADDRESS_WRAPS,
};

static int right_for(enum ibv_wr_opcode opcode)
{
	if (opcode == IBV_WR_RDMA_READ)
		return IBV_ACCESS_REMOTE_READ;
	return opcode == IBV_WR_RDMA_WRITE ? IBV_ACCESS_REMOTE_WRITE :
					     IBV_ACCESS_REMOTE_ATOMIC;
}

/* Registers the middle of a page, and describes it with one thing wrong. */
static struct target faulty_target(struct end *end, enum remote_fault fault,
				   enum ibv_wr_opcode opcode, uint32_t length)
{
	int access = ACCESS_ALL & ~(fault == NO_RIGHT ? right_for(opcode) : 0);
	struct ibv_pd *pd = end->dev->pd;
	uint8_t *start = end->buffer + 1024;
	struct target target;
	struct ibv_mr *mr;

	if (fault == OTHER_PD)
		pd = made(ibv_alloc_pd(end->dev->context));
	mr = made(ibv_reg_mr(pd, start, 1023, access));
	target = (struct target){ (uintptr_t)start, mr->rkey };

	if (fault == WRONG_KEY)
		target.rkey = ibv_inc_rkey(mr->rkey);
	else if (fault == DEAD_KEY)
		must(ibv_dereg_mr(mr));
	else if (fault == BEFORE_START)
		target.address -= 8;
	else if (fault == PAST_END)
		target.address += 1024 - length;
	else if (fault == ADDRESS_WRAPS)
		target.address = -8;
	return target;
}

static void refused_access(struct device *dev, enum remote_fault fault,
			   enum ibv_wr_opcode opcode)
{
	uint32_t length = opcode == IBV_WR_ATOMIC_FETCH_AND_ADD ? 8 : LENGTH;
	struct end *end = pair_open(dev, RC);
	struct work work = work_of(end, opcode, 0, length);
	struct target target = {};

	doing("opcode %d", opcode);
	pattern_fill(end->buffer, PAGE, seed + requester);
	if (!requester)
		target = faulty_target(end, fault, opcode, length);
	exchange(&target, sizeof(target));
	if (requester) {
		if (opcode == IBV_WR_ATOMIC_FETCH_AND_ADD)
			work.wr.wr.atomic.compare_add = 1;
		work_aim(&work, target.address, target.rkey);
		work_post(end, work);
		expect_stopped(end, IBV_WC_REM_ACCESS_ERR);
	}
	meet();
	check_pattern(end->buffer, PAGE, seed + requester);
}

static void remote_access(struct device *dev, const struct test_case *self)
{
	refused_access(dev, self->variant, IBV_WR_RDMA_WRITE);
	refused_access(dev, self->variant, IBV_WR_RDMA_READ);
	if (agree_on(dev->attr.atomic_cap != IBV_ATOMIC_NONE))
		refused_access(dev, self->variant, IBV_WR_ATOMIC_FETCH_AND_ADD);
}

/* The key allows it, but the responder's QP does not. */
static void closed_qp(struct device *dev, const struct test_case *self)
{
	struct end_config config = end_defaults(dev, RC);
	enum ibv_wc_status status;
	struct end *end;

	config.access &= ~right_for(self->variant);
	end = pair_create(dev, &config);
	pattern_fill(end->buffer, PAGE, seed + requester);
	meet();
	if (requester) {
		work_post(end, work_of(end, self->variant, 0, 8));
		/* The specification lets the responder answer with either NAK. */
		status = wait_wc(end->send_cq).status;
		check(status == IBV_WC_REM_INV_REQ_ERR || status == IBV_WC_REM_ACCESS_ERR,
		      "the request ended in \"%s\"", ibv_wc_status_str(status));
	}
	meet();
	check_pattern(end->buffer, PAGE, seed + requester);
}

static void unaligned_atomic(struct device *dev, const struct test_case *self)
{
	struct end *end = pair_open(dev, RC);
	struct work work = work_of(end, IBV_WR_ATOMIC_FETCH_AND_ADD, 0, 8);

	require_atomics(dev);
	if (!requester)
		return;
	work_aim(&work, end->peer.buffer + 4, end->peer.rkey);
	work_post(end, work);
	expect_stopped(end, IBV_WC_REM_INV_REQ_ERR);
}

enum local_fault { WRONG_LKEY, LOCAL_PAST_END, LOCAL_OTHER_PD, READ_ONLY };

static void local_access(struct device *dev, const struct test_case *self)
{
	enum local_fault fault = self->variant;
	struct end *end = pair_open(dev, RC);
	struct ibv_pd *pd = dev->pd;
	struct ibv_mr *mr;
	struct work work;

	pattern_fill(end->buffer, PAGE, seed + requester);
	meet();
	if (requester) {
		if (fault == LOCAL_OTHER_PD)
			pd = made(ibv_alloc_pd(dev->context));
		mr = made(ibv_reg_mr(pd, end->buffer, 1000, 0));
		work = work_of(end, fault == READ_ONLY ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE,
			       0, 200);
		work.sge = sge_of(mr, fault == LOCAL_PAST_END ? 801 : 0, 200);
		if (fault == WRONG_LKEY)
			work.sge.lkey = ibv_inc_rkey(mr->lkey);
		work_post(end, work);
		expect_stopped(end, IBV_WC_LOC_PROT_ERR);
	}
	meet();
	check_pattern(end->buffer, PAGE, seed + requester);
}

static void short_receive(struct device *dev, const struct test_case *self)
{
	struct end *end = pair_open(dev, self->transport);

	pattern_fill(end->buffer + 200, PAGE, seed + requester);
	if (!requester)
		post_recv(end, 7, 200);
	meet();
	if (requester) {
		post_send(end, 201);
		expect_stopped(end, IBV_WC_REM_INV_REQ_ERR);
	} else {
		check_equal(expect(end->recv_cq, IBV_WC_LOC_LEN_ERR).wr_id, 7);
		check_pattern(end->buffer + 200, PAGE, seed);
	}
}

static void wrong_receive_key(struct device *dev, const struct test_case *self)
{
	struct end *end = pair_open(dev, RC);
	struct ibv_sge sge = sge_of(end->mr, 0, 200);

	sge.lkey = ibv_inc_rkey(sge.lkey);
	if (!requester)
		post_recv_list(end, 7, &sge, 1);
	meet();
	if (requester) {
		post_send(end, 200);
		expect_stopped(end, IBV_WC_REM_OP_ERR);
	} else {
		expect(end->recv_cq, IBV_WC_LOC_PROT_ERR);
	}
}

static void missing_receive(struct device *dev, const struct test_case *self)
{
	struct end_config config = end_defaults(dev, self->transport);
	struct end *end;

	config.rnr_retry = 2;
	end = pair_create(dev, &config);
	if (requester) {
		work_post(end, work_of(end, self->variant, 0, LENGTH));
		expect_stopped(end, IBV_WC_RNR_RETRY_EXC_ERR);
	}
	meet();
	if (!requester)
		check_equal(qp_query(end->recv_qp).qp_state, IBV_QPS_RTS);
}

/* With unlimited retries, a send outlasts many more than seven of them. */
static void late_receive(struct device *dev, const struct test_case *self)
{
	struct end *end = pair_open(dev, RC);

	if (requester) {
		pattern_fill(end->buffer, 3000, seed);
		post_send(end, 3000);
		usleep(50000);
		expect_empty(end->send_cq);
		meet();
		expect_ok(end->send_cq);
	} else {
		meet();
		post_recv(end, 0, 3000);
		expect_ok(end->recv_cq);
		check_pattern(end->buffer, 3000, seed);
	}
}

enum departure { DESTROYED, KILLED, STOPPED };

static struct end *impatient_pair(struct device *dev)
{
	struct end_config config = end_defaults(dev, RC);
	struct end *end;

	config.timeout = 10;
	config.retry = 2;
	end = pair_create(dev, &config);
	post_recv(end, 0, LENGTH);
	return end;
}

static void connect_and_die(void)
{
	int status;

	if (!fork()) {
		impatient_pair(device_open());
		raise(SIGKILL);
	}
	check(wait(&status) > 0 && WIFSIGNALED(status), "the peer did not connect");
}

static void vanished_peer(struct device *dev, const struct test_case *self)
{
	struct end *end;

	if (requester) {
		end = impatient_pair(dev);
		meet();
		post_send(end, LENGTH);
		expect_stopped(end, IBV_WC_RETRY_EXC_ERR);
		return;
	}
	if (self->variant == KILLED)
		connect_and_die();
	else if (self->variant == DESTROYED)
		end_destroy(impatient_pair(dev));
	else
		qp_move(impatient_pair(dev)->qp, IBV_QPS_ERR);
	meet();
}

/* An unreliable transport drops what it cannot accept, and carries on. */
static void dropped_silently(struct device *dev, const struct test_case *self)
{
	struct end *end = pair_open(dev, self->transport);
	bool datagram = is_datagram(end);
	struct work bad = work_of(end, datagram ? IBV_WR_SEND : IBV_WR_RDMA_WRITE,
				  PAGE, LENGTH);

	pattern_fill(end->buffer + PAGE, LENGTH, seed + requester);
	if (!requester)
		post_recv(end, 0, LENGTH);
	meet();
	if (requester) {
		if (datagram)
			bad.wr.wr.ud.remote_qkey ^= 1;
		else
			bad.wr.wr.rdma.rkey = ibv_inc_rkey(end->peer.rkey);
		work_post(end, bad);
		post_send(end, 5);
		expect_ok(end->send_cq);
		expect_ok(end->send_cq);
	} else {
		check_equal(expect_ok(end->recv_cq).byte_len, datagram * GRH_BYTES + 5);
		check_pattern(end->buffer + PAGE, LENGTH, seed);
	}
}

const struct test_case error_cases[] = {
	{ "error/remote/wrong-key", PAIRED, remote_access, RC, WRONG_KEY },
	{ "error/remote/dead-key", PAIRED, remote_access, RC, DEAD_KEY },
	{ "error/remote/other-pd", PAIRED, remote_access, RC, OTHER_PD },
	{ "error/remote/no-right", PAIRED, remote_access, RC, NO_RIGHT },
	{ "error/remote/before-start", PAIRED, remote_access, RC, BEFORE_START },
	{ "error/remote/past-end", PAIRED, remote_access, RC, PAST_END },
	{ "error/remote/address-wraps", PAIRED, remote_access, RC, ADDRESS_WRAPS },
	{ "error/remote/qp-forbids-write", PAIRED, closed_qp, RC, IBV_WR_RDMA_WRITE },
	{ "error/remote/qp-forbids-read", PAIRED, closed_qp, RC, IBV_WR_RDMA_READ },
	{ "error/remote/unaligned-atomic", PAIRED, unaligned_atomic },
	{ "error/local/wrong-key", PAIRED, local_access, RC, WRONG_LKEY },
	{ "error/local/past-end", PAIRED, local_access, RC, LOCAL_PAST_END },
	{ "error/local/other-pd", PAIRED, local_access, RC, LOCAL_OTHER_PD },
	{ "error/local/read-only", PAIRED, local_access, RC, READ_ONLY },
	{ "error/receive/short", PAIRED, short_receive, RC },
	{ "error/receive/short-srq", PAIRED, short_receive, RC_SRQ },
	{ "error/receive/wrong-key", PAIRED, wrong_receive_key },
	{ "error/receive/missing", PAIRED, missing_receive, RC, IBV_WR_SEND },
	{ "error/receive/missing-imm", PAIRED, missing_receive, RC, IBV_WR_RDMA_WRITE_WITH_IMM },
	{ "error/receive/missing-srq", PAIRED, missing_receive, RC_SRQ, IBV_WR_SEND },
	{ "error/receive/missing-xrc", PAIRED, missing_receive, XRC, IBV_WR_SEND },
	{ "error/receive/late", PAIRED, late_receive },
	{ "error/peer/destroyed", PAIRED, vanished_peer, RC, DESTROYED },
	{ "error/peer/killed", PAIRED, vanished_peer, RC, KILLED },
	{ "error/peer/stopped", PAIRED, vanished_peer, RC, STOPPED },
	{ "error/dropped/uc-wrong-key", PAIRED, dropped_silently, UC },
	{ "error/dropped/ud-wrong-qkey", PAIRED, dropped_silently, UD },
	{}
};
