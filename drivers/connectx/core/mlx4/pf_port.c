// SPDX-License-Identifier: GPL-2.0
/*
 * A port that functions share. It is open while any of them wants that, and has the
 * largest of their MTUs. Each has a part of its GID table, which firmware takes whole.
 */
#include <linux/etherdevice.h>

#include <connectx/mlx4/sriov.h>

#include "pf.h"

#define SET_PORT_WHAT	GENMASK(31, 8)		/* in the in_modifier */

static int cx_mlx4_update_link(struct cx_mlx4_pf *pf, u32 port)
{
	struct cx_mlx4_shared_port *shared = &pf->port[port - 1];
	bool wanted = shared->wanted_open;
	int err;

	lockdep_assert_held(&pf->ports_lock);
	cx_mlx4_for_each_vf(pf, vf)
		wanted |= cx_mlx4_vport_on(vf, port) && cx_mlx4_vport_on(vf, port)->open;
	if (wanted == shared->open)
		return 0;
	err = cx_mlx4_link_write(&pf->priv->mdev, port, wanted);
	if (err)
		return err;
	shared->open = wanted;
	/* Our own netdev does this itself. */
	if (wanted && !shared->wanted_open)
		cx_mlx4_filters_open(&pf->priv->mdev, port);
	return 0;
}

static int cx_mlx4_want_link(struct cx_mlx4_pf *pf, u32 port, bool *wish, bool up)
{
	int err;

	guard(mutex)(&pf->ports_lock);
	*wish = up;
	err = cx_mlx4_update_link(pf, port);
	if (err)
		*wish = false;
	return err;
}

int cx_mlx4_share_link(struct cx_mlx4_pf *pf, u32 port, bool up)
{
	return cx_mlx4_want_link(pf, port, &pf->port[port - 1].wanted_open, up);
}

int cx_mlx4_serve_link(struct cx_mlx4_call *call)
{
	return cx_mlx4_want_link(call->vf->pf, call->vport->port, &call->vport->open,
				 call->opcode == MLX4_CMD_INIT_PORT);
}

static int cx_mlx4_write_settings(struct cx_mlx4_pf *pf, u32 port, struct cx_mlx4_eth_settings to)
{
	lockdep_assert_held(&pf->ports_lock);
	cx_mlx4_for_each_vf(pf, vf)
		if (cx_mlx4_vport_on(vf, port))
			to.mtu = max(to.mtu, cx_mlx4_vport_on(vf, port)->mtu);
	return cx_mlx4_eth_settings_write(&pf->priv->mdev, port, &to);
}

int cx_mlx4_share_settings(struct cx_mlx4_pf *pf, u32 port, const struct cx_mlx4_eth_settings *to)
{
	int err;

	guard(mutex)(&pf->ports_lock);
	err = cx_mlx4_write_settings(pf, port, *to);
	if (!err)
		pf->port[port - 1].settings = *to;
	return err;
}

static int cx_mlx4_want_mtu(struct cx_mlx4_vport *vport, u32 mtu)
{
	struct cx_mlx4_pf *pf = vport->vf->pf;
	int err;

	if (mtu == vport->mtu)
		return 0;
	guard(mutex)(&pf->ports_lock);
	swap(mtu, vport->mtu);
	err = cx_mlx4_write_settings(pf, vport->port, pf->port[vport->port - 1].settings);
	if (err)
		vport->mtu = min(vport->mtu, mtu);
	return err;
}

/* NULL empties the part. So does a failure, for a virtual function; the next write tells. */
static int cx_mlx4_write_gids(struct cx_mlx4_pf *pf, u32 port, struct cx_mlx4_range part,
			      const union ib_gid *gids)
{
	union ib_gid *table = pf->port[port - 1].gids;
	size_t size = (part.end - part.first) * sizeof(*table);
	int err;

	lockdep_assert_held(&pf->ports_lock);
	if (gids)
		memcpy(table + part.first, gids, size);
	else if (memchr_inv(table + part.first, 0, size))
		memset(table + part.first, 0, size);
	else
		return 0;
	err = cx_mlx4_set_eth_port(&pf->priv->mdev, port, MLX4_SET_PORT_GID_TABLE, table,
				   sizeof(pf->port->gids));
	if (err && part.first)
		memset(table + part.first, 0, size);
	return err;
}

/* Its own come first, so they win where a virtual function has taken the same. */
int cx_mlx4_share_gids(struct cx_mlx4_pf *pf, u32 port, const union ib_gid *gids)
{
	guard(mutex)(&pf->ports_lock);
	return cx_mlx4_write_gids(pf, port, (struct cx_mlx4_range){ 0, CX_MLX4_PF_GIDS }, gids);
}

static bool cx_mlx4_same_gid(const union ib_gid *a, const union ib_gid *b)
{
	return a->global.interface_id == b->global.interface_id &&
	       a->global.subnet_prefix == b->global.subnet_prefix;
}

