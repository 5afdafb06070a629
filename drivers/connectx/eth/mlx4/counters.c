// SPDX-License-Identifier: GPL-2.0
/* The counters of the port itself, which see RoCE's frames too. A virtual function has none. */
#include <linux/slab.h>

#include "priv.h"

enum count {
	RX_PACKETS, RX_BYTES, RX_MULTICAST, RX_BROADCAST,
	TX_PACKETS, TX_BYTES, TX_MULTICAST, TX_BROADCAST,
	RX_JABBERS, RX_BAD_FCS, RX_DROPPED, RX_OVERFLOW, RX_TOO_LONG, TX_DROPPED,
	RX_IN_RANGE_LENGTH, RX_OUT_OF_RANGE_LENGTH,
};

/*
 * A count has a name in the manner of mlx5, and the one of Linux's mlx4 if that
 * is another. It has 32 bits, or parts of 64: one, or one for each priority
 * and a last for untagged frames.
 */
static const struct {
	const char *names[2];
	u16 offset;
	u8 parts;
	u8 stride;
} counts[] = {
	[RX_PACKETS] = { { "rx_packets_phy" }, 0x480, 9, 24 },
	[RX_BYTES] = { { "rx_bytes_phy" }, 0x3b8, 9, 24 },
	[RX_MULTICAST] = { { "rx_multicast_phy", "rx_multicast_packets" }, 0x318, 9, 8 },
	[RX_BROADCAST] = { { "rx_broadcast_phy", "rx_broadcast_packets" }, 0x2d0, 9, 8 },
	[TX_PACKETS] = { { "tx_packets_phy" }, 0xa98, 9, 24 },
	[TX_BYTES] = { { "tx_bytes_phy" }, 0x9b8, 9, 24 },
	[TX_MULTICAST] = { { "tx_multicast_phy", "tx_multicast_packets" }, 0x908, 9, 8 },
	[TX_BROADCAST] = { { "tx_broadcast_phy", "tx_broadcast_packets" }, 0x8b8, 9, 8 },
	[RX_JABBERS] = { { "rx_jabbers_phy", "rx_jabbers" }, 0xb88 },
	[RX_BAD_FCS] = { { "rx_crc_errors_phy", "rx_crc_errors" }, 0xb8c },
	[RX_DROPPED] = { { "rx_discards_phy", "rx_dropped" }, 0xb98 },
	[RX_OVERFLOW] = { { "rx_out_of_buffer", "rx_fifo_errors" }, 0xb9c },
	[RX_TOO_LONG] = { { "rx_oversize_pkts_phy", "rx_length_errors" }, 0xba0 },
	[TX_DROPPED] = { { "tx_discards_phy", "tx_dropped" }, 0xba8 },
	[RX_IN_RANGE_LENGTH] = { { "rx_in_range_length_error" }, 0x578, 1 },
	[RX_OUT_OF_RANGE_LENGTH] = { { "rx_out_range_length_error" }, 0x580, 1 },
};

/* These take a page of NULL for one of zeros. */
static u64 cx_mlx4_eth_part(const union cx_mlx4_eth_stats *page, enum count count, u8 part)
{
	if (!page)
		return 0;
	return get_unaligned_be64(page->bytes + counts[count].offset + part * counts[count].stride);
}

static u64 cx_mlx4_eth_total(const union cx_mlx4_eth_stats *page, enum count count)
{
	u64 sum = 0;

	if (page && !counts[count].parts)
		return get_unaligned_be32(page->bytes + counts[count].offset);
	for (u8 part = 0; part < counts[count].parts; part++)
		sum += cx_mlx4_eth_part(page, count, part);
	return sum;
}

/* Returns NULL on failure. The caller frees the page. */
static union cx_mlx4_eth_stats *cx_mlx4_eth_read_page(struct cx_eth_port *port, bool pauses)
{
	union cx_mlx4_eth_stats *page = kmalloc(sizeof(*page), GFP_KERNEL);

	if (page && !cx_mlx4_eth_stats_query(cx_mlx4_of(port), port->hw->number, pauses, page))
		return page;
	kfree(page);
	return NULL;
}

/* Without PFC, every priority shows the count of plain pause frames. */
static u64 cx_mlx4_eth_pause_frames(struct cx_eth_port *port, const union cx_mlx4_eth_stats *page,
				    bool sent)
{
	u8 priorities = to_cx_mlx4_port(port)->settings.pfc ? CX_MLX4_PRIORITIES : 1;
	u64 sum = 0;

	for (u8 i = 0; page && i < priorities; i++)
		sum += be64_to_cpu(page->pauses[i].way[sent].frames);
	return sum;
}

int cx_mlx4_eth_read_pauses(struct cx_eth_port *port, struct ieee_pfc *pfc)
{
	if (!cx_mlx4_of(port)->caps.pause_counters)
		return 0;

	union cx_mlx4_eth_stats *page __free(kfree) = cx_mlx4_eth_read_page(port, true);

	for (u8 i = 0; page && i < CX_MLX4_PRIORITIES; i++) {
		pfc->indications[i] = be64_to_cpu(page->pauses[i].way[false].frames);
		pfc->requests[i] = be64_to_cpu(page->pauses[i].way[true].frames);
	}
	return page ? 0 : -EIO;
}

