// SPDX-License-Identifier: GPL-2.0
/*
 * The card's counters for ethtool, under the names that Linux's mlx5 gives them.
 * A vport's are the function's own, and the physical port's are shared.
 */
#include <connectx/mlx5/counters.h>

#include "priv.h"

#define TRAFFIC_NAMES(kind) \
	"rx_vport_" kind "_packets", "rx_vport_" kind "_bytes", \
	"tx_vport_" kind "_packets", "tx_vport_" kind "_bytes"

const char * const cx_mlx5_eth_counters[] = {
	TRAFFIC_NAMES("unicast"), TRAFFIC_NAMES("multicast"), TRAFFIC_NAMES("broadcast"),
	TRAFFIC_NAMES("rdma_unicast"), TRAFFIC_NAMES("rdma_multicast"),

	"rx_packets_phy", "rx_bytes_phy",
	"tx_packets_phy", "tx_bytes_phy",
	"rx_crc_errors_phy", "rx_symbol_err_phy",
	"rx_oversize_pkts_phy",
	"rx_pause_ctrl_phy", "tx_pause_ctrl_phy",
};

#define VPORT_COUNTERS		(4 * CX_MLX5_TRAFFIC_KINDS)
#define IN_PORT(name)		CX_MLX5_PORT_COUNTER(eth_802_3_cntrs_grp, a_##name)
#define IN_PRIORITY(name)	CX_MLX5_PORT_COUNTER(eth_per_prio_grp, name)

/* In the order of their names. */
static const u8 port_words[] = {
	IN_PORT(frames_received_ok), IN_PORT(octets_received_ok),
	IN_PORT(frames_transmitted_ok), IN_PORT(octets_transmitted_ok),
	IN_PORT(frame_check_sequence_errors), IN_PORT(symbol_error_during_carrier),
	IN_PORT(frame_too_long_errors),
	IN_PORT(pause_mac_ctrl_frames_received), IN_PORT(pause_mac_ctrl_frames_transmitted),
};

static_assert(ARRAY_SIZE(cx_mlx5_eth_counters) == VPORT_COUNTERS + ARRAY_SIZE(port_words));

u32 cx_mlx5_eth_num_counters(const struct cx_eth_port *port)
{
	if (!MLX5_CAP_GEN(cx_mlx5_of(port), vport_counters))
		return 0;
	return cx_mlx5_eth_owns_port(port) ? ARRAY_SIZE(cx_mlx5_eth_counters) : VPORT_COUNTERS;
}

int cx_mlx5_eth_read_counters(struct cx_eth_port *port, u64 *values)
{
	struct cx_mlx5_traffic traffic[CX_MLX5_TRAFFIC_KINDS];
	struct cx_mlx5_port_counters group;
	int err;

	err = cx_mlx5_traffic_query(cx_mlx5_of(port), port->hw, traffic);
	if (err)
		return err;
	for (int kind = 0; kind < CX_MLX5_TRAFFIC_KINDS; kind++) {
		*values++ = traffic[kind].rx_packets;
		*values++ = traffic[kind].rx_bytes;
		*values++ = traffic[kind].tx_packets;
		*values++ = traffic[kind].tx_bytes;
	}
	if (!cx_mlx5_eth_owns_port(port))
		return 0;

	err = cx_mlx5_port_counters_query(cx_mlx5_of(port), port->hw,
					  MLX5_IEEE_802_3_COUNTERS_GROUP, 0, &group);
	for (size_t i = 0; i < ARRAY_SIZE(port_words); i++)
		*values++ = be64_to_cpu(group.word[port_words[i]]);
	return err;
}

int cx_mlx5_eth_read_pauses(struct cx_eth_port *port, u8 priority, u64 *sent, u64 *received)
{
	struct cx_mlx5_port_counters group;
	int err;

	err = cx_mlx5_port_counters_query(cx_mlx5_of(port), port->hw,
					  MLX5_PER_PRIORITY_COUNTERS_GROUP, priority, &group);
	*sent = be64_to_cpu(group.word[IN_PRIORITY(tx_pause)]);
	*received = be64_to_cpu(group.word[IN_PRIORITY(rx_pause)]);
	return err;
}
