// SPDX-License-Identifier: GPL-2.0
/* The users of a card's interfaces, in this network namespace and in every other. */
#include "host/namespaces.h"
#include "host/system.h"
#include "host/users.h"

#define ELSEWHERE	"it has an interface in another network namespace"
#define IPOIB_GUID	"^(?:\\w\\w:){12}((?:\\w\\w:){7}\\w\\w)$"

struct search {
	GPtrArray *users;
	const struct function *function;
	char **own;			/* its interfaces here */
	GHashTable *names;		/* those, and all that stand on them */
	GHashTable *indexes;		/* of the same */
	GHashTable *named;		/* those that already have an address or route in @users */
	unsigned int own_elsewhere;	/* how many of its own interfaces other namespaces showed */
};

/* Adds an interface and all that stand on it: VLANs, bonds and bridges. */
static void add_interface(struct search *search, const char *name)
{
	g_auto(GStrv) entries = list_folder("/sys/class/net/%s", name);

	if (!g_hash_table_add(search->names, g_strdup(name)))
		return;
	g_hash_table_add(search->indexes,
			 GUINT_TO_POINTER(read_number("/sys/class/net/%s/ifindex", name)));
	for (char **entry = entries; *entry; entry++)
		if (g_str_has_prefix(*entry, "upper_"))
			add_interface(search, *entry + strlen("upper_"));
}

static bool is_on_card(const struct search *search, const char *name)
{
	return name && g_hash_table_contains(search->names, name);
}

/* Sysfs does not tie an IPoIB child to its parent, but their addresses end with one GUID. */
static bool is_ipoib_child(const struct search *search, struct json_object *link)
{
	g_auto(GStrv) guid = match_groups(IPOIB_GUID, get_text(link, "address") ?: "");

	for (char **name = search->own; guid && *name; name++) {
		g_auto(GStrv) own = match_attribute(IPOIB_GUID, "/sys/class/net/%s/address", *name);

		if (own && !strcmp(own[1], guid[1]))
			return true;
	}
	return false;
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

/* An interface may have thousands of routes; one address or route says that it is in use. */
static void name_once(struct search *search, const char *name, const char *what, const char *value)
{
	if (is_on_card(search, name) && g_hash_table_add(search->named, g_strdup(name)))
		add_user(search->users, "%s has %s %s", name, what, value ?: "");
}

/* Virtual machines and containers reach the card with no address on the host. */
static void find_guests(struct search *search, struct json_object *link)
{
	struct json_object *info = json_object_object_get(link, "linkinfo");
	const char *port_of = get_text(info, "info_slave_kind") ?: "";
	const char *kind = get_text(info, "info_kind") ?: "";
	const char *master = get_text(link, "master");
	const char *name = get_text(link, "ifname");

	if (is_on_card(search, name)) {
		if (g_str_has_suffix(kind, "vtap"))
			add_user(search->users, "the %s %s is on it", kind, name);
	} else if (is_on_card(search, master) &&
		   g_strv_contains(WORDS("bridge", "openvswitch"), port_of)) {
		add_user(search->users, "%s is bridged to it by %s", name, master);
	}
}

static bool search_links(struct search *search, GError **error)
{
	g_autoptr(json_object) links =
		run_for_json(WORDS("ip", "-json", "-details", "address", "show"), error);
	struct json_object *link, *address;

	for_each_row(link, links)
		if (is_ipoib_child(search, link))
			add_interface(search, get_text(link, "ifname"));
	for_each_row(link, links) {
		for_each_row(address, json_object_object_get(link, "addr_info"))
			if (!is_automatic_address(address))
				name_once(search, get_text(link, "ifname"), "the address",
					  get_text(address, "local"));
		find_guests(search, link);
	}
	return links;
}

static bool search_routes(struct search *search, GError **error)
{
	g_autoptr(json_object) routes =
		run_for_json(WORDS("ip", "-json", "route", "show", "table", "all"), error);
	struct json_object *route, *hop;

	for_each_row(route, routes) {
		if (is_automatic_route(route))
			continue;
		name_once(search, get_text(route, "dev"), "a route to", get_text(route, "dst"));
		for_each_row(hop, json_object_object_get(route, "nexthops"))
			name_once(search, get_text(hop, "dev"), "a route to", get_text(route, "dst"));
	}
	return routes;
}

/* Sysfs has no link to a VLAN, macvlan or ipvlan in another namespace. Only it knows its parent. */
static bool stands_on_card(const struct search *search, struct json_object *link, int home)
{
	struct json_object *namespace = json_object_object_get(link, "link_netnsid");
	int parent = json_object_get_int(json_object_object_get(link, "link_index"));

	return namespace && json_object_get_int(namespace) == home &&
	       g_hash_table_contains(search->indexes, GINT_TO_POINTER(parent));
}

static bool search_namespace(const struct namespace *namespace, void *data, GError **error)
{
	g_autoptr(json_object) links =
		run_for_json(WORDS("ip", "-json", "-details", "link", "show"), error);
	struct search *search = data;
	struct json_object *link;
	int home;

	/* In this order, since listing such a link is what gives our namespace a number here. */
	if (!links || !namespace_home_id(namespace, &home, error))
		return false;

	for_each_row(link, links) {
		bool own = !g_strcmp0(get_text(link, "parentdev"), search->function->address);

		search->own_elsewhere += own;
		if (own || stands_on_card(search, link, home) || is_ipoib_child(search, link))
			add_user(search->users, ELSEWHERE ": %s, in %s", get_text(link, "ifname"),
				 namespace->title);
	}
	return true;
}

bool find_network_users(GPtrArray *users, const struct function *function, GError **error)
{
	g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) indexes = g_hash_table_new(NULL, NULL);
	g_auto(GStrv) interfaces = list_folder("%s/net", function->path);
	unsigned int total = count_subfolders("%s/net", function->path);
	struct search search = { users, function, interfaces, names, indexes, named };

	if (!total)
		return true;

	for (char **name = interfaces; *name; name++)
		add_interface(&search, *name);
	if (!search_links(&search, error) || !search_routes(&search, error) ||
	    !visit_other_namespaces(search_namespace, &search, error))
		return false;

	/* One that only a socket keeps alive cannot be entered. */
	if (total > g_strv_length(interfaces) + search.own_elsewhere)
		add_user(users, ELSEWHERE);
	return true;
}
