// SPDX-License-Identifier: GPL-2.0
/**
 * DOC: mlx5 doorbell pages
 *
 * libmlx5 asks for doorbell pages (UARs) one at a time, as its QPs and thread
 * domains need them, and then names one in each request for a CQ or QP. Each
 * page is an mmap entry of its process, at an offset that follows from its
 * number. Looking that entry up both proves that the page is the caller's and
 * holds it, so it returns to firmware only when no mapping and no queue is left.
 *
 * Before rdma-core 29 the library maps a fixed set of pages instead, and the
 * kernel picks each QP's register. Such a process gets one page, and for every
 * QP its first register, which is safe to share as it never takes BlueFlame.
 */
#include <rdma/mlx5_user_ioctl_cmds.h>
#include <rdma/mlx5_user_ioctl_verbs.h>
#include <rdma/uverbs_std_types.h>

#include "priv.h"

#define UVERBS_MODULE_NAME connectx_ib
#include <rdma/uverbs_named_ioctl.h>

/* Above every offset to which the ABI gives a fixed meaning. */
#define FIRST_UAR_PGOFF		0x1000
#define FIXED_PGOFF(command)	(MLX5_IB_MMAP_##command << 8)
#define OFFERS(name)		MLX5_IB_ALLOC_UCONTEXT_RESP_MASK_##name
#define TIMER_OFFSET		offsetof(struct mlx5_init_seg, internal_timer_h)

static u32 cx_mlx5_uar_pgoff(const struct cx_mlx5_dev *mdev, u32 number)
{
	return FIRST_UAR_PGOFF + number / mdev->caps.uars_per_page;
}

static void cx_mlx5_uar_release(struct cx_ib_mmap *map)
{
	struct cx_mlx5_ib_uar *uar = container_of(map, struct cx_mlx5_ib_uar, map);

	cx_mlx5_uar_free(uar->hw, &uar->uar);
	kfree(uar);
}

static struct cx_mlx5_ib_uar *cx_mlx5_uar_new(struct cx_mlx5_ib_ucontext *ctx)
{
	struct cx_mlx5_ib_uar *uar = kzalloc(sizeof(*uar), GFP_KERNEL_ACCOUNT);
	struct cx_mlx5_dev *mdev = cx_mlx5_of(&ctx->base);
	int err;

	if (!uar)
		return ERR_PTR(-ENOMEM);
	uar->uar.uid = ctx->owner.uid;
	err = cx_mlx5_uar_alloc(mdev, &uar->uar);
	if (err) {
		if (err == -ENOMEM)
			cx_warn_limited(&mdev->dev, "out of doorbell pages (UARs); close some programs, or enlarge the function's BAR with mstconfig\n");
		kfree(uar);
		return ERR_PTR(err);
	}
	uar->hw = mdev;
	uar->map.address = uar->uar.address;
	uar->map.release = cx_mlx5_uar_release;
	return uar;
}

int cx_mlx5_doorbell_get(struct cx_mlx5_dev *mdev, struct cx_ib_ucontext *ctx,
			 struct cx_mlx5_doorbell *doorbell)
{
	const struct cx_mlx5_ib_uar *fixed = ctx ? to_cx_mlx5_ucontext(ctx)->fixed_uar : NULL;
	u32 pgoff = cx_mlx5_uar_pgoff(mdev, doorbell->uar & CX_MLX5_NUMBER_MASK);

	if (!doorbell->named) {
		doorbell->uar = fixed ? fixed->uar.number : mdev->uar.number;
		return ctx && !fixed ? -EINVAL : 0;
	}
	if (doorbell->uar <= CX_MLX5_NUMBER_MASK)
		doorbell->hold = rdma_user_mmap_entry_get_pgoff(&ctx->ib, pgoff);
	return doorbell->hold ? 0 : -EINVAL;
}

