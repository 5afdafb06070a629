// SPDX-License-Identifier: GPL-2.0
/**
 * DOC: mlx5 claims
 *
 * A DEVX command names objects by firmware's numbers, of which the RDMA core knows
 * nothing. So each object that may be named stands in a tree of its process. A new
 * object holds those that it names, and one that is held is not destroyed. Firmware
 * is then never asked to destroy what is in use, and a dead process's objects go
 * in an order that it accepts, as the RDMA core tries them until none is left.
 *
 * Keys are never held. A request can list any key in another, unseen by the kernel,
 * and the card checks each listed key and its PD on every access.
 */
#include "claim.h"

#define to_cx_mlx5_claim(p)	rb_entry(p, struct cx_mlx5_claim, node)

static bool cx_mlx5_claim_less(struct rb_node *a, const struct rb_node *b)
{
	return to_cx_mlx5_claim(a)->name < to_cx_mlx5_claim(b)->name;
}

static int cx_mlx5_claim_compare(const void *name, const struct rb_node *node)
{
	return *(const u32 *)name - to_cx_mlx5_claim(node)->name;
}

/* The last step of making an object. The kernel's have no @owner. */
void cx_mlx5_claim(struct cx_mlx5_claim *claim, struct cx_mlx5_owner *owner,
		   enum cx_mlx5_type type, u32 number)
{
	if (!owner || !owner->uid)
		return;
	claim->owner = owner;
	claim->name = cx_mlx5_name(type, number);
	spin_lock(&owner->lock);
	rb_add(&claim->node, &owner->claims, cx_mlx5_claim_less);
	spin_unlock(&owner->lock);
}

/* The first step of destroying one. Returns 0, or -EBUSY while it is held. */
int cx_mlx5_unclaim(struct cx_mlx5_claim *claim)
{
	struct cx_mlx5_owner *owner = claim->owner;
	bool held;

	if (!owner)
		return 0;
	spin_lock(&owner->lock);
	held = claim->holders;
	if (!held) {
		rb_erase(&claim->node, &owner->claims);
		claim->owner = NULL;
	}
	spin_unlock(&owner->lock);
	return held ? -EBUSY : 0;
}

bool cx_mlx5_owns(struct cx_mlx5_owner *owner, u32 name)
{
	bool found;

	spin_lock(&owner->lock);
	found = rb_find(&name, &owner->claims, cx_mlx5_claim_compare);
	spin_unlock(&owner->lock);
	return found;
}

/* Returns NULL if the process has no such object. */
struct cx_mlx5_claim *cx_mlx5_claim_hold(struct cx_mlx5_owner *owner, u32 name)
{
	struct rb_node *node;

	spin_lock(&owner->lock);
	node = rb_find(&name, &owner->claims, cx_mlx5_claim_compare);
	if (node)
		to_cx_mlx5_claim(node)->holders++;
	spin_unlock(&owner->lock);
	return node ? to_cx_mlx5_claim(node) : NULL;
}

void cx_mlx5_claim_release(struct cx_mlx5_claim *claim)
{
	struct cx_mlx5_owner *owner = claim->owner;

	spin_lock(&owner->lock);
	claim->holders--;
	spin_unlock(&owner->lock);
}
