// SPDX-License-Identifier: GPL-2.0
/*
 * The attributes of a QP that can change. A transition takes from its mailbox
 * only those that it requires and those that the optional mask names; they are
 * merged into the stored context, from which the engine's attributes are read.
 */
#include "sriov.h"

#define PRIMARY_PATH	(qpc_primary_force_loopback_BIT / 8)
#define ALTERNATE_PATH	(qpc_alternate_force_loopback_BIT / 8)
#define STATE_DRAINING	7

/* The bits of the optional mask, then groups that a transition can only require. */
#define SET_ALTERNATE_PATH	BIT_ULL(0)
#define SET_REMOTE_READ		BIT_ULL(1)
#define SET_REMOTE_ATOMIC	BIT_ULL(2)
#define SET_REMOTE_WRITE	BIT_ULL(3)
#define SET_PKEY_INDEX		BIT_ULL(4)
#define SET_QKEY		BIT_ULL(5)
#define SET_RNR_TIMER		BIT_ULL(6)
#define SET_PRIMARY_PATH	BIT_ULL(7)
#define SET_READS_OUT		BIT_ULL(8)
#define SET_READS_IN		BIT_ULL(9)
#define SET_MIGRATION		BIT_ULL(10)
#define SET_RETRY_COUNT		BIT_ULL(12)
#define SET_RNR_RETRY		BIT_ULL(13)
#define SET_ACK_TIMEOUT		BIT_ULL(14)
#define SET_SCHEDULE		BIT_ULL(16)
#define SET_COUNTER		BIT_ULL(20)
#define SET_VLAN_STRIPPING	BIT_ULL(21)
#define SET_RECEIVER		BIT_ULL(32)
#define SET_SENDER		BIT_ULL(33)

#define REQUIRED_FOR_RTR \
	(SET_RECEIVER | SET_PRIMARY_PATH | SET_SCHEDULE | SET_READS_IN | SET_RNR_TIMER)
#define REQUIRED_FOR_RTS \
	(SET_SENDER | SET_ACK_TIMEOUT | SET_RETRY_COUNT | SET_RNR_RETRY | SET_READS_OUT)

