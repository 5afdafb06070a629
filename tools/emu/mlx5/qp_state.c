// SPDX-License-Identifier: GPL-2.0
/*
 * A QP's state changes. Each command carries a whole context, of which firmware
 * takes the fields that the transition requires and those that opt_param_mask
 * selects. It ignores the rest, so a value given at the wrong step is lost.
 */
#include "pci/pci.h"
#include "qp.h"
#include "uctx.h"

#define FIELD(name)	{ IFC_PLACE(qpc, name) }
#define PATH(name)	FIELD(primary_address_path.name)

enum option {
	OPTION_ALTERNATE_PATH	= BIT(0),
	OPTION_READ		= BIT(1),
	OPTION_ATOMIC		= BIT(2),
	OPTION_WRITE		= BIT(3),
	OPTION_PKEY_INDEX	= BIT(4),
	OPTION_QKEY		= BIT(5),
	OPTION_RNR_TIMER	= BIT(6),
	OPTION_MIGRATION	= BIT(10),
	OPTION_LAG_PORT		= BIT(15),
	OPTION_PORT		= BIT(16),
	OPTION_COUNTER_SET	= BIT(25),
};

#define OPTION_ACCESS (OPTION_READ | OPTION_ATOMIC | OPTION_WRITE)

static const struct {
	enum option option;
	struct field field;
} optional_fields[] = {
	{ OPTION_ALTERNATE_PATH, FIELD(secondary_address_path) },
	{ OPTION_READ, FIELD(rre) },
	{ OPTION_ATOMIC, FIELD(rae) },
	{ OPTION_ATOMIC, FIELD(atomic_mode) },
	{ OPTION_WRITE, FIELD(rwe) },
	{ OPTION_PKEY_INDEX, PATH(pkey_index) },
	{ OPTION_QKEY, FIELD(q_key) },
	{ OPTION_RNR_TIMER, FIELD(min_rnr_nak) },
	{ OPTION_MIGRATION, FIELD(pm_state) },
	{ OPTION_LAG_PORT, FIELD(lag_tx_port_affinity) },
	{ OPTION_PORT, PATH(vhca_port_num) },
	{ OPTION_COUNTER_SET, FIELD(counter_set_id) },
};

static const struct field init_fields[] = {
	PATH(pkey_index), PATH(vhca_port_num), FIELD(q_key), FIELD(rre), FIELD(rwe), FIELD(rae),
	FIELD(atomic_mode), FIELD(counter_set_id), FIELD(pm_state),
	{ }
};

static const struct field rtr_fields[] = {
	FIELD(mtu), FIELD(log_msg_max),
	{ }
};

static const struct field connected_rtr_fields[] = {
	FIELD(remote_qpn), FIELD(next_rcv_psn), FIELD(log_rra_max), FIELD(min_rnr_nak),
	PATH(fl), PATH(grh), PATH(mlid), PATH(rlid), PATH(src_addr_index), PATH(stat_rate),
	PATH(hop_limit), PATH(tclass), PATH(flow_label), PATH(rgid_rip), PATH(dscp),
	PATH(udp_sport), PATH(eth_prio), PATH(sl), PATH(vhca_port_num), PATH(rmac_47_32),
	PATH(rmac_31_0),
	{ }
};

static const struct field rts_fields[] = {
	FIELD(next_send_psn),
	{ }
};

static const struct field retry_fields[] = {
	PATH(ack_timeout), FIELD(log_ack_req_freq), FIELD(log_sra_max), FIELD(retry_count),
	FIELD(rnr_retry),
	{ }
};

