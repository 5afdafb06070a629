// SPDX-License-Identifier: GPL-2.0
/* The function's devlink instance: its versions, its parameter, and reloading it. */
#include "compat/devlink.h"
#include "core/core.h"

static int cx_info_get(struct devlink *devlink, struct devlink_info_req *req,
		       struct netlink_ext_ack *extack)
{
	struct cx_dev *dev = cx_devlink_owner(devlink);
	const struct cx_caps *caps = &dev->caps;
	char version[sizeof("65535.65535.65535")];
	int err = cx_devlink_name_driver(req);

	if (err || !cx_start(dev)->described)
		return err;
	snprintf(version, sizeof(version), "%u.%u.%u", caps->fw_major, caps->fw_minor,
		 caps->fw_patch);
	err = devlink_info_version_fixed_put(req, DEVLINK_INFO_VERSION_GENERIC_FW_PSID,
					     caps->board_id);
	if (err)
		return err;
	/* Scripts that were written for a ConnectX know it by this name. */
	err = devlink_info_version_running_put(req, "fw.version", version);
	if (err)
		return err;
	return devlink_info_version_running_put(req, DEVLINK_INFO_VERSION_GENERIC_FW, version);
}

static int cx_devlink_reload_down(struct devlink *devlink, bool netns_change,
				  enum devlink_reload_action action,
				  enum devlink_reload_limit limit, struct netlink_ext_ack *extack)
{
	struct cx_dev *dev = cx_devlink_owner(devlink);
	int err;

	if (netns_change) {
		NL_SET_ERR_MSG_MOD(extack, "Move the netdev and the RDMA device with ip and rdma");
		return -EOPNOTSUPP;
	}
	err = cx_service_reload_down(dev);
	if (err)
		NL_SET_ERR_MSG_MOD(extack, "The card is being started, reset or removed");
	return err;
}

static int cx_devlink_reload_up(struct devlink *devlink, enum devlink_reload_action action,
				enum devlink_reload_limit limit, u32 *performed,
				struct netlink_ext_ack *extack)
{
	struct cx_dev *dev = cx_devlink_owner(devlink);
	int err = cx_service_reload_up(dev);

	*performed = BIT(action);
	if (err)
		NL_SET_ERR_MSG_MOD(extack, "The card has not come up yet; the kernel's log says why");
	return err;
}

static const struct devlink_ops ops = {
	CX_DEVLINK_TYPE_SETTER(cx_devlink_port_type_set)
	.info_get = cx_info_get,
	.reload_actions = BIT(DEVLINK_RELOAD_ACTION_DRIVER_REINIT),
	.reload_down = cx_devlink_reload_down,
	.reload_up = cx_devlink_reload_up,
};

static bool cx_does_roce(struct devlink *devlink)
{
	struct cx_dev *dev = cx_devlink_owner(devlink);

	return cx_start(dev)->described && cx_core(dev)->eth && cx_has(dev, CX_F_ROCE);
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

int cx_devlink_create(struct cx_dev *dev)
{
	struct devlink *devlink = devlink_alloc(&ops, sizeof(dev), &dev->pdev->dev);
	int err;

	if (!devlink)
		return -ENOMEM;
	*(struct cx_dev **)devlink_priv(devlink) = dev;
	cx_core(dev)->devlink = devlink;
	cx_devlink_allow_reload(devlink);

	err = devlink_params_register(devlink, params, ARRAY_SIZE(params));
	if (err)
		devlink_free(devlink);
	return err;
}

void cx_devlink_destroy(struct cx_dev *dev)
{
	devlink_params_unregister(cx_devlink(dev), params, ARRAY_SIZE(params));
	devlink_free(cx_devlink(dev));
}

int cx_devlink_register(struct cx_dev *dev)
{
	devlink_register(cx_devlink(dev));
	return 0;
}

void cx_devlink_unregister(struct cx_dev *dev)
{
	devlink_unregister(cx_devlink(dev));
}
