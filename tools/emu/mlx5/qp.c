// SPDX-License-Identifier: GPL-2.0
/* Queue pairs: creation, queries, and what a context means to the engine. */
#include "qp.h"
#include "uctx.h"

#define LOG_LARGEST_RING	15
/* Newer headers add room for an extension of the context, which must be asked for. */
#define QUERY_QP_SIZE		0x110

/* The least atomic_mode that admits masked operations. */
#define ATOMIC_MODE_MASKED	2

enum rq_type {
	RQ_OWN = 0,
	RQ_SHARED = 1,
	RQ_NONE = 3,
};

static const struct service {
	const char *name;
	const char *kernel_name;
	enum qp_type type;
	struct field needs;
} services[] = {
	[MLX5_QPC_ST_RC] = { "rc", "kernel-rc", QP_RC, CAP_FIELD(rc) },
	[MLX5_QPC_ST_UC] = { "uc", "kernel-uc", QP_UC, CAP_FIELD(uc) },
	[MLX5_QPC_ST_UD] = { "ud", "kernel-ud", QP_UD, CAP_FIELD(ud) },
	[MLX5_QPC_ST_XRC] = { "xrc", "kernel-xrc", QP_XRC, CAP_FIELD(xrc) },
	[MLX5_QPC_ST_DCI] = { "dci", "kernel-dci", QP_DCI, CAP_FIELD(dct) },
	[ST_DCT] = { .type = QP_DCT },
	[MLX5_QPC_ST_QP0] = { "qp0", "qp0", QP_SMI },
	[MLX5_QPC_ST_QP1] = { "qp1", "qp1", QP_GSI },
	[ST_ETHERNET] = { .type = QP_ETHERNET },
	[MLX5_QPC_ST_REG_UMR] = { "umr", "umr", QP_UD },
};

static const u8 migration_states[] = {
	[PATH_MIGRATED] = MLX5_QPC_PM_STATE_MIGRATED,
	[PATH_REARM] = MLX5_QPC_PM_STATE_REARM,
	[PATH_ARMED] = MLX5_QPC_PM_STATE_ARMED,
};

/* Version 2 takes the top of the traffic class from a field of its own. */
static void read_roce_path(const struct hca *hca, struct path *path, const u8 *ads)
{
	path->roce.dmac = get_mac(IFC_AT(ads, ads, rmac_47_32));
	if (ROCE_CAP(hca, sw_r_roce_src_udp_port))
		path->roce.udp_source_port = IFC_GET(ads, ads, udp_sport);
	if (hca->engine.ports[0].gids[path->sgid_index].version == ROCE_V2)
		path->traffic_class = IFC_GET(ads, ads, dscp) << 2 | (path->traffic_class & 3);
	mlx5_roce_complete_path(hca, path, IFC_GET(ads, ads, eth_prio));
}

static void read_path(const struct hca *hca, struct path *path, const u8 *ads)
{
	*path = (struct path){
		.port = IFC_GET(ads, ads, vhca_port_num),
		.pkey_index = IFC_GET(ads, ads, pkey_index),
		.ack_timeout = IFC_GET(ads, ads, ack_timeout),
		.dlid = IFC_GET(ads, ads, rlid),
		.source_path_bits = IFC_GET(ads, ads, mlid),
		.sl = IFC_GET(ads, ads, sl),
		.force_loopback = IFC_GET(ads, ads, fl),
		.has_grh = IFC_GET(ads, ads, grh),
		.sgid_index = IFC_GET(ads, ads, src_addr_index),
		.traffic_class = IFC_GET(ads, ads, tclass),
		.hop_limit = IFC_GET(ads, ads, hop_limit),
		.flow_label = IFC_GET(ads, ads, flow_label),
	};
	memcpy(path->dgid, IFC_AT(ads, ads, rgid_rip), GID_BYTES);
	if (hca_is_ethernet(hca))
		read_roce_path(hca, path, ads);
}

