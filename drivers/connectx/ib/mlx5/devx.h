/* SPDX-License-Identifier: GPL-2.0 */
/* DEVX. devx.c describes the parts. */
#ifndef CX_IB_MLX5_DEVX_H
#define CX_IB_MLX5_DEVX_H

#include <rdma/mlx5_user_ioctl_cmds.h>
#include <rdma/mlx5_user_ioctl_verbs.h>
#include <rdma/uverbs_std_types.h>

#include "priv.h"

/* A process's command on its way, and the objects that it holds meanwhile. */
struct cx_mlx5_devx_call {
	struct cx_mlx5_ib_ucontext *ctx;
	struct cx_mlx5_devx_cmd cmd;
	struct cx_mlx5_claim **held;	/* up to a NULL */
};

/* What a process has made with a command of its own. */
struct cx_mlx5_devx_object {
	struct cx_mlx5_ib_ucontext *ctx;
	struct cx_mlx5_claim claim;
	u32 name;
	bool lists_keys;
	bool drained;
	enum cx_object_kind kind;
	struct cx_object obj;		/* published if it has a handler */
	struct list_head subscriptions;
	struct cx_mlx5_claim *held[];	/* up to a NULL */
};

#define CX_DEVX_ATTR(name)	MLX5_IB_ATTR_DEVX_##name
#define CX_DEVX_HANDLE(name, type, access)						\
	UVERBS_ATTR_IDR(CX_DEVX_ATTR(name##_HANDLE), type, UVERBS_ACCESS_##access, UA_MANDATORY)
#define CX_DEVX_IN(method)								\
	UVERBS_ATTR_PTR_IN(CX_DEVX_ATTR(method##_CMD_IN), UVERBS_ATTR_MIN_SIZE(CX_MLX5_DEVX_LEAST), \
			   UA_MANDATORY, UA_ALLOC_AND_COPY)
#define CX_DEVX_OUT(method)								\
	UVERBS_ATTR_PTR_OUT(CX_DEVX_ATTR(method##_CMD_OUT),				\
			    UVERBS_ATTR_MIN_SIZE(CX_MLX5_DEVX_LEAST), UA_MANDATORY)

/* devx.c */
bool cx_mlx5_has_devx(struct ib_device *ib);
struct cx_mlx5_ib_ucontext *cx_mlx5_devx_context(struct uverbs_attr_bundle *attrs);
int cx_mlx5_devx_begin(struct cx_mlx5_devx_call *call, struct uverbs_attr_bundle *attrs,
		       enum cx_mlx5_devx_use use, u16 in_id, u16 out_id);
void cx_mlx5_devx_release(struct cx_mlx5_claim **held);
int cx_mlx5_devx_answer(struct cx_mlx5_devx_call *call, struct uverbs_attr_bundle *attrs, u16 out_id,
			int err);

/* devx_event.c */
extern const struct uapi_definition cx_mlx5_devx_event_uapi[];
void cx_mlx5_devx_events_start(struct cx_mlx5_ib_ucontext *ctx);
void cx_mlx5_devx_events_stop(struct cx_mlx5_ib_ucontext *ctx);
void cx_mlx5_devx_event(struct cx_object *obj, enum cx_object_event type);
void cx_mlx5_devx_unsubscribe_all(struct cx_mlx5_devx_object *object);

/* devx_object.c and devx_umem.c */
extern const struct uapi_definition cx_mlx5_devx_object_uapi[];
extern const struct uapi_definition cx_mlx5_devx_umem_uapi[];

#endif