void cx_mlx5_doorbell_put(struct cx_mlx5_doorbell *doorbell)
{
	if (doorbell->hold)
		rdma_user_mmap_entry_put(doorbell->hold);
}

/* A larger page would also show the command interface. */
static bool cx_mlx5_shares_timer(const struct cx_dev *dev)
{
	return dev->caps.clock_khz && PAGE_SIZE == MLX5_ADAPTER_PAGE_SIZE;
}

int cx_mlx5_mmap_page(struct cx_ib_ucontext *ctx, unsigned long pgoff, struct cx_ib_page *page)
{
	const struct cx_mlx5_ib_uar *fixed = to_cx_mlx5_ucontext(ctx)->fixed_uar;
	struct cx_mlx5_dev *mdev = cx_mlx5_of(ctx);

	if (fixed && (pgoff == FIXED_PGOFF(REGULAR_PAGE) || pgoff == FIXED_PGOFF(NC_PAGE))) {
		page->address = fixed->uar.address;
		return 0;
	}
	page->read_only = true;
	if (pgoff == FIXED_PGOFF(CORE_CLOCK) && cx_mlx5_shares_timer(&mdev->dev))
		page->address = pci_resource_start(mdev->dev.pdev, 0) + TIMER_OFFSET;
	else if (pgoff == FIXED_PGOFF(CLOCK_INFO) && mdev->clock_info)
		page->memory = mdev->clock_info;
	else
		return -EINVAL;
	return 0;
}

static int cx_mlx5_describe_uar(struct uverbs_attr_bundle *attrs,
				const struct cx_mlx5_ib_uar *uar)
{
	u64 offset = rdma_user_mmap_get_offset(&uar->map.entry);
	u32 length = PAGE_SIZE;
	int err;

	err = uverbs_copy_to(attrs, MLX5_IB_ATTR_UAR_OBJ_ALLOC_PAGE_ID, &uar->uar.number,
			     sizeof(uar->uar.number));
	if (err)
		return err;
	err = uverbs_copy_to(attrs, MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_OFFSET, &offset,
			     sizeof(offset));
	if (err)
		return err;
	return uverbs_copy_to(attrs, MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_LENGTH, &length,
			      sizeof(length));
}

static int UVERBS_HANDLER(MLX5_IB_METHOD_UAR_OBJ_ALLOC)(struct uverbs_attr_bundle *attrs)
{
	struct ib_ucontext *ib = ib_uverbs_get_ucontext(attrs);
	struct cx_mlx5_ib_ucontext *ctx;
	struct cx_mlx5_ib_uar *uar;
	struct cx_mlx5_dev *mdev;
	u8 type;
	int err;

	if (IS_ERR(ib))
		return PTR_ERR(ib);
	ctx = to_cx_mlx5_ucontext(to_cx_ucontext(ib));
	mdev = cx_mlx5_of(&ctx->base);

	err = uverbs_get_const(&type, attrs, MLX5_IB_ATTR_UAR_OBJ_ALLOC_TYPE);
	if (err)
		return err;
	if (type != MLX5_IB_UAPI_UAR_ALLOC_TYPE_NC &&
	    (type != MLX5_IB_UAPI_UAR_ALLOC_TYPE_BF || !ctx->blueflame))
		return cx_ib_refuse(ib->device, -EOPNOTSUPP, "UAR type %u is not supported", type);

	uar = xchg(&ctx->first_uar, NULL) ?: cx_mlx5_uar_new(ctx);
	if (IS_ERR(uar))
		return PTR_ERR(uar);
	uar->map.write_combine = type == MLX5_IB_UAPI_UAR_ALLOC_TYPE_BF;
	err = rdma_user_mmap_entry_insert_exact(ib, &uar->map.entry, PAGE_SIZE,
						cx_mlx5_uar_pgoff(mdev, uar->uar.number));
	if (err) {
		cx_mlx5_uar_release(&uar->map);
		return err;
	}
	cx_mlx5_claim(&uar->claim, &ctx->owner, CX_MLX5_UAR, uar->uar.number);

	/* From here on, the RDMA core calls cx_mlx5_uar_remove() if we fail. */
	uverbs_attr_get_uobject(attrs, MLX5_IB_ATTR_UAR_OBJ_ALLOC_HANDLE)->object = uar;
	uverbs_finalize_uobj_create(attrs, MLX5_IB_ATTR_UAR_OBJ_ALLOC_HANDLE);
	return cx_mlx5_describe_uar(attrs, uar);
}