static void apply_objects(struct hca_qp *qp)
{
	struct hca_cq *send_cq = cq_in_role(&qp->object, ROLE_SEND_CQ);
	struct hca_cq *recv_cq = cq_in_role(&qp->object, ROLE_RECV_CQ);
	struct object *srq = qp->object.uses[ROLE_SRQ];
	struct qp_attr *attr = &qp->qp.attr;

	attr->type = services[QPC(qp, st)].type;
	attr->pd = QPC(qp, pd);
	attr->xrcd = QPC(qp, xrcd);
	attr->send_cq = qp->sq_entries ? &send_cq->cq : NULL;
	attr->counters = mlx5_counter_set(qp->object.uses[ROLE_COUNTER_SET]);

	/* Their receive CQ and SRQ are placeholders: XRC's messages name an SRQ, and a DCI gets none. */
	if (attr->type == QP_XRC || attr->type == QP_DCI)
		return;
	attr->recv_cq = qp->rq_entries || srq ? &recv_cq->cq : NULL;
	attr->srq = srq ? &container_of(srq, struct hca_srq, object)->srq : NULL;
}

void mlx5_qp_apply_context(struct hca_qp *qp)
{
	const struct hca *hca = qp->object.hca;
	struct qp_attr *attr = &qp->qp.attr;

	apply_objects(qp);
	attr->privileged = QPC(qp, rlky);
	attr->block_multicast_loopback = QPC(qp, block_lb_mc);
	attr->source_qpn = QPC(qp, deth_sqpn);
	attr->qkey = QPC(qp, q_key);
	attr->dc_key = QPC(qp, dc_access_key);
	attr->access = QPC(qp, rre) * ACCESS_REMOTE_READ | QPC(qp, rwe) * ACCESS_REMOTE_WRITE |
		       QPC(qp, rae) * ACCESS_ATOMIC |
		       (QPC(qp, atomic_mode) >= ATOMIC_MODE_MASKED) * ACCESS_MASKED_ATOMIC;
	attr->mtu = 128 << CLAMP(QPC(qp, mtu), MLX5_QPC_MTU_256_BYTES, MLX5_QPC_MTU_4K_BYTES);
	attr->max_message = BIT(QPC(qp, log_msg_max));
	attr->dest_qpn = QPC(qp, remote_qpn);
	attr->recv_psn = QPC(qp, next_rcv_psn);
	attr->send_psn = QPC(qp, next_send_psn);
	attr->max_reads_out = BIT(QPC(qp, log_sra_max));
	attr->max_reads_in = BIT(QPC(qp, log_rra_max));
	attr->min_rnr_timer = QPC(qp, min_rnr_nak);
	attr->retry_count = QPC(qp, retry_count);
	attr->rnr_retry = QPC(qp, rnr_retry);
	read_path(hca, &attr->path, IFC_AT(qpc, qp->context, primary_address_path));
	read_path(hca, &attr->alternate, IFC_AT(qpc, qp->context, secondary_address_path));
}

void mlx5_qp_take_alternate_path(u8 *context)
{
	memcpy(IFC_AT(qpc, context, primary_address_path),
	       IFC_AT(qpc, context, secondary_address_path), IFC_SIZE(ads));
}

u8 mlx5_qp_migration_state(const struct hca_qp *qp)
{
	return migration_states[qp->qp.attr.migration];
}

bool mlx5_check_ece(struct command *command, u32 options)
{
	return mlx5_supported(command, "ece_support", options, CAP(command->hca, ece_support));
}

static bool check_service(struct command *command, const struct hca_qp *qp)
{
	unsigned int st = QPC(qp, st);

	if (st >= ARRAY_SIZE(services) || !services[st].name)
		return mlx5_refuse(command, BAD_PARAMETER, "unknown service type %#x", st);
	if (st == MLX5_QPC_ST_QP0 && hca_is_ethernet(command->hca))
		return mlx5_refuse(command, BAD_PARAMETER, "an Ethernet port has no QP0");
	return mlx5_supported(command, services[st].name, true,
			      hca_announces(command->hca, &services[st].needs));
}

