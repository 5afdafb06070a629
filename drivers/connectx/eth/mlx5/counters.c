// SPDX-License-Identifier: GPL-2.0
/*
 * The card's counters for ethtool, under the names that Linux's mlx5 gives them.
 * A vport's are the function's own, and the physical port's are shared.
 */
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

#define IN_VPORT(field)		__mlx5_64_off(query_vport_counter_out, field)
#define IN_GROUP(group, field)	__mlx5_64_off(ppcnt_reg, counter_set.group.field##_high)
#define IN_PORT(field)		IN_GROUP(eth_802_3_cntrs_grp_data_layout, a_##field)
#define TRAFFIC(kind) {								\
	IN_VPORT(received_##kind.packets), IN_VPORT(received_##kind.octets),	\
	IN_VPORT(transmitted_##kind.packets), IN_VPORT(transmitted_##kind.octets) }

/* In the same order, which 64-bit word of its answer each counter is. */
static const u8 vport_words[][4] = {
	TRAFFIC(eth_unicast), TRAFFIC(eth_multicast), TRAFFIC(eth_broadcast),
	TRAFFIC(ib_unicast), TRAFFIC(ib_multicast),
};

static const u8 port_words[] = {
	IN_PORT(frames_received_ok), IN_PORT(octets_received_ok),
	IN_PORT(frames_transmitted_ok), IN_PORT(octets_transmitted_ok),
	IN_PORT(frame_check_sequence_errors), IN_PORT(symbol_error_during_carrier),
	IN_PORT(frame_too_long_errors),
	IN_PORT(pause_mac_ctrl_frames_received), IN_PORT(pause_mac_ctrl_frames_transmitted),
};

static_assert(ARRAY_SIZE(cx_mlx5_eth_counters) == sizeof(vport_words) + sizeof(port_words));

u32 cx_mlx5_eth_num_counters(const struct cx_eth_port *port)
{
	if (!MLX5_CAP_GEN(cx_mlx5_of(port), vport_counters))
		return 0;
	return cx_mlx5_eth_owns_port(port) ? ARRAY_SIZE(cx_mlx5_eth_counters) : sizeof(vport_words);
}

static void cx_mlx5_eth_counters_pick(const __be64 *answer, const u8 *words, size_t count,
				      u64 *values)
{
	for (size_t i = 0; i < count; i++)
		values[i] = be64_to_cpu(answer[words[i]]);
}

static int cx_mlx5_eth_read_group(struct cx_eth_port *port, u8 group, u8 priority, const u8 *words,
				  size_t count, u64 *values)
{
	__be64 ppcnt[MLX5_ST_SZ_QW(ppcnt_reg)] = {};
	int err;

	MLX5_SET(ppcnt_reg, ppcnt, local_port, port->hw->number);
	MLX5_SET(ppcnt_reg, ppcnt, grp, group);
	MLX5_SET(ppcnt_reg, ppcnt, prio_tc, priority);
	err = cx_mlx5_eth_read(port, PPCNT, ppcnt);
	cx_mlx5_eth_counters_pick(ppcnt, words, count, values);
	return err;
}

int cx_mlx5_eth_read_counters(struct cx_eth_port *port, u64 *values)
{
	u32 in[MLX5_ST_SZ_DW(query_vport_counter_in)] = {};
	__be64 out[MLX5_ST_SZ_QW(query_vport_counter_out)];
	int err;

	cx_mlx5_set_opcode(in, MLX5_CMD_OP_QUERY_VPORT_COUNTER, 0);
	err = cx_mlx5_run(cx_mlx5_of(port), in, sizeof(in), out, sizeof(out));
	if (err)
		return err;
	cx_mlx5_eth_counters_pick(out, (const u8 *)vport_words, sizeof(vport_words), values);
	if (!cx_mlx5_eth_owns_port(port))
		return 0;
	return cx_mlx5_eth_read_group(port, MLX5_IEEE_802_3_COUNTERS_GROUP, 0, port_words,
				      ARRAY_SIZE(port_words), values + sizeof(vport_words));
}

int cx_mlx5_eth_read_pauses(struct cx_eth_port *port, u8 priority, u64 *sent, u64 *received)
{
	static const u8 words[] = {
		IN_GROUP(eth_per_prio_grp_data_layout, tx_pause),
		IN_GROUP(eth_per_prio_grp_data_layout, rx_pause),
	};
	u64 values[ARRAY_SIZE(words)];
	int err;

	err = cx_mlx5_eth_read_group(port, MLX5_PER_PRIORITY_COUNTERS_GROUP, priority, words,
				     ARRAY_SIZE(words), values);
	*sent = values[0];
	*received = values[1];
	return err;
}
