/* SPDX-License-Identifier: GPL-2.0 */
/* Differences between kernels in the ops of struct rdma_counter. See compat.h for the rule. */
#ifndef CX_COMPAT_COUNTER_H
#define CX_COMPAT_COUNTER_H

#include <rdma/ib_verbs.h>

/* The arguments by which binding and unbinding name a QP. */
#ifdef CX_HAVE_COUNTER_PORT
#define CX_COUNTER_QP(name)	struct ib_qp *name, u32 port
#else
#define CX_COUNTER_QP(name)	struct ib_qp *name
#endif

#ifdef CX_HAVE_COUNTER_INIT
static inline void cx_counter_init(struct rdma_counter *counter)
{
}

/* The RDMA core uses these two without asking whether they are set. */
static inline void cx_set_counter_ops(struct ib_device *ib, const struct ib_device_ops *ops)
{
	static const struct ib_device_ops object = {
		.counter_init = cx_counter_init,
		.size_rdma_counter = sizeof(struct rdma_counter),
	};

	ib_set_device_ops(ib, ops);
	ib_set_device_ops(ib, &object);
}
#else
#define cx_set_counter_ops	ib_set_device_ops
#endif

#endif
