// SPDX-License-Identifier: GPL-2.0
/*
 * Taking the card over. A boot ROM or a crashed kernel may have left it doing
 * anything, so every bring-up starts by resetting the chip. A teardown that
 * could not take everything back from firmware ends the same way.
 */
#include <linux/delay.h>

#include "priv.h"

/* In BAR 0. A read of either semaphore that gives zero has taken it. */
#define OWNER_SEMAPHORE		0x8069c
#define RESET_TRIGGER		0xf0010
#define HARDWARE_ID		0xf0014
#define FLASH_SEMAPHORE		0xf03fc

#define FLASH_TIMEOUT_MS	10000
#define RETURN_TIMEOUT_MS	2000
/*
 * The chip's documentation forbids any access for this long after a reset. It
 * may answer configuration cycles much sooner, and still lose commands.
 */
#define SETTLE_MS		1000

int cx_mlx4_own(struct cx_dev *dev)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv_of(dev);

	priv->regs = pci_iomap(dev->pdev, 0, 0);
	if (!priv->regs)
		return -ENOMEM;
	if (!ioread32be(priv->regs + OWNER_SEMAPHORE))
		return 0;

	/* With no other function to hold it, its holder is no longer running. */
	if (!dev->pdev->multifunction) {
		cx_info(dev, "taking over a card that was left running\n");
		return 0;
	}
	pci_iounmap(dev->pdev, priv->regs);
	return cx_refuse(dev, "another PCI function owns this card; use that one");
}

void cx_mlx4_disown(struct cx_dev *dev)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv_of(dev);

	if (cx_pci_present(dev)) {
		iowrite32be(0, priv->regs + OWNER_SEMAPHORE);
		/* Every driver known to work leaves the card alone this long. */
		msleep(SETTLE_MS);
	}
	pci_iounmap(dev->pdev, priv->regs);
}

/* Maps a place that firmware names. It counts BARs of 64 bits, so in pairs. */
int cx_mlx4_map_register(struct cx_dev *dev, const char *name, u32 bar_pair, u64 offset,
			 u32 size, void __iomem **mapping)
{
	int bar = 2 * bar_pair;
	u64 room = bar < PCI_STD_NUM_BARS ? pci_resource_len(dev->pdev, bar) : 0;

	if (!size || size > room || offset > room - size || !IS_ALIGNED(offset, sizeof(u32)))
		return cx_refuse(dev, "its %s has %u bytes at %#llx, and must be whole words within the %llu bytes of BAR %d",
				 name, size, offset, room, bar);
	*mapping = pci_iomap_range(dev->pdev, bar, offset, size);
	return *mapping ? 0 : -ENOMEM;
}

/* A chip that went on running still has keys to memory that has been freed. */
static int cx_mlx4_confirm_reset(struct cx_dev *dev)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv_of(dev);
	bool fresh;

	if (!read_poll_timeout(cx_mlx4_hcr_is_fresh, fresh, fresh, USEC_PER_MSEC,
			       RETURN_TIMEOUT_MS * USEC_PER_MSEC, false, priv))
		return 0;
	iowrite32be(0, priv->regs + FLASH_SEMAPHORE);
	return cx_refuse(dev, "it ignored the reset, so it may not do DMA; power-cycle the host");
}

static int cx_mlx4_reset(struct cx_dev *dev)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv_of(dev);
	void __iomem *regs = priv->regs;
	bool present;
	int err;

	/* The reset gives the semaphore back, and clears configuration space. */
	err = cx_poll(dev, !ioread32be(regs + FLASH_SEMAPHORE), USEC_PER_MSEC,
		      FLASH_TIMEOUT_MS);
	if (err == -ETIMEDOUT)
		return cx_refuse(dev, "its flash is locked; let any firmware update finish");
	if (err)
		return err;

	cx_mlx4_hcr_mark(priv);
	iowrite32be(1, regs + RESET_TRIGGER);
	/* The write must leave before the wait starts, and cannot be read back. */
	mb();
	msleep(SETTLE_MS);
	/* Not cx_poll(): even a dead card is to get its configuration back. */
	if (read_poll_timeout(pci_device_is_present, present, present, USEC_PER_MSEC,
			      RETURN_TIMEOUT_MS * USEC_PER_MSEC, false, dev->pdev))
		return cx_refuse(dev, "it did not return within %u ms; power-cycle the host",
				 SETTLE_MS + RETURN_TIMEOUT_MS);
	cx_pci_restore(dev);

	err = cx_mlx4_confirm_reset(dev);
	if (!err)
		cx_core(dev)->needs_reset = false;
	return err;
}

int cx_mlx4_reset_start(struct cx_dev *dev)
{
	/*
	 * Now, while nothing is at stake: on some firmware one read in this
	 * page between the reset and RUN_FW keeps RUN_FW from ever completing.
	 */
	cx_set_hw_id(dev, ioread32be(cx_mlx4_priv_of(dev)->regs + HARDWARE_ID));
	return cx_mlx4_reset(dev);
}

/* The next driver may allow DMA before its own reset. */
void cx_mlx4_reset_stop(struct cx_dev *dev)
{
	if (!cx_core(dev)->needs_reset || !cx_pci_present(dev))
		return;
	cx_core(dev)->refusal[0] = '\0';
	if (cx_mlx4_reset(dev) && cx_core(dev)->refusal[0])
		cx_err(dev, "cannot reset the card: %s\n", cx_core(dev)->refusal);
	cx_core(dev)->refusal[0] = '\0';
}
