/* SPDX-License-Identifier: GPL-2.0 */
/* The state of a running PCI function, which pci.c and sriov.c share. */
#ifndef CXEMU_PCI_FUNCTION_H
#define CXEMU_PCI_FUNCTION_H

#include "core/card.h"
#include "pci/config.h"

struct interrupt {
	int eventfd;
	bool pending;
};

struct pci_function {
	struct pci_layout layout;
	u8 config[PCI_CONFIG_SIZE];
	struct interrupt *vectors;
	struct interrupt intx;
	bool intx_masked;
	unsigned int enabled_vfs;
	struct pci_counters counters;
};

static inline u16 config_word(const struct card *card, unsigned int offset)
{
	return get_le(card->pci->config + offset, 2);
}

static inline unsigned int capability(const struct card *card, enum pci_capability kind)
{
	return card->pci->layout.capabilities[kind];
}

/* sriov.c. Call the first when configuration space has changed. */
void sriov_update(struct card *card);
/* Whether the physical function lets this virtual one answer memory cycles. */
bool sriov_decodes(const struct card *card);
/* Alters @size bytes of configuration space, on their way into QEMU's copy. */
void sriov_relabel(const struct card *card, u8 *copy, size_t size);

#endif
