// SPDX-License-Identifier: GPL-2.0
/* The counters that entries of flow tables can name. They come singly. */
#include "command.h"
#include "flow.h"

#define FLOW_COUNTERS 65536

struct flow_counter {
	struct object object;
	u64 packets;
	u64 octets;
};

struct object *mlx5_flow_counter(struct command *command, u32 id)
{
	return mlx5_named(command, &mlx5_flow_counter_type, id);
}

void mlx5_flow_count(struct object *object, const struct frame *frame)
{
	struct flow_counter *counter = container_of(object, struct flow_counter, object);

	counter->packets++;
	counter->octets += frame->length;
}

static bool alloc_flow_counter(struct command *command)
{
	return (command->from_process || mlx5_needs_eswitch(command)) &&
	       mlx5_at_most(command, "flow_counter_bulk",
			    IFC_GET(alloc_flow_counter_in, command->in, flow_counter_bulk), 0) &&
	       mlx5_at_most(command, "flow_counter_bulk_log_size",
			    IFC_GET(alloc_flow_counter_in, command->in, flow_counter_bulk_log_size), 0);
}

static bool query_flow_counter(struct command *command)
{
	const u8 *in = command->in;
	u8 *out = command->out + IFC_SIZE(query_flow_counter_out);
	struct flow_counter *counter;
	struct object *object;

	object = mlx5_flow_counter(command, IFC_GET(query_flow_counter_in, in, flow_counter_id));
	if (!object ||
	    !mlx5_at_most(command, "num_of_counters",
			  IFC_GET(query_flow_counter_in, in, num_of_counters), 0) ||
	    !mlx5_output_holds(command, IFC_SIZE(query_flow_counter_out) + IFC_SIZE(traffic_counter)))
		return false;

	counter = container_of(object, struct flow_counter, object);
	IFC_SET(traffic_counter, out, packets, counter->packets);
	IFC_SET(traffic_counter, out, octets, counter->octets);
	if (IFC_GET(query_flow_counter_in, in, clear)) {
		counter->packets = 0;
		counter->octets = 0;
	}
	return true;
}

static u64 flow_counter_limit(const struct hca *hca)
{
	return FLOW_COUNTERS;
}

const struct object_type mlx5_flow_counter_type = {
	"flow_counter", OBJECT_FLOW_COUNTER, sizeof(struct flow_counter), .first = 1,
	.end = BIT(24), .limit = flow_counter_limit,
};

const struct command_type mlx5_flow_counter_commands[] = {
	{ COMMAND(ALLOC_FLOW_COUNTER, alloc_flow_counter, alloc_flow_counter),
	  .creates = &mlx5_flow_counter_type, .log = mlx5_log_input },
	{ COMMAND(DEALLOC_FLOW_COUNTER, dealloc_flow_counter, mlx5_destroy_object),
	  .acts_on = &mlx5_flow_counter_type },
	{ COMMAND(QUERY_FLOW_COUNTER, query_flow_counter, query_flow_counter) },
	{ }
};
