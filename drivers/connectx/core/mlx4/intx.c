// SPDX-License-Identifier: GPL-2.0
/*
 * The INTx pin, for a host that grants no MSI-X vector. Every event queue raises
 * it, and it stays up until its bit is written to a register that QUERY_FW names.
 */
#include "priv.h"

/* One big-endian bit for each pin. */
#define CLEAR_REGISTER_SIZE	sizeof(u64)

void cx_mlx4_intx_clear(struct cx_dev *dev)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv_of(dev);
	u32 pin = priv->fw.inta_pin;

	iowrite32be(BIT(pin % 32), priv->intx_clear + (pin < 32 ? sizeof(u32) : 0));
}

int cx_mlx4_intx_start(struct cx_dev *dev)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv_of(dev);

	if (dev->pdev->msix_enabled)
		return 0;
	cx_info(dev, "no MSI-X vector is available, so all interrupts share the INTx pin\n");
	return cx_mlx4_map_register(dev, "interrupt clear register", priv->fw.intx_clear_bar,
				    priv->fw.intx_clear_offset, CLEAR_REGISTER_SIZE,
				    &priv->intx_clear);
}

void cx_mlx4_intx_stop(struct cx_dev *dev)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv_of(dev);

	if (!priv->intx_clear)
		return;
	/* A last event may have come after the handler went. */
	cx_mlx4_intx_clear(dev);
	pci_iounmap(dev->pdev, priv->intx_clear);
}
