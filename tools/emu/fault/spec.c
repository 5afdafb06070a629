// SPDX-License-Identifier: GPL-2.0
/* The grammar of faults. */
#include <inttypes.h>

#include "spec.h"

#define LONGEST_SPEC	1024
#define DAY_MS		(24 * 60 * 60 * 1000)

struct word {
	const char *text;
	int64_t value;
};

/* A number from @min to @max, unless both are 0, or one of @words. */
struct range {
	int64_t min;
	int64_t max;
	const struct word *words;
	int64_t preset;
};

static const struct word forever[] = { { "forever", FAULT_ENDLESS }, {} };
static const struct word all[] = { { "all", FAULT_ENDLESS }, {} };
static const struct word any[] = { { "any", FAULT_ANY }, {} };
static const struct word yes_no[] = { { "yes", true }, { "no", false }, {} };

static const struct word cures[] = {
	{ "function", RESET_FUNCTION }, { "chip", RESET_CHIP }, { "none", RESET_NEVER }, {}
};

static const struct word page_returns[] = {
	{ "none", RETURN_NONE }, { "few", RETURN_FEW }, { "duplicate", RETURN_DUPLICATE },
	{ "unknown", RETURN_UNKNOWN }, { "excess", RETURN_EXCESS }, {}
};

static const struct option {
	const char *name;
	const char *form;
	struct range range;
} options[FAULT_OPTIONS] = {
	[OPTION_SEED]	 = { "seed", "N", { 0, UINT32_MAX, .preset = 1 } },
	[OPTION_STATUS]	 = { "status", "N", { 1, UINT8_MAX, .preset = 1 } },
	[OPTION_MS]	 = { "ms", "N", { 0, DAY_MS, forever } },
	[OPTION_OFFSET]	 = { "offset", "N", { 0, UINT32_MAX } },
	[OPTION_VALUE]	 = { "value", "N", { 0, UINT32_MAX, .preset = UINT32_MAX } },
	[OPTION_SUBTYPE] = { "subtype", "N", { 0, UINT8_MAX } },
	[OPTION_PORT]	 = { "port", "N", { 0, UINT8_MAX } },
	[OPTION_NUMBER]	 = { "number", "N", { 0, UINT32_MAX } },
	[OPTION_OWNED]	 = { "owned", "yes", { .words = yes_no } },
	[OPTION_CURE]	 = { "cure", "RESET", { .words = cures, .preset = RESET_FUNCTION } },
	[OPTION_AT]	 = { "at", "COMMAND" },
	[OPTION_NTH]	 = { "nth", "N", { 1, UINT32_MAX, .preset = 1 } },
	[OPTION_COUNT]	 = { "count", "N", { 1, UINT32_MAX, all, 1 } },
	[OPTION_EVERY]	 = { "every", "N", { 1, UINT32_MAX, .preset = 1 } },
	[OPTION_CARD]	 = { "card", "N", { 0, UINT16_MAX } },
	[OPTION_REGISTER] = { "register", "N", { 1, UINT16_MAX } },
	[OPTION_OP_MOD]	 = { "op_mod", "N", { 0, UINT16_MAX } },
};

enum value_form { NO_VALUE, COMMAND, NUMBER, OPTIONAL_NUMBER, PERCENT, OPTIONAL_KIND };

#define TAKES(option)	BIT(OPTION_##option)
#define COUNTED		(TAKES(NTH) | TAKES(COUNT))
#define PICKED		(TAKES(REGISTER) | TAKES(OP_MOD))
#define TRIGGERED	(TAKES(AT) | TAKES(NTH))
#define LASTING		(TRIGGERED | TAKES(MS) | TAKES(CURE))
#define SPOILING	(COUNTED | TAKES(SEED) | TAKES(OFFSET) | TAKES(VALUE))
#define EVENT_FIELDS	(TAKES(SUBTYPE) | TAKES(PORT) | TAKES(NUMBER))

