// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>

#include "paged.h"

static struct ibv_device_attr_ex paging_attributes(struct device *dev, uint64_t needed)
{
	struct ibv_device_attr_ex attr;

	must(ibv_query_device_ex(dev->context, NULL, &attr));
	require(attr.odp_caps.general_caps & needed, "no such on-demand paging");
	return attr;
}

uint32_t paged_operations(struct device *dev, enum transport transport)
{
	struct ibv_device_attr_ex attr = paging_attributes(dev, IBV_ODP_SUPPORT);

	switch (transport) {
	case UC:
		return attr.odp_caps.per_transport_caps.uc_odp_caps;
	case UD:
	case UD_SRQ:
		return attr.odp_caps.per_transport_caps.ud_odp_caps;
	case XRC:
		return attr.xrc_odp_caps;
	default:
		return attr.odp_caps.per_transport_caps.rc_odp_caps;
	}
}

struct ibv_mr *paged_create(struct device *dev, size_t length)
{
	paging_attributes(dev, IBV_ODP_SUPPORT);
	return region_create(dev->pd, length, ACCESS_PAGED);
}

struct ibv_mr *implicit_create(struct device *dev)
{
	paging_attributes(dev, IBV_ODP_SUPPORT_IMPLICIT);
	return made(ibv_reg_mr(dev->pd, NULL, SIZE_MAX, ACCESS_PAGED));
}

int prefetch(struct ibv_pd *pd, enum ibv_advise_mr_advice advice, struct ibv_sge sge)
{
	return ibv_advise_mr(pd, advice, IBV_ADVISE_MR_FLAG_FLUSH, &sge, 1);
}

void pages_replace(void *pages, size_t length)
{
	check(mmap(pages, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
		   -1, 0) == pages, "mapping %p again: %m", pages);
}

/* On mlx5 a region's two keys are the same. A send goes to a receive on @remote. */
enum ibv_wc_status run_on(struct loop loop, enum ibv_wr_opcode opcode, struct ibv_sge local,
			  struct ibv_sge remote)
{
	struct work work = work_of(loop.a, opcode, 0, local.length);
	enum ibv_wc_status status;

	work.sge = local;
	if (opcode == IBV_WR_SEND)
		post_recv_list(loop.b, 0, &remote, 1);
	else
		work_aim(&work, remote.addr, remote.lkey);
	if (opcode == IBV_WR_ATOMIC_FETCH_AND_ADD)
		work.wr.wr.atomic.compare_add = 1;
	work_post(loop.a, work);
	status = wait_wc(loop.a->send_cq).status;
	return status || opcode != IBV_WR_SEND ? status : wait_wc(loop.b->recv_cq).status;
}
