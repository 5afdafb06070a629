// SPDX-License-Identifier: GPL-2.0

#include <errno.h>
#include <inttypes.h>

#include "error.h"
#include "profile.h"
#include "spelling.h"

#define PROFILE_FORMAT	"1"
#define MAX_BASES	16
#define MAX_PORT	255

/**
 * struct profile - a card's settings, and the keys declared for them
 * @path: the file that the user named
 * @layers: arrays of settings, strongest first: overrides, the file, its bases
 * @names: of the layers, for messages
 * @keys: "section.key" -> struct profile_key; all ports share the section "port"
 */
struct profile {
	char *path;
	GPtrArray *layers;
	GPtrArray *names;
	GHashTable *keys;
};

const struct profile_choice profile_yes_no[] = { { "yes", 1 }, { "no", 0 }, {} };

static const struct profile_key profile_keys[] = {
	{ "format", .max = UINT32_MAX },
	{ "base", .text = true, .max = 255 },
	{}
};

const GPtrArray *profile_layer(const struct profile *profile, unsigned int rank)
{
	return rank < profile->layers->len ? profile->layers->pdata[rank] : NULL;
}

const char *profile_layer_name(const struct profile *profile, unsigned int rank)
{
	return profile->names->pdata[rank];
}

unsigned int profile_rank(const struct profile *profile, const char *name)
{
	for (unsigned int rank = 0; rank < profile->layers->len; rank++)
		if (settings_find(profile->layers->pdata[rank], name))
			return rank;
	return PROFILE_UNSET;
}

const struct setting *profile_setting(const struct profile *profile, const char *name)
{
	const GPtrArray *settings = profile_layer(profile, profile_rank(profile, name));

	return settings ? settings_find(settings, name) : NULL;
}

/* A stronger layer's [port] beats a weaker one's [port N]. */
char *profile_port_key(const struct profile *profile, unsigned int port, const char *key)
{
	g_autofree char *own = g_strdup_printf("port%u.%s", port, key);
	g_autofree char *shared = g_strconcat("port.", key, NULL);

	return g_strdup(profile_rank(profile, own) <= profile_rank(profile, shared) ? own : shared);
}

static const struct profile_key *find_key(const struct profile *profile, const char *name)
{
	g_autofree char *shared = NULL;
	char *rest;
	u64 port;

	if (!g_str_has_prefix(name, "port") || !g_ascii_isdigit(name[strlen("port")]))
		return g_hash_table_lookup(profile->keys, name);

	port = g_ascii_strtoull(name + strlen("port"), &rest, 10);
	shared = g_strconcat("port", rest, NULL);
	return port >= 1 && port <= MAX_PORT ? g_hash_table_lookup(profile->keys, shared) : NULL;
}

static const struct profile_key *declared_key(const struct profile *profile, const char *name)
{
	const struct profile_key *key = find_key(profile, name);

	if (!key)
		g_error("the profile key %s is read, but not declared", name);
	return key;
}

bool profile_parse_number(const char *text, u64 *number)
{
	static const char units[] = "KMG";
	const char *unit;
	char *rest;

	if (!g_ascii_isdigit(*text))
		return false;

	errno = 0;
	*number = g_ascii_strtoull(text, &rest, g_ascii_tolower(text[1]) == 'x' ? 16 : 10);
	if (errno || !*rest)
		return !errno;

	rest += strspn(rest, " ");
	unit = *rest ? strchr(units, g_ascii_toupper(*rest)) : NULL;
	return unit && !rest[1] &&
	       g_uint64_checked_mul(number, *number, BIT_ULL(10 * (unit - units + 1)));
}

static bool parse_value(const struct profile_key *key, const char *text, u64 *number)
{
	if (key->text)
		return strlen(text) <= key->max;
	if (!key->choices)
		return profile_parse_number(text, number) && *number >= key->min &&
		       *number <= key->max;

	for (const struct profile_choice *choice = key->choices; choice->name; choice++) {
		if (!g_ascii_strcasecmp(choice->name, text)) {
			*number = choice->value;
			return true;
		}
	}
	return false;
}

