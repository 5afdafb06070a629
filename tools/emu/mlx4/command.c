// SPDX-License-Identifier: GPL-2.0
/*
 * The command interface. Every command passes through mlx4_run_command(), which
 * moves the mailboxes, so that a handler only sees bytes in and bytes out.
 */
#include "ether.h"
#include "fault/fault.h"
#include "opcodes.h"
#include "sriov.h"

/**
 * struct command - one form of a command
 * @opcode: its number
 * @name: as the trace shows it
 * @handler: runs it
 * @stages: when it is allowed
 * @modifiers: a bit for each opcode modifier that selects this form
 * @in: bytes in its input mailbox, if it has one
 * @out: likewise for output
 * @object: what it changes, for --fields; the input modifier is that object's number
 * @prefix: the name of its mailbox's layout, if all of the mailbox has one
 * @layout: that layout
 * @for_function: the low byte of its input parameter says whose the object is
 */
struct command {
	enum mlx4_opcode opcode;
	const char *name;
	bool (*handler)(struct call *call);
	unsigned int stages;
	unsigned int modifiers;
	size_t in;
	size_t out;
	const char *object;
	const char *prefix;
	const struct field *layout;
	bool for_function;
};

#define COMMAND(id, ...)	{ OP_##id, #id, __VA_ARGS__ }
#define SETS(kind, form) \
	.in = form##_SIZE, .object = kind, .prefix = #form, .layout = form##_layout

#define FOR_FUNCTION	.for_function = true

#define ALWAYS		(STAGE_BOOT | STAGE_RUNNING | STAGE_OPEN)
#define STARTED		(STAGE_RUNNING | STAGE_OPEN)
#define PLAIN		BIT(0)
#define NO_MAILBOX	BIT(1)

static bool nop(struct call *call)
{
	return true;
}

static bool check_health(struct call *call)
{
	return !call->hca->chip.error_syndrome || decline(call, STATUS_INTERNAL_ERROR);
}

