// SPDX-License-Identifier: GPL-2.0
/* Sets faults on cards, clears them, and tells how they fared. */
#include <inttypes.h>

#include "armed.h"
#include "core/pending.h"

static GList *cards;

void fault_add_card(struct card *card)
{
	card->faults = g_new0(struct fault, CARD_FAULT_KINDS);
	cards = g_list_append(cards, card);
}

void fault_remove_card(struct card *card)
{
	for (unsigned int kind = 0; kind < CARD_FAULT_KINDS; kind++) {
		g_clear_handle_id(&card->faults[kind].timer, g_source_remove);
		g_free(card->faults[kind].text);
	}
	g_free(card->faults);
	loss_clear(card);
	cards = g_list_remove(cards, card);
}

static bool count_match(struct fault *fault)
{
	u64 nth = fault->spec.options[OPTION_NTH], count = fault->spec.options[OPTION_COUNT];
	u64 every = fault->spec.options[OPTION_EVERY];

	if (!fault->armed || ++fault->seen < nth || (fault->seen - nth) % every)
		return false;
	fault->armed = (fault->seen - nth) / every + 1 < count;
	return true;
}

bool fault_selects(struct fault *fault)
{
	bool selected = count_match(fault);

	/* Alone among the kinds, a refusal that names no card is counted across them all. */
	if (fault->spec.kind == FAULT_REFUSE && !fault_has(&fault->spec, OPTION_CARD)) {
		for (GList *link = cards; link; link = link->next) {
			struct fault *other = &((struct card *)link->data)->faults[FAULT_REFUSE];

			if (other != fault && !fault_has(&other->spec, OPTION_CARD))
				count_match(other);
		}
	}
	fault->fired += selected;
	return selected;
}

static void disarm(struct card *card, enum fault_kind kind)
{
	struct fault *fault = &card->faults[kind];

	fault->armed = false;
	fault->awaits_touch = false;
	fault_end(fault);
}

static void clear(struct card *card, int64_t which)
{
	for (unsigned int kind = 0; kind < CARD_FAULT_KINDS; kind++)
		if (which == FAULT_ANY || which == kind)
			disarm(card, kind);
	if (which == FAULT_ANY || which == FAULT_DELAY)
		pending_end_delays(card);
}

static void arm(struct card *card, const struct fault_spec *spec, const char *text, bool at_start)
{
	struct fault *fault = &card->faults[spec->kind];

	disarm(card, spec->kind);
	g_free(fault->text);
	*fault = (struct fault){ *spec, g_strdup(text), card, .armed = true };

	if (!fault_has_beginning(spec->kind) || fault_has(spec, OPTION_AT))
		return;
	/* QEMU reads and resets a card as it plugs it in, before any driver can see it. */
	if (at_start)
		fault->awaits_touch = true;
	else
		fault_begin(fault);
}

void fault_card_touched(struct card *card)
{
	if (card->touched)
		return;

	card->touched = true;
	for (unsigned int kind = 0; kind < CARD_FAULT_KINDS; kind++)
		if (card->faults[kind].awaits_touch)
			fault_begin(&card->faults[kind]);
}

static struct card *find_card(int64_t index)
{
	for (GList *link = cards; link; link = link->next)
		if (((struct card *)link->data)->index == index)
			return link->data;
	return NULL;
}

static bool is_for(const struct fault_spec *spec, const struct card *card)
{
	if (fault_has(spec, OPTION_CARD) && card->index != spec->options[OPTION_CARD])
		return false;
	return fault_suits(spec->kind, card->family);
}

static bool set(const char *text, bool at_start, GError **error)
{
	struct card *named = NULL;
	struct fault_spec spec;
	bool taken = false;

	if (!fault_parse(&spec, text, error))
		return false;
	if (fault_has(&spec, OPTION_CARD)) {
		named = find_card(spec.options[OPTION_CARD]);
		if (!named)
			return fail(error, "there is no card %" PRId64, spec.options[OPTION_CARD]);
	}

	if (spec.kind == FAULT_DROP) {
		loss_set(&spec, named);
		return true;
	}
	if (spec.kind == FAULT_CLEAR && (spec.value == FAULT_ANY || spec.value == FAULT_DROP))
		loss_clear(named);

	for (GList *link = cards; link; link = link->next) {
		if (!is_for(&spec, link->data))
			continue;
		if (spec.kind == FAULT_CLEAR)
			clear(link->data, spec.value);
		else
			arm(link->data, &spec, text, at_start);
		taken = true;
	}
	return taken || fail(error, "%s is only for mlx5 cards", fault_kind_name(spec.kind));
}

bool fault_set(const char *spec, GError **error)
{
	return set(spec, false, error);
}

bool fault_set_at_start(const char *spec, GError **error)
{
	return set(spec, true, error);
}

static struct json_object *describe(const struct fault *fault)
{
	struct json_object *entry = json_object_new_object();

	json_add_text(entry, "kind", fault_kind_name(fault->spec.kind));
	json_add_text(entry, "spec", fault->text);
	json_add_number(entry, "card", fault->card->index);
	json_add_number(entry, "fired", fault->fired);
	return entry;
}

void fault_status(struct json_object *status)
{
	struct json_object *list = json_object_new_array();
	const char *refusal = NULL;

	for (GList *link = cards; link; link = link->next) {
		const struct fault *faults = ((struct card *)link->data)->faults;

		for (unsigned int kind = 0; kind < CARD_FAULT_KINDS; kind++)
			if (faults[kind].text)
				json_object_array_add(list, describe(&faults[kind]));
		if (faults[FAULT_REFUSE].armed)
			refusal = *faults[FAULT_REFUSE].spec.command ?
				  faults[FAULT_REFUSE].spec.command : "any";
	}
	json_add_number(status, "dropped_packets", loss_count());
	json_add_text(status, "pending_refusal", refusal);
	json_object_object_add(status, "faults", list);
}
