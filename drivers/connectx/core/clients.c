// SPDX-License-Identifier: GPL-2.0
/* The auxiliary devices to which the eth and ib modules bind. */
#include <linux/idr.h>
#include <linux/slab.h>

#include "core/core.h"

static DEFINE_IDA(client_ids);

static void client_release(struct device *device)
{
	struct auxiliary_device *adev = to_auxiliary_dev(device);

	ida_free(&client_ids, adev->id);
	kfree(container_of(adev, struct cx_adev, adev));
}

static int client_add(struct cx_dev *dev, const char *role, struct cx_adev **added)
{
	struct cx_adev *client;
	int id, err;

	client = kzalloc(sizeof(*client), GFP_KERNEL);
	if (!client)
		return -ENOMEM;

	id = ida_alloc(&client_ids, GFP_KERNEL);
	if (id < 0) {
		kfree(client);
		return id;
	}

	snprintf(client->name, sizeof(client->name), "%s_%s",
		 dev->id->family->name, role);
	client->dev = dev;
	client->adev.id = id;
	client->adev.name = client->name;
	client->adev.dev.parent = &dev->pdev->dev;
	client->adev.dev.release = client_release;

	err = auxiliary_device_init(&client->adev);
	if (err) {
		client_release(&client->adev.dev);
		return err;
	}
	err = auxiliary_device_add(&client->adev);
	if (err) {
		auxiliary_device_uninit(&client->adev);
		return err;
	}
	*added = client;
	return 0;
}

static void client_remove(struct cx_adev **client)
{
	if (!*client)
		return;
	auxiliary_device_delete(&(*client)->adev);
	auxiliary_device_uninit(&(*client)->adev);
	*client = NULL;
}

static bool has_ethernet(const struct cx_dev *dev)
{
	const struct cx_port *port;

	cx_for_each_active_port(dev, port)
		if (port->type == CX_PORT_ETH)
			return true;
	return false;
}

/* The netdevs come first and go last, since RoCE takes its addresses from them. */
int cx_clients_start(struct cx_dev *dev)
{
	int err = has_ethernet(dev) ? client_add(dev, "eth", &dev->eth) : 0;

	err = err ?: client_add(dev, "ib", &dev->ib);
	if (err)
		cx_clients_stop(dev);
	return err;
}

void cx_clients_stop(struct cx_dev *dev)
{
	client_remove(&dev->ib);
	client_remove(&dev->eth);
}
