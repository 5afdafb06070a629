// SPDX-License-Identifier: GPL-2.0
/* Event queues and interrupts. An EQ interrupts once, and then not until it is armed again. */
#include "fault/fault.h"
#include "pci/pci.h"
#include "sriov.h"

#define STATE_ARMED	0x9
#define STATE_FIRED	0xa
#define STATUS_OVERFLOW	0x9
#define DOORBELL_ARM	BIT(31)
#define UNMAP		BIT(31)

static bool check_eq(struct call *call)
{
	const struct mlx4 *hca = call->hca;
	const struct card *card = call->function->card;
	const u8 *context = call->in;

	if (pci_msix_enabled(card) &&
	    !require_range(call, "the MSI-X vector", GET(eqc, context, vector), 0,
			   pci_msix_vectors(card) - 1))
		return false;
	return mlx4_check_unused(call, &call->function->eqs, call->in_modifier) &&
	       require_range(call, "the state", GET(eqc, context, state), STATE_ARMED,
			     STATE_FIRED) &&
	       require_range(call, "log_size", GET(eqc, context, log_size), 0,
			     MIN(CAP(hca, log_max_eq_sz), 23));
}

bool mlx4_sw2hw_eq(struct call *call)
{
	g_autofree struct mlx4_eq *eq = g_new0(struct mlx4_eq, 1);
	struct mlx4 *hca = call->hca;
	const u8 *context = call->in;

	if (!mlx4_place_eq(call, &eq->index) || !check_eq(call) ||
	    !mlx4_hold_context(call, CONTEXT_EQ, eq->index))
		return false;
	eq->ring.buffer = (struct mtt_buffer) {
		.mtt_offset = GET(eqc, context, mtt_offset),
		.page_shift = ICM_PAGE_SHIFT + GET(eqc, context, log_page_size),
		.first_byte = GET(eqc, context, page_offset) * RING_ENTRY_SIZE,
	};
	if (!mlx4_hold_ring(call, &eq->ring, GET(eqc, context, log_size),
			    GET(init_hca, hca->setup, eqe_64),
			    GET(init_hca, hca->setup, log_eqe_stride))) {
		mlx4_drop_context(hca, CONTEXT_EQ, eq->index);
		return false;
	}
	mlx4_clear_ring(hca, &eq->ring, 0);
	memcpy(eq->context, context, eqc_SIZE);
	eq->armed = GET(eqc, context, state) == STATE_ARMED;
	table_insert(&call->function->eqs, call->in_modifier, g_steal_pointer(&eq));
	return true;
}

static struct mlx4_eq *describe_eq(struct call *call)
{
	struct mlx4_eq *eq = mlx4_find_object(call, &call->function->eqs, call->in_modifier);

	if (!eq)
		return NULL;
	memcpy(call->out, eq->context, eqc_SIZE);
	PUT(eqc, call->out, state, eq->armed ? STATE_ARMED : STATE_FIRED);
	PUT(eqc, call->out, status, eq->overflowed ? STATUS_OVERFLOW : 0);
	PUT(eqc, call->out, consumer, eq->consumer);
	PUT(eqc, call->out, producer, eq->producer);
	return eq;
}

bool mlx4_query_eq(struct call *call)
{
	return describe_eq(call);
}

bool mlx4_hw2sw_eq(struct call *call)
{
	struct mlx4_eq *eq = describe_eq(call);
	struct mlx4 *hca = call->hca;

	if (!eq)
		return false;
	if (eq->cqs)
		return refuse(call, STATUS_BAD_OBJECT_STATE, "%u CQs still use the EQ", eq->cqs);
	for (unsigned int type = 0; type < EVENT_TYPES; type++) {
		if (hca->event_queues[type] == eq)
			return refuse(call, STATUS_BAD_OBJECT_STATE,
				      "event %#x is still mapped to the EQ", type);
	}
	mlx4_drop_mtts(hca, &eq->ring.buffer);
	mlx4_drop_context(hca, CONTEXT_EQ, eq->index);
	g_free(table_remove(&call->function->eqs, call->in_modifier));
	return true;
}

bool mlx4_map_eq(struct call *call)
{
	struct mlx4 *hca = call->hca;
	struct mlx4_eq *eq = mlx4_find_object(call, &hca->physical.eqs, call->in_modifier & ~UNMAP);

	if (!eq)
		return false;
	for (unsigned int type = 0; type < EVENT_TYPES; type++) {
		if (!(call->in_param & BIT_ULL(type)))
			continue;
		if (!(call->in_modifier & UNMAP))
			hca->event_queues[type] = eq;
		else if (hca->event_queues[type] == eq)
			hca->event_queues[type] = NULL;
	}
	mlx4_bmc_start(hca);
	return true;
}

static u32 pending(const struct mlx4_eq *eq)
{
	return (eq->producer - eq->consumer) & INDEX_MASK;
}

static void fire_if_due(struct mlx4_eq *eq)
{
	struct card *card = eq->ring.buffer.function->card;

	if (!eq->armed || !pending(eq))
		return;
	eq->armed = false;
	if (pci_msix_enabled(card))
		pci_interrupt(card, GET(eqc, eq->context, vector));
	else if (!card->physical)
		pci_set_intx(card, true);
}

