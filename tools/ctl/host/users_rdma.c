// SPDX-License-Identifier: GPL-2.0
/* The users of a card's RDMA device, from the objects that rdma(8) lists. */
#include "host/processes.h"
#include "host/system.h"
#include "host/users.h"

/*
 * These have objects on an idle card. IPoIB is judged by its interfaces, and a QP
 * that rdma_cm made by the owner of its connection.
 */
#define ALWAYS_THERE \
	WORDS("ib_core", "ib_ipoib", "rdma_cm", "mlx4_ib", "mlx5_ib", OUR_MODULE)
/* These take a PD on every device as they load. */
#define TAKE_A_PD	WORDS("ib_srp", "ib_srpt", "rds_rdma")

/* An end of a connection is ADDRESS:PORT, or [ADDRESS]:PORT. */
static char *host_of(struct json_object *connection, const char *end)
{
	g_auto(GStrv) parts = match_groups("^\\[?(.*?)\\]?:\\d+$", get_text(connection, end) ?: "");

	return g_strdup(parts ? parts[1] : "");
}

/* The kernel offers such a listener every device, and so the card again after its move. */
static bool listens_everywhere(struct json_object *connection)
{
	g_autofree char *host = host_of(connection, "src-addr");

	return !g_strcmp0(get_text(connection, "state"), "LISTEN") &&
	       g_strv_contains(WORDS("0.0.0.0", "::"), host);
}

static void add_nvme_disks(GPtrArray *users, const char *controller)
{
	g_auto(GStrv) entries = list_folder("/sys/class/nvme/%s", controller);

	add_user(users, "it serves the NVMe controller %s", controller);
	for (char **entry = entries; *entry; entry++) {
		/* With multipath, nvme0c1n2 is a path to nvme0n2. */
		g_auto(GStrv) parts = match_groups("^(nvme\\d+)(?:c\\d+)?(n\\d+)$", *entry);

		if (parts)
			add_user(users, "it serves the disk %s%s", parts[1], parts[2]);
	}
}

/* Sysfs does not tie a controller to a card, but it gives the target's address. */
static void find_nvme_controllers(GPtrArray *users, struct json_object *connection)
{
	g_auto(GStrv) controllers = list_folder("/sys/class/nvme");
	g_autofree char *target = host_of(connection, "dst-addr");

	for (char **name = controllers; *name; name++) {
		g_auto(GStrv) address = match_attribute("^traddr=([^,%]+)",
							"/sys/class/nvme/%s/address", *name);
		g_autofree char *transport = read_attribute("/sys/class/nvme/%s/transport", *name);

		if (!g_strcmp0(transport, "rdma") && address && !strcmp(address[1], target))
			add_nvme_disks(users, *name);
	}
}

static gboolean starts_with(const void *phrase, const void *start)
{
	return g_str_has_prefix(phrase, start);
}

/* Most are named already, by their open files; but a mapping too keeps a context alive. */
static void add_process(GPtrArray *users, pid_t pid)
{
	g_autofree char *process = process_title(pid);

	if (!g_ptr_array_find_with_equal_func(users, process, starts_with, NULL))
		add_user(users, "%s has RDMA objects on it", process);
}

static void add_owner(GPtrArray *users, const char *kind, struct json_object *object)
{
	pid_t pid = json_object_get_int(json_object_object_get(object, "pid"));
	const char *module = get_text(object, "comm");

	if (listens_everywhere(object))
		return;
	if (pid) {
		add_process(users, pid);
		return;
	}
	if (!module || g_strv_contains(ALWAYS_THERE, module))
		return;
	if (!strcmp(kind, "pd") && g_strv_contains(TAKE_A_PD, module))
		return;

	add_user(users, "the kernel's %s uses it", module);
	if (!strcmp(module, "nvme_rdma") && !strcmp(kind, "cm_id"))
		find_nvme_controllers(users, object);
}

bool find_rdma_users(GPtrArray *users, const struct function *function, GError **error)
{
	static const char *const kinds[][2] = { { "pd", "dev" }, { "cm_id", "link" }, { "qp", "link" } };
	g_autofree char *device = function_rdma_device(function);

	if (!device && count_subfolders("%s/infiniband", function->path))
		add_user(users, "its RDMA device is in another network namespace");

	for (size_t i = 0; device && i < ARRAY_SIZE(kinds); i++) {
		g_autoptr(json_object) objects = run_for_json(WORDS("rdma", "--json", "resource",
								    "show", kinds[i][0],
								    kinds[i][1], device), error);
		struct json_object *object;

		if (!objects)
			return false;
		for_each_row(object, objects)
			add_owner(users, kinds[i][0], object);
	}
	return true;
}
