// SPDX-License-Identifier: GPL-2.0
/* Resetting the function, or the whole chip, and waiting for firmware afterwards. */
#include <linux/crash_dump.h>

#include "priv.h"

#define CHIP_RESET_US		(2 * USEC_PER_SEC)
/* rdma-core relies on the counter moving within this time. */
#define RESTART_US		(3 * USEC_PER_SEC)
#define RESET_POLL_US		(20 * USEC_PER_MSEC)

bool cx_mlx5_asks_for_reset(struct cx_mlx5_priv *priv)
{
	struct health_buffer __iomem *buffer = &priv->segment->health;

	return ioread8(&buffer->synd) &&
	       cx_mlx5_interface_state(priv) != CX_MLX5_INTERFACE_RESETTING &&
	       ioread8(&buffer->rfr_severity) & BIT(MLX5_RFR_BIT_OFFSET);
}

/* Every function hears firmware ask. A semaphore lets one of them answer. */
static void cx_mlx5_reset_chip(struct cx_mlx5_priv *priv)
{
	struct mlx5_init_seg __iomem *segment = priv->segment;
	struct cx_dev *dev = &priv->mdev.dev;
	u32 word;

	if (!(ioread32be(&segment->initializing) & BIT(MLX5_FW_RESET_SUPPORTED_OFFSET)) ||
	    !cx_mlx5_reset_semaphore(dev, true))
		return;
	/* The last holder may have done it. */
	if (cx_mlx5_asks_for_reset(priv)) {
		cx_info(dev, "resetting the whole card, as firmware asks\n");
		word = ioread32be(&segment->cmdq_addr_l_sz) & CX_MLX5_QUEUE_ADDRESS;
		iowrite32be(word | FIELD_PREP(CX_MLX5_INTERFACE, CX_MLX5_INTERFACE_RESETTING),
			    &segment->cmdq_addr_l_sz);
		/* If it takes longer, bring-up waits for it. */
		read_poll_timeout(cx_mlx5_interface_state, word, word == CX_MLX5_INTERFACE_DISABLED,
				  RESET_POLL_US, CHIP_RESET_US, true, priv);
	}
	cx_mlx5_reset_semaphore(dev, false);
}

/* Whether firmware has no command queue, and so no object or page of any driver. */
static bool cx_mlx5_is_unused(struct cx_mlx5_priv *priv)
{
	u32 queue = ioread32be(&priv->segment->cmdq_addr_l_sz);

	if (FIELD_GET(CX_MLX5_INTERFACE, queue) == CX_MLX5_INTERFACE_DISABLED)
		return true;
	return !(queue & CX_MLX5_QUEUE_ADDRESS) && !ioread32be(&priv->segment->cmdq_addr_h);
}

/* True if it took effect, which the PCI core does not check. It spares the other functions. */
static bool cx_mlx5_flr(struct cx_dev *dev)
{
	int err = pcie_reset_flr(dev->pdev, PCI_RESET_DO_RESET);
	u16 command;

	pci_read_config_word(dev->pdev, PCI_COMMAND, &command);
	cx_pci_restore(dev);
	return !err && !(command & PCI_COMMAND_MEMORY);
}

/*
 * Firmware also drops all that a function holds when it is given a command queue,
 * and the old one will do, as no doorbell is rung. Frozen firmware looks ready and
 * has done nothing, so the health counter must move afterwards.
 */
static bool cx_mlx5_restart(struct cx_mlx5_priv *priv)
{
	struct mlx5_init_seg __iomem *segment = priv->segment;
	u32 before, counter;
	bool ready;

	if (!cx_mlx5_firmware_ready(priv) ||
	    cx_mlx5_interface_state(priv) == CX_MLX5_INTERFACE_RESETTING)
		return false;
	iowrite32be(ioread32be(&segment->cmdq_addr_h), &segment->cmdq_addr_h);
	iowrite32be(ioread32be(&segment->cmdq_addr_l_sz) & CX_MLX5_QUEUE_ADDRESS,
		    &segment->cmdq_addr_l_sz);
	if (read_poll_timeout(cx_mlx5_firmware_ready, ready, ready, RESET_POLL_US, RESTART_US,
			      true, priv))
		return false;

	before = ioread32be(&segment->health_counter);
	return !read_poll_timeout(ioread32be, counter,
				  counter != before && !PCI_POSSIBLE_ERROR(counter),
				  RESET_POLL_US, RESTART_US, true, &segment->health_counter);
}

/* Clears needs_reset only once the card has let go of the host's memory. */
static void cx_mlx5_reset(struct cx_dev *dev)
{
	struct cx_mlx5_priv *priv = cx_mlx5_priv_of(dev);

	if (!cx_pci_present(dev))
		return;
	pci_clear_master(dev->pdev);
	if (cx_mlx5_asks_for_reset(priv))
		cx_mlx5_reset_chip(priv);
	if (!cx_mlx5_flr(dev) && !cx_mlx5_is_unused(priv) && !cx_mlx5_restart(priv))
		return;
	cx_core(dev)->needs_reset = false;
	cx_core(dev)->was_reset = true;
}

/*
 * A crashed kernel leaves its queues and keys at work. So may an earlier driver
 * that had no function-level reset to stop them with.
 */
static bool cx_mlx5_may_be_running(struct cx_mlx5_priv *priv)
{
	if (cx_core(&priv->mdev.dev)->was_reset || cx_mlx5_is_unused(priv))
		return false;
	return is_kdump_kernel() || pcie_reset_flr(priv->mdev.dev.pdev, PCI_RESET_PROBE);
}

int cx_mlx5_reset_start(struct cx_dev *dev)
{
	struct cx_mlx5_priv *priv = cx_mlx5_priv_of(dev);
	int err;

	if (cx_mlx5_asks_for_reset(priv) || cx_mlx5_may_be_running(priv))
		cx_core(dev)->needs_reset = true;
	if (cx_core(dev)->needs_reset)
		cx_mlx5_reset(dev);
	if (!cx_core(dev)->needs_reset)
		return 0;

	err = cx_mlx5_await_firmware(dev);
	if (err)
		return err;
	return cx_refuse(dev, "no function-level reset took effect and firmware shows no life, so it may still write to freed memory; reset its bus, or power-cycle the host");
}

/* Whoever binds the function next will allow DMA again. */
void cx_mlx5_reset_stop(struct cx_dev *dev)
{
	cx_core(dev)->was_reset = false;
	if (cx_core(dev)->needs_reset)
		cx_mlx5_reset(dev);
	if (cx_core(dev)->needs_reset && cx_pci_present(dev))
		cx_warn(dev, "it could not be reset, and is not safe for any driver until it is\n");
}

int cx_mlx5_await_firmware(struct cx_dev *dev)
{
	struct cx_mlx5_priv *priv = cx_mlx5_priv_of(dev);

	if (cx_mlx5_firmware_ready(priv) &&
	    cx_mlx5_interface_state(priv) != CX_MLX5_INTERFACE_RESETTING)
		return 0;
	/* A reset of the chip may have taken the BARs with it. */
	if (PCI_POSSIBLE_ERROR(ioread32be(&priv->segment->initializing)) && cx_pci_present(dev))
		cx_pci_restore(dev);
	cx_refuse(dev, "it is still initializing; if that lasts for minutes, power-cycle the host");
	return -EPROBE_DEFER;
}
