// SPDX-License-Identifier: GPL-2.0
/* Objects that a process makes with its own commands; and its commands about any object. */
#include <connectx/mlx5/dct.h>

#include "devx.h"
#include "odp.h"
#include "raw.h"

#define UVERBS_MODULE_NAME connectx_ib
#include <rdma/uverbs_named_ioctl.h>

/* Where events find a type. Returns false for one that has none. */
static bool cx_mlx5_devx_event_place(u32 name, enum cx_object_kind *kind, u32 *number)
{
	*kind = CX_OBJECT_QP;
	*number = cx_mlx5_name_number(name);
	switch (cx_mlx5_name_type(name)) {
	case CX_MLX5_QP:
		return true;
	case CX_MLX5_SQ:
		*number = CX_MLX5_QUEUE_NAME(MLX5_EVENT_QUEUE_TYPE_SQ, *number);
		return true;
	case CX_MLX5_RQ:
		*number = CX_MLX5_QUEUE_NAME(MLX5_EVENT_QUEUE_TYPE_RQ, *number);
		return true;
	case CX_MLX5_RMP:
		*kind = CX_OBJECT_SRQ;
		return true;
	case CX_MLX5_CQ:
		*kind = CX_OBJECT_CQ;
		return true;
	default:
		return false;
	}
}

/* Lets events, page faults and other commands find the object. */
static int cx_mlx5_devx_publish(struct cx_mlx5_devx_object *object, u32 list_size)
{
	struct cx_mlx5_ib_dev *mibdev = cx_mlx5_ibdev_of(&object->ctx->base);
	u32 number = cx_mlx5_name_number(object->name);
	int err = 0;

	if (cx_mlx5_devx_event_place(object->name, &object->kind, &object->obj.number)) {
		object->obj.event = cx_mlx5_devx_event;
		err = cx_object_publish(mibdev->base.dev, object->kind, &object->obj);
	} else if (list_size && cx_mlx5_can_page(to_cx_mlx5(mibdev->base.dev))) {
		object->lists_keys = true;
		err = cx_mlx5_window_add(mibdev, number << 8, list_size);
	}
	if (!err)
		cx_mlx5_claim(&object->claim, &object->ctx->owner, cx_mlx5_name_type(object->name),
			      number);
	return err;
}

static void cx_mlx5_devx_unpublish(struct cx_mlx5_devx_object *object)
{
	struct cx_mlx5_ib_dev *mibdev = cx_mlx5_ibdev_of(&object->ctx->base);

	if (object->obj.event)
		cx_object_unpublish(mibdev->base.dev, object->kind, &object->obj);
	if (object->lists_keys && cx_mlx5_can_page(to_cx_mlx5(mibdev->base.dev)))
		cx_mlx5_window_remove(mibdev, cx_mlx5_name_number(object->name) << 8);
	object->obj.event = NULL;
	object->lists_keys = false;
}

/*
 * Nothing that the kernel knows of uses the object, so firmware has no cause to refuse.
 * If it does so all the same, a process that asked is told, and may ask again.
 */
static int cx_mlx5_devx_unmake(struct cx_mlx5_devx_object *object, bool asked)
{
	struct cx_mlx5_dev *mdev = cx_mlx5_of(&object->ctx->base);
	enum cx_mlx5_type type = cx_mlx5_name_type(object->name);
	u32 number = cx_mlx5_name_number(object->name);
	u16 uid = object->ctx->owner.uid;

	if (type == CX_MLX5_DCT && !object->drained) {
		cx_mlx5_dct_drain(mdev, uid, number);
		object->drained = true;
	}
	return asked ? cx_mlx5_try_destroy(mdev, type, uid, number) :
		       cx_mlx5_destroy(mdev, type, uid, number);
}

static void cx_mlx5_devx_free(struct cx_mlx5_devx_object *object)
{
	cx_mlx5_devx_unsubscribe_all(object);
	if (object->obj.eq)
		cx_comp_eq_put(object->obj.eq);
	cx_mlx5_devx_release(object->held);
	kvfree(object);
}

static int cx_mlx5_devx_remove(struct ib_uobject *uobject, enum rdma_remove_reason why,
			       struct uverbs_attr_bundle *attrs)
{
	struct cx_mlx5_devx_object *object = uobject->object;
	int err;

