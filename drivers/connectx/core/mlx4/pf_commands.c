// SPDX-License-Identifier: GPL-2.0
/* The commands that a virtual function may send, and the checks that they all pass. */
#include "pf.h"

#define QUERY_SIZE	CX_MLX4_QUERY_SIZE
#define QP_BOX		sizeof(struct cx_mlx4_qp_mailbox)
#define CONFIG_GET	1

#define COMMAND(op)	.name = #op, .opcode = MLX4_CMD_##op
#define PLAIN		.op_modifiers = BIT(0)
#define EITHER		.op_modifiers = BIT(0) | BIT(1)
#define STEPS		.op_modifiers = GENMASK(CX_MLX4_MAP, CX_MLX4_RESERVE)
#define IN(type)	.in_size = sizeof(type)

#define NOTHING		.names = CX_MLX4_NAMES_NOTHING
#define A_PORT		.names = CX_MLX4_NAMES_PORT
#define ITS(type)	.names = CX_MLX4_RES_##type
#define OPEN(type)	ITS(type), .from = CX_MLX4_HELD_OPEN
#define OPENS(type)	ITS(type), .from = CX_MLX4_HELD_MAPPED, .to = CX_MLX4_HELD_OPEN
#define CLOSES(type, modifier) \
	OPEN(type), .to = CX_MLX4_HELD_MAPPED, .op_modifiers = BIT(modifier)
#define MODIFIES_QP(op) \
	{ COMMAND(op), OPEN(QP), PLAIN, .in_size = QP_BOX, .serve = cx_mlx4_serve_modify_qp }

/* For what a driver expects to succeed, though it is not a virtual function's to do. */
static int cx_mlx4_serve_nothing(struct cx_mlx4_call *call)
{
	return 0;
}

