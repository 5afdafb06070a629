// SPDX-License-Identifier: GPL-2.0
/* Faults of single commands, replies and events. */
#include "armed.h"
#include "core/pending.h"

#define MOST_DWORDS_SPOILED 4

static bool names(const struct fault *fault, const char *command)
{
	return fault->armed && (!*fault->spec.command || !strcmp(fault->spec.command, command));
}

void fault_command_arrives(struct card *card, const char *name)
{
	for (unsigned int kind = 0; kind < CARD_FAULT_KINDS; kind++) {
		struct fault *fault = &card->faults[kind];

		if (fault_has(&fault->spec, OPTION_AT) && names(fault, name) &&
		    fault_selects(fault))
			fault_begin(fault);
	}
}

static bool allows(const struct fault_spec *spec, enum fault_option option, u16 value)
{
	return !fault_has(spec, option) || spec->options[option] == value;
}

static const int64_t *options_if_hit(const struct pending *command, enum fault_kind kind)
{
	struct fault *fault = &command->card->faults[kind];

	if (!allows(&fault->spec, OPTION_REGISTER, command->register_id) ||
	    !allows(&fault->spec, OPTION_OP_MOD, command->modifier))
		return NULL;
	return names(fault, command->name) && fault_selects(fault) ? fault->spec.options : NULL;
}

static int64_t microseconds(int64_t ms)
{
	return ms == FAULT_ENDLESS ? PENDING_NEVER : ms * 1000;
}

/* Whether a driver may need this command to take something back from the card. */
static bool takes_back(const char *name)
{
	static const char *const parts[] = {
		"DESTROY_", "DRAIN_", "DEALLOC_", "DELETE_", "DETACH_", "TEARDOWN_", "DISABLE_", "2RST_",
		"MANAGE_PAGES", "CLOSE_", "UNMAP_", "HW2SW_", "MAP_EQ", "CONF_SPECIAL_QP",
		"MGID_HASH", "READ_MCG", "WRITE_MCG",
	};

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (g_str_has_prefix(name, parts[i]))
			return true;
	return false;
}

void fault_decide_command(struct pending *command)
{
	const int64_t *failure = options_if_hit(command, FAULT_FAIL);
	const int64_t *delay = options_if_hit(command, FAULT_DELAY);
	const int64_t *repeat = options_if_hit(command, FAULT_REPEAT);

	command->refused = options_if_hit(command, FAULT_REFUSE);
	command->ignored = options_if_hit(command, FAULT_IGNORE);
	command->corrupted = options_if_hit(command, FAULT_CORRUPT);
	command->failure = failure ? failure[OPTION_STATUS] : 0;
	command->delay = delay ? microseconds(delay[OPTION_MS]) : 0;
	command->repeat_after = repeat ? microseconds(repeat[OPTION_MS]) : PENDING_NEVER;

	if ((failure || command->refused || command->ignored) && takes_back(command->name))
		card_excuse(command->card);
}

static void spoil(const struct fault *fault, u8 *bytes, size_t size)
{
	g_autoptr(GRand) random = NULL;
	const int64_t *options = fault->spec.options;

	card_excuse(fault->card);
	if (fault_has(&fault->spec, OPTION_OFFSET)) {
		if (options[OPTION_OFFSET] + sizeof(u32) <= size)
			put_be32(bytes + options[OPTION_OFFSET], options[OPTION_VALUE]);
		return;
	}

	random = g_rand_new_with_seed_array((u32[]){ options[OPTION_SEED], fault->fired }, 2);
	for (int left = g_rand_int_range(random, 0, MOST_DWORDS_SPOILED); left >= 0; left--) {
		u8 *place = bytes + g_rand_int_range(random, 0, size / sizeof(u32)) * sizeof(u32);

		put_be32(place, g_rand_int(random));
	}
}

void fault_corrupt_reply(const struct pending *command, u8 *reply, size_t size)
{
	if (command->corrupted)
		spoil(&command->card->faults[FAULT_CORRUPT], reply, size);
}

void fault_corrupt_event(struct card *card, u8 type, u8 *entry, size_t size)
{
	struct fault *fault = &card->faults[FAULT_CORRUPT_EVENT];

	if ((fault->spec.value == FAULT_ANY || fault->spec.value == type) && fault_selects(fault))
		spoil(fault, entry, size);
}

enum page_return fault_page_return(struct card *card)
{
	struct fault *fault = &card->faults[FAULT_RETURN_PAGES];

	if (!fault_selects(fault))
		return RETURN_RIGHTLY;
	card_excuse(card);
	return fault->spec.value;
}

void fault_flip(struct card *card, u64 offset, u8 *bytes, size_t size)
{
	struct fault *fault = &card->faults[FAULT_FLIP];
	u64 place = fault->spec.value - offset;

	if (place < size && fault_selects(fault))
		bytes[place] ^= 1;
}
