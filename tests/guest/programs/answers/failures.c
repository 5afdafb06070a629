// SPDX-License-Identifier: GPL-2.0
/* The usual failures of each verb, and the requests just beside them. */
#include <sys/mman.h>
#include <sys/resource.h>

#include "answers.h"

void ask_device(struct device *dev)
{
	struct ibv_context *context = dev->context;
	struct ibv_gid_entry entry;
	struct ibv_port_attr port;
	union ibv_gid gid;
	__be16 pkey;

	ask("query_port 0", ibv_query_port(context, 0, &port));
	ask("query_port beyond", ibv_query_port(context, dev->attr.phys_port_cnt + 1, &port));
	ask("query_gid beyond", ibv_query_gid(context, chosen.port, dev->port.gid_tbl_len, &gid));
	ask("query_gid_ex last",
	    ibv_query_gid_ex(context, chosen.port, dev->port.gid_tbl_len - 1, &entry, 0));
	ask("query_pkey beyond",
	    ibv_query_pkey(context, chosen.port, dev->port.pkey_tbl_len, &pkey));
	region_create(dev->pd, PAGE, 0);
	ask("dealloc_pd in use", ibv_dealloc_pd(dev->pd));
}

static void ask_windows(struct device *dev)
{
	struct ibv_mr *mr = region_create(dev->pd, PAGE, ACCESS_ALL | IBV_ACCESS_MW_BIND);
	struct ibv_mw *mw;

	ask_made("alloc_mw type 1", ibv_alloc_mw(dev->pd, IBV_MW_TYPE_1));
	ask_made("alloc_mw type 3", ibv_alloc_mw(dev->pd, 3));
	mw = ask_made("alloc_mw type 2", ibv_alloc_mw(dev->pd, IBV_MW_TYPE_2));
	if (!mw)
		return;
	window_bind(loop_open(dev, RC).a, mw, (struct ibv_mw_bind_info){
		mr, (uintptr_t)mr->addr, PAGE, IBV_ACCESS_REMOTE_READ });
	ask("dereg_mr with a window", ibv_dereg_mr(mr));
}

void ask_memory(struct device *dev)
{
	void *read_only = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	void *pages = pages_alloc(2 * PAGE);
	struct ibv_pd *pd = dev->pd;

	ask_made("reg_mr empty", ibv_reg_mr(pd, pages, 0, 0));
	ask_made("reg_mr empty at NULL", ibv_reg_mr(pd, NULL, 0, 0));
	ask_made("reg_mr unmapped", ibv_reg_mr(pd, NULL, PAGE, 0));
	ask_made("reg_mr endless", ibv_reg_mr(pd, pages, SIZE_MAX, 0));
	ask_made("reg_mr read-only", ibv_reg_mr(pd, read_only, PAGE, IBV_ACCESS_REMOTE_READ));
	ask_made("reg_mr read-only to write", ibv_reg_mr(pd, read_only, PAGE, ACCESS_ALL));
	ask_made("reg_mr remote write alone", ibv_reg_mr(pd, pages, PAGE, IBV_ACCESS_REMOTE_WRITE));
	ask_made("reg_mr unknown access", ibv_reg_mr(pd, pages, PAGE, 1 << 15));
	ask_made("reg_mr zero-based", ibv_reg_mr(pd, pages, PAGE, IBV_ACCESS_ZERO_BASED));
	ask_made("reg_mr relaxed", ibv_reg_mr(pd, pages, PAGE, IBV_ACCESS_RELAXED_ORDERING));
	ask_made("reg_mr hugetlb", ibv_reg_mr(pd, pages, PAGE, IBV_ACCESS_HUGETLB));
	ask_made("reg_mr iova at another offset", ibv_reg_mr_iova(pd, pages, PAGE, 1, 0));
	ask_made("reg_dmabuf_mr bad descriptor", ibv_reg_dmabuf_mr(pd, 0, PAGE, 0, -1, 0));
	ask("rereg_mr unmapped",
	    ibv_rereg_mr(region_create(pd, PAGE, 0), IBV_REREG_MR_CHANGE_TRANSLATION, NULL,
			 (void *)PAGE, PAGE, 0));
	ask_windows(dev);

	give_up_root();
	ask_made("reg_mr beyond RLIMIT_MEMLOCK",
		 ibv_reg_mr(pd, pages_alloc(128 * MIB), 128 * MIB, 0));
}

