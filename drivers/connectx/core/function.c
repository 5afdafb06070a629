// SPDX-License-Identifier: GPL-2.0
/* The PCI function: its BARs, its configuration space and its right to DMA. */
#include <linux/dma-mapping.h>
#include <linux/sizes.h>

#include "core/core.h"

bool cx_pci_present(struct cx_dev *dev)
{
	return !pci_channel_offline(dev->pdev) && pci_device_is_present(dev->pdev);
}

/* Once only: by the time of a reset, the card may have nothing left to save. */
static int cx_save_config(struct cx_dev *dev)
{
	int err;

	if (cx_core(dev)->config)
		return 0;
	err = pci_save_state(dev->pdev);
	if (err)
		return err;
	cx_core(dev)->config = pci_store_saved_state(dev->pdev);
	return cx_core(dev)->config ? 0 : -ENOMEM;
}

void cx_pci_restore(struct cx_dev *dev)
{
	if (cx_core(dev)->config && !pci_load_saved_state(dev->pdev, cx_core(dev)->config))
		pci_restore_state(dev->pdev);
}

/* The PCI core leaves a function marked as cut off if it abandons its recovery. */
void cx_pci_forget_error(struct cx_dev *dev)
{
	cmpxchg(&dev->pdev->error_state, pci_channel_io_frozen, pci_channel_io_normal);
}

static int cx_check_bars(struct cx_dev *dev)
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

	if (!cx_pci_present(dev)) {
		cx_refuse(dev, "it does not answer on the bus; check its seating and power");
		/* One that has worked may come back. */
		return cx_core(dev)->config ? -EPROBE_DEFER : -EIO;
	}
	cx_pci_restore(dev);

	err = cx_check_bars(dev);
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

	err = cx_save_config(dev);
	if (err)
		cx_pci_stop(dev);
	return err;
}

int cx_allow_dma(struct cx_dev *dev)
{
	bool dead;

	spin_lock_irq(&cx_core(dev)->state_lock);
	dead = cx_dead(dev);
	if (!dead)
		pci_set_master(dev->pdev);
	spin_unlock_irq(&cx_core(dev)->state_lock);
	return dead ? -ENODEV : 0;
}

void cx_pci_stop(struct cx_dev *dev)
{
	pci_clear_master(dev->pdev);
	pci_release_regions(dev->pdev);
	pci_disable_device(dev->pdev);
}