	err = cx_mlx5_unclaim(&object->claim);
	if (err)
		return err;
	cx_mlx5_devx_unpublish(object);
	err = cx_mlx5_devx_unmake(object, why == RDMA_REMOVE_DESTROY);
	if (!err)
		cx_mlx5_devx_free(object);
	return err;
}

/* Takes over what the call holds, even if it fails. */
static struct cx_mlx5_devx_object *cx_mlx5_devx_object_new(struct cx_mlx5_devx_call *call)
{
	size_t slots = call->cmd.num_names + 1;
	struct cx_mlx5_devx_object *object;

	object = kvzalloc(struct_size(object, held, slots), GFP_KERNEL_ACCOUNT);
	if (!object) {
		cx_mlx5_devx_release(call->held);
		return NULL;
	}
	object->ctx = call->ctx;
	INIT_LIST_HEAD(&object->subscriptions);
	memcpy(object->held, call->held, flex_array_size(object, held, slots));
	return object;
}

static int cx_mlx5_devx_make(struct cx_mlx5_devx_object *object, struct cx_mlx5_devx_cmd *cmd)
{
	struct cx_mlx5_dev *mdev = cx_mlx5_of(&object->ctx->base);
	int err;

	if (cx_mlx5_name_type(cmd->subject) == CX_MLX5_CQ) {
		cmd->eq = cx_comp_eq_get(&mdev->dev, cmd->vector, true);
		if (IS_ERR(cmd->eq))
			return PTR_ERR(cmd->eq);
		object->obj.eq = cmd->eq;
	}
	err = cx_mlx5_devx_run(mdev, cmd);
	if (err)
		return err;
	object->name = cmd->subject;
	err = cx_mlx5_devx_publish(object, cmd->list_size);
	if (err)
		cx_mlx5_devx_unmake(object, false);
	return err;
}

static int UVERBS_HANDLER(MLX5_IB_METHOD_DEVX_OBJ_CREATE)(struct uverbs_attr_bundle *attrs)
{
	struct cx_mlx5_devx_object *object;
	struct cx_mlx5_devx_call call;
	int err;

	err = cx_mlx5_devx_begin(&call, attrs, CX_MLX5_DEVX_CREATE, CX_DEVX_ATTR(OBJ_CREATE_CMD_IN),
				 CX_DEVX_ATTR(OBJ_CREATE_CMD_OUT));
	if (err)
		return err;
	object = cx_mlx5_devx_object_new(&call);
	if (!object)
		return -ENOMEM;

	err = cx_mlx5_devx_make(object, &call.cmd);
	if (err) {
		cx_mlx5_devx_free(object);
	} else {
		/* From here on, the RDMA core calls cx_mlx5_devx_remove() if we fail. */
		uverbs_attr_get_uobject(attrs, CX_DEVX_ATTR(OBJ_CREATE_HANDLE))->object = object;
		uverbs_finalize_uobj_create(attrs, CX_DEVX_ATTR(OBJ_CREATE_HANDLE));
	}
	return cx_mlx5_devx_answer(&call, attrs, CX_DEVX_ATTR(OBJ_CREATE_CMD_OUT), err);
}

/* A handle for an XRC target is only the RDMA core's structure. */
static bool cx_mlx5_qp_has_name(struct ib_qp *ibqp, u32 name)
{
	struct cx_ib_qp *qp = to_cx_qp(ibqp);

	if (ibqp->qp_type == IB_QPT_XRC_TGT || !cx_mlx5_qp_uid(qp))
		return false;
	if (to_cx_mlx5_qp(qp)->raw)
		return cx_mlx5_raw_qp_has_name(qp, name);
	if (!to_cx_mlx5_qp(qp)->dct)
		return name == cx_mlx5_name(CX_MLX5_QP, qp->obj.number);

	guard(mutex)(&qp->lock);
	return qp->state == IB_QPS_RTR && name == cx_mlx5_name(CX_MLX5_DCT, qp->obj.number);
}

static bool cx_mlx5_handle_has_name(struct ib_uobject *uobject, u32 name)
{
	switch (uobj_get_object_id(uobject)) {
	case MLX5_IB_OBJECT_DEVX_OBJ:
		return name == ((struct cx_mlx5_devx_object *)uobject->object)->name;
	case UVERBS_OBJECT_CQ:
		return name == cx_mlx5_name(CX_MLX5_CQ, to_cx_cq((struct ib_cq *)uobject->object)->obj.number);
	case UVERBS_OBJECT_WQ:
		return name == cx_mlx5_name(CX_MLX5_RQ, ((struct ib_wq *)uobject->object)->wq_num);
	case UVERBS_OBJECT_QP:
		return cx_mlx5_qp_has_name(uobject->object, name);
	default:
		return false;
	}
}

