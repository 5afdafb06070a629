// SPDX-License-Identifier: GPL-2.0
/**
 * DOC: mlx5 DEVX
 *
 * With DEVX a process writes firmware commands itself. It gets a user context from
 * firmware as it opens the device, and that uid goes into each of its commands and
 * into those for its verbs objects. Keys and XRC objects stay the kernel's, as they
 * pass between processes.
 *
 * The core checks a command and lists the objects that it names. This file finds
 * those to be the process's own, and holds them. ``devx_object.c`` keeps what a
 * command has made, ``devx_umem.c`` the memory that queues lie in, and
 * ``devx_event.c`` passes on events.
 */
#include "compat/raw_cap.h"
#include "devx.h"

#define UVERBS_MODULE_NAME connectx_ib
#include <rdma/uverbs_named_ioctl.h>

bool cx_mlx5_has_devx(struct ib_device *ib)
{
	return cx_mlx5_has_uctx(to_cx_mlx5(to_cx_ibdev(ib)->dev));
}

/* Firmware enforces these, for as long as the context lasts. */
static u32 cx_mlx5_devx_rights(struct cx_mlx5_ib_ucontext *ctx)
{
	u32 offered = MLX5_CAP_GEN(cx_mlx5_of(&ctx->base), uctx_cap);
	u32 rights = 0;

	if (offered & MLX5_UCTX_CAP_RAW_TX && rdma_dev_has_raw_cap(ctx->base.ib.device))
		rights |= MLX5_UCTX_CAP_RAW_TX;
	if (offered & MLX5_UCTX_CAP_INTERNAL_DEV_RES && capable(CAP_SYS_RAWIO))
		rights |= MLX5_UCTX_CAP_INTERNAL_DEV_RES;
	return rights;
}

int cx_mlx5_devx_open(struct cx_mlx5_ib_ucontext *ctx)
{
	/* An older library could not learn its doorbell pages' numbers. */
	if (!cx_mlx5_has_devx(ctx->base.ib.device) || ctx->fixed_registers)
		return cx_ib_refuse(ctx->base.ib.device, -EOPNOTSUPP,
				    "DEVX needs firmware that has it, and rdma-core 29");
	spin_lock_init(&ctx->owner.lock);
	cx_mlx5_devx_events_start(ctx);
	ctx->rights = cx_mlx5_devx_rights(ctx);
	return cx_mlx5_uctx_create(cx_mlx5_of(&ctx->base), ctx->rights, &ctx->owner.uid);
}

void cx_mlx5_devx_close(struct cx_mlx5_ib_ucontext *ctx)
{
	if (!ctx->owner.uid)
		return;
	cx_mlx5_devx_events_stop(ctx);
	cx_mlx5_destroy(cx_mlx5_of(&ctx->base), CX_MLX5_UCTX, 0, ctx->owner.uid);
}

struct cx_mlx5_ib_ucontext *cx_mlx5_devx_context(struct uverbs_attr_bundle *attrs)
{
	struct ib_ucontext *ib = ib_uverbs_get_ucontext(attrs);
	struct cx_mlx5_ib_ucontext *ctx;

	if (IS_ERR(ib))
		return ERR_CAST(ib);
	ctx = to_cx_mlx5_ucontext(to_cx_ucontext(ib));
	if (!ctx->owner.uid)
		return ERR_PTR(cx_ib_refuse(ib->device, -EINVAL, "the context has no DEVX"));
	return ctx;
}

/* Whether the kernel lets every process name it. */
static bool cx_mlx5_is_shared(struct cx_mlx5_ib_dev *mibdev, u32 name)
{
	u32 number = cx_mlx5_name_number(name);
	u32 null_region = READ_ONCE(mibdev->dump_fill_mkey);

	if (cx_mlx5_name_type(name) == CX_MLX5_Q_COUNTER)
		return cx_mlx5_counter_set_is_shared(&mibdev->base, number);
	return null_region && name == cx_mlx5_name(CX_MLX5_MKEY, cx_mlx5_mkey_index(null_region));
}

