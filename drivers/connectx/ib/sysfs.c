// SPDX-License-Identifier: GPL-2.0
/* The files that both families add to the RDMA core's, in the device's folder. */
#include "ib/device.h"

static ssize_t cx_board_id_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", cx_ib_sysfs_dev(device)->dev->caps.board_id);
}

static ssize_t cx_hca_type_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "MT%u\n", cx_ib_sysfs_dev(device)->dev->id->device);
}

static ssize_t cx_hw_rev_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%x\n", cx_ib_sysfs_dev(device)->node.hw_rev);
}

struct device_attribute cx_ib_attr_board_id = __ATTR(board_id, 0444, cx_board_id_show, NULL);
struct device_attribute cx_ib_attr_hca_type = __ATTR(hca_type, 0444, cx_hca_type_show, NULL);
struct device_attribute cx_ib_attr_hw_rev = __ATTR(hw_rev, 0444, cx_hw_rev_show, NULL);

static struct attribute *cx_attrs[] = {
	&cx_ib_attr_board_id.attr,
	&cx_ib_attr_hca_type.attr,
	&cx_ib_attr_hw_rev.attr,
	NULL
};

const struct attribute_group cx_ib_sysfs_group = { .attrs = cx_attrs };
