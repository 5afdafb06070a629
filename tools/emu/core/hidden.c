// SPDX-License-Identifier: GPL-2.0

#include "core/hidden.h"

/* The hidden keys that one layer of a profile is the source of. */
struct hidden {
	const struct profile *profile;
	unsigned int rank;
	GString *keys;
};

void hidden_add(struct hidden *hidden, const char *key, const char *source)
{
	if (profile_rank(hidden->profile, source) == hidden->rank)
		g_string_append_printf(hidden->keys, "%s%s", hidden->keys->len ? ", " : "", key);
}

/* Shipped profiles keep real cards' bits on purpose. With no library, any file may be one. */
static bool may_be_shipped(const char *path, const char *library)
{
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *own = realpath(folder, NULL);
	g_autofree char *shipped = library ? realpath(library, NULL) : NULL;

	return !library || !g_strcmp0(own, shipped);
}

static void note_layer(struct card *card, unsigned int rank, GHashTable *printed)
{
	g_autoptr(GString) keys = g_string_new(NULL);
	struct hidden hidden = { card->profile, rank, keys };
	char *note;

	card->family->list_hidden(card, &hidden);
	if (!keys->len)
		return;

	note = g_strdup_printf("%s: not emulated, so hidden from drivers: %s",
			       profile_layer_name(card->profile, rank), keys->str);
	if (g_hash_table_add(printed, note))
		fprintf(stderr, "cxemu: note: %s\n", note);
}

void hidden_print_notes(const GPtrArray *cards, const char *library)
{
	g_autoptr(GHashTable) printed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (unsigned int i = 0; i < cards->len; i++) {
		struct card *card = cards->pdata[i];

		for (unsigned int rank = 0; profile_layer(card->profile, rank); rank++)
			if (!rank || !may_be_shipped(profile_layer_name(card->profile, rank), library))
				note_layer(card, rank, printed);
	}
}