static int cx_mlx5_uar_remove(struct ib_uobject *uobject, enum rdma_remove_reason why,
			      struct uverbs_attr_bundle *attrs)
{
	struct cx_mlx5_ib_uar *uar = uobject->object;
	int err = cx_mlx5_unclaim(&uar->claim);

	if (!err)
		rdma_user_mmap_entry_remove(&uar->map.entry);
	return err;
}

#define UAR_RESULT(name, type) \
	UVERBS_ATTR_PTR_OUT(MLX5_IB_ATTR_UAR_OBJ_ALLOC_##name, \
			    UVERBS_ATTR_TYPE(type), UA_MANDATORY)
#define UAR_HANDLE(method, access) \
	UVERBS_ATTR_IDR(MLX5_IB_ATTR_UAR_OBJ_##method##_HANDLE, \
			MLX5_IB_OBJECT_UAR, access, UA_MANDATORY)

DECLARE_UVERBS_NAMED_METHOD(MLX5_IB_METHOD_UAR_OBJ_ALLOC,
			    UAR_HANDLE(ALLOC, UVERBS_ACCESS_NEW),
			    UVERBS_ATTR_CONST_IN(MLX5_IB_ATTR_UAR_OBJ_ALLOC_TYPE,
						 u8, UA_MANDATORY),
			    UAR_RESULT(PAGE_ID, u32),
			    UAR_RESULT(MMAP_OFFSET, u64),
			    UAR_RESULT(MMAP_LENGTH, u32));

DECLARE_UVERBS_NAMED_METHOD_DESTROY(MLX5_IB_METHOD_UAR_OBJ_DESTROY,
				    UAR_HANDLE(DESTROY, UVERBS_ACCESS_DESTROY));

DECLARE_UVERBS_NAMED_OBJECT(MLX5_IB_OBJECT_UAR, UVERBS_TYPE_ALLOC_IDR(cx_mlx5_uar_remove),
			    &UVERBS_METHOD(MLX5_IB_METHOD_UAR_OBJ_ALLOC),
			    &UVERBS_METHOD(MLX5_IB_METHOD_UAR_OBJ_DESTROY));

ADD_UVERBS_ATTRIBUTES_SIMPLE(
	context_reply, UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_CONTEXT,
	UVERBS_ATTR_PTR_OUT(MLX5_IB_ATTR_QUERY_CONTEXT_RESP_UCTX,
			    UVERBS_ATTR_TYPE(struct mlx5_ib_alloc_ucontext_resp), UA_MANDATORY));

/* Serves ibv_import_pd(). */
static int UVERBS_HANDLER(MLX5_IB_METHOD_PD_QUERY)(struct uverbs_attr_bundle *attrs)
{
	struct ib_pd *pd = uverbs_attr_get_obj(attrs, MLX5_IB_ATTR_QUERY_PD_HANDLE);

	return uverbs_copy_to(attrs, MLX5_IB_ATTR_QUERY_PD_RESP_PDN, &to_cx_pd(pd)->number,
			      sizeof(u32));
}

DECLARE_UVERBS_NAMED_METHOD(MLX5_IB_METHOD_PD_QUERY,
			    UVERBS_ATTR_IDR(MLX5_IB_ATTR_QUERY_PD_HANDLE, UVERBS_OBJECT_PD,
					    UVERBS_ACCESS_READ, UA_MANDATORY),
			    UVERBS_ATTR_PTR_OUT(MLX5_IB_ATTR_QUERY_PD_RESP_PDN,
						UVERBS_ATTR_TYPE(u32), UA_MANDATORY));

