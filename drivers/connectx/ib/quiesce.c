// SPDX-License-Identifier: GPL-2.0
/**
 * DOC: Kernel consumers and resets
 *
 * An RDMA device cannot outlast a reset. NVMe deletes each controller that still
 * uses a device when that goes, and its mounts fail. But when a connection breaks,
 * it lets go of the device, holds its requests and connects again. So before a
 * device goes that is meant to come back, the driver breaks the kernel's
 * connections, refuses new ones, and gives their owners a few seconds to let go.
 */
#include "ib/pd.h"
#include "ib/qp.h"

#define QPS_US		(5 * USEC_PER_SEC)
/* NVMe frees its PD last of all. Other consumers keep theirs. */
#define PDS_US		(1 * USEC_PER_SEC)
#define STEP_US		(10 * USEC_PER_MSEC)

void cx_ib_quiesce_init(struct cx_ib_dev *ibdev)
{
	mutex_init(&ibdev->consumers.lock);
	INIT_LIST_HEAD(&ibdev->consumers.qps);
}

static bool cx_ib_is_connection(const struct cx_ib_qp *qp)
{
	return qp->ib.qp_type == IB_QPT_RC && !qp->mem.ctx;
}

int cx_ib_connection_add(struct cx_ib_qp *qp)
{
	struct cx_ib_consumers *consumers = &cx_ibdev_of(qp)->consumers;
	struct cx_ib_pd *pd = to_cx_pd(qp->ib.pd);

	if (!cx_ib_is_connection(qp))
		return 0;

	guard(mutex)(&consumers->lock);
	if (consumers->closed)
		return -ENODEV;
	list_add(&qp->connection, &consumers->qps);
	WRITE_ONCE(consumers->pds, consumers->pds + !pd->connected);
	pd->connected = true;
	return 0;
}

void cx_ib_connection_remove(struct cx_ib_qp *qp)
{
	if (!cx_ib_is_connection(qp))
		return;

	guard(mutex)(&cx_ibdev_of(qp)->consumers.lock);
	list_del(&qp->connection);
}

void cx_ib_connection_pd_gone(struct cx_ib_pd *pd)
{
	struct cx_ib_consumers *consumers = &cx_ibdev_of(pd)->consumers;

	if (!pd->connected)
		return;

	guard(mutex)(&consumers->lock);
	WRITE_ONCE(consumers->pds, consumers->pds - 1);
}

static unsigned int cx_ib_connection_pds(struct cx_ib_consumers *consumers)
{
	return READ_ONCE(consumers->pds);
}

/* Returns whether there were any. */
static bool cx_ib_break_connections(struct cx_ib_consumers *consumers)
{
	struct cx_ib_qp *qp;

	guard(mutex)(&consumers->lock);
	WRITE_ONCE(consumers->closed, true);
	list_for_each_entry(qp, &consumers->qps, connection)
		cx_ib_qp_stop(qp, IB_QPS_ERR);
	return !list_empty(&consumers->qps);
}

void cx_ib_quiesce(struct cx_ib_dev *ibdev)
{
	struct cx_ib_consumers *consumers = &ibdev->consumers;
	unsigned int pds;
	bool gone;

	if (cx_ib_break_connections(consumers))
		read_poll_timeout(list_empty, gone, gone, STEP_US, QPS_US, false, &consumers->qps);
	read_poll_timeout(cx_ib_connection_pds, pds, !pds, STEP_US, PDS_US, false, consumers);
}
