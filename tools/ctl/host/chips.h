/* SPDX-License-Identifier: GPL-2.0 */
/* The chips, by PCI ID. The driver has its own list, but may not be loaded. */
#ifndef CXCTL_CHIPS_H
#define CXCTL_CHIPS_H

#include "lib/bits.h"

#define VENDOR_MELLANOX	0x15b3

enum family { MLX4, MLX5 };

extern const char *const family_names[];

struct chip {
	u16 device;
	enum family family;
	u32 hardware_id;	/* revision << 16 | chip; 0 if unknown */
	const char *name;
	/* The nearest shipped profiles; NULL if such a function is not emulated. */
	const char *infiniband_base;
	const char *ethernet_base;
	bool only_ethernet;
};

/* Such as 15b3:1017. The caller frees it. */
char *pci_id(u16 device);
/* NULL if that is no ConnectX. */
const struct chip *chip_find(u64 device, u64 revision);

#endif
