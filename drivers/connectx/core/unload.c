// SPDX-License-Identifier: GPL-2.0
/*
 * Unloading a module. The driver core would remove its devices one after
 * another, and so wait CX_REMOVAL_MS for each frozen card in turn.
 */
#include <connectx/client.h>

#include "core/core.h"

static ASYNC_DOMAIN_EXCLUSIVE(unloading);

struct cx_device_job {
	const struct device_driver *driver;
	async_func_t run;
};

static int cx_schedule_for_device(struct device *device, void *data)
{
	const struct cx_device_job *job = data;

	if (READ_ONCE(device->driver) == job->driver)
		async_schedule_domain(job->run, get_device(device), &unloading);
	return 0;
}

/* @run gets a reference to a device that may have changed drivers meanwhile. */
void cx_for_devices_in_parallel(const struct device_driver *driver, async_func_t run)
{
	struct cx_device_job job = { driver, run };

	/* Not the driver's own list: whoever leaves that waits for its walkers. */
	bus_for_each_dev(driver->bus, NULL, &job, cx_schedule_for_device);
	async_synchronize_full_domain(&unloading);
}

/* No other driver can have taken a client's device. */
static void cx_unbind_client(void *device, async_cookie_t cookie)
{
	device_release_driver(device);
	put_device(device);
}

/**
 * cx_client_unregister() - unbind a client from all functions at once
 * @driver: as it was registered
 */
void cx_client_unregister(struct cx_client_driver *driver)
{
	cx_for_devices_in_parallel(&driver->aux.driver, cx_unbind_client);
	auxiliary_driver_unregister(&driver->aux);
}
EXPORT_SYMBOL_GPL(cx_client_unregister);
