// SPDX-License-Identifier: GPL-2.0
/*
 * verbs-stress PCI-ADDRESS SEED SECONDS: keeps a worker process busy on one card,
 * and ends it at seeded moments, in each of three ways in turn. It goes on for
 * SECONDS, and at least once through the three. Until it is disturbed, a worker
 * must succeed in all that it does. The last line counts what was done.
 */
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "device.h"
#include "pattern.h"
#include "stress.h"

#define DRIVER "connectx_core"
#define MOST_TASKS 60		/* of one worker */
#define TICK_US 20000
#define PATIENCE_TICKS (300 * 1000000 / TICK_US)

enum ending { KILLED, UNBOUND_RUNNING, UNBOUND_STOPPED, ENDINGS };

static const char *address;

static void write_file(const char *folder, const char *file, const char *text)
{
	char *path;
	int fd;

	check(asprintf(&path, "/sys/bus/pci/%s/%s", folder, file) > 0, "no memory");
	fd = open(path, O_WRONLY);
	check(fd >= 0 && write(fd, text, strlen(text)) > 0, "writing %s: %m", path);
	close(fd);
	free(path);
}

/* The card's RDMA device, or NULL. */
static char *device_name(void)
{
	char pattern[128], *name = NULL;
	glob_t found;

	snprintf(pattern, sizeof(pattern), "/sys/bus/pci/devices/%s/infiniband/*", address);
	if (!glob(pattern, 0, NULL, &found))
		name = strdup(basename(found.gl_pathv[0]));
	globfree(&found);
	return name;
}

static bool port_is_active(const char *name)
{
	char path[128];
	int state = 0;
	FILE *file;

	snprintf(path, sizeof(path), "/sys/class/infiniband/%s/ports/1/state", name);
	file = fopen(path, "r");
	if (!file)
		return false;
	if (fscanf(file, "%d", &state) != 1)
		state = 0;
	fclose(file);
	return state == IBV_PORT_ACTIVE;
}

static void await_device(void)
{
	for (int tick = 0; !(chosen.name = device_name()) || !port_is_active(chosen.name); tick++) {
		check(tick < PATIENCE_TICKS, "%s has no active port", address);
		usleep(TICK_US);
	}
}

static void await_tasks(pid_t worker, struct progress *progress, long count)
{
	long seen = 0;
	int idle = 0, status;

	while (seen < count) {
		usleep(TICK_US);
		if (waitpid(worker, &status, WNOHANG))
			fail("a worker ended with status %#x: %s", status,
			     progress->verdict.reason);
		idle = progress->tasks == seen ? idle + 1 : 0;
		check(idle < PATIENCE_TICKS, "a worker is stuck");
		seen = progress->tasks;
	}
}

/* The process is left alone meanwhile, so unbinding must not wait for it. */
static void rebind(void)
{
	write_file("drivers/" DRIVER, "unbind", address);
	check(!device_name(), "the device outlasts its driver");
	write_file("drivers/" DRIVER, "bind", address);
	await_device();
}

static long run_worker(struct progress *progress, uint64_t *random, enum ending ending)
{
	uint64_t seed = random_next(random);
	pid_t worker;

	memset(progress, 0, sizeof(*progress));
	worker = fork();
	check(worker >= 0, "fork: %m");
	if (!worker)
		worker_run(progress, seed);

	await_tasks(worker, progress, 1 + random_below(random, MOST_TASKS));
	if (ending == UNBOUND_STOPPED)
		must(kill(worker, SIGSTOP));
	if (ending != KILLED)
		rebind();
	must(kill(worker, SIGKILL));
	check(waitpid(worker, NULL, 0) == worker, "waitpid: %m");
	return progress->tasks;
}

int main(int argc, char **argv)
{
	struct progress *progress = mmap(NULL, PAGE, PROT_READ | PROT_WRITE,
					 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	long workers, rebinds = 0, tasks = 0;
	char folder[64];
	uint64_t random;
	time_t end;

	if (argc != 4)
		conclude(FAILED, "usage: verbs-stress PCI-ADDRESS SEED SECONDS");
	check(progress != MAP_FAILED, "mmap: %m");
	address = argv[1];
	random = atol(argv[2]);
	end = time(NULL) + atol(argv[3]);

	snprintf(folder, sizeof(folder), "devices/%s", address);
	write_file(folder, "driver_override", DRIVER);
	await_device();
	for (workers = 0; workers < ENDINGS || time(NULL) < end; workers++) {
		doing("worker %ld", workers);
		tasks += run_worker(progress, &random, workers % ENDINGS);
		rebinds += workers % ENDINGS != KILLED;
	}
	printf("%ld tasks by %ld workers, %ld rebinds\n", tasks, workers, rebinds);
	return 0;
}
