// SPDX-License-Identifier: GPL-2.0
/* The counters of the port itself, which see RoCE's frames too. */
#include <linux/slab.h>

#include "priv.h"

/* In the order of the table below, and then the two pause counts. */
const char * const cx_mlx4_eth_counters[] = {
	"rx_packets_phy", "rx_bytes_phy", "rx_multicast_phy", "rx_broadcast_phy",
	"tx_packets_phy", "tx_bytes_phy", "tx_multicast_phy", "tx_broadcast_phy",
	"rx_jabbers_phy", "rx_crc_errors_phy", "rx_discards_phy", "rx_out_of_buffer",
	"rx_oversize_pkts_phy", "tx_discards_phy",
	"rx_pause_ctrl_phy", "tx_pause_ctrl_phy",
};

/* With a stride, a count is the sum of eight priorities and of untagged frames. */
static const struct place {
	u16 offset;
	u8 stride;
} places[] = {
	{ 0x480, 24 }, { 0x3b8, 24 }, { 0x318, 8 }, { 0x2d0, 8 },
	{ 0xa98, 24 }, { 0x9b8, 24 }, { 0x908, 8 }, { 0x8b8, 8 },
	{ 0xb88 }, { 0xb8c }, { 0xb98 }, { 0xb9c },
	{ 0xba0 }, { 0xba8 },
};

static_assert(ARRAY_SIZE(cx_mlx4_eth_counters) == ARRAY_SIZE(places) + 2);

u32 cx_mlx4_eth_num_counters(const struct cx_mlx4_dev *mdev)
{
	return mdev->caps.pause_counters ? ARRAY_SIZE(cx_mlx4_eth_counters) :
					   ARRAY_SIZE(places);
}

static u64 cx_mlx4_eth_count_at(const union cx_mlx4_eth_stats *dump, const struct place *place)
{
	const u8 *first = dump->bytes + place->offset;
	unsigned int i;
	u64 sum = 0;

	if (!place->stride)
		return get_unaligned_be32(first);
	for (i = 0; i <= CX_MLX4_PRIORITIES; i++)
		sum += get_unaligned_be64(first + i * place->stride);
	return sum;
}

/* The caller frees the page. */
static union cx_mlx4_eth_stats *cx_mlx4_eth_read_page(struct cx_eth_port *port, bool pauses)
{
	union cx_mlx4_eth_stats *dump = kmalloc(sizeof(*dump), GFP_KERNEL);
	int err;

	if (!dump)
		return ERR_PTR(-ENOMEM);
	err = cx_mlx4_eth_stats_query(cx_mlx4_of(port), port->hw->number, pauses, dump);
	if (!err)
		return dump;
	kfree(dump);
	return ERR_PTR(err);
}

/* Without PFC, every priority shows the count of plain pause frames. */
int cx_mlx4_eth_read_pauses(struct cx_eth_port *port, struct ieee_pfc *pfc)
{
	union cx_mlx4_eth_stats *dump;
	unsigned int i;

	if (!cx_mlx4_of(port)->caps.pause_counters)
		return 0;
	dump = cx_mlx4_eth_read_page(port, true);
	if (IS_ERR(dump))
		return PTR_ERR(dump);

	for (i = 0; i < CX_MLX4_PRIORITIES; i++) {
		pfc->indications[i] = be64_to_cpu(dump->pauses[i].received);
		pfc->requests[i] = be64_to_cpu(dump->pauses[i].sent);
	}
	kfree(dump);
	return 0;
}

int cx_mlx4_eth_read_counters(struct cx_eth_port *port, u64 *values)
{
	unsigned int i, priorities = to_cx_mlx4_port(port)->settings.pfc ? CX_MLX4_PRIORITIES : 1;
	union cx_mlx4_eth_stats *dump = cx_mlx4_eth_read_page(port, false);
	struct ieee_pfc pfc = {};
	int err;

	if (IS_ERR(dump))
		return PTR_ERR(dump);
	for (i = 0; i < ARRAY_SIZE(places); i++)
		*values++ = cx_mlx4_eth_count_at(dump, &places[i]);
	kfree(dump);
	if (!cx_mlx4_of(port)->caps.pause_counters)
		return 0;

	err = cx_mlx4_eth_read_pauses(port, &pfc);
	values[0] = 0;
	values[1] = 0;
	for (i = 0; i < priorities; i++) {
		values[0] += pfc.indications[i];
		values[1] += pfc.requests[i];
	}
	return err;
}
