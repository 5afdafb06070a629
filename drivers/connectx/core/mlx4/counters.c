// SPDX-License-Identifier: GPL-2.0
/* The counters of QPs, of the transport and of an Ethernet port. */
#include <connectx/mlx4/counters.h>

#include "priv.h"

#define COUNTER_MODE	GENMASK(3, 0)	/* 0 for the basic layout */
#define PAUSE_PAGE	BIT(12)		/* in the in_modifier */

/**
 * cx_mlx4_traffic_query() - read the traffic of the QPs that name a counter
 * @mdev: the function
 * @counter: its index
 * @traffic: takes it
 */
int cx_mlx4_traffic_query(struct cx_mlx4_dev *mdev, u8 counter, struct cx_mlx4_traffic *traffic)
{
	struct mlx4_counter out;
	int err;

	err = cx_mlx4_run(mdev, QUERY_IF_STAT, counter, CX_MLX4_OUT(&out));
	if (err)
		return err;
	if (out.counter_mode & COUNTER_MODE)
		return -EIO;
	traffic->rx_packets = be64_to_cpu(out.rx_frames);
	traffic->rx_bytes = be64_to_cpu(out.rx_bytes);
	traffic->tx_packets = be64_to_cpu(out.tx_frames);
	traffic->tx_bytes = be64_to_cpu(out.tx_bytes);
	return 0;
}
EXPORT_SYMBOL_GPL(cx_mlx4_traffic_query);

/**
 * cx_mlx4_diagnostics_query() - read the transport's error counters
 * @mdev: the function
 * @port: its number, or 0 for the card's. Some firmware has only those, for any port.
 * @report: takes them
 */
int cx_mlx4_diagnostics_query(struct cx_mlx4_dev *mdev, u32 port,
			      struct cx_mlx4_diagnostics *report)
{
	return cx_mlx4_run(mdev, DIAG_RPRT, mdev->caps.port_diagnostics ? port : 0,
			   .op_modifier = MLX4_OP_MOD_QUERY_TRANSPORT_CI_ERRORS,
			   CX_MLX4_OUT(report));
}
EXPORT_SYMBOL_GPL(cx_mlx4_diagnostics_query);

/**
 * cx_mlx4_eth_stats_query() - read a page of an Ethernet port's counters
 * @mdev: the function
 * @port: its number
 * @pauses: the page of pause frames, in place of the first
 * @stats: takes it
 */
int cx_mlx4_eth_stats_query(struct cx_mlx4_dev *mdev, u32 port, bool pauses,
			    union cx_mlx4_eth_stats *stats)
{
	return cx_mlx4_run(mdev, DUMP_ETH_STATS, (pauses ? PAUSE_PAGE : 0) | port,
			   CX_MLX4_OUT(stats));
}
EXPORT_SYMBOL_GPL(cx_mlx4_eth_stats_query);
