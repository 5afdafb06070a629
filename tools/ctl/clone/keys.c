// SPDX-License-Identifier: GPL-2.0

#include "clone/keys.h"
#include "host/fields.h"
#include "host/system.h"
#include "lib/spelling.h"

#define ANY	-1

static const struct {
	int family;
	const char *key;
} declared[] = {
#include "emulator_keys.inc"
};

/* Each word has a space on both sides. A field in a structure has a word for each level. */
static const struct {
	const char *page;
	const char *words;
} mlx5_pages[] = {
#include "mlx5_keys.inc"
};

static const char *words_of(const char *page)
{
	for (size_t i = 0; i < ARRAY_SIZE(mlx5_pages); i++)
		if (!strcmp(mlx5_pages[i].page, page))
			return mlx5_pages[i].words;
	return NULL;
}

static bool has_words(const char *words, const char *path)
{
	g_auto(GStrv) parts = g_strsplit(path, ".", -1);

	for (char **part = parts; words && *part; part++) {
		g_autofree char *word = g_strdup_printf(" %s ", *part);

		if (!strstr(words, word))
			return false;
	}
	return words;
}

static bool is_mlx5_key(const char *key)
{
	g_auto(GStrv) page = match_groups("^pages\\.(\\w+?)(?:_max)?\\.size$", key);
	g_auto(GStrv) field = match_groups("^caps\\.(?:(?!general\\.)(\\w+)\\.(.+)|(\\w+))$", key);

	if (page)
		return words_of(page[1]);
	if (!field)
		return false;
	if (*field[1])
		return has_words(words_of(field[1]), field[2]);
	return has_words(words_of("general"), field[3]);
}

static bool is_known(const char *name, enum family family)
{
	g_autofree char *key = replace_all("^port(?:[1-9]\\d?|1\\d\\d|2[0-4]\\d|25[0-5])\\.", name,
					   "port.");
	/* fields.c places a port's keys port by port. */
	g_autofree char *placed = replace_all("^port\\.", key, "port1.");

	/* raw_pages_check() judges a page's rows. */
	if (g_str_has_prefix(key, "origins.") ||
	    (g_str_has_prefix(key, "pages.") && !g_str_has_suffix(key, ".size")))
		return true;

	for (size_t i = 0; i < ARRAY_SIZE(declared); i++)
		if ((declared[i].family == ANY || declared[i].family == family) &&
		    !strcmp(declared[i].key, key))
			return true;
	return field_find(family, placed) || (family == MLX5 && is_mlx5_key(key));
}

static void add_mlx5_keys(GPtrArray *keys, const char *page, const char *text)
{
	g_auto(GStrv) words = g_strsplit(text, " ", -1);
	bool general = !strcmp(page, "general");

	g_ptr_array_add(keys, g_strdup_printf("pages.%s.size", page));
	for (char **word = words; *word; word++)
		if (**word)
			g_ptr_array_add(keys, general ? g_strconcat("caps.", *word, NULL) :
					g_strjoin(".", "caps", page, *word, NULL));
}

static bool refuse(const struct setting *setting, enum family family, GError **error)
{
	g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);

	for (size_t i = 0; i < ARRAY_SIZE(declared); i++)
		if (declared[i].family == ANY || declared[i].family == family)
			g_ptr_array_add(keys, g_strdup(declared[i].key));
	for (const struct page_field *field = family_fields[family]; field->key; field++)
		g_ptr_array_add(keys, replace_all("^port\\d", field->key, "port"));
	/* The words of these two pages are not keys until they are joined. */
	for (size_t i = 0; family == MLX5 && i < ARRAY_SIZE(mlx5_pages); i++)
		if (strcmp(mlx5_pages[i].page, "flow_table") && strcmp(mlx5_pages[i].page, "odp"))
			add_mlx5_keys(keys, mlx5_pages[i].page, mlx5_pages[i].words);
	g_ptr_array_add(keys, NULL);
	return fail_unknown_key(setting, (const char *const *)keys->pdata, error);
}

bool keys_check(const struct profile *profile, enum family family, GError **error)
{
	const GPtrArray *layer;

	for (unsigned int rank = 0; (layer = profile_layer(profile, rank)); rank++) {
		for (unsigned int i = 0; i < layer->len; i++) {
			const struct setting *setting = layer->pdata[i];

			if (!is_known(setting->name, family))
				return refuse(setting, family, error);
		}
	}
	return true;
}
