// SPDX-License-Identifier: GPL-2.0
/*
 * The multicast group table. The card hashes a packet's GID to one of the first
 * entries and follows a chain from there; the host keeps the chains. It works on
 * its own copy of the entries in use, so it never follows an index that it read
 * from the card, and each change is a single write to a well-formed chain.
 *
 * An Ethernet frame that matches a group goes to its members alone. So each QP
 * that takes a port's other frames is also added to each of its groups, as the
 * entry is written: a promiscuous netdev then sees what goes to a BMC.
 */
#include <linux/slab.h>

#include "priv.h"

struct group {
	__be32 next;			/* an index; 0 ends the chain */
	u8 protocol;
	u8 reserved0[2];
	u8 members;
	u8 reserved1[8];
	u8 gid[CX_MLX4_GID_SIZE];
	__be32 qp[CX_MLX4_MCG_QPS];
};

static_assert(sizeof(struct group) == CX_MLX4_MCG_SIZE);

#define NEXT_SHIFT		6
#define PROTOCOL_SHIFT		6
#define QP_BLOCK_LOOPBACK	BIT(30)

/* Of WRITE_MCG, for the entry that takes what matches no other. */
#define WRITE_DEFAULT		1
#define DEFAULT_PORT_SHIFT	16

/* Where a GID is in its chain. If it is not, @before is the chain's last. */
struct position {
	struct group *group;
	struct group *before;
	u32 index;
	u32 before_index;
	u8 protocol;			/* as an entry holds it */
};

static u32 cx_mlx4_mcg_next_of(const struct group *group)
{
	return be32_to_cpu(group->next) >> NEXT_SHIFT;
}

/* The place of @qpn among the members, or their count if it is not one. */
static u32 cx_mlx4_mcg_find_member(const struct group *group, u32 qpn)
{
	u32 i;

	for (i = 0; i < group->members; i++)
		if ((be32_to_cpu(group->qp[i]) & CX_MLX4_NUMBER_MASK) == qpn)
			break;
	return i;
}

/* The QPs that take every frame of @group's port and kind, or NULL. */
static struct cx_mlx4_catchers *cx_mlx4_catchers_of(struct cx_mlx4_priv *priv,
						    const struct group *group)
{
	u32 kind = group->gid[CX_MLX4_GID_KIND] >> CX_MLX4_GID_KIND_SHIFT & 1;
	u32 port = group->gid[CX_MLX4_GID_PORT];

	if (group->protocol != MLX4_PROT_ETH << PROTOCOL_SHIFT || !group->members ||
	    !cx_port(&priv->mdev.dev, port))
		return NULL;
	return &priv->catchers[port - 1][kind];
}

static int cx_mlx4_mcg_store(struct cx_mlx4_priv *priv, u32 index, struct group *group)
{
	const struct cx_mlx4_catchers *catchers = cx_mlx4_catchers_of(priv, group);
	u32 count = group->members;
	int err;

	lockdep_assert_held(&priv->group_lock);
	for (u32 i = 0; catchers && i < catchers->count; i++)
		if (cx_mlx4_mcg_find_member(group, catchers->qp[i]) == group->members &&
		    group->members < priv->mdev.dev.caps.max_mcast_qps)
			group->qp[group->members++] = cpu_to_be32(catchers->qp[i]);
	err = cx_mlx4_run(&priv->mdev, WRITE_MCG, index, CX_MLX4_IN(group), .insist = true);
	while (group->members != count)
		group->qp[--group->members] = 0;
	return err;
}

/* Follows the chain from the bucket that @at names. */
static void cx_mlx4_walk_chain(struct cx_mlx4_priv *priv, const u8 *gid, struct position *at)
{
	at->group = xa_load(&priv->groups, at->index);
	while (at->group && (at->group->protocol != at->protocol ||
			     memcmp(at->group->gid, gid, CX_MLX4_GID_SIZE))) {
		at->before = at->group;
		at->before_index = at->index;
		at->index = cx_mlx4_mcg_next_of(at->before);
		at->group = at->index ? xa_load(&priv->groups, at->index) : NULL;
	}
}

static int cx_mlx4_mcg_find(struct cx_mlx4_priv *priv, enum mlx4_protocol protocol,
			    const u8 *gid, struct position *at)
{
	u32 buckets = priv->mdev.caps.range[CX_MLX4_AMGM].first;
	struct cx_mlx4_cmd hash = {
		.opcode = MLX4_CMD_MGID_HASH,
		.op_modifier = protocol == MLX4_PROT_ETH,
		.in = gid,
		.in_size = CX_MLX4_GID_SIZE,
	};
	int err;

	err = cx_mlx4_exec(&priv->mdev, &hash);
	if (err)
		return err;
	*at = (struct position){
		.index = (u16)hash.out_value,
		.protocol = protocol << PROTOCOL_SHIFT,
	};
	if (at->index >= buckets) {
		cx_warn_limited(&priv->mdev.dev, "multicast hash is %u, and 0 to %u is allowed\n",
				at->index, buckets - 1);
		return -EIO;
	}
	cx_mlx4_walk_chain(priv, gid, at);
	return 0;
}

