// SPDX-License-Identifier: GPL-2.0
/*
 * Spreading frames over the receive queues. A TIR hashes one fixed set of fields,
 * so a flow table first sorts frames by IP version and protocol. All the TIRs
 * share one table of queues.
 */
#include <linux/in.h>

#include <connectx/mlx5/wq.h>

#include "priv.h"

static const struct cx_mlx5_flow_match cx_mlx5_eth_kinds[CX_MLX5_TIRS] = {
	{ .ethertype = ETH_P_IP, .ip_protocol = IPPROTO_TCP },
	{ .ethertype = ETH_P_IPV6, .ip_protocol = IPPROTO_TCP },
	{ .ethertype = ETH_P_IP, .ip_protocol = IPPROTO_UDP },
	{ .ethertype = ETH_P_IPV6, .ip_protocol = IPPROTO_UDP },
	{ .ethertype = ETH_P_IP },
	{ .ethertype = ETH_P_IPV6 },
	{}
};

static const struct cx_mlx5_flow_layout cx_mlx5_eth_kinds_layout = {
	.stage = CX_MLX5_STAGE_NETDEV_RSS,
	.num_groups = 3,
	.groups = {
		{ 4, { .ethertype = U16_MAX, .ip_protocol = U8_MAX } },
		{ 6, { .ethertype = U16_MAX } },
		{ CX_MLX5_TIRS },
	},
};

/* Makes the table of queues for @set, or with @modify changes it to that. */
static int cx_mlx5_eth_set_rqt(struct cx_mlx5_eth_port *port, const struct cx_eth_queues *set,
			       bool modify)
{
	u32 *rqs __free(kfree) = kmalloc_array(port->base.rss_entries, sizeof(*rqs), GFP_KERNEL);
	const struct cx_mlx5_rqt_attr attr = { .rqs = rqs, .count = port->base.rss_entries };
	struct cx_mlx5_dev *mdev = cx_mlx5_of(&port->base);

	if (!rqs)
		return -ENOMEM;
	for (u32 i = 0; i < attr.count; i++)
		rqs[i] = set->queue[set->config.rss_table[i]][CX_ETH_RX]->number;
	if (modify)
		return cx_mlx5_rqt_modify(mdev, port->rqt, &attr);
	return cx_mlx5_rqt_create(mdev, &attr, &port->rqt);
}

/* Sharing the TIS's domain keeps our own multicast from coming back. */
static struct cx_mlx5_tir_attr cx_mlx5_eth_tir(const struct cx_mlx5_eth_port *port, u32 kind,
					       const u8 *key)
{
	const struct cx_mlx5_flow_match *match = &cx_mlx5_eth_kinds[kind];

	return (struct cx_mlx5_tir_attr) {
		.transport_domain = port->domain,
		.queues = port->rqt,
		.hashed = (match->ethertype ? CX_MLX5_HASH_ADDRESSES : 0) |
			  (match->ip_protocol ? CX_MLX5_HASH_PORTS : 0),
		.ipv6 = match->ethertype == ETH_P_IPV6,
		.udp = match->ip_protocol == IPPROTO_UDP,
		.key = key,
	};
}

static int cx_mlx5_eth_kind_open(struct cx_mlx5_eth_port *port, u32 kind)
{
	struct cx_mlx5_tir_attr tir = cx_mlx5_eth_tir(port, kind, port->base.config.rss_key);
	struct cx_mlx5_flow_entry_attr entry = { .value = cx_mlx5_eth_kinds[kind] };
	struct cx_mlx5_dev *mdev = cx_mlx5_of(&port->base);
	int err;

	err = cx_mlx5_tir_create(mdev, &tir, &entry.tir);
	if (err)
		return err;
	port->tirs[kind] = entry.tir;
	err = cx_mlx5_flow_entry_create(mdev, &port->kinds, kind, &entry);
	if (err)
		cx_mlx5_destroy(mdev, CX_MLX5_TIR, 0, entry.tir);
	return err;
}

/* Destroys the first @count kinds, and their table. */
static void cx_mlx5_eth_kinds_close(struct cx_mlx5_eth_port *port, u32 count)
{
	struct cx_mlx5_dev *mdev = cx_mlx5_of(&port->base);

	while (count--) {
		cx_mlx5_flow_entry_destroy(mdev, &port->kinds, count);
		cx_mlx5_destroy(mdev, CX_MLX5_TIR, 0, port->tirs[count]);
	}
	cx_mlx5_flow_table_destroy(mdev, &port->kinds);
}

static int cx_mlx5_eth_kinds_open(struct cx_mlx5_eth_port *port)
{
	int err;

	err = cx_mlx5_flow_table_create(cx_mlx5_of(&port->base), &port->kinds,
					&cx_mlx5_eth_kinds_layout);
	for (u32 kind = 0; kind < CX_MLX5_TIRS && !err; kind++) {
		err = cx_mlx5_eth_kind_open(port, kind);
		if (err)
			cx_mlx5_eth_kinds_close(port, kind);
	}
	return err;
}

int cx_mlx5_eth_steering_open(struct cx_eth_port *base)
{
	struct cx_mlx5_eth_port *port = to_cx_mlx5_port(base);
	int err;

	err = cx_mlx5_eth_set_rqt(port, base->queues, false);
	if (err)
		return err;
	err = cx_mlx5_eth_kinds_open(port);
	if (err)
		goto destroy_rqt;
	err = cx_mlx5_eth_open_filter(port);
	if (!err)
		return 0;

	cx_mlx5_eth_kinds_close(port, CX_MLX5_TIRS);
destroy_rqt:
	cx_mlx5_destroy(cx_mlx5_of(base), CX_MLX5_RQT, 0, port->rqt);
	return err;
}

void cx_mlx5_eth_steering_close(struct cx_eth_port *base)
{
	struct cx_mlx5_eth_port *port = to_cx_mlx5_port(base);

	cx_mlx5_eth_close_filter(port);
	cx_mlx5_eth_kinds_close(port, CX_MLX5_TIRS);
	cx_mlx5_destroy(cx_mlx5_of(base), CX_MLX5_RQT, 0, port->rqt);
}

/* Tells the TIRs of new send queues, and of a @key. Only a refused key is an error. */
static int cx_mlx5_eth_refresh_tirs(struct cx_mlx5_eth_port *port, const u8 *key)
{
	for (u32 kind = 0; kind < CX_MLX5_TIRS; kind++) {
		struct cx_mlx5_tir_attr tir = cx_mlx5_eth_tir(port, kind, key);
		int err = cx_mlx5_tir_refresh(cx_mlx5_of(&port->base), port->tirs[kind], &tir);

		if (err && key)
			return err;
	}
	return 0;
}

int cx_mlx5_eth_steering_move(struct cx_eth_port *base, const struct cx_eth_queues *to)
{
	struct cx_mlx5_eth_port *port = to_cx_mlx5_port(base);
	const u8 *key = to->config.rss_key, *old_key = base->config.rss_key;
	/* On the way back, the TIRs may have the key that was given up. */
	bool new_key = to == base->queues || memcmp(key, old_key, CX_ETH_RSS_KEY);
	int err;

	err = cx_mlx5_eth_refresh_tirs(port, new_key ? key : NULL);
	if (!err)
		err = cx_mlx5_eth_set_rqt(port, to, true);
	if (err && new_key)
		cx_mlx5_eth_refresh_tirs(port, old_key);
	return err;
}
