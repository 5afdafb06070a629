/* SPDX-License-Identifier: GPL-2.0 */
/* The card's counters. Large sets come as the card has them, for a table to pick from. */
#ifndef CONNECTX_MLX4_COUNTERS_H
#define CONNECTX_MLX4_COUNTERS_H

#include <connectx/mlx4/device.h>

struct cx_mlx4_traffic {
	u64 rx_packets;
	u64 rx_bytes;
	u64 tx_packets;
	u64 tx_bytes;
};

/* The answer to DIAG_RPRT: words that count the transport's errors. */
struct cx_mlx4_diagnostics {
	u8 bytes[0x1a4];
};

struct cx_mlx4_pauses {
	__be64 frames;
	__be64 duration;
	__be64 transitions;
};

/* A page of DUMP_ETH_STATS. */
union cx_mlx4_eth_stats {
	u8 bytes[0xbac];
	struct {
		struct cx_mlx4_pauses way[2];	/* received, and sent */
		u8 reserved[16];
	} pauses[8];			/* by priority */
};

/* The card's last counter counts nothing, and stands in for one that a port lacks. */
static inline u8 cx_mlx4_sink_counter(const struct cx_mlx4_dev *mdev)
{
	return mdev->caps.counters - 1;
}

static inline u8 cx_mlx4_port_counter(const struct cx_mlx4_dev *mdev, u32 port, bool roce)
{
	return mdev->caps.port[port - 1].counter[roce];
}

int cx_mlx4_traffic_query(struct cx_mlx4_dev *mdev, u8 counter, struct cx_mlx4_traffic *traffic);
int cx_mlx4_diagnostics_query(struct cx_mlx4_dev *mdev, u32 port,
			      struct cx_mlx4_diagnostics *report);
int cx_mlx4_eth_stats_query(struct cx_mlx4_dev *mdev, u32 port, bool pauses,
			    union cx_mlx4_eth_stats *stats);

#endif
