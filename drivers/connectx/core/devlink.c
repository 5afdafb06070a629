// SPDX-License-Identifier: GPL-2.0
/* The function as devlink shows it. */
#include <linux/slab.h>

#include "compat/devlink.h"
#include "core/core.h"

struct cx_devlink {
	struct cx_dev *dev;

	/* Under the instance's lock. */
	struct devlink_port *ports[CX_MAX_PORTS];
	bool open;			/* the capabilities are known */
};

struct devlink *cx_devlink(struct cx_dev *dev)
{
	return priv_to_devlink(dev->devlink);
}

void cx_lock(struct cx_dev *dev)
{
	devl_lock(cx_devlink(dev));
}

void cx_unlock(struct cx_dev *dev)
{
	devl_unlock(cx_devlink(dev));
}

struct devlink_port *cx_devlink_port(struct cx_dev *dev, u32 number)
{
	return dev->devlink->ports[number - 1];
}
EXPORT_SYMBOL_GPL(cx_devlink_port);

void cx_netdev_prepare(struct cx_dev *dev, u32 number, struct net_device *netdev)
{
	SET_NETDEV_DEV(netdev, &dev->pdev->dev);
	netdev->dev_port = number - 1;
	cx_devlink_link_netdev(cx_devlink_port(dev, number), netdev);
}
EXPORT_SYMBOL_GPL(cx_netdev_prepare);

void cx_devlink_follow_netdev(struct cx_dev *dev, u32 number, struct net_device *netdev,
			      bool attached)
{
	cx_devlink_tell_netdev(cx_devlink_port(dev, number), netdev, attached);
}

/* An Ethernet port gets its type from its netdev. */
void cx_devlink_show_types(struct cx_dev *dev, bool show)
{
	struct cx_port *port;

	cx_for_each_active_port(dev, port) {
		if (port->type != CX_PORT_IB)
			cx_devlink_await_netdev(cx_devlink_port(dev, port->number));
		else if (show)
			devlink_port_type_ib_set(cx_devlink_port(dev, port->number), NULL);
		else
			devlink_port_type_clear(cx_devlink_port(dev, port->number));
	}
}

static int cx_port_type_set(struct devlink_port *devlink_port, enum devlink_port_type to)
{
	struct cx_devlink *dl = devlink_priv(devlink_port->devlink);

	switch (to) {
	case DEVLINK_PORT_TYPE_IB:
		return cx_port_set_type(dl->dev, devlink_port->index, CX_PORT_IB);
	case DEVLINK_PORT_TYPE_ETH:
		return cx_port_set_type(dl->dev, devlink_port->index, CX_PORT_ETH);
	case DEVLINK_PORT_TYPE_AUTO:
		return cx_port_set_type(dl->dev, devlink_port->index, CX_PORT_AUTO);
	default:
		return -EINVAL;
	}
}

static int cx_info_get(struct devlink *devlink, struct devlink_info_req *req,
		       struct netlink_ext_ack *extack)
{
	const struct cx_devlink *dl = devlink_priv(devlink);
	const struct cx_caps *caps = &dl->dev->caps;
	char version[sizeof("65535.65535.65535")];
	int err = cx_devlink_name_driver(req);

	if (err || !dl->open)
		return err;
	snprintf(version, sizeof(version), "%u.%u.%u", caps->fw_major, caps->fw_minor,
		 caps->fw_patch);
	return devlink_info_version_fixed_put(req, DEVLINK_INFO_VERSION_GENERIC_FW_PSID,
					      caps->board_id) ?:
	       /* Scripts that were written for a ConnectX know it by this name. */
	       devlink_info_version_running_put(req, "fw.version", version) ?:
	       devlink_info_version_running_put(req, DEVLINK_INFO_VERSION_GENERIC_FW,
						version);
}

static int cx_devlink_reload_down(struct devlink *devlink, bool netns_change,
				  enum devlink_reload_action action,
				  enum devlink_reload_limit limit, struct netlink_ext_ack *extack)
{
	const struct cx_devlink *dl = devlink_priv(devlink);
	int err;

	if (netns_change) {
		NL_SET_ERR_MSG_MOD(extack, "Move the netdev and the RDMA device with ip and rdma");
		return -EOPNOTSUPP;
	}
	err = cx_service_reload_down(dl->dev);
	if (err)
		NL_SET_ERR_MSG_MOD(extack, "The card is being started, reset or removed");
	return err;
}