/* The first entry that has @gid, or MLX4_MAX_PORT_GIDS. */
static u32 cx_mlx4_find_gid(const struct cx_mlx4_shared_port *shared, const union ib_gid *gid)
{
	u32 index = cx_mlx4_same_gid(gid, &(union ib_gid){}) ? MLX4_MAX_PORT_GIDS : 0;

	while (index < MLX4_MAX_PORT_GIDS && !cx_mlx4_same_gid(&shared->gids[index], gid))
		index++;
	return index;
}

static int cx_mlx4_serve_gids(struct cx_mlx4_call *call)
{
	const struct cx_mlx4_range part = call->vport->gids;
	struct cx_mlx4_pf *pf = call->vf->pf;
	const struct cx_mlx4_shared_port *shared = &pf->port[call->vport->port - 1];
	const union ib_gid *gids = call->box;

	guard(mutex)(&pf->ports_lock);
	for (u32 i = 0; i < part.end - part.first; i++) {
		u32 at;

		if (cx_mlx4_same_gid(&gids[i], &shared->gids[part.first + i]))
			continue;
		at = cx_mlx4_find_gid(shared, &gids[i]);
		if (at < part.first || (at >= part.end && at < MLX4_MAX_PORT_GIDS))
			return cx_mlx4_deny(call, -EPERM, "names another function's GID");
	}
	return cx_mlx4_write_gids(pf, call->vport->port, part, gids);
}

/* Of the general settings only the MTU counts, though drivers send them all. */
int cx_mlx4_serve_set_port(struct cx_mlx4_call *call)
{
	const struct cx_port *port = cx_port(&call->vf->mdev->dev, call->vport->port);
	const struct cx_mlx4_port_general *general = call->box;
	u32 frame = max_t(u32, be16_to_cpu(general->longest_frame), CX_MLX4_FRAME_OVERHEAD);

	switch (FIELD_GET(SET_PORT_WHAT, call->in_modifier)) {
	case MLX4_SET_PORT_GID_TABLE:
		return cx_mlx4_serve_gids(call);
	case MLX4_SET_PORT_GENERAL:
		if (!(general->valid & CX_MLX4_GENERAL_MTU))
			return 0;
		return cx_mlx4_want_mtu(call->vport, min(frame - CX_MLX4_FRAME_OVERHEAD, port->eth_mtu));
	default:
		return cx_mlx4_deny(call, -EPERM, "sets what is the physical function's");
	}
}

void cx_mlx4_vport_clean_up(struct cx_mlx4_vport *vport)
{
	struct cx_mlx4_pf *pf = vport->vf->pf;

	if (vport->open)
		cx_mlx4_want_link(pf, vport->port, &vport->open, false);
	cx_mlx4_want_mtu(vport, 0);
	guard(mutex)(&pf->ports_lock);
	cx_mlx4_write_gids(pf, vport->port, vport->gids, NULL);
}

static int cx_mlx4_check_settings(struct cx_mlx4_vport *vport, const struct cx_vf_settings *to)
{
	const struct cx_mlx4_fw *fw = &vport->vf->pf->priv->fw;
	bool can_tag = fw->forces_vlan && fw->bmme & MLX4_BMME_FLAG_VSD_INIT2RTR;

	if (to->node_guid || to->port_guid || to->trusted || to->min_mbps || to->max_mbps ||
	    (to->spoof_check && !fw->forces_mac) || ((to->vlan || to->priority) && !can_tag) ||
	    (to->link_state == IFLA_VF_LINK_STATE_DISABLE && !fw->forces_vlan))
		return -EOPNOTSUPP;
	if (to->spoof_check && is_zero_ether_addr(to->mac)) {
		cx_mlx4_vf_warn(vport->vf, "spoof checking needs a MAC address");
		return -EINVAL;
	}
	return 0;
}

static void cx_mlx4_put_forced(struct cx_mlx4_vport *vport, const int *forced)
{
	for (int kind = 0; kind < CX_MLX4_L2_KINDS; kind++)
		if (forced[kind] >= 0)
			cx_mlx4_l2_put(vport->vf->mdev, vport->port, kind, forced[kind]);
}

static int cx_mlx4_get_forced(struct cx_mlx4_vport *vport, const struct cx_vf_settings *to, int *forced)
{
	const bool wanted[] = { to->spoof_check, to->vlan || to->priority };
	const u64 values[] = { ether_addr_to_u64(to->mac), to->vlan };

	for (int kind = 0; kind < CX_MLX4_L2_KINDS; kind++) {
		int index;

		if (!wanted[kind])
			continue;
		index = cx_mlx4_l2_get(vport->vf->mdev, vport->port, kind, values[kind]);
		if (index < 0) {
			cx_mlx4_put_forced(vport, forced);
			return index;
		}
		forced[kind] = index;
	}
	return 0;
}

static bool cx_mlx4_is_disabled(const struct cx_vf_settings *settings)
{
	return settings->link_state == IFLA_VF_LINK_STATE_DISABLE;
}

