// SPDX-License-Identifier: GPL-2.0
/* Which addresses a virtual function may have, and the frames that it may ask for. */
#include <linux/etherdevice.h>
#include <linux/slab.h>

#include <connectx/link.h>

#include "pf.h"

#define MULTICAST_PREFIX	0xff

/* One of its QPs in one group. */
struct membership {
	struct list_head node;
	const struct cx_mlx4_held *qp;
	const struct cx_mlx4_held *mac;	/* of a unicast group */
	u8 gid[CX_MLX4_GID_SIZE];
	u8 protocol;
};

struct cx_mlx4_held *cx_mlx4_find_address(struct cx_mlx4_vport *vport, enum cx_mlx4_res_type type,
					  u64 address)
{
	struct cx_mlx4_held *object;
	unsigned long number;

	xa_for_each(&vport->vf->held[type], number, object)
		if (object->vport == vport && object->address == address)
			return object;
	return NULL;
}

/* Whether the physical function has @mac, or another virtual one has been given it. */
static bool cx_mlx4_mac_is_spoken_for(const struct cx_mlx4_vport *asking, u64 mac)
{
	struct cx_dev *dev = &asking->vf->mdev->dev;
	u8 own[ETH_ALEN];

	cx_netdev_mac(dev, asking->port, own);
	if (mac == ether_addr_to_u64(own) || mac == cx_port(dev, asking->port)->mac)
		return true;
	if (mac == ether_addr_to_u64(asking->settings.mac))
		return false;
	cx_mlx4_for_each_vf(asking->vf->pf, vf) {
		const struct cx_mlx4_vport *vport = cx_mlx4_vport_on(vf, asking->port);

		if (vport && mac == ether_addr_to_u64(vport->settings.mac))
			return true;
	}
	return false;
}

/* For an address that it does not hold yet. Otherwise, whoever is first has one. */
int cx_mlx4_check_mac(struct cx_mlx4_call *call, struct cx_mlx4_vport *vport, u64 mac)
{
	bool forced = vport->forced[CX_MLX4_MACS] >= 0 && mac == ether_addr_to_u64(vport->settings.mac);
	u8 address[ETH_ALEN] __aligned(2);

	u64_to_ether_addr(mac, address);
	if (mac != ether_addr_to_u64(address) || is_multicast_ether_addr(address))
		return cx_mlx4_deny(call, -EINVAL, "names no unicast address");
	if (mac && (cx_mlx4_mac_is_spoken_for(vport, mac) ||
		    (!forced && cx_mlx4_mac_is_entered(vport->vf->pf->priv, vport->port, mac))))
		return cx_mlx4_deny(call, -EPERM, "names another function's MAC address");
	return 0;
}

/* Fills in the group, as the card's table is to name it. */
static int cx_mlx4_name_group(struct cx_mlx4_call *call, struct membership *member)
{
	const u8 *gid = call->box, *address = gid + CX_MLX4_GID_ADDRESS;
	struct cx_mlx4_vport *vport = cx_mlx4_vport(call->vf, gid[CX_MLX4_GID_PORT]);
	bool multicast = is_multicast_ether_addr(address);

	if (member->protocol == MLX4_PROT_IB_IPV6 && gid[0] == MULTICAST_PREFIX) {
		memcpy(member->gid, gid, CX_MLX4_GID_SIZE);
		return 0;
	}
	if (member->protocol != MLX4_PROT_ETH || !vport)
		return cx_mlx4_deny(call, -EINVAL, "names no group on one of its ports");

	member->gid[CX_MLX4_GID_PORT] = vport->port;
	member->gid[CX_MLX4_GID_KIND] = (multicast ? MLX4_MC_STEER : MLX4_UC_STEER) <<
					CX_MLX4_GID_KIND_SHIFT;
	memcpy(member->gid + CX_MLX4_GID_ADDRESS, address, ETH_ALEN);
	if (multicast)
		return 0;
	member->mac = cx_mlx4_find_address(vport, CX_MLX4_RES_MAC, ether_addr_to_u64(address));
	if (!member->mac || !member->mac->address)
		return cx_mlx4_deny(call, -EPERM, "names a MAC address that is not its own");
	return 0;
}

