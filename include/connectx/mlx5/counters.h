/* SPDX-License-Identifier: GPL-2.0 */
/* The card's counters. Large sets come as the card has them, for a table to pick from. */
#ifndef CONNECTX_MLX5_COUNTERS_H
#define CONNECTX_MLX5_COUNTERS_H

#include <connectx/mlx5/cmd.h>

enum {
	CX_MLX5_ETH_UNICAST,
	CX_MLX5_ETH_MULTICAST,
	CX_MLX5_ETH_BROADCAST,
	CX_MLX5_RDMA_UNICAST,
	CX_MLX5_RDMA_MULTICAST,
	CX_MLX5_TRAFFIC_KINDS
};

struct cx_mlx5_traffic {
	u64 rx_packets;
	u64 rx_bytes;
	u64 tx_packets;
	u64 tx_bytes;
};

/* One group of the PPCNT register, in that group's layout. */
struct cx_mlx5_port_counters {
	__be64 word[MLX5_FLD_SZ_BYTES(ppcnt_reg, counter_set) / sizeof(__be64)];
};

struct cx_mlx5_q_counters {
	__be32 word[MLX5_ST_SZ_DW(query_q_counter_out)];
};

struct cx_mlx5_congestion_counters {
	__be64 word[MLX5_ST_SZ_QW(query_cong_statistics_out)];
};

/* Which word a counter is. */
#define CX_MLX5_PORT_COUNTER(group, name)	__mlx5_64_off(group##_data_layout, name##_high)
#define CX_MLX5_Q_COUNTER_WORD(name)		__mlx5_dw_off(query_q_counter_out, name)
#define CX_MLX5_CONGESTION_COUNTER(name)	__mlx5_64_off(query_cong_statistics_out, name##_high)

int cx_mlx5_traffic_query(struct cx_mlx5_dev *mdev, const struct cx_port *port,
			  struct cx_mlx5_traffic traffic[CX_MLX5_TRAFFIC_KINDS]);
int cx_mlx5_port_counters_query(struct cx_mlx5_dev *mdev, const struct cx_port *port, u8 group,
				u8 priority, struct cx_mlx5_port_counters *counters);
bool cx_mlx5_counts_icrc_errors(struct cx_mlx5_dev *mdev);
int cx_mlx5_q_counters_query(struct cx_mlx5_dev *mdev, u16 uid, u32 number,
			     struct cx_mlx5_q_counters *counters);
int cx_mlx5_congestion_query(struct cx_mlx5_dev *mdev,
			     struct cx_mlx5_congestion_counters *counters);

#endif
