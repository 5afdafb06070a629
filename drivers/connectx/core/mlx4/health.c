// SPDX-License-Identifier: GPL-2.0
/* The buffer in which firmware describes an error that has stopped it. */
#include "priv.h"

void cx_mlx4_check_health(struct cx_dev *dev)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv_of(dev);
	u32 word = ioread32be(priv->error_buffer);

	if (PCI_POSSIBLE_ERROR(word)) {
		cx_fail(dev, "its registers read as all ones");
	} else if (word) {
		cx_health_keep_report(dev, priv->error_buffer, priv->fw.error_words);
		cx_fail(dev, "firmware reports an internal error (%#x)", word);
	}
}

int cx_mlx4_health_start(struct cx_dev *dev)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv_of(dev);
	const struct cx_mlx4_fw *fw = &priv->fw;
	u32 size = fw->error_words * sizeof(u32);
	int bar = 2 * fw->error_bar;
	u64 room = bar < PCI_STD_NUM_BARS ? pci_resource_len(dev->pdev, bar) : 0;

	if (!size || size > room || fw->error_offset > room - size ||
	    !IS_ALIGNED(fw->error_offset, sizeof(u32)))
		return cx_refuse(dev, "its error buffer has %u bytes at %#llx, and must be whole words within the %llu bytes of BAR %d",
				 size, fw->error_offset, room, bar);

	priv->error_buffer = pci_iomap_range(dev->pdev, bar, fw->error_offset, size);
	return priv->error_buffer ? cx_health_start(dev) : -ENOMEM;
}

void cx_mlx4_health_stop(struct cx_dev *dev)
{
	cx_health_stop(dev);
	pci_iounmap(dev->pdev, cx_mlx4_priv_of(dev)->error_buffer);
}
