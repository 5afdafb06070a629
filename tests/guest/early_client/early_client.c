// SPDX-License-Identifier: GPL-2.0
/* A kernel consumer that says what it finds on each RoCE port of a new device. */
#include <linux/module.h>
#include <rdma/ib_cache.h>

static int add(struct ib_device *device)
{
	union ib_gid gid;
	u32 port;

	rdma_for_each_port(device, port)
		if (rdma_protocol_roce(device, port))
			dev_info(&device->dev, "early client: %s\n",
				 rdma_query_gid(device, port, 0, &gid) ? "no GID" : "a GID");
	return 0;
}

static struct ib_client client = { .name = "early_client", .add = add };
module_driver(client, ib_register_client, ib_unregister_client);

MODULE_DESCRIPTION("Looks for a GID as soon as a device is registered");
MODULE_LICENSE("GPL");
