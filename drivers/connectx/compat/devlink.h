/* SPDX-License-Identifier: GPL-2.0 */
/* Differences between kernels in devlink. See compat.h for the rule. */
#ifndef CX_COMPAT_DEVLINK_H
#define CX_COMPAT_DEVLINK_H

#include <net/devlink.h>

static inline int cx_param_keep_3(struct devlink *devlink, u32 id,
				  struct devlink_param_gset_ctx *ctx)
{
	return 0;
}

static inline int cx_param_keep_4(struct devlink *devlink, u32 id,
				  struct devlink_param_gset_ctx *ctx,
				  struct netlink_ext_ack *extack)
{
	return 0;
}

/* The setter of a parameter whose validate() admits only the present value. */
#define CX_PARAM_KEEP							\
	__builtin_choose_expr(__same_type(((struct devlink_param *)0)->set, \
					  &cx_param_keep_3),		\
			      cx_param_keep_3, cx_param_keep_4)

/* Setting a port's type moved from the instance's ops to the port's. */
#ifdef CX_HAVE_DEVLINK_PORT_OPS
#define CX_DEVLINK_TYPE_SETTER(...)
#define cx_devlink_port_register(devlink, port, index, setter) ({	\
	static const struct devlink_port_ops __ops = { .port_type_set = setter }; \
	devlink_port_register_with_ops(devlink, port, index, &__ops);	\
})
#else
#define CX_DEVLINK_TYPE_SETTER(setter)	.port_type_set = setter,
#define cx_devlink_port_register(devlink, port, index, ...) \
	devlink_port_register(devlink, port, index)
#endif

/* A netdev that names its port is tracked by devlink; older ones must be told. */
#ifdef SET_NETDEV_DEVLINK_PORT
static inline void cx_devlink_link_netdev(struct devlink_port *port,
					  struct net_device *netdev)
{
	SET_NETDEV_DEVLINK_PORT(netdev, port);
}

static inline void cx_devlink_tell_netdev(struct devlink_port *port,
					  struct net_device *netdev)
{
}
#else
static inline void cx_devlink_link_netdev(struct devlink_port *port,
					  struct net_device *netdev)
{
}

static inline void cx_devlink_tell_netdev(struct devlink_port *port,
					  struct net_device *netdev)
{
	if (netdev)
		devlink_port_type_eth_set(port, netdev);
	else
		devlink_port_type_clear(port);
}
#endif

#endif
