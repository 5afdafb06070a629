// SPDX-License-Identifier: GPL-2.0
/* Ports: their state, tables, events and counters. */
#include <linux/slab.h>

#include "ib/port.h"

int cx_ib_query_port(struct ib_device *ib, u32 number, struct ib_port_attr *attr)
{
	struct cx_ib_dev *ibdev = to_cx_ibdev(ib);
	struct cx_ib_port *port = cx_ib_port(ibdev, number);
	const struct cx_port *hw = cx_port(ibdev->dev, number);
	struct cx_link link = {};
	int err = 0;

	if (!hw)
		return -EINVAL;

	/* An unusable port keeps its number, and looks like a link that is down. */
	if (hw->type == CX_PORT_IB) {
		err = ibdev->family->port->query(port, attr);
	} else {
		if (port)
			err = cx_netdev_link(ibdev->dev, number, &link);
		cx_ib_link_attr(&link, attr);
	}
	if (err)
		return err;

	if (cx_ib_roce_port(ibdev, number)) {
		attr->port_cap_flags = IB_PORT_CM_SUP;
		attr->ip_gids = true;
		attr->gid_tbl_len = hw->gids;
	}

	if (!cx_ib_finish_port_attr(ibdev->dev, hw, attr))
		cx_warn_limited(ibdev->dev, "port %u is up in a link mode that this driver cannot name\n",
				number);
	return 0;
}

enum rdma_link_layer cx_ib_link_layer(struct ib_device *ib, u32 number)
{
	const struct cx_ib_port *port = cx_ib_port(to_cx_ibdev(ib), number);

	if (!port)
		return IB_LINK_LAYER_UNSPECIFIED;
	return port->hw->type == CX_PORT_IB ? IB_LINK_LAYER_INFINIBAND :
					      IB_LINK_LAYER_ETHERNET;
}

int cx_ib_port_immutable(struct ib_device *ib, u32 number,
			 struct ib_port_immutable *immutable)
{
	const struct cx_ib_port *port = cx_ib_rdma_port(to_cx_ibdev(ib), number);

	immutable->pkey_tbl_len = 1;
	if (cx_ib_link_layer(ib, number) == IB_LINK_LAYER_ETHERNET &&
	    cx_ib_has(to_cx_ibdev(ib), CX_F_RAW_PACKET))
		immutable->core_cap_flags = RDMA_CORE_PORT_RAW_PACKET;
	if (!port)
		return 0;

	immutable->gid_tbl_len = port->hw->gids;
	immutable->max_mad_size = IB_MGMT_MAD_SIZE;
	if (port->roce_v1)
		immutable->core_cap_flags |= RDMA_CORE_PORT_IBA_ROCE;
	if (port->roce_v2)
		immutable->core_cap_flags |= RDMA_CORE_PORT_IBA_ROCE_UDP_ENCAP;
	if (port->hw->type == CX_PORT_ETH)
		return 0;

	immutable->pkey_tbl_len = port->hw->pkeys;
	immutable->core_cap_flags = RDMA_CORE_PORT_IBA_IB;
	if (port->no_smi)
		immutable->core_cap_flags &= ~RDMA_CORE_CAP_IB_SMI;
	if (port->grh_required)
		immutable->core_cap_flags |= RDMA_CORE_CAP_IB_GRH_REQUIRED;
	return 0;
}

int cx_ib_modify_port(struct ib_device *ib, u32 number, int mask,
		      struct ib_port_modify *modify)
{
	struct cx_ib_dev *ibdev = to_cx_ibdev(ib);
	struct cx_ib_port *port = cx_ib_infiniband_port(ibdev, number);
	u32 clear = modify->clr_port_cap_mask;
	u32 set = modify->set_port_cap_mask;

	/* No subnet manager reads a RoCE port's mask. Consumers set bits in it regardless. */
	if (cx_ib_roce_port(ibdev, number))
		return 0;
	if (!port || mask & ~IB_PORT_RESET_QKEY_CNTR)
		return cx_ib_refuse(ib, -EOPNOTSUPP, "port %u cannot change attributes %#x", number,
				    mask);

	guard(mutex)(&port->lock);
	return ibdev->family->port->set_caps(port, set & ~clear, set | clear, mask);
}

/* For firmware that takes only a whole mask: fills in the bits that are not @changed. */
int cx_ib_complete_port_caps(struct cx_ib_port *port, u32 *cap_mask, u32 changed)
{
	struct ib_port_attr attr = {};
	int err = port->ibdev->family->port->query(port, &attr);

	*cap_mask |= attr.port_cap_flags & ~changed;
	return err;
}

/*
 * The RDMA core asks for a table one entry at a time, and firmware gives it by
 * the block. So the port keeps a copy, until the event that says it changed.
 */