static int cx_devlink_reload_up(struct devlink *devlink, enum devlink_reload_action action,
				enum devlink_reload_limit limit, u32 *performed,
				struct netlink_ext_ack *extack)
{
	const struct cx_devlink *dl = devlink_priv(devlink);
	int err = cx_service_reload_up(dl->dev);

	*performed = BIT(action);
	if (err)
		NL_SET_ERR_MSG_MOD(extack, "The card has not come up yet; the kernel's log says why");
	return err;
}

static const struct devlink_ops ops = {
	CX_DEVLINK_TYPE_SETTER(cx_port_type_set)
	.info_get = cx_info_get,
	.reload_actions = BIT(DEVLINK_RELOAD_ACTION_DRIVER_REINIT),
	.reload_down = cx_devlink_reload_down,
	.reload_up = cx_devlink_reload_up,
};

static bool cx_does_roce(struct devlink *devlink)
{
	const struct cx_devlink *dl = devlink_priv(devlink);

	return dl->open && dl->dev->eth && cx_has(dl->dev, CX_F_ROCE);
}

static int cx_keep_roce(struct devlink *devlink, bool wanted, struct netlink_ext_ack *extack)
{
	if (wanted == cx_does_roce(devlink))
		return 0;
	NL_SET_ERR_MSG_MOD(extack, "RoCE is on for exactly those Ethernet ports that can do it");
	return -EOPNOTSUPP;
}

CX_DEFINE_FIXED_FLAG(roce, cx_does_roce, cx_keep_roce)

/* Programs ask this of any ConnectX, before they choose how to use a port. */
static const struct devlink_param params[] = {
	DEVLINK_PARAM_GENERIC(ENABLE_ROCE, BIT(DEVLINK_PARAM_CMODE_RUNTIME),
			      CX_PARAM_OP(roce, get), CX_PARAM_OP(roce, set),
			      CX_PARAM_OP(roce, validate)),
};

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
	err = cx_devl_port_register(cx_devlink(dev), devlink_port, port->number, cx_port_type_set);
	if (err)
		kfree(devlink_port);
	else
		dev->devlink->ports[port->number - 1] = devlink_port;
	return err;
}

static void cx_remove_ports(struct cx_devlink *dl)
{
	for (int i = 0; i < CX_MAX_PORTS; i++) {
		if (dl->ports[i])
			devl_port_unregister(dl->ports[i]);
		kfree(dl->ports[i]);
		dl->ports[i] = NULL;
	}
}

int cx_devlink_start(struct cx_dev *dev)
{
	struct cx_devlink *dl = dev->devlink;
	struct cx_port *port;
	int err;

	cx_for_each_active_port(dev, port) {
		err = cx_add_port(dev, port);
		if (err) {
			cx_remove_ports(dl);
			return err;
		}
	}
	cx_devlink_show_types(dev, true);

	err = cx_port_types_start(dev);
	if (err) {
		cx_devlink_show_types(dev, false);
		cx_remove_ports(dl);
		return err;
	}
	dl->open = true;
	return 0;
}

void cx_devlink_stop(struct cx_dev *dev)
{
	cx_port_types_stop(dev);
	dev->devlink->open = false;
	cx_devlink_show_types(dev, false);
	cx_remove_ports(dev->devlink);
}

int cx_devlink_create(struct cx_dev *dev)
{
	struct devlink *devlink;
	int err;

	devlink = devlink_alloc(&ops, sizeof(struct cx_devlink), &dev->pdev->dev);
	if (!devlink)
		return -ENOMEM;
	dev->devlink = devlink_priv(devlink);
	dev->devlink->dev = dev;
	cx_devlink_allow_reload(devlink);

	err = cx_port_types_create(dev);
	if (err)
		goto free_devlink;
	err = devlink_params_register(devlink, params, ARRAY_SIZE(params));
	if (err)
		goto destroy_types;
	return 0;

destroy_types:
	cx_port_types_destroy(dev);
free_devlink:
	devlink_free(devlink);
	return err;
}

void cx_devlink_destroy(struct cx_dev *dev)
{
	cx_port_types_destroy(dev);
	devlink_params_unregister(cx_devlink(dev), params, ARRAY_SIZE(params));
	devlink_free(cx_devlink(dev));
}
