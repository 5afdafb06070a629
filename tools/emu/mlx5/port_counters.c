// SPDX-License-Identifier: GPL-2.0
/* The PPCNT register: the counters of a physical port, in groups. */
#include "registers.h"

/* As a kind of port number: the card's port towards this host, which is number 0. */
#define HOST_PORT	2

enum counter_group {
	GROUP_IEEE_802_3	= 0x00,
	GROUP_RFC_2863		= 0x01,
	GROUP_RFC_2819		= 0x02,
	GROUP_EXTENDED		= 0x05,
	GROUP_PRIORITY		= 0x10,
	GROUP_CLASS		= 0x11,
	GROUP_PHYSICAL		= 0x12,
	GROUP_CONGESTION	= 0x13,
	GROUP_STATISTICAL	= 0x16,
	GROUP_IB		= 0x20,
};

/* Like those of the performance agent, these counters stop at their greatest value. */
#define PUT_COUNTER(set, name, value)						\
	IFC_SET(ib_port_cntrs_grp_data_layout, set, name,			\
		MIN(value, bits_max(IFC_WIDTH(ib_port_cntrs_grp_data_layout, name))))

static void put_ib_errors(u8 *set, const struct port_counters *counters)
{
	PUT_COUNTER(set, link_downed_counter, counters->link_downed);
	PUT_COUNTER(set, port_rcv_errors, counters->receive_errors);
	PUT_COUNTER(set, port_rcv_switch_relay_errors, counters->relay_errors);
	PUT_COUNTER(set, port_xmit_discards, counters->send_discards);
	PUT_COUNTER(set, port_xmit_constraint_errors, counters->send_constraint_errors);
	PUT_COUNTER(set, port_rcv_constraint_errors, counters->receive_constraint_errors);
	PUT_COUNTER(set, vl_15_dropped, counters->vl15_dropped);
}

/* Each of these is a high dword and a low one. */
#define WIDE_AT(layout, set, name)	IFC_AT(layout, set, name##_high)
#define PUT_IN(layout, set, name, value) put_be64(WIDE_AT(layout, set, name), value)
#define PUT_WIDE(set, name, value)	PUT_IN(eth_802_3_cntrs_grp_data_layout, set, name, value)
#define PUT_PRIORITY(set, name, value)	PUT_IN(eth_per_prio_grp_data_layout, set, name, value)
#define PUT_PHYSICAL(set, name, value)	PUT_IN(phys_layer_cntrs, set, name, value)
#define PUT_STATISTIC(set, name, value)	PUT_IN(phys_layer_statistical_cntrs, set, name, value)

static void put_ieee_802_3(u8 *set, const struct port_counters *counters,
			   const struct ethernet_counters *ethernet)
{
	const struct port_traffic *sent = &counters->sent, *received = &counters->received;

	PUT_WIDE(set, a_frames_transmitted_ok, traffic_packets(sent));
	PUT_WIDE(set, a_frames_received_ok, traffic_packets(received));
	PUT_WIDE(set, a_octets_transmitted_ok,
		 traffic_bytes(sent) + FCS_BYTES * traffic_packets(sent));
	PUT_WIDE(set, a_octets_received_ok,
		 traffic_bytes(received) + FCS_BYTES * traffic_packets(received));
	PUT_WIDE(set, a_multicast_frames_xmitted_ok, sent->multicast_packets);
	PUT_WIDE(set, a_broadcast_frames_xmitted_ok, sent->broadcast_packets);
	PUT_WIDE(set, a_multicast_frames_received_ok, received->multicast_packets);
	PUT_WIDE(set, a_broadcast_frames_received_ok, received->broadcast_packets);
	PUT_WIDE(set, a_frame_too_long_errors, counters->received_too_long);
	PUT_WIDE(set, a_frame_check_sequence_errors, ethernet->bad_frames);
	PUT_WIDE(set, a_symbol_error_during_carrier, ethernet->bad_frames);
	PUT_WIDE(set, a_mac_control_frames_transmitted, ethernet->sent.pause_frames);
	PUT_WIDE(set, a_mac_control_frames_received, ethernet->received.pause_frames);
	PUT_WIDE(set, a_pause_mac_ctrl_frames_transmitted, ethernet->sent.pause_frames);
	PUT_WIDE(set, a_pause_mac_ctrl_frames_received, ethernet->received.pause_frames);
}

static void put_rfc_2863(u8 *set, const struct port *port)
{
	PUT_IN(eth_2863_cntrs_grp_data_layout, set, if_in_discards,
	       ethernet_discards(&port->ethernet.counters));
	PUT_IN(eth_2863_cntrs_grp_data_layout, set, if_out_discards, port->counters.send_discards);
}

static void put_rfc_2819(u8 *set, const struct ethernet_counters *counters)
{
	u8 *sizes = WIDE_AT(eth_2819_cntrs_grp_data_layout, set, ether_stats_pkts64octets);

	for (unsigned int i = 0; i < FRAME_SIZES; i++)
		put_be64(sizes + i * sizeof(u64), counters->sizes[i]);
}

