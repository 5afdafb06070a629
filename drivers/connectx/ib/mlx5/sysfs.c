// SPDX-License-Identifier: GPL-2.0
/* The files of an mlx5 device that say how much memory the card holds. */
#include "priv.h"

/* In units of 4 KiB, lent to firmware. */
static ssize_t cx_mlx5_fw_pages_show(struct device *device, struct device_attribute *attr,
				     char *buf)
{
	return sysfs_emit(buf, "%u\n", READ_ONCE(cx_ib_sysfs_dev(device)->dev->firmware_pages));
}

/* In system pages, pinned by processes' regions. */
static ssize_t cx_mlx5_reg_pages_show(struct device *device, struct device_attribute *attr,
				      char *buf)
{
	struct cx_mlx5_ib_dev *mibdev = to_cx_mlx5_ibdev(cx_ib_sysfs_dev(device));

	return sysfs_emit(buf, "%ld\n", atomic_long_read(&mibdev->reg_pages));
}

static struct device_attribute cx_mlx5_fw_pages =
	__ATTR(fw_pages, 0444, cx_mlx5_fw_pages_show, NULL);
static struct device_attribute cx_mlx5_reg_pages =
	__ATTR(reg_pages, 0444, cx_mlx5_reg_pages_show, NULL);

static struct attribute *cx_mlx5_attrs[] = {
	&cx_ib_attr_board_id.attr,
	&cx_ib_attr_hca_type.attr,
	&cx_ib_attr_hw_rev.attr,
	&cx_mlx5_fw_pages.attr,
	&cx_mlx5_reg_pages.attr,
	NULL
};

const struct attribute_group cx_mlx5_sysfs_group = { .attrs = cx_mlx5_attrs };