static char *describe_allowed(const struct profile_key *key)
{
	GString *text;

	if (key->text)
		return g_strdup_printf("a text of at most %" PRIu64 " bytes", key->max);
	if (!key->choices)
		return g_strdup_printf("a number from %" PRIu64 " to %" PRIu64, key->min, key->max);

	text = g_string_new("one of");
	for (const struct profile_choice *choice = key->choices; choice->name; choice++)
		g_string_append_printf(text, "%s %s", choice == key->choices ? "" : ",",
				       choice->name);
	return g_string_free(text, false);
}

static bool check_value(const struct profile *profile, const struct setting *setting,
			GError **error)
{
	const struct profile_key *key = find_key(profile, setting->name);
	g_autofree char *allowed = NULL;
	u64 number;

	if (!key || parse_value(key, setting->value, &number))
		return true;

	allowed = describe_allowed(key);
	return fail(error, "%s: %s = %s: expected %s", setting->where, setting->name,
		    setting->value, allowed);
}

static bool check_key(const struct profile *profile, const struct setting *setting, GError **error)
{
	/* A page's rows have no declarations; raw_pages_check() judges them. */
	bool row = g_str_has_prefix(setting->name, "pages.") &&
		   !g_str_has_suffix(setting->name, ".size");
	g_autofree const char **keys = NULL;

	if (row || g_str_has_prefix(setting->name, "origins.") || find_key(profile, setting->name))
		return true;

	keys = (const char **)g_hash_table_get_keys_as_array(profile->keys, NULL);
	return fail_unknown_key(setting, keys, error);
}

bool profile_check_settings(const struct profile *profile,
			    bool (*check)(const struct profile *profile,
					  const struct setting *setting, GError **error),
			    GError **error)
{
	for (unsigned int i = 0; i < profile->layers->len; i++) {
		const GPtrArray *settings = profile->layers->pdata[i];

		for (unsigned int j = 0; j < settings->len; j++)
			if (!check(profile, settings->pdata[j], error))
				return false;
	}
	return true;
}

static bool check_required(const struct profile *profile, GError **error)
{
	struct profile_key *key;
	GHashTableIter keys;
	char *name;

	g_hash_table_iter_init(&keys, profile->keys);
	while (g_hash_table_iter_next(&keys, (void **)&name, (void **)&key))
		if (key->required && !profile_setting(profile, name))
			return fail(error, "%s: %s is missing", profile->path, name);
	return true;
}

bool profile_check_values(const struct profile *profile, GError **error)
{
	return profile_check_settings(profile, check_value, error) &&
	       check_required(profile, error);
}

bool profile_check(const struct profile *profile, GError **error)
{
	/* A misspelt key explains a missing one, so it is reported first. */
	return profile_check_settings(profile, check_key, error) &&
	       profile_check_values(profile, error);
}

void profile_declare(struct profile *profile, const char *section, const struct profile_key *keys)
{
	for (const struct profile_key *key = keys; key->name; key++) {
		g_autofree char *name = g_strjoin(".", section, key->name, NULL);
		struct profile_key *copy = g_memdup2(key, sizeof(*key));
		char *lower = g_ascii_strdown(name, -1);

		copy->name = lower;
		g_hash_table_replace(profile->keys, lower, copy);
	}
}

void profile_declare_number(struct profile *profile, const char *section, const char *name, u64 max)
{
	profile_declare(profile, section, (struct profile_key[]){ { name, .max = max }, {} });
}

static char *find_base(const struct setting *base, const char *path, const char *library,
		       GError **error)
{
	g_autofree char *name = g_strconcat(base->value, ".card", NULL);
	g_autofree char *folder = g_path_get_dirname(path);
	const char *const folders[] = { folder, library, NULL };

	for (unsigned int i = 0; folders[i]; i++) {
		g_autofree char *candidate = g_build_filename(folders[i], name, NULL);

		if (g_file_test(candidate, G_FILE_TEST_EXISTS))
			return g_steal_pointer(&candidate);
	}
	fail(error, "%s: profile.base = %s: there is no %s in %s%s%s", base->where, base->value,
	     name, folder, library ? " or " : "", library ?: "");
	return NULL;
}

