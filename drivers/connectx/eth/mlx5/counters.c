// SPDX-License-Identifier: GPL-2.0
/*
 * The card's counters for ethtool, under the names that Linux's mlx5 gives them.
 * A vport's are the function's own, and the physical port's are shared.
 */
#include <connectx/mlx5/counters.h>

#include "priv.h"

#define MAC(name)	CX_MLX5_PORT_COUNTER(eth_802_3_cntrs_grp, a_##name)
#define MIB(name)	CX_MLX5_PORT_COUNTER(eth_2863_cntrs_grp, if_##name)
#define RMON(name)	CX_MLX5_PORT_COUNTER(eth_2819_cntrs_grp, ether_stats_##name)
#define PRIORITY(name)	CX_MLX5_PORT_COUNTER(eth_per_prio_grp, name)
#define PER_CLASS(name)	CX_MLX5_PORT_COUNTER(eth_per_tc_prio_grp, name)
#define CONGESTION(name) CX_MLX5_PORT_COUNTER(eth_per_tc_congest_prio_grp, name)
#define PHYSICAL(name)	__mlx5_64_off(phys_layer_cntrs, name##_high)
#define STATISTIC(name)	__mlx5_64_off(phys_layer_statistical_cntrs, phy_##name##_high)

/* The lanes that have counters of their own. */
#define LANES		4U

/* A name is the prefix, the priority if the group has one, and the rest. An empty row ends a list. */
struct counter {
	const char *prefix;
	const char *rest;
	u8 word;
};

#define RX(rest, word)	{ "rx", rest, word }
#define TX(rest, word)	{ "tx", rest, word }

static const struct counter mac_counters[] = {
	RX("packets_phy", MAC(frames_received_ok)),
	RX("bytes_phy", MAC(octets_received_ok)),
	RX("multicast_phy", MAC(multicast_frames_received_ok)),
	RX("broadcast_phy", MAC(broadcast_frames_received_ok)),
	RX("mac_control_phy", MAC(mac_control_frames_received)),
	RX("pause_ctrl_phy", MAC(pause_mac_ctrl_frames_received)),
	RX("unsupported_op_phy", MAC(unsupported_opcodes_received)),
	RX("crc_errors_phy", MAC(frame_check_sequence_errors)),
	RX("symbol_err_phy", MAC(symbol_error_during_carrier)),
	RX("oversize_pkts_phy", MAC(frame_too_long_errors)),
	RX("in_range_len_errors_phy", MAC(in_range_length_errors)),
	RX("out_of_range_len_phy", MAC(out_of_range_length_field)),
	TX("packets_phy", MAC(frames_transmitted_ok)),
	TX("bytes_phy", MAC(octets_transmitted_ok)),
	TX("multicast_phy", MAC(multicast_frames_xmitted_ok)),
	TX("broadcast_phy", MAC(broadcast_frames_xmitted_ok)),
	TX("mac_control_phy", MAC(mac_control_frames_transmitted)),
	TX("pause_ctrl_phy", MAC(pause_mac_ctrl_frames_transmitted)),
	{}
};

static const struct counter mib_counters[] = {
	RX("discards_phy", MIB(in_discards)),
	TX("discards_phy", MIB(out_discards)),
	TX("errors_phy", MIB(out_errors)),
	{}
};

static const struct counter rmon_counters[] = {
	RX("undersize_pkts_phy", RMON(undersize_pkts)),
	RX("fragments_phy", RMON(fragments)),
	RX("jabbers_phy", RMON(jabbers)),
	{}
};

/* Their counters follow one another. */
static const struct ethtool_rmon_hist_range sizes[] = {
	{ 0, 64 }, { 65, 127 }, { 128, 255 }, { 256, 511 }, { 512, 1023 }, { 1024, 1518 },
	{ 1519, 2047 }, { 2048, 4095 }, { 4096, 8191 }, { 8192, 10239 }, {}
};

