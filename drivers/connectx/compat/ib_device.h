/* SPDX-License-Identifier: GPL-2.0 */
/* Differences between kernels in struct ib_device and its ops. See compat.h for the rule. */
#ifndef CX_COMPAT_IB_DEVICE_H
#define CX_COMPAT_IB_DEVICE_H

#include "compat/rdma.h"

#ifdef ib_alloc_device_with_net
#define cx_alloc_ib_device(size)	_ib_alloc_device(size, &init_net)
#else
#define cx_alloc_ib_device(size)	_ib_alloc_device(size)
#endif

/*
 * Each CX_DEFINE_*_OP(verb) defines verb_op(), which takes the arguments that this
 * kernel passes. The driver makes no DMA handles, so no caller has one to pass.
 */
#ifdef CX_HAVE_DMAH
#define CX_THEN_DMAH(param)	param, struct ib_dmah *dmah
#else
#define CX_THEN_DMAH(param)	param
#endif

#define CX_DEFINE_REG_USER_MR_OP(verb)							\
static struct ib_mr *verb##_op(struct ib_pd *pd, u64 start, u64 length, u64 iova,	\
			       CX_THEN_DMAH(int access), struct ib_udata *udata)	\
{											\
	return verb(pd, start, length, iova, access, udata);				\
}

#define CX_DEFINE_REG_DMABUF_MR_OP(verb)						\
static struct ib_mr *verb##_op(struct ib_pd *pd, u64 offset, u64 length, u64 iova,	\
			       int fd, CX_THEN_DMAH(int access), CX_REG_DMABUF_ARG *arg) \
{											\
	return verb(pd, offset, length, iova, fd, access);				\
}

#ifdef CX_HAVE_RESIZE_USER_CQ
#define CX_RESIZE_CQ	resize_user_cq
#define CX_CQE_COUNT	unsigned int
#else
#define CX_RESIZE_CQ	resize_cq
#define CX_CQE_COUNT	int
#endif

#define CX_DEFINE_RESIZE_CQ_OP(verb)							\
static int verb##_op(struct ib_cq *cq, CX_CQE_COUNT cqe, struct ib_udata *udata)	\
{											\
	return verb(cq, cqe, udata);							\
}

#endif
