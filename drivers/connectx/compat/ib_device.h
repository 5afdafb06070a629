/* SPDX-License-Identifier: GPL-2.0 */
/* Differences between kernels in struct ib_device and its ops. See compat.h for the rule. */
#ifndef CX_COMPAT_IB_DEVICE_H
#define CX_COMPAT_IB_DEVICE_H

#include "ib/verbs.h"

#ifdef ib_alloc_device_with_net
#define cx_alloc_ib_device(size)	_ib_alloc_device(size, &init_net)
#else
#define cx_alloc_ib_device(size)	_ib_alloc_device(size)
#endif

/* CX_OP(verb) is @verb with the arguments that this kernel passes. */
#define CX_OP(verb)	verb##_op

/* The driver makes no DMA handles, so no caller has one to pass. */
#ifdef CX_HAVE_DMAH
static inline struct ib_mr *
cx_ib_reg_user_mr_op(struct ib_pd *pd, u64 start, u64 length, u64 iova, int access,
		     struct ib_dmah *dmah, struct ib_udata *udata)
{
	return cx_ib_reg_user_mr(pd, start, length, iova, access, udata);
}

static inline struct ib_mr *
cx_ib_reg_dmabuf_mr_op(struct ib_pd *pd, u64 offset, u64 length, u64 iova, int fd,
		       int access, struct ib_dmah *dmah, struct uverbs_attr_bundle *attrs)
{
	return cx_ib_reg_dmabuf_mr(pd, offset, length, iova, fd, access, attrs);
}
#else
#define cx_ib_reg_user_mr_op	cx_ib_reg_user_mr
#define cx_ib_reg_dmabuf_mr_op	cx_ib_reg_dmabuf_mr
#endif

#ifdef CX_HAVE_RESIZE_USER_CQ
#define resize_cq	resize_user_cq

static inline int cx_ib_resize_cq_op(struct ib_cq *cq, unsigned int cqe, struct ib_udata *udata)
{
	return cqe > INT_MAX ? -EINVAL : cx_ib_resize_cq(cq, cqe, udata);
}
#else
#define cx_ib_resize_cq_op	cx_ib_resize_cq
#endif

#endif