ADD_UVERBS_METHODS(pd_number, UVERBS_OBJECT_PD, &UVERBS_METHOD(MLX5_IB_METHOD_PD_QUERY));

/*
 * Serves mlx5dv_query_port(). Each of its fields describes a switch's representor
 * or a port of another function, and the driver has neither, so none is valid.
 */
static int UVERBS_HANDLER(MLX5_IB_METHOD_QUERY_PORT)(struct uverbs_attr_bundle *attrs)
{
	struct ib_ucontext *ib = ib_uverbs_get_ucontext(attrs);
	const struct mlx5_ib_uapi_query_port reply = {};
	u32 port;
	int err;

	if (IS_ERR(ib))
		return PTR_ERR(ib);
	err = uverbs_copy_from(&port, attrs, MLX5_IB_ATTR_QUERY_PORT_PORT_NUM);
	if (err)
		return err;
	if (!rdma_is_port_valid(ib->device, port))
		return cx_ib_refuse(ib->device, -EINVAL, "there is no port %u", port);
	return uverbs_copy_to_struct_or_zero(attrs, MLX5_IB_ATTR_QUERY_PORT, &reply,
					     sizeof(reply));
}

#define PORT_REPLY	UVERBS_ATTR_STRUCT(struct mlx5_ib_uapi_query_port, reg_c0)

DECLARE_UVERBS_NAMED_METHOD(MLX5_IB_METHOD_QUERY_PORT,
			    UVERBS_ATTR_PTR_OUT(MLX5_IB_ATTR_QUERY_PORT, PORT_REPLY, UA_MANDATORY),
			    UVERBS_ATTR_PTR_IN(MLX5_IB_ATTR_QUERY_PORT_PORT_NUM,
					       UVERBS_ATTR_TYPE(u32), UA_MANDATORY));

ADD_UVERBS_METHODS(port_query, UVERBS_OBJECT_DEVICE, &UVERBS_METHOD(MLX5_IB_METHOD_QUERY_PORT));

const struct uapi_definition cx_mlx5_uapi[] = {
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_DEVICE, &port_query),
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_PD, &pd_number),
	UAPI_DEF_CHAIN_OBJ_TREE_NAMED(MLX5_IB_OBJECT_UAR),
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_DEVICE, &context_reply),
	UAPI_DEF_CHAIN(cx_mlx5_devx_uapi),
	UAPI_DEF_CHAIN(cx_mlx5_dm_uapi),
	UAPI_DEF_CHAIN(cx_mlx5_matcher_uapi),
	{}
};

/* No tot_bfregs tells the library to ask for its doorbell pages. */
void cx_mlx5_ucontext_reply(const struct cx_dev *dev, void *reply)
{
	const struct cx_mlx5_dev *mdev = container_of(dev, struct cx_mlx5_dev, dev);
	bool ethernet = MLX5_CAP_GEN(mdev, port_type) == MLX5_CAP_PORT_TYPE_ETH;

	*(struct mlx5_ib_alloc_ucontext_resp *)reply = (struct mlx5_ib_alloc_ucontext_resp) {
		.response_length = sizeof(struct mlx5_ib_alloc_ucontext_resp),
		.num_ports = dev->caps.num_ports,
		.qp_tab_size = dev->caps.max_qps,
		.max_sq_desc_sz = dev->caps.max_sq_desc,
		.max_rq_desc_sz = dev->caps.max_rq_desc,
		.max_send_wqebb = dev->caps.max_qp_entries,
		.max_recv_wr = dev->caps.max_qp_entries,
		.max_srq_recv_wr = dev->caps.max_srq_entries,
		.bf_reg_size = dev->caps.bf_reg_size,
		.log_uar_size = ilog2(PAGE_SIZE / mdev->caps.uars_per_page),
		.num_uars_per_page = mdev->caps.uars_per_page,
		.cache_line_size = cache_line_size(),
		.cqe_version = mdev->caps.cqe_version,
		.eth_min_inline = ethernet ? MLX5_USER_INLINE_MODE_NONE + cx_mlx5_inline_mode(mdev) : 0,
		.cmds_supp_uhw = MLX5_USER_CMDS_SUPP_UHW_QUERY_DEVICE |
				 (ethernet ? MLX5_USER_CMDS_SUPP_UHW_CREATE_AH : 0),
		.clock_info_versions = dev->caps.clock_khz ? BIT(MLX5_IB_CLOCK_INFO_V1) : 0,
		.comp_mask = (cx_mlx5_shares_timer(dev) ? OFFERS(CORE_CLOCK_OFFSET) : 0) |
			     (MLX5_CAP_GEN(mdev, ece_support) ? OFFERS(ECE) : 0),
		.hca_core_clock_offset = offset_in_page(TIMER_OFFSET),
	};
}