static const struct transition {
	u16 opcode;
	enum qp_state from, to;
	u32 options;			/* before the service type narrows them */
	const struct field *required;
	const struct field *required_if_connected;
	const struct field *required_unless_datagram;
} transitions[] = {
	{ MLX5_CMD_OP_RST2INIT_QP, QP_RESET, QP_INIT, 0, init_fields },
	{ MLX5_CMD_OP_INIT2INIT_QP, QP_INIT, QP_INIT,
	  OPTION_ACCESS | OPTION_PKEY_INDEX | OPTION_QKEY | OPTION_PORT | OPTION_LAG_PORT },
	{ MLX5_CMD_OP_INIT2RTR_QP, QP_INIT, QP_RTR,
	  OPTION_ACCESS | OPTION_PKEY_INDEX | OPTION_QKEY | OPTION_ALTERNATE_PATH | OPTION_LAG_PORT,
	  rtr_fields, connected_rtr_fields },
	{ MLX5_CMD_OP_RTR2RTS_QP, QP_RTR, QP_RTS,
	  OPTION_ACCESS | OPTION_QKEY | OPTION_ALTERNATE_PATH | OPTION_MIGRATION | OPTION_RNR_TIMER,
	  rts_fields, NULL, retry_fields },
	{ MLX5_CMD_OP_RTS2RTS_QP, QP_RTS, QP_RTS,
	  OPTION_ACCESS | OPTION_QKEY | OPTION_ALTERNATE_PATH | OPTION_MIGRATION |
	  OPTION_RNR_TIMER | OPTION_COUNTER_SET },
	{ MLX5_CMD_OP_SQERR2RTS_QP, QP_SQE, QP_RTS,
	  OPTION_ACCESS | OPTION_QKEY | OPTION_RNR_TIMER },
};

static const char *const state_names[] = {
	[QP_RESET] = "Reset", [QP_INIT] = "Init", [QP_RTR] = "RTR", [QP_RTS] = "RTS",
	[QP_SQE] = "SQE", [QP_ERROR] = "Error",
};

static u32 service_options(const struct hca_qp *qp)
{
	u32 any = CAP(qp->object.hca, rts2rts_qp_counters_set_id) ? OPTION_COUNTER_SET : 0;
	u32 addressed = any | OPTION_PKEY_INDEX | OPTION_PORT;
	u32 bonded = CAP(qp->object.hca, init2_lag_tx_port_affinity) ? OPTION_LAG_PORT : 0;
	u32 connected = addressed | bonded | OPTION_WRITE | OPTION_ALTERNATE_PATH | OPTION_MIGRATION;

	switch (QPC(qp, st)) {
	case MLX5_QPC_ST_RC:
	case MLX5_QPC_ST_XRC:
		return connected | OPTION_ACCESS | OPTION_RNR_TIMER;
	case MLX5_QPC_ST_DCI:
		return addressed | bonded | OPTION_ACCESS | OPTION_RNR_TIMER;
	case MLX5_QPC_ST_UC:
		return connected;
	case MLX5_QPC_ST_UD:
		return addressed | OPTION_QKEY;
	default:
		return any;
	}
}

static bool is_connected(const struct hca_qp *qp)
{
	return service_options(qp) & OPTION_ALTERNATE_PATH;
}

static bool is_datagram(const struct hca_qp *qp)
{
	return !(service_options(qp) & OPTION_WRITE);
}

static bool check_state(struct command *command, const struct hca_qp *qp, enum qp_state from)
{
	if (qp->qp.state == from)
		return true;
	/* An error can overtake a command that was right when it was sent. */
	if (qp->commanded == from)
		return mlx5_decline(command, BAD_QP_STATE);
	return mlx5_refuse(command, BAD_QP_STATE, "qp %#x is in %s, not %s", qp->object.id,
			   state_names[qp->qp.state], state_names[from]);
}

bool mlx5_check_port(struct command *command, const u8 *path)
{
	const struct port *port = mlx5_port(command, IFC_GET(ads, path, vhca_port_num));

	return port && mlx5_at_most(command, "the port", port->number, ENGINE_MAX_PORTS) &&
	       mlx5_at_most(command, "pkey_index", IFC_GET(ads, path, pkey_index),
			    mlx5_pkey_count(command->hca) - 1);
}

