// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel has no list of namespaces. One is found through what keeps it alive:
 * a mount, a thread or an open file.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/net_namespace.h>
#include <linux/nsfs.h>
#include <linux/rtnetlink.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/namespaces.h"
#include "host/processes.h"
#include "host/system.h"

#define HOME		"/proc/self/ns/net"
#define NAMED		"/run/netns/"
/* A line of mountinfo. */
#define MOUNTED		"^\\S+ \\S+ \\S+ net:\\[\\d+\\] (\\S+)"

struct place {
	char *path;
	char *title;
};

struct finder {
	GArray *places;
	GHashTable *seen;	/* the inodes of namespaces of any type */
};

static void place_clear(void *data)
{
	struct place *place = data;

	g_free(place->path);
	g_free(place->title);
}

static bool is_new(struct finder *finder, const char *path)
{
	struct stat status;

	return !stat(path, &status) &&
	       g_hash_table_add(finder->seen, GSIZE_TO_POINTER(status.st_ino));
}

/* One with no @name is called after the process @pid. */
__printf(4, 5)
static void add_place(struct finder *finder, const char *name, pid_t pid, const char *format, ...)
{
	g_autofree char *path = FORMATTED(format);
	g_autofree char *process = NULL;
	struct place place;

	if (!is_new(finder, path))
		return;

	process = process_title(pid);
	place.title = name ? g_strdup(name) : g_strconcat("that of ", process, NULL);
	place.path = g_steal_pointer(&path);
	g_array_append_val(finder->places, place);
}

static void add_mounts(struct finder *finder, pid_t pid)
{
	g_auto(GStrv) lines = NULL;
	g_autofree char *mounts = g_strdup_printf("/proc/%d/ns/mnt", pid);
	g_autofree char *text = NULL;

	if (!is_new(finder, mounts))
		return;

	text = read_attribute("/proc/%d/mountinfo", pid);
	lines = g_strsplit(text ?: "", "\n", -1);
	for (char **line = lines; *line; line++) {
		g_auto(GStrv) mount = match_groups(MOUNTED, *line);
		g_autofree char *path = NULL;
		const char *name;

		if (!mount)
			continue;
		path = g_strcompress(mount[1]);
		name = g_str_has_prefix(path, NAMED) ? path + strlen(NAMED) : path;
		add_place(finder, name, pid, "/proc/%d/root%s", pid, path);
	}
}

static void add_threads(struct finder *finder, pid_t pid)
{
	g_auto(GStrv) threads = list_folder("/proc/%d/task", pid);

	for (char **thread = threads; *thread; thread++)
		add_place(finder, NULL, pid, "/proc/%d/task/%s/ns/net", pid, *thread);
}

/* Of struct place. A namespace that can be reached in several ways gets the best title. */
static GArray *find_places(void)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) files = open_files_find();
	g_autoptr(GArray) pids = processes_find();
	struct finder finder = { g_array_new(false, false, sizeof(struct place)), seen };

	g_array_set_clear_func(finder.places, place_clear);
	is_new(&finder, HOME);
	add_mounts(&finder, getpid());
	for_each_item(pid_t, pid, pids)
		add_threads(&finder, *pid);
	for_each_item(pid_t, pid, pids)
		add_mounts(&finder, *pid);
	for_each_item(struct open_file, file, files)
		if (!file->device)
			add_place(&finder, NULL, file->pid, "/proc/%d/fd/%d", file->pid,
				  file->descriptor);
	return finder.places;
}

static void close_file(int *file)
{
	if (*file >= 0)
		close(*file);
}

bool visit_other_namespaces(bool (*visit)(const struct namespace *namespace, void *data,
					  GError **error),
			    void *data, GError **error)
{
	int home __cleanup(close_file) = open(HOME, O_RDONLY | O_CLOEXEC);
	g_autoptr(GArray) places = find_places();

	for_each_item(struct place, place, places) {
		int file __cleanup(close_file) = open(place->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
		struct namespace namespace = { place->title, home };
		bool visited;

		/* It has gone since, or is a namespace of another type. */
		if (file < 0 || ioctl(file, NS_GET_NSTYPE) != CLONE_NEWNET)
			continue;
		if (setns(file, CLONE_NEWNET))
			return fail(error, "entering %s: %s", place->title, g_strerror(errno));

		visited = visit(&namespace, data, error);
		if (setns(home, CLONE_NEWNET))
			g_error("leaving %s: %s", place->title, g_strerror(errno));
		if (!visited)
			return false;
	}
	return true;
}

/* ip(8) can ask this only about a namespace that has a name. */
bool namespace_home_id(const struct namespace *namespace, int *id, GError **error)
{
	int route __cleanup(close_file) = -1;
	struct {
		struct nlmsghdr header;
		u8 family[NLMSG_ALIGN(sizeof(struct rtgenmsg))];
		struct rtattr attribute;
		int value;
	} message = {
		.header = { sizeof(message), RTM_GETNSID, NLM_F_REQUEST },
		.attribute = { RTA_LENGTH(sizeof(int)), NETNSA_FD },
		.value = namespace->home,
	};

	route = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
	if (route < 0 || send(route, &message, sizeof(message), 0) < 0 ||
	    recv(route, &message, sizeof(message), 0) < 0)
		return fail(error, "netlink in %s: %s", namespace->title, g_strerror(errno));
	if (message.header.nlmsg_type != RTM_NEWNSID || message.attribute.rta_type != NETNSA_NSID)
		return fail(error, "netlink in %s: RTM_GETNSID is refused", namespace->title);

	*id = message.value;
	return true;
}
