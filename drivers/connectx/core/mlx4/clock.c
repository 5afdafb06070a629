// SPDX-License-Identifier: GPL-2.0
/* The timer that stamps completions. Only a running adapter tells its rate. */
#include "priv.h"

#define TIMER_BYTES	8

/* Firmware that will not say has no stamps, and works all the same. */
int cx_mlx4_read_clock_rate(struct cx_dev *dev)
{
	const struct cx_mlx4_cmd query = { .opcode = MLX4_CMD_QUERY_HCA };
	int err;

	if (!cx_mlx4_priv_of(dev)->fw.timestamps)
		return 0;
	err = cx_mlx4_query_page(dev, "query_hca", query);
	return cx_dead(dev) ? err : 0;
}

/* InfiniBand has no use for a PTP clock, which would only renumber the host's others. */
static bool cx_mlx4_may_be_ethernet(struct cx_dev *dev)
{
	for (u32 number = 1; number <= dev->caps.num_ports; number++)
		if (cx_port(dev, number)->supported_types & CX_PORT_ETH)
			return true;
	return false;
}

int cx_mlx4_timer_start(struct cx_dev *dev)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv_of(dev);
	const struct cx_mlx4_fw *fw = &priv->fw;
	int err;

	if (!dev->caps.clock_khz)
		return 0;
	err = cx_mlx4_map_register(dev, "timer", fw->timer_bar, fw->timer_offset, TIMER_BYTES,
				   &priv->timer);
	if (err)
		return err;
	if (fw->shares_timer)
		priv->mdev.timer_address = pci_resource_start(dev->pdev, 2 * fw->timer_bar) +
					   fw->timer_offset;
	if (cx_mlx4_may_be_ethernet(dev))
		cx_start(dev)->timer = priv->timer;
	return 0;
}

void cx_mlx4_timer_stop(struct cx_dev *dev)
{
	if (cx_mlx4_priv_of(dev)->timer)
		pci_iounmap(dev->pdev, cx_mlx4_priv_of(dev)->timer);
}
