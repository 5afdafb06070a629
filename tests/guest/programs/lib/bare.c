// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>

#include "bare.h"

uint32_t bare_reply[64];

struct mlx5_ib_alloc_ucontext_req_v2 good_context(bool fixed_uar)
{
	return (struct mlx5_ib_alloc_ucontext_req_v2){
		.total_num_bfregs = 16,
		.max_cqe_version = 1,
		.lib_caps = MLX5_LIB_CAP_4K_UAR | (fixed_uar ? 0 : MLX5_LIB_CAP_DYN_UAR),
	};
}

int create_cq(struct bare *bare, struct cq_request request)
{
	size_t bytes = bare->mlx5 ? sizeof(request.mlx5) : sizeof(request.mlx4);

	return raw_command(bare->fd, IB_USER_VERBS_CMD_CREATE_CQ, &request,
			   sizeof(request.core) + bytes, bare_reply, sizeof(bare_reply));
}

int create_qp(struct bare *bare, struct qp_request request)
{
	size_t bytes = bare->mlx5 ? sizeof(request.mlx5) : sizeof(request.mlx4);

	return raw_command(bare->fd, IB_USER_VERBS_CMD_CREATE_QP, &request,
			   sizeof(request.core) + bytes, bare_reply, sizeof(bare_reply));
}

struct cq_request good_cq(struct bare *bare)
{
	struct cq_request request = { .core = { .cqe = 15, .comp_channel = NO_CHANNEL } };

	/* Both families begin with these two. */
	request.mlx5.buf_addr = (uintptr_t)pages_alloc(QUEUE_BYTES);
	request.mlx5.db_addr = bare->record += 8;
	if (bare->mlx5) {
		request.mlx5.cqe_size = 64;
		request.mlx5.flags = bare->fixed_uar ? 0 : MLX5_IB_CREATE_CQ_FLAGS_UAR_PAGE_INDEX;
		request.mlx5.uar_page_index = bare->uar.index;
	}
	return request;
}

struct qp_request good_qp(struct bare *bare)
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
		request.mlx5.flags = bare->fixed_uar ? 0 : MLX5_QP_FLAG_UAR_PAGE_INDEX;
		request.mlx5.bfreg_index = bare->uar.index;
	} else {
		request.mlx4.log_sq_bb_count = 6;
		request.mlx4.log_sq_stride = 6;
	}
	return request;
}

struct bare bare_open(struct device *dev, bool fixed_uar)
{
	struct bare bare = { raw_open(), device_is_mlx5(dev->context->device) };
	struct {
		uint64_t response;
		struct mlx5_ib_alloc_ucontext_req_v2 mlx5;
	} request = { .mlx5 = good_context(fixed_uar) };
	void *pages = pages_alloc(2 * QUEUE_BYTES);
	uint64_t response;

	must(raw_command(bare.fd, IB_USER_VERBS_CMD_GET_CONTEXT, &request,
			 bare.mlx5 ? sizeof(request) : 8, bare_reply, sizeof(bare_reply)));
	bare.fixed_uar = fixed_uar;
	if (bare.mlx5 && !fixed_uar)
		must(raw_mlx5_uar(bare.fd, MLX5_IB_UAPI_UAR_ALLOC_TYPE_NC, &bare.uar));
	must(raw_command(bare.fd, IB_USER_VERBS_CMD_ALLOC_PD, &response, 8, bare_reply,
			 sizeof(bare_reply)));
	bare.pd = bare_reply[0];
	bare.record = (uintptr_t)pages_alloc(16 * PAGE);
	must(create_cq(&bare, good_cq(&bare)));
	bare.cq = bare_reply[0];

	must(mprotect(pages, QUEUE_BYTES, PROT_READ));
	must(mprotect(pages + QUEUE_BYTES, QUEUE_BYTES, PROT_NONE));
	bare.read_only = (uintptr_t)pages;
	bare.unmapped = bare.read_only + QUEUE_BYTES;
	return bare;
}

bool mappable(struct bare *bare, uint64_t offset, size_t length)
{
	void *map = mmap(NULL, length, PROT_WRITE, MAP_SHARED, bare->fd, offset);

	return map != MAP_FAILED && !munmap(map, length);
}
