// SPDX-License-Identifier: GPL-2.0
/* The calls by which UCX, libfabric, NCCL and DPDK find out what a device can do. */
#include <infiniband/mlx4dv.h>
#include <infiniband/mlx5dv.h>

#include "answers.h"

#define ask_qp_flag(question, dev, type, flag)						\
	ask_qp(question, dev, type, init.comp_mask |= IBV_QP_INIT_ATTR_CREATE_FLAGS,	\
	       init.create_flags = flag)

static void ask_cq(struct device *dev, const char *question, uint64_t wc_flags, uint32_t flags)
{
	struct ibv_cq_init_attr_ex init = {
		.cqe = 1,
		.wc_flags = wc_flags,
		.comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS,
		.flags = flags,
	};

	ask_made(question, ibv_create_cq_ex(dev->context, &init));
}

static void ask_memory_features(struct device *dev)
{
	struct ibv_mr *mr = region_create(dev->pd, PAGE, ACCESS_ALL);
	struct ibv_sge range = sge_of(mr, 0, PAGE);

	ask_made("reg_mr on demand", ibv_reg_mr(dev->pd, mr->addr, PAGE, IBV_ACCESS_ON_DEMAND));
	ask_made("reg_mr implicit", ibv_reg_mr(dev->pd, NULL, SIZE_MAX, IBV_ACCESS_ON_DEMAND));
	ask("advise_mr", ibv_advise_mr(dev->pd, IBV_ADVISE_MR_ADVICE_PREFETCH,
				       IBV_ADVISE_MR_FLAG_FLUSH, &range, 1));
	ask_made("alloc_null_mr", ibv_alloc_null_mr(dev->pd));
	ask_made("alloc_dm", ibv_alloc_dm(dev->context, &(struct ibv_alloc_dm_attr){ 64 }));
	ask_made("import_pd", ibv_import_pd(dev->context, dev->pd->handle));
	ask_made("import_mr", ibv_import_mr(dev->pd, mr->handle));
}

static void ask_qp_features(struct device *dev)
{
	struct ibv_qp *qp = loop_open(dev, RC).a->qp;
	struct ibv_ece ece = {};

	if (is_roce(dev))
		ask_qp("raw packet", dev, IBV_QPT_RAW_PACKET);
	ask_qp_flag("blocking loopback", dev, IBV_QPT_UD, IBV_QP_CREATE_BLOCK_SELF_MCAST_LB);
	ask_qp_flag("scattering the FCS", dev, IBV_QPT_RC, IBV_QP_CREATE_SCATTER_FCS);
	ask_qp_flag("padding writes", dev, IBV_QPT_RC, IBV_QP_CREATE_PCI_WRITE_END_PADDING);
	ask_qp("with ibv_wr_send", dev, IBV_QPT_RC,
	       init.comp_mask |= IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
	       init.send_ops_flags = IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD);
	ask("query_ece", ibv_query_ece(qp, &ece));
	ask("modify_qp_rate_limit",
	    ibv_modify_qp_rate_limit(qp, &(struct ibv_qp_rate_limit_attr){ 1000 }));
	answer_value("query_qp_data_in_order", ibv_query_qp_data_in_order(qp, IBV_WR_SEND, 0));
}

void ask_features(struct device *dev)
{
	struct ibv_values_ex clock = { .comp_mask = IBV_VALUES_MASK_RAW_CLOCK };
	struct ibv_context *context = dev->context;
	struct ibv_cq *cq = cq_create(dev, 1, 0);
	struct ibv_wq_init_attr wq = {
		.wq_type = IBV_WQT_RQ, .max_wr = 4, .max_sge = 1, .pd = dev->pd, .cq = cq,
	};
	struct ibv_srq_init_attr_ex tags = {
		.attr = { 64, 1 }, .srq_type = IBV_SRQT_TM, .pd = dev->pd, .cq = cq,
		.tm_cap = { 4, 4 },
		.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD |
			     IBV_SRQ_INIT_ATTR_CQ | IBV_SRQ_INIT_ATTR_TM,
	};

	ask_memory_features(dev);
	ask_qp_features(dev);
	ask_cq(dev, "create_cq ignoring overrun", 0, IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN);
	ask_cq(dev, "create_cq single-threaded", 0, IBV_CREATE_CQ_ATTR_SINGLE_THREADED);
	ask_cq(dev, "create_cq with time stamps", IBV_WC_EX_WITH_COMPLETION_TIMESTAMP, 0);
	ask("query_rt_values", ibv_query_rt_values_ex(context, &clock));
	ask_made("alloc_td", ibv_alloc_td(context, &(struct ibv_td_init_attr){}));
	ask_made("create_counters",
		 ibv_create_counters(context, &(struct ibv_counters_init_attr){}));
	ask_made("create_srq matching tags", ibv_create_srq_ex(context, &tags));
	if (is_roce(dev))
		ask_made("create_wq", ibv_create_wq(context, &wq));
}

