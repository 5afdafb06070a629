// SPDX-License-Identifier: GPL-2.0
/* DUMP_ETH_STATS: an Ethernet port's page of traffic, and its page of pause frames. */
#include "ether.h"

#define CLEAR_STATS		BIT(8)
#define PAUSE_STATS		BIT(12)
/* Between one priority's count and the next. The untagged one is last. */
#define STRIDE			24

static void count_priorities(const struct ethernet_traffic *traffic, u8 *packets, u8 *bytes)
{
	for (unsigned int i = 0; i <= UNTAGGED; i++) {
		put_be64(packets - (UNTAGGED - i) * STRIDE, traffic->packets[i]);
		put_be64(bytes - (UNTAGGED - i) * STRIDE, traffic->bytes[i]);
	}
}

static void count_traffic(const struct port *port, u8 *stats)
{
	const struct ethernet_counters *ethernet = &port->ethernet.counters;
	const struct port_traffic *received = &port->counters.received;
	const struct port_traffic *sent = &port->counters.sent;

	count_priorities(&ethernet->received, AT(ethernet_stats, stats, rx_frames),
			 AT(ethernet_stats, stats, rx_bytes));
	PUT(ethernet_stats, stats, rx_unicast, received->unicast_packets);
	PUT(ethernet_stats, stats, rx_multicast, received->multicast_packets);
	PUT(ethernet_stats, stats, rx_broadcast, received->broadcast_packets);
	PUT(ethernet_stats, stats, rx_bad_fcs, ethernet->bad_frames);
	PUT(ethernet_stats, stats, rx_dropped, ethernet_discards(ethernet));
	PUT(ethernet_stats, stats, rx_no_buffer, mlx4_port(port)->ethernet.no_buffer);
	PUT(ethernet_stats, stats, rx_too_long, port->counters.received_too_long);

	count_priorities(&ethernet->sent, AT(ethernet_stats, stats, tx_frames),
			 AT(ethernet_stats, stats, tx_bytes));
	PUT(ethernet_stats, stats, tx_unicast, sent->unicast_packets);
	PUT(ethernet_stats, stats, tx_multicast, sent->multicast_packets);
	PUT(ethernet_stats, stats, tx_broadcast, sent->broadcast_packets);
	PUT(ethernet_stats, stats, tx_dropped, port->counters.send_discards);
}

static void count_pauses(const struct port *port, u8 *stats)
{
	const struct ethernet_counters *counters = &port->ethernet.counters;

	for (unsigned int i = 0; i < PRIORITIES; i++, stats += pause_stats_SIZE) {
		PUT(pause_stats, stats, rx_frames, counters->received.pauses[i].frames);
		PUT(pause_stats, stats, rx_duration, counters->received.pauses[i].microseconds);
		PUT(pause_stats, stats, rx_transitions, counters->received.pauses[i].transitions);
		PUT(pause_stats, stats, tx_frames, counters->sent.pauses[i].frames);
		PUT(pause_stats, stats, tx_duration, counters->sent.pauses[i].microseconds);
		PUT(pause_stats, stats, tx_transitions, counters->sent.pauses[i].transitions);
	}
}

bool mlx4_dump_eth_stats(struct call *call)
{
	struct port *port = mlx4_find_port(call, call->in_modifier & ~(CLEAR_STATS | PAUSE_STATS));
	bool pauses = call->in_modifier & PAUSE_STATS;
	u8 totals[ethernet_stats_SIZE] = {};
	u8 *cleared;

	if (!port ||
	    !require_feature(call, "flow_statistics", pauses, CAP(call->hca, flow_statistics)))
		return false;
	cleared = mlx4_port(port)->ethernet.cleared_stats[pauses];
	(pauses ? count_pauses : count_traffic)(port, totals);

	/* The last counters have half the width of the rest. */
	for (size_t bit = 0, width; bit < 8 * sizeof(totals); bit += width) {
		width = bit < ethernet_stats_rx_jabbers_BIT ? 64 : 32;
		put_bits(call->out, bit, width,
			 get_bits(totals, bit, width) - get_bits(cleared, bit, width));
	}
	if (call->in_modifier & CLEAR_STATS)
		memcpy(cleared, totals, sizeof(totals));
	return true;
}
