// SPDX-License-Identifier: GPL-2.0
/* Which PCI functions the driver takes, and their set-up. */
#include <linux/dma-mapping.h>
#include <linux/module.h>
#include <linux/sizes.h>

#include "core/core.h"

/**
 * DOC: Binding
 *
 * The card may be the host's only network, so the driver never competes for it.
 * The module exports no PCI alias, and is loaded only on request. It then takes
 * the cards that have no driver; after that, only those whose
 * ``driver_override`` names it.
 */
static bool taking_free_cards;

/* On purpose not a MODULE_DEVICE_TABLE. Probing looks the device up. */
enum { OVERRIDDEN, UNASKED };
static const struct pci_device_id cx_pci_ids[] = {
	[OVERRIDDEN] = { PCI_DEVICE_DRIVER_OVERRIDE(PCI_VENDOR_ID_MELLANOX, PCI_ANY_ID, 1) },
	[UNASKED] = { PCI_DEVICE(PCI_VENDOR_ID_MELLANOX, PCI_ANY_ID) },
	{}
};

static int check_bars(struct cx_dev *dev)
{
	const struct cx_family *family = dev->id->family;
	struct pci_dev *pdev = dev->pdev;
	int bar;

	for (bar = 0; bar < ARRAY_SIZE(family->bar_size); bar++) {
		u64 needed = family->bar_size[bar];
		u64 found = pci_resource_len(pdev, bar);

		if (!needed)
			continue;
		if (!(pci_resource_flags(pdev, bar) & IORESOURCE_MEM) ||
		    !pdev->resource[bar].parent)
			return cx_refuse(dev, "BAR %d (%llu bytes) has no memory assigned and %llu bytes are needed; try pci=realloc",
					 bar, found, needed);
		if (found < needed)
			return cx_refuse(dev, "BAR %d has %llu bytes and %llu are needed",
					 bar, found, needed);
	}
	return 0;
}

int cx_pci_start(struct cx_dev *dev)
{
	struct pci_dev *pdev = dev->pdev;
	int err;

	err = check_bars(dev);
	if (err)
		return err;

	err = dma_set_mask_and_coherent(&pdev->dev, DMA_BIT_MASK(64));
	if (err)
		return err;
	dma_set_max_seg_size(&pdev->dev, SZ_2G);

	err = pci_enable_device(pdev);
	if (err)
		return err;

	err = pci_request_regions(pdev, KBUILD_MODNAME);
	if (err) {
		pci_disable_device(pdev);
		return err;
	}
	/* A boot ROM or an earlier kernel may have left it on. */
	pci_clear_master(pdev);
	return 0;
}

int cx_allow_dma(struct cx_dev *dev)
{
	if (cx_dead(dev))
		return -ENODEV;
	pci_set_master(dev->pdev);
	return 0;
}

void cx_pci_stop(struct cx_dev *dev)
{
	pci_clear_master(dev->pdev);
	pci_release_regions(dev->pdev);
	pci_disable_device(dev->pdev);
}

static bool can_drive(struct pci_dev *pdev, const struct cx_identity *id,
		      bool asked)
{
	if (!id) {
		if (asked)
			pci_err(pdev, "device %04x:%04x is not a ConnectX adapter\n",
				pdev->vendor, pdev->device);
		return false;
	}
	if (!id->family) {
		pci_err(pdev, "%s: this driver was built without its family\n",
			id->name);
		return false;
	}
	if (id->vf && !id->family->drives_vfs) {
		pci_err(pdev, "%s: %s virtual functions are not supported; use %s_core\n",
			id->name, id->family->name, id->family->name);
		return false;
	}
	return true;
}

static const struct cx_identity *identify(const struct pci_dev *pdev)
{
	/* An override brings any vendor's device here. */
	if (pdev->vendor != PCI_VENDOR_ID_MELLANOX)
		return NULL;
	return cx_identify(pdev->device, pdev->revision);
}

static int cx_pci_probe(struct pci_dev *pdev, const struct pci_device_id *match)
{
	const struct cx_identity *id = identify(pdev);
	bool asked = match != &cx_pci_ids[UNASKED];
	struct cx_dev *dev;
	int err;

	if (!asked && !READ_ONCE(taking_free_cards))
		return -ENODEV;
	if (!can_drive(pdev, id, asked))
		return -ENODEV;

	dev = cx_dev_alloc(id);
	if (!dev)
		return -ENOMEM;
	dev->pdev = pdev;
	pci_set_drvdata(pdev, dev);

	err = cx_dev_start(dev);
	if (err)
		cx_dev_free(dev);
	return err;
}

static void cx_pci_shutdown(struct pci_dev *pdev)
{
	cx_dev_stop(pci_get_drvdata(pdev));
}

static void cx_pci_remove(struct pci_dev *pdev)
{
	struct cx_dev *dev = pci_get_drvdata(pdev);

	cx_dev_stop(dev);
	cx_dev_free(dev);
}

static struct pci_driver cx_pci_driver = {
	.name = KBUILD_MODNAME,
	.id_table = cx_pci_ids,
	.probe = cx_pci_probe,
	.remove = cx_pci_remove,
	.shutdown = cx_pci_shutdown,
	/* The free cards must be probed before registration returns. */
	.driver.probe_type = PROBE_FORCE_SYNCHRONOUS,
};

static void __init report_held_cards(void)
{
	struct pci_dev *pdev = NULL;

	while ((pdev = pci_get_device(PCI_VENDOR_ID_MELLANOX, PCI_ANY_ID, pdev))) {
		const struct cx_identity *id = identify(pdev);
		const char *name = pci_name(pdev);

		device_lock(&pdev->dev);
		if (id && pdev->dev.driver && pdev->dev.driver != &cx_pci_driver.driver)
			pr_info("%s: %s %s is held by %s; to move it: cd /sys/bus/pci; echo %s > devices/%s/driver_override; echo %s > devices/%s/driver/unbind; echo %s > drivers_probe\n",
				KBUILD_MODNAME, id->name, name,
				pdev->dev.driver->name, KBUILD_MODNAME, name,
				name, name, name);
		device_unlock(&pdev->dev);
	}
}

static int __init cx_core_init(void)
{
	int err;

	cx_debugfs_init();

	WRITE_ONCE(taking_free_cards, true);
	err = pci_register_driver(&cx_pci_driver);
	WRITE_ONCE(taking_free_cards, false);
	if (err) {
		cx_debugfs_exit();
		return err;
	}
	report_held_cards();
	return 0;
}
module_init(cx_core_init);

static void __exit cx_core_exit(void)
{
	pci_unregister_driver(&cx_pci_driver);
	cx_debugfs_exit();
}
module_exit(cx_core_exit);

MODULE_DESCRIPTION("Mellanox ConnectX adapters: PCI and firmware");
MODULE_LICENSE("GPL");