static const struct {
	u64 group;
	struct field field;
} attributes[] = {
	{ SET_REMOTE_READ, PLACE(qpc, remote_read) },
	{ SET_REMOTE_ATOMIC, PLACE(qpc, remote_atomic) },
	{ SET_REMOTE_WRITE, PLACE(qpc, remote_write) },
	{ SET_PKEY_INDEX, PLACE(qpc, primary_pkey_index) },
	{ SET_QKEY, PLACE(qpc, qkey) },
	{ SET_RNR_TIMER, PLACE(qpc, min_rnr_timer) },
	{ SET_PRIMARY_PATH, PLACE(qpc, primary_force_loopback) },
	{ SET_PRIMARY_PATH, PLACE(qpc, primary_ethernet_flags) },
	{ SET_PRIMARY_PATH, PLACE(qpc, primary_has_grh) },
	{ SET_PRIMARY_PATH, PLACE(qpc, primary_path_bits) },
	{ SET_PRIMARY_PATH, PLACE(qpc, primary_dlid) },
	{ SET_PRIMARY_PATH, PLACE(qpc, primary_gid_index) },
	{ SET_PRIMARY_PATH, PLACE(qpc, primary_static_rate) },
	{ SET_PRIMARY_PATH, PLACE(qpc, primary_hop_limit) },
	{ SET_PRIMARY_PATH, PLACE(qpc, primary_traffic_class) },
	{ SET_PRIMARY_PATH, PLACE(qpc, primary_flow_label) },
	{ SET_PRIMARY_PATH, PLACE(qpc, primary_dgid) },
	{ SET_PRIMARY_PATH, PLACE(qpc, primary_link_type) },
	{ SET_PRIMARY_PATH, PLACE(qpc, primary_tagged) },
	{ SET_PRIMARY_PATH, PLACE(qpc, primary_vlan_index) },
	{ SET_PRIMARY_PATH, PLACE(qpc, primary_force_flags) },
	{ SET_PRIMARY_PATH, PLACE(qpc, primary_dmac) },
	{ SET_PRIMARY_PATH, PLACE(vport, force_gid) },
	{ SET_ALTERNATE_PATH, { .bit = ALTERNATE_PATH * 8, .width = path_SIZE * 8 } },
	{ SET_READS_OUT, PLACE(qpc, log_reads_out) },
	{ SET_READS_IN, PLACE(qpc, log_reads_in) },
	{ SET_MIGRATION, PLACE(qpc, migration) },
	{ SET_RETRY_COUNT, PLACE(qpc, retry_count) },
	{ SET_RNR_RETRY, PLACE(qpc, rnr_retry) },
	{ SET_ACK_TIMEOUT, PLACE(qpc, primary_ack_timeout) },
	{ SET_SCHEDULE, PLACE(qpc, primary_port) },
	{ SET_SCHEDULE, PLACE(qpc, primary_sl) },
	{ SET_COUNTER, PLACE(qpc, primary_counter_index) },
	{ SET_VLAN_STRIPPING, PLACE(qpc, keep_vlan_tags) },
	{ SET_RECEIVER, PLACE(qpc, mtu) },
	{ SET_RECEIVER, PLACE(qpc, log_max_message) },
	{ SET_RECEIVER, PLACE(qpc, remote_qpn) },
	{ SET_RECEIVER, PLACE(qpc, receive_psn) },
	{ SET_RECEIVER, PLACE(qpc, roce_mode) },
	{ SET_SENDER, PLACE(qpc, send_psn) },
	{ SET_SENDER, PLACE(qpc, roce_entropy) },
	{ SET_SENDER, PLACE(qpc, ack_request_frequency) },
};

static const u8 migration_codes[] = { [PATH_ARMED] = 0, [PATH_REARM] = 1, [PATH_MIGRATED] = 3 };

static bool merge(struct call *call, u8 *context, u64 groups)
{
	u64 unknown = groups;

	for (size_t i = 0; i < ARRAY_SIZE(attributes); i++) {
		const struct field *field = &attributes[i].field;

		if (!(groups & attributes[i].group))
			continue;
		unknown &= ~attributes[i].group;
		if (field->width > 64)
			memcpy(context + field->bit / 8, call->in + field->bit / 8,
			       field->width / 8);
		else
			field_put(context, field, field_get(call->in, field));
	}
	if (unknown)
		return refuse(call, STATUS_BAD_PARAMETER, "unknown optional parameters %#" PRIx64,
			      unknown);
	return true;
}

static bool read_path(struct call *call, const u8 *bytes, struct path *path)
{
	const struct port *port;

	*path = (struct path) {
		.port = GET(path, bytes, port) + 1,
		.pkey_index = GET(path, bytes, pkey_index),
		.ack_timeout = GET(path, bytes, ack_timeout),
		.dlid = GET(path, bytes, dlid),
		.source_path_bits = GET(path, bytes, path_bits),
		.sl = GET(path, bytes, sl),
		.force_loopback = GET(path, bytes, force_loopback),
		.has_grh = GET(path, bytes, has_grh),
		.sgid_index = GET(path, bytes, gid_index),
		.traffic_class = GET(path, bytes, traffic_class),
		.hop_limit = GET(path, bytes, hop_limit),
		.flow_label = GET(path, bytes, flow_label),
	};
	memcpy(path->dgid, AT(path, bytes, dgid), GID_BYTES);

	port = node_port(call->hca->card->node, path->port);
	if (!port)
		return refuse(call, STATUS_BAD_PARAMETER, "there is no port %u", path->port);
	/* SET_PORT may have hidden the end of the table from the subnet manager. */
	return require_range(call, "the P_Key index", path->pkey_index, 0,
			     BIT(GET(port_cap, mlx4_port(port)->caps, log_max_pkeys)) - 1) &&
	       require_range(call, "the GID index", path->sgid_index, 0, port->guid_count - 1);
}

