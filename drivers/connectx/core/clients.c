// SPDX-License-Identifier: GPL-2.0
/* The auxiliary devices to which the eth and ib modules bind. */
#include <linux/idr.h>
#include <linux/slab.h>

#include <connectx/client.h>

#include "core/core.h"

struct cx_adev {
	struct auxiliary_device adev;
	struct cx_client client;
	char name[12];

	/* Under the device's lock, which probe and remove are called with. */
	const struct cx_client_driver *driver;
	bool may_run;			/* firmware is there for the client */
	bool running;			/* it has resumed */
};

#define to_cx_adev(p)	container_of(p, struct cx_adev, adev)

static DEFINE_IDA(cx_adev_ids);

static int cx_adev_resume(struct cx_adev *adev)
{
	int err;

	device_lock_assert(&adev->adev.dev);
	err = adev->driver->resume(&adev->client);
	adev->running = !err;
	return err;
}

static void cx_adev_suspend(struct cx_adev *adev, bool returns)
{
	device_lock_assert(&adev->adev.dev);
	if (!adev->running)
		return;
	cx_begin_removal(adev->client.dev);
	adev->driver->suspend(&adev->client, returns);
	cx_end_removal(adev->client.dev);
	adev->running = false;
}

/**
 * cx_client_remove() - the remove() of every client
 * @aux: the auxiliary device
 */
void cx_client_remove(struct auxiliary_device *aux)
{
	struct cx_adev *adev = to_cx_adev(aux);

	cx_adev_suspend(adev, false);
	if (adev->driver->release)
		adev->driver->release(&adev->client);
	kfree(adev->client.state);
	adev->driver = NULL;
}
EXPORT_SYMBOL_GPL(cx_client_remove);

/**
 * cx_client_probe() - the probe() of every client
 * @aux: the auxiliary device
 * @id: its driver_data becomes &cx_client.family
 *
 * Return: 0, also if the function is down and the client is to resume later.
 */
int cx_client_probe(struct auxiliary_device *aux, const struct auxiliary_device_id *id)
{
	const struct cx_client_driver *driver =
		container_of(aux->dev.driver, struct cx_client_driver, aux.driver);
	struct cx_adev *adev = to_cx_adev(aux);
	int err;

	adev->client.family = (const void *)id->driver_data;
	adev->client.state = kzalloc(driver->state_size, GFP_KERNEL);
	if (!adev->client.state)
		return -ENOMEM;
	adev->driver = driver;

	err = adev->may_run ? cx_adev_resume(adev) : 0;
	if (err)
		cx_client_remove(aux);
	return err;
}
EXPORT_SYMBOL_GPL(cx_client_probe);

static void cx_adev_free(struct device *device)
{
	struct auxiliary_device *aux = to_auxiliary_dev(device);

	ida_free(&cx_adev_ids, aux->id);
	kfree(to_cx_adev(aux));
}

static int cx_adev_add(struct cx_dev *dev, const char *role, struct cx_adev **added)
{
	struct cx_adev *adev = kzalloc(sizeof(*adev), GFP_KERNEL);
	int id, err;

	if (!adev)
		return -ENOMEM;
	id = ida_alloc(&cx_adev_ids, GFP_KERNEL);
	if (id < 0) {
		kfree(adev);
		return id;
	}

	snprintf(adev->name, sizeof(adev->name), "%s_%s", dev->id->family->name, role);
	adev->client.dev = dev;
	adev->may_run = true;
	adev->adev.id = id;
	adev->adev.name = adev->name;
	adev->adev.dev.parent = &dev->pdev->dev;
	adev->adev.dev.release = cx_adev_free;

	err = auxiliary_device_init(&adev->adev);
	if (err) {
		cx_adev_free(&adev->adev.dev);
		return err;
	}
	err = auxiliary_device_add(&adev->adev);
	if (err) {
		auxiliary_device_uninit(&adev->adev);
		return err;
	}
	*added = adev;
	return 0;
}

static void cx_adev_delete(struct cx_adev **adev)
{
	if (!*adev)
		return;
	auxiliary_device_delete(&(*adev)->adev);
	auxiliary_device_uninit(&(*adev)->adev);
	*adev = NULL;
}

static int cx_adev_start(struct cx_dev *dev, const char *role, struct cx_adev **slot)
{
	struct cx_adev *adev = *slot;
	bool bound = false;
	int err = 0;

	if (adev) {
		device_lock(&adev->adev.dev);
		bound = adev->driver;
		if (bound)
			err = cx_adev_resume(adev);
		adev->may_run = bound && !err;
		device_unlock(&adev->adev.dev);
	}
	if (bound)
		return err;

	/* A client that could not be probed may do better with this firmware. */
	cx_adev_delete(slot);
	return cx_adev_add(dev, role, slot);
}

static void cx_adev_stop(struct cx_adev *adev)
{
	if (!adev)
		return;
	device_lock(&adev->adev.dev);
	adev->may_run = false;
	cx_adev_suspend(adev, true);
	device_unlock(&adev->adev.dev);
}

static bool cx_has_ethernet(const struct cx_dev *dev)
{
	const struct cx_port *port;

	cx_for_each_active_port(dev, port)
		if (port->type == CX_PORT_ETH)
			return true;
	return false;
}

/* The netdevs come first and go last, since RoCE takes its addresses from them. */
int cx_clients_resume(struct cx_dev *dev)
{
	int err = 0;

	if (cx_has_ethernet(dev)) {
		err = cx_adev_start(dev, "eth", &cx_core(dev)->eth);
	} else if (cx_core(dev)->eth) {
		cx_info(dev, "its netdevs go, since no port is Ethernet now\n");
		cx_adev_delete(&cx_core(dev)->eth);
	}
	if (!err)
		err = cx_adev_start(dev, "ib", &cx_core(dev)->ib);
	if (err)
		cx_clients_suspend(dev);
	return err;
}

void cx_clients_suspend(struct cx_dev *dev)
{
	cx_adev_stop(cx_core(dev)->ib);
	cx_adev_stop(cx_core(dev)->eth);
}

void cx_clients_remove(struct cx_dev *dev)
{
	cx_adev_delete(&cx_core(dev)->ib);
	cx_adev_delete(&cx_core(dev)->eth);
}