static const struct command commands[] = {
	COMMAND(QUERY_FW, mlx4_query_fw, ALWAYS, PLAIN, .out = fw_SIZE),
	COMMAND(MAP_FA, mlx4_map_fa, STAGE_BOOT, PLAIN, .in = MAILBOX_SIZE),
	COMMAND(RUN_FW, mlx4_run_fw, STAGE_BOOT, PLAIN),
	COMMAND(UNMAP_FA, mlx4_unmap_fa, STAGE_BOOT | STAGE_RUNNING, PLAIN),
	COMMAND(MOD_STAT_CFG, mlx4_set_stat_cfg, STAGE_RUNNING, PLAIN, SETS("hca", stat_cfg)),
	COMMAND(MOD_STAT_CFG, mlx4_query_port_id, STARTED, BIT(2), .out = stat_cfg_SIZE),
	COMMAND(QUERY_DEV_CAP, mlx4_query_dev_cap, STARTED, PLAIN, .out = dev_cap_SIZE),
	COMMAND(QUERY_ADAPTER, mlx4_query_adapter, STARTED, PLAIN, .out = adapter_SIZE),
	COMMAND(QUERY_FUNC, mlx4_query_func, STAGE_OPEN, PLAIN, .out = func_SIZE),
	COMMAND(NOP, nop, STARTED, PLAIN),
	COMMAND(HW_HEALTH_CHECK, check_health, STARTED, PLAIN),

	COMMAND(SET_ICM_SIZE, mlx4_set_icm_size, STAGE_RUNNING, PLAIN),
	COMMAND(MAP_ICM_AUX, mlx4_map_icm_aux, STAGE_RUNNING, PLAIN, .in = MAILBOX_SIZE),
	COMMAND(UNMAP_ICM_AUX, mlx4_unmap_icm_aux, STAGE_RUNNING, PLAIN),
	COMMAND(MAP_ICM, mlx4_map_icm, STARTED, PLAIN, .in = MAILBOX_SIZE),
	COMMAND(UNMAP_ICM, mlx4_unmap_icm, STARTED, PLAIN),
	COMMAND(INIT_HCA, mlx4_init_hca, STAGE_RUNNING, PLAIN, SETS("hca", init_hca)),
	COMMAND(QUERY_HCA, mlx4_query_hca, STARTED, PLAIN, .out = init_hca_SIZE),
	COMMAND(CLOSE_HCA, mlx4_close_hca, STAGE_OPEN, BIT(0) | BIT(1)),
	COMMAND(CONFIG_DEV, mlx4_configure_roce, STAGE_OPEN, PLAIN, SETS("hca", config_dev)),
	COMMAND(CONFIG_DEV, mlx4_query_configuration, STAGE_OPEN, BIT(1), .out = config_dev_SIZE),

	COMMAND(QUERY_PORT, mlx4_query_port, STARTED, PLAIN, .out = port_cap_SIZE),
	COMMAND(SENSE_PORT, mlx4_sense_port, STARTED, PLAIN),
	COMMAND(SET_PORT, mlx4_set_ib_port, STAGE_OPEN, PLAIN, SETS("port", set_port)),
	COMMAND(SET_PORT, mlx4_set_ethernet_port, STAGE_OPEN, BIT(1), .in = MAILBOX_SIZE),
	COMMAND(SET_PORT, mlx4_set_beacon, STAGE_OPEN, BIT(4), SETS("port", beacon)),
	COMMAND(ACCESS_REG, mlx4_access_register, STAGE_OPEN, PLAIN, .in = ptys_SIZE, .out = ptys_SIZE),
	COMMAND(SET_VLAN_FLTR, mlx4_set_vlan_filter, STAGE_OPEN, PLAIN, .in = VLAN_FILTER_SIZE),
	COMMAND(SET_MCAST_FLTR, mlx4_set_multicast_filter, STAGE_OPEN, BIT(0) | BIT(1) | BIT(2)),
	COMMAND(DUMP_ETH_STATS, mlx4_dump_eth_stats, STAGE_OPEN, PLAIN, .out = ethernet_stats_SIZE),
	COMMAND(INIT_PORT, mlx4_init_port, STAGE_OPEN, PLAIN, .object = "port"),
	COMMAND(CLOSE_PORT, mlx4_close_port, STAGE_OPEN, PLAIN),
	COMMAND(MAD_IFC, mlx4_mad_ifc, STAGE_OPEN, 0xff, .in = 2 * MAD_SIZE, .out = MAD_SIZE),
	COMMAND(MAD_DEMUX, mlx4_mad_demux, STAGE_OPEN, PLAIN, .in = 0x100),
	COMMAND(MAD_DEMUX, mlx4_mad_demux, STAGE_OPEN, BIT(1) | BIT(2), .out = 0x100),
	COMMAND(SET_NODE, mlx4_set_node, STAGE_OPEN, PLAIN, SETS("hca", set_node)),
	COMMAND(QUERY_IF_STAT, mlx4_query_if_stat, STAGE_OPEN, PLAIN, .out = if_stat_SIZE),
	COMMAND(DIAG_RPRT, mlx4_diag_rprt, STAGE_OPEN, BIT(2), .out = diagnostics_SIZE),

	COMMAND(SW2HW_EQ, mlx4_sw2hw_eq, STAGE_OPEN, PLAIN, SETS("eq", eqc), FOR_FUNCTION),
	COMMAND(HW2SW_EQ, mlx4_hw2sw_eq, STAGE_OPEN, PLAIN, .out = eqc_SIZE, FOR_FUNCTION),
	COMMAND(HW2SW_EQ, mlx4_hw2sw_eq, STAGE_OPEN, NO_MAILBOX, FOR_FUNCTION),
	COMMAND(QUERY_EQ, mlx4_query_eq, STAGE_OPEN, PLAIN, .out = eqc_SIZE, FOR_FUNCTION),
	COMMAND(MAP_EQ, mlx4_map_eq, STAGE_OPEN, PLAIN, .object = "eq"),

	COMMAND(SW2HW_MPT, mlx4_sw2hw_mpt, STAGE_OPEN, PLAIN, SETS("mkey", mpt), FOR_FUNCTION),
	COMMAND(HW2SW_MPT, mlx4_hw2sw_mpt, STAGE_OPEN, PLAIN, .out = mpt_SIZE),
	COMMAND(HW2SW_MPT, mlx4_hw2sw_mpt, STAGE_OPEN, NO_MAILBOX),
	COMMAND(QUERY_MPT, mlx4_query_mpt, STAGE_OPEN, PLAIN, .out = mpt_SIZE),
	COMMAND(SYNC_TPT, mlx4_sync_tpt, STAGE_OPEN, PLAIN),

	COMMAND(SW2HW_CQ, mlx4_sw2hw_cq, STAGE_OPEN, BIT(0) | BIT(1), SETS("cq", cqc), FOR_FUNCTION),
	COMMAND(HW2SW_CQ, mlx4_hw2sw_cq, STAGE_OPEN, PLAIN, .out = cqc_SIZE),
	COMMAND(HW2SW_CQ, mlx4_hw2sw_cq, STAGE_OPEN, NO_MAILBOX),
	COMMAND(QUERY_CQ, mlx4_query_cq, STAGE_OPEN, PLAIN, .out = cqc_SIZE),
	COMMAND(MODIFY_CQ, mlx4_resize_cq, STAGE_OPEN, PLAIN, SETS("cq", cqc)),
	COMMAND(MODIFY_CQ, mlx4_moderate_cq, STAGE_OPEN, BIT(1), SETS("cq", cqc)),

	COMMAND(SW2HW_SRQ, mlx4_sw2hw_srq, STAGE_OPEN, PLAIN, SETS("srq", srqc), FOR_FUNCTION),
	COMMAND(HW2SW_SRQ, mlx4_hw2sw_srq, STAGE_OPEN, PLAIN, .out = srqc_SIZE),
	COMMAND(HW2SW_SRQ, mlx4_hw2sw_srq, STAGE_OPEN, NO_MAILBOX),
	COMMAND(QUERY_SRQ, mlx4_query_srq, STAGE_OPEN, PLAIN, .out = srqc_SIZE),
	COMMAND(ARM_SRQ, mlx4_arm_srq, STAGE_OPEN, PLAIN, .object = "srq"),

	COMMAND(CONF_SPECIAL_QP, mlx4_conf_special_qp, STAGE_OPEN, PLAIN, .object = "qp"),
	COMMAND(RST2INIT_QP, mlx4_create_qp, STAGE_OPEN, PLAIN, SETS("qp", qpc), FOR_FUNCTION),
	COMMAND(INIT2INIT_QP, mlx4_modify_qp, STAGE_OPEN, PLAIN, SETS("qp", qpc)),
	COMMAND(INIT2RTR_QP, mlx4_modify_qp, STAGE_OPEN, PLAIN, SETS("qp", qpc)),
	COMMAND(RTR2RTS_QP, mlx4_modify_qp, STAGE_OPEN, PLAIN, SETS("qp", qpc)),
	COMMAND(RTS2RTS_QP, mlx4_modify_qp, STAGE_OPEN, PLAIN, SETS("qp", qpc)),
	COMMAND(SQERR2RTS_QP, mlx4_modify_qp, STAGE_OPEN, PLAIN, SETS("qp", qpc)),
	COMMAND(SQD2SQD_QP, mlx4_modify_qp, STAGE_OPEN, PLAIN, SETS("qp", qpc)),
	COMMAND(SQD2RTS_QP, mlx4_modify_qp, STAGE_OPEN, PLAIN, SETS("qp", qpc)),
	COMMAND(RTS2SQD_QP, mlx4_modify_qp, STAGE_OPEN, PLAIN, .object = "qp"),
	COMMAND(2ERR_QP, mlx4_modify_qp, STAGE_OPEN, PLAIN, .object = "qp"),
	COMMAND(2RST_QP, mlx4_reset_qp, STAGE_OPEN, BIT(2) | BIT(3), .object = "qp"),
	COMMAND(UPDATE_QP, mlx4_update_qp, STAGE_OPEN, PLAIN, .in = update_qp_SIZE),
	COMMAND(QUERY_QP, mlx4_query_qp, STAGE_OPEN, PLAIN, .out = qpc_SIZE),

	COMMAND(MGID_HASH, mlx4_mgid_hash, STAGE_OPEN, BIT(0) | BIT(1), .in = GID_BYTES),
	COMMAND(READ_MCG, mlx4_read_mcg, STAGE_OPEN, PLAIN, .out = MAILBOX_SIZE),
	COMMAND(WRITE_MCG, mlx4_write_mcg, STAGE_OPEN, PLAIN, .in = MAILBOX_SIZE),
	COMMAND(WRITE_MCG, mlx4_write_default_mcg, STAGE_OPEN, BIT(1), .in = MAILBOX_SIZE),
	COMMAND(GET_OP_REQ, mlx4_get_op_req, STAGE_OPEN, PLAIN, .out = op_request_SIZE),
	COMMAND(GET_OP_REQ, mlx4_acknowledge_op_req, STAGE_OPEN, BIT(1)),

	COMMAND(ARM_COMM_CHANNEL, mlx4_arm_comm_channel, STAGE_OPEN, PLAIN),
	COMMAND(ACCESS_MEM, mlx4_access_mem, STAGE_OPEN, PLAIN),
	COMMAND(GEN_EQE, mlx4_gen_eqe, STAGE_OPEN, PLAIN, .in = eqe_SIZE),
	COMMAND(INFORM_FLR_DONE, mlx4_inform_flr_done, STAGE_OPEN, PLAIN),
};