static const struct cx_mlx4_command commands[] = {
	{ COMMAND(ALLOC_RES), NOTHING, STEPS, .serve = cx_mlx4_serve_alloc },
	{ COMMAND(FREE_RES), NOTHING, STEPS, .serve = cx_mlx4_serve_free },
	{ COMMAND(WRITE_MTT), NOTHING, PLAIN, IN(struct cx_mlx4_mtt_batch),
	  .serve = cx_mlx4_serve_write_mtt },

	{ COMMAND(SW2HW_MPT), OPENS(MPT), PLAIN, IN(struct cx_mlx4_mpt_entry),
	  .serve = cx_mlx4_serve_open_mpt },
	{ COMMAND(QUERY_MPT), ITS(MPT), PLAIN, .out_size = sizeof(struct cx_mlx4_mpt_entry),
	  .serve = cx_mlx4_serve_query_mpt },
	{ COMMAND(HW2SW_MPT), CLOSES(MPT, CX_MLX4_DISCARD) },

	{ COMMAND(SW2HW_EQ), OPENS(EQ), PLAIN, IN(struct cx_mlx4_eq_context),
	  .serve = cx_mlx4_serve_open_eq },
	{ COMMAND(MAP_EQ), OPEN(EQ), PLAIN, .serve = cx_mlx4_serve_map_eq },
	{ COMMAND(HW2SW_EQ), CLOSES(EQ, CX_MLX4_DISCARD), .serve = cx_mlx4_pass_on_as_vf },

	{ COMMAND(SW2HW_CQ), OPENS(CQ), EITHER, IN(struct cx_mlx4_cq_context),
	  .serve = cx_mlx4_serve_open_cq },
	{ COMMAND(MODIFY_CQ), OPEN(CQ), EITHER, IN(struct cx_mlx4_cq_context),
	  .serve = cx_mlx4_serve_modify_cq },
	{ COMMAND(QUERY_CQ), OPEN(CQ), PLAIN, .out_size = sizeof(struct cx_mlx4_cq_context) },
	{ COMMAND(HW2SW_CQ), CLOSES(CQ, CX_MLX4_DISCARD) },

	{ COMMAND(SW2HW_SRQ), OPENS(SRQ), PLAIN, IN(struct cx_mlx4_srq_context),
	  .serve = cx_mlx4_serve_open_srq },
	{ COMMAND(ARM_SRQ), OPEN(SRQ), PLAIN, .serve = cx_mlx4_serve_arm_srq },
	{ COMMAND(QUERY_SRQ), OPEN(SRQ), PLAIN, .out_size = sizeof(struct cx_mlx4_srq_context) },
	{ COMMAND(HW2SW_SRQ), CLOSES(SRQ, CX_MLX4_DISCARD) },

	{ COMMAND(RST2INIT_QP), OPENS(QP), PLAIN, .in_size = QP_BOX, .serve = cx_mlx4_serve_open_qp },
	MODIFIES_QP(INIT2INIT_QP), MODIFIES_QP(INIT2RTR_QP), MODIFIES_QP(RTR2RTS_QP),
	MODIFIES_QP(RTS2RTS_QP), MODIFIES_QP(RTS2SQD_QP), MODIFIES_QP(SQD2SQD_QP),
	MODIFIES_QP(SQD2RTS_QP), MODIFIES_QP(SQERR2RTS_QP),
	{ COMMAND(2ERR_QP), OPEN(QP), PLAIN, .serve = cx_mlx4_serve_fail_qp },
	{ COMMAND(UPDATE_QP), OPEN(QP), PLAIN, IN(struct cx_mlx4_qp_update),
	  .serve = cx_mlx4_serve_update_qp },
	{ COMMAND(QUERY_QP), OPEN(QP), PLAIN, .out_size = QP_BOX, .serve = cx_mlx4_serve_query_qp },
	{ COMMAND(2RST_QP), CLOSES(QP, CX_MLX4_QP_FROM_ANY_STATE) },

	{ COMMAND(QP_ATTACH), ITS(QP), EITHER, .in_size = CX_MLX4_GID_SIZE,
	  .serve = cx_mlx4_serve_attach },
	{ COMMAND(PROMISC), NOTHING, EITHER, .serve = cx_mlx4_serve_promisc },

	{ COMMAND(INIT_PORT), A_PORT, PLAIN, .serve = cx_mlx4_serve_link },
	{ COMMAND(CLOSE_PORT), A_PORT, PLAIN, .serve = cx_mlx4_serve_link },
	{ COMMAND(SET_PORT), A_PORT, .op_modifiers = BIT(MLX4_SET_PORT_ETH_OPCODE),
	  IN(union ib_gid[MLX4_MAX_PORT_GIDS]), .serve = cx_mlx4_serve_set_port },
	{ COMMAND(QUERY_PORT), A_PORT, PLAIN, .out_size = QUERY_SIZE,
	  .serve = cx_mlx4_serve_query_port },
	{ COMMAND(MAD_IFC), A_PORT, .op_modifiers = GENMASK(3, 0), .in_size = QUERY_SIZE,
	  .out_size = QUERY_SIZE, .serve = cx_mlx4_serve_mad },
	{ COMMAND(SET_VLAN_FLTR), A_PORT, PLAIN, .serve = cx_mlx4_serve_nothing },
	{ COMMAND(SET_MCAST_FLTR), A_PORT, .op_modifiers = GENMASK(2, 0),
	  .serve = cx_mlx4_serve_nothing },
	{ COMMAND(DUMP_ETH_STATS), A_PORT, PLAIN, .out_size = sizeof(union cx_mlx4_eth_stats),
	  .serve = cx_mlx4_serve_nothing },

	{ COMMAND(QUERY_IF_STAT), ITS(COUNTER), PLAIN, .out_size = sizeof(struct mlx4_counter),
	  .serve = cx_mlx4_serve_counter },
	{ COMMAND(ACCESS_REG), NOTHING, PLAIN, IN(struct cx_mlx4_access),
	  .out_size = sizeof(struct cx_mlx4_access), .serve = cx_mlx4_serve_register },
	{ COMMAND(QUERY_FW), NOTHING, PLAIN, .out_size = QUERY_SIZE, .serve = cx_mlx4_serve_query_fw },
	{ COMMAND(QUERY_DEV_CAP), NOTHING, PLAIN, .out_size = QUERY_SIZE,
	  .serve = cx_mlx4_serve_dev_cap },
	{ COMMAND(QUERY_FUNC_CAP), NOTHING, EITHER, .out_size = QUERY_SIZE,
	  .serve = cx_mlx4_serve_func_cap },
	{ COMMAND(QUERY_HCA), NOTHING, PLAIN, .out_size = CX_MLX4_LONG_QUERY_SIZE },
	{ COMMAND(QUERY_ADAPTER), NOTHING, PLAIN, .out_size = QUERY_SIZE },
	{ COMMAND(CONFIG_DEV), NOTHING, .op_modifiers = BIT(CONFIG_GET), .out_size = QUERY_SIZE },
	{ COMMAND(NOP), NOTHING, PLAIN, .serve = cx_mlx4_serve_nothing },
};

const struct cx_mlx4_command *cx_mlx4_find_command(u16 opcode)
{
	static const struct cx_mlx4_command forbidden = { "a command", NOTHING };

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (commands[i].opcode == opcode)
			return &commands[i];
	return &forbidden;
}

