// SPDX-License-Identifier: GPL-2.0
/* The buffer in which firmware describes an error that has stopped it. */
#include "priv.h"

void cx_mlx4_check_health(struct cx_dev *dev)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv_of(dev);
	u32 word = ioread32be(priv->error_buffer);

	if (PCI_POSSIBLE_ERROR(word)) {
		cx_fail_and_reset(dev, "its registers read as all ones");
	} else if (word) {
		cx_health_keep_report(dev, priv->error_buffer, priv->fw.error_words);
		cx_fail_and_reset(dev, "firmware reports an internal error (%#x)", word);
	}
}

int cx_mlx4_health_start(struct cx_dev *dev)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv_of(dev);
	const struct cx_mlx4_fw *fw = &priv->fw;
	int err;

	err = cx_mlx4_map_register(dev, "error buffer", fw->error_bar, fw->error_offset,
				   fw->error_words * sizeof(u32), &priv->error_buffer);
	if (err)
		return err;
	return cx_health_start(dev);
}

void cx_mlx4_health_stop(struct cx_dev *dev)
{
	cx_health_stop(dev);
	pci_iounmap(dev->pdev, cx_mlx4_priv_of(dev)->error_buffer);
}
