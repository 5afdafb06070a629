// SPDX-License-Identifier: GPL-2.0
/*
 * The drivers' own part of each request, as no provider would send it. Each
 * refusal is set beside a request that differs in that one field and succeeds.
 */
#include <rdma/mlx4-abi.h>
#include <rdma/mlx5-abi.h>
#include <sys/mman.h>

#include "case.h"
#include "raw.h"

#define QUEUE_BYTES (16 * PAGE)
#define NO_CHANNEL (-1)

/* A context made without a provider. */
struct bare {
	int fd;
	bool mlx5;
	uint32_t pd, cq;
	struct raw_uar uar;	/* mlx5 only */
	uint64_t record, unmapped, read_only;
};

struct cq_request {
	struct ib_uverbs_create_cq core;
	union {
		struct mlx4_ib_create_cq mlx4;
		struct mlx5_ib_create_cq mlx5;
	};
};

struct qp_request {
	struct ib_uverbs_create_qp core;
	union {
		struct mlx4_ib_create_qp mlx4;
		struct mlx5_ib_create_qp mlx5;
	};
};

/* Room for any reply here; each starts with the new object's handle. */
static uint32_t reply[64];

static int create_cq(struct bare *bare, struct cq_request request)
{
	size_t bytes = bare->mlx5 ? sizeof(request.mlx5) : sizeof(request.mlx4);

	return raw_command(bare->fd, IB_USER_VERBS_CMD_CREATE_CQ, &request,
			   sizeof(request.core) + bytes, reply, sizeof(reply));
}

static int create_qp(struct bare *bare, struct qp_request request)
{
	size_t bytes = bare->mlx5 ? sizeof(request.mlx5) : sizeof(request.mlx4);

	return raw_command(bare->fd, IB_USER_VERBS_CMD_CREATE_QP, &request,
			   sizeof(request.core) + bytes, reply, sizeof(reply));
}

static struct cq_request good_cq(struct bare *bare)
{
	struct cq_request request = { .core = { .cqe = 15, .comp_channel = NO_CHANNEL } };

	/* Both families begin with these two. */
	request.mlx5.buf_addr = (uintptr_t)pages_alloc(QUEUE_BYTES);
	request.mlx5.db_addr = bare->record += 8;
	if (bare->mlx5) {
		request.mlx5.cqe_size = 64;
		request.mlx5.flags = MLX5_IB_CREATE_CQ_FLAGS_UAR_PAGE_INDEX;
		request.mlx5.uar_page_index = bare->uar.index;
	}
	return request;
}

static struct qp_request good_qp(struct bare *bare)
{
	struct qp_request request = {
		.core = {
			.pd_handle = bare->pd,
			.send_cq_handle = bare->cq,
			.recv_cq_handle = bare->cq,
			.max_send_wr = 4,
			.max_recv_wr = 4,
			.max_send_sge = 1,
			.max_recv_sge = 1,
			.qp_type = IBV_QPT_RC,
		},
	};

	request.mlx5.buf_addr = (uintptr_t)pages_alloc(QUEUE_BYTES);
	request.mlx5.db_addr = bare->record += 8;
	if (bare->mlx5) {
		request.mlx5.sq_wqe_count = 64;
		request.mlx5.rq_wqe_count = 4;
		request.mlx5.rq_wqe_shift = 4;
		request.mlx5.uidx = 1;
		request.mlx5.flags = MLX5_QP_FLAG_UAR_PAGE_INDEX;
		request.mlx5.bfreg_index = bare->uar.index;
	} else {
		request.mlx4.log_sq_bb_count = 6;
		request.mlx4.log_sq_stride = 6;
	}
	return request;
}

static struct bare bare_open(struct device *dev)
{
	struct bare bare = { raw_open(), device_is_mlx5(dev->context->device) };
	struct {
		uint64_t response;
		struct mlx5_ib_alloc_ucontext_req_v2 mlx5;
	} request = { .mlx5 = {
		.total_num_bfregs = 16,
		.max_cqe_version = 1,
		.lib_caps = MLX5_LIB_CAP_4K_UAR | MLX5_LIB_CAP_DYN_UAR,
	} };
	void *pages = pages_alloc(2 * QUEUE_BYTES);
	uint64_t response;

	must(raw_command(bare.fd, IB_USER_VERBS_CMD_GET_CONTEXT, &request,
			 bare.mlx5 ? sizeof(request) : 8, reply, sizeof(reply)));
	if (bare.mlx5)
		bare.uar = raw_mlx5_uar(bare.fd);
	must(raw_command(bare.fd, IB_USER_VERBS_CMD_ALLOC_PD, &response, 8, reply,
			 sizeof(reply)));
	bare.pd = reply[0];
	bare.record = (uintptr_t)pages_alloc(16 * PAGE);
	must(create_cq(&bare, good_cq(&bare)));
	bare.cq = reply[0];

	must(mprotect(pages, QUEUE_BYTES, PROT_READ));
	must(mprotect(pages + QUEUE_BYTES, QUEUE_BYTES, PROT_NONE));
	bare.read_only = (uintptr_t)pages;
	bare.unmapped = bare.read_only + QUEUE_BYTES;
	return bare;
}

#define refuse(kind, bare, field, value) ({				\
	struct kind##_request bad = good_##kind(bare);			\
	bad.field = value;						\
	check(create_##kind(bare, bad), "accepted: " #field " = " #value); \
})