static const struct counter error_counters[] = {
	RX("pcs_symbol_err_phy", STATISTIC(symbol_errors)),
	RX("corrected_bits_phy", STATISTIC(corrected_bits)),
	{}
};

static const struct counter priority_counters[] = {
	RX("packets", PRIORITY(rx_frames)),
	RX("bytes", PRIORITY(rx_octets)),
	RX("discards", PRIORITY(rx_discards)),
	TX("packets", PRIORITY(tx_frames)),
	TX("bytes", PRIORITY(tx_octets)),
	{}
};

static const struct counter pause_counters[] = {
	RX("pause", PRIORITY(rx_pause)),
	RX("pause_duration", PRIORITY(rx_pause_duration)),
	RX("pause_transition", PRIORITY(rx_pause_transition)),
	TX("pause", PRIORITY(tx_pause)),
	TX("pause_duration", PRIORITY(tx_pause_duration)),
	{}
};

static const struct counter class_counters[] = {
	RX("buf_discard", PER_CLASS(no_buffer_discard_uc)),
	{}
};

static const struct counter congestion_counters[] = {
	RX("cong_discard", CONGESTION(wred_discard)),
	RX("marked", CONGESTION(ecn_marked_tc)),
	{}
};

static u64 cx_mlx5_eth_word(const struct cx_mlx5_port_counters *group, u8 word)
{
	return be64_to_cpu(group->word[word]);
}

static int cx_mlx5_eth_read_group(struct cx_eth_port *port, u8 number, u8 priority,
				  struct cx_mlx5_port_counters *group)
{
	return cx_mlx5_port_counters_query(cx_mlx5_of(port), port->hw, number, priority, group);
}

/* A group is zeros if only names are wanted, or firmware will not give it. */
static void cx_mlx5_eth_fetch(struct cx_eth_port *port, const struct cx_eth_report *report,
			      u8 number, u8 priority, struct cx_mlx5_port_counters *group)
{
	if (!report->values || cx_mlx5_eth_read_group(port, number, priority, group))
		memset(group, 0, sizeof(*group));
}

/* Without a group, they are shown as 0. */
static void cx_mlx5_eth_report_list(struct cx_eth_report *report, const struct counter *counter,
				    const char *infix, const struct cx_mlx5_port_counters *group)
{
	for (; counter->prefix; counter++)
		cx_eth_report(report, group ? cx_mlx5_eth_word(group, counter->word) : 0, "%s_%s%s",
			      counter->prefix, infix, counter->rest);
}

static void cx_mlx5_eth_report_vport(struct cx_eth_port *port, struct cx_eth_report *report)
{
	static const char * const kinds[CX_MLX5_TRAFFIC_KINDS] = {
		"unicast", "multicast", "broadcast", "rdma_unicast", "rdma_multicast",
	};
	struct cx_mlx5_traffic traffic[CX_MLX5_TRAFFIC_KINDS] = {};

	if (report->values)
		cx_mlx5_traffic_query(cx_mlx5_of(port), port->hw, traffic);
	for (int kind = 0; kind < CX_MLX5_TRAFFIC_KINDS; kind++) {
		cx_eth_report(report, traffic[kind].rx_packets, "rx_vport_%s_packets", kinds[kind]);
		cx_eth_report(report, traffic[kind].rx_bytes, "rx_vport_%s_bytes", kinds[kind]);
		cx_eth_report(report, traffic[kind].tx_packets, "tx_vport_%s_packets", kinds[kind]);
		cx_eth_report(report, traffic[kind].tx_bytes, "tx_vport_%s_bytes", kinds[kind]);
	}
}

static void cx_mlx5_eth_report_queues(struct cx_eth_port *port, struct cx_eth_report *report)
{
	struct cx_mlx5_q_counters set;
	u32 dropped = 0;

	if (report->values &&
	    !cx_mlx5_q_counters_query(cx_mlx5_of(port), 0, to_cx_mlx5_port(port)->q_counter, &set))
		dropped = be32_to_cpu(set.word[CX_MLX5_Q_COUNTER_WORD(out_of_buffer)]);
	cx_eth_report(report, dropped, "rx_out_of_buffer");
}

