// SPDX-License-Identifier: GPL-2.0

#include "error.h"
#include "fault.h"

static struct {
	double share;
	GRand *random;
	u64 count;
} drop;

static bool set_drop(const char *value, char **options, GError **error)
{
	char *rest;
	double percent = g_ascii_strtod(value, &rest);
	u64 seed = 1;

	if (rest == value || (*rest && strcmp(rest, "%")) || !(percent >= 0 && percent <= 100))
		return fail(error, "drop=%s: expected a percentage from 0 to 100", value);

	for (; *options; options++)
		if (!g_str_has_prefix(*options, "seed=") ||
		    !g_ascii_string_to_unsigned(*options + strlen("seed="), 10, 0, UINT32_MAX,
						&seed, NULL))
			return fail(error, "drop: \"%s\" is not seed=N, with N below 2^32", *options);

	g_clear_pointer(&drop.random, g_rand_free);
	drop.random = g_rand_new_with_seed(seed);
	drop.share = percent / 100;
	return true;
}

bool fault_drops_packet(void)
{
	bool dropped = drop.share > 0 && g_rand_double(drop.random) < drop.share;

	drop.count += dropped;
	return dropped;
}

u64 fault_packets_dropped(void)
{
	return drop.count;
}

static char *refused_command;

static bool set_refuse(const char *value, char **options, GError **error)
{
	if (*options || !g_regex_match_simple("^\\w+\\z", value, G_REGEX_RAW, 0))
		return fail(error, "refuse=%s: expected only a command's name, as --trace shows it",
			    value);

	g_free(refused_command);
	refused_command = g_ascii_strup(value, -1);
	return true;
}

bool fault_refuses_command(const char *name)
{
	if (!refused_command || g_ascii_strcasecmp(refused_command, name))
		return false;

	g_clear_pointer(&refused_command, g_free);
	return true;
}

const char *fault_pending_refusal(void)
{
	return refused_command;
}

static const struct {
	const char *prefix;
	bool (*set)(const char *value, char **options, GError **error);
} faults[] = {
	{ "drop=", set_drop },
	{ "refuse=", set_refuse },
};

bool fault_set(const char *spec, GError **error)
{
	g_auto(GStrv) parts = g_strsplit(spec, ",", -1);

	for (unsigned int i = 0; parts[0] && i < ARRAY_SIZE(faults); i++)
		if (g_str_has_prefix(parts[0], faults[i].prefix))
			return faults[i].set(parts[0] + strlen(faults[i].prefix), parts + 1, error);
	return fail(error, "unknown fault \"%s\"; expected %s", spec, FAULT_USAGE);
}
