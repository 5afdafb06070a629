// SPDX-License-Identifier: GPL-2.0
/* The temperatures of the card and of its module. A card works without them. */
#include <linux/hwmon.h>
#include <linux/slab.h>

#include "priv.h"

/* Linux 6.1's headers have neither register. */
#define REG_MTCAP		0x9009
#define REG_MTMP		0x900a

struct mtcap {
	u8 reserved[8];
	__be64 sensors;			/* a bit for each index */
};

struct mtmp {
	__be32 index;
	__be32 now;
	__be32 highest;			/* with the next two flags */
	__be32 critical;
	u8 reserved[8];
	char name[8];
};

#define KEEP_HIGHEST		BIT(31)
#define FORGET_HIGHEST		BIT(30)
#define MILLIDEGREES		125
#define FIRST_MODULE_SENSOR	64
#define MOST_SENSORS		(FIRST_MODULE_SENSOR + 1)

struct cx_mlx5_hwmon {
	struct cx_mlx5_dev *mdev;
	struct device *device;
	unsigned int count;
	struct {
		u16 index;
		char label[sizeof("sensor65535")];
	} sensor[MOST_SENSORS];

	u32 attributes[MOST_SENSORS + 1];
	struct hwmon_channel_info temperatures;
	const struct hwmon_channel_info *channels[2];
	struct hwmon_chip_info chip;
};

static int cx_mlx5_mtmp_read(struct cx_mlx5_dev *mdev, u16 index, struct mtmp *mtmp)
{
	*mtmp = (struct mtmp) { .index = cpu_to_be32(index) };
	return cx_mlx5_reg_read(mdev, REG_MTMP, mtmp, sizeof(*mtmp));
}

/* A write also sets the thresholds, so it starts from what was read. */
static int cx_mlx5_mtmp_flag(struct cx_mlx5_dev *mdev, struct mtmp *mtmp, u32 flags)
{
	mtmp->highest |= cpu_to_be32(flags);
	return cx_mlx5_reg_write(mdev, REG_MTMP, mtmp, sizeof(*mtmp));
}

static long cx_mlx5_millidegrees(__be32 field)
{
	return (s16)be32_to_cpu(field) * MILLIDEGREES;
}

static int cx_mlx5_hwmon_read(struct device *device, enum hwmon_sensor_types type, u32 attribute,
			      int channel, long *value)
{
	struct cx_mlx5_hwmon *hwmon = dev_get_drvdata(device);
	struct mtmp mtmp;
	int err = cx_mlx5_mtmp_read(hwmon->mdev, hwmon->sensor[channel].index, &mtmp);

	*value = cx_mlx5_millidegrees(attribute == hwmon_temp_input ? mtmp.now :
				      attribute == hwmon_temp_highest ? mtmp.highest : mtmp.critical);
	return err;
}

static int cx_mlx5_hwmon_label(struct device *device, enum hwmon_sensor_types type, u32 attribute,
			       int channel, const char **label)
{
	struct cx_mlx5_hwmon *hwmon = dev_get_drvdata(device);

	*label = hwmon->sensor[channel].label;
	return 0;
}

static int cx_mlx5_hwmon_forget(struct device *device, enum hwmon_sensor_types type, u32 attribute,
				int channel, long value)
{
	struct cx_mlx5_hwmon *hwmon = dev_get_drvdata(device);
	struct mtmp mtmp;
	int err = cx_mlx5_mtmp_read(hwmon->mdev, hwmon->sensor[channel].index, &mtmp);

	return err ?: cx_mlx5_mtmp_flag(hwmon->mdev, &mtmp, KEEP_HIGHEST | FORGET_HIGHEST);
}

static umode_t cx_mlx5_hwmon_mode(const void *hwmon, enum hwmon_sensor_types type, u32 attribute,
				  int channel)
{
	return attribute == hwmon_temp_reset_history ? 0200 : 0444;
}

static const struct hwmon_ops cx_mlx5_hwmon_ops = {
	.is_visible = cx_mlx5_hwmon_mode,
	.read = cx_mlx5_hwmon_read,
	.read_string = cx_mlx5_hwmon_label,
	.write = cx_mlx5_hwmon_forget,
};

