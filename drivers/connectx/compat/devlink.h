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

#endif
