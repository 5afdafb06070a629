// SPDX-License-Identifier: GPL-2.0
/*
 * Which frames reach the netdev. A unicast address must be in the port's MAC
 * table. From ConnectX-2 on, each address is also a group that leads to our QP,
 * and two default groups take the rest. The first cards instead send whatever
 * the MAC table lets in, and all multicast, to one QP.
 */
#include "priv.h"

static int cx_mlx4_eth_filter_steer(struct cx_eth_port *port, const u8 *address, bool on)
{
	struct cx_mlx4_dev *mdev = cx_mlx4_of(port);

	if (!mdev->caps.steers_by_group)
		return 0;
	return cx_mlx4_steer_address(mdev, port->hw->number, address,
				     to_cx_mlx4_port(port)->rx_qpn, on);
}

static void cx_mlx4_eth_forget_address(struct cx_eth_port *port,
				       const struct cx_mlx4_eth_rule *rule)
{
	if (is_unicast_ether_addr(rule->address))
		cx_mlx4_l2_put(cx_mlx4_of(port), port->hw->number, CX_MLX4_MACS, rule->mac_index);
}

static int cx_mlx4_eth_add_rule(struct cx_eth_port *port, const u8 *address)
{
	struct cx_mlx4_eth_port *own = to_cx_mlx4_port(port);
	struct cx_mlx4_eth_rule *rule;
	int err;

	for (rule = own->rules; rule < own->rules + own->num_rules; rule++)
		if (!memcmp(rule->address, address, ETH_ALEN))
			return 0;
	if (WARN_ON(own->num_rules == ARRAY_SIZE(own->rules)))
		return -ENOSPC;

	memcpy(rule->address, address, ETH_ALEN);
	if (is_unicast_ether_addr(rule->address)) {
		err = cx_mlx4_l2_get(cx_mlx4_of(port), port->hw->number, CX_MLX4_MACS,
				     ether_addr_to_u64(address));
		if (err < 0)
			return err;
		rule->mac_index = err;
	}
	err = cx_mlx4_eth_filter_steer(port, rule->address, true);
	if (err)
		cx_mlx4_eth_forget_address(port, rule);
	else
		own->num_rules++;
	return err;
}

static bool cx_mlx4_eth_filter_listed(const u8 (*list)[ETH_ALEN], u32 count, const u8 *address)
{
	while (count--)
		if (!memcmp(list[count], address, ETH_ALEN))
			return true;
	return false;
}

static bool cx_mlx4_eth_filter_wanted(const struct cx_eth_filter *filter, const u8 *address)
{
	if (is_broadcast_ether_addr(address))
		return filter->num_unicast;
	return cx_mlx4_eth_filter_listed(filter->unicast, filter->num_unicast, address) ||
	       cx_mlx4_eth_filter_listed(filter->multicast, filter->num_multicast, address);
}

static void cx_mlx4_eth_drop_unwanted_rules(struct cx_eth_port *port,
					    const struct cx_eth_filter *filter)
{
	struct cx_mlx4_eth_port *own = to_cx_mlx4_port(port);
	unsigned int i = own->num_rules;

	while (i--) {
		if (cx_mlx4_eth_filter_wanted(filter, own->rules[i].address))
			continue;
		cx_mlx4_eth_filter_steer(port, own->rules[i].address, false);
		cx_mlx4_eth_forget_address(port, &own->rules[i]);
		own->rules[i] = own->rules[--own->num_rules];
	}
}

static int cx_mlx4_eth_catch_rest(struct cx_eth_port *port, enum mlx4_steer_type kind, bool on)
{
	struct cx_mlx4_eth_port *own = to_cx_mlx4_port(port);
	int err;

	if (own->catches[kind] == on)
		return 0;
	err = cx_mlx4_mcg_default(cx_mlx4_of(port), port->hw->number, kind, own->rx_qpn, on);
	if (!err)
		own->catches[kind] = on;
	return err;
}

/* Everything but the port's own address. It goes on after a failure. */
static int cx_mlx4_eth_add_others(struct cx_eth_port *port, const struct cx_eth_filter *filter)
{
	static const u8 broadcast[ETH_ALEN] = { [0 ... ETH_ALEN - 1] = 0xff };
	int err = 0;
	u32 i;

	if (cx_mlx4_of(port)->caps.steers_by_group) {
		err = cx_mlx4_eth_catch_rest(port, MLX4_UC_STEER, filter->promiscuous);
		err = cx_mlx4_eth_catch_rest(port, MLX4_MC_STEER, filter->all_multicast) ?: err;
	}
	if (filter->num_unicast)
		err = cx_mlx4_eth_add_rule(port, broadcast) ?: err;
	for (i = 1; i < filter->num_unicast; i++)
		err = cx_mlx4_eth_add_rule(port, filter->unicast[i]) ?: err;
	for (i = 0; i < filter->num_multicast; i++)
		err = cx_mlx4_eth_add_rule(port, filter->multicast[i]) ?: err;
	return err;
}

/* Only the port's own address is worth failing for. The rest get a second try. */
static int cx_mlx4_eth_filter_apply(struct cx_eth_port *port, const struct cx_eth_filter *filter)
{
	int err = 0;

	cx_mlx4_eth_drop_unwanted_rules(port, filter);
	if (!cx_mlx4_of(port)->caps.steers_by_group)
		err = cx_mlx4_steer_port(cx_mlx4_of(port), port->hw->number,
					 to_cx_mlx4_port(port)->rx_qpn, filter->promiscuous,
					 filter->num_unicast);
	if (!err && filter->num_unicast)
		err = cx_mlx4_eth_add_rule(port, filter->unicast[0]);
	if (err || !cx_mlx4_eth_add_others(port, filter))
		return err;

	err = cx_mlx4_eth_add_others(port, filter);
	if (err && !cx_dead(port->dev))
		cx_warn_limited(port->dev, "%s: the card did not take all its addresses: %pe\n",
				netdev_name(port->netdev), ERR_PTR(err));
	return 0;
}

/* Every rule leads to the receive QP. RoCE's QPs hold their own MAC entries. */
void cx_mlx4_eth_close_filter(struct cx_eth_port *port)
{
	static const struct cx_eth_filter nothing;

	cx_mlx4_eth_filter_apply(port, &nothing);
}

int cx_mlx4_eth_set_filter(struct cx_eth_port *port, const struct cx_eth_filter *filter)
{
	int err;

	if (!port->running)
		return 0;
	err = cx_mlx4_eth_filter_apply(port, filter);
	if (!err && filter->num_unicast)
		cx_mlx4_eth_announce_mac(port, filter->unicast[0]);
	return err;
}