void cx_mlx5_devx_release(struct cx_mlx5_claim **held)
{
	while (*held)
		cx_mlx5_claim_release(*held++);
}

static int cx_mlx5_devx_hold_names(struct cx_mlx5_devx_call *call)
{
	struct cx_mlx5_ib_dev *mibdev = cx_mlx5_ibdev_of(&call->ctx->base);
	u32 uars_per_page = to_cx_mlx5(mibdev->base.dev)->caps.uars_per_page;
	struct cx_mlx5_owner *owner = &call->ctx->owner;
	struct cx_mlx5_claim **next = call->held;

	for (unsigned int i = 0; i < call->cmd.num_names; i++) {
		u32 name = call->cmd.names[i];
		enum cx_mlx5_type type = cx_mlx5_name_type(name);

		/* A process has all the UARs of a system page. */
		if (type == CX_MLX5_UAR)
			name = round_down(name, uars_per_page);
		if (cx_mlx5_is_shared(mibdev, name) ||
		    (type == CX_MLX5_MKEY && cx_mlx5_owns(owner, name)))
			continue;
		*next = type == CX_MLX5_MKEY ? NULL : cx_mlx5_claim_hold(owner, name);
		if (!*next++) {
			cx_mlx5_devx_release(call->held);
			return cx_ib_refuse(&mibdev->base.ib, -EINVAL,
					    "a DEVX command names %#x of type %d, which is not the caller's",
					    cx_mlx5_name_number(name), type);
		}
	}
	return 0;
}

/* Takes a method's command, checks it, and holds what it names. The RDMA core frees the memory. */
int cx_mlx5_devx_begin(struct cx_mlx5_devx_call *call, struct uverbs_attr_bundle *attrs,
		       enum cx_mlx5_devx_use use, u16 in_id, u16 out_id)
{
	struct cx_mlx5_devx_cmd *cmd = &call->cmd;
	int err;

	call->ctx = cx_mlx5_devx_context(attrs);
	if (IS_ERR(call->ctx))
		return PTR_ERR(call->ctx);
	*cmd = (struct cx_mlx5_devx_cmd) {
		.use = use,
		.uid = call->ctx->owner.uid,
		.in = uverbs_attr_get_alloced_ptr(attrs, in_id),
		.in_size = uverbs_attr_get_len(attrs, in_id),
		.out_size = uverbs_attr_get_len(attrs, out_id),
	};
	cmd->names = uverbs_alloc(attrs, cmd->in_size);
	if (IS_ERR(cmd->names))
		return PTR_ERR(cmd->names);
	err = cx_mlx5_devx_check(cmd);
	if (err)
		return cx_ib_refuse(call->ctx->base.ib.device, err,
				    "DEVX command %#x is refused for %s", be16_to_cpup(cmd->in),
				    cmd->fault);

	cmd->out = uverbs_zalloc(attrs, cmd->out_size);
	if (IS_ERR(cmd->out))
		return PTR_ERR(cmd->out);
	call->held = uverbs_zalloc(attrs, (cmd->num_names + 1) * sizeof(*call->held));
	if (IS_ERR(call->held))
		return PTR_ERR(call->held);
	return cx_mlx5_devx_hold_names(call);
}

/* Takes what cx_mlx5_devx_run() returned. A refusal of firmware's is an answer too. */
int cx_mlx5_devx_answer(struct cx_mlx5_devx_call *call, struct uverbs_attr_bundle *attrs, u16 out_id,
			int err)
{
	if (err && err != -EREMOTEIO)
		return err;
	return uverbs_copy_to(attrs, out_id, call->cmd.out, call->cmd.out_size) ?: err;
}

/* Capabilities last as long as the device. They may depend on a context's rights. */
static int cx_mlx5_devx_read_page(struct cx_mlx5_devx_call *call)
{
	struct xarray *pages = &cx_mlx5_ibdev_of(&call->ctx->base)->devx_pages;
	struct cx_mlx5_devx_cmd *cmd = &call->cmd;
	unsigned long index = call->ctx->rights << BITS_PER_TYPE(cmd->page) | cmd->page;
	void *page = xa_load(pages, index);
	int err;

	if (page) {
		memcpy(cmd->out, page, cmd->out_size);
		return 0;
	}
	err = cx_mlx5_devx_run(cx_mlx5_of(&call->ctx->base), cmd);
	page = err ? NULL : kmemdup(cmd->out, cmd->out_size, GFP_KERNEL);
	if (page && xa_insert(pages, index, page, GFP_KERNEL))
		kfree(page);
	return err;
}

