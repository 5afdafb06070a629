// SPDX-License-Identifier: GPL-2.0
/*
 * A capability may be given by name or as a bit of a raw page. Those that
 * fields.c can place are compared in either form. Of the rest, names are
 * compared with names, and raw words with raw words.
 */
#include <inttypes.h>
#include <unistd.h>

#include "clone/draft.h"
#include "clone/keys.h"
#include "clone/side.h"
#include "host/fields.h"
#include "host/system.h"
#include "lib/raw_pages.h"
#include "lib/settings.h"

/* What the emulator makes of the keys that a clone writes, where a profile leaves them out. */
static const char *const presets[][2] = {
	{ "pci.revision", "0" },		{ "pci.subsystem", "0" },
	{ "pci.class", "0x020700" },		{ "pci.virtual_function", "no" },
	{ "pci.bar0_prefetchable", "yes" },	{ "pci.bar2_prefetchable", "yes" },
	{ "pci.bar2_size", "0" },		{ "pci.flr", "yes" },
	{ "pci.link_generation", "3" },		{ "pci.link_width", "8" },
	{ "pci.max_payload", "512" },		{ "pci.atomics", "no" },
	{ "firmware.vendor_id", "0x2c9" },	{ "firmware.min_inline_mode", "0" },
	{ "firmware.command_interface", "5" },	{ "firmware.log_cmdq_size", "5" },
	{ "firmware.log_cmdq_stride", "6" },	{ "firmware.extended_ethernet_modes", "no" },
	{ "firmware.num_port_plane", "0" },
	{ "port.link_layer", "ib" },		{ "port.plugged", "yes" },
	{ "port.speed", "QDR" },		{ "port.width", "4x" },
	{ "port.ethernet_speed", "10000" },	{ "port.mtu", "4096" },
	{ "port.vls", "8" },			{ "port.adjustable_limits", "yes" },
	{ "port.capability_mask", "0" },	{ "port.capability_mask2", "0" },
};

/* The port that @key is about, or 0; and in @own, its name within that port's section. */
static unsigned int port_of(const char *key, const char **own)
{
	*own = strchr(key, '.') + 1;
	return g_str_has_prefix(key, "port") ? strtoul(key + strlen("port"), NULL, 10) : 0;
}

/* The key under which @profile would give @key. */
static char *given_as(const struct profile *profile, const char *key)
{
	const char *own;
	unsigned int port = port_of(key, &own);

	return port ? profile_port_key(profile, port, own) : g_strdup(key);
}

static void set(struct side *side, const char *key, char *value)
{
	g_hash_table_replace(side->values, g_strdup(key), value);
}

/* The rank of the raw page that holds @name's fields, or PROFILE_UNSET. */
static unsigned int page_rank(const struct side *side, const char *name)
{
	g_autofree char *key = g_strdup_printf("pages.%s.size", name);

	return profile_rank(side->profile, key);
}

/* A page of maxima that is not given is a copy of the current one, and is hidden with it. */
static void read_page(const struct side *side, const char *name, struct raw_page *page)
{
	g_autofree char *current = g_strndup(name, strlen(name) - strlen("_max"));
	bool copied = g_str_has_suffix(name, "_max") &&
		      page_rank(side, name) > page_rank(side, current);

	raw_page_read(side->profile, copied ? current : name, page);
}

static bool overlay(const struct side *side, const struct page_field *field, struct raw_page *page,
		    GError **error)
{
	g_auto(GStrv) parts = NULL;
	g_autofree char *key = given_as(side->profile, field->key);
	const struct setting *setting = profile_setting(side->profile, key);
	char *text;
	u64 value;

	if (!raw_page_admits(page, profile_rank(side->profile, key)))
		return true;

	parts = g_strsplit(setting->value, "/", 2);
	text = parts[parts[0] && parts[1] && g_str_has_suffix(field->page, "_max")];
	if (!text || !profile_parse_number(g_strstrip(text), &value) ||
	    value > bits_max(field->width))
		return fail(error, "%s: %s = %s: expected a number from 0 to %" PRIu64,
			    setting->where, key, setting->value, bits_max(field->width));
	put_bits(page->data, field->bit, field->width, value);
	return true;
}

