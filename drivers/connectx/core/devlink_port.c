// SPDX-License-Identifier: GPL-2.0
/* The ports as devlink shows them, for one start of firmware. */
#include <linux/slab.h>

#include "compat/devlink.h"
#include "core/core.h"

int cx_devlink_port_type_set(struct devlink_port *devlink_port, enum devlink_port_type to)
{
	struct cx_dev *dev = cx_devlink_owner(devlink_port->devlink);

	switch (to) {
	case DEVLINK_PORT_TYPE_IB:
		return cx_port_set_type(dev, devlink_port->index, CX_PORT_IB);
	case DEVLINK_PORT_TYPE_ETH:
		return cx_port_set_type(dev, devlink_port->index, CX_PORT_ETH);
	case DEVLINK_PORT_TYPE_AUTO:
		return cx_port_set_type(dev, devlink_port->index, CX_PORT_AUTO);
	default:
		return -EINVAL;
	}
}

/* A physical port's number ends its netdev's name, so only a label gives one. */
static int cx_add_port(struct cx_dev *dev, const struct cx_port *port)
{
	struct devlink_port *devlink_port = kzalloc(sizeof(*devlink_port), GFP_KERNEL);
	const struct cx_family *family = dev->id->family;
	struct devlink_port_attrs attrs = {};
	int err;

	if (!devlink_port)
		return -ENOMEM;
	if (dev->id->vf) {
		attrs.flavour = DEVLINK_PORT_FLAVOUR_VIRTUAL;
		devlink_port_attrs_set(devlink_port, &attrs);
	} else if (family->port_label) {
		attrs.flavour = DEVLINK_PORT_FLAVOUR_PHYSICAL;
		attrs.phys.port_number = family->port_label(dev, port);
		devlink_port_attrs_set(devlink_port, &attrs);
	}
	err = cx_devl_port_register(cx_devlink(dev), devlink_port, port->number,
				    cx_devlink_port_type_set);
	if (err)
		kfree(devlink_port);
	else
		cx_start(dev)->devlink_ports[port->number - 1] = devlink_port;
	return err;
}

static void cx_remove_ports(struct cx_dev *dev)
{
	struct devlink_port **ports = cx_start(dev)->devlink_ports;

	for (int i = 0; i < CX_MAX_PORTS; i++) {
		if (ports[i])
			devl_port_unregister(ports[i]);
		kfree(ports[i]);
		ports[i] = NULL;
	}
}

int cx_devlink_ports_start(struct cx_dev *dev)
{
	struct cx_port *port;
	int err;

	cx_for_each_active_port(dev, port) {
		err = cx_add_port(dev, port);
		if (err) {
			cx_remove_ports(dev);
			return err;
		}
	}
	cx_devlink_show_types(dev, true);

	err = cx_port_types_start(dev);
	if (err) {
		cx_devlink_show_types(dev, false);
		cx_remove_ports(dev);
		return err;
	}
	cx_start(dev)->described = true;
	return 0;
}

void cx_devlink_ports_stop(struct cx_dev *dev)
{
	cx_port_types_stop(dev);
	cx_start(dev)->described = false;
	cx_devlink_show_types(dev, false);
	cx_remove_ports(dev);
}