static void ask_mlx5_qp(struct device *dev, const char *question, uint32_t flags)
{
	struct ibv_qp_init_attr_ex init = usual_qp(dev, IBV_QPT_RC);
	struct mlx5dv_qp_init_attr own = { MLX5DV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS, flags };

	ask_made(question, mlx5dv_create_qp(dev->context, &init, &own));
}

static void ask_mlx5_queues(struct device *dev)
{
	struct mlx5dv_qp_init_attr dci = { MLX5DV_QP_INIT_ATTR_MASK_DC, 0, { MLX5DV_DCTYPE_DCI } };
	struct ibv_qp_init_attr_ex init = usual_qp(dev, IBV_QPT_DRIVER);
	struct mlx5dv_cq_init_attr wide = { MLX5DV_CQ_INIT_ATTR_MASK_CQE_SIZE, .cqe_size = 128 };
	struct ibv_cq_init_attr_ex cq = { .cqe = 1 };

	ask_made("mlx5dv_create_cq 128 bytes", mlx5dv_create_cq(dev->context, &cq, &wide));
	wide.comp_mask |= MLX5DV_CQ_INIT_ATTR_MASK_FLAGS;
	wide.flags = MLX5DV_CQ_INIT_ATTR_FLAGS_CQE_PAD;
	ask_made("mlx5dv_create_cq padded", mlx5dv_create_cq(dev->context, &cq, &wide));
	ask_mlx5_qp(dev, "mlx5dv_create_qp no scatter", MLX5DV_QP_CREATE_DISABLE_SCATTER_TO_CQE);
	ask_mlx5_qp(dev, "mlx5dv_create_qp scatter", MLX5DV_QP_CREATE_ALLOW_SCATTER_TO_CQE);
	ask_mlx5_qp(dev, "mlx5dv_create_qp packet credits",
		    MLX5DV_QP_CREATE_PACKET_BASED_CREDIT_MODE);
	init.cap.max_recv_wr = 0;
	ask_made("mlx5dv_create_qp DC", mlx5dv_create_qp(dev->context, &init, &dci));
}

static void ask_mlx5(struct device *dev)
{
	struct mlx5dv_context_attr devx = { MLX5DV_CONTEXT_FLAGS_DEVX };
	struct ibv_context *context = dev->context;
	struct mlx5dv_port port = { .flags = UINT64_MAX };
	struct mlx5dv_context device = {};
	struct mlx5dv_clock_info clock;

	ask("mlx5dv_query_device", mlx5dv_query_device(context, &device));
	answer_value("mlx5dv_query_device flags", device.flags);
	ask("mlx5dv_query_port", mlx5dv_query_port(context, chosen.port, &port));
	answer_value("mlx5dv_query_port flags", port.flags);
	ask("mlx5dv_query_port 0", mlx5dv_query_port(context, 0, &port));
	ask("mlx5dv_query_port beyond",
	    mlx5dv_query_port(context, dev->attr.phys_port_cnt + 1, &port));
	ask("mlx5dv_get_clock_info", mlx5dv_get_clock_info(context, &clock));
	ask_made("mlx5dv_open_device DEVX", mlx5dv_open_device(context->device, &devx));
	ask_made("mlx5dv_devx_alloc_uar BlueFlame",
		 mlx5dv_devx_alloc_uar(context, MLX5DV_UAR_ALLOC_TYPE_BF));
	ask_made("mlx5dv_devx_alloc_uar uncached",
		 mlx5dv_devx_alloc_uar(context, MLX5DV_UAR_ALLOC_TYPE_NC));
	ask_made("mlx5dv_alloc_var", mlx5dv_alloc_var(context, 0));
	ask_mlx5_queues(dev);
}

static void ask_mlx4(struct device *dev)
{
	struct mlx4dv_qp_init_attr own = { MLX4DV_QP_INIT_ATTR_MASK_INL_RECV, 64 };
	struct ibv_qp_init_attr_ex init = usual_qp(dev, IBV_QPT_RC);
	struct mlx4dv_context device = {};

	ask("mlx4dv_query_device", mlx4dv_query_device(dev->context, &device));
	answer_value("mlx4dv_query_device max_inl_recv_sz", device.max_inl_recv_sz);
	ask_made("mlx4dv_create_qp inline receives", mlx4dv_create_qp(dev->context, &init, &own));
}

void ask_vendor_features(struct device *dev)
{
	if (device_is_mlx5(dev->context->device))
		ask_mlx5(dev);
	else
		ask_mlx4(dev);
}
