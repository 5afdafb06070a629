/* SPDX-License-Identifier: GPL-2.0 */
/* Older kernels set a netdev's timestamps by an ioctl. See compat.h for the rule. */
#ifndef CX_COMPAT_HWTSTAMP_H
#define CX_COMPAT_HWTSTAMP_H

#include <linux/net_tstamp.h>
#include <linux/uaccess.h>

/* Include it after the operations that it wraps are declared. */

#ifdef CX_HAVE_NDO_HWTSTAMP
static inline int cx_compat_hwtstamp_get(struct net_device *netdev,
					 struct kernel_hwtstamp_config *config)
{
	cx_eth_get_stamping(netdev, &config->tx_type, &config->rx_filter);
	return 0;
}

static inline int cx_compat_hwtstamp_set(struct net_device *netdev,
					 struct kernel_hwtstamp_config *config,
					 struct netlink_ext_ack *extack)
{
	return cx_eth_set_stamping(netdev, config->tx_type, &config->rx_filter);
}

#define CX_NDO_HWTSTAMP	.ndo_hwtstamp_get = cx_compat_hwtstamp_get, \
			.ndo_hwtstamp_set = cx_compat_hwtstamp_set,
#else
static inline int cx_compat_ioctl(struct net_device *netdev, struct ifreq *request, int command)
{
	struct hwtstamp_config config = {};
	int err = 0;

	if (command == SIOCGHWTSTAMP)
		cx_eth_get_stamping(netdev, &config.tx_type, &config.rx_filter);
	else if (command != SIOCSHWTSTAMP)
		err = -EOPNOTSUPP;
	else if (copy_from_user(&config, request->ifr_data, sizeof(config)))
		err = -EFAULT;
	else
		err = cx_eth_set_stamping(netdev, config.tx_type, &config.rx_filter);
	if (err)
		return err;
	return copy_to_user(request->ifr_data, &config, sizeof(config)) ? -EFAULT : 0;
}

#define CX_NDO_HWTSTAMP	.ndo_eth_ioctl = cx_compat_ioctl,
#endif

#endif