bool decline(struct call *call, enum mlx4_status status)
{
	call->status = status;
	return false;
}

bool refuse(struct call *call, enum mlx4_status status, const char *format, ...)
{
	g_autofree char *reason = NULL;
	va_list arguments;

	va_start(arguments, format);
	reason = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	card_violation(call->hca->card, "%s %#x: %s", call->name, call->in_modifier, reason);
	return decline(call, status);
}

bool require_range(struct call *call, const char *what, u64 value, u64 least, u64 most)
{
	if (value >= least && value <= most)
		return true;
	return refuse(call, STATUS_BAD_PARAMETER,
		      "%s is %" PRIu64 ", outside %" PRIu64 " to %" PRIu64, what, value, least,
		      most);
}

bool require_feature(struct call *call, const char *what, bool asked, bool present)
{
	if (!asked || present)
		return true;
	return refuse(call, STATUS_BAD_PARAMETER, "the card does not offer %s", what);
}

const char *mlx4_command_name(u16 opcode)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (commands[i].opcode == opcode)
			return commands[i].name;
	}
	return "UNKNOWN";
}

bool mlx4_knows_command(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(commands[i].name, name))
			return true;
	}
	return false;
}

static const struct command *find_command(struct call *call)
{
	unsigned int form = BIT(call->op_modifier);

	/* Linux takes back a virtual function's keys with no mailbox, and does not say so. */
	if (call->opcode == OP_HW2SW_MPT && form == PLAIN && !call->out_mailbox &&
	    call->hca->has_virtuals)
		form = NO_MAILBOX;
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (commands[i].opcode == call->opcode && commands[i].modifiers & form)
			return &commands[i];
	}
	refuse(call, STATUS_BAD_OPCODE, "unknown opcode %#x with modifier %u", call->opcode,
	       call->op_modifier);
	return NULL;
}