static void cx_mlx4_eth_report_traffic(struct cx_eth_report *report,
				       const union cx_mlx4_eth_stats *page)
{
	for (enum count count = 0; count < ARRAY_SIZE(counts); count++)
		for (u8 i = 0; i < ARRAY_SIZE(counts->names) && counts[count].names[i]; i++)
			cx_eth_report(report, cx_mlx4_eth_total(page, count), "%s",
				      counts[count].names[i]);

	for (u8 part = 0; part <= CX_MLX4_PRIORITIES; part++) {
		char infix[sizeof("prio_255")] = "novlan";

		if (part < CX_MLX4_PRIORITIES)
			snprintf(infix, sizeof(infix), "prio_%u", part);
		cx_eth_report(report, cx_mlx4_eth_part(page, RX_PACKETS, part), "rx_%s_packets", infix);
		cx_eth_report(report, cx_mlx4_eth_part(page, RX_BYTES, part), "rx_%s_bytes", infix);
		cx_eth_report(report, cx_mlx4_eth_part(page, TX_PACKETS, part), "tx_%s_packets", infix);
		cx_eth_report(report, cx_mlx4_eth_part(page, TX_BYTES, part), "tx_%s_bytes", infix);
	}
}

static void cx_mlx4_eth_report_pauses(struct cx_eth_report *report, const char *suffix,
				      const union cx_mlx4_eth_stats *page, u8 priority)
{
	for (u8 sent = 0; sent < 2; sent++) {
		const char *way = sent ? "tx" : "rx";
		struct cx_mlx4_pauses seen = {};

		if (page)
			seen = page->pauses[priority].way[sent];
		cx_eth_report(report, be64_to_cpu(seen.frames), "%s_pause%s", way, suffix);
		cx_eth_report(report, be64_to_cpu(seen.duration), "%s_pause_duration%s", way, suffix);
		cx_eth_report(report, be64_to_cpu(seen.transitions), "%s_pause_transition%s", way,
			      suffix);
	}
}

/* The same counters serve both kinds of pausing, so each shows only for the kind in use. */
static void cx_mlx4_eth_report_pausing(struct cx_eth_port *port, struct cx_eth_report *report,
				       const union cx_mlx4_eth_stats *page)
{
	u8 pfc = to_cx_mlx4_port(port)->settings.pfc;

	cx_eth_report(report, cx_mlx4_eth_pause_frames(port, page, false), "rx_pause_ctrl_phy");
	cx_eth_report(report, cx_mlx4_eth_pause_frames(port, page, true), "tx_pause_ctrl_phy");
	cx_mlx4_eth_report_pauses(report, "", pfc ? NULL : page, 0);
	for (u8 priority = 0; priority < CX_MLX4_PRIORITIES; priority++) {
		char suffix[sizeof("_prio_255")];

		snprintf(suffix, sizeof(suffix), "_prio_%u", priority);
		cx_mlx4_eth_report_pauses(report, suffix, pfc ? page : NULL, priority);
	}
}

int cx_mlx4_eth_report_counters(struct cx_eth_port *port, struct cx_eth_report *report)
{
	union cx_mlx4_eth_stats *page;

	if (port->dev->id->vf)
		return 0;
	page = report->values ? cx_mlx4_eth_read_page(port, false) : NULL;
	cx_mlx4_eth_report_traffic(report, page);
	kfree(page);
	if (!cx_mlx4_of(port)->caps.pause_counters)
		return 0;

	page = report->values ? cx_mlx4_eth_read_page(port, true) : NULL;
	cx_mlx4_eth_report_pausing(port, report, page);
	kfree(page);
	return 0;
}

static void cx_mlx4_eth_fill_mac(const union cx_mlx4_eth_stats *page,
				 struct ethtool_eth_mac_stats *mac)
{
	mac->FramesReceivedOK = cx_mlx4_eth_total(page, RX_PACKETS);
	mac->OctetsReceivedOK = cx_mlx4_eth_total(page, RX_BYTES);
	mac->MulticastFramesReceivedOK = cx_mlx4_eth_total(page, RX_MULTICAST);
	mac->BroadcastFramesReceivedOK = cx_mlx4_eth_total(page, RX_BROADCAST);
	mac->FrameCheckSequenceErrors = cx_mlx4_eth_total(page, RX_BAD_FCS);
	mac->FrameTooLongErrors = cx_mlx4_eth_total(page, RX_TOO_LONG);
	mac->InRangeLengthErrors = cx_mlx4_eth_total(page, RX_IN_RANGE_LENGTH);
	mac->OutOfRangeLengthField = cx_mlx4_eth_total(page, RX_OUT_OF_RANGE_LENGTH);
	mac->FramesTransmittedOK = cx_mlx4_eth_total(page, TX_PACKETS);
	mac->OctetsTransmittedOK = cx_mlx4_eth_total(page, TX_BYTES);
	mac->MulticastFramesXmittedOK = cx_mlx4_eth_total(page, TX_MULTICAST);
	mac->BroadcastFramesXmittedOK = cx_mlx4_eth_total(page, TX_BROADCAST);
}

int cx_mlx4_eth_fill_groups(struct cx_eth_port *port, const struct cx_eth_groups *to)
{
	if (port->dev->id->vf || (!to->mac && !(to->pause && cx_mlx4_of(port)->caps.pause_counters)))
		return -EOPNOTSUPP;

	union cx_mlx4_eth_stats *page __free(kfree) = cx_mlx4_eth_read_page(port, to->pause);

	if (!page)
		return -EIO;
	if (to->mac) {
		cx_mlx4_eth_fill_mac(page, to->mac);
	} else {
		to->pause->rx_pause_frames = cx_mlx4_eth_pause_frames(port, page, false);
		to->pause->tx_pause_frames = cx_mlx4_eth_pause_frames(port, page, true);
	}
	return 0;
}