static int cx_ib_refresh_table(struct cx_ib_port *port, enum cx_event change)
{
	const struct cx_ib_family *family = port->ibdev->family;
	int err;

	lockdep_assert_held(&port->lock);
	if (!test_and_clear_bit(change, &port->stale))
		return 0;

	err = change == CX_EVENT_GID_CHANGE ? family->port->read_gids(port, port->gids) :
					      family->port->read_pkeys(port, port->pkeys);
	if (err)
		set_bit(change, &port->stale);
	return err;
}

int cx_ib_query_gid(struct ib_device *ib, u32 number, int index, union ib_gid *gid)
{
	struct cx_ib_port *port = cx_ib_infiniband_port(to_cx_ibdev(ib), number);
	int err;

	if (!port || (u32)index >= port->hw->gids)
		return -EINVAL;

	mutex_lock(&port->lock);
	err = cx_ib_refresh_table(port, CX_EVENT_GID_CHANGE);
	*gid = port->gids[index];
	mutex_unlock(&port->lock);
	return err;
}

int cx_ib_query_pkey(struct ib_device *ib, u32 number, u16 index, u16 *pkey)
{
	struct cx_ib_port *port = cx_ib_infiniband_port(to_cx_ibdev(ib), number);
	int err;

	if (index >= (port ? port->hw->pkeys : 1))
		return -EINVAL;
	if (!port) {
		*pkey = IB_DEFAULT_PKEY_FULL;
		return 0;
	}

	mutex_lock(&port->lock);
	err = cx_ib_refresh_table(port, CX_EVENT_PKEY_CHANGE);
	*pkey = port->pkeys[index];
	mutex_unlock(&port->lock);
	return err;
}

/* The RDMA core makes a RoCE port's GIDs from its netdev's addresses. */
static int cx_ib_set_gid(const struct ib_gid_attr *attr, bool add)
{
	struct cx_ib_dev *ibdev = to_cx_ibdev(attr->device);
	struct cx_ib_port *port = cx_ib_roce_port(ibdev, attr->port_num);

	if (!port || attr->index >= port->hw->gids)
		return -EINVAL;
	return ibdev->family->port->set_gid(port, attr, add);
}

int cx_ib_add_gid(const struct ib_gid_attr *attr, void **context)
{
	return cx_ib_set_gid(attr, true);
}

int cx_ib_del_gid(const struct ib_gid_attr *attr, void **context)
{
	return cx_ib_set_gid(attr, false);
}

static void cx_ib_netdev_changed(struct cx_netdev_watcher *watcher, u32 number,
				 struct net_device *netdev)
{
	struct cx_ib_dev *ibdev = container_of(watcher, struct cx_ib_dev, netdevs);

	/* This cannot fail once the port tables exist. */
	ib_device_set_netdev(&ibdev->ib, netdev, number);
	/* The GIDs of a netdev that goes are removed when it is unregistered. */
	if (netdev && ib_device_try_get(&ibdev->ib)) {
		rdma_roce_rescan_device(&ibdev->ib);
		ib_device_put(&ibdev->ib);
	}
}

/* Before registration, since a consumer that finds no GID rejects the device. */
int cx_ib_netdevs_start(struct cx_ib_dev *ibdev)
{
	/* Makes the RDMA core allocate its port tables. */
	int err = ib_device_set_netdev(&ibdev->ib, NULL, 1);

	if (err)
		return err;
	ibdev->netdevs.changed = cx_ib_netdev_changed;
	cx_watch_netdevs(ibdev->dev, &ibdev->netdevs);
	return 0;
}

/* For a netdev that came while the device was being registered. */
int cx_ib_netdevs_rescan(struct cx_ib_dev *ibdev)
{
	rdma_roce_rescan_device(&ibdev->ib);
	return 0;
}

/* Freeing the RDMA device lets go of the netdevs. */
void cx_ib_netdevs_stop(struct cx_ib_dev *ibdev)
{
	cx_watch_netdevs(ibdev->dev, NULL);
}

/* Notes an event, from any context, for cx_ib_port_dispatch(). */
void cx_ib_port_event(struct cx_ib_port *port, enum cx_event event)
{
	/* An Ethernet port is what its netdev is, whatever firmware sees. */
	if (port->hw->type == CX_PORT_ETH && event != CX_EVENT_CARRIER_ON &&
	    event != CX_EVENT_CARRIER_OFF)
		return;

	/* DOWN is told before UP, so an UP that came first must not outlive it. */
	if (event == CX_EVENT_PORT_DOWN)
		clear_bit(CX_EVENT_PORT_UP, &port->pending);
	if (event == CX_EVENT_CARRIER_OFF)
		clear_bit(CX_EVENT_CARRIER_ON, &port->pending);
	if (event == CX_EVENT_PORT_UP || event == CX_EVENT_PORT_DOWN)
		WRITE_ONCE(port->links, port->links + 1);
	set_bit(event, &port->stale);
	/* Whoever takes the event must find the table stale. */
	smp_mb__before_atomic();
	set_bit(event, &port->pending);
}

