// SPDX-License-Identifier: GPL-2.0
/*
 * The multicast groups of a QP. The RDMA core tells groups apart by GID and LID,
 * and the card by GID alone, so the driver counts how often each was joined.
 * Leaving cannot fail: the RDMA core would then never let the QP be destroyed.
 */
#include <linux/slab.h>

#include "ib/port.h"
#include "ib/qp.h"

struct cx_ib_group {
	struct list_head node;
	union ib_gid gid;
	unsigned int joins;
	unsigned int lidless_joins;	/* of them, those with no multicast LID */
};

static struct cx_ib_group *cx_ib_find_group(struct cx_ib_qp *qp, const union ib_gid *gid)
{
	struct cx_ib_group *group;

	list_for_each_entry(group, &qp->groups, node)
		if (!memcmp(&group->gid, gid, sizeof(*gid)))
			return group;
	return NULL;
}

static struct cx_ib_group *cx_ib_mcast_join(struct cx_ib_qp *qp, const union ib_gid *gid)
{
	struct cx_ib_group *group = kzalloc(sizeof(*group), GFP_KERNEL_ACCOUNT);
	int err = group ? cx_ibdev_of(qp)->family->qp->attach_mcast(qp, gid) : -ENOMEM;

	if (err) {
		kfree(group);
		return ERR_PTR(err);
	}
	group->gid = *gid;
	list_add(&group->node, &qp->groups);
	return group;
}

static void cx_ib_mcast_leave(struct cx_ib_qp *qp, struct cx_ib_group *group)
{
	int err = cx_ibdev_of(qp)->family->qp->detach_mcast(qp, &group->gid);

	/* A card that kept the member would deliver to its number's next owner. */
	if (err != -EINVAL)
		cx_reset_on_error(cx_dev_of(qp), err, "leaving a multicast group");
	list_del(&group->node);
	kfree(group);
}

static bool cx_ib_is_multicast_lid(u16 lid)
{
	return lid >= be16_to_cpu(IB_MULTICAST_LID_BASE) && lid != be16_to_cpu(IB_LID_PERMISSIVE);
}

/*
 * On a card with an Ethernet port, a QP may join with any LID. On an InfiniBand
 * port the RDMA core would not let it leave again, and would then leak it.
 */
bool cx_ib_groups_allow_port(struct cx_ib_qp *qp, u32 port)
{
	struct cx_ib_group *group;

	lockdep_assert_held(&qp->lock);
	list_for_each_entry(group, &qp->groups, node)
		if (group->lidless_joins && cx_ib_infiniband_port(cx_ibdev_of(qp), port))
			return false;
	return true;
}

/* The RDMA core has checked the group's addresses, and that the QP is UD. */
int cx_ib_attach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	bool lidless = !cx_ib_is_multicast_lid(lid);
	struct cx_ib_qp *qp = to_cx_qp(ibqp);
	struct cx_ib_group *group;

	guard(mutex)(&qp->lock);
	/* Another thread may have given it a port since that check. */
	if (lidless && qp->state != IB_QPS_RESET &&
	    cx_ib_infiniband_port(cx_ibdev_of(qp), qp->port))
		return cx_ib_refuse(qp->ib.device, -EINVAL,
				    "an InfiniBand group needs a multicast LID");

	group = cx_ib_find_group(qp, gid);
	if (!group)
		group = cx_ib_mcast_join(qp, gid);
	if (IS_ERR(group))
		return PTR_ERR(group);
	group->joins++;
	group->lidless_joins += lidless;
	return 0;
}

int cx_ib_detach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	struct cx_ib_qp *qp = to_cx_qp(ibqp);
	struct cx_ib_group *group;
	int err;

	mutex_lock(&qp->lock);
	group = cx_ib_find_group(qp, gid);
	err = group ? 0 : -EINVAL;
	if (group && group->lidless_joins && !cx_ib_is_multicast_lid(lid))
		group->lidless_joins--;
	if (group && !--group->joins)
		cx_ib_mcast_leave(qp, group);
	mutex_unlock(&qp->lock);
	return err;
}