/* The RDMA core holds the handle, so the number stays its object's. */
static int cx_mlx5_devx_run_on(struct uverbs_attr_bundle *attrs, enum cx_mlx5_devx_use use,
			       u16 handle_id, u16 in_id, u16 out_id)
{
	struct cx_mlx5_devx_call call;
	int err;

	err = cx_mlx5_devx_begin(&call, attrs, use, in_id, out_id);
	if (err)
		return err;
	if (cx_mlx5_handle_has_name(uverbs_attr_get_uobject(attrs, handle_id), call.cmd.subject))
		err = cx_mlx5_devx_run(cx_mlx5_of(&call.ctx->base), &call.cmd);
	else
		err = cx_ib_refuse(call.ctx->base.ib.device, -EINVAL,
				   "a DEVX command is not about its handle's object");
	cx_mlx5_devx_release(call.held);
	return cx_mlx5_devx_answer(&call, attrs, out_id, err);
}

#define RUN_ON(attrs, use)								\
	cx_mlx5_devx_run_on(attrs, CX_MLX5_DEVX_##use, CX_DEVX_ATTR(OBJ_##use##_HANDLE),	\
			    CX_DEVX_ATTR(OBJ_##use##_CMD_IN), CX_DEVX_ATTR(OBJ_##use##_CMD_OUT))

static int UVERBS_HANDLER(MLX5_IB_METHOD_DEVX_OBJ_MODIFY)(struct uverbs_attr_bundle *attrs)
{
	return RUN_ON(attrs, MODIFY);
}

static int UVERBS_HANDLER(MLX5_IB_METHOD_DEVX_OBJ_QUERY)(struct uverbs_attr_bundle *attrs)
{
	return RUN_ON(attrs, QUERY);
}

DECLARE_UVERBS_NAMED_METHOD(MLX5_IB_METHOD_DEVX_OBJ_CREATE,
			    CX_DEVX_IN(OBJ_CREATE), CX_DEVX_OUT(OBJ_CREATE),
			    CX_DEVX_HANDLE(OBJ_CREATE, MLX5_IB_OBJECT_DEVX_OBJ, NEW));
DECLARE_UVERBS_NAMED_METHOD(MLX5_IB_METHOD_DEVX_OBJ_MODIFY,
			    CX_DEVX_IN(OBJ_MODIFY), CX_DEVX_OUT(OBJ_MODIFY),
			    CX_DEVX_HANDLE(OBJ_MODIFY, UVERBS_IDR_ANY_OBJECT, READ));
DECLARE_UVERBS_NAMED_METHOD(MLX5_IB_METHOD_DEVX_OBJ_QUERY,
			    CX_DEVX_IN(OBJ_QUERY), CX_DEVX_OUT(OBJ_QUERY),
			    CX_DEVX_HANDLE(OBJ_QUERY, UVERBS_IDR_ANY_OBJECT, READ));
DECLARE_UVERBS_NAMED_METHOD_DESTROY(MLX5_IB_METHOD_DEVX_OBJ_DESTROY,
				    CX_DEVX_HANDLE(OBJ_DESTROY, MLX5_IB_OBJECT_DEVX_OBJ, DESTROY));

DECLARE_UVERBS_NAMED_OBJECT(MLX5_IB_OBJECT_DEVX_OBJ, UVERBS_TYPE_ALLOC_IDR(cx_mlx5_devx_remove),
			    &UVERBS_METHOD(MLX5_IB_METHOD_DEVX_OBJ_CREATE),
			    &UVERBS_METHOD(MLX5_IB_METHOD_DEVX_OBJ_MODIFY),
			    &UVERBS_METHOD(MLX5_IB_METHOD_DEVX_OBJ_QUERY),
			    &UVERBS_METHOD(MLX5_IB_METHOD_DEVX_OBJ_DESTROY));

const struct uapi_definition cx_mlx5_devx_object_uapi[] = {
	UAPI_DEF_CHAIN_OBJ_TREE_NAMED(MLX5_IB_OBJECT_DEVX_OBJ,
				      UAPI_DEF_IS_OBJ_SUPPORTED(cx_mlx5_has_devx)),
	{}
};