/* A module with no sensor, such as a copper cable's, reads as 0. */
static void cx_mlx5_hwmon_add(struct cx_mlx5_hwmon *hwmon, u16 index)
{
	typeof(&hwmon->sensor[0]) sensor = &hwmon->sensor[hwmon->count];
	struct mtmp mtmp;

	if (cx_mlx5_mtmp_read(hwmon->mdev, index, &mtmp) ||
	    (index >= FIRST_MODULE_SENSOR && !cx_mlx5_millidegrees(mtmp.now)))
		return;

	sensor->index = index;
	if (mtmp.name[0])
		memcpy(sensor->label, mtmp.name, sizeof(mtmp.name));
	else
		snprintf(sensor->label, sizeof(sensor->label), "sensor%u", index);
	hwmon->attributes[hwmon->count] = HWMON_T_INPUT | HWMON_T_CRIT | HWMON_T_LABEL;
	if (!cx_mlx5_mtmp_flag(hwmon->mdev, &mtmp, KEEP_HIGHEST))
		hwmon->attributes[hwmon->count] |= HWMON_T_HIGHEST | HWMON_T_RESET_HISTORY;
	hwmon->count++;
}

static void cx_mlx5_hwmon_find_sensors(struct cx_mlx5_hwmon *hwmon)
{
	const struct cx_port *port = cx_port(&hwmon->mdev->dev, 1);
	struct mtcap mtcap = {};
	u8 module;

	if (cx_mlx5_reg_read(hwmon->mdev, REG_MTCAP, &mtcap, sizeof(mtcap)))
		return;
	for (u16 index = 0; index < FIRST_MODULE_SENSOR; index++)
		if (be64_to_cpu(mtcap.sensors) & BIT_ULL(index))
			cx_mlx5_hwmon_add(hwmon, index);
	if (port && !cx_mlx5_module_number(hwmon->mdev, port, &module))
		cx_mlx5_hwmon_add(hwmon, FIRST_MODULE_SENSOR + module);
}

/* MCAM's mask has a bit for each register from 0x9000, the lowest last. */
static bool cx_mlx5_has_sensors(struct cx_mlx5_dev *mdev)
{
	u32 mcam[MLX5_ST_SZ_DW(mcam_reg)] = {};
	const __be32 *mask = MLX5_ADDR_OF(mcam_reg, mcam, mng_access_reg_cap_mask);

	return MLX5_CAP_GEN(mdev, mcam_reg) && !cx_mlx5_read(mdev, MCAM, mcam) &&
	       be32_to_cpu(mask[3]) & BIT(REG_MTMP & 0xff);
}

int cx_mlx5_hwmon_start(struct cx_dev *dev)
{
	struct cx_mlx5_hwmon *hwmon;

	if (!IS_REACHABLE(CONFIG_HWMON) || !cx_mlx5_has_sensors(to_cx_mlx5(dev)))
		return 0;
	hwmon = kzalloc(sizeof(*hwmon), GFP_KERNEL);
	if (!hwmon)
		return -ENOMEM;

	hwmon->mdev = to_cx_mlx5(dev);
	cx_mlx5_hwmon_find_sensors(hwmon);
	hwmon->temperatures = (struct hwmon_channel_info) { hwmon_temp, hwmon->attributes };
	hwmon->channels[0] = &hwmon->temperatures;
	hwmon->chip = (struct hwmon_chip_info) { &cx_mlx5_hwmon_ops, hwmon->channels };
	/* Under the stock driver's name, which dashboards match. */
	if (hwmon->count)
		hwmon->device = hwmon_device_register_with_info(&dev->pdev->dev, "mlx5", hwmon,
								&hwmon->chip, NULL);
	if (IS_ERR_OR_NULL(hwmon->device))
		kfree(hwmon);
	else
		cx_mlx5_priv_of(dev)->hwmon = hwmon;
	return 0;
}

void cx_mlx5_hwmon_stop(struct cx_dev *dev)
{
	struct cx_mlx5_hwmon *hwmon = cx_mlx5_priv_of(dev)->hwmon;

	if (IS_REACHABLE(CONFIG_HWMON) && hwmon)
		hwmon_device_unregister(hwmon->device);
	kfree(hwmon);
}