/* For a group that exists, this spares firmware a command that it could refuse. */
static bool cx_mlx4_search_chains(struct cx_mlx4_priv *priv, enum mlx4_protocol protocol,
				  const u8 *gid, struct position *at)
{
	u32 buckets = priv->mdev.caps.range[CX_MLX4_AMGM].first;

	for (u32 bucket = 0; bucket < buckets; bucket++) {
		*at = (struct position){ .index = bucket, .protocol = protocol << PROTOCOL_SHIFT };
		cx_mlx4_walk_chain(priv, gid, at);
		if (at->group)
			return true;
	}
	return false;
}

/* Frees an entry that no chain leads to. */
static void cx_mlx4_mcg_forget(struct cx_mlx4_priv *priv, u32 index)
{
	kfree(xa_erase(&priv->groups, index));
	if (index >= priv->mdev.caps.range[CX_MLX4_AMGM].first)
		cx_mlx4_res_free(&priv->mdev, CX_MLX4_AMGM, index);
}

static int cx_mlx4_mcg_link_after(struct cx_mlx4_priv *priv, struct position *at)
{
	int err;

	at->before->next = cpu_to_be32(at->index << NEXT_SHIFT);
	err = cx_mlx4_mcg_store(priv, at->before_index, at->before);
	if (err)
		at->before->next = 0;
	return err;
}

static int cx_mlx4_mcg_add_group(struct cx_mlx4_priv *priv, struct position *at, const u8 *gid,
				 u32 member)
{
	struct group *group = kzalloc(sizeof(*group), GFP_KERNEL);
	int err = group ? 0 : -ENOMEM;

	if (!err && at->before)
		err = cx_mlx4_res_alloc(&priv->mdev, CX_MLX4_AMGM, &at->index);
	if (err) {
		kfree(group);
		return err;
	}
	memcpy(group->gid, gid, CX_MLX4_GID_SIZE);
	group->qp[0] = cpu_to_be32(member);
	group->members = 1;
	group->protocol = at->protocol;

	err = xa_insert(&priv->groups, at->index, group, GFP_KERNEL);
	if (err)
		kfree(group);
	else
		err = cx_mlx4_mcg_store(priv, at->index, group);
	if (!err && at->before)
		err = cx_mlx4_mcg_link_after(priv, at);
	if (err)
		cx_mlx4_mcg_forget(priv, at->index);
	return err;
}

static int cx_mlx4_mcg_add_member(struct cx_mlx4_priv *priv, struct position *at, u32 member)
{
	struct group *group = at->group;
	u32 count = group->members;
	int err;

	if (cx_mlx4_mcg_find_member(group, member & CX_MLX4_NUMBER_MASK) < count)
		return 0;
	if (count == priv->mdev.dev.caps.max_mcast_qps)
		return -ENOMEM;

	group->qp[count] = cpu_to_be32(member);
	group->members = count + 1;
	err = cx_mlx4_mcg_store(priv, at->index, group);
	if (err) {
		group->qp[count] = 0;
		group->members = count;
	}
	return err;
}

int cx_mlx4_native_attach(struct cx_mlx4_priv *priv, enum mlx4_protocol protocol, const u8 *gid,
			  u32 qpn, bool block_loopback)
{
	u32 member = qpn | (block_loopback ? QP_BLOCK_LOOPBACK : 0);
	struct position at;
	int err;

	mutex_lock(&priv->group_lock);
	err = cx_mlx4_mcg_find(priv, protocol, gid, &at);
	if (!err)
		err = at.group ? cx_mlx4_mcg_add_member(priv, &at, member) :
				 cx_mlx4_mcg_add_group(priv, &at, gid, member);
	mutex_unlock(&priv->group_lock);
	return err;
}

/*
 * A card that kept a member would deliver to that QP number's next owner. Writing
 * an entry again does no harm, so only firmware that keeps refusing is reset.
 */
static void cx_mlx4_mcg_store_or_reset(struct cx_mlx4_priv *priv, u32 index, struct group *group)
{
	unsigned int tries = 0;
	int err;

	do {
		err = cx_mlx4_mcg_store(priv, index, group);
	} while (err && !cx_dead(&priv->mdev.dev) && cx_back_off(&tries));
	cx_reset_on_error(&priv->mdev.dev, err, "WRITE_MCG");
}

