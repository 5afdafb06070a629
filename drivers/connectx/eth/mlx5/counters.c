// SPDX-License-Identifier: GPL-2.0
/*
 * The card's counters for ethtool, under the names that Linux's mlx5 gives them.
 * A vport's are the function's own, and the physical port's are shared.
 */
#include "port.h"

#define TRAFFIC(X, name, field) \
	X("rx_vport_" #name "_packets", received_##field.packets) \
	X("rx_vport_" #name "_bytes", received_##field.octets) \
	X("tx_vport_" #name "_packets", transmitted_##field.packets) \
	X("tx_vport_" #name "_bytes", transmitted_##field.octets)

#define VPORT_COUNTERS(X) \
	TRAFFIC(X, unicast, eth_unicast) \
	TRAFFIC(X, multicast, eth_multicast) \
	TRAFFIC(X, broadcast, eth_broadcast) \
	TRAFFIC(X, rdma_unicast, ib_unicast) \
	TRAFFIC(X, rdma_multicast, ib_multicast)

#define PORT_COUNTERS(X) \
	X("rx_packets_phy", a_frames_received_ok) \
	X("rx_bytes_phy", a_octets_received_ok) \
	X("tx_packets_phy", a_frames_transmitted_ok) \
	X("tx_bytes_phy", a_octets_transmitted_ok) \
	X("rx_crc_errors_phy", a_frame_check_sequence_errors) \
	X("rx_symbol_err_phy", a_symbol_error_during_carrier) \
	X("rx_oversize_pkts_phy", a_frame_too_long_errors) \
	X("rx_pause_ctrl_phy", a_pause_mac_ctrl_frames_received) \
	X("tx_pause_ctrl_phy", a_pause_mac_ctrl_frames_transmitted)

#define NAME(name, field)	name,
#define IN_VPORT(name, field)	__mlx5_64_off(query_vport_counter_out, field),
#define IN_GROUP(group, field)	__mlx5_64_off(ppcnt_reg, counter_set.group.field##_high)
#define IN_PORT(name, field)	IN_GROUP(eth_802_3_cntrs_grp_data_layout, field),

const char * const cx5_eth_counters[] = { VPORT_COUNTERS(NAME) PORT_COUNTERS(NAME) };

/* Which 64-bit word of its answer each counter is. */
static const u8 vport_words[] = { VPORT_COUNTERS(IN_VPORT) };
static const u8 port_words[] = { PORT_COUNTERS(IN_PORT) };

u32 cx5_eth_num_counters(const struct cx_eth_port *port)
{
	if (!MLX5_CAP_GEN(cx5_eth_hw(port), vport_counters))
		return 0;
	return cx5_eth_owns_port(port) ? ARRAY_SIZE(cx5_eth_counters) : ARRAY_SIZE(vport_words);
}

static void pick(const __be64 *answer, const u8 *words, size_t count, u64 *values)
{
	for (size_t i = 0; i < count; i++)
		values[i] = be64_to_cpu(answer[words[i]]);
}

static int read_group(struct cx_eth_port *port, u8 group, u8 priority, const u8 *words,
		      size_t count, u64 *values)
{
	__be64 ppcnt[MLX5_ST_SZ_QW(ppcnt_reg)] = {};
	int err;

	MLX5_SET(ppcnt_reg, ppcnt, local_port, port->hw->number);
	MLX5_SET(ppcnt_reg, ppcnt, grp, group);
	MLX5_SET(ppcnt_reg, ppcnt, prio_tc, priority);
	err = cx5_eth_read(port, PPCNT, ppcnt);
	pick(ppcnt, words, count, values);
	return err;
}

int cx5_eth_read_counters(struct cx_eth_port *port, u64 *values)
{
	u32 in[MLX5_ST_SZ_DW(query_vport_counter_in)] = {};
	__be64 out[MLX5_ST_SZ_QW(query_vport_counter_out)];
	int err;

	cx5_header(in, MLX5_CMD_OP_QUERY_VPORT_COUNTER, 0);
	err = cx5_exec(cx5_eth_hw(port), in, sizeof(in), out, sizeof(out));
	if (err)
		return err;
	pick(out, vport_words, ARRAY_SIZE(vport_words), values);
	if (!cx5_eth_owns_port(port))
		return 0;
	return read_group(port, MLX5_IEEE_802_3_COUNTERS_GROUP, 0, port_words,
			  ARRAY_SIZE(port_words), values + ARRAY_SIZE(vport_words));
}

int cx5_eth_read_pauses(struct cx_eth_port *port, u8 priority, u64 *sent, u64 *received)
{
	static const u8 words[] = {
		IN_GROUP(eth_per_prio_grp_data_layout, tx_pause),
		IN_GROUP(eth_per_prio_grp_data_layout, rx_pause),
	};
	u64 values[ARRAY_SIZE(words)];
	int err;

	err = read_group(port, MLX5_PER_PRIORITY_COUNTERS_GROUP, priority, words,
			 ARRAY_SIZE(words), values);
	*sent = values[0];
	*received = values[1];
	return err;
}
