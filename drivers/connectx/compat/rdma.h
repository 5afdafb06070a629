/* SPDX-License-Identifier: GPL-2.0 */
/* Differences between kernels in the RDMA core. See compat.h for the rule. */
#ifndef CX_COMPAT_RDMA_H
#define CX_COMPAT_RDMA_H

#include <rdma/ib_umem.h>
#include <rdma/ib_verbs.h>
#include <rdma/uverbs_ioctl.h>
#include <rdma/iter.h>

#include "compat/compat.h"

#define CX_OP_IS(op, type) \
	__builtin_types_compatible_p(typeof(((const struct ib_device_ops *)0)->op), type)

/*
 * Two verbs end in either a struct ib_udata or the bundle that holds one.
 * CX_UDATA_OR_BUNDLE() is the type that this kernel passes.
 */
#define CX_UDATA_OR_BUNDLE(takes_udata)					\
	typeof(*__builtin_choose_expr(takes_udata, (struct ib_udata *)0, \
				      (struct uverbs_attr_bundle *)0))

#define CX_CREATE_CQ_ARG						\
	CX_UDATA_OR_BUNDLE(CX_OP_IS(create_cq,				\
		int (*)(struct ib_cq *, const struct ib_cq_init_attr *,	\
			struct ib_udata *)))

#define CX_REG_DMABUF_ARG						\
	CX_UDATA_OR_BUNDLE(CX_OP_IS(reg_user_mr_dmabuf,			\
		struct ib_mr *(*)(struct ib_pd *, u64, u64, u64, int, int, \
				  struct ib_udata *)))

static inline struct ib_udata *cx_bundle_udata(void *arg)
{
	struct uverbs_attr_bundle *bundle = arg;

	return bundle ? &bundle->driver_udata : NULL;
}

#define cx_udata(arg)							\
	(__same_type(*(arg), struct ib_udata) ? (struct ib_udata *)(arg) : \
						cx_bundle_udata(arg))

/* An enumerator cannot be probed for, and the specification fixes this one. */
#define CX_SPEED_XDR	256

#endif
