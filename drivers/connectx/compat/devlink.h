/* SPDX-License-Identifier: GPL-2.0 */
/* Differences between kernels in devlink. See compat.h for the rule. */
#ifndef CX_COMPAT_DEVLINK_H
#define CX_COMPAT_DEVLINK_H

#include <linux/rtnetlink.h>
#include <net/devlink.h>

/*
 * The ops of a boolean parameter that cannot be changed, each in its old and
 * its new form. @read(devlink) gives the value, and @check(devlink, value,
 * extack) refuses any other.
 */
#define CX_DEFINE_FIXED_FLAG(name, read, check)						\
static inline int name##_get_old(struct devlink *devlink, u32 id,			\
				 struct devlink_param_gset_ctx *ctx)			\
{											\
	ctx->val.vbool = read(devlink);							\
	return 0;									\
}											\
static inline int name##_get_new(struct devlink *devlink, u32 id,			\
				 struct devlink_param_gset_ctx *ctx,			\
				 struct netlink_ext_ack *extack)			\
{ return name##_get_old(devlink, id, ctx); }						\
static inline int name##_set_old(struct devlink *devlink, u32 id,			\
				 struct devlink_param_gset_ctx *ctx)			\
{ return 0; }										\
static inline int name##_set_new(struct devlink *devlink, u32 id,			\
				 struct devlink_param_gset_ctx *ctx,			\
				 struct netlink_ext_ack *extack)			\
{ return 0; }										\
static inline int name##_validate_old(struct devlink *devlink, u32 id,			\
				      union devlink_param_value value,			\
				      struct netlink_ext_ack *extack)			\
{ return check(devlink, value.vbool, extack); }						\
static inline int name##_validate_new(struct devlink *devlink, u32 id,			\
				      union devlink_param_value *value,			\
				      struct netlink_ext_ack *extack)			\
{ return check(devlink, value->vbool, extack); }

#define CX_PARAM_OP(name, op)								\
	__builtin_choose_expr(__same_type(((struct devlink_param *)0)->op,		\
					  &name##_##op##_old),				\
			      name##_##op##_old, name##_##op##_new)

/* A reporter with no grace period, which moved from the arguments to the ops. */
static inline struct devlink_health_reporter *
cx_devlink_reporter_create(struct devlink *devlink, const struct devlink_health_reporter_ops *ops,
			   void *priv)
{
	typeof(cx_devlink_reporter_create) *new = NULL;
	struct devlink_health_reporter *(*old)(struct devlink *devlink, typeof(ops) ops,
					       u64 grace_period, void *priv) = NULL;

	__builtin_choose_expr(__same_type(new, &devlink_health_reporter_create), new, old) =
		devlink_health_reporter_create;
	return new ? new(devlink, ops, priv) : old(devlink, ops, 0, priv);
}

/* Setting a port's type moved from the instance's ops to the port's. */
#ifdef CX_HAVE_DEVLINK_PORT_OPS
#define CX_DEVLINK_TYPE_SETTER(...)
#define cx_devl_port_register(devlink, port, index, setter) ({		\
	static const struct devlink_port_ops __ops = { .port_type_set = setter }; \
	devl_port_register_with_ops(devlink, port, index, &__ops);	\
})
#else
#define CX_DEVLINK_TYPE_SETTER(setter)	.port_type_set = setter,
#define cx_devl_port_register(devlink, port, index, ...) \
	devl_port_register(devlink, port, index)
#endif

/* Devlink came to report the driver's name by itself. */
#ifdef CX_HAVE_DRIVER_NAME_PUT
#define cx_devlink_name_driver(req)	devlink_info_driver_name_put(req, KBUILD_MODNAME)
#else
#define cx_devlink_name_driver(...)	0
#endif

#ifdef CX_HAVE_DEVLINK_FEATURES
#define cx_devlink_allow_reload(devlink)	devlink_set_features(devlink, DEVLINK_F_RELOAD)
#else
#define cx_devlink_allow_reload(...)	do { } while (0)
#endif

/* A netdev that names its port is tracked by devlink; older ones must be told. */
#ifdef SET_NETDEV_DEVLINK_PORT
static inline void cx_devlink_link_netdev(struct devlink_port *port,
					  struct net_device *netdev)
{
	SET_NETDEV_DEVLINK_PORT(netdev, port);
}

static inline void cx_devlink_await_netdev(struct devlink_port *port)
{
}

/*
 * Devlink notes a netdev only when that is registered, and allows no port to
 * outlast a reload. It has no call for a netdev that does, so this makes the note.
 */
static inline void cx_devlink_tell_netdev(struct devlink_port *port,
					  struct net_device *netdev, bool attached)
{
	cancel_delayed_work_sync(&port->type_warn_dw);
	rtnl_lock();
	netdev->devlink_port = attached ? port : NULL;
	spin_lock_bh(&port->type_lock);
	port->type = attached ? DEVLINK_PORT_TYPE_ETH : DEVLINK_PORT_TYPE_NOTSET;
	port->type_eth.netdev = NULL;
	if (attached && net_eq(dev_net(netdev), devlink_net(port->devlink))) {
		port->type_eth.netdev = netdev;
		port->type_eth.ifindex = netdev->ifindex;
		strscpy(port->type_eth.ifname, netdev->name, sizeof(port->type_eth.ifname));
	}
	spin_unlock_bh(&port->type_lock);
	rtnl_unlock();
}
#else
static inline void cx_devlink_link_netdev(struct devlink_port *port,
					  struct net_device *netdev)
{
}

static inline void cx_devlink_await_netdev(struct devlink_port *port)
{
	devlink_port_type_clear(port);
	/* These kernels WARN after an hour, though a netdev is optional here. */
	cancel_delayed_work_sync(&port->type_warn_dw);
}

static inline void cx_devlink_tell_netdev(struct devlink_port *port,
					  struct net_device *netdev, bool attached)
{
	if (attached)
		devlink_port_type_eth_set(port, netdev);
	else
		cx_devlink_await_netdev(port);
}
#endif

#endif