/* After a failure some QPs may have the new settings, until the old ones are applied again. */
int cx_mlx4_vport_apply(struct cx_mlx4_vport *vport, const struct cx_vf_settings *to)
{
	int forced[CX_MLX4_L2_KINDS] = { -1, -1 };
	struct cx_vf_settings old = vport->settings;
	bool new_source, new_tag;
	int err;

	lockdep_assert_held(&vport->vf->pf->lock);
	err = cx_mlx4_check_settings(vport, to) ?: cx_mlx4_get_forced(vport, to, forced);
	if (err)
		return err;
	new_source = forced[CX_MLX4_MACS] != vport->forced[CX_MLX4_MACS];
	new_tag = forced[CX_MLX4_VLANS] != vport->forced[CX_MLX4_VLANS] || to->priority != old.priority;
	for (int kind = 0; kind < CX_MLX4_L2_KINDS; kind++)
		swap(forced[kind], vport->forced[kind]);
	scoped_guard(mutex, &vport->vf->pf->ports_lock)
		vport->settings = *to;

	if (new_source || new_tag || cx_mlx4_is_disabled(to) != cx_mlx4_is_disabled(&old))
		err = cx_mlx4_enforce_settings(vport, new_source);
	if (err == -EBUSY)
		cx_mlx4_vf_warn(vport->vf, "this firmware cannot change running QPs; unbind it first");
	cx_mlx4_put_forced(vport, forced);
	return err;
}

static struct cx_mlx4_vport *cx_mlx4_vport_of(struct cx_mlx4_dev *mdev, u32 port, u32 vf)
{
	struct cx_mlx4_pf *pf = cx_mlx4_sharing(mdev, port);

	return pf && vf < pf->count ? cx_mlx4_vport_on(&pf->vf[vf], port) : NULL;
}

/**
 * cx_mlx4_vf_tunnel() - learn how a virtual function's QP1 is reached
 * @mdev: its physical function
 * @port: the card's
 * @vf: its number
 * @tunnel: takes that
 *
 * Return: whether there is such a function, and it has this port.
 */
bool cx_mlx4_vf_tunnel(struct cx_mlx4_dev *mdev, u32 port, u32 vf, struct cx_mlx4_tunnel *tunnel)
{
	const struct cx_mlx4_vport *vport = cx_mlx4_vport_of(mdev, port, vf);

	if (vport)
		*tunnel = (struct cx_mlx4_tunnel){ vport->proxy, vport->tunnel, cx_mlx4_tunnel_qkey(vport) };
	return vport;
}
EXPORT_SYMBOL_GPL(cx_mlx4_vf_tunnel);

/**
 * cx_mlx4_vf_may_send() - judge a MAD that a virtual function wants sent
 * @mdev: its physical function
 * @port: the card's, which it has
 * @vf: its number
 * @gid_index: of the source, as it counts
 * @source: has the MAC address and tag that it asks for, and takes what it gets
 */
bool cx_mlx4_vf_may_send(struct cx_mlx4_dev *mdev, u32 port, u32 vf, u32 gid_index,
			 struct cx_mlx4_mad_source *source)
{
	const struct cx_mlx4_vport *vport = cx_mlx4_vport_of(mdev, port, vf);
	const struct cx_vf_settings *settings = &vport->settings;
	struct cx_mlx4_pf *pf = vport->vf->pf;

	guard(mutex)(&pf->ports_lock);
	if (gid_index >= vport->gids.end - vport->gids.first || cx_mlx4_is_disabled(settings))
		return false;
	source->gid = pf->port[port - 1].gids[vport->gids.first + gid_index];
	if (settings->spoof_check)
		memcpy(source->mac, settings->mac, ETH_ALEN);
	if (settings->vlan || settings->priority)
		source->tag = settings->priority << VLAN_PRIO_SHIFT | settings->vlan;
	return true;
}
EXPORT_SYMBOL_GPL(cx_mlx4_vf_may_send);

/**
 * cx_mlx4_vf_receiver() - find the virtual function that a MAD is for
 * @mdev: the physical function
 * @port: the card's
 * @gid: the MAD's destination
 * @vlan: has its VLAN ID or U16_MAX, and takes the one that the function is to see
 *
 * Return: its number, -EPERM if its settings bar the MAD, or -ENOENT if that is for none.
 */
int cx_mlx4_vf_receiver(struct cx_mlx4_dev *mdev, u32 port, const union ib_gid *gid, u16 *vlan)
{
	struct cx_mlx4_pf *pf = cx_mlx4_sharing(mdev, port);
	u32 index;

	if (!pf)
		return -ENOENT;
	guard(mutex)(&pf->ports_lock);
	index = cx_mlx4_find_gid(&pf->port[port - 1], gid);
	cx_mlx4_for_each_vf(pf, vf) {
		const struct cx_mlx4_vport *vport = cx_mlx4_vport_on(vf, port);

		if (!vport || index < vport->gids.first || index >= vport->gids.end)
			continue;
		if (vport->settings.vlan || vport->settings.priority) {
			if (vport->settings.vlan != (*vlan == U16_MAX ? 0 : *vlan))
				return -EPERM;
			*vlan = U16_MAX;
		}
		return cx_mlx4_is_disabled(&vport->settings) ? -EPERM : vf - pf->vf;
	}
	return -ENOENT;
}
EXPORT_SYMBOL_GPL(cx_mlx4_vf_receiver);
