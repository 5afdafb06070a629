/* SPDX-License-Identifier: GPL-2.0 */
/* What the administrator can set and see of a physical function's virtual ones. */
#ifndef CONNECTX_SRIOV_H
#define CONNECTX_SRIOV_H

#include <linux/if_ether.h>
#include <linux/if_link.h>

#include <connectx/device.h>

struct cx_vf_settings {
	u32 link_state;			/* IFLA_VF_LINK_STATE_* */

	/* InfiniBand. */
	u64 node_guid;
	u64 port_guid;

	/* Ethernet. With a VLAN or a priority, the card tags all that the VF sends. */
	u8 mac[ETH_ALEN] __aligned(2);
	u16 vlan;
	u8 priority;
	bool spoof_check;
	bool trusted;
	u32 min_mbps;
	u32 max_mbps;			/* or 0 */
};

/* Virtual functions are numbered from 0. RTNL keeps their settings between a get and a set. */
int cx_vf_get(struct cx_dev *dev, int vf, u32 port, struct cx_vf_settings *settings);
int cx_vf_set(struct cx_dev *dev, int vf, u32 port, const struct cx_vf_settings *to);
int cx_vf_read_stats(struct cx_dev *dev, int vf, u32 port, struct ifla_vf_stats *stats);

/* Sets one member of a virtual function's settings. */
#define cx_vf_change(dev, vf, port, member, value) ({		\
	struct cx_vf_settings __to = {};			\
	int __err = cx_vf_get(dev, vf, port, &__to);		\
	__to.member = (value);					\
	__err ?: cx_vf_set(dev, vf, port, &__to);		\
})

#endif