static void ask_srqs(struct device *dev)
{
	struct ibv_srq_init_attr init = { .attr = { 15, 1 } };
	struct ibv_srq *srq = made(ibv_create_srq(dev->pd, &init));
	struct ibv_srq_attr change = { .max_wr = 100, .srq_limit = 1000 };

#define ASK_SRQ(question, ...) \
	ask_made("create_srq " question, \
		 ibv_create_srq(dev->pd, &(struct ibv_srq_init_attr){ .attr = { __VA_ARGS__ } }))
	ASK_SRQ("empty", 0, 1);
	ASK_SRQ("without SGEs", 8, 0);
	ASK_SRQ("deepest", dev->attr.max_srq_wr, 1);
	ASK_SRQ("too deep", dev->attr.max_srq_wr + 1, 1);
	ASK_SRQ("too many SGEs", 8, dev->attr.max_srq_sge + 1);
	ASK_SRQ("with a limit", 8, 1, 4);
	ask("modify_srq size", ibv_modify_srq(srq, &change, IBV_SRQ_MAX_WR));
	ask("modify_srq high limit", ibv_modify_srq(srq, &change, IBV_SRQ_LIMIT));
	ask("modify_srq nothing", ibv_modify_srq(srq, &change, 0));
	ask_qp("on an SRQ, with receives", dev, IBV_QPT_RC, init.srq = srq);
	ask_qp("UC on an SRQ", dev, IBV_QPT_UC, init.srq = srq);
	ask("destroy_srq in use", ibv_destroy_srq(srq));
}

void ask_queues(struct device *dev)
{
	struct ibv_context *context = dev->context;
	struct ibv_modify_cq_attr moderation = { IBV_CQ_ATTR_MODERATE, { 16, 16 } };
	struct loop loop = loop_open(dev, RC);
	struct ibv_cq *cq = loop.a->send_cq;

	ask_made("create_cq empty", ibv_create_cq(context, 0, NULL, NULL, 0));
	ask_made("create_cq negative", ibv_create_cq(context, -1, NULL, NULL, 0));
	ask_made("create_cq bad vector",
		 ibv_create_cq(context, 1, NULL, NULL, context->num_comp_vectors));
	ask("resize_cq empty", ibv_resize_cq(cq, 0));
	ask("resize_cq negative", ibv_resize_cq(cq, -1));
	ask("modify_cq", ibv_modify_cq(cq, &moderation));
	moderation.moderate.cq_period = UINT16_MAX;
	ask("modify_cq longest period", ibv_modify_cq(cq, &moderation));
	ask("destroy_cq in use", ibv_destroy_cq(cq));
	ask_srqs(dev);
}

