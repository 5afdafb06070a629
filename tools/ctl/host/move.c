// SPDX-License-Identifier: GPL-2.0

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "host/move.h"
#include "host/system.h"

#define POLL_US		50000
#define LOCK		"/run/cxctl.lock"

bool begin_moves(GError **error)
{
	int lock;

	if (geteuid())
		return fail(error, "moving a card needs root; try sudo");

	/* It stays open, and so locked, until the program ends. */
	lock = open(LOCK, O_CREAT | O_WRONLY | O_CLOEXEC, 0600);
	if (lock < 0 || flock(lock, LOCK_EX))
		return fail(error, LOCK ": %s", g_strerror(errno));
	hold_signals();
	return true;
}

static void read_override(const struct function *function, char *text, size_t size)
{
	g_autofree char *override = read_attribute("%s/driver_override", function->path);

	g_strlcpy(text, override && strcmp(override, "(null)") ? override : "", size);
}

void owner_read(const struct function *function, struct owner *owner)
{
	g_autofree char *driver = NULL;
	g_autofree char *rdma = NULL;

	/* This read waits for a probe that is under way, as one may be at boot. */
	read_override(function, owner->override, sizeof(owner->override));
	driver = function_driver(function);
	g_strlcpy(owner->driver, driver ?: "", sizeof(owner->driver));
	rdma = function_rdma_device(function);
	g_strlcpy(owner->rdma_device, rdma ?: "", sizeof(owner->rdma_device));
}

static bool set_override(const struct function *function, const char *driver, GError **error)
{
	return write_attribute(function->path, "driver_override", driver, error);
}

/* Leaves @function with no driver, and open to @next alone. */
static bool release(const struct function *function, const char *next, GError **error)
{
	return set_override(function, next, error) &&
	       (!path_exists("%s/driver", function->path) ||
		write_attribute(function->path, "driver/unbind", function->address, error));
}

static bool attach(const struct function *function, const char *driver, GError **error)
{
	g_autofree char *folder = g_strconcat(PCI_BUS "/drivers/", driver, NULL);

	return write_attribute(folder, "bind", function->address, error);
}

bool driver_is_loaded(void)
{
	return path_exists(PCI_BUS "/drivers/" OUR_DRIVER);
}

static bool is_open_to_us(const struct owner *owner)
{
	return !*owner->driver && (!*owner->override || !strcmp(owner->override, OUR_DRIVER));
}

/*
 * As it loads, the driver takes every card that has none. So for that moment those
 * are promised to the stock driver, which at boot may be about to claim them.
 */
bool driver_load(GError **error)
{
	g_autoptr(GArray) functions = functions_find();
	g_autofree struct owner *owners = g_new(struct owner, functions->len);
	struct function *function = (void *)functions->data;
	bool loaded;

	for (unsigned int i = 0; i < functions->len; i++) {
		g_autofree char *stock = g_strconcat(family_names[function[i].chip->family],
						     "_core", NULL);

		owner_read(&function[i], &owners[i]);
		if (is_open_to_us(&owners[i]))
			set_override(&function[i], stock, NULL);
	}
	loaded = run_program(WORDS("modprobe", OUR_MODULE), NULL, error);
	for (unsigned int i = 0; i < functions->len; i++)
		if (is_open_to_us(&owners[i]))
			set_override(&function[i], owners[i].override, NULL);

	if (!loaded)
		g_prefix_error(error, "the driver does not load, and cxctl doctor may know why: ");
	return loaded;
}

/* Firmware that is still starting lets the probe return, and bring-up goes on behind it. */
static bool await_rdma_device(const struct function *function, int seconds, GError **error)
{
	gint64 deadline = g_get_monotonic_time() + (gint64)seconds * G_USEC_PER_SEC;

	for (;; g_usleep(POLL_US)) {
		g_autofree char *state = read_attribute(DEBUGFS "/%s/state", function->address);
		g_autofree char *rdma = function_rdma_device(function);

		if (rdma && g_strcmp0(state, "starting"))
			return true;
		if (!function_is_ours(function) || (state && strcmp(state, "starting")))
			return fail(error, "no RDMA device appeared");
		if (interrupted())
			return fail(error, "interrupted");
		if (g_get_monotonic_time() > deadline)
			return fail(error, "its firmware has not started after %d s", seconds);
	}
}

bool take(const struct function *function, int seconds, GError **error)
{
	g_autoptr(GError) cause = NULL;
	g_auto(GStrv) lines = NULL;
	int log = kernel_log_open(false);
	bool taken = release(function, OUR_DRIVER, &cause) &&
		     attach(function, OUR_DRIVER, &cause) &&
		     await_rdma_device(function, seconds, &cause);

	lines = kernel_log_finish(log);
	return taken || fail(error, "the driver refused %s: %s", function->address,
			     function_refusal(function, lines) ?: cause->message);
}

bool give_back(const struct function *function, const struct owner *owner, GError **error)
{
	if (!*owner->driver)
		return release(function, owner->override, error);

	/* The owner may have got the function by an override that has since been changed. */
	return release(function, owner->driver, error) && attach(function, owner->driver, error) &&
	       set_override(function, owner->override, error);
}

/* As udev would. A kernel may have no such module, or be told not to use it. */
static void offer_module(const char *name)
{
	run_program(WORDS("modprobe", "--use-blacklist", name), NULL, NULL);
}

bool give_away(const struct function *function, GError **error)
{
	g_autofree char *alias = read_attribute("%s/modalias", function->path);

	if (!release(function, "", error))
		return false;

	offer_module(alias);
	if (!path_exists("%s/driver", function->path) &&
	    !write_attribute(PCI_BUS, "drivers_probe", function->address, error))
		return false;

	/* Udev would load these too, but only after we have reported. */
	if (function->chip->family == MLX4)
		offer_module("mlx4_en");
	offer_module(function->chip->family == MLX4 ? "mlx4_ib" : "mlx5_ib");
	return true;
}

void keep_name(const struct function *function, const struct owner *owner)
{
	g_autofree char *given = function_rdma_device(function);
	g_autofree char *now = NULL;
	const char *old = owner->rdma_device;

	if (!*old || !g_strcmp0(given, old))
		return;
	if (!given) {
		remark("warning: %s is gone, and %s has no RDMA device now; cxctl doctor says why",
		       old, function->address);
		return;
	}

	/* Udev may be renaming it too, so only the outcome counts. */
	run_program(WORDS("rdma", "dev", "set", given, "name", old), NULL, NULL);
	now = function_rdma_device(function);
	if (now && strcmp(now, old))
		remark("warning: %s could not keep its name, and is now %s", old, now);
}