/*
 * libmlx5 makes the null region of ibv_alloc_null_mr() from this key. The first
 * open asks for it. If firmware refuses, that process does without.
 */
static void cx_mlx5_learn_dump_fill_mkey(struct cx_mlx5_ib_dev *mibdev)
{
	struct cx_mlx5_dev *mdev = to_cx_mlx5(mibdev->base.dev);
	u32 key;

	if (MLX5_CAP_GEN(mdev, dump_fill_mkey) && !READ_ONCE(mibdev->dump_fill_mkey) &&
	    !cx_mlx5_dump_fill_mkey_query(mdev, &key))
		WRITE_ONCE(mibdev->dump_fill_mkey, key);
}

static void cx_mlx5_fill_reply(struct cx_mlx5_ib_ucontext *ctx,
			       struct mlx5_ib_alloc_ucontext_resp *reply)
{
	cx_mlx5_ucontext_reply(cx_dev_of(&ctx->base), reply);
	reply->cqe_version = ctx->cqe_version;
	reply->tot_bfregs = ctx->fixed_registers;
	if (!ctx->blueflame)
		reply->bf_reg_size = 0;
	reply->dump_fill_mkey = READ_ONCE(cx_mlx5_ibdev_of(&ctx->base)->dump_fill_mkey);
	if (reply->dump_fill_mkey)
		reply->comp_mask |= OFFERS(DUMP_FILL_MKEY);
}

int cx_mlx5_ucontext_create(struct cx_ib_ucontext *base, struct ib_udata *udata)
{
	struct cx_mlx5_ib_ucontext *ctx = to_cx_mlx5_ucontext(base);
	struct mlx5_ib_alloc_ucontext_req_v2 req;
	struct mlx5_ib_alloc_ucontext_resp reply;
	struct cx_mlx5_dev *mdev = cx_mlx5_of(base);
	struct cx_mlx5_ib_uar *uar;
	int err;

	err = cx_ib_request(udata, &req, sizeof(req),
			    sizeof(struct mlx5_ib_alloc_ucontext_req));
	if (err)
		return err;
	if (req.flags & ~MLX5_IB_ALLOC_UCTX_DEVX || req.comp_mask || req.reserved0 ||
	    req.reserved1 || req.reserved2)
		return cx_ib_refuse(base->ib.device, -EOPNOTSUPP,
				    "context flags %#x are not supported", req.flags);

	if (!(req.lib_caps & MLX5_LIB_CAP_DYN_UAR))
		ctx->fixed_registers = MLX5_NON_FP_BFREGS_PER_UAR *
			(req.lib_caps & MLX5_LIB_CAP_4K_UAR ? mdev->caps.uars_per_page : 1);
	mutex_init(&ctx->domain_lock);
	ctx->cqe_version = min(mdev->caps.cqe_version, req.max_cqe_version);
	cx_mlx5_learn_dump_fill_mkey(cx_mlx5_ibdev_of(base));
	ctx->blueflame = cx_mlx5_blueflame_works(cx_mlx5_ibdev_of(base));
	cx_mlx5_fill_reply(ctx, &reply);
	reply.response_length = min(sizeof(reply), udata->outlen);
	err = cx_ib_respond(udata, &reply, sizeof(reply));
	if (err)
		return err;
	/* Every open asks for DEVX first. If that fails, it comes back without. */
	err = req.flags ? cx_mlx5_devx_open(ctx) : 0;
	if (err)
		return err;

	/* The library would open without its first page, and fail later. */
	uar = cx_mlx5_uar_new(ctx);
	if (IS_ERR(uar)) {
		cx_mlx5_devx_close(ctx);
		return PTR_ERR(uar);
	}
	if (ctx->fixed_registers)
		ctx->fixed_uar = uar;
	else
		ctx->first_uar = uar;
	atomic_inc(&cx_mlx5_ibdev_of(base)->processes);
	return 0;
}

