// SPDX-License-Identifier: GPL-2.0
/* "ip link set ... vf", on an Ethernet port. */
#include <connectx/sriov.h>

#include "eth/netdev.h"

static struct cx_dev *cx_eth_dev_of(struct net_device *netdev)
{
	return ((struct cx_eth_port *)netdev_priv(netdev))->dev;
}

/* The port's table may be gone while firmware is down. */
static u32 cx_eth_port_of(struct net_device *netdev)
{
	return netdev->dev_port + 1;
}

int cx_eth_get_vf_config(struct net_device *netdev, int vf, struct ifla_vf_info *info)
{
	struct cx_vf_settings settings;
	int err = cx_vf_get(cx_eth_dev_of(netdev), vf, cx_eth_port_of(netdev), &settings);

	if (err)
		return err;
	*info = (struct ifla_vf_info) {
		.vf = vf,
		.vlan = settings.vlan,
		.qos = settings.priority,
		.vlan_proto = htons(ETH_P_8021Q),
		.spoofchk = settings.spoof_check,
		.linkstate = settings.link_state,
		.min_tx_rate = settings.min_mbps,
		.max_tx_rate = settings.max_mbps,
		.trusted = settings.trusted,
	};
	memcpy(info->mac, settings.mac, ETH_ALEN);
	return 0;
}

int cx_eth_get_vf_stats(struct net_device *netdev, int vf, struct ifla_vf_stats *stats)
{
	return cx_vf_read_stats(cx_eth_dev_of(netdev), vf, cx_eth_port_of(netdev), stats);
}

int cx_eth_set_vf_mac(struct net_device *netdev, int vf, u8 *mac)
{
	struct cx_vf_settings to;

	if (is_multicast_ether_addr(mac) ||
	    cx_vf_get(cx_eth_dev_of(netdev), vf, cx_eth_port_of(netdev), &to))
		return -EINVAL;
	memcpy(to.mac, mac, ETH_ALEN);
	return cx_vf_set(cx_eth_dev_of(netdev), vf, cx_eth_port_of(netdev), &to);
}

int cx_eth_set_vf_vlan(struct net_device *netdev, int vf, u16 vlan, u8 priority, __be16 protocol)
{
	struct cx_vf_settings to;

	if (protocol != htons(ETH_P_8021Q))
		return -EPROTONOSUPPORT;
	if (vlan >= VLAN_N_VID || priority > VLAN_PRIO_MASK >> VLAN_PRIO_SHIFT ||
	    cx_vf_get(cx_eth_dev_of(netdev), vf, cx_eth_port_of(netdev), &to))
		return -EINVAL;
	to.vlan = vlan;
	to.priority = priority;
	return cx_vf_set(cx_eth_dev_of(netdev), vf, cx_eth_port_of(netdev), &to);
}

int cx_eth_set_vf_rate(struct net_device *netdev, int vf, int min_mbps, int max_mbps)
{
	struct cx_vf_settings to;

	if (min_mbps < 0 || max_mbps < 0 ||
	    cx_vf_get(cx_eth_dev_of(netdev), vf, cx_eth_port_of(netdev), &to))
		return -EINVAL;
	to.min_mbps = min_mbps;
	to.max_mbps = max_mbps;
	return cx_vf_set(cx_eth_dev_of(netdev), vf, cx_eth_port_of(netdev), &to);
}

int cx_eth_set_vf_spoofchk(struct net_device *netdev, int vf, bool on)
{
	return cx_vf_change(cx_eth_dev_of(netdev), vf, cx_eth_port_of(netdev), spoof_check, on);
}

int cx_eth_set_vf_trust(struct net_device *netdev, int vf, bool on)
{
	return cx_vf_change(cx_eth_dev_of(netdev), vf, cx_eth_port_of(netdev), trusted, on);
}

int cx_eth_set_vf_link_state(struct net_device *netdev, int vf, int state)
{
	return cx_vf_change(cx_eth_dev_of(netdev), vf, cx_eth_port_of(netdev), link_state, state);
}
