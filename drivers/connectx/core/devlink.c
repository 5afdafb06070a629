// SPDX-License-Identifier: GPL-2.0
/* The function as devlink shows it, and the type of a port that can be either. */
#include <linux/slab.h>

#include "compat/devlink.h"
#include "core/core.h"

/**
 * DOC: Port types
 *
 * A port of an mlx4 card may be InfiniBand or Ethernet. ``devlink port set``
 * chooses, or leaves it to the cable: while such a port's link is down, the card
 * senses what is plugged in every three seconds. A change of type detaches the
 * clients and attaches them again, so both ports' users see the device go and
 * come back. The card is not reset. The choice outlasts recovery and suspend.
 */

#define SENSE_PERIOD	(3 * HZ)

struct cx_devlink {
	struct cx_dev *dev;

	/* Under the instance's lock. A refused request waits for the other port. */
	struct devlink_port *ports[CX_MAX_PORTS];
	u8 asked[CX_MAX_PORTS];
	u8 chosen[CX_MAX_PORTS];	/* the requests that were granted */
	unsigned long links_up;		/* bit N: port N needs no sensing */
	bool open;			/* the clients are ours to detach */
	struct notifier_block listener;
	struct delayed_work sense_work;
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

void cx_devlink_follow_netdev(struct cx_dev *dev, u32 number, struct net_device *netdev)
{
	cx_devlink_tell_netdev(cx_devlink_port(dev, number), netdev);
}

/* An Ethernet port gets its type from its netdev. */
static void show_types(struct cx_dev *dev, bool show)
{
	struct cx_port *port;

	cx_for_each_active_port(dev, port) {
		if (port->type != CX_PORT_IB)
			cx_devlink_follow_netdev(dev, port->number, NULL);
		else if (show)
			devlink_port_type_ib_set(cx_devlink_port(dev, port->number), NULL);
		else
			devlink_port_type_clear(cx_devlink_port(dev, port->number));
	}
}

static int switch_types(struct cx_dev *dev, const u8 *types)
{
	struct cx_port *port;
	int err;

	cx_clients_stop(dev);
	show_types(dev, false);
	cx_for_each_active_port(dev, port) {
		if (port->type != types[port->number - 1])
			cx_info(dev, "port %u is now %s\n", port->number,
				port->type == CX_PORT_IB ? "Ethernet" : "InfiniBand");
		port->type = types[port->number - 1];
		cx_forget_link(dev, port->number);
	}
	show_types(dev, true);

	err = dev->id->family->apply_ports(dev);
	if (!err && dev->devlink->open)
		err = cx_clients_start(dev);
	cx_must(dev, err, "changing the port types");
	return err;
}

/* Makes each port what @wanted says, or else what it was last allowed to be. */
static int settle_types(struct cx_devlink *dl, const u8 *wanted)
{
	struct cx_dev *dev = dl->dev;
	u8 types[CX_MAX_PORTS] = {};
	struct cx_port *port;
	bool changed = false;
	int err;

	cx_for_each_active_port(dev, port) {
		u8 *type = &types[port->number - 1];

		/* Sensing is for a port with no link, or one that was just set so. */
		*type = wanted[port->number - 1];
		if (!*type)
			*type = test_bit(port->number, &dl->links_up) ? port->type :
									port->possible_types;
	}
	dev->refusal[0] = '\0';
	err = dev->id->family->plan_ports(dev, types);
	if (err)
		return err;

	cx_for_each_active_port(dev, port) {
		port->possible_types = wanted[port->number - 1] ?: port->possible_types;
		changed |= port->type != types[port->number - 1];
	}
	return changed ? switch_types(dev, types) : 0;
}

static bool needs_sensing(struct cx_devlink *dl)
{
	const struct cx_port *port;

	if (!READ_ONCE(dl->open) || !dl->dev->id->family->plan_ports)
		return false;
	cx_for_each_active_port(dl->dev, port)
		if (port->possible_types == CX_PORT_AUTO &&
		    !test_bit(port->number, &dl->links_up))
			return !cx_dead(dl->dev);
	return false;
}

static void sense_later(struct cx_devlink *dl)
{
	if (needs_sensing(dl))
		queue_delayed_work(cx_service_queue, &dl->sense_work, SENSE_PERIOD);
}

static void sense(struct work_struct *work)
{
	struct cx_devlink *dl = container_of(work, struct cx_devlink, sense_work.work);
	static const u8 no_request[CX_MAX_PORTS];

	cx_lock(dl->dev);
	if (needs_sensing(dl))
		settle_types(dl, no_request);
	sense_later(dl);
	cx_unlock(dl->dev);
}

static int port_listener(struct notifier_block *nb, unsigned long event, void *data)
{
	struct cx_devlink *dl = container_of(nb, struct cx_devlink, listener);
	const struct cx_port *port = data;

	if (event == CX_EVENT_PORT_UP || event == CX_EVENT_PORT_DOWN) {
		assign_bit(port->number, &dl->links_up, event == CX_EVENT_PORT_UP);
		sense_later(dl);
	}
	return NOTIFY_OK;
}

/* Devlink gives this op no way to say why, so the reason goes to the log. */
static int port_type_set(struct devlink_port *devlink_port, enum devlink_port_type to)
{
	struct cx_devlink *dl = devlink_priv(devlink_port->devlink);
	struct cx_dev *dev = dl->dev;
	const struct cx_port *port = cx_port(dev, devlink_port->index);
	u8 type = to == DEVLINK_PORT_TYPE_IB ? CX_PORT_IB :
		  to == DEVLINK_PORT_TYPE_ETH ? CX_PORT_ETH : CX_PORT_AUTO;
	int err;

	if (to == DEVLINK_PORT_TYPE_NOTSET || to > DEVLINK_PORT_TYPE_IB)
		return -EINVAL;
	if (cx_dead(dev))
		return -ENODEV;
	if (!dev->id->family->plan_ports || port->supported_types != CX_PORT_AUTO) {
		if (type == port->type)
			return 0;
		cx_err(dev, "port %u can only be %s; its firmware is configured so, which mstconfig may change\n",
		       port->number, port->type == CX_PORT_IB ? "InfiniBand" : "Ethernet");
		return -EOPNOTSUPP;
	}

	dl->asked[port->number - 1] = type;
	err = settle_types(dl, dl->asked);
	if (err && dev->refusal[0]) {
		cx_err(dev, "cannot change the type of port %u: %s\n", port->number, dev->refusal);
		/* Ports that must be alike are set one after the other. */
		if (type == CX_PORT_AUTO)
			dl->asked[port->number - 1] = CX_PORT_NONE;
		return -EOPNOTSUPP;
	}
	for (int i = 0; i < CX_MAX_PORTS && !err; i++)
		dl->chosen[i] = dl->asked[i] ?: dl->chosen[i];
	memset(dl->asked, CX_PORT_NONE, sizeof(dl->asked));
	sense_later(dl);
	return err;
}

static int info_get(struct devlink *devlink, struct devlink_info_req *req,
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

static const struct devlink_ops ops = {
	CX_DEVLINK_TYPE_SETTER(port_type_set)
	.info_get = info_get,
};

static bool does_roce(struct devlink *devlink)
{
	const struct cx_devlink *dl = devlink_priv(devlink);

	return dl->dev->eth && cx_has(dl->dev, CX_F_ROCE);
}

static int keep_roce(struct devlink *devlink, bool wanted, struct netlink_ext_ack *extack)
{
	if (wanted == does_roce(devlink))
		return 0;
	NL_SET_ERR_MSG_MOD(extack, "RoCE is on for exactly those Ethernet ports that can do it");
	return -EOPNOTSUPP;
}

CX_DEFINE_FIXED_FLAG(roce, does_roce, keep_roce)

/* Programs ask this of any ConnectX, before they choose how to use a port. */
static const struct devlink_param params[] = {
	DEVLINK_PARAM_GENERIC(ENABLE_ROCE, BIT(DEVLINK_PARAM_CMODE_RUNTIME),
			      CX_PARAM_OP(roce, get), CX_PARAM_OP(roce, set),
			      CX_PARAM_OP(roce, validate)),
};

/* A physical port's number ends its netdev's name, so only a label gives one. */
static int add_port(struct cx_dev *dev, const struct cx_port *port)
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
	err = cx_devl_port_register(cx_devlink(dev), devlink_port, port->number, port_type_set);
	if (err)
		kfree(devlink_port);
	else
		dev->devlink->ports[port->number - 1] = devlink_port;
	return err;
}

static void remove_ports(struct cx_devlink *dl)
{
	for (int i = 0; i < CX_MAX_PORTS; i++) {
		if (dl->ports[i])
			devl_port_unregister(dl->ports[i]);
		kfree(dl->ports[i]);
		dl->ports[i] = NULL;
	}
}

/* New firmware may no longer allow a choice, and the port is then as it says. */
static void restore_types(struct cx_devlink *dl)
{
	const struct cx_port *port;

	cx_for_each_active_port(dl->dev, port)
		if (port->supported_types != CX_PORT_AUTO)
			dl->chosen[port->number - 1] = CX_PORT_NONE;
	if (memchr_inv(dl->chosen, CX_PORT_NONE, sizeof(dl->chosen)))
		settle_types(dl, dl->chosen);
}

int cx_devlink_start(struct cx_dev *dev)
{
	struct cx_devlink *dl = dev->devlink;
	struct cx_port *port;
	int err;

	cx_for_each_active_port(dev, port) {
		err = add_port(dev, port);
		if (err) {
			remove_ports(dl);
			return err;
		}
	}
	show_types(dev, true);

	dl->links_up = 0;
	restore_types(dl);
	WRITE_ONCE(dl->open, true);
	cx_listen(dev, &dl->listener);
	sense_later(dl);
	return 0;
}

/* The sensing work needs our lock, so it is left to find nothing to do. */
void cx_devlink_stop(struct cx_dev *dev)
{
	cx_unlisten(dev, &dev->devlink->listener);
	WRITE_ONCE(dev->devlink->open, false);
	show_types(dev, false);
	remove_ports(dev->devlink);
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
	dev->devlink->listener.notifier_call = port_listener;
	INIT_DELAYED_WORK(&dev->devlink->sense_work, sense);

	err = devlink_params_register(devlink, params, ARRAY_SIZE(params));
	if (err)
		devlink_free(devlink);
	return err;
}

void cx_devlink_destroy(struct cx_dev *dev)
{
	cancel_delayed_work_sync(&dev->devlink->sense_work);
	devlink_params_unregister(cx_devlink(dev), params, ARRAY_SIZE(params));
	devlink_free(cx_devlink(dev));
}