void ask_qp_sizes(struct device *dev)
{
	uint32_t depth = dev->attr.max_qp_wr, sges = dev->attr.max_sge;

	ask_qp("without sends", dev, IBV_QPT_RC, init.cap.max_send_wr = 0);
	ask_qp("without receives", dev, IBV_QPT_RC, init.cap.max_recv_wr = 0);
	ask_qp("without queues", dev, IBV_QPT_RC, init.cap = (struct ibv_qp_cap){});
	ask_qp("without SGEs", dev, IBV_QPT_RC, init.cap = (struct ibv_qp_cap){ 4, 4 });
	ask_qp("RC, max_qp_wr + 1 sends", dev, IBV_QPT_RC, init.cap.max_send_wr = depth + 1);
	ask_qp("UC, max_qp_wr + 1 sends", dev, IBV_QPT_UC, init.cap.max_send_wr = depth + 1);
	ask_qp("UD, max_qp_wr + 1 sends", dev, IBV_QPT_UD, init.cap.max_send_wr = depth + 1);
	ask_qp("UD, 16384 sends", dev, IBV_QPT_UD, init.cap.max_send_wr = 16384);
	ask_qp("UD, 32768 sends", dev, IBV_QPT_UD, init.cap.max_send_wr = 32768);
	ask_qp("XRC, 16384 sends", dev, IBV_QPT_XRC_SEND, init.cap.max_send_wr = 16384);
	ask_qp("16384 receives", dev, IBV_QPT_RC, init.cap.max_recv_wr = 16384);
	ask_qp("32768 receives", dev, IBV_QPT_RC, init.cap.max_recv_wr = 32768);
	ask_qp("32769 receives", dev, IBV_QPT_RC, init.cap.max_recv_wr = 32769);
	ask_qp("max_sge + 1 to send", dev, IBV_QPT_RC, init.cap.max_send_sge = sges + 1);
	ask_qp("UD, 60 SGEs to send", dev, IBV_QPT_UD, init.cap.max_send_sge = 60);
	ask_qp("32 SGEs to receive", dev, IBV_QPT_RC, init.cap.max_recv_sge = 32);
	ask_qp("33 SGEs to receive", dev, IBV_QPT_RC, init.cap.max_recv_sge = 33);
	ask_qp("512 inline", dev, IBV_QPT_RC, init.cap.max_inline_data = 512);
	ask_qp("828 inline", dev, IBV_QPT_RC, init.cap.max_inline_data = 828);
	ask_qp("912 inline", dev, IBV_QPT_RC, init.cap.max_inline_data = 912);
	ask_qp("1024 inline", dev, IBV_QPT_RC, init.cap.max_inline_data = 1024);
	ask_qp("UD, 956 inline", dev, IBV_QPT_UD, init.cap.max_inline_data = 956);
	ask_qp("of an unknown type", dev, 99);
}

/* Asks for the step up to @state, changed by these statements on `attr` and `mask`. */
#define ask_step(question, state, ...) ({					\
	struct end *end = end_below(dev, state);				\
	struct ibv_qp_attr attr;						\
	int mask = end_transition(end, end->qp, state, &attr);			\
	__VA_ARGS__;								\
	ask("modify_qp " question, ibv_modify_qp(end->qp, &attr, mask));	\
	end_destroy(end);							\
})

static struct end *end_below(struct device *dev, enum ibv_qp_state state)
{
	struct end_config config = end_defaults(dev, RC);
	struct end *end = end_create(dev, &config);

	end->peer = end->self;
	for (enum ibv_qp_state next = IBV_QPS_INIT; next < state; next++)
		end_raise(end, next);
	return end;
}