static bool check_stage(struct call *call, const struct command *command)
{
	static const char *const names[] = {
		[STAGE_BOOT] = "before RUN_FW",
		[STAGE_RUNNING] = "after RUN_FW with the HCA closed",
		[STAGE_OPEN] = "between INIT_HCA and CLOSE_HCA",
	};

	if (command->stages & call->hca->stage)
		return true;
	return refuse(call, STATUS_BAD_SYSTEM_STATE, "not allowed %s", names[call->hca->stage]);
}

static bool take_function(struct call *call, const struct command *command)
{
	call->function = &call->hca->physical;
	if (!command->for_function || !call->hca->has_virtuals)
		return true;
	call->function = mlx4_find_function(call, call->in_param & FUNCTION_MASK);
	call->in_param &= ~(u64)FUNCTION_MASK;
	/* The driver cannot know that the function is gone. It can still take objects back. */
	return call->function && (!command->in || mlx4_require_present(call, call->function));
}

static bool check_mailbox(struct call *call, u64 address, size_t size)
{
	if (!size)
		return true;
	if (!address || address % MAILBOX_SIZE)
		return refuse(call, STATUS_BAD_PARAMETER,
			      "the mailbox at %#" PRIx64 " is not an aligned page", address);
	return true;
}

/* QPs and keys are named with their kind, so that a comparison holds like against like. */
static char *record_name(const struct call *call, const struct command *command)
{
	const char *variant = NULL;

	if (command->layout == mpt_layout)
		variant = mlx4_mpt_variant(call);
	else if (g_str_has_suffix(command->name, "_QP") && command->opcode != OP_CONF_SPECIAL_QP)
		variant = mlx4_qp_variant(call);
	return g_strjoin("/", command->name, variant, NULL);
}

