// SPDX-License-Identifier: GPL-2.0
/* What a netdev's queues are made from, and changing that while they run. */
#include <linux/rtnetlink.h>

#include <connectx/clock.h>

#include "eth/netdev.h"

#define DEFAULT_ENTRIES		1024

u32 cx_eth_max_entries(const struct cx_eth_port *port)
{
	const struct cx_caps *caps = &port->dev->caps;

	return min3(caps->max_qp_entries, caps->max_cq_entries, (u32)CX_ETH_MAX_ENTRIES);
}

void cx_eth_spread_evenly(const struct cx_eth_port *port, struct cx_eth_config *config)
{
	u32 channels = config->channels;

	if (port->family->rss_is_even)
		channels = rounddown_pow_of_two(channels);
	for (u32 i = 0; i < CX_ETH_RSS_ENTRIES; i++)
		config->rss_table[i] = ethtool_rxfh_indir_default(i, channels);
}

/*
 * Each CPU sends on the channel whose interrupt it takes. The netdev works without.
 * It must be registered, since only unregistering frees the maps.
 */
void cx_eth_set_xps(struct cx_eth_port *port, u32 channels)
{
	int node = dev_to_node(&port->dev->pdev->dev);
	cpumask_var_t cpus;

	if (!alloc_cpumask_var(&cpus, GFP_KERNEL))
		return;
	for (u32 channel = 0; channel < channels; channel++) {
		cpumask_clear(cpus);
		for (u32 i = channel; i < num_online_cpus(); i += channels)
			cpumask_set_cpu(cpumask_local_spread(i, node), cpus);
		netif_set_xps_queue(port->netdev, cpus, channel);
	}
	free_cpumask_var(cpus);
}

/* Makes @config the port's. No queue of the stack's may be running. */
static int cx_eth_adopt(struct cx_eth_port *port, const struct cx_eth_config *config)
{
	int err;

	if (config->channels != port->config.channels) {
		err = netif_set_real_num_queues(port->netdev, config->channels, config->channels);
		if (err)
			return err;
		if (port->netdev->reg_state == NETREG_REGISTERED)
			cx_eth_set_xps(port, config->channels);
	}
	port->config = *config;
	return 0;
}

/* All but the number of channels, which cx_eth_config_fit() chooses. */
void cx_eth_config_init(struct cx_eth_port *port)
{
	netdev_rss_key_fill(port->config.rss_key, sizeof(port->config.rss_key));
	for (int way = 0; way < CX_ETH_WAYS; way++) {
		port->config.entries[way] = DEFAULT_ENTRIES;
		port->moderation[way] = (struct cx_eth_moderation) { true, 16, 32 };
	}
}

/* Follows each start of firmware, which may allow less than the last. */
int cx_eth_config_fit(struct cx_eth_port *port)
{
	struct cx_eth_config config = port->config;
	struct net_device *netdev = port->netdev;

	if (cx_eth_max_entries(port) < CX_ETH_MIN_ENTRIES) {
		cx_warn_limited(port->dev, "port %u can have no netdev: its queues hold only %u entries\n",
				port->hw->number, cx_eth_max_entries(port));
		return -EOPNOTSUPP;
	}
	port->max_channels = min3(port->max_channels, port->dev->comp_vectors,
				  netdev->num_tx_queues);
	if (config.channels > port->max_channels)
		cx_warn(port->dev, "%s: its channels fall from %u to %u, the most that the card now has\n",
			netdev_name(netdev), config.channels, port->max_channels);
	if (!config.channels || config.channels > port->max_channels) {
		config.channels = port->max_channels;
		cx_eth_spread_evenly(port, &config);
	}
	for (int way = 0; way < CX_ETH_WAYS; way++) {
		config.entries[way] = min(config.entries[way], cx_eth_max_entries(port));
		config.stamps[way] &= cx_clock_index(port->dev) >= 0;
	}
	config.mtu = min(netdev->mtu, netdev->max_mtu);
	config.strip_vlan &= port->strips_vlan;
	return cx_eth_adopt(port, &config);
}

/* Leads frames back to port->queues, or failing that has those made anew. */
static void cx_eth_steer_back(struct cx_eth_port *port)
{
	if (port->family->steering_move(port, port->queues) ||
	    cx_eth_apply_filter(port, port->netdev->dev_addr))
		cx_eth_schedule(port, CX_ETH_RESTART);
}

/* Frames wait in the new rings meanwhile. Afterwards *@set is the one that is not in use. */
static int cx_eth_switch_to(struct cx_eth_port *port, struct cx_eth_queues **set)
{
	int err;

	err = port->family->steering_move(port, *set);
	if (err)
		return err;
	err = cx_eth_apply_filter(port, port->netdev->dev_addr);
	if (!err) {
		cx_eth_channels_stop(port, true);
		err = cx_eth_adopt(port, &(*set)->config);
		if (!err)
			swap(port->queues, *set);
		cx_eth_channels_start(port);
	}
	if (err)
		cx_eth_steer_back(port);
	return err;
}

/* Gives up nothing before it has all that @config needs. */
int cx_eth_reconfigure(struct cx_eth_port *port, const struct cx_eth_config *config)
{
	struct cx_eth_queues *set;
	int err;

	ASSERT_RTNL();
	lockdep_assert_held(&port->lock);
	if (!port->running)
		return cx_eth_adopt(port, config);

	set = cx_eth_queues_open(port, config);
	if (IS_ERR(set))
		return PTR_ERR(set);
	err = cx_eth_switch_to(port, &set);
	cx_eth_queues_close(set);
	return err;
}