/* With rlky or fre, a QP reaches bus addresses. */
static bool check_rights(struct command *command, const struct hca_qp *qp)
{
	return mlx5_privileged(command, "that service type", QPC(qp, st) > MLX5_QPC_ST_DCI, 0) &&
	       mlx5_privileged(command, "rlky", QPC(qp, rlky), 0) &&
	       mlx5_privileged(command, "fre", QPC(qp, fre), 0) &&
	       mlx5_privileged(command, "deth_sqpn", QPC(qp, deth_sqpn), UCTX_RAW_TX);
}

static bool check_options(struct command *command, const struct hca_qp *qp)
{
	bool cross_channel = QPC(qp, cd_master) || QPC(qp, cd_slave_send) ||
			     QPC(qp, cd_slave_receive);
	const struct hca *hca = command->hca;

	return mlx5_within(command, "pm_state", QPC(qp, pm_state), MLX5_QPC_PM_STATE_MIGRATED,
			   MLX5_QPC_PM_STATE_MIGRATED) &&
	       mlx5_supported(command, "cd", cross_channel, CAP(hca, cd)) &&
	       mlx5_check_ece(command, qp->ece) &&
	       mlx5_at_most(command, "log_num_dci_stream_channels",
			    QPC(qp, log_num_dci_stream_channels), CAP(hca, log_max_dci_stream_channels)) &&
	       mlx5_supported(command, "wq_signature", QPC(qp, wq_signature),
			      CAP(hca, wq_signature)) &&
	       mlx5_supported(command, "block_lb_mc", QPC(qp, block_lb_mc),
			      CAP(hca, block_lb_mc)) &&
	       mlx5_supported(command, "set_deth_sqpn", QPC(qp, deth_sqpn),
			      CAP(hca, set_deth_sqpn)) &&
	       mlx5_supported(command, "end_pad", QPC(qp, end_padding_mode), CAP(hca, end_pad)) &&
	       mlx5_supported(command, "ipoib_basic_offloads", QPC(qp, ulp_stateless_offload_mode),
			      CAP(hca, ipoib_basic_offloads)) &&
	       mlx5_supported(command, "sctr_data_cqe", QPC(qp, cs_req) || QPC(qp, cs_res),
			      CAP(hca, sctr_data_cqe));
}

static bool check_ring_size(struct command *command, const char *name, unsigned int log_size)
{
	return mlx5_at_most(command, name, log_size,
			    MIN(CAP(command->hca, log_max_qp_sz), LOG_LARGEST_RING));
}

static bool take_send_queue(struct command *command, struct hca_qp *qp)
{
	if (QPC(qp, no_sq))
		return true;
	qp->sq_entries = BIT(QPC(qp, log_sq_size));
	return check_ring_size(command, "log_sq_size", QPC(qp, log_sq_size)) &&
	       mlx5_use(command, ROLE_UAR, QPC(qp, uar_page)) &&
	       mlx5_use(command, ROLE_SEND_CQ, QPC(qp, cqn_snd));
}

static bool take_own_receive_queue(struct command *command, struct hca_qp *qp)
{
	qp->rq_entries = BIT(QPC(qp, log_rq_size));
	qp->log_rq_stride = QPC(qp, log_rq_stride) + 4;
	if (QPC(qp, st) == MLX5_QPC_ST_XRC || QPC(qp, st) == MLX5_QPC_ST_DCI)
		return mlx5_refuse(command, BAD_PARAMETER, "%s has no receive queue",
				   QPC(qp, st) == MLX5_QPC_ST_DCI ? "a DCI" : "an XRC QP");
	if (qp->sq_entries && (u64)qp->rq_entries << qp->log_rq_stride < WQEBB_SIZE)
		return mlx5_refuse(command, BAD_PARAMETER,
				   "the receive queue leaves the send queue misaligned");
	return check_ring_size(command, "log_rq_size", QPC(qp, log_rq_size)) &&
	       mlx5_at_most(command, "the receive stride", BIT(qp->log_rq_stride),
			    MIN(CAP(command->hca, max_wqe_sz_rq), WQE_MAX_SIZE));
}

