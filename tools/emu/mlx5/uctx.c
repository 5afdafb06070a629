// SPDX-License-Identifier: GPL-2.0
/*
 * User contexts. A command's uid says for whom it is sent: the kernel (0), everybody
 * (SHARED_UID) or one context, which owns what it creates and can name nothing else.
 * No source gives firmware's rules, so these are the strictest that Linux runs under.
 */
#include "uctx.h"

struct uctx {
	struct object object;
	u32 rights;
};

#define OP(name) MLX5_CMD_OP_##name

/* A process may have written these, in whole or in part. */
static const u16 open_to_processes[] = {
	OP(QUERY_HCA_CAP), OP(QUERY_ADAPTER), OP(QUERY_ISSI), OP(NOP), OP(QUERY_LAG),
	OP(QUERY_HCA_VPORT_CONTEXT), OP(QUERY_NIC_VPORT_CONTEXT), OP(QUERY_VPORT_STATE),
	OP(QUERY_VPORT_COUNTER), OP(QUERY_VNIC_ENV), OP(QUERY_CONG_STATISTICS),
	OP(QUERY_ESW_VPORT_CONTEXT),
	OP(ALLOC_PD), OP(ALLOC_XRCD), OP(ALLOC_TRANSPORT_DOMAIN), OP(ALLOC_Q_COUNTER),
	OP(QUERY_Q_COUNTER), OP(CREATE_MKEY), OP(QUERY_MKEY), OP(CREATE_PSV),
	OP(CREATE_CQ), OP(MODIFY_CQ), OP(QUERY_CQ), OP(CREATE_RMP), OP(MODIFY_RMP), OP(QUERY_RMP),
	OP(CREATE_QP), OP(RST2INIT_QP), OP(INIT2INIT_QP), OP(INIT2RTR_QP), OP(RTR2RTS_QP),
	OP(RTS2RTS_QP), OP(SQERR2RTS_QP), OP(2ERR_QP), OP(2RST_QP), OP(QUERY_QP),
	OP(ATTACH_TO_MCG), OP(DETACH_FROM_MCG),
	OP(CREATE_DCT), OP(QUERY_DCT), OP(ARM_DCT_FOR_KEY_VIOLATION),
	OP(CREATE_SQ), OP(MODIFY_SQ), OP(QUERY_SQ), OP(CREATE_RQ), OP(MODIFY_RQ), OP(QUERY_RQ),
	OP(CREATE_TIS), OP(MODIFY_TIS), OP(CREATE_TIR), OP(MODIFY_TIR), OP(CREATE_RQT),
	OP(MODIFY_RQT), OP(ALLOC_FLOW_COUNTER), OP(QUERY_FLOW_COUNTER),
	0
};

/* The kernel alone writes these for a context. */
static const u16 sent_on_behalf[] = {
	OP(ALLOC_UAR), OP(DEALLOC_UAR), OP(CREATE_UMEM), OP(DESTROY_UMEM), OP(DEALLOC_PD),
	OP(DEALLOC_XRCD), OP(DEALLOC_TRANSPORT_DOMAIN), OP(DEALLOC_Q_COUNTER), OP(DESTROY_MKEY),
	OP(DESTROY_PSV), OP(DESTROY_CQ), OP(DESTROY_RMP), OP(DESTROY_QP), OP(DRAIN_DCT), OP(DESTROY_DCT),
	OP(DESTROY_SQ), OP(DESTROY_RQ), OP(DESTROY_TIS), OP(DESTROY_TIR), OP(DESTROY_RQT),
	OP(DEALLOC_FLOW_COUNTER),
	0
};

/* These govern the whole function. A kernel that passes one on is at fault. */
static const u16 never_passed_on[] = {
	OP(ENABLE_HCA), OP(DISABLE_HCA), OP(INIT_HCA), OP(TEARDOWN_HCA), OP(SET_ISSI),
	OP(SET_HCA_CAP), OP(QUERY_PAGES), OP(MANAGE_PAGES), OP(CREATE_EQ), OP(DESTROY_EQ),
	OP(ACCESS_REG), OP(MAD_IFC), OP(CREATE_UCTX), OP(DESTROY_UCTX), OP(SET_ROCE_ADDRESS),
	OP(PAGE_FAULT_RESUME),
	0
};

