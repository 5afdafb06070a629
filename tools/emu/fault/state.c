// SPDX-License-Identifier: GPL-2.0
/* Faults of a whole card: how they begin, what they make of it, and how they end. */
#include "armed.h"

#define EVENT_PAGE_REQUEST 0x0b

/*
 * What only a reset of the chip can cure is the chip's, and its other function
 * has it too. A virtual function has whatever its physical one has.
 */
static const struct fault *holding(const struct card *card, enum fault_kind kind)
{
	const struct fault *other = card->sibling ? &card->sibling->faults[kind] : NULL;

	if (card->physical && holding(card->physical, kind))
		return holding(card->physical, kind);
	if (other && other->since && other->spec.options[OPTION_CURE] != RESET_FUNCTION)
		return other;
	return card->faults[kind].since ? &card->faults[kind] : NULL;
}

static enum card_condition condition_of(const struct card *card)
{
	if (holding(card, FAULT_OFF_BUS))
		return CARD_OFF_BUS;
	if (holding(card, FAULT_FATAL))
		return CARD_FATAL;
	return holding(card, FAULT_FREEZE) ? CARD_FROZEN : CARD_HEALTHY;
}

static void update_conditions(struct card *card)
{
	card_set_condition(card, condition_of(card));
	if (card->sibling)
		card_set_condition(card->sibling, condition_of(card->sibling));
	for (unsigned int i = 0; i < card->virtuals->len; i++)
		update_conditions(card->virtuals->pdata[i]);
}

void fault_end(struct fault *fault)
{
	if (!fault->since)
		return;

	fault->since = 0;
	g_clear_handle_id(&fault->timer, g_source_remove);
	update_conditions(fault->card);
}

static gboolean on_time_up(void *data)
{
	struct fault *fault = data;

	fault->timer = 0;
	fault_end(fault);
	return G_SOURCE_REMOVE;
}

static void begin_state(struct fault *fault)
{
	int64_t ms = fault->spec.options[OPTION_MS];

	fault->since = g_get_monotonic_time();
	if (fault_has(&fault->spec, OPTION_MS) && ms != FAULT_ENDLESS)
		fault->timer = g_timeout_add(ms, on_time_up, fault);
	update_conditions(fault->card);
}

static u64 post_events(struct card *card, const struct stray_event *event, int64_t count)
{
	int64_t posted = 0;

	while (posted < count && card->family->post_event(card, event))
		posted++;
	return posted;
}

/* Returns how often it has fired. */
static u64 begin(struct fault *fault)
{
	const int64_t *options = fault->spec.options;
	struct card *card = fault->card;

	switch (fault->spec.kind) {
	case FAULT_EVENT:
		return post_events(card, &(struct stray_event){
			.type = fault->spec.value,
			.subtype = options[OPTION_SUBTYPE],
			.port = options[OPTION_PORT],
			.number = options[OPTION_NUMBER],
		}, options[OPTION_COUNT]);
	case FAULT_OVERFLOW:
		return post_events(card, &(struct stray_event){
			.type = fault->spec.value,
			.overflows = true,
		}, 1);
	case FAULT_ASK_PAGES:
		return post_events(card, &(struct stray_event){
			.type = EVENT_PAGE_REQUEST,
			.number = fault->spec.value,
		}, 1);
	case FAULT_LEFT_RUNNING:
		card->family->leave_running(card, options[OPTION_OWNED]);
		return 1;
	case FAULT_RESET:
		card_restart_chip(card, false);
		return 1;
	case FAULT_IGNORE_FLR:
	case FAULT_LOSE_INTERRUPTS:
		begin_state(fault);
		return 0;
	default:
		begin_state(fault);
		return 1;
	}
}

void fault_begin(struct fault *fault)
{
	fault->armed = false;
	fault->awaits_touch = false;
	fault->fired = begin(fault);
}

void fault_card_reset(struct card *card, enum reset_depth depth)
{
	for (unsigned int kind = FAULT_FREEZE; kind <= FAULT_LOSE_INTERRUPTS; kind++)
		if (card->faults[kind].spec.options[OPTION_CURE] <= depth)
			fault_end(&card->faults[kind]);
	card->faults[FAULT_INITIALIZING].since = 0;
}

bool fault_loses_interrupt(struct card *card)
{
	struct fault *fault = &card->faults[FAULT_LOSE_INTERRUPTS];

	if (!fault->since)
		return false;
	if (++fault->fired == fault->spec.value)
		fault_end(fault);
	return true;
}

bool fault_ignores_flr(struct card *card)
{
	struct fault *fault = &card->faults[FAULT_IGNORE_FLR];

	if (fault->since)
		fault->fired++;
	return fault->since;
}

bool fault_is_initializing(struct card *card)
{
	struct fault *fault = &card->faults[FAULT_INITIALIZING];
	int64_t now = g_get_monotonic_time();

	if (!fault->armed)
		return false;
	if (!fault->since) {
		fault->since = now;
		fault->fired++;
	}
	return (now - fault->since) / 1000 < fault->spec.value;
}

int64_t fault_health_time(const struct card *card)
{
	const struct fault *fault = holding(card, FAULT_FREEZE_COUNTER) ?:
				    holding(card, FAULT_FREEZE) ?: holding(card, FAULT_FATAL);

	return fault ? fault->since : g_get_monotonic_time();
}

u8 fault_harmless_syndrome(const struct card *card)
{
	const struct fault *fault = holding(card, FAULT_SYNDROME);

	return fault ? fault->spec.value : 0;
}

struct fatal_error fault_fatal_error(const struct card *card)
{
	const struct fault *fault = holding(card, FAULT_FATAL);

	if (!fault)
		return (struct fatal_error){};
	return (struct fatal_error){
		.syndrome = fault->spec.value,
		.needs_chip_reset = fault->spec.options[OPTION_CURE] != RESET_FUNCTION,
	};
}
