// SPDX-License-Identifier: GPL-2.0
/* Whether moving a card would cut something off. It may be the host's only network. */
#include <sys/stat.h>

#include "move.h"
#include "system.h"

/* Adds an interface and all that stand on it: VLANs, bonds and bridges. */
static void add_interface(GHashTable *names, const char *name)
{
	g_auto(GStrv) entries = list_folder("/sys/class/net/%s", name);

	if (!g_hash_table_add(names, g_strdup(name)))
		return;
	for (char **entry = entries; *entry; entry++)
		if (g_str_has_prefix(*entry, "upper_"))
			add_interface(names, *entry + strlen("upper_"));
}

/* The kernel gives every interface that is up an IPv6 link-local address, and two routes. */
static bool is_automatic_address(struct json_object *address)
{
	return !g_strcmp0(get_text(address, "family"), "inet6") &&
	       !g_strcmp0(get_text(address, "scope"), "link");
}

static bool is_automatic_route(struct json_object *route)
{
	const char *to = get_text(route, "dst") ?: "";

	return g_str_has_prefix(to, "fe80::") || !strcmp(to, "ff00::/8");
}

static bool check_addresses(GHashTable *names, GError **error)
{
	g_autoptr(json_object) links = run_for_json(WORDS("ip", "-json", "address", "show"), error);
	struct json_object *link, *address;

	for_each_row(link, links) {
		const char *name = get_text(link, "ifname") ?: "";

		for_each_row(address, json_object_object_get(link, "addr_info"))
			if (g_hash_table_contains(names, name) && !is_automatic_address(address))
				return fail(error, "%s has the address %s", name,
					    get_text(address, "local"));
	}
	return links;
}

static bool check_hop(GHashTable *names, struct json_object *route, struct json_object *hop,
		      GError **error)
{
	const char *name = get_text(hop, "dev") ?: "";

	return !g_hash_table_contains(names, name) || is_automatic_route(route) ||
	       fail(error, "%s has a route to %s", name, get_text(route, "dst"));
}

static bool check_routes(GHashTable *names, GError **error)
{
	g_autoptr(json_object) routes =
		run_for_json(WORDS("ip", "-json", "route", "show", "table", "all"), error);
	struct json_object *route, *hop;

	for_each_row(route, routes) {
		if (!check_hop(names, route, route, error))
			return false;
		for_each_row(hop, json_object_object_get(route, "nexthops"))
			if (!check_hop(names, route, hop, error))
				return false;
	}
	return routes;
}

/* Sysfs hides the interfaces of other namespaces, but counts them as subfolders. */
static bool check_namespaces(const struct function *function, unsigned int seen, GError **error)
{
	g_autofree char *path = g_strconcat(function->path, "/net", NULL);
	struct stat folder;

	return stat(path, &folder) || folder.st_nlink <= 2 + seen ||
	       fail(error, "it has an interface in another network namespace");
}

static bool check_all(const struct function *function, GError **error)
{
	g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_auto(GStrv) interfaces = list_folder("%s/net", function->path);

	if (path_exists("%s/virtfn0", function->path))
		return fail(error, "it has virtual functions");
	if (!check_namespaces(function, g_strv_length(interfaces), error))
		return false;

	for (char **name = interfaces; *name; name++)
		add_interface(names, *name);
	return !*interfaces || (check_addresses(names, error) && check_routes(names, error));
}

bool require_unused(const struct function *function, bool force, GError **error)
{
	g_autoptr(GError) cause = NULL;

	return force || check_all(function, &cause) ||
	       fail(error, "%s stays where it is: %s; --force moves it anyway", function->address,
		    cause->message);
}