static const struct kind {
	const char *name;
	enum value_form form;
	unsigned int options;
	struct range range;
	const struct family *only;
	bool outlasts_resets;
} kinds[FAULT_KINDS] = {
	[FAULT_FAIL]		= { "fail", COMMAND, COUNTED | PICKED | TAKES(STATUS) |
				    TAKES(EVERY) },
	[FAULT_REFUSE]		= { "refuse", COMMAND, COUNTED },
	[FAULT_DELAY]		= { "delay", COMMAND, COUNTED | TAKES(MS) },
	[FAULT_IGNORE]		= { "ignore", COMMAND, COUNTED },
	[FAULT_REPEAT]		= { "repeat", COMMAND, COUNTED | TAKES(MS) },
	[FAULT_CORRUPT]		= { "corrupt", COMMAND, SPOILING | PICKED },
	[FAULT_FREEZE]		= { "freeze", NO_VALUE, LASTING },
	[FAULT_FREEZE_COUNTER]	= { "freeze-counter", NO_VALUE, LASTING, .only = &mlx5_family },
	[FAULT_FATAL]		= { "fatal", OPTIONAL_NUMBER, LASTING, { 1, UINT8_MAX, NULL, 1 } },
	[FAULT_SYNDROME]	= { "syndrome", OPTIONAL_NUMBER, LASTING, { 1, UINT8_MAX, NULL, 1 },
				    &mlx5_family, .outlasts_resets = true },
	[FAULT_IGNORE_FLR]	= { "ignore-flr", NO_VALUE, LASTING, .outlasts_resets = true },
	[FAULT_OFF_BUS]		= { "off-bus", NO_VALUE, LASTING, .outlasts_resets = true },
	[FAULT_LOSE_INTERRUPTS]	= { "lose-interrupts", OPTIONAL_NUMBER, LASTING,
				    { 1, UINT32_MAX, all, FAULT_ENDLESS }, .outlasts_resets = true },
	[FAULT_EVENT]		= { "event", NUMBER, TRIGGERED | TAKES(COUNT) | EVENT_FIELDS,
				    { 0, UINT8_MAX } },
	[FAULT_OVERFLOW]	= { "overflow", NUMBER, TRIGGERED, { 0, UINT8_MAX } },
	[FAULT_ASK_PAGES]	= { "ask-pages", NUMBER, TRIGGERED, { INT32_MIN, INT32_MAX },
				    &mlx5_family },
	[FAULT_LEFT_RUNNING]	= { "left-running", NO_VALUE, TAKES(OWNED) },
	[FAULT_RESET]		= { "reset", NO_VALUE, TRIGGERED },
	[FAULT_INITIALIZING]	= { "initializing", NUMBER, 0, { 0, DAY_MS, forever } },
	[FAULT_CORRUPT_EVENT]	= { "corrupt-event", NUMBER, SPOILING, { 0, UINT8_MAX, any } },
	[FAULT_RETURN_PAGES]	= { "return-pages", NUMBER, COUNTED, { .words = page_returns },
				    &mlx5_family },
	[FAULT_FLIP]		= { "flip", NUMBER, COUNTED, { 0, UINT32_MAX }, &mlx5_family },
	[FAULT_DROP]		= { "drop", PERCENT, TAKES(SEED) },
	[FAULT_CLEAR]		= { "clear", OPTIONAL_KIND, 0, { .preset = FAULT_ANY } },
};

const char *fault_kind_name(enum fault_kind kind)
{
	return kinds[kind].name;
}

bool fault_suits(enum fault_kind kind, const struct family *family)
{
	return !kinds[kind].only || kinds[kind].only == family;
}

static void add_choice(GString *choices, const char *choice)
{
	g_string_append_printf(choices, "%s%s", choices->len ? ", " : "", choice);
}

static bool read_number(int64_t *number, const struct range *range, const char *name,
			const char *text, GError **error)
{
	g_autoptr(GString) expected = g_string_new(NULL);
	bool hex = g_str_has_prefix(text, "0x");

	if (range->max) {
		if (g_ascii_string_to_signed(text + 2 * hex, hex ? 16 : 10, range->min, range->max,
					     number, NULL))
			return true;
		g_string_printf(expected, "%" PRId64 " to %" PRId64, range->min, range->max);
	}
	for (const struct word *word = range->words; word && word->text; word++) {
		if (!strcmp(word->text, text)) {
			*number = word->value;
			return true;
		}
		add_choice(expected, word->text);
	}
	return fail(error, "%s=%s: expected %s", name, text, expected->str);
}

static bool read_command(struct fault_spec *spec, const char *name, const char *text,
			 GError **error)
{
	g_autofree char *command = g_ascii_strup(text, -1);

	if (!strcmp(text, "any"))
		return true;
	if (!mlx4_family.knows_command(command) && !mlx5_family.knows_command(command))
		return fail(error, "%s=%s: no card has it; expected only a command's name, %s",
			    name, command, "as --trace shows it, or any");
	g_strlcpy(spec->command, command, sizeof(spec->command));
	return true;
}

static bool read_percent(struct fault_spec *spec, const char *text, GError **error)
{
	char *rest;

	spec->percent = g_ascii_strtod(text, &rest);
	if (rest == text || (*rest && strcmp(rest, "%")) ||
	    !(spec->percent >= 0 && spec->percent <= 100))
		return fail(error, "drop=%s: expected a percentage from 0 to 100", text);
	return true;
}

