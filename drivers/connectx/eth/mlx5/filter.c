// SPDX-License-Identifier: GPL-2.0
/**
 * DOC: mlx5 receive filters
 *
 * A frame passes two filters. The first picks the function. One that manages
 * the card's switch enters its unicast addresses in the L2 table; any other
 * lists them in its vport context, for that manager to grant. RoCE
 * packets need no more. The second is the function's flow table, whose entries
 * all lead on to RSS: an entry for each address, then one for all multicast,
 * then one for everything.
 */
#include "priv.h"

static const u8 all_ones[ETH_ALEN] __aligned(2) = { 0xff, 0xff, 0xff, 0xff, 0xff, 0xff };
static const u8 multicast_bit[ETH_ALEN] __aligned(2) = { 0x01 };
static const u8 no_bits[ETH_ALEN] __aligned(2);

static const struct cx_mlx5_flow_layout cx_mlx5_eth_addresses = {
	.stage = CX_MLX5_STAGE_NETDEV,
	.num_groups = 3,
	.groups = {
		{ CX_MLX5_ALL_MULTICAST, { .dmac = all_ones } },
		{ CX_MLX5_EVERYTHING, { .dmac = multicast_bit } },
		{ CX_MLX5_ENTRIES },
	},
};

static bool cx_mlx5_eth_has_l2_table(const struct cx_mlx5_dev *mdev)
{
	return MLX5_CAP_GEN(mdev, eswitch_manager) && MLX5_CAP_GEN(mdev, log_max_l2_table);
}

void cx_mlx5_eth_filter_limits(struct cx_eth_port *port)
{
	const struct cx_mlx5_dev *mdev = cx_mlx5_of(port);
	u32 log_unicast = MLX5_CAP_GEN(mdev, log_max_current_uc_list);

	if (cx_mlx5_eth_has_l2_table(mdev))
		log_unicast = min_t(u32, log_unicast, MLX5_CAP_GEN(mdev, log_max_l2_table));
	port->max_unicast = min_t(u32, BIT(log_unicast), CX_MLX5_FIRST_MULTICAST);
	/* The vport's list also holds the broadcast address. */
	port->max_multicast = min_t(u32, BIT(MLX5_CAP_GEN(mdev, log_max_current_mc_list)) - 1,
				    CX_MLX5_BROADCAST - CX_MLX5_FIRST_MULTICAST);
}

int cx_mlx5_eth_open_filter(struct cx_mlx5_eth_port *port)
{
	return cx_mlx5_flow_table_create(cx_mlx5_of(&port->base), &port->filter.table,
					 &cx_mlx5_eth_addresses);
}

static void cx_mlx5_eth_stop_steering(struct cx_mlx5_eth_port *port, u32 index)
{
	if (__test_and_clear_bit(index, port->filter.steered))
		cx_mlx5_flow_entry_destroy(cx_mlx5_of(&port->base), &port->filter.table, index);
}

/* Leaves the first filter as it is. */
void cx_mlx5_eth_close_filter(struct cx_mlx5_eth_port *port)
{
	for (u32 index = 0; index < CX_MLX5_ENTRIES; index++)
		cx_mlx5_eth_stop_steering(port, index);
	cx_mlx5_flow_table_destroy(cx_mlx5_of(&port->base), &port->filter.table);
}

/* A unicast address has the same index in both tables. NULL deletes it. */
static int cx_mlx5_eth_set_l2_entry(struct cx_mlx5_eth_port *port, u32 index, const u8 *address)
{
	struct cx_mlx5_dev *mdev = cx_mlx5_of(&port->base);

	if (index >= CX_MLX5_FIRST_MULTICAST || !cx_mlx5_eth_has_l2_table(mdev))
		return 0;
	return cx_mlx5_l2_entry_set(mdev, index, address);
}

static int cx_mlx5_eth_filter_steer(struct cx_mlx5_eth_port *port, u32 index)
{
	struct cx_mlx5_flow_entry_attr attr = {
		.value.dmac = port->filter.address[index],
		.table = &port->kinds,
	};
	int err;

	err = cx_mlx5_flow_entry_create(cx_mlx5_of(&port->base), &port->filter.table, index, &attr);
	__assign_bit(index, port->filter.steered, !err);
	return err;
}

static int cx_mlx5_eth_steer_new_entries(struct cx_mlx5_eth_port *port)
{
	int err = 0;
	u32 index;

	for_each_set_bit(index, port->filter.in_use, CX_MLX5_ENTRIES)
		if (!err && !test_bit(index, port->filter.steered))
			err = cx_mlx5_eth_filter_steer(port, index);
	return err;
}

static void cx_mlx5_eth_remove_entry(struct cx_mlx5_eth_port *port, u32 index)
{
	cx_mlx5_eth_stop_steering(port, index);
	if (!__test_and_clear_bit(index, port->filter.l2_missing))
		cx_mlx5_eth_set_l2_entry(port, index, NULL);
	__clear_bit(index, port->filter.in_use);
}

