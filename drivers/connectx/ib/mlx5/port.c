// SPDX-License-Identifier: GPL-2.0
/*
 * The node and its ports. Firmware without ib_virt answers subnet management
 * packets, which the common half knows how to ask; the rest is here.
 */
#include <connectx/mlx5/port.h>
#include <connectx/mlx5/vport.h>

#include "priv.h"

static struct cx_mlx5_dev *cx_mlx5_of_port(const struct cx_ib_port *port)
{
	return to_cx_mlx5(port->ibdev->dev);
}

static struct cx_mlx5_ib_port *cx_mlx5_ib_port_of(const struct cx_ib_port *port)
{
	return cx_mlx5_ib_port(port->ibdev, port->hw->number);
}

static bool cx_mlx5_by_mad(const struct cx_mlx5_dev *mdev)
{
	return MLX5_CAP_GEN(mdev, port_type) == MLX5_CAP_PORT_TYPE_IB &&
	       !MLX5_CAP_GEN(mdev, ib_virt);
}

int cx_mlx5_mad_ifc(struct cx_ib_dev *ibdev, u32 port, int flags,
		    const struct ib_wc *wc, const struct ib_grh *grh,
		    const void *in, void *out)
{
	u16 ignore = 0;

	if (flags & IB_MAD_IGNORE_MKEY)
		ignore |= CX_MLX5_MAD_IGNORE_MKEY;
	if (flags & IB_MAD_IGNORE_BKEY)
		ignore |= CX_MLX5_MAD_IGNORE_BKEY;
	return cx_mlx5_mad(to_cx_mlx5(ibdev->dev), port, ignore, in, out);
}

int cx_mlx5_query_node(struct cx_ib_dev *ibdev)
{
	struct cx_mlx5_dev *mdev = to_cx_mlx5(ibdev->dev);
	const struct cx_mlx5_port *first = &mdev->caps.port[0];
	int err;

	if (cx_mlx5_by_mad(mdev)) {
		err = cx_ib_mad_query_node(ibdev);
	} else {
		ibdev->ib.node_guid = cpu_to_be64(first->node_guid);
		ibdev->node.sys_image_guid = cpu_to_be64(first->system_guid);
		ibdev->node.vendor_id = mdev->caps.vendor_id;
		err = cx_mlx5_node_desc_query(mdev, ibdev->ib.node_desc);
	}
	ibdev->node.hw_rev = mdev->dev.pdev->revision;
	return err;
}

int cx_mlx5_set_node_desc(struct cx_ib_dev *ibdev, const char *desc)
{
	return cx_mlx5_node_desc_set(to_cx_mlx5(ibdev->dev), desc);
}

static int cx_mlx5_read_link(struct cx_ib_port *port, struct cx_mlx5_link *link)
{
	struct cx_mlx5_ptys ptys;
	int err;

	err = cx_mlx5_ptys_query(cx_mlx5_of_port(port), port->hw, &ptys);
	if (err)
		return err;

	/* A function that may not read PMTU still has its port. */
	if (cx_mlx5_mtu_query(cx_mlx5_of_port(port), port->hw, &link->mtu))
		link->mtu = ib_mtu_enum_to_int(port->hw->ib_mtu);
	link->speed = ptys.ib_speed;
	link->width = ptys.ib_width;
	return 0;
}

/*
 * Speed, width and MTU cost two more commands, and change only as the link
 * trains or the subnet manager configures it. So they are read again after a
 * port event, and whenever the port is not in the @state that it was in.
 */
static int cx_mlx5_get_link(struct cx_ib_port *port, u8 state, struct cx_mlx5_link *link)
{
	struct cx_mlx5_link *known = &cx_mlx5_ib_port_of(port)->link;
	int err = 0;

	mutex_lock(&cx_mlx5_ib_port_of(port)->link_lock);
	if (!known->valid || known->state != state) {
		err = cx_mlx5_read_link(port, known);
		known->valid = !err;
		known->state = state;
	}
	*link = *known;
	mutex_unlock(&cx_mlx5_ib_port_of(port)->link_lock);
	return err;
}

