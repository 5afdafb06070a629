// SPDX-License-Identifier: GPL-2.0
/*
 * Every function that the driver binds. The PCI ID chooses the family and the
 * name; features come from firmware's capabilities, never from this table.
 */
#include <linux/bitfield.h>

#include "core/core.h"

#define HW_ID_CHIP	GENMASK(15, 0)
#define HW_ID_REVISION	GENMASK(23, 16)

#define MLX4	PTR_IF(IS_ENABLED(CONFIG_CONNECTX_MLX4), &cx_mlx4_family)
#define MLX4_VF	PTR_IF(IS_ENABLED(CONFIG_CONNECTX_MLX4), &cx_mlx4_vf_family)
#define MLX5	PTR_IF(IS_ENABLED(CONFIG_CONNECTX_MLX5), &cx_mlx5_family)

#define FUNCTION(fam, id, hw, label, is_vf) \
	{ .family = fam, .device = id, .hw_id = hw, .name = label, .vf = is_vf }
#define PF(fam, id, hw, label)	FUNCTION(fam, id, hw, label, false)
#define VF(fam, id, hw, label)	FUNCTION(fam, id, hw, label " VF", true)

/* The first two generations share their PCI IDs, and differ in revision. */
#define CONNECTX_1(id)	PF(MLX4, id, 0xa00190, "ConnectX")
#define CONNECTX_2(id)	PF(MLX4, id, 0xb00190, "ConnectX-2")

/* Of the rows with one PCI ID, the first also stands for unknown revisions. */
static const struct cx_identity identities[] = {
	CONNECTX_1(0x6340), CONNECTX_2(0x6340),
	CONNECTX_1(0x634a), CONNECTX_2(0x634a),
	CONNECTX_1(0x6354), CONNECTX_2(0x6354),
	CONNECTX_1(0x6368), CONNECTX_2(0x6368),
	CONNECTX_1(0x6372), CONNECTX_2(0x6372),
	CONNECTX_1(0x6732), CONNECTX_2(0x6732),
	CONNECTX_1(0x673c), CONNECTX_2(0x673c),
	CONNECTX_1(0x6746), CONNECTX_2(0x6746),
	CONNECTX_1(0x6750), CONNECTX_2(0x6750),
	CONNECTX_1(0x675a), CONNECTX_2(0x675a),
	CONNECTX_1(0x6764), CONNECTX_2(0x6764),
	CONNECTX_1(0x676e), CONNECTX_2(0x676e),
	VF(MLX4_VF, 0x1002, 0xb00190, "ConnectX-2"),
	PF(MLX4, 0x1003, 0x0001f5, "ConnectX-3"),
	PF(MLX4, 0x1003, 0x0101f5, "ConnectX-3 A1"),
	VF(MLX4_VF, 0x1004, 0x0001f5, "ConnectX-3"),
	PF(MLX4, 0x1005, 0x0001f5, "ConnectX-3"),
	PF(MLX4, 0x1006, 0x0001f5, "ConnectX-3"),
	PF(MLX4, 0x1007, 0x0001f7, "ConnectX-3 Pro"),
	PF(MLX4, 0x1008, 0x0001f5, "ConnectX-3"),
	PF(MLX4, 0x1009, 0x0001f5, "ConnectX-3"),
	PF(MLX4, 0x100a, 0x0001f5, "ConnectX-3"),
	PF(MLX4, 0x100b, 0x0001f5, "ConnectX-3"),
	PF(MLX4, 0x100c, 0x0001f5, "ConnectX-3"),
	PF(MLX4, 0x100d, 0x0001f5, "ConnectX-3"),
	PF(MLX4, 0x100e, 0x0001f5, "ConnectX-3"),
	PF(MLX4, 0x100f, 0x0001f5, "ConnectX-3"),
	PF(MLX4, 0x1010, 0x0001f5, "ConnectX-3"),

	PF(MLX5, 0x1011, 0x0001ff, "Connect-IB"),
	VF(MLX5, 0x1012, 0x0001ff, "Connect-IB"),
	PF(MLX5, 0x1013, 0x000209, "ConnectX-4"),
	VF(MLX5, 0x1014, 0x000209, "ConnectX-4"),
	PF(MLX5, 0x1015, 0x00020b, "ConnectX-4 Lx"),
	VF(MLX5, 0x1016, 0x00020b, "ConnectX-4 Lx"),
	PF(MLX5, 0x1017, 0x00020d, "ConnectX-5"),
	VF(MLX5, 0x1018, 0x00020d, "ConnectX-5"),
	PF(MLX5, 0x1019, 0x00020d, "ConnectX-5 Ex"),
	VF(MLX5, 0x101a, 0x00020d, "ConnectX-5 Ex"),
	PF(MLX5, 0x101b, 0x00020f, "ConnectX-6"),
	VF(MLX5, 0x101c, 0x00020f, "ConnectX-6"),
	PF(MLX5, 0x101d, 0x000212, "ConnectX-6 Dx"),
	VF(MLX5, 0x101e, 0, "ConnectX"),	/* of every later chip */
	PF(MLX5, 0x101f, 0x000216, "ConnectX-6 Lx"),
	PF(MLX5, 0x1021, 0x000218, "ConnectX-7"),
	PF(MLX5, 0x1023, 0x00021e, "ConnectX-8"),
	PF(MLX5, 0x1025, 0x000224, "ConnectX-9"),
	PF(MLX5, 0x1027, 0, "ConnectX-10"),
	PF(MLX5, 0x2101, 0, "ConnectX-10"),
	PF(MLX5, 0xa2d2, 0x000211, "BlueField"),
	VF(MLX5, 0xa2d3, 0x000211, "BlueField"),
	PF(MLX5, 0xa2d6, 0x000214, "BlueField-2"),
	PF(MLX5, 0xa2d6, 0x010214, "BlueField-2 A1"),
	PF(MLX5, 0xa2dc, 0x00021c, "BlueField-3"),
	PF(MLX5, 0xa2df, 0x000220, "BlueField-4"),
};

const struct cx_identity *cx_identify(u16 device, u8 revision)
{
	const struct cx_identity *id, *first = NULL;

	for (id = identities; id < identities + ARRAY_SIZE(identities); id++) {
		if (id->device != device)
			continue;
		if (FIELD_GET(HW_ID_REVISION, id->hw_id) == revision)
			return id;
		first = first ?: id;
	}
	return first;
}
EXPORT_SYMBOL_IF_KUNIT(cx_identify);

void cx_set_hw_id(struct cx_dev *dev, u32 word)
{
	/*
	 * Chip IDs are small. A locked card answers 0xbad0cafe, a wrong address
	 * space 0xbadacce5, and an absent card all ones.
	 */
	u16 chip = FIELD_GET(HW_ID_CHIP, word);

	if (!chip || chip > 0xfff)
		return;

	cx_core(dev)->hw_id = word & (HW_ID_REVISION | HW_ID_CHIP);
	dev->id = cx_identify(dev->id->device, FIELD_GET(HW_ID_REVISION, word));
}
EXPORT_SYMBOL_IF_KUNIT(cx_set_hw_id);