static void cx_mlx5_eth_report_frames(struct cx_eth_port *port, struct cx_eth_report *report)
{
	struct cx_mlx5_port_counters group;

	cx_mlx5_eth_fetch(port, report, MLX5_IEEE_802_3_COUNTERS_GROUP, 0, &group);
	cx_mlx5_eth_report_list(report, mac_counters, "", &group);
	cx_mlx5_eth_fetch(port, report, MLX5_RFC_2863_COUNTERS_GROUP, 0, &group);
	cx_mlx5_eth_report_list(report, mib_counters, "", &group);
	cx_mlx5_eth_fetch(port, report, MLX5_RFC_2819_COUNTERS_GROUP, 0, &group);
	cx_mlx5_eth_report_list(report, rmon_counters, "", &group);

	cx_eth_report(report, cx_mlx5_eth_word(&group, RMON(pkts64octets)), "rx_64_bytes_phy");
	for (u8 i = 1; sizes[i].high; i++)
		cx_eth_report(report, cx_mlx5_eth_word(&group, RMON(pkts64octets) + i),
			      "rx_%u_to_%u_bytes_phy", sizes[i].low, sizes[i].high);
}

static u32 cx_mlx5_eth_link_downs(const struct cx_mlx5_port_counters *group)
{
	return MLX5_GET(phys_layer_cntrs, group, link_down_events);
}

static void cx_mlx5_eth_report_link(struct cx_eth_port *port, struct cx_eth_report *report)
{
	struct cx_mlx5_port_counters group;

	cx_mlx5_eth_fetch(port, report, MLX5_PHYSICAL_LAYER_COUNTERS_GROUP, 0, &group);
	cx_eth_report(report, cx_mlx5_eth_link_downs(&group), "link_down_events_phy");
	if (!cx_mlx5_eth_has(port, CX_MLX5_PORT_ERROR_COUNTERS))
		return;
	cx_mlx5_eth_fetch(port, report, MLX5_PHYSICAL_LAYER_STATISTICAL_GROUP, 0, &group);
	cx_mlx5_eth_report_list(report, error_counters, "", &group);
	for (u8 lane = 0; lane < LANES && cx_mlx5_eth_has(port, CX_MLX5_PORT_LANE_COUNTERS); lane++)
		cx_eth_report(report, cx_mlx5_eth_word(&group, STATISTIC(corrected_bits_lane0) + lane),
			      "rx_err_lane_%u_phy", lane);
}

/* Priority 0's counters also count plain pause frames, so each shows only for the kind in use. */
static void cx_mlx5_eth_report_priority(struct cx_eth_port *port, struct cx_eth_report *report,
					u8 priority, const struct cx_mlx5_pause *pause)
{
	struct cx_mlx5_port_counters group;
	char infix[sizeof("prio255_")];

	snprintf(infix, sizeof(infix), "prio%u_", priority);
	cx_mlx5_eth_fetch(port, report, MLX5_PER_PRIORITY_COUNTERS_GROUP, priority, &group);
	if (!priority)
		cx_mlx5_eth_report_list(report, pause_counters, "global_",
					pause->rx || pause->tx ? &group : NULL);
	cx_mlx5_eth_report_list(report, priority_counters, infix, &group);
	cx_mlx5_eth_report_list(report, pause_counters, infix,
				pause->pfc & BIT(priority) ? &group : NULL);
	if (!MLX5_CAP_GEN(cx_mlx5_of(port), sbcam_reg))
		return;
	cx_mlx5_eth_fetch(port, report, MLX5_PER_TRAFFIC_CLASS_COUNTERS_GROUP, priority, &group);
	cx_mlx5_eth_report_list(report, class_counters, infix, &group);
	cx_mlx5_eth_fetch(port, report, MLX5_PER_TRAFFIC_CLASS_CONGESTION_GROUP, priority, &group);
	cx_mlx5_eth_report_list(report, congestion_counters, infix, &group);
}

