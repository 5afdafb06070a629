// SPDX-License-Identifier: GPL-2.0
/* The one way from a command's bytes to its handler, and back. */
#include "eq.h"
#include "uctx.h"

/* Every command that names an object, or answers with a new one, does so in one place. */
#define OBJECT_NUMBER_BIT	IFC_BIT(destroy_qp_in, qpn)
#define OBJECT_NUMBER_WIDTH	IFC_WIDTH(destroy_qp_in, qpn)

static const struct command_type *const tables[] = {
	mlx5_mkey_commands, mlx5_qp_state_commands, mlx5_qp_commands, mlx5_cq_commands,
	mlx5_srq_commands, mlx5_wq_commands, mlx5_eq_commands, mlx5_domain_commands,
	mlx5_uar_commands, mlx5_mcast_commands, mlx5_counter_commands, mlx5_vport_commands,
	mlx5_register_commands, mlx5_page_commands, mlx5_caps_commands, mlx5_lifecycle_commands,
	mlx5_nic_commands, mlx5_flow_commands, mlx5_tir_commands, mlx5_roce_commands,
	mlx5_flow_entry_commands, mlx5_flow_counter_commands, mlx5_eswitch_commands,
	mlx5_scheduling_commands, mlx5_page_fault_commands, mlx5_memic_commands, mlx5_psv_commands,
	mlx5_dct_commands, mlx5_uctx_commands, mlx5_umem_commands,
};

static const struct command_type *find_type(u16 opcode)
{
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		for (const struct command_type *type = tables[i]; type->name; type++) {
			if (type->opcode == opcode)
				return type;
		}
	}
	return NULL;
}

bool mlx5_knows_command(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		for (const struct command_type *type = tables[i]; type->name; type++) {
			if (!strcmp(type->name, name))
				return true;
		}
	}
	return false;
}

const char *mlx5_identify(struct command *command)
{
	command->type = find_type(IFC_GET(nop_in, command->in, opcode));
	command->op_mod = IFC_GET(nop_in, command->in, op_mod);
	return command->type ? command->type->name : "UNKNOWN";
}

static const char *phase_text(enum hca_phase phase)
{
	switch (phase) {
	case PHASE_DISABLED:
		return "before ENABLE_HCA";
	case PHASE_ENABLED:
		return "while enabled and without the boot pages";
	case PHASE_BOOTED:
		return "while enabled and not initialised";
	default:
		return "between INIT_HCA and TEARDOWN_HCA";
	}
}

bool mlx5_in_phase(struct command *command, unsigned int phases)
{
	enum hca_phase phase = mlx5_phase(command->hca);

	if (phases & phase)
		return true;
	return mlx5_refuse(command, BAD_SYSTEM_STATE, "not allowed %s", phase_text(phase));
}

static bool check_header(struct command *command)
{
	const struct command_type *type = command->type;
	const struct hca *hca = command->hca;

	if (!mlx5_check_sender(command))
		return false;
	if (!type)
		return mlx5_refuse(command, BAD_OPCODE, "unknown opcode %#x",
				   get_be16(command->in));
	if (!mlx5_in_phase(command, type->phases ?: PHASE_RUNNING))
		return false;
	if (!hca_announces(hca, &type->needs))
		return mlx5_refuse(command, BAD_OPCODE, "the capability %s is 0", type->needs.name);

	return mlx5_input_holds(command, type->in_size) &&
	       mlx5_output_holds(command, type->out_size) &&
	       mlx5_at_most(command, "op_mod", command->op_mod, type->max_op_mod);
}

static bool run_on_object(struct command *command)
{
	u32 id = get_bits(command->in, OBJECT_NUMBER_BIT, OBJECT_NUMBER_WIDTH);

	command->object = mlx5_named(command, command->type->acts_on, id);
	return command->object && mlx5_check_owner(command) && command->type->run(command);
}

static bool run_creation(struct command *command)
{
	command->object = mlx5_object_new(command->hca, command->type->creates);
	if (!command->object)
		return mlx5_decline(command, LIMIT_EXCEEDED);

	mlx5_adopt(command, command->object);
	if (!command->type->run(command)) {
		mlx5_object_free(g_steal_pointer(&command->object));
		return false;
	}
	mlx5_object_publish(command->object);
	if (!command->object->type->unnumbered)
		put_bits(command->out, OBJECT_NUMBER_BIT, OBJECT_NUMBER_WIDTH, command->object->id);
	return true;
}