static bool is_among(const u16 *opcodes, const struct command *command)
{
	while (*opcodes && *opcodes != get_be16(command->in))
		opcodes++;
	return *opcodes;
}

static struct uctx *context_of(const struct command *command)
{
	return mlx5_object_find(command->hca, &mlx5_uctx_type, command->uid);
}

/* The verbs' queues are a context's too, and lie at bus addresses, which only the kernel knows. */
static bool check_buffers(struct command *command)
{
	enum buffer_source source = mlx5_buffer_source(command);

	command->from_process = source == NO_BUFFERS || source == BY_UMEM;
	return source != BY_BOTH ||
	       mlx5_refuse(command, BAD_PARAMETER, "it gives a bus address beside a umem");
}

static bool check_user(struct command *command)
{
	if (!context_of(command))
		return mlx5_refuse(command, BAD_PARAMETER, "there is no uid %#x", command->uid);
	if (is_among(sent_on_behalf, command))
		return true;

	command->from_process = !is_among(never_passed_on, command);
	if (!is_among(open_to_processes, command))
		return mlx5_refuse(command, BAD_OPCODE, "opcode %#x is not for a user context",
				   get_be16(command->in));
	return mlx5_input_holds(command, command->type->in_size) && check_buffers(command);
}

bool mlx5_check_sender(struct command *command)
{
	command->uid = IFC_GET(destroy_qp_in, command->in, uid);
	if (is_user(command->uid))
		return check_user(command);
	return !command->uid || (command->type && command->type->shareable) ||
	       mlx5_refuse(command, BAD_PARAMETER, "its uid cannot be the shared one");
}

void mlx5_adopt(const struct command *command, struct object *object)
{
	object->uid = command->uid;
	if (is_user(command->uid))
		mlx5_object_depend(object, ROLE_OWNER, &context_of(command)->object);
}

/* Linux queries anything as itself, and changes what a context owns only in that one's name. */
bool mlx5_check_owner(struct command *command)
{
	const struct object *object = command->object;

	if (command->uid == object->uid || g_str_has_prefix(command->type->name, "QUERY_") ||
	    (!command->uid && object->uid == SHARED_UID))
		return true;
	return mlx5_refuse(command, BAD_RESOURCE, "%s %#x belongs to uid %#x, not %#x",
			   object->type->name, object->id, object->uid, command->uid);
}

bool mlx5_privileged(struct command *command, const char *name, bool used, u32 right)
{
	if (!used || !is_user(command->uid) || context_of(command)->rights & right)
		return true;
	return mlx5_refuse(command, BAD_PARAMETER, "uid %#x has no right to %s", command->uid, name);
}

static void add_rights(void *object, void *list)
{
	json_object_array_add(list, json_object_new_int64(((struct uctx *)object)->rights));
}

void mlx5_uctx_status(struct hca *hca, struct json_object *status)
{
	struct json_object *rights = json_object_new_array();

	table_for_each(&hca->objects[OBJECT_UCTX], add_rights, rights);
	json_object_object_add(status, "uctx_rights", rights);
	json_add_number(status, "user_refusals", hca->user_refusals);
	json_add_text(status, "last_user_refusal", hca->last_user_refusal);
}

static bool create_uctx(struct command *command)
{
	struct uctx *uctx = container_of(command->object, struct uctx, object);

	uctx->rights = IFC_GET(create_uctx_in, command->in, uctx.cap);
	return mlx5_supported(command, "all of those rights in uctx_cap", true,
			      !(uctx->rights & ~CAP(command->hca, uctx_cap)));
}

static u64 uctx_limit(const struct hca *hca)
{
	return CAP_POWER(hca, log_max_uctx);
}

const struct object_type mlx5_uctx_type = {
	"uctx", OBJECT_UCTX, sizeof(struct uctx), .first = 1, .end = SHARED_UID, .limit = uctx_limit,
};

const struct command_type mlx5_uctx_commands[] = {
	{ COMMAND(CREATE_UCTX, create_uctx, create_uctx), .creates = &mlx5_uctx_type,
	  .needs = CAP_FIELD(log_max_uctx), .log = mlx5_log_input },
	{ COMMAND(DESTROY_UCTX, destroy_uctx, mlx5_destroy_object), .acts_on = &mlx5_uctx_type },
	{ }
};
