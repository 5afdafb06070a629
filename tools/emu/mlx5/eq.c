// SPDX-License-Identifier: GPL-2.0
/*
 * Event queues. One interrupts only while it is armed, which it is not when it
 * is created, after an interrupt, or after a doorbell without the arm bit.
 */
#include "command.h"
#include "eq.h"
#include "fault/fault.h"
#include "pci/dma.h"
#include "pci/pci.h"

#define INDEX_MASK 0xffffff

static u32 pending(const struct hca_eq *eq)
{
	return (eq->producer - eq->consumer) & INDEX_MASK;
}

static void interrupt_if_due(struct hca_eq *eq)
{
	if (!eq->armed || !pending(eq))
		return;
	eq->armed = false;
	pci_interrupt(eq->object.hca->card, IFC_GET(eqc, eq->context, intr));
}

void mlx5_eq_post(struct hca_eq *eq, u8 *eqe)
{
	unsigned int log_size = IFC_GET(eqc, eq->context, log_eq_size);
	struct card *card = eq->object.hca->card;
	u64 entry = eq->producer & (BIT(log_size) - 1);

	if (eq->overflowed || card->fenced)
		return;
	if (pending(eq) >> log_size && !IFC_GET(eqc, eq->context, oi)) {
		card_violation(card, "eq %#x overflowed", eq->object.id);
		eq->overflowed = true;
		return;
	}

	fault_corrupt_event(card, eqe[EQE_TYPE], eqe, EQE_SIZE);
	eqe[EQE_SIZE - 1] = eq->producer >> log_size & 1;
	dma_publish(card, mlx5_ring_address(&eq->ring, entry * EQE_SIZE), eqe, EQE_SIZE,
		    EQE_SIZE - 1, "an event queue");
	eq->producer++;
	interrupt_if_due(eq);
}

bool mlx5_eq_has_room(const struct hca_eq *eq)
{
	return !(2 * pending(eq) >> IFC_GET(eqc, eq->context, log_eq_size));
}

void mlx5_eq_flood(struct hca_eq *eq, u8 *eqe)
{
	u32 room = BIT(IFC_GET(eqc, eq->context, log_eq_size)) - pending(eq);
	bool armed = eq->armed;

	/* The guest must not start to read before the last entry is lost. */
	eq->armed = false;
	for (u32 i = 0; i < room && !eq->overflowed; i++)
		mlx5_eq_post(eq, eqe);
	eq->overflowed = true;
	eq->armed = armed;
	interrupt_if_due(eq);
}

void mlx5_eq_doorbell(struct hca_eq *eq, u32 consumer, bool arm)
{
	if (((consumer - eq->consumer) & INDEX_MASK) > pending(eq)) {
		card_violation(eq->object.hca->card,
			       "eq %#x: consumer index %#x is outside %#x to %#x", eq->object.id,
			       consumer, eq->consumer, eq->producer & INDEX_MASK);
		return;
	}
	eq->consumer = consumer;
	eq->armed |= arm;
	interrupt_if_due(eq);
}

static bool events_are_free(struct command *command, u64 events)
{
	for (unsigned int type = 0; type < HCA_EVENT_TYPES; type++) {
		if (events & BIT_ULL(type) && command->hca->event_queues[type])
			return mlx5_refuse(command, BAD_PARAMETER,
					   "another EQ already takes events of type %#x", type);
	}
	return true;
}

static void route_events(struct hca *hca, u64 events, struct hca_eq *eq)
{
	for (unsigned int type = 0; type < HCA_EVENT_TYPES; type++) {
		if (events & BIT_ULL(type))
			hca->event_queues[type] = eq;
	}
}

static bool create_eq(struct command *command)
{
	const u8 *context = IFC_AT(create_eq_in, command->in, eq_context_entry);
	u64 events = IFC_GET(create_eq_in, command->in, event_bitmask[0]);
	unsigned int log_size = IFC_GET(eqc, context, log_eq_size);
	struct hca_eq *eq = container_of(command->object, struct hca_eq, object);
	struct hca *hca = command->hca;

	if (!mlx5_at_most(command, "log_eq_size", log_size, CAP(hca, log_max_eq_sz)) ||
	    !mlx5_at_most(command, "intr", IFC_GET(eqc, context, intr),
			  MAX(pci_msix_vectors(hca->card), 1) - 1) ||
	    !mlx5_supported(command, "collapsed EQs", IFC_GET(eqc, context, ec), false) ||
	    !events_are_free(command, events) ||
	    !mlx5_use(command, ROLE_UAR, IFC_GET(eqc, context, uar_page)) ||
	    !mlx5_ring_load(command, &eq->ring, IFC_GET(eqc, context, log_page_size),
			    IFC_GET(eqc, context, page_offset), (u64)EQE_SIZE << log_size))
		return false;

	memcpy(eq->context, context, sizeof(eq->context));
	mlx5_uar_mark_kernels(eq->object.uses[ROLE_UAR]);
	eq->events = events;
	route_events(hca, events, eq);
	return true;
}

static bool query_eq(struct command *command)
{
	const struct hca_eq *eq = container_of(command->object, struct hca_eq, object);
	u8 *context = IFC_AT(query_eq_out, command->out, eq_context_entry);

	memcpy(context, eq->context, sizeof(eq->context));
	IFC_SET(eqc, context, status, eq->overflowed ? MLX5_EQC_STATUS_EQ_WRITE_FAILURE : 0);
	IFC_SET(eqc, context, st, eq->armed ? MLX5_EQC_ST_ARMED : MLX5_EQC_ST_FIRED);
	IFC_SET(eqc, context, consumer_counter, eq->consumer);
	IFC_SET(eqc, context, producer_counter, eq->producer);
	IFC_SET(query_eq_out, command->out, event_bitmask, eq->events);
	return true;
}

static u64 eq_limit(const struct hca *hca)
{
	return CAP(hca, max_num_eqs) ?: CAP_POWER(hca, log_max_eq);
}

static void release_eq(struct object *object)
{
	struct hca_eq *eq = container_of(object, struct hca_eq, object);

	route_events(object->hca, eq->events, NULL);
	mlx5_ring_free(&eq->ring);
}

static const char *eq_variant(const struct object *object)
{
	u64 events = container_of(object, struct hca_eq, object)->events;

	if (events == BIT(HCA_EVENT_COMMAND))
		return "commands";
	if (events == BIT(HCA_EVENT_PAGE_REQUEST))
		return "pages";
	if (events == BIT(HCA_EVENT_PAGE_FAULT))
		return "page-faults";
	return events ? "async" : "completions";
}

const struct object_type mlx5_eq_type = {
	"eq", OBJECT_EQ, sizeof(struct hca_eq), .first = 0x10, .end = BIT(8), .limit = eq_limit,
	.release = release_eq, .variant = eq_variant,
};

const struct command_type mlx5_eq_commands[] = {
	{ COMMAND(CREATE_EQ, create_eq, create_eq), .creates = &mlx5_eq_type, .shareable = true,
	  .log = mlx5_log_input },
	{ COMMAND(DESTROY_EQ, destroy_eq, mlx5_destroy_object), .acts_on = &mlx5_eq_type },
	{ COMMAND(QUERY_EQ, query_eq, query_eq), .acts_on = &mlx5_eq_type },
	{ }
};