/* A group has room for so many QPs, of which each function gets its share too. */
static int cx_mlx4_join(struct cx_mlx4_call *call, const struct membership *wanted, u32 fellows)
{
	struct cx_mlx4_vf *vf = call->vf;
	struct membership *member;
	int err;

	if (vf->groups.used == vf->groups.limit ||
	    fellows >= max(vf->mdev->dev.caps.max_mcast_qps / 2 / vf->pf->count, 1U))
		return cx_mlx4_deny(call, -EDQUOT, "has used up its quota");
	member = kmemdup(wanted, sizeof(*wanted), GFP_KERNEL);
	if (!member)
		return -ENOMEM;
	err = cx_mlx4_mcg_attach(vf->mdev, member->protocol, member->gid, member->qp->number,
				 call->in_modifier & CX_MLX4_ATTACH_NO_LOOPBACK);
	if (err) {
		kfree(member);
		return err;
	}
	list_add(&member->node, &vf->memberships);
	vf->groups.used++;
	return 0;
}

static void cx_mlx4_leave(struct cx_mlx4_vf *vf, struct membership *member)
{
	cx_mlx4_mcg_detach(vf->mdev, member->protocol, member->gid, member->qp->number);
	list_del(&member->node);
	vf->groups.used--;
	kfree(member);
}

int cx_mlx4_serve_attach(struct cx_mlx4_call *call)
{
	struct membership wanted = {
		.qp = call->object,
		.protocol = FIELD_GET(CX_MLX4_ATTACH_PROTOCOL, call->in_modifier),
	};
	struct membership *member;
	u32 fellows = 0;
	int err;

	/* Its settings do not bind a proxy. */
	if (call->object->proxy_of)
		return cx_mlx4_deny(call, -EPERM, "names QP1");
	err = cx_mlx4_name_group(call, &wanted);
	if (err)
		return err;

	list_for_each_entry(member, &call->vf->memberships, node) {
		if (member->protocol != wanted.protocol ||
		    memcmp(member->gid, wanted.gid, CX_MLX4_GID_SIZE))
			continue;
		if (member->qp == wanted.qp) {
			if (!call->op_modifier)
				cx_mlx4_leave(call->vf, member);
			return 0;
		}
		fellows++;
	}
	return call->op_modifier ? cx_mlx4_join(call, &wanted, fellows) : -EINVAL;
}

static void cx_mlx4_stop_catching(struct cx_mlx4_vport *vport)
{
	if (vport->catcher)
		cx_mlx4_mcg_default(vport->vf->mdev, vport->port, MLX4_MC_STEER, vport->catcher, false);
	vport->catcher = 0;
}

/* All multicast is anyone's to have. Drivers ask for all unicast too, and expect no refusal. */
int cx_mlx4_serve_promisc(struct cx_mlx4_call *call)
{
	struct cx_mlx4_vport *vport = cx_mlx4_vport(call->vf,
						    FIELD_GET(CX_MLX4_PROMISC_PORT, call->in_value));
	const struct cx_mlx4_held *qp = cx_mlx4_find(call->vf, CX_MLX4_RES_QP,
						     lower_32_bits(call->in_value));
	int err;

	if (!vport || !qp || qp->proxy_of)
		return cx_mlx4_deny(call, -ENOENT, "names a port or QP that is not its own");
	if (call->in_modifier != MLX4_MC_STEER || (vport->catcher == qp->number) == call->op_modifier)
		return 0;

	cx_mlx4_stop_catching(vport);
	if (!call->op_modifier)
		return 0;
	err = cx_mlx4_mcg_default(call->vf->mdev, vport->port, MLX4_MC_STEER, qp->number, true);
	if (!err)
		vport->catcher = qp->number;
	return err;
}

/* Ends what leads to a QP or from a MAC address that is about to go, or with NULL, all. */
void cx_mlx4_stop_steering(struct cx_mlx4_vf *vf, const struct cx_mlx4_held *object)
{
	struct membership *member, *next;

	cx_mlx4_for_each_vport(vf, vport)
		if (!object || (object->type == CX_MLX4_RES_QP && object->number == vport->catcher))
			cx_mlx4_stop_catching(vport);
	list_for_each_entry_safe(member, next, &vf->memberships, node)
		if (!object || member->qp == object || member->mac == object)
			cx_mlx4_leave(vf, member);
}
