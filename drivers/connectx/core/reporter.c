// SPDX-License-Identifier: GPL-2.0
/* The devlink health reporter: what the administrator can ask about failures, and do. */
#include "compat/devlink.h"
#include "core/core.h"

/* @reported is NULL for the administrator's request. */
static int cx_reporter_recover(struct devlink_health_reporter *reporter, void *reported,
			       struct netlink_ext_ack *extack)
{
	struct cx_dev *dev = devlink_health_reporter_priv(reporter);
	int err = cx_service_recover(dev, !reported);

	if (err == -EINPROGRESS)
		NL_SET_ERR_MSG_MOD(extack, "The card is not ready, and will come up when it is");
	else if (err)
		NL_SET_ERR_MSG_MOD(extack, "Bring-up failed; the kernel's log says why");
	return err;
}

static int cx_reporter_diagnose(struct devlink_health_reporter *reporter, struct devlink_fmsg *fmsg,
				struct netlink_ext_ack *extack)
{
	struct cx_dev *dev = devlink_health_reporter_priv(reporter);
	struct cx_health_record record;

	cx_health_read(dev, &record);
	devlink_fmsg_string_pair_put(fmsg, "state", cx_state_name(dev));
	if (record.last_failure[0])
		devlink_fmsg_string_pair_put(fmsg, "last_failure", record.last_failure);
	if (record.firmware_report[0])
		devlink_fmsg_string_pair_put(fmsg, "firmware_report", record.firmware_report);
	return 0;
}

static int cx_reporter_dump(struct devlink_health_reporter *reporter, struct devlink_fmsg *fmsg,
			    void *unused, struct netlink_ext_ack *extack)
{
	return cx_reporter_diagnose(reporter, fmsg, extack);
}

static int cx_reporter_fail_on_request(struct devlink_health_reporter *reporter,
				       struct netlink_ext_ack *extack)
{
	cx_fail_and_reset(devlink_health_reporter_priv(reporter), CX_DRILL);
	return 0;
}

static const struct devlink_health_reporter_ops reporter_ops = {
	.name = CX_REPORTER,
	.recover = cx_reporter_recover,
	.diagnose = cx_reporter_diagnose,
	.dump = cx_reporter_dump,
	.test = cx_reporter_fail_on_request,
};

int cx_reporter_create(struct cx_dev *dev)
{
	cx_core(dev)->reporter = cx_devlink_reporter_create(cx_devlink(dev), &reporter_ops, dev);
	return PTR_ERR_OR_ZERO(cx_core(dev)->reporter);
}

void cx_reporter_destroy(struct cx_dev *dev)
{
	devlink_health_reporter_destroy(cx_core(dev)->reporter);
}