void cx_mlx5_devx_stop(struct cx_mlx5_ib_dev *mibdev)
{
	unsigned long index;
	void *page;

	xa_for_each(&mibdev->devx_pages, index, page)
		kfree(page);
	xa_destroy(&mibdev->devx_pages);
}

static int UVERBS_HANDLER(MLX5_IB_METHOD_DEVX_OTHER)(struct uverbs_attr_bundle *attrs)
{
	struct cx_mlx5_devx_call call;
	int err;

	err = cx_mlx5_devx_begin(&call, attrs, CX_MLX5_DEVX_GENERAL, CX_DEVX_ATTR(OTHER_CMD_IN),
				 CX_DEVX_ATTR(OTHER_CMD_OUT));
	if (err)
		return err;
	err = call.cmd.page ? cx_mlx5_devx_read_page(&call) :
			      cx_mlx5_devx_run(cx_mlx5_of(&call.ctx->base), &call.cmd);
	cx_mlx5_devx_release(call.held);
	return cx_mlx5_devx_answer(&call, attrs, CX_DEVX_ATTR(OTHER_CMD_OUT), err);
}

/* A vector may have several event queues, so it stands for them in a process's commands. */
static int UVERBS_HANDLER(MLX5_IB_METHOD_DEVX_QUERY_EQN)(struct uverbs_attr_bundle *attrs)
{
	struct cx_mlx5_ib_ucontext *ctx = cx_mlx5_devx_context(attrs);
	u32 vector;
	int err;

	if (IS_ERR(ctx))
		return PTR_ERR(ctx);
	err = uverbs_copy_from(&vector, attrs, CX_DEVX_ATTR(QUERY_EQN_USER_VEC));
	if (err)
		return err;
	if (vector >= ctx->base.ib.device->num_comp_vectors)
		return cx_ib_refuse(ctx->base.ib.device, -EINVAL, "there is no vector %u", vector);
	return uverbs_copy_to(attrs, CX_DEVX_ATTR(QUERY_EQN_DEV_EQN), &vector, sizeof(vector));
}

DECLARE_UVERBS_NAMED_METHOD(MLX5_IB_METHOD_DEVX_OTHER, CX_DEVX_IN(OTHER), CX_DEVX_OUT(OTHER));

DECLARE_UVERBS_NAMED_METHOD(MLX5_IB_METHOD_DEVX_QUERY_EQN,
			    UVERBS_ATTR_PTR_OUT(CX_DEVX_ATTR(QUERY_EQN_DEV_EQN),
						UVERBS_ATTR_TYPE(u32), UA_MANDATORY),
			    UVERBS_ATTR_PTR_IN(CX_DEVX_ATTR(QUERY_EQN_USER_VEC),
					       UVERBS_ATTR_TYPE(u32), UA_MANDATORY));

DECLARE_UVERBS_GLOBAL_METHODS(MLX5_IB_OBJECT_DEVX, &UVERBS_METHOD(MLX5_IB_METHOD_DEVX_QUERY_EQN),
			      &UVERBS_METHOD(MLX5_IB_METHOD_DEVX_OTHER));

const struct uapi_definition cx_mlx5_devx_uapi[] = {
	UAPI_DEF_CHAIN(cx_mlx5_devx_object_uapi),
	UAPI_DEF_CHAIN(cx_mlx5_devx_umem_uapi),
	UAPI_DEF_CHAIN(cx_mlx5_devx_event_uapi),
	UAPI_DEF_CHAIN_OBJ_TREE_NAMED(MLX5_IB_OBJECT_DEVX, UAPI_DEF_IS_OBJ_SUPPORTED(cx_mlx5_has_devx)),
	{}
};