static bool check_path(struct command *command, const u8 *path)
{
	unsigned int rate = IFC_GET(ads, path, stat_rate);
	const struct hca *hca = command->hca;

	if (!mlx5_check_port(command, path) ||
	    !mlx5_supported(command, "that stat_rate", rate,
			    CAP(hca, stat_rate_support) >> rate & 1))
		return false;
	if (hca_is_ethernet(hca))
		return mlx5_roce_check_path(command, path);
	if (IFC_GET(ads, path, grh))
		return mlx5_at_most(command, "src_addr_index", IFC_GET(ads, path, src_addr_index),
				    mlx5_gid_count(hca) - 1);
	if (pci_is_virtual(hca->card) && !IFC_GET(ads, path, fl))
		return mlx5_refuse(command, BAD_PARAMETER, "this port requires a GRH");
	return true;
}

bool mlx5_check_atomics(struct command *command, const u8 *context)
{
	const struct hca *hca = command->hca;
	u16 sizes = mlx5_atomic_sizes(hca, IFC_GET(qpc, context, st));

	/* Modes 1 to 3 are all for 8 bytes; above that, a mode is the log of the size. */
	return !IFC_GET(qpc, context, rae) ||
	       (mlx5_supported(command, "atomic", true, CAP(hca, atomic)) &&
		mlx5_within(command, "atomic_mode", IFC_GET(qpc, context, atomic_mode), 1,
			    MAX(g_bit_nth_msf(sizes, -1), 3)));
}

static bool check_receiving(struct command *command, const struct hca_qp *qp, const u8 *context)
{
	const u8 *path = IFC_AT(qpc, context, primary_address_path);
	const struct hca *hca = command->hca;
	const struct port *port = node_port(hca->card->node, IFC_GET(ads, path, vhca_port_num));

	return mlx5_within(command, "mtu", IFC_GET(qpc, context, mtu), MLX5_QPC_MTU_256_BYTES,
			   is_datagram(qp) ? MLX5_QPC_MTU_4K_BYTES : port->max_mtu) &&
	       mlx5_at_most(command, "log_msg_max", IFC_GET(qpc, context, log_msg_max),
			    CAP(hca, log_max_msg)) &&
	       mlx5_at_most(command, "log_rra_max", IFC_GET(qpc, context, log_rra_max),
			    CAP(hca, log_max_ra_req_qp)) &&
	       mlx5_at_most(command, "log_sra_max", IFC_GET(qpc, context, log_sra_max),
			    QPC(qp, st) == MLX5_QPC_ST_DCI ? CAP(hca, log_max_ra_res_dc) :
							     CAP(hca, log_max_ra_res_qp)) &&
	       (!is_connected(qp) || qp->qp.state != QP_INIT || check_path(command, path));
}

static bool check_migration(struct command *command, const struct hca_qp *qp, const u8 *context,
			    u32 options)
{
	const u8 *alternate = IFC_AT(qpc, context, secondary_address_path);
	unsigned int state = IFC_GET(qpc, context, pm_state);
	bool wanted = state != MLX5_QPC_PM_STATE_MIGRATED;

	if (state == MLX5_QPC_PM_STATE_RESERVED)
		return mlx5_refuse(command, BAD_PARAMETER, "pm_state %u is reserved", state);
	if (!mlx5_supported(command, "apm", wanted || options & OPTION_ALTERNATE_PATH,
			    CAP(command->hca, apm)))
		return false;
	if (options & OPTION_ALTERNATE_PATH)
		return check_path(command, alternate);
	/* A driver may pass this on from a process, which never loaded a path. */
	if (wanted && options & OPTION_MIGRATION && !IFC_GET(ads, alternate, vhca_port_num))
		return mlx5_decline(command, BAD_PARAMETER);
	return true;
}