static bool read_migration(struct call *call, const u8 *context, struct qp_attr *attr)
{
	for (enum migration_state state = 0; state < ARRAY_SIZE(migration_codes); state++) {
		if (migration_codes[state] != GET(qpc, context, migration))
			continue;
		attr->migration = state;
		return require_feature(call, "path migration", state != PATH_MIGRATED,
				       CAP(call->hca, apm));
	}
	return refuse(call, STATUS_BAD_PARAMETER, "the migration state is undefined");
}

static void read_numbers(const u8 *context, struct qp_attr *attr)
{
	attr->qkey = GET(qpc, context, qkey);
	attr->access = GET(qpc, context, remote_read) * ACCESS_REMOTE_READ |
		       GET(qpc, context, remote_write) * ACCESS_REMOTE_WRITE |
		       GET(qpc, context, remote_atomic) * ACCESS_ATOMIC;
	attr->mtu = 128 << GET(qpc, context, mtu);
	attr->max_message = BIT(GET(qpc, context, log_max_message));
	attr->dest_qpn = GET(qpc, context, remote_qpn);
	attr->recv_psn = GET(qpc, context, receive_psn);
	attr->send_psn = GET(qpc, context, send_psn);
	attr->max_reads_out = BIT(GET(qpc, context, log_reads_out));
	attr->max_reads_in = BIT(GET(qpc, context, log_reads_in));
	attr->min_rnr_timer = GET(qpc, context, min_rnr_timer);
	attr->retry_count = GET(qpc, context, retry_count);
	attr->rnr_retry = GET(qpc, context, rnr_retry);
}

static bool check_limits(struct call *call, const u8 *context, const struct qp_attr *attr)
{
	const struct mlx4 *hca = call->hca;
	u32 port_mtu = GET(port_cap, hca->ports[attr->path.port - 1].caps, ib_mtu);

	if (attr->type == QP_ETHERNET)
		return true;
	/* Linux asks for 4096 bytes on datagram QPs whatever the port can do. */
	return require_range(call, "the MTU", GET(qpc, context, mtu), 1,
			     attr->type == QP_RC ? CLAMP(port_mtu, 1, MTU_4096) : MTU_4096) &&
	       require_range(call, "log_max_message", GET(qpc, context, log_max_message), 0,
			     CAP(hca, log_max_msg)) &&
	       require_range(call, "log_reads_in", GET(qpc, context, log_reads_in), 0,
			     GET(init_hca, hca->setup, log_reads_per_qp)) &&
	       require_range(call, "log_reads_out", GET(qpc, context, log_reads_out), 0,
			     CAP(hca, log_max_ra_req_qp));
}

/* A special QP's number fixes its port. The context need not name it before RTR. */
static bool fix_special_port(struct call *call, const struct qp_attr *attr, u8 *context,
			     enum qp_state to)
{
	if (attr->type != QP_SMI && attr->type != QP_GSI)
		return true;
	if (to == QP_INIT)
		PUT(qpc, context, primary_port, attr->path.port - 1);
	return require_range(call, "the special QP's port", GET(qpc, context, primary_port) + 1,
			     attr->path.port, attr->path.port);
}

static bool checks_source(const u8 *context)
{
	return GET(vport, context, check_multicast_source) && GET(vport, context, source_is_counter);
}

static bool choose_counters(struct call *call, const u8 *context, struct qp_attr *attr)
{
	struct mlx4 *hca = call->hca;
	u32 index = GET(qpc, context, primary_counter_index);

	if (!GET(init_hca, hca->setup, counters))
		return refuse(call, STATUS_BAD_PARAMETER, "INIT_HCA did not enable counters");
	attr->counters = &hca->counter_sets[index];
	attr->block_counter_loopback = checks_source(context);
	return require_feature(call, "loopback_source_check", attr->block_counter_loopback,
			       CAP(hca, loopback_source_check)) &&
	       require_range(call, "the counter index", index, 0, CAP(hca, max_counters) - 1);
}