static void bad_cq(struct device *dev, const struct test_case *self)
{
	struct bare context = bare_open(dev), *bare = &context;

	refuse(cq, bare, mlx5.buf_addr, bare->unmapped);
	refuse(cq, bare, mlx5.buf_addr, bare->read_only);
	refuse(cq, bare, mlx5.buf_addr, -PAGE);
	refuse(cq, bare, mlx5.buf_addr, bad.mlx5.buf_addr + 4);
	refuse(cq, bare, mlx5.db_addr, bare->unmapped);
	refuse(cq, bare, mlx5.db_addr, bad.mlx5.db_addr | (PAGE - 4));
	refuse(cq, bare, core.cqe, 0);
	refuse(cq, bare, core.cqe, UINT32_MAX);
	if (bare->mlx5) {
		refuse(cq, bare, mlx5.cqe_size, 0);
		refuse(cq, bare, mlx5.cqe_size, 96);
		refuse(cq, bare, mlx5.flags, bad.mlx5.flags | 1 << 15);
	}
	must(create_cq(bare, good_cq(bare)));
}

static void bad_qp(struct device *dev, const struct test_case *self)
{
	struct bare context = bare_open(dev), *bare = &context;

	refuse(qp, bare, mlx5.buf_addr, bare->unmapped);
	refuse(qp, bare, mlx5.buf_addr, bad.mlx5.buf_addr + 4);
	refuse(qp, bare, mlx5.db_addr, bare->unmapped);
	refuse(qp, bare, mlx5.db_addr, bad.mlx5.db_addr | (PAGE - 1));
	refuse(qp, bare, core.qp_type, 0);	/* QP0 */
	refuse(qp, bare, core.qp_type, 1);	/* QP1 */
	if (bare->mlx5) {
		refuse(qp, bare, mlx5.sq_wqe_count, 48);
		refuse(qp, bare, mlx5.sq_wqe_count, 1u << 31);
		refuse(qp, bare, mlx5.rq_wqe_count, 3);
		refuse(qp, bare, mlx5.rq_wqe_count, 1u << 31);
		refuse(qp, bare, mlx5.rq_wqe_shift, 3);
		refuse(qp, bare, mlx5.rq_wqe_shift, 36);
		refuse(qp, bare, mlx5.uidx, 1 << 24);
		refuse(qp, bare, mlx5.flags, bad.mlx5.flags | 1u << 31);
	} else {
		refuse(qp, bare, mlx4.log_sq_bb_count, 38);
		refuse(qp, bare, mlx4.log_sq_stride, 3);
		refuse(qp, bare, mlx4.log_sq_stride, 38);
		refuse(qp, bare, core.max_recv_sge, 1 << 28);
	}
	must(create_qp(bare, good_qp(bare)));
}

/* Naming no page at all must not fall back on somebody else's. */
static void foreign_uar_index(struct device *dev, const struct test_case *self)
{
	struct bare owner, intruder, *bare = &intruder;

	require(device_is_mlx5(dev->context->device), "no doorbell page indexes");
	owner = bare_open(dev);
	intruder = bare_open(dev);
	for (uint32_t index = 0; index < intruder.uar.index + 4; index++) {
		doing("page %u; the other context has %u", index, owner.uar.index);
		if (index == intruder.uar.index)
			continue;
		refuse(cq, bare, mlx5.uar_page_index, index);
		refuse(qp, bare, mlx5.bfreg_index, index);
	}
	refuse(qp, bare, mlx5.bfreg_index, intruder.uar.index | 1 << 24);
	refuse(cq, bare, mlx5.flags, 0);
	refuse(qp, bare, mlx5.flags, 0);
	must(create_qp(bare, good_qp(bare)));
}

static bool mappable(struct bare *bare, uint64_t offset, size_t length)
{
	void *map = mmap(NULL, length, PROT_WRITE, MAP_SHARED, bare->fd, offset);

	return map != MAP_FAILED && !munmap(map, length);
}

/* An mlx4 context has its doorbell page at offset 0, and then BlueFlame. */
static void check_not_mappable(struct bare *bare, uint64_t offset)
{
	if (offset != bare->uar.offset && (bare->mlx5 || offset != PAGE))
		check(!mappable(bare, offset, PAGE), "offset %#lx can be mapped", offset);
}

static void foreign_uar_mapping(struct device *dev, const struct test_case *self)
{
	struct bare owner = bare_open(dev), intruder = bare_open(dev);

	check(mappable(&intruder, intruder.uar.offset, PAGE),
	      "a context cannot map its own doorbell page");
	check(!mappable(&intruder, intruder.uar.offset, 2 * PAGE),
	      "a mapping reaches the next doorbell page");
	for (int page = -4; page <= 4; page++)
		check_not_mappable(&intruder, owner.uar.offset + page * PAGE);
	/* mlx5's older offsets are a command and an index. */
	for (int command = 0; command < 16; command++)
		for (int index = 0; index < 8; index++)
			check_not_mappable(&intruder, (command << 8 | index) * PAGE);
}

const struct test_case vendor_cases[] = {
	{ "vendor/cq", SOLO, bad_cq },
	{ "vendor/qp", SOLO, bad_qp },
	{ "vendor/uar-index", SOLO, foreign_uar_index },
	{ "vendor/uar-mapping", SOLO, foreign_uar_mapping },
	{}
};
