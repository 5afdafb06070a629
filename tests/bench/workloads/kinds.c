// SPDX-License-Identifier: GPL-2.0
/* How each kind of object is made, changed and destroyed. */
#include <sys/mman.h>

#include "bench.h"
#include "raw.h"

#define CQ_ENTRIES 63

static void *open_context(struct card *card, const struct request *request)
{
	return made(ibv_open_device(card->device));
}

static void close_context(void *context)
{
	must(ibv_close_device(context));
}

static void *create_cq(struct card *card, const struct request *request)
{
	return made(ibv_create_cq(card_end(card)->dev->context, CQ_ENTRIES, NULL, NULL, 0));
}

static void destroy_cq(void *cq)
{
	must(ibv_destroy_cq(cq));
}

static void moderate_and_resize(struct card *card, void *cq)
{
	struct ibv_modify_cq_attr attr = { IBV_CQ_ATTR_MODERATE, { .cq_count = 4, .cq_period = 8 } };

	must(ibv_modify_cq(cq, &attr));
	must(ibv_resize_cq(cq, 2 * CQ_ENTRIES));
}

static struct ibv_qp *qp_on(const struct end *end, struct ibv_cq *cq)
{
	struct ibv_qp_init_attr attr = {
		.qp_type = IBV_QPT_RC,
		.send_cq = cq,
		.recv_cq = cq,
		.cap = { .max_send_wr = 4, .max_recv_wr = 4, .max_send_sge = 1, .max_recv_sge = 1 },
	};

	return made(ibv_create_qp(end->dev->pd, &attr));
}

static void *create_qp(struct card *card, const struct request *request)
{
	return qp_on(card_end(card), card_end(card)->send_cq);
}

/*
 * An mlx4 card first hears of a QP when it leaves Reset. rdma-core would add
 * queries of the port and the device to that step, and take most of the time.
 */
static void *create_initialised_qp(struct card *card, const struct request *request)
{
	struct ibv_qp *qp = create_qp(card, request);
	struct ib_uverbs_modify_qp change = {
		.qp_handle = qp->handle,
		.attr_mask = IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS,
		.qp_state = IBV_QPS_INIT,
		.port_num = chosen.port,
	};

	must(raw_command(qp->context->cmd_fd, IB_USER_VERBS_CMD_MODIFY_QP, &change, sizeof(change),
			 NULL, 0));
	return qp;
}

static void destroy_qp(void *qp)
{
	must(ibv_destroy_qp(qp));
}

static void make_ready(struct card *card, void *qp)
{
	for (enum ibv_qp_state state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++) {
		struct ibv_qp_attr attr;
		int mask = end_transition(card->end, qp, state, &attr);

		must(ibv_modify_qp(qp, &attr, mask));
	}
}

static void *create_connection(struct card *card, const struct request *request)
{
	struct ibv_qp *qp = qp_on(card_end(card), create_cq(card, request));

	make_ready(card, qp);
	return qp;
}

static void destroy_connection(void *object)
{
	struct ibv_qp *qp = object;
	struct ibv_cq *cq = qp->send_cq;

	destroy_qp(qp);
	destroy_cq(cq);
}

/* Every driver gets the same pages. Small ones, as they make the longest tables. */
void *region_memory(void)
{
	static void *memory;

	if (!memory) {
		memory = mmap(NULL, MAX_REGION_BYTES, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
		check(memory != MAP_FAILED, "mapping memory for regions: %m");
		must(madvise(memory, MAX_REGION_BYTES, MADV_NOHUGEPAGE));
	}
	return memory;
}

static void *create_region(struct card *card, const struct request *request)
{
	int access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE;

	return made(ibv_reg_mr(card_end(card)->dev->pd, region_memory(), request->bytes, access));
}

static void destroy_region(void *mr)
{
	must(ibv_dereg_mr(mr));
}

static void *create_pd(struct card *card, const struct request *request)
{
	return made(ibv_alloc_pd(card_end(card)->dev->context));
}

static void destroy_pd(void *pd)
{
	must(ibv_dealloc_pd(pd));
}

static void *create_srq(struct card *card, const struct request *request)
{
	struct ibv_srq_init_attr attr = { .attr = { .max_wr = CQ_ENTRIES, .max_sge = 1 } };

	return made(ibv_create_srq(card_end(card)->dev->pd, &attr));
}

static void destroy_srq(void *srq)
{
	must(ibv_destroy_srq(srq));
}

static void *create_xrcd(struct card *card, const struct request *request)
{
	return xrcd_open(card_end(card)->dev);
}

static void destroy_xrcd(void *xrcd)
{
	must(ibv_close_xrcd(xrcd));
}

static void *create_window(struct card *card, const struct request *request)
{
	return made(ibv_alloc_mw(card_end(card)->dev->pd, IBV_MW_TYPE_1));
}

static void destroy_window(void *mw)
{
	must(ibv_dealloc_mw(mw));
}

static const struct kind kinds[] = {
	{ "context", open_context, close_context },
	{ "cq", create_cq, destroy_cq, moderate_and_resize },
	{ "qp", create_qp, destroy_qp, make_ready },
	{ "initialised-qp", create_initialised_qp, destroy_qp },
	{ "connection", create_connection, destroy_connection },
	{ "region", create_region, destroy_region },
	{ "pd", create_pd, destroy_pd },
	{ "srq", create_srq, destroy_srq },
	{ "xrcd", create_xrcd, destroy_xrcd },
	{ "window", create_window, destroy_window },
	{ "dci", create_dci, destroy_qp },
	{ "dct", create_dct, destroy_qp },
	{ "umem", create_umem, destroy_umem },
	{ "devx-cq", create_devx_cq, destroy_devx_object },
	{ "devx-key", create_devx_key, destroy_devx_object },
};

const struct kind *kind_of(const struct request *request)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (!strcmp(request->subject, kinds[i].name))
			return &kinds[i];
	fail("no kind of object is called %s", request->subject);
}
