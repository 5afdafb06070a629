// SPDX-License-Identifier: GPL-2.0

#include "error.h"
#include "spelling.h"

/* No key is this long, so a longer word is near none. */
#define LONGEST		127
#define MOST_SLIPS	3

/* What people call a feature, where firmware's name for it is nothing like that. */
static const char *const synonyms[][2] = {
	{ "odp", "caps.pg" }, { "on_demand_paging", "caps.pg" }, { "dc", "caps.dct" },
	{ "devx", "caps.log_max_uctx" }, { "signature", "caps.sho" },
};

/* How many letters are added, dropped, replaced, or swapped with a neighbour. */
static unsigned int slips(const char *a, const char *b)
{
	size_t rows = strnlen(a, LONGEST), columns = strnlen(b, LONGEST);
	u8 cost[LONGEST + 1][LONGEST + 1];

	for (size_t i = 0; i <= rows; i++) {
		for (size_t j = 0; j <= columns; j++) {
			if (!i || !j) {
				cost[i][j] = i + j;
				continue;
			}
			cost[i][j] = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1,
					 cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
		}
	}
	return cost[rows][columns];
}

static const char *last_word(const char *key)
{
	const char *dot = strrchr(key, '.');

	return dot ? dot + 1 : key;
}

/* The right word in another section, or in none, comes between one slip and two. */
static unsigned int distance(const char *wrong, const char *key)
{
	const char *word = last_word(wrong);
	unsigned int allowed = CLAMP(strlen(word) / 3, 1, MOST_SLIPS);
	unsigned int count;

	for (size_t i = 0; i < ARRAY_SIZE(synonyms); i++)
		if (!strcmp(word, synonyms[i][0]) && !strcmp(key, synonyms[i][1]))
			return 0;

	count = slips(wrong, key);
	if (count > 1 && !strcmp(word, last_word(key)))
		return 3;
	return count <= allowed ? 2 * count : G_MAXUINT;
}

/* Of equals, the shortest and then the first in the alphabet, whatever the order of @keys. */
static const char *nearest(const char *wrong, const char *const *keys)
{
	unsigned int least = G_MAXUINT;
	const char *best = NULL;

	for (; *keys; keys++) {
		unsigned int far = distance(wrong, *keys);

		if (far < least || (best && far == least &&
				    ((int)(strlen(*keys) - strlen(best)) ?: strcmp(*keys, best)) < 0)) {
			least = far;
			best = *keys;
		}
	}
	return best;
}

bool fail_unknown_key(const struct setting *setting, const char *const *keys, GError **error)
{
	g_autofree char *shared = NULL;
	const char *name = setting->name;
	size_t stem = g_str_has_prefix(name, "port") ? strlen("port") : 0;
	int digits = stem ? strspn(name + stem, "0123456789") : 0;
	const char *key;

	shared = g_strdup_printf("%.*s%s", (int)stem, name, name + stem + digits);
	key = nearest(shared, keys);
	if (!key)
		return fail(error, "%s: unknown key %s", setting->where, name);
	/* The port's number stays, unless that was the mistake. */
	if (digits && g_str_has_prefix(key, "port.") && strcmp(key, shared))
		return fail(error, "%s: unknown key %s; did you mean %.*s%s?", setting->where, name,
			    (int)stem + digits, name, key + stem);
	return fail(error, "%s: unknown key %s; did you mean %s?", setting->where, name, key);
}
