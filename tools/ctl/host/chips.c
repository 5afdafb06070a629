// SPDX-License-Identifier: GPL-2.0

#include "host/chips.h"

#define CONNECTX_3	0x1003
#define FIRST_CHIP	0x6340

#define MLX4_VF(device, id, name)	{ device, MLX4, id, name " VF" }
#define MLX5_VF(device, id, name)	{ device, MLX5, id, name " VF", "cx6-ib-vf", "cx5-vf" }

const char *const family_names[] = { [MLX4] = "mlx4", [MLX5] = "mlx5", NULL };

/* Of the rows with one PCI ID, the first also stands for unknown revisions. */
static const struct chip chips[] = {
	{ FIRST_CHIP, MLX4, 0xa00190, "ConnectX", "cx1-ib", "cx2-ib" },
	{ FIRST_CHIP, MLX4, 0xb00190, "ConnectX-2", "cx2-ib", "cx2-ib" },
	{ CONNECTX_3, MLX4, 0x0001f5, "ConnectX-3", "cx3-ib", "cx3-ib" },
	{ CONNECTX_3, MLX4, 0x0101f5, "ConnectX-3 A1", "cx3-ib", "cx3-ib" },
	{ 0x1007, MLX4, 0x1f7, "ConnectX-3 Pro", "cx3pro-eth", "cx3pro-eth" },
	MLX4_VF(0x1002, 0xb00190, "ConnectX-2"),
	MLX4_VF(0x1004, 0x1f5, "ConnectX-3"),

	{ 0x1011, MLX5, 0x1ff, "Connect-IB", "cib-ib", "cx4lx-eth" },
	{ 0x1013, MLX5, 0x209, "ConnectX-4", "cx4-ib", "cx4lx-eth" },
	{ 0x1015, MLX5, 0x20b, "ConnectX-4 Lx", "cx4-ib", "cx4lx-eth", true },
	{ 0x1017, MLX5, 0x20d, "ConnectX-5", "cx5-ib", "cx5-eth" },
	{ 0x1019, MLX5, 0x20d, "ConnectX-5 Ex", "cx5-ib", "cx5-eth" },
	{ 0x101b, MLX5, 0x20f, "ConnectX-6", "cx6-ib", "cx6dx-eth" },
	{ 0x101d, MLX5, 0x212, "ConnectX-6 Dx", "cx6-ib", "cx6dx-eth", true },
	{ 0x101f, MLX5, 0x216, "ConnectX-6 Lx", "cx6-ib", "cx6dx-eth", true },
	{ 0x1021, MLX5, 0x218, "ConnectX-7", "cx7-ib", "cx6dx-eth" },
	{ 0x1023, MLX5, 0x21e, "ConnectX-8", "cx8-ib", "cx6dx-eth" },
	{ 0x1025, MLX5, 0x224, "ConnectX-9", "cx8-ib", "cx6dx-eth" },
	{ 0x1027, MLX5, 0, "ConnectX-10", "cx8-ib", "cx6dx-eth" },
	{ 0x2101, MLX5, 0, "ConnectX-10", "cx8-ib", "cx6dx-eth" },
	{ 0xa2d2, MLX5, 0x211, "BlueField", "cx5-ib", "cx5-eth" },
	{ 0xa2d6, MLX5, 0x000214, "BlueField-2", "cx6-ib", "bf2-eth" },
	{ 0xa2d6, MLX5, 0x010214, "BlueField-2 A1", "cx6-ib", "bf2-eth" },
	{ 0xa2dc, MLX5, 0x21c, "BlueField-3", "bf3-ib", "bf2-eth" },
	{ 0xa2df, MLX5, 0x220, "BlueField-4", "bf3-ib", "bf4-eth" },
	MLX5_VF(0x1012, 0x1ff, "Connect-IB"),
	MLX5_VF(0x1014, 0x209, "ConnectX-4"),
	MLX5_VF(0x1016, 0x20b, "ConnectX-4 Lx"),
	MLX5_VF(0x1018, 0x20d, "ConnectX-5"),
	MLX5_VF(0x101a, 0x20d, "ConnectX-5 Ex"),
	MLX5_VF(0x101c, 0x20f, "ConnectX-6"),
	MLX5_VF(0x101e, 0, "ConnectX"),
	MLX5_VF(0xa2d3, 0x211, "BlueField"),
	{}
};

char *pci_id(u16 device)
{
	return g_strdup_printf("%04x:%04x", VENDOR_MELLANOX, device);
}

/* The older chips have a PCI ID for each kind of board. */
static u64 usual_id(u64 device)
{
	switch (device) {
	case 0x634a: case 0x6354: case 0x6368: case 0x6372: case 0x6732: case 0x673c:
	case 0x6746: case 0x6750: case 0x675a: case 0x6764: case 0x676e:
		return FIRST_CHIP;
	case 0x1005 ... 0x1006:
	case 0x1008 ... 0x1010:
		return CONNECTX_3;
	default:
		return device;
	}
}

const struct chip *chip_find(u64 device, u64 revision)
{
	const struct chip *found = NULL;

	for (const struct chip *chip = chips; chip->name; chip++)
		if (chip->device == usual_id(device) &&
		    (!found || chip->hardware_id >> 16 == revision))
			found = chip;
	return found;
}