void cx_mlx5_ucontext_destroy(struct cx_ib_ucontext *base)
{
	struct cx_mlx5_ib_ucontext *ctx = to_cx_mlx5_ucontext(base);
	struct cx_mlx5_ib_uar *uar = ctx->fixed_uar ?: ctx->first_uar;

	if (ctx->has_domain)
		cx_mlx5_destroy(cx_mlx5_of(base), CX_MLX5_TRANSPORT_DOMAIN, ctx->owner.uid,
				ctx->transport_domain);
	if (uar)
		cx_mlx5_uar_release(&uar->map);
	cx_mlx5_devx_close(ctx);
	if (atomic_dec_and_test(&cx_mlx5_ibdev_of(base)->processes))
		cx_mlx5_mkey_cache_empty(cx_mlx5_ibdev_of(base));
}

/* It keeps a process's frames from its own queues, and comes with its first raw QP. */
int cx_mlx5_transport_domain(struct cx_ib_ucontext *base, u32 *number)
{
	struct cx_mlx5_ib_ucontext *ctx = to_cx_mlx5_ucontext(base);
	int err;

	guard(mutex)(&ctx->domain_lock);
	if (!ctx->has_domain) {
		err = cx_mlx5_alloc(cx_mlx5_of(base), CX_MLX5_TRANSPORT_DOMAIN, ctx->owner.uid,
				    &ctx->transport_domain);
		if (err)
			return err;
		cx_mlx5_claim(&ctx->domain_claim, &ctx->owner, CX_MLX5_TRANSPORT_DOMAIN,
			      ctx->transport_domain);
		ctx->has_domain = true;
	}
	*number = ctx->transport_domain;
	return 0;
}

/* Serves ibv_import_device(). */
int cx_mlx5_ucontext_query(struct ib_ucontext *ib, struct uverbs_attr_bundle *attrs)
{
	struct mlx5_ib_alloc_ucontext_resp reply;

	cx_mlx5_fill_reply(to_cx_mlx5_ucontext(to_cx_ucontext(ib)), &reply);
	return uverbs_copy_to_struct_or_zero(attrs, MLX5_IB_ATTR_QUERY_CONTEXT_RESP_UCTX,
					     &reply, sizeof(reply));
}

/* Completions of the second format name a queue by the process's own index. */
int cx_mlx5_user_index(struct ib_udata *udata, u32 requested, u32 *index)
{
	struct cx_mlx5_ib_ucontext *ctx =
		rdma_udata_to_drv_context(udata, struct cx_mlx5_ib_ucontext, base.ib);

	*index = ctx->cqe_version ? requested : CX_MLX5_NO_USER_INDEX;
	return ctx->cqe_version && requested >= CX_MLX5_NO_USER_INDEX ? -EINVAL : 0;
}
