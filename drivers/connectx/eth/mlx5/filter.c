// SPDX-License-Identifier: GPL-2.0
/**
 * DOC: mlx5 receive filters
 *
 * A frame passes two filters. The first picks the function. One that manages
 * the card's switch enters its unicast addresses in the L2 table; any other
 * states its wishes in its vport context, for that manager to grant. RoCE
 * packets need no more. The second is the function's flow table, whose entries
 * all lead to the one receive queue: an entry for each address, then one for
 * all multicast, then one for everything.
 */
#include <linux/slab.h>

#include "priv.h"

#define TO_TIR			2	/* a destination's type */
#define ENTRY_BYTES		(MLX5_ST_SZ_BYTES(set_fte_in) + \
				 MLX5_ST_SZ_BYTES(dest_format_struct))
/* Firmware keeps an address in the last six of eight bytes. */
#define ADDRESS_OFFSET		MLX5_BYTE_OFF(mac_address_layout, mac_addr_47_32)

static const u8 all_ones[ETH_ALEN] __aligned(2) = { 0xff, 0xff, 0xff, 0xff, 0xff, 0xff };
static const u8 multicast_bit[ETH_ALEN] __aligned(2) = { 0x01 };
static const u8 no_bits[ETH_ALEN] __aligned(2);

/* The entries of a group look at the same bits of the destination address. */
static const struct group {
	u32 first;
	u32 last;
	const u8 *mask;
} groups[CX_MLX5_GROUPS] = {
	{ CX_MLX5_FIRST_UNICAST, CX_MLX5_BROADCAST, all_ones },
	{ CX_MLX5_ALL_MULTICAST, CX_MLX5_ALL_MULTICAST, multicast_bit },
	{ CX_MLX5_EVERYTHING, CX_MLX5_EVERYTHING, no_bits },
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

/* Every command on a table names it alike. Type 0 is the NIC's receive side. */
static void cx_mlx5_eth_table_header(const struct cx_mlx5_eth_port *port, void *in, u16 opcode,
				     u16 modifier)
{
	cx_mlx5_set_opcode(in, opcode, modifier);
	MLX5_SET(destroy_flow_table_in, in, table_id, port->filter.table);
}

/* The commands that remove something are of one size. */
static int cx_mlx5_eth_table_command(struct cx_mlx5_eth_port *port, u16 opcode, u16 modifier,
				     u32 group, u32 entry)
{
	u32 in[MLX5_ST_SZ_DW(destroy_flow_table_in)] = {};

	cx_mlx5_eth_table_header(port, in, opcode, modifier);
	MLX5_SET(destroy_flow_group_in, in, group_id, group);
	MLX5_SET(delete_fte_in, in, flow_index, entry);
	return cx_mlx5_command(cx_mlx5_of(&port->base), in, sizeof(in));
}

static void cx_mlx5_eth_match_destination(void *match, const u8 *bits)
{
	memcpy(MLX5_ADDR_OF(fte_match_param, match, outer_headers.dmac_47_16), bits, ETH_ALEN);
}

static int cx_mlx5_eth_create_group(struct cx_mlx5_eth_port *port, unsigned int which)
{
	size_t size = MLX5_ST_SZ_BYTES(create_flow_group_in);
	const struct group *group = &groups[which];
	void *in = kzalloc(size, GFP_KERNEL);
	int err;

	if (!in)
		return -ENOMEM;
	cx_mlx5_eth_table_header(port, in, MLX5_CMD_OP_CREATE_FLOW_GROUP, 0);
	MLX5_SET(create_flow_group_in, in, start_flow_index, group->first);
	MLX5_SET(create_flow_group_in, in, end_flow_index, group->last);
	if (group->mask != no_bits)
		MLX5_SET(create_flow_group_in, in, match_criteria_enable, MLX5_MATCH_OUTER_HEADERS);
	cx_mlx5_eth_match_destination(MLX5_ADDR_OF(create_flow_group_in, in, match_criteria),
				      group->mask);
	err = cx_mlx5_create(cx_mlx5_of(&port->base), in, size, NULL, &port->filter.groups[which]);
	kfree(in);
	return err;
}

static void cx_mlx5_eth_destroy_table(struct cx_mlx5_eth_port *port, unsigned int num_groups)
{
	while (num_groups--)
		cx_mlx5_eth_table_command(port, MLX5_CMD_OP_DESTROY_FLOW_GROUP, 0,
					  port->filter.groups[num_groups], 0);
	cx_mlx5_eth_table_command(port, MLX5_CMD_OP_DESTROY_FLOW_TABLE, 0, 0, 0);
}

int cx_mlx5_eth_open_filter(struct cx_mlx5_eth_port *port)
{
	u32 in[MLX5_ST_SZ_DW(create_flow_table_in)] = {};
	unsigned int made = 0;
	int err;

	cx_mlx5_set_opcode(in, MLX5_CMD_OP_CREATE_FLOW_TABLE, 0);
	MLX5_SET(create_flow_table_in, in, flow_table_context.log_size, ilog2(CX_MLX5_ENTRIES));
	err = cx_mlx5_create(cx_mlx5_of(&port->base), in, sizeof(in), NULL, &port->filter.table);
	if (err)
		return err;

	while (made < CX_MLX5_GROUPS && !(err = cx_mlx5_eth_create_group(port, made)))
		made++;
	err = err ?: cx_mlx5_eth_table_command(port, MLX5_CMD_OP_SET_FLOW_TABLE_ROOT, 0, 0, 0);
	if (err)
		cx_mlx5_eth_destroy_table(port, made);
	return err;
}

static void cx_mlx5_eth_stop_steering(struct cx_mlx5_eth_port *port, u32 index)
{
	if (__test_and_clear_bit(index, port->filter.steered))
		cx_mlx5_eth_table_command(port, MLX5_CMD_OP_DELETE_FLOW_TABLE_ENTRY, 0, 0, index);
}

/* Leaves the first filter as it is. */
void cx_mlx5_eth_close_filter(struct cx_mlx5_eth_port *port)
{
	for (u32 index = 0; index < CX_MLX5_ENTRIES; index++)
		cx_mlx5_eth_stop_steering(port, index);
	cx_mlx5_eth_destroy_table(port, CX_MLX5_GROUPS);
}

/* A unicast address has the same index in both tables. NULL deletes it. */
static int cx_mlx5_eth_set_l2_entry(struct cx_mlx5_eth_port *port, u32 index, const u8 *address)
{
	u32 in[MLX5_ST_SZ_DW(set_l2_table_entry_in)] = {};
	void *field = MLX5_ADDR_OF(set_l2_table_entry_in, in, mac_address);
	struct cx_mlx5_dev *mdev = cx_mlx5_of(&port->base);

	if (index >= CX_MLX5_FIRST_MULTICAST || !cx_mlx5_eth_has_l2_table(mdev))
		return 0;
	cx_mlx5_set_opcode(in, address ? MLX5_CMD_OP_SET_L2_TABLE_ENTRY :
				 MLX5_CMD_OP_DELETE_L2_TABLE_ENTRY, 0);
	MLX5_SET(set_l2_table_entry_in, in, table_index, index);
	memcpy(field + ADDRESS_OFFSET, address ?: no_bits, ETH_ALEN);
	return cx_mlx5_command(mdev, in, sizeof(in));
}

static int cx_mlx5_eth_filter_steer(struct cx_mlx5_eth_port *port, u32 index)
{
	void *in = kzalloc(ENTRY_BYTES, GFP_KERNEL), *flow, *to;
	unsigned int group = 0;
	int err;

	if (!in)
		return -ENOMEM;
	flow = MLX5_ADDR_OF(set_fte_in, in, flow_context);
	to = MLX5_ADDR_OF(flow_context, flow, destination);
	while (index > groups[group].last)
		group++;

	cx_mlx5_eth_table_header(port, in, MLX5_CMD_OP_SET_FLOW_TABLE_ENTRY, 0);
	MLX5_SET(set_fte_in, in, flow_index, index);
	MLX5_SET(flow_context, flow, group_id, port->filter.groups[group]);
	cx_mlx5_eth_match_destination(MLX5_ADDR_OF(flow_context, flow, match_value),
				      port->filter.address[index]);
	MLX5_SET(flow_context, flow, action, MLX5_FLOW_CONTEXT_ACTION_FWD_DEST);
	MLX5_SET(flow_context, flow, destination_list_size, 1);
	MLX5_SET(dest_format_struct, to, destination_type, TO_TIR);
	MLX5_SET(dest_format_struct, to, destination_id, port->tir);
	err = cx_mlx5_command(cx_mlx5_of(&port->base), in, ENTRY_BYTES);
	__assign_bit(index, port->filter.steered, !err);
	kfree(in);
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
	size_t size = MLX5_ST_SZ_BYTES(modify_nic_vport_context_in);
	size_t stride = MLX5_ST_SZ_BYTES(mac_address_layout);
	void *in = kzalloc(size + (end - first) * stride, GFP_KERNEL);
	u32 count = 0;

	if (!in)
		return;
	for_each_set_bit_from(first, port->filter.in_use, end)
		memcpy(in + size + count++ * stride + ADDRESS_OFFSET,
		       port->filter.address[first], ETH_ALEN);

	CX_MLX5_VPORT_SET(in, addresses_list, allowed_list_type, type);
	CX_MLX5_VPORT_SET(in, addresses_list, allowed_list_size, count);
	cx_mlx5_command(cx_mlx5_of(&port->base), in, size + count * stride);
	kfree(in);
}

static void cx_mlx5_eth_publish_modes(struct cx_mlx5_eth_port *port,
				      const struct cx_eth_filter *filter)
{
	u32 in[MLX5_ST_SZ_DW(modify_nic_vport_context_in)] = {};

	CX_MLX5_VPORT_SET(in, promisc, promisc_mc, filter->all_multicast);
	CX_MLX5_VPORT_SET(in, promisc, promisc_all, filter->promiscuous);
	cx_mlx5_command(cx_mlx5_of(&port->base), in, sizeof(in));
}

/* Removing never fails, so an empty filter always leaves an empty table. */
int cx_mlx5_eth_set_filter(struct cx_eth_port *base, const struct cx_eth_filter *filter)
{
	struct cx_mlx5_eth_port *port = to_cx_mlx5_port(base);
	int err;

	err = cx_mlx5_eth_filter_update(port, CX_MLX5_FIRST_UNICAST, CX_MLX5_FIRST_MULTICAST, filter->unicast, filter->num_unicast) ?:
		      cx_mlx5_eth_filter_update(port, CX_MLX5_BROADCAST, CX_MLX5_BROADCAST + 1, &all_ones, !!filter->num_unicast) ?:
		      cx_mlx5_eth_filter_update(port, CX_MLX5_FIRST_MULTICAST, CX_MLX5_BROADCAST, filter->multicast, filter->num_multicast) ?:
		      cx_mlx5_eth_filter_update(port, CX_MLX5_ALL_MULTICAST, CX_MLX5_EVERYTHING, &multicast_bit, filter->all_multicast) ?:
		      cx_mlx5_eth_filter_update(port, CX_MLX5_EVERYTHING, CX_MLX5_ENTRIES, &no_bits,
						filter->promiscuous);

	/* These are only wishes. A port whose firmware refuses one still works. */
	cx_mlx5_eth_publish_list(port, MLX5_NVPRT_LIST_TYPE_UC, CX_MLX5_FIRST_UNICAST,
				 CX_MLX5_FIRST_MULTICAST);
	cx_mlx5_eth_publish_list(port, MLX5_NVPRT_LIST_TYPE_MC, CX_MLX5_FIRST_MULTICAST,
				 CX_MLX5_ALL_MULTICAST);
	cx_mlx5_eth_publish_modes(port, filter);
	return cx_mlx5_eth_steer_new_entries(port) ?: err;
}
