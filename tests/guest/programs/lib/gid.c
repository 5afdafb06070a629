// SPDX-License-Identifier: GPL-2.0
/* Choosing among the GIDs that a RoCE port takes from its netdev's addresses. */
#include <netinet/in.h>

#include "device.h"

static bool is_kind(const struct ibv_gid_entry *entry, enum gid_kind kind,
		    uint32_t port_netdev)
{
	const struct in6_addr *address = (const void *)entry->gid.raw;
	int type = kind == GID_V1 ? IBV_GID_TYPE_ROCE_V1 : IBV_GID_TYPE_ROCE_V2;

	return entry->gid_type == type && !IN6_IS_ADDR_LINKLOCAL(address) &&
	       IN6_IS_ADDR_V4MAPPED(address) == (kind != GID_IPV6) &&
	       (entry->ndev_ifindex != port_netdev) == (kind == GID_VLAN);
}

int gid_find(struct device *dev, enum gid_kind kind)
{
	struct ibv_gid_entry first, entry;

	/* The first GID comes from the MAC address of the port's own netdev. */
	if (!is_roce(dev) || ibv_query_gid_ex(dev->context, chosen.port, 0, &first, 0))
		return -1;
	for (int i = 0; i < dev->port.gid_tbl_len; i++)
		if (!ibv_query_gid_ex(dev->context, chosen.port, i, &entry, 0) &&
		    is_kind(&entry, kind, first.ndev_ifindex))
			return i;
	return -1;
}

void gid_use(struct device *dev, int index)
{
	chosen.gid_index = index;
	must(ibv_query_gid(dev->context, chosen.port, index, &dev->gid));
}

void require_gid(struct device *dev, enum gid_kind kind)
{
	int index = gid_find(dev, kind);

	require(index >= 0, "no such RoCE GID");
	gid_use(dev, index);
}
