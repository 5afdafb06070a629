/* SPDX-License-Identifier: GPL-2.0 */
/* What a family gives the common verbs. */
#ifndef CX_IB_FAMILY_H
#define CX_IB_FAMILY_H

#include <rdma/ib_verbs.h>

#include <connectx/device.h>

/**
 * DOC: Verbs
 *
 * A family makes its own QPs, CQs, SRQs, regions and address handles, and
 * changes its own QPs. Those verbs stand in its ``ib_device_ops``, and call
 * common helpers that check a request against the limits of ``query_device``,
 * pin or allocate its memory, and publish the object. So a type, flag or
 * response that only one family has needs nothing in common code. Sending,
 * polling and arming are the family's too, built from ``ib/datapath.h``.
 *
 * The other verbs are common, and reach firmware through one small table for
 * each subject. They pass on only requests that they have checked. An optional
 * verb is added when the card has the feature and the family lists it.
 */

struct cx_ib_dev;

/**
 * struct cx_ib_family - the verbs of mlx4 or of mlx5
 * @name: the format of a device's name
 * @dev_size: of the family's device, which starts with struct cx_ib_dev
 * @features: the CX_F_* bits that the family implements
 * @ops: its own verbs, which override common ones, and the sizes of its
 *	objects, each of which starts with the common one
 * @limits: corrects the limits that follow from the family's formats. Pure.
 * @start: runs before registration, and may add tables of optional verbs
 * @stop: undoes @start, after the device is unregistered
 * @registered: optional; runs once the RDMA core's own clients have the device
 * @unregistering: optional; undoes @registered
 * @node: see ib/port.h
 * @port: see ib/port.h
 * @counters: see ib/port.h
 * @ucontext: see ib/ucontext.h
 * @pd: see ib/pd.h
 * @mr: see ib/mr.h
 * @cq: see ib/cq.h
 * @srq: see ib/srq.h
 * @qp: see ib/qp.h
 *
 * In every table, a hook that makes something cleans up after its own failure.
 * One that destroys something is also called on a dead card, and frees its host
 * memory whatever firmware says; if the card could still reach that memory, it
 * resets the card first.
 */
struct cx_ib_family {
	const char *name;
	size_t dev_size;
	u64 features;
	const struct ib_device_ops *ops;

	void (*limits)(const struct cx_dev *dev, struct ib_device_attr *attr);
	int (*start)(struct cx_ib_dev *ibdev);
	void (*stop)(struct cx_ib_dev *ibdev);
	int (*registered)(struct cx_ib_dev *ibdev);
	void (*unregistering)(struct cx_ib_dev *ibdev);

	const struct cx_ib_node_ops *node;
	const struct cx_ib_port_ops *port;
	const struct cx_ib_counter_ops *counters;
	const struct cx_ib_ucontext_ops *ucontext;
	const struct cx_ib_pd_ops *pd;
	const struct cx_ib_mr_ops *mr;
	const struct cx_ib_cq_ops *cq;
	const struct cx_ib_srq_ops *srq;
	const struct cx_ib_qp_ops *qp;
};

extern const struct cx_ib_family cx_ib_mlx4_family;
extern const struct cx_ib_family cx_ib_mlx5_family;

#endif