/* What only the step out of Reset has to check and take. */
static bool leave_reset(struct command *command, struct hca_qp *qp, u8 *context, const u8 *given)
{
	unsigned int port = IFC_GET(qpc, context, primary_address_path.vhca_port_num);
	enum qp_type type = qp->qp.attr.type;
	u32 pd = IFC_GET(qpc, given, pd);

	if (!mlx5_within(command, "pm_state", IFC_GET(qpc, context, pm_state),
			 MLX5_QPC_PM_STATE_MIGRATED, MLX5_QPC_PM_STATE_MIGRATED) ||
	    !mlx5_privileged(command, "rlky", IFC_GET(qpc, given, rlky), 0))
		return false;
	if ((type == QP_SMI || type == QP_GSI) &&
	    command->hca->engine.ports[port - 1].special[type == QP_GSI])
		return mlx5_refuse(command, BAD_RESOURCE_STATE, "port %u already has a QP%u", port,
				   type == QP_GSI);
	if (IFC_GET(qpc, given, rlky))
		IFC_SET(qpc, context, rlky, 1);
	if (qp->object.uses[ROLE_PD])
		return !pd || mlx5_within(command, "pd", pd, QPC(qp, pd), QPC(qp, pd));

	IFC_SET(qpc, context, pd, pd);
	return mlx5_use(command, ROLE_PD, pd);
}

static void take_fields(u8 *context, const u8 *given, const struct field *field)
{
	for (; field && field->name; field++)
		mlx5_field_copy(context, given, field);
}

static void merge(u8 *context, const struct hca_qp *qp, const struct transition *transition,
		  const u8 *given, u32 options)
{
	memcpy(context, qp->context, sizeof(qp->context));
	IFC_SET(qpc, context, pm_state, mlx5_qp_migration_state(qp));
	take_fields(context, given, transition->required);
	if (is_connected(qp))
		take_fields(context, given, transition->required_if_connected);
	if (!is_datagram(qp))
		take_fields(context, given, transition->required_unless_datagram);
	for (size_t i = 0; i < ARRAY_SIZE(optional_fields); i++) {
		if (options & optional_fields[i].option)
			mlx5_field_copy(context, given, &optional_fields[i].field);
	}
}

static void set_migration(struct hca_qp *qp)
{
	enum migration_state *state = &qp->qp.attr.migration;

	if (QPC(qp, pm_state) == MLX5_QPC_PM_STATE_ARMED) {
		*state = PATH_ARMED;
	} else if (QPC(qp, pm_state) == MLX5_QPC_PM_STATE_REARM) {
		*state = PATH_REARM;
	} else if (*state == PATH_ARMED) {
		qp_migrate(&qp->qp);
		mlx5_qp_take_alternate_path(qp->context);
	} else {
		*state = PATH_MIGRATED;
	}
}

static void enter(struct hca_qp *qp, enum qp_state state)
{
	qp->commanded = state;
	qp_set_state(&qp->qp, state);
}

/* These commands all have the layout of RST2INIT_QP. */
static bool modify_qp(struct command *command)
{
	u32 options = IFC_GET(rst2init_qp_in, command->in, opt_param_mask);
	u32 ece = IFC_GET(rst2init_qp_in, command->in, ece);
	const u8 *given = IFC_AT(rst2init_qp_in, command->in, qpc);
	const struct transition *transition = transitions;
	struct hca_qp *qp = mlx5_named_qp(command, SORT_QP);
	u8 context[IFC_SIZE(qpc)];
	u32 stray;

	while (transition->opcode != command->type->opcode)
		transition++;
	if (!qp || !check_state(command, qp, transition->from))
		return false;
	stray = options & ~(transition->options & service_options(qp));
	if (stray)
		return mlx5_refuse(command, BAD_PARAMETER,
				   "opt_param_mask has %#x, which is no option here", stray);

	merge(context, qp, transition, given, options);
	/* rdma-core's tests leave it 0 here, which cards take. The kernel is held to its habit. */
	if (transition->from == QP_RESET && qp->ring.umem)
		IFC_SET(qpc, context, pm_state, MLX5_QPC_PM_STATE_MIGRATED);
	if (!mlx5_check_port(command, IFC_AT(qpc, context, primary_address_path)) ||
	    !mlx5_check_ece(command, ece) || !mlx5_check_atomics(command, context) ||
	    !check_migration(command, qp, context, options) ||
	    (transition->to != QP_INIT && !check_receiving(command, qp, context)) ||
	    (transition->from == QP_RESET && !leave_reset(command, qp, context, given)) ||
	    ((transition->from == QP_RESET || options & OPTION_COUNTER_SET) &&
	     !mlx5_use_counter_set(command, IFC_GET(qpc, context, counter_set_id))))
		return false;

	qp->ece = ece ?: qp->ece;
	IFC_SET(rst2init_qp_out, command->out, ece, qp->ece);
	memcpy(qp->context, context, sizeof(context));
	mlx5_qp_apply_context(qp);
	set_migration(qp);
	enter(qp, transition->to);
	return true;
}