static u64 of_priority(const u64 *counts, unsigned int priority)
{
	return counts[priority] + (priority ? 0 : counts[UNTAGGED]);
}

static void put_priority(u8 *set, const struct ethernet_counters *counters, unsigned int priority)
{
	const struct ethernet_traffic *sent = &counters->sent, *received = &counters->received;

	PUT_PRIORITY(set, rx_octets, of_priority(received->bytes, priority));
	PUT_PRIORITY(set, rx_frames, of_priority(received->packets, priority));
	PUT_PRIORITY(set, tx_octets, of_priority(sent->bytes, priority));
	PUT_PRIORITY(set, tx_frames, of_priority(sent->packets, priority));
	PUT_PRIORITY(set, rx_discards, counters->discards[priority]);
	PUT_PRIORITY(set, rx_pause, received->pauses[priority].frames);
	PUT_PRIORITY(set, rx_pause_duration, received->pauses[priority].microseconds);
	PUT_PRIORITY(set, rx_pause_transition, received->pauses[priority].transitions);
	PUT_PRIORITY(set, tx_pause, sent->pauses[priority].frames);
	PUT_PRIORITY(set, tx_pause_duration, sent->pauses[priority].microseconds);
}

static u64 of_rs(const u64 *blocks)
{
	return blocks[FEC_RS] + blocks[FEC_LOW_LATENCY_RS];
}

/* Noise is always on lane 0. */
static void put_physical(u8 *set, const struct port *port)
{
	const struct ethernet_counters *counters = &port->ethernet.counters;

	IFC_SET(phys_layer_cntrs, set, link_down_events, port->counters.link_downed);
	PUT_PHYSICAL(set, rs_fec_corrected_blocks, of_rs(counters->corrected_blocks));
	PUT_PHYSICAL(set, rs_fec_uncorrectable_blocks, of_rs(counters->uncorrectable_blocks));
	PUT_PHYSICAL(set, fc_fec_corrected_blocks_lane0, counters->corrected_blocks[FEC_BASE_R]);
	PUT_PHYSICAL(set, fc_fec_uncorrectable_blocks_lane0,
		     counters->uncorrectable_blocks[FEC_BASE_R]);
}

static void put_statistics(u8 *set, const struct ethernet_counters *counters)
{
	PUT_STATISTIC(set, phy_symbol_errors, counters->bad_frames);
	PUT_STATISTIC(set, phy_corrected_bits, counters->corrected_bits);
	PUT_STATISTIC(set, phy_corrected_bits_lane0, counters->corrected_bits);
}

static bool read_ppcnt(const struct access_request *access)
{
	const struct ethernet_counters *ethernet = &access->port->ethernet.counters;
	unsigned int priority = IFC_GET(ppcnt_reg, access->in, prio_tc);
	unsigned int group = IFC_GET(ppcnt_reg, access->in, grp);
	u8 *set = IFC_AT(ppcnt_reg, access->out, counter_set);
	bool by_class = group == GROUP_CLASS || group == GROUP_CONGESTION;

	if (by_class != (IFC_GET(ppcnt_reg, access->in, pnat) == HOST_PORT) ||
	    by_class == !!IFC_GET(ppcnt_reg, access->in, local_port))
		return mlx5_refuse(access->command, BAD_PARAMETER,
				   "that port has no PPCNT group %#x", group);
	if (!mlx5_at_most(access->command, "prio_tc", priority, PRIORITIES - 1) ||
	    !mlx5_supported(access->command, "counters by class", by_class,
			    CAP(access->hca, sbcam_reg)))
		return false;

	memcpy(access->out, access->in, set - access->out);
	switch (group) {
	case GROUP_IB:
		put_ib_errors(set, &access->port->counters);
		return true;
	case GROUP_IEEE_802_3:
		put_ieee_802_3(set, &access->port->counters, ethernet);
		return true;
	case GROUP_RFC_2863:
		put_rfc_2863(set, access->port);
		return true;
	case GROUP_RFC_2819:
		put_rfc_2819(set, ethernet);
		return true;
	case GROUP_PRIORITY:
		put_priority(set, ethernet, priority);
		return true;
	case GROUP_CLASS:
		PUT_IN(eth_per_tc_prio_grp_data_layout, set, no_buffer_discard_uc,
		       ethernet->discards[priority]);
		return true;
	case GROUP_PHYSICAL:
		put_physical(set, access->port);
		return true;
	case GROUP_STATISTICAL:
		put_statistics(set, ethernet);
		return true;
	/* No ICRC is ever wrong, and no frame is marked or dropped early. */
	case GROUP_EXTENDED:
	case GROUP_CONGESTION:
		return true;
	default:
		return mlx5_refuse(access->command, BAD_PARAMETER, "no PPCNT group %#x", group);
	}
}

const struct hca_register mlx5_counter_registers[] = {
	{ 0x5008, "PPCNT", IFC_SIZE(ppcnt_reg), read_ppcnt, NULL, OF_PORT | PORT_OPTIONAL },
	{ }
};
