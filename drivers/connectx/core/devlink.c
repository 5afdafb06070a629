// SPDX-License-Identifier: GPL-2.0
/* The function as devlink shows it: its firmware, and whether RoCE is on. */
#include "compat/devlink.h"
#include "core/core.h"

static struct cx_dev **dev_slot(struct devlink *devlink)
{
	return devlink_priv(devlink);
}

static int info_get(struct devlink *devlink, struct devlink_info_req *req,
		    struct netlink_ext_ack *extack)
{
	const struct cx_dev *dev = *dev_slot(devlink);
	const struct cx_caps *caps = &dev->caps;
	char version[sizeof("65535.65535.65535")];

	snprintf(version, sizeof(version), "%u.%u.%u", caps->fw_major, caps->fw_minor,
		 caps->fw_patch);
	return devlink_info_version_fixed_put(req, DEVLINK_INFO_VERSION_GENERIC_FW_PSID,
					      caps->board_id) ?:
	       devlink_info_version_running_put(req, DEVLINK_INFO_VERSION_GENERIC_FW,
						version);
}

static const struct devlink_ops ops = {
	.info_get = info_get,
};

/* Programs ask this of any ConnectX, before they choose how to use a port. */
static int roce_get(struct devlink *devlink, u32 id, struct devlink_param_gset_ctx *ctx)
{
	ctx->val.vbool = false;
	return 0;
}

static int roce_validate(struct devlink *devlink, u32 id, union devlink_param_value value,
			 struct netlink_ext_ack *extack)
{
	if (!value.vbool)
		return 0;
	NL_SET_ERR_MSG_MOD(extack, "This driver does not support RoCE");
	return -EOPNOTSUPP;
}

static const struct devlink_param params[] = {
	DEVLINK_PARAM_GENERIC(ENABLE_ROCE, BIT(DEVLINK_PARAM_CMODE_RUNTIME), roce_get,
			      CX_PARAM_KEEP, roce_validate),
};

int cx_devlink_start(struct cx_dev *dev)
{
	int err;

	dev->devlink = devlink_alloc(&ops, sizeof(dev), &dev->pdev->dev);
	if (!dev->devlink)
		return -ENOMEM;
	*dev_slot(dev->devlink) = dev;

	err = devlink_params_register(dev->devlink, params, ARRAY_SIZE(params));
	if (err) {
		devlink_free(dev->devlink);
		return err;
	}
	devlink_register(dev->devlink);
	return 0;
}

void cx_devlink_stop(struct cx_dev *dev)
{
	devlink_unregister(dev->devlink);
	devlink_params_unregister(dev->devlink, params, ARRAY_SIZE(params));
	devlink_free(dev->devlink);
}
