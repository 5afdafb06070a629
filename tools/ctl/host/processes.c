// SPDX-License-Identifier: GPL-2.0

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "host/processes.h"
#include "host/system.h"

GArray *processes_find(void)
{
	g_auto(GStrv) entries = list_folder("/proc");
	GArray *pids = g_array_new(false, false, sizeof(pid_t));

	for (char **entry = entries; *entry; entry++) {
		pid_t pid = atoi(*entry);

		if (pid)
			g_array_append_val(pids, pid);
	}
	return pids;
}

static void add_files(GArray *files, pid_t pid, dev_t nsfs)
{
	g_auto(GStrv) descriptors = list_folder("/proc/%d/fd", pid);

	for (char **number = descriptors; *number; number++) {
		g_autofree char *path = g_strdup_printf("/proc/%d/fd/%s", pid, *number);
		struct open_file file = { pid, atoi(*number) };
		struct statx status;

		/* stat() would wait for a file server that has gone. */
		if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE, &status))
			continue;
		if (S_ISCHR(status.stx_mode))
			file.device = makedev(status.stx_rdev_major, status.stx_rdev_minor);
		if (file.device || makedev(status.stx_dev_major, status.stx_dev_minor) == nsfs)
			g_array_append_val(files, file);
	}
}

GArray *open_files_find(void)
{
	g_autoptr(GArray) pids = processes_find();
	GArray *files = g_array_new(false, false, sizeof(struct open_file));
	struct stat namespace = {};

	stat("/proc/self/ns/mnt", &namespace);
	for_each_item(pid_t, pid, pids)
		add_files(files, *pid, namespace.st_dev);
	return files;
}

char *process_title(pid_t pid)
{
	g_autofree char *name = read_attribute("/proc/%d/comm", pid);

	return g_strdup_printf("%s (pid %d)", name ?: "a process", pid);
}