/* Above an object's number are flags, or a key's tag. */
static int cx_mlx4_find_named(const struct cx_mlx4_command *command, struct cx_mlx4_call *call)
{
	u32 number = call->in_modifier & (CX_MLX4_QPN_XRC - 1);
	struct cx_mlx4_held *object;
	int err;

	/* A function numbers its event queues itself, and holds one only while that is open. */
	err = command->opcode == MLX4_CMD_SW2HW_EQ ? cx_mlx4_hold_eq(call->vf, number) : 0;
	if (err)
		return cx_mlx4_deny(call, err, "names an event queue that it cannot have");

	object = cx_mlx4_find(call->vf, command->names, number);
	if (!object)
		return cx_mlx4_deny(call, -ENOENT, "names an object that is not its own");
	if (command->from && object->state != command->from)
		return cx_mlx4_deny(call, -EBUSY, "names an object in another state");
	/* An RSS QP needs only the numbers of its QPs. */
	if (command->to == CX_MLX4_HELD_MAPPED && object->users && object->type != CX_MLX4_RES_QP)
		return cx_mlx4_deny(call, -EBUSY, "closes an object that is in use");

	call->object = object;
	memcpy(call->uses, object->uses, sizeof(call->uses));
	call->cmd.in_modifier = object->type == CX_MLX4_RES_QP ? object->qp.qpn : number;
	return 0;
}

static int cx_mlx4_admit(const struct cx_mlx4_command *command, struct cx_mlx4_call *call)
{
	if (!(command->op_modifiers & BIT(call->op_modifier)))
		return cx_mlx4_deny(call, -EPERM, "is not for a virtual function");
	if (command->names == CX_MLX4_NAMES_NOTHING)
		return 0;
	if (command->names != CX_MLX4_NAMES_PORT)
		return cx_mlx4_find_named(command, call);

	call->vport = cx_mlx4_vport(call->vf, (u8)call->in_modifier);
	if (!call->vport)
		return cx_mlx4_deny(call, -EINVAL, "names a port that it does not have");
	call->cmd.in_modifier = call->vport->port;
	return 0;
}

static void cx_mlx4_book(const struct cx_mlx4_command *command, struct cx_mlx4_call *call, bool done)
{
	struct cx_mlx4_held *object = call->object;

	if (done && command->to == CX_MLX4_HELD_MAPPED) {
		cx_mlx4_note_closed(call->vf, object);
	} else if (done) {
		cx_mlx4_set_uses(object, call->uses);
		object->state = command->to ?: object->state;
	}
	if (object->type == CX_MLX4_RES_EQ && object->state != CX_MLX4_HELD_OPEN)
		cx_mlx4_drop(call->vf, object);
}

/* Never "busy", which would be tried again. */
static u8 cx_mlx4_status_of(int err)
{
	switch (err) {
	case -EPERM:
		return CX_MLX4_STATUS_BAD_OP;
	case -EINVAL:
		return CX_MLX4_STATUS_BAD_PARAM;
	case -ENOENT:
		return CX_MLX4_STATUS_BAD_RESOURCE;
	case -EBUSY:
		return CX_MLX4_STATUS_BAD_STATE;
	case -EDQUOT:
	case -ENOMEM:
	case -ENOSPC:
		return CX_MLX4_STATUS_LIMIT;
	default:
		return CX_MLX4_STATUS_INTERNAL;
	}
}

/* Returns the status for the virtual function. Nothing of @call reaches firmware unless copied. */
u8 cx_mlx4_serve(const struct cx_mlx4_command *command, struct cx_mlx4_call *call)
{
	int err;

	call->cmd = (struct cx_mlx4_cmd){
		.opcode = command->opcode,
		.op_modifier = call->op_modifier,
		.quiet = true,
		.in = command->in_size ? call->box : NULL,
		.in_size = command->in_size,
		.out = command->out_size ? call->box : NULL,
		.out_size = command->out_size,
	};
	if (!command->in_size)
		memset(call->box, 0, command->out_size);

	err = cx_mlx4_admit(command, call);
	if (!err)
		err = command->serve ? command->serve(call) : cx_mlx4_pass_on(call);
	if (call->refusal)
		cx_mlx4_vf_warn(call->vf, "refused %s (%#x.%#x) on %#x, since it %s", command->name,
				call->opcode, call->op_modifier, call->in_modifier, call->refusal);
	if (call->object)
		cx_mlx4_book(command, call, !err);
	return err ? call->cmd.status ?: cx_mlx4_status_of(err) : 0;
}
