// SPDX-License-Identifier: GPL-2.0
/* The temperature sensors: the chip's, and one for the module in the port. */
#include "pci/pci.h"
#include "registers.h"

#define UNITS_PER_DEGREE	8
#define CRITICAL_DEGREES	105
#define FIRST_MODULE_SENSOR	64

bool mlx5_has_sensors(const struct hca *hca)
{
	return hca_setting(hca, "firmware.sensors") && !pci_is_virtual(hca->card);
}

static bool read_mtcap(const struct access_request *access)
{
	IFC_SET(mtcap_reg, access->out, sensor_count, 1);
	IFC_SET(mtcap_reg, access->out, sensor_map, BIT(0));
	return mlx5_supported(access->command, "MTCAP", true, mlx5_has_sensors(access->hca));
}

static bool names_a_sensor(const struct access_request *access)
{
	unsigned int index = IFC_GET(mtmp_reg, access->in, sensor_index);

	if (index && index != FIRST_MODULE_SENSOR)
		return mlx5_refuse(access->command, BAD_PARAMETER, "there is no sensor %u", index);
	return mlx5_supported(access->command, "MTMP", true, mlx5_has_sensors(access->hca));
}

static bool read_mtmp(const struct access_request *access)
{
	unsigned int index = IFC_GET(mtmp_reg, access->in, sensor_index);
	const struct thermometer *chip = &access->hca->card->node->thermometer;
	int now = index ? hca_setting(access->hca, "firmware.module_temperature") : chip->now;

	IFC_SET(mtmp_reg, access->out, sensor_index, index);
	IFC_SET(mtmp_reg, access->out, temperature, now * UNITS_PER_DEGREE);
	IFC_SET(mtmp_reg, access->out, mte, !index && chip->keeps_highest);
	IFC_SET(mtmp_reg, access->out, max_temperature, (index ? now : chip->highest) * UNITS_PER_DEGREE);
	IFC_SET(mtmp_reg, access->out, temp_threshold_hi, CRITICAL_DEGREES * UNITS_PER_DEGREE);
	if (!index)
		memcpy(IFC_AT(mtmp_reg, access->out, sensor_name_hi), "asic", 4);
	return names_a_sensor(access);
}

static bool write_mtmp(const struct access_request *access)
{
	struct thermometer *chip = &access->hca->card->node->thermometer;

	if (!names_a_sensor(access) ||
	    !mlx5_within(access->command, "temp_threshold_hi",
			 IFC_GET(mtmp_reg, access->in, temp_threshold_hi),
			 CRITICAL_DEGREES * UNITS_PER_DEGREE, CRITICAL_DEGREES * UNITS_PER_DEGREE))
		return false;
	if (IFC_GET(mtmp_reg, access->in, sensor_index))
		return true;
	if (IFC_GET(mtmp_reg, access->in, mtr) || !chip->keeps_highest)
		chip->highest = chip->now;
	chip->keeps_highest = IFC_GET(mtmp_reg, access->in, mte);
	return true;
}

const struct hca_register mlx5_sensor_registers[] = {
	{ 0x9009, "MTCAP", IFC_SIZE(mtcap_reg), read_mtcap },
	{ 0x900a, "MTMP", IFC_SIZE(mtmp_reg), read_mtmp, write_mtmp },
	{ }
};
