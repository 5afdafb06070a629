// SPDX-License-Identifier: GPL-2.0
/* Whether firmware has stopped, and the buffer in which it describes the error. */
#include "priv.h"

#define DRAGGING_SECONDS	3
#define NOP_AT_ONCE		0x1f

/*
 * Removing any RDMA device waits for work that the RDMA core shares among them all,
 * which may wait for a MAD on this card. Only a command tells that this one froze.
 */
static void cx_mlx4_ask_if_holding_up(struct cx_dev *dev)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv_of(dev);

	priv->others_leaving = cx_other_is_leaving(dev) ? priv->others_leaving + 1 : 0;
	if (priv->others_leaving > DRAGGING_SECONDS && READ_ONCE(cx_core(dev)->state) == CX_UP)
		cx_mlx4_run(to_cx_mlx4(dev), NOP, NOP_AT_ONCE);
}

void cx_mlx4_check_health(struct cx_dev *dev)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv_of(dev);
	u32 word = ioread32be(priv->error_buffer);

	if (PCI_POSSIBLE_ERROR(word)) {
		cx_fail_and_reset(dev, "its registers read as all ones");
	} else if (word) {
		cx_health_keep_report(dev, priv->error_buffer, priv->fw.error_words);
		cx_fail_and_reset(dev, "firmware reports an internal error (%#x)", word);
	} else {
		cx_mlx4_ask_if_holding_up(dev);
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