/* Linux names an SRQ of its own for a process's DCI, so it may be anybody's, and is not held. */
static bool check_placeholder(struct command *command, u32 srqn)
{
	return mlx5_object_find(command->hca, &mlx5_srq_type, srqn) ||
	       mlx5_refuse(command, BAD_RESOURCE, "there is no srq %#x", srqn);
}

static bool take_receive_queue(struct command *command, struct hca_qp *qp)
{
	switch (QPC(qp, rq_type)) {
	case RQ_NONE:
		return true;
	case RQ_OWN:
		if (!take_own_receive_queue(command, qp))
			return false;
		break;
	case RQ_SHARED:
		if (QPC(qp, st) == MLX5_QPC_ST_DCI)
			return check_placeholder(command, QPC(qp, srqn_rmpn_xrqn));
		if (!mlx5_use(command, ROLE_SRQ, QPC(qp, srqn_rmpn_xrqn)))
			return false;
		if (QPC(qp, st) == MLX5_QPC_ST_XRC && !mlx5_use(command, ROLE_XRCD, QPC(qp, xrcd)))
			return false;
		break;
	default:
		return mlx5_refuse(command, BAD_PARAMETER, "unknown rq_type %lu", QPC(qp, rq_type));
	}
	return mlx5_use(command, ROLE_RECV_CQ, QPC(qp, cqn_rcv));
}

/* The mode for data of up to 64 bytes is twice the one for up to 32. */
static bool check_scatter(struct command *command, const char *name, unsigned int mode,
			  unsigned int up_to_32, const struct hca_cq *cq)
{
	bool holds_64 = !cq || cq_stride(cq) > CQE_SIZE;

	if (!mode || mode == up_to_32 || (mode == 2 * up_to_32 && holds_64))
		return true;
	return mlx5_refuse(command, BAD_PARAMETER, "%s is %#x, which its CQ cannot hold",
			   name, mode);
}

static bool take_buffer(struct command *command, struct hca_qp *qp)
{
	u64 size = ((u64)qp->rq_entries << qp->log_rq_stride) + (u64)qp->sq_entries * WQEBB_SIZE;

	qp->record = QPC(qp, dbr_addr);
	return !size || (mlx5_take_record(command, &qp->record) &&
			 mlx5_ring_load(command, &qp->ring, QPC(qp, log_page_size),
					QPC(qp, page_offset), size));
}

static bool create_qp(struct command *command)
{
	struct hca_qp *qp = container_of(command->object, struct hca_qp, object);
	bool pd_comes_later;

	memcpy(qp->context, IFC_AT(create_qp_in, command->in, qpc), sizeof(qp->context));
	qp->ece = IFC_GET(create_qp_in, command->in, ece);
	pd_comes_later = QPC(qp, st) == MLX5_QPC_ST_REG_UMR && !QPC(qp, pd);

	if (!check_service(command, qp) || !check_rights(command, qp) || !check_options(command, qp) ||
	    (!pd_comes_later && !mlx5_use(command, ROLE_PD, QPC(qp, pd))) ||
	    !take_send_queue(command, qp) || !take_receive_queue(command, qp) ||
	    !check_scatter(command, "cs_req", QPC(qp, cs_req), MLX5_QPC_CS_REQ_UP_TO_32B,
			   cq_in_role(&qp->object, ROLE_SEND_CQ)) ||
	    !check_scatter(command, "cs_res", QPC(qp, cs_res), MLX5_QPC_CS_RES_UP_TO_32B,
			   cq_in_role(&qp->object, ROLE_RECV_CQ)) ||
	    !take_buffer(command, qp))
		return false;

	IFC_SET(create_qp_out, command->out, ece, qp->ece);
	qp->qp.qpn = qp->object.id;
	mlx5_qp_apply_context(qp);
	return qp_add(&command->hca->engine, &qp->qp);
}