static bool qp_to_error(struct command *command)
{
	struct hca_qp *qp = mlx5_named_qp(command, SORT_QP);

	if (!qp)
		return false;
	if (!qp_transition_allowed(&qp->qp, QP_ERROR))
		return mlx5_decline(command, BAD_QP_STATE);
	enter(qp, QP_ERROR);
	return true;
}

static bool qp_to_reset(struct command *command)
{
	static const u8 zeros[IFC_SIZE(qpc)];
	struct hca_qp *qp = mlx5_named_qp(command, SORT_QP);

	if (!qp)
		return false;

	enter(qp, QP_RESET);
	for (size_t i = 0; i < ARRAY_SIZE(transitions); i++) {
		take_fields(qp->context, zeros, transitions[i].required);
		take_fields(qp->context, zeros, transitions[i].required_if_connected);
		take_fields(qp->context, zeros, transitions[i].required_unless_datagram);
	}
	memset(IFC_AT(qpc, qp->context, secondary_address_path), 0, IFC_SIZE(ads));
	mlx5_object_depend(&qp->object, ROLE_COUNTER_SET, NULL);
	mlx5_qp_apply_context(qp);
	qp->qp.attr.migration = PATH_MIGRATED;
	qp->key_changing = false;
	return true;
}

/* Without a flow label, drivers hash the UDP port from the two QP numbers, which vary. */
static void log_init2rtr(const struct command *command, struct record *record)
{
	static const struct field port = {
		IFC_PLACE(init2rtr_qp_in, qpc.primary_address_path.udp_sport), .address = true,
	};
	u8 in[IFC_SIZE(init2rtr_qp_in)];

	memcpy(in, command->in, sizeof(in));
	if (field_get(in, &port) &&
	    !IFC_GET(init2rtr_qp_in, in, qpc.primary_address_path.flow_label)) {
		record_value(record, &port, field_get(in, &port));
		field_put(in, &port, 0);
	}
	record_layout(record, NULL, mlx5_layout(command->type->layout), in, sizeof(in));
}

#define MODIFIES .acts_on = &mlx5_qp_type, .log = mlx5_log_input

const struct command_type mlx5_qp_state_commands[] = {
	{ COMMAND(RST2INIT_QP, rst2init_qp, modify_qp), MODIFIES },
	{ COMMAND(INIT2INIT_QP, init2init_qp, modify_qp), MODIFIES },
	{ COMMAND(INIT2RTR_QP, init2rtr_qp, modify_qp), .acts_on = &mlx5_qp_type,
	  .log = log_init2rtr },
	{ COMMAND(RTR2RTS_QP, rtr2rts_qp, modify_qp), MODIFIES },
	{ COMMAND(RTS2RTS_QP, rts2rts_qp, modify_qp), MODIFIES },
	{ COMMAND(SQERR2RTS_QP, sqerr2rts_qp, modify_qp), MODIFIES },
	{ COMMAND(2ERR_QP, qp_2err, qp_to_error), MODIFIES },
	{ COMMAND(2RST_QP, qp_2rst, qp_to_reset), MODIFIES },
	{ }
};