void ask_qp_states(struct device *dev)
{
	int ports = dev->attr.phys_port_cnt;

	ask_step("port 0", IBV_QPS_INIT, attr.port_num = 0);
	ask_step("port beyond", IBV_QPS_INIT, attr.port_num = ports + 1);
	ask_step("P_Key beyond", IBV_QPS_INIT, attr.pkey_index = 128);
	ask_step("attribute missing", IBV_QPS_INIT, mask &= ~IBV_QP_PKEY_INDEX);
	ask_step("attribute too many", IBV_QPS_INIT, mask |= IBV_QP_QKEY);
	ask_step("local write as access", IBV_QPS_INIT, attr.qp_access_flags = ACCESS_ALL);
	ask_step("Reset to RTS", IBV_QPS_INIT, attr.qp_state = IBV_QPS_RTS);
	ask_step("Reset to Reset", IBV_QPS_INIT, attr.qp_state = 0, mask = IBV_QP_STATE);
	ask_step("Reset to Error", IBV_QPS_INIT, attr.qp_state = IBV_QPS_ERR, mask = IBV_QP_STATE);
	ask_step("MTU 0", IBV_QPS_RTR, attr.path_mtu = 0);
	ask_step("MTU beyond", IBV_QPS_RTR, attr.path_mtu = IBV_MTU_4096 + 1);
	ask_step("path without a port", IBV_QPS_RTR, attr.ah_attr.port_num = 0);
	ask_step("path without a GRH", IBV_QPS_RTR, attr.ah_attr.is_global = 0);
	ask_step("GID beyond", IBV_QPS_RTR, attr.ah_attr.is_global = 1,
		 attr.ah_attr.grh.sgid_index = 255);
	ask_step("unknown rate", IBV_QPS_RTR, attr.ah_attr.static_rate = 99);
	ask_step("SL 16", IBV_QPS_RTR, attr.ah_attr.sl = 16);
	ask_step("PSN of 32 bits", IBV_QPS_RTR, attr.rq_psn = UINT32_MAX);
	ask_step("QPN of 32 bits", IBV_QPS_RTR, attr.dest_qp_num |= 1 << 24);
	ask_step("RNR timer 32", IBV_QPS_RTR, attr.min_rnr_timer = 32);
	ask_step("no reads in", IBV_QPS_RTR, attr.max_dest_rd_atomic = 0);
	ask_step("too many reads in", IBV_QPS_RTR,
		 attr.max_dest_rd_atomic = dev->attr.max_qp_rd_atom + 1);
	ask_step("too many reads out", IBV_QPS_RTS,
		 attr.max_rd_atomic = dev->attr.max_qp_init_rd_atom + 1);
	ask_step("timeout 32", IBV_QPS_RTS, attr.timeout = 32);
	ask_step("8 retries", IBV_QPS_RTS, attr.retry_cnt = 8);
	ask_step("8 RNR retries", IBV_QPS_RTS, attr.rnr_retry = 8);
	ask_step("RTS to SQD", IBV_QPS_SQD, mask = IBV_QP_STATE);
	ask_step("rate limit", IBV_QPS_SQD, attr.rate_limit = 1000, mask = IBV_QP_RATE_LIMIT);
	ask_step("capacity", IBV_QPS_SQD, mask = IBV_QP_CAP);
}

static void ask_groups(struct device *dev, struct loop datagrams)
{
	union ibv_gid group = group_gid(1);
	struct ibv_qp *qp = datagrams.a->qp;

	ask("attach_mcast RC", ibv_attach_mcast(loop_open(dev, RC).a->qp, &group, GROUP_LID(1)));
	ask("attach_mcast unicast GID", ibv_attach_mcast(qp, &dev->gid, GROUP_LID(1)));
	ask("detach_mcast not attached", ibv_detach_mcast(qp, &group, GROUP_LID(1)));
	ask("attach_mcast", ibv_attach_mcast(qp, &group, GROUP_LID(1)));
	ask("attach_mcast again", ibv_attach_mcast(qp, &group, GROUP_LID(1)));
	ask("destroy_qp attached", ibv_destroy_qp(qp));
	ask("detach_mcast", ibv_detach_mcast(qp, &group, GROUP_LID(1)));
	ask("attach_mcast LID 0", ibv_attach_mcast(qp, &group, 0));
}

void ask_addresses(struct device *dev)
{
	struct loop loop = loop_open(dev, UD);

#define ASK_AH(question, ...) ({					\
	struct ibv_ah_attr path = end_path(loop.a);			\
	__VA_ARGS__;							\
	ask_made("create_ah " question, ibv_create_ah(dev->pd, &path));	\
})
	ASK_AH("port 0", path.port_num = 0);
	ASK_AH("without a GRH", path.is_global = 0);
	ASK_AH("GID beyond", path.is_global = 1, path.grh.sgid_index = 255);
	ASK_AH("unknown rate", path.static_rate = 99);
	ASK_AH("SL 16", path.sl = 16);
	ask_groups(dev, loop);
}
