// SPDX-License-Identifier: GPL-2.0
/* "ip link set ... vf", which on InfiniBand comes through IPoIB. */
#include <connectx/sriov.h>

#include "ib/device.h"

static int cx_ib_get_vf_config(struct ib_device *ib, int vf, u32 port, struct ifla_vf_info *info)
{
	struct cx_vf_settings settings;
	int err = cx_vf_get(to_cx_ibdev(ib)->dev, vf, port, &settings);

	if (!err)
		*info = (struct ifla_vf_info){ .linkstate = settings.link_state };
	return err;
}

static int cx_ib_get_vf_guid(struct ib_device *ib, int vf, u32 port, struct ifla_vf_guid *node_guid,
			     struct ifla_vf_guid *port_guid)
{
	struct cx_vf_settings settings;
	int err = cx_vf_get(to_cx_ibdev(ib)->dev, vf, port, &settings);

	if (err)
		return err;
	node_guid->guid = settings.node_guid;
	port_guid->guid = settings.port_guid;
	return 0;
}

static int cx_ib_get_vf_stats(struct ib_device *ib, int vf, u32 port, struct ifla_vf_stats *stats)
{
	return cx_vf_read_stats(to_cx_ibdev(ib)->dev, vf, port, stats);
}

static int cx_ib_set_vf_guid(struct ib_device *ib, int vf, u32 port, u64 guid, int type)
{
	if (type == IFLA_VF_IB_NODE_GUID)
		return cx_vf_change(to_cx_ibdev(ib)->dev, vf, port, node_guid, guid);
	return cx_vf_change(to_cx_ibdev(ib)->dev, vf, port, port_guid, guid);
}

static int cx_ib_set_vf_link_state(struct ib_device *ib, int vf, u32 port, int state)
{
	return cx_vf_change(to_cx_ibdev(ib)->dev, vf, port, link_state, state);
}

const struct ib_device_ops cx_ib_vf_verbs = {
	.get_vf_config = cx_ib_get_vf_config,
	.get_vf_guid = cx_ib_get_vf_guid,
	.get_vf_stats = cx_ib_get_vf_stats,
	.set_vf_guid = cx_ib_set_vf_guid,
	.set_vf_link_state = cx_ib_set_vf_link_state,
};