static bool cx_ib_take_event(struct cx_ib_port *port, enum cx_event event)
{
	const struct cx_ib_family *family = port->ibdev->family;

	if (!test_and_clear_bit(event, &port->pending))
		return false;
	family->port->event(port, event);
	return true;
}

void cx_ib_port_dispatch(struct cx_ib_port *port)
{
	/* In this order, consumers hear of a live port with its tables current. */
	static const struct {
		enum cx_event from;
		enum ib_event_type to;
	} events[] = {
		{ CX_EVENT_PORT_DOWN, IB_EVENT_PORT_ERR },
		{ CX_EVENT_CARRIER_OFF, IB_EVENT_PORT_ERR },
		{ CX_EVENT_GID_CHANGE, IB_EVENT_GID_CHANGE },
		{ CX_EVENT_PKEY_CHANGE, IB_EVENT_PKEY_CHANGE },
		{ CX_EVENT_LID_CHANGE, IB_EVENT_LID_CHANGE },
		{ CX_EVENT_SM_CHANGE, IB_EVENT_SM_CHANGE },
		{ CX_EVENT_REREGISTER, IB_EVENT_CLIENT_REREGISTER },
		{ CX_EVENT_PORT_UP, IB_EVENT_PORT_ACTIVE },
		{ CX_EVENT_CARRIER_ON, IB_EVENT_PORT_ACTIVE },
	};
	struct ib_event event = {
		.device = &port->ibdev->ib,
		.element.port_num = port->hw->number,
	};
	int i;

	cx_ib_take_event(port, CX_EVENT_SL2VL_CHANGE);
	for (i = 0; i < ARRAY_SIZE(events); i++) {
		event.event = events[i].to;
		if (cx_ib_take_event(port, events[i].from))
			ib_dispatch_event(&event);
	}
}

struct rdma_hw_stats *cx_ib_alloc_port_stats(struct ib_device *ib, u32 number)
{
	struct cx_ib_dev *ibdev = to_cx_ibdev(ib);

	return rdma_alloc_hw_stats_struct(ibdev->counters + ibdev->device_counters,
					  ibdev->num_counters - ibdev->device_counters,
					  RDMA_HW_STATS_DEFAULT_LIFESPAN);
}

/* The ports' counters added up, and those that only the device has. */
struct rdma_hw_stats *cx_ib_alloc_device_stats(struct ib_device *ib)
{
	struct cx_ib_dev *ibdev = to_cx_ibdev(ib);

	return rdma_alloc_hw_stats_struct(ibdev->counters, ibdev->num_counters,
					  RDMA_HW_STATS_DEFAULT_LIFESPAN);
}

int cx_ib_get_stats(struct ib_device *ib, struct rdma_hw_stats *stats, u32 number,
		    int index)
{
	struct cx_ib_dev *ibdev = to_cx_ibdev(ib);
	int err = 0;

	/* Registration asks only to fill a 10 ms cache, and leaks @stats on an error. */
	if ((!number || cx_ib_port(ibdev, number)) && ib_device_try_get(ib)) {
		err = ibdev->family->counters->read(ibdev, number, stats);
		ib_device_put(ib);
	}
	return err ?: stats->num_counters;
}

int cx_ib_ports_start(struct cx_ib_dev *ibdev)
{
	struct cx_port *hw;

	ibdev->ports = kcalloc(ibdev->dev->caps.num_ports, sizeof(*ibdev->ports),
			       GFP_KERNEL);
	if (!ibdev->ports)
		return -ENOMEM;

	cx_for_each_active_port(ibdev->dev, hw) {
		struct cx_ib_port *port = cx_ib_port(ibdev, hw->number);

		port->ibdev = ibdev;
		port->hw = hw;
		port->links = 1;
		port->stale = BIT(CX_EVENT_GID_CHANGE) | BIT(CX_EVENT_PKEY_CHANGE);
		mutex_init(&port->lock);
		if (hw->type != CX_PORT_IB)
			continue;

		port->gids = kvcalloc(hw->gids, sizeof(*port->gids), GFP_KERNEL);
		port->pkeys = kvcalloc(hw->pkeys, sizeof(*port->pkeys), GFP_KERNEL);
		if (!port->gids || !port->pkeys) {
			cx_ib_ports_stop(ibdev);
			return -ENOMEM;
		}
	}
	return 0;
}

void cx_ib_ports_stop(struct cx_ib_dev *ibdev)
{
	u32 i;

	for (i = 0; i < ibdev->dev->caps.num_ports; i++) {
		kvfree(ibdev->ports[i].gids);
		kvfree(ibdev->ports[i].pkeys);
	}
	kfree(ibdev->ports);
}