static void cx_mlx4_mcg_remove_group(struct cx_mlx4_priv *priv, struct position *at)
{
	u32 next = cx_mlx4_mcg_next_of(at->group);

	if (at->before) {
		at->before->next = at->group->next;
		cx_mlx4_mcg_store_or_reset(priv, at->before_index, at->before);
		cx_mlx4_mcg_forget(priv, at->index);
	} else if (next) {
		/* The head of a chain has a fixed place, so the second moves up. */
		*at->group = *(struct group *)xa_load(&priv->groups, next);
		cx_mlx4_mcg_store_or_reset(priv, at->index, at->group);
		cx_mlx4_mcg_forget(priv, next);
	} else {
		memset(at->group, 0, sizeof(*at->group));
		at->group->protocol = at->protocol;
		cx_mlx4_mcg_store_or_reset(priv, at->index, at->group);
		cx_mlx4_mcg_forget(priv, at->index);
	}
}

static int cx_mlx4_mcg_remove_member(struct cx_mlx4_priv *priv, struct position *at, u32 qpn)
{
	struct group *group = at->group;
	u32 count = group->members;
	u32 place = cx_mlx4_mcg_find_member(group, qpn);

	if (place == count)
		return -EINVAL;
	if (!--count) {
		cx_mlx4_mcg_remove_group(priv, at);
		return 0;
	}
	group->qp[place] = group->qp[count];
	group->qp[count] = 0;
	group->members = count;
	cx_mlx4_mcg_store_or_reset(priv, at->index, group);
	return 0;
}

int cx_mlx4_native_detach(struct cx_mlx4_priv *priv, enum mlx4_protocol protocol, const u8 *gid,
			  u32 qpn)
{
	struct position at;
	int err = -EINVAL;

	mutex_lock(&priv->group_lock);
	if (cx_mlx4_search_chains(priv, protocol, gid, &at))
		err = cx_mlx4_mcg_remove_member(priv, &at, qpn);
	mutex_unlock(&priv->group_lock);
	return err;
}

/* With no catcher, such frames are dropped. */
static int cx_mlx4_store_default(struct cx_mlx4_priv *priv, u32 port, enum mlx4_steer_type kind)
{
	const struct cx_mlx4_catchers *catchers = &priv->catchers[port - 1][kind];
	u32 index = port << DEFAULT_PORT_SHIFT | kind << CX_MLX4_GID_KIND_SHIFT;
	/* The start of a group, so that leaving needs no memory. */
	u8 in[offsetof(struct group, qp) + sizeof(catchers->qp)] = {
		[offsetof(struct group, protocol)] = MLX4_PROT_ETH << PROTOCOL_SHIFT,
		[offsetof(struct group, members)] = catchers->count,
	};

	for (u32 i = 0; i < catchers->count; i++)
		put_unaligned_be32(catchers->qp[i], in + offsetof(struct group, qp[i]));
	return cx_mlx4_run(&priv->mdev, WRITE_MCG, index, .op_modifier = WRITE_DEFAULT,
			   CX_MLX4_IN(&in), .insist = true);
}

static void cx_mlx4_drop_catcher(struct cx_mlx4_catchers *catchers, u32 qpn)
{
	for (u32 i = 0; i < catchers->count; i++)
		if (catchers->qp[i] == qpn)
			catchers->qp[i] = catchers->qp[--catchers->count];
}

int cx_mlx4_native_catch(struct cx_mlx4_priv *priv, u32 port, enum mlx4_steer_type kind, u32 qpn,
			 bool on)
{
	struct cx_mlx4_catchers *catchers = &priv->catchers[port - 1][kind];
	struct group *group;
	unsigned long index;
	int err;

	/* No driver is known to use this entry on a port that has virtual functions. */
	if (kind == MLX4_UC_STEER && cx_port(&priv->mdev.dev, port)->vfs)
		return 0;

	guard(mutex)(&priv->group_lock);
	cx_mlx4_drop_catcher(catchers, qpn);
	if (on && catchers->count == ARRAY_SIZE(catchers->qp))
		return -ENOSPC;
	if (on)
		catchers->qp[catchers->count++] = qpn;
	err = cx_mlx4_store_default(priv, port, kind);
	if (err && on) {
		catchers->count--;
		return err;
	}

	xa_for_each(&priv->groups, index, group) {
		if (cx_mlx4_catchers_of(priv, group) != catchers ||
		    cx_mlx4_mcg_find_member(group, qpn) < group->members)
			continue;
		if (on)
			cx_mlx4_mcg_store(priv, index, group);
		else
			cx_mlx4_mcg_store_or_reset(priv, index, group);
	}
	return err;
}

int cx_mlx4_mcg_start(struct cx_dev *dev)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv_of(dev);

	mutex_init(&priv->group_lock);
	xa_init(&priv->groups);
	return 0;
}

void cx_mlx4_mcg_stop(struct cx_dev *dev)
{
	struct cx_mlx4_priv *priv = cx_mlx4_priv_of(dev);
	struct group *group;
	unsigned long index;

	xa_for_each(&priv->groups, index, group)
		kfree(group);
	xa_destroy(&priv->groups);
}
