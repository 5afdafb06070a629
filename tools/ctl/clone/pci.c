// SPDX-License-Identifier: GPL-2.0
/* The [pci] section of a clone, from configuration space. Only root can read past its header. */
#include <inttypes.h>
#include <pci/pci.h>

#include "clone/draft.h"
#include "host/system.h"

#define DEVCAP2_ATOMIC_64	BIT(8)

static void describe_bar(struct draft *draft, struct pci_dev *dev, unsigned int bar)
{
	g_autofree char *prefetchable = g_strdup_printf("pci.bar%u_prefetchable", bar);
	g_autofree char *size = g_strdup_printf("pci.bar%u_size", bar);

	if (!bar && !dev->size[bar])
		return;
	observe(draft, size, "%#" PRIx64, (u64)dev->size[bar]);
	if (dev->size[bar])
		observe_flag(draft, prefetchable, dev->flags[bar] & PCI_IORESOURCE_PREFETCH);
}

static void describe_msix(struct draft *draft, struct pci_dev *dev)
{
	struct pci_cap *cap = pci_find_cap(dev, PCI_CAP_ID_MSIX, PCI_CAP_NORMAL);
	u32 table = cap ? pci_read_long(dev, cap->addr + PCI_MSIX_TABLE) : 0;
	u32 pending = cap ? pci_read_long(dev, cap->addr + PCI_MSIX_PBA) : 0;

	/* The emulator has both in BAR 0, as every known card does. */
	if (!cap || (table | pending) & PCI_MSIX_BIR)
		return;
	observe_number(draft, "pci.msix_vectors",
		       (pci_read_word(dev, cap->addr + PCI_CAP_FLAGS) & PCI_MSIX_TABSIZE) + 1);
	observe(draft, "pci.msix_table", "%#x", table);
	observe(draft, "pci.msix_pba", "%#x", pending);
}

static void describe_express(struct draft *draft, struct pci_dev *dev)
{
	struct pci_cap *cap = pci_find_cap(dev, PCI_CAP_ID_EXP, PCI_CAP_NORMAL);
	u32 device, link, generation, width;

	if (!cap)
		return;

	device = pci_read_long(dev, cap->addr + PCI_EXP_DEVCAP);
	link = pci_read_long(dev, cap->addr + PCI_EXP_LNKCAP);
	generation = link & PCI_EXP_LNKCAP_SPEED;
	width = (link & PCI_EXP_LNKCAP_WIDTH) >> 4;

	observe_flag(draft, "pci.flr", device & PCI_EXP_DEVCAP_FLRESET);
	observe_number(draft, "pci.max_payload", 128 << MIN(device & PCI_EXP_DEVCAP_PAYLOAD, 5));
	observe_flag(draft, "pci.atomics",
		     pci_read_long(dev, cap->addr + PCI_EXP_DEVCAP2) & DEVCAP2_ATOMIC_64);
	/* A virtual function may have no link of its own. */
	if (generation && width) {
		observe_number(draft, "pci.link_generation", MIN(generation, 6));
		observe_number(draft, "pci.link_width", MIN(width, 32));
	}
}

void describe_function(struct draft *draft, const struct function *function)
{
	g_autofree char *address = g_strdup(function->address);
	struct pci_access *access = pci_alloc();
	struct pci_filter place;
	struct pci_dev *dev;

	pci_init(access);
	pci_filter_init(access, &place);
	pci_filter_parse_slot(&place, address);
	dev = pci_get_dev(access, place.domain, place.bus, place.slot, place.func);
	pci_fill_info(dev, PCI_FILL_BASES | PCI_FILL_SIZES | PCI_FILL_IO_FLAGS | PCI_FILL_CAPS);

	observe(draft, "pci.revision", "%#" PRIx64, read_number("%s/revision", function->path));
	observe(draft, "pci.class", "0x%06" PRIx64, read_number("%s/class", function->path));
	observe(draft, "pci.subsystem", "%#" PRIx64,
		read_number("%s/subsystem_device", function->path));
	describe_bar(draft, dev, 0);
	describe_bar(draft, dev, 2);
	describe_msix(draft, dev);
	describe_express(draft, dev);

	pci_free_dev(dev);
	pci_cleanup(access);
}