static void record_command(const struct call *call, const struct command *command)
{
	static const struct field op_modifier = { "op_modifier" };
	static const struct field in_flags = { "in_modifier_flags" };
	static const struct field in_param = { "in_param" };
	g_autofree char *name = record_name(call, command);
	struct record *record = record_begin(call->hca->card, "command", name, command->object,
					     call->in_modifier & INDEX_MASK);

	record_value(record, &op_modifier, call->op_modifier);
	record_value(record, &in_flags, call->in_modifier & ~INDEX_MASK);
	if (command->layout)
		record_layout(record, command->prefix, command->layout, call->in, command->in);
	else if (!command->in && command->handler != mlx4_modify_qp)
		record_value(record, &in_param, call->in_param);
	record_end(record);
}

static bool suffers_fault(struct call *call)
{
	if (call->pending.failure)
		decline(call, call->pending.failure);
	else if (call->pending.refused)
		decline(call, STATUS_EXCEEDS_LIMIT);
	return call->status;
}

static void reply(struct call *call, const struct command *command)
{
	if (!command->out) {
		put_be64(call->out, call->out_param);
		fault_corrupt_reply(&call->pending, call->out, sizeof(call->out_param));
		call->out_param = get_be64(call->out);
		return;
	}
	fault_corrupt_reply(&call->pending, call->out, command->out);
	if (!dma_write(call->hca->card, call->out_mailbox, call->out, command->out, "a mailbox"))
		decline(call, STATUS_INTERNAL_ERROR);
}

void mlx4_run_command(struct call *call)
{
	const struct command *command = find_command(call);
	struct card *card = call->hca->card;

	if (!command || !check_stage(call, command) || !take_function(call, command) ||
	    !check_mailbox(call, call->in_param, command->in) ||
	    !check_mailbox(call, call->out_mailbox, command->out) || suffers_fault(call))
		return;
	if (command->in && !dma_read(card, call->in_param, call->in, command->in, "a mailbox")) {
		decline(call, STATUS_INTERNAL_ERROR);
		return;
	}
	if (command->handler(call))
		reply(call, command);
	if (command->object)
		record_command(call, command);
}