bool mlx4_eq_doorbell(struct function *function, u32 eqn, u32 value)
{
	struct mlx4_eq *eq = table_find(&function->eqs, eqn);

	if (!eq)
		return false;
	eq->consumer = value & INDEX_MASK;
	if (value & DOORBELL_ARM)
		eq->armed = true;
	fire_if_due(eq);
	return true;
}

/* The last free entry is kept to say that the queue has overflowed. */
static bool is_full(const struct mlx4_eq *eq)
{
	return pending(eq) >= eq->ring.count - 1;
}

/* That event needs no mapping, and the queue takes none after it. */
static void overflow(struct mlx4 *hca, struct mlx4_eq *eq)
{
	u8 eqe[eqe_SIZE] = {};

	PUT(eqe, eqe, type, EVENT_EQ_OVERFLOW);
	mlx4_write_ring(hca, &eq->ring, eq->producer++, eqe);
	eq->overflowed = true;
	fire_if_due(eq);
}

/* Through no fault of the driver, which gets no interrupt until it is too late. */
static void flood(struct mlx4 *hca, struct mlx4_eq *eq, const u8 *eqe)
{
	while (!is_full(eq)) {
		u8 copy[eqe_SIZE];

		memcpy(copy, eqe, sizeof(copy));
		mlx4_write_ring(hca, &eq->ring, eq->producer++, copy);
	}
	overflow(hca, eq);
}

void mlx4_post_event(struct mlx4 *hca, struct mlx4_eq *eq, u8 *eqe)
{
	const struct function *function = eq->ring.buffer.function;

	if (hca->card->fenced || mlx4_is_gone(function) || eq->overflowed)
		return;
	if (is_full(eq) && !GET(eqc, eq->context, ignore_overrun)) {
		card_violation(function->card, "an EQ of %u entries overran, and lost event %#x",
			       eq->ring.count, (u32)GET(eqe, eqe, type));
		overflow(hca, eq);
		return;
	}
	/* The last dword holds the owner bit. */
	fault_corrupt_event(function->card, GET(eqe, eqe, type), eqe, eqe_SIZE - sizeof(u32));
	mlx4_write_ring(hca, &eq->ring, eq->producer++, eqe);
	fire_if_due(eq);
}

/* Only completions reach a virtual function by themselves. Its other events come this way. */
bool mlx4_gen_eqe(struct call *call)
{
	struct function *function = mlx4_find_virtual(call, call->in_modifier & FUNCTION_MASK);
	struct mlx4_eq *eq;

	if (!function)
		return false;
	eq = mlx4_find_object(call, &function->eqs, call->in_modifier >> 16);
	if (!eq)
		return false;
	/* The last dword holds the owner bit. */
	put_be32(call->in + eqe_SIZE - sizeof(u32), 0);
	mlx4_post_event(call->hca, eq, call->in);
	return true;
}

/* An event that the driver has not mapped is dropped. */
void mlx4_raise_event(struct mlx4 *hca, unsigned int type, u8 *eqe)
{
	PUT(eqe, eqe, type, type);
	if (hca->event_queues[type])
		mlx4_post_event(hca, hca->event_queues[type], eqe);
}

void mlx4_raise_object_event(struct mlx4 *hca, unsigned int type, u32 number)
{
	u8 eqe[eqe_SIZE] = {};

	PUT(eqe, eqe, number, number);
	mlx4_raise_event(hca, type, eqe);
}

static void note_completion_eq(void *object, void *found)
{
	struct mlx4_eq *eq = object, **first = found;

	if (!*first && eq->cqs)
		*first = eq;
}

/* A type that the driver has not mapped goes where port events do. */
static struct mlx4_eq *stray_destination(struct mlx4 *hca, u8 type)
{
	struct mlx4_eq *eq = type < EVENT_TYPES ? hca->event_queues[type] : NULL;

	if (type == EVENT_COMPLETION)
		table_for_each(&hca->physical.eqs, note_completion_eq, &eq);
	return eq ?: hca->event_queues[EVENT_PORT_CHANGE];
}

bool mlx4_post_stray_event(struct card *card, const struct stray_event *event)
{
	struct mlx4 *hca = card->firmware;
	struct mlx4_eq *eq = stray_destination(hca, event->type);
	u8 eqe[eqe_SIZE] = {};

	/* Half of the queue is left for true events. */
	if (!eq || 2 * pending(eq) >= eq->ring.count)
		return false;

	PUT(eqe, eqe, type, event->type);
	PUT(eqe, eqe, subtype, event->subtype);
	PUT(eqe, eqe, number, event->number);
	PUT(eqe, eqe, status, event->status);
	PUT(eqe, eqe, out_param, event->result);
	if (event->type == EVENT_PORT_MANAGEMENT)
		PUT(eqe, eqe, managed_port, event->port);
	else
		PUT(eqe, eqe, changed_port, event->port);
	if (!event->overflows)
		mlx4_post_event(hca, eq, eqe);
	else if (!card->fenced && !eq->overflowed)
		flood(hca, eq, eqe);
	return true;
}