void cx_mlx5_port_event(struct cx_ib_port *port, enum cx_event event)
{
	if (event == CX_EVENT_PKEY_CHANGE) {
		cx_mlx5_gsi_pkeys_changed(port);
		return;
	}
	mutex_lock(&cx_mlx5_ib_port_of(port)->link_lock);
	cx_mlx5_ib_port_of(port)->link.valid = false;
	mutex_unlock(&cx_mlx5_ib_port_of(port)->link_lock);
}

int cx_mlx5_query_port(struct cx_ib_port *port, struct ib_port_attr *attr)
{
	struct cx_mlx5_dev *mdev = cx_mlx5_of_port(port);
	struct cx_mlx5_link link;
	int err;

	if (cx_mlx5_by_mad(mdev))
		return cx_ib_mad_query_port(port, attr);

	err = cx_mlx5_vport_query(mdev, port->hw, attr);
	if (err)
		return err;
	if (cx_mlx5_port(mdev, port->hw)->planes)
		attr->port_cap_flags = (attr->port_cap_flags & ~IB_PORT_SM) |
				       IB_PORT_SM_DISABLED;

	err = cx_mlx5_get_link(port, attr->phys_state << 4 | attr->state, &link);
	attr->active_speed = link.speed;
	attr->active_width = link.width;
	attr->active_mtu = ib_mtu_int_to_enum(link.mtu);
	attr->max_mtu = port->hw->ib_mtu;
	attr->max_vl_num = port->hw->vls;
	return err;
}

int cx_mlx5_read_gids(struct cx_ib_port *port, union ib_gid *gids)
{
	if (cx_mlx5_by_mad(cx_mlx5_of_port(port)))
		return cx_ib_mad_read_gids(port, gids);
	return cx_mlx5_gids_query(cx_mlx5_of_port(port), port->hw, gids);
}

int cx_mlx5_read_pkeys(struct cx_ib_port *port, u16 *pkeys)
{
	if (cx_mlx5_by_mad(cx_mlx5_of_port(port)))
		return cx_ib_mad_read_pkeys(port, pkeys);
	return cx_mlx5_pkeys_query(cx_mlx5_of_port(port), port->hw, pkeys);
}

int cx_mlx5_set_port_caps(struct cx_ib_port *port, u32 cap_mask, u32 changed,
			  bool reset_qkey_violations)
{
	struct cx_mlx5_dev *mdev = cx_mlx5_of_port(port);

	if (reset_qkey_violations)
		return cx_ib_refuse(&port->ibdev->ib, -EOPNOTSUPP,
				    "only the subnet manager can reset Q_Key violations");
	if (!cx_mlx5_by_mad(mdev))
		return cx_mlx5_vport_caps_set(mdev, port->hw, cap_mask, changed);
	return cx_ib_complete_port_caps(port, &cap_mask, changed) ?:
	       cx_mlx5_port_caps_set(mdev, port->hw, cap_mask);
}

int cx_mlx5_ib_ports_start(struct cx_ib_dev *ibdev)
{
	struct cx_mlx5_ib_dev *mibdev = to_cx_mlx5_ibdev(ibdev);
	struct cx_mlx5_dev *mdev = to_cx_mlx5(ibdev->dev);
	struct cx_port *at;

	mibdev->ports = kcalloc(mdev->dev.caps.num_ports, sizeof(*mibdev->ports), GFP_KERNEL);
	if (!mibdev->ports)
		return -ENOMEM;

	cx_for_each_active_port(&mdev->dev, at) {
		struct cx_ib_port *port = cx_ib_port(ibdev, at->number);

		mutex_init(&cx_mlx5_ib_port_of(port)->link_lock);
		mutex_init(&cx_mlx5_ib_port_of(port)->gsi_lock);
		port->no_smi = !cx_mlx5_port(mdev, at)->has_smi;
		port->grh_required = cx_mlx5_port(mdev, at)->needs_grh;
		port->extended_info = true;
	}
	cx_mlx5_counters_start(ibdev);
	cx_mlx5_roce_start(mibdev);
	return 0;
}

void cx_mlx5_ib_ports_stop(struct cx_ib_dev *ibdev)
{
	cx_mlx5_roce_stop(to_cx_mlx5_ibdev(ibdev));
	cx_mlx5_counters_stop(ibdev);
	kfree(to_cx_mlx5_ibdev(ibdev)->ports);
}
