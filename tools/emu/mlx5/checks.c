// SPDX-License-Identifier: GPL-2.0
/* How a command fails, and the checks that many commands make. */
#include "uctx.h"

bool mlx5_refuse(struct command *command, enum command_status status, const char *format, ...)
{
	g_autofree char *reason = NULL;
	const char *name = command->type ? command->type->name : "command";
	struct hca *hca = command->hca;
	va_list arguments;

	va_start(arguments, format);
	reason = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	if (command->from_process) {
		hca->user_refusals++;
		snprintf(hca->last_user_refusal, sizeof(hca->last_user_refusal), "%s: %s", name, reason);
	} else {
		card_violation(hca->card, "%s: %s", name, reason);
	}

	/* Like a real syndrome, it means nothing but is the same for the same check. */
	command->syndrome = g_str_hash(format) & 0xffffff;
	command->status = status;
	return false;
}

bool mlx5_decline(struct command *command, enum command_status status)
{
	command->syndrome = command->type->opcode << 8 | status;
	command->status = status;
	return false;
}

bool mlx5_within(struct command *command, const char *name, u64 value, u64 min, u64 max)
{
	if (value >= min && value <= max)
		return true;
	return mlx5_refuse(command, BAD_PARAMETER, "%s is %lu, outside %lu to %lu",
			   name, value, min, max);
}

bool mlx5_at_most(struct command *command, const char *name, u64 value, u64 max)
{
	return mlx5_within(command, name, value, 0, max);
}

bool mlx5_supported(struct command *command, const char *name, bool used, bool present)
{
	if (!used || present)
		return true;
	return mlx5_refuse(command, BAD_PARAMETER, "the card does not offer %s", name);
}

bool mlx5_input_holds(struct command *command, u64 size)
{
	if (command->in_length >= size)
		return true;
	return mlx5_refuse(command, BAD_INPUT_LENGTH, "the input has %u bytes and needs %lu",
			   command->in_length, size);
}

bool mlx5_output_holds(struct command *command, u64 size)
{
	if (command->out_length >= size)
		return true;
	return mlx5_refuse(command, BAD_OUTPUT_LENGTH, "the output has %u bytes and needs %lu",
			   command->out_length, size);
}

bool mlx5_own_function(struct command *command)
{
	if (!IFC_GET(query_hca_cap_in, command->in, other_function) &&
	    !IFC_GET(query_hca_cap_in, command->in, function_id))
		return true;
	return mlx5_refuse(command, BAD_PARAMETER, "it names a function other than its own");
}

struct hca *mlx5_function(struct command *command, unsigned int number)
{
	struct hca *function = hca_function(command->hca, number);

	if (!function)
		mlx5_refuse(command, BAD_PARAMETER, "there is no function or vport %u", number);
	return function;
}

struct hca *mlx5_named_function(struct command *command)
{
	if (command->hca->card->virtuals->len && !is_user(command->uid) &&
	    IFC_GET(query_hca_cap_in, command->in, other_function))
		return mlx5_function(command, IFC_GET(query_hca_cap_in, command->in, function_id));
	return mlx5_own_function(command) ? command->hca : NULL;
}

struct hca *mlx5_itself_or_virtual(struct command *command)
{
	if (command->hca->card->virtuals->len &&
	    !IFC_GET(enable_hca_in, command->in, embedded_cpu_function))
		return mlx5_function(command, IFC_GET(enable_hca_in, command->in, function_id));
	return mlx5_names_itself(command) ? command->hca : NULL;
}

struct port *mlx5_port(struct command *command, unsigned int number)
{
	struct port *port = node_port(command->hca->card->node, number);

	if (port && number <= CAP(command->hca, num_ports))
		return port;
	mlx5_refuse(command, BAD_PARAMETER, "there is no port %u", number);
	return NULL;
}

struct port *mlx5_vport(struct command *command, unsigned int number)
{
	const struct hca *owner = mlx5_named_function(command);

	if (!number && CAP(command->hca, num_ports) == 1)
		number = 1;
	return owner && mlx5_port(command, number) ? node_port(owner->card->node, number) : NULL;
}
