// SPDX-License-Identifier: GPL-2.0
/* Whether moving a card would cut something off. It may be the host's only network. */
#include <stdio.h>
#include <sys/sysmacros.h>

#include "host/processes.h"
#include "host/system.h"
#include "host/users.h"

void add_user(GPtrArray *users, const char *format, ...)
{
	g_autofree char *phrase = FORMATTED(format);

	if (!g_ptr_array_find_with_equal_func(users, phrase, g_str_equal, NULL))
		g_ptr_array_add(users, g_steal_pointer(&phrase));
}

/* Nothing shows what a virtual machine or a driver in user space does with a card. */
static void find_other_driver(GPtrArray *users, const struct function *function)
{
	g_autofree char *driver = function_driver(function);

	if (driver && !g_strv_contains(WORDS(OUR_DRIVER, "mlx4_core", "mlx5_core"), driver))
		add_user(users, "%s holds it", driver);
}

static void find_functions(GPtrArray *users, const struct function *function)
{
	g_auto(GStrv) entries = list_folder("%s", function->path);

	for (char **entry = entries; *entry; entry++) {
		if (g_str_has_prefix(*entry, "virtfn"))
			add_user(users, "it has virtual functions");
		else if (strstr(*entry, ".sf."))
			add_user(users, "it has subfunctions");
	}
}

/* On a BlueField's own processor, the driver of a physical function also serves the host's. */
static void find_host(GPtrArray *users, const struct function *function)
{
	g_auto(GStrv) board = match_attribute("BlueField", "/sys/class/dmi/id/product_name");

	if (board && g_str_has_prefix(function->chip->name, "BlueField") &&
	    path_exists("%s/driver", function->path) && !path_exists("%s/physfn", function->path))
		add_user(users, "the host of this BlueField depends on it");
}

static bool is_below(const struct function *function, const char *class, const char *name)
{
	g_autofree char *path = g_build_filename("/sys", class, name, NULL);
	g_autofree char *place = g_file_read_link(path, NULL);
	g_autofree char *folder = g_strdup_printf("/%s/", function->address);

	return place && strstr(place, folder);
}

/* SRP and iSER put their SCSI hosts below the function. SRP needs no IP address. */
static void find_scsi_disks(GPtrArray *users, const struct function *function)
{
	g_auto(GStrv) hosts = list_folder("/sys/class/scsi_host");
	g_auto(GStrv) disks = list_folder("/sys/block");

	for (char **host = hosts; *host; host++) {
		g_autofree char *driver = read_attribute("/sys/class/scsi_host/%s/proc_name", *host);

		if (is_below(function, "class/scsi_host", *host))
			add_user(users, "it serves SCSI %s (%s)", *host, driver ?: "unnamed");
	}
	for (char **disk = disks; *disk; disk++)
		if (is_below(function, "block", *disk))
			add_user(users, "it serves the disk %s", *disk);
}

/* A device file, which a container may have under any name. */
struct node {
	dev_t number;
	char name[32];
};

static void add_node(GArray *nodes, const char *folder, const char *name, const char *title)
{
	g_autofree char *text = read_attribute("%s/%s/dev", folder, name);
	unsigned int major, minor;
	struct node node;

	if (!text || sscanf(text, "%u:%u", &major, &minor) != 2)
		return;
	node.number = makedev(major, minor);
	g_strlcpy(node.name, title, sizeof(node.name));
	g_array_append_val(nodes, node);
}

static GArray *nodes_of(const struct function *function)
{
	static const char *const classes[] = { "infiniband_verbs", "infiniband_mad", "vfio-dev" };
	g_autofree char *group = read_link_name("%s/iommu_group", function->path);
	GArray *nodes = g_array_new(false, false, sizeof(struct node));

	for (size_t i = 0; i < ARRAY_SIZE(classes); i++) {
		g_auto(GStrv) names = list_folder("%s/%s", function->path, classes[i]);
		g_autofree char *folder = g_build_filename(function->path, classes[i], NULL);

		for (char **name = names; *name; name++)
			add_node(nodes, folder, *name, *name);
	}
	if (group && path_exists("%s/vfio-dev", function->path))
		add_node(nodes, "/sys/class/vfio", group, "its VFIO group");
	return nodes;
}

static void find_open_files(GPtrArray *users, const struct function *function)
{
	g_autoptr(GArray) nodes = nodes_of(function);
	g_autoptr(GArray) files = open_files_find();

	for_each_item(struct open_file, file, files) {
		for_each_item(struct node, node, nodes) {
			g_autofree char *process = NULL;

			if (file->device != node->number)
				continue;
			process = process_title(file->pid);
			add_user(users, "%s has %s open", process, node->name);
		}
	}
}

bool require_unused(const struct function *function, bool force, GError **error)
{
	g_autoptr(GPtrArray) users = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GError) rdma_doubt = NULL;
	g_autoptr(GError) network_doubt = NULL;
	g_autofree char *list = NULL;

	if (force)
		return true;

	find_other_driver(users, function);
	find_functions(users, function);
	find_host(users, function);
	find_scsi_disks(users, function);
	find_open_files(users, function);
	if (!find_rdma_users(users, function, &rdma_doubt))
		add_user(users, "its RDMA users are unknown (%s)", rdma_doubt->message);
	if (!find_network_users(users, function, &network_doubt))
		add_user(users, "its network users are unknown (%s)", network_doubt->message);
	if (!users->len)
		return true;

	g_ptr_array_add(users, NULL);
	list = g_strjoinv("; ", (char **)users->pdata);
	return fail(error, "%s stays where it is: %s; --force moves it anyway", function->address,
		    list);
}
