// SPDX-License-Identifier: GPL-2.0
/*
 * The multicast groups of a QP. The RDMA core tells groups apart by GID and LID,
 * and the card by GID alone, so the driver counts how often each was joined.
 * Leaving cannot fail: the RDMA core would then never let the QP be destroyed.
 */
#include <linux/slab.h>

#include "ib/verbs.h"

struct cx_ib_group {
	struct list_head node;
	union ib_gid gid;
	unsigned int joins;
};

static struct cx_ib_group *find_group(struct cx_ib_qp *qp, const union ib_gid *gid)
{
	struct cx_ib_group *group;

	list_for_each_entry(group, &qp->groups, node)
		if (!memcmp(&group->gid, gid, sizeof(*gid)))
			return group;
	return NULL;
}

static struct cx_ib_group *join(struct cx_ib_qp *qp, const union ib_gid *gid)
{
	struct cx_ib_group *group = kzalloc(sizeof(*group), GFP_KERNEL_ACCOUNT);
	int err = group ? cx_ibdev_of(qp)->family->mcast_attach(qp, gid) : -ENOMEM;

	if (err) {
		kfree(group);
		return ERR_PTR(err);
	}
	group->gid = *gid;
	list_add(&group->node, &qp->groups);
	return group;
}

static void leave(struct cx_ib_qp *qp, struct cx_ib_group *group)
{
	int err = cx_ibdev_of(qp)->family->mcast_detach(qp, &group->gid);

	/* A card that kept the member would deliver to its number's next owner. */
	if (err != -EINVAL)
		cx_must(cx_dev_of(qp), err, "leaving a multicast group");
	list_del(&group->node);
	kfree(group);
}

/* The RDMA core has checked the group's addresses, and that the QP is UD. */
int cx_ib_attach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	struct cx_ib_qp *qp = to_cx_qp(ibqp);
	struct cx_ib_group *group;

	mutex_lock(&qp->lock);
	group = find_group(qp, gid) ?: join(qp, gid);
	if (!IS_ERR(group))
		group->joins++;
	mutex_unlock(&qp->lock);
	return PTR_ERR_OR_ZERO(group);
}

int cx_ib_detach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	struct cx_ib_qp *qp = to_cx_qp(ibqp);
	struct cx_ib_group *group;
	int err;

	mutex_lock(&qp->lock);
	group = find_group(qp, gid);
	err = group ? 0 : -EINVAL;
	if (group && !--group->joins)
		leave(qp, group);
	mutex_unlock(&qp->lock);
	return err;
}