int cx_mlx5_eth_report_counters(struct cx_eth_port *port, struct cx_eth_report *report)
{
	struct cx_mlx5_pause pause = {};

	if (MLX5_CAP_GEN(cx_mlx5_of(port), vport_counters))
		cx_mlx5_eth_report_vport(port, report);
	if (to_cx_mlx5_port(port)->q_counter)
		cx_mlx5_eth_report_queues(port, report);
	if (!cx_mlx5_eth_has(port, CX_MLX5_PORT_COUNTERS))
		return 0;

	cx_mlx5_eth_report_frames(port, report);
	cx_mlx5_eth_report_link(port, report);
	if (report->values)
		cx_mlx5_pause_query(cx_mlx5_of(port), port->hw, &pause);
	for (u8 priority = 0; priority < CX_MLX5_PRIORITIES; priority++)
		cx_mlx5_eth_report_priority(port, report, priority, &pause);
	return 0;
}

#define COUNT(word)	cx_mlx5_eth_word(&group, word)

static int cx_mlx5_eth_fill_802_3(struct cx_eth_port *port, const struct cx_eth_groups *to)
{
	struct cx_mlx5_port_counters group;
	int err = cx_mlx5_eth_read_group(port, MLX5_IEEE_802_3_COUNTERS_GROUP, 0, &group);

	if (err)
		return err;
	if (to->pause) {
		to->pause->rx_pause_frames = COUNT(MAC(pause_mac_ctrl_frames_received));
		to->pause->tx_pause_frames = COUNT(MAC(pause_mac_ctrl_frames_transmitted));
	} else if (to->phy) {
		to->phy->SymbolErrorDuringCarrier = COUNT(MAC(symbol_error_during_carrier));
	} else if (to->ctrl) {
		to->ctrl->MACControlFramesReceived = COUNT(MAC(mac_control_frames_received));
		to->ctrl->UnsupportedOpcodesReceived = COUNT(MAC(unsupported_opcodes_received));
		to->ctrl->MACControlFramesTransmitted = COUNT(MAC(mac_control_frames_transmitted));
	} else {
		to->mac->FramesReceivedOK = COUNT(MAC(frames_received_ok));
		to->mac->OctetsReceivedOK = COUNT(MAC(octets_received_ok));
		to->mac->MulticastFramesReceivedOK = COUNT(MAC(multicast_frames_received_ok));
		to->mac->BroadcastFramesReceivedOK = COUNT(MAC(broadcast_frames_received_ok));
		to->mac->FrameCheckSequenceErrors = COUNT(MAC(frame_check_sequence_errors));
		to->mac->FrameTooLongErrors = COUNT(MAC(frame_too_long_errors));
		to->mac->InRangeLengthErrors = COUNT(MAC(in_range_length_errors));
		to->mac->OutOfRangeLengthField = COUNT(MAC(out_of_range_length_field));
		to->mac->FramesTransmittedOK = COUNT(MAC(frames_transmitted_ok));
		to->mac->OctetsTransmittedOK = COUNT(MAC(octets_transmitted_ok));
		to->mac->MulticastFramesXmittedOK = COUNT(MAC(multicast_frames_xmitted_ok));
		to->mac->BroadcastFramesXmittedOK = COUNT(MAC(broadcast_frames_xmitted_ok));
	}
	return 0;
}

static int cx_mlx5_eth_fill_rmon(struct cx_eth_port *port, const struct cx_eth_groups *to)
{
	struct cx_mlx5_port_counters group;
	int err = cx_mlx5_eth_read_group(port, MLX5_RFC_2819_COUNTERS_GROUP, 0, &group);

	if (err)
		return err;
	to->rmon->undersize_pkts = COUNT(RMON(undersize_pkts));
	to->rmon->fragments = COUNT(RMON(fragments));
	to->rmon->jabbers = COUNT(RMON(jabbers));
	for (u8 i = 0; sizes[i].high; i++)
		to->rmon->hist[i] = COUNT(RMON(pkts64octets) + i);
	*to->ranges = sizes;
	return 0;
}