static int cx_mlx5_eth_add_entry(struct cx_mlx5_eth_port *port, u32 index, const u8 *address)
{
	int err = cx_mlx5_eth_set_l2_entry(port, index, address);

	/* A port that comes up has nothing to go back to, and may work without the entry. */
	if (err && port->base.up)
		return err;
	__assign_bit(index, port->filter.l2_missing, err);
	memcpy(port->filter.address[index], address, ETH_ALEN);
	__set_bit(index, port->filter.in_use);
	return 0;
}

static bool cx_mlx5_eth_in_list(const u8 *address, const u8 (*list)[ETH_ALEN], u32 count)
{
	for (u32 i = 0; i < count; i++)
		if (!memcmp(address, list[i], ETH_ALEN))
			return true;
	return false;
}

static bool cx_mlx5_eth_in_table(const struct cx_mlx5_eth_filter *filter, u32 first, u32 end,
				 const u8 *address)
{
	for_each_set_bit_from(first, filter->in_use, end)
		if (!memcmp(address, filter->address[first], ETH_ALEN))
			return true;
	return false;
}

/* Makes the entries from @first up to @end hold @list. Those that do are left be. */
static int cx_mlx5_eth_filter_update(struct cx_mlx5_eth_port *port, u32 first, u32 end,
				     const u8 (*list)[ETH_ALEN], u32 count)
{
	struct cx_mlx5_eth_filter *filter = &port->filter;
	u32 index = first;
	int err = 0;

	for_each_set_bit_from(index, filter->in_use, end)
		if (!cx_mlx5_eth_in_list(filter->address[index], list, count))
			cx_mlx5_eth_remove_entry(port, index);
		else if (test_bit(index, filter->l2_missing) &&
			 !cx_mlx5_eth_set_l2_entry(port, index, filter->address[index]))
			__clear_bit(index, filter->l2_missing);

	for (u32 i = 0; i < count && !err; i++) {
		if (cx_mlx5_eth_in_table(filter, first, end, list[i]))
			continue;
		index = find_next_zero_bit(filter->in_use, end, first);
		err = index < end ? cx_mlx5_eth_add_entry(port, index, list[i]) : -ENOSPC;
	}
	return err;
}

/* Lists, in the vport context, the addresses of the entries from @first up to @end. */
static void cx_mlx5_eth_publish_list(struct cx_mlx5_eth_port *port, u8 type, u32 first, u32 end)
{
	u8 list[CX_MLX5_ALL_MULTICAST - CX_MLX5_FIRST_MULTICAST][ETH_ALEN];
	u32 count = 0;

	for_each_set_bit_from(first, port->filter.in_use, end)
		memcpy(list[count++], port->filter.address[first], ETH_ALEN);
	cx_mlx5_vport_list_set(cx_mlx5_of(&port->base), type, list, count);
}

static int cx_mlx5_eth_filter_update_all(struct cx_mlx5_eth_port *port,
					 const struct cx_eth_filter *filter)
{
	const struct {
		u32 first, end;
		const u8 (*list)[ETH_ALEN];
		u32 count;
	} parts[] = {
		{ CX_MLX5_FIRST_UNICAST, CX_MLX5_FIRST_MULTICAST,
		  filter->unicast, filter->num_unicast },
		{ CX_MLX5_BROADCAST, CX_MLX5_ALL_MULTICAST, &all_ones, !!filter->num_unicast },
		{ CX_MLX5_FIRST_MULTICAST, CX_MLX5_BROADCAST,
		  filter->multicast, filter->num_multicast },
		{ CX_MLX5_ALL_MULTICAST, CX_MLX5_EVERYTHING, &multicast_bit, filter->all_multicast },
		{ CX_MLX5_EVERYTHING, CX_MLX5_ENTRIES, &no_bits, filter->promiscuous },
	};
	int err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(parts) && !err; i++)
		err = cx_mlx5_eth_filter_update(port, parts[i].first, parts[i].end, parts[i].list,
						parts[i].count);
	return err;
}

/* Removing never fails, so an empty filter always leaves an empty table. */
int cx_mlx5_eth_set_filter(struct cx_eth_port *base, const struct cx_eth_filter *filter)
{
	struct cx_mlx5_eth_port *port = to_cx_mlx5_port(base);
	int err = cx_mlx5_eth_filter_update_all(port, filter);

	/* These are only requests. A port whose firmware refuses one still works. */
	cx_mlx5_eth_publish_list(port, MLX5_NVPRT_LIST_TYPE_UC, CX_MLX5_FIRST_UNICAST,
				 CX_MLX5_FIRST_MULTICAST);
	cx_mlx5_eth_publish_list(port, MLX5_NVPRT_LIST_TYPE_MC, CX_MLX5_FIRST_MULTICAST,
				 CX_MLX5_ALL_MULTICAST);
	cx_mlx5_vport_promisc_set(cx_mlx5_of(base), filter->all_multicast, filter->promiscuous);
	return cx_mlx5_eth_steer_new_entries(port) ?: err;
}