static bool load_layers(struct profile *profile, const char *path, const char *library,
			GError **error)
{
	GPtrArray *settings = settings_read(path, error);
	const struct setting *format, *base;
	g_autofree char *base_path = NULL;

	if (!settings)
		return false;
	g_ptr_array_add(profile->layers, settings);
	g_ptr_array_add(profile->names, g_strdup(path));

	format = settings_find(settings, "profile.format");
	if (!format)
		return fail(error, "%s: not a card profile: it lacks \"format = %s\" in [profile]",
			    path, PROFILE_FORMAT);
	if (strcmp(format->value, PROFILE_FORMAT))
		return fail(error, "%s: profile.format = %s: this cxemu reads format %s",
			    format->where, format->value, PROFILE_FORMAT);

	base = settings_find(settings, "profile.base");
	if (!base)
		return true;
	if (profile->layers->len > MAX_BASES + 1)
		return fail(error, "%s: profile.base = %s: the bases form a loop, or are over %d",
			    base->where, base->value, MAX_BASES);

	base_path = find_base(base, path, library, error);
	return base_path && load_layers(profile, base_path, library, error);
}

struct profile *profile_load(const char *path, const char *library, GError **error)
{
	struct profile *profile = g_new(struct profile, 1);

	profile->path = g_strdup(path);
	profile->layers = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	profile->keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	profile->names = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(profile->layers, settings_new());
	g_ptr_array_add(profile->names, g_strdup("--set"));
	profile_declare(profile, "profile", profile_keys);

	if (!load_layers(profile, path, library, error))
		g_clear_pointer(&profile, profile_free);
	return profile;
}

bool profile_override(struct profile *profile, const char *assignment, GError **error)
{
	struct setting *setting = setting_from_assignment(assignment, error);

	if (!setting)
		return false;

	/* The last one given is the first one found. */
	g_ptr_array_insert(profile->layers->pdata[0], 0, setting);
	if (!g_str_has_prefix(setting->name, "profile."))
		return true;

	fail(error, "--set: %s can only be set in the file", setting->name);
	profile_drop_override(profile);
	return false;
}

void profile_drop_override(struct profile *profile)
{
	g_ptr_array_remove_index(profile->layers->pdata[0], 0);
}

void profile_free(struct profile *profile)
{
	g_hash_table_unref(profile->keys);
	g_ptr_array_unref(profile->layers);
	g_ptr_array_unref(profile->names);
	g_free(profile->path);
	g_free(profile);
}

bool profile_has(const struct profile *profile, const char *name)
{
	return profile_setting(profile, name);
}

const char *profile_text(const struct profile *profile, const char *name)
{
	const struct profile_key *key = declared_key(profile, name);
	const struct setting *setting = profile_setting(profile, name);

	return setting ? setting->value : key->preset ?: "";
}

static u64 number_of(const struct profile_key *key, const struct setting *setting)
{
	const char *text = setting ? setting->value : key->preset;
	u64 number = 0;

	if (text && !parse_value(key, text, &number))
		g_error("the preset of the profile key %s is not allowed", key->name);
	return number;
}

u64 profile_number(const struct profile *profile, const char *name)
{
	return number_of(declared_key(profile, name), profile_setting(profile, name));
}

u64 profile_port_number(const struct profile *profile, unsigned int port, const char *key)
{
	g_autofree char *name = profile_port_key(profile, port, key);

	return profile_number(profile, name);
}

bool profile_reject(const struct profile *profile, const char *name, GError **error,
		    const char *format, ...)
{
	const struct setting *setting = profile_setting(profile, name);
	g_autofree char *reason = NULL;
	va_list arguments;

	va_start(arguments, format);
	reason = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	return fail(error, "%s: %s = %s: %s", setting ? setting->where : profile->path, name,
		    profile_text(profile, name), reason);
}
