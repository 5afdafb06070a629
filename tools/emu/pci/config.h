/* SPDX-License-Identifier: GPL-2.0 */
/* Lays out a function's configuration space from its profile. */
#ifndef CXEMU_PCI_CONFIG_H
#define CXEMU_PCI_CONFIG_H

#include "pci/pci.h"

#define PCI_VPD_SIZE 256

enum pci_capability {
	CAPABILITY_PM,
	CAPABILITY_VPD,
	CAPABILITY_MSIX,
	CAPABILITY_PCIE,
	CAPABILITY_VENDOR,
	CAPABILITY_AER,
	CAPABILITY_SERIAL,
	CAPABILITY_ACS,
	CAPABILITY_ARI,
	CAPABILITY_SRIOV,
	CAPABILITY_SECONDARY,
	CAPABILITY_DATALINK,
	CAPABILITY_PHY16,
	CAPABILITY_MARGINING,
	CAPABILITY_PHY32,
	CAPABILITY_COUNT
};

/**
 * struct pci_layout - configuration space at power-on
 * @bytes: its contents
 * @writable: the bits that a write changes
 * @defined: the dwords laid out here; firmware serves the others
 * @capabilities: the offset of each capability, or 0
 * @bar_sizes: in bytes, or 0
 * @first_bar: the lowest that it has, which holds the MSI-X table
 * @msix_vectors: 0 without the capability
 * @msix_pba: the offset of the pending bits in that BAR
 * @vpd: the vital product data
 */
struct pci_layout {
	u8 bytes[PCI_CONFIG_SIZE];
	u8 writable[PCI_CONFIG_SIZE];
	bool defined[PCI_CONFIG_SIZE / 4];
	unsigned int capabilities[CAPABILITY_COUNT];
	u64 bar_sizes[PCI_BAR_COUNT];
	unsigned int first_bar;
	unsigned int msix_vectors;
	u64 msix_pba;
	u8 vpd[PCI_VPD_SIZE];
};

/* @layout must be zeroed. */
bool pci_lay_out(struct pci_layout *layout, const struct card *card, GError **error);

#endif
