// SPDX-License-Identifier: GPL-2.0
/*
 * The embedded switch's scheduling tree: one root arbiter, and under it an
 * element for each vport that has a rate. A limit holds the vport's queues back.
 * A share is only kept, since links have no rate to divide.
 */
#include "command.h"
#include "pci/pci.h"

#define MAX_BW_SHARE	100
/* How far a vport may run ahead of its rate, or make up for lost time. */
#define SLACK_NS	10000000

#define GIVEN_CONTEXT(context, name) IFC_GET(scheduling_context, context, name)

struct element {
	struct object object;		/* a vport's uses the root as ROLE_PARENT */
	struct hca *vport;		/* NULL for the root */
	u32 bw_share;
	u32 megabits;			/* 0 for no limit */
};

static struct element *to_element(struct object *object)
{
	return container_of(object, struct element, object);
}

void mlx5_scheduling_describe(const struct hca *hca, u8 *page)
{
	if (!mlx5_has_eswitch(hca))
		return;

	IFC_SET(qos_cap, page, esw_scheduling, 1);
	IFC_SET(qos_cap, page, esw_bw_share, 1);
	IFC_SET(qos_cap, page, esw_rate_limit, 1);
	IFC_SET(qos_cap, page, esw_element_type,
		ELEMENT_TYPE_CAP_MASK_TSAR | ELEMENT_TYPE_CAP_MASK_VPORT);
	IFC_SET(qos_cap, page, esw_tsar_type, BIT(TSAR_ELEMENT_TSAR_TYPE_DWRR));
	IFC_SET(qos_cap, page, max_tsar_bw_share, MAX_BW_SHARE);
}

static void resume(struct engine_timer *timer)
{
	struct hca *hca = container_of(timer, struct hca, shaper.timer);

	hca->engine.paused = false;
	engine_thaw(&hca->engine);
}

void mlx5_shape(struct hca *hca, size_t bytes)
{
	struct shaper *shaper = &hca->shaper;
	u32 megabits = hca->managed.element ? to_element(hca->managed.element)->megabits : 0;
	int64_t now;

	if (!megabits)
		return;

	now = 1000 * g_get_monotonic_time();
	shaper->busy_until = MAX(shaper->busy_until, now - SLACK_NS) + 8000 * (int64_t)bytes / megabits;
	if (shaper->busy_until <= now + SLACK_NS)
		return;

	shaper->pauses += !hca->engine.paused;
	hca->engine.paused = true;
	engine_timer_start(&shaper->timer, (shaper->busy_until - now) / 1000, resume);
}

void mlx5_scheduling_status(const struct hca *hca, struct json_object *status)
{
	const struct element *element = hca->managed.element ? to_element(hca->managed.element) : NULL;

	json_add_number(status, "rate_limit", element ? element->megabits : 0);
	json_add_number(status, "bw_share", element ? element->bw_share : 0);
	json_add_number(status, "pauses", hca->shaper.pauses);
}

/* The three commands have the hierarchy in one place. */
static bool check_hierarchy(struct command *command)
{
	return mlx5_needs_eswitch(command) &&
	       mlx5_within(command, "scheduling_hierarchy",
			   IFC_GET(create_scheduling_element_in, command->in, scheduling_hierarchy),
			   SCHEDULING_HIERARCHY_E_SWITCH, SCHEDULING_HIERARCHY_E_SWITCH);
}

static bool check_rates(struct command *command, const struct element *element, u32 bw_share,
			u32 megabits)
{
	return mlx5_at_most(command, "bw_share", bw_share, MAX_BW_SHARE) &&
	       mlx5_supported(command, "a rate for the root", bw_share || megabits, element->vport);
}

static bool load_root(struct command *command, const u8 *context)
{
	const u8 *attributes = IFC_AT(scheduling_context, context, element_attributes);

	if (table_count(&command->hca->objects[OBJECT_SCHEDULING_ELEMENT]))
		return mlx5_refuse(command, BAD_RESOURCE_STATE,
				   "there is a root already, and log_esw_max_sched_depth is 0");
	return mlx5_at_most(command, "tsar_type", IFC_GET(tsar_element, attributes, tsar_type),
			    TSAR_ELEMENT_TSAR_TYPE_DWRR) &&
	       mlx5_at_most(command, "the root's parent_element_id",
			    GIVEN_CONTEXT(context, parent_element_id), 0);
}

static struct element *find_element(struct command *command, u32 id)
{
	const struct object_type *type = &mlx5_scheduling_element_type;
	struct element *element = id < type->end ? mlx5_object_find(command->hca, type, id) : NULL;

	if (!element)
		mlx5_refuse(command, BAD_RESOURCE, "there is no %s %#x", type->name, id);
	return element;
}