static bool read_kind(int64_t *kind, const char *name, const char *whole, GError **error)
{
	g_autoptr(GString) expected = g_string_new(NULL);

	for (*kind = 0; *kind < FAULT_KINDS; (*kind)++) {
		if (!strcmp(kinds[*kind].name, name))
			return true;
		add_choice(expected, kinds[*kind].name);
	}
	return fail(error, "unknown fault \"%s\"; the kinds are %s", whole, expected->str);
}

/* @text is NULL if there was no equals sign. */
static bool read_value(struct fault_spec *spec, const char *text, GError **error)
{
	const struct kind *kind = &kinds[spec->kind];

	spec->value = kind->range.preset;
	switch (kind->form) {
	case NO_VALUE:
		return !text || fail(error, "%s takes no value", kind->name);
	case COMMAND:
		return read_command(spec, kind->name, text ?: "", error);
	case PERCENT:
		return read_percent(spec, text ?: "", error);
	case OPTIONAL_KIND:
		return !text || read_kind(&spec->value, text, text, error);
	default:
		return (!text && kind->form == OPTIONAL_NUMBER) ||
		       read_number(&spec->value, &kind->range, kind->name, text ?: "", error);
	}
}

/* Leaves the name in @part, and returns the value or NULL. */
static char *cut_value(char *part)
{
	char *equals = strchr(part, '=');

	if (equals)
		*equals = '\0';
	g_strstrip(part);
	return equals ? g_strstrip(equals + 1) : NULL;
}

static bool read_option(struct fault_spec *spec, const char *part, GError **error)
{
	g_autoptr(GString) expected = g_string_new(NULL);
	g_autofree char *name = g_strdup(part);
	const char *text = cut_value(name);

	for (unsigned int i = 0; i < FAULT_OPTIONS; i++) {
		if (!((kinds[spec->kind].options | TAKES(CARD)) & BIT(i)))
			continue;
		add_choice(expected, options[i].name);
		g_string_append_printf(expected, "=%s", options[i].form);
		if (!text || strcmp(name, options[i].name))
			continue;

		if (fault_has(spec, i))
			return fail(error, "%s: %s is given twice", kinds[spec->kind].name, name);
		spec->given |= BIT(i);
		if (i == OPTION_AT)
			return read_command(spec, name, text, error);
		return read_number(&spec->options[i], &options[i].range, name, text, error);
	}
	return fail(error, "%s: \"%s\" is not %s", kinds[spec->kind].name, part, expected->str);
}

static bool check_together(const struct fault_spec *spec, GError **error)
{
	const struct kind *kind = &kinds[spec->kind];

	if (spec->kind == FAULT_DELAY && !fault_has(spec, OPTION_MS))
		return fail(error, "delay needs ms=N or ms=forever");
	if (kind->options & TAKES(AT) && fault_has(spec, OPTION_NTH) && !fault_has(spec, OPTION_AT))
		return fail(error, "%s: nth counts commands, and needs at=COMMAND", kind->name);
	if (fault_has(spec, OPTION_VALUE) && !fault_has(spec, OPTION_OFFSET))
		return fail(error, "%s: value needs an offset", kind->name);
	if (fault_has(spec, OPTION_SEED) && fault_has(spec, OPTION_OFFSET))
		return fail(error, "%s: give a seed or an offset, not both", kind->name);
	if (spec->options[OPTION_OFFSET] % 4)
		return fail(error, "%s: the offset must be a multiple of 4", kind->name);
	return true;
}

bool fault_parse(struct fault_spec *spec, const char *text, GError **error)
{
	g_auto(GStrv) parts = NULL;
	g_autofree char *lower = NULL;
	const char *value;
	int64_t kind;

	if (strlen(text) > LONGEST_SPEC)
		return fail(error, "a fault holds at most %d bytes", LONGEST_SPEC);

	lower = g_ascii_strdown(text, -1);
	parts = g_strsplit(lower, ",", -1);
	value = parts[0] ? cut_value(parts[0]) : NULL;
	if (!read_kind(&kind, parts[0] ?: "", text, error))
		return false;

	*spec = (struct fault_spec){ .kind = kind };
	for (unsigned int i = 0; i < FAULT_OPTIONS; i++)
		spec->options[i] = options[i].range.preset;
	if (kinds[kind].outlasts_resets)
		spec->options[OPTION_CURE] = RESET_NEVER;

	if (!read_value(spec, value, error))
		return false;
	for (char **part = parts + 1; *part; part++)
		if (!read_option(spec, *part, error))
			return false;
	return check_together(spec, error);
}