/* Reed-Solomon codes span the lanes, and BASE-R has a decoder on each. */
static int cx_mlx5_eth_fill_blocks(struct cx_eth_port *port, u32 fec, struct ethtool_fec_stats *to)
{
	struct cx_mlx5_port_counters group;
	struct cx_link link;
	int err;

	err = cx_mlx5_eth_read_group(port, MLX5_PHYSICAL_LAYER_COUNTERS_GROUP, 0, &group);
	if (err)
		return err;
	if (fec != ETHTOOL_FEC_BASER) {
		to->corrected_blocks.total = COUNT(PHYSICAL(rs_fec_corrected_blocks));
		to->uncorrectable_blocks.total = COUNT(PHYSICAL(rs_fec_uncorrectable_blocks));
		return 0;
	}
	err = cx_query_link(port->dev, port->hw->number, &link);
	for (u8 i = 0; !err && i < min(link.lanes, LANES); i++) {
		to->corrected_blocks.lanes[i] = COUNT(PHYSICAL(fc_fec_corrected_blocks_lane0) + i);
		to->uncorrectable_blocks.lanes[i] =
			COUNT(PHYSICAL(fc_fec_uncorrectable_blocks_lane0) + i);
	}
	return err;
}

static int cx_mlx5_eth_fill_fec(struct cx_eth_port *port, struct ethtool_fec_stats *to)
{
	struct cx_mlx5_port_counters group;
	struct ethtool_fecparam fec;
	int err;

	if (!cx_mlx5_eth_has(port, CX_MLX5_PORT_ERROR_COUNTERS))
		return -EOPNOTSUPP;
	err = cx_mlx5_eth_get_fec(port, &fec);
	if (err || !(fec.active_fec & ~ETHTOOL_FEC_OFF))
		return err;
	err = cx_mlx5_eth_read_group(port, MLX5_PHYSICAL_LAYER_STATISTICAL_GROUP, 0, &group);
	if (err)
		return err;
	to->corrected_bits.total = COUNT(STATISTIC(corrected_bits));
	return cx_mlx5_eth_fill_blocks(port, fec.active_fec, to);
}

static int cx_mlx5_eth_fill_link_downs(struct cx_eth_port *port, u64 *to)
{
	struct cx_mlx5_port_counters group;
	int err = cx_mlx5_eth_read_group(port, MLX5_PHYSICAL_LAYER_COUNTERS_GROUP, 0, &group);

	if (!err)
		*to = cx_mlx5_eth_link_downs(&group);
	return err;
}

int cx_mlx5_eth_fill_groups(struct cx_eth_port *port, const struct cx_eth_groups *to)
{
	if (!cx_mlx5_eth_has(port, CX_MLX5_PORT_COUNTERS))
		return -EOPNOTSUPP;
	if (to->rmon)
		return cx_mlx5_eth_fill_rmon(port, to);
	if (to->fec)
		return cx_mlx5_eth_fill_fec(port, to->fec);
	if (to->link_downs)
		return cx_mlx5_eth_fill_link_downs(port, to->link_downs);
	return cx_mlx5_eth_fill_802_3(port, to);
}

int cx_mlx5_eth_read_pauses(struct cx_eth_port *port, u8 priority, u64 *sent, u64 *received)
{
	struct cx_mlx5_port_counters group;
	int err = cx_mlx5_eth_read_group(port, MLX5_PER_PRIORITY_COUNTERS_GROUP, priority, &group);

	*sent = COUNT(PRIORITY(tx_pause));
	*received = COUNT(PRIORITY(rx_pause));
	return err;
}