void mlx4_take_alternate_path(u8 *context)
{
	memcpy(context + PRIMARY_PATH, context + ALTERNATE_PATH, path_SIZE);
}

static u64 groups_to_take(const struct call *call, const struct qp *qp, enum qp_state to)
{
	u64 groups = GET(qpc, call->in, optional);

	if (to == QP_RTR)
		groups |= REQUIRED_FOR_RTR;
	if (qp->state == QP_RTR)
		groups |= REQUIRED_FOR_RTS;
	return groups;
}

/* Changes nothing unless all of it is right. */
bool mlx4_merge_context(struct call *call, struct mlx4_qp *qp, enum qp_state to)
{
	u64 groups = groups_to_take(call, &qp->qp, to);
	struct qp_attr attr = qp->qp.attr;
	bool was_armed = attr.migration == PATH_ARMED;
	u8 context[qpc_SIZE];

	if (qp->qp.state == QP_RESET) {
		memcpy(context, call->in, qpc_SIZE);
		PUT(qpc, context, migration, migration_codes[PATH_MIGRATED]);
	} else {
		mlx4_describe_qp(qp, context);
	}
	if (!merge(call, context, groups) || !fix_special_port(call, &attr, context, to) ||
	    !read_migration(call, context, &attr) ||
	    !read_path(call, context + PRIMARY_PATH, &attr.path) ||
	    (groups & SET_ALTERNATE_PATH &&
	     !read_path(call, context + ALTERNATE_PATH, &attr.alternate)) ||
	    (to != QP_INIT && !check_limits(call, context, &attr)) ||
	    (groups & SET_PRIMARY_PATH && !mlx4_check_link(call, qp, context, &attr.path)) ||
	    (groups & SET_COUNTER && !choose_counters(call, context, &attr)))
		return false;
	read_numbers(context, &attr);

	memcpy(qp->context, context, qpc_SIZE);
	qp->qp.attr = attr;
	mlx4_resolve_roce_path(qp, call->hca);
	if (was_armed && attr.migration == PATH_MIGRATED)
		qp_migrate(&qp->qp);
	return true;
}

/* UPDATE_QP changes single fields, in any state. */
bool mlx4_patch_context(struct call *call, struct mlx4_qp *qp)
{
	struct qp_attr *attr = &qp->qp.attr;
	u8 context[qpc_SIZE];
	struct path path;

	memcpy(context, qp->context, qpc_SIZE);
	if (!mlx4_take_updates(call, context) || !read_path(call, context + PRIMARY_PATH, &path) ||
	    !require_range(call, "the port", path.port, attr->path.port, attr->path.port))
		return false;

	memcpy(qp->context, context, qpc_SIZE);
	attr->path = path;
	attr->block_counter_loopback = attr->counters && checks_source(context);
	mlx4_resolve_roce_path(qp, call->hca);
	return true;
}

void mlx4_describe_qp(const struct mlx4_qp *qp, u8 *context)
{
	static const u8 states[] = {
		[QP_INIT] = 1, [QP_RTR] = 2, [QP_RTS] = 3,
		[QP_SQE] = 4, [QP_SQD] = 5, [QP_ERROR] = 6,
	};
	const struct qp *live = &qp->qp;

	memcpy(context, qp->context, qpc_SIZE);
	PUT(qpc, context, optional, 0);
	PUT(qpc, context, state, qp_is_draining(live) ? STATE_DRAINING : states[live->state]);
	PUT(qpc, context, migration, migration_codes[live->attr.migration]);
	PUT(qpc, context, send_psn, qp_next_send_psn(live));
	PUT(qpc, context, receive_psn, qp_next_recv_psn(live));
	PUT(qpc, context, sq_counter, live->sq_index);
	PUT(qpc, context, rq_counter, live->rq_index);
}