#define for_each_field(field, side) \
	for (const struct page_field *field = family_fields[(side)->family]; field->key; field++)

/* An mlx4 port that does not say otherwise can be just what its cable is. */
static void preset_types(const struct side *side, const char *name, struct raw_page *page)
{
	unsigned int port = strtoul(name + strlen("query_port"), NULL, 10);
	const struct page_field *types = field_find(MLX4, port_key(port, "supported_types"));
	g_autofree char *key = given_as(side->profile, port_key(port, "link_layer"));
	const struct setting *layer = profile_setting(side->profile, key);

	put_bits(page->data, types->bit, types->width,
		 layer && !g_ascii_strcasecmp(layer->value, "eth") ? 2 : 1);
}

static void add_field(struct side *side, const struct page_field *field,
		      const struct raw_page *page)
{
	g_autofree char *key = given_as(side->profile, field->key);
	bool mask = strstr(field->key, "flags") || field->width > 32;
	u64 value = get_bits(page->data, field->bit, field->width);

	if (!side->live || page->size || profile_has(side->profile, key))
		set(side, field->key, g_strdup_printf(mask ? "%#" PRIx64 : "%" PRIu64, value));
}

static bool add_fields(struct side *side, const char *name, GError **error)
{
	struct raw_page page;

	read_page(side, name, &page);
	if (!page.size && g_str_has_prefix(name, "query_port"))
		preset_types(side, name, &page);
	for_each_field(field, side)
		if (!strcmp(field->page, name) && !overlay(side, field, &page, error))
			return false;
	for_each_field(field, side)
		if (!strcmp(field->page, name))
			add_field(side, field, &page);
	return true;
}

/* What is left of a raw page once its fields have been named. */
static void add_words(struct side *side, const char *name)
{
	struct raw_page page;

	raw_page_read(side->profile, name, &page);
	for_each_field(field, side)
		if (g_str_has_prefix(field->page, name) || g_str_has_prefix(name, field->page))
			put_bits(page.data, field->bit, field->width, 0);

	for (size_t offset = 0; offset < page.size; offset += 4) {
		g_autofree char *key = g_strdup_printf("pages.%s.%03zx", name, offset);

		set(side, key, g_strdup_printf("0x%08x", get_be32(page.data + offset)));
	}
}

static void add_key(struct side *side, const char *key)
{
	bool capability = g_str_has_prefix(key, "caps.");
	g_autofree char *page = capability ? page_of_key(side->family, key) : NULL;
	g_autofree char *given = given_as(side->profile, key);

	if (field_find(side->family, key) ||
	    (page && profile_rank(side->profile, given) > page_rank(side, page)))
		return;
	set(side, key, g_strdup(profile_setting(side->profile, given)->value));
}

/* As one value, the chain would be wider than a terminal and hide what differs. */
static void add_chain(struct side *side, const char *name)
{
	g_auto(GStrv) words =
		g_strsplit_set(profile_setting(side->profile, name)->value, " \t,", -1);

	for (char **word = words; *word; word++) {
		g_auto(GStrv) parts = g_strsplit(*word, ":", 2);
		g_autofree char *key = g_strjoin(".", name, parts[0], NULL);

		if (parts[0])
			g_hash_table_replace(side->values, g_ascii_strdown(key, -1),
					     g_strconcat("0x", parts[1], NULL));
	}
}

static void add_setting(struct side *side, const char *name)
{
	g_auto(GStrv) page = match_groups("^pages\\.(.+)\\.size$", name);

	if (page)
		add_words(side, page[1]);
	else if (!strcmp(name, "pci.capabilities"))
		add_chain(side, name);
	else if (g_str_has_prefix(name, "port."))
		for (unsigned int port = 1; port <= side->ports; port++)
			add_key(side, port_key(port, name + strlen("port.")));
	else if (!g_str_has_prefix(name, "pages.") && !g_str_has_prefix(name, "origins.") &&
		 !g_str_has_prefix(name, "profile."))
		add_key(side, name);
}