static bool load_vport(struct command *command, struct element *element, const u8 *context)
{
	const u8 *attributes = IFC_AT(scheduling_context, context, element_attributes);
	struct element *parent = find_element(command, GIVEN_CONTEXT(context, parent_element_id));

	if (!parent)
		return false;
	if (parent->vport)
		return mlx5_refuse(command, BAD_PARAMETER, "its parent is not the root");
	element->vport = mlx5_function(command, IFC_GET(vport_element, attributes, vport_number));
	if (!element->vport)
		return false;
	if (element->vport->managed.element)
		return mlx5_refuse(command, BAD_RESOURCE_STATE, "that vport has an element already");

	mlx5_object_depend(&element->object, ROLE_PARENT, &parent->object);
	return true;
}

static bool load_element(struct command *command, struct element *element)
{
	const u8 *context = IFC_AT(create_scheduling_element_in, command->in, scheduling_context);
	unsigned int type = GIVEN_CONTEXT(context, element_type);

	element->bw_share = GIVEN_CONTEXT(context, bw_share);
	element->megabits = GIVEN_CONTEXT(context, max_average_bw);
	return check_hierarchy(command) &&
	       mlx5_at_most(command, "element_type", type, SCHEDULING_CONTEXT_ELEMENT_TYPE_VPORT) &&
	       (type == SCHEDULING_CONTEXT_ELEMENT_TYPE_TSAR ? load_root(command, context) :
							       load_vport(command, element, context)) &&
	       check_rates(command, element, element->bw_share, element->megabits);
}

/* An element's number is not where other objects' are, so dispatch.c cannot do this. */
static bool create_element(struct command *command)
{
	struct object *object = mlx5_object_new(command->hca, &mlx5_scheduling_element_type);

	if (!object)
		return mlx5_decline(command, LIMIT_EXCEEDED);
	if (!load_element(command, to_element(object))) {
		mlx5_object_free(object);
		return false;
	}

	mlx5_object_publish(object);
	if (to_element(object)->vport)
		to_element(object)->vport->managed.element = object;
	command->object = object;
	IFC_SET(create_scheduling_element_out, command->out, scheduling_element_id, object->id);
	return true;
}

static struct element *named_element(struct command *command)
{
	u32 id = IFC_GET(destroy_scheduling_element_in, command->in, scheduling_element_id);
	struct element *element = check_hierarchy(command) ? find_element(command, id) : NULL;

	command->object = element ? &element->object : NULL;
	return element;
}

static bool modify_element(struct command *command)
{
	const u8 *context = IFC_AT(modify_scheduling_element_in, command->in, scheduling_context);
	u32 mask = IFC_GET(modify_scheduling_element_in, command->in, modify_bitmask);
	u32 of_share = MODIFY_SCHEDULING_ELEMENT_IN_MODIFY_BITMASK_BW_SHARE;
	u32 of_limit = MODIFY_SCHEDULING_ELEMENT_IN_MODIFY_BITMASK_MAX_AVERAGE_BW;
	struct element *element = named_element(command);
	u32 bw_share, megabits;

	if (!element || !mlx5_within(command, "modify_bitmask", mask, 1, of_share | of_limit))
		return false;

	bw_share = mask & of_share ? GIVEN_CONTEXT(context, bw_share) : element->bw_share;
	megabits = mask & of_limit ? GIVEN_CONTEXT(context, max_average_bw) : element->megabits;
	if (!check_rates(command, element, bw_share, megabits))
		return false;
	element->bw_share = bw_share;
	element->megabits = megabits;
	return true;
}

static bool destroy_element(struct command *command)
{
	return named_element(command) && mlx5_destroy_object(command);
}

static u64 element_limit(const struct hca *hca)
{
	return 2 * PCI_MAX_VFS;
}

static void release_element(struct object *object)
{
	if (object->published && to_element(object)->vport)
		to_element(object)->vport->managed.element = NULL;
}

static const char *element_variant(const struct object *object)
{
	return object->uses[ROLE_PARENT] ? "vport" : "root";
}

const struct object_type mlx5_scheduling_element_type = {
	"scheduling_element", OBJECT_SCHEDULING_ELEMENT, sizeof(struct element), .first = 1,
	.end = BIT(24), .limit = element_limit, .release = release_element,
	.variant = element_variant,
};

const struct command_type mlx5_scheduling_commands[] = {
	{ COMMAND(CREATE_SCHEDULING_ELEMENT, create_scheduling_element, create_element),
	  .needs = CAP_FIELD(qos), .log = mlx5_log_input },
	{ COMMAND(MODIFY_SCHEDULING_ELEMENT, modify_scheduling_element, modify_element),
	  .needs = CAP_FIELD(qos), .log = mlx5_log_input },
	{ COMMAND(DESTROY_SCHEDULING_ELEMENT, destroy_scheduling_element, destroy_element),
	  .needs = CAP_FIELD(qos) },
	{ }
};