struct hca_qp *mlx5_named_qp(struct command *command, enum queue_sort sort)
{
	struct hca_qp *qp = container_of(command->object, struct hca_qp, object);

	if (qp->sort == sort)
		return qp;
	mlx5_refuse(command, BAD_RESOURCE, "queue %#x is of another sort", qp->object.id);
	return NULL;
}

static bool destroy_qp(struct command *command)
{
	const struct hca_qp *qp = mlx5_named_qp(command, SORT_QP);

	command->from_process = qp && is_user(command->uid);
	if (qp && qp->groups)
		return mlx5_refuse(command, BAD_RESOURCE_STATE,
				   "qp %#x is still in %u multicast groups", qp->object.id,
				   qp->groups);
	return qp && mlx5_destroy_object(command);
}

static bool query_qp(struct command *command)
{
	static const u8 states[] = {
		[QP_RESET] = MLX5_QPC_STATE_RST,
		[QP_INIT] = MLX5_QPC_STATE_INIT,
		[QP_RTR] = MLX5_QPC_STATE_RTR,
		[QP_RTS] = MLX5_QPC_STATE_RTS,
		[QP_SQE] = MLX5_QPC_STATE_SQER,
		[QP_ERROR] = MLX5_QPC_STATE_ERR,
	};
	u8 *context = IFC_AT(query_qp_out, command->out, qpc);
	const struct hca_qp *qp = mlx5_named_qp(command, SORT_QP);

	if (!qp)
		return false;
	memcpy(context, qp->context, sizeof(qp->context));
	IFC_SET(qpc, context, state, states[qp->qp.state]);
	IFC_SET(qpc, context, pm_state, mlx5_qp_migration_state(qp));
	IFC_SET(qpc, context, next_send_psn, qp_next_send_psn(&qp->qp));
	IFC_SET(qpc, context, next_rcv_psn, qp_next_recv_psn(&qp->qp));
	IFC_SET(qpc, context, hw_sq_wqebb_counter, qp->qp.sq_index);
	IFC_SET(qpc, context, hw_rq_counter, qp->qp.rq_index);
	IFC_SET(query_qp_out, command->out, ece, qp->ece);
	return true;
}

static u64 qp_limit(const struct hca *hca)
{
	return CAP_POWER(hca, log_max_qp);
}

static void release_qp(struct object *object)
{
	struct hca_qp *qp = container_of(object, struct hca_qp, object);

	if (object->published)
		qp_remove(&qp->qp);
	mlx5_ring_free(&qp->ring);
}

static const char *qp_variant(const struct object *object)
{
	const struct hca_qp *qp = container_of(object, struct hca_qp, object);
	const struct service *service = &services[QPC(qp, st)];

	if (qp->sort == SORT_DCT)
		return "dct";
	if (qp->sort == SORT_RQ)
		return "rq";
	if (qp->sort == SORT_SQ)
		return qp->object.uses[ROLE_TIS] ? "ethernet" : "sq";
	return QPC(qp, rlky) || QPC(qp, fre) ? service->kernel_name : service->name;
}

const struct object_type mlx5_qp_type = {
	"qp", OBJECT_QP, sizeof(struct hca_qp), .context_size = 1024, .first = 0x80,
	.end = BIT(24) - 1, .limit = qp_limit, .release = release_qp, .variant = qp_variant,
};

const struct command_type mlx5_qp_commands[] = {
	{ COMMAND(CREATE_QP, create_qp, create_qp), .creates = &mlx5_qp_type,
	  .log = mlx5_log_input },
	{ COMMAND(DESTROY_QP, destroy_qp, destroy_qp), .acts_on = &mlx5_qp_type },
	{ SIZED_COMMAND(QUERY_QP, query_qp, query_qp, QUERY_QP_SIZE), .acts_on = &mlx5_qp_type },
	{ }
};