static bool read_family(struct side *side, const char *name, GError **error)
{
	const struct setting *setting = profile_setting(side->profile, "profile.family");

	for (side->family = 0; setting && family_names[side->family]; side->family++) {
		if (!g_ascii_strcasecmp(setting->value, family_names[side->family])) {
			set(side, "profile.family", g_strdup(family_names[side->family]));
			return true;
		}
	}
	return fail(error, "%s: profile.family must be mlx4 or mlx5",
		    setting ? setting->where : name);
}

static bool flatten(struct side *side, const char *name, GError **error)
{
	g_autoptr(GHashTable) done = g_hash_table_new(g_str_hash, g_str_equal);
	const GPtrArray *layer;

	if (!read_family(side, name, error) || !keys_check(side->profile, side->family, error) ||
	    !raw_pages_check(side->profile, error))
		return false;
	for_each_field(field, side)
		if (g_hash_table_add(done, (void *)field->page) &&
		    !add_fields(side, field->page, error))
			return false;

	side->ports = MIN(strtoul(g_hash_table_lookup(side->values, "caps.num_ports") ?: "0", NULL,
				  10), MAX_PORTS);
	for (unsigned int rank = 0; (layer = profile_layer(side->profile, rank)); rank++)
		for (unsigned int i = 0; i < layer->len; i++)
			add_setting(side, ((const struct setting *)layer->pdata[i])->name);
	return true;
}

/* A live card is what a clone of it would have observed. */
static struct profile *load_live(const struct function *function, GError **error)
{
	struct draft draft __cleanup(draft_clear) = {};
	struct profile *profile = NULL;
	g_autofree char *path = NULL;
	g_autofree char *text = NULL;
	int file;

	draft_start(&draft, "card", "read from the card");
	if (!describe_live(&draft, function, error))
		return NULL;

	file = g_file_open_tmp("cxctl-XXXXXX", &path, error);
	if (file < 0)
		return NULL;
	close(file);

	text = draft_text(&draft, false);
	if (g_file_set_contents(path, text, -1, error))
		profile = profile_load(path, NULL, error);
	unlink(path);
	return profile;
}

bool side_load(struct side *side, const char *name, const char *library, GError **error)
{
	g_autofree char *shipped = g_strdup_printf("%s/%s.card", library, name);
	struct function function;

	*side = (struct side){
		.values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
	};
	if (strchr(name, '/') || g_file_test(name, G_FILE_TEST_IS_REGULAR)) {
		side->profile = profile_load(name, library, error);
	} else if (path_exists("%s", shipped)) {
		side->profile = profile_load(shipped, library, error);
	} else if (function_find(name, &function, NULL)) {
		side->live = true;
		side->profile = load_live(&function, error);
	} else {
		return fail(error, "%s is no file, no profile in %s, and no card that cxctl list shows",
			    name, library);
	}
	return side->profile && flatten(side, name, error);
}

void side_clear(struct side *side)
{
	g_clear_pointer(&side->profile, profile_free);
	g_clear_pointer(&side->values, g_hash_table_unref);
}

static const char *preset(const struct side *side, const char *key)
{
	const char *own;
	g_autofree char *name = port_of(key, &own) ? g_strconcat("port.", own, NULL) :
						     g_strdup(key);

	if (!strcmp(key, "firmware.node_revision"))
		return g_hash_table_lookup(side->values, "pci.revision") ?: "0";
	for (size_t i = 0; i < ARRAY_SIZE(presets); i++)
		if (!strcmp(presets[i][0], name))
			return presets[i][1];
	return NULL;
}

bool side_value(const struct side *side, const char *key, const char **value)
{
	g_autofree char *page = NULL;
	const char *own;

	if (port_of(key, &own) > side->ports)
		return false;

	*value = g_hash_table_lookup(side->values, key);
	if (*value || side->live || g_str_has_prefix(key, "pages."))
		return *value;
	if (!g_str_has_prefix(key, "caps.")) {
		*value = preset(side, key);
		return true;
	}

	page = page_of_key(side->family, key);
	*value = "0";
	return page_rank(side, page) == PROFILE_UNSET;
}