static bool lacks_pages(const struct command *command)
{
	const struct object_type *creates = command->type->creates;
	const struct hca *hca = command->hca;

	/* Any other function's driver must have given these pages beforehand. */
	if (hca->card->physical && command->type->opcode == MLX5_CMD_OP_ENABLE_HCA)
		return !mlx5_pages_booted(hca);
	if (hca->card->physical && command->type->opcode == MLX5_CMD_OP_INIT_HCA)
		return mlx5_pages_missing(hca) > 0;
	return creates && creates->context_size && mlx5_pages_short(hca);
}

/* A command waits for pages for as long as the driver may yet bring some. */
static bool may_wait(struct command *command)
{
	struct hca *hca = command->hca;

	if (hca->pages.refused)
		return mlx5_decline(command, NO_RESOURCES);
	if (!hca->card->physical && !hca->event_queues[HCA_EVENT_PAGE_REQUEST])
		return mlx5_refuse(command, NO_RESOURCES,
				   "firmware needs pages, and no EQ takes its requests");
	mlx5_pages_balance(hca);
	return true;
}

static bool run(struct command *command)
{
	if (command->pending.failure)
		return mlx5_decline(command, command->pending.failure);
	if (command->pending.refused)
		return mlx5_decline(command, NO_RESOURCES);
	if (command->type->creates)
		return run_creation(command);
	if (command->type->acts_on)
		return run_on_object(command);
	return command->type->run(command);
}

static void log_fields(const struct command *command)
{
	const struct object *object = command->object;
	struct record *record;
	char name[64];

	if (command->op_mod && command->op_mod == command->type->query_op_mod)
		return;

	if (object && object->type->variant)
		snprintf(name, sizeof(name), "%s/%s", command->type->name,
			 object->type->variant(object));
	else
		g_strlcpy(name, command->type->name, sizeof(name));
	record = record_begin(command->hca->card, "command", name,
			      object ? object->type->name : "hca", object ? object->id : 0);
	if (!record)
		return;
	command->type->log(command, record);
	record_end(record);
}

static void answer(struct command *command)
{
	struct card *card = command->hca->card;

	IFC_SET(nop_out, command->out, status, command->status);
	IFC_SET(nop_out, command->out, syndrome, command->syndrome);
	if (command->type)
		mlx5_trace(command);
	else
		card_trace(card, "UNKNOWN", command->status, "opcode=%#x", get_be16(command->in));
}

bool mlx5_dispatch(struct command *command)
{
	engine_flush_doorbells();

	if (check_header(command)) {
		if (lacks_pages(command)) {
			if (may_wait(command))
				return false;
		} else if (run(command) && command->type->log) {
			log_fields(command);
		}
	}
	answer(command);
	return true;
}

bool mlx5_nothing_to_do(struct command *command)
{
	return true;
}

bool mlx5_destroy_object(struct command *command)
{
	struct object *object = command->object;

	/* Only firmware knows what a process's objects depend on. */
	command->from_process = is_user(command->uid);
	if (object->users)
		return mlx5_refuse(command, BAD_RESOURCE_STATE, "%s %#x still has %u users",
				   object->type->name, object->id, object->users);
	mlx5_object_free(g_steal_pointer(&command->object));
	return true;
}

void mlx5_log_page_list(struct record *record, const u8 *list, size_t size)
{
	u64 all = 0;

	for (size_t offset = 0; offset + sizeof(u64) <= size; offset += sizeof(u64))
		all |= get_be64(list + offset);
	if (all)
		record_value(record, &(struct field){ "pas", .address = true }, get_be64(list));
	if (all % HCA_PAGE_SIZE)
		record_value(record, &(struct field){ "pas.flags" }, all % HCA_PAGE_SIZE);
}

void mlx5_log_fixed_input(const struct command *command, struct record *record)
{
	record_layout(record, NULL, mlx5_layout(command->type->layout), command->in,
		      command->type->in_size);
}

void mlx5_log_input(const struct command *command, struct record *record)
{
	const struct command_type *type = command->type;

	mlx5_log_fixed_input(command, record);
	mlx5_log_page_list(record, command->in + type->in_size, command->in_length - type->in_size);
}
